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

FORWARD, BACKWARD = 1, -1
LEAST_GAP = 8  # between two ranks, in units of a float's last place
LONGEST_SHOWN = 12  # names of a cycle, in an error


class _Search:
    """The neurons that `start` leads to (FORWARD) or follows (BACKWARD), up to the goal's rank.

    A height is a rank times the direction, so that either search climbs.
    """

    def __init__(self, start: Neuron, goal: Neuron, direction: int) -> None:
        self.goal = goal
        self.direction = direction
        self.floor = direction * goal._rank  # those found must move above this height,
        self.ceiling = math.inf  # and stay below this one
        self.found = {start: None}  # a set that keeps its order

    def steps(self) -> Iterator[bool]:
        """Yields True for each connection that it follows."""
        waiting = list(self.found)
        forward = self.direction == FORWARD
        for neuron in waiting:
            edges = neuron._receivers if forward else neuron._senders
            for edge in edges.values():
                connection = edge.owner
                if connection._delayed:  # it runs to the next step, so it closes no cycle
                    continue
                other = connection._target if forward else connection._source
                height = self.direction * other._rank
                if height > self.floor:
                    self.ceiling = min(self.ceiling, height)
                elif other not in self.found:
                    self.found[other] = None
                    waiting.append(other)
                yield True

    def new_ranks(self) -> dict[Neuron, float]:
        """For those found, just past the goal. Empty if the floats have no room for them."""
        found = sorted(self.found, key=lambda neuron: self.direction * neuron._rank)
        gap = min(1.0, (self.ceiling - self.floor) / (len(found) + 1))
        if gap < LEAST_GAP * math.ulp(abs(self.floor) + len(found)):
            return {}
        return {each: self.direction * (self.floor + n * gap) for n, each in enumerate(found, 1)}


def put_in_order(source: Neuron, target: Neuron, graph: Graph) -> None:
    """Rank `source` below `target`, or raise an error that names the cycle."""
    while source._rank >= target._rank:
        search = _first_to_end(_Search(target, source, FORWARD), _Search(source, target, BACKWARD))
        if search.goal in search.found:
            raise _closes_a_cycle(source, target, graph)
        _assign(search.new_ranks() or _spread_out(graph))


def _first_to_end(search: _Search, other: _Search) -> _Search:
    """They take turns, until one has reached its goal or has no connection left to follow."""
    steps, other_steps = search.steps(), other.steps()
    while search.goal not in search.found and next(steps, False):
        search, other = other, search
        steps, other_steps = other_steps, steps
    return search


def _closes_a_cycle(source: Neuron, target: Neuron, graph: Graph) -> WiringError:
    cycle = [*_path(graph, target, source), target.name]
    if len(cycle) > LONGEST_SHOWN:
        half = LONGEST_SHOWN // 2
        cycle = [*cycle[:half], "...", *cycle[1 - half :]]
    return WiringError(
        f"cannot connect {source.name} -> {target.name}: "
        f"it would close the cycle {' -> '.join(cycle)}, and every cycle needs a "
        "connection with delay=1"
    )


def _path(graph: Graph, start: Neuron, end: Neuron) -> list[str]:
    def is_immediate(source: str, target: str) -> bool:
        return not graph.successors[source][target].owner.delay

    immediate = nx.subgraph_view(graph.view, filter_edge=is_immediate)
    path: list[str] = nx.shortest_path(immediate, start.name, end.name)
    return path


def _spread_out(graph: Graph) -> dict[Neuron, float]:
    neurons = sorted(graph.neurons(), key=lambda neuron: neuron._rank)
    return {neuron: rank for rank, neuron in enumerate(neurons)}


def _assign(ranks: dict[Neuron, float]) -> None:
    def assign() -> None:
        for neuron, rank in ranks.items():
            neuron._rank = rank

    to_the_end(assign)
