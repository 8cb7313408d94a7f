"""A large network of many parts, such as gated cells, with one box for each part."""

import math
import re
from dataclasses import replace
from typing import Any

import numpy as np

from neurosim import checks
from neurosim.drawing import text
from neurosim.drawing.compose import compose
from neurosim.drawing.figure import Figure
from neurosim.drawing.options import Options
from neurosim.drawing.selection import LEGIBLE
from neurosim.drawing.views import View
from neurosim.model.plan import Plan
from neurosim.model.wiring import Wiring
from neurosim.notation.runs import Runs, letters, plain
from neurosim.symbols import Symbols

MOST = 60  # boxes
Parts = dict[tuple[int, str, str], list[int]]


def _parts(plan: Plan) -> Parts:
    """The neurons of a layer whose names differ only in their numbers, as fc1[0] and fc1[1] do."""
    parts: Parts = {}
    for i in plan.declared:
        stem = re.sub(r"(\[[\d,]*\]|\d+)$", "", plan.names[i])
        parts.setdefault(
            (plan.depths[i], plan.roles[i], "" if i in plan.inputs else stem), []
        ).append(i)
    return parts


def suits(plan: Plan) -> bool:
    """Whether its gates or its branches would be lost among its connections."""
    if len(plan.connections) <= LEGIBLE or plan.is_unrolled:
        return False
    if not plan.folded and not text.modules(plan, plan.outputs):
        return False
    parts, wired = _parts(plan), plan.connections
    skips = (plan.depths[wired.receivers] - plan.depths[wired.senders] > 1).any()
    return len(parts) <= min(MOST, plan.size / 2) and (bool(skips) or len(parts) > len(plan.layers))


def paint(plan: Plan, options: Options) -> Figure:
    parts, summary = _parts(plan), Wiring(seed=0)
    part_of, boxes, contents = np.zeros(plan.size, np.int64), [], dict[str, Runs]()
    for n, ((_, role, stem), neurons) in enumerate(parts.items()):
        part_of[neurons] = n
        boxes.append(summary.add(plan.roles[neurons[0]], f"part {n}"))
        boxes[-1].label = (stem if len(stem) > 1 or role == "hidden" else role + "s")[:60].replace(
            "$", r"\$"
        )
        kinds = {text.kind(plan, i) for i in neurons}
        kind = "" if role == "input" else " " + (kinds.pop() if len(kinds) == 1 else "mixed")
        contents[boxes[-1].name] = plain(f"{len(neurons):,}{kind}")
    wired = plan.connections
    ends = 2 * (part_of[wired.senders] * len(parts) + part_of[wired.receivers]) + wired.delayed
    for pair, delayed in (divmod(each, 2) for each in np.unique(ends).tolist()):
        source, target = (boxes[n] for n in divmod(pair, len(parts)))
        if not summary.has((source, target)):
            summary.connect_all([source], [target], 1.0, False, bool(delayed))

    def inside(symbols: Symbols, i: int) -> Runs:
        return contents[symbols.plan.names[i]]

    network = summary.snapshot()
    view = View(network, "Neural network", lambda _: math.nan, "", Symbols.weight, "")
    view = replace(view, in_neurons=[0.0] * len(parts), neuron_symbol=inside)
    captions = options.captions or [""] * sum(map(bool, network.plan.layers))
    plainly: dict[str, Any] = {
        "labels": "symbols",
        "weights": False,
        "biases": None,
        "elide": False,
    }
    figure = compose([view], replace(options, captions=captions, **plainly))
    boxed = (f"{box.label}: {letters(contents[box.name])}" for box in boxes)
    figure.description = f"{'; '.join(boxed)}. {checks.count(len(wired), 'connection')}."
    return figure
