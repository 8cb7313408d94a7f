"""What is written under a diagram: its notes, and keys that name only what it holds."""

from typing import TypeAlias

import numpy as np

from neurosim.drawing.figure import Figure, Shape, Stroke, straight
from neurosim.drawing.parts import LABEL, NOTE, Parts
from neurosim.drawing.text import Line
from neurosim.notation.runs import Runs, plain

SAMPLE = 18  # the length of a key's line
Sample: TypeAlias = tuple[str, float, str] | None  # its colour, width and dash


def add_notes(figure: Figure, notes: list[Runs], colour: str) -> None:
    left, bottom, right, _ = figure.bounds()
    shape = Shape.around("note", [Line(runs, LABEL + 1, colour) for runs in notes])
    shape.x, shape.y = (left + right) / 2, bottom - 12 - shape.height / 2
    figure.shapes.append(shape)


def _keys(figure: Figure, parts: Parts) -> list[tuple[str, Sample]]:
    theme, view = parts.theme, parts.view
    values = parts.on_edges if parts.options.weights else np.zeros(0)
    keys: list[tuple[str, Sample]] = []
    if (values > 0).any():
        keys.append((f"positive {view.edge_meaning}", (theme.lines[0], 1.8, "solid")))
    if (values < 0).any():
        words = "negative" if keys else f"negative {view.edge_meaning}"
        keys.append((words, (theme.lines[1], 1.8, theme.negative_dash)))
    if keys:
        keys.append(("thicker is larger", None))
    if "dotted" in {s.dash for s in figure.shapes} | {s.dash for s in figure.strokes}:
        keys.insert(len(keys) - 1, ("frozen", (theme.ink, 1.2, "dotted")))
    if parts.tints:
        own = parts.has_tints_for_all
        keys.append(("one colour, one tied weight" if own else "green is a tied weight", None))
    if any(shape.kind == "square" for shape in figure.shapes):
        keys.append(("a square is a delay of one step", None))
    if parts.numbers_inside:
        meaning = view.neuron_meaning and f"in a neuron: its {view.neuron_meaning}"
        keys.append((meaning or "each shape is a row of neurons: how many, and of what kind", None))
    if parts.shades:
        keys.append((f"a stronger shade is a larger {view.neuron_meaning}, within its layer", None))
    if parts.selection.dropped:
        keys.append(("crossed out: dropped", None))
    return keys


def add_keys(figure: Figure, parts: Parts) -> None:
    left, bottom, right, _ = figure.bounds()
    rows: list[list[tuple[Shape, Sample, float]]] = [[]]
    for n, (words, sample) in enumerate(_keys(figure, parts)):
        shape = Shape.around(f"key{n}", [Line(plain(words), NOTE, parts.theme.soft)])
        width = shape.width + 14 + (SAMPLE + 4 if sample else 0)
        if rows[-1] and sum(each for *_, each in rows[-1]) + width > max(right - left + 14, 200):
            rows.append([])
        rows[-1].append((shape, sample, width))
    for n, row in enumerate(rows):
        x, y = (left + right - sum(each for *_, each in row)) / 2 + 7, bottom - 17 - 14 * n
        for shape, sample, width in row:
            shape.x, shape.y = x + width - 14 - shape.width / 2, y
            figure.shapes.append(shape)
            if sample:
                points, key = straight((x, y), (x + SAMPLE, y)), shape.id
                figure.strokes.append(Stroke(f"{key}_line", key, key, points, None, *sample))
            x += width
