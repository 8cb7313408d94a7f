"""A step done again with a mistake planted in it.

Each quantity passes through a named point on its way. A mistake is a hook at one or more of those
points, which takes (replay, neuron or link, the right value) and returns a wrong one. The points
"bias", "net", "output", "together", "slope", "own_delta", "shares" and "bias_change" are given a
neuron, and "weight", "back_weight", "sent", "correction" and "weight_change" a link.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import numpy as np

from neurosim.arrays import Floats
from neurosim.formulas.learning import Learning
from neurosim.model.plan import Link, Plan

T = TypeVar("T")
Hook = Callable[..., Any]  # each point has its own kinds of place and value
Applies = Callable[[Plan, int], bool]  # to a neuron's own quantities, and its incoming weights'


class Planted(NamedTuple):
    """A mistake's hooks by their points, and the neurons at which they act."""

    hooks: Mapping[str, Hook]
    applies: Applies


class Undefined(Exception):
    """Code with this mistake would crash or broadcast here, or this network cannot show it."""


class Exercise(NamedTuple):
    """One pattern or, on a plan that is unrolled, a batch or a sequence."""

    plan: Plan
    inputs: list[float]
    targets: dict[int, float]
    divisor: int


class Wires:
    """A plan's links as lists, which are quicker than its arrays for one link at a time."""

    def __init__(self, plan: Plan) -> None:
        self.biases = list(plan.biases)
        self.backwards = list(reversed(plan.computing))
        if plan.copy_word == "pattern":  # a whole layer of the batch at a time, as matrices go
            self.backwards.sort(key=lambda i: -plan.depths[i])
        self.incoming: list[list[Link]] = [[] for _ in range(plan.size)]
        self.outgoing: list[list[Link]] = [[] for _ in range(plan.size)]
        for link in plan.connections:
            self.incoming[link.receiver].append(link)
            self.outgoing[link.sender].append(link)


wires_of = lru_cache(maxsize=256)(Wires)


def can_replay(plan: Plan, learning: Learning) -> bool:
    is_usual = learning.is_delta_times_x and hasattr(learning.rule, "learning_rate")
    return is_usual and not (learning.only_measures or plan.folded)


def neuron_of(place: int | Link) -> int:
    """A weight belongs to its receiver."""
    return place.receiver if isinstance(place, Link) else place


class Replay:
    """`net`, `y` and `delta` are lists by neuron. So is `raw`, a delta before it is multiplied by
    the slope. `t` has the outputs that have targets."""

    def __init__(
        self, exercise: Exercise, weights: Floats, learning: Learning, planted: Sequence[Planted]
    ) -> None:
        self.plan = exercise.plan
        self.t = exercise.targets
        self.divisor = exercise.divisor
        self.learning = learning
        self.rate = learning.rule.learning_rate
        self.wires = wires_of(self.plan)
        self.weights: list[float] = weights.tolist()
        self.hooks: dict[str, list[tuple[Hook, Applies]]] = {}
        for hooks, applies in planted:
            for point, hook in hooks.items():
                self.hooks.setdefault(point, []).append((hook, applies))
        self.y = exercise.inputs + [0.0] * len(self.plan.computing)
        self.net = list(self.y)
        self.delta = [0.0] * len(self.y)
        self.raw = [0.0] * len(self.y)

    def at(self, point: str, place: int | Link, value: T) -> T:
        """The value as the planted mistakes leave it."""
        for hook, applies in self.hooks.get(point, ()):
            if applies(self.plan, neuron_of(place)):
                value = hook(self, place, value)
        return value

    def forward(self) -> None:
        for i in self.plan.computing:
            net = self.at("bias", i, self.weight(self.wires.biases[i]))
            for link in self.wires.incoming[i]:
                net += self.at("weight", link, self.weight(link)) * self.y[link.sender]
            self.net[i] = self.at("net", i, net)
            self.y[i] = self.at("output", i, self.f(i, self.net[i]))
        for group in self.plan.joint_groups:
            f = self.plan.activations[group[0]].value.on_arrays
            for i in group:
                together = self.at("together", i, group)
                outputs = f(np.array([self.net[k] for k in together]))
                self.y[i] = float(outputs[together.index(i)])

    def backward(self) -> None:
        for i in self.wires.backwards:
            slope = self.at("slope", i, self.slope(i, self.net[i], self.y[i]))
            if i in self.t:
                self.delta[i] = self.at("own_delta", i, self.own_delta(i, slope))
                self.raw[i] = self.own_delta(i, 1.0)
            if self.learning.backpropagates and self.wires.outgoing[i]:
                shares = [self._share(link) for link in self.wires.outgoing[i]]
                arriving = sum(self.at("shares", i, shares))
                self.raw[i] += arriving
                self.delta[i] += arriving * slope

    def own_delta(self, i: int, slope: float) -> float:
        formula = self.learning.output_deltas(self.plan.output_kinds)[self.plan.outputs.index(i)]
        if not formula.is_joint:
            return float(formula.on_floats(self.t[i], self.y[i], self.net[i], slope))
        group = next(each for each in self.plan.outputs_by_step if i in each)
        t, y, net = (np.array([values[k] for k in group]) for values in (self.t, self.y, self.net))
        return float(formula.on_arrays(t, y, net, slope)[group.index(i)])

    def _share(self, link: Link) -> float:
        sent = self.at("sent", link, self.delta[link.receiver])
        return sent * self.at("back_weight", link, self.weight(link))

    def change(self, link: Link) -> float:
        """Under plain descent. A rule with a memory decays the weights itself."""
        delta = self.delta[link.receiver]
        if link.is_bias:
            return self.at("bias_change", link.receiver, self.rate * delta / self.divisor)
        g = self.at("correction", link, delta * self.y[link.sender]) / self.divisor
        if not self.learning.memories and (decay := getattr(self.learning.rule, "weight_decay", 0)):
            g -= decay * self.weight(link) / int(self.plan.use_counts[link.parameter])
        return self.at("weight_change", link, self.rate * g)

    def corrections(self) -> Floats:
        """By parameter."""
        changes = [0.0] * len(self.weights)
        for i in self.plan.computing:
            for link in (self.wires.biases[i], *self.wires.incoming[i]):
                changes[link.parameter] += self.change(link)
        return np.asarray(np.array(changes) / self.rate)

    # For the mistakes to use

    def weight(self, link: Link) -> float:
        return self.weights[link.parameter]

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

    @property
    def rows(self) -> int:
        return len(self.plan.outputs_by_step) if self.plan.copy_word == "pattern" else 1

    def copies(self, i: int) -> list[int]:
        """A neuron for each pattern of the batch."""
        layer = self.plan.layers[self.plan.depths[i]]
        width = len(layer) // self.rows
        copies: list[int] = layer[layer.index(i) % width :: width]
        return copies

    def across(self, link: Link) -> Link:
        """In a square matrix, the transposed entry."""
        senders = self.layer(link.sender)
        receivers = self.layer(link.receiver)
        if len(senders) == len(receivers) == len(self.wires.incoming[link.receiver]):
            sender = senders[receivers.index(link.receiver)]
            receiver = receivers[senders.index(link.sender)]
            for other in self.wires.incoming[receiver]:
                if other.sender == sender:
                    return other
        raise Undefined
