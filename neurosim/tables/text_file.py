"""From a text file's bytes to its rows of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from neurosim.errors import FileFormatError, InvalidValueError
from neurosim.system import FilePath
from neurosim.tables import cells
from neurosim.tables.cells import Row, filled

if TYPE_CHECKING:
    from _csv import Reader

ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}

START = 20_000  # characters, from which the kind of file is judged
MOST_LINES_IN_A_ROW = 20  # past which a quote is taken to have been left open

# Another alphabet, when it is read as Western text, gives words that have no plain letter.
NOT_WESTERN = re.compile(r"[À-ÿ]{5}|(?<![^\W\d])([À-ÿ][^\0-\x7f]+|[^\0-\x7f]+[À-ÿ])(?![^\W\d])")
OTHER_FORMATS = {
    "an ARFF file": r"(?i)(\s*%.*\n)*\s*@relation\b",
    "a JSON file": r'\s*(\{\s*"|\[\s*[\[{])',
    "an HTML or XML file": r"(?i)\s*<(\?xml|!doctype|html|table)",
    "a LIBSVM file": r"[-+\d.]+( +\d+:[-+\d.e]+){2,} *\r?\n",
    "a Markdown table": r"(.*\n){0,5}.*\|.*\n\|? *:?--+:? *\|",
}


def decode(content: bytes, encoding: str | None, path: FilePath) -> tuple[str, str]:
    """The text, and its encoding."""
    import chardet

    is_a_guess = encoding is None
    if encoding is None:
        found = chardet.detect(content, max_bytes=len(content) or 1, include_encodings=ENCODINGS)
        if not (encoding := found["encoding"]):
            raise _not_a_table(path, f"a binary file ({found['mime_type']})")
    advice = "save it as UTF-8, or name its encoding, as in --encoding cp1251 or --encoding gbk"
    try:
        text = content.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise InvalidValueError(f"there is no encoding {encoding!r}") from None
    except UnicodeError as error:
        raise FileFormatError(f"{path} is not in {encoding} ({error}): {advice}") from None
    if "\0" in text:
        line = _line(text, text.index("\0"))
        raise FileFormatError(f"{path} is damaged: line {line} holds a NUL byte")
    if is_a_guess and "1252" in encoding and (odd := NOT_WESTERN.search(text)):
        line = _line(text, odd.start())
        raise FileFormatError(f"{path}, line {line}: {odd[0][:20]!r} is not Western text: {advice}")
    _refuse_other_formats(text[:START], path)
    if text.lstrip().startswith("```"):  # as it was copied from a web page
        text = re.sub(r"(?m)^```\w*", "", text)
    return text, encoding


def _line(text: str, place: int) -> int:
    return text.count("\n", 0, place) + 1


def _not_a_table(path: FilePath, kind: str) -> FileFormatError:
    return FileFormatError(f"{path} is {kind}: if it holds a table, save that as .csv or .xlsx")


def _refuse_other_formats(start: str, path: FilePath) -> None:
    for kind, pattern in OTHER_FORMATS.items():
        if re.match(pattern, start):
            raise _not_a_table(path, kind)
    if _is_fann(start):
        raise _not_a_table(path, "a FANN training file")


def _is_fann(start: str) -> bool:
    """FANN gives its numbers of patterns, inputs and outputs, and then a line for each in turn."""
    lines = [line.split() for line in start.splitlines()[:3]]
    if len(lines) < 3 or len(lines[0]) != 3:
        return False
    lengths = [str(len(line)) for line in lines[1:]]
    could_be_a_table = lengths == ["3", "3"]
    return lines[0][1:] == lengths and not could_be_a_table


def find_separator(text: str) -> str:
    """The one that splits most lines into as many cells, and leaves no numbers joined."""
    lines = [line for line in text[:400_000].splitlines()[:60] if line.strip()]
    lines = lines[min(len(lines) // 3, 10) :]  # titles are at the top
    scores = {separator: _evenness(lines, separator) for separator in "\t;|,"}
    if any(scores.values()):
        return max(scores, key=lambda separator: scores[separator])
    return " " if _evenness(lines, " ") else ","  # spaces come last, since any text has them


def _evenness(lines: list[str], separator: str) -> int:
    """The rows that it splits, and again those of them that have the usual number of cells."""
    try:
        rows = list(_reader("\n".join(lines), separator))
    except csv.Error:
        return 0
    split = [row for row in rows if len(row) > 1 and not any(map(_holds_several_numbers, row))]
    if 2 * len(split) <= len(rows):
        return 0
    widths = Counter(map(len, split)) | Counter(len(filled(row)) for row in split)
    return len(split) + max(widths.values())


def _holds_several_numbers(cell: str) -> bool:
    parts = cell.split()
    return len(parts) > 1 and all(map(cells.is_number, parts[:2])) and not cells.is_number(cell)


def _reader(text: str, separator: str) -> "Reader":
    if separator == " ":
        text = text.replace("\t", " ")
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)


def rows(text: str, separator: str, path: FilePath) -> Iterator[Row]:
    """Those that hold anything."""
    reader = _reader(text, separator)
    line = 1
    try:
        for row in reader:
            more_lines = reader.line_num - line
            if more_lines > MOST_LINES_IN_A_ROW or (more_lines and row[-1].endswith(("\n", "\r"))):
                raise csv.Error("a quote is never closed")
            if (row and row[0].strip()) or "".join(row).strip():
                yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise FileFormatError(f"{path}, line {line}: {error}") from None
