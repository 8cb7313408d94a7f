"""What is derived from the graph, and kept until the graph changes."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from neurosim.arrays import Ints, ints
from neurosim.model.graph import Graph
from neurosim.model.neuron import Connection, Neuron, by_age
from neurosim.model.plan import ONE, Links, Plan
from neurosim.model.storage import Parameter, Storage
from neurosim.notation.notation import NotationLike

T = TypeVar("T")


class Structure:
    """The `plan`, and the objects that its numbers stand for. Making one changes nothing."""

    def __init__(self, graph: Graph, storage: Storage, notation: NotationLike) -> None:
        declared = sorted(graph.neurons(), key=by_age)
        self.connections: list[Connection] = sorted(graph.connections(), key=by_age)
        self.connection_labels = {
            n: connection._label
            for n, connection in enumerate(self.connections)
            if connection._label
        }
        delayed = np.array([connection._delayed for connection in self.connections], bool)

        generation = _generations(declared, has_delays=bool(delayed.any()))
        self.neurons = sorted(declared, key=generation.__getitem__)
        number = {neuron: i for i, neuron in enumerate(self.neurons)}
        size = len(self.neurons)

        senders = ints([number[connection._source] for connection in self.connections])
        receivers = ints([number[connection._target] for connection in self.connections])
        order = np.argsort(receivers * size + senders)  # by receiver, and then by sender
        creation = np.empty_like(order)
        creation[order] = np.arange(len(order))

        by_link = [neuron._bias for neuron in self.neurons]
        by_link += [self.connections[n]._weight for n in order.tolist()]
        self.parameters, numbers = _numbered(by_link, may_be_tied=bool(storage.shared))
        self.slots = storage.slots_of(self.parameters)

        weight_labels: dict[int, str] = {}
        for n, label in self.connection_labels.items():  # tied weights take the first label
            weight_labels.setdefault(int(numbers[size + creation[n]]), label)

        self.plan = Plan(
            names=[neuron._name for neuron in self.neurons],
            roles=[neuron._role for neuron in self.neurons],
            activations=[neuron._activation for neuron in self.neurons],
            combinations=[neuron._combination for neuron in self.neurons],
            codings=[neuron._coding for neuron in self.neurons],
            generations=[generation[neuron] for neuron in self.neurons],
            declared=[number[neuron] for neuron in declared],
            steps=[neuron._step for neuron in self.neurons],
            cells=[neuron._cell for neuron in self.neurons],
            links=Links(
                senders=np.append(np.full(size, ONE), senders[order]),
                receivers=np.append(np.arange(size), receivers[order]),
                parameters=numbers,
                delayed=np.append(np.zeros(size, bool), delayed[order]),
            ),
            creation=creation,
            parameter_count=len(self.parameters),
            labels=[neuron._label for neuron in self.neurons],
            weight_labels=weight_labels,
            notation=notation,
            kept_layers={
                i: layer
                for i, neuron in enumerate(self.neurons)
                if (layer := neuron._kept_layer) is not None
            },
        )
        self._derived: dict[object, Any] = {}  # each value has the type that its key returns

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


def _numbered(by_link: list[Parameter], may_be_tied: bool) -> tuple[list[Parameter], Ints]:
    """The distinct parameters, in the order in which they are first met, and each link's number
    among them."""
    if not may_be_tied:
        return by_link, np.arange(len(by_link))
    distinct = list(dict.fromkeys(by_link))
    number = {parameter: n for n, parameter in enumerate(distinct)}
    return distinct, ints([number[parameter] for parameter in by_link])


def _generations(neurons: list[Neuron], has_delays: bool) -> dict[Neuron, int]:
    """The ranks are already a topological order."""
    by_name: dict[str, int] = {}
    for neuron in sorted(neurons, key=lambda neuron: neuron._rank):
        senders = list(neuron._senders)
        if has_delays:  # what comes from the step before is there from the start
            senders = [name for name in senders if not neuron._senders[name].owner._delayed]
        latest = max(map(by_name.__getitem__, senders), default=0)
        by_name[neuron._name] = 0 if neuron._role == "input" else latest + 1
    return {neuron: by_name[neuron._name] for neuron in neurons}
