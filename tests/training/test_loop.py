import io
import pickle
import sys

import numpy as np
import pytest

import neurosim as ns
from neurosim.engines import choice
from neurosim.training import progress
from tests.helpers import XOR, assert_close, assert_whole, everything, numbers, wired

RULES = [ns.Backprop(0.3), ns.Backprop(0.3, momentum=0.9), ns.Rprop(), ns.Adam(0.01)]


def engine_of(net, name):
    return choice.engine_of(net._wiring.structure, name)


@pytest.mark.parametrize("rule", RULES, ids=repr)
@pytest.mark.parametrize("batch_size", [None, 3])
def test_training_in_pieces_through_a_file_equals_training_at_once(engine, rule, batch_size):
    whole, pieces = (ns.Network.layered(2, 5, 1, seed=3) for _ in range(2))
    settings = {"engine": engine, "shuffle": True, "batch_size": batch_size}
    errors = pieces.train(*XOR, rule, epochs=3, **settings).errors
    pieces.save("net.json")
    pieces = ns.load("net.json")
    errors += pieces.train(*XOR, rule, epochs=4, **settings).errors
    assert errors == whole.train(*XOR, rule, epochs=7, **settings).errors
    assert numbers(pieces) == numbers(whole)


@pytest.mark.parametrize("batch_size", [1, 3, "all"])
def test_cutting_an_epoch_into_parts_changes_nothing(engine, batch_size, monkeypatch):
    whole, parts = (ns.Network.layered(2, 3, 1, seed=3) for _ in range(2))
    settings = {"epochs": 3, "engine": engine, "batch_size": batch_size}
    expected = whole.train(*XOR, ns.Adam(0.1), **settings).errors
    monkeypatch.setattr(engine_of(parts, engine), "stretch", lambda lesson: 1)
    assert_close(parts.train(*XOR, ns.Adam(0.1), **settings).errors, expected)
    assert_close(numbers(parts), numbers(whole))


def path(rule, engine, steps=3, target=1):
    """The weight after each step, for x = 1 into a lone linear weight that starts at 0.5."""
    net = wired(("x", "y", 0.5))
    net["y"].bias_frozen = True
    weights = []
    for _ in range(steps):
        net.train([[1]], [[target]], rule, epochs=1, engine=engine)
        weights.append(net["x", "y"].weight)
    return weights


def test_momentum_and_decay_follow_the_formula(engine):
    # 0.5 (0.5 - 0.25) = 0.125, then 0.5 (0.375 - 0.3125) + 0.5 * 0.125 = 0.09375
    assert path(ns.Backprop(0.5, 0.5, 0.5), engine, steps=2) == [0.625, 0.71875]


def test_biases_do_not_decay(engine):
    net = wired(("x", "y", 1))
    net["y"].bias = 1
    net.train([[1]], [[2]], ns.Backprop(0.5, weight_decay=0.5), epochs=1, engine=engine)
    assert numbers(net) == {("x", "y"): 0.75, "y": 1}


def test_rprop_grows_its_step_then_waits_and_shrinks_it(engine):
    assert_close(path(ns.Rprop(), engine, 4, target=0.7), [0.6, 0.72, 0.72, 0.66])


def test_adam_follows_the_published_algorithm(engine):
    w = 0.5
    m = v = 0
    expected = []
    for t in (1, 2, 3):
        m = 0.9 * m + 0.1 * (w - 1)
        v = 0.999 * v + 0.001 * (w - 1) ** 2
        w -= 0.1 * (m / (1 - 0.9**t)) / ((v / (1 - 0.999**t)) ** 0.5 + 1e-8)
        expected.append(w)
    assert_close(path(ns.Adam(0.1), engine), expected, 1e-13)


def test_another_kind_of_rule_starts_afresh(engine):
    net = ns.Network.layered(2, 1, seed=0)
    net.train(*XOR, ns.Adam(0.1), epochs=2, engine=engine)
    fresh = ns.Network.from_matrices(*net.to_matrices(), activation="sigmoid")
    for each in (net, fresh):
        each.train(*XOR, ns.Backprop(0.1, momentum=0.9), epochs=2, engine=engine)
    assert numbers(net) == numbers(fresh)


@pytest.mark.parametrize(("reduction", "weight", "error"), [("mean", 1.25, 4.25), ("sum", 1.5, 3)])
def test_a_batch_is_averaged_or_summed_and_the_last_may_be_short(engine, reduction, weight, error):
    net = wired(("x", "y", 0))
    net["y"].bias_frozen = True
    settings = {"batch_size": 2, "reduction": reduction, "engine": engine}
    history = net.train([1, 1, 1], [1, 1, 2], ns.Backprop(0.5), epochs=1, **settings)
    assert net["x", "y"].weight == weight
    assert history.errors == [error]


def test_the_run_stops_on_the_first_epoch_below_the_tolerance(engine):
    net = ns.Network.layered(2, 4, 1, activation="tanh", seed=0)
    other = net.copy()
    history = net.train(*XOR, ns.Backprop(0.2), tolerance=0.1, shuffle=True, engine=engine)
    assert history.converged
    assert history.errors[-1] < 0.1 <= min(history.errors[:-1])
    no_tolerance = other.train(*XOR, ns.Backprop(0.2), history.epochs, shuffle=True, engine=engine)
    assert not no_tolerance.converged
    assert pickle.dumps(other) == pickle.dumps(net)


def test_early_stopping_keeps_the_best_weights(engine):
    net = wired(("x", "y", 0))
    history = net.train(
        [1], [1], ns.DeltaRule(0.05), validation=([1], [0.4]), patience=3, engine=engine
    )
    assert (history.best_epoch, history.epochs, history.stopped_by) == (5, 8, "validation")
    assert (net.predict([1])[0] - 0.4) ** 2 == pytest.approx(min(history.validation_errors))


def grow(net, history):
    if history.epochs % 3 == 0:
        net.connect_all("x", net.add_hidden(activation="linear", bias=0), 1)
        net.connect(net.hidden[-1], "y", 0)


def prune(net, history):
    if history.epochs == 7:
        net["x", "y"].weight = 0
        net["x", "y"].frozen = True
        net["y"].bias = 5


def replace_and_rename(net, history):
    if history.epochs == 7:
        net.remove("h")
        net["y"].name = "h"
        net["x"].name = "y"
        net["h"].activation = "tanh"
        net["h"].bias = 3


def relabel(net, history):
    if history.epochs == 7:
        net["h"].label = "late"
        net["x", "h"].label = "$v$"
        net.notation = "numbered"


@pytest.mark.parametrize("meddle", [grow, prune, replace_and_rename, relabel])
def test_early_stopping_keeps_a_network_that_there_really_was(engine, meddle):
    net = wired(("x", "y", 0), ("x", "h", 0.1), ("h", "y", 0.1))
    were = []
    parts = net.neurons + net.connections

    def callback(history):
        were.append(everything(net).description | {"random": None})
        meddle(net, history)

    held_out = [1], [0.4]
    history = net.train(
        [1],
        [1],
        ns.Backprop(0.03, 0.2),
        validation=held_out,
        patience=6,
        callback=callback,
        engine=engine,
    )
    assert history.best_epoch == 1 + np.argmin(history.validation_errors)
    assert (history.stopped_by, history.epochs) == ("validation", history.best_epoch + 6)
    assert everything(net).description | {"random": None} == were[history.best_epoch - 1]
    assert (net.predict([1])[0] - 0.4) ** 2 == pytest.approx(min(history.validation_errors))
    assert all(part in net for part in parts)
    assert_whole(net)


def test_a_callback_can_rewire_the_network_and_stop_the_run(engine):
    net = ns.Network.layered(2, 1, seed=0)

    def grow(history):
        if history.epochs == 2:
            net.connect(net.add_hidden("new", bias=0), "Y1", 0)
        return history.epochs == 4

    history = net.train(*XOR, ns.Adam(), callback=grow, engine=engine)
    assert (history.epochs, history.stopped_by) == (4, "callback")
    assert net["new", "Y1"].weight != 0


def test_an_interrupt_leaves_the_network_at_the_end_of_an_epoch(engine, monkeypatch):
    net = ns.Network.layered(2, 3, 1, seed=0)
    other = net.copy()
    settings = {"shuffle": True, "engine": engine}
    other.train(*XOR, ns.Adam(), epochs=2, **settings)
    runner = engine_of(net, engine)
    learn = runner.learn
    calls = []

    def interrupted(*args, **options):
        calls.append(learn(*args, **options))
        if len(calls) == 10:  # the second pattern of the third epoch
            raise KeyboardInterrupt
        return calls[-1]

    monkeypatch.setattr(runner, "learn", interrupted)
    monkeypatch.setattr(runner, "stretch", lambda lesson: 1)
    with pytest.raises(KeyboardInterrupt):
        net.train(*XOR, ns.Adam(), **settings)
    assert pickle.dumps(net) == pickle.dumps(other)


@pytest.mark.parametrize("terminal", [True, False])
def test_the_progress_bar_shows_only_in_a_terminal(terminal, monkeypatch):
    stderr = io.StringIO()
    stderr.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stderr)
    monkeypatch.setattr(progress, "DELAY", 0)
    ns.Network.layered(2, 1).train(*XOR, ns.Backprop(1), epochs=3)
    if terminal:
        assert "epoch 3/3" in stderr.getvalue()
    else:
        assert stderr.getvalue() == ""


@pytest.mark.parametrize(
    ("shape", "activation", "changes", "message"),
    [
        ((2, 1), "sigmoid", {"rule": ns.Perceptron()}, "needs step outputs"),
        ((2, 1), "step", {"rule": ns.Perceptron(update="target")}, r"-1 and \+1"),
        ((2, 1), "bipolar_step", {"rule": ns.Perceptron()}, "must be -1 or 1"),
        ((2, 2, 1), "step", {"rule": ns.Perceptron()}, "Z1: use Backprop"),
        ((2, 2, 1), "sigmoid", {"rule": ns.DeltaRule()}, "Z1: use Backprop"),
        ((2, 1), "step", {}, "no gradient"),
        ((2, 1), "step", {"rule": ns.DeltaRule()}, "continuous"),
        ((2, 1), "tanh", {"rule": ns.Backprop(1, loss="cross_entropy")}, "sigmoid or softmax"),
        ((2, 1), "sigmoid", {"rule": ns.Backprop}, "such as Backprop"),
        ((2, 1), "sigmoid", {"targets": [0, 1, 1]}, "4 rows of inputs and 3 of targets"),
        ((2, 1), "sigmoid", {"targets": [0, 1, 2, 0]}, "row 2.*target 2 for Y1"),
        ((2, 1), "sigmoid", {"inputs": [[0, 0], [1], [1, 0], [1, 1]]}, "row 1 .* has 1 value"),
        ((2, 1), "sigmoid", {"inputs": np.ones((4, 2), complex)}, "real numbers"),
        ((2, 1), "sigmoid", {"inputs": np.ones((4, 2, 1))}, "flatten"),
        ((2, 1), "sigmoid", {"epochs": 1.5}, "whole number"),
        ((2, 1), "sigmoid", {"batch_size": 0}, "at least 1"),
        ((2, 1), "sigmoid", {"engine": "gpu"}, "'matrix'"),
        ((2, 1), "sigmoid", {"validation": ([[1]], [1])}, "in the validation rows"),
    ],
)
def test_a_run_that_makes_no_sense_is_refused(shape, activation, changes, message):
    net = ns.Network.layered(*shape, activation=activation)
    before = pickle.dumps(net)
    with pytest.raises(ns.NeurosimError, match=message):
        net.train(**{"inputs": XOR[0], "targets": XOR[1], "rule": ns.Backprop(1), **changes})
    assert pickle.dumps(net) == before


def test_cross_entropy_needs_softmax_targets_that_add_up_to_one():
    net = ns.Network.layered(1, 2, activation="softmax")
    with pytest.raises(ValueError, match="add up to 2"):
        net.gradients([1], [1, 1], "cross_entropy")


@pytest.mark.parametrize(
    "make",
    [
        lambda: ns.Backprop(0),
        lambda: ns.Backprop(float("nan")),
        lambda: ns.Backprop(0.1, momentum=1),
        lambda: ns.Adam(loss="mse"),
        lambda: ns.Perceptron(update="sign"),
    ],
)
def test_a_rule_checks_its_settings(make):
    with pytest.raises(ns.InvalidValueError):
        make()
