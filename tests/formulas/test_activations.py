import math
from decimal import Decimal, localcontext

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import neurosim as ns
from neurosim.engines import choice
from neurosim.formulas.activations import BUILT_IN
from neurosim.formulas.formula import Formula
from neurosim.formulas.losses import LOSSES
from tests.helpers import assert_close, wired

EXACT = {
    "sigmoid": lambda x: 1 / (1 + (-x).exp()),
    "bipolar_sigmoid": lambda x: 2 / (1 + (-x).exp()) - 1,
    "tanh": lambda x: 2 / (1 + (-2 * x).exp()) - 1,
    "softplus": lambda x: (1 + x.exp()).ln() if x > -100 else x.exp(),
    "elu": lambda x: x if x > 0 else x.exp() - 1,
    "silu": lambda x: x / (1 + (-x).exp()),
    "radial": lambda x: (-x).exp(),
}
LIMITS = {
    "sigmoid": (0, 1),
    "bipolar_sigmoid": (-1, 1),
    "tanh": (-1, 1),
    "linear": (-math.inf, math.inf),
    "relu": (0, math.inf),
    "leaky_relu": (-math.inf, math.inf),
    "softplus": (0, math.inf),
    "elu": (-1, math.inf),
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
        with localcontext(prec=100 + max(0, -Decimal(x).adjusted())):
            exact = float(EXACT[name](Decimal(x)))
        assert y == exact or abs(y - exact) <= 4 * math.ulp(exact), x


@pytest.mark.parametrize("name", LIMITS)
def test_infinities_give_the_limits_and_nan_stays_nan(engine, name):
    net = wired(("x", "y", 1), activation=name)
    plan, state = net.snapshot()
    inputs = np.array([[-math.inf], [math.inf], [math.nan]])  # which net.predict would refuse
    found = choice.MAKERS[engine](plan).predict(state, inputs)
    np.testing.assert_equal(found[:, 0], [*LIMITS[name], math.nan])


@pytest.mark.parametrize("name", ["gelu", "silu", "elu", "softplus"])
def test_values_and_slopes_are_pytorchs(engine, name):
    torch = pytest.importorskip("torch")
    net = wired(("x", "y", 1), activation=name)
    for x in np.linspace(-15, 15, 31):
        given = torch.tensor(x, requires_grad=True)
        y = getattr(torch.nn.functional, name)(given)
        ((y - 20) ** 2 / 2).backward()
        assert_close(net.predict([x], engine), [y.item()], 1e-14)
        assert_close(net.gradients([x], [20], engine=engine)["y"], given.grad.item(), 1e-13)


OBVIOUS = [
    ns.Activation("my softplus", lambda net: np.log(1 + np.exp(net))),
    ns.Activation("my sigmoid", lambda net: 1 / (1 + np.exp(-net))),
    ns.Activation("other sigmoid", lambda net: np.exp(net) / (1 + np.exp(net))),
    ns.Activation("swish", lambda net: net * (1 + np.exp(-net)) ** -1),
    ns.Activation("mish", lambda net: net * np.tanh(np.log1p(np.exp(net)))),
    ns.Activation("my elu", lambda net: np.where(net > 0, net, np.exp(net) - 1)),
    ns.Activation("root", lambda net: np.where(net > 1, np.sqrt(net), net)),
]
SMOOTH = [f for f in BUILT_IN.values() if not f.levels and not f.is_joint]


@pytest.mark.parametrize("activation", OBVIOUS + SMOOTH, ids=str)
def test_where_the_value_is_finite_the_slope_is_too(engine, activation):
    net = wired(("x", "h", 1), ("h", "y", 1e-305))
    net["h"].activation = activation
    for x in np.outer([1, -1], [30, 400, 709, 710, 750, 1e4, 1e300]).ravel():
        if math.isfinite(activation.function(x)):
            slope = net.gradients([x], [1], engine=engine)["h"]
            assert math.isfinite(slope) and math.isfinite(activation.derivative(x)), x
        else:
            assert not activation.built_in or activation == "radial"


NETS = st.lists(st.floats(-25, 25), min_size=3, max_size=3).map(np.array)


@pytest.mark.parametrize("activation", BUILT_IN.values(), ids=str)
@given(net=NETS, error=NETS)
def test_each_declared_form_equals_the_derived_one(activation, net, error):
    assume(net.all())  # the kinks are at 0
    y = activation.function(net)
    assert_close(y, activation.printed(net), 1e-14)
    arguments = (net, y, error) if activation.is_joint else (net, y)
    assert_close(activation.slope(*arguments), activation.derived_slope(*arguments), 1e-13)


@pytest.mark.parametrize("loss", [each for each in LOSSES.values() if each.cancels], ids=str)
@given(net=NETS)
def test_a_loss_cancels_the_slopes_that_it_says(loss, net):
    t = np.array([0.2, 0.7, 0.1])
    net = net / 3  # so that no output saturates
    for activation in loss.cancels:
        y = activation.function(net)
        derived = Formula.of(["t", "y", "net", "slope"], loss.derived_delta(activation))
        assert_close(derived(t, y, net, activation.own_slope(net, y)), t - y)


def test_a_family_is_found_by_its_printed_name():
    net = wired(("x", "y", 1), activation=ns.activations.leaky_relu(0.2))
    assert net["y"].activation == ns.activations.find("leaky_relu(0.2)") != BUILT_IN["leaky_relu"]
    assert net.copy().predict([-1]) == [-0.2]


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
