import itertools
import pickle
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import neurosim as ns
from neurosim.cli import main
from neurosim.testing import datasets, networks
from tests.helpers import (
    assert_close,
    assert_whole,
    elman,
    everything,
    is_interrupted,
    numbers,
    wired,
)

BOTH = networks(ties=True, delays=True, activations=("sigmoid", "tanh"))
RULE = ns.Backprop(0.1, momentum=0.5)


def three_tied():
    net = wired(("x1", "y", 1), ("x2", "y", 2), ("x3", "y", 3))
    net.tie(*net.connections)
    return net


def test_tied_connections_take_the_first_weight_and_change_together():
    net = three_tied()
    assert [c.weight for c in net.connections] == [1, 1, 1]
    net["x3", "y"].weight = 7
    net["x2", "y"].frozen = True
    assert [(c.weight, c.frozen) for c in net.connections] == [(7, True)] * 3
    net.untie(("x1", "y"))
    net["x1", "y"].weight = 0
    assert [c.weight for c in net.connections] == [0, 7, 7]


@pytest.mark.parametrize("gone", ["x1", "x2", ("x1", "y")])
def test_removing_a_tied_connection_leaves_the_others(gone):
    net = three_tied()
    net.remove(net[gone])
    net.connect(net.add_input(), "y", 9)
    first, second, new = net.connections
    assert (first.weight, second.weight) == (1, 1)
    first.weight = 4
    assert (second.weight, new.weight) == (4, 9)
    assert_whole(net)


def test_a_neuron_with_a_loop_can_be_renamed_and_removed():
    net = elman(1, 2, 1)
    net["Z1"].name = "memory"
    assert net["memory", "memory"].delay == 1
    assert_whole(net)
    net.remove("memory")
    assert len(net.connections) == 3
    assert_whole(net)


def through_a_file(net):
    net.save("net.json")
    return ns.load("net.json")


@pytest.mark.parametrize(
    "twin_of", [ns.Network.copy, through_a_file, lambda net: pickle.loads(pickle.dumps(net))]
)
@given(net=BOTH, data=st.data())
def test_a_twin_goes_on_learning_alike(twin_of, net, data):
    lesson = *data.draw(datasets(net)), RULE
    net.train(*lesson, 1)
    twin = twin_of(net)
    assert net.train(*lesson, 2).errors == twin.train(*lesson, 2).errors
    assert numbers(twin) == numbers(net)


@given(BOTH, st.data())
def test_networkx_keeps_ties_and_delays(net, data):
    twin = ns.Network.from_networkx(net.to_networkx())
    lesson = data.draw(datasets(net))
    assert_close(twin.train(*lesson, RULE, 2).errors, net.train(*lesson, RULE, 2).errors)


def test_onnx_takes_ties_and_refuses_delays_by_name():
    runtime = pytest.importorskip("onnxruntime")
    net = elman(2, 3, 1)
    x = np.random.default_rng(0).normal(size=(4, 2))
    with pytest.raises(ns.NeurosimError, match=r"Z1.*delay|delay.*Z1"):
        net.export_onnx("net.onnx")
    net.unroll(4).export_onnx("net.onnx")
    session = runtime.InferenceSession("net.onnx")
    (outputs,) = session.run(None, {"inputs": x.reshape(1, -1)})
    assert_close(outputs.ravel(), net.predict(x).ravel())


def test_an_unrolled_network_is_in_order_of_step():
    flat = elman(2, 1, 2).unroll(2)
    assert [n.name for n in flat.inputs] == ["X1@1", "X2@1", "X1@2", "X2@2"]
    assert [n.name for n in flat.outputs] == ["Y1@1", "Y2@1", "Y1@2", "Y2@2"]


def test_an_unrolled_map_is_still_a_grid():
    net = ns.classics.som(2, (3, 3), seed=0)
    flat = net.unroll(1)
    assert [n.cell for n in flat.outputs] == [n.cell for n in net.outputs]
    for each in (net, flat):
        each.train([[0.2, 0.9]], None, ns.Kohonen(0.5, radius=1), epochs=1)
    assert_close([c.weight for c in flat.connections], [c.weight for c in net.connections])


def test_a_pruned_neuron_keeps_its_layer_when_unrolled():
    net = ns.Network.layered(1, 1, 2, 1)
    net.disconnect("Z1", "Z3")
    net.disconnect("Z3", "Y1")
    plan = net.unroll(1).snapshot().plan
    assert [len(layer) for layer in plan.layers] == [1, 1, 2, 1]


def test_a_callback_may_rewire_and_tie_a_recurrent_network(engine):
    def grow(history):
        if history.epochs == 1:
            new = ns.layers.elman(net, net.inputs, 1)
            net.tie(("Z1", "Y1"), net.connect(new[0], "Y1"))

    net = elman(1, 2, 1)
    history = net.train([[[1], [0]]], [[[0], [1]]], RULE, 40, callback=grow, engine=engine)
    assert net["Z3", "Y1"].weight == net["Z1", "Y1"].weight
    assert history.errors[-1] < history.errors[0] / 2


def saved(text):
    Path("steps.csv").write_text(text)
    return "steps.csv"


X, T = np.ones((4, 2)), np.ones((4, 1))
MISTAKES = {
    "cycle.*delay=1": lambda net: net.connect("Y1", "Z1"),
    "delay=1": lambda net: net.connect("Y1", "Y1"),
    "delay must be": lambda net: net.connect("Y1", "Z1", delay=2),
    "input": lambda net: net.connect("Y1", "X1", delay=1),
    "weight.*bias|bias.*weight": lambda net: net.tie(("X1", "Z1"), "Z2"),
    "input.*bias": lambda net: net.tie("Z1", "X1"),
    "nowhere": lambda net: net.tie("Z1", "Z2", "nowhere"),
    r"\(steps, inputs\)": lambda net: net.predict([1, 2]),
    "3.*2|2.*3": lambda net: net.predict(np.ones((4, 3))),
    "at least one step": lambda net: net.predict([]),
    "sequence 1 has no": lambda net: net.train([X, X[:0]], [T, T[:0]], RULE),
    "4 steps, but 3 rows": lambda net: net.step(X, T[:3], RULE),
    "2 sequences": lambda net: net.train([X, X], [T], RULE),
    "sequence 1.*(finite|nan)": lambda net: net.train([X, X], [T, T * np.nan], RULE),
    "truncate": lambda net: net.train([X], [T], RULE, truncate=0),
    "clip": lambda net: net.train([X], [T], RULE, clip=-1),
    "remove it and connect": lambda net: setattr(net["X1", "Z1"], "delay", 1),
    "step 2 has a missing": lambda net: ns.predict_table(net, saved("X1,X2\n1,2\nNA,1\n3,4\n")),
    "steps": lambda net: net.unroll(0),
    "limit|at most|more than": lambda net: net.unroll(10**9),
    "kernel": lambda net: ns.layers.conv1d(net, net.inputs, 3),
    "weights must have shape": lambda net: ns.layers.conv1d(net, net.inputs, 2, weights=[1]),
    "weight": lambda net: ns.layers.conv1d(net, net.inputs, 2, weights=[1, np.nan]),
    "uneven rows": lambda net: ns.layers.conv1d(net, net.inputs, 2, weights=[[1, 2], [3]]),
    "rows, columns": lambda net: ns.layers.conv2d(net, net.inputs, 1),
    "absent": lambda net: ns.layers.elman(net, ["absent"], 2),
}


@pytest.mark.parametrize("cause", MISTAKES)
def test_a_mistake_names_its_cause_and_changes_nothing(cause):
    net = elman(2, 2, 1)
    before = everything(net)
    with pytest.raises(ns.NeurosimError, match=cause):
        MISTAKES[cause](net)
    assert everything(net) == before


@pytest.mark.parametrize(
    "edit",
    [
        lambda net: net.tie(("X1", "Z1"), ("Z1", "Z2"), ("Z2", "Y1")),
        lambda net: net.untie("Z1", "Z2"),
        lambda net: net.connect("Y1", "Y1", 1, delay=1),
    ],
)
def test_ctrl_c_leaves_an_edit_done_or_not_begun(edit):
    def fresh():
        net = elman(1, 2, 1)
        net.tie("Z1", "Z2", "Y1")
        return net

    done = fresh()
    edit(done)
    for at in itertools.count(step=3):
        net = fresh()
        if not is_interrupted(partial(edit, net), at):
            break
        assert everything(net) in (everything(fresh()), everything(done))
        assert_whole(net)
    assert at > 30


def test_an_elman_layer_takes_a_grid_and_tie_takes_a_list():
    net = ns.Network(seed=0)
    memory = ns.layers.elman(net, ns.layers.conv1d(net, ns.layers.inputs(net, 4), 2, channels=2), 3)
    net.tie(net.connect_all(memory, net.add_output()))
    assert memory.shape == (3,)
    assert len(memory[0].incoming) == 2 * 3 + 3
    assert len({c.weight for c in net["Y1"].incoming}) == 1


def test_the_command_explains_a_sequence(capsys):
    elman(2, 1, 1).save("net.json")
    assert main(["explain", "net.json", "--input", "1", "2", "3", "4", "--target", "1"]) == 0
    assert "x1(2) = 3" in capsys.readouterr().out
    assert main(["explain", "net.json", "--input", "1", "2", "3", "--target", "1"]) == 1
    assert "each row has 2 inputs" in capsys.readouterr().err


def test_a_grid_of_neurons_can_be_tied():
    net = ns.Network.layered(1, 4, seed=0)
    net.tie(np.array(net.outputs, dtype=object).reshape(2, 2))
    assert len({neuron.bias for neuron in net.outputs}) == 1
