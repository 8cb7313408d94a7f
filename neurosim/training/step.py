"""One step of learning on the message engine, with a record of everything that happened."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from neurosim.engines.messages import Message
from neurosim.errors import TooLargeError
from neurosim.model.maths import Floats
from neurosim.model.plan import Key, Snapshot
from neurosim.model.rules import Rule
from neurosim.model.storage import Checkpoint
from neurosim.model.wiring import Wiring
from neurosim.training import suitability
from neurosim.training.loop import diverged
from neurosim.training.passes import messenger

MAX_TRACED = 250_000


@dataclass(frozen=True, eq=False, repr=False)
class Step:
    """The record of a step. Later changes to the network do not touch it."""

    rule: Rule
    before: Snapshot
    messages: list[Message]
    target: dict[str, float]  # these five are by neuron name
    net_input: dict[str, float]
    output: dict[str, float]
    delta_input: dict[str, float]
    delta: dict[str, float]
    error: float  # E, the sum of (t - y)^2
    changes: Floats  # by slot
    memory: tuple[Floats, Floats]  # the optimiser's, before and after
    steps: int  # how many updates the optimiser has now made

    @cached_property
    def change(self) -> dict[Key, float]:
        """The change of each weight, by (source, target), and of each bias, by name."""
        return self._by_key(self.changes)

    @cached_property
    def new_weight(self) -> dict[Key, float]:
        """Each weight and bias after the step, with the same keys as `change`."""
        return self._by_key(self.before.weights + self.changes)

    def _by_key(self, by_slot: Floats) -> dict[Key, float]:
        values = by_slot.tolist()
        return {key: values[slot] for key, slot in self.before.plan.keys.items()}


def take_step(wiring: Wiring, x: Any, target: Any, rule: Rule) -> Step:
    if len(wiring.connections) > MAX_TRACED:
        raise TooLargeError(
            f"a trace of {len(wiring.connections):,} connections is past the limit of "
            f"{MAX_TRACED:,}: use gradients(x, target), or train([x], [target], rule, epochs=1)"
        )
    suitability.check_rule(wiring, rule)
    plan = wiring.plan
    pattern, targets = plan.input_coder.pattern(x), plan.output_coder.pattern(target)
    suitability.check_targets(plan, targets[None], rule.loss, rule)
    return record(wiring, pattern, targets, rule)


def record(wiring: Wiring, pattern: Floats, targets: Floats, rule: Rule) -> Step:
    """Take a step on signals that have been checked."""
    plan, storage, engine = wiring.plan, wiring.storage, messenger(wiring)
    before, checkpoint = wiring.snapshot(), Checkpoint(storage)
    try:
        storage.adopt(rule)
        memory = storage.memory.copy()
        with np.errstate(all="ignore"):
            messages = list(engine.feed_forward(pattern.tolist(), watched=True))
            messages += engine.backpropagate(targets.tolist(), rule.teaching, watched=True)
            misses = targets - [neuron.output for neuron in engine.outputs]
            error = float(misses @ misses)
            changes = storage.update(engine.weight_corrections(), rule, plan.size)
        if not (storage.is_finite() and math.isfinite(error)):
            raise diverged(rule, "in this step", "The weights are unchanged")
    except BaseException:
        checkpoint.restore()
        raise
    neurons = wiring.neurons
    return Step(
        rule=rule,
        before=before,
        messages=messages,
        target={plan.names[i]: t for i, t in zip(plan.outputs, targets.tolist(), strict=True)},
        net_input={name: neuron.net_input for name, neuron in neurons.items()},
        output={name: neuron.output for name, neuron in neurons.items()},
        delta_input={name: neuron.delta_input for name, neuron in neurons.items()},
        delta={name: neuron.delta for name, neuron in neurons.items()},
        error=error,
        changes=changes,
        memory=(memory, storage.memory.copy()),
        steps=storage.steps,
    )
