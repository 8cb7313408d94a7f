"""The formulas that turn a gradient into a change of weight.

`g` is delta * x, averaged over the batch: the direction in which the loss falls.
A formula may remember two numbers a weight, which start at 0. It returns the change and
those two. `k` holds the rule's constants, the learning rate first.
"""

from typing import TypeAlias

from neurosim.model.maths import Value, sqrt, where

Constants: TypeAlias = tuple[float, float, float, float, float]
Update: TypeAlias = tuple[Value, Value, Value]


def decayed(g: Value, weight: Value, weight_decay: Value) -> Value:
    return g - weight_decay * weight


def plain(g: Value, unused: Value, also_unused: Value, k: Constants) -> Update:
    return k[0] * g, unused, also_unused


def momentum(g: Value, previous: Value, unused: Value, k: Constants) -> Update:
    change = k[0] * g + k[1] * previous
    return change, change, unused


def rprop(g: Value, direction: Value, size: Value, k: Constants) -> Update:
    """iRprop-: the step grows while g keeps its sign; when it turns, shrink and wait a turn."""
    first, increase, decrease, smallest, largest = k
    sign = where(g > 0.0, 1.0, where(g < 0.0, -1.0, g))
    agreement = sign * direction
    size = where(size == 0.0, first, size)
    size = size * where(agreement > 0.0, increase, where(agreement < 0.0, decrease, 1.0))
    size = where(size < smallest, smallest, where(size > largest, largest, size))
    sign = where(agreement < 0.0, 0.0, sign)
    return sign * size, sign, size


def adam(g: Value, mean: Value, square: Value, k: Constants) -> Update:
    rate, beta1, beta2, epsilon, _ = k
    mean = beta1 * mean + (1.0 - beta1) * g
    square = beta2 * square + (1.0 - beta2) * (g * g)
    return rate * mean / (sqrt(square) + epsilon), mean, square


def adam_constants(k: Constants, steps: float) -> Constants:
    """Adam's averages start at 0 and so run low. This folds their correction into `k`."""
    rate, beta1, beta2, epsilon, unused = k
    root = sqrt(1.0 - beta2**steps)
    return rate * root / (1.0 - beta1**steps), beta1, beta2, epsilon * root, unused


# Each formula, and the names of what it remembers.
FORMULAS = {
    "plain": (plain, ()),
    "momentum": (momentum, ("previous_change",)),
    "rprop": (rprop, ("direction", "step_size")),
    "adam": (adam, ("mean", "mean_square")),
}
