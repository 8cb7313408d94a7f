"""One step of learning among the network's own neurons, with a record of all that happened."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np

from neurosim import checks
from neurosim.arrays import Floats
from neurosim.engines.message_engine import Double
from neurosim.engines.messages import Message
from neurosim.engines.updates import ready_for, update
from neurosim.errors import TooLargeError, WiringError
from neurosim.formulas.learning import (
    Differentiation,
    Learning,
    Observation,
    gradient_of,
    learning_of,
)
from neurosim.formulas.losses import LossLike
from neurosim.formulas.rule import Rule
from neurosim.model.plan import Key, Link, Plan, Snapshot
from neurosim.model.storage import State
from neurosim.model.unrolling import carried, unrolled
from neurosim.model.wiring import Wiring
from neurosim.training import outcome
from neurosim.training.examples import Examples, Reader
from neurosim.training.passes import messenger
from neurosim.training.settings import REDUCTIONS

MAX_TRACED = 250_000  # connections

Purpose: TypeAlias = Literal["forward", "gradients", "update"]  # how far the step is of interest


@dataclass(frozen=True, eq=False, repr=False)
class Step:
    """The record of a step. Later changes to the network do not touch it."""

    learning: Learning
    own_plan: Plan  # the network's. For a sequence or a batch, the one in `before` is unrolled
    before: Snapshot
    after: State
    messages: list[Message]
    target: dict[str, float]  # these five are by neuron name
    net_input: dict[str, float]
    output: dict[str, float]
    delta_input: dict[str, float]
    delta: dict[str, float]
    error: float | None  # E, the sum of (t - y)^2, if the rule takes targets
    corrections: Floats  # these two are by parameter
    changes: Floats
    purpose: Purpose
    divisor: int  # of a batch's sum of corrections: its rows for a mean, and else 1
    gaps: frozenset[str] = frozenset()  # the inputs that had no value, and were filled in

    @property
    def is_batch(self) -> bool:
        return self.before.plan.copy_word == "pattern"

    @cached_property
    def loss(self) -> float | None:
        """L, if the rule has one. For a batch it is the mean or the sum, as the corrections are."""
        plan, loss = self.before.plan, self.learning.loss
        if loss is None or not self.target:
            return None
        whole = 0.0
        for group in plan.joint_groups or [[i] for i in plan.outputs]:
            names = [plan.names[i] for i in group]
            if names[0] not in self.target:
                continue
            given = {
                "t": [self.target[name] for name in names],
                "y": [self.output[name] for name in names],
                "net": [self.net_input[name] for name in names],
                "outputs": [float(plan.output_kinds.at_a_step)],
            }
            formula = loss.formula_at(plan.activations[group[0]], given["y"])
            whole += float(formula(*(given[name] for name in formula.shape.arguments)).sum())
        return whole / self.divisor

    @property
    def rule(self) -> Rule:
        return self.learning.rule

    def sent(self, link: Link) -> float:
        """The message that a connection carried forward."""
        names = self.before.plan.names
        return self._carried["signal", names[link.sender], names[link.receiver]]

    def sent_back(self, link: Link) -> float:
        """The message that a connection carried back."""
        names = self.before.plan.names
        return self._carried["delta", names[link.receiver], names[link.sender]]

    @cached_property
    def _carried(self) -> dict[tuple[str, ...], float]:
        return {(each.kind, each.source, each.target): each.value for each in self.messages}

    @cached_property
    def change(self) -> dict[Key, float]:
        return self.own_plan.by_key(self.changes)

    @cached_property
    def new_weight(self) -> dict[Key, float]:
        return self.own_plan.by_key(self.after.values)


def _check_size(connections: int) -> None:
    if connections > MAX_TRACED:
        raise TooLargeError(
            f"a trace of {connections:,} connections is past the limit of {MAX_TRACED:,}: "
            "use gradients(x, target), or train([x], [target], rule, epochs=1)"
        )


def take_step(wiring: Wiring, x: Any, target: Any, rule: Rule, reduction: str = "mean") -> Step:
    """Learn one pattern, or one batch."""
    _check_size(wiring.connection_count)
    learning = learning_of(rule)
    reader = Reader(wiring, learning, x, target)
    examples = _read(reader, x, target)
    step = record(wiring, examples.inputs, examples.targets, learning, reduction)
    step = _with_gaps(step, reader, x)
    reader.remember()
    wiring.set_state(step.after)
    return step


def differentiate(wiring: Wiring, x: Any) -> Step:
    """The derivatives of the outputs' sum. No weight changes."""
    learning = learning_of(Differentiation())
    example = Reader(wiring, learning).pattern(x, None)
    return record(wiring, example.inputs, example.targets, learning)


def rehearse(wiring: Wiring, x: Any, target: Any, loss: LossLike, reduction: str) -> Step:
    """The forward pass or, with a target, the gradients. Nothing in the network changes."""
    learning = learning_of(Observation()) if target is None else gradient_of(loss)
    reader = Reader(wiring, learning)
    examples = _read(reader, x, target)
    purpose: Purpose = "forward" if target is None else "gradients"
    step = record(wiring, examples.inputs, examples.targets, learning, reduction, purpose)
    return _with_gaps(step, reader, x)


def _with_gaps(step: Step, reader: Reader, x: Any) -> Step:
    """The same step, knowing which of its inputs were filled in."""
    if not reader.inputs.filled:
        return step
    plan = step.before.plan
    gaps = reader.inputs.gaps(x).ravel()
    given = plan.inputs[-len(gaps) :]  # any before them carry a start into a sequence
    names = [plan.names[i] for i, is_a_gap in zip(given, gaps, strict=True) if is_a_gap]
    return replace(step, gaps=frozenset(names))


def _read(reader: Reader, x: Any, target: Any) -> Examples:
    """One pattern, or a batch of them."""
    if reader.plan.is_recurrent:
        return reader.pattern(x, target)
    rows, _ = reader.inputs.encode(x, table=True)
    return reader.pattern(x, target) if len(rows) == 1 else reader.table(x, target)


def _with_a_copy_for_each(plan: Plan, rows: int) -> Plan:
    """A plan that takes all the steps of a sequence, or all the patterns of a batch, at once."""
    if plan.is_recurrent:
        return unrolled(plan, rows)
    if rows == 1:
        return plan
    if plan.is_unrolled:
        raise WiringError("an unrolled network steps on one pattern at a time: use train")
    return unrolled(plan, rows, copy_word="pattern")


def record(
    wiring: Wiring,
    inputs: Floats,
    targets: Floats,
    learning: Learning,
    reduction: str = "mean",
    purpose: Purpose = "update",
) -> Step:
    """Work out a step on signals that have been checked. The weights are not yet changed.

    The signals have a row for each step of a sequence, or for each pattern of a batch. Either way
    they go through a copy of the network for each row, with all the copies tied.
    """
    checks.choice(reduction, "reduction", REDUCTIONS)
    inputs = np.atleast_2d(inputs)
    _check_size(wiring.connection_count * len(inputs))
    own_plan, state = wiring.snapshot()
    state = ready_for(learning, state)
    plan = _with_a_copy_for_each(own_plan, len(inputs))
    x, t = inputs.ravel().tolist(), targets.ravel().tolist()
    in_use = learning
    divisor = 1
    if own_plan.is_recurrent:
        x = [0.0] * len(carried(own_plan)) + x  # a sequence starts from rest
        in_use = learning.with_gaps
    elif reduction == "mean":
        divisor = len(inputs)

    if plan is own_plan and purpose == "update":  # the network's own neurons then show the step
        deliverer = messenger(wiring)
        wiring.storage.begin_pass()
    else:
        deliverer = Double(plan, state).messenger

    wanted = {i: each for i, each in zip(plan.outputs, t, strict=True) if not math.isnan(each)}
    with np.errstate(all="ignore"):
        messages = list(deliverer.feed_forward(x, watched=True))
        messages += deliverer.backpropagate(t, in_use, watched=True)
        misses = np.array([each - deliverer.neurons[i].output for i, each in wanted.items()])
        error = float(misses @ misses)
        corrections = deliverer.corrections(state.values, t, in_use) / divisor
        after, changes = update(own_plan, state, corrections, learning)
    if not (outcome.is_finite(after) and math.isfinite(error)):
        raise outcome.diverged(plan, learning, "in this step", "The weights are unchanged")

    neurons = {plan.names[i]: deliverer.neurons[i] for i in plan.declared}
    by_name = {plan.names[i]: each for i, each in wanted.items()}
    return Step(
        learning=learning,
        own_plan=own_plan,
        before=Snapshot(plan, state),
        after=after,
        messages=messages,
        target=by_name if learning.needs_targets else {},
        net_input={name: neuron.net_input for name, neuron in neurons.items()},
        output={name: neuron.output for name, neuron in neurons.items()},
        delta_input={name: neuron.delta_input for name, neuron in neurons.items()},
        delta={name: neuron.delta for name, neuron in neurons.items()},
        error=error if learning.needs_targets else None,
        corrections=corrections,
        changes=changes,
        purpose=purpose,
        divisor=divisor,
    )
