"""A state machine that rewires, edits, trains, copies and saves in any order.

One network trains on changing engines and is copied and reloaded. Its twin stays in memory on
the message engine. They must never differ.
"""

import pickle

import networkx as nx
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

import neurosim as ns
from neurosim.engines.choice import ENGINES
from tests.helpers import GENERIC, XOR, assert_close, numbers

PICK = st.integers(0, 1000)
SMOOTH = st.sampled_from(["sigmoid", "tanh", "bipolar_sigmoid"])
RULES = st.sampled_from(
    [ns.Backprop(0.1), ns.Backprop(0.1, 0.5, 0.01), ns.Adam(0.01, epsilon=1e-4)]
)


class Twins(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.nets = [ns.Network.layered(2, 2, 1, seed=0) for _ in range(2)]

    @rule(activation=SMOOTH)
    def add(self, activation):
        for net in self.nets:
            net.add_hidden(activation=activation)

    @rule(a=PICK, b=PICK)
    def connect_or_disconnect(self, a, b):
        for net in self.nets:
            later = net.hidden + net.outputs
            source, target = net.neurons[a % len(net.neurons)].name, later[b % len(later)].name
            if (source, target) in net:
                net.disconnect(source, target)
            elif nx.has_path(net.graph, target, source):
                with pytest.raises(ns.WiringError):
                    net.connect(source, target)
            else:
                net.connect(source, target)

    @precondition(lambda self: self.nets[0].hidden)
    @rule(n=PICK, activation=st.none() | SMOOTH)
    def remove_or_change(self, n, activation):
        for net in self.nets:
            neuron = net.hidden[n % len(net.hidden)]
            if activation:
                neuron.activation = activation
            else:
                net.remove(neuron)

    @precondition(lambda self: self.nets[0].connections)
    @rule(n=PICK, weight=GENERIC, frozen=st.booleans())
    def edit(self, n, weight, frozen):
        for net in self.nets:
            connection = net.connections[n % len(net.connections)]
            connection.weight, connection.frozen = weight, frozen

    @rule(rule=RULES, engine=st.sampled_from(ENGINES), batch=st.sampled_from([1, 3]))
    def train(self, rule, engine, batch):
        for net, name in zip(self.nets, (engine, "messages"), strict=True):
            net.train(*XOR, rule, epochs=2, batch_size=batch, shuffle=True, engine=name)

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
        edges = {(a, b): weight for a, b, weight in net.graph.edges(data="weight")}
        assert edges == {key: w for key, w in numbers(net).items() if isinstance(key, tuple)}


TestTwins = Twins.TestCase
TestTwins.settings = settings(stateful_step_count=25)
