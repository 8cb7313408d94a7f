"""A Sphinx extension: the `neurosim` directive draws a network, in HTML and LaTeX builds.

Its argument is layer sizes or a saved file. Or its body is Python, which ends with a network,
a trace or a diagram. `docs/diagrams.md` lists the options.
"""

import ast
import contextlib
import hashlib
import os
from pathlib import Path
from typing import Any, ClassVar

from docutils import nodes
from docutils.parsers.rst import directives
from docutils.statemachine import StringList
from sphinx.addnodes import only
from sphinx.application import Sphinx
from sphinx.directives.patches import Figure
from sphinx.util.docutils import SphinxDirective

import neurosim
from neurosim import Diagram, InvalidValueError, Network, Trace
from neurosim.explain import player
from neurosim.sources import SIZES, network_from, parts_from, path_from


def _word(text: str) -> Any:
    text = directives.unchanged_required(text)
    return {"none": None, "true": True, "false": False}.get(text.lower(), text)


def _listed(text: str) -> list[str]:
    return [each.strip() for each in text.split(",")]


_BUILD = {"activation": _word, "output-activation": _word, "seed": int}
_DRAW = {
    **dict.fromkeys(("labels", "weights", "biases", "notation", "direction", "theme"), _word),
    **dict.fromkeys(("elide", "grids", "legend", "show", "names"), _word),
    "opened": directives.unchanged_required,
    "chain": path_from,
    "dropped": _listed,
    "captions": lambda text: [each.strip() for each in text.split("|")],
    "colours": lambda text: _word(text) if text.lower() in ("true", "false") else _listed(text),
    "digits": int,
    "highlight": _listed,
}


class NetworkFigure(Figure, SphinxDirective):
    required_arguments, optional_arguments = 0, 1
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
            page = self._player(subject) if "player" in self.options else ""
            diagram = self._draw(subject)
            self.arguments = [self._write(diagram)]
        except Exception as error:  # the author's own code may raise anything
            raise self.error(f"neurosim: {type(error).__name__}: {error}") from error
        self.options.setdefault("alt", diagram.figure.description.partition(" Each ")[0])
        caption = self.options.pop("caption", "").splitlines()
        self.content = StringList(caption, self.get_source_info()[0])
        figure = list(super().run())
        if not page:
            return figure
        for image in list(figure[0].findall(nodes.image)):
            played = nodes.raw("", page, format="html")  # other builders keep the picture
            image.replace_self(
                [only("", played, expr="html"), only("", image.copy(), expr="not html")]
            )
        return figure

    def _player(self, subject: Any) -> str:
        del self.options["player"]
        if not isinstance(subject, Trace):
            raise InvalidValueError("the player needs Python that ends with a Trace")
        options = {key: self.options[key] for key in ("digits", "notation") if key in self.options}
        return player.embedded(player.page(subject.step, **options))

    def _take(self, names: dict[str, Any]) -> dict[str, Any]:
        return {
            key.replace("-", "_"): self.options.pop(key) for key in names if key in self.options
        }

    def _subject(self) -> Any:
        if bool(self.arguments) == bool(self.content):
            raise InvalidValueError("give layer sizes, a saved file, or Python: exactly one")
        if self.content:
            with contextlib.chdir(Path(self.env.doc2path(self.env.docname)).parent):
                return _evaluate("\n".join(self.content))
        source = self.arguments[0]
        if not SIZES.fullmatch(source):
            source = self.env.relfn2path(source)[1]
            self.env.note_dependency(source)
        return network_from(source, **self._take(_BUILD))

    def _draw(self, subject: Any) -> Diagram:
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
        stem = folder / f"neurosim-{hashlib.sha256(diagram.source.encode()).hexdigest()[:16]}"
        for suffix in (".svg", ".pdf"):
            diagram.save(stem.with_suffix(suffix))
        return f"/{Path(os.path.relpath(stem, self.env.srcdir)).as_posix()}.*"


def _evaluate(code: str) -> Any:
    """Run the code. Its value is its last expression or, failing that, its variable `net`."""
    module, names = ast.parse(code), dict[str, Any](ns=neurosim)
    last = module.body[-1] if module.body else None
    if isinstance(last, ast.Expr):
        module.body.pop()
    exec(compile(module, "<neurosim directive>", "exec"), names)
    value = eval(ast.unparse(last), names) if isinstance(last, ast.Expr) else None
    return value if isinstance(value, Network | Trace | Diagram) else names.get("net")


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_directive("neurosim", NetworkFigure)
    return {
        "version": neurosim.__version__,
        "parallel_read_safe": True,
        "parallel_write_safe": True,
    }
