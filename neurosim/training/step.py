"""One step of learning on the message engine, with a record of everything that happened."""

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

    @property
    def error(self) -> float:
        """E, the sum of (t - y)^2, before the step."""
        misses = [t - self.output[name] for name, t in self.target.items()]
        return sum(miss * miss for miss in misses)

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
    plan, storage, engine = wiring.plan, wiring.storage, messenger(wiring)
    pattern, targets = plan.input_coder.pattern(x), plan.output_coder.pattern(target)
    suitability.check_targets(plan, targets[None], rule.loss, rule)
    before, checkpoint = wiring.snapshot(), Checkpoint(storage)
    try:
        storage.adopt(rule)
        memory = storage.memory.copy()
        with np.errstate(all="ignore"):
            messages = list(engine.feed_forward(pattern.tolist(), watched=True))
            messages += engine.backpropagate(targets.tolist(), rule.teaching, watched=True)
            changes = storage.update(engine.weight_corrections(), rule, plan.size)
        if not storage.is_finite():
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
        changes=changes,
        memory=(memory, storage.memory.copy()),
        steps=storage.steps,
    )
