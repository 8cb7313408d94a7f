"""Mistakes that only show over several updates. `runs.py` names the points."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from neurosim.arrays import Floats
from neurosim.formulas.rule import Rule
from neurosim.mistakes.mistake import Hooks, Mistake
from neurosim.mistakes.runs import Memory, Run


def _forgotten(run: Run, memory: Memory) -> Memory:
    return {name: np.zeros_like(values) for name, values in memory.items()}


def _forgotten_each_epoch(run: Run, memory: Memory) -> Memory:
    return _forgotten(run, memory) if run.batch == 0 else memory


def _plain_biases(run: Run, change: Floats) -> Floats:
    return np.where(run.plan.is_bias, run.plain_change, change)


def _remembering(wrong: Callable[[Run, Floats], Floats]) -> Hooks:
    """Momentum keeps something else in place of the last change."""

    def hook(run: Run, memory: Memory) -> Memory:
        if "previous_change" not in memory:
            return memory
        return memory | {"previous_change": wrong(run, memory["previous_change"])}

    return {"kept": hook}


def _momentum_times_rate(run: Run, rule: Rule) -> Rule:
    rate = min(run.setting("learning_rate"), 1)  # so that it is still a momentum
    return run.with_settings(momentum=run.setting("momentum") * rate)


def _gradient_as_well(run: Run, change: Floats) -> Floats:
    return change + run.plain_change if run.setting("momentum") else change


def _betas_swapped(run: Run, rule: Rule) -> Rule:
    return run.with_settings(beta1=run.setting("beta2"), beta2=run.setting("beta1"))


def _is_adam(run: Run) -> bool:
    """A rule of the user's own may have Adam's settings and other memories."""
    return bool(run.setting("beta2")) and run.memory.keys() == {"mean", "mean_square"}


def _share_so_far(run: Run, beta: str) -> float:
    """What Adam divides a running mean by, since that started at 0."""
    return 1 - run.setting(beta) ** (run.updates + 1)


def _adam(
    *,
    corrects_mean: bool = True,
    corrects_square: bool = True,
    divisor: Callable[[Floats, float], Floats] = lambda square, epsilon: np.sqrt(square) + epsilon,
) -> Hooks:
    """Its change, worked out again from its new memory."""

    def hook(run: Run, change: Floats) -> Floats:
        if not _is_adam(run):
            return change
        mean = run.memory["mean"]
        square = run.memory["mean_square"]
        if corrects_mean:
            mean = mean / _share_so_far(run, "beta1")
        if corrects_square:
            square = square / _share_so_far(run, "beta2")
        return run.rule.learning_rate * mean / divisor(square, run.setting("epsilon"))

    return {"change": hook}


def _corrected_in_place(run: Run, memory: Memory) -> Memory:
    if not _is_adam(run):
        return memory
    return {
        "mean": memory["mean"] / _share_so_far(run, "beta1"),
        "mean_square": memory["mean_square"] / _share_so_far(run, "beta2"),
    }


def _counted_by_array(biases: Literal["with", "after", "last"], *, forwards: bool) -> Hooks:
    """The count goes up for each layer. Its biases are counted "with" its weights, "after" them,
    or "last", after all the weights."""

    def hook(run: Run, n: float) -> Floats:
        layers = run.layers()
        depth = layers.max()
        turn = layers if forwards else depth + 1 - layers  # within one update, from 1
        if biases == "after":
            turn = np.where(run.plan.is_bias, 2 * turn, 2 * turn - 1)
        elif biases == "last":
            turn = np.where(run.plan.is_bias, depth + turn, turn)
        turns = depth if biases == "with" else 2 * depth
        return np.asarray(np.maximum((n - 1) * turns + turn, 1))

    return {"n": hook}


def _only_full(run: Run, batches: list[range]) -> list[range]:
    return [batch for batch in batches if len(batch) == run.lesson.batch_size]


def _overlapping(run: Run, batches: list[range]) -> list[range]:
    size = len(batches[0])
    rows = len(run.lesson.inputs)
    return [range(start, min(start + size, rows)) for start in range(len(batches))]


IN_A_RUN = {
    "not_reset": Mistake(
        "The gradients are not reset, so each update adds to the one before",
        "Set them to zero at the start of every step.",
        [
            {"g": lambda run, g: g + run.g},
            {"g": lambda run, g: g + run.g if run.batch > 0 else g},
            {"g": lambda run, g: np.where(run.plan.is_bias, g + run.g, g)},
            {"g": lambda run, g: np.where(run.plan.is_bias, g, g + run.g)},
        ],
    ),
    "memory_reset": Mistake(
        "What the optimiser remembers, such as its velocity, is lost between updates or epochs",
        "Make it once, before the loops, and store its new value after each update.",
        [
            {"memory": _forgotten},
            {"memory": _forgotten_each_epoch},
            {"memory": _forgotten_each_epoch, "n": lambda run, _: run.batch + 1.0},
            {"memory": _forgotten, "n": lambda run, _: 1.0},
        ],
    ),
    "biases_without_memory": Mistake(
        "The biases are changed by plain descent, without the momentum or the optimiser",
        "Give each bias a memory of its own, and change it as the weights are changed.",
        [{"change": _plain_biases}],
    ),
    "momentum_of_gradient": Mistake(
        "The momentum remembers only the last gradient, and not the last change",
        "Store the whole change, with its own momentum term and the learning rate.",
        [_remembering(lambda run, _: run.plain_change), _remembering(lambda run, _: run.g)],
    ),
    "momentum_damped": Mistake(
        "The gradient is multiplied by 1 - momentum, as in a running mean",
        "The change is the learning rate times the gradient, plus momentum times the last change.",
        [{"g": lambda run, g: g * (1 - run.setting("momentum"))}],
    ),
    "momentum_sign": Mistake(
        "The last change enters the next with the wrong sign",
        "Add momentum times the last change, with the sign that it had.",
        [_remembering(lambda run, change: -change)],
    ),
    "momentum_misplaced": Mistake(
        "The momentum, or the learning rate, multiplies the wrong term",
        "The change is the learning rate times the gradient, plus momentum times the last change.",
        [
            {"rule": _momentum_times_rate},
            {"rule": lambda run, _: run.with_settings(momentum=1 - run.setting("momentum"))},
            {"g": lambda run, g: g * (run.setting("momentum") or 1)},
        ],
    ),
    "momentum_late": Mistake(
        "The weights move by the velocity from before it was updated",
        "Update the velocity first, and then add it to the weights.",
        [{"change": lambda run, change: run.old_memory.get("previous_change", change)}],
    ),
    "momentum_twice": Mistake(
        "The gradient is applied as well as the velocity, as in Nesterov's momentum",
        "Change each weight by the velocity alone.",
        [
            {"change": lambda run, change: run.setting("momentum") * change + run.plain_change},
            {"change": _gradient_as_well},
        ],
    ),
    "adam_uncorrected": Mistake(
        "Adam's running means are not corrected for starting at 0",
        "Divide the mean by 1 - beta1^n and the mean square by 1 - beta2^n.",
        [
            _adam(corrects_mean=False, corrects_square=False),
            _adam(corrects_mean=False),
            _adam(corrects_square=False),
        ],
    ),
    "adam_corrected_twice": Mistake(
        "Adam's corrected means are stored, so they are corrected again at each update",
        "Keep the uncorrected means, and use the corrected ones for this change only.",
        [{"kept": _corrected_in_place}],
    ),
    "adam_step_count": Mistake(
        "Adam's count of steps is wrong",
        "It is 1 at the first update, and goes up by one at each update, for all layers alike.",
        [
            {"n": lambda run, n: 1.0},
            {"n": lambda run, n: n + 1},
            {"n": lambda run, n: run.epoch + 1.0},
            {"n": lambda run, n: run.batch + 1.0},
            _counted_by_array("with", forwards=True),
            _counted_by_array("after", forwards=True),
            _counted_by_array("last", forwards=True),
            _counted_by_array("with", forwards=False),
            _counted_by_array("after", forwards=False),
            _counted_by_array("last", forwards=False),
        ],
    ),
    "adam_root": Mistake(
        "Adam's square root is missing, or has epsilon inside it",
        "Divide by sqrt(mean square) + epsilon.",
        [
            _adam(divisor=lambda square, epsilon: square + epsilon),
            _adam(divisor=lambda square, epsilon: np.sqrt(square + epsilon)),
        ],
    ),
    "adam_betas": Mistake(
        "Adam's beta1 and beta2 are mixed up",
        "beta1 is for the mean, and beta2 for the mean square.",
        [
            {"rule": _betas_swapped},
            {"rule": lambda run, _: run.with_settings(beta2=run.setting("beta1"))},
        ],
    ),
    "short_batch_dropped": Mistake(
        "The last batch is left out when it is short",
        "Let the loop reach the last row.",
        [{"batches": _only_full}],
    ),
    "short_batch_scaled": Mistake(
        "A batch's changes are divided by the usual size of a batch, or by all the rows",
        "Divide by the number of rows that the batch really has.",
        [
            {"divisor": lambda run, n: run.lesson.batch_size if run.lesson.averages else n},
            {"divisor": lambda run, n: len(run.lesson.inputs)},
        ],
    ),
    "batches_overlap": Mistake(
        "Each batch starts one row after the last, so they overlap",
        "Start batch k at k times the size of a batch.",
        [{"batches": _overlapping}],
    ),
    "loop_bounds": Mistake(
        "A loop runs once too few or too many times, over the epochs or over the rows",
        "Make every update of every epoch, and return after the loops.",
        [
            {"epochs": lambda run, epochs: epochs - 1},
            {"epochs": lambda run, epochs: epochs + 1},
            {"epochs": lambda run, epochs: 1},
            {"batches": lambda run, batches: batches[:-1]},
            {"batches": lambda run, batches: batches[1:]},
            {"batches": lambda run, batches: batches[-1:]},
            {"batches": lambda run, batches: batches[:1], "epochs": lambda run, epochs: 1},
        ],
    ),
}
