"""What an update remembers, what it clips, and when the updates stop."""

from dataclasses import dataclass

import numpy as np
import pytest

import neurosim as ns
from neurosim.engines import choice
from neurosim.engines.engine import Lesson
from neurosim.formulas.learning import learning_of
from tests.helpers import assert_close, numbers, wired


@pytest.mark.parametrize("batch_size", [1, 2])
def test_a_weight_gathers_no_momentum_while_it_is_frozen(engine, batch_size):
    net = wired(("x", "y", 0))
    net["y"].bias_frozen = True
    rule = ns.Backprop(0.25, momentum=0.5)
    net["x", "y"].frozen = True
    net.train([[1], [1]], [[1], [1]], rule, epochs=1, batch_size=batch_size, engine=engine)
    net["x", "y"].frozen = False
    net.train([[1]], [[1]], rule, epochs=1, engine=engine)
    assert net["x", "y"].weight == 0.25


@dataclass(frozen=True)
class Counting(ns.Rule):
    def change(self, n):
        return n


def test_a_rule_goes_on_counting_its_own_updates_but_not_another_rules(engine):
    class Other(Counting):
        pass

    net = wired(("x", "y", 0))
    weights = []
    for rule in (Counting(), Counting(), Other()):
        net.train([[0]], [[100]], rule, epochs=1, engine=engine)
        weights.append(net["x", "y"].weight)
    assert weights == [1, 1 + 2, 1 + 2 + 1]


def test_clipping_measures_the_mean_correction_of_what_is_free_to_change(engine):
    net = wired(("x1", "y", 0), ("x2", "y", 0), ("x3", "y", 0))
    net["x3", "y"].frozen = net["y"].bias_frozen = True
    inputs = [[3, 4, 100], [3, 4, 100]]
    net.train(inputs, [[1], [1]], ns.Backprop(1), epochs=1, batch_size=2, clip=1, engine=engine)
    assert_close(numbers(net), {("x1", "y"): 0.6, ("x2", "y"): 0.8, ("x3", "y"): 0, "y": 0})


def test_an_engine_stops_after_an_error_below_the_goal_but_not_one_equal_to_it(engine):
    plan, state = wired(("x", "y", 0)).snapshot()
    learning = learning_of(ns.Backprop(0.25))
    lesson = Lesson(np.ones((1, 1)), np.ones((1, 1)), learning, batch=1, mean=True)
    runner = choice.MAKERS[engine](plan)
    _, errors = runner.learn(state, lesson, order=np.array([[0]]), epochs=10, goal=0.25)
    assert errors.tolist() == [1, 0.25, 0.0625]


def test_a_step_with_no_target_adds_nothing_to_the_error_or_the_corrections(engine):
    net = wired(("x", "y", 1))
    net.connect("y", "y", 1, delay=1)
    history = net.train([[[1], [2]]], [[4]], ns.Backprop(0.125), epochs=1, engine=engine)
    assert history.errors == [1]  # the outputs are 1 and 3, and only the last has a target
    assert numbers(net) == {("x", "y"): 1 + 3 / 8, ("y", "y"): 1 + 1 / 8, "y": 2 / 8}
