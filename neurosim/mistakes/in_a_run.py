"""Mistakes that only show over several updates. `runs.py` names the points."""

import numpy as np

from neurosim.arrays import Floats
from neurosim.mistakes.mistake import Hooks, Mistake
from neurosim.mistakes.runs import Memory, Run


def _forgotten(memory: Memory, where: object = True) -> Memory:
    return {name: np.where(np.array(where), 0.0, values) for name, values in memory.items()}


def _with(memory: Memory, name: str, values: Floats) -> Memory:
    return memory | {name: values} if name in memory else memory


def _adam(run: Run, right: Floats, first: int = 1, second: int = 1, root: str = "usual") -> Floats:
    """Its change from its new memory. `first` and `second` say whether each mean is corrected."""
    if not run.has("beta2"):
        return right
    n, epsilon = run.updates + 1, run.has("epsilon")
    mean = run.memory["mean"] / (1 - first * run.has("beta1") ** n)
    square = run.memory["mean_square"] / (1 - second * run.has("beta2") ** n)
    under = {"usual": np.sqrt(square), "none": square, "over": np.sqrt(square + epsilon) - epsilon}
    return np.asarray(run.rule.learning_rate * mean / (under[root] + epsilon))


def _corrected_in_place(run: Run, _: None, memory: Memory) -> Memory:
    if not run.has("beta2"):
        return memory
    shares = (1 - run.has(name) ** (run.updates + 1) for name in ("beta1", "beta2"))
    return {
        name: values / share for (name, values), share in zip(memory.items(), shares, strict=True)
    }


def _counted_by_array(forwards: bool, biases: str) -> Hooks:
    """The count goes up for each layer. Its biases are counted "with" its weights, "after" them,
    or after "all" the weights."""

    def hook(run: Run, _: None, n: float) -> Floats:
        layers, depth, is_bias = run.layers(), run.layers().max(), run.plan.is_bias
        place = layers if forwards else depth + 1 - layers
        place = {"with": place, "after": 2 * place - 1 + is_bias, "all": place + depth * is_bias}[
            biases
        ]
        return np.asarray(np.maximum((n - 1) * depth * (1 if biases == "with" else 2) + place, 1))

    return {"n": hook}


def _overlapping(run: Run, _: None, batches: list[range]) -> list[range]:
    size, rows = len(batches[0]), len(run.lesson.inputs)
    return [range(start, min(start + size, rows)) for start in range(len(batches))]


IN_A_RUN = {
    "not_reset": Mistake(
        "The gradients are not reset, so each update adds to the one before",
        "Set them to zero at the start of every step.",
        [
            {"g": lambda run, _, g: g + run.g},
            {"g": lambda run, _, g: g + run.g * (run.batch > 0)},
            {"g": lambda run, _, g: g + run.g * run.plan.is_bias},
            {"g": lambda run, _, g: g + run.g * ~run.plan.is_bias},
        ],
    ),
    "memory_reset": Mistake(
        "What the optimiser remembers, such as its velocity, is lost between updates or epochs",
        "Make it once, before the loops, and store its new value after each update.",
        [
            {"memory": lambda run, _, memory: _forgotten(memory)},
            {"memory": lambda run, _, memory: _forgotten(memory, run.batch == 0)},
            {
                "memory": lambda run, _, memory: _forgotten(memory, run.batch == 0),
                "n": lambda run, _, n: run.batch + 1.0,
            },
            {"memory": lambda run, _, memory: _forgotten(memory), "n": lambda run, _, n: 1.0},
        ],
    ),
    "biases_without_memory": Mistake(
        "The biases are changed by plain descent, without the momentum or the optimiser",
        "Give each bias a memory of its own, and change it as the weights are changed.",
        [
            {
                "change": lambda run, _, c: np.where(
                    run.plan.is_bias, run.rule.learning_rate * run.g, c
                )
            }
        ],
    ),
    "momentum_of_gradient": Mistake(
        "The momentum remembers only the last gradient, and not the last change",
        "Store the whole change, with its own momentum term and the learning rate.",
        [
            {"kept": lambda run, _, m: _with(m, "previous_change", run.rule.learning_rate * run.g)},
            {"kept": lambda run, _, m: _with(m, "previous_change", run.g)},
        ],
    ),
    "momentum_damped": Mistake(
        "The gradient is multiplied by 1 - momentum, as in a running mean",
        "The change is the learning rate times the gradient, plus momentum times the last change.",
        [{"g": lambda run, _, g: g * (1 - run.has("momentum"))}],
    ),
    "momentum_sign": Mistake(
        "The last change enters the next with the wrong sign",
        "Add momentum times the last change, with the sign that it had.",
        [{"kept": lambda run, _, m: _with(m, "previous_change", -m.get("previous_change", run.g))}],
    ),
    "momentum_misplaced": Mistake(
        "The momentum, or the learning rate, multiplies the wrong term",
        "The change is the learning rate times the gradient, plus momentum times the last change.",
        [
            {
                "rule": lambda run, *_: run.with_settings(
                    momentum=run.has("momentum") * min(run.has("learning_rate"), 1)
                )
            },
            {"rule": lambda run, *_: run.with_settings(momentum=1 - run.has("momentum"))},
            {"g": lambda run, _, g: g * (run.has("momentum") or 1)},
        ],
    ),
    "momentum_late": Mistake(
        "The weights move by the velocity from before it was updated",
        "Update the velocity first, and then add it to the weights.",
        [{"change": lambda run, _, c: run.old_memory.get("previous_change", c)}],
    ),
    "momentum_twice": Mistake(
        "The gradient is applied as well as the velocity, as in Nesterov's momentum",
        "Change each weight by the velocity alone.",
        [
            {"change": lambda run, _, c: run.has("momentum") * c + run.rule.learning_rate * run.g},
            {
                "change": lambda run, _, c: (
                    c + bool(run.has("momentum")) * run.rule.learning_rate * run.g
                )
            },
        ],
    ),
    "adam_uncorrected": Mistake(
        "Adam's running means are not corrected for starting at 0",
        "Divide the mean by 1 - beta1^n and the mean square by 1 - beta2^n.",
        [
            {"change": lambda run, _, c: _adam(run, c, first=0, second=0)},
            {"change": lambda run, _, c: _adam(run, c, first=0)},
            {"change": lambda run, _, c: _adam(run, c, second=0)},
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
            {"n": lambda run, _, n: 1.0},
            {"n": lambda run, _, n: n + 1},
            {"n": lambda run, _, n: run.epoch + 1.0},
            {"n": lambda run, _, n: run.batch + 1.0},
            *(_counted_by_array(f, b) for f in (True, False) for b in ("with", "after", "all")),
        ],
    ),
    "adam_root": Mistake(
        "Adam's square root is missing, or has epsilon inside it",
        "Divide by sqrt(mean square) + epsilon.",
        [
            {"change": lambda run, _, c: _adam(run, c, root="none")},
            {"change": lambda run, _, c: _adam(run, c, root="over")},
        ],
    ),
    "adam_betas": Mistake(
        "Adam's beta1 and beta2 are mixed up",
        "beta1 is for the mean, and beta2 for the mean square.",
        [
            {
                "rule": lambda run, *_: run.with_settings(
                    beta1=run.has("beta2"), beta2=run.has("beta1")
                )
            },
            {"rule": lambda run, *_: run.with_settings(beta2=run.has("beta1"))},
        ],
    ),
    "short_batch_dropped": Mistake(
        "The last batch is left out when it is short",
        "Let the loop reach the last row.",
        [
            {
                "batches": lambda run, _, each: [
                    b for b in each if len(b) == len(run.lesson.batches[0])
                ]
            }
        ],
    ),
    "short_batch_scaled": Mistake(
        "A batch's changes are divided by the usual size of a batch, or by all the rows",
        "Divide by the number of rows that the batch really has.",
        [
            {"divisor": lambda run, _, n: len(run.lesson.batches[0]) if run.lesson.averages else n},
            {"divisor": lambda run, _, n: len(run.lesson.inputs)},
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
            {"epochs": lambda run, _, epochs: epochs - 1},
            {"epochs": lambda run, _, epochs: epochs + 1},
            {"epochs": lambda run, _, epochs: 1},
            {"batches": lambda run, _, batches: batches[:-1]},
            {"batches": lambda run, _, batches: batches[1:]},
            {"batches": lambda run, _, batches: batches[-1:]},
            {"batches": lambda run, _, batches: batches[:1], "epochs": lambda run, _, epochs: 1},
        ],
    ),
}
