"""Every code block of the manual runs, in order, and the manual builds."""

import doctest
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

import neurosim as ns
from docs.pictures import BLOCK, PAGES, shown_on
from neurosim.cli import main
from neurosim.mistakes.catalogue import MISTAKES
from tests.helpers import ROOT
from tests.test_sphinxext import build


def run_block(language, code, names):
    if language == "python":
        if "torch" in code:
            pytest.importorskip("torch")
        exec(code, names)
        for test in re.findall(r"def (test_\w+)", code):
            names[test]()
    elif language == "pycon":
        test = doctest.DocTestParser().get_doctest(code, names, "a block", None, 0)
        runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
        assert not runner.run(test, clear_globs=False).failed
        names.update(test.globs)
    elif language == "console":
        for line in code.splitlines():
            assert main(shlex.split(line.removeprefix("$ neurosim"))) == 0, line
    elif language == "json":
        Path("block.json").write_text(code)
        assert ns.load("block.json").neurons
    elif language in ("rst", "md"):
        done = build("html", **{"index" if language == "rst" else "page": code})
        assert done.returncode == 0, done.stderr
    else:  # the two commands of installation are run by .ci/run, and directives by Sphinx
        assert language == "sh" or language.startswith("{")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_code_block_runs(page, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    text, names = page.read_text("utf-8"), {}
    for _, language, code in BLOCK.findall(text):
        run_block(language, code, names)
    for link in re.findall(r"\]\(([^)#:]+)[)#]", BLOCK.sub("", text)):
        assert (page.parent / link).exists(), link
    assert [name for name in shown_on(page) if not Path(name).exists()] == []


def test_the_manual_builds_and_every_entry_of_its_api_has_text():
    command = [sys.executable, "-m", "sphinx", "-W", "-q", ROOT / "docs", "site"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    entries = BeautifulSoup(Path("site/api.html").read_text("utf-8"), "html.parser").select("dl.py")
    assert len(entries) > 150
    assert [each.dt["id"] for each in entries if not each.dd.get_text().strip()] == []


def test_the_manual_names_every_public_name_and_known_mistake():
    api, checking = (
        (ROOT / "docs" / name).read_text("utf-8") for name in ("api.md", "checking.md")
    )
    assert [name for name in ns.__all__ + ns.testing.__all__ if f"`{name}" not in api] == []
    assert [name for name in MISTAKES if f"`{name}`" not in checking] == []


def test_the_gallery_page_is_what_its_script_writes(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["gallery.py"])
    runpy.run_path(str(ROOT / "examples/gallery.py"), run_name="__main__")
    assert Path("gallery.md").read_text("utf-8") == (ROOT / "docs/gallery.md").read_text("utf-8")
