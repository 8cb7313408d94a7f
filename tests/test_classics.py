"""The classic networks, on worked examples from courses. The results were recomputed."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import neurosim as ns
from neurosim import classics
from tests.explain.calculator import assert_arithmetic_holds
from tests.helpers import XOR, assert_close, everything, needs, numbers, typeset
from tests.model.test_ties_and_delays import through_a_file


def rows_of(net):
    return [[c.weight for c in neuron.incoming] for neuron in net.outputs]


def test_hebb_learns_and(engine):
    """After Fausett."""
    net = ns.Network.from_matrices([[[0, 0]]], [[0]], activation="bipolar_step")
    lesson = [[-1, -1], [-1, 1], [1, -1], [1, 1]], [-1, -1, -1, 1], ns.Hebb(), 1
    (steps,) = net.copy().train_table(*lesson).steps
    rows = [[1, 1, -1], [2, 0, -2], [1, 1, -3], [2, 2, -2]]
    assert [list(step.new_weight.values()) for step in steps] == rows
    net.train(*lesson, engine=engine)
    assert list(numbers(net).values()) == rows[-1]


def test_oja_finds_the_first_principal_component(engine):
    x = np.random.default_rng(0).normal(size=(300, 3)) @ [[2, 1, 0], [0, 0.7, 0.2], [0, 0, 0.4]]
    x -= x.mean(axis=0)
    net = ns.Network.from_matrices([[[0.1, -0.2, 0.3]]], [[0]], activation="linear")
    net.train(x, None, lambda done: ns.Oja(0.01 / (1 + 2 * done)), 12, engine=engine)
    first = np.linalg.svd(x).Vh[0]
    (weights,) = rows_of(net)
    assert_close(weights, first * np.sign(first @ weights), 0.01)
    assert net["Y1"].bias == 0


MAP = [[0.2, 0.6, 0.5, 0.9], [0.8, 0.4, 0.7, 0.3]]
PATTERNS = [[1, 1, 0, 0], [0, 0, 0, 1], [1, 0, 0, 0], [0, 0, 1, 1]]


def halving(done):
    return ns.Kohonen(0.6 * 0.5**done)


def test_the_worked_map(engine):
    """Inputs from MuriloChaves/Kohonen_Fausett, after Fausett."""
    net = classics.som(4, 2, weights=MAP)
    table = net.copy().train_table(PATTERNS, None, halving, 2)
    steps = [step for epoch in table.steps for step in epoch]
    assert [step.output["Y2"] for step in steps] == [1, 0] * 4
    assert_close([steps[0].net_input[name] for name in ("Y1", "Y2")], [1.86, 0.98])
    assert "Epoch 2: Learning rate α = 0.3" in table.text
    net.train(PATTERNS, None, halving, 2, engine=engine)
    expected = [[0.01568, 0.04704, 0.6332, 0.99216], [0.98432, 0.35896, 0.05488, 0.02352]]
    assert_close(rows_of(net), expected)


@pytest.mark.parametrize("shape", [(19,), (1, 4), (4, 1), (5, 7)])
@pytest.mark.parametrize("batch", [1, 4])
def test_neighbours_move_with_the_winner(engine, shape, batch):
    net = classics.som(3, shape, seed=0)
    x = np.random.default_rng(1).random((12, 3))
    weights = np.array(rows_of(net))
    cells = np.array(list(np.ndindex(*shape)))
    for radius in (2, 1, 0):
        for group in x.reshape(-1, batch, 3):
            moves = group[:, None] - weights
            winners = (moves**2).sum(axis=2).argmin(axis=1)
            near = abs(cells - cells[winners, None]).max(axis=2) <= radius
            weights += 0.3 * (near[..., None] * moves).mean(axis=0)
    net.train(x, None, lambda done: ns.Kohonen(0.3, 2 - done), 3, batch_size=batch, engine=engine)
    assert_close(rows_of(net), weights)
    assert everything(through_a_file(net)) == everything(net)


def test_the_worked_lvq(engine):
    """A public worked exercise. Its third pattern is equally far from both."""
    net = classics.lvq([[1, 1, 1, 0], [1, 0, 1, 1]])
    x = [[0, 1, 1, 0], [0, 0, 1, 1], [1, 1, 1, 1], [1, 0, 0, 1]]
    net.train(x, np.eye(2)[[0, 1, 0, 1]], ns.LVQ(0.05), 1, engine=engine)
    assert_close(rows_of(net), [[0.9525, 1, 1, 0.05], [0.9525, 0, 0.95, 1]])
    net.train([[1, 1, 1, 1.05]], [[1, 0]], ns.LVQ(0.5), 1, engine=engine)  # Y1 wins, and is right
    net.train([[1, 0, 0.95, 2]], [[1, 0]], ns.LVQ(0.5), 1, engine=engine)  # Y2 wins, and is wrong
    assert_close(rows_of(net)[1], [0.92875, 0, 0.95, 0.5])


@pytest.mark.parametrize(("combine", "winner"), [("sum", 9), ("distance", 1)])
@pytest.mark.parametrize("way", ["messages", "matrix", "compiled", "onnx"])
def test_the_first_of_equals_wins(way, combine, winner):
    net = ns.Network()
    x, unused = net.add_input(), net.add_input()
    for weight in [3, 0, 0, 3, 3, 2, 3, 3, 3, 5, 5, 3]:
        net.connect(x, net.add_output(None, "winner", 0, combine=combine), weight)
    net.connect(unused, net.outputs[winner], 0)  # which moves it within the compiled layout
    rows = np.tile([1.0, 0], (40, 1))
    if way == "onnx":
        net.export_onnx("net.onnx", dtype="float64")
        session = pytest.importorskip("onnxruntime").InferenceSession("net.onnx")
        answers = session.run(None, {"inputs": rows})[0]
    else:
        answers = np.vstack([net.predict(rows[1:], way), net.predict(rows[0], way)])
    assert (answers == np.eye(12)[winner]).all()


def test_the_worked_hopfield_network():
    """From the UCLA CS161 notes."""
    net = classics.hopfield([[0, 1, 1, 0, 1], [1, 0, 1, 0, 1]])
    assert [c.weight for c in net["Y3"].incoming] == [-2, 2]
    run = net.settle([1, 1, 1, 1, 1], order=[f"Y{k}" for k in (2, 4, 3, 5, 1, 2, 4)])
    assert run.states[1:8].tolist() == [[1, 0, 1, 1, 1], *[[1, 0, 1, 0, 1]] * 6]
    assert run.energies[:8].tolist() == [4, 2, *[-2] * 6]
    assert (run.stopped_by, run.rounds) == ("rest", 2)


@given(st.sampled_from([0, -1]), st.integers(1, 9), st.integers(0, 99))
def test_energy_never_rises_one_neuron_at_a_time(low, size, seed):
    random = np.random.default_rng(seed)
    *stored, start = random.choice([low, 1], (4, size))
    net = classics.hopfield(stored)
    run = net.settle(start, order=random.permutation(net.outputs))
    weights = np.zeros((size, size))
    for c in net.connections:
        weights[net.outputs.index(c.source), net.outputs.index(c.target)] = c.weight
    assert_close(run.energies, -np.einsum("ni,ij,nj->n", run.states, weights, run.states) / 2)
    assert (np.diff(run.energies) <= 0).all()
    assert run.stopped_by == "rest"


def test_settling_says_how_it_ended():
    cycle = classics.hopfield([[1, -1]]).settle([1, 1])
    assert (cycle.stopped_by, cycle.states.tolist()) == ("cycle", [[1, 1], [-1, -1], [1, 1]])
    assert "repeats every 2 rounds" in cycle.text
    slow = classics.maxnet(2, 0.01).settle([1, 0.99], max_rounds=3)
    assert (slow.stopped_by, len(slow.states)) == ("limit", 4)
    assert "limit of 3 rounds" in slow.text


def test_inputs_are_held_and_lopsided_weights_have_no_energy():
    net = classics.hopfield([[1, -1]])
    net.connect(net.add_input(), "Y2", 5)
    run = net.settle([1, -1], order=["Y2", "Y1"], inputs=[1])
    assert run.states[-1].tolist() == [-1, 1]
    assert run.energies[[0, -1]].tolist() == [4, -6]
    net["Y1", "Y2"].weight = 3
    assert net.settle([1, -1], inputs=[1]).energies is None


def test_maxnet_leaves_the_largest():
    """Fausett's example."""
    run = classics.maxnet(4, 0.2).settle([0.2, 0.4, 0.6, 0.8])
    assert_close(run.states[1], [0, 0.08, 0.32, 0.56])
    assert run.states[-1].round(3).tolist() == [0, 0, 0, 0.421]


def test_a_bam_recalls_in_both_directions():
    a, b = [[1, -1, 1, -1, 1, -1], [1, 1, 1, -1, -1, -1]], [[1, 1, -1], [-1, 1, 1]]
    net = classics.bam(a, b)
    left, right = net.outputs[:6], net.outputs[6:]
    for x, y in zip(a, b, strict=True):
        assert net.settle([*x, 0, 0, 0], order=[right, left]).states[-1].tolist() == x + y
        assert net.settle([0] * 6 + y, order=[left, right]).states[-1].tolist() == x + y


@pytest.mark.parametrize("width", [1, 0.7])
def test_a_radial_basis_network_solves_xor(engine, width):
    """Inputs from the Goldsmiths CIS311 notes."""
    net = through_a_file(classics.radial_basis([[1, 1], [0, 0]], *XOR, width))
    assert_close(net.predict(XOR[0], engine), XOR[1])
    if width == 1:
        found = [*rows_of(net)[0], net["Y1"].bias]
        assert_close(found, [-2.5026503010771157, -2.502650301077116, 2.841347188415583])


def test_a_recipe_names_what_is_wrong_with_its_arguments():
    with pytest.raises(ns.InvalidValueError, match="the targets must be equally long"):
        classics.radial_basis([[0]], [[0], [1]], [[1], [1, 2]])
    with pytest.raises(ns.InvalidValueError, match="seed must be at least 0"):
        classics.som(2, 2, seed=-1)


@pytest.mark.parametrize("mean", [False, True])
def test_pooling_is_that_of_pytorch(engine, mean):
    torch = pytest.importorskip("torch")
    x = torch.tensor(np.random.default_rng(0).integers(3, size=(2, 7, 6)) * 1.0, requires_grad=True)
    y = (torch.nn.AvgPool2d if mean else torch.nn.MaxPool2d)((3, 2), 2)(x)
    y.sum().backward()
    net = classics.pooling((2, 7, 6), (3, 2), stride=2, mean=mean)
    flat = x.detach().ravel()
    assert_close(net.predict(flat, engine), y.detach().ravel())
    assert_close(net.input_gradients(flat), x.grad.ravel())


def as_pytorch_lists_them(net, hear_x, hear_h):
    """The weights on x and on h, and the biases of each. The last two name the gates' rows."""
    h = [c.source for c in net["Y1"].incoming]

    def row(part):
        return [net[f"{part}{k + 1}"] for k in range(len(h))]

    def weights(senders, parts):
        return [[net[each, n].weight for each in senders] for part in parts for n in row(part)]

    biases_x = [n.bias for part in hear_x for n in row(part)]
    # A row that hears both has one bias, which is already among those of x.
    biases_h = [0 if part in hear_x else n.bias for part in hear_h for n in row(part)]
    return [weights(net.inputs, hear_x), weights(h, hear_h), biases_x, biases_h]


@pytest.mark.parametrize(
    ("name", "hear_x", "hear_h"),
    [
        ("lstm", ["i", "f", "g", "o"], ["i", "f", "g", "o"]),
        ("gru", ["r", "z", "n"], ["r", "z", "past"]),
    ],
)
def test_gated_cells_equal_those_of_pytorch(engine, name, hear_x, hear_h):
    torch = pytest.importorskip("torch")
    tensor = partial(torch.tensor, dtype=torch.float64)
    net = getattr(classics, name)(3, 9, 2, seed=0)
    module = getattr(torch.nn, name.upper())(3, 9)
    before = as_pytorch_lists_them(net, hear_x, hear_h)
    for parameter, values in zip(module.parameters(), before, strict=True):
        parameter.data = tensor(values)

    random = np.random.default_rng(0)
    x, t = random.normal(size=(6, 3)), random.normal(size=(6, 2))
    h, _ = module(tensor(x))
    y = h @ tensor(rows_of(net)).T + tensor([n.bias for n in net.outputs])
    assert_close(net.predict(x, engine), y.detach())

    (((y - tensor(t)) ** 2).sum() / 2).backward()
    expected = [(p - 0.1 * p.grad).detach() for p in module.parameters()]
    net.train([x], [t], ns.Backprop(0.1), 1, engine=engine)
    after = as_pytorch_lists_them(net, hear_x, hear_h)
    for ours, theirs in zip(after[:3], expected[:3], strict=True):  # we have no second biases
        assert_close(ours, theirs)


def changed(net, **attributes):
    for name, value in attributes.items():
        setattr(net["Y1"], name, value)
    return net


X = [[0.0, 1.0]]
REFUSALS = {
    "needs activation='winner'": (lambda: ns.Network.layered(2, 2), None, ns.Kohonen()),
    "combine='distance', but Y1 has 'sum'": (
        lambda: ns.Network.layered(2, 2, activation="winner"),
        [[1, 0]],
        ns.LVQ(),
    ),
    "Hebb is for neurons with combine='sum'": (lambda: classics.som(2, 2), [[1, 0]], ns.Hebb()),
    "no gradient": (lambda: classics.som(2, 2), [[1, 0]], ns.Backprop(0.1)),
    "Oja needs linear": (lambda: ns.Network.layered(2, 1), None, ns.Oja()),
    "takes no targets": (lambda: classics.som(2, 2), [[1, 0]], ns.Kohonen()),
    "must be 0 or 1": (lambda: classics.som(2, 2), [[0.5, 0.5]], ns.LVQ()),
    "cannot train the hidden": (lambda: ns.Network.layered(2, 2, 1), [1], ns.Hebb()),
    "in order": (
        lambda: changed(classics.som(2, (2, 2)), cell=(0, 1, 1)),
        None,
        ns.Kohonen(0.1, 1),
    ),
}


@pytest.mark.parametrize("reason", REFUSALS)
def test_a_rule_that_cannot_apply_is_refused_before_anything_changes(reason):
    make, targets, rule = REFUSALS[reason]
    net = make()
    before = everything(net)
    with pytest.raises(ns.NeurosimError, match=reason):
        net.train(X, targets, rule)
    assert everything(net) == before


def test_a_schedule_keeps_a_rules_memory_and_its_kind(engine):
    net = ns.Network.layered(2, 3, 1, seed=0)
    other = net.copy()
    net.train(*XOR, lambda done: ns.Adam(0.1 / (1 + done)), 3, engine=engine)
    for done in range(3):
        other.train(*XOR, ns.Adam(0.1 / (1 + done)), 1, engine=engine)
    assert everything(net) == everything(other)
    with pytest.raises(ns.InvalidValueError, match="only its settings may vary"):
        net.train(*XOR, lambda done: ns.Rprop() if done else ns.Adam(), 2)


@pytest.mark.parametrize(
    ("rule", "target"), [(ns.Kohonen(0.5), None), (ns.Kohonen(0.5, 1), None), (ns.LVQ(), [0, 1, 0])]
)
def test_a_competitive_step_is_worked_out(rule, target):
    trace = classics.som(2, 3, weights=[[0, 0.1], [0.5, 0.7], [1, 1]]).step([0.2, 0], target, rule)
    assert_arithmetic_holds(trace.explain().text)
    assert "(the winner)" in trace.explain().text
    trace.save("step.html")
    assert trace.draw(show="backward").source


@needs("pdflatex")
def test_tables_typeset():
    classics.hopfield([[1, 0, 1]]).settle([1, 1, 1], order=["Y2", "Y1"]).save("settled.tex")
    assert "energy" in typeset("settled.tex")
    classics.som(4, 2, weights=MAP).train_table(PATTERNS, None, halving, 2).save("map.tex")
    assert "Epoch 2" in typeset("map.tex")


def test_the_plots_show_the_states_and_the_weights():
    pyplot = pytest.importorskip("matplotlib.pyplot")
    run = classics.hopfield([[1, 0, 1, 1]]).settle([1, 0, 0, 1], order=["Y3"])
    images = ns.plots.recall(run, (2, 2)).images
    assert [each.get_array().ravel().tolist() for each in images] == run.states.tolist()
    net = classics.som(2, (2, 3), seed=0)
    assert_close(ns.plots.kohonen_map(net, X).lines[0].get_xydata(), rows_of(net)[:3])
    axes = ns.plots.kohonen_map(classics.som(4, 2, weights=MAP), PATTERNS)
    assert_close(axes.images[0].get_array(), [[np.linalg.norm(np.subtract(*MAP))] * 2])
    assert [words.get_text() for words in axes.texts] == ["2", "2"]
    pyplot.close("all")
