"""A rule may vary from epoch to epoch: in its rate, or in any other setting."""

from collections.abc import Callable
from typing import TypeAlias

from neurosim.errors import InvalidValueError
from neurosim.formulas.learning import Learning, learning_of
from neurosim.formulas.rule import Rule

# A function is given the number of epochs done so far, and returns the rule for the next.
Rules: TypeAlias = Rule | Callable[[int], Rule]


class Schedule:
    """`function` is None if there is just one rule."""

    def __init__(self, rules: Rules) -> None:
        self.function: Callable[[int], Rule] | None = None
        # A rule's class can be called too, but is a mistake for `learning_of` to name.
        if callable(rules) and not isinstance(rules, Rule | type):
            self.function = rules
        self.first = learning_of(self.function(0) if self.function else rules)

    def after(self, epochs: int) -> Learning:
        """How to learn, once so many epochs are done."""
        if self.function is None or epochs == 0:
            return self.first
        learning = learning_of(self.function(epochs))
        if type(learning.rule) is not type(self.first.rule):
            raise InvalidValueError(
                f"the rule for epoch {epochs + 1} is {learning.name}, but the run began with "
                f"{self.first.name}: only its settings may vary"
            )
        return learning
