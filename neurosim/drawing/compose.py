"""A network's whole figure: its parts in their places, with the captions and the legend."""

import numpy as np

from neurosim import checks
from neurosim.drawing import chain, legend, side_edges, text
from neurosim.drawing.figure import Figure, Shape, Stroke, Style, straight, three_dots
from neurosim.drawing.ids import node_id
from neurosim.drawing.options import Options
from neurosim.drawing.parts import Parts
from neurosim.drawing.placing import Placer
from neurosim.drawing.selection import DOTS, UNIT, Column, select
from neurosim.drawing.text import LABEL, Line
from neurosim.drawing.views import View
from neurosim.model.plan import Link, Plan
from neurosim.notation.runs import plain

RIGHT, UP, DOWN = 0.0, np.pi / 2, -np.pi / 2


def compose(views: list[View], options: Options) -> Figure:
    """The first view, in a layout that suits them all."""
    selection = select(views[0].network.plan, options)
    every = [Parts(view, selection, options) for view in views]
    parts = every[0]
    figure = Figure(views[0].title, _describe(parts), parts.theme.paper)
    by_column = parts.nodes(every)
    nodes = [node for column in by_column for node in column]
    if not nodes:
        return figure
    captions = [
        Shape.around(f"caption{n}", parts.caption(column))
        for n, column in enumerate(selection.columns)
    ]
    least_gap = max(caption.width for caption in captions) + 12 if parts.across else 0
    Placer(every, nodes, least_gap).add_to(figure)

    for n, column in enumerate(selection.columns):
        if column.loop:
            _add_loop(figure, parts, n, by_column[n])
    _cross_out(figure, parts)
    _add_captions(figure, parts, captions, by_column)
    if selection.steps:
        _add_steps(figure, parts, nodes)
    for column, own in zip(selection.columns, by_column, strict=True):
        _add_dots(figure, parts, column, own)
    if selection.chain:
        notes = chain.rule_along(parts.symbols, selection.chain, parts.view.step, options.digits)
        legend.add_notes(figure, notes, parts.theme.ink)
    if options.legend:
        legend.add_keys(figure, parts)
    return figure


def _add_loop(figure: Figure, parts: Parts, n: int, nodes: list[Shape]) -> None:
    """It keeps away from the column's bias unit, and from its caption."""
    column = parts.selection.columns[n]
    has_unit = column.rows[0] == UNIT
    if not parts.across:
        side = RIGHT
    elif has_unit:
        side = DOWN
    else:
        side = UP
    lines = [Line(plain(words), LABEL, parts.theme.ink) for words in (column.loop, "delay 1")]
    label = Shape.around(f"loop{n}", lines)
    side_edges.add_layer_loop(figure, nodes[1:] if has_unit else nodes, side, label)


def _cross_out(figure: Figure, parts: Parts) -> None:
    dropped = {node_id(i) for i in parts.selection.dropped}
    style = Style(parts.theme.lines.negative, 2.0)
    for shape in figure.shapes:
        if shape.id in dropped:
            share = 0.354 if shape.kind == "circle" else 0.44  # so that it ends at the rim
            dx, dy = share * shape.width, share * shape.height
            for n, rise in enumerate((dy, -dy)):
                points = straight((shape.x - dx, shape.y - rise), (shape.x + dx, shape.y + rise))
                figure.strokes.append(
                    Stroke(f"cross{n}_{shape.id}", shape.id, shape.id, points, style)
                )


def _add_captions(
    figure: Figure, parts: Parts, captions: list[Shape], by_column: list[list[Shape]]
) -> None:
    bounds = figure.bounds()
    widest = max(caption.width for caption in captions)
    for caption, nodes in zip(captions, by_column, strict=True):
        if parts.across:
            caption.x = nodes[0].x
            caption.y = bounds.bottom - 10 - caption.height / 2
            are_in_line = all(node.x == caption.x for node in nodes)
        else:
            caption.x = bounds.left - 16 - widest / 2
            caption.y = nodes[0].y
            are_in_line = all(node.y == caption.y for node in nodes)
        if caption.lines and are_in_line:  # the user's positions may have scattered them
            figure.shapes.append(caption)


def _add_steps(figure: Figure, parts: Parts, nodes: list[Shape]) -> None:
    """A heading for each step of an unrolled network."""
    bounds = figure.bounds()
    bands = np.array([band for column in parts.selection.columns for band in column.bands])
    for band, step in enumerate(parts.selection.steps):
        own = [nodes[n] for n in np.flatnonzero(bands == band)]
        if step != DOTS and own:
            words = plain(f"{parts.plan.copy_word} {step}" if step else "start")
            heading = Shape.around(f"step{step}", [Line(words, LABEL + 1, parts.theme.ink)])
            heading.x, heading.y = np.mean([(node.x, node.y) for node in own], axis=0).tolist()
            if parts.across:
                heading.x = bounds.right + 12 + heading.width / 2
            else:
                heading.y = bounds.top + 8 + heading.height / 2
            figure.shapes.append(heading)


def _add_dots(figure: Figure, parts: Parts, column: Column, nodes: list[Shape]) -> None:
    """They run along a layer if they stand for neurons, and across it if they stand for layers."""
    stand_for_neurons = column.layers == 1
    step = (0, 8) if parts.across == stand_for_neurons else (8, 0)
    for row, node in zip(column.rows, nodes, strict=True):
        if row == DOTS:
            figure.shapes += three_dots(node.id, (node.x, node.y), step, parts.theme.ink)


def _named(plan: Plan, link: Link) -> str:
    receiver = plan.names[link.receiver]
    return f"{receiver} bias" if link.is_bias else f"{plan.names[link.sender]} to {receiver}"


def _describe(parts: Parts) -> str:
    """The diagram in words, for a screen reader."""
    plan = parts.plan
    contents = [parts.contents(column) for column in parts.selection.columns]
    layers = "; ".join(", ".join(each) for each in contents if each)
    words = f"{layers or 'No neurons'}. {checks.count(len(plan.connections), 'connection')}."
    if parts.selection.labels in ("values", "both"):
        numbers = [
            f"{_named(plan, link)}: {text.number(value, parts.options.digits)}"
            for link, value in zip(parts.selection.links, parts.on_edges.tolist(), strict=True)
            if not np.isnan(value)
        ]
        if numbers:
            words += f" Each {parts.view.edge_meaning}: {checks.listing(numbers, 40)}."
    return words
