import math
import pickle

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import neurosim as ns
from neurosim.testing import datasets, networks
from neurosim.testing.strategies import DIFFERENTIABLE
from tests.engines.test_agreement import ANY, STEPS
from tests.helpers import ROOT, assert_close, birds, everything, wired, write_table


def through_graphml(net):
    nx.write_graphml(net.to_networkx(), "net.graphml")
    return ns.Network.from_networkx(nx.read_graphml("net.graphml"))


@given(ANY | networks(activations=STEPS))
def test_the_trip_through_graphml_is_lossless(net):
    assert through_graphml(net).__getstate__() == net.__getstate__()


@pytest.mark.parametrize("target", ["kind", "mass"])
def test_codings_and_the_optimiser_survive_graphml(target):
    net = ns.fit(write_table(birds()), target, epochs=2).net
    assert through_graphml(net).__getstate__() == net.__getstate__()


def test_the_live_graph_and_its_copies_are_the_same_network():
    net = ns.fit(write_table(birds()), "mass", hidden=3, epochs=2).net
    net["Z1"].activation = ns.activations.ternary_step(0.2)
    net["Z2"].activation = ns.Activation("swish", lambda net: net / (1 + np.exp(-net)))
    net.inputs[0].name = "renamed"  # which networkx moves to the end
    nx.write_graphml(net.graph, "live.graphml")
    expected = ns.predict_table(net, "birds.csv")["mass"]
    for graph in (net.graph, net.graph.copy(), nx.read_graphml("live.graphml")):
        other = ns.Network.from_networkx(graph)
        assert repr(other.neurons) == repr(net.neurons)
        assert_close(ns.predict_table(other, "birds.csv")["mass"], expected)
    assert repr(ns.Network.from_networkx(net.graph).connections) == repr(net.connections)


def test_the_order_of_the_inputs_survives_networkx():
    net = ns.Network.layered(12, 30, 1, seed=0)
    for graph in (net.graph, net.to_networkx()):
        part = ns.Network.from_networkx(graph.subgraph([n.name for n in net.inputs] + ["Z1"]))
        assert [n.name for n in part.inputs] == [n.name for n in net.inputs]
    relabelled = nx.relabel_nodes(net.to_networkx(), {"X1": "first"}, copy=False)
    assert_close(ns.Network.from_networkx(relabelled).predict(range(12)), net.predict(range(12)))


def test_graphmls_defaults_are_used():
    graph = nx.DiGraph(["ab", "bc"], edge_default={"weight": 2.0})
    graph.graph["node_default"] = {"bias": 1.0, "activation": "linear"}
    graph["b"]["c"]["weight"] = 3.0
    graph.nodes["c"].update(bias=0.0, activation="relu")
    nx.write_graphml(graph, "net.graphml")
    assert ns.Network.from_networkx(nx.read_graphml("net.graphml")).predict([1]) == [9]


def test_graphml_of_release_one_opens_whole():
    """Both files were written by release 0.1.0. Never write them again."""
    own = [ns.Activation("sine", math.sin, math.cos)]
    graph = nx.read_graphml(ROOT / "tests/formats/version-1.graphml")
    saved = ns.load(ROOT / "tests/formats/version-1.json", own)
    assert everything(ns.Network.from_networkx(graph, activations=own)) == everything(saved)


def test_any_plain_dag_becomes_a_network():
    graph = nx.DiGraph([(0, (1, "a")), ((1, "a"), 2), (0, 2, {"weight": 3, "colour": "red"})])
    net = ns.Network.from_networkx(graph, activation="tanh", seed=0)
    assert [(n.name, n.role) for n in net.neurons] == [
        ("0", "input"),
        ("(1, 'a')", "hidden"),
        ("2", "output"),
    ]
    assert (net["0", "2"].weight, net["2"].activation) == (3, "tanh")
    with pytest.raises(ns.WiringError, match="cycle"):
        ns.Network.from_networkx(nx.DiGraph([(0, 1), (1, 2), (2, 1)]))
    with pytest.raises(TypeError, match="directed"):
        ns.Network.from_networkx(nx.path_graph(3))


def test_a_value_that_is_given_once_serves_its_whole_tie():
    graph = nx.DiGraph([("x", "a", {"tie": 1}), ("x", "b", {"tie": 1, "weight": 3})])
    graph.nodes["a"].update(tie=2)
    graph.nodes["b"].update(tie=2, bias=4)
    net = ns.Network.from_networkx(graph, activation="linear")
    assert net.predict([10]).tolist() == [34, 34]


def test_a_graphs_activations_are_supplied_as_a_files_are():
    sine = ns.Activation("sine", math.sin, math.cos)
    graph = wired(("x", "y", 1), activation=sine).to_networkx()
    assert ns.Network.from_networkx(graph, activations=sine).predict([1]) == [math.sin(1)]
    with pytest.raises(TypeError, match="must be a list of Activation objects"):
        ns.Network.from_networkx(graph, activations=["sine"])


def run_onnx(net, feeds, **options):
    runtime, onnx = pytest.importorskip("onnxruntime"), pytest.importorskip("onnx")
    net.export_onnx("net.onnx", **options)
    onnx.checker.check_model("net.onnx", full_check=True)
    return runtime.InferenceSession("net.onnx").run(None, feeds)


@given(
    ANY | networks(activations=(*STEPS, "linear")) | networks(activations=DIFFERENTIABLE), st.data()
)
def test_onnx_runtime_gives_the_same_predictions_for_any_wiring(net, data):
    x, _ = data.draw(datasets(net))
    assert_close(run_onnx(net, {"inputs": x})[0], net.predict(x))


def test_onnx_takes_and_gives_a_tables_own_values():
    rows = birds()
    net = ns.fit(write_table(rows), ["kind", "mass"], epochs=20, seed=0).net
    wings = [[float(row[1])] for row in rows[1:]]
    islands = [[row[3]] for row in rows[1:]]
    feeds = {"inputs": np.array(wings, "f4"), "input île": np.array(islands, object)}
    outputs, kinds = run_onnx(net, feeds, dtype="float32")
    expected = ns.predict_table(net, "birds.csv")
    assert kinds[:, 0].tolist() == expected["kind"]
    assert_close(outputs[:, -1], expected["mass"], 1e-5)


@pytest.mark.parametrize("activation", STEPS)
def test_a_tie_on_paper_is_a_tie_in_float32(activation):
    net = ns.Network.from_matrices([[[1, 1]]], [[-1.6]], activation=activation)
    x = np.array([[0.9, 0.7], [0.9, 0.6999], [0.9, 0.45], [1000.9, -999.3], [0.9, 0.95]])
    assert (run_onnx(net, {"inputs": x.astype("f4")}, dtype="float32")[0] == net.predict(x)).all()


def test_onnx_refuses_a_users_own_activation():
    pytest.importorskip("onnx")
    net = wired(("x", "y", 1), activation=ns.Activation("sine", math.sin, math.cos))
    with pytest.raises(ValueError, match="'sine'"):
        net.export_onnx("a.onnx")


def test_a_trace_can_be_sent_to_another_process():
    net = ns.Network.layered(1, 2, activation="softmax")
    trace = net.step([1], [0, 1], ns.Backprop(1))
    assert pickle.loads(pickle.dumps(trace)).explain().text == trace.explain().text


def test_a_product_neuron_with_no_bias_given_has_none():
    graph = nx.DiGraph(["ap", "bp"])
    graph.nodes["p"].update(combine="product", activation="linear")
    nx.set_edge_attributes(graph, 1.0, "weight")
    net = ns.Network.from_networkx(graph)
    assert (net.predict([3, 4]).tolist(), net["p"].bias_frozen) == ([12], True)
