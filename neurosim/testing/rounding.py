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

ROUNDING = 4 * 2.0**-24  # float32's error, four times over for the order of operations
SATURATED = 15  # a net input past which the plain formulas lose all their digits
JUMP = 0.01  # a slope or a delta that moves by more within a rounding error is at a kink
SHAKES = 3  # runs with errors put in
DOUBTFUL = 30  # times its own error, below which a correction may be only rounding
EXACT_GRAIN = 1024  # float32 adds and multiplies small multiples of 1/1024 exactly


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
        own = sum(map(_of_weights, case.steps))
        rate = case.lesson.learning.rule.learning_rate
        allowed = own + rate * np.sum(off_g, axis=0)
        if task.kind == "training":
            allowed += _spread(case, off_g)
    return np.asarray(allowed + task.tolerance * np.fmax(1, abs(case.expected)))


def _of_weights(step: Step) -> Floats:
    return ROUNDING * (abs(step.before.state.values) + abs(step.changes)) + 1e-9


def _spread(case: Case, off_g: list[Floats]) -> Floats:
    """Later updates can magnify an error, and Adam can magnify it a great deal. So the run is
    repeated with every correction out by its whole error, in directions chosen at random."""
    random = np.random.default_rng(0)
    spread = np.zeros(len(case.expected))

    def shaken(run: Run, g: Floats) -> Floats:
        run.weights = run.weights * (1 + ROUNDING * random.choice([-1, 1], len(g)))
        return np.asarray(g + off_g[run.updates] * random.choice([-1, 1], len(g)))

    if case.net.outputs[0].activation.levels:  # a shake would move it off its threshold
        return spread
    for _ in range(SHAKES):
        run = Run(case.lesson, [Planted({"g": shaken}, PLACES[EVERYWHERE])])
        run.train()
        spread = np.fmax(spread, abs(run.weights - case.expected))
    sizes = np.array([abs(step.corrections) for step in case.steps])
    is_doubtful = (sizes < DOUBTFUL * np.array(off_g)) & ~run.frozen
    if not isinstance(case.task.chosen_rule, Backprop | DeltaRule) and is_doubtful.any():
        raise Undecided  # Adam, say, moves a whole step for a gradient that is only rounding
    return np.asarray(4 * spread + spread.max())


class Errors:
    """Each `off` is how far a neuron's quantity may be from the engine's."""

    def __init__(self, step: Step, may_saturate: bool) -> None:
        self.step = step
        self.plan = step.before.plan
        self.wires = wires_of(self.plan)
        self.w = abs(step.before.state.values).tolist()
        self.net = [step.net_input[name] or 0.0 for name in self.plan.names]
        self.y = [step.output[name] or 0.0 for name in self.plan.names]
        self.delta = [step.delta[name] or 0.0 for name in self.plan.names]
        self.slope = [0.0] * self.plan.size  # at its steepest, within the net input's error
        self.off_net = [0.0] * self.plan.size
        self.off_y = [0.0] * self.plan.size
        self.off_slope = [0.0] * self.plan.size
        self.is_on_a_kink = False
        for i in self.plan.computing:
            self._fire(i, may_saturate)
        for group in self.plan.joint_groups:
            for i in group:
                self.off_y[i] += abs(self.y[i]) * max(self.off_net[k] for k in group)

    def _fire(self, i: int, may_saturate: bool) -> None:
        activation = self.plan.activations[i]
        net = self.net[i]
        off = ROUNDING * self.w[self.wires.biases[i].parameter]
        for link in self.wires.incoming[i]:
            off_x = ROUNDING * abs(self.y[link.sender]) + self.off_y[link.sender]
            off += self.w[link.parameter] * off_x
        self.off_net[i] = off
        if activation.levels:
            is_near_a_threshold = abs(abs(net) - (activation.dead_zone or 0)) <= off
            if is_near_a_threshold and not self._sums_exactly(i):
                raise Undecided
            return
        if activation.is_joint:  # as under softmax, an output moves in proportion to itself
            nearby = [self.y[i]]
        else:
            nets = [net + side * (off + 1e-30) for side in (0, -1, 1)]  # even 0 has two sides
            nearby = [activation.slope.on_floats(n, activation.value.on_floats(n)) for n in nets]
        self.slope[i] = max(map(abs, nearby))
        jump = max(nearby) - min(nearby)
        is_smooth = jump <= JUMP * max(1, self.slope[i])
        if not is_smooth:
            self.is_on_a_kink = True
        self.off_y[i] = self.slope[i] * off
        if not activation.is_piecewise_linear:
            if abs(net) > SATURATED and not may_saturate:
                raise Undecided
            self.off_y[i] += ROUNDING * max(1, abs(self.y[i]))
            self.off_slope[i] = 2 * self.off_y[i] + jump + ROUNDING * self.slope[i]

    def _sums_exactly(self, i: int) -> bool:
        links = self.wires.incoming[i]
        terms = [self.y[link.sender] for link in links]
        terms += [self.w[link.parameter] for link in (*links, self.wires.biases[i])]
        return all(term * EXACT_GRAIN % 1 == 0 for term in terms)

    def of_outputs(self) -> Floats:
        return np.array([self.off_y[i] for i in self.plan.outputs])

    def of_corrections(self) -> Floats:
        off_delta = self._of_own_deltas()
        delta = [abs(each) for each in self.delta]
        if self.is_on_a_kink or not max(off_delta) <= JUMP * max(1, *delta):
            raise Undecided
        off_g = [0.0] * len(self.w)
        for i in reversed(self.plan.computing):
            for link in self.wires.outgoing[i]:
                w = self.w[link.parameter]
                k = link.receiver
                off_delta[i] += w * self.slope[i] * (off_delta[k] + ROUNDING * delta[k])
                off_delta[i] += w * delta[k] * self.off_slope[i]
            off_g[self.wires.biases[i].parameter] += off_delta[i] + ROUNDING * delta[i]
            for link in self.wires.incoming[i]:
                x = abs(self.y[link.sender])
                off_x = self.off_y[link.sender]
                off_g[link.parameter] += off_delta[i] * x + delta[i] * (off_x + ROUNDING * x)
        return np.asarray(np.array(off_g) / self.step.divisor)

    def _of_own_deltas(self) -> list[float]:
        """Of what each output's delta has from its own target."""
        plan = self.plan
        formulas = self.step.learning.output_deltas(plan.output_kinds)
        off_delta = [0.0] * plan.size
        for group in plan.outputs_by_step:
            if plan.names[group[0]] not in self.step.target:
                continue
            values = []
            offs = []
            for i in group:
                t = self.step.target[plan.names[i]]
                slope = plan.activations[i].own_slope.on_floats(self.net[i], self.y[i])
                values.append([t, self.y[i], self.net[i], slope])
                offs.append([ROUNDING * abs(t), self.off_y[i], self.off_net[i], self.off_slope[i]])
            formula = formulas[plan.outputs.index(group[0])]
            moves = _moves_by(formula, np.array(values).T, np.array(offs).T)
            for i, move in zip(group, moves.tolist(), strict=True):
                is_exact = plan.activations[i].levels  # t and y are
                off_delta[i] = 3 * ROUNDING if is_exact else move + ROUNDING * abs(self.delta[i])
        return off_delta


def _moves_by(formula: Formula, values: Floats, offs: Floats) -> Floats:
    """How far each output's result can move, when each argument is out by its own error. The arrays
    have a row for each argument, and a column for each output."""
    count = values.shape[1]
    nudges = np.eye(values.size).reshape(-1, *values.shape) * offs  # one for each of the values
    moved = values + np.concatenate([nudges, -nudges, np.zeros((1, *values.shape))])
    with np.errstate(all="ignore"):
        results = formula.on_arrays(*moved.transpose(1, 0, 2)) + np.zeros((len(moved), count))
    up, down = abs(results[:-1] - results[-1]).reshape(2, -1, count)  # the last was not moved
    return np.asarray(np.maximum(up, down).sum(axis=0))
