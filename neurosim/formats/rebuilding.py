"""A network from its description. Nothing is trusted: every value passes the checks of building."""

import reprlib
from collections.abc import Collection, Iterable, Iterator, MutableMapping
from typing import Any

import numpy as np

from neurosim import checks
from neurosim.errors import FileFormatError, InvalidTypeError
from neurosim.formats import migration
from neurosim.formats.describing import FORMAT, VERSION, file_order
from neurosim.formulas import activations, combinations, data
from neurosim.formulas.activation import Activation
from neurosim.formulas.data import Record, listed, mapping, record
from neurosim.formulas.learning import learning_of
from neurosim.formulas.rule import Rule, SavedRule, fields_of
from neurosim.formulas.rules import RULES, is_built_in
from neurosim.model import ties
from neurosim.model.coding import Category, Coding, Scale
from neurosim.model.graph import CONNECTION_KEYS, NEURON_KEYS
from neurosim.model.neuron import Neuron
from neurosim.model.wiring import LETTERS, Wire, Wiring, check_size, is_delayed
from neurosim.notation.notation import from_data

# Past these, a number in a description is surely damage.
LAST_STEP, LAST_LAYER, MOST_UPDATES = 10**9, 10**6, 2**62


def checked_activations(given: Iterable[Activation]) -> list[Activation]:
    """Those that the user supplies. One may be given alone."""
    supplied = list(given) if isinstance(given, Iterable) else [given]
    if not all(isinstance(each, Activation) for each in supplied):
        raise InvalidTypeError("activations must be a list of Activation objects")
    return supplied


class Activations:
    """Finds an activation by its name in a description: among those that the user supplied, then
    among those that the description defines, and only then among the built-in ones."""

    def __init__(self, supplied: Iterable[Activation]) -> None:
        self.supplied = {str(each): each for each in supplied if not each.built_in}
        self.defined: Record = {}  # None, for one that is held by name only
        self._read: dict[str, Activation] = {}

    def define(self, definitions: object) -> None:
        for name, definition in mapping(definitions, "activations").items():
            if self.defined.setdefault(name, definition) != definition:
                raise FileFormatError(f"two different activations are named {name!r}")

    def find(self, name: object, owner: str = "the loss") -> Activation:
        name = checks.name(name, f"the activation of {owner}")
        if name in self.supplied and (name in self.defined or name not in activations.BUILT_IN):
            return self.supplied[name]
        if name not in self._read:
            self._read[name] = self._read_one(name, owner)
        return self._read[name]

    def _read_one(self, name: str, owner: str) -> Activation:
        if name not in self.defined:
            return activations.find(name)
        if self.defined[name] is None:
            raise FileFormatError(
                f"{owner} has your own activation {name!r}, which is held by name only: "
                f"pass activations=[Activation({name!r}, function, derivative)]"
            )
        return data.read_activation(name, self.defined[name])


def rebuild(
    description: object, supplied: Iterable[Activation] = (), rule: Rule | None = None
) -> Wiring:
    """`supplied` and `rule` are the user's own objects, for what the description only names."""
    whole = _in_the_present_version(description)
    required = ("format", "version", "neurons", "connections")
    optional = ("attributes", "notation", "activations", "optimizer", "random")
    record(whole, "the network", required, optional)
    neurons = listed(whole["neurons"], "neurons")
    entries = listed(whole["connections"], "connections")
    check_size(len(neurons), len(entries))
    wiring = Wiring()
    known = Activations(supplied)
    known.define(whole.get("activations", {}))
    wiring.graph.view.graph.update(mapping(whole.get("attributes", {}), "attributes"))
    wiring.set_notation(from_data(whole.get("notation")))
    for neuron in neurons:
        add_neuron(wiring, neuron, known)
    add_connections(wiring, entries)
    make_ties(wiring, neurons, entries)
    resume_training(wiring, whole, known, rule)
    return wiring


def _in_the_present_version(description: object) -> Record:
    if not isinstance(description, dict) or description.get("format") != FORMAT:
        raise FileFormatError('it is not a saved network: it lacks "format": "neurosim"')
    version = checks.whole(description.get("version"), "the version", low=1)
    if version > VERSION:
        raise FileFormatError(
            f"it has format version {version}, and this neurosim reads up to {VERSION}: upgrade it"
        )
    return migration.from_version_1(description) if version == 1 else description


def _with_at_least(written: object, what: str, required: Collection[str]) -> Record:
    """For an object whose other entries can be judged only once these are known."""
    return record(written, what, required, optional=mapping(written, what))


def add_neuron(wiring: Wiring, written: object, known: Activations) -> None:
    given = _with_at_least(written, "a neuron", ("name", "role"))
    name = checks.name(given["name"], "a neuron's name")
    role = checks.choice(given["role"], f"the role of {name}", LETTERS)
    required = ["name", "role"]
    optional = ["attributes", "step", "cell", "label"]
    if role != "input":
        required += ["activation", "bias"]
        optional += ["bias_frozen", "combine", "tie", "layer"]
    if role != "hidden":
        optional.append("coding")
    record(given, f"the neuron {name}", required, optional)
    coding = _coding(given["coding"], name) if "coding" in given else None
    step = None
    if "step" in given:
        step = checks.whole(given["step"], f"the step of {name}", high=LAST_STEP)
    if role == "input":
        neuron = wiring.add(role, name, coding=coding, step=step)
    else:
        neuron = wiring.add(
            role,
            name,
            activation=known.find(given["activation"], name),
            bias=checks.number(given["bias"], f"the bias of {name}"),
            frozen=checks.flag(given.get("bias_frozen", False), "bias_frozen"),
            combine=combinations.find(given.get("combine", "sum"), f"the combine of {name}").name,
            coding=coding,
            step=step,
        )
    if "cell" in given:
        neuron.cell = given["cell"]
    if "layer" in given:
        layer = checks.whole(given["layer"], f"the layer of {name}", low=1, high=LAST_LAYER)
        wiring.keep_in_layer(neuron, layer)
    if "label" in given:
        neuron.label = given["label"]
    if "attributes" in given:
        _set_attributes(wiring.graph.nodes[name], given["attributes"], NEURON_KEYS, name)


def _coding(written: object, name: str) -> Coding:
    what = f"the coding of {name}"
    if "label" in mapping(written, what):
        return Category(**record(written, what, ("column", "label"), ["fill"]))
    return Scale(**record(written, what, ("column", "center", "spread"), ["fill"]))


def _set_attributes(
    holder: MutableMapping[str, object], written: object, reserved: Iterable[str], what: str
) -> None:
    attributes = mapping(written, f"the attributes of {what}")
    if taken := [key for key in reserved if key in attributes]:
        raise FileFormatError(f"{taken[0]!r} cannot be among the attributes of {what}")
    holder.update(attributes)


def add_connections(wiring: Wiring, entries: Iterable[Any]) -> None:
    """All but their ties, which `make_ties` sees to."""
    neurons = {neuron.name: neuron for neuron in wiring.neurons}
    extras: dict[tuple[str, str], Record] = {}

    def end(name: Any) -> Neuron:
        """As `wiring.neuron`, but quicker where all is well."""
        return neurons[name] if type(name) is str and name in neurons else wiring.neuron(name)

    def wires() -> Iterator[Wire]:
        for entry in entries:
            delayed = False
            match entry:
                case [source, target, weight]:
                    frozen = False
                case [source, target, weight, "frozen"]:
                    frozen = True
                case [source, target, weight, *mark, dict(more)] if mark in ([], ["frozen"]):
                    frozen = bool(mark)
                    delayed = is_delayed(more.get("delay", 0), f"the delay of {source} -> {target}")
                    extras[end(source).name, end(target).name] = more
                case _:
                    raise FileFormatError(f"{reprlib.repr(entry)} is not [source, target, weight]")
            if not checks.is_finite_float(weight):
                weight = checks.number(weight, f"the weight of {source} -> {target}")
            yield end(source), end(target), weight, frozen, delayed

    wiring.connect_each(wires())
    for (source, target), more in extras.items():
        what = f"{source} -> {target}"
        record(more, what, (), ["attributes", "delay", "tie", "label"])
        if "label" in more:
            wiring.connection(source, target).label = more["label"]
        attributes = more.get("attributes", {})
        _set_attributes(wiring.graph.successors[source][target], attributes, CONNECTION_KEYS, what)


def make_ties(wiring: Wiring, neurons: Iterable[Record], entries: Iterable[Any]) -> None:
    """Of neurons and connections that have been added. Those with the same "tie" go together."""
    marked = [(each["name"], each["tie"]) for each in neurons if "tie" in each]
    for entry in entries:
        marks = entry[-1]
        if isinstance(marks, dict) and "tie" in marks:
            marked.append(((entry[0], entry[1]), marks["tie"]))
    groups: dict[int, list[ties.Owner]] = {}
    for key, number in marked:
        groups.setdefault(checks.whole(number, "a tie"), []).append(wiring.part(key))
    for first, *others in groups.values():
        kept = ties.parameter_of(first)
        for other in others:
            parameter = ties.parameter_of(other)
            if (parameter.value, parameter.frozen) != (kept.value, kept.frozen):
                raise FileFormatError(f"{first!r} and {other!r} are tied, but differ")
        if others:
            ties.tie(wiring, [first, *others])


def resume_training(
    wiring: Wiring, description: Record, known: Activations, rule: Rule | None = None
) -> None:
    if description.get("optimizer") is not None:
        _set_optimizer(wiring, description["optimizer"], known, rule)
    if description.get("random") is not None:
        _set_random(wiring, description["random"])


def _set_optimizer(wiring: Wiring, written: object, known: Activations, rule: Rule | None) -> None:
    given = record(written, "the optimizer", ("rule", "steps", "memory"))
    if rule is None:
        rule = _rule(given["rule"], known)
    steps = checks.whole(given["steps"], "the optimizer's steps", high=MOST_UPDATES)
    rows = mapping(given["memory"], "the optimizer's memory")
    if is_built_in(rule):
        record(rows, "the optimizer's memory", learning_of(rule).memories)
    plan, state = wiring.snapshot()
    order = file_order(plan)
    memory = {}
    for name, row in rows.items():
        if len(listed(row, name)) != len(order):
            raise FileFormatError(
                f"{name} has {len(row)} values for {len(order)} neurons and connections; "
                'if you changed the wiring by hand, set "optimizer" to null'
            )
        memory[name] = np.zeros(plan.parameter_count)
        memory[name][order] = [checks.number(value, name) for value in row]
    wiring.set_state(state._replace(memory=memory, steps=steps, rule=rule))


def _rule(written: object, known: Activations) -> Rule:
    settings = dict(_with_at_least(written, "the rule", ["name"]))
    if settings.get("own"):
        record(settings, "the rule", ("name", "own", "settings"))
        name = checks.name(settings["name"], "the rule's name")
        return SavedRule(name, mapping(settings["settings"], "the rule's settings"))
    kind = RULES[checks.choice(settings.pop("name"), "the rule", RULES)]
    record(settings, "the rule", [field.name for field in fields_of(kind)])
    if isinstance(settings.get("loss"), dict):
        settings["loss"] = data.read_loss(settings["loss"], known.find)
    return kind(**settings)


def _set_random(wiring: Wiring, written: object) -> None:
    given = record(written, "random", ("state", "inc", "spare"))
    try:
        wiring.random.bit_generator.state = {
            "bit_generator": "PCG64",
            "state": {key: int(given[key], 16) for key in ("state", "inc")},
            "has_uint32": int(given["spare"] is not None),
            "uinteger": given["spare"] or 0,
        }
    except (TypeError, ValueError, OverflowError) as error:
        raise FileFormatError(f"the random generator's state is damaged: {error}") from None
