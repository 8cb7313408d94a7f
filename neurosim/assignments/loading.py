"""Gets the functions out of code that was never meant to be imported.

Its statements are run one at a time. One that fails, exits, asks for input or takes long is passed
over, so a script that trains for an hour still defines all that comes before and after.
"""

import __future__

import _thread
import ast
import importlib.machinery
import linecache
import os
import sys
import threading
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from neurosim import checks
from neurosim.assignments import sources
from neurosim.assignments.sources import Source
from neurosim.assignments.submissions import files_in, is_code

PATIENCE = 2.0  # seconds for a statement
LESS_PATIENCE = 0.5  # for each of the rest, after one has run out of them
NO_LIMIT = 1e6  # for an import: a large library is slow, and a student's module has its own timers
LONGEST = 300  # characters of an error's message
PASSED_OVER = "On loading"  # how the note on such a statement starts


class Missing(AttributeError):
    """The submission has no such name."""


class Student:
    """Has the names that a submission defines, and so no public names of its own."""

    def __init__(self, loader: "Loader") -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return self._loader.find(name)


class Loader:
    """Looks for each name in all of a submission's files, and runs those that it needs.

    Attributes:
        notes: What the student should know of how their code was loaded.
    """

    def __init__(self, path: Path) -> None:
        files = list(filter(is_code, files_in(path))) if path.is_dir() else [path]
        self.root = path if path.is_dir() else path.parent
        self._sources = [sources.read(each) for each in files]
        self._modules: dict[Path, ModuleType] = {}
        self._patience = PATIENCE
        self.notes = [problem for source in self._sources for problem in source.problems]
        sys.meta_path.insert(0, _OwnModules(self))

    def find(self, name: str) -> Any:
        # If no file defines it, it may still come from `import *`.
        for source in self._holders(name) or self._sources:
            module = self._module(source)
            if hasattr(module, name):
                return getattr(module, name)
        raise Missing(f"The submission does not define {name}.")

    def _holders(self, name: str) -> list[Source]:
        """The files that define a name, newest first. Those that another imports come last."""
        holders = [source for source in self._sources if source.defines(name)]
        holders.sort(key=lambda source: source.path.stat().st_mtime, reverse=True)
        imported = {module for source in holders for module in source.imports}
        programs = [source for source in holders if source.path.stem not in imported]
        modules = [source for source in holders if source.path.stem in imported]
        if len(programs) > 1:
            newest, *others = (source.path.name for source in programs)
            listed = checks.listing(others)
            self.note(f"{name} is taken from {newest}, the newest, and not from {listed}")
        return programs + modules

    def note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def _module(self, source: Source) -> ModuleType:
        if source.path not in self._modules:
            module = ModuleType(f"submission{len(self._modules)}")
            module.__file__ = str(source.path)
            self._modules[source.path] = module
            sys.modules[module.__name__] = module
            sys.path[:0] = [str(source.path.parent), str(self.root)]
            os.chdir(source.path.parent)
            self.run(source, module)
        return self._modules[source.path]

    def run(self, source: Source, module: ModuleType) -> None:
        """Each of its statements in turn, with the module's names."""
        for where, text in source.texts.items():  # so that a crash can show its line
            linecache.cache[where] = len(text), None, text.splitlines(keepends=True), where
        flags = 0
        for where, statement in source.statements:
            is_an_import = isinstance(statement, ast.Import | ast.ImportFrom)
            seconds = NO_LIMIT if is_an_import else self._patience
            timer = threading.Timer(seconds, _thread.interrupt_main)
            try:
                try:
                    timer.start()
                    alone = ast.Module([statement], type_ignores=[])
                    code = compile(alone, where, "exec", flags, dont_inherit=True)
                    # `from __future__ import annotations` holds for the statements after it.
                    flags |= code.co_flags & __future__.annotations.compiler_flag
                    exec(code, vars(module))
                finally:
                    timer.cancel()
            except BaseException as error:
                if isinstance(error, KeyboardInterrupt):  # which is the timer's
                    self._patience = LESS_PATIENCE
                place = f"line {statement.lineno} of {Path(where).name}"
                self.note(f"{PASSED_OVER}, {place} was passed over: {_why(error)}")


def _why(error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt):
        return "it took too long"
    if isinstance(error, EOFError):
        return "it asks for input"
    if isinstance(error, SystemExit):
        return "it exits"
    return f"{type(error).__name__}: {error}"[:LONGEST]


class _OwnModules:
    """Imports the student's helper modules in the same forgiving way."""

    def __init__(self, loader: Loader) -> None:
        self.loader = loader

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        if spec is None or spec.origin is None:
            return None
        origin = Path(spec.origin)
        if not is_code(origin) or not origin.is_relative_to(self.loader.root):
            return None
        spec.loader = self  # type: ignore[assignment]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        source = sources.read(Path(module.__file__ or ""))
        for problem in source.problems:
            self.loader.note(problem)
        self.loader.run(source, module)
