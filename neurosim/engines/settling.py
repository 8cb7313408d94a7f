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
    there = wired.receivers * plan.size + wired.senders  # which is already in order
    back = wired.senders * plan.size + wired.receivers
    order, weights = np.argsort(back), values[wired.parameters]
    mirrored = np.array_equal(there, back[order]) and np.allclose(weights, weights[order], 1e-12, 0)
    return mirrored and not plan.folded


def _energy(network: Snapshot, signals: Floats) -> float:
    """-1/2 sum of w s s - sum of b s. An input is held still, and so acts as a bias."""
    plan, values = network.plan, network.state.values
    wired = plan.connections
    halves = np.where(wired.senders < len(plan.inputs), 1.0, 0.5)
    pairs = halves * values[wired.parameters] * signals[wired.senders] * signals[wired.receivers]
    return 0.0 - float(pairs.sum() + values[plan.biases.parameters] @ signals)


class Unit:
    """A neuron that answers the present signals, whatever its connections' delays."""

    def __init__(self, network: Snapshot, i: int) -> None:
        plan, incoming = network.plan, network.plan.incoming(i)
        self.senders, self.weights = incoming.senders, network.state.values[incoming.parameters]
        self.bias, self.own_weight = (
            network.value(plan.biases[i]),
            self.weights[self.senders == i].sum(),
        )
        self.combination, self.activation = plan.combinations[i], plan.activations[i]

    def net_input(self, signals: Floats) -> float:
        terms = self.combination.term.on_arrays(self.weights, signals[self.senders])
        return self.bias + self.combination.joined(terms.tolist())


def settle(network: Snapshot, start: Floats, order: list[list[int]], rounds: int) -> Course:
    """Each list in `order` is updated at once, and a round takes each in turn."""
    units = {i: Unit(network, i) for group in order for i in group}
    states, nets, energies = [start], list[float](), [_energy(network, start)]
    seen, period = {start.tobytes(): 0}, 0
    ending: Ending = "limit"
    for done in range(1, rounds + 1):
        if (len(states) + len(order)) * len(start) > MAX_NUMBERS:
            raise TooLargeError(
                f"the states would pass the limit of {MAX_NUMBERS:,} numbers in round {done}: "
                "ask for fewer rounds, or update more neurons at once"
            )
        moved = 0.0
        for group in order:
            old, new = states[-1], states[-1].copy()
            found = [units[i].net_input(old) for i in group]
            new[group] = [
                units[i].activation.value.on_floats(net)
                for i, net in zip(group, found, strict=True)
            ]
            change = float(abs(new - old).max())
            if not math.isfinite(change):
                raise DivergenceError(f"the signals overflowed in round {done}, and never settled")
            if len(group) == 1:  # only this neuron's part of the energy has changed
                step = new[group[0]] - old[group[0]]
                energies.append(
                    energies[-1] - step * (found[0] + units[group[0]].own_weight * step / 2)
                )
            else:
                energies.append(_energy(network, new))
            states.append(new)
            nets.append(found[0])
            moved = max(moved, change)
        if moved <= STILL:
            ending = "rest"
            break
        if period := done - seen.setdefault(states[-1].tobytes(), done):
            ending = "cycle"
            break
    known = np.array(energies) if _is_symmetric(network) else None
    return Course(np.array(states), nets, known, ending, period)
