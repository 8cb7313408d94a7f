"""A network's structure as plain numbers, worked out once for each change of wiring."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from neurosim.errors import NotFoundError, WiringError
from neurosim.model import checks
from neurosim.model.activations import SOFTMAX, Activation
from neurosim.model.coding import Coder, Coding
from neurosim.model.maths import Bools, Floats, Ints
from neurosim.model.neuron import Connection, Neuron, Role

Key: TypeAlias = str | tuple[str, str]  # a neuron and its bias, or a connection and its weight
Part: TypeAlias = str | Neuron | Connection | tuple[str | Neuron, str | Neuron]


def selector(indices: Any) -> Any:
    """Indices for NumPy: a slice where they are consecutive, because that copies nothing."""
    if len(indices) and (np.diff(indices) == 1).all():
        return slice(int(indices[0]), int(indices[-1]) + 1)
    return np.array(indices, dtype=np.int64)


def grouped(activations: list[Activation], start: int) -> list[tuple[Activation, Any]]:
    """Each distinct activation, with a selector of its places, counted from `start`."""
    places: dict[Activation, list[int]] = {}
    for place, activation in enumerate(activations, start):
        places.setdefault(activation, []).append(place)
    return [(activation, selector(group)) for activation, group in places.items()]


@dataclass(frozen=True, eq=False)
class Plan:
    """Neurons are numbered by generation, then in order of creation, so the inputs come first.

    Slot i of the storage holds neuron i's bias. The weights follow: each neuron's incoming
    weights together, in the order of their senders. A plan never holds a weight's value.
    """

    names: list[str]
    roles: list[Role]
    activations: list[Activation]
    codings: list[Coding | None]
    generations: list[int]  # 0 for an input, else one more than the latest sender's
    declared: list[int]  # the neurons in order of creation
    starts: Ints  # neuron i's incoming weights are in slots starts[i] to starts[i + 1]
    senders: Ints  # by slot; a bias's sender is `size`, which stands for the constant 1
    receivers: Ints  # by slot
    wired: Ints  # the connections' slots in order of creation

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
    def outputs(self) -> list[int]:
        return [i for i in self.declared if self.roles[i] == "output"]

    @cached_property
    def softmax(self) -> bool:
        return any(self.activations[i] == SOFTMAX for i in self.outputs)

    @cached_property
    def output_groups(self) -> list[tuple[Activation, Any]]:
        """Each activation of the outputs, with the places among the outputs that have it."""
        return grouped([self.activations[i] for i in self.outputs], 0)

    @cached_property
    def input_coder(self) -> Coder:
        return Coder("input", {self.names[i]: self.codings[i] for i in self.inputs})

    @cached_property
    def output_coder(self) -> Coder:
        return Coder("target", {self.names[i]: self.codings[i] for i in self.outputs})

    def incoming(self, neuron: int) -> range:
        """The slots of the connections into a neuron."""
        return range(self.starts[neuron], self.starts[neuron + 1])

    def outgoing(self, neuron: int) -> list[int]:
        """The slots of the connections out of a neuron."""
        slots, starts = self._by_sender
        return slots[starts[neuron] : starts[neuron + 1]].tolist()  # type: ignore[no-any-return]

    @cached_property
    def fan_out(self) -> Ints:
        return np.bincount(self.senders[self.size :], minlength=self.size)

    @cached_property
    def _by_sender(self) -> tuple[Ints, Ints]:
        return np.argsort(self.senders, kind="stable"), np.append(0, self.fan_out.cumsum())

    @cached_property
    def depths(self) -> Ints:
        """Each neuron's layer, as a reader would see it. It is the generation, except that
        outputs which feed nothing come last, and a neuron with no inputs sits by its receivers."""
        depths = np.array(self.generations, dtype=np.int64)
        final = [i for i in self.outputs if not self.fan_out[i]]
        last = np.delete(depths, final).max(initial=0) + 1
        depths[final] = last
        for i in range(len(self.inputs), self.size):
            if not self.incoming(i) and self.fan_out[i]:
                depths[i] = depths[self.receivers[self.outgoing(i)]].min() - 1
        return depths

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
        edges = np.searchsorted(self.generations, range(1, max(self.generations) + 2))
        return [range(start, stop) for start, stop in pairwise(edges)]

    @cached_property
    def cells(self) -> int:
        """The size of one matrix for each generation: its neurons times its distinct senders."""
        slots = [slice(self.starts[band.start], self.starts[band.stop]) for band in self.bands]
        pairs = zip(self.bands, slots, strict=True)
        return sum(len(band) * len(set(self.senders[each].tolist())) for band, each in pairs)

    @cached_property
    def keys(self) -> dict[Key, int]:
        """The slot of every weight, then of every bias, in order of creation."""
        keys = {self.key(slot): slot for slot in self.wired.tolist()}
        return keys | {self.names[i]: i for i in self.declared if self.roles[i] != "input"}

    def key(self, slot: int) -> Key:
        if slot < self.size:
            return self.names[slot]
        return self.names[self.senders[slot]], self.names[self.receivers[slot]]

    def slot(self, part: Part) -> int:
        """The slot of a neuron or connection, given as an object or by name."""
        if isinstance(part, Connection):
            part = part.source, part.target
        if isinstance(part, tuple) and len(part) == 2:
            source, target = map(self.slot, part)
            slots = self.incoming(target)
            for found in np.flatnonzero(self.senders[slots.start : slots.stop] == source):
                return slots[found]
            raise NotFoundError(
                f"there is no connection {self.names[source]} -> {self.names[target]}"
            )
        name = part.name if isinstance(part, Neuron) else part
        if not isinstance(name, str) or name not in self.index:
            raise NotFoundError(f"there is no neuron {name!r}: {checks.suggest(name, self.names)}")
        return self.index[name]

    @cached_property
    def runnable(self) -> "Plan":
        """This plan, once it is known to be complete enough to run."""
        if not self.outputs:
            raise WiringError("the network has no outputs: add one with add_output()")
        for i in self.outputs if self.softmax else ():
            if len(self.outputs) < 2:
                raise WiringError(
                    f"{self.names[i]} is the only output, so use sigmoid, not softmax"
                )
            if self.activations[i] != SOFTMAX:
                raise WiringError(f"softmax covers all the outputs, but {self.names[i]} lacks it")
            if self.fan_out[i]:
                raise WiringError(f"{self.names[i]} is softmax, so it cannot feed other neurons")
        return self


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A network at one moment. Pictures, solutions and exports are made from this."""

    plan: Plan
    weights: Floats  # by slot
    frozen: Bools
