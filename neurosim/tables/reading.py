"""Reads a delimited text file as people save it, and refuses what it would have to guess."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice

from neurosim import checks
from neurosim.errors import FileFormatError, TooLargeError
from neurosim.system import FilePath, read_file
from neurosim.tables import cells
from neurosim.tables.table import Table, column_names, tidy

MAX_BYTES, MAX_CELLS, MAX_COLUMNS = 500_000_000, 50_000_000, 20_000
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
TOTALS = re.compile(r"((grand )?totals?|sum|summe|gesamt|average|mean):?", re.IGNORECASE)
SAMPLE = 200  # rows from which the layout is judged
Row = tuple[int, list[str]]  # a line's number, and its cells


def read_table(
    path: FilePath,
    *,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    missing: Sequence[str] | str = cells.MISSING,
    expect: Collection[str] = (),
) -> Table:
    """Read a CSV or similar file. `header`, `separator` and `decimal` are found unless given.

    `missing` holds what stands for a missing value, besides an empty cell. A first row that
    holds one of the names in `expect` is a header.
    """
    checks.choice(separator, "separator", (None, *SEPARATORS))
    checks.choice(decimal, "decimal", (None, *cells.MARKS))
    text, encoding = _decode(path)
    separator = separator or _separator(text)
    rows = _rows(text, separator, path)
    sample = list(islice(rows, SAMPLE))
    if not sample:
        raise FileFormatError(f"{path} is empty")
    width, padded = _width(sample, separator)
    if width > MAX_COLUMNS:
        raise TooLargeError(f"{path} has {width:,} columns, and the limit is {MAX_COLUMNS:,}")
    titles = next((n for n, (_, row) in enumerate(sample) if not _is_title(row, width)), 0)
    lines, columns = _columns(chain(sample[titles:], rows), width, padded, path)

    if header is None:
        header = _has_header([column[:SAMPLE] for column in columns], expect, path, lines[0])
    names = column_names(column[0] if header else "" for column in columns)
    if header:
        lines, columns = lines[1:], [column[1:] for column in columns]
    if totals := bool(lines) and _ends_in_totals(columns):
        lines, columns = lines[:-1], [column[:-1] for column in columns]
    if not lines:
        raise FileFormatError(f"{path} has a header but no rows")
    table = Table(str(path), dict(zip(names, columns, strict=True)), lines, "", header)
    table.markers = (missing,) if isinstance(missing, str) else missing
    table.decimal = decimal or _decimal_mark(table, separator)
    notes = [
        f"{checks.count(len(lines), 'row')} and {checks.count(len(names), 'column')}",
        *[f"separated by {SEPARATORS[separator]}"] * (width > 1),
        "with a header" if header else "with no header",
        *[f"under {checks.count(titles, 'title line')}"] * bool(titles),
        *["leaving out a last row of totals"] * totals,
        *["with decimal commas"] * (table.decimal == ","),
        *[f"in {encoding}"] * (not text.isascii() or "16" in encoding),
    ]
    table.how = ", ".join(notes)
    return table


def _decode(path: FilePath) -> tuple[str, str]:
    import chardet

    data = read_file(path, MAX_BYTES)
    found = chardet.detect(data, max_bytes=len(data) or 1, include_encodings=ENCODINGS)
    if not (encoding := found["encoding"]):
        kind = str(found["mime_type"])
        kind = "a workbook" if re.search("sheet|excel", kind) else f"a binary file ({kind})"
        raise FileFormatError(f"{path} is {kind}, not text: if it holds a table, save that as CSV")
    try:
        text = data.decode(encoding)
    except UnicodeError as error:
        raise FileFormatError(f"{path} is damaged ({error}): save it again as UTF-8") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise FileFormatError(f"{path} is damaged: line {line} holds a NUL byte")
    return text, encoding


def _separator(text: str) -> str:
    import clevercsv

    # Titles are at the top, so the later lines of the first few are the better guide.
    lines = [line.strip(" ") for line in text[:400_000].splitlines()[:60] if line.strip()]
    lines = lines[min(len(lines) // 3, 10) :]
    enough = 1 + 20_000 // len(lines[0]) if lines else 0
    sample = re.sub(" +", " ", "\n".join(lines[:enough]))
    sample = re.sub(r"([^,;\t| \n\"]{40})[^,;\t| \n\"]+", r"\1", sample)  # long words slow it badly
    dialect = clevercsv.Detector().detect(sample[:40_000], delimiters=list(SEPARATORS))
    return dialect.delimiter if dialect and dialect.delimiter in SEPARATORS else ","


def _rows(text: str, separator: str, path: FilePath) -> Iterator[Row]:
    """The rows that hold anything."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            if reader.line_num > line + 20 or (
                reader.line_num > line and row[-1][-1:] in ("\n", "\r")
            ):
                raise csv.Error("a quote is never closed")
            if (row and row[0].strip()) or "".join(row).strip():
                yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise FileFormatError(f"{path}, line {line}: {error}") from None


def _filled(row: list[str]) -> list[str]:
    return [cell for cell in row if cell.strip()]


def _width(sample: list[Row], separator: str) -> tuple[int, bool]:
    """How many cells a row has, and whether tabs or spaces are repeated to line them up."""
    most = max(len(_filled(row)) for _, row in sample[len(sample) // 3 :])
    body = [row for _, row in sample if 2 * len(_filled(row)) > most]
    padded = separator == " " or (separator == "\t" and len({len(row) for row in body}) > 1)
    counts = Counter(len(_filled(row) if padded else row) for row in body)
    return max(counts, key=lambda width: (counts[width], width)), padded


def _is_title(row: list[str], width: int) -> bool:
    """Whether a row above the table starts with words, and is too short to be one of its rows."""
    filled = _filled(row)
    if filled[0].lstrip().startswith("#"):
        return len(filled) != width
    short = len(row) != width or (len(filled) == 1 and bool(row[0].strip()))
    mostly_words = 2 * sum(map(cells.is_number, filled)) <= len(filled)
    return 1 < width != len(filled) and short and mostly_words and not cells.is_number(filled[0])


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
            row = _filled(row) if padded else row if _filled(row[width:]) else row[:width]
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
    if any(head in expect and not cells.is_number(head) for head in heads):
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
