import copy
import itertools
import math
import pickle
import random

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import neurosim as ns
from neurosim.model import wiring
from tests.helpers import XOR, assert_whole, chain, everything, numbers, wired


def test_names_count_up_by_role_and_skip_those_taken():
    net = ns.Network()
    made = [net.add_input(), net.add_output(), net.add_hidden("Z2"), net.add_hidden()]
    assert [neuron.name for neuron in made] == ["X1", "Y1", "Z2", "Z3"]
    assert net.neurons == made
    assert net.hidden == made[2:]


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda net: net.add_input(""), "empty"),
        (lambda net: net.add_input("x"), "taken"),
        (lambda net: net.add_input("a\nb"), "control character"),
        (lambda net: net.add_input(3), "must be text"),
        (lambda net: net.add_hidden(activation="sigmod"), "no activation 'sigmod'"),
        (lambda net: net.add_hidden(activation="softmax"), "only outputs"),
        (lambda net: net.add_hidden(bias=math.nan), "finite"),
        (lambda net: net.connect("y", "h"), "y -> h: it would close the cycle h -> y -> h"),
        (lambda net: net.connect("h", "h"), "cycle h -> h"),
        (lambda net: net.connect("h", "x"), "input receives nothing"),
        (lambda net: net.connect("x", "h"), "already connected"),
        (lambda net: net.connect("x", "y", "1"), "must be a number"),
        (lambda net: net.connect("x", "y", 10**400), "finite"),
        (lambda net: net.connect("x", "yy"), "no neuron 'yy'"),
        (lambda net: net.connect(ns.Network().add_input("x"), "y"), "another network"),
        (lambda net: net.connect_all(["x"], ["y", "h"]), "already connected"),
        (lambda net: net.disconnect("x", "y"), "no connection x -> y"),
        (lambda net: setattr(net["x", "h"], "weight", math.inf), "x -> h must be a finite"),
        (lambda net: setattr(net["x", "h"], "frozen", "no"), "True or False"),
        (lambda net: setattr(net["x"], "bias", 1), "is an input"),
        (lambda net: net.graph.add_edge("x", "y"), "through net.graph"),
        (lambda net: net.graph.remove_node("h"), "through net.graph"),
        (lambda net: net.graph["x"]["h"].pop("weight"), "through net.graph"),
        (lambda net: net.initialize("glorot"), "xavier"),
    ],
)
def test_bad_building_is_refused_and_changes_nothing(action, message):
    net = wired(("x", "h", 1), ("h", "y", 1))
    before = pickle.dumps(net)
    with pytest.raises(ns.NeurosimError, match=message):
        action(net)
    assert pickle.dumps(net) == before
    assert list(net.graph.edges) == [("x", "h"), ("h", "y")]


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)), unique=True, min_size=10))
def test_exactly_the_cycles_are_refused(pairs):
    net = ns.Network()
    graph = nx.empty_graph(8, nx.DiGraph)
    neurons = [net.add_hidden() for _ in graph]
    for a, b in pairs:
        if nx.has_path(graph, b, a):
            with pytest.raises(ns.WiringError, match="cycle") as caught:
                net.connect(neurons[a], neurons[b])
            cycle = str(caught.value).split("cycle ")[1].split(" -> ")
            assert nx.is_path(net.graph, cycle[:-1])
        else:
            net.connect(neurons[a], neurons[b])
            graph.add_edge(a, b)
        assert all(c.source._rank < c.target._rank for c in net.connections)


def test_a_long_cycle_is_named_by_its_ends():
    with pytest.raises(ns.WiringError, match=r"h4 -> h5 -> \.\.\. -> h14 -> .* -> h17 -> h0,"):
        chain(20).connect("h17", "h0")


def test_neurons_can_be_squeezed_into_one_gap_without_end():
    net = wired(("x", "y", 1))
    last = net["x"]
    for _ in range(300):
        new = net.add_hidden(activation="linear", bias=0)
        net.connect(last, new, 1)
        net.connect(new, "y", 1)
        last = new
    assert net.forward([1]) == [301]


def test_a_chain_can_be_wired_in_any_order():
    net = ns.Network()
    links = [net.add_hidden(activation="linear", bias=0) for _ in range(3000)]
    random.Random(0).shuffle(links)
    links = [net.add_input(), *links, net.add_output(activation="linear", bias=0)]
    for n in random.Random(1).sample(range(3001), 3001):
        net.connect(links[n], links[n + 1], 1)
    assert net.forward([2]) == [2]


def test_what_is_removed_raises_when_used():
    net = wired(("x", "h", 1), ("h", "y", 1), ("x", "y", 2))
    neuron, connection = net["h"], net["x", "h"]
    net.remove(neuron)
    net.add_hidden("h")
    for use in (
        lambda: neuron.bias,
        lambda: neuron.incoming,
        lambda: connection.weight,
        lambda: setattr(connection, "frozen", True),
        lambda: net.connect(neuron, "y"),
        lambda: net.remove(connection),
    ):
        with pytest.raises(ns.StateError, match="was removed"):
            use()
    assert net.forward([1]) == [2]
    assert repr(connection) == "Connection(x -> h, removed)"
    assert neuron not in net
    assert ("x", "y") in net


def test_the_graph_is_live_and_its_copies_are_plain():
    net = wired(("x", "h", 1), ("h", "y", 2))
    graph = net.graph
    assert type(graph) is nx.DiGraph
    copies = [graph.copy(), graph.reverse().reverse(), nx.DiGraph(graph), copy.deepcopy(graph)]
    graph["x"]["h"]["weight"] = 5
    net.connect("x", "y", 1)
    assert net["x", "h"].weight == 5
    assert nx.dag_longest_path_length(graph) == 7
    assert [each["x"]["h"]["weight"] for each in copies] == [1, 1, 1, 1]
    copies[0].add_edge("y", "x", colour="red")
    nx.write_graphml(graph, "net.graphml")
    assert nx.read_graphml("net.graphml")["x"]["h"]["weight"] == 5


def test_a_seed_gives_the_same_small_weights():
    first, again, other = (numbers(ns.Network.layered(3, 4, 2, seed=s)) for s in (1, 1, 2))
    assert first == again != other
    assert all(0 < abs(value) <= 0.5 for value in first.values())


def test_initialisers_have_their_published_scales():
    def first_layer(init, *sizes):
        weights, biases = ns.Network.layered(*sizes, init=init, seed=0).to_matrices()
        return weights[0], biases[0]

    assert first_layer("he", 200, 50, 1)[0].std() == pytest.approx(0.1, rel=0.03)
    assert abs(first_layer("xavier", 100, 50, 1)[0]).max() == pytest.approx(0.2, rel=0.01)
    weights, biases = first_layer("nguyen_widrow", 2, 4, 1)
    assert np.linalg.norm(weights, axis=1) == pytest.approx([1.4] * 4)
    assert abs(biases).max() <= 1.4


def test_initialising_leaves_frozen_weights():
    net = wired(("x", "h", 7), ("h", "y", 7))
    net["x", "h"].frozen = True
    net.initialize()
    assert [c.weight == 7 for c in net.connections] == [True, False]


def test_outputs_are_linear_after_a_relu():
    assert ns.Network.layered(2, 3, 1, activation="relu")["Y1"].activation == "linear"
    assert ns.Network.layered(2, 3, 1, activation="tanh")["Y1"].activation == "tanh"


@pytest.mark.parametrize("rows", ["receivers", "senders"])
def test_matrices_go_in_and_come_out_the_same(rows):
    weights = [np.arange(6.0).reshape(3, 2), np.array([[7.0, 8, 9]])]
    if rows == "senders":
        weights = [matrix.T for matrix in weights]
    net = ns.Network.from_matrices(weights, [[1, 2, 3], [4]], activation="tanh", rows=rows)
    assert (net["X1", "Z3"].weight, net["Z2"].bias) == (4, 2)
    np.testing.assert_equal(net.to_matrices(rows), (weights, [[1, 2, 3], [4]]))


def test_pruned_connections_are_zeros_but_skip_connections_are_refused():
    net = ns.Network.layered(1, 1, 2, 1)
    net.disconnect("Z1", "Z3")
    assert net.to_matrices()[0][1][1, 0] == 0
    net.connect("X1", "Y1")
    with pytest.raises(ns.WiringError, match="X1 -> Y1 skips a layer"):
        net.to_matrices()


def test_matrices_that_do_not_chain_are_refused():
    with pytest.raises(ValueError, match="rows='receivers' right"):
        ns.Network.from_matrices([np.ones((2, 3)), np.ones((3, 1))], activation="tanh")


def test_a_network_past_the_limit_is_refused(monkeypatch):
    with pytest.raises(ns.TooLargeError, match="10,000,000"):
        ns.Network.layered(10_000, 10_000)
    monkeypatch.setattr(wiring, "MAX_CONNECTIONS", 2)
    net = wired(("x", "h", 1), ("h", "y", 1))
    with pytest.raises(ns.TooLargeError):
        net.connect("x", "y")


def test_default_names_are_the_first_free_past_the_count():
    net = ns.Network()
    chooser = random.Random(0)
    for _ in range(3000):
        taken = {neuron.name for neuron in net.hidden}
        if taken and chooser.random() < 0.45:
            net.remove(chooser.choice(sorted(taken)))
        else:
            free = (f"Z{n}" for n in itertools.count(len(taken) + 1) if f"Z{n}" not in taken)
            assert net.add_hidden().name == next(free)


def test_a_renamed_neuron_keeps_its_place_and_its_connections():
    net = wired(("x1", "h", 1), ("x2", "h", 10), ("h", "y", 2))
    neuron = net["x1"]
    neuron.name = "first"
    net["h"].name = "middle"
    assert [n.name for n in net.neurons] == ["first", "middle", "x2", "y"]
    assert net["first"] is neuron and "x1" not in net
    assert net.predict([1, 0]) == net.predict({"x2": 0, "first": 1}) == [2]
    assert net.graph["first"]["middle"]["weight"] == 1
    assert_whole(net)
    for name, cause in (("y", "taken"), ("", "empty"), (3, "text")):
        with pytest.raises(ns.InvalidValueError, match=cause):
            neuron.name = name


def test_the_users_own_attributes_are_kept_and_plain_ones_are_saved():
    net = wired(("x", "y", 1))
    marker = {1, 2}
    nx.set_node_attributes(net.graph, 1, "layer")
    net.graph.nodes["x"].update(pos=np.array([0.5, 1]), label="in", column=3, marker=marker)
    net.graph["x"]["y"]["colour"] = "red"
    net.graph.graph["title"] = "Mine"
    net["x", "y"].frozen = True
    net["x"].name = "x0"
    net.save("net.json")
    copies = net.copy(), pickle.loads(pickle.dumps(net)), ns.Network.from_networkx(net.graph)
    for other in (ns.load("net.json"), ns.Network.from_networkx(net.to_networkx()), *copies):
        node = other.graph.nodes["x0"]
        assert (node["layer"], node["label"], node["column"]) == (1, "in", 3)
        assert list(node["pos"]) == [0.5, 1]
        assert dict(other.graph["x0"]["y"]) == {"weight": 1, "frozen": True, "colour": "red"}
        assert other.graph.graph == {"title": "Mine"}
        assert other["x0"].coding is None
    assert "marker" not in ns.load("net.json").graph.nodes["x0"]
    assert copies[0].graph.nodes["x0"]["marker"] == marker
    assert copies[0].graph.nodes["x0"]["marker"] is not marker
    del net.graph["x0"]["y"]["colour"]
    assert "colour" not in net.graph["x0"]["y"]


@pytest.mark.parametrize(
    "copier", [copy.copy, copy.deepcopy, lambda g: pickle.loads(pickle.dumps(g))]
)
def test_a_copy_of_the_graph_takes_any_change(copier):
    net = wired(("x", "y", 1))
    graph = copier(net.graph)
    graph.add_edge("y", "x")
    graph["x"]["y"]["weight"] = 9
    assert list(net.graph.edges(data="weight")) == [("x", "y", 1)]


def test_the_default_weights_of_a_small_network_are_those_of_release_one():
    assert numbers(ns.Network.layered(1, 1, seed=0)) == {
        ("X1", "Y1"): -0.4590264760638053,
        "Y1": -0.2302132862361297,
    }
    default, small = (ns.Network.layered(24, 24, 3, init=i, seed=1) for i in ("auto", "small"))
    assert numbers(default) == numbers(small)


def wide_by_hand(connect):
    net = ns.Network(seed=0)
    connect(net, [net.add_input() for _ in range(784)], [net.add_output() for _ in range(20)])
    return net


@pytest.mark.parametrize(
    "make",
    [
        lambda: ns.Network.layered(784, 20, seed=0),
        lambda: wide_by_hand(ns.Network.connect_all),
        lambda: wide_by_hand(lambda net, xs, ys: [net.connect(x, y) for x in xs for y in ys]),
        lambda: ns.Network.from_networkx(nx.DiGraph(itertools.product(range(784), "abcd")), seed=0),
    ],
)
def test_a_wide_layer_does_not_start_saturated(make):
    outputs = make().predict(np.random.default_rng(0).normal(size=(50, 784)))
    assert np.mean(abs(outputs - 0.5) > 0.49) < 0.2  # with weights up to 0.5, it is 0.57


def test_the_slots_of_what_was_removed_are_used_again():
    net = ns.Network.layered(2, 2, 1, seed=0)
    net.train(*XOR, ns.Adam(), epochs=2)
    twin = net.copy()
    for _ in range(2000):
        neuron = net.add_hidden(bias=0)
        net.connect("X1", neuron, 1)
        net.remove(neuron)
    assert len(net._wiring.storage.values) < 1100
    for each in (net, twin):
        each.connect("X1", "Y1", 0.5)
        each.train(*XOR, ns.Adam(), epochs=2)
    assert everything(net) == everything(twin)


@pytest.mark.parametrize("copier", [copy.copy, copy.deepcopy, pickle.dumps])
@pytest.mark.parametrize("key", ["Y1", ("X1", "Y1")])
def test_a_part_is_not_copied_without_its_network(copier, key):
    with pytest.raises(ns.NeurosimError, match="copy its network"):
        copier(ns.Network.layered(1, 1)[key])
