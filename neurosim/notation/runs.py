"""A symbol or a label, as runs of text: upright or italic, on the line, below it or above it."""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import Literal, NamedTuple, TypeAlias

Level: TypeAlias = Literal["base", "sub", "sup"]
INDEXED = re.compile(r"([A-Za-zα-ω])([0-9]{1,7})")  # a name such as X1 or h12


class Run(NamedTuple):
    """Some characters that look alike."""

    text: str  # an accent is a combining character after its letter
    italic: bool = False
    level: Level = "base"
    bold: bool = False


Runs: TypeAlias = tuple[Run, ...]


class Scripted(NamedTuple):
    """Some runs on the line, with the subscript and the superscript that follow them."""

    base: Runs
    sub: Runs
    sup: Runs


def plain(text: str) -> Runs:
    return (Run(text),) if text else ()


def indexed(letter: str, index: str) -> Runs:
    return Run(letter, italic=True), Run(index, level="sub")


def of_name(name: str) -> Runs:
    """A letter is italic, and a number after it is a subscript. Other names stay as typed."""
    if match := INDEXED.fullmatch(name):
        return indexed(*match.groups())
    return (Run(name, italic=len(name) == 1 and name.isalpha()),)


def at_level(runs: Runs, level: Level) -> Runs:
    """There is one level of scripts, so h₁ as a subscript is h1."""
    return runs if level == "base" else tuple(run._replace(level=level) for run in runs)


def merged(runs: Iterable[Run]) -> Runs:
    """With neighbours that look alike as one run."""
    alike = groupby((run for run in runs if run.text), key=lambda run: run._replace(text=""))
    return tuple(look._replace(text="".join(run.text for run in group)) for look, group in alike)


def letters(runs: Runs) -> str:
    return "".join(run.text for run in runs)


def scripted(runs: Runs) -> list[Scripted]:
    """A run on the line starts a new group, if the last has scripts already."""
    groups: list[dict[Level, list[Run]]] = []
    for run in runs:
        if not groups or (run.level == "base" and (groups[-1]["sub"] or groups[-1]["sup"])):
            groups.append({"base": [], "sub": [], "sup": []})
        groups[-1][run.level].append(run)
    return [Scripted(tuple(g["base"]), tuple(g["sub"]), tuple(g["sup"])) for g in groups]
