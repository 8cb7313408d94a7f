"""The one place where a network's numbers live. Only this file knows in which slot each lies."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from neurosim.arrays import Bools, Floats, Ints
from neurosim.formulas.rule import Rule
from neurosim.model.atomic import to_the_end


class State(NamedTuple):
    """All that training changes, with a place in each array for each of a plan's parameters.
    Nobody writes to these arrays: learning makes a new state."""

    values: Floats
    frozen: Bools
    memory: dict[str, Floats]  # what the rule remembers, by name
    steps: int  # how many updates the rule has made
    rule: Rule | None  # the one that trained last


class Parameter:
    """A number that can be learnt: a connection's weight, or a neuron's bias."""

    __slots__ = ("slot", "storage")

    def __init__(self, storage: Storage, value: float, frozen: bool) -> None:
        self.storage = storage
        self.slot = len(storage.values)
        # This overwrites any flag that Ctrl-C has left without a value, where append would not.
        storage.frozen[self.slot :] = b"\1" if frozen else b"\0"
        storage.values.append(value)

    def serial(self) -> int:
        """For a new parameter, how many were made before it. As long as that is its slot, the two
        are one object, which saves a tenth of a connection's memory."""
        return self.slot + self.storage.freed if self.storage.freed else self.slot

    @property
    def value(self) -> float:
        return self.storage.values[self.slot]

    @value.setter
    def value(self, value: float) -> None:
        self.storage.note_change()
        self.storage.values[self.slot] = value

    @property
    def frozen(self) -> bool:
        return bool(self.storage.frozen[self.slot])

    @frozen.setter
    def frozen(self, frozen: bool) -> None:
        self.storage.version += 1
        self.storage.frozen[self.slot] = frozen


class Storage:
    """Flat arrays with a slot for each parameter, in the order in which they were made.

    Reading moves nothing. A removed parameter's slot lies unused until `lay_out` is called.
    """

    def __init__(self) -> None:
        self.values = array("d")
        self.frozen = bytearray()
        self.memory: dict[str, Floats] = {}  # these stop short of slots made since training
        self.shared: set[Parameter] = set()  # those that have ever been tied
        self.freed = 0  # how many slots have been given up
        self.steps = 0
        self.rule: Rule | None = None
        self.version = 0  # rises with every change, so that what was read can be known as stale
        self.stamp = 0  # rises with all that spoils a pass: a change of value, or another pass
        self.forward_stamp = -1  # the last stamp at which the neurons held a whole forward pass

    def note_change(self) -> None:
        self.version += 1
        self.stamp += 1

    def begin_pass(self) -> int:
        """Spoil any other pass. The new one is good for as long as `stamp` stays as returned."""
        self.stamp += 1
        return self.stamp

    def slots_of(self, parameters: Sequence[Parameter]) -> Ints:
        return np.array([parameter.slot for parameter in parameters], dtype=np.int64)

    def read(self, slots: Ints) -> State:
        values = np.frombuffer(self.values.tobytes())
        memory = {
            name: np.append(row, np.zeros(len(values) - len(row)))[slots]
            for name, row in self.memory.items()
        }
        frozen = np.frombuffer(bytes(self.frozen), bool)
        return State(values[slots], frozen[slots], memory, self.steps, self.rule)

    def write(self, slots: Ints, state: State) -> None:
        """Put a state into these slots. All the others are unused."""
        size = len(self.values)

        def spread(row: np.ndarray) -> np.ndarray:
            whole = np.zeros(size, row.dtype)
            whole[slots] = row
            return whole

        memory = {name: spread(row) for name, row in state.memory.items()}
        self._become(
            state._replace(values=spread(state.values), frozen=spread(state.frozen), memory=memory)
        )

    def lay_out(self, parameters: Sequence[Parameter], state: State) -> None:
        """Keep only these parameters, in this order and with this state."""
        freed = self.freed + len(self.values) - len(parameters)

        def move() -> None:
            self.freed = freed
            self._become(state)
            for slot, parameter in enumerate(parameters):
                parameter.slot = slot

        to_the_end(move)

    def take_values(self, values: Floats) -> None:
        """New values for the parameters, in the order in which they were just laid out."""
        self.values = array("d", values.tobytes())

    def _become(self, state: State) -> None:
        """Take a state that is by slot. One call sets every attribute, so that neither Ctrl-C nor
        another thread can come between them."""
        vars(self).update(
            values=array("d", state.values.tobytes()),
            frozen=bytearray(state.frozen.tobytes()),
            memory=state.memory,
            steps=state.steps,
            rule=state.rule,
            version=self.version + 1,
            stamp=self.stamp + 1,
        )
