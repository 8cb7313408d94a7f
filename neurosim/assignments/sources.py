"""A student's script or notebook, as Python statements."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from neurosim.errors import FileFormatError, NeurosimError
from neurosim.system import read_file

SUFFIXES = (".py", ".ipynb")
LIMIT = 100_000_000  # bytes: a notebook holds its pictures too
MAGIC = re.compile(r"^([ \t]*)(%%?[a-z]+\b(?![(\[]).*|![a-z].*)$", re.MULTILINE)


class Source(NamedTuple):
    """One file, as far as it can be read."""

    path: Path
    statements: list[tuple[str, ast.stmt]]  # each with the name of its file, or of its cell
    problems: list[str]  # with the parts that could not be read
    texts: dict[str, str]  # of a notebook's cells

    def defines(self, name: str) -> bool:
        return any(name in _bound_by(statement) for _, statement in self.statements)

    @property
    def imports(self) -> set[str]:
        """Each part of each module's name."""
        names = []
        for _, statement in self.statements:
            for node in ast.walk(statement):
                if isinstance(node, ast.Import):
                    names += [alias.name for alias in node.names]
                elif isinstance(node, ast.ImportFrom):
                    names.append(node.module or "")
        return {part for name in names for part in name.split(".")}


def _bound_by(node: ast.AST) -> Iterator[str]:
    """Outside any function or class."""
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        yield node.name
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif isinstance(node, ast.alias):
        yield node.asname or node.name
    else:
        for child in ast.iter_child_nodes(node):
            yield from _bound_by(child)


def read(path: Path) -> Source:
    source = Source(path, statements=[], problems=[], texts={})
    try:
        data = read_file(path, LIMIT)
        if path.suffix.lower() == ".ipynb":
            source.texts.update(_cells(path.name, data))
        parts: dict[str, str | bytes] = {**source.texts} if source.texts else {str(path): data}
    except NeurosimError as error:
        source.problems.append(f"{path.name} cannot be read: {error}")
        return source
    for where, code in parts.items():
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                source.statements.extend((where, each) for each in ast.parse(code, where).body)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            reason = f"{getattr(error, 'msg', error)}, at line {getattr(error, 'lineno', 1) or 1}"
            source.problems.append(f"{Path(where).name} is not valid Python: {reason}")
    return source


def _cells(name: str, data: bytes) -> dict[str, str]:
    """Without IPython's own lines, such as %matplotlib and !pip."""
    try:
        cells = json.loads(data)["cells"]
        code = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise FileFormatError("it is not a Jupyter notebook") from None
    code = code or [""]  # or else the notebook's JSON would be taken for a script
    return {f"{name}, cell {n}": MAGIC.sub(r"\1pass", text) for n, text in enumerate(code, 1)}
