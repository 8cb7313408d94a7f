"""What a document is made of."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from neurosim.drawing.diagram import Diagram
from neurosim.explain.lines import Line
from neurosim.explain.terms import Quantity, Term


class Name(NamedTuple):
    """The user's own text, which must stay text."""

    text: str


Prose = list[str | Name | Term | Line]  # a term is in symbols, and a line states its result


class Grid(NamedTuple):
    header: list[Quantity]
    groups: list[tuple[str, list[list[float | None]]]]  # rows, under a title for each group


@dataclass
class Section:
    title: str
    prose: list[Prose] = field(default_factory=list)
    lines: list[Line | str] = field(default_factory=list)  # text marks what is left out
    grid: Grid | None = None
    figure: Diagram | None = None
    is_major: bool = False  # its title is like a document's, and starts a new page


def with_commas(items: Sequence[Term | Line]) -> Prose:
    prose: Prose = []
    for item in items:
        if prose:
            prose.append(", ")
        prose.append(item)
    return prose
