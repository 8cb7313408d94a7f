"""The words and figures of a fit's report."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim import checks
from neurosim.arrays import Floats
from neurosim.formulas.activations import find
from neurosim.formulas.rule import Rule
from neurosim.model.coding import Label
from neurosim.network import Network
from neurosim.tables.building import Shape
from neurosim.tables.problem import Problem
from neurosim.tables.variables import Variable, cells_of
from neurosim.training.history import History

MOST_CONFUSED = 30  # classes that a confusion table has room for
TRUSTED, TRUSTED_OF_A_CLASS = 50, 5  # held-out rows


def choice(best: Shape, shapes: list[Shape]) -> str:
    others = checks.listing([_described(shape) for shape in shapes if shape is not best])
    return f"{_described(best)} (over {others})" if len(shapes) > 1 else _described(best)


def _described(shape: Shape) -> str:
    if not shape.hidden:
        return "no hidden layer"
    return f"{'-'.join(map(str, shape.hidden))} {find(shape.activation)} neurons"


def _listing(variables: list[Variable], kinds: str) -> str:
    names = [
        f"{each.name} ({len(each.labels)} {kinds})" if each.labels else each.name
        for each in variables
    ]
    return checks.listing(names)


def summary(problem: Problem, net: Network, rule: Rule, history: History) -> list[str]:
    sizes = "-".join(str(len(layer)) for layer in net.snapshot().plan.layers)
    lines = [
        f"Inputs: {_listing(problem.inputs, 'categories')}.",
        f"Target: {_listing(problem.targets, 'classes')}.",
        f"Trained a {sizes} network on {checks.count(len(problem.training), 'row')} for "
        f"{checks.count(history.epochs, 'epoch')} of {type(rule).__name__}, "
        f"on the {history.engine} engine.",
    ]
    if history.problem:
        lines.append(f"But {history.problem}")
    return lines


@dataclass
class Judgement:
    lines: list[str]
    scores: dict[str, float] = field(default_factory=dict)
    baselines: dict[str, float] = field(default_factory=dict)


def judge(problem: Problem, net: Network) -> Judgement:
    is_held_out = len(problem.held_out) > 0
    if is_held_out:
        rows = problem.held_out
        heading = f"On the {checks.count(len(rows), 'held-out row')}:"
    else:
        rows = problem.training
        heading = f"On the {checks.count(len(rows), 'training row')} (none was held out):"
    found = Judgement([heading])
    answers = net.predict(cells_of(problem.inputs, rows))
    for target, answer in zip(problem.targets, answers.T, strict=True):
        truth = target.values(rows)
        learnt = target.numbers[problem.training]
        if target.labels:
            commonest = target.labels[np.bincount(learnt.astype(int)).argmax()]
            score = float(np.mean(answer == truth))
            baseline = float(np.mean(truth == commonest))
            words = f"accuracy {score:.1%} (always guessing {commonest} gives {baseline:.1%})"
        else:
            score = _root_mean_square(answer.astype(float) - truth)
            mean = (learnt / len(learnt)).sum()  # divided first, so that it cannot overflow
            baseline = _root_mean_square(truth - mean)
            words = (
                f"root-mean-square error {score:,.6g} "
                f"(always guessing the mean gives {baseline:,.6g})"
            )
        found.scores[target.name] = score
        found.baselines[target.name] = baseline
        found.lines.append(f"  {target.name}: {words}")
        if target.labels and len(problem.targets) == 1 and len(target.labels) <= MOST_CONFUSED:
            found.lines += ["", *_confusion(target.labels, truth, answer)]
    if is_held_out and (doubt := _doubt(problem)):
        found.lines += ["", doubt]
    return found


def _doubt(problem: Problem) -> str | None:
    rows = len(problem.held_out)
    if rows < TRUSTED:
        return "That is too few rows to trust: another seed may give quite another score."
    for target in problem.targets:
        counts = Counter(target.values(problem.held_out).tolist())
        rare = [label for label in target.labels or () if counts[label] < TRUSTED_OF_A_CLASS]
        if rare:
            return (
                f"Too few rows of {checks.listing(rare)} were held out to trust what this says of "
                f"{'them' if len(rare) > 1 else 'that class'}."
            )
    return None


def _root_mean_square(values: Floats) -> float:
    return float(np.hypot.reduce(values, initial=0) / math.sqrt(len(values)))


def _confusion(labels: list[Label], truth: NDArray[Any], answers: NDArray[Any]) -> list[str]:
    counts = Counter(zip(truth, answers, strict=True))
    rows = [["true \\ predicted", *map(str, labels)]]
    for true in labels:
        rows.append([str(true), *(str(counts[true, answer]) for answer in labels)])
    first_width, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = []
    for first, *others in rows:
        aligned = [cell.rjust(width) for cell, width in zip(others, widths, strict=True)]
        lines.append("  ".join(["", first.ljust(first_width), *aligned]))
    return lines
