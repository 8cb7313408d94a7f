"""A step done again with a mistake planted in it.

Each quantity passes through a named point on its way. A mistake is a function at one or more of
those points, which takes (replay, neuron or link, the right value) and returns a wrong one. The
points "output", "slope", "own_delta", "shares", "bias" and "bias_change" are given a neuron, and
"weight", "back_weight", "sent", "correction" and "weight_change" a connection's link.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np

from neurosim.arrays import Floats
from neurosim.engines.updates import update
from neurosim.formulas.learning import Learning
from neurosim.model.plan import Link, Plan, Snapshot
from neurosim.model.storage import State
from neurosim.training.step import Step

T = TypeVar("T")
Hook = Callable[["Replay", Any, Any], Any]
Applies = Callable[[Plan, int], bool]  # to a neuron's own quantities, and its incoming weights'


class Undefined(Exception):
    """Code with this mistake would crash or broadcast on this network."""


class Exercise(NamedTuple):
    """All that a step starts from. For a batch or a sequence, the plan is unrolled."""

    before: Snapshot
    inputs: list[float]
    targets: dict[int, float]
    learning: Learning
    divisor: int


def can_replay(step: Step) -> bool:
    learning = step.learning
    is_usual = learning.is_delta_times_x and hasattr(step.rule, "learning_rate")
    return is_usual and not (learning.only_measures or step.before.plan.folded)


class Replay:
    def __init__(self, exercise: Exercise, hooks: Mapping[str, Hook], applies: Applies) -> None:
        self.before, inputs, self.t, self.learning, self.divisor = exercise
        self.plan, self.weight = self.before.plan, self.before.value
        self.hooks, self.applies, self.rate = hooks, applies, self.learning.rule.learning_rate
        self.neurons = self.plan.computing
        self.y = inputs + [0.0] * len(self.neurons)
        self.net, self.delta, self.raw = list(self.y), [0.0] * len(self.y), [0.0] * len(self.y)
        self.g: Floats  # these three are there after `run`
        self.changes: Floats
        self.after: State

    @classmethod
    def of(cls, step: Step, hooks: Mapping[str, Hook], applies: Applies) -> "Replay":
        plan = step.before.plan
        inputs = [step.output[plan.names[i]] for i in plan.inputs]
        targets = {plan.index[name]: t for name, t in step.target.items()}
        return cls(
            Exercise(step.before, inputs, targets, step.learning, step.divisor), hooks, applies
        )

    def at(self, point: str, place: int | Link, value: T) -> T:
        owner = place.receiver if isinstance(place, Link) else place
        if point in self.hooks and self.applies(self.plan, owner):
            value = self.hooks[point](self, place, value)
        return value

    def run(self, forward_only: bool = False) -> None:
        with np.errstate(all="ignore"):
            self._forward()
            if not forward_only:
                self._backward()
                self._update()

    def _update(self) -> None:
        """A rule with a memory takes over from what plain descent would have done."""
        plan, state = self.plan, self.before.state
        plain = plan.by_parameter(np.array([self.change(link) for link in plan.links]))
        self.g, self.changes = plain / self.rate, np.where(state.frozen, 0.0, plain)
        self.after = state._replace(values=state.values + self.changes)
        if self.learning.memories:
            self.after, self.changes = update(plan, state, self.g, self.learning)

    def _forward(self) -> None:
        for i in self.neurons:
            signals = (
                self.at("weight", link, self.weight(link)) * self.y[link.sender]
                for link in self.plan.incoming(i)
            )
            self.net[i] = self.at("bias", i, self.weight(self.plan.biases[i])) + sum(signals)
            self.y[i] = self.at("output", i, self.f(i, self.net[i]))
        for group in self.plan.joint_groups:
            shares = self.plan.activations[group[0]].function([self.net[i] for i in group])
            for i, share in zip(group, shares.tolist(), strict=True):
                self.y[i] = share

    def _backward(self) -> None:
        for i in reversed(self.neurons):
            slope = self.at("slope", i, self.slope(i, self.net[i], self.y[i]))
            if i in self.t:
                self.delta[i] = self.at("own_delta", i, self._own_delta(i, slope))
                self.raw[i] = self.t[i] - self.y[i]
            if self.learning.backpropagates and self.plan.fan_out[i]:
                shares = [self._share(link) for link in self.plan.outgoing(i)]
                self.raw[i] += sum(self.at("shares", i, shares))
                self.delta[i] += sum(self.at("shares", i, shares)) * slope

    def _own_delta(self, i: int, slope: float) -> float:
        outputs = next(group for group in self.plan.outputs_by_step if i in group)
        formulas = self.learning.output_deltas(self.plan.output_kinds)
        y, net = np.array(self.y)[outputs], np.array(self.net)[outputs]
        deltas = formulas[self.plan.outputs.index(i)]([self.t[k] for k in outputs], y, net, slope)
        return float(deltas[outputs.index(i)])

    def _share(self, link: Link) -> float:
        sent = self.at("sent", link, self.delta[link.receiver])
        return sent * self.at("back_weight", link, self.weight(link))

    def change(self, link: Link) -> float:
        delta = self.delta[link.receiver] / self.divisor
        if link.is_bias:
            return self.at("bias_change", link.receiver, self.rate * delta)
        decay = 0.0 if self.learning.memories else getattr(self.learning.rule, "weight_decay", 0.0)
        share = self.weight(link) / int(self.plan.use_counts[link.parameter])
        g = self.at("correction", link, delta * self.y[link.sender]) - decay * share
        return self.at("weight_change", link, self.rate * g)

    # For the mistakes to use

    def f(self, i: int, net: float) -> float:
        """A joint activation comes later, for all the outputs at once."""
        activation = self.plan.activations[i]
        return net if activation.is_joint else float(activation.value.on_floats(net))

    def slope(self, i: int, net: float, y: float) -> float:
        return float(self.plan.activations[i].own_slope.on_floats(net, y))

    def layer(self, i: int) -> list[int]:
        """In a batch or a sequence, that of the same pattern or step."""
        plan = self.plan
        return [k for k in plan.layers[plan.depths[i]] if plan.steps[k] == plan.steps[i]]

    def across(self, link: Link) -> Link:
        """In a square matrix, the transposed entry."""
        senders, receivers = self.layer(link.sender), self.layer(link.receiver)
        if not len(senders) == len(receivers) == self.plan.fan_in[link.receiver]:
            raise Undefined
        sender = senders[receivers.index(link.receiver)]
        receiver = receivers[senders.index(link.sender)]
        try:
            return self.plan.between(sender, receiver)
        except KeyError:
            raise Undefined from None
