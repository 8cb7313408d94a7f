"""What is derived from the graph, and kept until the graph changes."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from neurosim.arrays import ints
from neurosim.model.graph import Graph
from neurosim.model.neuron import Connection, Neuron, by_age
from neurosim.model.plan import ONE, Links, Plan
from neurosim.model.storage import Parameter, Storage

T = TypeVar("T")


class Structure:
    """The `plan`, and the objects that its numbers stand for. Making one changes nothing."""

    def __init__(self, graph: Graph, storage: Storage) -> None:
        declared = sorted((node.owner for node in graph.nodes.values()), key=by_age)
        generation = _generations(declared)
        self.neurons = sorted(declared, key=generation.__getitem__)
        self.connections: list[Connection] = sorted(graph.connections(), key=by_age)
        number = {neuron: i for i, neuron in enumerate(self.neurons)}
        size = len(self.neurons)

        senders = ints([number[connection._source] for connection in self.connections])
        receivers = ints([number[connection._target] for connection in self.connections])
        self._order = np.argsort(receivers * size + senders)
        creation = np.empty_like(self._order)
        creation[self._order] = np.arange(len(creation))
        self.slots = storage.slots_of(self.parameters())
        self.plan = Plan(
            names=[neuron._name for neuron in self.neurons],
            roles=[neuron._role for neuron in self.neurons],
            activations=[neuron._activation for neuron in self.neurons],
            codings=[neuron._coding for neuron in self.neurons],
            generations=[generation[neuron] for neuron in self.neurons],
            declared=[number[neuron] for neuron in declared],
            links=Links(
                senders=np.append(np.full(size, ONE), senders[self._order]),
                receivers=np.append(np.arange(size), receivers[self._order]),
                parameters=np.arange(len(self.slots)),
            ),
            creation=creation,
        )
        self._derived: dict[object, Any] = {}

    def parameters(self) -> list[Parameter]:
        """In the order in which the plan numbers them."""
        weights = [self.connections[n]._weight for n in self._order.tolist()]
        return [neuron._bias for neuron in self.neurons] + weights

    def derived(self, make: Callable[[Plan], T]) -> T:
        """What others work out from the plan, such as an engine, is made once and kept here."""
        found: T | None = self._derived.get(make)
        if found is None:
            found = self._derived[make] = make(self.plan)
        return found

    def kept(self, make: Callable[["Structure"], T]) -> T:
        """The same, for what needs the objects too."""
        if make not in self._derived:
            self._derived[make] = make(self)
        found: T = self._derived[make]
        return found


def _generations(neurons: list[Neuron]) -> dict[Neuron, int]:
    """The ranks are already a topological order."""
    generation: dict[Neuron, int] = {}
    for neuron in sorted(neurons, key=lambda neuron: neuron._rank):
        earlier = [generation[edge.owner._source] for edge in neuron._senders.values()]
        generation[neuron] = 0 if neuron._role == "input" else max(earlier, default=0) + 1
    return generation
