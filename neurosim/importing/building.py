"""From a finished blueprint to a network, with no more neurons than the outputs need."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import count

import numpy as np

from neurosim.arrays import Ints
from neurosim.formulas.activations import LINEAR
from neurosim.importing.blueprint import FROZEN, NOTHING, Blueprint, Draft
from neurosim.model import ties
from neurosim.model.neuron import Neuron, Role
from neurosim.model.wiring import LETTERS, Wire, Wiring


def build(blueprint: Blueprint, signals: Ints) -> Wiring:
    """The network whose outputs give these signals. The blueprint is changed on the way."""
    inputs = blueprint.inputs.ravel().tolist()
    outputs = _distinct(blueprint, signals.ravel().tolist(), also_not=[NOTHING, *inputs])
    outputs = _merge_steps(blueprint, outputs)
    for draft in list(blueprint.drafts):
        if len(np.unique(abs(draft.senders))) < len(draft.senders):
            draft.senders = np.array(_distinct(blueprint, draft.senders.tolist()))
    hidden = set(_needed_by(blueprint.drafts, outputs)) - {*inputs, *outputs}
    return _wiring(blueprint.drafts, {"input": inputs, "hidden": sorted(hidden), "output": outputs})


def _distinct(blueprint: Blueprint, signals: list[int], also_not: Iterable[int] = ()) -> list[int]:
    """A pair of neurons has one connection, so a signal that is needed twice is copied."""
    seen = set(also_not)
    distinct = []
    for signal in signals:
        if abs(signal) in seen:
            name = blueprint.drafts[abs(signal)].name
            signal = int(blueprint.layer(None, np.array([signal])))
            if name:
                blueprint.drafts[signal].name = f"{name} again"
        seen.add(abs(signal))
        distinct.append(signal)
    return distinct


def _needed_by(drafts: list[Draft], outputs: list[int]) -> list[int]:
    """The outputs, and all the neurons that lead to them, in order."""
    is_needed = np.zeros(len(drafts), bool)
    is_needed[outputs] = True
    waiting = list(outputs)
    while waiting:
        senders = abs(drafts[waiting.pop()].senders)
        waiting += senders[~is_needed[senders]].tolist()
        is_needed[senders] = True
    needed: list[int] = np.flatnonzero(is_needed).tolist()
    return needed


def _merge_steps(blueprint: Blueprint, outputs: list[int]) -> list[int]:
    """A model applies its activations, and may add its biases, as steps of their own. Each joins
    the neuron before it, unless that neuron's signal is needed elsewhere too. Returns what the
    outputs have become."""
    drafts = blueprint.drafts
    needed = _needed_by(drafts, outputs)
    heard = np.concatenate([outputs, *(abs(drafts[n].senders) for n in needed)])
    listeners = np.bincount(heard, minlength=len(drafts))
    becomes = np.arange(len(drafts))
    for n in needed:
        draft = drafts[n]
        if not draft.only_copies:
            continue
        sender = int(draft.senders[0])
        is_delayed_or_an_input = sender <= blueprint.inputs.size
        if is_delayed_or_an_input or listeners[sender] > 1:
            continue
        before = drafts[becomes[sender]]
        if before.activation is LINEAR and not (before.has_a_bias and draft.has_a_bias):
            becomes[n] = becomes[sender]
            before.activation = draft.activation
            if draft.has_a_bias:
                before.bias, before.key = draft.bias, draft.key
    for n in needed:
        senders = drafts[n].senders
        drafts[n].senders = np.sign(senders) * becomes[abs(senders)]
    merged: list[int] = becomes[outputs].tolist()
    return merged


def _wiring(drafts: list[Draft], roles: dict[Role, list[int]]) -> Wiring:
    wiring = Wiring()
    names = _names(drafts, roles)
    neurons: dict[int, Neuron] = {}
    for role, numbers in roles.items():
        for n in numbers:
            neurons[n] = _add_neuron(wiring, role, names[n], drafts[n])
    order = sorted(neurons)

    def wires() -> Iterator[Wire]:
        for n in order:
            draft = drafts[n]
            columns = draft.senders.tolist(), draft.weights.tolist(), draft.keys.tolist()
            for sender, weight, key in zip(*columns, strict=True):
                yield neurons[abs(sender)], neurons[n], weight, key == FROZEN, sender < 0

    connections = wiring.connect_each(wires())
    _tie(wiring, [neurons[n] for n in order], np.array([drafts[n].key for n in order]))
    _tie(wiring, connections, np.concatenate([drafts[n].keys for n in order]))
    return wiring


def _add_neuron(wiring: Wiring, role: Role, name: str, draft: Draft) -> Neuron:
    neuron = wiring.add(
        role,
        name,
        draft.activation,
        draft.bias,
        frozen=draft.key == FROZEN,
        coding=draft.coding,
        combine=draft.combine if len(draft.senders) else "sum",
    )
    if draft.cell is not None:
        neuron.cell = draft.cell
    if draft.label is not None:
        neuron.label = draft.label
    return neuron


def _tie(wiring: Wiring, parts: Sequence[ties.Owner], keys: Ints) -> None:
    """Tie those parts that have the same key."""
    distinct, counts = np.unique(keys[keys != FROZEN], return_counts=True)
    groups: dict[int, list[ties.Owner]] = {key: [] for key in distinct[counts > 1].tolist()}
    if not groups:
        return
    for part, key in zip(parts, keys.tolist(), strict=True):
        if key in groups:
            groups[key].append(part)
    for first, *others in groups.values():
        ties.share(wiring, first, others)


def _names(drafts: list[Draft], roles: dict[Role, list[int]]) -> dict[int, str]:
    """The model's own names come first, and default names go round them."""
    names: dict[int, str] = {}
    taken: set[str] = set()
    repeats: Counter[str] = Counter()
    for n in (*roles["input"], *roles["output"], *roles["hidden"]):
        if wanted := drafts[n].name:
            name = wanted
            while name in taken:
                repeats[wanted] += 1
                name = f"{wanted} ({repeats[wanted] + 1})"
            names[n] = name
            taken.add(name)
    for role, numbers in roles.items():
        defaults = (f"{LETTERS[role]}{k}" for k in count(1))
        free = (name for name in defaults if name not in taken)
        for n in numbers:
            if n not in names:
                names[n] = next(free)
    return names
