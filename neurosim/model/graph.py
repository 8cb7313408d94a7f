"""The networkx graph that holds the wiring. Its attributes are the objects' own, not copies."""

from collections.abc import Iterator, MutableMapping
from typing import Any, NoReturn

import networkx as nx

from neurosim.errors import WiringError
from neurosim.model.neuron import Connection, Neuron

_KEYS = {
    Neuron: ("role", "activation", "bias", "bias_frozen"),
    Connection: ("weight", "frozen"),
}
_MUTATORS = (
    *("add_node", "add_nodes_from", "remove_node", "remove_nodes_from", "clear", "update"),
    *("add_edge", "add_edges_from", "add_weighted_edges_from"),
    *("remove_edge", "remove_edges_from", "clear_edges"),
)


def _refuse(*args: Any, **kwargs: Any) -> NoReturn:
    raise WiringError(
        "only weights, biases, activations and frozen flags can be changed through net.graph: "
        "use the network's add_*, connect, disconnect and remove, or work on net.to_networkx()"
    )


class Attributes(MutableMapping[str, Any]):
    """What networkx sees of a neuron or a connection."""

    __slots__ = ("owner",)

    def __init__(self, owner: Neuron | Connection) -> None:
        self.owner = owner

    def __getitem__(self, key: str) -> Any:
        if key not in _KEYS[type(self.owner)]:
            raise KeyError(key)
        value = getattr(self.owner, key)
        return str(value) if key == "activation" else value

    def __setitem__(self, key: str, value: Any) -> None:
        if key == "role" or key not in _KEYS[type(self.owner)]:
            _refuse()
        setattr(self.owner, key, value)

    def __delitem__(self, key: str) -> None:
        _refuse()

    def __iter__(self) -> Iterator[str]:
        return iter(_KEYS[type(self.owner)])

    def __len__(self) -> int:
        return len(_KEYS[type(self.owner)])

    def copy(self) -> dict[str, Any]:
        return dict(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self.copy(),)

    def __repr__(self) -> str:
        return repr(self.copy())


class Graph:
    """The only writer of a `DiGraph` whose own methods for changing it are switched off."""

    def __init__(self) -> None:
        self.view: Any = nx.DiGraph()
        vars(self.view)["__networkx_cache__"] = None  # a cached conversion would hold stale weights
        for method in _MUTATORS:
            setattr(self.view, method, _refuse)

    def add_neuron(self, neuron: Neuron) -> None:
        nx.DiGraph.add_node(self.view, neuron.name)
        self.view._node[neuron.name] = Attributes(neuron)

    def add_connection(self, source: str, target: str, connection: Connection) -> None:
        self.view._succ[source][target] = self.view._pred[target][source] = Attributes(connection)

    def connection(self, source: str, target: str) -> Any:
        """The connection between two neurons, or None."""
        attributes = self.view._succ[source].get(target)
        return None if attributes is None else attributes.owner

    def remove_neuron(self, name: str) -> None:
        nx.DiGraph.remove_node(self.view, name)

    def remove_connection(self, source: str, target: str) -> None:
        nx.DiGraph.remove_edge(self.view, source, target)
