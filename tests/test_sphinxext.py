import os
import subprocess
import sys
from pathlib import Path

import pytest

import neurosim as ns
from tests.helpers import needs, pdf_text

pytest.importorskip("myst_parser")

INDEX = """
Title
=====

.. toctree::

   part/page

.. neurosim:: 2-3-1
   :activation: tanh
   :labels: none
   :highlight: Z1, X1->Z1
   :caption: A *small* network
   :alt: Two inputs & one output
   :name: small
   :width: 60%

See :ref:`small`.

.. neurosim::
   :show: backward
   :player:
   :caption: A step

   net = ns.Network.layered(1, 1, seed=0)
   net.step([1], [1], ns.Backprop(1))
"""
PAGE = """
# Page

```{neurosim} saved.json
:caption: From a *file*
```

```{neurosim}
net = ns.load("saved.json")
net.add_input("extra")
```
"""


def build(builder, index="", page=""):
    Path("source/part").mkdir(parents=True, exist_ok=True)
    Path("source/conf.py").write_text(
        'extensions = ["myst_parser", "neurosim.sphinxext"]\n'
        'project = "p"\nversion = copyright = "1"'
    )
    Path("source/index.rst").write_text(f"{INDEX}\n{index}")
    Path("source/part/page.md").write_text(f"{PAGE}\n{page}")
    ns.Network.layered(4, 1).save("source/part/saved.json")
    command = [
        sys.executable,
        "-m",
        "sphinx",
        "-W",
        "-q",
        "-b",
        builder,
        "-d",
        "trees",
        "source",
        "out",
    ]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PATH": ""})


def test_html_builds_from_rest_and_myst_with_no_system_graphviz():
    done = build("html")
    assert done.returncode == 0, done.stderr
    assert len(list(Path("out/_images").glob("*.svg"))) >= 3
    index = Path("out/index.html").read_text()
    assert index.count("<iframe") == index.count("<img") == 1
    assert "A <em>small</em> network" in index
    assert 'alt="Two inputs &amp; one output"' in index
    page = Path("out/part/page.html").read_text()
    assert "From a <em>file</em>" in page
    assert 'alt="5 inputs' in page


@needs("pdflatex")
def test_latex_builds_and_compiles():
    done = build("latex")
    assert done.returncode == 0, done.stderr
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "p.tex"]
    subprocess.run(command, cwd="out", check=True, capture_output=True)
    assert "extra" in pdf_text("out/p.pdf")


def test_an_epub_has_a_picture_in_place_of_the_player():
    assert build("epub").returncode == 0
    page = Path("out/index.xhtml").read_text()
    assert (page.count("<iframe"), page.count("<img")) == (0, 2)


def test_the_player_takes_options_or_says_that_it_cannot():
    code = "\n\n   ns.Network.layered(1, 1).step([1], [1], ns.Backprop(1))"
    done = build("html", f".. neurosim::\n   :player:\n   :theme: dark\n   :width: 70%{code}")
    assert done.returncode == 0, done.stderr
    assert "width:70%" in Path("out/index.html").read_text()
    done = build("html", f".. neurosim::\n   :player:\n   :legend: true{code}")
    assert "the player takes no :legend:" in done.stderr


def test_a_module_beside_the_page_is_found_and_a_change_to_it_is_seen():
    Path("source/part").mkdir(parents=True)
    page = "```{neurosim}\nimport mine\nns.Network.layered(mine.inputs, 1)\n```"
    build("html", page="")
    written = Path("source/part/page.md")
    written.write_text(written.read_text() + page)
    for inputs in (7, 9):
        Path("source/part/mine.py").write_text(f"inputs = {inputs}")
        subprocess.run([sys.executable, "-m", "sphinx", "-W", "-q", "source", "out"], check=True)
        assert f'alt="{inputs} inputs' in Path("out/part/page.html").read_text()


def test_a_mistake_is_reported_at_its_line():
    done = build("html", ".. neurosim:: 2-1\n   :activation: tanj")
    assert done.returncode != 0
    line = INDEX.count("\n") + 2
    assert f"index.rst:{line}" in done.stderr
    assert "no activation 'tanj'" in done.stderr
