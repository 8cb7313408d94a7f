"""The step player, driven in headless Chromium."""

import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import neurosim as ns
from neurosim.explain import player
from neurosim.testing import networks, patterns
from tests.helpers import needs, wired

sync_api = pytest.importorskip("playwright.sync_api")
pytestmark = needs("chromium")
NASTY = "</script><b>"
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@pytest.fixture(scope="module")
def browser():
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a file. Afterwards, the console must be clean and nothing else have been fetched."""
    complaints, pages = [], []

    def visit(name, **settings):
        page, address = browser.new_page(**settings), Path(name).resolve().as_uri()
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("request", lambda r: r.url == address or complaints.append(r.url))
        page.clock.install()
        page.goto(address)
        pages.append(page)
        return page

    yield visit
    for page in pages:
        page.close()
    assert complaints == []


@pytest.fixture
def trace():
    net = wired(("x", NASTY, 0.3), (NASTY, "y", -0.7), ("x", "y", 0.9), activation="sigmoid")
    trace = net.step([0.5], [1], ns.Backprop(0.5))
    trace.save("step.html")
    return trace


def position(page):
    return int(page.input_value("#scrub"))


def test_every_control_works(trace, visit):
    page = visit("step.html")
    last = int(page.get_attribute("#scrub", "max"))
    for action, expected in [
        (lambda: page.click("#back"), 0),
        (lambda: page.click("#next"), 1),
        (lambda: page.keyboard.press("ArrowRight"), 2),
        (lambda: page.keyboard.press("ArrowLeft"), 1),
        (lambda: page.keyboard.press("End"), last),
        (lambda: page.click("#back"), last - 1),
        (lambda: page.fill("#scrub", "5"), 5),
        (lambda: page.keyboard.press("ArrowRight"), 6),
        (lambda: page.keyboard.press("Home"), 0),
    ]:
        action()
        assert (position(page), page.inner_text("#count")) == (expected, f"{expected} / {last}")
    page.keyboard.press(" ")
    page.clock.run_for(3000)
    page.click("#play")
    paused = position(page)
    page.clock.run_for(5000)
    assert 3 <= paused == position(page) < last
    page.keyboard.press(" ")
    page.clock.run_for(60_000)
    assert (position(page), page.inner_text("#play")) == (last, "Play")


def test_the_values_shown_are_the_traces_and_names_stay_text(trace, visit):
    page, diagram, shown = visit("step.html"), trace.draw(), []
    for _ in range(int(page.get_attribute("#scrub", "max"))):
        page.click("#next")
        assert page.locator(".line.lit").count()
        if value := page.text_content("#token"):
            edge, waiting = (page.get_attribute(s, "id") for s in (".edge.lit", ".waiting"))
            shown.append((value.replace("−", "-"), edge, waiting))
    assert shown == [
        (f"{value:.4f}", diagram.id((a, b) if kind == "signal" else (b, a)), diagram.id(b))
        for kind, a, b, value in trace.messages
    ]
    weight = page.text_content(f"#{diagram.id(('x', 'y')).replace('edge', 'label')} text")
    assert weight == f"{trace.new_weight['x', 'y']:.2f}" != "0.90"
    assert f"δ {trace.delta['y']:.4f}" in page.locator(".badge").all_text_contents()
    assert NASTY in page.text_content("#diagram")
    assert NASTY in page.inner_text("#solution")
    assert page.locator("b").count() == 0


def test_it_fits_a_phone_goes_dark_and_keeps_still(trace, visit):
    size = {"width": 360, "height": 700}
    page = visit("step.html", viewport=size, color_scheme="dark", reduced_motion="reduce")
    page.fill("#scrub", "2")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    paper = "getComputedStyle(document.querySelector('svg polygon')).fill"
    assert page.evaluate(paper) == page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert page.evaluate(paper) == "rgb(22, 24, 29)"
    place = page.get_attribute("#token", "transform")
    page.clock.run_for(1000)
    assert page.get_attribute("#token", "transform") == place


def test_two_players_share_a_notebook_page(trace, visit):
    Path("notebook.html").write_text('<meta charset="utf-8">' + trace._repr_html_() * 2, "utf-8")
    first, second = visit("notebook.html").frames[1:]
    first.click("#next")
    assert (position(first), position(second)) == (1, 0)


@given(networks(output_activations=("tanh", "softmax")), st.data())
def test_every_frame_points_at_lines_and_parts_that_exist(net, data):
    trace = net.step(
        *data.draw(patterns(net)), data.draw(st.sampled_from([ns.Backprop(1), ns.Adam()]))
    )
    page = player.page(trace.step)
    for frame in player.Frames(player.working_for(trace.step, None, 4, 1000), 4):
        assert all(page.count(f'data-key="{key}"') == 1 for key in frame["lines"])
        assert all(f'id="{frame[k]}"' in page for k in ("edge", "waiting", "firing") if k in frame)
