"""To and from plain networkx graphs.

Our own attributes are all of types that GraphML takes. What has no attribute of its own, such
as the order of creation, is JSON in the attribute "neurosim" of a node, an edge or the graph.
"""

import json
import math
from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import Any

import networkx as nx

from neurosim import checks
from neurosim.errors import InvalidTypeError, InvalidValueError
from neurosim.formats import describing, migration, rebuilding
from neurosim.formulas.activation import Activation
from neurosim.formulas.activations import ActivationLike, find
from neurosim.formulas.data import Record, mapping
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

Given = Mapping[str, Any]
DEFAULTS = ("node_default", "edge_default")  # where networkx leaves GraphML's <default> values


def to_networkx(wiring: Wiring) -> "nx.DiGraph[str]":
    structure, (plan, state) = wiring.structure, wiring.snapshot()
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
    values, frozen = state.values[weights].tolist(), state.frozen[weights].tolist()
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
    if plan.weight_labels:
        labels = {(c.source.name, c.target.name): c.label for c in structure.connections if c.label}
        nx.set_edge_attributes(graph, labels, LABEL)
    return graph


def from_networkx(
    graph: Any, activation: ActivationLike, supplied: Iterable[Activation], seed: int | None
) -> Wiring:
    if not isinstance(graph, nx.DiGraph):
        raise InvalidTypeError(f"a network needs a directed graph, not a {type(graph).__name__}")
    check_size(len(graph), graph.number_of_edges())
    wiring, default = Wiring(seed), find(activation)
    known = rebuilding.Activations([default, *supplied])
    if not default.built_in:
        known.defined[default.name] = None
    training = _ours(graph.graph)
    wiring.graph.view.graph.update(_others(graph.graph, (OURS, *DEFAULTS)))

    node_default = graph.graph.get("node_default", {})
    nodes = [(node, node_default | given.copy()) for node, given in graph.nodes(data=True)]
    records, tied_values = [], dict[object, float]()
    for node, given in sorted(nodes, key=lambda each: _place(_ours(each[1]).get("order"))):
        record = {"name": str(node), "role": given.get("role", _role_by_shape(graph, node))}
        if record["role"] != "input":
            record |= {"activation": str(default), "bias": wiring.small()}
        records.append(_neuron(record, given, known))
        if "tie" in given and "bias" in record and "bias" not in given:
            records[-1]["bias"] = tied_values.setdefault(given["tie"], record["bias"])
        rebuilding.add_neuron(wiring, records[-1], known)
        if wiring.notation is None and "notation" in _ours(given):
            wiring.set_notation(from_data(_ours(given)["notation"]))

    order = "order" if "connections" in training else OURS  # as format version 1 had it
    places = _connect(wiring, graph, order, records)
    names, count = training.get("names", training.get("neurons")), len(places)
    as_it_went = names == [each.name for each in wiring.neurons] and places == list(range(count))
    if as_it_went and training.get("count", training.get("connections")) == count and seed is None:
        rebuilding.resume_training(wiring, training, known)
    return wiring


def _role_by_shape(graph: "nx.DiGraph[Any]", node: Hashable) -> str:
    if not graph.in_degree(node):
        return "input"
    feeds_others = any(other != node for other in graph.successors(node))
    return "hidden" if feeds_others else "output"


def _neuron(record: Record, given: Given, known: rebuilding.Activations) -> Record:
    """The description of a node, whose attributes go before what `record` assumes."""
    ours, read = _ours(given), list(NEURON_KEYS)
    if record["role"] != "input":
        record |= {
            key: given[key]
            for key in ("activation", "bias", "bias_frozen", "combine", "tie")
            if key in given
        }
    record |= {
        key: ours[key] for key in ("coding", "step", "cell", "label", "layer") if key in ours
    }
    for name, definition in mapping(ours.get("activations", {}), "activations").items():
        if name in known.supplied:
            known.defined.setdefault(name, None)
        else:
            known.define({name: definition})
    if OURS not in given:  # it may have the entries of format version 1
        flat = ["dead_zone"] if record.get("activation") == "ternary_step" else []
        if "spread" in given or "label_json" in given:
            flat += ["column", "center", "spread"]
        record |= {key: given[key] for key in flat if key in given}
        if "label_json" in given:
            record["label"] = _json(given["label_json"])
        record, read = migration.neuron_of_version_1(record), [*read, *flat, "label_json"]
        if isinstance(named := record.get("activation"), str) and named in known.supplied:
            known.defined.setdefault(named, None)
    return record | {"attributes": _others(given, read)}


def _connect(wiring: Wiring, graph: Any, order: str, neurons: list[Record]) -> list[float]:
    """Make the connections in the order that they once had. Returns their places in it."""
    edge_default, reserved = graph.graph.get("edge_default", {}), {*CONNECTION_KEYS, OURS, order}
    fan_in = dict(graph.in_degree)
    edges = []
    for source, target, given in graph.edges(data=True):
        live = type(given) is EdgeAttributes
        place = by_age(given.owner) if live else _place(given.get(order))
        edges.append((place, source, target, edge_default | given.copy()))
    edges.sort(key=lambda edge: edge[0])
    entries, tied_values = [], dict[object, float]()
    for _, source, target, given in edges:
        if (weight := given.get("weight")) is None:
            weight = wiring.small(fan_in[target])
            weight = tied_values.setdefault(given["tie"], weight) if "tie" in given else weight
        entry = [str(source), str(target), weight]
        if checks.flag(given.get("frozen", False), "frozen"):
            entry.append("frozen")
        more = {key: given[key] for key in ("delay", "tie") if key in given}
        if LABEL in given:
            more["label"] = given[LABEL]
        if not reserved.issuperset(given):
            more["attributes"] = _others(given, reserved)
        entries.append([*entry, more] if more else entry)
    rebuilding.add_connections(wiring, entries)
    rebuilding.make_ties(wiring, neurons, entries)
    return [place for place, *_ in edges]


def _place(order: object) -> float:
    """What was added to a graph since it was ours comes last."""
    return order if isinstance(order, int) else math.inf


def _others(given: Given, ours: Collection[str]) -> dict[str, Any]:
    return {key: value for key, value in given.items() if key not in ours}


def _ours(given: Given) -> Record:
    return mapping(_json(given[OURS]), f"the attribute {OURS!r}") if OURS in given else {}


def _json(text: Any) -> Any:
    try:
        return json.loads(text)
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidValueError(f"the graph has a damaged attribute: {error}") from None
