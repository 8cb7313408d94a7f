"""How far a right implementation in float32 may stray from the exact result.

One fixed tolerance would either raise false alarms where terms cancel, or miss small faults
where they do not. So rounding errors are carried through the step, to first order.
"""

import numpy as np

from neurosim.arrays import Floats
from neurosim.formulas.formula import Formula
from neurosim.formulas.rules import Backprop, DeltaRule
from neurosim.mistakes.catalogue import EVERYWHERE, PLACES
from neurosim.mistakes.replay import Planted, wires_of
from neurosim.mistakes.runs import Run
from neurosim.testing.cases import Case
from neurosim.training.step import Step

U = 4 * 2.0**-24  # float32's rounding error, four times over for the order of operations
SATURATED = 15  # a net input past which the plain formulas lose all their digits
JUMP = 0.01  # a slope or a delta that moves by more within a rounding error is at a kink
SHAKES = 3


class Undecided(Exception):
    """Rounding could rightly decide the outcome, as it can at a kink."""


def allowance(case: Case) -> Floats:
    """The error allowed in each result."""
    task = case.task
    errors = [Errors(step, task.extremes) for step in case.steps]
    if task.kind == "forward":
        allowed = errors[0].of_outputs()
    else:
        off_g = [each.of_corrections() for each in errors]
        # Gradients too get a weight's rounding, since some are found as (old - new) / rate.
        own = sum(U * (abs(s.before.state.values) + abs(s.changes)) + 1e-9 for s in case.steps)
        rate = case.lesson.learning.rule.learning_rate
        allowed = own + rate * np.sum(off_g, axis=0)
        allowed += _spread(case, off_g) if task.kind == "training" else 0
    return np.asarray(allowed + task.tolerance * np.fmax(1, abs(case.expected)))


def _spread(case: Case, off_g: list[Floats]) -> Floats:
    """Later updates can magnify an error, and Adam can magnify it a great deal. So the run is
    repeated with every correction out by its whole error, in directions chosen at random."""
    random, spread = np.random.default_rng(0), np.zeros(len(case.expected))

    def shaken(run: Run, _: None, g: Floats) -> Floats:
        run.weights = run.weights * (1 + U * random.choice([-1, 1], len(g)))
        return np.asarray(g + off_g[run.updates] * random.choice([-1, 1], len(g)))

    if case.net.outputs[0].activation.levels:  # a shake would move it off its threshold
        return spread
    for _ in range(SHAKES):
        run = Run(case.lesson, [Planted({"g": shaken}, PLACES[EVERYWHERE])])
        run.train()
        spread = np.fmax(spread, abs(run.weights - case.expected))
    sizes = np.array([abs(step.corrections) for step in case.steps])
    is_doubtful = (sizes < 30 * np.array(off_g)) & ~run.frozen
    if not isinstance(case.task.chosen_rule, Backprop | DeltaRule) and is_doubtful.any():
        raise Undecided  # Adam, say, moves a whole step for a gradient that is only rounding
    return np.asarray(4 * spread + spread.max())


class Errors:
    """Each `off` is how far a neuron's quantity may be from the engine's."""

    def __init__(self, step: Step, may_saturate: bool) -> None:
        self.step, self.plan, self.wires = step, step.before.plan, wires_of(step.before.plan)
        self.w = abs(step.before.state.values).tolist()
        self.net, self.y, self.delta = (
            [values[name] or 0.0 for name in self.plan.names]
            for values in (step.net_input, step.output, step.delta)
        )
        self.off_net, self.off_y, self.slope, self.off_slope = np.zeros(
            (4, self.plan.size)
        ).tolist()
        self.is_on_a_kink = False
        for i in self.plan.computing:
            self._fire(i, may_saturate)
        for group in self.plan.joint_groups:
            for i in group:
                self.off_y[i] += abs(self.y[i]) * max(self.off_net[k] for k in group)

    def _fire(self, i: int, may_saturate: bool) -> None:
        activation, net, links = self.plan.activations[i], self.net[i], self.wires.incoming[i]
        off = U * self.w[self.wires.biases[i].parameter]
        for link in links:
            off += self.w[link.parameter] * (U * abs(self.y[link.sender]) + self.off_y[link.sender])
        self.off_net[i] = off
        if activation.levels:
            terms = [self.y[link.sender] for link in links]
            terms += [self.w[link.parameter] for link in (*links, self.wires.biases[i])]
            is_exact = all(term * 1024 % 1 == 0 for term in terms)  # then so is the sum: ties count
            if abs(abs(net) - (activation.dead_zone or 0)) <= off and not is_exact:
                raise Undecided
            return
        nearby = [self.y[i]]  # as under softmax, an output moves in proportion to itself
        if not activation.is_joint:
            nets = [net + side * (off + 1e-30) for side in (0, -1, 1)]
            nearby = [activation.slope.on_floats(n, activation.value.on_floats(n)) for n in nets]
        self.slope[i], jump = max(map(abs, nearby)), max(nearby) - min(nearby)
        self.is_on_a_kink |= not jump <= JUMP * max(1, self.slope[i])
        self.off_y[i] = self.slope[i] * off
        if not activation.is_piecewise_linear:
            if abs(net) > SATURATED and not may_saturate:
                raise Undecided
            self.off_y[i] += U * max(1, abs(self.y[i]))
            self.off_slope[i] = 2 * self.off_y[i] + jump + U * self.slope[i]

    def of_outputs(self) -> Floats:
        return np.array([self.off_y[i] for i in self.plan.outputs])

    def of_corrections(self) -> Floats:
        off_delta, delta = self._of_own_deltas(), [abs(each) for each in self.delta]
        if self.is_on_a_kink or not max(off_delta) <= JUMP * max(1, *delta):
            raise Undecided
        off_g = [0.0] * len(self.w)
        for i in reversed(self.plan.computing):
            for link in self.wires.outgoing[i]:
                w, k = self.w[link.parameter], link.receiver
                off_delta[i] += w * self.slope[i] * (off_delta[k] + U * delta[k])
                off_delta[i] += w * delta[k] * self.off_slope[i]
            off_g[self.wires.biases[i].parameter] += off_delta[i] + U * delta[i]
            for link in self.wires.incoming[i]:
                x, off_x = abs(self.y[link.sender]), self.off_y[link.sender]
                off_g[link.parameter] += off_delta[i] * x + delta[i] * (off_x + U * x)
        return np.asarray(np.array(off_g) / self.step.divisor)

    def _of_own_deltas(self) -> list[float]:
        plan, step, off_delta = self.plan, self.step, [0.0] * self.plan.size
        formulas = dict(
            zip(plan.outputs, step.learning.output_deltas(plan.output_kinds), strict=True)
        )
        for group in plan.outputs_by_step:
            if plan.names[group[0]] not in step.target:
                continue
            targets = [step.target[plan.names[i]] for i in group]
            slopes = [
                plan.activations[i].own_slope.on_floats(self.net[i], self.y[i]) for i in group
            ]
            values = np.array(
                [targets, *([row[i] for i in group] for row in (self.y, self.net)), slopes]
            )
            offs = [[row[i] for i in group] for row in (self.off_y, self.off_net, self.off_slope)]
            moves = _moves_by(formulas[group[0]], values, np.array([U * abs(values[0]), *offs]))
            for i, move in zip(group, moves.tolist(), strict=True):
                is_exact = plan.activations[i].levels  # t and y are
                off_delta[i] = 3 * U if is_exact else move + U * abs(self.delta[i])
        return off_delta


def _moves_by(formula: Formula, values: Floats, offs: Floats) -> Floats:
    """How far each output's result can move, when each argument is out by its own error."""
    count = values.shape[1]
    nudges = np.eye(values.size).reshape(-1, *values.shape) * offs  # one for each of the values
    moved = values + np.concatenate([nudges, -nudges, np.zeros((1, *values.shape))])
    with np.errstate(all="ignore"):
        results = formula.on_arrays(*moved.transpose(1, 0, 2)) + np.zeros((len(moved), count))
    return np.asarray(abs(results[:-1] - results[-1]).reshape(2, -1, count).max(axis=0).sum(axis=0))
