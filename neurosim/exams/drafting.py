"""Finds numbers for a question that suit working by hand."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from neurosim.arrays import Floats
from neurosim.errors import InvalidValueError
from neurosim.exams.variant import Variant
from neurosim.formulas.activation import Activation
from neurosim.formulas.learning import Learning
from neurosim.model.plan import Link, Plan
from neurosim.network import Network, wiring_of
from neurosim.trace import Trace
from neurosim.training.step import Step, record

TRIES = 2_000  # for each variant
PATIENCE = 40  # tries, after which every number is drawn again
WEIGHTS = np.array([0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9])
INPUTS = (-2, -1, -0.5, 0.5, 1, 2)
INPUTS_OF_STEPS = (-1, 1, 2)
CLEAR = 0.05  # how far a net input keeps from a kink or a threshold
LEAST_SLOPE = 0.2  # of an activation's slope at its steepest
MOST_BEND = 0.02  # in that slope near the net input, again of its steepest
LEAST_CHANGE = 0.0005  # so that it shows in four places


class Draft:
    """A question that is mended, a few numbers at a time, until nothing is wrong with it."""

    def __init__(
        self, net: Network, learning: Learning, rows: int, random: np.random.Generator
    ) -> None:
        self.net = net
        self.learning = learning
        self.rows = rows
        self.random = random
        self.plan, state = net.snapshot()
        self.state = state._replace(memory={}, steps=0, rule=None)
        self.start_again()

    def start_again(self) -> None:
        inputs = INPUTS_OF_STEPS if self.plan.output_activations[0].levels else INPUTS
        self.x = self.random.choice(inputs, (self.rows, len(self.plan.inputs))).astype(float)
        self.t = np.array([self._targets() for _ in range(self.rows)])
        self.draw(list(self.plan.links))

    def _targets(self) -> Floats:
        activations = self.plan.output_activations
        if not self.learning.needs_targets:
            return np.zeros(len(activations))
        if self.plan.joint:
            return np.asarray(np.eye(len(activations))[self.random.integers(len(activations))])
        return np.array([self.random.choice(_usual_targets(each)) for each in activations], float)

    def draw(self, links: Sequence[Link], larger: float = 0) -> None:
        """New values for those of these weights that learn, all `larger` by so much."""
        values = self.state.values.copy()
        parameters = [link.parameter for link in links if not self.state.frozen[link.parameter]]
        sizes = self.random.choice(WEIGHTS, len(parameters)) + larger
        values[parameters] = sizes.round(1) * self.random.choice([-1, 1], len(parameters))
        self.state = self.state._replace(values=values)

    def finish(self, number: int, seen: set[bytes]) -> Variant:
        """`seen` holds the numbers of the variants so far, and gets this one's."""
        trouble = "they have all been used"
        for attempt in range(1, TRIES):
            wiring_of(self.net).set_state(self.state)
            step = record(wiring_of(self.net), self.x, self.t, self.learning)
            if flaw := _flaw(step):
                trouble = flaw.trouble
                larger = self.random.choice([0, 0.5, 1])
                self.draw(flaw.links, larger if flaw.are_too_small else 0)
                if attempt % PATIENCE == 0:
                    self.start_again()
                continue
            numbers = np.append(self.x, self.state.values).tobytes()
            if numbers not in seen:
                seen.add(numbers)
                return self._variant(number, step)
            self.start_again()
        raise InvalidValueError(
            f"no friendly numbers were found for variant {number}, since {trouble}: ask for fewer "
            "variants, or use a shallower network or a larger learning rate"
        )

    def _variant(self, number: int, step: Step) -> Variant:
        is_a_table = self.plan.is_recurrent or self.rows > 1
        x = self.x if is_a_table else self.x[0]
        target = self.t if is_a_table else self.t[0]
        return Variant(
            number=number,
            network=self.net,
            x=x,
            target=target if self.learning.needs_targets else None,
            trace=Trace(step),
        )


def _usual_targets(activation: Activation) -> list[float]:
    if activation.levels:
        return [activation.levels[0], activation.levels[-1]]
    low, high = activation.bounds
    if np.isfinite([low, high]).all():
        return [low, high]
    return [each for each in (-1.0, 1.0, 2.0) if low <= each <= high] or [min(low, high, key=abs)]


class _Flaw(NamedTuple):
    """What is wrong with a question, and the weights to draw again."""

    trouble: str
    links: list[Link]
    are_too_small: bool = False


def _flaw(step: Step) -> _Flaw | None:
    plan = step.before.plan
    for i in plan.computing:
        if trouble := _trouble_at(step, plan, i):
            return _Flaw(f"{plan.names[i]} {trouble}", [plan.biases[i], *plan.incoming(i)])
    has_a_winner = any(each.levels and each.is_joint for each in plan.output_activations)
    if has_a_winner or not step.learning.needs_targets:  # then only some weights need change
        return None if step.changes.any() else _Flaw("no weight changes", list(plan.links))
    for link in plan.links[len(plan.inputs) :][::-1]:
        moves = min(abs(step.changes[link.parameter]), abs(step.corrections[link.parameter]))
        if moves < LEAST_CHANGE and not step.before.is_frozen(link) and _could_learn(plan, link):
            return _small_delta(plan, link.receiver, is_far_off=moves < LEAST_CHANGE / 10)
    return None


def _small_delta(plan: Plan, i: int, *, is_far_off: bool) -> _Flaw:
    """A neuron's delta grows with the weights through which it comes back."""
    trouble = f"a weight of {plan.names[i]} hardly changes"
    links = list(plan.outgoing(i))
    if is_far_off:
        links += [each for each in plan.connections if each.receiver > i]
    if links:
        return _Flaw(trouble, links, are_too_small=True)
    return _Flaw(trouble, [plan.biases[i]])


def _could_learn(plan: Plan, link: Link) -> bool:
    """A maximum sends its delta to one sender only."""
    receivers = [link.receiver, *plan.outgoing(link.receiver).receivers.tolist()]
    return all(plan.combinations[i].name != "max" for i in receivers)


def _trouble_at(step: Step, plan: Plan, i: int) -> str:
    """Why a neuron does not suit working by hand, or "" if it does."""
    name = plan.names[i]
    activation = plan.activations[i]
    net = step.net_input[name]
    y = step.output[name]
    if not plan.fan_in[i]:
        return ""
    if plan.combinations[i].name == "max" and plan.fan_in[i] > 1:
        *_, second, first = sorted(map(step.sent, plan.incoming(i)))
        if first - second < CLEAR:
            return "has two largest terms"
    if activation.is_joint and activation.levels:
        others = [step.net_input[plan.names[k]] for k in plan.outputs if k != i]
        return "ties with another" if min(abs(net - each) for each in others) < 1e-6 else ""
    if name in step.target and abs(step.target[name] - y) < 2 * CLEAR:
        return "is right already"
    if activation.is_joint:
        return "is saturated" if not 0.1 / len(plan.outputs) < y < 0.9 else ""
    near = np.array([net - CLEAR, net, net + CLEAR])
    if activation.levels:
        return "is on its threshold" if np.ptp(activation.function(near)) else ""
    below, slope, above = activation.derivative(near)
    steepest = np.nanmax(abs(activation.derivative(np.linspace(-1, 1, 9))))
    is_steep = abs(slope) >= LEAST_SLOPE * steepest
    is_a_ramp = activation.is_piecewise_linear and slope != 0
    if not (is_steep or is_a_ramp):
        return "is saturated"
    is_smooth = abs(below - 2 * slope + above) <= MOST_BEND * steepest
    return "" if is_smooth else "is on a kink"
