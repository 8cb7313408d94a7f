"""Product, max and distance neurons, mixed with sums, ties and delays."""

from functools import partial

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import neurosim as ns
from neurosim.formulas.combinations import COMBINATIONS
from neurosim.testing import datasets, networks, patterns
from tests.drawing.test_geometry import assert_clear
from tests.engines.test_agreement import assert_are_the_slopes, assert_is_the_slope, errors_of
from tests.explain.calculator import assert_arithmetic_holds
from tests.helpers import GENERIC, assert_close, everything, needs, numbers, typeset
from tests.model.test_ties_and_delays import through_a_file

ALL = tuple(COMBINATIONS)
NOT_SUMS = [name for name in ALL if name != "sum"]
BOUNDED = ("sigmoid", "tanh")
OFTEN_0 = GENERIC | st.just(0.0)


def mixed(combines=ALL, values=GENERIC, **fixed):
    options = {"activations": BOUNDED, "output_activations": (*BOUNDED, "softmax")}
    kinds = st.fixed_dictionaries({"ties": st.booleans(), "delays": st.booleans()})
    return kinds.flatmap(
        lambda kind: networks(combines=combines, values=values, **options, **kind | fixed)
    )


def one_neuron(combine, *weights, **options):
    net = ns.Network()
    output = net.add_output("y", "linear", combine=combine, **options)
    for weight in weights:
        net.connect(net.add_input(), output, weight)
    return net


@pytest.mark.parametrize(
    ("combine", "y", "by_weight", "by_input"),
    [
        ("product", 0, [0, 0, 0], [0, 2 * 3 * 6, 0]),
        ("max", 6, [3, 0, 0], [2, 0, 0]),  # the first of equals takes the delta
        ("distance", 1 + 1 + 25, [-2, 2, -10], [2, -2, 10]),
    ],
)
def test_each_by_hand(engine, combine, y, by_weight, by_input):
    net, x = one_neuron(combine, 2, 1, 1), [3, 0, 6]
    assert_close(net.predict(x, engine), [y])
    gradients = net.gradients(x, [y - 1], engine=engine)  # so that dL/dy is 1
    assert_close([gradients[neuron.name, "y"] for neuron in net.inputs], by_weight)
    assert_close(net.input_gradients(x), by_input)


@pytest.mark.parametrize("combine", NOT_SUMS)
def test_a_bias_that_is_left_out_is_absent_and_with_no_inputs_there_is_only_the_bias(
    engine, combine
):
    absent = one_neuron(combine, 1)["y"]
    assert (absent.bias, absent.bias_frozen) == (0, True)
    net = one_neuron(combine, bias=3)
    assert not net["y"].bias_frozen
    net.add_input()
    assert net.predict([5], engine) == [3]


@given(mixed(values=OFTEN_0), st.data())
def test_gradients_agree_with_signals_of_exactly_0(net, data):
    x, t = data.draw(patterns(net, values=OFTEN_0))
    for engine in ("matrix", "compiled"):
        assert_close(net.predict(x, engine), net.predict(x, "messages"))
        assert_close(net.gradients(x, t, engine=engine), net.gradients(x, t, engine="messages"))


@given(mixed(values=OFTEN_0), st.data())
def test_gradients_match_numerical_differentiation(engine, net, data):
    x, t = data.draw(patterns(net, values=OFTEN_0))
    assume(not has_a_tie(net, x))

    def loss():
        return ((t - net.predict(x, "matrix")[-len(t) :]) ** 2).sum() / 2

    assert_are_the_slopes(net.gradients(x, t, engine=engine), loss, net)
    for place, gradient in np.ndenumerate(net.input_gradients(x, t)):
        assert_is_the_slope(gradient, loss, partial(x.__setitem__, place), x[place])


def has_a_tie(net, x):
    """Whether a maximum is on its kink."""
    trace = net.differentiate(x)
    for name in trace.output:
        terms = sorted(m.value for m in trace.messages if (m.kind, m.target) == ("signal", name))
        is_a_maximum = net[name.partition("@")[0]].combine == "max"
        if is_a_maximum and len(terms) > 1 and terms[-1] - terms[-2] < 1e-4:
            return True
    return False


@pytest.mark.parametrize("rule", [ns.Backprop(0.05, 0.5, 0.1), ns.Adam(0.01)], ids=str)
@given(net=mixed(), data=st.data())
def test_training_agrees(rule, net, data):
    inputs, targets = data.draw(datasets(net, max_rows=4, values=GENERIC))
    settings = {"epochs": 2, "batch_size": data.draw(st.sampled_from([1, 2, "all"]))}
    others = {engine: net.copy() for engine in ("matrix", "compiled")}
    expected = errors_of(net, inputs, targets, rule, **settings, engine="messages")
    for engine, other in others.items():
        assert_close(other.train(inputs, targets, rule, **settings, engine=engine).errors, expected)
        assert_close(numbers(other), numbers(net), 1e-8)


@given(mixed(delays=True), st.data())
def test_a_gated_network_equals_its_unroll(net, data):
    x, _ = data.draw(patterns(net, values=GENERIC))
    flat = net.unroll(len(x))
    assert_close(flat.predict(x.ravel()), net.predict(x).ravel())
    assert_close(flat.input_gradients(x.ravel()), net.input_gradients(x).ravel())
    assert flat.draw().source


@given(mixed(), st.data())
def test_files_and_graphs_keep_the_combinations(net, data):
    x, t = data.draw(patterns(net))
    assert everything(through_a_file(net)) == everything(net)
    assert ns.Network.from_networkx(net.to_networkx()).gradients(x, t) == net.gradients(x, t)


@given(mixed(delays=False), st.data())
def test_onnx_agrees(net, data):
    runtime = pytest.importorskip("onnxruntime")
    x, _ = data.draw(datasets(net))
    net.export_onnx("net.onnx", dtype="float64")
    assert_close(runtime.InferenceSession("net.onnx").run(None, {"inputs": x})[0], net.predict(x))


@given(mixed(), st.data())
def test_each_line_of_a_solution_follows_from_its_numbers(net, data):
    trace = net.step(*data.draw(patterns(net)), ns.Backprop(0.1))
    assert_arithmetic_holds(trace.explain(digits=8).text)
    trace.save("step.html")


@given(mixed(delays=False), st.sampled_from(["forward", "backward"]), st.data())
def test_pictures_are_legible(net, show, data):
    assert_clear(net.step(*data.draw(patterns(net)), ns.Backprop(0.1)).draw(show=show))


def test_the_computation_graph_of_cs231n():
    net = ns.Network()
    x, y, z = (net.add_input(name) for name in "xyz")
    q = net.add_hidden("q", "linear", bias=0)
    f = net.add_output("f", "linear", combine="product")
    net.connect_all([x, y], q, 1)
    net.connect_all([q, z], f, 1)
    before = everything(net)
    trace = net.differentiate([-2, 5, -4])
    assert (trace.output["f"], [trace.delta[name] for name in "xyz"]) == (-12, [-4, -4, 3])
    assert net.input_gradients([-2, 5, -4]).tolist() == [-4, -4, 3]
    assert everything(net) == before
    assert "Corrections" not in trace.explain().text
    assert_arithmetic_holds(trace.explain().text)


@needs("pdflatex")
@pytest.mark.parametrize("combine", NOT_SUMS)
def test_solutions_and_pictures_typeset(combine):
    net = one_neuron(combine, *np.linspace(0.5, 1, 7))
    trace = net.step(np.arange(7) - 0.3, [1], ns.Backprop(1e-3))
    trace.explain().save("solution.tex")
    assert "Corrections" in typeset("solution.tex")
    for show in ("forward", "backward"):
        trace.draw("picture.tex", show=show, labels="both")
        assert "U+" not in typeset("picture.tex")


def test_what_has_no_matrix_says_so():
    with pytest.raises(ns.WiringError, match="y takes a product"):
        one_neuron("product", 1, 1).to_matrices()
    with pytest.raises(ns.InvalidValueError, match="combine must be one of"):
        one_neuron("min")
