"""Small inputs that break similar libraries, on every engine."""

import copy
import math
import pickle

import numpy as np
import pytest

import neurosim as ns
from tests.helpers import XOR, assert_close, chain, everything, numbers, wired


def test_a_chain_of_5000_runs_trains_copies_and_saves(engine):
    net = chain(5000)
    assert net.predict([1], engine) == [1]
    net.train([[1]], [[1.5]], ns.Backprop(1e-6), epochs=1, engine=engine)
    assert net["x", "h0"].weight == pytest.approx(1 + 0.5e-6, abs=1e-12)
    net.save("chain.json")
    for other in (copy.deepcopy(net), pickle.loads(pickle.dumps(net)), ns.load("chain.json")):
        assert numbers(other) == numbers(net)


def test_a_delta_is_complete_before_it_is_sent(engine):
    net = wired(("x", "h", 1), ("h", "a", 1), ("h", "b", 1), ("a", "y", 1), ("b", "y", 1))
    assert net.predict([1], engine) == [2]
    assert net.gradients([1], [1], engine=engine)["x", "h"] == 2


def test_the_same_call_twice_gives_the_same_numbers(engine):
    net = ns.Network.layered(2, 3, 1, seed=0)
    assert net.gradients([1, 2], [1], engine=engine) == net.gradients([1, 2], [1], engine=engine)


@pytest.mark.parametrize(
    ("activation", "limits"),
    [("sigmoid", [1, 0]), ("tanh", [1, -1]), ("bipolar_sigmoid", [1, -1]), ("softmax", [1, 0])],
)
@pytest.mark.parametrize("x", [1000, 1e300])
def test_a_huge_net_input_gives_the_limit(engine, activation, limits, x):
    net = wired(("x", "y1", 1), ("x", "y2", -1), activation=activation)
    assert net.predict([x], engine).tolist() == limits
    assert set(net.gradients([x], [0, 1], engine=engine).values()) == {0}


def test_every_delta_is_found_before_any_weight_changes(engine):
    net = wired(("x", "h", 0.5), ("h", "y", 0.5))
    net["h"].bias_frozen = net["y"].bias_frozen = True
    net.train([[1]], [[1]], ns.Backprop(1), epochs=1, engine=engine)
    assert [c.weight for c in net.connections] == [0.875, 0.875]


def test_a_neuron_with_no_inputs_emits_f_of_its_bias(engine):
    net = wired(("h", "y", 2), ("x", "y", 1))
    net["h"].activation = "sigmoid"
    assert net.predict([3], engine) == [4]


def test_a_network_with_no_inputs_or_connections_still_learns(engine):
    net = ns.Network()
    net.add_output(activation="linear", bias=0)
    net.train([[]], [[1]], ns.Backprop(0.5), epochs=1, engine=engine)
    assert net.predict([], engine) == [0.5]


def test_targets_go_to_the_outputs_in_their_order(engine):
    net = wired(("h", "y1", 0), ("x", "y2", 0), ("x", "y1", 0))  # y1 fires after y2
    net.train([[1]], [[1, 0]], ns.Backprop(0.5), epochs=1, engine=engine)
    assert (net["x", "y1"].weight, net["x", "y2"].weight) == (0.5, 0)


def test_object_graph_matrix_and_file_agree_after_training(engine):
    net = wired(("x", "y", 1))
    graph, connection = net.graph, net["x", "y"]
    net.train([[1]], [[2]], ns.Backprop(0.25), epochs=1, engine=engine)
    net.save("net.json")
    assert connection.weight == graph["x"]["y"]["weight"] == 1.25
    assert net.to_matrices()[0][0] == ns.load("net.json")["x", "y"].weight == 1.25


def test_an_edited_or_frozen_weight_is_seen_at_once(engine):
    net = wired(("x", "y", 1))
    net.train([[1]], [[1]], ns.Backprop(0.5), epochs=1, engine=engine)
    net["x", "y"].weight = 3
    net["x", "y"].frozen = True
    assert net.predict([1], engine) == [3]
    net.train([[1]], [[1]], ns.Backprop(0.5), epochs=1, engine=engine)
    assert numbers(net) == {("x", "y"): 3, "y": -1}


def test_extra_inputs_are_an_error_with_both_counts(engine):
    with pytest.raises(ValueError, match="takes 2 input values.*got 3"):
        ns.Network.layered(2, 1).predict([1, 2, 3], engine)


@pytest.mark.parametrize("bad", [math.nan, math.inf, None, "seven"])
def test_a_bad_cell_names_its_row_and_changes_nothing(engine, bad):
    net = ns.Network.layered(2, 1)
    before = numbers(net)
    inputs = [[0, 1] for _ in range(9)]
    inputs[7][1] = bad
    with pytest.raises(ValueError, match="row 7 .* for X2"):
        net.train(inputs, [1] * 9, ns.Backprop(0.1), engine=engine)
    assert numbers(net) == before


@pytest.mark.parametrize("batch_size", [1, 2])
@pytest.mark.parametrize("epochs", [1, 3, 1000])
def test_a_run_that_blows_up_raises_and_changes_nothing(engine, batch_size, epochs):
    net = ns.Network.layered(2, 1, activation="linear", seed=0)
    before = everything(net)
    rule = ns.Backprop(1e6, momentum=0.5)
    with pytest.raises(ns.DivergenceError, match=r"learning rate of 1e\+06.*unchanged"):
        net.train(*XOR, rule, epochs, engine=engine, shuffle=True, batch_size=batch_size)
    assert everything(net) == before


def test_targets_out_of_reach_suggest_another_activation(engine):
    with pytest.raises(ValueError, match="bipolar_sigmoid"):
        ns.Network.layered(2, 1).train(XOR[0], [-1, 1, 1, -1], ns.Backprop(1), engine=engine)


def test_a_step_fires_on_its_threshold(engine):
    net = wired(("x1", "y", 0.3), ("x2", "y", -0.1), ("x3", "y", -0.2), activation="step")
    assert net.predict([[1, 1, 1], [0, 0, 0], [0, 1e-9, 0]], engine).tolist() == [[1], [1], [0]]


def test_any_array_layout_gives_the_same_answers(engine):
    net = ns.Network.layered(3, 2, seed=0)
    table = np.arange(24.0).reshape(4, 6)[:, ::2]
    frozen = table.copy()
    frozen.flags.writeable = False
    for form in (table, frozen, np.asfortranarray(table), table.astype("f4"), table.astype(int)):
        assert_close(net.predict(form, engine), net.predict(table.tolist(), "messages"))
    assert net.predict(np.empty((0, 3)), engine).shape == (0, 2)
