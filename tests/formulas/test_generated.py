"""Properties over generated formulas."""

import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import neurosim as ns
from neurosim.formulas import expression
from neurosim.formulas.operations import OPERATIONS
from tests.explain.calculator import assert_arithmetic_holds
from tests.formats.test_other_tools import run_onnx
from tests.helpers import GENERIC, assert_close, wired

# Each keeps to where it is defined, and grows slowly.
OF_ONE = [
    "-{}",
    "abs({})",
    "{} ** 2",
    "{} ** 3",
    "(1 + {} ** 2) ** -1.5",
    "(2 + np.sin({})) ** 0.3",
    "np.exp(np.cos({}))",
    "np.expm1(np.tanh({}))",
    "np.log(1.5 + np.sin({}))",
    "np.arctan({})",
    "np.log1p({} ** 2)",
    "np.sqrt(1 + {} ** 2)",
    "erfc({})",
    "np.sign({})",
    "np.floor({})",
    "np.clip({}, -0.4, 0.7)",
    "np.arcsinh({})",
    "2 ** np.cos({})",
    "np.sinh(np.sin({}))",
    "np.cosh(np.sin({}))",
]
OF_TWO = [
    "{} + {}",
    "{} - {}",
    "{} * {}",
    "{} / (2 + np.sin({}))",
    "np.maximum({}, {})",
    "np.minimum({}, {})",
    "({} > 0.1) * {}",
    "np.where(net <= 0.2, {}, {})",
    "np.where((net > 0) & ~(net >= 1) | (net == 3), {}, {})",
    "np.logaddexp({}, {})",
]


def filled(form, *texts):
    return form.format(*(f"({text})" for text in texts))


def forms_of(inner):
    of_one = st.builds(filled, st.sampled_from(OF_ONE), inner)
    of_two = st.builds(filled, st.sampled_from(OF_TWO), inner, inner)
    return of_one | of_two


LEAVES = st.sampled_from(["net", "net", "0.5 * net", "net - 0.3"])
TEXTS = st.recursive(LEAVES, forms_of, max_leaves=5)


def function_of(text):
    return eval(f"lambda net: {text}", {"np": np, "erfc": ns.activations.erfc})


def numerical_slope(function, x):
    """None at a kink or a jump."""
    below, at, above = (float(function(np.float64(x + h))) for h in (-1e-6, 0, 1e-6))
    smooth = abs(above - 2 * at + below) < 1e-10 * (1 + abs(at))
    return (above - below) / 2e-6 if smooth else None


def check_everywhere(text, x):
    function = function_of(text)
    slope = numerical_slope(function, x)
    y = float(function(np.float64(x)))
    activation = ns.Activation("mine", function)
    assert activation.derivative(x) == pytest.approx(slope, rel=1e-5, abs=1e-6)
    wired(("x", "y", 1), activation=activation).save("net.json")
    net = ns.load("net.json")
    assert net["y"].activation == activation
    for engine in ("messages", "matrix", "compiled"):
        assert_close(net.predict([x], engine), [y], 1e-12)
        assert_close(net.gradients([x], [y - 1], engine=engine)["y"], activation.derivative(x))
    assert_close(run_onnx(net, {"inputs": np.array([[x]])})[0], [[y]], 1e-12)
    assert_close(run_onnx(net, {"inputs": np.float32([[x]])}, dtype="float32")[0], [[y]], 1e-3)


@given(TEXTS, GENERIC)
def test_the_derivative_is_right_and_the_engines_and_onnx_agree(text, x):
    function = function_of(text)
    assume(numerical_slope(function, x) is not None and abs(function(np.float64(x))) < 1e3)
    check_everywhere(text, x)


@pytest.mark.parametrize("form", OF_ONE + OF_TWO)
@pytest.mark.parametrize("x", [-1.3, 0.6])
def test_so_does_each_form_alone(form, x):
    check_everywhere(form.format("net", "(0.5 * net)"), x)


def test_the_forms_use_every_operation():
    texts = [form.format("net", "(0.5 * net)") for form in OF_ONE + OF_TWO]
    activations = [ns.Activation("mine", function_of(text)) for text in texts]
    steps = [step for f in activations for step in f.value.shape.steps + f.slope.shape.steps]
    assert OPERATIONS.keys() - {step.operation.name for step in steps} == {"sum", "max", "place"}


@pytest.mark.parametrize("text", ["(net - 0.3) ** 3 / (2 + np.sin(net))", "-np.expm1(-abs(net))"])
def test_the_printed_lines_are_true(text):
    net = wired(("x", "h", 0.7), ("h", "y", -1.1), activation=ns.Activation("f", function_of(text)))
    assert_arithmetic_holds(net.step([0.9], [0.2], ns.Backprop(0.1)).explain(digits=8).text)


JOINT = {
    "warm": lambda net: np.exp(net / 2) / np.sum(np.exp(net / 2)),
    "unit": lambda net: net / np.sqrt((net**2).sum()),
    "standard": lambda net: (
        (net - np.mean(net)) / np.sqrt(np.mean((net - np.mean(net)) ** 2) + 0.1)
    ),
    "gap": lambda net: np.max(net) - net * np.min(net),
}


@pytest.mark.parametrize("name", JOINT)
@pytest.mark.parametrize("outputs", [3, 43])
def test_outputs_that_depend_on_each_other_need_no_more_than_their_formula(engine, name, outputs):
    function = JOINT[name]
    random = np.random.default_rng(0)
    net = ns.Network.layered(2, outputs, activation=ns.Activation(name, function), seed=0)
    x, t = random.normal(size=2), random.normal(size=outputs)
    (weights,), (biases,) = net.to_matrices()

    def loss(nudge):
        return ((t - function(weights @ x + biases + nudge)) ** 2).sum() / 2

    expected = [(loss(1e-6 * each) - loss(-1e-6 * each)) / 2e-6 for each in np.eye(outputs)]
    gradients = net.gradients(x, t, engine=engine)
    assert_close([gradients[neuron.name] for neuron in net.outputs], expected, 1e-6)
    assert_close(net.predict([x] * 40, engine), [function(weights @ x + biases)] * 40)
    assert_close(run_onnx(net, {"inputs": x[None]})[0][0], net.predict(x))
    if outputs == 3:
        assert_arithmetic_holds(net.step(x, t, ns.Backprop(0.1)).explain(digits=8).text)


COMPOSED = [name for name in expression.COMPOSED if hasattr(np, name) and "bitwise" not in name]


@pytest.mark.parametrize("name", COMPOSED)
def test_each_composed_function_is_numpys(name):
    function = getattr(np, name)
    given = []
    if name == "clip":
        given = [0.2, 0.5]
    elif isinstance(function, np.ufunc) and function.nin == 2:
        given = [0.3]
    x = np.array([0.05, 0.3, 0.75])
    activation = ns.Activation("mine", lambda net: function(net, *given) + 0 * net)
    assert_close(activation.function(x), function(x, *given) + 0 * x, 1e-15)


@pytest.mark.parametrize("function", [np.exp, np.expm1, np.log, np.log1p])
def test_the_compiled_functions_are_within_two_ulp(function):
    sizes = np.concatenate([np.geomspace(1e-320, 1e308, 3000), np.linspace(0, 4, 3000), range(760)])
    points = np.append(sizes, -sizes)
    net = wired(("x", "y", 1), activation=ns.Activation("mine", function))
    found = net.predict(points[:, None], "compiled")[:, 0]
    exact = getattr(math, function.__name__)
    for x, y in zip(points.tolist(), found.tolist(), strict=True):
        try:
            assert abs(y - exact(x)) <= 2 * math.ulp(exact(x)), x
        except (ValueError, OverflowError):
            with np.errstate(all="ignore"):
                np.testing.assert_equal(y, function(x))
