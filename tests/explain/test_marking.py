import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import neurosim as ns
from neurosim.testing import layered_networks, patterns
from tests.helpers import numbers, worked

FUNCTIONS = {
    "sigmoid": lambda net: 1 / (1 + math.exp(-net)),
    "tanh": math.tanh,
    "relu": lambda net: max(net, 0),
    "linear": lambda net: net,
}
SLOPES = {
    "sigmoid": lambda net, y: y * (1 - y),
    "tanh": lambda net, y: 1 - y * y,
    "relu": lambda net, y: 1 if net > 0 else 0,
    "linear": lambda net, y: 1,
}
STYLES = ["each line", "each product", "only what is written"]


def student(net, x, targets, rate, places, style="each line", slip=None, slope=None):
    """One step by hand. `slip` is a (quantity, key) that is out by a clear margin."""
    written = {name: {} for name in ("net_input", "output", "delta", "change", "new_weight")}

    def write(quantity, key, value):
        if (quantity, key) == slip:
            value += (0.3 + abs(value)) * 2.1234567
        written[quantity][key] = f"{value:.{places}f}"
        return value if style == "only what is written" else float(written[quantity][key])

    def term(value):
        return round(value, places) if style == "each product" else value

    y = dict(zip(net.inputs, x, strict=True))
    t = dict(zip(net.outputs, targets, strict=True))
    nets = {}
    deltas = {}
    for n in net.hidden + net.outputs:
        total = n.bias + sum(term(c.weight * y[c.source]) for c in n.incoming)
        nets[n] = write("net_input", n.name, total)
        y[n] = write("output", n.name, FUNCTIONS[n.activation.name](nets[n]))
    for n in reversed(net.hidden + net.outputs):
        if n in t:
            error = t[n] - y[n]
        else:
            error = sum(term(c.weight * deltas[c.target]) for c in n.outgoing)
        slope_at = slope or SLOPES[n.activation.name]
        deltas[n] = write("delta", n.name, error * slope_at(nets[n], y[n]))
    for c in net.connections:
        key = c.source.name, c.target.name
        change = write("change", key, rate * deltas[c.target] * y[c.source])
        write("new_weight", key, c.weight + change)
    return written


NETWORKS = layered_networks(activations=list(FUNCTIONS), max_layers=3)


@settings(max_examples=150)
@given(NETWORKS, st.integers(2, 4), st.sampled_from(STYLES), st.booleans(), st.data())
def test_honest_rounding_is_never_marked_wrong(net, places, style, as_floats, data):
    x, target = data.draw(patterns(net))
    written = student(net, x * 1.37, target, 0.5, places, style)
    some = data.draw(st.sets(st.sampled_from(list(written)), min_size=1))
    answers = {q: {k: float(v) if as_floats else v for k, v in written[q].items()} for q in some}
    marking = net.step(x * 1.37, target, ns.Backprop(0.5)).mark(**answers)
    assert (marking.slips, marking.mistake, marking.score) == ([], None, marking.out_of)


@settings(max_examples=100)
@given(NETWORKS, st.integers(2, 4), st.sampled_from(STYLES), st.data())
def test_one_slip_costs_one_mark(net, places, style, data):
    x, target = data.draw(patterns(net))
    every = [(q, key) for q, keys in student(net, x, target, 0.5, 4).items() for key in keys]
    slip = data.draw(st.sampled_from(every))
    written = student(net, x, target, 0.5, places, style, slip)
    assume(all(abs(float(v)) < 1e6 for each in written.values() for v in each.values()))
    marking = net.step(x, target, ns.Backprop(0.5)).mark(**written)
    assert (marking.slips, marking.score) == ([slip], marking.out_of - 1)


@pytest.fixture
def mazur():
    net, rule, case = worked("mazur_one_step")
    return net, net.copy().step(case["inputs"][0], case["targets"][0], rule)


def test_a_value_is_judged_to_the_precision_in_which_it_is_written(mazur):
    _, trace = mazur
    right = {
        "output": {"Z1": 0.59},
        "delta": {"Z1": "-0.009"},
        "new_weight": {("X1", "Z1"): 0.1498},
    }
    assert trace.mark(**right, loss="0,298").slips == []


@pytest.mark.parametrize(
    ("answer", "score"), [(0.6, 1), ("0.600", 0), (1, 0), (0.5935, 0), ("−0.59", 0)]
)
def test_a_rough_answer_is_right_only_as_far_as_it_goes(mazur, answer, score):
    _, trace = mazur
    assert trace.mark(output={"Z1": answer}).score == score


def test_an_answer_is_held_to_the_places_that_were_asked_for(mazur):
    _, trace = mazur
    assert trace.mark(new_weight={("X1", "Z1"): 0.15}, places=4).score == 0


def test_a_blank_is_not_counted_and_a_frozen_bias_stays_as_it_was(mazur):
    _, trace = mazur
    marking = trace.mark(new_weight={"Z1": 0.35, "Z2": 0.36}, output={"Y1": ""})
    assert marking.slips == [("new_weight", "Z2")]
    assert marking.out_of == 2


def test_answers_have_the_notations_signs(mazur):
    _, trace = mazur
    answers = {"delta": {"Y1": 0.1385}, "gradient": {("Z1", "Y1"): 0.0822}}
    assert trace.mark(**answers, notation="numbered").slips == []
    assert ("delta", "Y1") in trace.mark(**answers).slips
    assert "Check its sign" in trace.mark(**answers).text


def test_a_mistake_is_named_as_the_checker_names_it(mazur):
    net, trace = mazur
    case = net, [0.05, 0.1], [0.01, 0.99], 0.5, 4
    marking = trace.mark(**student(*case, slope=lambda net, y: 1))
    assert marking.mistake == "derivative_left_out"
    assert [quantity for quantity, _ in marking.slips] == ["delta"] * 4
    assert "Multiply the error by f'(net)" in " ".join(marking.text.split())
    assert "= (0.01 - 0.7514) × 0.7514 × (1 - 0.7514) = -0.1385" in marking.text
    assert "cost no mark: ΔW11" in marking.text
    assert trace.mark(**student(*case, slip=("delta", "Y1"))).mistake is None


def test_fractions_and_perceptrons_are_exact():
    net = ns.Network.from_matrices([[[1, -1]]], [[0]], activation="step")
    trace = net.step([1, 2], [1], ns.Perceptron(1 / 3))
    new_weights = {("X1", "Y1"): "4/3", "Y1": Fraction(1, 3)}
    assert trace.mark(output={"Y1": 0}, new_weight=new_weights, error=1).slips == []
    assert trace.mark(output={"Y1": 1}, change={"Y1": 0}).slips == [("output", "Y1")]
    assert trace.mark(new_weight={("X1", "Y1"): "133/100"}).score == 0


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ({}, "nothing to mark"),
        ({"outputs": {}}, "did you mean 'output'"),
        ({"output": {"Q": 1}}, "no neuron 'Q'"),
        ({"output": {"Y1": "about 1"}}, "not a number"),
        ({"output": {"Y1": "1e999999999"}}, "not a number"),
        ({"output": {"Y1": np.nan}}, "finite"),
        ({"output": {"Y1": "1,250"}}, "comma could mean two things"),
        ({"output": 0.5}, "must be a dict"),
    ],
)
def test_what_cannot_be_marked_is_named(mazur, answers, message):
    with pytest.raises(ns.NeurosimError, match=message):
        mazur[1].mark(**answers)


def test_factors_may_be_taken_in_any_order():
    net = ns.Network.from_matrices([[[0.5]]], [[0]], activation="sigmoid")
    trace = net.step([2], [1], ns.Backprop(0.5))
    assert trace.mark(delta={"Y1": "0.0529"}, change={("X1", "Y1"): "0.0530"}).slips == []


def test_copying_the_question_earns_nothing():
    variant = ns.Exam((2, 2, 1), 1)[0]
    assert variant.mark(new_weight=numbers(variant.network)).score == 0
    net = ns.Network.from_matrices([[[0.5]]], activation="sigmoid")
    trace = net.step([1], [1], ns.Backprop(0.5))
    assert trace.mark(new_weight={("X1", "Y1"): "0.5"}).score == 0
    assert trace.mark(change={("X1", "Y1"): "0.0"}).score == 0


def one_linear_neuron(weight, x):
    """Its step towards a target of 1, at a rate of 0.1."""
    net = ns.Network.from_matrices([[[weight]]], [[0]], activation="linear")
    return net.step([x], [1], ns.Backprop(0.1))


def test_a_bare_digit_is_no_rough_answer():
    assert one_linear_neuron(0.7, 1).mark(output={"Y1": 1}).score == 0


def test_a_rough_answer_does_not_excuse_a_fine_one():
    """0.3700 would follow from an output of 0.63, but not from one of 0.6345."""
    trace = one_linear_neuron(0.6345, 1)
    marking = trace.mark(delta={"Y1": "0.3700"}, loss="0.07")
    assert ("delta", "Y1") in marking.slips


def test_a_slip_is_shown_against_the_students_own_values():
    marking = one_linear_neuron(0.5, 1).mark(output={"Y1": "0.80"}, delta={"Y1": "0.90"})
    assert "= 1 - 0.8 = 0.2000" in marking.text


def test_only_what_a_slip_has_changed_is_said_to_follow_from_it():
    answers = {"net_input": {"Y1": "0.50"}, "output": {"Y1": "0.80"}, "delta": {"Y1": "0.20"}}
    assert one_linear_neuron(0.5, 1).mark(**answers).text.endswith("cost no mark: δ_y1.")


def test_rounding_is_not_said_to_follow_from_a_slip():
    """The change of 3.655 is 3.70 for someone who rounds the delta to 0.37."""
    net = ns.Network.from_matrices([[[0.6345]]], [[0]], activation="linear")
    marking = net.step([1], [1], ns.Backprop(10)).mark(change={"Y1": "3.70"}, loss="9.99999")
    assert marking.slips == [("loss", None)]
    assert "cost no mark" not in marking.text


def test_rounding_before_a_subtraction_moves_the_result_the_other_way():
    """The output of 0.634 may be rounded down to 0.63, and the target of 0.996 up to 1."""
    net = ns.Network.from_matrices([[[0.634]]], [[0]], activation="linear")
    trace = net.step([1], [0.996], ns.Backprop(10))
    for change in ("3.62", "3.66", "3.70"):
        assert trace.mark(change={"Y1": change}).slips == []


@pytest.mark.parametrize(
    ("answer", "hint"),
    [
        ("-0.6345", "Check its sign."),
        ("6.345", "Check its decimal point."),
        ("0.6346", "Check how you rounded 0.6345."),
        ("0.9000", "0.9000. From the values before it"),
    ],
)
def test_a_slip_gets_the_hint_that_fits_it(answer, hint):
    assert hint in one_linear_neuron(0.6345, 1).mark(net_input={"Y1": answer}).text


def test_a_mistake_is_not_named_on_a_match_that_could_be_chance():
    trace = one_linear_neuron(0.6345, 1)
    rough = trace.mark(change={"Y1": "0.07"})
    assert (rough.score, rough.mistake) == (0, None)
    assert trace.mark(change={"Y1": "0.07310"}).mistake == "factor_2"


@pytest.mark.parametrize("quantity", ["change", "new_weight"])
def test_a_mistake_is_named_from_a_threshold_too(quantity):
    """The threshold starts at 0, and should change by -0.03655."""
    notation = ns.Notation(threshold=True)
    marking = one_linear_neuron(0.6345, 1).mark(notation=notation, **{quantity: {"Y1": "-0.07310"}})
    assert marking.mistake == "factor_2"


def test_the_full_value_may_be_kept_when_a_rounded_copy_is_written():
    """The net input of 0.004 is written as 0.00, and the calculator goes on from all of it."""
    net = ns.Network.from_matrices([[[0.004]], [[100]]], [[0], [0]], activation="linear")
    trace = net.step([1], [1], ns.Backprop(0.1))
    assert trace.mark(output={"Z1": "0.00", "Y1": "0.40"}).slips == []


def test_a_slip_that_is_not_carried_on_costs_only_its_own_mark():
    """The output is miscopied, and the delta comes from the right one."""
    marking = one_linear_neuron(0.5, 1).mark(output={"Y1": "0.80"}, delta={"Y1": "0.50"})
    assert marking.slips == [("output", "Y1")]
