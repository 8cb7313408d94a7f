"""Runs as text, HTML and TeX. Whatever they hold stays text."""

import html
import re
import unicodedata
from functools import lru_cache
from itertools import groupby
from typing import Literal, TypeAlias

from neurosim.notation import latex
from neurosim.notation.characters import ACCENT_NAMES, MINUS, NAMES
from neurosim.notation.runs import Run, Runs, letters, scripted

# "markdown" is the part of TeX that KaTeX and MathJax both have, and that GitHub leaves alone.
Form: TypeAlias = Literal["text", "html", "tex", "markdown"]

# KaTeX and MathJax escape these in different ways, and Markdown would take the backslashes.
# So they are written as their full-width twins, which are markup to no one.
_TO_FULL_WIDTH = ord("！") - ord("!")
_TWINS = {ord(char): chr(ord(char) + _TO_FULL_WIDTH) for char in "\\{}$%#&^~<>*`|[]"}
_AS_THEY_ARE = re.compile(rf"[0-9,.()+=/{MINUS}]+")


@lru_cache(maxsize=4096)
def written(runs: Runs, form: Form) -> str:
    """A symbol or a label, in one of the forms.

    >>> from neurosim.notation.reading import of_maths
    >>> [written(of_maths(r"\\delta^{(2)}_1"), form) for form in ("text", "tex")]
    ['δ^(2)_1', '\\\\delta^{(2)}_{1}']
    """
    if form == "text":
        return _text(runs)
    return _html(runs) if form == "html" else _tex(runs, form)


def _text(runs: Runs) -> str:
    """A number follows its letter directly, as in W12."""
    text = ""
    last = "base"
    for level, group in groupby(runs, key=lambda run: run.level):
        part = unicodedata.normalize("NFC", letters(tuple(group)))
        is_simple = re.fullmatch(r"[\w,()\u0300-\u036f]+|.", part)
        script = part if is_simple else f"{{{part}}}"
        if level == "base":
            text += part
        elif level == "sup":
            text += f"^{script}"
        else:
            follows_a_letter = last == "base" and text[-1:].isalpha()
            text += script if is_simple and follows_a_letter and part[0].isdigit() else f"_{script}"
        last = level
    return text


def _html(runs: Runs) -> str:
    def styled(some: Runs) -> str:
        parts = []
        for run in some:
            part = html.escape(unicodedata.normalize("NFC", run.text))
            part = f"<i>{part}</i>" if run.italic else part
            parts.append(f"<b>{part}</b>" if run.bold else part)
        return "".join(parts)

    text = ""
    for base, sub, sup in scripted(runs):
        scripts = f"<sup>{styled(sup)}</sup>" if sup else ""
        scripts += f"<sub>{styled(sub)}</sub>" if sub else ""
        text += styled(base) + (f'<span class="stack">{scripts}</span>' if sub and sup else scripts)
    return text


def _tex(runs: Runs, form: Form) -> str:
    text = ""
    for base, sub, sup in scripted(runs):
        text += _spaced([_run(run, form) for run in base]) or "{}"
        for sign, script in (("^", sup), ("_", sub)):
            if script:
                text += f"{sign}{{{_spaced([_run(run, form) for run in script])}}}"
    return text


def _spaced(parts: list[str]) -> str:
    """A command needs a space before a letter."""
    text = ""
    for part in parts:
        text += f" {part}" if re.search(r"\\[A-Za-z]+$", text) and part[:1].isalpha() else part
    return text


def _run(run: Run, form: Form) -> str:
    accents = "".join(ACCENT_NAMES)
    named = "".join(NAMES)
    pieces = re.split(f"([A-Za-z{named}][{accents}]+|[{named}_])", run.text)
    text = _spaced([_piece(piece, run.italic, form) for piece in pieces if piece])
    return rf"\boldsymbol{{{text}}}" if run.bold else text


def _piece(piece: str, italic: bool, form: Form) -> str:
    if len(piece) > 1 and piece[-1] in ACCENT_NAMES and (piece[0].isascii() or piece[0] in NAMES):
        return rf"\{ACCENT_NAMES[piece[-1]]}{{{_piece(piece[:-1], italic, form)}}}"
    if piece in NAMES:
        return "{}'" if piece == "′" else "\\" + NAMES[piece]
    if piece == "_":
        return r"\_" if form == "tex" else r"\underline{\ }"
    if _AS_THEY_ARE.fullmatch(piece):
        return piece.replace(MINUS, "-")
    if piece.isascii() and piece.isalpha():
        font = "mathit" if italic else "mathrm"
        return piece if italic and len(piece) == 1 else rf"\{font}{{{piece}}}"
    return in_maths(piece, form)


def in_maths(words: str, form: Form) -> str:
    """Words within an equation."""
    words = unicodedata.normalize("NFC", words)
    if form == "tex":
        return rf"\text{{{latex.escape(words)}}}"
    if form == "html":
        return html.escape(words)
    if form == "text":
        return words
    # KaTeX stops at an accent that it does not know.
    words = re.sub("[\u0300-\u036f]", lambda mark: f"(U+{ord(mark[0]):04X})", words)
    parts = words.translate(_TWINS).split("_")
    return r"\underline{\ }".join(rf"\text{{{part}}}" if part else "" for part in parts)
