"""Lets a network's neurons answer each other until they come to rest, as in a Hopfield network."""

import math
from typing import Literal, NamedTuple

import numpy as np

from neurosim.arrays import Floats
from neurosim.errors import DivergenceError, TooLargeError
from neurosim.model.plan import Snapshot

STILL = 1e-12  # a smaller change is none
MAX_NUMBERS = 50_000_000  # in all the states

Ending = Literal["rest", "cycle", "limit"]


class Course(NamedTuple):
    states: Floats  # the start, and then a row after each update; a column for each neuron
    nets: list[float]  # of the first neuron in each update
    energies: Floats | None
    ending: Ending
    period: int  # the rounds in a cycle


def _is_symmetric(network: Snapshot) -> bool:
    """Whether all the neurons sum, and each hears another as strongly as that hears it."""
    plan, values = network.plan, network.state.values
    wired = plan.connections
    wired = wired[(wired.senders >= len(plan.inputs)) & (values[wired.parameters] != 0)]
    weights = values[wired.parameters]
    there = wired.receivers * plan.size + wired.senders  # which is already in order
    back = wired.senders * plan.size + wired.receivers
    mirror = np.argsort(back)
    if plan.folded or not np.array_equal(there, back[mirror]):
        return False
    return np.allclose(weights, weights[mirror], rtol=1e-12, atol=0)


def _energy(network: Snapshot, signals: Floats) -> float:
    """-1/2 sum of w s s - sum of b s. An input is held still, and so acts as a bias."""
    plan, values = network.plan, network.state.values
    wired = plan.connections
    halves = np.where(wired.senders < len(plan.inputs), 1.0, 0.5)
    pairs = halves * values[wired.parameters] * signals[wired.senders] * signals[wired.receivers]
    total = float(pairs.sum() + values[plan.biases.parameters] @ signals)
    return 0.0 - total  # since -total would print 0 as -0.0


class Unit:
    """A neuron that answers the present signals, whatever its connections' delays."""

    def __init__(self, network: Snapshot, i: int) -> None:
        plan = network.plan
        incoming = plan.incoming(i)
        self.senders = incoming.senders
        self.weights = network.state.values[incoming.parameters]
        self.own_weight = float(self.weights[self.senders == i].sum())
        self.bias = network.value(plan.biases[i])
        self.combination = plan.combinations[i]
        self.activation = plan.activations[i]

    def net_input(self, signals: Floats) -> float:
        terms = self.combination.term.on_arrays(self.weights, signals[self.senders])
        return self.bias + self.combination.joined(terms.tolist())

    def energy_lost(self, net: float, step: float) -> float:
        """When its signal alone moves by `step`, in answer to this net input."""
        return step * (net + self.own_weight * step / 2)


def settle(network: Snapshot, start: Floats, order: list[list[int]], rounds: int) -> Course:
    """Each list in `order` is updated at once, and a round takes each in turn."""
    units = {i: Unit(network, i) for group in order for i in group}
    states = [start]
    nets: list[float] = []
    energies = [_energy(network, start)]
    seen = {start.tobytes(): 0}  # the first round that ended in each state
    period = 0
    ending: Ending = "limit"
    for done in range(1, rounds + 1):
        if (len(states) + len(order)) * len(start) > MAX_NUMBERS:
            raise TooLargeError(
                f"the states would pass the limit of {MAX_NUMBERS:,} numbers in round {done}: "
                "ask for fewer rounds, or update more neurons at once"
            )
        moved = 0.0
        for group in order:
            old = states[-1]
            new = old.copy()
            found = [units[i].net_input(old) for i in group]
            for i, net in zip(group, found, strict=True):
                new[i] = units[i].activation.value.on_floats(net)
            change = float(abs(new - old).max())
            if not math.isfinite(change):
                raise DivergenceError(f"the signals overflowed in round {done}, and never settled")
            if len(group) == 1:  # only this neuron's part of the energy has changed
                (i,) = group
                energies.append(energies[-1] - units[i].energy_lost(found[0], new[i] - old[i]))
            else:
                energies.append(_energy(network, new))
            states.append(new)
            nets.append(found[0])
            moved = max(moved, change)
        if moved <= STILL:
            ending = "rest"
            break
        period = done - seen.setdefault(states[-1].tobytes(), done)
        if period > 0:
            ending = "cycle"
            break
    return Course(
        states=np.array(states),
        nets=nets,
        energies=np.array(energies) if _is_symmetric(network) else None,
        ending=ending,
        period=period,
    )
