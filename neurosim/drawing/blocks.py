"""A large network of many parts, such as gated cells, with one box for each part."""

import math
import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from neurosim import checks
from neurosim.drawing import text
from neurosim.drawing.compose import compose
from neurosim.drawing.figure import Figure
from neurosim.drawing.options import Options, depths_in_use
from neurosim.drawing.selection import LEGIBLE
from neurosim.drawing.views import View
from neurosim.model.neuron import Neuron, Role
from neurosim.model.plan import Plan
from neurosim.model.wiring import Wiring
from neurosim.notation.runs import Runs, letters, plain
from neurosim.symbols import Symbols

MOST = 60  # boxes
LONGEST_NAME = 60


class Block(NamedTuple):
    depth: int
    role: Role
    stem: str


def _blocks(plan: Plan) -> dict[Block, list[int]]:
    """The neurons of a layer whose names differ only in their numbers, as fc1[0] and fc1[1] do."""
    blocks: dict[Block, list[int]] = {}
    for i in plan.declared:
        stem = "" if i in plan.inputs else re.sub(r"(\[[\d,]*\]|\d+)$", "", plan.names[i])
        blocks.setdefault(Block(plan.depths[i], plan.roles[i], stem), []).append(i)
    return blocks


def suits(plan: Plan) -> bool:
    """Whether its gates or its branches would be lost among its connections."""
    if len(plan.connections) <= LEGIBLE or plan.is_unrolled:
        return False
    if not plan.folded and not text.modules(plan, plan.outputs):
        return False
    blocks = len(_blocks(plan))
    wired = plan.connections
    has_skips = bool((plan.depths[wired.receivers] - plan.depths[wired.senders] > 1).any())
    has_branches = blocks > len(plan.layers)
    return blocks <= min(MOST, plan.size / 2) and (has_skips or has_branches)


def paint(plan: Plan, options: Options) -> Figure:
    """It is drawn as a small network, with a neuron for each block."""
    summary = Wiring(seed=0)
    boxes: list[Neuron] = []
    contents: dict[str, Runs] = {}
    box_of = np.zeros(plan.size, np.int64)
    for n, (block, neurons) in enumerate(_blocks(plan).items()):
        box = summary.add(block.role, f"part {n}")
        box.label = _label(block)
        kind = "" if block.role == "input" else f" {text.common_kind(plan, neurons)}"
        contents[box.name] = plain(f"{len(neurons):,}{kind}")
        boxes.append(box)
        box_of[neurons] = n

    wired = plan.connections
    joined = np.zeros((len(boxes), len(boxes), 2), bool)  # by source, target and delay
    joined[box_of[wired.senders], box_of[wired.receivers], wired.delayed.astype(int)] = True
    for source, target, delay in np.argwhere(joined).tolist():
        if not summary.has((boxes[source], boxes[target])):
            summary.connect_all([boxes[source]], [boxes[target]], 1.0, False, bool(delay))

    network = summary.snapshot()
    view = View(
        network=network,
        title="Neural network",
        on_edge=lambda _: math.nan,
        edge_meaning="",
        edge_symbol=Symbols.weight,
        neuron_meaning="",
        in_neurons=[0.0] * len(boxes),
        neuron_symbol=lambda symbols, i: contents[symbols.plan.names[i]],
    )
    captions = options.captions or [""] * len(depths_in_use(network.plan))
    options = replace(
        options, captions=captions, labels="symbols", weights=False, biases=None, elide=False
    )
    figure = compose([view], options)
    boxed = (f"{box.label}: {letters(contents[box.name])}" for box in boxes)
    figure.description = f"{'; '.join(boxed)}. {checks.count(len(wired), 'connection')}."
    return figure


def _label(block: Block) -> str:
    is_telling = len(block.stem) > 1 or block.role == "hidden"
    name = block.stem if is_telling else f"{block.role}s"
    return name[:LONGEST_NAME].replace("$", r"\$")
