"""A document as plain text."""

import re
import textwrap

from neurosim.explain.layout import CLOSES, OPENS, cells, rows_of, width_of, words
from neurosim.explain.lines import Line
from neurosim.explain.sections import Grid, Section

WIDTH = 88  # characters to a row
WIDTH_WITH_NOTES = 96
LEAST_INDENT = 4


def text(sections: list[Section], digits: int) -> str:
    blocks = []
    for section in sections:
        rows = [section.title] if section.title else []
        if section.is_major:
            rows.append("=" * len(section.title))
        for prose in section.prose:
            rows += textwrap.wrap(words(prose, "text"), WIDTH, break_long_words=False)
        for line in section.lines:
            rows += [f"  ... {line}"] if isinstance(line, str) else text_rows(line)
        if section.grid:
            rows += _grid(section.grid, digits)
        blocks.append("\n".join(rows))
    return "\n\n".join(filter(None, blocks))


def text_rows(line: Line) -> list[str]:
    subject = line.subject.symbol("text")
    indent = len(subject) + 3
    first, *more = rows_of(line, "text", WIDTH - indent)
    rows = [f"  {subject} {first}"]
    for row in more:
        usual = indent if row[0] == "=" else indent + 2
        room = WIDTH_WITH_NOTES - width_of(row)  # for a term that cannot be broken
        rows.append(" " * min(usual, max(room, LEAST_INDENT)) + row)
    for note in line.notes("text"):
        if width_of(rows[-1]) + 2 + len(note) <= WIDTH_WITH_NOTES:
            rows[-1] += f"  {note}"
        else:
            rows.append(" " * (indent + 2) + note)
    return [each for row in rows for each in _side_by_side(row)]


def _side_by_side(row: str) -> list[str]:
    """A row that holds matrices takes several lines, and the rest of it goes on the first."""
    parts = [part.split("\n") for part in re.split(f"[{OPENS}{CLOSES}]", row)]
    lines = []
    for n in range(max(map(len, parts))):
        pieces = [part[n] if n < len(part) else " " * len(part[0]) for part in parts]
        lines.append("".join(pieces).rstrip())
    return lines


def _grid(grid: Grid, digits: int) -> list[str]:
    rows = cells(grid, "text", digits)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rule = "-" * (sum(widths) + 2 * len(grid.header))
    lines = []
    for row in rows:
        if row[0]:  # the title of a group
            lines.append(rule)
        lines.append("  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]))
    return lines
