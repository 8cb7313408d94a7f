"""The words and figures of a fit's report."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim import checks
from neurosim.arrays import Ints
from neurosim.network import Network
from neurosim.tables.design import Variable
from neurosim.training.history import History

MOST_CONFUSED = 30  # classes that a confusion table has room for


def summary(
    inputs: list[Variable], targets: list[Variable], net: Network, history: History, rows: int
) -> list[str]:
    def described(variables: list[Variable], kinds: str) -> str:
        return checks.listing(
            [v.name + (f" ({len(v.labels)} {kinds})" if v.labels else "") for v in variables]
        )

    sizes = "-".join(str(len(layer)) for layer in net.snapshot().plan.layers)
    return [
        f"Inputs: {described(inputs, 'categories')}.",
        f"Target: {described(targets, 'classes')}.",
        f"Trained a {sizes} network on {checks.count(rows, 'row')} for "
        f"{checks.count(history.epochs, 'epoch')} of {type(net.last_rule).__name__}, "
        f"on the {history.engine} engine.",
        *([f"But {history.problem}"] if history.problem else []),
    ]


def judge(
    targets: list[Variable], rows: Ints, answers: NDArray[Any], held_out: bool
) -> tuple[dict[str, float], list[str]]:
    which = checks.count(len(rows), "held-out row" if held_out else "training row")
    scores, lines = {}, [f"On the {which}{'' if held_out else ' (none was held out)'}:"]
    for target, answer in zip(targets, answers.T, strict=True):
        truth = target.values[rows]
        if target.labels:
            scores[target.name] = float(np.mean(answer == truth))
            lines.append(f"  {target.name}: accuracy {scores[target.name]:.1%}")
            if len(targets) == 1 and len(target.labels) <= MOST_CONFUSED:
                lines += ["", *_confusion(target.labels, Counter(zip(truth, answer, strict=True)))]
        else:
            misses = answer.astype(float) - truth
            scores[target.name] = _root_mean_square(misses)
            lines.append(
                f"  {target.name}: root-mean-square error {scores[target.name]:,.6g} "
                f"(always guessing their mean gives {_root_mean_square(truth - truth.mean()):,.6g})"
            )
    return scores, lines


def _root_mean_square(values: NDArray[Any]) -> float:
    return float(np.hypot.reduce(values, initial=0) / np.sqrt(len(values)))


def _confusion(labels: list[Any], counts: Counter[Any]) -> list[str]:
    rows = [["true \\ predicted", *map(str, labels)]]
    rows += [[str(true), *(str(counts[true, answer]) for answer in labels)] for true in labels]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  " + "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])])
        for row in rows
    ]
