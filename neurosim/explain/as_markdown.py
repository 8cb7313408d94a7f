"""A document as Markdown, with its equations in TeX."""

import re
from collections.abc import Callable

from neurosim.drawing.diagram import Diagram
from neurosim.explain.as_tex import aligned
from neurosim.explain.layout import cells, unemphasised, words
from neurosim.explain.sections import Grid, Section


def markdown(sections: list[Section], digits: int, address: Callable[[Diagram], str]) -> str:
    """`address` says where a figure is to be found."""
    blocks = []
    for section in sections:
        if section.title:
            blocks.append(_heading(section))
        blocks += [words(prose, "markdown") for prose in section.prose]
        if section.figure:
            blocks.append(f"![The network]({address(section.figure)})")
        if section.lines:
            blocks.append(f"$$\n{unemphasised(aligned(section.lines, 'markdown'))}\n$$")
        if section.grid:
            blocks.append(_table(section.grid, digits))
    return "\n\n".join(blocks) + "\n"


def _heading(section: Section) -> str:
    """A sign that could be markup is written as its code."""
    title = re.sub(r"([^\w\s,.()'-]|_)", lambda sign: f"&#{ord(sign[0])};", section.title)
    return f"### {title}" if section.is_major else f"#### {title}"


def _table(grid: Grid, digits: int) -> str:
    header, *rows = cells(grid, "markdown", digits)
    alignments = ["---"] + ["--:"] * len(grid.header)
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, alignments, *rows])
