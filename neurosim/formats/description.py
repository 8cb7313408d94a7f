"""One flat description of a whole network, for save, load, copy, deepcopy and pickle.

It is made of JSON's types only. `docs/file-format.md` defines it.
"""

import dataclasses
import reprlib
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from neurosim.errors import FileFormatError, InvalidValueError
from neurosim.model import checks, updates
from neurosim.model.activations import BUILT_IN, Activation, ternary_step
from neurosim.model.coding import Category, Scale
from neurosim.model.maths import Ints
from neurosim.model.neuron import Neuron
from neurosim.model.plan import Plan
from neurosim.model.rules import RULES
from neurosim.model.wiring import LETTERS, Wiring, check_size

FORMAT, VERSION = "neurosim", 1
Record = dict[str, Any]


def describe(wiring: Wiring) -> Record:
    plan, storage = wiring.plan, wiring.storage
    names = np.array(plan.names, dtype=object)
    by_slot = names[plan.senders[plan.wired]], names[plan.receivers[plan.wired]]
    columns = [each.tolist() for each in (*by_slot, storage.weights[plan.wired])]
    connections = list(zip(*columns, strict=True))
    for n in np.flatnonzero(storage.locked[plan.wired]):
        connections[n] += ("frozen",)
    optimizer = None
    if rule := storage.rule:
        memory = storage.memory[:, _file_order(plan)].tolist()
        optimizer = {
            "rule": {"name": type(rule).__name__, **vars(rule)},
            "steps": storage.steps,
            "memory": dict(zip(updates.FORMULAS[rule.formula][1], memory, strict=True)),
        }
    random: Any = wiring.random.bit_generator.state
    return {
        "format": FORMAT,
        "version": VERSION,
        "neurons": [describe_neuron(neuron) for neuron in wiring.neurons.values()],
        "connections": connections,
        "optimizer": optimizer,
        # As text, because many JSON tools round whole numbers of 128 bits.
        "random": {
            **{key: hex(value) for key, value in random["state"].items()},
            "spare": random["uinteger"] if random["has_uint32"] else None,
        },
    }


def describe_neuron(neuron: Neuron) -> Record:
    record: Record = {"name": neuron.name, "role": neuron.role}
    if neuron.role != "input":
        record["activation"] = neuron.activation.name
        if neuron.activation.dead_zone is not None:
            record["dead_zone"] = neuron.activation.dead_zone
        record["bias"] = neuron.bias
        if neuron.bias_frozen:
            record["bias_frozen"] = True
    return record | (dataclasses.asdict(neuron.coding) if neuron.coding else {})


def own_activations(wiring: Wiring) -> list[Activation]:
    """The user's own activations, which a description holds by name only."""
    found = {n.activation: None for n in wiring.neurons.values() if not n.activation.built_in}
    names = [activation.name for activation in found]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InvalidValueError(f"two different activations are named {twice[0]!r}: rename one")
    return list(found)


def _file_order(plan: Plan) -> Ints:
    """The slots of the neurons and then the connections, as the description lists them."""
    return np.append(np.array(plan.declared, dtype=np.int64), plan.wired)


def rebuild(description: Any, activations: Iterable[Activation] = ()) -> Wiring:
    """The network described. Nothing is trusted: every value passes the checks of building."""
    if not isinstance(description, dict) or description.get("format") != FORMAT:
        raise FileFormatError('it is not a saved network: it lacks "format": "neurosim"')
    if (version := checks.whole(description.get("version"), "the version", low=1)) > VERSION:
        raise FileFormatError(
            f"it has format version {version}, and this neurosim reads up to {VERSION}: upgrade it"
        )
    required = ("format", "version", "neurons", "connections")
    _record(description, "the network", required, ("optimizer", "random"))
    neurons, connections = (_list(description[key], key) for key in ("neurons", "connections"))
    check_size(len(neurons), len(connections))
    wiring, own = Wiring(), {activation.name: activation for activation in activations}
    for record in neurons:
        rebuild_neuron(wiring, record, own)
    for entry in connections:
        match entry:
            case [source, target, weight, *mark] if weight is not None and mark in ([], ["frozen"]):
                wiring.connect(wiring.neuron(source), wiring.neuron(target), weight, bool(mark))
            case _:
                raise FileFormatError(f"{reprlib.repr(entry)} is not [source, target, weight]")
    rebuild_state(wiring, description)
    return wiring


def rebuild_state(wiring: Wiring, description: Record) -> None:
    if description.get("optimizer") is not None:
        _rebuild_optimizer(wiring, description["optimizer"])
    if description.get("random") is not None:
        _rebuild_random(wiring, description["random"])


def rebuild_neuron(wiring: Wiring, record: Any, own: dict[str, Activation]) -> Neuron:
    _record(record, "a neuron", ("name", "role"), record)
    name = checks.name(record["name"], "a neuron's name")
    role = checks.choice(record["role"], f"the role of {name}", LETTERS)
    kind = Category if "label" in record else Scale
    coded = [f.name for f in dataclasses.fields(kind) if "column" in record and role != "hidden"]
    required = ["name", "role", *coded, *(() if role == "input" else ("activation", "bias"))]
    required += ["dead_zone"] if record.get("activation") == "ternary_step" else []
    _record(record, f"the neuron {name}", required, () if role == "input" else ("bias_frozen",))
    coding = kind(*(record[key] for key in coded)) if coded else None
    if role == "input":
        return wiring.add(role, name, coding=coding)
    function = checks.name(record["activation"], f"the activation of {name}")
    known = ternary_step(record["dead_zone"]) if "dead_zone" in record else BUILT_IN.get(function)
    if not (activation := known or own.get(function)):
        raise FileFormatError(
            f"{name} has the activation {function!r}, which is not built in: "
            f"pass activations=[Activation({function!r}, function, derivative)]"
        )
    bias = checks.number(record["bias"], f"the bias of {name}")
    return wiring.add(role, name, activation, bias, record.get("bias_frozen", False), coding)


def _rebuild_optimizer(wiring: Wiring, record: Any) -> None:
    _record(record, "the optimizer", ("rule", "steps", "memory"))
    settings = dict(_record(record["rule"], "the rule", ("name",), record["rule"]))
    kind = RULES[checks.choice(settings.pop("name"), "the rule", RULES)]
    _record(settings, "the rule", [field.name for field in dataclasses.fields(kind)])
    rule, order, storage = kind(**settings), _file_order(wiring.plan), wiring.storage
    storage.adopt(rule)
    storage.steps = checks.whole(record["steps"], "the optimizer's steps", high=2**62)
    names = updates.FORMULAS[rule.formula][1]
    _record(record["memory"], "the optimizer's memory", names)
    for row, name in zip(storage.memory, names, strict=True):
        values = _list(record["memory"][name], name)
        if len(values) != len(order):
            raise FileFormatError(
                f"{name} has {len(values)} values for {len(order)} neurons and connections; "
                'if you changed the wiring by hand, set "optimizer" to null'
            )
        low = 0 if name in ("step_size", "mean_square") else -np.inf
        row[order] = [checks.number(value, name, low) for value in values]


def _rebuild_random(wiring: Wiring, record: Any) -> None:
    spare = _record(record, "random", ("state", "inc", "spare"))["spare"]
    try:
        wiring.random.bit_generator.state = {
            "bit_generator": "PCG64",
            "state": {key: int(record[key], 16) for key in ("state", "inc")},
            "has_uint32": int(spare is not None),
            "uinteger": spare or 0,
        }
    except (TypeError, ValueError, OverflowError) as error:
        raise FileFormatError(f"the random generator's state is damaged: {error}") from None


def _record(value: Any, what: str, required: Collection[str], optional: Any = ()) -> Record:
    if not isinstance(value, dict):
        raise FileFormatError(f"{what} must be an object, not {reprlib.repr(value)}")
    if missing := [key for key in required if key not in value]:
        raise FileFormatError(f"{what} lacks {missing[0]!r}")
    if unknown := [key for key in value if key not in required and key not in optional]:
        raise FileFormatError(f"{what} has the unknown entry {reprlib.repr(unknown[0])}")
    return value


def _list(value: Any, what: str) -> list[Any]:
    if not isinstance(value, list):
        raise FileFormatError(f"{what} must be a list, not {reprlib.repr(value)}")
    return value
