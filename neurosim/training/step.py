"""One step of learning among the network's own neurons, with a record of all that happened."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from neurosim.arrays import Floats
from neurosim.engines.message_engine import Double
from neurosim.engines.messages import Message
from neurosim.engines.updates import ready_for, update
from neurosim.errors import TooLargeError
from neurosim.formulas.learning import Differentiation, Learning, learning_of
from neurosim.formulas.rule import Rule
from neurosim.model.plan import Key, Link, Plan, Snapshot
from neurosim.model.storage import State
from neurosim.model.unrolling import carried, unrolled
from neurosim.model.wiring import Wiring
from neurosim.training import outcome
from neurosim.training.examples import Reader
from neurosim.training.passes import messenger

MAX_TRACED = 250_000


@dataclass(frozen=True, eq=False, repr=False)
class Step:
    """The record of a step. Later changes to the network do not touch it."""

    learning: Learning
    own_plan: Plan  # the network's. If it has delays, the one in `before` is unrolled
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

    def sent(self, link: Link) -> float:
        """The message that a connection carried forward."""
        names = self.before.plan.names
        return self._carried["signal", names[link.sender], names[link.receiver]]

    def sent_back(self, link: Link) -> float:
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


def take_step(wiring: Wiring, x: Any, target: Any, rule: Rule) -> Step:
    _check_size(wiring.connection_count)
    learning = learning_of(rule)
    reader = Reader(wiring, learning, x, target)
    inputs, targets, _, _ = reader.pattern(x, target)
    _check_size(wiring.connection_count * len(inputs))
    reader.remember()
    step = record(wiring, inputs, targets, learning)
    wiring.set_state(step.after)
    return step


def differentiate(wiring: Wiring, x: Any) -> Step:
    learning = learning_of(Differentiation())
    inputs, targets, _, _ = Reader(wiring, learning, None, None).pattern(x, None)
    _check_size(wiring.connection_count * len(inputs))
    return record(wiring, inputs, targets, learning)


def record(wiring: Wiring, inputs: Floats, targets: Floats, learning: Learning) -> Step:
    """Work out a step on signals that have been checked. The weights are not yet changed.

    With delays, the signals have a row for each step, and go through an unrolled copy.
    """
    own_plan, state = wiring.snapshot()
    state, x, t = ready_for(learning, state), inputs.ravel().tolist(), targets.ravel().tolist()
    if own_plan.is_recurrent:
        plan, in_use = unrolled(own_plan, len(inputs)), learning.with_gaps
        deliverer, x = Double(plan, state).messenger, [0.0] * len(carried(own_plan)) + x
    else:
        plan, in_use, deliverer = own_plan, learning, messenger(wiring)
        wiring.storage.stamp += 1
    wanted = {i: each for i, each in zip(plan.outputs, t, strict=True) if not math.isnan(each)}
    with np.errstate(all="ignore"):
        messages = list(deliverer.feed_forward(x, watched=True))
        messages += deliverer.backpropagate(t, in_use, watched=True)
        misses = np.array([each - deliverer.neurons[i].output for i, each in wanted.items()])
        error = float(misses @ misses)
        corrections = deliverer.corrections(state.values, t, in_use)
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
    )
