"""A step done again with a mistake planted in it.

Each quantity passes through a named point on its way. A mistake is a function at one or more of
those points, which takes (replay, neuron or link, the right value) and returns a wrong one. The
points "output", "slope", "own_delta", "shares", "bias" and "bias_change" are given a neuron, and
"weight", "back_weight", "sent", "correction" and "weight_change" a connection's link.
"""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np

from neurosim.arrays import Floats
from neurosim.model.plan import Link
from neurosim.testing.cases import Case, Kind

T = TypeVar("T")
Hook = Callable[["Replay", Any, Any], Any]


class Undefined(Exception):
    """Code with this mistake would crash or broadcast on this network."""


class Replay:
    """`roles` says whose quantities are affected: a neuron's own, and its incoming weights'."""

    def __init__(self, case: Case, hooks: Mapping[str, Hook], roles: tuple[str, ...]) -> None:
        self.plan, self.weight = case.step.before.plan, case.step.before.value
        self.case, self.hooks, self.roles, self.rate = case, hooks, roles, case.rule.learning_rate
        self.neurons = self.plan.computing
        self.net, self.delta, self.raw = ([0.0] * self.plan.size for _ in range(3))
        given = [case.step.output[self.plan.names[i]] for i in self.plan.inputs]
        self.y = given + [0.0] * len(self.neurons)
        self.t = {self.plan.index[name]: t for name, t in case.step.target.items()}

    def at(self, point: str, place: int | Link, value: T) -> T:
        owner = place.receiver if isinstance(place, Link) else place
        if point in self.hooks and self.plan.roles[owner] in self.roles:
            value = self.hooks[point](self, place, value)
        return value

    def results(self, kind: Kind) -> Floats:
        """As `Case.expected` has them."""
        self._forward()
        if kind == "forward":
            return np.array([self.y[i] for i in self.plan.outputs])
        self._backward()
        before = self.case.step.before.state
        changes = self.plan.by_parameter(np.array([self.change(link) for link in self.plan.links]))
        changes[before.frozen] = 0
        return -changes if kind == "gradients" else before.values + changes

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
            if self.case.step.learning.backpropagates and self.plan.fan_out[i]:
                shares = [self._share(link) for link in self.plan.outgoing(i)]
                self.raw[i] += sum(self.at("shares", i, shares))
                self.delta[i] += sum(self.at("shares", i, shares)) * slope

    def _own_delta(self, i: int, slope: float) -> float:
        outputs = next(group for group in self.plan.outputs_by_step if i in group)
        formulas = self.case.step.learning.output_deltas(self.plan.output_kinds)
        y, net = np.array(self.y)[outputs], np.array(self.net)[outputs]
        deltas = formulas[self.plan.outputs.index(i)]([self.t[k] for k in outputs], y, net, slope)
        return float(deltas[outputs.index(i)])

    def _share(self, link: Link) -> float:
        sent = self.at("sent", link, self.delta[link.receiver])
        return sent * self.at("back_weight", link, self.weight(link))

    def change(self, link: Link) -> float:
        delta = self.delta[link.receiver]
        if link.is_bias:
            return self.at("bias_change", link.receiver, self.rate * delta)
        decay = getattr(self.case.rule, "weight_decay", 0.0)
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
        layer: list[int] = self.plan.layers[self.plan.depths[i]]
        return layer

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
