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
def _access(verb: str, path: FilePath) -> Iterator[Path]:
    try:
        yield Path(path).expanduser()
    except OSError as error:
        kind = MissingFileError if isinstance(error, FileNotFoundError) else FileAccessError
        raise kind(f"cannot {verb} {path}: {error.strerror}") from error


def read_file(path: FilePath, limit: int) -> bytes:
    """The bytes of a file that is at most `limit` bytes long."""
    with _access("read", path) as file, file.open("rb") as stream:
        size = file.stat().st_size if file.is_file() else limit  # a pipe or a device has none
        if size > limit or len(data := stream.read(size + 1)) > limit:
            raise TooLargeError(f"{path} is larger than the limit of {limit // 10**6:,} MB")
        return data


def write_file(path: FilePath, data: str | bytes) -> None:
    """Replace a file in one move, so that a failure leaves the old one whole."""
    content = data.encode() if isinstance(data, str) else data
    with _access("write", path) as file:
        if file.exists() and not file.is_file():  # a pipe or a device must not be replaced
            file.write_bytes(content)
            return
        file = file.resolve()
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
