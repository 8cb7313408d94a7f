"""A network as arrays, for an importer to fill. No neuron is made until it is known to fit.

A signal is a whole number: that of the neuron which emits it. `NOTHING` is the constant 0, and
minus a neuron's number is what it emitted a step ago.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from neurosim.arrays import Floats, Ints
from neurosim.formulas.activation import Activation
from neurosim.formulas.activations import LINEAR
from neurosim.model.coding import Coding
from neurosim.model.neuron import Cell
from neurosim.model.wiring import check_size

NOTHING = 0  # a signal
FROZEN = 0  # a key


class Numbers(NamedTuple):
    """Weights or biases. Those with the same key are one parameter, and `FROZEN` is no key."""

    values: Floats
    keys: Ints

    @classmethod
    def frozen(cls, values: ArrayLike) -> "Numbers":
        return cls(np.asarray(values, float), np.zeros(np.shape(values), np.int64))

    def reshaped(self, *shape: int) -> "Numbers":
        return Numbers(self.values.reshape(shape), self.keys.reshape(shape))

    def broadcast(self, *shape: int) -> "Numbers":
        return Numbers(np.broadcast_to(self.values, shape), np.broadcast_to(self.keys, shape))


ONE, ZERO = Numbers.frozen(1.0), Numbers.frozen(0.0)


@dataclass
class Draft:
    """Of a neuron. Without a name, it gets a default one.

    `key` is its bias's. `senders`, `weights` and `keys` have a place for each connection into it.
    """

    name: str | None
    bias: float = 0.0
    key: int = FROZEN
    activation: Activation = LINEAR
    combine: str = "sum"
    cell: Cell | None = None
    coding: Coding | None = None
    label: str | None = None
    senders: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    weights: Floats = field(default_factory=lambda: np.zeros(0))
    keys: Ints = field(default_factory=lambda: np.zeros(0, np.int64))

    @property
    def has_a_bias(self) -> bool:
        return self.bias != 0 or self.key != FROZEN

    @property
    def only_copies(self) -> bool:
        """Whether it takes just one signal, by a weight that is 1 for good."""
        if self.combine != "sum" or len(self.senders) != 1:
            return False
        return bool(self.keys[0] == FROZEN and self.weights[0] == 1)


class Blueprint:
    """`shape` is that of the inputs, which are the first neurons."""

    def __init__(self, shape: Sequence[int]) -> None:
        check_size(math.prod(shape), 0)
        self.drafts: list[Draft] = [Draft(None)]  # number 0 is no neuron
        self.drafts += [Draft(None, cell=cell_of(place)) for place in np.ndindex(*shape)]
        self.inputs = np.arange(1, len(self.drafts)).reshape(shape)
        self.connections = 0

    def make_room(self, neurons: int, connections: int) -> None:
        """Call this before making arrays for them."""
        check_size(len(self.drafts) + neurons, self.connections + connections)

    def layer(
        self,
        name: str | None,
        senders: Ints,
        weights: Numbers = ONE,
        biases: Numbers = ZERO,
        activation: Activation = LINEAR,
        combine: str = "sum",
    ) -> Ints:
        """Neurons whose senders lie along the last axis. Weights and biases are broadcast."""
        *grid, fan_in = np.broadcast_shapes(senders.shape, weights.values.shape)
        shape = np.broadcast_shapes(tuple(grid), biases.values.shape)
        self.make_room(math.prod(shape), math.prod(shape) * fan_in)
        senders = np.broadcast_to(senders, (*shape, fan_in))
        weights = weights.broadcast(*shape, fan_in)
        biases = biases.broadcast(*shape)

        first = len(self.drafts)
        leading = _leading_ones(shape)
        for place in np.ndindex(*shape):
            kept = senders[place] != NOTHING
            index = ",".join(map(str, place[leading:]))
            draft = Draft(
                name=f"{name}[{index}]" if name else None,
                bias=float(biases.values[place]),
                key=int(biases.keys[place]),
                activation=activation,
                combine=combine,
                cell=cell_of(place[1:]),
                senders=senders[place][kept],
                weights=weights.values[place][kept],
                keys=weights.keys[place][kept],
            )
            self.drafts.append(draft)
            self.connections += len(draft.senders)
        return np.arange(first, len(self.drafts)).reshape(shape)

    def constants(self, numbers: Numbers, name: str = "constant") -> Ints:
        """Neurons with no senders, except for a plain 0."""
        if not (numbers.values.any() or numbers.keys.any()):
            return np.full(numbers.values.shape, NOTHING)
        return self.layer(name, np.full((*numbers.values.shape, 1), NOTHING), biases=numbers)


def _leading_ones(shape: Sequence[int]) -> int:
    """How many axes, such as the batch's, no name needs. The last axis is always named."""
    count = 0
    while count < len(shape) - 1 and shape[count] == 1:
        count += 1
    return count


def cell_of(place: tuple[int, ...]) -> Cell | None:
    """Only a channel, with a place along one or two dimensions, can be drawn as a grid."""
    return place if len(place) in (2, 3) else None
