"""The built-in learning rules. Each is written as a user would write it.

x is the sender's signal, and y, t and delta are the receiver's. g is the correction, averaged
over the batch: the direction in which the loss falls. To add a rule, add a class here.
"""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from neurosim import checks
from neurosim.formulas.activation import Activation
from neurosim.formulas.expression import Value
from neurosim.formulas.losses import LossLike, find_loss
from neurosim.formulas.rule import Rule, number, option


@dataclass(frozen=True)
class Perceptron(Rule):
    """The discrete perceptron, with one step output or several.

    Training stops after an epoch without a mistake.

    Args:
        learning_rate: What each correction is multiplied by.
        update: With "error" the delta is t - y. With "target", Fausett's form, it is t wherever
            y is wrong.
    """

    learning_rate: float = number(1.0, above=0)
    update: str = option(
        "error", partial(checks.choice, what="update", choices=("error", "target"))
    )

    title = "the perceptron rule"
    stops_when_right = True
    combine = "sum"

    def correction(self, x: Value, y: Value, t: Value) -> Value:
        if self.update == "target":
            return np.where(y == t, 0, t) * x
        return (t - y) * x

    def objection(self, output: str, activation: Activation) -> str | None:
        about = f"{output} is {activation}"
        if not activation.levels:
            return (
                f"Perceptron needs step outputs, but {about}: give it activation='step', "
                "or use DeltaRule or Backprop"
            )
        if self.update == "target" and -1 not in activation.levels:
            return f"update='target' needs targets of -1 and +1, but {about}: use bipolar_step"
        return None

    def target_levels(self, activation: Activation) -> tuple[float, ...]:
        return (-1, 1) if self.update == "target" else activation.levels


@dataclass(frozen=True)
class DeltaRule(Rule):
    """The continuous perceptron, or Adaline when linear. The delta is t - y, with no slope.

    Args:
        learning_rate: What each correction is multiplied by.
    """

    learning_rate: float = number(0.2, above=0)

    title = "the delta rule"
    combine = "sum"

    def correction(self, x: Value, y: Value, t: Value) -> Value:
        return (t - y) * x

    def objection(self, output: str, activation: Activation) -> str | None:
        if activation.levels:
            about = f"{output} is {activation}"
            return f"DeltaRule needs continuous outputs, but {about}: use Perceptron"
        return None


def _decayed(g: Value, w: Value, is_bias: Value, weight_decay: float) -> Value:
    """Weights are drawn towards 0, and biases are not."""
    if not weight_decay:
        return g
    return np.where(is_bias, g, g - weight_decay * w)


@dataclass(frozen=True)
class Backprop(Rule):
    """Backpropagation: change = rate * (delta * x - weight_decay * w) + momentum * last change.

    Args:
        learning_rate: The size of a step down the gradient.
        momentum: How much of the last change is added to the next, from 0 to below 1.
        weight_decay: How strongly the weights are drawn towards 0. The biases are not.
        loss: What is made smaller: a `Loss`, or the name of one.
    """

    learning_rate: float = number(above=0)
    momentum: float = number(0.0, below=1, symbol="μ")
    weight_decay: float = number(0.0, symbol="λ")
    loss: LossLike = option("squared", find_loss)

    title = "backpropagation"

    def change(self, g: Value, w: Value, is_bias: Value, memory: Value) -> Value:
        change = self.learning_rate * _decayed(g, w, is_bias, self.weight_decay)
        if self.momentum:
            change = change + self.momentum * memory.previous_change
            memory.previous_change = change
        return change


@dataclass(frozen=True)
class Rprop(Rule):
    """Resilient backpropagation (iRprop-): each weight has a step size, at first `learning_rate`.

    The step grows while g keeps its sign. When the sign turns, the step shrinks and the weight
    waits a turn. Only the sign counts, so by default all the patterns are one batch.

    Args:
        learning_rate: The first step size.
        increase: What a step size is multiplied by while g keeps its sign.
        decrease: What it is multiplied by when the sign turns.
        min_step: The least step size.
        max_step: The greatest step size.
        loss: What is made smaller: a `Loss`, or the name of one.
    """

    learning_rate: float = number(0.1, above=0)
    increase: float = number(1.2, least=1)
    decrease: float = number(0.5, below=1)
    min_step: float = number(1e-6, above=0)
    max_step: float = number(50.0, above=0)
    loss: LossLike = option("squared", find_loss)

    default_batch: ClassVar[int | str] = "all"

    def change(self, g: Value, memory: Value) -> Value:
        agreement = np.sign(g) * memory.direction
        factor = np.where(agreement > 0, self.increase, np.where(agreement < 0, self.decrease, 1))
        size = np.where(memory.step_size == 0, self.learning_rate, memory.step_size) * factor
        size = np.where(size > self.max_step, self.max_step, size)
        memory.step_size = np.where(size < self.min_step, self.min_step, size)
        memory.direction = np.where(agreement < 0, 0, np.sign(g))
        return memory.direction * memory.step_size


@dataclass(frozen=True)
class Adam(Rule):
    """Adam: each weight moves by its gradient's running mean over its root mean square.

    Args:
        learning_rate: Roughly the greatest change in one update.
        beta1: How much of the running mean is kept at each update.
        beta2: How much of the running mean square is kept.
        epsilon: Added to the root mean square, so that nothing is divided by 0.
        weight_decay: How strongly the weights are drawn towards 0. It is part of the gradient,
            as in PyTorch's Adam, and unlike AdamW.
        loss: What is made smaller: a `Loss`, or the name of one.
    """

    learning_rate: float = number(0.001, above=0)
    beta1: float = number(0.9, below=1, symbol="β1")
    beta2: float = number(0.999, below=1, symbol="β2")
    epsilon: float = number(1e-8, above=0, symbol="ε")
    weight_decay: float = number(0.0, symbol="λ")
    loss: LossLike = option("squared", find_loss)

    def change(self, g: Value, w: Value, n: Value, is_bias: Value, memory: Value) -> Value:
        g = _decayed(g, w, is_bias, self.weight_decay)
        memory.mean = self.beta1 * memory.mean + (1 - self.beta1) * g
        memory.mean_square = self.beta2 * memory.mean_square + (1 - self.beta2) * g**2

        # Both means start at 0, and so run low at first.
        mean = memory.mean / (1 - self.beta1**n)
        mean_square = memory.mean_square / (1 - self.beta2**n)
        return self.learning_rate * mean / (np.sqrt(mean_square) + self.epsilon)


@dataclass(frozen=True)
class Hebb(Rule):
    """The Hebb rule: a weight grows by x t. One epoch is all that it needs.

    Args:
        learning_rate: What each x t is multiplied by.
    """

    learning_rate: float = number(1.0, above=0)

    title = "the Hebb rule"
    combine = "sum"

    def correction(self, x: Value, t: Value) -> Value:
        return x * t


@dataclass(frozen=True)
class Oja(Rule):
    """Oja's rule, which takes no targets. A linear neuron's weights become the first principal
    component of inputs whose mean is 0. It changes no bias.

    Args:
        learning_rate: What each correction, y (x - y w), is multiplied by.
    """

    learning_rate: float = number(0.01, above=0)

    title = "Oja's rule"
    combine = "sum"

    def correction(self, x: Value, y: Value, w: Value, is_bias: Value) -> Value:
        return np.where(is_bias, 0, y * (x - y * w))

    def objection(self, output: str, activation: Activation) -> str | None:
        if activation != "linear":
            return f"Oja needs linear outputs, but {output} is {activation}"
        return None


def _unless_a_winner(rule: Rule, output: str, activation: Activation) -> str | None:
    if activation == "winner":
        return None
    return f"{type(rule).__name__} needs activation='winner', but {output} is {activation}"


@dataclass(frozen=True)
class Kohonen(Rule):
    """Kohonen's rule, which takes no targets. The winner moves towards the pattern, and so do the
    outputs near it.

    Args:
        learning_rate: The fraction of the way to the pattern that they move.
        radius: How many steps from the winner an output may lie, and still move. On a grid, a
            diagonal step counts as one.
    """

    learning_rate: float = number(0.1, above=0)
    radius: float = number(0.0, symbol="R")

    title = "Kohonen's rule"
    combine = "distance"
    outputs_only = True
    objection = _unless_a_winner

    def correction(self, x: Value, y: Value, w: Value, apart: Value, is_bias: Value) -> Value:
        if self.radius:
            return np.where(is_bias, 0, np.where(apart <= self.radius, x - w, 0))
        return np.where(is_bias, 0, y * (x - w))  # y is 1 for the winner, and 0 for the others


@dataclass(frozen=True)
class LVQ(Rule):
    """Learning vector quantisation. The winner moves towards the pattern if its target is 1, and
    away if that is 0.

    Args:
        learning_rate: The fraction of its distance from the pattern that it moves.
    """

    learning_rate: float = number(0.1, above=0)

    title = "learning vector quantisation"
    combine = "distance"
    objection = _unless_a_winner

    def correction(self, x: Value, y: Value, t: Value, w: Value, is_bias: Value) -> Value:
        return np.where(is_bias, 0, y * np.where(t == 1, x - w, w - x))


RULES: dict[str, type[Rule]] = {
    kind.__name__: kind for kind in Rule.__subclasses__() if kind.__module__ == __name__
}


def is_built_in(rule: Rule) -> bool:
    """Whether it is one of these. A user's subclass of one is not."""
    return RULES.get(type(rule).__name__) is type(rule)
