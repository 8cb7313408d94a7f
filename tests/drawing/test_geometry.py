"""Legibility, checked on the geometry that Graphviz reports rather than on our own."""

import json
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
import pygraphviz
import pytest
from hypothesis import given
from hypothesis import strategies as st

import neurosim as ns
from neurosim.testing import layered_networks, networks, patterns
from tests.helpers import elman


class Node(NamedTuple):
    centre: np.ndarray
    half: np.ndarray
    is_a_circle: bool

    def touches(self, curve):
        if self.is_a_circle:
            return (np.hypot(*(curve - self.centre).T) < self.half[0]).any()
        return (abs(curve - self.centre) < self.half).all(axis=1).any()

    def overlaps(self, other):
        return (abs(self.centre - other.centre) < self.half + other.half - 0.01).all()


def painted(diagram):
    """Each node, and points along each edge with its ends."""
    graph = json.loads(pygraphviz.AGraph(string=diagram.source).draw(format="json", prog="nop2"))
    nodes = {}
    for node in graph["objects"]:
        centre = np.array(node["pos"].split(","), float)
        inches = np.array([node["width"], node["height"]], float)
        nodes[node["name"]] = Node(centre, 72 * inches / 2, node["shape"] == "circle")
    names = list(nodes)
    t = np.linspace(0, 1, 600)[:, None]
    edges = {}
    for edge in graph.get("edges", []):
        a, b, c, d = np.array(next(op["points"] for op in edge["_draw_"] if op["op"] == "b"))
        curve = (1 - t) ** 3 * a + 3 * t * (1 - t) ** 2 * b + 3 * t**2 * (1 - t) * c + t**3 * d
        edges[edge["id"]] = curve, {names[edge["tail"]], names[edge["head"]]}
    return nodes, edges


def assert_clear(diagram):
    """No label lies on a neuron or a label, and no edge runs through any but its own."""
    nodes, edges = painted(diagram)
    nodes = {name: node for name, node in nodes.items() if not name.endswith("frame")}
    for a, b in combinations(nodes, 2):
        assert not nodes[a].overlaps(nodes[b]) or "dots" in a, f"{a} overlaps {b}"
    for edge, (curve, ends) in edges.items():
        for name in nodes.keys() - ends - {"dots"}:
            is_its_label = name == edge.replace("edge", "label")
            assert nodes[name].touches(curve) == is_its_label, f"{edge} and {name}"
    return nodes, edges


def assert_legible(net, diagram, direction="LR"):
    """It is clear, each layer is in its declared order, and every connection runs onward."""
    nodes, _ = assert_clear(diagram)
    flip = np.array([[1, 0], [0, -1]] if direction == "LR" else [[0, 1], [1, 0]])
    place = {n: flip @ nodes[diagram.id(n)].centre for n in net.neurons}
    for first, second in combinations(net.neurons, 2):
        assert place[first][0] != place[second][0] or place[first][1] < place[second][1]
    assert all(place[c.source][0] < place[c.target][0] for c in net.connections)
    return nodes


OPTIONS = st.fixed_dictionaries(
    {
        "labels": st.sampled_from(["auto", "both", "symbols"]),
        "biases": st.sampled_from(["inside", "units"]),
        "direction": st.sampled_from(["LR", "BT"]),
    }
)


@given(networks(max_inputs=4, max_hidden=7) | layered_networks(), OPTIONS)
def test_any_small_network_is_legible(net, options):
    diagram = net.draw(**options)
    nodes = assert_legible(net, diagram, options["direction"])
    if len(net.connections) <= 40:
        assert all(diagram.id(c).replace("edge", "label") in nodes for c in net.connections)


@given(networks(), st.sampled_from(["forward", "backward", "changes"]), st.data())
def test_a_trace_is_legible(net, show, data):
    trace = net.step(*data.draw(patterns(net)), ns.Backprop(0.1))
    assert_legible(net, trace.draw(show=show))


@given(layered_networks(max_layers=2, max_width=3), OPTIONS, st.data())
def test_long_names_are_legible(net, options, data):
    long = ns.Network()
    names = {n: n.name + " wide" * data.draw(st.integers(0, 8)) for n in net.neurons}
    for neuron, name in names.items():
        getattr(long, f"add_{neuron.role}")(name)
    for c in net.connections:
        long.connect(names[c.source], names[c.target], c.weight)
    assert_legible(long, long.draw(**options), options["direction"])


@pytest.mark.parametrize("sizes", [(4, 5, 3), (5, 8), (6, 6), (10, 4), (1, 10, 3), (3, 3, 3, 3, 3)])
def test_the_largest_labelled_layers_are_legible(sizes):
    net = ns.Network.layered(*sizes, seed=0)
    assert_legible(net, net.draw())


def test_a_fully_connected_cascade_is_legible():
    net = ns.Network(seed=0)
    neurons = [net.add_input(), *(net.add_hidden() for _ in range(7)), net.add_output()]
    for source, target in combinations(neurons, 2):
        net.connect(source, target)
    assert_legible(net, net.draw())


def test_all_views_of_a_step_share_one_layout():
    trace = ns.Network.layered(2, 3, 2, seed=0).step([1, 0.5], [1, 0], ns.Backprop(0.5))
    forward = trace.draw(show="forward", digits=3).positions
    assert trace.draw(show="backward", digits=3).positions == forward
    assert trace.draw(show="changes", digits=3).positions == forward


@given(networks(max_hidden=3, ties=True, delays=True), OPTIONS)
def test_loops_and_return_arcs_are_clear_of_labels(net, options):
    diagram = net.draw(**options)
    _, edges = assert_clear(diagram)
    assert all(diagram.id(c) in edges for c in net.connections)


@pytest.mark.parametrize("hidden", [1, 2, 3, 4, 8])
@pytest.mark.parametrize("direction", ["LR", "BT"])
@pytest.mark.parametrize("biases", ["inside", "units"])
def test_an_elman_layer_is_legible_and_past_three_neurons_has_one_loop(hidden, direction, biases):
    net = elman(2, hidden, 1)
    diagram = net.draw(direction=direction, biases=biases)
    nodes, edges = assert_clear(diagram)
    assert ("loop1" in nodes) == (hidden > 3) == (diagram.id(net["Z1", "Z1"]) not in edges)


@pytest.mark.parametrize("hidden", [1, 2])
def test_an_unrolled_network_has_a_column_for_each_step(hidden):
    flat = elman(1, hidden, 1).unroll(3)
    diagram = flat.draw()
    nodes, _ = assert_clear(diagram)
    across = [
        [nodes[diagram.id(n)].centre[0] for n in flat.neurons if n.step == t] for t in (1, 2, 3)
    ]
    assert all(max(earlier) < min(later) for earlier, later in pairwise(across))
