"""Keeps the wiring acyclic but for delays, in close to linear time whatever the order of wiring.

Asking networkx for a path at every `connect` would be quadratic. So every neuron has a rank, and
every connection runs from a lower rank to a higher one. A new connection that does so needs no
search. For one that does not, two searches take turns: forward from its target and backward
from its source. If one reaches the other's start there is a cycle. Otherwise the one that ends
first has found the smaller set of neurons to move.
"""

import math
from collections.abc import Iterator

import networkx as nx

from neurosim.errors import WiringError
from neurosim.model.atomic import to_the_end
from neurosim.model.graph import Graph
from neurosim.model.neuron import Neuron


class _Search:
    """The neurons that `start` leads to (sign 1) or follows (sign -1), up to the goal's rank."""

    def __init__(self, start: Neuron, goal: Neuron, sign: int) -> None:
        self.goal, self.sign = goal, sign
        self.floor = sign * goal._rank  # those found must move past this,
        self.ceiling = math.inf  # and stay short of this
        self.found = {start: None}

    def steps(self) -> Iterator[bool]:
        waiting, forward = list(self.found), self.sign > 0
        for neuron in waiting:
            for edge in (neuron._receivers if forward else neuron._senders).values():
                if edge.owner._delayed:  # it runs to the next step, so it closes no cycle
                    continue
                other = edge.owner._target if forward else edge.owner._source
                if self.sign * other._rank > self.floor:
                    self.ceiling = min(self.ceiling, self.sign * other._rank)
                elif other not in self.found:
                    self.found[other] = None
                    waiting.append(other)
                yield True

    def new_ranks(self) -> dict[Neuron, float]:
        """For those found, just past the goal. Empty if the floats have no room for them."""
        found = sorted(self.found, key=lambda neuron: self.sign * neuron._rank)
        gap = min(1.0, (self.ceiling - self.floor) / (len(found) + 1))
        if gap < 8 * math.ulp(abs(self.floor) + len(found)):
            return {}
        return {each: self.sign * (self.floor + n * gap) for n, each in enumerate(found, 1)}


def put_in_order(source: Neuron, target: Neuron, graph: Graph) -> None:
    """Rank `source` below `target`, or raise an error that names the cycle."""
    while source._rank >= target._rank:
        search, other = _Search(target, source, 1), _Search(source, target, -1)
        steps, other_steps = search.steps(), other.steps()
        while search.goal not in search.found and next(steps, False):
            search, steps, other, other_steps = other, other_steps, search, steps
        if search.goal in search.found:
            cycle = [*_path(graph, target, source), target.name]
            shown = cycle if len(cycle) <= 12 else [*cycle[:6], "...", *cycle[-5:]]
            raise WiringError(
                f"cannot connect {source.name} -> {target.name}: "
                f"it would close the cycle {' -> '.join(shown)}, and every cycle needs a "
                "connection with delay=1"
            )
        _assign(search.new_ranks() or _spread_out(graph))


def _path(graph: Graph, start: Neuron, end: Neuron) -> list[str]:
    def is_immediate(source: str, target: str) -> bool:
        return not graph.successors[source][target].owner.delay

    immediate = nx.subgraph_view(graph.view, filter_edge=is_immediate)
    path: list[str] = nx.shortest_path(immediate, start.name, end.name)
    return path


def _spread_out(graph: Graph) -> dict[Neuron, float]:
    neurons = sorted((node.owner for node in graph.nodes.values()), key=lambda each: each._rank)
    return {neuron: rank for rank, neuron in enumerate(neurons)}


def _assign(ranks: dict[Neuron, float]) -> None:
    def assign() -> None:
        for neuron, rank in ranks.items():
            neuron._rank = rank

    to_the_end(assign)
