"""Exam variants: different questions on one network, with numbers that suit working by hand."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, overload

import numpy as np

from neurosim import checks
from neurosim.arrays import Floats
from neurosim.errors import InvalidTypeError, InvalidValueError
from neurosim.explain.document import FORMATS, Document
from neurosim.explain.marking import Marking
from neurosim.explain.question import check_size
from neurosim.explain.sections import Section
from neurosim.formulas.activation import Activation
from neurosim.formulas.learning import Learning, learning_of
from neurosim.formulas.rule import Rule
from neurosim.formulas.rules import Backprop, Perceptron
from neurosim.model.plan import Link, Plan
from neurosim.network import Network, wiring_of
from neurosim.notation.notation import NotationLike
from neurosim.system import FilePath, suffix_of
from neurosim.trace import Trace
from neurosim.training import suitability
from neurosim.training.step import Step, record

MAX_VARIANTS = 10_000
MAX_ROWS = 20
TRIES = 2_000  # for each variant
PATIENCE = 40  # tries, after which every number is drawn again
WEIGHTS = np.array([0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9])
INPUTS = (-2, -1, -0.5, 0.5, 1, 2)
INPUTS_OF_STEPS = (-1, 1, 2)
CLEAR = 0.05  # how far a net input keeps from a kink or a threshold
LEAST_SLOPE = 0.2  # of an activation's slope at its steepest
MOST_BEND = 0.02  # in that slope near the net input, again of its steepest
LEAST_CHANGE = 0.0005  # so that it shows in four places


@dataclass(frozen=True)
class Variant:
    """One question of an `Exam`.

    Attributes:
        number: Its place in the exam, from 1.
        network: The network, with the weights that the question gives.
        x: The input. A batch or a sequence has a row for each pattern or step.
        target: The target, laid out as `x` is, or None under a rule that takes none.
        trace: The step that is asked for, which is the question's key.
    """

    number: int
    network: Network
    x: Floats
    target: Floats | None
    trace: Trace

    def mark(self, *, places: int = 4, **answers: Any) -> Marking:
        """As `Trace.mark`, but holding the answers to the places that the question asked for."""
        return self.trace.mark(places=places, **answers)


class Exam(Sequence[Variant]):
    """Different questions on one step of learning, each with its key.

    Weights are tenths, and inputs halves. No neuron is saturated or near a kink, and every
    weight that learns moves far enough to show in four places. A variant depends on the seed and
    on its number, so asking for more of them leaves the earlier ones as they were.

    >>> exam = Exam((2, 2, 1), count=30, seed=2027)
    >>> exam[0].mark(output=exam[0].trace.output).slips
    []

    Args:
        shape: Layer sizes, or a network. Its wiring, labels, notation and frozen weights are kept.
        count: How many variants.
        seed: Another seed gives other variants.
        rule: By default `Backprop(0.5)`, or `Perceptron()` if the outputs are steps.
        rows: Patterns in a batch or, if the network has delays, steps in a sequence.
        notation: A preset's name or a `Notation`. By default, the network's.
        activation, output_activation: With layer sizes, as in `Network.layered`.
    """

    def __init__(
        self,
        shape: Network | Sequence[int],
        count: int,
        seed: int = 0,
        rule: Rule | None = None,
        *,
        rows: int | None = None,
        notation: NotationLike = None,
        **activations: Any,
    ) -> None:
        net = _network(shape, activations)
        if notation is not None:
            net.notation = notation
        plan = net.snapshot().plan
        check_size(plan)
        has_steps = any(each.levels for each in plan.output_activations)
        learning = learning_of(rule or (Perceptron() if has_steps else Backprop(0.5)))
        suitability.check_rule(net.snapshot(), learning)
        if rows is None:
            rows = 2 if plan.is_recurrent else 1
        rows = checks.whole(rows, "rows", low=1, high=MAX_ROWS)
        count = checks.whole(count, "count", low=1, high=MAX_VARIANTS)
        seed = checks.whole(seed, "seed")
        self._variants: list[Variant] = []
        seen: set[bytes] = set()
        for number in range(1, count + 1):
            draft = _Draft(net.copy(), learning, rows, np.random.default_rng([seed, number]))
            self._variants.append(draft.finish(number, seen))

    def __len__(self) -> int:
        return len(self._variants)

    @overload
    def __getitem__(self, which: int) -> Variant: ...

    @overload
    def __getitem__(self, which: slice) -> list[Variant]: ...

    def __getitem__(self, which: int | slice) -> Variant | list[Variant]:
        return self._variants[which]

    def __iter__(self) -> Iterator[Variant]:
        return iter(self._variants)

    def questions(self, path: FilePath | None = None, **options: Any) -> Document:
        """Each question on a new page, with blanks. The options are those of `Trace.handout`."""
        return self._document(path, answers=False, **options)

    def key(self, path: FilePath | None = None, **options: Any) -> Document:
        """Each question again, with its worked solution."""
        return self._document(path, answers=True, **options)

    def _document(
        self, path: FilePath | None, *, answers: bool, title: str = "", **options: Any
    ) -> Document:
        if path is not None:
            suffix_of(path, FORMATS)
        sections: list[Section] = []
        for variant in self:
            heading = f"{title}: variant {variant.number}" if title else f"Variant {variant.number}"
            if answers:
                heading += ", key"
            handout = variant.trace.handout(title=heading, answers=answers, **options)
            sections += [Section(heading, is_major=True), *handout.sections]
        document = Document(title or "Exam", sections, handout.digits)
        if path is not None:
            document.save(path)
        return document

    def __repr__(self) -> str:
        return f"Exam({checks.count(len(self), 'variant')} of {self[0].network})"


def _network(shape: Network | Sequence[int], activations: dict[str, Any]) -> Network:
    if unknown := activations.keys() - {"activation", "output_activation"}:
        raise InvalidTypeError(f"an exam has no option {min(unknown)!r}")
    if not isinstance(shape, Network):
        if not isinstance(shape, tuple | list):
            raise InvalidTypeError(
                f"give layer sizes such as (2, 2, 1), or a network, not {shape!r}"
            )
        return Network.layered(*shape, **activations, seed=0)
    if activations:
        raise InvalidValueError("a network has its own activations: give them with layer sizes")
    return shape.copy()


class _Draft:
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
