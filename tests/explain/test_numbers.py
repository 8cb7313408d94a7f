"""Every printed line is true, however its numbers are kept."""

import math
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import neurosim as ns
from neurosim.explain.writer import ASIDE
from neurosim.formulas.learning import learning_of
from neurosim.notation.notation import PRESETS
from neurosim.testing import networks, patterns
from tests.engines.test_agreement import RULES, freeze_hidden
from tests.explain.calculator import assert_arithmetic_holds, equations, is_numeric, redone, values
from tests.helpers import assert_close, numbers, worked

from_matrices = ns.Network.from_matrices
NOTATIONS = st.sampled_from(
    [None, *PRESETS, ns.Notation(threshold=True), ns.Notation.preset("layers", threshold=True)]
)
KINDS = ["sum", "product", "max", "distance"]
HUBER = ns.Loss("huber", lambda t, y: np.where(abs(t - y) < 1, (t - y) ** 2 / 2, abs(t - y) - 0.5))
LOSSES = ["squared", "sum_squared", "mean_squared", "absolute", HUBER]


def stepped(data, net, rule):
    """Twice, with inputs that may be large enough to saturate."""
    scale = data.draw(st.sampled_from([1, 1, 0.01, 7.3, 85, 1000]))
    try:
        for _ in range(2):
            x, target = data.draw(patterns(net))
            trace = net.step(x * scale, target, rule)
    except ns.DivergenceError:
        assume(False)
    return trace


def options(data):
    return {
        "digits": data.draw(st.sampled_from([4, 2, 0, 1, 3, 6, 10, 15])),
        "notation": data.draw(NOTATIONS),
        "numbers": data.draw(st.sampled_from(["full", "rounded"])),
    }


@pytest.mark.parametrize("name", RULES)
@given(data=st.data())
def test_every_line_holds_under_every_rule(name, data):
    rule, strategy = RULES[name]
    net = data.draw(strategy)
    if not learning_of(rule).backpropagates:
        freeze_hidden(net)
    assert_arithmetic_holds(stepped(data, net, rule).explain(**options(data)).text)


@given(
    networks(ties=True, delays=True) | networks(ties=True, combines=KINDS),
    st.sampled_from(LOSSES),
    st.data(),
)
def test_every_line_holds_under_every_loss_and_wiring(net, loss, data):
    trace = stepped(data, net, ns.Backprop(0.01, momentum=0.5, weight_decay=0.1, loss=loss))
    assert_arithmetic_holds(trace.explain(**options(data)).text)


@given(networks(ties=True, combines=KINDS), NOTATIONS, st.data())
def test_the_lines_alone_lead_to_the_engines_weights(net, notation, data):
    """Each is worked out from those before it, so a wrong formula or sign would show."""
    for connection in net.connections:
        connection.weight += 0.0123 * math.sin(1 + len(connection.source.outgoing))
    trace = net.step(*data.draw(patterns(net)), ns.Backprop(0.1, weight_decay=0.1))

    def results(kind):
        solution = trace.explain(digits=12, notation=notation, numbers=kind)
        lines = equations(solution.text)  # whether a part is set aside depends on its width
        return [float(line[-1]) for line in lines if not line[0].startswith(ASIDE)]

    assert results("rounded") == pytest.approx(results("full"), rel=1e-6, abs=1e-6)


@pytest.mark.parametrize(
    ("weight", "x", "digits", "line"),
    [
        (0.1, 1, 2, "(1 - 0.52) = 0.00303"),
        (15.34, 1, 4, "(1 - 0.99999978"),
        (0.001, 85, 4, "× 85 ="),
    ],
)
def test_an_operand_has_more_digits_where_the_line_needs_them(weight, x, digits, line):
    net = from_matrices([[[weight]], [[0.1]]], [[0], [0]], activation="sigmoid")
    text = net.step([x], [1], ns.Backprop(0.5)).explain(digits=digits).text
    assert assert_arithmetic_holds(text) == 16
    assert line in text


@pytest.mark.parametrize("activation", ["sigmoid", "softmax"])
@pytest.mark.parametrize("net_input", [0, 5, 40, 800])
def test_cross_entropy_is_shown_and_stays_finite(activation, net_input):
    net = from_matrices([[[net_input], [0]]], activation=activation)
    trace = net.step([1], [0, 1], ns.Backprop(0.1, loss="cross_entropy"))
    right = np.logaddexp(0, net_input) + (math.log(2) if activation == "sigmoid" else 0)
    text = trace.explain().text
    assert trace.loss == pytest.approx(right)
    assert values(text)["L"] == pytest.approx(right, abs=1e-4)
    assert "E" not in values(text)
    assert assert_arithmetic_holds(text)


def test_the_loss_is_the_one_that_is_differentiated():
    net, rule, case = worked("mazur_one_step")
    assert net.step(case["inputs"][0], case["targets"][0], rule).loss == pytest.approx(0.298371109)
    assert from_matrices([[[1]]], activation="step").step([1], [0], ns.Perceptron()).loss is None


def test_rounded_values_are_carried_forward_as_by_hand():
    def by_hand(value):
        return Decimal(f"{value:.12f}").quantize(Decimal("0.01"), ROUND_HALF_UP)

    net = from_matrices([[[0.25]], [[3]]], activation="sigmoid")
    got = values(net.step([0.5], [1], ns.Backprop(2)).explain(digits=2, numbers="rounded").text)
    z = by_hand(1 / (1 + math.exp(-0.13)))  # 0.125 goes up
    y = by_hand(1 / (1 + math.exp(-3 * z)))
    delta = by_hand((1 - y) * y * (1 - y))
    assert [got[name] for name in ("z_in1", "z1", "y1", "δ_y1")] == [Fraction("0.13"), z, y, delta]
    assert got["W11(new)"] == 3 + by_hand(2 * delta * z)


def test_what_is_left_out_is_carried_forward_too():
    trace = ns.Network.layered(12, 11, 2, seed=0).step(np.ones(12), [0, 1], ns.Backprop(1))
    whole = values(trace.explain(digits=2, numbers="rounded", elide=False).text)
    for about in (None, "Y1"):
        part = values(trace.explain(about, digits=2, numbers="rounded").text)
        assert part.items() < whole.items()


def test_the_cashier_in_fractions():
    """After Hinton; the results are computed."""
    net = from_matrices([[[50, 50, 50]]], activation="linear")
    trace = net.step([2, 5, 3], [850], ns.DeltaRule(Fraction(1, 35)))
    assert [c.weight for c in net.connections] == pytest.approx([70, 100, 80])
    for kind in ("exact", "full", "rounded"):
        text = trace.explain(numbers=kind).text
        assert "α = 1/35" in text
        assert "ΔW12 = α δ_y1 x2 = (1/35) × 350 × 5 = 50" in text
        assert "W10" not in text


@given(networks(activations=["relu", "linear", "leaky_relu"], ties=True), NOTATIONS, st.data())
def test_exact_lines_hold_exactly(net, notation, data):
    trace = net.step(*data.draw(patterns(net)), ns.Backprop(Fraction(1, 3), weight_decay=0.1))
    for *sides, result in equations(trace.explain(numbers="exact", notation=notation).text):
        assert "." not in result
        if len(sides) > 1 and is_numeric(sides[-1]):
            assert redone(sides[-1], Fraction) == Fraction(result)


def test_exact_is_refused_where_the_arithmetic_is_not_rational():
    with pytest.raises(ns.InvalidValueError, match="y1 is no fraction"):
        from_matrices([[[1]]], activation="sigmoid").explain([1], numbers="exact")


def test_a_batch_and_two_minibatches():
    """A public worked exercise, recomputed."""
    rule = ns.Backprop(0.1, loss="sum_squared")
    x = [[1], [2], [3], [4]]
    t = [[3], [5], [7], [9]]
    for size, gradients, new in (
        (4, [(-35, -12)], (3.5, 1.2)),
        (2, [(-13, -8), (-18.9, -5.3)], (3.19, 1.33)),
    ):
        net = from_matrices([[[0]]], [[0]], activation="linear")
        for start, expected in zip(range(0, 4, size), gradients, strict=True):
            trace = net.step(x[start : start + size], t[start : start + size], rule)
            got = values(trace.explain(notation="numbered", numbers="exact").text)
            assert (got["∂E/∂w1"], got["∂E/∂b1"]) == tuple(Fraction(str(g)) for g in expected)
        assert (got["w1^+"], got["b1^+"]) == tuple(Fraction(str(each)) for each in new)
        assert (net["X1", "Y1"].weight, net["Y1"].bias) == pytest.approx(new)


@pytest.mark.parametrize("reduction", ["mean", "sum"])
@pytest.mark.parametrize("name", RULES)
@given(data=st.data())
def test_a_step_on_several_rows_is_a_batch_of_training(name, reduction, data):
    rule, strategy = RULES[name]
    net = data.draw(strategy)
    if not learning_of(rule).backpropagates:
        freeze_hidden(net)
    x, t = map(np.array, zip(*(data.draw(patterns(net)) for _ in range(3)), strict=True))
    twin = net.copy()
    trace = net.step(x, t, rule, reduction)
    history = twin.train(
        x, t, rule, 1, tolerance=None, batch_size="all", reduction=reduction, engine="messages"
    )
    assert_close(numbers(net), numbers(twin))
    assert trace.error == pytest.approx(history.errors[0])
    assert_arithmetic_holds(trace.explain().text)


@given(networks(ties=True), st.data())
def test_explain_gives_the_forward_pass_or_every_gradient_and_changes_nothing(net, data):
    x, target = data.draw(patterns(net))
    outputs = net.forward(x)
    before = net.__getstate__()
    forward = values(net.explain(x, digits=9).text)
    gradients = values(net.explain(x, target, digits=9).text)
    assert [float(forward[n.name.lower()]) for n in net.outputs] == pytest.approx(
        outputs.tolist(), abs=1e-8
    )
    assert not [name for name in forward if name[0] in "tLδΔ∂"]
    printed = {round(float(value), 5) for name, value in gradients.items() if name[0] == "∂"}
    for key, value in net.gradients(x, target).items():
        if isinstance(key, tuple):
            assert min(abs(value - each) for each in printed) < 1e-5
    assert net.__getstate__() == before
    net.backward(target)  # the user's own forward pass still stands


def test_absent_and_fixed_biases_have_no_empty_lines():
    net, rule, case = worked("mazur_one_step")
    assert "V01(new)" not in net.step(case["inputs"][0], case["targets"][0], rule).explain().text
    net = from_matrices([[[0.6, 0.8]]], [[0]], activation="linear")
    assert "W10(new)" not in net.step([1, 2], None, ns.Oja()).explain().text


def test_adam_survives_rounding():
    trace = ns.Exam((2, 2, 1), 1, rule=ns.Adam(0.1))[0].trace
    full, rounded = (values(trace.explain(numbers=each).text) for each in ("full", "rounded"))
    new_weights = [name for name in full if name.endswith("(new)")]
    assert len(new_weights) == 9
    assert all(abs(rounded[name] - full[name]) < 0.001 for name in new_weights)
