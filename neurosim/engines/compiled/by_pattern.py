"""Learning pattern by pattern.

Each pattern's changes are made during the next one's forward pass, so that the weights are
read once rather than twice. One more pass at the end makes the last pattern's changes.

Tied weights cannot change until all their uses are known, so they are corrected as a batch of one.
So are the weights of folded panels.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Generic, NamedTuple

from neurosim.engines.compiled.code import (
    Condition,
    Int,
    Variable,
    as_long_as,
    choose,
    either,
    loop,
    when,
    whole,
)
from neurosim.engines.compiled.corrections import Corrector, Rows, Sums
from neurosim.engines.compiled.formulas import Partial
from neurosim.engines.compiled.job import Counts, Job, meets_goal, order_of
from neurosim.engines.compiled.panels import Calls, Folded, Formed, Learner, Network, Packed, Row
from neurosim.engines.compiled.rules import Choices, Settings
from neurosim.engines.compiled.tables import N, Tables
from neurosim.engines.compiled.team import STOP, Team
from neurosim.engines.compiled.vectors import Array, Vector, any_lane, as_float, constant


class Stage(NamedTuple, Generic[N]):
    shares: N
    cuts: N  # where the list of the panels at which its shares start and stop begins


class Update(NamedTuple):
    """The rule for one update, once all that is the same for every weight is worked out."""

    for_biases: Partial
    for_weights: Partial
    learner: Learner


class Sweep:
    """One pass over the weights. It makes the changes from the pattern `before`, and sums the net
    inputs for the pattern in `row`."""

    def __init__(
        self,
        choices: Choices,
        update: Update,
        row: Row,
        before: Row,
        seen: Array,
        is_first: Condition,
    ) -> None:
        self.choices = choices
        self.update = update
        self.row = row
        self.before = before
        self.seen = seen
        self.is_first = is_first

    def through(self, panel: Formed, is_masked: Condition) -> Vector:
        """Returns the first vector of net inputs. The loop over the weights is written for each
        case, so that it tests nothing."""
        choices = self.choices
        nets = Variable(constant(0.0, panel.lanes))
        own_deltas = panel.of_neurons(self.before.delta)
        deltas = panel.deltas(self.before) if choices.backpropagates else own_deltas
        for changes in either(self._has_changes(deltas)):
            if not changes:
                nets.value = self._sum(panel)
            elif not choices.keeps_zeros:
                nets.value = self._change_and_sum(panel, deltas, masked=True)
            else:
                for masked in either(is_masked):
                    nets.value = self._change_and_sum(panel, deltas, masked)
        return nets.value

    def _has_changes(self, deltas: list[Vector]) -> Condition:
        if not self.choices.rests:
            return ~self.is_first
        first, *others = (delta != 0.0 for delta in deltas)
        for other in others:
            first |= other
        return any_lane(first)  # before the first pattern, the deltas are all 0

    def _sum(self, panel: Formed) -> Vector:
        def weights(sender: Int) -> tuple[Vector, list[Vector]]:
            x, _ = self._signals(panel, sender)
            return x, panel.weights(sender)

        return panel.sum_up(self.row, panel.biases(), weights)

    def _change_and_sum(self, panel: Formed, deltas: list[Vector], masked: bool) -> Vector:
        learner = self.update.learner
        for_biases = panel.receivers(self.update.for_biases, self.before, deltas)
        for_weights = panel.receivers(self.update.for_weights, self.before, deltas)

        def changed_weights(sender: Int) -> tuple[Vector, list[Vector]]:
            x, old_x = self._signals(panel, sender)
            return x, [
                learner.learn(rule, panel.weight(sender, offset), masked, x=old_x)
                for rule, offset in zip(for_weights, panel.offsets, strict=True)
            ]

        pairs = zip(for_biases, panel.offsets, strict=True)
        biases = [learner.learn(rule, panel.bias(offset), masked) for rule, offset in pairs]
        return panel.sum_up(self.row, biases, changed_weights)

    def _signals(self, panel: Formed, sender: Int) -> tuple[Vector, Vector]:
        """For this pattern and the last. Gathering is slow, so what was gathered is kept."""
        x = panel.signal(self.row.y, sender)
        if not panel.is_sparse:
            return x, panel.signal(self.before.y, sender)
        place = panel.panel.senders + sender * panel.lanes
        old_x = self.seen.load(place, panel.lanes)
        self.seen.store(place, x)
        return x, old_x


def _backward(choices: Choices, network: Network, row: Row, ties: bool) -> Vector:
    """Find every delta. Returns the pattern's error."""
    error = Variable(constant(0.0, network.lanes))
    for n in loop(0, network.sizes.panels):
        panel = network.panel(network.sizes.panels - 1 - n)
        if choices.backpropagates:
            with when(panel.deep < panel.fan_in):
                for formed in network.forms(panel):
                    deltas = formed.deltas(row)
                    for first in formed.tiles():
                        formed.send_back(row, first, deltas)
            if ties:
                with when(panel.tied != 0):
                    for formed in network.forms(panel):
                        formed.keep_deltas(row)
        for squares in network.squared_misses(panel, row):
            error.value += squares
    return error.value.total()


def _whether_tied(panel: Formed, may_be: bool) -> Iterable[bool]:
    """The cases to write code for."""
    if isinstance(panel, Folded):
        return [True]
    if not may_be:
        return [False]
    return either(panel.panel.tied != 0)


def _forward(sweep: Sweep, network: Network, packed: Packed[Array], n: Int, ties: bool) -> None:
    """The nth panel fires. Unless its weights are tied, they are changed on the way."""
    panel = network.panel(n)
    nets = Variable(constant(0.0, network.lanes))
    for formed in network.forms(panel):
        for is_tied in _whether_tied(formed, may_be=ties):
            if is_tied:
                nets.value = formed.net_inputs(sweep.row)
            else:
                nets.value = sweep.through(formed, is_masked=packed.masked[n] != 0)
    network.fire(panel, sweep.row, nets.value)


def _update_ties(corrector: Corrector, r: Int, update: Int) -> None:
    """From row r alone, as a batch of one."""
    network = corrector.network
    for n in loop(0, network.sizes.panels):
        with when(network.panel(n).tied != 0):
            never = r < 0
            corrector.add_up(n, Rows(first=r, stop=None, resumes=never))
    scale = corrector.finish(constant(1.0))
    rule = corrector.rule_for(update)
    for n in loop(0, network.sizes.panels):
        with when(network.panel(n).tied != 0):
            corrector.update(n, rule, scale)


def learn(
    choices: Choices,
    tables: Tables[Array],
    calls: Calls[Array],
    packed: Packed[Array],
    settings: Settings[Array],
    job: Job[Array],
    rows: Array,
    seen: Array,
    stages: Array,
    stage_count: Int,
    cuts: Array,
    counters: Array,
    me: Int,
    threads: Int,
    sums: Sums[Array] | None = None,
) -> None:
    """The last stage has one share, which also goes backward and takes the next pattern. The first
    pass does nothing else. There are `sums` only if some weights are tied."""
    lanes = choices.lanes
    team = Team(counters, me, threads)
    network = Network(choices.style, tables, calls, packed.weights, rows)
    counts: Counts[Int] = job.counts.record(Counts)
    learner = Learner(lanes, packed, counts.packed, choices.memories)
    formula = Partial.start(choices.both, settings.both).given()
    corrector = None
    if sums is not None:
        corrector = Corrector(choices, network, packed, settings, sums, size=counts.packed)
    ties = corrector is not None
    total = counts.epochs * counts.rows

    done = Variable(whole(-1))  # how many patterns came before the one in `row`
    last = Variable(total)
    epoch = Variable(whole(-1))  # that pattern's epoch,
    place = Variable(counts.rows - 1)  # and its place in the epoch
    with as_long_as(lambda: done.value <= last.value):
        # The two rows take turns. Adding 2 keeps the first pass's -1 from the remainder.
        row = network.row((done.value + 2) % 2)
        before = network.row((done.value + 3) % 2)
        this_update = formula.given(n=as_float(counts.steps + done.value))
        update = Update(
            for_biases=this_update.given(is_bias=constant(1), x=constant(1)).spread(lanes),
            for_weights=this_update.given(is_bias=constant(0)).spread(lanes),
            learner=learner,
        )
        sweep = Sweep(choices, update, row=row, before=before, seen=seen, is_first=done.value == 0)
        ends_epoch = place.value + 1 == counts.rows
        next_epoch = choose(ends_epoch, epoch.value + 1, epoch.value)
        next_place = choose(ends_epoch, whole(0), place.value + 1)

        first_stage = choose(done.value < 0, stage_count - 1, whole(0))
        for s in loop(first_stage, stage_count):
            stage: Stage[Int] = stages.record(Stage, s)
            for share in team.stage(stage.shares):
                start, stop = cuts[stage.cuts + share], cuts[stage.cuts + share + 1]
                for n in loop(start, choose(done.value < 0, start, stop)):
                    _forward(sweep, network, packed, n, ties)

                with when((s == stage_count - 1) & (done.value < last.value)):
                    with when(done.value + 1 < total):
                        pattern = order_of(job, counts, next_epoch)[next_place]
                        network.take_inputs(before, job.inputs, pattern)
                        network.take_targets(before, job.targets, pattern)
                    with when(done.value >= 0):
                        error = _backward(choices, network, row, ties)
                        job.errors.add(epoch.value, error)
                        if corrector:
                            _update_ties(corrector, done.value % 2, counts.steps + done.value + 1)
                        with when(ends_epoch), when(meets_goal(job, epoch.value)):
                            counters[STOP] = next_epoch

        with when(ends_epoch), when(team.peek(STOP) > 0):
            last.value = team.peek(STOP) * counts.rows
        done.value += 1
        epoch.value = next_epoch
        place.value = next_place


def learn_with_ties(
    choices: Choices,
    tables: Tables[Array],
    calls: Calls[Array],
    packed: Packed[Array],
    settings: Settings[Array],
    sums: Sums[Array],
    *others: object,
) -> None:
    """A kernel of its own, so that a network without ties has less to compile."""
    with_sums: Callable[..., None] = partial(learn, sums=sums)
    with_sums(choices, tables, calls, packed, settings, *others)
