import csv
import json
import os
import sys
from pathlib import Path

import pytest

from neurosim.cli import main

SCHEME = """
from neurosim.testing import check_forward, worth

@worth(2.5)
def forward(student):
    check_forward(student.forward, examples=10)
"""
SIGMOID = "import numpy as np\ndef sigmoid(z):\n    return 1 / (1 + np.exp(-z))\n"
FORWARD = """
def forward(weights, biases, x):
    for w, b in zip(weights, biases):
        x = sigmoid(w @ x + b)
    return x
"""
RIGHT = SIGMOID + FORWARD
CELLS = ["%matplotlib inline\n!pip install numpy", "not python at all", SIGMOID, FORWARD]
NOTEBOOK = {"cells": [{"cell_type": "code", "source": cell.splitlines(True)} for cell in CELLS]}

FILES = {
    "exits.py": "import sys\nprint('hello')\nsys.exit()\n" + RIGHT,
    "asks.py": RIGHT + "name = input('Name? ')\nprint(name)",
    "trains.py": SIGMOID + "while True:\n    pass\n" + FORWARD,
    "sibling.py": "from helpers import *\n" + FORWARD,
    "helpers.py": "exit()\n" + SIGMOID,
    "reads.py": RIGHT.replace("1 / (", "ONE / (")
    + "ONE = float(open('one.txt').read())\nopen('one.txt', 'w')",
    "one.txt": "1",
    "notebook.ipynb": json.dumps(NOTEBOOK),
    "Zoë Ng/src/main.py": "from util import sigmoid\n" + FORWARD,
    "Zoë Ng/src/util.py": SIGMOID,
    "=1+1.py": "\ufeff" + RIGHT.replace("\n", "\r\n"),
    "007.py": RIGHT.replace(" + b)", ")"),
    "broken.py": "def forward(:",
    "endless.py": "def forward(weights, biases, x):\n    while True: pass",
    "dies.py": "import os\nos._exit(0)",
    "greedy.py": RIGHT.replace("    return x", "    return x + 0 * len(bytearray(3 * 10**9))"),
    "main.c": "int main() {}",
    "packed.zip": "",
    ".DS_Store": "",
}


def hand_in(root, scheme, files):
    (root / "assignment.py").write_text(scheme)
    for name, text in files.items():
        (root / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (root / "in" / name).write_bytes(text.encode())


def mark(root):
    """The rows of the table of marks, by name."""
    arguments = [root / "assignment.py", root / "in", "-o", root / "out", "--seconds", 10]
    assert main(["mark", *map(str, arguments)]) == 0
    with (root / "out/marks.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["name"]: row for row in csv.DictReader(file)}


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    root = tmp_path_factory.mktemp("class")
    hand_in(root, SCHEME, FILES)
    return root, mark(root)


def test_a_class_is_marked_as_it_arrives(marked):
    root, rows = marked
    right = ["exits", "asks", "trains", "sibling", "reads", "notebook", "Zoë Ng", "'=1+1"]
    wrong = ["'007", "broken", "endless", "dies", "greedy"]
    unmarked = ["helpers", "one.txt", "main.c", "packed.zip"]
    totals = dict.fromkeys(right, "2.5") | dict.fromkeys(wrong, "0") | dict.fromkeys(unmarked, "")
    if sys.platform != "linux":
        totals["greedy"] = rows["greedy"]["total"]
    assert {name: row["total"] for name, row in rows.items()} == totals
    for name, words in {
        "helpers": "a helper module of sibling",
        "main.c": "not a .py or .ipynb file",
        "packed.zip": "unpack it",
        "broken": "broken.py is not valid Python",
        "endless": "did not finish in 10 seconds",
        "dies": "ended before the check",
    }.items():
        assert words in rows[name]["remark"]
    assert "The bias is missing" in (root / "out/007.txt").read_text("utf-8")
    assert "line 3 of exits.py was passed over: it exits" in (root / "out/exits.txt").read_text()
    assert (root / "in/one.txt").read_text() == "1"


@pytest.mark.parametrize(
    ("scheme", "out", "message"),
    [
        ("x = 1", "out", "has no parts"),
        ("1 / 0", "out", "ZeroDivisionError"),
        (SCHEME, "in", "of their own"),
    ],
)
def test_a_teachers_mistake_is_named(scheme, out, message, capsys):
    Path("in").mkdir()
    Path("in/a.py").write_text(RIGHT)
    Path("assignment.py").write_text(scheme)
    assert main(["mark", "assignment.py", "in", "-o", out]) == 1
    assert message in capsys.readouterr().err


TWO_PARTS = """
from neurosim.testing import worth

@worth(1)
def double(student):
    assert student.double(3) == 6, "Twice 3 is 6."

@worth(2)
def square(student):
    assert student.square(3) == 9
"""
DOUBLE = "def double(n): return 2 * n\n"
SQUARE = "def square(n): return n * n\n"
WRONG_DOUBLE = "def double(n): return n\n"


def test_each_part_earns_its_own_marks_and_a_failed_assertion_is_the_feedback(tmp_path):
    hand_in(tmp_path, TWO_PARTS, {"ann.py": DOUBLE + SQUARE, "bo.py": WRONG_DOUBLE + SQUARE})
    rows = mark(tmp_path)
    assert [rows["ann"][column] for column in ("double", "square", "total")] == ["1", "2", "3"]
    assert [rows["bo"][column] for column in ("double", "square", "total")] == ["0", "2", "2"]
    feedback = (tmp_path / "out/bo.txt").read_text("utf-8")
    assert feedback.startswith("bo: 2 out of 3\n\ndouble: 0 out of 1\nTwice 3 is 6.\n")


def test_a_student_whose_file_another_imports_is_still_marked(tmp_path):
    hand_in(tmp_path, TWO_PARTS, {"ann.py": DOUBLE, "bo.py": "from ann import double\n"})
    assert mark(tmp_path)["ann"]["total"] == "1"


def test_the_newest_of_a_students_files_is_the_one_that_is_marked(tmp_path):
    hand_in(tmp_path, TWO_PARTS, {"ann/draft.py": WRONG_DOUBLE, "ann/final.py": DOUBLE})
    os.utime(tmp_path / "in/ann/draft.py", (10**9, 10**9))
    row = mark(tmp_path)["ann"]
    assert row["double"] == "1"
    assert "double is taken from final.py, the newest, and not from draft.py" in row["remark"]


def test_two_submissions_with_one_stem_keep_their_own_marks(tmp_path):
    hand_in(tmp_path, TWO_PARTS, {"ann.py": DOUBLE, "ann/main.py": SQUARE})
    totals = {name: row["total"] for name, row in mark(tmp_path).items()}
    assert totals == {"ann.py": "1", "ann": "2"}
