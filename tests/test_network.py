"""A state machine that rewires, renames, edits, trains, copies, saves and is interrupted.

One network trains on changing engines, is copied and reloaded, and meets Ctrl-C. Its twin stays
in memory on the message engine. They must never differ.
"""

import math
import pickle

import networkx as nx
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

import neurosim as ns
from neurosim.engines.choice import ENGINES
from tests.helpers import (
    GENERIC,
    XOR,
    assert_close,
    assert_whole,
    everything,
    is_interrupted,
    numbers,
)

WHEN = st.none() | st.integers(0, 600)  # the instruction before which Ctrl-C comes
PICK = st.integers(0, 1000)
SMOOTH = st.sampled_from(["sigmoid", "tanh", "bipolar_sigmoid"])
RULES = st.sampled_from(
    [ns.Backprop(0.1), ns.Backprop(0.1, 0.5, 0.01), ns.Adam(0.01, epsilon=1e-4)]
)


class Twins(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.nets = [ns.Network.layered(2, 2, 1, seed=0) for _ in range(2)]

    def edit_both(self, edit, when):
        """The twin gets the edit only if the interrupted network did."""
        net, twin = self.nets
        before = everything(net)
        stopped = is_interrupted(lambda: edit(net), math.inf if when is None else when)
        if not stopped or everything(net) != before:
            edit(twin)

    @rule(activation=SMOOTH, when=WHEN)
    def add(self, activation, when):
        self.edit_both(lambda net: net.add_hidden(activation=activation), when)

    @rule(a=PICK, b=PICK, when=WHEN)
    def connect_or_disconnect(self, a, b, when):
        net = self.nets[0]
        later = net.hidden + net.outputs
        source = net.neurons[a % len(net.neurons)].name
        target = later[b % len(later)].name
        if (source, target) in net:
            self.edit_both(lambda net: net.disconnect(source, target), when)
        elif nx.has_path(net.graph, target, source):
            with pytest.raises(ns.WiringError):
                net.connect(source, target)
        else:
            self.edit_both(lambda net: net.connect(source, target), when)

    @rule(when=WHEN)
    def feed_every_loose_neuron(self, when):
        loose = [n.name for n in self.nets[0].hidden if not n.incoming]
        self.edit_both(lambda net: net.connect_all(net.inputs, loose), when)

    @rule(n=PICK, name=st.sampled_from(["a", "b", "Z1", "Z3", "X1"]), when=WHEN)
    def rename(self, n, name, when):
        if name not in self.nets[0]:
            old = self.nets[0].neurons[n % len(self.nets[0].neurons)].name
            self.edit_both(lambda net: setattr(net[old], "name", name), when)

    @precondition(lambda self: self.nets[0].hidden)
    @rule(n=PICK, activation=st.none() | SMOOTH, when=WHEN)
    def remove_or_change(self, n, activation, when):
        name = self.nets[0].hidden[n % len(self.nets[0].hidden)].name
        if activation:
            self.edit_both(lambda net: setattr(net[name], "activation", activation), when)
        else:
            self.edit_both(lambda net: net.remove(name), when)

    @precondition(lambda self: self.nets[0].connections)
    @rule(n=PICK, weight=GENERIC, frozen=st.booleans())
    def edit(self, n, weight, frozen):
        for net in self.nets:
            connection = net.connections[n % len(net.connections)]
            connection.weight = weight
            connection.frozen = frozen

    @rule(rule=RULES, engine=st.sampled_from(ENGINES), batch=st.sampled_from([1, 3]), when=WHEN)
    def train(self, rule, engine, batch, when):
        def train(net):
            name = engine if net is self.nets[0] else "messages"
            net.train(*XOR, rule, epochs=2, batch_size=batch, shuffle=True, engine=name)

        self.edit_both(train, None if when is None else 15 * when)  # training takes longer

    @rule()
    def pickle(self):
        self.nets[0] = pickle.loads(pickle.dumps(self.nets[0].copy()))

    @rule()
    def save(self):
        self.nets[0].save("net.json")
        self.nets[0] = ns.load("net.json")

    @invariant()
    def twins_and_graph_agree(self):
        net, twin = self.nets
        assert_close(numbers(net), numbers(twin))
        assert [n.name for n in net.neurons] == [n.name for n in twin.neurons]
        assert_whole(net)
        for engine in ENGINES:
            assert_close(net.predict([1, -1], engine), twin.forward([1, -1]))


TestTwins = Twins.TestCase
TestTwins.settings = settings(stateful_step_count=25)


@pytest.mark.parametrize("kind", [ns.Network, ns.Neuron, ns.Connection, ns.Trace, ns.History])
def test_every_public_member_is_documented(kind):
    for name, member in vars(kind).items():
        if name.startswith("_"):
            continue
        if isinstance(member, property):  # Napoleon would take what is before a colon for a type
            assert ":" not in member.__doc__.splitlines()[0], name
        elif isinstance(member, classmethod) or callable(member):
            assert member.__doc__, name
        else:
            assert f" {name}: " in kind.__doc__, name
