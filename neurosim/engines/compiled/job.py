"""What a learning kernel is asked to do."""

from typing import Generic, NamedTuple

from neurosim.engines.compiled.code import Condition, Int
from neurosim.engines.compiled.layout import A, N
from neurosim.engines.compiled.vectors import Array, any_lane


class Counts(NamedTuple, Generic[N]):
    epochs: N
    rows: N  # in each epoch
    order_step: N  # from one epoch's order to the next: `rows`, or 0 if they share one
    steps: N  # updates that the rule has already made
    packed: N  # how many packed weights there are
    batch: N
    mean: N


class Job(NamedTuple, Generic[A]):
    counts: A
    inputs: A
    targets: A
    order: A
    goal: A  # one number: stop after an epoch whose error is below it
    errors: A  # by epoch: the result


def order_of(job: Job[Array], counts: Counts[Int], epoch: Int) -> Array:
    return job.order + epoch * counts.order_step


def meets_goal(job: Job[Array], epoch: Int) -> Condition:
    return any_lane(job.errors.load(epoch) < job.goal.load(0))
