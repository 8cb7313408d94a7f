"""A step done again with a mistake planted in it.

Each quantity passes through a named point on its way. A mistake is a function at one or more
of those points, which takes (replay, neuron or slot, the right value) and returns a wrong one.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from neurosim.model import losses
from neurosim.model.activations import softmax_share
from neurosim.model.maths import Floats
from neurosim.testing.cases import Case, Kind

Hook = Callable[["Replay", int, Any], Any]


class Undefined(Exception):
    """Code with this mistake would crash or broadcast on this network."""


class Replay:
    """`roles` says whose quantities are affected: a neuron's own, and its incoming weights'."""

    def __init__(self, case: Case, hooks: Mapping[str, Hook], roles: tuple[str, ...]) -> None:
        self.plan, self.w = case.step.before.plan, case.step.before.weights.tolist()
        self.case, self.hooks, self.roles, self.rate = case, hooks, roles, case.rule.learning_rate
        self.sender, self.receiver = self.plan.senders.tolist(), self.plan.receivers.tolist()
        self.neurons = range(len(self.plan.inputs), self.plan.size)
        self.net, self.delta, self.raw = ([0.0] * self.plan.size for _ in range(3))
        self.y = [*case.x.tolist(), *(0.0 for _ in self.neurons), 1.0]
        self.t = dict(zip(self.plan.outputs, case.target.tolist(), strict=True))

    def at(self, point: str, index: int, value: Any) -> Any:
        if point in self.hooks and self.plan.roles[self.receiver[index]] in self.roles:
            return self.hooks[point](self, index, value)
        return value

    def results(self, kind: Kind) -> Floats:
        """By slot, as `Case.expected` has them."""
        self._forward()
        if kind == "forward":
            return np.append(self.y[:-1], np.zeros(len(self.plan.wired)))
        self._backward()
        changes = np.array([self.change(slot) for slot in range(len(self.w))])
        changes[self.case.step.before.frozen] = 0
        return -changes if kind == "gradients" else np.add(self.w, changes)

    def _forward(self) -> None:
        for i in self.neurons:
            signals = (
                self.at("weight", s, self.w[s]) * self.y[self.sender[s]]
                for s in self.plan.incoming(i)
            )
            self.net[i] = self.at("bias", i, self.w[i]) + sum(signals)
            self.y[i] = self.at("output", i, self.f(i, self.net[i]))
        if self.plan.softmax:
            net = np.array([self.net[i] for i in self.t])
            shares = softmax_share(net, net.max())
            for i, share in zip(self.t, shares / shares.sum(), strict=True):
                self.y[i] = share

    def _backward(self) -> None:
        form, backpropagate = self.case.rule.teaching
        coupling = sum((t - self.y[i]) * self.y[i] for i, t in self.t.items()) * self.plan.softmax
        for i in reversed(self.neurons):
            slope = self.at("slope", i, self.plan.activations[i].slope(self.net[i], self.y[i]))
            if i in self.t:
                own = losses.output_delta(form, self.t[i], self.y[i], slope, coupling)
                self.delta[i], self.raw[i] = self.at("own_delta", i, own), self.t[i] - self.y[i]
            if backpropagate and (later := self.plan.outgoing(i)):
                shares = [self._share(slot) for slot in later]
                self.raw[i] += sum(self.at("shares", i, shares))
                self.delta[i] += sum(self.at("shares", i, shares)) * slope

    def _share(self, slot: int) -> Any:
        sent = self.at("sent", slot, self.delta[self.receiver[slot]])
        return sent * self.at("back_weight", slot, self.w[slot])

    def change(self, slot: int) -> Any:
        g = self.delta[self.receiver[slot]] * self.y[self.sender[slot]]
        if slot < self.plan.size:
            return self.at("bias_change", slot, self.rate * g)
        g = self.at("correction", slot, g) - self.case.rule.weight_decay * self.w[slot]
        return self.at("weight_change", slot, self.rate * g)

    # For the mistakes to use

    def f(self, i: int, net: float) -> Any:
        return self.plan.activations[i].function(net)

    def slope(self, i: int, net: float, y: float) -> float:
        return self.plan.activations[i].slope(net, y)

    def layer(self, i: int) -> list[int]:
        return self.plan.layers[self.plan.depths[i]]

    def across(self, slot: int) -> tuple[int, int]:
        """In a square matrix, the sender and the receiver of the transposed entry."""
        sender, receiver = self.sender[slot], self.receiver[slot]
        senders, receivers = self.layer(sender), self.layer(receiver)
        if not len(senders) == len(receivers) == len(self.plan.incoming(receiver)):
            raise Undefined
        return senders[receivers.index(receiver)], receivers[senders.index(sender)]

    def transposed(self, slot: int) -> Any:
        sender, receiver = self.across(slot)
        return self.w[self.plan.slot((self.plan.names[sender], self.plan.names[receiver]))]
