"""Every edit of a network. Each is checked first, and is then whole or not made."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import TypeAlias, TypeVar

import numpy as np

from neurosim import checks
from neurosim.errors import (
    InvalidTypeError,
    InvalidValueError,
    NotFoundError,
    TooLargeError,
    WiringError,
)
from neurosim.formulas import combinations
from neurosim.formulas.activations import LINEAR, ActivationLike
from neurosim.model import ranks
from neurosim.model.atomic import all_or_nothing, to_the_end, without_collecting
from neurosim.model.coding import Coding
from neurosim.model.depths import present_layer
from neurosim.model.graph import Graph
from neurosim.model.names import Numbering
from neurosim.model.neuron import Connection, Neuron, Role, activation_for, by_age
from neurosim.model.plan import Plan, Snapshot
from neurosim.model.storage import Parameter, State, Storage
from neurosim.model.structure import Structure
from neurosim.notation import notation as notations

MAX_CONNECTIONS = 10_000_000
MAX_NEURONS = 1_000_000
SMALL = 0.5  # a weight or a bias that is left out lies within this of 0
MANY = 100  # connections, past which it pays to make them with the garbage collector paused
SPARE_SLOTS = 1000  # that may lie unused in the storage, however small the network
LETTERS: dict[Role, str] = {"input": "X", "hidden": "Z", "output": "Y"}

T = TypeVar("T")
NeuronLike: TypeAlias = Neuron | str
# A connection to be made: its source, its target, its weight, whether that is frozen, and
# whether it is delayed.
Wire: TypeAlias = tuple[Neuron, Neuron, float, bool, bool]


def check_size(neurons: int, connections: int) -> None:
    if neurons > MAX_NEURONS:
        raise TooLargeError(
            f"that would make {neurons:,} neurons, and the limit is {MAX_NEURONS:,}"
        )
    if connections > MAX_CONNECTIONS:
        raise TooLargeError(
            f"that would make {connections:,} connections, and the limit is {MAX_CONNECTIONS:,}"
        )


def is_delayed(delay: object, what: str = "delay") -> bool:
    """Check the delay of a new connection."""
    is_plainly_right = type(delay) is int and delay in (0, 1)  # the quick way, for `connect`
    if not is_plainly_right and checks.whole(delay, what) > 1:
        raise InvalidValueError(
            f"{what} must be 0 or 1, not {delay}: for more, add a linear neuron for each step"
        )
    return bool(delay)


def reach(fan_in: int) -> float:
    """A weight that is left out is uniform within this of 0. Past 24 senders it narrows, so that
    their sum does not saturate the receiver."""
    return min(SMALL, math.sqrt(6 / max(fan_in, 1)))


class Wiring:
    """Owns the graph, the storage and the random generator of one network."""

    def __init__(self, seed: int | None = None) -> None:
        self.random = np.random.default_rng(None if seed is None else checks.whole(seed, "seed"))
        self.graph = Graph()
        self.storage = Storage()
        self.connection_count = 0
        self.notation: notations.NotationLike = None

        # networkx moves a node that is renamed, so the order of creation is kept here.
        self.by_role: dict[Role, dict[Neuron, None]] = {role: {} for role in LETTERS}
        self._numberings = self._new_numberings()
        self._structure: Structure | None = None
        self._snapshot: tuple[int, Snapshot] | None = None  # with the version that it shows

    # Reading, which changes nothing

    @property
    def neurons(self) -> list[Neuron]:
        return sorted(self.graph.neurons(), key=by_age)

    @property
    def connections(self) -> list[Connection]:
        if self._structure is None:
            return sorted(self.graph.connections(), key=by_age)
        return list(self._structure.connections)

    def holds(self, neuron: Neuron) -> bool:
        return self.graph.neuron(neuron._name) is neuron

    def has(self, part: object) -> bool:
        """Whether this neuron, connection, name or pair is in the network."""
        if isinstance(part, Connection):
            return self.holds(part.source) and not part._is_removed()
        if isinstance(part, tuple) and len(part) == 2:
            if not all(isinstance(end, Neuron | str) and self.has(end) for end in part):
                return False
            return self.graph.connection(*map(self.neuron, part)) is not None
        if isinstance(part, Neuron):
            return self.holds(part)
        return isinstance(part, str) and part in self.graph.nodes

    def neuron(self, which: NeuronLike) -> Neuron:
        if isinstance(which, Neuron):
            which._check_not_removed()
            if which._home is not self:
                raise WiringError(f"{which.name} belongs to another network: give its name instead")
            return which
        neuron = self.graph.neuron(which) if isinstance(which, str) else None
        if neuron is None:
            hint = checks.suggest(which, self.graph.nodes)
            raise NotFoundError(f"there is no neuron {which!r}: {hint}")
        return neuron

    def several(self, which: Iterable[NeuronLike] | NeuronLike) -> list[Neuron]:
        if isinstance(which, np.ndarray):
            which = which.ravel().tolist()
        if isinstance(which, str) or not isinstance(which, Iterable):
            return [self.neuron(which)]
        return [self.neuron(each) for each in which]

    def connection(self, source: NeuronLike, target: NeuronLike) -> Connection:
        source, target = self.neuron(source), self.neuron(target)
        connection = self.graph.connection(source, target)
        if connection is None:
            raise NotFoundError(f"there is no connection {source.name} -> {target.name}")
        return connection

    def part(
        self, key: NeuronLike | Connection | tuple[NeuronLike, NeuronLike]
    ) -> Neuron | Connection:
        """A neuron or a connection of this network, however it is given."""
        if isinstance(key, Connection):
            key._check_not_removed()
            key = key.source, key.target
        if isinstance(key, tuple) and len(key) == 2:
            return self.connection(*key)
        return self.neuron(key)

    @property
    def structure(self) -> Structure:
        structure = self._structure
        if structure is None:
            structure = self._structure = Structure(self.graph, self.storage, self.notation)
        return structure

    @property
    def plan(self) -> Plan:
        return self.structure.plan

    def derived(self, make: Callable[[Plan], T]) -> T:
        return self.structure.derived(make)

    def snapshot(self) -> Snapshot:
        # Each is read just once, since another thread may be training.
        version = self.storage.version
        kept = self._snapshot
        if kept is not None:
            kept_version, snapshot = kept
            if kept_version == version:
                return snapshot
        structure = self.structure
        snapshot = Snapshot(structure.plan, self.storage.read(structure.slots))
        self._snapshot = version, snapshot
        return snapshot

    def still_has(self, structure: Structure) -> bool:
        """Whether nothing has been rewired since this was the network's `structure`."""
        return structure is self._structure

    # Adding. If it fails, what was added is taken out again.

    def add(
        self,
        role: Role,
        name: str | None = None,
        activation: ActivationLike = LINEAR,
        bias: float | None = 0.0,
        *,
        frozen: bool | None = True,
        coding: Coding | None = None,
        step: int | None = None,
        combine: str = "sum",
    ) -> Neuron:
        """A bias of None is small and random in a sum. In any other neuron it is 0, and is frozen
        unless `frozen` says otherwise."""
        check_size(len(self.graph.nodes) + 1, 0)
        if name is None:
            name = self._numberings[role].first_free(len(self.by_role[role]) + 1)
        else:
            name = self._unused(name)
        if coding is not None and not isinstance(coding, Coding):
            raise InvalidTypeError(f"the coding of {name} must be a Scale or a Category")
        combination = combinations.find(combine)
        function = activation_for(name, role, activation, combination)
        has_no_bias = bias is None and combination is not combinations.SUM
        draws = bias is None and not has_no_bias
        frozen = has_no_bias if frozen is None else checks.flag(frozen, "bias_frozen")
        value = 0.0 if bias is None else checks.number(bias, f"the bias of {name}")
        random = self.random.bit_generator.state if draws else None

        self.note_rewiring()
        parameter = Parameter(self.storage, value, frozen)
        neuron = Neuron(
            home=self,
            name=name,
            role=role,
            activation=function,
            combination=combination,
            bias=parameter,
            coding=coding,
            step=step,
        )

        def add() -> None:
            if draws:
                parameter.value = self.small()
            self._put_in(neuron)

        def undo() -> None:
            self._take_out_neuron(neuron)
            self._rewind(random)

        all_or_nothing(add, undo)
        return neuron

    def _put_in(self, neuron: Neuron) -> None:
        self.graph.add_neuron(neuron)
        self.by_role[neuron._role][neuron] = None

    def _unused(self, name: str) -> str:
        name = checks.name(name, "a neuron's name")
        if name in self.graph.nodes:
            raise InvalidValueError(f"the name {name!r} is taken: choose another")
        return name

    def small(self, fan_in: int = 0) -> float:
        """A random weight or bias, for a neuron with so many senders."""
        return (2 * self.random.random() - 1) * reach(fan_in)

    def _rewind(self, random: Mapping[str, object] | None) -> None:
        """Take back what an edit that failed drew from the random generator, if it drew at all."""
        if random is not None:
            self.random.bit_generator.state = random

    def connect_all(
        self,
        sources: list[Neuron],
        targets: list[Neuron],
        weight: float | None,
        frozen: bool,
        delayed: bool = False,
    ) -> list[Connection]:
        """Connect every pair with this weight or, for None, each with a small random one."""
        pairs = len(sources) * len(targets)
        check_size(0, self.connection_count + pairs)
        if weight is not None and pairs:
            weight = checks.number(weight, f"the weight of {sources[0].name} -> {targets[0].name}")
        fan_ins = [len(target._senders) + len(sources) for target in targets]
        wires = (
            (source, target, self.small(fan_in) if weight is None else weight, frozen, delayed)
            for source in sources
            for target, fan_in in zip(targets, fan_ins, strict=True)
        )
        return self.connect_each(wires, draws=weight is None, many=pairs > MANY)

    def connect_each(
        self, wires: Iterable[Wire], draws: bool = False, many: bool = True
    ) -> list[Connection]:
        """Make all these connections, or none. `draws` says that listing them uses `random`."""
        made: list[Connection] = []
        count = self.connection_count
        graph, storage = self.graph, self.storage
        random = self.random.bit_generator.state if draws else None

        def connect() -> None:
            for source, target, weight, frozen, delayed in wires:
                if target._role == "input" or target._name in source._receivers:
                    raise _cannot_connect(source, target)
                if source._rank >= target._rank and not delayed:
                    ranks.put_in_order(source, target, graph)
                parameter = Parameter(storage, weight, frozen)
                connection = Connection(parameter.serial(), source, target, parameter, delayed)
                made.append(connection)
                graph.add_connection(connection)
            self.connection_count = count + len(made)

        def undo() -> None:
            self._take_out_connections(made, left=count)
            self._rewind(random)

        self.note_rewiring()
        all_or_nothing(partial(without_collecting, connect) if many else connect, undo)
        return made

    # Removing and changing. Once begun, these are finished.

    def remove(self, part: Neuron | Connection) -> None:
        if isinstance(part, Connection):
            part._check_not_removed()
            connections = [self.connection(part.source, part.target)]
        else:
            connections = list(dict.fromkeys(part.incoming + part.outgoing))  # a loop is in both
        left = self.connection_count - len(connections)
        cut_off = [each.target for each in connections if len(each.target._senders) == 1]
        layers = {neuron: present_layer(neuron) for neuron in cut_off}

        def take_out() -> None:
            self._take_out_connections(connections, left)
            if isinstance(part, Neuron):
                self._take_out_neuron(part)
            for neuron, layer in layers.items():
                neuron._layer = layer

        to_the_end(take_out)
        slots_in_use = left + len(self.graph.nodes)
        if len(self.storage.values) > SPARE_SLOTS + 2 * slots_in_use:
            self._free_unused_slots()

    def _take_out_connections(self, connections: Sequence[Connection], left: int) -> None:
        """`left` is how many remain. It is given, so that this can be run again if interrupted."""
        self.note_rewiring()
        for connection in connections:
            self.graph.remove_connection(connection)
        self.connection_count = left

    def _take_out_neuron(self, neuron: Neuron) -> None:
        self.note_rewiring()
        self._release(neuron._name)
        self.graph.remove_neuron(neuron)
        self.by_role[neuron._role].pop(neuron, None)

    def clear(self) -> None:
        """Take everything out, for a `Checkpoint` to put back what there was."""
        self.note_rewiring()
        self.graph.clear()
        self.by_role = {role: {} for role in LETTERS}
        self._numberings = self._new_numberings()

    def _free_unused_slots(self) -> None:
        parameters = [neuron._bias for neuron in self.neurons]
        parameters += [connection._weight for connection in self.graph.connections()]
        parameters = list(dict.fromkeys(parameters))
        state = self.storage.read(self.storage.slots_of(parameters))
        self.storage.lay_out(parameters, state)

    def rename(self, neuron: Neuron, name: str) -> None:
        old = neuron._name
        if isinstance(name, str) and name == old:
            return
        name = self._unused(name)
        self.note_rewiring()
        self._release(old)
        to_the_end(lambda: self.graph.rename(neuron, old, name))

    def recode(self, codings: Mapping[str, Coding]) -> None:
        """Give these neurons, by name, new codings."""

        def recode() -> None:
            self.note_rewiring()
            for name, coding in codings.items():
                self.neuron(name)._coding = coding

        to_the_end(recode)

    def keep_in_layer(self, neuron: Neuron, layer: int) -> None:
        """Say where a neuron stood before it lost all its senders."""
        self.note_rewiring()
        neuron._layer = layer

    def set_notation(self, notation: notations.NotationLike) -> None:
        notations.find(notation)
        self.note_rewiring()
        self.notation = notation

    def _release(self, name: str) -> None:
        for numbering in self._numberings.values():
            numbering.release(name)

    def _new_numberings(self) -> dict[Role, Numbering]:
        return {role: Numbering(letter, self.graph.nodes) for role, letter in LETTERS.items()}

    def note_rewiring(self) -> None:
        """Called before the structure changes."""
        self.storage.note_change()
        self._structure = self._snapshot = None

    def set_state(self, state: State) -> None:
        """Take the values, frozen flags and memory of a state that fits the present plan."""
        structure = self.structure
        self.storage.write(structure.slots, state)
        self._snapshot = self.storage.version, Snapshot(structure.plan, state)


def _cannot_connect(source: Neuron, target: Neuron) -> WiringError:
    arrow = f"{source.name} -> {target.name}"
    if target.role == "input":
        return WiringError(f"cannot connect {arrow}: an input receives nothing")
    return WiringError(
        f"{arrow} is already connected, and a pair has one connection: set its weight, or "
        "disconnect it first"
    )
