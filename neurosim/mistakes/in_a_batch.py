"""Mistakes that only show when a step has several patterns."""

from collections.abc import Callable
from statistics import fmean

from neurosim.mistakes.mistake import Hooks, Mistake, all_changes, scaled
from neurosim.mistakes.replay import Replay, neuron_of
from neurosim.mistakes.runs import Run
from neurosim.model.plan import Link

FIRST = 0
LAST = -1


def _one_pattern(which: int, *, divides: bool) -> list[Hooks]:
    """Each change is made up from the first or the last pattern alone."""

    def hook(replay: Replay, place: int | Link, change: float) -> float:
        i = neuron_of(place)
        if i != replay.copies(i)[which]:
            return 0.0
        return change if divides else change * replay.divisor

    return [all_changes(hook), {"bias_change": hook}]


def _mean_own_delta(replay: Replay, i: int, delta: float) -> float:
    deltas = []
    for k in replay.copies(i):
        slope = replay.slope(k, replay.net[k], replay.y[k])
        deltas.append(replay.own_delta(k, slope))
    return fmean(deltas)


def _row_by_row(run: Run, batches: list[range]) -> list[list[int]]:
    return [[row] for batch in batches for row in batch]


def _mean_delta_times(signal: Callable[[list[float]], float]) -> Hooks:
    def hook(replay: Replay, link: Link, g: float) -> float:
        delta = fmean(replay.delta[i] for i in replay.copies(link.receiver))
        return delta * signal([replay.y[i] for i in replay.copies(link.sender)])

    return {"correction": hook}


def _divided_by(count: Callable[[Replay, int], int]) -> list[Hooks]:
    """In place of the number of patterns."""

    def hook(replay: Replay, place: int | Link, change: float) -> float:
        return change * replay.divisor / count(replay, neuron_of(place))

    return [all_changes(hook), {"weight_change": hook}]


IN_A_BATCH = {
    "softmax_over_batch": Mistake(
        "Softmax is normalised over the whole batch, or along the wrong axis",
        "Each pattern's outputs must add up to 1: give the sum an axis, and keepdims=True.",
        [
            {"together": lambda replay, i, _: replay.plan.outputs},
            {"together": lambda replay, i, _: replay.copies(i)},
        ],
        local=False,
    ),
    "divided_twice": Mistake(
        "The changes are divided by the size of the batch once too often",
        "For a mean divide once, in the deltas or in the update. For a sum, do not divide.",
        [
            *scaled(lambda replay: 1 / replay.rows),
            {"sent": lambda replay, _, delta: delta / replay.rows},
        ],
    ),
    "not_averaged": Mistake(
        "The batch's changes are added up, and not divided by the number of patterns",
        "Divide each of those changes by it.",
        scaled(lambda replay: replay.divisor),
    ),
    "wrong_batch_size": Mistake(
        "The changes are divided by the size of a layer, and not by the number of patterns",
        "Take that number from the other axis of the batch.",
        [
            *_divided_by(lambda replay, i: len(replay.layer(0))),
            *_divided_by(lambda replay, i: len(replay.layer(replay.plan.outputs[0]))),
            *_divided_by(lambda replay, i: len(replay.wires.incoming[i]) or 1),
            *_divided_by(lambda replay, i: len(replay.layer(i))),
        ],
        local=False,
    ),
    "mean_delta": Mistake(
        "The deltas are averaged over the batch before they are multiplied by the signals",
        "Multiply each pattern's delta by that pattern's own signal, and average the products.",
        [
            _mean_delta_times(lambda signals: signals[LAST]),
            _mean_delta_times(lambda signals: signals[FIRST]),
            _mean_delta_times(fmean),
            {"own_delta": _mean_own_delta},
        ],
    ),
    "one_pattern_only": Mistake(
        "Only one pattern of the batch counts",
        "Add up every pattern's gradient: use += in the loop, not =.",
        [
            *_one_pattern(LAST, divides=True),
            *_one_pattern(LAST, divides=False),
            *_one_pattern(FIRST, divides=True),
            *_one_pattern(FIRST, divides=False),
        ],
    ),
    "updated_within_batch": Mistake(
        "The weights are changed after each pattern of the batch",
        "Work out every pattern's gradient from the same weights, and then change them once.",
        [
            {"batches": _row_by_row},
            {"batches": _row_by_row, "divisor": lambda run, _: run.lesson.batch_size},
        ],
        local=False,
    ),
}
