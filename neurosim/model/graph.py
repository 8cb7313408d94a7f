"""The networkx graph, which is the one record of which neurons there are and how they are wired.

A node's or an edge's attributes are its object's own, not copies. Every method that changes the
graph can be run again after it was interrupted.
"""

import dataclasses
import json
from collections.abc import Callable, Iterator, MutableMapping
from typing import Any, Generic, NoReturn, TypeVar

import networkx as nx

from neurosim.errors import WiringError
from neurosim.formulas import data
from neurosim.model.neuron import Connection, Neuron

Owner = TypeVar("Owner", Neuron, Connection)

OURS = "neurosim"  # the attribute that holds, as JSON, what has no plain attribute of its own
NEURON_KEYS = ("role", "activation", "bias", "bias_frozen", OURS)
CONNECTION_KEYS = ("weight", "frozen")
_MUTATORS = (
    *("add_node", "add_nodes_from", "remove_node", "remove_nodes_from", "clear", "update"),
    *("add_edge", "add_edges_from", "add_weighted_edges_from"),
    *("remove_edge", "remove_edges_from", "clear_edges"),
)


def _refuse(*args: object, **kwargs: object) -> NoReturn:
    raise WiringError(
        "the structure cannot be changed through net.graph: use the network's add_*, connect, "
        "disconnect and remove, set a neuron's name, or work on net.to_networkx()"
    )


class Attributes(MutableMapping[str, Any], Generic[Owner]):
    """What networkx sees of a neuron or a connection: its own attributes, then the user's."""

    __slots__ = ("owner",)
    built_in: tuple[str, ...]

    def __init__(self, owner: Owner) -> None:
        self.owner: Owner = owner

    def __getitem__(self, key: str) -> Any:
        if key in self.built_in:
            return getattr(self.owner, key)
        return own_attributes(self.owner)[key]

    def __setitem__(self, key: str, value: Any) -> None:
        if key in ("role", OURS) and key in self.built_in:
            if value != self[key]:
                _refuse()
        elif key in self.built_in:
            setattr(self.owner, key, value)
        else:
            self.owner._attributes = own_attributes(self.owner) | {key: value}

    def __delitem__(self, key: str) -> None:
        if key in self.built_in:
            _refuse()
        del own_attributes(self.owner)[key]

    def __iter__(self) -> Iterator[str]:
        return iter((*self.built_in, *own_attributes(self.owner)))

    def __len__(self) -> int:
        return len(self.built_in) + len(own_attributes(self.owner))

    def copy(self) -> dict[str, Any]:
        return dict(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self.copy(),)

    def __repr__(self) -> str:
        return repr(self.copy())


class EdgeAttributes(Attributes[Connection]):
    __slots__ = ()
    built_in = CONNECTION_KEYS


class NodeAttributes(Attributes[Neuron]):
    """These say all about a neuron, so that any copy of the graph is still the same network."""

    __slots__ = ("place_of",)
    built_in = NEURON_KEYS

    def __init__(self, owner: Neuron, place_of: Callable[[Neuron], int]) -> None:
        self.owner, self.place_of = owner, place_of

    def __getitem__(self, key: str) -> Any:
        neuron = self.owner
        if key == "activation":
            return str(neuron.activation)
        if key != OURS:
            return super().__getitem__(key)
        more: data.Record = {"order": self.place_of(neuron)}
        if neuron.coding:
            more["coding"] = dataclasses.asdict(neuron.coding)
        if not neuron.activation.built_in:
            more["activations"] = {neuron.activation.name: data.write_activation(neuron.activation)}
        return json.dumps(more)


def own_attributes(part: Neuron | Connection) -> dict[str, Any]:
    """What the user has put on a node or an edge."""
    return {} if part._attributes is None else part._attributes


class Graph:
    """The only writer of a `DiGraph` whose own methods for changing it are switched off."""

    def __init__(self, place_of: Callable[[Neuron], int]) -> None:
        self.view: nx.DiGraph[str] = nx.DiGraph()
        self.place_of = place_of
        inside = vars(self.view)
        self.nodes: dict[str, NodeAttributes] = inside["_node"]
        self.successors: dict[str, dict[str, EdgeAttributes]] = inside["_succ"]
        self.predecessors: dict[str, dict[str, EdgeAttributes]] = inside["_pred"]
        inside.update(dict.fromkeys(_MUTATORS, _refuse))
        inside["__networkx_cache__"] = None  # a cached conversion would hold stale weights
        inside["__reduce_ex__"] = self._as_a_plain_graph  # for copy, deepcopy and pickle

    def _as_a_plain_graph(self, protocol: int) -> tuple[Any, ...]:
        return nx.DiGraph, (), vars(self.view.copy())

    def neuron(self, name: str) -> Neuron | None:
        node = self.nodes.get(name)
        return None if node is None else node.owner

    def connection(self, source: Neuron, target: Neuron) -> Connection | None:
        edge = source._receivers.get(target._name)
        return None if edge is None else edge.owner

    def connections(self) -> list[Connection]:
        return [edge.owner for edges in self.successors.values() for edge in edges.values()]

    def add_neuron(self, neuron: Neuron) -> None:
        neuron._receivers = self.successors[neuron._name] = {}
        neuron._senders = self.predecessors[neuron._name] = {}
        self.nodes[neuron._name] = NodeAttributes(neuron, self.place_of)

    def add_connection(self, connection: Connection) -> None:
        source, target = connection._source._name, connection._target._name
        edge = EdgeAttributes(connection)
        self.successors[source][target] = self.predecessors[target][source] = edge

    def remove_neuron(self, neuron: Neuron) -> None:
        """One that has no connections left."""
        for table in (self.nodes, self.successors, self.predecessors):
            table.pop(neuron._name, None)

    def remove_connection(self, connection: Connection) -> None:
        source, target = connection._source._name, connection._target._name
        self.successors.get(source, {}).pop(target, None)
        self.predecessors.get(target, {}).pop(source, None)

    def rename(self, neuron: Neuron, old: str, new: str) -> None:
        tables: list[dict[str, Any]] = [self.nodes, self.successors, self.predecessors]
        tables += [self.predecessors[name] for name in neuron._receivers]
        tables += [self.successors[name] for name in neuron._senders]
        for table in tables:
            if old in table:
                table[new] = table[old]
                del table[old]
        neuron._name = new

    def clear(self) -> None:
        for edges in self.successors.values():
            edges.clear()  # a connection looks here to learn that it was removed
        for table in (self.nodes, self.successors, self.predecessors):
            table.clear()
