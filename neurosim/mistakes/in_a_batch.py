"""Mistakes that only show when a step has several patterns."""

from collections.abc import Callable
from statistics import fmean

from neurosim.mistakes.mistake import Hooks, Mistake, all_changes, scaled
from neurosim.mistakes.replay import Replay
from neurosim.model.plan import Link


def _one_pattern(which: int, divides: bool) -> list[Hooks]:
    """Each change is made up from the first or the last pattern alone."""

    def hook(r: Replay, place: int | Link, change: float) -> float:
        i = place.receiver if isinstance(place, Link) else place
        return change * (i == r.copies(i)[which]) * (1 if divides else r.divisor)

    return [all_changes(hook), {"bias_change": hook}]


def _mean_delta_times(signal: Callable[[list[float]], float]) -> Hooks:
    def hook(r: Replay, link: Link, g: float) -> float:
        delta = fmean(r.delta[i] for i in r.copies(link.receiver))
        return delta * signal([r.y[i] for i in r.copies(link.sender)])

    return {"correction": hook}


def _divided_by(count: Callable[[Replay, int], int]) -> list[Hooks]:
    """In place of the number of patterns."""

    def hook(r: Replay, place: int | Link, change: float) -> float:
        i = place.receiver if isinstance(place, Link) else place
        return change * r.divisor / count(r, i)

    return [all_changes(hook), {"weight_change": hook}]


IN_A_BATCH = {
    "softmax_over_batch": Mistake(
        "Softmax is normalised over the whole batch, or along the wrong axis",
        "Each pattern's outputs must add up to 1: give the sum an axis, and keepdims=True.",
        [
            {"together": lambda r, i, _: r.plan.outputs},
            {"together": lambda r, i, _: r.copies(i)},
        ],
        local=False,
    ),
    "divided_twice": Mistake(
        "The changes are divided by the size of the batch once too often",
        "For a mean divide once, in the deltas or in the update. For a sum, do not divide.",
        [*scaled(lambda r: 1 / r.rows), {"sent": lambda r, _, delta: delta / r.rows}],
    ),
    "not_averaged": Mistake(
        "The batch's changes are added up, and not divided by the number of patterns",
        "Divide the changes of the weights and of the biases by it.",
        scaled(lambda r: r.divisor),
    ),
    "wrong_batch_size": Mistake(
        "The changes are divided by the size of a layer, and not by the number of patterns",
        "Take that number from the other axis of the batch.",
        [
            *_divided_by(lambda r, i: len(r.layer(0))),
            *_divided_by(lambda r, i: len(r.layer(r.plan.outputs[0]))),
            *_divided_by(lambda r, i: len(r.wires.incoming[i]) or 1),
            *_divided_by(lambda r, i: len(r.layer(i))),
        ],
        local=False,
    ),
    "mean_delta": Mistake(
        "The deltas are averaged over the batch before they are multiplied by the signals",
        "Multiply each pattern's delta by that pattern's own signal, and average the products.",
        [
            _mean_delta_times(lambda signals: signals[-1]),
            _mean_delta_times(lambda signals: signals[0]),
            _mean_delta_times(fmean),
            {
                "own_delta": lambda r, i, _: fmean(
                    r.own_delta(k, r.slope(k, r.net[k], r.y[k])) for k in r.copies(i)
                )
            },
        ],
    ),
    "one_pattern_only": Mistake(
        "Only one pattern of the batch counts",
        "Add up every pattern's gradient: use += in the loop, not =.",
        [form for n in (-1, 0) for divides in (True, False) for form in _one_pattern(n, divides)],
    ),
    "updated_within_batch": Mistake(
        "The weights are changed after each pattern of the batch",
        "Work out every pattern's gradient from the same weights, and then change them once.",
        [
            {"batches": lambda run, _, batches: [[n] for rows in batches for n in rows]},
            {
                "batches": lambda run, _, batches: [[n] for rows in batches for n in rows],
                "divisor": lambda run, _, one: len(run.lesson.batches[0]),
            },
        ],
        local=False,
    ),
}
