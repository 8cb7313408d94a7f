"""What a learning kernel is asked to do."""

from typing import Generic, NamedTuple

from neurosim.engines.compiled.code import Condition, Int, choose, whole
from neurosim.engines.compiled.tables import A, N
from neurosim.engines.compiled.vectors import Array, Vector, any_lane, as_float


class Counts(NamedTuple, Generic[N]):
    epochs: N
    rows: N  # in each epoch
    order_step: N  # from one epoch's order to the next: `rows`, or 0 if they share one
    steps: N  # updates that the rule has already made
    packed: N  # how many packed weights there are
    batch: N
    mean: N  # whether a batch's corrections are averaged


class Job(NamedTuple, Generic[A]):
    counts: A
    inputs: A
    targets: A
    order: A
    goal: A  # one number: stop after an epoch whose error is below it
    errors: A  # by epoch: the result


def order_of(job: Job[Array], counts: Counts[Int], epoch: Int) -> Array:
    return job.order + epoch * counts.order_step


def scale_of(counts: Counts[Int], patterns: Int) -> Vector:
    """What the summed corrections of so many patterns are multiplied by."""
    return 1.0 / as_float(choose(counts.mean != 0, patterns, whole(1)))


def meets_goal(job: Job[Array], epoch: Int) -> Condition:
    return any_lane(job.errors.load(epoch) < job.goal.load(0))
