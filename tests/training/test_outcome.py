import pickle

import numpy as np
import pytest

import neurosim as ns
from tests.helpers import XOR, everything, wired

RANDOM = np.random.default_rng(0)
STANDARD = RANDOM.normal(size=(100, 12))
LARGE = RANDOM.uniform(100, 5000, (100, 3))


def test_a_run_that_blew_up_raises_while_its_numbers_are_finite(engine):
    net = ns.Network.layered(12, 1, activation="linear", seed=0)
    before = everything(net)
    with pytest.raises(ns.DivergenceError, match="learning rate of 0.2"):
        net.train(STANDARD, STANDARD[:, 0], ns.DeltaRule(), epochs=20, engine=engine)
    assert everything(net) == before


def test_blowing_up_is_noticed_an_epoch_at_a_time():
    net = ns.Network.layered(12, 1, activation="linear", seed=0)
    with pytest.raises(ns.DivergenceError):
        for _ in range(20):
            net.train(STANDARD, STANDARD[:, 0], ns.DeltaRule(), epochs=1)


def test_blowing_up_is_noticed_in_the_very_last_update():
    with pytest.raises(ns.DivergenceError):
        wired(("x", "y", 1)).train([1, 2], [0, 0], ns.Backprop(1e9), epochs=1, batch_size="all")


@pytest.mark.parametrize("scale", [1, 1e6])
def test_a_large_error_that_falls_is_no_divergence(scale):
    net = ns.Network.layered(3, 1, activation="linear", seed=0)
    errors = net.train(LARGE * scale, np.ones(100), ns.Adam(), epochs=2).errors
    assert 1e6 < errors[1] < errors[0]


def test_a_late_overflow_keeps_the_epochs_before_it(engine):
    class Fuse(ns.Rule):
        def change(self, g, n):
            return np.where(n > 4 * 30, np.inf, 0.1 * g)

    net, twin = (ns.Network.layered(2, 1, seed=0) for _ in range(2))
    with pytest.raises(ns.DivergenceError, match="in epoch 31.*end of epoch 30"):
        net.train(*XOR, Fuse(), shuffle=True, engine=engine)
    twin.train(*XOR, Fuse(), epochs=30, shuffle=True, engine=engine)
    assert everything(net) == everything(twin)


def test_the_history_says_that_large_inputs_saturated_the_neurons():
    targets = LARGE[:, 0] > LARGE[:, 1]
    history = ns.Network.layered(3, 4, 1, seed=0).train(LARGE, targets, ns.Backprop(0.5), 50)
    for each in (pickle.loads(pickle.dumps(history)), history):
        assert "did not learn" in repr(each) and "saturated" in each.problem
        assert "The inputs are as large as 4,9" in each.problem
    scaled = (LARGE - 2500) / 1500
    history = ns.Network.layered(3, 4, 1, seed=0).train(scaled, targets, ns.Backprop(0.5))
    assert history.problem is None


def test_the_history_says_that_large_weights_saturated_the_neurons():
    history = ns.Network.layered(2, 4, 1, seed=0).train(*XOR, ns.Backprop(1000), epochs=20)
    assert "lower learning_rate" in history.problem


def test_a_run_that_is_only_too_short_has_no_problem():
    assert ns.Network.layered(2, 4, 1, seed=0).train(*XOR, ns.Backprop(0.1), 2).problem is None
