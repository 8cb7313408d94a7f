import subprocess
import sys
from pathlib import Path

import pytest

import neurosim as ns
from neurosim.cli import main
from tests.helpers import birds, wired, write_table


@pytest.fixture
def run(capsys):
    def run(line, status=0):
        assert main(line.split()) == status
        return capsys.readouterr()

    return run


def test_the_demo_learns_xor_agrees_with_the_matrices_and_draws(run, monkeypatch):
    monkeypatch.setenv("PATH", "")
    out = run("demo").out
    assert out.count("signal ") == out.count("delta ") == 12
    assert float(out.split("E = ")[1].split(":")[0]) < 0.05
    assert float(out.split("weights: ")[1].split()[0]) < 1e-10
    assert Path("xor.svg").read_text("utf-8").startswith("<svg")


def test_draw_takes_sizes_or_a_file(run):
    ns.Network.layered(3, 4, 2, seed=0).save("net.json")
    run("draw 3-4-2 -o a.pdf --labels none --highlight X1->Z1")
    run("draw net.json -o b.pdf --labels none --highlight X1->Z1")
    assert Path("a.pdf").read_bytes() == Path("b.pdf").read_bytes()


def test_explain_prints_or_writes_any_form(run):
    net = wired(("x1", "y", 1), ("x2", "y", 2))
    net.save("net.json")
    solution = net.step([1, -0.5], [-1], ns.Backprop(0.25)).explain()
    line = "explain net.json --input 1 -0.5 --target -1 --learning-rate 0.25"
    assert run(line).out == solution.text + "\n"
    run(f"{line} -o step.md")
    run(f"{line} -o step.html")
    assert Path("step.md").read_text("utf-8") == solution.markdown
    assert "<svg" in Path("step.html").read_text("utf-8")


def test_train_predict_and_explain_a_table(run):
    rows = [[cell.replace("owl", "=1+1") for cell in row] for row in birds()]
    rows[2][1] = ""
    write_table(rows)
    out = run("train birds.csv --target kind --hidden 4,3 --epochs 150 --out net.json").out
    assert "separated by commas, in utf-8, with a header" in out
    assert "4-4-3-3 network" in out
    assert "accuracy 100.0%" in out
    answers = run("predict net.json birds.csv").out.splitlines()
    assert (answers[:4], len(answers)) == (["kind", "wren", "jay", "'=1+1"], 61)
    assert "One step of Adam" in run("explain net.json --input 10 3000 north --target wren").out
    assert "of Rprop" in run("train birds.csv --target 2-3 --rule rprop --epochs 2").out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train birds.csv -o old.json", "1 id, 2 wing size, 3 mass"),
        ("train birds.csv --target 9 -o old.json", "no column '9'"),
        ("train birds.csv --target kind --momentum 0.5 -o old.json", "Adam takes no --momentum"),
        ("train birds.csv --target 2 --rule backprop --learning-rate 1e9 -o old.json", "diverged"),
        ("train birds.csv --target kind --hidden many", "--hidden takes sizes"),
        ("train birds.csv --target kind -o birds.csv", "replace an input"),
        ("train birds.csv --target kind -o no/net.json", "folder does not exist"),
        ("train nowhere.csv --target 1", "cannot read nowhere.csv"),
        ("predict old.json birds.csv", "cannot load old.json"),
        ("draw 3-0-2 -o net.svg", "at least 1"),
        ("draw 99999-99999 -o net.svg", "limit"),
        ("explain 2-1 --input 1 --target 1", "each row has 2 inputs"),
        ("explain 2-1 --input 1 a --target 1", "'a' for X2"),
        ("draw 2-1", "Missing option"),
        ("fly", "No such command"),
    ],
)
def test_a_mistake_is_one_line_on_stderr_and_changes_no_file(line, message, capsys):
    write_table(birds())
    Path("old.json").write_text("old")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert main(line.split()) != 0
    (error,) = capsys.readouterr().err.splitlines()
    assert message in error
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("command", ["", "draw", "explain", "train", "predict"])
def test_help_has_examples(run, command):
    assert "Example" in run(f"{command} --help").out


def test_the_version_and_a_light_import():
    done = subprocess.run(
        [sys.executable, "-m", "neurosim", "--version"], capture_output=True, text=True
    )
    assert ns.__version__ in done.stdout
    code = "import sys, neurosim; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    heavy = "llvmlite hypothesis pygraphviz graphviz matplotlib click chardet onnx sklearn tqdm"
    assert loaded.isdisjoint(heavy.split())
