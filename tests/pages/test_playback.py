"""Recorded runs, as pictures, as a page and as a GIF."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import neurosim as ns
from neurosim.pages.palette import LEVELS
from neurosim.pages.plane import SIDE, Plane
from neurosim.pages.reel import Reel
from tests.helpers import assert_close, needs, wired
from tests.pages.viewing import NASTY, SCREENS, faults_in_view, go_to, last_frame, position


def perceptron():
    net = ns.Network.layered(2, 1, activation="step", seed=1)
    return net, net.train(*ns.datasets.blobs(20, noise=0.3), ns.Perceptron(0.2), record=True)


def spirals():
    net = ns.Network.layered(2, 16, 16, 1, activation="tanh", output_activation="sigmoid", seed=0)
    return net, net.train(*ns.datasets.spirals(), ns.Adam(0.003), 2000, record=True)


def curve():
    net = ns.Network.layered(1, 5, 1, activation="tanh", output_activation="linear", seed=1)
    return net, net.train(*ns.datasets.wave(), ns.Backprop(0.1), 300, record=True)


def a_map():
    net, points = ns.classics.som(2, (3, 4), seed=0), ns.datasets.circles()[0]
    return net, net.train(points, None, ns.Kohonen(0.3, 1), 5, record=True)


def reel_of(history):
    return Reel(history, history.recording, "")


def test_the_regions_are_the_networks_own_answers():
    net, history = spirals()
    reel = reel_of(history)
    expected = LEVELS * 2 * net.predict(reel.plane.grid).reshape(SIDE, SIDE)
    assert abs(reel.pictures[-1].answers.shading - expected).max() <= 0.5
    assert len(reel.pictures[-1].answers.responses) == len(net.neurons)


def test_a_perceptrons_line_is_where_its_net_input_is_zero():
    net, history = perceptron()
    reel = reel_of(history)
    low, high = reel.plane.span
    (line,) = reel.pictures[-1].answers.lines
    points = low + (line * (1, -1) + (0, 1)) * (high - low)
    weights = [connection.weight for connection in net.connections]
    np.testing.assert_allclose(points @ weights + net.outputs[0].bias, 0, atol=1e-12)


def test_a_dead_zone_has_a_line_on_each_side():
    net = ns.Network.layered(2, 1, activation=ns.activations.ternary_step(0.2), seed=1)
    inputs, targets = [[1, 1], [1, -1], [-1, 1], [-1, -1]], [1, -1, -1, -1]
    history = net.train(inputs, targets, ns.Perceptron(update="target"), record=True)
    plane = Plane(history.recording)
    (w,), (bias,) = net.to_matrices()
    low, high = plane.span
    lines = np.array(plane.answers(net.snapshot(), []).lines)
    ends = low + (lines * (1, -1) + (0, 1)) * (high - low)
    assert_close(ends @ w[0] + bias, [[-0.2, -0.2], [0.2, 0.2]])


def test_a_fitted_curve_and_a_maps_rows_and_columns_are_drawn():
    net, history = curve()
    reel = reel_of(history)
    expected = np.hstack([reel.plane.grid, net.predict(reel.plane.grid)])
    np.testing.assert_allclose(reel.pictures[-1].answers.lines[0], reel.plane.placed(expected))
    assert [len(line) for line in reel_of(a_map()[1]).pictures[-1].answers.lines] == [4] * 3 + [
        3
    ] * 4


def test_a_long_run_makes_a_small_page():
    ns.Playback(spirals()[1]).save("run.html")
    assert Path("run.html").stat().st_size < 2_000_000


def test_a_gif_has_a_frame_for_each_moment():
    history = perceptron()[1]
    ns.Playback(history).save("run.gif")
    with Image.open("run.gif") as gif:
        assert gif.n_frames == len(history.recording.moments)


def test_mistakes_are_named():
    plain = ns.Network.layered(2, 1).train(*ns.datasets.gate("or"), ns.Adam(), 1)
    with pytest.raises(ns.InvalidValueError, match="record=True"):
        ns.Playback(plain)
    with pytest.raises(TypeError, match="not in a list"):
        ns.Playback([perceptron()[1]])
    with pytest.raises(ns.InvalidValueError, match="1 runs, but 2 titles"):
        ns.Playback(perceptron()[1], titles=["a", "b"])


@needs("chromium")
def test_runs_side_by_side_are_legible_on_every_screen(visit):
    net = ns.Network.layered(30, 40, 3, seed=0)
    wide = net.train(np.eye(30), np.eye(30, 3), ns.Adam(), 9, record=True)
    ns.Playback(perceptron()[1], curve()[1], a_map()[1], wide).save("run.html")
    for size in SCREENS:
        assert faults_in_view(visit("run.html", size)) == [], size


@needs("chromium")
def test_the_page_plays_from_the_keyboard_and_names_stay_text(visit):
    net = wired((f"x{NASTY}", "y", 0.1), ("x2", "y", 0.2), activation="sigmoid")
    history = net.train(*ns.datasets.gate("or"), ns.Backprop(2), 50, record=True)
    ns.Playback(history, titles=[NASTY]).save("run.html")
    page = visit("run.html")
    plane = "document.querySelector('.plane canvas').toDataURL()"
    page.wait_for_function("() => document.getElementById('count').value")
    first = page.evaluate(plane)
    page.keyboard.press("End")
    assert position(page) == last_frame(page)
    assert page.inner_text(".say") == f"After epoch 50, E = {history.errors[-1]:.4g}"
    assert page.evaluate(plane) != first
    page.locator(".graph canvas").first.focus()
    assert page.inner_text(".say").endswith(NASTY)
    go_to(page, 0)
    assert (page.inner_text("h1"), page.locator("b").count()) == (NASTY, 0)


@needs("chromium")
def test_no_axis_loses_its_name_in_a_narrow_frame(visit):
    ns.Playback(spirals()[1]).save("run.html")
    for size in (*SCREENS, (736, 720)):
        names = visit("run.html", size).locator(".up > *, .across > *")
        cut = "e => e.scrollHeight > e.clientHeight + 1 || e.scrollWidth > e.clientWidth + 1"
        assert names.count() == 12
        assert names.evaluate_all(f"all => all.filter({cut}).map(e => e.textContent)") == [], size
