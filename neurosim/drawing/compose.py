"""Puts a diagram's parts in their places, with the captions and the legend."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from neurosim import checks
from neurosim.arrays import Floats, Ints
from neurosim.drawing import chain, legend, side_edges, text
from neurosim.drawing.figure import MARGIN, Figure, Shape, Stroke, straight
from neurosim.drawing.layout import Layout, spaced
from neurosim.drawing.options import Options
from neurosim.drawing.parts import LABEL, Parts, edge_id, node_id
from neurosim.drawing.selection import DOTS, UNIT, select
from neurosim.drawing.side_edges import Wanted
from neurosim.drawing.text import Line
from neurosim.drawing.views import View
from neurosim.model.plan import Link, Plan
from neurosim.notation.runs import plain

ARROWS = 48  # edges, past which arrowheads would only be clutter
HEAD = 7  # an arrowhead's length
TRIES = 10  # layouts, each larger, to find room for loops and return arcs


def compose(views: list[View], options: Options) -> Figure:
    """The first view, in a layout that suits them all."""
    selection = select(views[0].network.plan, options)
    parts, *_ = every = [Parts(view, selection, options) for view in views]
    figure = Figure(views[0].title, _describe(parts), parts.theme.paper, [], [])
    nodes, columns = parts.nodes(every), selection.columns
    if not nodes:
        return figure
    across = parts.across
    captions = [
        Shape.around(f"caption{n}", [Line(w, LABEL, parts.theme.soft) for w in words])
        for n, words in enumerate(map(parts.caption, columns))
    ]
    depth = np.array([n for n, column in enumerate(columns) for _ in column.rows])
    _add_network(figure, every, nodes, depth, max(c.width for c in captions) + 12 if across else 0)
    for n, column in enumerate(columns):
        if column.loop:
            _add_loop(figure, parts, n, [nodes[i] for i in np.flatnonzero(depth == n)])

    _cross_out(figure, parts)
    left, bottom, _, _ = figure.bounds()
    for n, caption in enumerate(captions):
        first, *others = (nodes[k] for k in np.flatnonzero(depth == n))
        if options.positions and any(
            (o.x != first.x if across else o.y != first.y) for o in others
        ):
            caption.lines = []  # they no longer stand in a line
        if across:
            caption.x, caption.y = first.x, bottom - 10 - caption.height / 2
        else:
            caption.x, caption.y = left - 16 - max(c.width for c in captions) / 2, first.y
    figure.shapes += [caption for caption in captions if caption.lines]

    if selection.steps:
        _add_steps(figure, parts, nodes)

    for node, n in zip(nodes, depth, strict=True):
        if node.id.startswith("dots"):
            dx, dy = (0, 8) if across == (columns[n].layers == 1) else (8, 0)
            figure.shapes += [
                Shape(f"{node.id}_{k}", "circle", 3, 3, [], parts.theme.ink, x=x, y=y)
                for k in range(3)
                for x, y in [(node.x + (k - 1) * dx, node.y + (k - 1) * dy)]
            ]
    if selection.chain:
        notes = chain.rule_along(parts.symbols, selection.chain, parts.view.step, options.digits)
        legend.add_notes(figure, notes, parts.theme.ink)
    if options.legend:
        legend.add_keys(figure, parts)
    return figure


def _cross_out(figure: Figure, parts: Parts) -> None:
    dropped = {node_id(i) for i in parts.selection.dropped}
    for shape in (shape for shape in figure.shapes if shape.id in dropped):
        share = 0.354 if shape.kind == "circle" else 0.44  # so that it ends at the rim
        dx, dy = share * shape.width, share * shape.height
        for n, side in enumerate((1, -1)):
            points = straight(
                (shape.x - dx, shape.y - side * dy), (shape.x + dx, shape.y + side * dy)
            )
            look = parts.theme.lines[1], 2.0, "solid"
            figure.strokes.append(
                Stroke(f"cross{n}_{shape.id}", shape.id, shape.id, points, None, *look)
            )


def _add_loop(figure: Figure, parts: Parts, n: int, nodes: list[Shape]) -> None:
    """It keeps away from the column's bias unit, and from its caption."""
    column = parts.selection.columns[n]
    has_unit = column.rows[0] == UNIT
    side = 0 if not parts.across else -np.pi / 2 if has_unit else np.pi / 2
    words = [Line(plain(w), LABEL, parts.theme.ink) for w in (column.loop, "delay 1")]
    label = Shape.around(f"loop{n}", words)
    side_edges.add_layer_loop(figure, nodes[1:] if has_unit else nodes, side, label)


def _add_steps(figure: Figure, parts: Parts, nodes: list[Shape]) -> None:
    """A heading for each step of an unrolled network."""
    _, _, right, top = figure.bounds()
    bands = np.array([band for column in parts.selection.columns for band in column.bands])
    for band, step in enumerate(parts.selection.steps):
        own = [nodes[n] for n in np.flatnonzero(bands == band)]
        if step != DOTS and own:
            words = plain(f"{parts.plan.copy_word} {step}" if step else "start")
            heading = Shape.around(f"step{step}", [Line(words, LABEL + 1, parts.theme.ink)])
            heading.x, heading.y = np.mean([(node.x, node.y) for node in own], axis=0).tolist()
            if parts.across:
                heading.x = right + 12 + heading.width / 2
            else:
                heading.y = top + 8 + heading.height / 2
            figure.shapes.append(heading)


def _add_network(
    figure: Figure, every: list[Parts], nodes: list[Shape], depth: Ints, least_gap: float
) -> None:
    """The edges that run on to a later column decide the layout, and the others go round them."""
    parts = every[0]
    links, columns, across = parts.selection.links, parts.selection.columns, parts.across
    rows = [row for column in columns for row in column.rows]
    node_of = {row: n for n, row in enumerate(rows)}
    unit_of = {depth[n] + 1: n for n, row in enumerate(rows) if row == UNIT}
    targets = [node_of[link.receiver] for link in links]
    sources = [
        unit_of[depth[target]] if link.is_bias else node_of[link.sender]
        for link, target in zip(links, targets, strict=True)
    ]
    ends = np.array([sources, targets], dtype=np.int64).T
    labels = [[each.label(link) for link in links] for each in every]
    room = np.max([_halves(each, across) for each in labels], axis=0)
    is_onward = depth[ends[:, 0]] < depth[ends[:, 1]]
    places = {node_id(i): place for i, place in parts.options.places(parts.plan).items()}
    onward, aside = np.flatnonzero(is_onward), np.flatnonzero(~is_onward)

    labelled = np.flatnonzero(room[onward, 0])
    typical = _halves(
        [parts.typical_label() if parts.selection.labels and len(labelled) else None], across
    )[0]
    fan = int(np.bincount(ends[onward, 0], minlength=1).max())
    band = np.array([band for column in columns for band in column.bands])
    halves = _halves(nodes, across)
    least_pitch = 2 * (halves[:, 1].max() + room[aside, 1].max()) + 40 if len(aside) else 0
    boxes = spaced(depth, band, halves, fan, typical, np.array([least_gap, least_pitch]))
    layout = Layout(boxes, ends[onward], labelled, room[onward][labelled])
    if width := parts.options.most_points:
        layout.squeeze(width - 2 * MARGIN - 20, least_gap, along=across)
    layout.arrange(may_slide=not band.any())
    if places:  # then there are no columns to go by, and every edge finds its own way
        _add_onward(figure, parts, layout, nodes, [links[n] for n in onward], [None] * len(onward))
        for node in nodes:
            node.x, node.y = places.get(node.id, (node.x, node.y))
        figure.strokes, aside = [], np.arange(len(links))

    if parts.view.backward:
        ends[aside] = ends[aside, ::-1]
    wanted = [
        Wanted(
            edge_id(links[n]),
            nodes[ends[n, 0]],
            nodes[ends[n, 1]],
            labels[0][n],
            parts.style(links[n]),
        )
        for n in aside
    ]
    if places:
        side_edges.add_all(figure, wanted)
        return
    for _ in range(TRIES):
        figure.shapes, figure.strokes = [], []
        _add_onward(
            figure, parts, layout, nodes, [links[n] for n in onward], [labels[0][n] for n in onward]
        )
        if side_edges.add_all(figure, wanted):
            break
        layout.grow(1.15)
        layout.arrange(may_slide=False)


def _halves(shapes: Sequence[Shape | None], across: bool) -> Floats:
    sizes = np.array([(s.width, s.height) if s else (0, 0) for s in shapes]).reshape(-1, 2) / 2
    return np.asarray(sizes if across else sizes[:, ::-1])


def _add_onward(
    figure: Figure,
    parts: Parts,
    layout: Layout,
    nodes: list[Shape],
    links: list[Link],
    labels: list[Shape | None],
) -> None:
    """The neurons, and the edges and labels that the layout has placed."""

    def to_page(points: Floats) -> Any:
        """From (u, v) to (x, y)."""
        return (points * (1, -1) if parts.across else points[..., ::-1]).round(2).tolist()

    labelled, ends = layout.labelled, np.array([layout.source, layout.target]).T
    curves, boxes = layout.curves, layout.nodes
    on_edges = np.array([layout.label_u, curves.at(labelled).v(layout.label_u)]).T
    centres = to_page(np.concatenate([np.array(boxes[:2]).T, on_edges]))
    for shape, centre in zip([*nodes, *(labels[n] for n in labelled)], centres, strict=True):
        if shape:
            shape.x, shape.y = centre
            figure.shapes.append(shape)

    corner, middle = np.array([node.corner for node in nodes]), (curves.u0 + curves.u1) / 2
    start = curves.leaving(boxes.at(ends[:, 0]), corner[ends[:, 0]], curves.u0, middle)
    stop = curves.leaving(boxes.at(ends[:, 1]), corner[ends[:, 1]], curves.u1, middle)
    if parts.view.backward:
        start, stop, ends = stop, start, ends[:, ::-1]
    tips: list[Any] = [None] * len(links)
    if len(links) <= ARROWS:
        tips = to_page(np.array([stop, curves.v(stop)]).T)
        stop = stop - np.sign(stop - start) * (HEAD + 2) / np.hypot(1, curves.slope(stop))
    figure.strokes += [
        Stroke(edge_id(link), nodes[a].id, nodes[b].id, points, tip, *parts.style(link))
        for link, (a, b), points, tip in zip(
            links, ends.tolist(), to_page(curves.bezier(start, stop)), tips, strict=True
        )
    ]


def _named(plan: Plan, link: Link) -> str:
    receiver = plan.names[link.receiver]
    return f"{receiver} bias" if link.is_bias else f"{plan.names[link.sender]} to {receiver}"


def _describe(parts: Parts) -> str:
    """The diagram in words, for a screen reader."""
    plan, view = parts.plan, parts.view
    layers = "; ".join(
        filter(None, (", ".join(parts.contents(c)) for c in parts.selection.columns))
    )
    words = f"{layers or 'No neurons'}. {checks.count(len(plan.connections), 'connection')}."
    if parts.selection.labels in ("values", "both"):
        numbers = [
            f"{_named(plan, link)}: {text.number(value, parts.options.digits)}"
            for link, value in zip(parts.selection.links, parts.on_edges.tolist(), strict=True)
            if not np.isnan(value)
        ]
        words += f" Each {view.edge_meaning}: {checks.listing(numbers, 40)}." if numbers else ""
    return words
