"""Backpropagation as the textbooks tell it, one message at a time.

Inputs Xi feed hidden neurons Zj through weights Vij, and those feed outputs Yk through
weights Wjk. No neuron knows about layers, though: it fires when its last message has
arrived, so the same steps serve any wiring without a cycle.

This file only delivers. What a `Neuron` and a `Connection` do is in `model/neuron.py`.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from neurosim.arrays import Floats
from neurosim.formulas.learning import Learning
from neurosim.model.neuron import fire_together, take_targets_together
from neurosim.model.plan import with_one
from neurosim.model.structure import Structure


class Message(NamedTuple):
    """A weighted signal going forward, or a weighted delta going back. `source` sent it."""

    kind: Literal["signal", "delta"]
    source: str
    target: str
    value: float

    def __str__(self) -> str:
        return f"{self.kind:<6} {self.source} -> {self.target}  {self.value: .6g}"


class Messenger:
    """Each pass is a generator. When watched, it pauses after every message."""

    def __init__(self, structure: Structure) -> None:
        self.plan, self.neurons = structure.plan, structure.neurons
        self.inputs = [self.neurons[i] for i in self.plan.inputs]
        self.outputs = [self.neurons[i] for i in self.plan.outputs]

        # The routes out of each neuron: its connections, with the neurons at their far ends.
        self.ahead = {n: [(c, c.target) for c in n.outgoing] for n in self.neurons}
        self.behind = {n: [(c, c.source) for c in n.incoming] for n in self.neurons}
        self.constants = [n for n in self.neurons if n.role != "input" and not self.behind[n]]
        self.dead_ends = [n for n in self.neurons if not self.ahead[n]]

    def feed_forward(self, pattern: Sequence[float], watched: bool) -> Iterator[Message]:
        for neuron in self.neurons:
            neuron.await_signals()

        # Step 1. Each input Xi receives its signal xi.
        for neuron, x in zip(self.inputs, pattern, strict=True):
            neuron.take_input(x)
        for neuron in self.constants:  # with no inputs, a neuron has nothing to wait for
            neuron.fire()

        # Step 2. A neuron that has fired broadcasts its signal. Each receiver sums its
        # weighted signals, z_in_j = V0j + sum of xi Vij, and fires in turn: zj = f(z_in_j).
        fired = self.inputs + self.constants
        for sender in fired:
            for connection, receiver in self.ahead[sender]:
                signal = connection.carry_signal()
                if not receiver.waiting:
                    fired.append(receiver)
                if watched:
                    yield Message("signal", sender.name, receiver.name, signal)
        if self.plan.joint:
            fire_together(self.outputs)

    def backpropagate(
        self, targets: Sequence[float], learning: Learning, watched: bool
    ) -> Iterator[Message]:
        for neuron in self.neurons:
            neuron.await_deltas()

        # Step 3. Each output Yk receives its target: delta_k = (tk - yk) f'(y_in_k).
        formulas = learning.output_deltas(self.plan.output_activations)
        if self.plan.joint:
            take_targets_together(self.outputs, targets, formulas[0])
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
        # No weight needs an input's delta, so unless someone is watching, inputs get none.
        unneeded = set() if watched else set(self.inputs)
        known = list(self.dead_ends)
        for sender in known:
            for connection, receiver in self.behind[sender]:
                if receiver in unneeded:
                    continue
                share = connection.carry_delta()
                if not receiver.waiting:
                    known.append(receiver)
                if watched:
                    yield Message("delta", sender.name, receiver.name, share)

    def corrections(self, values: Floats, targets: Sequence[float], learning: Learning) -> Floats:
        # Step 5. A weight's correction is its receiver's delta times its sender's signal:
        # delta_k zj for Wjk, and delta_j xi for Vij. A bias's signal is 1. That is the usual
        # formula, and a rule may have another.
        links = self.plan.links
        y = with_one([neuron.output for neuron in self.neurons])
        delta = np.array([neuron.delta or 0.0 for neuron in self.neurons])
        t = np.zeros(len(self.neurons))
        t[self.plan.output_places] = targets
        receivers, w = links.receivers, values[links.parameters]
        by_link = learning.correction.on_arrays(
            y[links.senders], y[receivers], t[receivers], w, delta[receivers], links.is_bias
        )

        # Step 6. Only now, with every delta known, does the rule change the weights:
        # W(new) = W(old) + learning rate * correction. See `updates.py`.
        return self.plan.by_parameter(by_link)


def finish(messages: Iterator[Message]) -> None:
    for _ in messages:
        pass
