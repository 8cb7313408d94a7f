"""Finds the table among a file's rows, and refuses what it would have to guess."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from neurosim import checks
from neurosim.errors import FileFormatError, InvalidTypeError, TooLargeError
from neurosim.system import FilePath, read_file
from neurosim.tables import cells, text_file, workbook
from neurosim.tables.cells import Row, filled
from neurosim.tables.table import Table, column_names, tidy
from neurosim.tables.text_file import SEPARATORS

MAX_BYTES, MAX_CELLS, MAX_COLUMNS = 500_000_000, 50_000_000, 20_000
TOTALS = re.compile(r"((grand )?totals?|sum|summe|gesamt|average|mean):?", re.IGNORECASE)
SAMPLE = 200  # rows from which the layout is judged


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
        rows, sheet = workbook.rows(content, sheet, path, MAX_CELLS)
        notes, separator, unit = [f"from the sheet {sheet!r}"], "", "row"
    else:
        text, encoding = text_file.decode(content, encoding, path)
        separator = separator or text_file.find_separator(text)
        rows, unit = text_file.rows(text, separator, path), "line"
        notes = [f"separated by {SEPARATORS[separator]}"]
        if not text.isascii() or "16" in encoding:
            notes.append(f"in {encoding}")

    lines, columns = _body(rows, separator, path, notes)
    if header is None:
        header = _has_header([column[:SAMPLE] for column in columns], expect, path, lines[0])
    notes.append("with a header" if header else "with no header")
    names = column_names(column[0] if header else "" for column in columns)
    if header:
        lines, columns = lines[1:], [column[1:] for column in columns]
    if not lines:
        raise FileFormatError(f"{path} has a header but no rows")
    if _ends_in_totals(columns):
        lines, columns = lines[:-1], [column[:-1] for column in columns]
        notes.append("leaving out a last row of totals")

    table = Table(str(path), dict(zip(names, columns, strict=True)), lines, "", header, unit=unit)
    table.markers = (missing,) if isinstance(missing, str) else missing
    table.decimal = decimal or _decimal_mark(table, separator)
    if table.decimal == ",":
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


def _body(
    rows: Iterator[Row], separator: str, path: FilePath, notes: list[str]
) -> tuple[list[int], list[list[str]]]:
    """Each row's line, and the columns: without titles above them, or R's row names beside them."""
    sample = list(islice(rows, SAMPLE))
    if not sample:
        raise FileFormatError(f"{path} is empty")
    width, padded = _width(sample, separator)
    if width > MAX_COLUMNS:
        raise TooLargeError(f"{path} has {width:,} columns, and the limit is {MAX_COLUMNS:,}")
    titles = next((n for n, (_, row) in enumerate(sample) if not _is_title(row, width)), 0)
    has_row_names = titles > 0 and _is_header_of_r([row for _, row in sample[titles - 1 :]], padded)
    if has_row_names:
        titles -= 1
        line, names = sample[titles]
        sample[titles] = line, ["row names", *filled(names)]
        notes.append("leaving out the row names")
    if titles:
        notes.append(f"under {checks.count(titles, 'title line')}")
    lines, columns = _columns(chain(sample[titles:], rows), width, padded, path)
    return lines, columns[1:] if has_row_names else columns


def _width(sample: list[Row], separator: str) -> tuple[int, bool]:
    """How many cells a row has, and whether tabs or spaces are repeated to line them up."""
    most = max(len(filled(row)) for _, row in sample[len(sample) // 3 :])
    body = [row for _, row in sample if 2 * len(filled(row)) > most]
    is_uneven = len({len(row) for row in body[1:]}) > 1
    padded = separator == " " or (separator == "\t" and is_uneven)
    counts = Counter(len(filled(row) if padded else row) for row in body)
    return max(counts, key=lambda width: (counts[width], width)), padded


def _is_title(row: list[str], width: int) -> bool:
    """Whether a row above the table starts with words, and is too short to be one of its rows."""
    words = filled(row)
    if words[0].lstrip().startswith("#"):
        return len(words) != width
    short = len(row) != width or (len(words) == 1 and bool(row[0].strip()))
    mostly_words = 2 * sum(map(cells.is_number, words)) <= len(words)
    return 1 < width != len(words) and short and mostly_words and not cells.is_number(words[0])


def _is_header_of_r(rows: list[list[str]], padded: bool) -> bool:
    """R starts each row with a name of its own, and leaves the header one cell short."""
    first, *below = [filled(row) for row in rows] if padded else rows
    if not 2 <= len(first) == len(below[0]) - 1 or first[0].lstrip().startswith("#"):
        return False
    are_distinct = len({row[0] for row in below}) == len(below)
    return are_distinct and any(map(cells.is_number, below[0]))


def _ends_in_totals(columns: list[list[str]]) -> bool:
    first = columns[0]
    return bool(TOTALS.fullmatch(first[-1].strip())) and first.count(first[-1]) == 1 < len(first)


def _columns(
    rows: Iterator[Row], width: int, padded: bool, path: FilePath
) -> tuple[list[int], list[list[str]]]:
    """Each row's line, and the columns from the first that holds anything to the last."""
    lines: list[int] = []
    flat: list[str] = []
    short: list[Row] = []
    for line, row in rows:
        if len(row) != width:
            row = filled(row) if padded else row if filled(row[width:]) else row[:width]
            if len(row) > width:
                _refuse_row(path, (line, row), width)
            if len(row) < width:
                short.append((line, row))
                row = row + [""] * (width - len(row))
        lines.append(line)
        flat += row
        if len(flat) > MAX_CELLS:
            raise TooLargeError(f"{path} has more than the limit of {MAX_CELLS:,} cells")
    used = [n for n in range(width) if any(flat[m].strip() for m in range(n, len(flat), width))]
    for row_at in short:  # fine only if all that it lacks is trailing separators
        if len(row_at[1]) <= used[-1]:
            _refuse_row(path, row_at, used[-1] + 1)
    return lines, [flat[n::width] for n in range(used[0], used[-1] + 1)]


def _refuse_row(path: FilePath, row: Row, width: int) -> None:
    raise FileFormatError(
        f"{path}, line {row[0]} has {checks.count(len(row[1]), 'cell')}, but the other rows have "
        f"{width}: mend it, or give the separator if that was misjudged"
    )


def _has_header(
    columns: list[list[str]], expect: Collection[str], path: FilePath, line: int
) -> bool:
    """A header has words over the numbers or, in a table of words, words that never come again."""
    heads = [tidy(column[0]) for column in columns]
    expected = {name.casefold() for name in expect if not cells.is_number(name)}
    if any(head.casefold() in expected for head in heads):
        return True
    numeric = [_mostly_numbers(column[1:] or column) for column in columns]
    over_numbers = [
        h
        for h, is_numeric in zip(heads, numeric, strict=True)
        if is_numeric and not cells.is_missing(h)
    ]
    unique = [
        column[0] not in column[1:]
        for column, is_numeric in zip(columns, numeric, strict=True)
        if not is_numeric and any(column)
    ]
    if not over_numbers:
        return all(unique)
    words = [head for head in over_numbers if not cells.is_number(head)]
    if 2 * len(words) > len(over_numbers) or (
        words and 2 * len(words) == len(over_numbers) and all(unique)
    ):
        return True
    counting = [str(n) for n in range(len(over_numbers) + 1)]
    if words or (
        len(over_numbers) > 2
        and over_numbers in (counting[:-1], counting[1:])
        and all(unique)
        and len(columns[0]) > 20
    ):
        raise FileFormatError(
            f"{path}, line {line} ({checks.listing(heads, 6)}) could be a header or a row"
            + (f" with the stray word {words[0]!r}" if words else "")
            + ": say which with --header or --no-header"
        )
    return False


def _mostly_numbers(column: Sequence[str]) -> bool:
    present = [cell for cell in column[:30] if not cells.is_missing(cell)]
    return bool(present) and 2 * sum(map(cells.is_number, present)) >= len(present)


def _decimal_mark(table: Table, separator: str) -> str:
    """The mark that the numbers show. 1,234 alone shows nothing, so it may need asking about."""
    votes: Counter[str | None] = Counter()
    doubtful = None
    for name, column in table.columns.items():
        marked = islice((n for n, cell in enumerate(column) if "," in cell or "." in cell), SAMPLE)
        for row in marked:
            votes[shown := cells.mark_shown_by(column[row])] += 1
            if shown == "?" and ("," in column[row] or separator == ";"):
                doubtful = doubtful or (row, name)
    if doubtful and not votes["."] and not votes[","]:
        table.refuse(*doubtful, "could have decimals or thousands: say --decimal . or --decimal ,")
    return "," if votes[","] > votes["."] else "."
