"""Compiles each kernel on first use, and keeps it on disk."""

import hashlib
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import event

from neurosim import model
from neurosim.engines.compiled import by_batch, by_pattern, packing, predict
from neurosim.engines.compiled.blocks import FORMULAS


@cache
def _fingerprint() -> str:
    """Numba notices a change only in a kernel's own file, so this goes into each one's name."""
    sources = [*Path(__file__).parent.glob("*.py"), *Path(model.__file__).parent.glob("*.py")]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(sources))).hexdigest()[:12]


class _Notice(event.Listener):  # type: ignore[misc]
    """Says once that a compiler is what the user is waiting for."""

    given = False

    def on_start(self, event: Any) -> None:
        if not _Notice.given:
            _Notice.given = True
            print("neurosim: compiling the engine; later runs will reuse it", file=sys.stderr)

    def on_end(self, event: Any) -> None:
        pass


@cache
def kernel(name: str, formula: str = "plain", decays: bool = False, shared: bool = False) -> Any:
    """A kernel that Python can call. The rule is a constant in it, so its loops test for none."""
    rule = FORMULAS.index(formula)
    function: Any = {
        "pack": lambda *arguments: packing.pack(*arguments),
        "unpack": lambda *arguments: packing.unpack(*arguments),
        "predict": lambda *arguments: predict.predict(*arguments),
        "by_pattern": lambda *arguments: by_pattern.learn(rule, decays, shared, *arguments),
        "by_batch": lambda *arguments: by_batch.learn(rule, decays, *arguments),
    }[name]
    function.__qualname__ = f"{name}_{formula}_{decays}_{shared}_{_fingerprint()}"
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # there is no folder that can be written to
        compiled.enable_caching()

    def run(*arguments: Any) -> None:
        if compiled.overloads:
            compiled(*arguments)
        else:
            with event.install_listener("numba:compile", _Notice()):
                compiled(*arguments)

    return run
