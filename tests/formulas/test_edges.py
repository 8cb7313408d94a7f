"""Ties, kinks and saturated outputs, which generated values all but never meet."""

import math

import numpy as np
import pytest

import neurosim as ns
from neurosim.formulas.losses import LOSSES
from tests.helpers import assert_close, wired


def test_the_first_output_wins_a_tie_that_only_rounding_breaks(engine):
    net = wired(("x", "y1", 0.3), ("x", "y2", 0.1 + 0.2), activation="winner")
    assert net.predict([1], engine).tolist() == [1, 0]


def test_the_slope_of_a_leaky_relu_at_zero_is_its_leak():
    assert ns.activations.leaky_relu(0.2).derivative(0.0) == 0.2


def test_outputs_that_are_equally_the_largest_share_its_slope(engine):
    below_the_top = ns.Activation("below the top", lambda net: net - np.max(net))
    net = wired(("x", "y1", 1), ("x", "y2", 1), ("x", "y3", 0), activation=below_the_top)
    gradients = net.gradients([1], [0, 0, 0], engine=engine)
    assert [gradients[name] for name in ("y1", "y2", "y3")] == [0.5, 0.5, -1]


@pytest.mark.parametrize(("weight", "target"), [(50, 0), (-50, 1)])
def test_the_cross_entropy_of_a_sigmoid_that_is_sure_and_wrong(weight, target):
    net = wired(("x", "y", weight), activation="sigmoid")
    assert_close(net.step([1], [target], ns.Backprop(0.1, loss="cross_entropy")).loss, 50)


def test_the_cross_entropy_of_a_softmax_that_is_sure_and_wrong():
    net = wired(("x", "y1", 800), ("x", "y2", 0), ("x", "y3", 800), activation="softmax")
    trace = net.step([1], [0, 1, 0], ns.Backprop(0.1, loss="cross_entropy"))
    assert_close(trace.loss, 800 + math.log(2))


def test_the_slope_of_a_loss_is_positive_where_the_output_is_too_high():
    assert LOSSES["squared"].slope(t=1, y=4) == 3
    assert LOSSES["mean_squared"].slope(t=1, y=4, outputs=3) == 2
