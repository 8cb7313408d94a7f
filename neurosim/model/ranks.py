"""Keeps the wiring acyclic, in close to linear time whatever the order of wiring.

Every neuron has a rank, and every connection runs from a lower rank to a higher one. A new
connection that does so needs no search. For one that does not, two searches take turns:
forward from its target and backward from its source. If one reaches the other's start there is
a cycle. Otherwise the one that ends first has found the smaller set of neurons to move.
"""

import math
from collections.abc import Collection, Iterator

from neurosim.errors import WiringError
from neurosim.model.neuron import Neuron


class _Search:
    """The neurons that `start` leads to (sign 1) or follows (sign -1), up to the goal's rank."""

    def __init__(self, start: Neuron, goal: Neuron, sign: int) -> None:
        self.goal, self.sign = goal, sign
        self.floor = sign * goal._rank  # those found must move past this,
        self.ceiling = math.inf  # and stay short of this
        self.came_from: dict[Neuron, Neuron | None] = {start: None}
        self.steps = self._walk(start)

    def _walk(self, start: Neuron) -> Iterator[bool]:
        found, forward = [start], self.sign > 0
        for neuron in found:
            for connection in neuron._outgoing if forward else neuron._incoming:
                other = connection._target if forward else connection._source
                if self.sign * other._rank > self.floor:
                    self.ceiling = min(self.ceiling, self.sign * other._rank)
                elif other not in self.came_from:
                    self.came_from[other] = neuron
                    found.append(other)
                yield True

    def path(self) -> list[str]:
        """The names on the way from the new connection's target to its source."""
        names = [self.goal.name]
        neuron = self.goal
        while previous := self.came_from[neuron]:
            names.append((neuron := previous).name)
        return names[:: -self.sign]

    def move(self) -> bool:
        """Move those found to just past the goal, if the floats have room for them."""
        found = sorted(self.came_from, key=lambda neuron: self.sign * neuron._rank)
        gap = min(1.0, (self.ceiling - self.floor) / (len(found) + 1))
        if gap < 8 * math.ulp(abs(self.floor) + len(found)):
            return False
        for place, neuron in enumerate(found, 1):
            neuron._rank = self.sign * (self.floor + place * gap)
        return True


def put_in_order(source: Neuron, target: Neuron, neurons: Collection[Neuron]) -> None:
    """Rank `source` below `target`, or raise an error that names the cycle."""
    while source._rank >= target._rank:
        search, other = _Search(target, source, 1), _Search(source, target, -1)
        while search.goal not in search.came_from and next(search.steps, False):
            search, other = other, search
        if search.goal in search.came_from:
            cycle = [*search.path(), target.name]
            shown = cycle if len(cycle) <= 12 else [*cycle[:6], "...", *cycle[-5:]]
            raise WiringError(
                f"cannot connect {source.name} -> {target.name}: "
                f"it would close the cycle {' -> '.join(shown)}"
            )
        if not search.move():
            for rank, neuron in enumerate(sorted(neurons, key=lambda neuron: neuron._rank)):
                neuron._rank = rank
