import runpy
import sys
from pathlib import Path

import nbclient
import nbformat
import pytest

from tests.helpers import ROOT


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.stem)
def test_an_example_runs_and_its_own_assertions_hold(path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [str(path)])
    monkeypatch.setenv("MPLBACKEND", "agg")
    runpy.run_path(str(path), run_name="__main__")
    assert capsys.readouterr().out or any(Path().iterdir())


def test_the_notebook_runs_and_everything_displays_itself():
    notebook = nbclient.execute(nbformat.read(ROOT / "examples/tour.ipynb", 4))
    shown = {
        kind
        for cell in notebook.cells
        for out in cell.get("outputs", ())
        for kind in out.get("data", ())
    }
    assert shown >= {"image/svg+xml", "text/html", "text/markdown", "image/png"}
