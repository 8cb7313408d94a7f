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
from neurosim.drawing.figure import INCH, Figure
from neurosim.drawing.ids import edge_id, node_id
from neurosim.drawing.opened import Opened
from neurosim.drawing.options import Options
from neurosim.drawing.views import View
from neurosim.model.plan import Part, Plan
from neurosim.system import FilePath, suffix_of, write_file

if TYPE_CHECKING:
    import graphviz

FORMATS = ("svg", "png", "pdf", "dot", "gv", "tex", "tikz")
DPI = 192
MOST_PIXELS = 6000  # along a side


class Diagram:
    """What `draw` returns. It displays itself in a notebook."""

    def __init__(
        self, figure: Figure, plan: Plan, in_the_dark: Callable[[], Figure] | None
    ) -> None:
        self.figure = figure
        """Its shapes and strokes with their places, from which every format is written."""
        self._plan = plan
        self._in_the_dark = in_the_dark

    def id(self, part: Part) -> str:
        """The id of a neuron's node or a connection's edge, in the DOT and the SVG."""
        link = self._plan.link(part)
        return node_id(link.receiver) if link.is_bias else edge_id(link)

    @property
    def positions(self) -> dict[str, tuple[float, float]]:
        """Where each neuron is, in inches with y upwards, as the option `positions` takes it."""
        names = {node_id(i): name for i, name in enumerate(self._plan.names)}
        shapes = (shape for shape in self.figure.shapes if shape.id in names)
        return {names[shape.id]: (_inches(shape.x), _inches(shape.y)) for shape in shapes}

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
        """SVG that goes dark on a dark page, unless a theme was chosen."""
        if self._in_the_dark is None:
            return self.svg
        pairs = embedding.colour_pairs(self.figure.colours(), self._in_the_dark().colours())
        return embedding.with_a_dark_side(self.svg, pairs)

    @property
    def image(self) -> str:
        """An HTML image that holds the `themed_svg`."""
        return embedding.image(self.themed_svg, self.figure.summary)

    def render(self, format: str) -> bytes:
        """The bytes of a file in this format: svg, png, pdf, dot, tex or tikz."""
        match checks.choice(format, "format", FORMATS):
            case "svg":
                return self.svg.encode()
            case "png":
                bounds = self.figure.bounds()
                side = self.figure.scale * (max(bounds.width, bounds.height) + 20)
                graph = self.digraph.copy()
                graph.graph_attr.setdefault("dpi", f"{min(DPI, INCH * MOST_PIXELS / side):.2f}")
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


def _inches(points: float) -> float:
    return round(points / INCH, 3) + 0.0  # the sum turns -0.0 into 0.0


def draw(views: list[View], path: FilePath | None, options: dict[str, Any]) -> Diagram:
    if path is not None:
        suffix_of(path, FORMATS)
    chosen = Options.of(options)
    in_the_dark = None
    if chosen.theme is None:
        in_the_dark = partial(_figure, views, replace(chosen, theme="dark"))
    diagram = Diagram(_figure(views, chosen), views[0].network.plan, in_the_dark)
    if path is not None:
        diagram.save(path)
    return diagram


def _figure(views: list[View], options: Options) -> Figure:
    """As grids or as blocks where those suit, unless an option is about single neurons."""
    plan = views[0].network.plan
    width = options.most_points
    may_be_grids = options.grids and not (options.positions or options.dropped or options.chain)
    has_own_labels = options.labels not in ("auto", None)
    marks_neurons = views[0].step or options.highlight or options.neuron_colours or has_own_labels
    may_be_blocks = may_be_grids and not marks_neurons and options.elide is not False
    if options.opened is not None:
        figure = Opened(views[0], options).paint()
    elif may_be_grids and grids.suits(plan):
        figure = grids.Painter(views[0], options).paint()
    elif may_be_blocks and blocks.suits(plan):
        figure = blocks.paint(plan, options)
    else:
        figure = compose(views, options)
    figure.fit(width)
    return figure
