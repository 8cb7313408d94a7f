"""The built-in rules, against numbers that owe nothing to their formulas. The engines all run the
same formula, so their agreement cannot show that it is the right one."""

import numpy as np
import pytest

import neurosim as ns
from tests.helpers import assert_close, numbers, wired


def test_adam_is_that_of_pytorch(engine):
    torch = pytest.importorskip("torch")
    w = torch.tensor(0.5, dtype=torch.float64, requires_grad=True)
    b = torch.tensor(0.0, dtype=torch.float64, requires_grad=True)
    optimizer = torch.optim.Adam([{"params": [w], "weight_decay": 0.2}, {"params": [b]}], lr=0.1)
    for _ in range(5):
        optimizer.zero_grad()
        ((3 - (2 * w + b)) ** 2 / 2).backward()
        optimizer.step()
    net = wired(("x", "y", 0.5))
    net.train([[2]], [[3]], ns.Adam(0.1, weight_decay=0.2), epochs=5, engine=engine)
    assert_close(numbers(net), {("x", "y"): w.item(), "y": b.item()})


def test_rprop_speeds_up_and_waits_a_turn_after_overshooting(engine):
    net = wired(("x", "y", 0))
    net["y"].bias_frozen = True
    weights = []
    for _ in range(4):
        net.train([[1]], [[2]], ns.Rprop(1, increase=2, decrease=0.25), epochs=1, engine=engine)
        weights.append(net["x", "y"].weight)
    assert weights == [1, 3, 3, 2.5]


def test_weight_decay_spares_the_biases(engine):
    net = wired(("x", "y", 2))
    net["y"].bias = 1
    net.train([[1]], [[3]], ns.Backprop(0.5, weight_decay=0.25), epochs=1, engine=engine)
    assert numbers(net) == {("x", "y"): 1.75, "y": 1}


def prototypes(*weights):
    """Outputs in a line, of which the nearest to the one input wins."""
    net = ns.Network()
    x = net.add_input()
    for weight in weights:
        net.connect(x, net.add_output(activation="winner", combine="distance"), weight)
    return net


def weights_of(net):
    return np.array([connection.weight for connection in net.connections])


@pytest.mark.parametrize(
    ("radius", "expected"), [(0, [0, 2, 4.25, 6, 8]), (1, [0, 3.25, 4.25, 5.25, 8])]
)
def test_kohonens_rule_moves_the_outputs_up_to_the_radius(engine, radius, expected):
    net = prototypes(0, 2, 4, 6, 8)
    net.train([[4.5]], None, ns.Kohonen(0.5, radius), epochs=1, engine=engine)
    assert_close(weights_of(net), expected)


@pytest.mark.parametrize(("target", "expected"), [([1, 0], [0.5, 4]), ([0, 1], [-0.5, 4])])
def test_lvq_moves_a_right_winner_closer_and_a_wrong_one_away(engine, target, expected):
    net = prototypes(0, 4)
    net.train([[1]], [target], ns.LVQ(0.5), epochs=1, engine=engine)
    assert_close(weights_of(net), expected)
