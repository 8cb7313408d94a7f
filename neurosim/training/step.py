"""One step of learning among the network's own neurons, with a record of all that happened."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from neurosim.arrays import Floats
from neurosim.engines.messages import Message
from neurosim.engines.updates import ready_for, update
from neurosim.errors import TooLargeError
from neurosim.formulas.learning import Learning, learning_of
from neurosim.formulas.rule import Rule
from neurosim.model.plan import Key, Snapshot
from neurosim.model.storage import State
from neurosim.model.wiring import Wiring
from neurosim.training import outcome
from neurosim.training.examples import Reader
from neurosim.training.passes import messenger

MAX_TRACED = 250_000


@dataclass(frozen=True, eq=False, repr=False)
class Step:
    """The record of a step. Later changes to the network do not touch it."""

    learning: Learning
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

    @property
    def rule(self) -> Rule:
        return self.learning.rule

    @cached_property
    def change(self) -> dict[Key, float]:
        return self.before.plan.by_key(self.changes)

    @cached_property
    def new_weight(self) -> dict[Key, float]:
        return self.before.plan.by_key(self.after.values)


def take_step(wiring: Wiring, x: Any, target: Any, rule: Rule) -> Step:
    if wiring.connection_count > MAX_TRACED:
        raise TooLargeError(
            f"a trace of {wiring.connection_count:,} connections is past the limit of "
            f"{MAX_TRACED:,}: use gradients(x, target), or train([x], [target], rule, epochs=1)"
        )
    learning = learning_of(rule)
    reader = Reader(wiring, learning, x, target)
    inputs, targets = reader.pattern(x, target)
    reader.remember()
    step = record(wiring, inputs[0], targets[0], learning)
    wiring.set_state(step.after)
    return step


def record(wiring: Wiring, pattern: Floats, targets: Floats, learning: Learning) -> Step:
    """Work out a step on signals that have been checked. The weights are not yet changed."""
    (plan, state), deliverer, t = wiring.snapshot(), messenger(wiring), targets.tolist()
    state = ready_for(learning, state)
    wiring.storage.stamp += 1
    with np.errstate(all="ignore"):
        messages = list(deliverer.feed_forward(pattern.tolist(), watched=True))
        messages += deliverer.backpropagate(t, learning, watched=True)
        misses = targets - [neuron.output for neuron in deliverer.outputs]
        error = float(misses @ misses)
        corrections = deliverer.corrections(state.values, t, learning)
        after, changes = update(plan, state, corrections, learning)
    if not (outcome.is_finite(after) and math.isfinite(error)):
        raise outcome.diverged(plan, learning, "in this step", "The weights are unchanged")
    neurons = {plan.names[i]: deliverer.neurons[i] for i in plan.declared}
    wanted = {plan.names[i]: each for i, each in zip(plan.outputs, t, strict=True)}
    return Step(
        learning=learning,
        before=Snapshot(plan, state),
        after=after,
        messages=messages,
        target=wanted if learning.needs_targets else {},
        net_input={name: neuron.net_input for name, neuron in neurons.items()},
        output={name: neuron.output for name, neuron in neurons.items()},
        delta_input={name: neuron.delta_input for name, neuron in neurons.items()},
        delta={name: neuron.delta for name, neuron in neurons.items()},
        error=error if learning.needs_targets else None,
        corrections=corrections,
        changes=changes,
    )
