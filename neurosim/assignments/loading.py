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
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from neurosim import checks
from neurosim.assignments import sources
from neurosim.assignments.sources import Source
from neurosim.assignments.submissions import files_in, is_code

PATIENCE = 2.0  # seconds for a statement. After one has run out of them, the rest get a quarter


class Missing(AttributeError):
    """The submission has no such name."""


class Student:
    """Has the names that a submission defines. Each is looked for in all of its files."""

    def __init__(self, path: Path) -> None:
        files = list(filter(is_code, files_in(path))) if path.is_dir() else [path]
        self._root = path if path.is_dir() else path.parent
        self._sources = [sources.read(each) for each in files]
        self._modules: dict[Path, ModuleType] = {}
        self._patience = PATIENCE
        self._notes = [problem for source in self._sources for problem in source.problems]
        sys.meta_path.insert(0, _OwnModules(self))

    def __getattr__(self, name: str) -> Any:
        holders = [source for source in self._sources if source.defines(name)]
        imported = {module for source in holders for module in source.imports}
        holders.sort(
            key=lambda source: (source.path.stem in imported, -source.path.stat().st_mtime)
        )
        others = [s.path.name for s in holders[1:] if s.path.stem not in imported]
        if others:
            chosen = holders[0].path.name
            self._note(
                f"{name} is taken from {chosen}, the newest, and not from {checks.listing(others)}"
            )
        for source in holders or self._sources:  # it may come from `import *`
            if hasattr(module := self._module(source), name):
                return getattr(module, name)
        raise Missing(f"The submission does not define {name}.")

    def _note(self, note: str) -> None:
        if note not in self._notes:
            self._notes.append(note)

    def _module(self, source: Source) -> ModuleType:
        if source.path not in self._modules:
            module = self._modules[source.path] = ModuleType(f"submission{len(self._modules)}")
            module.__file__, sys.modules[module.__name__] = str(source.path), module
            sys.path[:0] = [str(source.path.parent), str(self._root)]
            os.chdir(source.path.parent)
            self._run(source, module)
        return self._modules[source.path]

    def _run(self, source: Source, module: ModuleType) -> None:
        for where, text in source.texts.items():  # so that a crash can show its line
            linecache.cache[where] = len(text), None, text.splitlines(keepends=True), where
        flags = 0
        for where, statement in source.statements:
            is_an_import = isinstance(statement, ast.Import | ast.ImportFrom)
            timer = threading.Timer(1e6 if is_an_import else self._patience, _thread.interrupt_main)
            try:
                try:
                    timer.start()
                    code = compile(ast.Module([statement], []), where, "exec", flags, True)
                    flags |= code.co_flags & __future__.annotations.compiler_flag
                    exec(code, vars(module))
                finally:
                    timer.cancel()
            except BaseException as error:
                place = f"line {statement.lineno} of {Path(where).name}"
                self._note(f"On loading, {place} was passed over: {self._why(error)}")

    def _why(self, error: BaseException) -> str:
        if isinstance(error, KeyboardInterrupt):
            self._patience = PATIENCE / 4
            return "it took too long"
        if isinstance(error, EOFError | SystemExit):
            return "it asks for input" if isinstance(error, EOFError) else "it exits"
        return f"{type(error).__name__}: {error}"[:300]


class _OwnModules:
    """Imports the student's helper modules in the same forgiving way."""

    def __init__(self, student: Student) -> None:
        self.student = student

    def find_spec(self, name: str, path: Any, target: object = None) -> ModuleSpec | None:
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        origin = Path(spec.origin) if spec and spec.origin else None
        if not (spec and origin and is_code(origin) and origin.is_relative_to(self.student._root)):
            return None
        spec.loader = self  # type: ignore[assignment]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        source = sources.read(Path(module.__file__ or ""))
        for problem in source.problems:
            self.student._note(problem)
        self.student._run(source, module)


def notes_of(student: Student) -> list[str]:
    """What the student should know of how their code was loaded."""
    return student._notes
