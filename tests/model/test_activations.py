import math
from decimal import Decimal, localcontext

import numpy as np
import pytest

import neurosim as ns
from neurosim.engines import choice
from neurosim.formulas.activations import BUILT_IN
from tests.helpers import wired

EXACT = {
    "sigmoid": lambda x: 1 / (1 + (-x).exp()),
    "bipolar_sigmoid": lambda x: 2 / (1 + (-x).exp()) - 1,
    "tanh": lambda x: 2 / (1 + (-2 * x).exp()) - 1,
}
LIMITS = {
    "sigmoid": (0, 1),
    "bipolar_sigmoid": (-1, 1),
    "tanh": (-1, 1),
    "linear": (-math.inf, math.inf),
    "relu": (0, math.inf),
    "leaky_relu": (-math.inf, math.inf),
    "step": (0, 1),
    "bipolar_step": (-1, 1),
}


@pytest.mark.parametrize("name", EXACT)
def test_activations_are_within_four_ulp_over_the_whole_range(engine, name):
    sizes = np.concatenate([np.geomspace(1e-300, 800, 150), np.linspace(0.01, 40, 400)])
    sizes = np.append(sizes, np.linspace(700, 750, 30))
    points = np.append(sizes, -sizes)
    found = wired(("x", "y", 1), activation=name).predict(points[:, None], engine)[:, 0]
    for x, y in zip(points, found, strict=True):
        with localcontext(prec=40 + max(0, -Decimal(x).adjusted())):
            exact = float(EXACT[name](Decimal(x)))
        assert abs(y - exact) <= 4 * math.ulp(exact), x


@pytest.mark.parametrize("name", LIMITS)
def test_infinities_give_the_limits_and_nan_stays_nan(engine, name):
    net = wired(("x", "y", 1), activation=name)
    with choice.running(net._wiring, engine) as runner:
        found = runner.predict(np.array([[-math.inf], [math.inf], [math.nan]]))
    np.testing.assert_equal(found[:, 0], [*LIMITS[name], math.nan])


def test_the_slope_of_a_relu_at_zero_is_zero():
    assert [BUILT_IN["relu"].derivative(net) for net in (-1.0, 0.0, 1.0)] == [0, 0, 1]


def test_the_edge_of_the_dead_zone_is_inside_it(engine):
    net = wired(("x", "y", 1), activation=ns.activations.ternary_step(0.3))
    inputs = [[-0.31], [-0.1 - 0.2], [0.1 + 0.2], [0.31]]
    assert net.predict(inputs, engine)[:, 0].tolist() == [-1, 0, 0, 1]


def test_a_users_activation_cannot_take_a_built_in_name():
    with pytest.raises(ValueError, match="built in"):
        ns.Activation("sigmoid", math.sin, math.cos)


@pytest.mark.parametrize(
    ("connections", "message"),
    [([("x", "y", 1)], "only output"), ([("x", "y1", 1), ("y1", "y2", 1)], "cannot feed")],
)
def test_softmax_needs_several_outputs_that_feed_nothing(connections, message):
    with pytest.raises(ns.WiringError, match=message):
        wired(*connections, activation="softmax").forward([1])
