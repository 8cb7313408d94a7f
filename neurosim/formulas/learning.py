"""A rule, once it has been run on symbols: all that an engine or a solution needs of it."""

from __future__ import annotations

import copy
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from neurosim.errors import InvalidTypeError, InvalidValueError
from neurosim.formulas import operations as op
from neurosim.formulas.activation import Activation
from neurosim.formulas.expression import (
    Applied,
    Constant,
    Expression,
    Setting,
    Symbol,
    Value,
    in_order,
)
from neurosim.formulas.formula import Formula
from neurosim.formulas.losses import Loss, LossLike, find_loss
from neurosim.formulas.rule import Rule, SavedRule, name_of
from neurosim.formulas.rule_tracing import CHANGE, CORRECTION, check_methods, trace
from neurosim.formulas.rules import RULES, Backprop, is_built_in

OUTPUT_DELTA = ("t", "y", "net", "slope")
USUAL_CORRECTION = Formula.of(CORRECTION, Symbol("delta") * Symbol("x"))


class Outputs(NamedTuple):
    """All that an output's delta may depend on, beside its own numbers."""

    activations: tuple[Activation, ...]
    at_a_step: int  # how many there are, which a loss may ask
    columns: int  # of their grid or, on a line, all of them


def _if_targeted(value: Expression) -> Expression:
    """The value, or 0 where the target is a NaN."""
    t = Symbol("t")
    return Applied(op.WHERE, t == t, value, 0)  # only a NaN is not equal to itself


def _apart(y: Value, columns: Value) -> Value:
    """How many steps each output lies from the winner, whose y is 1."""
    place = Applied(op.PLACE, y)
    row = np.floor((place + 0.5) / columns)  # the half keeps it clear of rounding
    column = place - row * columns
    winners_row = np.sum(y * row)
    winners_column = np.sum(y * column)
    return np.maximum(abs(row - winners_row), abs(column - winners_column))


class Differentiation(Rule):
    """No rule of learning: it only sends deltas back. Its targets are 0, so that each delta is the
    derivative of the outputs' sum."""

    loss = Loss("f", lambda t, y: t - y)

    def change(self) -> Value:
        return 0

    def __repr__(self) -> str:
        return "differentiation"


class Observation(Rule):
    """No rule of learning either: only the forward pass is of interest."""

    def correction(self) -> Value:
        return 0

    def change(self) -> Value:
        return 0

    def __repr__(self) -> str:
        return "the forward pass"


class Learning:
    """A rule's formulas.

    Attributes:
        correction: For one pattern and one weight, from the arguments in CORRECTION.
        change: From those in CHANGE and then the memories: the change, then each new memory.
        memories: The names of what is remembered of each weight.
        loss: What the deltas come from, or None if none are sent back.
        needs_targets: Whether the correction depends on the targets in any way.
        outputs_only: Whether it asks for the target itself, which only outputs have.
        asks_how_far: Whether it asks for `apart`, which then takes the place of an output's delta.
        only_measures: Whether its deltas are derivatives of the outputs, and not of a loss.
        has_gaps: Whether a target may be a NaN, which stands for none.
    """

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.name = name_of(rule)
        self.correction, self.change = trace(rule)
        remembered = self.change.shape.arguments[len(CHANGE) :]
        self.memories = tuple(name.removeprefix("memory.") for name in remembered)
        if self.correction.is_joint or self.change.is_joint:
            raise InvalidValueError(
                f"{self.name} uses np.sum, np.mean or np.max, but a rule is written for one "
                "weight. To keep a value within limits, use np.clip"
            )
        uses = self.correction.uses
        self.asks_how_far = "apart" in uses
        self.only_measures = isinstance(rule, Differentiation)
        if {"apart", "delta"} <= uses:
            raise InvalidValueError(
                f"{self.name} asks for apart and delta, but a winner has no delta"
            )
        self.loss: Loss | None = find_loss(rule.loss) if "delta" in uses else None
        self.needs_targets = bool(uses & {"t", "delta"}) and not self.only_measures
        self.outputs_only = bool(uses & {"t", "apart"}) or rule.outputs_only
        self.correction = Formula.of(CORRECTION, self.correction.expression(apart=Symbol("delta")))

        # In (t - y) * x, the factor of x is the output's delta, though nothing is sent back.
        self._local_delta: Expression = Constant(0)
        if self.asks_how_far:
            self._local_delta = _apart(Symbol("y"), Symbol("columns"))
        elif "t" in uses and not self.loss:
            factor = _factor_of_x(self.correction.expression())
            if factor is not None:
                self._local_delta = factor
                self.correction = USUAL_CORRECTION
        self._last_output_deltas: tuple[Outputs | None, list[Formula]] = None, []
        self.has_gaps = False

    @property
    def backpropagates(self) -> bool:
        """Whether deltas are sent back from the outputs."""
        return self.loss is not None

    @property
    def descends(self) -> bool:
        """Whether each correction is -dL/dw, for a loss of the user's choosing."""
        return self.backpropagates and self.is_delta_times_x and not self.only_measures

    def gives_a_delta_to(self, role: str) -> bool:
        """Whether a neuron of this role has a delta to show."""
        if self.backpropagates:
            return True
        return role == "output" and "delta" in self.correction.uses and not self.asks_how_far

    @cached_property
    def is_delta_times_x(self) -> bool:
        """Whether the correction is the usual one, which is a matrix product over a batch."""
        return self.correction == USUAL_CORRECTION

    def output_deltas(self, outputs: Outputs) -> list[Formula]:
        """Each output's own delta, from the arguments in OUTPUT_DELTA."""
        known, formulas = self._last_output_deltas
        if known is not outputs and known != outputs:
            activations = outputs.activations
            distinct = {
                each: self._output_delta(each, outputs) for each in dict.fromkeys(activations)
            }
            formulas = [distinct[each] for each in activations]
            self._last_output_deltas = outputs, formulas
        return formulas

    def _output_delta(self, activation: Activation, outputs: Outputs) -> Formula:
        delta = self.loss.delta(activation) if self.loss else self._local_delta
        if self.has_gaps:
            delta = _if_targeted(delta)
        general = Formula.of([*OUTPUT_DELTA, "outputs", "columns"], delta)
        count = Setting("outputs", outputs.at_a_step)
        columns = Setting("columns", outputs.columns)
        return Formula.of(OUTPUT_DELTA, general.expression(outputs=count, columns=columns))

    @cached_property
    def with_gaps(self) -> Learning:
        """The same, for sequences: at a step whose targets are NaN, there is nothing to learn."""
        other = copy.copy(self)
        other.has_gaps = True
        if "t" in self.correction.uses:
            other.correction = Formula.of(CORRECTION, _if_targeted(self.correction.expression()))
        return other

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_last_output_deltas": (None, [])}


def learning_of(rule: object) -> Learning:
    """A user's rule is run anew each time, since it may read names that have since changed."""
    if not isinstance(rule, Rule):
        raise InvalidTypeError(
            f"the rule must be one such as Backprop(learning_rate=0.5), not {rule!r}; "
            f"there are {', '.join(RULES)}"
        )
    if is_built_in(rule):
        return _of_built_in(rule)
    if isinstance(rule, SavedRule):
        raise InvalidValueError(
            f"a saved network holds only the name and settings of your rule: to go on training, "
            f"define its class and pass {rule!r}"
        )
    check_methods(rule)
    return Learning(rule)


_of_built_in = lru_cache(maxsize=64)(Learning)


def gradient_of(loss: LossLike) -> Learning:
    """Plain backpropagation of a loss, whose corrections are -dL/dw."""
    return learning_of(Backprop(1.0, loss=loss))


def _factor_of_x(correction: Expression) -> Expression | None:
    """For a product of x and something that is the same for all of a receiver's weights: that."""
    if correction.operation is not op.MULTIPLY:
        return None
    left, right = correction.operands
    for x, factor in ((left, right), (right, left)):
        names = {each.name for each in in_order([factor]) if isinstance(each, Symbol)}
        if isinstance(x, Symbol) and x.name == "x" and names <= {"t", "y"}:
            return factor
    return None
