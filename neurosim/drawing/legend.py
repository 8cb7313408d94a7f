"""What is written under a diagram: its notes, and keys that name only what it holds."""

from typing import NamedTuple

from neurosim.drawing.figure import Figure, Shape, Stroke, Style, straight
from neurosim.drawing.parts import Parts
from neurosim.drawing.text import LABEL, NOTE, Line
from neurosim.notation.runs import Runs, plain

SAMPLE = 18  # the length of a key's line
SPACE = 14  # between keys, and from row to row
NARROWEST = 200  # that a row is made to be


class Key(NamedTuple):
    words: Shape
    sample: Style | None

    @property
    def width(self) -> float:
        return self.words.width + SPACE + (SAMPLE + 4 if self.sample else 0)


def add_notes(figure: Figure, notes: list[Runs], colour: str) -> None:
    bounds = figure.bounds()
    shape = Shape.around("note", [Line(runs, LABEL + 1, colour) for runs in notes])
    shape.x = bounds.x
    shape.y = bounds.bottom - 12 - shape.height / 2
    figure.shapes.append(shape)


def _samples(figure: Figure, parts: Parts) -> dict[str, Style]:
    """What each kind of line means."""
    theme = parts.theme
    meaning = parts.view.edge_meaning
    samples = {}
    if parts.options.weights and (parts.on_edges > 0).any():
        samples[f"positive {meaning}"] = Style(theme.lines.positive, 1.8)
    if parts.options.weights and (parts.on_edges < 0).any():
        words = "negative" if samples else f"negative {meaning}"
        samples[words] = Style(theme.lines.negative, 1.8, theme.negative_dash)
    dashes = {each.dash for each in figure.shapes} | {each.style.dash for each in figure.strokes}
    if "dotted" in dashes:
        samples["frozen"] = Style(theme.ink, 1.2, "dotted")
    return samples


def _remarks(figure: Figure, parts: Parts) -> list[str]:
    meaning = parts.view.neuron_meaning
    remarks = []
    if parts.options.weights and (abs(parts.on_edges) > 0).any():
        remarks.append("thicker is larger")
    if parts.tints:
        are_distinct = len(set(parts.tints.values())) == len(parts.tints)
        remarks.append("one colour, one tied weight" if are_distinct else "green is a tied weight")
    if any(shape.kind == "square" for shape in figure.shapes):
        remarks.append("a square is a delay of one step")
    if parts.has_numbers_inside:
        of_blocks = "each shape is a row of neurons: how many, and of what kind"
        remarks.append(f"in a neuron: its {meaning}" if meaning else of_blocks)
    if parts.shades:
        remarks.append(f"a stronger shade is a larger {meaning}, within its layer")
    if parts.selection.dropped:
        remarks.append("crossed out: dropped")
    return remarks


def _rows(figure: Figure, parts: Parts, widest: float) -> list[list[Key]]:
    samples = _samples(figure, parts)
    rows: list[list[Key]] = []
    for n, words in enumerate([*samples, *_remarks(figure, parts)]):
        shape = Shape.around(f"key{n}", [Line(plain(words), NOTE, parts.theme.soft)])
        key = Key(shape, samples.get(words))
        if not rows or _width(rows[-1]) + key.width > widest:
            rows.append([])
        rows[-1].append(key)
    return rows


def _width(row: list[Key]) -> float:
    return sum(key.width for key in row)


def add_keys(figure: Figure, parts: Parts) -> None:
    """In centred rows, which are no wider than the figure."""
    bounds = figure.bounds()
    for n, row in enumerate(_rows(figure, parts, max(bounds.width + SPACE, NARROWEST))):
        x = bounds.x - _width(row) / 2 + SPACE / 2
        y = bounds.bottom - 17 - SPACE * n
        for key in row:
            words = key.words
            words.x, words.y = x + key.width - SPACE - words.width / 2, y
            figure.shapes.append(words)
            if key.sample:
                points = straight((x, y), (x + SAMPLE, y))
                figure.strokes.append(
                    Stroke(f"{words.id}_line", words.id, words.id, points, key.sample)
                )
            x += key.width
