"""A Sphinx extension: the `neurosim` directive draws a network, in HTML and LaTeX builds.

Its argument is layer sizes or a saved file. Or its body is Python, which ends with a network,
a trace, a diagram or a playback. `docs/diagrams.md` lists the options.
"""

import ast
import contextlib
import hashlib
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, ClassVar

from docutils import nodes
from docutils.parsers.rst import directives
from docutils.statemachine import StringList
from sphinx.addnodes import only
from sphinx.application import Sphinx
from sphinx.directives.patches import Figure
from sphinx.util import logging
from sphinx.util.docutils import SphinxDirective
from sphinx.util.typing import ExtensionMetadata

import neurosim
from neurosim import Diagram, InvalidValueError, MissingToolError, Network, Playback, Trace
from neurosim.drawing import embedding
from neurosim.pages import player
from neurosim.sources import SIZES, network_from, parts_from, path_from
from neurosim.system import write_file

BROWSER = "html and not epub"

Subject = Network | Trace | Diagram | Playback


def _word(text: str) -> str | bool | None:
    text = directives.unchanged_required(text)
    return {"none": None, "true": True, "false": False}.get(text.lower(), text)


def _listed(text: str) -> list[str]:
    return [each.strip() for each in text.split(",")]


def _captions(text: str) -> list[str]:
    return [each.strip() for each in text.split("|")]


def _colours(text: str) -> bool | list[str]:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    return _listed(text)


_BUILD = {"activation": _word, "output-activation": _word, "seed": int}
_DRAW = {
    **dict.fromkeys(("labels", "weights", "biases", "notation", "direction", "theme"), _word),
    **dict.fromkeys(("elide", "grids", "legend", "show", "names"), _word),
    "opened": directives.unchanged_required,
    "chain": path_from,
    "dropped": _listed,
    "captions": _captions,
    "colours": _colours,
    "digits": int,
    "highlight": _listed,
}


class NetworkFigure(Figure, SphinxDirective):
    """The directive. It writes the picture to a file, and is then an ordinary figure of that."""

    required_arguments = 0
    optional_arguments = 1
    option_spec: ClassVar[dict[str, Any]] = {
        **(Figure.option_spec or {}),
        **_BUILD,
        **_DRAW,
        "player": directives.flag,
        "caption": directives.unchanged_required,
    }

    def run(self) -> list[nodes.Node]:
        try:
            subject = self._subject()
            if isinstance(subject, Playback):
                page = self._framed(subject.html, "A run of training")
                diagram = subject.picture
            else:
                page = self._player(subject) if "player" in self.options else ""
                diagram = self._draw(subject)
            self.arguments = [self._write(diagram)]
        except Exception as error:  # the author's own code may raise anything
            raise self.error(f"neurosim: {type(error).__name__}: {error}") from error
        self.options.setdefault("alt", diagram.figure.summary)
        self.options["class"] = [*self.options.get("class", []), "neurosim"]
        caption = self.options.pop("caption", "").splitlines()
        self.content = StringList(caption, self.get_source_info()[0])
        figure = list(super().run())
        if page:
            for image in list(figure[0].findall(nodes.image)):
                played = only("", nodes.raw("", page, format="html"), expr=BROWSER)
                image.replace_self([played, only("", image.copy(), expr=f"not ({BROWSER})")])
        return figure

    def _player(self, subject: object) -> str:
        del self.options["player"]
        if not isinstance(subject, Trace):
            raise InvalidValueError("the player needs Python that ends with a Trace")
        options = {key: self.options[key] for key in player.OPTIONS if key in self.options}
        unused = (self.options.keys() & {*_DRAW, "height", "scale"}) - {*player.OPTIONS, "show"}
        if unused:
            words = f"neurosim: the player takes no :{min(unused)}:, so only its picture has that"
            logging.getLogger(__name__).warning(words, location=self.get_location())
        return self._framed(player.page(subject.step, **options), "Step player")

    def _framed(self, page: str, title: str) -> str:
        width = self.options.get("width", "100%")
        return embedding.frame(page, title, f"{width}px" if width.isdigit() else width)

    def _take(self, names: Iterable[str]) -> dict[str, Any]:
        """Those options, as keywords. What is left is for the figure."""
        return {
            key.replace("-", "_"): self.options.pop(key) for key in names if key in self.options
        }

    def _subject(self) -> object:
        if bool(self.arguments) == bool(self.content):
            raise InvalidValueError("give layer sizes, a saved file, or Python: exactly one")
        if self.content:
            self.env.note_reread()  # it may read any file
            with _beside(Path(self.env.doc2path(self.env.docname)).parent):
                return _evaluate("\n".join(self.content))
        source = self.arguments[0]
        if not SIZES.fullmatch(source):
            source = self.env.relfn2path(source)[1]
            self.env.note_dependency(source)
        return network_from(source, **self._take(_BUILD))

    def _draw(self, subject: object) -> Diagram:
        options = self._take(_DRAW | _BUILD)
        if isinstance(subject, Diagram) and not options:
            return subject
        if not isinstance(subject, Network | Trace):
            raise InvalidValueError(
                "end the Python with a Network, a Trace, or a Diagram that needs no more options"
            )
        if "highlight" in options:
            options["highlight"] = parts_from(options["highlight"])
        return subject.draw(**options)

    def _write(self, diagram: Diagram) -> str:
        """Save an SVG and a PDF, and return the pattern from which each builder takes its own."""
        folder = Path(self.env.doctreedir) / "neurosim"
        folder.mkdir(parents=True, exist_ok=True)
        svg = diagram.themed_svg
        stem = folder / f"neurosim-{hashlib.sha256(svg.encode()).hexdigest()[:16]}"
        write_file(stem.with_suffix(".svg"), svg)
        with contextlib.suppress(MissingToolError):  # then only a LaTeX build lacks it, and says so
            diagram.save(stem.with_suffix(".pdf"))
        return f"/{Path(os.path.relpath(stem, self.env.srcdir)).as_posix()}.*"


@contextlib.contextmanager
def _beside(folder: Path) -> Iterator[None]:
    """Files and modules there can be used. The modules are forgotten afterwards, since another
    folder may have its own of the same names."""
    before = set(sys.modules)
    dont_write_bytecode = sys.dont_write_bytecode
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True
    try:
        with contextlib.chdir(folder):
            yield
    finally:
        sys.path.remove(str(folder))
        sys.dont_write_bytecode = dont_write_bytecode
        for name in sys.modules.keys() - before:
            top = folder / name.partition(".")[0]
            if top.with_suffix(".py").exists() or (top / "__init__.py").exists():
                del sys.modules[name]


def _follow_the_theme(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: nodes.document | None
) -> None:
    if app.builder.name != "epub":
        context["metatags"] = context.get("metatags", "") + embedding.STYLE


def _evaluate(code: str) -> object:
    """Run the code. Its value is its last expression or, failing that, its variable `net`."""
    module = ast.parse(code)
    names: dict[str, object] = {"ns": neurosim}
    last = module.body[-1] if module.body else None
    if isinstance(last, ast.Expr):
        module.body.pop()
    exec(compile(module, "<neurosim directive>", "exec"), names)
    value = eval(ast.unparse(last), names) if isinstance(last, ast.Expr) else None
    return value if isinstance(value, Subject) else names.get("net")


def setup(app: Sphinx) -> ExtensionMetadata:
    """Sphinx calls this for each of its `extensions`."""
    app.add_directive("neurosim", NetworkFigure)
    app.connect("html-page-context", _follow_the_theme)
    return {
        "version": neurosim.__version__,
        "parallel_read_safe": True,
        "parallel_write_safe": True,
    }
