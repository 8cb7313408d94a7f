import math
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import neurosim as ns
from neurosim.formulas.activations import BUILT_IN
from neurosim.formulas.losses import LOSSES
from neurosim.mistakes.runs import Run
from neurosim.testing import Mismatch, check_forward, check_gradients, check_step, check_training
from neurosim.testing.diagnosis import results_of
from neurosim.testing.generating import probes
from neurosim.testing.task import Task
from tests.explain.calculator import assert_arithmetic_holds
from tests.helpers import assert_close
from tests.testing import styles
from tests.testing.learners import LEARNERS, NAMES
from tests.testing.right import RIGHT, loops
from tests.testing.students import FAULTY, UNLISTED


def failure(check, function, options):
    with pytest.raises(Mismatch) as caught:
        check(function, **options)
    return caught.value


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_implementation_passes(name):
    if library := {"torch": "torch", "autograd function": "torch", "sklearn": "sklearn"}.get(name):
        pytest.importorskip(library)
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

    def doubled(weights, biases, x, target, rate):
        return loops(weights, biases, x, target, 2 * rate)

    assert failure(check_step, doubled, {"sizes": (40, 10, 3)}).mistake == "factor_2"


@pytest.mark.parametrize("kind", ["forward", "gradients", "step", "training"])
@pytest.mark.parametrize(
    "options",
    [{"graph": True}, {"output_activation": "softmax"}, {"rule": "perceptron"}, {"batch": 2}],
)
def test_a_replay_with_no_mistake_is_the_message_engine(kind, options):
    for case in islice(probes(Task(kind, **options)), 12):
        run = Run(case.lesson, [])
        if kind == "forward":
            run.feed_forward()
        else:
            run.train()
        is_asked = ~np.isnan(case.expected)
        assert_close(results_of(run, case)[is_asked], case.expected[is_asked])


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


def test_faults_written_blind_are_all_caught_and_mostly_named():
    assert len(NAMES) >= 0.75 * len(LEARNERS)
    for check, function, options, _ in LEARNERS:
        error = failure(getattr(ns.testing, check), function, options)
        assert error.mistake == NAMES.get(function.__name__), function.__name__
        with pytest.raises(AssertionError if error.wrong else Exception):
            exec(error.code, {function.__name__: function})


@pytest.mark.parametrize("name", styles.STYLES)
def test_a_right_program_is_told_its_options(name):
    if name == "autograd function":
        pytest.importorskip("torch")
    check, function, options = styles.STYLES[name]
    kept = {}  # what the checks never guess
    for key, value in options.items():
        if key == "rule" or (key, value) == ("batch", 2):
            kept[key] = value
    if kept == options:
        check(function, **options)
        return
    error = failure(check, function, kept)
    assert len(error.passes_with) <= len(options) - len(kept)
    assert str(error).startswith(f"{function.__name__} passes with {check.__name__}(")
    assert "Multiply the error" not in str(error)
    check(function, **(kept | error.passes_with))


def rounding_to(places):
    return lambda *given: [[np.round(a, places) for a in part] for part in loops(*given)]


@pytest.mark.parametrize(
    ("function", "passes_with", "mistake"),
    [
        (rounding_to(4), {"tolerance": 1e-4}, None),
        (rounding_to(6), {"tolerance": 1e-6}, None),
        (lambda w, b, x, t, rate: loops(w, b, x, t, 0.1), {"learning_rate": 0.1}, "fixed_rate"),
        (lambda w, b, x, t, rate: loops([w[0], w[1]], b, x, t, rate), {"layers": 2}, None),
    ],
)
def test_what_is_nearly_right_is_told_its_option(function, passes_with, mistake):
    error = failure(check_step, function, {})
    assert (error.passes_with, error.mistake) == (passes_with, mistake)


def forward_with(f, inputs=None):
    def forward(weights, biases, x):
        for w, b in zip(weights, biases, strict=True):
            x = f(w[:, :inputs] @ x[:inputs] + b)
        return x

    return forward


def test_default_cases_are_wide_and_large_and_extremes_larger():
    def sigmoid(net):
        return np.array([1 / (1 + math.exp(-each)) for each in net])

    def fails_when_high(net):
        return np.where(net > 10, np.nan, sigmoid(net))

    def fails_when_low(net):
        return np.where(net < -10, np.nan, sigmoid(net))

    for activation in (fails_when_high, fails_when_low):
        assert len(failure(check_forward, forward_with(activation), {}).network.neurons) == 2
    assert len(failure(check_forward, forward_with(sigmoid, 4), {}).network.neurons) == 6
    check_forward(forward_with(sigmoid))
    assert "OverflowError" in str(failure(check_forward, forward_with(sigmoid), {"extremes": True}))
    check_forward(forward_with(lambda net: 1 / (1 + np.exp(-net))), extremes=True)
    check_step(RIGHT["numpy"][1], extremes=True)


def test_a_matrix_transposed_only_where_square_shrinks_to_the_least():
    def gradients(weights, biases, x, target):
        new, new_biases = loops(weights, biases, x, target, 1)
        d_weights = [old - each for old, each in zip(weights, new, strict=True)]
        d_biases = [old - each for old, each in zip(biases, new_biases, strict=True)]
        return [g.T if g.shape[0] == g.shape[1] else g for g in d_weights], d_biases

    assert len(failure(check_gradients, gradients, {"layers": 2}).network.neurons) == 5


def test_an_activation_has_one_meaning_at_every_depth():
    check_step(RIGHT["float32 relu"][1], activation="relu")
    check_forward(
        forward_with(lambda net: np.exp(net) / np.exp(net).sum()), layers=1, activation="softmax"
    )


@pytest.mark.parametrize("loss", [*LOSSES, ns.Loss("quartic", lambda t, y: (t - y) ** 4)], ids=str)
def test_every_loss_and_activation_can_be_checked(loss):
    own = ns.Activation("softsign", lambda net: net / (1 + abs(net)))
    smooth = [each for each in BUILT_IN.values() if not (each.levels or each.is_joint)]
    options = {"activation": [*smooth, own], "loss": loss, "graph": True}
    if loss == "cross_entropy":
        options["output_activation"] = ["sigmoid", "softmax"]
    check_gradients(lambda net, x, t: net.gradients(x, t, loss, engine="matrix"), **options)
    failure(check_gradients, lambda net, x, t: dict.fromkeys(net.gradients(x, t), 0), options)


def test_the_working_of_a_gradient_with_decay_is_true():
    def gradients(weights, biases, x, target):
        return [0 * w for w in weights], biases

    for seed in range(3):
        options = {"rule": ns.Backprop(0.5, weight_decay=0.1), "biases": True, "seed": seed}
        message = str(failure(check_gradients, gradients, options))
        first_paragraph, _, _ = message.partition("\n\n")
        assert assert_arithmetic_holds(first_paragraph) > 0


def cases_seen(**options):
    seen = []

    def step(*given):
        seen.append(repr(given))
        return loops(*given)

    check_step(step, examples=10, **options)
    return seen


@settings(max_examples=3, suppress_health_check=[])
@given(st.integers(0, 9))
def test_a_check_works_inside_given_leaves_no_files_and_its_seed_fixes_its_cases(seed):
    assert cases_seen(seed=seed) == cases_seen(seed=seed) != cases_seen(seed=seed + 1)
    assert not [path for path in Path().iterdir() if path.name != ".hypothesis"]


def test_training_is_checked_on_a_network_too():
    def train(net, inputs, targets, rate, epochs):
        net.train(inputs, targets, ns.Rprop(rate), epochs, batch_size=2, engine="matrix")

    check_training(train, graph=True, rule=ns.Rprop(), batch=2, examples=30)


def test_a_batch_size_from_numpy_fixes_the_rows_too():
    rows = set()

    def forward(net, x):
        rows.add(len(x))
        return net.predict(x, "matrix")

    check_forward(forward, graph=True, batch=np.int64(5), examples=5)
    assert rows == {5}


def test_a_rule_with_adams_settings_and_other_memories_is_diagnosed():
    @dataclass(frozen=True)
    class RootMeanSquare(ns.Rule):
        learning_rate: float = 0.1
        beta2: float = 0.9

        def change(self, g, memory):
            memory.v = self.beta2 * memory.v + (1 - self.beta2) * g * g
            return self.learning_rate * g / np.sqrt(memory.v + 0.1)

    def train(net, inputs, targets, rate, epochs):
        net.train(inputs, targets, RootMeanSquare(rate), epochs + 1, engine="matrix")

    error = failure(check_training, train, {"graph": True, "rule": RootMeanSquare(), "examples": 5})
    assert error.mistake == "loop_bounds"


def sums_its_biases(weights, biases, x, target, learning_rate):
    y = 1 / (1 + np.exp(-(x @ weights[0] + biases[0])))
    delta = (target - y) * y * (1 - y)
    mean = x.T @ delta / len(x)
    return [weights[0] + learning_rate * mean], [biases[0] + learning_rate * delta.sum(axis=0)]


@pytest.mark.parametrize("options", [{}, {"batch": True}])
def test_a_fault_of_batches_is_not_hidden_by_a_call_with_one_pattern(options):
    error = failure(check_step, sums_its_biases, {"layers": 1, **options})
    assert "it also runs on a batch, and is then wrong" in str(error)


def test_a_mistake_in_the_biases_alone_is_said_to_be():
    error = failure(check_step, sums_its_biases, {"layers": 1, "batch": True, "rows": "senders"})
    assert error.mistake == "not_averaged"
    assert "for the biases only" in error.diagnosis
