"""Learning rules: small immutable values that say how to train."""

import math
from dataclasses import dataclass, fields
from typing import ClassVar

from neurosim.errors import InvalidTypeError, InvalidValueError
from neurosim.model import checks, losses
from neurosim.model.losses import Teaching
from neurosim.model.updates import Constants

_POSITIVE = ("learning_rate", "epsilon", "min_step", "max_step")
_FRACTIONS = ("momentum", "beta1", "beta2", "decrease")
_CHOICES = {"loss": tuple(losses.LOSSES), "update": ("error", "target")}


class Rule:
    """What all rules share. Use one of the five below."""

    learning_rate: float
    weight_decay: float = 0.0
    loss: str = "squared"
    default_batch: ClassVar[int | str] = 1

    def __post_init__(self) -> None:
        for field in fields(self):  # type: ignore[arg-type]
            name, value = field.name, getattr(self, field.name)
            if name in _CHOICES:
                checks.choice(value, name, _CHOICES[name])
                continue
            value = checks.number(value, name, low=1 if name == "increase" else 0)
            if name in _POSITIVE and value == 0:
                raise InvalidValueError(f"{name} must be above 0, not 0")
            if value >= (1 if name in _FRACTIONS else math.inf):
                raise InvalidValueError(f"{name} must be below 1, not {value}")
            object.__setattr__(self, name, value)

    @property
    def teaching(self) -> Teaching:
        return losses.teaching_for(self.loss)

    @property
    def formula(self) -> str:
        """Which of `updates.FORMULAS` changes the weights."""
        return "plain"

    @property
    def constants(self) -> Constants:
        return self.learning_rate, 0.0, 0.0, 0.0, 0.0


@dataclass(frozen=True)
class Perceptron(Rule):
    """The discrete perceptron, with one step output or several.

    The delta is t - y. With `update="target"`, Fausett's form, it is t wherever y is wrong.
    Training stops after an epoch without a mistake.
    """

    learning_rate: float = 1.0
    update: str = "error"

    @property
    def teaching(self) -> Teaching:
        return Teaching(losses.ERROR if self.update == "error" else losses.TARGET, False)


@dataclass(frozen=True)
class DeltaRule(Rule):
    """The continuous perceptron, or Adaline when linear. The delta is t - y, with no slope."""

    learning_rate: float = 0.2

    @property
    def teaching(self) -> Teaching:
        return Teaching(losses.ERROR, False)


@dataclass(frozen=True)
class Backprop(Rule):
    """Backpropagation: change = rate * (delta * x - weight_decay * w) + momentum * last change."""

    learning_rate: float
    momentum: float = 0.0
    weight_decay: float = 0.0
    loss: str = "squared"

    @property
    def formula(self) -> str:
        return "momentum" if self.momentum else "plain"

    @property
    def constants(self) -> Constants:
        return self.learning_rate, self.momentum, 0.0, 0.0, 0.0


@dataclass(frozen=True)
class Rprop(Rule):
    """Resilient backpropagation (iRprop-): each weight has a step size, at first `learning_rate`.

    It uses only the gradient's sign, so by default it takes all the patterns as one batch.
    """

    learning_rate: float = 0.1
    increase: float = 1.2
    decrease: float = 0.5
    min_step: float = 1e-6
    max_step: float = 50.0
    loss: str = "squared"
    default_batch: ClassVar[int | str] = "all"

    @property
    def formula(self) -> str:
        return "rprop"

    @property
    def constants(self) -> Constants:
        return self.learning_rate, self.increase, self.decrease, self.min_step, self.max_step


@dataclass(frozen=True)
class Adam(Rule):
    """Adam: each weight moves by its gradient's running mean over its root mean square."""

    learning_rate: float = 0.001
    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-8
    weight_decay: float = 0.0
    loss: str = "squared"

    @property
    def formula(self) -> str:
        return "adam"

    @property
    def constants(self) -> Constants:
        return self.learning_rate, self.beta1, self.beta2, self.epsilon, 0.0


RULES = {rule.__name__: rule for rule in (Perceptron, DeltaRule, Backprop, Rprop, Adam)}


def check_is_rule(rule: Rule) -> None:
    if not isinstance(rule, Rule):
        raise InvalidTypeError(
            f"the rule must be one such as Backprop(learning_rate=0.5), not {rule!r}; "
            f"there are {', '.join(RULES)}"
        )
