import io
import zipfile
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import neurosim as ns
from tests.helpers import birds, everything, write_table

ROWS = birds(24)


def joined(separator, cell=lambda text: text, end="\n"):
    return "".join(separator.join(map(cell, row)) + end for row in ROWS)


def comma(text):
    return text.replace(".", ",")


FORMS = {
    "semicolons": joined(";").encode(),
    "tabs": joined("\t").encode(),
    "tabs doubled here and there": joined("\t").replace("\tnorth", "\t\tnorth").encode(),
    "aligned spaces": joined(
        " ", lambda text: f'"{text}"'.rjust(14) if " " in text else text.rjust(14)
    ).encode(),
    "spaces after commas": joined(", ").encode(),
    "all quoted": joined(",", lambda text: f'"{text}"').encode(),
    "decimal commas": joined(";", comma).encode(),
    "quoted decimal commas": joined(",", lambda text: f'"{comma(text)}"').encode(),
    "thousands": joined(";", lambda t: f"{float(t):,}" if t[0].isdigit() else t).encode(),
    "a title": ("Birds, 2020\n\n" + joined(",")).encode(),
    "a title from a spreadsheet": ("Birds;;;;\n;;;;\n" + joined(";")).encode(),
    "a row of totals": (joined(",") + "Total,360,72000,,\n").encode(),
    "other spellings": joined(",")
    .replace("north", "NORTH.", 1)
    .replace("é", "e\u0301", 2)
    .encode(),
    "a code fence": f"```csv\n{joined(',')}```\n".encode(),
    "full-width digits": joined(",").replace(",1", ",１").encode(),
    "empty rows": joined(",", end="\n\n,,,,\n").encode(),
    "trailing separators": joined(",", end=",,\n").encode(),
    "crlf and a byte-order mark": joined(",", end="\r\n").encode("utf-8-sig"),
    "cr": joined(",", end="\r").encode(),
    "utf-16": joined("\t").encode("utf-16"),
    "windows-1252": joined(";", comma).encode("cp1252"),
}


def contents(table):
    return {
        c: table.numbers(c).tolist() if table.is_numeric(c) else table.words(c)
        for c in table.columns
    }


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_reads_as_the_clean_one(form):
    Path("saved.txt").write_bytes(FORMS[form])
    assert contents(ns.read_table("saved.txt")) == contents(ns.read_table(write_table(ROWS)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\ufeff-1,.5\r\n1,2e1\r\n", {"column 1": [-1, 1], "column 2": [0.5, 20]}),
        ("1,a\n2,b\n3,a\n", {"column 1": [1, 2, 3], "column 2": ["a", "b", "a"]}),
        ("sky,play\nsun,yes\nrain,no\n", {"sky": ["sun", "rain"], "play": ["yes", "no"]}),
        (
            "sun,yes\nrain,yes\nsun,no\n",
            {"column 1": ["sun", "rain", "sun"], "column 2": ["yes", "yes", "no"]},
        ),
        (",a,a\n0,1,2\n1,3,4\n", {"column 1": [0, 1], "a": [1, 3], "a (3)": [2, 4]}),
        ('"a" "b"\n"1" 5 6\n"2" 7 8\n', {"a": [5, 7], "b": [6, 8]}),
        ("a\tb\nfir\t5\t6\noak\t7\t8\n", {"a": [5, 7], "b": [6, 8]}),
        ("My data\na b c\n1 2 3\n4 5 6\n", {"a": [1, 4], "b": [2, 5], "c": [3, 6]}),
        (
            '1  2\t"a b"\n3  4\t"c"\n',
            {"column 1": [1, 3], "column 2": [2, 4], "column 3": ["a b", "c"]},
        ),
        ("BMI,y\n20,1\n30,2\n", {"BMI": [20, 30], "y": [1, 2]}),
        ("doors\n2\n4\nmore\n2\n4\nmore\n", {"doors": ["2", "4", "more"] * 2}),
        ("x\n1.5\n2\n", {"x": [1.5, 2]}),
        ("wing size\n1.5\n2\n", {"wing size": [1.5, 2]}),
        ("x,y\n1_0,5%\n2_0,$7\n", {"x": ["1_0", "2_0"], "y": [5, 7]}),
        ('"a\nb",c\n1,2\n', {"a b": [1], "c": [2]}),
    ],
)
def test_small_files(text, expected):
    Path("small.csv").write_text(text, "utf-8", newline="")
    assert contents(ns.read_table("small.csv")) == expected


def test_an_accent_far_into_a_file_still_decides_its_encoding():
    Path("long.csv").write_bytes(("x,y\n" + "1,plain\n" * 40_000 + "2,é\n").encode("cp1252"))
    assert ns.read_table("long.csv").words("y")[-1] == "é"


@pytest.mark.parametrize(("word", "encoding"), [("да", "cp1251"), ("是", "gbk"), ("身長", "cp932")])
def test_another_alphabet_is_never_garbled(word, encoding):
    Path("other.csv").write_bytes(f"x,y\n1,{word}\n".encode(encoding))
    with pytest.raises(ns.FileFormatError, match="--encoding"):
        ns.read_table("other.csv")
    assert ns.read_table("other.csv", encoding=encoding).words("y") == [word]


def write_workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save("book.xlsx")
    return book


def test_a_workbook_gives_the_same_network_as_its_csv():
    typed = [[name, float(wing), float(mass), *rest] for name, wing, mass, *rest in ROWS[1:]]
    write_workbook(birds=[["Birds, 2020"], [], ROWS[0], *typed])
    ours, theirs = (ns.fit(path, "kind", seed=0).net for path in ("book.xlsx", write_table(ROWS)))
    assert everything(ours) == everything(theirs)


def test_a_workbooks_cells_are_read_as_they_show():
    book = write_workbook(one=[list("abcde"), [0.07, 2134, True, datetime(2020, 1, 2), None]])
    book["one"]["A2"].number_format, book["one"]["B2"].number_format = "0%", "00000"
    book.save("book.xlsx")
    cells = [column[0] for column in ns.read_table("book.xlsx").columns.values()]
    assert cells == ["7%", "02134", "TRUE", "2020-01-02", ""]


def test_of_several_sheets_one_must_be_named():
    write_workbook(one=[["a"], [1]], two=[["b"], [2]])
    with pytest.raises(ns.FileFormatError, match="'one', 'two': say which with --sheet"):
        ns.read_table("book.xlsx")
    assert contents(ns.read_table("book.xlsx", sheet="two")) == {"b": [2]}


def damaged_workbook():
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
    return stream.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a,b\n" + b"1,2\n" * 99 + b"3\0,4", "line 101 holds a NUL"),
        (b"", "is empty"),
        (b"a,b\n", "no rows"),
        (damaged_workbook(), "is a workbook that cannot be read"),
        (b"% notes\n%\n@RELATION r\n@attribute a numeric\n@data\n1\n", "an ARFF file"),
        (b"2 2 1\n0 0\n0\n0 1\n1\n", "a FANN training file"),
        (b'[{"a": 1, "b": 2}]', "a JSON file"),
        (b"1 1:0.5 3:2\n-1 2:1 3:4\n", "a LIBSVM file"),
        (b"| a | b |\n|---|---|\n| 1 | 2 |\n", "a Markdown table"),
        (b"\x89PNG\r\n\x1a\n" + bytes(50), "binary file .image/png"),
        (b"a,b,c\n1,2,3\n4,5,6\n7,8,9,10\n1,2,3\n", "line 4 has 4 cells"),
        (b"a,b,c\n1,2,3\n4,5\n7,8,9\n", "line 3 has 2 cells"),
        (b'a,b\n1,"x\n2,y\n3,z\n', "line 2: a quote is never closed"),
        (
            b"a;b\n1,234;5\n2,345;6\n",
            "line 2, column 'a': '1,234' could have decimals or thousands",
        ),
        (b"1,oops,3\n4,5,6\n7,8,9\n", "line 1 .* stray word 'oops'"),
    ],
)
def test_what_cannot_be_read_safely_is_refused_with_its_cause(content, message):
    Path("bad.csv").write_bytes(content)
    with pytest.raises(ns.FileFormatError, match=f"bad.csv.*{message}"):
        ns.read_table("bad.csv")


@pytest.mark.parametrize("limit", ["reading.MAX_BYTES", "body.MAX_CELLS", "body.MAX_COLUMNS"])
def test_past_a_limit_the_file_is_refused(limit, monkeypatch):
    monkeypatch.setattr(f"neurosim.tables.{limit}", 4)
    with pytest.raises(ns.TooLargeError, match="limit"):
        ns.read_table(write_table(ROWS))


PIECES = st.sampled_from([*',;\t \n\r"\0.-1', "2.5", "NA", "é", "a", "1e999", "\n1,2", "#"])
DAMAGE = st.lists(
    st.tuples(
        st.integers(0, 600), st.integers(0, 40), st.binary(max_size=3) | PIECES.map(str.encode)
    ),
    max_size=4,
)


@settings(max_examples=5 * settings.default.max_examples)
@given(
    st.sampled_from(list(FORMS.values())) | st.lists(PIECES).map("".join).map(str.encode), DAMAGE
)
def test_any_file_gives_a_network_or_one_clear_error(content, damage):
    for start, length, patch in damage:
        content = content[:start] + patch + content[start + length :]
    Path("any.csv").write_bytes(content)
    try:
        table = ns.read_table("any.csv")
        net = ns.fit(table, len(table.columns), epochs=1, seed=0).net
        assert all(len(answers) == len(table) for answers in ns.predict_table(net, table).values())
    except ns.NeurosimError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize(("last", "rows"), [("7", 4), ("2.3", 3), ("2.33", 3), ("2,33", 3)])
def test_a_last_row_called_average_is_left_out_only_if_it_is_one(last, rows):
    Path("a.csv").write_text(f"size;mass\nlow;1\nhigh;2\nhigh;4\naverage;{last}\n")
    assert len(ns.read_table("a.csv")) == rows


def test_a_workbooks_own_numbers_keep_their_values_beside_text_with_decimal_commas():
    write_workbook(one=[["stored", "typed"], [1.125, "0,5"], [2.125, "1,5"]])
    table = ns.read_table("book.xlsx")
    assert table.numbers("stored").tolist() == [1.125, 2.125]
    assert table.numbers("typed").tolist() == [0.5, 1.5]
