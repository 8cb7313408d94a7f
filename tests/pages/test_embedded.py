"""Pages and pictures where people meet them: in Sphinx, in a notebook, in a hidden frame."""

import re
from io import BytesIO
from pathlib import Path

import nbclient
import nbconvert
import nbformat
import pytest
from PIL import Image

import neurosim as ns
from tests.helpers import needs
from tests.pages.viewing import SCREENS, faults_in_view, position
from tests.test_sphinxext import build

pytestmark = needs("chromium")
STEP = "ns.Network.layered(3, 4, 2, seed=0).step([1, 0.5, -1], [1, 0], ns.Backprop(0.5))"
RUN = "ns.Network.layered(2, 3, 1).train(*ns.datasets.moons(), ns.Adam(), 50, record=True)"
LONG_RUN = """
import time
ns.Network.layered(1, 1).train([[1]], [[1]], ns.Adam(), 3, callback=lambda *_: time.sleep(0.6));
"""


def step():
    return eval(STEP)


def write_page(body):
    Path("host.html").write_text(f'<!doctype html><meta charset="utf-8">{body}', "utf-8")
    return "host.html"


@pytest.fixture(scope="module")
def notebook():
    sources = ["import neurosim as ns", STEP, f"ns.Playback({RUN})", "ns.Network.layered(2, 1)"]
    cells = [nbformat.v4.new_code_cell(source) for source in [*sources, LONG_RUN]]
    return nbclient.execute(nbformat.v4.new_notebook(cells=cells))


def test_a_built_sphinx_page(visit):
    step, run = f"   :player:\n\n   {STEP}", f"\n   ns.Playback({RUN})"
    assert build("html", f".. neurosim::\n{step}\n\n.. neurosim::\n{run}").returncode == 0
    for size in SCREENS:
        frames = visit("out/index.html", size).frames[1:]
        assert [faults_in_view(frame) for frame in frames] == [[], [], []], size


def test_an_exported_notebook(notebook, visit):
    exported, _ = nbconvert.HTMLExporter().from_notebook_node(notebook)
    outside = r'(?s)<script[^>]* src="http.*?</script>|<script type="module">.*?</script>'
    Path("notebook.html").write_text(re.sub(outside, "", exported), "utf-8")
    for size in SCREENS:
        frames = visit("notebook.html", size).frames[1:]
        assert [faults_in_view(frame) for frame in frames] == [[], []], size


def test_a_notebook_has_no_red_box_and_its_progress_bar_is_cleared(notebook):
    outputs = [output for cell in notebook.cells for output in cell.outputs]
    assert {output.output_type for output in outputs} == {"execute_result", "display_data"}
    assert outputs[-1].data == {"text/html": "", "text/plain": ""}


def test_a_frame_that_is_hidden_at_load(visit):
    for size in SCREENS:
        page = visit(write_page(f"<div hidden>{step()._repr_html_()}</div>"), size)
        page.evaluate("document.querySelector('div').hidden = false")
        assert faults_in_view(page.frames[1]) == [], size


def test_two_players_share_a_page(visit):
    first, second = visit(write_page(step()._repr_html_() * 2)).frames[1:]
    first.click("#next")
    assert (position(first), position(second)) == (1, 0)


def test_a_picture_shows_only_where_frames_and_styles_are_taken_out(visit):
    for shown in (step()._repr_html_(), ns.Playback(eval(RUN))._repr_html_()):
        assert not visit(write_page(shown)).is_visible("img")
        page = visit(write_page(re.sub(r"(?s)<(iframe|style).*?</\1>", "", shown)))
        assert page.evaluate("document.querySelector('img').naturalWidth") > 100


@pytest.mark.parametrize(("mark", "is_dark"), [("true", False), ("false", True)])
def test_pictures_and_players_follow_the_notebooks_theme(mark, is_dark, visit):
    paper = "#111" if is_dark else "#fff"
    body = f'<body data-jp-theme-light="{mark}" style="background:{paper}">'
    for tag, thing in [("img", ns.Network.layered(2, 1)), ("iframe", step())]:
        page = visit(write_page(body + thing._repr_html_()), color_scheme="no-preference")
        picture = Image.open(BytesIO(page.locator(tag).screenshot())).convert("L")
        assert (picture.resize((1, 1), Image.Resampling.BOX).getpixel((0, 0)) < 100) == is_dark
