"""How far a right implementation in float32 may stray from the exact result.

One fixed tolerance would either raise false alarms where terms cancel, or miss small faults
where they do not. So rounding errors are carried through the step, to first order.
"""

import numpy as np

from neurosim.arrays import Floats
from neurosim.formulas.formula import Formula
from neurosim.model.plan import with_one
from neurosim.testing.cases import Case, Kind

U = 4 * 2.0**-24  # float32's rounding error, four times over for the order of operations
SATURATED = 12  # a net input past which the plain formulas lose all their digits
JUMP = 0.01  # a slope or a delta that moves by more within a rounding error is at a kink


def allowance(case: Case, kind: Kind) -> Floats | None:
    """The error allowed in each result, or None if rounding could rightly decide the case."""
    step, plan, w = case.step, case.step.before.plan, abs(case.step.before.state.values)
    net, y, delta = (
        np.array([values[name] or 0.0 for name in plan.names])
        for values in (step.net_input, step.output, step.delta)
    )
    signal, off_y = with_one(abs(y).tolist()), np.zeros(plan.size + 1)
    off_net, slope, off_slope = np.zeros((3, plan.size))
    for i in plan.computing:
        incoming, activation = plan.incoming(i), plan.activations[i]
        senders, weights = incoming.senders, w[incoming.parameters]
        bias = w[plan.biases.parameters[i]]
        off_net[i] = off = U * (bias + weights @ signal[senders]) + weights @ off_y[senders]
        if activation.levels:
            exact = (y[senders] * 1024 % 1 == 0).all()  # then so is the sum, and ties count
            if abs(abs(net[i]) - (activation.dead_zone or 0)) <= off and not exact:
                return None
            continue
        if activation.is_joint:
            nearby = [y[i]]  # as under softmax, an output moves in proportion to itself
        else:
            nearby = [activation.derivative(net[i] + side * (off + 1e-30)) for side in (0, -1, 1)]
        slope[i], jump = max(map(abs, nearby)), max(nearby) - min(nearby)
        if jump > JUMP * max(1, slope[i]) and kind != "forward":
            return None
        if activation.is_piecewise_linear:
            off_y[i] = slope[i] * off
        elif abs(net[i]) > SATURATED:
            return None
        else:
            off_y[i] = slope[i] * off + U * max(1, signal[i])
            off_slope[i] = 2 * off_y[i] + jump + U * slope[i]
    outputs = plan.outputs
    if plan.joint:
        off_y[outputs] += abs(y[outputs]) * off_net[outputs].max()
    if kind == "forward":
        return off_y[outputs]

    off_delta = np.zeros(plan.size)
    formulas = dict(zip(outputs, step.learning.output_deltas(plan.output_kinds), strict=True))
    for group in plan.outputs_by_step:
        if plan.names[group[0]] not in step.target:
            continue
        target = np.array([step.target[plan.names[i]] for i in group])
        own_slope = np.array([plan.activations[i].own_slope(net[i], y[i]) for i in group])
        values = [target, y[group], net[group], own_slope]
        offs = [U * abs(target), off_y[group], off_net[group], off_slope[group]]
        for k, i in enumerate(group):
            if plan.activations[i].levels:
                off_delta[i] = 3 * U  # t and y are exact
            else:
                off_delta[i] = _moves_by(formulas[i], values, offs, k) + U * abs(delta[i])
    if off_delta.max() > JUMP * max(1, abs(delta).max()):
        return None
    for i in reversed(plan.computing):
        later = plan.outgoing(i)
        weights = w[later.parameters]
        arriving = weights @ abs(delta[later.receivers])
        off_delta[i] += slope[i] * (weights @ off_delta[later.receivers] + U * arriving)
        off_delta[i] += arriving * off_slope[i]
    senders, receivers = plan.links.senders, plan.links.receivers
    off_g = off_delta[receivers] * signal[senders]
    off_g += abs(delta[receivers]) * (off_y + U * signal)[senders]
    # Gradients too get a weight's rounding, since some are found as (old - new) / rate.
    off_change = case.rule.learning_rate * plan.by_parameter(off_g)
    return np.asarray(off_change + U * (w + abs(step.changes)) + 1e-9)


def _moves_by(formula: Formula, values: list[Floats], offs: list[Floats], k: int) -> float:
    """How far output k's result can move, when each argument is out by its own error."""
    count, total = len(values[0]), 0.0
    middle = formula(*values)[k]
    nudges = np.concatenate([np.eye(count), -np.eye(count)])  # a row for each output and side
    for n, name in enumerate(formula.shape.arguments):
        if name in formula.uses:
            moved = formula(*values[:n], values[n] + nudges * offs[n], *values[n + 1 :])[:, k]
            total += abs(moved - middle).reshape(2, count).max(axis=0).sum()
    return total
