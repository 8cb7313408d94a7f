"""Ways to choose the weights from which training starts. Each gives a value for every link."""

import numpy as np
from numpy.random import Generator

from neurosim import checks
from neurosim.arrays import Floats
from neurosim.model.atomic import all_or_nothing
from neurosim.model.checkpoint import Checkpoint
from neurosim.model.plan import Plan
from neurosim.model.storage import State
from neurosim.model.wiring import SMALL, Wiring, reach


def auto(plan: Plan, random: Generator) -> Floats:
    """As `small`, but narrower for a neuron with many senders."""
    by_neuron = np.array([reach(fan_in) for fan_in in plan.fan_in.tolist()])
    limits = by_neuron[plan.links.receivers]
    return random.uniform(-limits, limits)


def small(plan: Plan, random: Generator) -> Floats:
    """Uniform within 0.5 of 0."""
    return random.uniform(-SMALL, SMALL, len(plan.links))


def _with_biases_of_zero(plan: Plan, weights: Floats) -> Floats:
    return np.concatenate([np.zeros(len(plan.biases)), weights])


def xavier(plan: Plan, random: Generator) -> Floats:
    """Uniform within sqrt(6 / (fan in + fan out))."""
    fans = plan.fan_in[plan.connections.receivers] + plan.fan_out[plan.connections.senders]
    limits = np.sqrt(6 / fans)
    return _with_biases_of_zero(plan, random.uniform(-limits, limits))


def he(plan: Plan, random: Generator) -> Floats:
    """Normal with variance 2 / fan in."""
    fan_in = plan.fan_in[plan.connections.receivers]
    return _with_biases_of_zero(plan, random.normal(0, np.sqrt(2 / fan_in)))


def nguyen_widrow(plan: Plan, random: Generator) -> Floats:
    """Each of p hidden neurons with n inputs gets weights of length beta = 0.7 p^(1/n)."""
    values = small(plan, random)
    biases, weights = plan.split(values)
    for layer in plan.layers:
        hidden = [i for i in layer if plan.roles[i] == "hidden" and plan.fan_in[i]]
        for i in hidden:
            incoming = weights[plan.starts[i] : plan.starts[i + 1]]
            beta = 0.7 * len(hidden) ** (1 / len(incoming))
            incoming *= beta / np.linalg.norm(incoming)
            biases[i] *= beta / SMALL
    return values


METHODS = {each.__name__: each for each in (auto, small, nguyen_widrow, xavier, he)}


def initialize(wiring: Wiring, name: str) -> None:
    """Draw all that is not frozen anew, and forget what the last rule remembered."""
    method = METHODS[checks.choice(name, "init", METHODS)]
    plan, before = wiring.snapshot()

    def draw() -> None:
        values = np.empty(plan.parameter_count)
        values[plan.links.parameters] = method(plan, wiring.random)
        values = np.where(before.frozen, before.values, values)
        wiring.set_state(State(values, before.frozen, memory={}, steps=0, rule=None))

    all_or_nothing(draw, Checkpoint(wiring, with_random=True).restore)
