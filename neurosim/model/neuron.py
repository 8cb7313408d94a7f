"""The two things that a network is made of, and what each does with a message.

`engines/messages.py` delivers the messages, in the order of the textbook's steps.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, NoReturn, TypeAlias

from neurosim.errors import StateError, WiringError
from neurosim.model import activations, checks
from neurosim.model.activations import SOFTMAX, Activation, ActivationLike
from neurosim.model.coding import Coding
from neurosim.model.storage import Storage

Role: TypeAlias = Literal["input", "hidden", "output"]


class Neuron:
    """Adds up the messages that reach it, and fires when the last one has arrived.

    After `forward` it holds its `net_input` and `output`, and after `backward` its `delta`.
    During a pass, `waiting` counts the messages still to come.
    """

    __slots__ = (
        *("net_input", "output", "delta_input", "delta", "waiting"),
        *("_name", "_role", "_activation", "_coding", "_incoming", "_outgoing"),
        *("_storage", "_slot", "_rank", "_changed"),
    )

    def __init__(
        self, name: str, role: Role, activation: Activation, coding: Coding | None = None
    ) -> None:
        self._name, self._role, self._activation, self._coding = name, role, activation, coding
        self._incoming: list[Connection] = []
        self._outgoing: list[Connection] = []
        self._storage: Storage  # the network fills in these four
        self._slot: int
        self._rank: float
        self._changed: Callable[[], None]
        self.net_input: Any = None  # each of these four is a float once a pass has set it
        self.output: Any = None
        self.delta_input: Any = None
        self.delta: Any = None
        self.waiting = 0

    # Forward

    def await_signals(self) -> None:
        """A bias is a weight on a signal of 1, so the net input starts from it."""
        self.net_input = self._storage.values[self._slot]
        self.output = self.delta_input = self.delta = None
        self.waiting = len(self._incoming)

    def fire(self) -> None:
        """y = f(net). A softmax neuron cannot tell alone, and waits for the other outputs."""
        if self._activation is not SOFTMAX:
            self.output = self._activation.output(self.net_input)

    # Backward

    def await_deltas(self) -> None:
        self.delta_input = 0.0
        self.delta = None
        self.waiting = len(self._outgoing)

    def slope(self) -> float:
        """f'(net)."""
        return self._activation.slope(self.net_input, self.output)

    # What it is

    @property
    def name(self) -> str:
        return self._name

    @property
    def role(self) -> Role:
        return self._role

    @property
    def coding(self) -> Coding | None:
        """How an input or output stands for a column of the user's table, if it does."""
        return self._coding

    @property
    def incoming(self) -> tuple[Connection, ...]:
        self._storage.stamp  # noqa: B018 (raises if this neuron was removed)
        return tuple(self._incoming)

    @property
    def outgoing(self) -> tuple[Connection, ...]:
        self._storage.stamp  # noqa: B018
        return tuple(self._outgoing)

    @property
    def activation(self) -> Activation:
        return self._activation

    @activation.setter
    def activation(self, activation: ActivationLike) -> None:
        self._refuse_input("activation")
        self._activation = activation_for(self._name, self._role, activation)
        self._changed()

    @property
    def bias(self) -> float:
        return self._storage.values[self._slot]

    @bias.setter
    def bias(self, bias: float) -> None:
        self._refuse_input("bias")
        self._storage.values[self._slot] = checks.number(bias, f"the bias of {self._name}")
        self._storage.stamp += 1

    @property
    def bias_frozen(self) -> bool:
        return bool(self._storage.frozen[self._slot])

    @bias_frozen.setter
    def bias_frozen(self, frozen: bool) -> None:
        if not checks.flag(frozen, "bias_frozen"):
            self._refuse_input("bias")
        self._storage.frozen[self._slot] = bool(frozen)

    def _refuse_input(self, what: str) -> None:
        self._storage.stamp  # noqa: B018
        if self._role == "input":
            raise WiringError(f"{self._name} is an input: it has no {what} to set")

    def __repr__(self) -> str:
        if isinstance(self._storage, Removed):
            return f"Neuron({self._name}, removed)"
        if self._role == "input":
            return f"Neuron({self._name}, input)"
        return f"Neuron({self._name}, {self._role}, {self._activation}, bias={self.bias:g})"


class Connection:
    """Weights whatever it carries: a signal to its target, or a delta back to its source."""

    __slots__ = ("_slot", "_source", "_storage", "_target")

    def __init__(self, source: Neuron, target: Neuron, storage: Storage, slot: int) -> None:
        self._source, self._target, self._storage, self._slot = source, target, storage, slot

    def carry_signal(self) -> float:
        """Deliver weight * output to the target."""
        signal: float = self._storage.values[self._slot] * self._source.output
        target = self._target
        target.net_input += signal
        target.waiting -= 1
        return signal

    def carry_delta(self) -> float:
        """Deliver weight * delta to the source."""
        share: float = self._storage.values[self._slot] * self._target.delta
        source = self._source
        source.delta_input += share
        source.waiting -= 1
        return share

    @property
    def source(self) -> Neuron:
        return self._source

    @property
    def target(self) -> Neuron:
        return self._target

    @property
    def weight(self) -> float:
        return self._storage.values[self._slot]

    @weight.setter
    def weight(self, weight: float) -> None:
        self._storage.values[self._slot] = checks.number(weight, f"the weight of {self._arrow}")
        self._storage.stamp += 1

    @property
    def frozen(self) -> bool:
        return bool(self._storage.frozen[self._slot])

    @frozen.setter
    def frozen(self, frozen: bool) -> None:
        self._storage.frozen[self._slot] = checks.flag(frozen, "frozen")

    @property
    def _arrow(self) -> str:
        return f"{self._source.name} -> {self._target.name}"

    def __repr__(self) -> str:
        if isinstance(self._storage, Removed):
            return f"Connection({self._arrow}, removed)"
        return f"Connection({self._arrow}, weight={self.weight:g}{', frozen' * self.frozen})"


class Removed(Storage):
    """Stands in for the storage of a removed neuron or connection, so that using it raises."""

    def __init__(self, what: str) -> None:
        self.what = what

    def __getattr__(self, name: str) -> NoReturn:
        raise StateError(f"{self.what} was removed from its network, and can no longer be used")


def activation_for(name: str, role: Role, activation: ActivationLike) -> Activation:
    found = activations.find(activation)
    if found is SOFTMAX and role != "output":
        raise WiringError(f"{name} cannot be softmax: only outputs can (see output_activation)")
    return found
