"""A network's structure as plain numbers, worked out once for each change of wiring.

Neurons and parameters are numbered separately. A `Link` joins the two: it is one place where a
parameter is used, as a connection's weight or as a neuron's bias.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, TypeAlias, overload

import numpy as np

from neurosim import checks
from neurosim.arrays import Bools, Floats, Ints, Selector, ints, selector
from neurosim.errors import NotFoundError, WiringError
from neurosim.formulas.activation import Activation
from neurosim.formulas.combinations import SUM, Combination
from neurosim.formulas.learning import Outputs
from neurosim.model.coding import Coding
from neurosim.model.depths import depths_of
from neurosim.model.neuron import Cell, Connection, Neuron, Role
from neurosim.model.storage import State
from neurosim.notation.notation import NotationLike

Key: TypeAlias = str | tuple[str, str]  # a neuron and its bias, or a connection and its weight
Part: TypeAlias = str | Neuron | Connection | tuple[str | Neuron, str | Neuron]

ONE = -1  # a bias's sender: the constant 1, which `with_one` puts after the neurons' signals


def with_one(signals: Sequence[float] | Floats) -> Floats:
    return np.array([*signals, 1.0])


class Link(NamedTuple):
    """One use of a parameter: as a connection's weight or, if the sender is `ONE`, as a bias."""

    sender: int
    receiver: int
    parameter: int
    delayed: bool

    @property
    def is_bias(self) -> bool:
        return self.sender == ONE


class Links(Sequence[Link]):
    """Many links, as arrays."""

    def __init__(self, senders: Ints, receivers: Ints, parameters: Ints, delayed: Bools) -> None:
        self.senders = senders
        self.receivers = receivers
        self.parameters = parameters
        self.delayed = delayed

    @property
    def _columns(self) -> tuple[np.ndarray, ...]:
        return self.senders, self.receivers, self.parameters, self.delayed

    @overload
    def __getitem__(self, which: int) -> Link: ...
    @overload
    def __getitem__(self, which: slice | Ints | Bools) -> Links: ...
    def __getitem__(self, which: int | slice | Ints | Bools) -> Link | Links:
        if isinstance(which, slice | np.ndarray):
            return Links(*(column[which] for column in self._columns))
        return Link(*(column.item(which) for column in self._columns))

    def __iter__(self) -> Iterator[Link]:
        return map(Link, *(column.tolist() for column in self._columns))

    def __len__(self) -> int:
        return len(self.senders)

    @cached_property
    def is_bias(self) -> Bools:
        return np.equal(self.senders, ONE)


def grouped(activations: Sequence[Activation], start: int = 0) -> list[tuple[Activation, Selector]]:
    """Each distinct activation, with a selector of its places, counted from `start`."""
    places: dict[Activation, list[int]] = {}
    for place, activation in enumerate(activations, start):
        places.setdefault(activation, []).append(place)
    return [(activation, selector(group)) for activation, group in places.items()]


@dataclass(frozen=True, eq=False)
class Plan:
    """Neurons are numbered by generation, then in order of creation, so the inputs come first.

    A plan never holds a parameter's value.
    """

    names: list[str]
    roles: list[Role]
    activations: list[Activation]
    combinations: list[Combination]
    codings: list[Coding | None]
    generations: list[int]  # 0 for an input, else one more than the latest undelayed sender's
    declared: list[int]  # the neurons in order of creation
    steps: list[int | None]  # in an unrolled network
    cells: list[Cell | None]
    links: Links  # each neuron's bias, and then the connections by receiver and sender
    creation: Ints  # the places of the connections, in order of creation
    parameter_count: int
    labels: list[str | None]
    weight_labels: dict[int, str]  # by parameter
    notation: NotationLike
    kept_layers: dict[int, int]  # of the neurons that have lost all their senders
    origin: Plan | None = None  # what it was unrolled from, if it is not a network's own
    copy_word: str = "step"  # what each copy then stands for; or "pattern"

    # Neurons

    @cached_property
    def size(self) -> int:
        return len(self.names)

    @cached_property
    def index(self) -> dict[str, int]:
        return {name: i for i, name in enumerate(self.names)}

    @cached_property
    def inputs(self) -> range:
        return range(self.roles.count("input"))

    @cached_property
    def computing(self) -> range:
        """All the neurons but the inputs."""
        return range(len(self.inputs), self.size)

    @cached_property
    def outputs(self) -> list[int]:
        return [i for i in self.declared if self.roles[i] == "output"]

    @cached_property
    def output_places(self) -> Selector:
        return selector(self.outputs)

    @cached_property
    def output_activations(self) -> tuple[Activation, ...]:
        return tuple(self.activations[i] for i in self.outputs)

    @cached_property
    def output_groups(self) -> list[tuple[Activation, Selector]]:
        """Each activation of the outputs, with the places among the outputs that have it."""
        if not self.joint_groups:
            return grouped(self.output_activations)
        place = {i: k for k, i in enumerate(self.outputs)}
        return [
            (self.activations[group[0]], selector([place[i] for i in group]))
            for group in self.joint_groups
        ]

    @cached_property
    def outputs_by_step(self) -> list[list[int]]:
        """Unless the network is unrolled, they are all in one list."""
        groups: dict[int | None, list[int]] = {}
        for i in self.outputs:
            groups.setdefault(self.steps[i], []).append(i)
        return list(groups.values())

    @cached_property
    def output_kinds(self) -> Outputs:
        """What a rule needs to know of the outputs. Unless they have cells, they are one row."""
        outputs = self.outputs_by_step[0]
        cells = [cell for i in outputs if (cell := self.cells[i])]
        columns = 1 + max(cell[-1] for cell in cells) if cells else len(outputs)
        return Outputs(self.output_activations, len(outputs), columns)

    @cached_property
    def joint_groups(self) -> list[list[int]]:
        """The outputs that fire together."""
        return self.outputs_by_step if self.joint else []

    @cached_property
    def joint(self) -> Activation | None:
        """The outputs' activation, if they depend on each other through it, as under softmax."""
        return next((each for each in self.distinct_output_activations if each.is_joint), None)

    @cached_property
    def distinct_activations(self) -> dict[Activation, int]:
        """Each activation in use, with the first neuron that has it."""
        return self._distinct(self.computing)

    @cached_property
    def distinct_output_activations(self) -> dict[Activation, int]:
        return self._distinct(self.outputs)

    def _distinct(self, neurons: Sequence[int]) -> dict[Activation, int]:
        first: dict[Activation, int] = {}
        for i in neurons:
            first.setdefault(self.activations[i], i)
        return first

    @cached_property
    def opaque(self) -> int | None:
        """A neuron whose activation is Python code and not a formula, if there is one."""
        return next((i for each, i in self.distinct_activations.items() if each.is_opaque), None)

    @cached_property
    def folded(self) -> frozenset[int]:
        """The neurons whose net input is not a weighted sum."""
        others = (i for i, each in enumerate(self.combinations) if each is not SUM)
        return frozenset(i for i in others if self.fan_in[i])

    # Links

    def split(self, by_link: Floats) -> tuple[Floats, Floats]:
        """Views of the values for the biases, and of those for the connections."""
        return by_link[: self.size], by_link[self.size :]

    @cached_property
    def biases(self) -> Links:
        """By neuron. An input's is 0 and frozen."""
        return self.links[: self.size]

    @cached_property
    def connections(self) -> Links:
        return self.links[self.size :]

    @cached_property
    def is_recurrent(self) -> bool:
        """Whether any connection is delayed, so that a pattern is a sequence."""
        return bool(self.links.delayed.any())

    @cached_property
    def is_unrolled(self) -> bool:
        return bool(self.steps) and None not in self.steps

    @cached_property
    def starts(self) -> Ints:
        """Where the connections into each neuron start, and lastly where they all end."""
        return np.searchsorted(self.connections.receivers, np.arange(self.size + 1))

    def incoming(self, neurons: int | range) -> Links:
        """The connections into a neuron, or into several."""
        span = neurons if isinstance(neurons, range) else range(neurons, neurons + 1)
        return self.connections[self.starts[span.start] : self.starts[span.stop]]

    def places_by_age(self, neuron: int) -> Ints:
        """Of the connections into a neuron, in order of creation."""
        start, stop = self.starts[neuron : neuron + 2]
        return ints(start + np.argsort(self._ages[start:stop]))

    @cached_property
    def _ages(self) -> Ints:
        return np.argsort(self.creation)

    def outgoing(self, neuron: int) -> Links:
        places, starts = self._by_sender
        return self.connections[places[starts[neuron] : starts[neuron + 1]]]

    @cached_property
    def _by_sender(self) -> tuple[Ints, Ints]:
        """The connections' places, sorted by sender, and where each sender starts among them."""
        places = np.argsort(self.connections.senders, kind="stable")
        return places, np.append(0, self.fan_out.cumsum())

    @cached_property
    def fan_in(self) -> Ints:
        return np.diff(self.starts)

    @cached_property
    def fan_out(self) -> Ints:
        return np.bincount(self.connections.senders, minlength=self.size)

    # Parameters

    @cached_property
    def use_counts(self) -> Ints:
        """How many links each parameter has. One with several is tied."""
        return np.bincount(self.links.parameters[self._used], minlength=self.parameter_count)

    @cached_property
    def _used(self) -> slice:
        """All the links but the inputs' biases, which only hold a place."""
        return slice(len(self.inputs), None)

    @cached_property
    def has_ties(self) -> bool:
        return bool(self.use_counts.max(initial=0) > 1)

    def uses(self, parameter: int) -> Links:
        """The links that share a parameter, by receiver."""
        places, starts = self._by_parameter
        return self.links[places[starts[parameter] : starts[parameter + 1]]]

    @cached_property
    def _by_parameter(self) -> tuple[Ints, Ints]:
        """The links' places, sorted by parameter, and where each parameter starts among them."""
        places = np.argsort(self.links.parameters[self._used], kind="stable")
        return len(self.inputs) + places, np.append(0, self.use_counts.cumsum())

    @cached_property
    def tie_numbers(self) -> dict[Key, int]:
        """For each weight or bias that is tied, a number from 1 that it shares with the others."""
        if not self.has_ties:
            return {}
        by_parameter: dict[int, int] = {}
        by_key: dict[Key, int] = {}
        for key, parameter in self.keys.items():
            if self.use_counts[parameter] > 1:
                by_key[key] = by_parameter.setdefault(parameter, len(by_parameter) + 1)
        return by_key

    @cached_property
    def _is_a_parameter_to_each_link(self) -> bool:
        return np.array_equal(self.links.parameters, np.arange(self.parameter_count))

    @cached_property
    def is_bias(self) -> Bools:
        """By parameter."""
        flags = np.zeros(self.parameter_count, bool)
        flags[self.biases.parameters] = True
        return flags

    @cached_property
    def keys(self) -> dict[Key, int]:
        """The parameter of every weight, then of every bias, in order of creation."""
        names = np.array(self.names, dtype=object)
        wired = self.connections[self.creation]
        pairs = zip(names[wired.senders].tolist(), names[wired.receivers].tolist(), strict=True)
        keys: dict[Key, int] = dict(zip(pairs, wired.parameters.tolist(), strict=True))
        for i in self.declared:
            if self.roles[i] != "input":
                keys[self.names[i]] = int(self.biases.parameters[i])
        return keys

    def by_parameter(self, by_link: Floats) -> Floats:
        """For each parameter, the sum over its links. An input has no bias to count."""
        if self._is_a_parameter_to_each_link:
            return by_link
        parameters = self.links.parameters[self._used]
        sums = np.bincount(parameters, weights=by_link[self._used], minlength=self.parameter_count)
        return sums.astype(float, copy=False)

    def by_key(self, by_parameter: Floats) -> dict[Key, float]:
        values = by_parameter.tolist()
        return {key: values[parameter] for key, parameter in self.keys.items()}

    # By name

    def key(self, link: Link) -> Key:
        if link.is_bias:
            return self.names[link.receiver]
        return self.names[link.sender], self.names[link.receiver]

    def neuron(self, which: object) -> int:
        """The number of a neuron, given as an object or by name."""
        name = which.name if isinstance(which, Neuron) else which
        if not isinstance(name, str) or name not in self.index:
            raise NotFoundError(f"there is no neuron {name!r}: {checks.suggest(name, self.names)}")
        return self.index[name]

    def link(self, part: Part) -> Link:
        """A connection's link, or a neuron's bias."""
        if isinstance(part, Connection):
            part = part.source, part.target
        if isinstance(part, tuple) and len(part) == 2:
            return self.between(*map(self.neuron, part))
        return self.biases[self.neuron(part)]

    def between(self, sender: int, receiver: int) -> Link:
        incoming = self.incoming(receiver)
        places = np.flatnonzero(incoming.senders == sender)
        if not len(places):
            raise NotFoundError(
                f"there is no connection {self.names[sender]} -> {self.names[receiver]}"
            )
        return incoming[int(places[0])]

    # Layers

    @cached_property
    def depths(self) -> Ints:
        """Each neuron's layer, as a reader would see it."""
        return depths_of(self)

    @cached_property
    def layers(self) -> list[list[int]]:
        """The neurons at each depth, in order of creation."""
        layers: list[list[int]] = [[] for _ in range(self.depths.max(initial=0) + 1)]
        for i in self.declared:
            layers[self.depths[i]].append(i)
        return layers

    @cached_property
    def bands(self) -> list[range]:
        """The neurons of each generation after the inputs."""
        edges = np.searchsorted(self.generations, range(1, max(self.generations) + 2)).tolist()
        return [range(start, stop) for start, stop in pairwise(edges)]

    def check_runnable(self) -> None:
        """Raise an error unless the network is complete enough to run."""
        if self._why_not_runnable:
            raise WiringError(self._why_not_runnable)

    @cached_property
    def _why_not_runnable(self) -> str | None:
        if not self.outputs:
            return "the network has no outputs: add one with add_output()"
        if self.joint is None:
            return None
        for first, *others in self.joint_groups:
            if not others:
                return f"{self.names[first]} is the only output, so use sigmoid, not {self.joint}"
        for i in self.outputs:
            name = self.names[i]
            if self.activations[i] != self.joint and self.activations[i] == self.joint.name:
                return f"{self.joint} cannot compare a distance with another kind of net input"
            if self.activations[i] != self.joint:
                return f"{self.joint} covers all the outputs, but {name} lacks it"
            if self.fan_out[i]:
                return f"{name} is {self.joint}, so it cannot feed other neurons: sigmoid can"
        return None


class Snapshot(NamedTuple):
    """A network at one moment. Pictures, solutions and exports are made from this."""

    plan: Plan
    state: State

    def value(self, link: Link) -> float:
        return float(self.state.values[link.parameter])

    def is_frozen(self, link: Link) -> bool:
        return bool(self.state.frozen[link.parameter])

    def is_absent(self, link: Link) -> bool:
        """A bias that is frozen at 0 is no bias at all, so pictures and solutions leave it out."""
        return link.is_bias and self.is_frozen(link) and not self.value(link)
