"""To and from plain networkx graphs, whose attributes are all of the types that GraphML takes."""

import json
from typing import Any

import networkx as nx

from neurosim.errors import InvalidTypeError, InvalidValueError
from neurosim.formats import description
from neurosim.model import checks
from neurosim.model.activations import Activation, ActivationLike, find
from neurosim.model.wiring import Wiring, check_size

NEURON_KEYS = (
    "role",
    "activation",
    "dead_zone",
    "bias",
    "bias_frozen",
    "column",
    "center",
    "spread",
)


def to_networkx(wiring: Wiring) -> Any:
    whole = description.describe(wiring)
    state = {key: whole[key] for key in ("optimizer", "random")}
    state |= {"neurons": list(wiring.neurons), "connections": len(wiring.connections)}
    graph: Any = nx.DiGraph(
        neurosim=json.dumps(state)
    )  # used only if the wiring comes back as it went
    for record in whole["neurons"]:
        if "label" in record:  # as JSON, since one GraphML attribute has one type
            record["label_json"] = json.dumps(record.pop("label"))
        graph.add_node(record.pop("name"), **record)
    for order, (source, target, weight, *frozen) in enumerate(whole["connections"]):
        graph.add_edge(source, target, weight=weight, frozen=bool(frozen), order=order)
    return graph


def from_networkx(
    graph: Any, activation: ActivationLike, activations: Any, seed: int | None
) -> Wiring:
    if not isinstance(graph, nx.DiGraph):
        raise InvalidTypeError(f"a network needs a directed graph, not a {type(graph).__name__}")
    check_size(len(graph), graph.number_of_edges())
    wiring, default = Wiring(seed), find(activation)
    own: dict[str, Activation] = {each.name: each for each in (default, *activations)}
    for node, given in graph.nodes(data=True):
        shape = (
            "input"
            if not graph.in_degree(node)
            else "hidden"
            if graph.out_degree(node)
            else "output"
        )
        record = {"name": str(node), "role": given.get("role", shape)}
        if record["role"] != "input":
            record |= {"activation": default.name, "bias": wiring.small()}
            if default.dead_zone is not None and "activation" not in given:
                record["dead_zone"] = default.dead_zone
        keys = NEURON_KEYS[5:] if record["role"] == "input" else NEURON_KEYS
        coded = "spread" in given or "label_json" in given
        record |= {
            key: given[key]
            for key in keys
            if key in given and (coded or key not in NEURON_KEYS[5:])
        }
        if "label_json" in given:
            record["label"] = _json(given["label_json"])
        description.rebuild_neuron(wiring, record, own)

    edges = list(graph.edges(data=True))
    untouched = {given.get("order") for *_, given in edges} == set(range(len(edges)))
    for source, target, given in (
        sorted(edges, key=lambda edge: edge[2]["order"]) if untouched else edges
    ):
        ends = wiring.neuron(str(source)), wiring.neuron(str(target))
        wiring.connect(
            *ends, given.get("weight"), checks.flag(given.get("frozen", False), "frozen")
        )
    if "neurosim" in graph.graph and untouched and seed is None:
        state = _json(graph.graph["neurosim"])
        if (state["neurons"], state["connections"]) == (list(wiring.neurons), len(edges)):
            description.rebuild_state(wiring, state)
    return wiring


def _json(text: Any) -> Any:
    try:
        return json.loads(text)
    except (TypeError, ValueError) as error:
        raise InvalidValueError(f"the graph has a damaged attribute: {error}") from None
