"""Learning pattern by pattern.

Each pattern's changes are made during the next one's forward pass, so that the weights are
read once rather than twice. One more pass at the end makes the last pattern's changes.
"""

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
from neurosim.engines.compiled.formulas import Partial
from neurosim.engines.compiled.job import Counts, Job, meets_goal, order_of
from neurosim.engines.compiled.layout import UNROLLED, N, Tables
from neurosim.engines.compiled.panels import Calls, Formed, Learner, Network, Packed, Row
from neurosim.engines.compiled.rules import Choices, Settings
from neurosim.engines.compiled.team import STOP, Team
from neurosim.engines.compiled.vectors import Array, Vector, added, any_lane, as_float, constant


class Stage(NamedTuple, Generic[N]):
    shares: N
    cuts: N  # where the list of the panels at which its shares start and stop begins


class Rule(NamedTuple):
    """The rule for this update, once all that is the same for every weight is worked out."""

    for_biases: Partial
    for_weights: Partial
    learner: Learner


def _sweep(
    panel: Formed, row: Row, before: Row, seen: Array, rule: Rule | None, masked: bool = False
) -> None:
    """Make a panel's changes from the pattern `before`, and sum its net inputs for `row`."""
    lanes, offsets = panel.lanes, panel.offsets
    if rule:
        pairs = zip(panel.receivers(rule.for_biases, before), offsets, strict=True)
        biases = [rule.learner.learn(each, panel.bias(offset), masked) for each, offset in pairs]
        receivers = panel.receivers(rule.for_weights, before)
    else:
        biases = [panel.load(panel.bias(offset)) for offset in offsets]

    # Four sums side by side, so that no addition waits for the one before.
    at_once = 1 if panel.is_sparse else UNROLLED // len(offsets)
    sums = [[Variable(bias) for bias in biases]]
    sums += [[Variable(constant(-0.0, lanes)) for _ in offsets] for _ in range(at_once - 1)]
    for first in loop(0, panel.panel.count, at_once):
        for n in range(at_once):
            sender = first + n
            x = panel.signal(row.y, sender)
            old_x = _signal_before(panel, before, sender, seen, x)
            for v, offset in enumerate(offsets):
                place = panel.weight(sender, offset)
                if rule:
                    weights = rule.learner.learn(receivers[v], place, masked, x=old_x)
                else:
                    weights = panel.load(place)
                sums[n][v].value += weights * x
    for v, offset in enumerate(offsets):
        row.net.store(panel.panel.at + offset, added([each[v].value for each in sums]))


def _signal_before(panel: Formed, before: Row, sender: Int, seen: Array, x: Vector) -> Vector:
    """Gathering is slow, so a sparse panel keeps what it has gathered for the next pattern."""
    if not panel.is_sparse:
        return panel.signal(before.y, sender)
    place = panel.panel.senders + sender * panel.lanes
    old_x = seen.load(place, panel.lanes)
    seen.store(place, x)
    return old_x


def _has_changes(choices: Choices, panel: Formed, before: Row, pending: Condition) -> Condition:
    if not choices.rests:
        return pending
    first, *others = (delta != 0.0 for delta in panel.deltas(before))
    for other in others:
        first |= other
    return any_lane(first)  # before the first pattern, the deltas are all 0


def _backward(choices: Choices, network: Network, row: Row) -> Vector:
    """Find every delta. Returns the pattern's error."""
    error = Variable(constant(0.0, network.lanes))
    for n in loop(0, network.sizes.panels):
        panel = network.panel(network.sizes.panels - 1 - n)
        network.find_deltas(panel, row)
        if choices.backpropagates:
            with when(panel.deep < panel.count):
                for formed in network.forms(panel):
                    deltas = formed.deltas(row)
                    for first in formed.tiles():
                        formed.send_back(row, first, deltas)
        for squares in network.squared_misses(panel, row):
            error.value += squares
    return error.value.total()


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
) -> None:
    """The last stage has one share, which also goes backward and takes the next pattern. The first
    pass does nothing else."""
    lanes, team = choices.lanes, Team(counters, me, threads)
    network = Network(lanes, tables, calls, packed.weights, rows)
    counts: Counts[Int] = job.counts.record(Counts)
    learner = Learner(lanes, packed, counts.packed, choices.memories)
    formula = Partial.start(choices.both, settings.both).given()
    total = counts.epochs * counts.rows

    done, last = Variable(whole(-1)), Variable(total)
    epoch, place = Variable(whole(-1)), Variable(counts.rows - 1)  # of the pattern in `row`
    with as_long_as(lambda: done.value <= last.value):
        row, before = network.row((done.value + 2) % 2), network.row((done.value + 3) % 2)
        this_update = formula.given(n=as_float(counts.steps + done.value))
        rule = Rule(
            for_biases=this_update.given(is_bias=constant(1), x=constant(1)).spread(lanes),
            for_weights=this_update.given(is_bias=constant(0)).spread(lanes),
            learner=learner,
        )
        ends_epoch = place.value + 1 == counts.rows
        next_epoch = choose(ends_epoch, epoch.value + 1, epoch.value)
        next_place = choose(ends_epoch, whole(0), place.value + 1)

        for s in loop(choose(done.value < 0, stage_count - 1, whole(0)), stage_count):
            stage: Stage[Int] = stages.record(Stage, s)
            for share in team.stage(stage.shares):
                start, stop = cuts[stage.cuts + share], cuts[stage.cuts + share + 1]
                for n in loop(start, choose(done.value < 0, start, stop)):
                    panel = network.panel(n)
                    for formed in network.forms(panel):
                        for changes in either(
                            _has_changes(choices, formed, before, done.value > 0)
                        ):
                            if not changes:
                                _sweep(formed, row, before, seen, rule=None)
                            elif not choices.keeps_zeros:
                                _sweep(formed, row, before, seen, rule, masked=True)
                            else:
                                for masked in either(packed.masked[n] != 0):
                                    _sweep(formed, row, before, seen, rule, masked)
                    network.fire(panel, row)

                with when((s == stage_count - 1) & (done.value < last.value)):
                    with when(done.value + 1 < total):
                        pattern = order_of(job, counts, next_epoch)[next_place]
                        network.take_inputs(before, job.inputs, pattern)
                        network.take_targets(before, job.targets, pattern)
                    with when(done.value >= 0):
                        job.errors.add(epoch.value, _backward(choices, network, row))
                        with when(ends_epoch), when(meets_goal(job, epoch.value)):
                            counters[STOP] = next_epoch

        with when(ends_epoch), when(team.peek(STOP) > 0):
            last.value = team.peek(STOP) * counts.rows
        done.value, epoch.value, place.value = done.value + 1, next_epoch, next_place
