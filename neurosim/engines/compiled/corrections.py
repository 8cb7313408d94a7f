"""Adds up corrections over rows, and makes the update from them, for batches and sequences."""

from collections.abc import Iterator
from typing import Generic, NamedTuple

from neurosim.engines.compiled.code import Condition, Int, Variable, either, loop, when
from neurosim.engines.compiled.elementary import maximum
from neurosim.engines.compiled.formulas import Partial
from neurosim.engines.compiled.panels import Formed, Learner, Network, Packed, Row
from neurosim.engines.compiled.rules import Choices, Settings
from neurosim.engines.compiled.tables import A
from neurosim.engines.compiled.vectors import (
    Array,
    Vector,
    any_lane,
    as_float,
    constant,
    intrinsic,
    where,
)


class Sums(NamedTuple, Generic[A]):
    """The batch's corrections so far, and what it takes to finish them."""

    packed: A
    tie_starts: A  # how many ties there are, and then where the places of each start
    tie_places: A
    once: A  # all bits set at one place of each parameter that is free to change
    clip: A  # one number: the greatest length, or 0 for any


class Rows(NamedTuple):
    first: Int
    stop: Int | None  # None for just the first
    resumes: Condition  # earlier rows have begun the batch, so the sums do not start from 0


class Corrector:
    """The two halves of an update: `add_up` for every panel, and after `finish`, `update`."""

    def __init__(
        self,
        choices: Choices,
        network: Network,
        packed: Packed[Array],
        settings: Settings[Array],
        sums: Sums[Array],
        size: Int,
    ) -> None:
        self.choices = choices
        self.network = network
        self.packed = packed
        self.sums = sums
        self.size = size
        self.lanes = choices.lanes
        self.learner = Learner(self.lanes, packed, size, choices.memories)
        self.correction = Partial.start(choices.correction, settings.correction).given()
        self.change = Partial.start(choices.change, settings.change).given()

    def add_up(self, n: Int, rows: Rows) -> None:
        """For the run of panels that starts with the nth. It is a matrix product, done in tiles
        that fit the registers."""
        panel = self.network.panel(n)
        rows = rows._replace(resumes=rows.resumes | (panel.repeats != 0))
        with when(panel.run > 0):
            for formed in self.network.forms(panel):
                self._tile(formed, n, rows, first=None)
                for sender in loop(0, panel.fan_in, formed.tile_size):
                    self._tile(formed, n, rows, first=sender)

    def _uses(self, panel: Formed, n: Int, rows: Rows) -> Iterator[tuple[Formed, Row]]:
        """Each panel of the run, with each row."""
        for m in loop(n, n + panel.panel.run):
            user = self.network.formed(self.network.panel(m), panel.form)
            if rows.stop is None:
                yield user, self.network.row(rows.first)
            else:
                for r in loop(rows.first, rows.stop):
                    yield user, self.network.row(r)

    def _tile(self, panel: Formed, number: Int, rows: Rows, first: Int | None) -> None:
        """For some senders from the first or, with None, for the biases."""
        lanes = self.lanes
        sums = self.sums.packed
        if first is None:
            senders: list[Int | None] = [None]
            places = [[panel.bias(offset) for offset in panel.offsets]]
        else:
            numbers = [first + n for n in range(panel.tile_size)]
            senders = list(numbers)
            places = [[panel.weight(n, offset) for offset in panel.offsets] for n in numbers]
        correction = self.correction.given(is_bias=constant(first is None)).spread(lanes)
        totals = [[Variable(constant(0.0, lanes)) for _ in each] for each in places]
        for user, row in self._uses(panel, number, rows):
            receivers = user.receivers(correction, row, user.of_neurons(row.delta))
            for sender, its_places, its_totals in zip(senders, places, totals, strict=True):
                if sender is None:
                    x = constant(1)
                elif self.choices.backpropagates:
                    x = user.influence(row, sender)
                else:
                    x = user.signal(row.y, sender)
                for receiver, place, total in zip(receivers, its_places, its_totals, strict=True):
                    (g,) = receiver.given(x=x, w=panel.load(place)).results(lanes)
                    total.value += g
        for resumes in either(rows.resumes):
            for its_places, its_totals in zip(places, totals, strict=True):
                for place, total in zip(its_places, its_totals, strict=True):
                    if resumes:
                        sums.add(place, total.value)
                    else:
                        sums.store(place, total.value)

    def finish(self, scale: Vector) -> Vector:
        """A tied weight may have several packed copies. All get their sum, and so stay alike.

        Returns what to multiply the sums by: `scale`, or less if they are to be clipped.
        """
        sums = self.sums.packed
        starts = self.sums.tie_starts + 1
        places = self.sums.tie_places
        for tie in loop(0, self.sums.tie_starts[0]):
            total = Variable(constant(0.0))
            start, stop = starts[tie], starts[tie + 1]
            for n in loop(start, stop):
                total.value += sums.load(places[n])
            for n in loop(start, stop):
                sums.store(places[n], total.value)
        limit = self.sums.clip.load(0)
        factor = Variable(scale)
        with when(any_lane(limit > 0.0)):
            length = scale * self._length()
            factor.value = where(length > limit, scale * (limit / length), scale)
        return factor.value

    def _length(self) -> Vector:
        """In units of the largest, since the squares of gradients that explode would overflow."""
        lanes = self.lanes

        def counted(place: Int) -> Vector:
            return self.sums.packed.load(place, lanes).only(self.sums.once.load(place, lanes))

        largest = Variable(constant(1e-300, lanes))  # not 0, since it is divided by
        squares = Variable(constant(0.0, lanes))
        for place in loop(0, self.size, lanes):
            largest.value = maximum(largest.value, abs(counted(place)))
        unit = largest.value.across(maximum)
        inverse = 1.0 / unit
        for place in loop(0, self.size, lanes):
            size = counted(place) * inverse
            squares.value += size * size
        return unit * intrinsic("sqrt", squares.value.total())

    def rule_for(self, update: Int) -> Partial:
        return self.change.given(n=as_float(update))

    def update(self, n: Int, rule: Partial, scale: Vector) -> None:
        """Change the weights of the nth panel, if it has its own."""
        with when(self.network.panel(n).repeats == 0):
            self._update(n, rule, scale)

    def _update(self, n: Int, rule: Partial, scale: Vector) -> None:
        panel = self.network.panel(n)
        first_weight = panel.weights + panel.width
        end = first_weight + panel.fan_in * panel.width

        def change(start: Int, stop: Int, is_bias: bool) -> None:
            for_these = rule.given(is_bias=constant(is_bias)).spread(self.lanes)
            cases = either(self.packed.masked[n] != 0) if self.choices.keeps_zeros else [True]
            for masked in cases:
                for place in loop(start, stop, self.lanes):
                    g = self.sums.packed.load(place, self.lanes) * scale
                    self.learner.learn(for_these, place, masked, g=g)

        change(panel.weights, first_weight, is_bias=True)
        change(first_weight, end, is_bias=False)
