"""Ways to choose the weights from which training starts."""

import numpy as np
from numpy.random import Generator

from neurosim.model import checks
from neurosim.model.maths import Floats
from neurosim.model.plan import Plan
from neurosim.model.wiring import SMALL, Wiring


def small(plan: Plan, random: Generator) -> Floats:
    return random.uniform(-SMALL, SMALL, len(plan.senders))


def xavier(plan: Plan, random: Generator) -> Floats:
    """Uniform within sqrt(6 / (fan in + fan out)), with biases of 0."""
    senders, receivers = plan.senders[plan.size :], plan.receivers[plan.size :]
    limit = np.sqrt(6 / (np.diff(plan.starts)[receivers] + plan.fan_out[senders]))
    return np.append(np.zeros(plan.size), random.uniform(-limit, limit))


def he(plan: Plan, random: Generator) -> Floats:
    """Normal with variance 2 / fan in, with biases of 0."""
    fan_in = np.diff(plan.starts)[plan.receivers[plan.size :]]
    return np.append(np.zeros(plan.size), random.normal(0, np.sqrt(2 / fan_in)))


def nguyen_widrow(plan: Plan, random: Generator) -> Floats:
    """Each of p hidden neurons with n inputs gets weights of length beta = 0.7 p^(1/n)."""
    values = small(plan, random)
    for layer in plan.layers:
        hidden = [i for i in layer if plan.roles[i] == "hidden" and plan.incoming(i)]
        for i in hidden:
            weights = values[plan.starts[i] : plan.starts[i + 1]]
            beta = 0.7 * len(hidden) ** (1 / len(weights))
            weights *= beta / np.linalg.norm(weights)
            values[i] *= beta / SMALL
    return values


METHODS = {"small": small, "nguyen_widrow": nguyen_widrow, "xavier": xavier, "he": he}


def initialize(wiring: Wiring, method: str) -> None:
    values = METHODS[checks.choice(method, "init", METHODS)](wiring.plan, wiring.random)
    np.copyto(wiring.storage.weights, values, where=~wiring.storage.locked)
    wiring.storage.adopt(None)
