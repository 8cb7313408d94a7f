"""Shared weights and delays: each engine against the others, and against other ways to the same
numbers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import neurosim as ns
from neurosim.formulas.learning import learning_of
from neurosim.testing import datasets, networks, patterns
from tests.engines.test_agreement import (
    RULES,
    STEPS,
    assert_are_the_slopes,
    errors_of,
    make_weights_unequal,
)
from tests.helpers import GENERIC, assert_close, elman, numbers

KINDS = st.sampled_from([{"ties": True}, {"delays": True}, {"ties": True, "delays": True}])
BOUNDED = ("sigmoid", "tanh", "bipolar_sigmoid")


def any_kind(**options):
    return KINDS.flatmap(lambda kind: networks(**options, **kind))


ANY = any_kind(activations=BOUNDED, output_activations=(*BOUNDED, "softmax"), values=GENERIC)
RECURRENT = networks(activations=(*BOUNDED, "linear"), delays=True, ties=True, values=GENERIC)


def test_the_worked_convolution(engine):
    """Inputs from JensRahnfeld/DLExamScripts; the results were checked in PyTorch."""
    net = ns.Network()
    x = ns.layers.inputs(net, 4)
    ns.layers.conv1d(net, x, 2, stride=2, weights=[1, 2], bias=1, output=True)
    assert_close(net.predict([1, 2, 3, 4], engine), [6, 12])
    gradients = net.gradients([1, 2, 3, 4], [1, 0], "mean_squared", engine)
    first = [("X1", "Y1"), ("X2", "Y1"), "Y1"]
    second = [("X3", "Y2"), ("X4", "Y2"), "Y2"]
    assert_close([gradients[key] for key in first + second], [41, 58, 17] * 2)
    net.train([[1, 2, 3, 4]], [[1, 0]], ns.Backprop(0.01, loss="mean_squared"), 1, engine=engine)
    assert_close([numbers(net)[key] for key in first + second], [0.59, 1.42, 0.83] * 2)


@pytest.mark.parametrize("way", ["messages", "matrix", "compiled", "step"])
def test_the_worked_three_steps_of_time(way):
    """A public worked exercise, recomputed."""
    net = ns.Network()
    x = net.add_input("x")
    h = net.add_hidden("h", "tanh", bias=0, bias_frozen=True)
    y = net.add_output("y", "linear", bias=0, bias_frozen=True)
    weights = net.connect(x, h, 0.5), net.connect(h, h, 0.1, delay=1), net.connect(h, y, 1)
    inputs, targets = [[1], [2], [3]], [[0.5], [1], [1.5]]
    if way == "step":
        error = net.step(inputs, targets, ns.Backprop(0.1)).error
    else:
        (error,) = net.train([inputs], [targets], ns.Backprop(0.1), 1, engine=way).errors
    assert_close(error / 2, 0.19403604392695734)
    expected = [0.5489304145707228, 0.11124942482841796, 1.0723098943087384]
    assert_close([each.weight for each in weights], expected)


@given(RECURRENT, st.data())
def test_a_sequence_is_one_forward_after_another(engine, net, data):
    sequences, _ = data.draw(datasets(net, values=GENERIC))
    for sequence, answers in zip(sequences, net.predict(sequences, engine), strict=True):
        net.reset()
        assert_close(answers, [net.forward(x) for x in sequence])


@given(RECURRENT, st.data())
def test_a_recurrent_network_equals_its_unroll(engine, net, data):
    x, t = data.draw(patterns(net, values=GENERIC).filter(lambda p: len(p[0]) == len(p[1])))
    flat = net.unroll(len(x))
    assert not any(c.delay for c in flat.connections)
    assert_close(flat.predict(x.ravel(), engine), net.predict(x, engine).ravel())
    flat.train([x.ravel()], [t.ravel()], ns.Backprop(0.01), 1, engine=engine)
    net.train([x], [t], ns.Backprop(0.01), 1, engine=engine)
    assert_close(flat.predict(x.ravel(), engine), net.predict(x, engine).ravel())


@given(ANY, st.data())
def test_gradients_match_numerical_differentiation(engine, net, data):
    x, t = data.draw(patterns(net, values=GENERIC))

    def loss():
        y = net.predict(x, "matrix")
        return ((t - y[-len(t) :]) ** 2).sum() / 2

    assert_are_the_slopes(net.gradients(x, t, engine=engine), loss, net)


def drawn_lesson(name, data):
    rule, _ = RULES[name]
    if isinstance(rule, ns.Perceptron):
        net = data.draw(any_kind(activations=STEPS[1:], max_hidden=0))
        inputs, targets = data.draw(datasets(net, max_rows=4))
        return net, rule, inputs, targets
    outputs = ("sigmoid", "softmax") if name == "cross_entropy" else BOUNDED
    options = {"activations": BOUNDED, "output_activations": outputs, "values": GENERIC}
    if not learning_of(rule).backpropagates:
        options["max_hidden"] = 0
    net = data.draw(any_kind(**options))
    if name == "rprop":
        make_weights_unequal(net)
    inputs, targets = data.draw(datasets(net, max_rows=4, values=GENERIC))
    return net, rule, inputs, targets


@pytest.mark.parametrize("name", RULES)
@given(data=st.data())
def test_training_equals_single_steps(name, data):
    net, rule, inputs, targets = drawn_lesson(name, data)
    other = net.copy()
    errors = errors_of(net, inputs, targets, rule, epochs=1, batch_size=1)
    traces = [other.step(x, target, rule) for x, target in zip(inputs, targets, strict=True)]
    assert_close(errors, [sum(trace.error for trace in traces)])
    assert_close(numbers(net), numbers(other))


@pytest.mark.parametrize("name", RULES)
@given(data=st.data())
def test_training_agrees_with_the_message_engine(name, data):
    net, rule, inputs, targets = drawn_lesson(name, data)
    is_recurrent = any(c.delay for c in net.connections)
    settings = {
        "epochs": 2,
        "batch_size": data.draw(st.sampled_from([None, 1, 2, "all"])),
        "reduction": data.draw(st.sampled_from(["mean", "sum"])),
        "shuffle": data.draw(st.booleans()),
        "clip": data.draw(st.sampled_from([None, 0.25])),
        "truncate": data.draw(st.sampled_from([None, 1, 2, 3])) if is_recurrent else None,
        "validation": data.draw(st.sampled_from([None, (inputs[:1], targets[:1])])),
    }
    others = {engine: net.copy() for engine in ("matrix", "compiled")}
    expected = errors_of(net, inputs, targets, rule, **settings, engine="messages")
    for engine, other in others.items():
        assert_close(other.train(inputs, targets, rule, **settings, engine=engine).errors, expected)
        assert_close(numbers(other), numbers(net))


@pytest.mark.parametrize(("truncate", "clip"), [(None, None), (7, None), (7, 0.5), (40, 2.0)])
def test_truncation_and_clipping_are_those_of_pytorch(engine, truncate, clip):
    torch = pytest.importorskip("torch")
    net = elman(2, 11, 3)
    random = np.random.default_rng(0)
    x, t = random.normal(size=(70, 2)), random.normal(size=(70, 3))
    groups = [(net.inputs, net.hidden), (net.hidden, net.hidden), (net.hidden, net.outputs)]

    def arrays():
        weights = [[[net[a, b].weight for a in sent] for b in got] for sent, got in groups]
        return [*weights, [n.bias for n in net.hidden], [n.bias for n in net.outputs]]

    theirs = [torch.tensor(a, dtype=torch.float64, requires_grad=True) for a in arrays()]
    v, u, w, v0, w0 = theirs
    h = torch.zeros(11, dtype=torch.float64)
    optimizer = torch.optim.SGD(theirs, 0.01, momentum=0.5)
    for piece in torch.split(torch.tensor(np.hstack([x, t])), truncate or 70):
        h = h.detach()
        loss = 0
        for row in piece:
            h = torch.tanh(v @ row[:2] + u @ h + v0)
            loss = loss + ((w @ h + w0 - row[2:]) ** 2).sum() / 2
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(theirs, clip or np.inf)
        optimizer.step()
    rule = ns.Backprop(0.01, momentum=0.5)
    net.train([x], [t], rule, 1, truncate=truncate, clip=clip, engine=engine)
    for ours, expected in zip(arrays(), theirs, strict=True):
        assert_close(ours, expected.detach(), 1e-7)  # PyTorch adds 1e-6 to the length


@pytest.mark.parametrize(
    ("shape", "kernel", "stride", "padding"),
    [((1, 5, 5), 3, 1, 0), ((2, 6, 5), (3, 2), 2, 1), ((3, 4, 7), (1, 4), (1, 3), (0, 2))],
)
def test_a_convolution_is_that_of_pytorch(engine, shape, kernel, stride, padding):
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    theirs = torch.nn.Conv2d(shape[0], 3, kernel, stride, padding, dtype=torch.float64)
    x = torch.randn(shape, dtype=torch.float64)

    def build():
        given = {"weights": theirs.weight.detach(), "bias": theirs.bias.detach()}
        sizes = {"channels": 3, "stride": stride, "padding": padding}
        built = ns.Network()
        ns.layers.conv2d(
            built, ns.layers.inputs(built, *shape), kernel, output=True, **sizes, **given
        )
        return built

    net = build()
    y = theirs(x)
    assert_close(net.predict(x.ravel(), engine), y.detach().ravel())
    (((y - 1) ** 2).sum() / 2).backward()
    torch.optim.SGD(theirs.parameters(), 0.01).step()
    net.train([x.ravel().numpy()], [np.ones(y.numel())], ns.Backprop(0.01), 1, engine=engine)
    assert_close(numbers(net), numbers(build()))


@given(ANY, st.data())
def test_untying_changes_no_output(engine, net, data):
    x, _ = data.draw(patterns(net))
    before = net.predict(x, engine)
    net.untie(*net.connections)
    net.untie(*net.hidden, *net.outputs)
    assert not net.snapshot().plan.has_ties
    assert_close(net.predict(x, engine), before)
