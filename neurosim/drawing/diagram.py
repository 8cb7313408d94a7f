"""`Diagram`: a finished figure, in any format."""

import html
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from neurosim import checks
from neurosim.drawing import blocks, embedding, grids, painting, svg, tikz
from neurosim.drawing.compose import compose
from neurosim.drawing.figure import Figure
from neurosim.drawing.opened import Opened
from neurosim.drawing.options import Options
from neurosim.drawing.parts import edge_id, node_id
from neurosim.drawing.views import View
from neurosim.model.plan import Part, Plan
from neurosim.system import FilePath, suffix_of, write_file

if TYPE_CHECKING:
    import graphviz

FORMATS = ("svg", "png", "pdf", "dot", "gv", "tex", "tikz")
DPI, MOST_PIXELS = 192, 6000


class Diagram:
    """What `draw` returns. It displays itself in a notebook."""

    def __init__(
        self, figure: Figure, plan: Plan, in_the_dark: Callable[[], Figure] | None
    ) -> None:
        self.figure, self._plan, self._in_the_dark = figure, plan, in_the_dark

    def id(self, part: Part) -> str:
        """The id of a neuron's node or a connection's edge, in the DOT and the SVG."""
        link = self._plan.link(part)
        return node_id(link.receiver) if link.is_bias else edge_id(link)

    @property
    def positions(self) -> dict[str, tuple[float, float]]:
        """Where each neuron is, in inches with y upwards, as the option `positions` takes it."""
        names = {node_id(i): name for i, name in enumerate(self._plan.names)}
        shapes = (shape for shape in self.figure.shapes if shape.id in names)
        return {names[s.id]: (round(s.x / 72, 3), round(s.y / 72, 3) + 0.0) for s in shapes}

    @cached_property
    def digraph(self) -> "graphviz.Digraph":
        """The `graphviz.Digraph`. Changes to it show in the DOT, SVG, PNG and PDF."""
        from neurosim.drawing import dot

        return dot.digraph(self.figure)

    @property
    def source(self) -> str:
        """DOT, from which `neato -n2` paints the same picture."""
        return str(self.digraph.source)

    @property
    def svg(self) -> str:
        """SVG, with a title and a description for screen readers."""
        if not painting.is_available():
            return svg.picture(self.figure)
        painted = painting.paint(self.digraph, "svg").decode()
        # Graphviz adds its version in comments, and our ids as tooltips.
        body = re.sub(r"(?s)<!--.*?-->\s*|<title>.*?</title>\s*", "", painted)
        opening, _, rest = body[body.index("<svg") :].partition(">")
        title, description = map(html.escape, (self.figure.title, self.figure.description))
        return f'{opening} role="img">\n<title>{title}</title>\n<desc>{description}</desc>{rest}'

    @property
    def themed_svg(self) -> str:
        """The same, but it goes dark on a dark page, unless a theme was chosen."""
        if self._in_the_dark is None:
            return self.svg
        pairs = embedding.colour_pairs(self.figure, self._in_the_dark())
        return embedding.with_a_dark_side(self.svg, pairs)

    @property
    def image(self) -> str:
        """That, as an HTML image."""
        return embedding.image(self.themed_svg, self.figure.description)

    def render(self, format: str) -> bytes:
        """The bytes of a file in this format: svg, png, pdf, dot, tex or tikz."""
        match checks.choice(format, "format", FORMATS):
            case "svg":
                return self.svg.encode()
            case "png":
                left, bottom, right, top = self.figure.bounds()
                graph, side = (
                    self.digraph.copy(),
                    self.figure.scale * (max(right - left, top - bottom) + 20),
                )
                graph.graph_attr.setdefault("dpi", f"{min(DPI, 72 * MOST_PIXELS / side):.2f}")
                return painting.paint(graph, "png")
            case "pdf":
                # Without the date, the bytes repeat. Spaces keep the file's offsets right.
                painted = painting.paint(self.digraph, "pdf")
                return re.sub(rb"/CreationDate \(.*?\)", lambda m: b" " * len(m[0]), painted)
            case "tex":
                return tikz.document(self.figure).encode()
            case "tikz":
                return tikz.picture(self.figure).encode()
        return self.source.encode()

    def save(self, path: FilePath) -> None:
        """Write the format that the suffix names. `.tex` stands alone, and `.tikz` is for input."""
        write_file(path, self.render(suffix_of(path, FORMATS)))

    def _repr_svg_(self) -> str:
        return self.svg

    def _repr_html_(self) -> str:
        return embedding.STYLE + self.image

    def __repr__(self) -> str:
        return f"Diagram({self.figure.description.partition('. ')[0]})"


def draw(views: list[View], path: FilePath | None, options: dict[str, Any]) -> Diagram:
    if path is not None:
        suffix_of(path, FORMATS)
    chosen = Options.of(options)
    in_the_dark = (
        partial(_figure, views, replace(chosen, theme="dark")) if chosen.theme is None else None
    )
    diagram = Diagram(_figure(views, chosen), views[0].network.plan, in_the_dark)
    if path is not None:
        diagram.save(path)
    return diagram


def _figure(views: list[View], options: Options) -> Figure:
    """As grids or as blocks where those suit, unless an option is about single neurons."""
    plan, width = views[0].network.plan, options.most_points
    has_parts = options.grids and not (options.positions or options.dropped or options.chain)
    marks_neurons = views[0].step or options.highlight or options.labels not in ("auto", None)
    if options.opened is not None:
        figure = Opened(views[0], options).paint()
    elif has_parts and grids.suits(plan):
        figure = grids.Painter(views[0], options).paint()
    elif has_parts and not marks_neurons and options.elide is not False and blocks.suits(plan):
        figure = blocks.paint(plan, options)
    else:
        figure = compose(views, options)
    figure.fit(width)
    return figure
