"""Activations, losses and rules as users write them."""

import copy
import math
import pickle
import random
from dataclasses import dataclass

import numpy as np
import pytest

import neurosim as ns
from tests.explain.calculator import assert_arithmetic_holds
from tests.helpers import XOR, assert_close, everything, needs, numbers, typeset, wired

SWISH = ns.Activation("swish", lambda net: net / (1 + np.exp(-net)))
HUBER = ns.Loss("huber", lambda t, y: np.where(abs(t - y) < 1, (t - y) ** 2 / 2, abs(t - y) - 0.5))


@dataclass(frozen=True)
class RMSProp(ns.Rule):
    learning_rate: float = 0.01
    decay: float = 0.9

    def change(self, g, memory):
        memory.square = self.decay * memory.square + (1 - self.decay) * g**2
        return self.learning_rate * g / (np.sqrt(memory.square) + 1e-8)


@dataclass(frozen=True)
class Nesterov(ns.Rule):
    learning_rate: float = 0.02
    μ: float = 0.8
    loss: object = HUBER

    def change(self, g, memory):
        memory.my_velocity = self.μ * memory.my_velocity + g
        return self.learning_rate * (g + self.μ * memory.my_velocity)


@dataclass(frozen=True)
class Oja(ns.Rule):
    learning_rate: float = 0.01

    def correction(self, x, y, w):
        return y * (x - y * w)


class Odd(ns.Rule):
    """No dataclass, every argument, three memories, and a change where there is no correction."""

    def __init__(self, times=2):
        self.times = times

    def correction(self, x, y, w, delta, is_bias):
        return np.clip(delta, -0.1, 0.1) * x - 0.01 * w * y + 0.01 * is_bias

    def change(self, g, w, n, memory):
        memory.count = memory.count + 1
        memory.older = memory.old
        memory.old = g
        for _ in range(self.times):
            g = g / 2
        return (g + 0.1 * memory.older + 0.001 * np.cos(w)) * memory.count / n**1.1


RANDOM = np.random.default_rng(0)
X, T = RANDOM.normal(size=(9, 3)), 2 * RANDOM.normal(size=(9, 2))
RULES = [ns.Backprop(0.05, loss=HUBER), RMSProp(), Nesterov(), Oja(), Odd()]


def network():
    return ns.Network.layered(3, 5, 2, activation=SWISH, output_activation="linear", seed=0)


def matrices_of(net):
    weights, biases = net.to_matrices()
    return [*weights, *biases]


def rule_with(**methods):
    return type("Mine", (ns.Rule,), {"learning_rate": 0.1, **methods})()


def targets_for(rule, targets=T):
    return None if isinstance(rule, Oja) else targets


@pytest.mark.parametrize("batch_size", [1, 4])
@pytest.mark.parametrize("rule", RULES[:3], ids=lambda rule: type(rule).__name__)
def test_they_train_as_in_pytorch(engine, rule, batch_size):
    torch = pytest.importorskip("torch")
    net = network()
    tensors = [torch.tensor(each, requires_grad=True) for each in matrices_of(net)]
    v, w, v0, w0 = tensors
    optimizer = {
        "Backprop": lambda: torch.optim.SGD(tensors, 0.05),
        "RMSProp": lambda: torch.optim.RMSprop(tensors, 0.01, alpha=0.9),
        "Nesterov": lambda: torch.optim.SGD(tensors, 0.02, momentum=0.8, nesterov=True),
    }[type(rule).__name__]()
    for start in [*range(0, 9, batch_size)] * 3:
        x, t = (torch.tensor(each[start : start + batch_size]) for each in (X, T))
        y = torch.nn.functional.silu(x @ v.T + v0) @ w.T + w0
        if rule.loss == HUBER:
            loss = torch.nn.functional.huber_loss(y, t, reduction="sum")
        else:
            loss = ((t - y) ** 2).sum() / 2
        optimizer.zero_grad()
        (loss / len(x)).backward()
        optimizer.step()
    net.train(X, T, rule, epochs=3, batch_size=batch_size, engine=engine)
    for found, expected in zip(matrices_of(net), tensors, strict=True):
        assert_close(found, expected.detach())


@pytest.mark.parametrize("batch_size", [1, 4])
@pytest.mark.parametrize("rule", RULES, ids=lambda rule: type(rule).__name__)
def test_they_train_alike_and_resume_to_the_bit(engine, rule, batch_size):
    whole, pieces, reference = network(), network(), network()
    for net in (whole, pieces, reference):
        net["X1", "Z1"].frozen = True
        net.disconnect("X2", "Z2")
    lesson = X, targets_for(rule), rule
    settings = {"batch_size": batch_size, "shuffle": True}
    whole.train(*lesson, epochs=5, engine=engine, **settings)
    pieces.train(*lesson, epochs=2, engine=engine, **settings)
    for _ in range(2):  # the second time, it is saved without its rule's class
        pieces.save("net.json")
        pieces = ns.load("net.json")
    pieces.train(*lesson, epochs=3, engine=engine, **settings)
    assert everything(pieces) == everything(whole)
    other = "matrix" if engine == "messages" else "messages"
    reference.train(*lesson, epochs=5, engine=other, **settings)
    assert_close(numbers(whole), numbers(reference))


def test_ojas_rule_finds_the_first_principal_component(engine):
    x = np.random.default_rng(0).normal(size=(200, 2)) @ [[1.5, 1], [0, 0.4]]
    net = ns.Network.from_matrices([[[0.3, -0.1]]], activation="linear")
    history = net.train(x, None, Oja(0.1), epochs=60, batch_size="all", engine=engine)
    component = np.linalg.eigh(x.T @ x)[1][:, -1]
    assert_close(abs(net.to_matrices()[0][0][0]), abs(component), 1e-4)
    assert (history.epochs, history.errors) == (60, [])


@pytest.mark.parametrize(
    ("rule", "shown"),
    [
        (RULES[0], ["the loss L is huber", "L = ", "z1 = z_in1 / (1 + exp(-z_in1))"]),
        (RMSProp(), ["of RMSProp", "square_W11 = decay square_W11(old) + (1 - decay) g_W11^2"]),
        (Nesterov(), ["μ = 0.8", "ΔW11 = α (g_W11 + μ my_velocity_W11)"]),
        (Oja(), ["ΔW11 = α y1 (z1 - y1 W11)"]),
        (Odd(), ["count_W11 = count_W11(old) + 1"]),
    ],
    ids=lambda each: type(each).__name__,
)
@needs("pdflatex")
def test_a_solution_shows_their_own_formulas(rule, shown):
    net = network()
    for _ in range(2):
        trace = net.step(X[0], targets_for(rule, T[0]), rule)
    text = trace.explain(digits=8).text
    assert [part for part in shown if part not in text] == []
    assert_arithmetic_holds(text)
    trace.save("step.html")
    trace.draw("step.svg", show="backward")
    trace.save("step.tex", about=("Z1", "Y1"))
    assert "One step of" in typeset("step.tex")
    assert "Epoch 2" in network().train_table(X, targets_for(rule), rule, 2, about="Y1").text


def test_a_rule_that_asks_for_the_target_is_the_delta_rule(engine):
    @dataclass(frozen=True)
    class Mine(ns.Rule):
        learning_rate: float = 0.1

        def correction(self, x, y, t):
            return x * t - x * y

    mine, theirs = (ns.Network.layered(2, 1, seed=0) for _ in range(2))
    mine.train(*XOR, Mine(), epochs=3, engine=engine)
    theirs.train(*XOR, ns.DeltaRule(0.1), epochs=3, engine=engine)
    assert_close(numbers(mine), numbers(theirs))
    assert pickle.loads(pickle.dumps(mine)).last_rule.learning_rate == 0.1
    with pytest.raises(ns.WiringError, match="Mine cannot train the hidden neuron Z1"):
        ns.Network.layered(2, 2, 1).train(*XOR, Mine())


def test_an_empty_subclass_of_a_built_in_rule_is_that_rule():
    class Same(ns.Backprop):
        pass

    mine, theirs = network(), network()
    mine.train(X, T, Same(0.01, momentum=0.5), epochs=2)
    theirs.train(X, T, ns.Backprop(0.01, momentum=0.5), epochs=2)
    assert numbers(mine) == numbers(theirs)
    assert mine.copy().last_rule == copy.deepcopy(mine).last_rule == Same(0.01, momentum=0.5)


def test_two_activations_of_one_family_keep_their_own_numbers_in_a_formula(engine):
    gentle, steep = ns.activations.leaky_relu(0.125), ns.activations.leaky_relu(0.5)
    both = ns.Activation("both", lambda net: gentle.function(net) + steep.function(net))
    wired(("x", "y", 1), activation=both).save("net.json")
    net = ns.load("net.json")
    assert net.predict([-1], engine) == [-0.625]
    assert net.gradients([-1], [-1.625], engine=engine)["y"] == 0.625


@pytest.mark.parametrize(
    ("formula", "for_a_weight", "for_a_bias"),
    [
        (lambda self, is_bias: -is_bias, 0, -1),
        (lambda self, is_bias: is_bias + is_bias, 0, 2),
        (lambda self, is_bias: np.exp(is_bias), 1, math.e),
    ],
)
@pytest.mark.parametrize("method", ["correction", "change"])
def test_is_bias_counts_as_1_or_0(engine, method, formula, for_a_weight, for_a_bias):
    net = wired(("x", "y", 0))
    rule = rule_with(learning_rate=1, **{method: formula})
    targets = None if method == "correction" else [[0]]
    net.train([[1]], targets, rule, epochs=1, engine=engine)
    assert_close(numbers(net), {("x", "y"): for_a_weight, "y": for_a_bias})


def test_a_saved_rule_says_how_to_go_on():
    net = network()
    net.train(X, T, RMSProp(), epochs=1)
    net.save("net.json")
    net = ns.load("net.json")
    with pytest.raises(ValueError, match=r"define its class and pass RMSProp\(learning_rate=0.01"):
        net.train(X, T, net.last_rule)


def test_a_rule_sees_the_names_that_it_reads_as_they_are_now(engine):
    class Fixed(ns.Rule):
        def change(self):
            return size

    net = wired(("x", "y", 0))
    rule = Fixed()
    size = 1.0
    net.train([[0]], [[0]], rule, epochs=1, engine=engine)
    size = 0.25
    net.train([[0]], [[0]], rule, epochs=1, engine=engine)
    assert net["x", "y"].weight == 1.25


def keeping_on_self(self, g):
    self.v = 0.9 * self.v + g
    return self.v


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (rule_with(), "Mine has no formula"),
        (rule_with(correction=lambda self, x, error: x), "asks for 'error'.* x, y, t, w, delta"),
        (rule_with(change=lambda self, *given: 0), r"asks for '\*given'"),
        (rule_with(change=lambda self, g: g if g > 0 else 0), "decides with if.*np.where"),
        (rule_with(change=lambda self, g: math.sqrt(g)), "math module.*np.exp"),
        (rule_with(change=lambda self, g: None), "must return one number, not None"),
        (rule_with(change=lambda self, g: (g, g)), "not a tuple"),
        (rule_with(change=lambda self, g, memory: g + memory.v), "memory.v, but never sets it"),
        (rule_with(change=lambda self, g: g / np.sum(g)), "written for one weight"),
        (rule_with(change=lambda self, g: g / np.linalg.norm(g)), "norm, which formulas do not"),
        (rule_with(change=lambda self, g: g, loss="hinge"), "loss must be one of"),
        (rule_with(change=lambda self, g: g + random.random()), "not one formula"),
        (rule_with(change=keeping_on_self, v=0), "write memory.name for self.name"),
        (rule_with(change=lambda g: g), "needs self"),
        (rule_with(change=lambda self, g: g, corection=lambda self, x: x), "name it correction"),
        (rule_with(change=lambda self, g, memory: memory.get("v")), "read as memory.name"),
        (Oja(), "takes no targets: pass None"),
    ],
)
def test_a_rule_that_cannot_be_followed_is_refused(rule, message):
    net = network()
    before = everything(net)
    with pytest.raises(ns.InvalidValueError, match=message):
        net.train(X, T, rule)
    assert everything(net) == before


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ns.Activation("f", math.sin), "np.exp.*Or give its derivative"),
        (lambda: ns.Activation("f", lambda net: max(0, net)), "np.maximum"),
        (lambda: ns.Activation("f", lambda net: net + random.random()), "not one formula"),
        (lambda: ns.Activation("f", lambda net, k: net), "one argument"),
        (lambda: ns.Activation("f", lambda net: "net"), "must return one number"),
        (lambda: ns.Activation("f", lambda net: net * np.ones(3)), "where one number belongs"),
        (lambda: ns.Activation("f", np.tanh, slope=lambda out: 1), "asks for 'out'"),
        (lambda: ns.Activation("f", lambda net: net / np.sum(net), np.cos), "no one derivative"),
        (lambda: ns.Activation("f", lambda net: sum(net**n for n in range(300))), "limit is 500"),
        (lambda: ns.Loss("f", lambda target, y: y), "asks for 'target'.*t, y"),
        (lambda: ns.Loss("f", lambda t, y: np.mean((t - y) ** 2)), "the loss of one output"),
        (lambda: ns.Activation("f", lambda net: np.max(net, 0)), "np.maximum"),
        (lambda: ns.Activation("f", lambda net: net / sum(net)), "use np.sum"),
        (lambda: ns.Activation("f", lambda net: net ^ 2), r"written \*\*"),
        (lambda: ns.Activation("f", lambda net: net > -1 & net), "each in brackets"),
        (lambda: ns.Activation("f", np.sin, stable=np.tanh), "not the same function"),
        (lambda: ns.Loss("f", lambda t, y: (y > 0.5) != t), "only by jumps"),
        (lambda: ns.Loss("f", lambda t: t), "does not depend on y"),
        (lambda: network().train(X, None, ns.Adam()), "Adam needs targets"),
        (lambda: network().train(X, None, Oja(), tolerance=1), "no error for tolerance"),
    ],
)
def test_a_formula_that_cannot_be_used_says_how_to_write_it(make, message):
    with pytest.raises(ns.NeurosimError, match=message):
        make()


def test_kinks_that_cancel_leave_the_right_slope():
    softplus = ns.Activation("f", lambda x: np.maximum(x, 0) + np.log1p(np.exp(-abs(x))))
    assert softplus.derivative(0.0) == 0.5


def test_a_loss_that_overflows_does_not_pass_for_one_that_is_flat(engine):
    log_cosh = ns.Loss("log cosh", lambda t, y: np.log(np.cosh(y - t)))
    plain = ns.Loss("plain", lambda t, y: -(t * np.log(y) + (1 - t) * np.log(1 - y)))
    sure = wired(("x", "y", 40), activation="sigmoid")
    assert sure.gradients([1], [1], plain, engine)["y"] == 0
    assert_close(wired(("x", "y", 0)).gradients([1], [700], log_cosh, engine)["y"], -1)
    for net, target, loss in ((wired(("x", "y", 0)), 1000, log_cosh), (sure, 0, plain)):
        with pytest.raises(ns.DivergenceError, match=f"see that '{loss}' cannot overflow"):
            net.train([1], [target], ns.Backprop(0.1, loss=loss), engine=engine)


def test_a_rule_with_no_targets_can_blow_up_too():
    hebb = rule_with(correction=lambda self, x, y: x * y)
    with pytest.raises(ns.DivergenceError, match="trillionfold"):
        wired(("x", "y", 1)).train([1, -1], None, hebb, epochs=500)


@needs("pdflatex")
def test_a_long_formula_is_printed_in_parts_that_fit_the_page():
    def inner(x):
        return np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)

    gelu = ns.Activation("tanh gelu", lambda x: 0.5 * x * (1 + np.tanh(inner(x))))
    focal = ns.Loss(
        "focal", lambda t, y: -t * (1 - y) ** 2 * np.log(y) - (1 - t) * y**2 * np.log(1 - y)
    )
    net = ns.Network.layered(1, 1, 1, activation=gelu, output_activation="sigmoid", seed=0)
    solution = net.step([-0.7], [0.3], ns.Backprop(0.1, loss=focal)).explain()
    assert_arithmetic_holds(solution.text)
    assert "u1,δy1 = " in solution.text and "too long" not in solution.text
    solution.save("long.tex")
    assert "focal" in typeset("long.tex")


def test_a_given_derivative_is_the_one_that_is_used(engine):
    through = ns.Activation("through", np.sign, lambda y: 1 - np.tanh(y) ** 2)  # its y is the net
    gradients = wired(("x", "y", 1), activation=through).gradients([0.5], [0], engine=engine)
    assert_close(gradients["y"], 1 - math.tanh(0.5) ** 2)


def test_an_activation_that_draws_random_numbers_still_draws_them():
    noisy = ns.Activation("noisy", lambda net: net + random.random(), lambda net: 1)
    assert len(set(wired(("x", "y", 1), activation=noisy).predict([[0]] * 5)[:, 0])) == 5


def test_cross_entropy_takes_any_activation_that_keeps_within_0_and_1():
    mine = ns.Activation("mine", lambda net: (1 + np.tanh(net / 2)) / 2, bounds=(0, 1))
    nets = [wired(("x", "y", 1), activation=each) for each in (mine, "sigmoid")]
    assert_close(*(net.gradients([0.3], [1], "cross_entropy") for net in nets))
