"""`read_table`: from a file to a `Table`. It refuses what it would have to guess."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import islice
from typing import Any

from neurosim import checks
from neurosim.errors import FileFormatError, InvalidTypeError
from neurosim.system import FilePath, read_file
from neurosim.tables import body, cells, text_file, workbook
from neurosim.tables.table import Table, column_names
from neurosim.tables.text_file import SEPARATORS

MAX_BYTES = 500_000_000
VOTES = 200  # cells of each column, from which the decimal mark is judged


def read_table(
    path: FilePath,
    *,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    missing: Sequence[str] | str = cells.MISSING,
    expect: Collection[str] = (),
) -> Table:
    """Read a CSV or similar file, or an Excel workbook.

    Args:
        header: Whether the first row holds names. It and the next three are found unless given.
        separator: One of `, ; |`, a tab or a space.
        decimal: "." or ",".
        encoding: Such as "cp1251". It is needed for any but Unicode and Western Windows text.
        sheet: The name of a workbook's sheet, if several hold anything.
        missing: What stands for a missing value, besides an empty cell.
        expect: Names of columns. A first row that holds one of them is a header.
    """
    checks.choice(separator, "separator", (None, *SEPARATORS))
    checks.choice(decimal, "decimal", (None, *cells.MARKS))
    content = read_file(path, MAX_BYTES)
    if workbook.is_a_workbook(content):
        rows, sheet = workbook.rows(content, sheet, path, body.MAX_CELLS)
        separator = ""
        unit = "row"
        notes = [f"from the sheet {sheet!r}"]
    else:
        text, encoding = text_file.decode(content, encoding, path)
        separator = separator or text_file.find_separator(text)
        rows = text_file.rows(text, separator, path)
        unit = "line"
        notes = [f"separated by {SEPARATORS[separator]}"]
        if not text.isascii() or "16" in encoding:
            notes.append(f"in {encoding}")

    lines, columns = body.find(rows, separator, path, notes)
    if header is None:
        header = body.has_header(columns, expect, path, lines[0])
    notes.append("with a header" if header else "with no header")
    names = column_names(column[0] if header else "" for column in columns)
    if header:
        lines, columns = lines[1:], [column[1:] for column in columns]
    if not lines:
        raise FileFormatError(f"{path} has a header but no rows")
    if body.ends_in_totals(columns):
        lines, columns = lines[:-1], [column[:-1] for column in columns]
        notes.append("leaving out a last row of totals")

    table = Table(
        source=str(path),
        columns=dict(zip(names, columns, strict=True)),
        lines=lines,
        how="",
        has_header=header,
        unit=unit,
        markers=(missing,) if isinstance(missing, str) else missing,
    )
    table.decimal = decimal or _decimal_mark(table, separator)
    if table.decimal == ",":
        if workbook.is_a_workbook(content):
            table.columns = {
                name: workbook.with_decimal_commas(column) for name, column in table.columns.items()
            }
        notes.append("with decimal commas")
    size = f"{checks.count(len(lines), 'row')} and {checks.count(len(names), 'column')}"
    table.how = ", ".join([size, *notes])
    return table


def table_from(data: Any, expect: Sequence[str]) -> Table:
    if isinstance(data, Table):
        return data
    if hasattr(data, "isna") and hasattr(data, "columns"):
        return Table.of_frame(data)
    if isinstance(data, str) or hasattr(data, "__fspath__"):
        return read_table(data, expect=expect)
    raise InvalidTypeError(f"give a path, a Table or a DataFrame, not a {type(data).__name__}")


def _decimal_mark(table: Table, separator: str) -> str:
    """The mark that the numbers show. 1,234 alone shows nothing, so it may need asking about."""
    votes: Counter[str | None] = Counter()
    doubtful = None
    for name, column in table.columns.items():
        marked = (row for row, cell in enumerate(column) if "," in cell or "." in cell)
        for row in islice(marked, VOTES):
            shown = cells.mark_shown_by(column[row])
            votes[shown] += 1
            if shown == "?" and ("," in column[row] or separator == ";"):
                doubtful = doubtful or (row, name)
    if doubtful and not votes["."] and not votes[","]:
        table.refuse(*doubtful, "could have decimals or thousands: say --decimal . or --decimal ,")
    return "," if votes[","] > votes["."] else "."
