"""Has Graphviz paint a graph whose every position is given."""

import importlib
import os
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING

from neurosim.errors import MissingToolError
from neurosim.system import file_errors

if TYPE_CHECKING:
    import graphviz

STDERR = 2  # its file descriptor
_painting = threading.Lock()  # Graphviz crashes if two threads use it at once
_has_painted = threading.Event()


@cache
def _library() -> ModuleType | None:
    """The Graphviz inside pygraphviz, or None."""
    try:
        return importlib.import_module("pygraphviz")
    except ImportError:
        return None


def is_available() -> bool:
    return bool(_library() or shutil.which("dot"))


def paint(graph: "graphviz.Digraph", format: str) -> bytes:
    if not is_available():
        raise MissingToolError(
            f"nothing here can paint {format.upper()}: install Graphviz, with `apt install "
            "graphviz`, `brew install graphviz` or `winget install graphviz`. Files ending .svg, "
            ".dot, .tex and .tikz need nothing"
        )
    library = _library()
    if library is None:
        return bytes(graph.pipe(format, neato_no_op=2, quiet=True))
    with _painting, file_errors("paint", "the picture in a temporary file"):
        painter = library.AGraph(string=graph.source)
        painter.has_layout = True
        try:
            with nullcontext() if _has_painted.is_set() else _without_font_warnings():
                return bytes(painter.draw(format=format))
        finally:
            painter.close()
            _has_painted.set()


@contextmanager
def _without_font_warnings() -> Iterator[None]:
    """The Fontconfig inside pygraphviz is older than many systems' settings, and says so once."""
    try:
        real = os.dup(STDERR)
    except OSError:  # there is no stderr
        yield
        return
    with tempfile.TemporaryFile() as held:
        os.dup2(held.fileno(), STDERR)
        try:
            yield
        finally:
            os.dup2(real, STDERR)
            os.close(real)
            held.seek(0)
            others = (line for line in held if not line.startswith(b"Fontconfig warning"))
            os.write(STDERR, b"".join(others))
