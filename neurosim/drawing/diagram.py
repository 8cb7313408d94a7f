"""`Diagram`: a finished figure, in any format."""

import html
import re
import threading
from functools import cached_property
from typing import TYPE_CHECKING, Any

from neurosim import checks
from neurosim.drawing import blocks, grids, tikz
from neurosim.drawing.compose import compose
from neurosim.drawing.figure import Figure
from neurosim.drawing.opened import Opened
from neurosim.drawing.options import Options
from neurosim.drawing.parts import edge_id, node_id
from neurosim.drawing.views import View
from neurosim.errors import MissingToolError
from neurosim.model.plan import Part, Plan
from neurosim.system import FilePath, file_errors, suffix_of, write_file

if TYPE_CHECKING:
    import graphviz

FORMATS = ("svg", "png", "pdf", "dot", "gv", "tex", "tikz")
DPI, MOST_PIXELS = 192, 6000

_painting = threading.Lock()  # Graphviz crashes if two threads use it at once


class Diagram:
    """What `draw` returns. It displays itself in a notebook."""

    def __init__(self, figure: Figure, plan: Plan) -> None:
        self.figure, self._plan = figure, plan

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
        painted = _paint(self.digraph, "svg").decode()
        # Graphviz adds its version in comments, and our ids as tooltips.
        body = re.sub(r"(?s)<!--.*?-->\s*|<title>.*?</title>\s*", "", painted)
        opening, _, rest = body[body.index("<svg") :].partition(">")
        title, description = map(html.escape, (self.figure.title, self.figure.description))
        return f'{opening} role="img">\n<title>{title}</title>\n<desc>{description}</desc>{rest}'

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
                return _paint(graph, "png")
            case "pdf":
                # Without the date, the bytes repeat. Spaces keep the file's offsets right.
                painted = _paint(self.digraph, "pdf")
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

    def __repr__(self) -> str:
        return f"Diagram({self.figure.description.partition('. ')[0]})"


def draw(views: list[View], path: FilePath | None, options: dict[str, Any]) -> Diagram:
    if path is not None:
        suffix_of(path, FORMATS)
    chosen, plan = Options.of(options), views[0].network.plan
    width, needs_neurons = chosen.most_points, chosen.positions or chosen.dropped or chosen.chain
    shows_neurons = views[0].step or chosen.highlight or chosen.elide is False
    shows_neurons = shows_neurons or chosen.labels not in ("auto", None) or not chosen.grids
    if chosen.opened is not None:
        figure = Opened(views[0], chosen).paint()
    elif chosen.grids and grids.suits(plan) and not needs_neurons:
        figure = grids.Painter(views[0], chosen).paint()
    elif not (needs_neurons or shows_neurons) and blocks.suits(plan):
        figure = blocks.paint(plan, chosen)
    else:
        figure = compose(views, chosen)
    figure.fit(width)
    diagram = Diagram(figure, plan)
    if path is not None:
        diagram.save(path)
    return diagram


def _paint(graph: "graphviz.Digraph", format: str) -> bytes:
    """Paint with the Graphviz inside pygraphviz or, where that cannot load, the system's."""
    import graphviz

    try:
        import pygraphviz
    except ImportError as missing:
        try:
            return bytes(graph.pipe(format, neato_no_op=2, quiet=True))
        except graphviz.ExecutableNotFound:
            raise MissingToolError(
                f"nothing here can paint {format.upper()} ({missing}): install Graphviz, with "
                "`apt install graphviz`, `brew install graphviz` or `winget install graphviz`. "
                "Files ending .dot, .tex and .tikz need nothing"
            ) from None
    with _painting, file_errors("paint", "the picture in a temporary file"):
        painter = pygraphviz.AGraph(string=graph.source)
        painter.has_layout = True
        try:
            return bytes(painter.draw(format=format))
        finally:
            painter.close()
