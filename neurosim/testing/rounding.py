"""How far a right implementation in float32 may stray from the exact result.

One fixed tolerance would either raise false alarms where terms cancel, or miss small faults
where they do not. So rounding errors are carried through the step, to first order.
"""

import numpy as np

from neurosim.model.losses import SQUARED
from neurosim.model.maths import Floats
from neurosim.testing.cases import Case, Kind

U = 4 * 2.0**-24  # float32's rounding error, four times over for the order of operations
KINKED = ("relu", "leaky_relu")
SATURATED = 12  # a net input past which the plain formulas lose all their digits


def allowance(case: Case, kind: Kind) -> Floats | None:
    """The error allowed in each result, or None if rounding could rightly decide the case."""
    step, plan, w = case.step, case.step.before.plan, abs(case.step.before.weights)
    net, y, delta = (
        np.array([values[name] for name in plan.names])
        for values in (step.net_input, step.output, step.delta)
    )
    signal, off_y = np.append(abs(y), 1), np.zeros(plan.size + 1)
    off_net, slope, off_slope = np.zeros((3, plan.size))
    for i in range(len(plan.inputs), plan.size):
        slots, activation = plan.incoming(i), plan.activations[i]
        senders = plan.senders[slots]
        off_net[i] = off = U * (w[i] + w[slots] @ signal[senders]) + w[slots] @ off_y[senders]
        slope[i] = abs(activation.slope(net[i], y[i]))
        if activation.levels:
            exact = (y[senders] * 1024 % 1 == 0).all()  # then so is the sum, and ties count
            if abs(abs(net[i]) - (activation.dead_zone or 0)) <= off and not exact:
                return None
        elif activation.name in (*KINKED, "linear"):
            if activation.name in KINKED and kind != "forward" and abs(net[i]) <= off:
                return None
            off_y[i] = off
        elif abs(net[i]) > SATURATED:
            return None
        else:
            off_y[i] = slope[i] * off + U * max(1, signal[i])
            nearby = [activation.derivative(net[i] + side * (off + U)) for side in (-1, 1)]
            off_slope[i] = 2 * off_y[i] + (0 if activation.built_in else np.ptp(nearby))
    outputs = plan.outputs
    if plan.softmax:
        off_y[outputs] += y[outputs] * off_net[outputs].max()
    if kind == "forward":
        return np.append(off_y[:-1], np.zeros(len(plan.wired)))

    off_delta, miss = np.zeros(plan.size), abs(case.target - y[outputs])
    off_delta[outputs] = off_y[outputs] + U * (abs(case.target) + miss)
    if case.rule.teaching.form == SQUARED:
        coupled = 2 * off_delta[outputs].sum() * plan.softmax
        off_delta[outputs] = (off_delta[outputs] + coupled) * slope[outputs]
        off_delta[outputs] += (miss + plan.softmax) * off_slope[outputs]
    for i in reversed(range(len(plan.inputs), plan.size)):
        later = plan.outgoing(i)
        receivers = plan.receivers[later]
        arriving = w[later] @ abs(delta[receivers])
        off_delta[i] += slope[i] * (w[later] @ off_delta[receivers] + U * arriving)
        off_delta[i] += arriving * off_slope[i]
    off_g = off_delta[plan.receivers] * signal[plan.senders]
    off_g += abs(delta[plan.receivers]) * (off_y + U * signal)[plan.senders]
    # Gradients too get a weight's rounding, since some are found as (old - new) / rate.
    return np.asarray(case.rule.learning_rate * off_g + U * (w + abs(step.changes)) + 1e-9)
