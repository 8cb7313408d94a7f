"""Every engine against the message engine, and against mathematics done another way."""

import math
from functools import partial

import numpy as np
import pytest
from hypothesis import assume, given, reject
from hypothesis import strategies as st

import neurosim as ns
from neurosim.formulas.activations import BUILT_IN
from neurosim.formulas.learning import learning_of
from neurosim.testing import datasets, layered_networks, networks, patterns, separable_datasets
from tests.helpers import GENERIC, assert_close, numbers

# Two radial neurons in a row can overflow.
SMOOTH = [name for name, f in BUILT_IN.items() if not (f.levels or f.is_joint or f == "radial")]
ANY = networks(activations=SMOOTH, output_activations=(*SMOOTH, "softmax"), values=GENERIC)
PROBABLE = networks(output_activations=("sigmoid", "softmax"), values=GENERIC)
STEPS = ("step", "bipolar_step", ns.activations.ternary_step(0.25))
SIZES = st.sampled_from(["squared", "sum_squared", "mean_squared", "absolute"])
LOSSES = st.tuples(ANY, SIZES) | st.tuples(PROBABLE, st.just("cross_entropy"))
RULES = {
    "perceptron": (ns.Perceptron(0.5), networks(activations=STEPS)),
    "fausett": (ns.Perceptron(1, "target"), networks(activations=STEPS[1:])),
    "delta": (ns.DeltaRule(0.02), ANY),
    "backprop": (ns.Backprop(0.02), ANY),
    "decay": (ns.Backprop(0.02, weight_decay=0.1), ANY),
    "momentum": (ns.Backprop(0.01, momentum=0.8, weight_decay=0.1), ANY),
    "cross_entropy": (ns.Backprop(0.05, loss="cross_entropy"), PROBABLE),
    "mean_squared": (ns.Backprop(0.02, loss="mean_squared"), ANY),
    "rprop": (ns.Rprop(0.01), ANY),
    "adam": (ns.Adam(0.01, weight_decay=0.01), ANY),
}


def freeze_hidden(net):
    for neuron in net.hidden:
        neuron.bias_frozen = True
        for connection in neuron.incoming:
            connection.frozen = True


@given(ANY | networks(activations=STEPS), st.data())
def test_outputs_are_those_of_the_networks_own_neurons(engine, net, data):
    inputs, _ = data.draw(datasets(net, max_rows=20))
    assert_close(net.predict(inputs, engine), [net.forward(x) for x in inputs])


@given(LOSSES, st.data())
def test_gradients_are_the_deltas_times_the_signals(engine, case, data):
    net, loss = case
    x, target = data.draw(patterns(net, values=GENERIC))
    net.forward(x)
    net.backward(target, loss)
    expected = {n.name: -n.delta for n in net.hidden + net.outputs}
    for c in net.connections:
        expected[c.source.name, c.target.name] = -c.target.delta * c.source.output
    assert_close(net.gradients(x, target, loss, engine), expected)


@pytest.mark.parametrize("engine", ["matrix", "compiled"])
@given(networks(activations=("relu", "linear")), st.data())
def test_gradients_agree_at_a_relus_kink(engine, net, data):
    x, target = data.draw(patterns(net))
    expected = net.gradients(x, target, engine="messages")
    assert_close(net.gradients(x, target, engine=engine), expected)


def loss_of(net, x, t, loss):
    y = net.predict(x, "matrix")
    if loss == "squared":
        return ((t - y) ** 2).sum() / 2
    if loss == "sum_squared":
        return ((t - y) ** 2).sum()
    if loss == "mean_squared":
        return ((t - y) ** 2).mean()
    if loss == "absolute":
        return abs(t - y).sum()
    if net.outputs[0].activation == "softmax":
        return -(t * np.log(y)).sum()
    return -(t * np.log(y) + (1 - t) * np.log1p(-y)).sum()


def assert_is_the_slope(gradient, loss, assign, value):
    """Of `loss()`, as `assign` moves a number a little to each side of its value."""
    assign(value + 1e-6)
    above = loss()
    assign(value - 1e-6)
    below = loss()
    assign(value)
    assert gradient == pytest.approx((above - below) / 2e-6, rel=1e-5, abs=1e-6)


def assert_are_the_slopes(gradients, loss, net):
    values = numbers(net)
    for key, gradient in gradients.items():
        attribute = "bias" if isinstance(key, str) else "weight"
        assert_is_the_slope(gradient, loss, partial(setattr, net[key], attribute), values[key])


@given(LOSSES, st.data())
def test_gradients_match_numerical_differentiation(engine, case, data):
    net, loss = case
    x, target = data.draw(patterns(net, values=GENERIC))
    assume(loss != "absolute" or abs(target - net.predict(x, "matrix")).min() > 1e-3)  # its kink
    gradients = net.gradients(x, target, loss, engine)
    assert_are_the_slopes(gradients, lambda: loss_of(net, x, target, loss), net)


def make_weights_unequal(net):
    """Equal values can cancel, and leave the sign of Rprop's gradient to rounding."""
    for n, connection in enumerate(net.connections):
        connection.weight += n / 997


def drawn_lesson(name, data):
    rule, strategy = RULES[name]
    net = data.draw(strategy)
    if not learning_of(rule).backpropagates:
        freeze_hidden(net)
    if name == "rprop":
        make_weights_unequal(net)
    values = {} if isinstance(rule, ns.Perceptron) else {"values": GENERIC}
    inputs, targets = data.draw(datasets(net, max_rows=4, **values))
    return net, rule, inputs, targets


def errors_of(net, *lesson, **settings):
    try:
        return net.train(*lesson, **settings).errors
    except ns.DivergenceError:
        reject()


@pytest.mark.parametrize("name", RULES)
@given(data=st.data())
def test_training_equals_single_steps(engine, name, data):
    net, rule, inputs, targets = drawn_lesson(name, data)
    other = net.copy()
    errors = errors_of(net, inputs, targets, rule, epochs=1, batch_size=1, engine=engine)
    traces = [other.step(x, target, rule) for x, target in zip(inputs, targets, strict=True)]
    assert_close(errors, [sum(trace.error for trace in traces)])
    assert_close(numbers(net), numbers(other))


@pytest.mark.parametrize("name", RULES)
@pytest.mark.parametrize("engine", ["matrix", "compiled"])
@given(data=st.data())
def test_training_agrees_with_the_message_engine(engine, name, data):
    net, rule, inputs, targets = drawn_lesson(name, data)
    other = net.copy()
    settings = {
        "epochs": 2,
        "batch_size": data.draw(st.sampled_from([None, 1, 2, "all"])),
        "reduction": data.draw(st.sampled_from(["mean", "sum"])),
        "shuffle": data.draw(st.booleans()),
    }
    expected = errors_of(other, inputs, targets, rule, **settings, engine="messages")
    assert_close(net.train(inputs, targets, rule, **settings, engine=engine).errors, expected)
    assert_close(numbers(net), numbers(other))


@pytest.mark.parametrize("engine", ["matrix", "compiled"])
@pytest.mark.parametrize("batch_size", [1, 5, 37])
@pytest.mark.parametrize("density", [1, 0.7, 0.1])
@pytest.mark.parametrize("rule", [ns.Backprop(0.05), ns.Adam(0.01, weight_decay=0.01)], ids=repr)
def test_wide_networks_agree(engine, rule, density, batch_size):
    random = np.random.default_rng(0)
    net = ns.Network.layered(21, 18, 9, 6, activation="tanh", output_activation="softmax", seed=0)
    for connection in net.connections:
        connection.frozen = bool(random.random() < 0.02)
        if random.random() > density:
            net.remove(connection)
    inputs = random.normal(size=(41, 21))
    targets = np.eye(6)[random.integers(6, size=41)]
    other = net.copy()
    net.train(inputs, targets, rule, 2, batch_size=batch_size, engine=engine)
    other.train(inputs, targets, rule, 2, batch_size=batch_size, engine="messages")
    assert_close(numbers(net), numbers(other))
    assert_close(net.predict(inputs, engine), other.predict(inputs, "messages"))


@given(layered_networks(min_layers=2, max_layers=2), st.data())
def test_a_step_is_the_textbooks_matrix_formulas(engine, net, data):
    x, t = data.draw(patterns(net))
    (v, w), (v0, w0) = net.to_matrices()
    z = 1 / (1 + np.exp(-(v @ x + v0)))
    y = 1 / (1 + np.exp(-(w @ z + w0)))
    delta_k = (t - y) * y * (1 - y)
    delta_j = (w.T @ delta_k) * z * (1 - z)
    net.train([x], [t], ns.Backprop(0.3), epochs=1, engine=engine)
    weights, biases = net.to_matrices()
    assert_close(weights[0], v + 0.3 * np.outer(delta_j, x))
    assert_close(weights[1], w + 0.3 * np.outer(delta_k, z))
    assert_close(biases[0], v0 + 0.3 * delta_j)
    assert_close(biases[1], w0 + 0.3 * delta_k)


@given(separable_datasets())
def test_the_perceptron_converges_within_novikoffs_bound(engine, data):
    size = data.inputs.shape[1]
    net = ns.Network.from_matrices([np.zeros((1, size))], [[0]], activation="bipolar_step")
    bound = ((data.inputs**2).sum(axis=1).max() + 1) / data.margin**2
    epochs = math.ceil(bound) + 1
    history = net.train(data.inputs, data.targets, ns.Perceptron(), epochs, engine=engine)
    assert history.converged
    assert sum(history.errors) / 4 <= bound * (1 + 1e-12)  # a bipolar mistake adds 4 to E
    assert (net.predict(data.inputs, engine) == data.targets).all()


@given(ANY, st.data())
def test_the_order_of_wiring_does_not_matter(engine, net, data):
    other = ns.Network()
    for n in net.outputs + data.draw(st.permutations(net.hidden)):
        add = other.add_output if n.role == "output" else other.add_hidden
        add(n.name, n.activation, n.bias, bias_frozen=n.bias_frozen)
    for n in net.inputs:
        other.add_input(n.name)
    for c in data.draw(st.permutations(net.connections)):
        other.connect(c.source.name, c.target.name, c.weight, frozen=c.frozen)
    inputs, targets = data.draw(datasets(net, values=GENERIC))
    for each in (net, other):
        errors_of(each, inputs, targets, ns.Backprop(0.01), epochs=1, engine=engine)
    assert_close(numbers(other), numbers(net))


@given(ANY, st.sampled_from(["momentum", "rprop", "adam"]), st.sampled_from([1, 3]), st.data())
def test_frozen_values_never_change(engine, net, name, batch_size, data):
    frozen = [(c.source.name, c.target.name) for c in net.connections if c.frozen]
    frozen += [n.name for n in net.hidden + net.outputs if n.bias_frozen]
    before = numbers(net)
    inputs, targets = data.draw(datasets(net))
    rule, _ = RULES[name]
    errors_of(net, inputs, targets, rule, epochs=1, batch_size=batch_size, engine=engine)
    after = numbers(net)
    assert [after[key] for key in frozen] == [before[key] for key in frozen]
