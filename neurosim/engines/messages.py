"""Backpropagation as the textbooks tell it, one message at a time.

Inputs Xi feed hidden neurons Zj through weights Vij, and those feed outputs Yk through
weights Wjk. No neuron knows about layers, though: it fires when its last message has
arrived, so the same steps serve any wiring without a cycle. To go back through time, a network
with delays is first unrolled into such a wiring.

This file only delivers. What a `Neuron` and a `Connection` do is in `model/neuron.py`.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from neurosim.arrays import Floats
from neurosim.formulas.learning import Learning
from neurosim.model.neuron import Connection, Neuron, fire_together, take_targets_together
from neurosim.model.plan import Plan, with_one


class Message(NamedTuple):
    """A weighted signal going forward, or a weighted delta going back."""

    kind: Literal["signal", "delta"]
    """Which of the two it is."""
    source: str
    """The name of the neuron that sent it."""
    target: str
    """The name of the neuron that received it."""
    value: float
    """What it carried."""

    def __str__(self) -> str:
        return f"{self.kind:<6} {self.source} -> {self.target}  {self.value: .6g}"


class Messenger:
    """Each pass is a generator. When watched, it pauses after every message."""

    def __init__(self, plan: Plan, neurons: list[Neuron]) -> None:
        self.plan = plan
        self.neurons = neurons
        self.inputs = [self.neurons[i] for i in self.plan.inputs]
        self.outputs = [self.neurons[i] for i in self.plan.outputs]
        self.joint_groups = [[neurons[i] for i in group] for group in plan.joint_groups]
        self.outgoing = {n: [c for c in n.outgoing if not c.delay] for n in self.neurons}
        self.delayed = [c for n in self.neurons for c in n.outgoing if c.delay]
        self.incoming = {neuron: neuron.incoming for neuron in self.neurons}
        self.constants = [n for n in self.neurons if n.role != "input" and not self.incoming[n]]
        self.dead_ends = [n for n in self.neurons if not self.outgoing[n]]
        self.first_layer = {self.neurons[i] for i in self.plan.bands[0]}

        # The connections into neurons that do not simply sum, with their places among the links.
        self.other_kinds: list[tuple[int, Connection]] = []
        for i in plan.folded:
            places = len(plan.biases) + plan.places_by_age(i)
            self.other_kinds += zip(places.tolist(), neurons[i].incoming, strict=True)

    def feed_forward(self, pattern: Sequence[float], watched: bool) -> Iterator[Message]:
        fired: list[Neuron] = []  # each neuron joins this queue as it fires
        for neuron in self.neurons:
            neuron.await_signals(fired)

        # Step 1. Each input Xi receives its signal xi.
        for neuron, x in zip(self.inputs, pattern, strict=True):
            neuron.take_input(x)
        for neuron in self.constants:  # with no inputs, a neuron has nothing to wait for
            neuron.fire()
        for connection in self.delayed:  # what these carry was emitted a step ago
            signal = connection.carry_earlier_signal()
            if watched:
                yield Message("signal", connection.source.name, connection.target.name, signal)

        # Step 2. A neuron that has fired broadcasts its signal. Each receiver sums its
        # weighted signals, z_in_j = V0j + sum of xi Vij, and fires in turn: zj = f(z_in_j).
        for sender in fired:
            for connection in self.outgoing[sender]:
                signal = connection.carry_signal()
                if watched:
                    yield Message("signal", sender.name, connection.target.name, signal)
        for group in self.joint_groups:
            fire_together(group)
        for connection in self.delayed:
            connection.source.remember_output()

    def backpropagate(
        self, targets: Sequence[float], learning: Learning, watched: bool, to_inputs: bool = True
    ) -> Iterator[Message]:
        known: list[Neuron] = []  # each neuron joins this queue once it knows its delta
        for neuron in self.neurons:
            neuron.await_deltas(known)

        # Step 3. Each output Yk receives its target: delta_k = (tk - yk) f'(y_in_k).
        formulas = learning.output_deltas(self.plan.output_kinds)
        if self.plan.joint:
            target_of = dict(zip(self.outputs, targets, strict=True))
            for group in self.joint_groups:
                take_targets_together(group, [target_of[n] for n in group], formulas[0])
        else:
            for neuron, t, formula in zip(self.outputs, targets, formulas, strict=True):
                neuron.take_target(t, formula)
        if not learning.backpropagates:  # the perceptron and the delta rule stop here
            for neuron in self.neurons:
                neuron.keep_own_delta()
            return
        for neuron in self.dead_ends:
            neuron.keep_own_delta()

        # Step 4. A neuron that knows its delta sends it back. Each receiver sums its weighted
        # deltas, delta_in_j = sum of delta_k Wjk, and then delta_j = delta_in_j f'(z_in_j).
        for sender in known:
            if not to_inputs and sender in self.first_layer:
                continue  # it would send to inputs alone, and no weight needs an input's delta
            for connection in self.incoming[sender]:
                share = connection.carry_delta()
                if watched:
                    yield Message("delta", sender.name, connection.source.name, share)

    def corrections(self, values: Floats, targets: Sequence[float], learning: Learning) -> Floats:
        # Step 5. A weight's correction is its receiver's delta times its sender's signal:
        # delta_k zj for Wjk, and delta_j xi for Vij. A bias's signal is 1.
        links = self.plan.links
        signals = with_one([neuron.output for neuron in self.neurons])
        deltas = np.array([neuron.delta or 0.0 for neuron in self.neurons])
        x = signals[links.senders]
        delta = deltas[links.receivers]
        if learning.backpropagates:  # in a product, say, x becomes d(net)/d(weight)
            for place, connection in self.other_kinds:
                x[place] = connection.influence()
        if learning.is_delta_times_x:
            by_link = delta * x
        else:  # a rule with a correction of its own
            targets_by_neuron = np.zeros(len(self.neurons))
            targets_by_neuron[self.plan.output_places] = targets
            y = signals[links.receivers]
            t = targets_by_neuron[links.receivers]
            w = values[links.parameters]
            by_link = learning.correction(x, y, t, w, delta, links.is_bias)

        # Step 6. Only now, with every delta known, does the rule change the weights:
        # W(new) = W(old) + learning rate * correction. See `updates.py`.
        return self.plan.by_parameter(by_link)


def finish(messages: Iterator[Message]) -> None:
    """Deliver all that remain."""
    for _ in messages:
        pass
