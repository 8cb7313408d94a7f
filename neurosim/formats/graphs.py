"""To and from plain networkx graphs.

Our own attributes are all of types that GraphML takes. What has no attribute of its own, such
as the order of creation, is JSON in the attribute "neurosim" of a node, an edge or the graph.
"""

import json
import math
from collections.abc import Collection, Hashable, Iterable, Mapping
from functools import partial
from operator import itemgetter
from typing import Any

import networkx as nx

from neurosim import checks
from neurosim.errors import InvalidTypeError, InvalidValueError
from neurosim.formats import describing, migration, rebuilding
from neurosim.formulas.activation import Activation
from neurosim.formulas.activations import ActivationLike, find
from neurosim.formulas.data import Record, mapping
from neurosim.model.atomic import without_collecting
from neurosim.model.graph import (
    CONNECTION_KEYS,
    LABEL,
    NEURON_KEYS,
    OURS,
    EdgeAttributes,
    own_attributes,
)
from neurosim.model.neuron import by_age
from neurosim.model.wiring import Wiring, check_size
from neurosim.notation.notation import from_data

Given = Mapping[str, Any]  # the attributes of a node, an edge or the graph
Edge = tuple[float, Hashable, Hashable, Given]  # its place in order, its ends, and its attributes
DEFAULTS = ("node_default", "edge_default")  # where networkx leaves GraphML's <default> values


def to_networkx(wiring: Wiring) -> "nx.DiGraph[str]":
    structure = wiring.structure
    plan, state = wiring.snapshot()
    # The names and the count tell `from_networkx` whether the optimiser's memory still fits.
    training = describing.describe_training(wiring)
    training |= {"names": [plan.names[i] for i in plan.declared], "count": len(plan.connections)}
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.graph.update(wiring.graph.view.graph | {OURS: json.dumps(training)})
    for i in plan.declared:
        attributes = wiring.graph.nodes[plan.names[i]].copy()
        if plan.roles[i] == "input":
            del attributes["activation"], attributes["bias"], attributes["bias_frozen"]
        graph.add_nodes_from([(plan.names[i], attributes)])

    weights = plan.connections.parameters[plan.creation]
    values = state.values[weights].tolist()
    frozen = state.frozen[weights].tolist()
    graph.add_edges_from(
        (
            each.source.name,
            each.target.name,
            {**own_attributes(each), "weight": values[n], "frozen": frozen[n], OURS: n},
        )
        for n, each in enumerate(structure.connections)
    )
    for link in plan.connections[plan.connections.delayed]:
        graph[plan.names[link.sender]][plan.names[link.receiver]]["delay"] = 1
    for key, number in plan.tie_numbers.items():
        if isinstance(key, tuple):
            graph.edges[key]["tie"] = number
    for n, label in structure.connection_labels.items():
        connection = structure.connections[n]
        graph[connection.source.name][connection.target.name][LABEL] = label
    return graph


def from_networkx(
    graph: object, activation: ActivationLike, supplied: Iterable[Activation], seed: int | None
) -> Wiring:
    if not isinstance(graph, nx.DiGraph):
        raise InvalidTypeError(f"a network needs a directed graph, not a {type(graph).__name__}")
    check_size(len(graph), graph.number_of_edges())
    wiring = Wiring(seed)
    default = find(activation)
    known = rebuilding.Activations([default, *rebuilding.checked_activations(supplied)])
    if not default.built_in:
        known.defined[default.name] = None
    without_collecting(partial(_fill, wiring, graph, default, known, may_resume=seed is None))
    return wiring


def _fill(
    wiring: Wiring,
    graph: "nx.DiGraph[Any]",
    default: Activation,
    known: rebuilding.Activations,
    may_resume: bool,
) -> None:
    """The graph is put in the terms of a description, and `rebuilding` checks and builds that."""
    training = _ours(graph.graph)
    wiring.graph.view.graph.update(_others(graph.graph, (OURS, *DEFAULTS)))
    neurons = _add_neurons(wiring, graph, default, known)

    # Format version 1 had other words for these.
    order = "order" if "connections" in training else OURS
    names = training.get("names", training.get("neurons"))
    count = training.get("count", training.get("connections"))

    edges = _edges_in_order(graph, order)
    entries = _entries(wiring, graph, edges, reserved={*CONNECTION_KEYS, OURS, order})
    rebuilding.add_connections(wiring, entries)
    rebuilding.make_ties(wiring, neurons, entries)

    same_neurons = names == [each.name for each in wiring.neurons]
    places = [place for place, _, _, _ in edges]
    same_connections = count == len(edges) and places == list(range(len(edges)))
    if may_resume and same_neurons and same_connections:
        rebuilding.resume_training(wiring, training, known)


def _add_neurons(
    wiring: Wiring, graph: "nx.DiGraph[Any]", default: Activation, known: rebuilding.Activations
) -> list[Record]:
    """Make the neurons in the order that they once had, and return their descriptions."""
    node_default = graph.graph.get("node_default", {})
    nodes = {node: node_default | given.copy() for node, given in graph.nodes(data=True)}
    tied_biases = _values_of_ties(nodes.values(), "bias")
    records = []
    for node in sorted(nodes, key=lambda node: _place(_ours(nodes[node]).get("order"))):
        given = nodes[node]
        assumed = {"name": str(node), "role": given.get("role", _role_by_shape(graph, node))}
        if assumed["role"] != "input":
            assumed["activation"] = str(default)
            is_a_sum = given.get("combine") in (None, "sum")
            assumed["bias"] = _left_out(wiring.small() if is_a_sum else 0.0, given, tied_biases)
            if not is_a_sum and given.get("bias") is None:  # as for `add_hidden`
                assumed["bias_frozen"] = True
        record = _neuron(assumed, given, known)
        rebuilding.add_neuron(wiring, record, known)
        records.append(record)
        if wiring.notation is None and "notation" in _ours(given):
            wiring.set_notation(from_data(_ours(given)["notation"]))
    return records


def _values_of_ties(parts: Iterable[Given], key: str) -> dict[int, object]:
    """The bias or the weight of each tie for which one is given."""
    return {
        checks.whole(given["tie"], "a tie"): given[key]
        for given in parts
        if "tie" in given and given.get(key) is not None
    }


def _left_out(drawn: float, given: Given, tied_values: dict[int, object]) -> object:
    """A bias or a weight that is not given is that of its tie, or else the one that was drawn."""
    if "tie" not in given:
        return drawn
    return tied_values.setdefault(checks.whole(given["tie"], "a tie"), drawn)


def _role_by_shape(graph: "nx.DiGraph[Any]", node: Hashable) -> str:
    if not graph.in_degree(node):
        return "input"
    feeds_others = any(other != node for other in graph.successors(node))
    return "hidden" if feeds_others else "output"


def _neuron(assumed: Record, given: Given, known: rebuilding.Activations) -> Record:
    """The description of a node, whose attributes go before what is assumed."""
    ours = _ours(given)
    record = dict(assumed)
    if record["role"] != "input":
        record |= _among(given, ("activation", "bias", "bias_frozen", "combine", "tie"))
    record |= _among(ours, ("coding", "step", "cell", "label", "layer"))
    for name, definition in mapping(ours.get("activations", {}), "activations").items():
        if name in known.supplied:
            known.defined.setdefault(name, None)
        else:
            known.define({name: definition})
    if OURS not in given:
        return _neuron_of_version_1(record, given, known)
    return record | {"attributes": _others(given, NEURON_KEYS)}


def _neuron_of_version_1(record: Record, given: Given, known: rebuilding.Activations) -> Record:
    """For a node that may be of format version 1, where a coding and a dead zone were plain
    attributes, and the user's own activation was held by name alone."""
    flat = []
    if record.get("activation") == "ternary_step":
        flat += ["dead_zone"]
    if "spread" in given or "label_json" in given:
        flat += ["column", "center", "spread"]
    record = record | _among(given, flat)
    if "label_json" in given:
        record["label"] = _json(given["label_json"])
    record = migration.neuron_of_version_1(record)
    activation = record.get("activation")
    if isinstance(activation, str) and activation in known.supplied:
        known.defined.setdefault(activation, None)
    return record | {"attributes": _others(given, [*NEURON_KEYS, *flat, "label_json"])}


def _edges_in_order(graph: "nx.DiGraph[Any]", order: str) -> list[Edge]:
    """In the order that the connections once had. `order` is the attribute that tells it."""
    edge_default = graph.graph.get("edge_default", {})
    edges = []
    given: Any  # a dict or, in a network's live graph, a connection's own attributes
    for source, target, given in graph.edges(data=True):
        is_live = type(given) is EdgeAttributes
        place = by_age(given.owner) if is_live else _place(given.get(order))
        edges.append((place, source, target, edge_default | given.copy()))
    return sorted(edges, key=itemgetter(0))


def _entries(
    wiring: Wiring, graph: "nx.DiGraph[Any]", edges: list[Edge], reserved: set[str]
) -> list[list[object]]:
    """The descriptions of the connections. Attributes that are not `reserved` are the user's."""
    fan_in = dict(graph.in_degree)
    tied_weights = _values_of_ties((given for _, _, _, given in edges), "weight")
    entries = []
    for _, source, target, given in edges:
        weight = given.get("weight")
        if weight is None:
            weight = _left_out(wiring.small(fan_in[target]), given, tied_weights)
        entry: list[object] = [str(source), str(target), weight]
        if checks.flag(given.get("frozen", False), "frozen"):
            entry.append("frozen")
        marks = {}
        if "delay" in given:
            marks["delay"] = given["delay"]
        if "tie" in given:
            marks["tie"] = given["tie"]
        if LABEL in given:
            marks["label"] = given[LABEL]
        if not reserved.issuperset(given):
            marks["attributes"] = _others(given, reserved)
        if marks:
            entry.append(marks)
        entries.append(entry)
    return entries


def _place(order: object) -> float:
    """What was added to a graph since it was ours comes last."""
    return order if isinstance(order, int) else math.inf


def _among(given: Given, keys: Iterable[str]) -> Record:
    return {key: given[key] for key in keys if key in given}


def _others(given: Given, ours: Collection[str]) -> Record:
    return {key: value for key, value in given.items() if key not in ours}


def _ours(given: Given) -> Record:
    return mapping(_json(given[OURS]), f"the attribute {OURS!r}") if OURS in given else {}


def _json(text: Any) -> Any:
    try:
        return json.loads(text)
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidValueError(f"the graph has a damaged attribute: {error}") from None
