"""Files and optional libraries, with errors that say what to do."""

import importlib
import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

from neurosim.errors import (
    FileAccessError,
    InvalidValueError,
    MissingFileError,
    MissingToolError,
    TooLargeError,
)

FilePath: TypeAlias = str | os.PathLike[str]


@contextmanager
def file_errors(verb: str, path: FilePath) -> Iterator[Path]:
    """Gives the path, and turns the system's errors into ours."""
    try:
        yield Path(path).expanduser()
    except OSError as error:
        kind = MissingFileError if isinstance(error, FileNotFoundError) else FileAccessError
        raise kind(f"cannot {verb} {path}: {error.strerror or error}") from error


def read_file(path: FilePath, limit: int) -> bytes:
    """The bytes of a file that is at most `limit` bytes long."""
    with file_errors("read", path) as file, file.open("rb") as stream:
        size = file.stat().st_size if file.is_file() else limit  # a pipe or a device has none
        if size <= limit:
            data = stream.read(size + 1)
            if len(data) <= limit:
                return data
    raise TooLargeError(f"{path} is larger than the limit of {limit // 10**6:,} MB")


def write_file(path: FilePath, data: str | bytes) -> None:
    """Replace a file in one move, so that a failure leaves the old one whole."""
    content = data.encode() if isinstance(data, str) else data
    with file_errors("write", path) as file:
        if _is_a_stream(file):
            with file.open("ab") as stream:
                stream.write(content)
            return
        file = file.resolve()
        if file.exists():
            _check_writable(file)
        draft = file.with_name(f".neurosim-{os.urandom(8).hex()}")
        try:
            with draft.open("xb") as stream:
                if file.exists():
                    shutil.copymode(file, draft)
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)


def _is_a_stream(file: Path) -> bool:
    """A pipe, a device, or a name such as /dev/stdout for something that is already open, even if
    that is a file. These are added to, and never replaced."""
    if not file.is_file():
        return file.exists()
    while not _lists_open_files(file.parent.resolve()):
        if not file.is_symlink():
            return False
        file = file.parent / file.readlink()
    return True


def _lists_open_files(folder: Path) -> bool:
    """As /dev/fd and /proc/self/fd do."""
    return folder.name == "fd" and folder.parts[1] in ("dev", "proc")


def _check_writable(file: Path) -> None:
    """Replacing needs only the folder's permission, so ask for the file's own as `open` would."""
    file.open("ab").close()


def suffix_of(path: FilePath, known: Collection[str]) -> str:
    """The file's suffix, without the dot, which must be one of those known."""
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in known:
        choices = ", ".join(f".{each}" for each in known)
        raise InvalidValueError(f"cannot tell the format of {path}: end its name with {choices}")
    return suffix


def require(module: str, package: str | None = None) -> Any:
    """Import an optional library, or say how to get it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        package = package or module.partition(".")[0]
        raise MissingToolError(f"this needs {package} ({error}): pip install {package}") from error
