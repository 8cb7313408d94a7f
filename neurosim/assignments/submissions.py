"""Sorts a folder into students' submissions, and says why each other thing in it is none."""

from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from neurosim.assignments.sources import SUFFIXES
from neurosim.errors import InvalidValueError
from neurosim.system import file_errors

# What tools leave behind, as does anything whose name starts with a dot.
LITTER = ("__pycache__", "__MACOSX", "Thumbs.db", "desktop.ini")
ARCHIVES = (".zip", ".gz", ".tgz", ".tar", ".rar", ".7z")
MOST_KINDS = 8  # of file, that are listed for a folder with no code


class Submission(NamedTuple):
    name: str
    path: Path  # a file, or a student's own folder
    reason: str  # why it cannot be marked, if it cannot


def is_litter(path: Path) -> bool:
    return path.name.startswith(".") or path.name in LITTER or (path / "pyvenv.cfg").exists()


def files_in(folder: Path) -> Iterator[Path]:
    """Links are not followed, since they could lead to anyone's work."""
    for path in sorted(folder.iterdir()):
        if is_litter(path) or path.is_symlink():
            continue
        if path.is_dir():
            yield from files_in(path)
        elif path.is_file():
            yield path


def is_code(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def found_in(folder: Path, ours: Collection[Path]) -> list[Submission]:
    """`ours` are the teacher's own file and the folder for the marks."""
    with file_errors("read", folder) as path:
        entries = [each for each in sorted(path.iterdir()) if not is_litter(each)]
        entries = [each for each in entries if each.resolve() not in ours]
        if not entries:
            raise InvalidValueError(f"{folder} has no submissions in it")
        stems = Counter(_stem(each).casefold() for each in entries)
        submissions = []
        for entry in entries:
            is_unique = stems[_stem(entry).casefold()] == 1
            name = _stem(entry) if is_unique else entry.name
            submissions.append(Submission(name, entry, _reason(entry)))
        return submissions


def _stem(path: Path) -> str:
    return path.stem if path.is_file() and is_code(path) else path.name


def _reason(path: Path) -> str:
    if path.is_symlink():
        return "it is a link: put the work itself in the folder"
    files = list(files_in(path)) if path.is_dir() else [path]
    if any(map(is_code, files)):
        return ""
    if any(each.suffix.lower() in ARCHIVES for each in files):
        return "it is an archive: unpack it into a folder of its own"
    if path.is_dir():
        kinds = ", ".join(sorted({each.suffix or each.name for each in files})[:MOST_KINDS])
        return f"it has no .py or .ipynb file, only {kinds}" if files else "it is empty"
    return "it is not a .py or .ipynb file"
