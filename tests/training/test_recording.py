import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import neurosim as ns
from tests.helpers import XOR, numbers


def values(moment):
    return moment.network.state.values.tolist()


@given(st.integers(1, 80), st.sampled_from([1, 3, 4]), st.booleans(), st.integers(3, 40))
def test_recording_changes_nothing_and_is_bounded(epochs, batch_size, shuffle, most):
    plain, recorded = (ns.Network.layered(2, 3, 1, seed=0) for _ in range(2))
    options = {"batch_size": batch_size, "shuffle": shuffle}
    expected = plain.train(*XOR, ns.Adam(), epochs, **options)
    history = recorded.train(*XOR, ns.Adam(), epochs, record=most, **options)
    assert numbers(recorded) == numbers(plain)
    assert history.errors == pytest.approx(expected.errors, rel=1e-12)
    times = [moment.epochs for moment in history.recording.moments]
    assert times == sorted(set(times))
    assert (times[0], times[-1]) == (0, epochs)
    assert len(times) <= most


def test_a_long_run_stays_in_the_compiled_engine():
    history = ns.Network.layered(2, 3, 1, seed=0).train(*XOR, ns.Adam(), 200_000, record=True)
    assert history.engine == "compiled"
    assert 90 <= len(history.recording.moments) <= 100


def test_each_moment_is_the_network_as_it_then_was():
    history = ns.Network.layered(2, 3, 1, seed=0).train(*XOR, ns.Adam(), 500, record=8)
    for moment in history.recording.moments[1:]:
        net = ns.Network.layered(2, 3, 1, seed=0)
        shorter = net.train(*XOR, ns.Adam(), int(moment.epochs), record=3)
        np.testing.assert_allclose(values(moment), values(shorter.recording.moments[-1]))


def test_a_perceptron_is_recorded_update_by_update():
    inputs, targets = ns.datasets.gate("and", bipolar=True)
    net, by_hand = (ns.Network.layered(2, 1, activation="bipolar_step", seed=3) for _ in range(2))
    history = net.train(inputs, targets, ns.Perceptron(0.1), record=True)
    changes = 0
    for _ in history.errors:
        for x, t in zip(inputs, targets, strict=True):
            if by_hand.step(x, t, ns.Perceptron(0.1)).error > 0:
                changes += 1
    distinct = {tuple(values(moment)) for moment in history.recording.moments}
    assert len(distinct) == changes + 1 > 3


def test_a_network_that_is_rewired_on_the_way_can_be_played():
    net = ns.Network.layered(2, 2, 1, seed=0)

    def grow(history):
        if len(history.errors) == 20:
            net.connect("X1", "Y1")

    history = net.train(*XOR, ns.Adam(), 40, callback=grow, record=True)
    sizes = [len(moment.network.plan.connections) for moment in history.recording.moments]
    assert (sizes[0], sizes[-1]) == (6, 7)
    assert ns.Playback(history).html.count('<figure class="graph"') == 2
