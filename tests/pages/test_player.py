"""The step player, driven in headless Chromium."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import neurosim as ns
from neurosim.pages import player
from neurosim.testing import networks, patterns
from tests.helpers import XOR, elman, needs, wired, worked
from tests.pages.viewing import NASTY, SCREENS, faults_in_view, go_to, last_frame, position

pytestmark = needs("chromium")


def frames_of(trace):
    data = re.search(r'application/json">(.*?)</script>', player.page(trace.step))
    return json.loads(data[1])["frames"]


def said(trace):
    return [frame["say"] for frame in frames_of(trace)]


def mazur():
    net, rule, case = worked("mazur_one_step")
    net.notation = "numbered"
    return net.step(case["inputs"][0], case["targets"][0], rule)


def convolution():
    net = ns.Network(seed=0)
    found = ns.layers.conv1d(net, ns.layers.inputs(net, 4), kernel=2)
    net.connect_all(np.ravel(found), [net.add_output()])
    return net.step([1, 0.5, -1, 0], [1], ns.Backprop(0.5))


STEPS = {
    "3-4-2": lambda: ns.Network.layered(3, 4, 2, seed=0).step([1, 0.5, -1], [1, 0], ns.Adam()),
    "10-3-3": lambda: ns.Network.layered(10, 3, 3, output_activation="softmax", seed=0).step(
        np.linspace(-1, 1, 10), [1, 0, 0], ns.Backprop(0.5)
    ),
    "mazur": mazur,
    "batch": lambda: ns.Network.layered(2, 2, 1, seed=0).step(*XOR, ns.Backprop(0.5)),
    "ties": convolution,
    "time": lambda: elman(1, 2, 1).step([[1], [0.5]], [[0], [1]], ns.Backprop(0.5)),
    "map": lambda: ns.classics.som(2, (2, 2), seed=0).step([1, 0], None, ns.Kohonen(0.5, 1)),
}


@pytest.fixture
def trace():
    net = wired(("x", NASTY, 0.3), (NASTY, "y", -0.7), ("x", "y", -0.01), activation="sigmoid")
    trace = net.step([0.5], [1], ns.Backprop(0.5))
    trace.save("step.html")
    return trace


@pytest.mark.parametrize("name", STEPS)
def test_every_frame_is_legible_on_every_screen(name, visit):
    STEPS[name]().save("step.html")
    for size in SCREENS:
        assert faults_in_view(visit("step.html", size)) == [], size


def test_text_grows_with_the_screen(visit):
    STEPS["10-3-3"]().save("step.html")
    scale = "document.querySelector('#diagram svg').getScreenCTM().a"
    small, large = (visit("step.html", size).evaluate(scale) for size in SCREENS[1:])
    assert large > 1.4 * small


def test_every_control_works(trace, visit):
    page = visit("step.html", has_a_false_clock=True)
    last = last_frame(page)
    press = page.keyboard.press
    update = int(page.get_attribute("button:text('Update')", "data-frame"))
    for action, expected in [
        (lambda: page.click("#back"), 0),
        (lambda: page.click("#next"), 1),
        (lambda: press("ArrowRight"), 2),
        (lambda: press("PageDown"), 3),
        (lambda: press("PageUp"), 2),
        (lambda: press("ArrowLeft"), 1),
        (lambda: press("u"), update),
        (lambda: page.click("button:text('Forward')"), 1),
        (lambda: press("End"), last),
        (lambda: page.click("#back"), last - 1),
        (lambda: go_to(page, 5), 5),
        (lambda: press("ArrowRight"), 6),
        (lambda: press("Home"), 0),
    ]:
        action()
        assert (position(page), page.inner_text("#count")) == (expected, f"{expected} / {last}")
    press("z")
    page.wait_for_function("() => document.fullscreenElement")


def test_space_plays_even_after_a_click_on_next_and_the_speed_can_be_raised(trace, visit):
    page = visit("step.html", has_a_false_clock=True)
    page.click("#next")
    page.keyboard.press(" ")
    assert page.inner_text("#play") == "Pause"
    page.click("#play")
    paused = position(page)
    page.clock.run_for(5000)
    assert 2 <= paused == position(page) < 5
    for key in "+++ ":
        page.keyboard.press(key)
    page.clock.run_for(4000)
    assert (position(page), page.inner_text("#play")) == (last_frame(page), "Play")


def test_the_messages_shown_are_the_traces_and_names_stay_text(trace, visit):
    page = visit("step.html")
    diagram = trace.draw()
    shown = []
    for frame in range(1, last_frame(page) + 1):
        go_to(page, frame)
        assert page.locator(".line.lit").count() == 1
        if value := page.text_content("#token"):
            edge, waiting = (page.get_attribute(s, "id") for s in (".edge.lit", ".waiting"))
            shown.append((float(value.replace("−", "-")), edge, waiting))
            assert page.locator(".line.lit .term").count()
    assert shown == [
        (
            pytest.approx(value, abs=5e-5),
            diagram.id((a, b) if kind == "signal" else (b, a)),
            diagram.id(b),
        )
        for kind, a, b, value in trace.messages
    ]
    assert NASTY in page.text_content("#diagram")
    assert NASTY in page.inner_text("#solution")
    assert page.locator("b").count() == 0


def test_a_weight_that_changes_sign_changes_its_number_colour_and_width(trace, visit):
    page = visit("step.html")
    diagram = trace.draw()
    edge = f"#{diagram.id(('x', 'y'))} path"
    old = {name: page.get_attribute(edge, name) for name in ("stroke", "stroke-width")}
    page.keyboard.press("End")
    assert all(page.get_attribute(edge, name) != old[name] for name in old)
    red, _, blue = bytes.fromhex(page.get_attribute(edge, "stroke")[1:7])
    assert trace.new_weight["x", "y"] > 0
    assert blue > red
    label = diagram.id(("x", "y")).replace("edge", "label")
    assert page.text_content(f"#{label} text") == f"{trace.new_weight['x', 'y']:.4f}"


def test_it_goes_dark_and_keeps_still_if_the_viewer_prefers(trace, visit):
    page = visit("step.html", color_scheme="dark", reduced_motion="reduce")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(22, 24, 29)"
    go_to(page, 1)
    page.keyboard.press(" ")
    assert page.get_attribute("#token", "transform") == "translate(0 0)"


def test_things_are_said_as_they_are():
    net = wired(("x1", "y", 0.3), ("x2", "y", -0.1), ("x3", "y", -0.2), activation="step")
    frames = frames_of(net.step([1, 1, 1], net.predict([1, 1, 1]), ns.Perceptron(1)))
    notes = [re.sub("<.*?>", "", part) for frame in frames for part in frame["parts"].values()]
    assert any(note.endswith("so far 0.2000") for note in notes)
    assert any(note.endswith("net 0") for note in notes)
    assert frames[-1]["say"].endswith("the answer was right.")
    assert any("is frozen, and stays at 0.3500" in words for words in said(mazur()))


def test_too_large_a_step_is_refused():
    trace = ns.Network.layered(20, 20, seed=0).step(np.ones(20), np.ones(20), ns.Backprop(1))
    with pytest.raises(ns.TooLargeError, match="up to 200"):
        trace.save("step.html")
    assert not Path("step.html").exists()


@given(networks(output_activations=("tanh", "softmax")), st.data())
def test_every_frame_points_at_lines_and_parts_that_exist(net, data):
    rule = data.draw(st.sampled_from([ns.Backprop(1), ns.Adam()]))
    trace = net.step(*data.draw(patterns(net)), rule)
    page = player.page(trace.step)
    for frame in frames_of(trace):
        assert all(page.count(f'data-key="{key}"') == 1 for key in frame["lines"])
        assert all(f'id="{name}"' in page for name in [*frame["marks"], *frame["parts"]])
