"""From an Excel workbook's bytes to the rows of cells that its CSV would have."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from neurosim import checks
from neurosim.errors import FileFormatError, NeurosimError, TooLargeError
from neurosim.system import FilePath
from neurosim.tables.cells import Row, StoredNumber

MAX_UNPACKED = 2_000_000_000  # bytes


def is_a_workbook(content: bytes) -> bool:
    return content.startswith(b"PK\3\4") and b"xl/workbook.xml" in content


def rows(
    content: bytes, name: str | None, path: FilePath, most_cells: int
) -> tuple[Iterator[Row], str]:
    """Those that hold anything, and the name of their sheet."""
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED:
                raise TooLargeError(f"{path} unpacks to more than the limit of 2,000 MB")
        with warnings.catch_warnings(action="ignore"):  # of styles and other things not needed
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            sheet = _choose(book.worksheets, name, path)
            found = list(_rows(sheet))
    except NeurosimError:
        raise
    except Exception as error:  # a damaged workbook may make openpyxl raise anything
        raise FileFormatError(f"{path} is a workbook that cannot be read ({error})") from error
    width = max((len(row) for _, row in found), default=0)
    if width * len(found) > most_cells:
        raise TooLargeError(f"{path} has more than the limit of {most_cells:,} cells")
    return ((line, row + [""] * (width - len(row))) for line, row in found), sheet.title


def _choose(sheets: list[Any], name: str | None, path: FilePath) -> Any:
    if name is not None:
        by_name = {sheet.title: sheet for sheet in sheets}
        return by_name[checks.choice(name, f"the sheet of {path}", by_name)]
    used = [each for each in sheets if each.sheet_state == "visible" and any(_rows(each))]
    if len(used) > 1:
        names = checks.listing([repr(sheet.title) for sheet in used])
        raise FileFormatError(f"{path} has the sheets {names}: say which with --sheet")
    return (used or sheets)[0]


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs state them wrongly
    for line, cells in enumerate(sheet.iter_rows(), 1):
        row = [_text(cell) for cell in cells]
        while row and not row[-1].strip():
            row.pop()
        if row:
            yield line, row


def with_decimal_commas(column: Sequence[str]) -> list[str]:
    """Where text cells have decimal commas, a stored 1.125 must not be read as 1,125 would be."""
    return [cell.replace(".", ",") if isinstance(cell, StoredNumber) else cell for cell in column]


def _text(cell: Any) -> str:
    """As Excel shows it, but with all its digits."""
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, int | float):
        look = re.sub(r'"[^"]*"|\\.', "", cell.number_format or "")  # without its literal text
        if "%" in look:
            return StoredNumber(f"{Decimal(repr(value)).scaleb(2):f}%")
        if re.fullmatch("00+", look):
            return StoredNumber(str(value).zfill(len(look)))
        return StoredNumber(value)
    return str(value)
