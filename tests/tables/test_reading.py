import io
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import neurosim as ns
from neurosim.tables import reading
from tests.helpers import birds, write_table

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


def workbook():
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
    return stream.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a,b\n" + b"1,2\n" * 99 + b"3\0,4", "line 101 holds a NUL"),
        (b"", "is empty"),
        (b"a,b\n", "no rows"),
        (workbook(), "is a workbook"),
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


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_CELLS", "MAX_COLUMNS"])
def test_past_a_limit_the_file_is_refused(limit, monkeypatch):
    monkeypatch.setattr(reading, limit, 4)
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
