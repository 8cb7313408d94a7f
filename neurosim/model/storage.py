"""The one place where a network's numbers live."""

from array import array
from typing import Any

import numpy as np
from numpy.random import Generator

from neurosim.model import updates
from neurosim.model.maths import Bools, Floats, Ints
from neurosim.model.rules import Rule


class Storage:
    """Every weight and bias in a slot of one flat array, with the optimiser's memory of it.

    `values` gives Python floats quickly, and `weights` is the same memory seen by NumPy.
    """

    def __init__(self) -> None:
        self.values = array("d")
        self.frozen = bytearray()
        self.weights: Floats = np.empty(0)
        self.locked: Bools = np.empty(0, bool)  # `frozen`, seen by NumPy
        self.stamp = 0  # rises with every change, and with every new pass
        self.rule: Rule | None = None  # the rule that trained last
        self.memory: Floats = np.empty((0, 0))  # a row for each thing that the rule remembers
        self.steps = 0

    def add(self, value: float, frozen: bool) -> int:
        """Fill a new slot."""
        if len(self.weights) == len(self.values):  # an array cannot grow while NumPy views it
            self.values, self.frozen = self.values[:], self.frozen[:]
        self.values.append(value)
        self.frozen.append(frozen)
        return len(self.values) - 1

    def rearranged(self, slots: Ints) -> dict[str, Any]:
        """New attributes with only these slots, in this order. A new slot remembers nothing."""
        values = array("d", np.frombuffer(self.values)[slots].tobytes())
        frozen = bytearray(np.frombuffer(self.frozen, bool)[slots].tobytes())
        new = len(self.values) - self.memory.shape[1]
        return {
            "values": values,
            "frozen": frozen,
            "weights": np.frombuffer(values),
            "locked": np.frombuffer(frozen, bool),
            "memory": np.pad(self.memory, ((0, 0), (0, new))).take(slots, axis=1),
        }

    def adopt(self, rule: Rule | None) -> None:
        """Get ready to train by this rule. Another kind of rule starts with a fresh memory."""
        if rule is None or self.rule is None or rule.formula != self.rule.formula:
            rows = len(updates.FORMULAS[rule.formula][1]) if rule else 0
            self.memory, self.steps = np.zeros((rows, len(self.weights))), 0
        self.rule = rule
        self.stamp += 1

    def update(self, g: Floats, rule: Rule, first_weight: int) -> Floats:
        """Change every weight by the rule, given g = delta * x for each. Returns the changes."""
        if rule.weight_decay:  # the biases, which come first, do not decay
            decaying = slice(first_weight, None)
            g[decaying] = updates.decayed(g[decaying], self.weights[decaying], rule.weight_decay)
        self.steps += 1
        name, k, memory = rule.formula, rule.constants, self.memory
        if name == "adam":
            k = updates.adam_constants(k, self.steps)
        first, second = (memory[0], memory[-1]) if len(memory) else (None, None)
        result = updates.FORMULAS[name][0](g, first, second, k)
        change: Floats = result[0]
        np.putmask(change, self.locked, 0.0)
        for row in range(len(memory)):
            memory[row] = result[row + 1]
            np.putmask(memory[row], self.locked, 0.0)
        self.weights += change
        return change

    def is_finite(self) -> bool:
        return bool(np.isfinite(self.weights).all() and np.isfinite(self.memory).all())


class Checkpoint:
    """All that training changes, kept so that it can be put back."""

    def __init__(self, storage: Storage, random: Generator | None = None) -> None:
        self.storage, self.random = storage, random
        self.weights, self.memory = storage.weights.copy(), storage.memory.copy()
        self.rule, self.steps = storage.rule, storage.steps
        self.state = random.bit_generator.state if random else {}

    def restore(self) -> None:
        storage = self.storage
        storage.weights[:] = self.weights
        storage.memory, storage.rule, storage.steps = self.memory.copy(), self.rule, self.steps
        storage.stamp += 1
        if self.random:
            self.random.bit_generator.state = self.state
