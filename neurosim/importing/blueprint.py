"""A network as arrays, for an importer to fill. No neuron is made until it is known to fit.

A signal is a whole number: that of the neuron which emits it. `NOTHING` is the constant 0, and
minus a neuron's number is what it emitted a step ago.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from neurosim.arrays import Bools, Floats, Ints
from neurosim.formulas.activation import Activation
from neurosim.formulas.activations import LINEAR
from neurosim.model.coding import Coding
from neurosim.model.neuron import Cell, Neuron, Role
from neurosim.model.storage import Parameter
from neurosim.model.wiring import LETTERS, Wiring, check_size

NOTHING, FROZEN = 0, 0


class Numbers(NamedTuple):
    """Weights or biases. Those with the same key are one parameter, and `FROZEN` is no key."""

    values: Floats
    keys: Ints

    @classmethod
    def frozen(cls, values: ArrayLike) -> "Numbers":
        return cls(np.asarray(values, float), np.zeros(np.shape(values), np.int64))

    def reshaped(self, *shape: int) -> "Numbers":
        return Numbers(self.values.reshape(shape), self.keys.reshape(shape))


ONE, ZERO = Numbers.frozen(1.0), Numbers.frozen(0.0)


@dataclass
class Draft:
    """Of a neuron. Without a name, it gets a default one."""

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
        return bool(self.bias or self.key)


class Blueprint:
    def __init__(self, shape: Sequence[int]) -> None:
        check_size(int(np.prod(shape, dtype=object)), 0)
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
        shape = np.broadcast_shapes(senders.shape, weights.values.shape)
        shape = (*np.broadcast_shapes(shape[:-1], biases.values.shape), shape[-1])
        self.make_room(int(np.prod(shape[:-1])), int(np.prod(shape)))
        senders = np.broadcast_to(senders, shape)
        values, keys = (np.broadcast_to(each, shape) for each in weights)
        bias_values, bias_keys = (np.broadcast_to(each, shape[:-1]) for each in biases)
        first, leading = len(self.drafts), _leading_ones(shape[:-1])
        for place in np.ndindex(*shape[:-1]):
            kept = senders[place] != NOTHING
            own = place[leading:]
            self.drafts.append(
                Draft(
                    name=name and f"{name}[{','.join(map(str, own))}]",
                    bias=float(bias_values[place]),
                    key=int(bias_keys[place]),
                    activation=activation,
                    combine=combine,
                    cell=cell_of(place[1:]),
                    senders=senders[place][kept],
                    weights=values[place][kept],
                    keys=keys[place][kept],
                )
            )
            self.connections += len(self.drafts[-1].senders)
        return np.arange(first, len(self.drafts)).reshape(shape[:-1])

    def constants(self, numbers: Numbers, name: str = "constant") -> Ints:
        """Neurons with no senders, except for a plain 0."""
        if not (numbers.values.any() or numbers.keys.any()):
            return np.full(numbers.values.shape, NOTHING)
        return self.layer(name, np.full((*numbers.values.shape, 1), NOTHING), biases=numbers)

    def build(self, outputs: Ints) -> Wiring:
        last = self._distinct(outputs.ravel().tolist(), also_not=range(self.inputs.size + 1))
        last = self._simplify(last)
        for draft in list(self.drafts):
            if len(np.unique(abs(draft.senders))) < len(draft.senders):
                draft.senders = np.array(self._distinct(draft.senders.tolist()))
        needed = self._needed_by(last)
        hidden = [n for n in np.flatnonzero(needed).tolist() if n > self.inputs.size]
        roles: dict[Role, list[int]] = {
            "input": self.inputs.ravel().tolist(),
            "hidden": sorted(set(hidden) - set(last)),
            "output": last,
        }
        return _wiring(self.drafts, roles)

    def _distinct(self, signals: list[int], also_not: Sequence[int] = ()) -> list[int]:
        """A pair of neurons has one connection, so a signal that is needed twice is copied."""
        seen, distinct = set(also_not), []
        for signal in signals:
            if abs(signal) in seen:
                name = self.drafts[abs(signal)].name
                signal = int(self.layer(None, np.array([signal])))
                self.drafts[signal].name = name and f"{name} again"
            seen.add(abs(signal))
            distinct.append(signal)
        return distinct

    def _needed_by(self, outputs: list[int]) -> Bools:
        needed, waiting = np.zeros(len(self.drafts), bool), list(outputs)
        needed[outputs] = True
        while waiting:
            senders = abs(self.drafts[waiting.pop()].senders)
            waiting += senders[~needed[senders]].tolist()
            needed[senders] = True
        return needed

    def _simplify(self, outputs: list[int]) -> list[int]:
        """A model applies its activations, and may add its biases, as steps of their own. Each
        joins the neuron before it, unless that neuron's signal is needed elsewhere too."""
        live = np.flatnonzero(self._needed_by(outputs)).tolist()
        heard = np.concatenate([outputs, *(abs(self.drafts[n].senders) for n in live)])
        listeners, becomes = (
            np.bincount(heard, minlength=len(self.drafts)),
            np.arange(len(self.drafts)),
        )
        for n in live:
            draft = self.drafts[n]
            is_a_copy = draft.combine == "sum" and len(draft.senders) == 1
            if not is_a_copy or draft.keys[0] != FROZEN or draft.weights[0] != 1:
                continue
            sender = int(draft.senders[0])
            if sender <= self.inputs.size or listeners[sender] > 1:
                continue
            before = self.drafts[becomes[sender]]
            if before.activation is LINEAR and not (before.has_a_bias and draft.has_a_bias):
                before.activation, becomes[n] = draft.activation, becomes[sender]
                if draft.has_a_bias:
                    before.bias, before.key = draft.bias, draft.key
        for n in live:
            senders = self.drafts[n].senders
            self.drafts[n].senders = np.sign(senders) * becomes[abs(senders)]
        simplified: list[int] = becomes[outputs].tolist()
        return simplified


def _leading_ones(shape: Sequence[int]) -> int:
    """Such as the batch's axis, which no name needs."""
    return next((n for n, size in enumerate(shape[:-1]) if size > 1), max(len(shape) - 1, 0))


def cell_of(place: tuple[int, ...]) -> Cell | None:
    return place if len(place) in (2, 3) else None


def _wiring(drafts: list[Draft], roles: dict[Role, list[int]]) -> Wiring:
    wiring, neurons = Wiring(), dict[int, Neuron]()
    names = _names(drafts, roles)
    for role, numbers in roles.items():
        for n in numbers:
            draft = drafts[n]
            combine = draft.combine if len(draft.senders) else "sum"
            frozen = draft.key == FROZEN
            neurons[n] = wiring.add(
                role, names[n], draft.activation, draft.bias, frozen, draft.coding, None, combine
            )
            neurons[n]._cell, neurons[n]._label = draft.cell, draft.label
    order = sorted(neurons)
    connections = wiring.connect_each(
        (neurons[abs(sender)], neurons[n], weight, key == FROZEN, sender < 0)
        for n in order
        for sender, weight, key in zip(
            drafts[n].senders.tolist(),
            drafts[n].weights.tolist(),
            drafts[n].keys.tolist(),
            strict=True,
        )
    )
    first: dict[int, Parameter] = {}
    for n in order:
        if key := drafts[n].key:
            neurons[n]._bias = _shared(wiring, first, -key, neurons[n]._bias)
    keys = np.concatenate([drafts[n].keys for n in order])
    if len(np.unique(keys[keys != FROZEN])) < np.count_nonzero(keys):
        for connection, key in zip(connections, keys.tolist(), strict=True):
            if key:
                connection._weight = _shared(wiring, first, key, connection._weight)
    wiring.note_rewiring()
    return wiring


def _shared(wiring: Wiring, first: dict[int, Parameter], key: int, own: Parameter) -> Parameter:
    kept = first.setdefault(key, own)
    if kept is not own:
        wiring.storage.shared.add(kept)
    return kept


def _names(drafts: list[Draft], roles: dict[Role, list[int]]) -> dict[int, str]:
    """The model's own names come first, and default names go round them."""
    names, seen = dict[int, str](), Counter[str]()
    for n in (*roles["input"], *roles["output"], *roles["hidden"]):
        if name := drafts[n].name:
            names[n] = name
            while seen[names[n]]:
                seen[name] += 1
                names[n] = f"{name} ({seen[name]})"
            seen[names[n]] += 1
    for role, numbers in roles.items():
        free = (name for k in count(1) if not seen[name := f"{LETTERS[role]}{k}"])
        names |= {n: next(free) for n in numbers if n not in names}
    return names
