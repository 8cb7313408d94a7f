"""The steps of `messages.py`, unwatched, for whole tables."""

import math
import threading

import numpy as np

from neurosim.arrays import Floats, Ints
from neurosim.engines.engine import Engine
from neurosim.engines.messages import Messenger, finish
from neurosim.formulas.learning import Learning
from neurosim.model import unrolling
from neurosim.model.plan import Plan
from neurosim.model.storage import State


class Double:
    """Neurons and connections like the user's. A pass leaves its numbers on the neurons, so the
    user's own must not be used: they show the user's last pass, and other threads may be reading.
    """

    def __init__(self, plan: Plan, state: State) -> None:
        wiring, neurons = unrolling.build(plan, state)
        self.storage = wiring.storage
        self.messenger = Messenger(plan, neurons)

    def answer(self, pattern: Floats) -> list[float]:
        finish(self.messenger.feed_forward(pattern.tolist(), watched=False))
        return [neuron.output for neuron in self.messenger.outputs]


class MessageEngine(Engine):
    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self._this_thread = threading.local()

    def _double(self, state: State) -> Double:
        if not hasattr(self._this_thread, "double"):
            self._this_thread.double = Double(self.plan, state)
        double: Double = self._this_thread.double
        double.storage.take_values(state.values)
        return double

    def predict(self, state: State, inputs: Floats, starts: Ints | None = None) -> Floats:
        double = self._double(state)
        outputs = np.empty((len(inputs), len(self.plan.outputs)))
        for row in range(len(inputs)):
            outputs[row] = double.answer(inputs[row])
        return outputs

    def signals(self, state: State, inputs: Floats) -> Floats:
        """Every neuron's output, for each row."""
        double = self._double(state)
        signals = np.empty((len(inputs), self.plan.size))
        for row in range(len(inputs)):
            double.answer(inputs[row])
            signals[row] = [neuron.output for neuron in double.messenger.neurons]
        return signals

    def corrections(
        self, state: State, inputs: Floats, targets: Floats, learning: Learning
    ) -> tuple[Floats, float]:
        double = self._double(state)
        error = 0.0
        for row in range(len(inputs)):
            target = targets[row].tolist()
            for t, y in zip(target, double.answer(inputs[row]), strict=True):
                if not math.isnan(t):  # a step of a sequence may have no target
                    error += (t - y) * (t - y)
            finish(double.messenger.backpropagate(target, learning, watched=False, to_inputs=False))
            g = double.messenger.corrections(state.values, target, learning)
            if row == 0:
                total = g
            else:
                total += g
        return total, error
