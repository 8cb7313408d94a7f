"""One flat description of a whole network, for save, copy, deepcopy and pickle.

It is made of JSON's types. `docs/file-format.md` defines it, and `rebuilding.py` reads it.
"""

import json
from collections.abc import Callable, Mapping

import numpy as np

from neurosim.arrays import Ints
from neurosim.errors import InvalidValueError
from neurosim.formulas import data
from neurosim.formulas.activation import Activation
from neurosim.formulas.data import Record
from neurosim.formulas.losses import Loss
from neurosim.formulas.rule import Rule, name_of, settings_of
from neurosim.formulas.rules import is_built_in
from neurosim.model.graph import details, own_attributes
from neurosim.model.neuron import Connection, Neuron
from neurosim.model.plan import Plan, Snapshot
from neurosim.model.wiring import Wiring
from neurosim.notation.notation import as_data

FORMAT, VERSION = "neurosim", 2

Attributes = Mapping[str, object]
Keep = Callable[[Attributes], Attributes]  # chooses among the user's own attributes


def plain(attributes: Attributes) -> Record:
    """Those attributes that JSON can hold. Tuples and arrays become lists."""
    kept: Record = {}
    for key, value in attributes.items():
        if not isinstance(key, str):
            continue
        try:
            text = json.dumps(
                {key: value}, ensure_ascii=False, allow_nan=False, default=_from_numpy
            )
            kept |= json.loads(text.encode())  # encoding refuses text that no file could hold
        except (TypeError, ValueError, RecursionError):
            continue
    return kept


def _from_numpy(value: object) -> object:
    if not isinstance(value, np.ndarray | np.generic):
        raise TypeError
    return value.tolist()


def describe(wiring: Wiring, keep: Keep = plain) -> Record:
    """`keep` chooses among the user's own attributes."""
    structure = wiring.structure
    snapshot = wiring.snapshot()
    plan = snapshot.plan
    description: Record = {"format": FORMAT, "version": VERSION}
    description |= _extras(wiring.graph.view.graph, keep)
    if plan.notation is not None:
        description["notation"] = as_data(plan.notation)
    if own := own_activations(wiring):
        description["activations"] = {each.name: data.write_activation(each) for each in own}
    description["neurons"] = [_neuron(structure.neurons[i], plan, keep) for i in plan.declared]
    description["connections"] = _connections(structure.connections, snapshot, keep)
    return description | describe_training(wiring)


def _extras(attributes: Attributes, keep: Keep) -> Record:
    kept = keep(attributes) if attributes else None
    return {"attributes": kept} if kept else {}


def _connections(
    connections: list[Connection], snapshot: Snapshot, keep: Keep
) -> list[tuple[object, ...]]:
    """Each is (source, target, weight), then "frozen" if it is, and then any marks.

    There may be millions, so what they all have is taken from the plan's arrays.
    """
    plan, state = snapshot
    names = np.array(plan.names, dtype=object)
    wired = plan.connections[plan.creation]
    sources = names[wired.senders].tolist()
    targets = names[wired.receivers].tolist()
    weights = state.values[wired.parameters].tolist()
    entries: list[tuple[object, ...]] = list(zip(sources, targets, weights, strict=True))
    for n in np.flatnonzero(state.frozen[wired.parameters]).tolist():
        entries[n] += ("frozen",)
    any_marks = plan.has_ties or plan.is_recurrent or plan.weight_labels
    for n, connection in enumerate(connections):
        if (any_marks or own_attributes(connection)) and (marks := _marks(connection, plan, keep)):
            entries[n] += (marks,)
    return entries


def _marks(connection: Connection, plan: Plan, keep: Keep) -> Record:
    """What only some connections have."""
    marks = _extras(own_attributes(connection), keep)
    if connection.delay:
        marks["delay"] = connection.delay
    if connection.label:
        marks["label"] = connection.label
    if tie := plan.tie_numbers.get((connection.source.name, connection.target.name)):
        marks["tie"] = tie
    return marks


def _neuron(neuron: Neuron, plan: Plan, keep: Keep) -> Record:
    record: Record = {"name": neuron.name, "role": neuron.role}
    if neuron.role != "input":
        record |= {"activation": str(neuron.activation), "bias": neuron.bias}
        if neuron.bias_frozen:
            record["bias_frozen"] = True
        if neuron.combine != "sum":
            record["combine"] = neuron.combine
    record |= details(neuron)
    record |= _extras(own_attributes(neuron), keep)
    if tie := plan.tie_numbers.get(neuron.name):
        record["tie"] = tie
    return record


def own_activations(wiring: Wiring) -> list[Activation]:
    """The user's own activations, whose names must tell them from all others in the network."""
    plan, state = wiring.snapshot()
    used = list(plan.distinct_activations)
    if state.rule:
        for setting in settings_of(state.rule).values():
            if isinstance(setting, Loss):
                used += setting.cancels
    by_name: dict[str, Activation] = {}
    for each in used:
        first = by_name.setdefault(str(each), each)
        if first != each and not (first.built_in and each.built_in):
            raise InvalidValueError(
                f"two different activations are named {str(each)!r}: rename one"
            )
    return [each for each in by_name.values() if not each.built_in]


def describe_training(wiring: Wiring) -> Record:
    """What lets training resume: the optimiser, and the random generator."""
    random = wiring.random.bit_generator.state
    return {
        "optimizer": _optimizer(wiring.snapshot()),
        # As text, because many JSON tools round whole numbers of 128 bits.
        "random": {
            **{key: hex(value) for key, value in random["state"].items()},
            "spare": random["uinteger"] if random["has_uint32"] else None,
        },
    }


def _optimizer(network: Snapshot) -> Record | None:
    plan, state = network
    if state.rule is None:
        return None
    order = file_order(plan)
    memory = {name: row[order].tolist() for name, row in state.memory.items()}
    return {"rule": _rule(state.rule), "steps": state.steps, "memory": memory}


def _rule(rule: Rule) -> Record:
    settings = {name: _setting(value) for name, value in settings_of(rule).items()}
    if is_built_in(rule):
        return {"name": name_of(rule), **settings}
    return {"name": name_of(rule), "own": True, "settings": settings}


def _setting(value: object) -> object:
    """In JSON's types or, failing that, as text."""
    if isinstance(value, Loss):
        return value.name if value.built_in else data.write_loss(value)
    return plain({"value": value}).get("value", repr(value))


def file_order(plan: Plan) -> Ints:
    """The parameters of the neurons and then of the connections, as a description lists them."""
    biases, weights = plan.biases.parameters, plan.connections.parameters
    return np.append(biases[plan.declared], weights[plan.creation])
