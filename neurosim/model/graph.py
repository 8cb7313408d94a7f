"""The networkx graph, which is the one record of which neurons there are and how they are wired.

A node's or an edge's attributes are its object's own, not copies. Every method that changes the
graph can be run again after it was interrupted.
"""

import dataclasses
import json
from abc import abstractmethod
from collections.abc import Iterator, MutableMapping
from typing import Any, Generic, NoReturn, TypeVar

import networkx as nx

from neurosim.errors import WiringError
from neurosim.formulas import data
from neurosim.model.neuron import Connection, Neuron
from neurosim.model.plan import Plan
from neurosim.notation.notation import as_data

Owner = TypeVar("Owner", Neuron, Connection)

OURS = "neurosim"  # the attribute that holds, as JSON, what has no plain attribute of its own
LABEL = "neurosim_label"  # a connection's. Many graphs have a "label" that means something else

# "combine", "delay" and "tie" are there only where they apply. Tied parts have the same number.
NEURON_KEYS = ("role", "activation", "bias", "bias_frozen", "combine", "tie", OURS)
CONNECTION_KEYS = ("weight", "frozen", "delay", "tie", LABEL)
FIXED = ("role", "combine", "delay", "tie", OURS, LABEL)
_MUTATORS = (
    "add_node",
    "add_nodes_from",
    "remove_node",
    "remove_nodes_from",
    "add_edge",
    "add_edges_from",
    "add_weighted_edges_from",
    "remove_edge",
    "remove_edges_from",
    "clear",
    "clear_edges",
    "update",
)


def _refuse(*args: object, **kwargs: object) -> NoReturn:
    raise WiringError(
        "the structure cannot be changed through net.graph: use the network's add_*, connect, "
        "disconnect and remove, set a neuron's name, or work on net.to_networkx()"
    )


class Places:
    """What the attributes tell of the network as a whole."""

    def __init__(self, plan: Plan) -> None:
        self.order = {plan.names[i]: place for place, i in enumerate(plan.declared)}
        self.ties = plan.tie_numbers
        self.notation = plan.notation


class Attributes(MutableMapping[str, object], Generic[Owner]):
    """What networkx sees of a neuron or a connection: its own attributes, then the user's."""

    __slots__ = ("owner",)
    reserved: tuple[str, ...]

    def __init__(self, owner: Owner) -> None:
        self.owner: Owner = owner

    @abstractmethod
    def _built_in(self, key: str) -> object:
        """None, where it does not apply."""

    def __getitem__(self, key: str) -> object:
        if key not in self.reserved:
            return own_attributes(self.owner)[key]
        if (value := self._built_in(key)) is None:
            raise KeyError(key)
        return value

    def __setitem__(self, key: str, value: object) -> None:
        if key not in self.reserved:
            self.owner._attributes = own_attributes(self.owner) | {key: value}
        elif key not in FIXED:
            setattr(self.owner, key, value)
        elif value != self._built_in(key):
            _refuse()

    def __delitem__(self, key: str) -> None:
        if key in self.reserved:
            _refuse()
        del own_attributes(self.owner)[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.copy())

    def __len__(self) -> int:
        return len(self.copy())

    def copy(self) -> dict[str, object]:
        built_in = _without_nones({key: self._built_in(key) for key in self.reserved})
        return built_in | own_attributes(self.owner)

    def __reduce__(self) -> tuple[object, ...]:
        return dict, (self.copy(),)

    def __repr__(self) -> str:
        return repr(self.copy())


def _places(neuron: Neuron) -> Places:
    neuron._check_not_removed()
    return neuron._home.derived(Places)


class EdgeAttributes(Attributes[Connection]):
    __slots__ = ()
    reserved = CONNECTION_KEYS

    def _built_in(self, key: str) -> object:
        connection = self.owner
        if key == "delay":
            return connection.delay or None
        if key == LABEL:
            return connection.label
        if key == "tie":
            if connection._weight not in connection._weight.storage.shared:
                return None  # which is known without making a plan
            ends = connection.source.name, connection.target.name
            return _places(connection.source).ties.get(ends)
        return getattr(connection, key)


class NodeAttributes(Attributes[Neuron]):
    """These say all about a neuron, so that any copy of the graph is still the same network."""

    __slots__ = ()
    reserved = NEURON_KEYS

    def _built_in(self, key: str) -> object:
        neuron = self.owner
        if key == "activation":
            return str(neuron.activation)
        if key == "combine":
            return None if neuron.combine == "sum" else neuron.combine
        if key == "tie":
            return _places(neuron).ties.get(neuron.name)
        if key == OURS:
            return self._all_the_rest()
        return getattr(neuron, key)

    def _all_the_rest(self) -> str:
        neuron = self.owner
        places = _places(neuron)
        rest: data.Record = {"order": places.order[neuron.name], **details(neuron)}
        if not neuron.activation.built_in:
            rest["activations"] = {neuron.activation.name: data.write_activation(neuron.activation)}
        if places.notation is not None:
            rest["notation"] = as_data(places.notation)
        return json.dumps(rest)


def details(neuron: Neuron) -> data.Record:
    """What only some neurons have, in JSON's types."""
    found = {
        "coding": _without_nones(dataclasses.asdict(neuron.coding)) if neuron.coding else None,
        "step": neuron.step,
        "label": neuron.label,
        "layer": neuron._kept_layer,
        "cell": list(neuron.cell) if neuron.cell else None,
    }
    return _without_nones(found)


def _without_nones(found: data.Record) -> data.Record:
    return {key: value for key, value in found.items() if value is not None}


def own_attributes(part: Neuron | Connection) -> dict[str, object]:
    """What the user has put on a node or an edge."""
    return {} if part._attributes is None else part._attributes


class Graph:
    """The only writer of a `DiGraph` whose own methods for changing it are switched off."""

    def __init__(self) -> None:
        self.view: nx.DiGraph[str] = nx.DiGraph()
        inside = vars(self.view)
        self.nodes: dict[str, NodeAttributes] = inside["_node"]
        self.successors: dict[str, dict[str, EdgeAttributes]] = inside["_succ"]
        self.predecessors: dict[str, dict[str, EdgeAttributes]] = inside["_pred"]
        inside.update(dict.fromkeys(_MUTATORS, _refuse))
        inside["__networkx_cache__"] = None  # a cached conversion would hold stale weights
        inside["__reduce_ex__"] = self._as_a_plain_graph  # for copy, deepcopy and pickle

    def _as_a_plain_graph(self, protocol: int) -> tuple[object, ...]:
        return nx.DiGraph, (), vars(self.view.copy())

    def neuron(self, name: str) -> Neuron | None:
        node = self.nodes.get(name)
        return None if node is None else node.owner

    def connection(self, source: Neuron, target: Neuron) -> Connection | None:
        edge = source._receivers.get(target._name)
        return None if edge is None else edge.owner

    def neurons(self) -> list[Neuron]:
        return [node.owner for node in self.nodes.values()]

    def connections(self) -> list[Connection]:
        return [edge.owner for edges in self.successors.values() for edge in edges.values()]

    def add_neuron(self, neuron: Neuron) -> None:
        neuron._receivers = self.successors[neuron._name] = {}
        neuron._senders = self.predecessors[neuron._name] = {}
        self.nodes[neuron._name] = NodeAttributes(neuron)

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
        """In all of networkx's dicts that have the name as a key."""
        tables: list[Any] = [self.nodes, self.successors, self.predecessors]
        tables += [edge.owner._target._senders for edge in neuron._receivers.values()]
        tables += [edge.owner._source._receivers for edge in neuron._senders.values()]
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
