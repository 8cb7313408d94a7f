import numpy as np
import pytest

import neurosim as ns
from neurosim.mistakes.replay import Replay
from neurosim.testing import Mismatch, check_forward, check_gradients, check_step
from neurosim.testing.cases import Task
from neurosim.testing.diagnosis import _results
from tests.helpers import assert_close
from tests.testing.right import RIGHT, loops
from tests.testing.students import FAULTY, UNLISTED


def failure(check, function, options):
    with pytest.raises(Mismatch) as caught:
        check(function, **options)
    return caught.value


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_implementation_passes(name):
    if name in ("torch", "sklearn"):
        pytest.importorskip(name)
    check, function, options = RIGHT[name]
    assert check(function, **options, examples=200) is None


@pytest.mark.parametrize(
    "case", FAULTY + [(*case, None) for case in UNLISTED], ids=lambda case: case[1].__name__
)
def test_a_fault_is_caught_shrunk_named_or_not_and_reproduced(case):
    check, function, options, mistake = case
    error = failure(check, function, options)
    assert len(error.network.neurons) <= 6
    assert error.mistake == mistake
    assert (error.diagnosis is None) == (mistake is None)
    assert len(str(error).splitlines()) <= 30
    with pytest.raises(AssertionError if error.wrong else Exception):
        exec(error.code, {function.__name__: function})


def test_the_message_has_the_numbers_the_working_and_code_that_passes_once_mended():
    def my_step(weights, biases, x, target, learning_rate):
        return loops(weights, biases, x, target, learning_rate)[0], biases

    error = failure(check_step, my_step, {})
    assert isinstance(error, AssertionError)
    assert (error.wrong, error.quantity) == (["Y1"], "W01(new)")
    assert (error.expected, error.actual) == (-0.0625, 0)
    assert "biases[0][0]: the bias of Y1" in str(error)
    assert "ΔW01 = α δ_y1 = 0.5 × (-0.125)" in str(error)
    assert "#ffe98a" in error.diagram.svg
    exec(error.code, {"my_step": loops})


@pytest.mark.parametrize("layer", [0, 1, 2])
@pytest.mark.parametrize("part", [0, 1])
def test_an_error_of_a_thousandth_in_any_one_array_is_caught_and_not_named(layer, part):
    def my_step(weights, biases, x, target, rate):
        new = loops(weights, biases, x, target, rate)
        old = (weights, biases)[part][layer]
        new[part][layer] = old + 1.001 * (new[part][layer] - old)
        return new

    assert failure(check_step, my_step, {"layers": 3}).diagnosis is None


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda w, b, x: 1 / 0, "crashed with ZeroDivisionError"),
        (lambda w, b, x: np.zeros((9, 1)), "wrong shape for outputs: (9, 1), not (1,)"),
        (lambda w, b, x: b[-1] * np.nan, "returned NaN"),
        (lambda w, b, x: None, "returned None for outputs"),
    ],
)
def test_a_crash_a_wrong_shape_or_a_nan_is_reported_with_its_input(function, words):
    error = failure(check_forward, function, {})
    assert words in str(error)
    assert "x = np.array([0.0])" in str(error)
    assert error.diagnosis is None


def test_large_fixed_sizes_are_checked_too():
    check_step(loops, sizes=(40, 10, 3))
    error = failure(
        check_step, lambda w, b, x, t, rate: loops(w, b, x, t, 2 * rate), {"sizes": (40, 10, 3)}
    )
    assert error.mistake == "factor_2"


@pytest.mark.parametrize("kind", ["forward", "gradients", "step"])
@pytest.mark.parametrize(
    "options", [{"graph": True}, {"output_activation": "softmax"}, {"rule": "perceptron"}]
)
def test_a_replay_with_no_mistake_is_the_message_engine(kind, options):
    for case in Task(kind, **options).probes():
        expected, replayed = (
            case.expected(kind),
            _results(Replay.of(case.step, {}, None), Task(kind)),
        )
        assert_close(replayed[~np.isnan(expected)], expected[~np.isnan(expected)])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"activaton": "tanh"}, "did you mean 'activation'"),
        ({"biases": False}, r"must take \(weights, x, target\)"),
        ({"rule": ns.Adam()}, "without momentum"),
        ({"rule": "perceptron", "layers": 2}, "use Backprop"),
        ({"sizes": (2, 1), "layers": 1}, "only one of"),
        ({"loss": "cross_entropy", "activation": "tanh"}, "sigmoid or softmax"),
    ],
)
def test_a_check_that_makes_no_sense_is_refused_rather_than_failed(options, message):
    with pytest.raises(ns.NeurosimError, match=message) as caught:
        check_gradients(loops, **options)
    assert not isinstance(caught.value, Mismatch)


@pytest.mark.parametrize("kind", [{"ties": True}, {"delays": True}, {"ties": True, "delays": True}])
def test_graph_checks_take_ties_and_delays(kind):
    def right(net, x, target):
        return net.gradients(x, target, engine="matrix")

    def forgetful(net, x, target):
        """It sends no delta through a delay, and does not add up the uses of a tied weight."""
        if "delays" not in kind:
            net.untie(*net.connections)
            return net.gradients(x, target)
        return net.gradients(x[-1:], target[-1:])

    def step(net, x, target, learning_rate):
        net.train([x], [target], ns.Backprop(learning_rate), 1, engine="compiled")

    check_gradients(right, graph=True, examples=30, **kind)
    check_step(step, graph=True, examples=30, **kind)
    check_forward(lambda net, x: net.predict(x, "matrix"), graph=True, examples=30, **kind)
    with pytest.raises(Mismatch) as caught:
        check_gradients(forgetful, graph=True, **kind)
    assert caught.value.diagram.source
    if "delays" in kind:
        with pytest.raises(AssertionError):
            exec(caught.value.code, {"forgetful": forgetful})
    else:
        assert "they are tied" in str(caught.value)
