"""One flat description of a whole network, for save, copy, deepcopy and pickle.

It is made of JSON's types. `docs/file-format.md` defines it, and `rebuilding.py` reads it.
"""

import json
from collections.abc import Callable, Mapping
from typing import Any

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

Attributes = Mapping[str, Any]


def plain(attributes: Attributes) -> Record:
    """Those attributes that JSON can hold. Tuples and arrays become lists."""
    kept: Record = {}
    for key, value in attributes.items():
        try:
            entry = {key: value} if isinstance(key, str) else {}
            text = json.dumps(entry, ensure_ascii=False, allow_nan=False, default=_from_numpy)
            kept |= json.loads(text.encode())
        except (TypeError, ValueError, RecursionError):
            continue
    return kept


def _from_numpy(value: object) -> object:
    if not isinstance(value, np.ndarray | np.generic):
        raise TypeError
    return value.tolist()


def describe(wiring: Wiring, keep: Callable[[Attributes], Attributes] = plain) -> Record:
    """`keep` chooses among the user's own attributes."""

    def extras(attributes: Attributes) -> Record:
        kept = keep(attributes) if attributes else None
        return {"attributes": kept} if kept else {}

    def marks(part: Neuron | Connection) -> Record:
        found = extras(own_attributes(part))
        key = part.name if isinstance(part, Neuron) else (part.source.name, part.target.name)
        if isinstance(part, Connection) and part.delay:
            found["delay"] = part.delay
        if isinstance(part, Connection) and part.label:
            found["label"] = part.label
        if key in ties:
            found["tie"] = ties[key]
        return found

    structure, (plan, state) = wiring.structure, wiring.snapshot()
    ties = plan.tie_numbers
    names, wired = np.array(plan.names, dtype=object), plan.connections[plan.creation]
    columns = names[wired.senders], names[wired.receivers], state.values[wired.parameters]
    entries = list(zip(*(column.tolist() for column in columns), strict=True))
    for n in np.flatnonzero(state.frozen[wired.parameters]).tolist():
        entries[n] += ("frozen",)
    any_marks = ties or plan.is_recurrent or plan.weight_labels
    for n, connection in enumerate(structure.connections):
        if (any_marks or own_attributes(connection)) and (more := marks(connection)):
            entries[n] += (more,)
    neurons = [structure.neurons[i] for i in plan.declared]
    own = {each.name: data.write_activation(each) for each in own_activations(wiring)}
    return {
        "format": FORMAT,
        "version": VERSION,
        **extras(wiring.graph.view.graph),
        **({} if plan.notation is None else {"notation": as_data(plan.notation)}),
        **({"activations": own} if own else {}),
        "neurons": [_neuron(each) | marks(each) for each in neurons],
        "connections": entries,
        **describe_training(wiring),
    }


def _neuron(neuron: Neuron) -> Record:
    record: Record = {"name": neuron.name, "role": neuron.role}
    if neuron.role != "input":
        record |= {"activation": str(neuron.activation), "bias": neuron.bias}
        if neuron.bias_frozen:
            record["bias_frozen"] = True
        if neuron.combine != "sum":
            record["combine"] = neuron.combine
    return record | details(neuron)


def own_activations(wiring: Wiring) -> list[Activation]:
    """The user's own activations, whose names must tell them from all others in the network."""
    plan, state = wiring.snapshot()
    used = list(plan.distinct_activations)
    for setting in settings_of(state.rule).values() if state.rule else []:
        if isinstance(setting, Loss):
            used += setting.cancels
    by_name: dict[str, Activation] = {}
    for each in used:
        if by_name.setdefault(str(each), each) != each and not (
            each.built_in and by_name[str(each)].built_in
        ):
            raise InvalidValueError(
                f"two different activations are named {str(each)!r}: rename one"
            )
    return [each for each in by_name.values() if not each.built_in]


def describe_training(wiring: Wiring) -> Record:
    """What lets training resume: the optimiser, and the random generator."""
    random: Mapping[str, Any] = wiring.random.bit_generator.state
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
    if isinstance(value, Loss):
        return value.name if value.built_in else data.write_loss(value)
    return plain({"value": value}).get("value", repr(value))


def file_order(plan: Plan) -> Ints:
    """The parameters of the neurons and then of the connections, as a description lists them."""
    biases, weights = plan.biases.parameters, plan.connections.parameters
    return np.append(biases[plan.declared], weights[plan.creation])
