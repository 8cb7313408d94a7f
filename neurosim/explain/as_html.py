"""A document as one HTML page, which fetches nothing, runs nothing and prints well."""

import html
import re
from importlib.resources import files

from neurosim.explain.layout import cells, words
from neurosim.explain.lines import Line
from neurosim.explain.sections import Grid, Section


def style_sheet(name: str) -> str:
    return (files(__package__) / name).read_text("utf-8")


def page(title: str, sections: list[Section], digits: int) -> str:
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{html.escape(title)}</title>\n"
        f"<style>\n{style_sheet('page.css')}{style_sheet('maths.css')}</style>\n"
        f"</head>\n<body>\n{body(sections, digits)}\n</body>\n</html>\n"
    )


def body(sections: list[Section], digits: int) -> str:
    blocks = []
    for section in sections:
        if section.title:
            tag = "h1" if section.is_major else "h2"
            blocks.append(f"<{tag}>{html.escape(section.title)}</{tag}>")
        blocks += [f"<p>{words(prose, 'html')}</p>" for prose in section.prose]
        if section.figure:
            without_ids = re.sub(r'(<g) id="[^"]*"', r"\1", section.figure.svg)  # pages have many
            blocks.append(f"<figure>{without_ids}</figure>")
        blocks += map(_line, section.lines)
        if section.grid:
            blocks.append(_table(section.grid, digits))
    return "\n".join(blocks)


def key_of(line: Line) -> str:
    """By which a script finds it."""
    return html.escape("-".join(map(str, line.subject.key)))


def _line(line: Line | str) -> str:
    if isinstance(line, str):
        return f'<div class="line">⋮ {html.escape(line)}</div>'
    *working, (result,) = line.sides("html")
    sides = [_side(pieces) for pieces in working]
    sides.append(f"<span>= {result}</span>")
    notes = "".join(f" <small>{note}</small>" for note in line.notes("html"))
    subject = line.subject.symbol("html")
    return f'<div class="line" data-key="{key_of(line)}">{subject} {" ".join(sides)}{notes}</div>'


def _side(pieces: list[str]) -> str:
    first, *more = pieces
    numbered = enumerate([f"= {first}", *more])
    return " ".join(f'<span data-piece="{n}">{piece}</span>' for n, piece in numbered)


def _table(grid: Grid, digits: int) -> str:
    header, *rows = cells(grid, "html", digits)
    lines = ["<table>", f"<thead><tr><th>{'</th><th>'.join(header)}</th></tr></thead>"]
    for row in rows:
        opening = '<tr class="first">' if row[0] else "<tr>"
        lines.append(f"{opening}<td>{'</td><td>'.join(row)}</td></tr>")
    return "\n".join([*lines, "</table>"])
