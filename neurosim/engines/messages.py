"""Backpropagation as the textbooks tell it, one message at a time.

Inputs Xi feed hidden neurons Zj through weights Vij, and those feed outputs Yk through
weights Wjk. No neuron knows about layers, though: it fires when its last message has
arrived, so the same steps serve any wiring without a cycle.

What a `Neuron` and a `Connection` do with a message is in `model/neuron.py`.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from neurosim.engines.engine import Engine
from neurosim.model.activations import softmax_share
from neurosim.model.losses import Teaching, output_delta
from neurosim.model.maths import Floats
from neurosim.model.neuron import Neuron
from neurosim.model.wiring import Wiring


class Message(NamedTuple):
    """A weighted signal going forward, or a weighted delta going back. `source` sent it."""

    kind: Literal["signal", "delta"]
    source: str
    target: str
    value: float

    def __str__(self) -> str:
        return f"{self.kind:<6} {self.source} -> {self.target}  {self.value: .6g}"


class MessageEngine(Engine):
    """Each pass is a generator. When watched, it pauses after every message."""

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        self.neurons = [wiring.neurons[name] for name in self.plan.names]
        self.inputs = self.neurons[: len(self.plan.inputs)]
        self.outputs = [self.neurons[i] for i in self.plan.outputs]
        self.connections = sorted(wiring.connections, key=lambda connection: connection._slot)
        self.constants = [n for n in self.neurons if n.role != "input" and not n.incoming]
        self.sinks = [neuron for neuron in self.neurons if not neuron.outgoing]

    def feed_forward(self, pattern: Sequence[float], watched: bool) -> Iterator[Message]:
        for neuron in self.neurons:
            neuron.await_signals()

        # Step 1. Each input Xi receives its signal xi.
        for i, neuron in enumerate(self.inputs):
            neuron.net_input = neuron.output = pattern[i]
        for neuron in self.constants:  # with no inputs, a neuron has nothing to wait for
            neuron.fire()

        # Step 2. A neuron that has fired broadcasts its signal. Each receiver sums its
        # weighted signals, z_in_j = V0j + sum of xi Vij, and fires in turn: zj = f(z_in_j).
        fired = deque(self.inputs + self.constants)
        while fired:
            sender = fired.popleft()
            for connection in sender._outgoing:
                signal = connection.carry_signal()
                receiver = connection._target
                if not receiver.waiting:
                    receiver.fire()
                    fired.append(receiver)
                if watched:
                    yield Message("signal", sender.name, receiver.name, signal)
        if self.plan.softmax:
            self.share_out()

    def backpropagate(
        self, targets: Sequence[float], teaching: Teaching, watched: bool
    ) -> Iterator[Message]:
        for neuron in self.neurons:
            neuron.await_deltas()

        # Step 3. Each output Yk receives its target: delta_k = (tk - yk) f'(y_in_k).
        own_delta = self.output_deltas(targets, teaching)
        if not teaching.backpropagate:  # the perceptron and the delta rule stop here
            for neuron in self.neurons:
                neuron.delta, neuron.waiting = own_delta.get(neuron, 0.0), 0
            return
        for neuron in self.sinks:
            neuron.delta = own_delta.get(neuron, 0.0)

        # Step 4. A neuron that knows its delta sends it back. Each receiver sums its weighted
        # deltas, delta_in_j = sum of delta_k Wjk, and then delta_j = delta_in_j f'(z_in_j).
        known = deque(self.sinks)
        while known:
            sender = known.popleft()
            for connection in sender._incoming:
                receiver = connection._source
                if not watched and receiver._role == "input":
                    continue  # no weight needs an input's delta
                share = connection.carry_delta()
                if not receiver.waiting:
                    receiver.delta = receiver.delta_input * receiver.slope()
                    if receiver in own_delta:  # an output that also feeds other neurons
                        receiver.delta += own_delta[receiver]
                    known.append(receiver)
                if watched:
                    yield Message("delta", sender.name, receiver.name, share)

    def weight_corrections(self) -> Floats:
        # Step 5. A weight's correction is its receiver's delta times its sender's signal:
        # delta_k zj for Wjk, and delta_j xi for Vij. A bias's signal is 1.
        biases = [neuron.delta or 0.0 for neuron in self.neurons]
        weights = [c._target.delta * c._source.output for c in self.connections]

        # Step 6. Only now, with every delta known, does the rule change the weights:
        # W(new) = W(old) + learning rate * correction. See `Storage.update`.
        return np.fromiter(biases + weights, float, len(self.storage.values))

    def output_deltas(self, targets: Sequence[float], teaching: Teaching) -> dict[Neuron, float]:
        pairs = list(zip(self.outputs, targets, strict=True))
        coupling = 0.0
        if self.plan.softmax:  # each softmax output depends on the net inputs of all
            coupling = sum((t - neuron.output) * neuron.output for neuron, t in pairs)
        return {
            neuron: output_delta(teaching.form, t, neuron.output, neuron.slope(), coupling)
            for neuron, t in pairs
        }

    def share_out(self) -> None:
        """Softmax outputs fire together, once all of them have their net inputs."""
        top = max(neuron.net_input for neuron in self.outputs)
        shares = [softmax_share(neuron.net_input, top) for neuron in self.outputs]
        total = sum(shares)
        for neuron, share in zip(self.outputs, shares, strict=True):
            neuron.output = share / total

    # The same steps, unwatched, for whole tables.

    def answer(self, pattern: Sequence[float]) -> list[float]:
        finish(self.feed_forward(pattern, watched=False))
        return [neuron.output for neuron in self.outputs]

    def predict(self, inputs: Floats) -> Floats:
        outputs = np.empty((len(inputs), len(self.outputs)))
        for row, pattern in enumerate(inputs):
            outputs[row] = self.answer(pattern.tolist())
        return outputs

    def corrections(
        self, inputs: Floats, targets: Floats, teaching: Teaching
    ) -> tuple[Floats, float]:
        error = 0.0
        for row in range(len(inputs)):
            target = targets[row].tolist()
            for t, y in zip(target, self.answer(inputs[row].tolist()), strict=True):
                error += (t - y) * (t - y)
            finish(self.backpropagate(target, teaching, watched=False))
            if row == 0:
                total = self.weight_corrections()
            else:
                total += self.weight_corrections()
        return total, error


def finish(messages: Iterator[Message]) -> None:
    for _ in messages:
        pass
