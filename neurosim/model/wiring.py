"""The structure of a network: which neurons there are, and how they are connected."""

from collections.abc import Iterable
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from neurosim.errors import (
    InvalidTypeError,
    InvalidValueError,
    NotFoundError,
    TooLargeError,
    WiringError,
)
from neurosim.model import checks, ranks
from neurosim.model.activations import ActivationLike
from neurosim.model.coding import Coding
from neurosim.model.graph import Graph
from neurosim.model.neuron import Connection, Neuron, Removed, Role, activation_for
from neurosim.model.plan import Plan, Snapshot
from neurosim.model.storage import Storage

MAX_CONNECTIONS = 10_000_000
MAX_NEURONS = 1_000_000
SMALL = 0.5  # a weight or bias left out is uniform in [-SMALL, SMALL]
LETTERS = {"input": "X", "hidden": "Z", "output": "Y"}

NeuronLike: TypeAlias = Neuron | str


def check_size(neurons: int, connections: int) -> None:
    for size, limit, what in (
        (neurons, MAX_NEURONS, "neurons"),
        (connections, MAX_CONNECTIONS, "connections"),
    ):
        if size > limit:
            raise TooLargeError(f"that would make {size:,} {what}, and the limit is {limit:,}")


class Wiring:
    """Owns the neurons, connections, graph, storage and random generator of one network."""

    def __init__(self, seed: int | None = None) -> None:
        self.random = np.random.default_rng(None if seed is None else checks.whole(seed, "seed"))
        self.graph = Graph()
        self.storage = Storage()
        self.neurons: dict[str, Neuron] = {}
        self.connections: dict[Connection, None] = {}  # a set that keeps its order
        self.forward_stamp = -1  # the storage's stamp when a forward pass last ended
        self.cache: dict[Any, Any] = {}  # what others derive from the structure, such as engines
        self.by_role: dict[str, dict[Neuron, None]] = {role: {} for role in LETTERS}
        self._plan: Plan | None = None

    def neuron(self, which: NeuronLike) -> Neuron:
        if isinstance(which, Neuron):
            if which._storage is not self.storage:
                which._storage.stamp  # noqa: B018 (raises if it was removed)
                raise WiringError(f"{which.name} belongs to another network: give its name instead")
            return which
        if not isinstance(which, str) or which not in self.neurons:
            hint = checks.suggest(which, self.neurons)
            raise NotFoundError(f"there is no neuron {which!r}: {hint}")
        return self.neurons[which]

    def several(self, which: Iterable[NeuronLike] | NeuronLike) -> list[Neuron]:
        if isinstance(which, str) or not isinstance(which, Iterable):
            return [self.neuron(which)]
        return [self.neuron(each) for each in which]

    def connection(self, source: NeuronLike, target: NeuronLike) -> Connection:
        names = self.neuron(source).name, self.neuron(target).name
        connection: Connection | None = self.graph.connection(*names)
        if connection is None:
            raise NotFoundError(f"there is no connection {names[0]} -> {names[1]}")
        return connection

    def add(
        self,
        role: Role,
        name: str | None = None,
        activation: ActivationLike = "linear",
        bias: float | None = 0.0,
        frozen: bool = True,
        coding: Coding | None = None,
    ) -> Neuron:
        check_size(len(self.neurons) + 1, 0)
        name = self._free_name(role) if name is None else checks.name(name, "a neuron's name")
        if name in self.neurons:
            raise InvalidValueError(f"the name {name!r} is taken: choose another")
        if not isinstance(coding, Coding | None):
            raise InvalidTypeError(f"the coding of {name} must be a Scale or a Category")
        neuron = Neuron(name, role, activation_for(name, role, activation), coding)
        frozen = checks.flag(frozen, "bias_frozen")
        bias = self.small() if bias is None else checks.number(bias, f"the bias of {name}")
        neuron._storage, neuron._slot = self.storage, self.storage.add(bias, frozen)
        neuron._rank, neuron._changed = len(self.neurons), self.changed
        self.neurons[name] = neuron
        self.graph.add_neuron(neuron)
        self.by_role[role][neuron] = None
        self.changed()
        return neuron

    def _free_name(self, role: Role) -> str:
        number = len(self.by_role[role]) + 1
        while (name := f"{LETTERS[role]}{number}") in self.neurons:
            number += 1
        return name

    def small(self) -> float:
        return (2 * self.random.random() - 1) * SMALL

    def connect(
        self, source: Neuron, target: Neuron, weight: float | None, frozen: bool
    ) -> Connection:
        """Connect two of this network's neurons."""
        sender, receiver = source._name, target._name
        if weight is not None and not (type(weight) is float and weight - weight == 0):
            weight = checks.number(weight, f"the weight of {sender} -> {receiver}")
        if target._role == "input":
            raise WiringError(f"cannot connect {sender} -> {receiver}: an input receives nothing")
        if self.graph.connection(sender, receiver):
            raise WiringError(
                f"{sender} -> {receiver} is already connected: set its weight instead"
            )
        if len(self.connections) >= MAX_CONNECTIONS:
            check_size(0, len(self.connections) + 1)
        if source._rank >= target._rank:
            ranks.put_in_order(source, target, self.neurons.values())
        slot = self.storage.add(self.small() if weight is None else weight, frozen)
        connection = Connection(source, target, self.storage, slot)
        source._outgoing.append(connection)
        target._incoming.append(connection)
        self.connections[connection] = None
        self.graph.add_connection(sender, receiver, connection)
        self.changed()
        return connection

    def connect_all(
        self,
        sources: list[Neuron],
        targets: list[Neuron],
        weights: Iterable[Any],
        frozen: bool = False,
    ) -> list[Connection]:
        """Connect every pair, or none. `weights` runs over the targets of each source in turn."""
        check_size(0, len(self.connections) + len(sources) * len(targets))
        made: list[Connection] = []
        state, weights = self.random.bit_generator.state, iter(weights)
        try:
            for source in sources:
                for target in targets:
                    made.append(self.connect(source, target, next(weights), frozen))
        except BaseException:
            self.disconnect(made)
            self.random.bit_generator.state = state
            raise
        return made

    def disconnect(self, connections: list[Connection]) -> None:
        for connection in connections:
            connection._source._outgoing.remove(connection)
            connection._target._incoming.remove(connection)
            del self.connections[connection]
            self.graph.remove_connection(connection._source.name, connection._target.name)
            connection._storage = Removed(f"the connection {connection._arrow}")
        self.changed()

    def remove(self, neuron: Neuron) -> None:
        self.disconnect(neuron._incoming + neuron._outgoing)
        del self.neurons[neuron.name], self.by_role[neuron.role][neuron]
        self.graph.remove_neuron(neuron.name)
        neuron._storage = Removed(f"the neuron {neuron.name}")

    def changed(self) -> None:
        self._plan = None
        self.cache.clear()
        self.storage.stamp += 1

    @property
    def plan(self) -> Plan:
        """The current structure. Asking for it also lays the storage out to match."""
        if self._plan is None:
            self._plan = self._make_plan()
        return self._plan

    def snapshot(self) -> Snapshot:
        return Snapshot(self.plan, self.storage.weights.copy(), self.storage.locked.copy())

    def _move(self, arrays: dict[str, Any], parts: list[Any], slots: list[int]) -> None:
        vars(self.storage).update(arrays)
        for part, slot in zip(parts, slots, strict=True):
            part._slot = slot

    def _make_plan(self) -> Plan:
        generation: dict[Neuron, int] = {}
        for neuron in sorted(self.neurons.values(), key=lambda neuron: neuron._rank):
            latest = max([generation[c._source] for c in neuron._incoming], default=0)
            generation[neuron] = 0 if neuron._role == "input" else latest + 1
        neurons = sorted(self.neurons.values(), key=generation.__getitem__)
        index, size = {neuron: i for i, neuron in enumerate(neurons)}, len(neurons)

        senders = np.array([index[c._source] for c in self.connections], dtype=np.int64)
        receivers = np.array([index[c._target] for c in self.connections], dtype=np.int64)
        order = np.argsort(receivers * size + senders)
        wired = np.empty_like(order)
        wired[order] = np.arange(size, size + len(order))

        parts: list[Neuron | Connection] = [*neurons, *self.connections]
        slots = np.array([part._slot for part in parts], dtype=np.int64)
        arrays = self.storage.rearranged(np.append(slots[:size], slots[size:][order]))
        move = partial(self._move, arrays, parts, [*range(size), *wired.tolist()])
        try:
            move()
        except KeyboardInterrupt:  # half a move would leave connections on each other's weights
            move()
            raise

        return Plan(
            names=[neuron.name for neuron in neurons],
            roles=[neuron.role for neuron in neurons],
            activations=[neuron.activation for neuron in neurons],
            codings=[neuron.coding for neuron in neurons],
            generations=[generation[neuron] for neuron in neurons],
            declared=[index[neuron] for neuron in self.neurons.values()],
            starts=size + np.searchsorted(receivers[order], np.arange(size + 1)),
            senders=np.append(np.full(size, size), senders[order]),
            receivers=np.append(np.arange(size), receivers[order]),
            wired=wired,
        )
