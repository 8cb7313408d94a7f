import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

import neurosim as ns
from neurosim.testing import networks, patterns
from tests.helpers import XOR, assert_close, numbers, wired


@given(networks(), st.data())
def test_each_connection_carries_one_signal_and_one_delta_after_its_sender_is_complete(net, data):
    trace = net.step(*data.draw(patterns(net)), ns.Backprop(0.01))
    pairs = [(c.source.name, c.target.name) for c in net.connections]
    signals, deltas = trace.messages[: len(pairs)], trace.messages[len(pairs) :]
    assert sorted((m.source, m.target) for m in signals if m.kind == "signal") == sorted(pairs)
    assert sorted((m.target, m.source) for m in deltas if m.kind == "delta") == sorted(pairs)
    for messages in (signals, deltas):
        for n, message in enumerate(messages):
            assert message.source not in [later.target for later in messages[n:]]


@given(networks(), st.data())
def test_a_trace_holds_what_the_step_did(net, data):
    before = numbers(net)
    trace = net.step(*data.draw(patterns(net)), ns.Backprop(0.01))
    assert {key: before[key] + trace.change[key] for key in before} == numbers(net)
    assert trace.new_weight == numbers(net)
    for kind, source, target, value in trace.messages:
        if kind == "signal":
            assert value == before[source, target] * trace.output[source]
        else:
            assert value == before[target, source] * trace.delta[source]


def test_a_neuron_waits_for_its_last_message_in_both_directions():
    net = wired(("x", "h", 2), ("x", "y", 1), ("h", "y", 3))
    seen = [(m.target, net["y"].waiting, net["y"].output) for m in net.walk_forward([1])]
    assert seen == [("h", 2, None), ("y", 1, None), ("y", 0, 7)]
    seen = [(m.target, net["x"].delta) for m in net.walk_backward([8])]
    assert seen == [("x", None), ("h", None), ("x", 7)]


def test_backward_twice_gives_the_same_deltas_and_changes_no_weight():
    net = wired(("x", "h", 2), ("h", "y", 3))
    before = numbers(net)
    net.forward([1])
    for _ in range(2):
        net.backward([7])
        assert [neuron.delta for neuron in net.neurons] == [6, 3, 1]
    assert numbers(net) == before


@pytest.mark.parametrize(
    "change",
    [
        lambda net: setattr(net["X1", "Y1"], "weight", 1),
        lambda net: setattr(net["Y1"], "bias", 1),
        lambda net: setattr(net["Y1"], "activation", "tanh"),
        lambda net: net.add_hidden(),
        lambda net: net.initialize(),
        lambda net: net.step([0, 1], [1], ns.Backprop(1)),
        lambda net: net.train(*XOR, ns.Backprop(1), epochs=1),
        lambda net: next(net.walk_forward([1, 1])),
    ],
)
def test_a_change_ends_the_pass(change):
    net = ns.Network.layered(2, 1)
    net.forward([0, 1])
    change(net)
    with pytest.raises(ns.StateError, match="call forward"):
        net.backward([1])
    walk = net.walk_forward([0, 1])
    next(walk)
    change(net)
    with pytest.raises(ns.StateError, match="during this walk"):
        next(walk)


def test_predicting_does_not_disturb_a_pass(engine):
    net = wired(("x", "h", 2), ("h", "y", 3))
    walk = net.walk_forward([1])
    next(walk)
    net.predict([5], engine)
    net.gradients([5], [0], engine=engine)
    assert [message.value for message in walk] == [6]


@pytest.mark.parametrize("engine", ["messages", "matrix", "auto"])
def test_a_users_scalar_activation_trains_like_the_built_in(engine):
    mine = ns.Activation("mine", math.tanh, lambda net: 1 / math.cosh(net) ** 2)
    nets = [ns.Network.layered(2, 3, 1, activation=each, seed=0) for each in (mine, "tanh")]
    for net in nets:
        net.train(*XOR, ns.Backprop(0.1), epochs=5, engine=engine)
    assert_close(*map(numbers, nets))


def test_a_step_that_overflows_changes_nothing():
    net = wired(("x", "y", 1))
    with pytest.raises(ns.DivergenceError):
        net.step([1e200], [0], ns.Backprop(1))
    assert (numbers(net), net.last_rule) == ({("x", "y"): 1, "y": 0}, None)
