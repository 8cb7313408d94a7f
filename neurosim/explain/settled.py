"""`Network.settle`: its checks, and its course as a table."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from neurosim import checks
from neurosim.arrays import Floats
from neurosim.engines import settling
from neurosim.errors import InvalidValueError, WiringError
from neurosim.explain.document import Document
from neurosim.explain.sections import Grid, Prose, Section
from neurosim.explain.table import MAX_COLUMNS, MAX_ROWS
from neurosim.explain.terms import symbol_alone
from neurosim.model.neuron import Neuron
from neurosim.model.plan import Plan, Snapshot
from neurosim.model.wiring import NeuronLike
from neurosim.notation.numerals import MOST_PLACES
from neurosim.notation.runs import plain
from neurosim.patterns.coder import Coder, input_coder
from neurosim.symbols import Symbols

Order = Iterable[NeuronLike | Iterable[NeuronLike]] | None


@dataclass(repr=False)
class Settling(Document):
    """A `Document` with the numbers of its table.

    Attributes:
        states: The start, and then a row after each update.
        energies: One for each state, or None unless the weights are symmetric.
        stopped_by: "rest", "cycle" or "limit".
        rounds: How many there were. If it came to rest, nothing changed in the last.
    """

    states: Floats
    energies: Floats | None
    stopped_by: settling.Ending
    rounds: int


def _groups(plan: Plan, order: Order, everyone: list[int]) -> list[list[int]]:
    """The neurons that are updated together, for each update of a round."""

    def listed(given: object) -> list[object]:
        if isinstance(given, Iterable) and not isinstance(given, str | Neuron):
            return list(given)
        return [given]

    if order is None:
        return [everyone]
    groups = [[plan.neuron(each) for each in listed(group)] for group in listed(order)]
    if not groups or not all(groups):
        raise InvalidValueError("order must list one or more neurons, or lists of them")
    if held := [i for group in groups for i in group if i in plan.inputs]:
        raise InvalidValueError(f"{plan.names[held[0]]} is an input, so it cannot be in order")
    return groups


def settle(
    network: Snapshot, start: Any, order: Order, inputs: Any, max_rounds: int, digits: int
) -> Settling:
    plan = network.plan
    plan.check_runnable()
    checks.whole(digits, "digits", high=MOST_PLACES)
    if plan.joint:
        raise WiringError(f"settle updates each neuron on its own, which {plan.joint} cannot do")
    if plan.inputs and inputs is None:
        raise InvalidValueError(
            "the network has inputs: give the values to hold them at, as inputs="
        )
    if isinstance(start, np.ndarray):
        start = start.ravel()  # it may be an image
    everyone = [i for i in plan.declared if i in plan.computing]
    groups = _groups(plan, order, everyone)
    start_coder = Coder("start", dict.fromkeys(plan.names[i] for i in everyone))
    signals = np.zeros(plan.size)
    signals[everyone] = start_coder.pattern(start)
    if inputs is not None:
        signals[plan.inputs] = input_coder(plan).pattern(inputs)
    max_rounds = checks.whole(max_rounds, "max_rounds", low=1)
    with np.errstate(all="ignore"):
        course = settling.settle(network, signals, groups, max_rounds)
    rounds = len(course.nets) // len(groups)
    states = course.states[:, everyone]
    ending = {
        "rest": f"Nothing changed in round {rounds}: the network is at rest.",
        "cycle": f"The network does not settle: its state repeats every {course.period} rounds.",
        "limit": f"The network had not settled by the limit of {checks.count(rounds, 'round')}.",
    }[course.ending]
    if len(states) > MAX_ROWS or len(everyone) > MAX_COLUMNS:
        sections = [Section("", [["The table is too large to print: see its states."]])]
    else:
        sections = _table(plan, course, groups, everyone)
    sections.append(Section("", [[ending]]))
    return Settling(
        title="Settling",
        sections=sections,
        digits=digits,
        states=states,
        energies=course.energies,
        stopped_by=course.ending,
        rounds=rounds,
    )


def _table(
    plan: Plan, course: settling.Course, groups: list[list[int]], everyone: list[int]
) -> list[Section]:
    symbols = Symbols(plan)
    prose: list[Prose] = []
    header = [symbol_alone(symbols.of("signal", i)) for i in everyone]
    rows: list[list[float | None]] = course.states[:, everyone].tolist()
    if all(len(group) == 1 for group in groups):
        prose.append(["Each row updates one neuron, counted from the left, from its net input."])
        header = [symbol_alone(plain("neuron")), symbol_alone(plain("net")), *header]
        rows[0] = [None, None, *rows[0]]
        for n, net in enumerate(course.nets):
            (i,) = groups[n % len(groups)]
            rows[n + 1] = [everyone.index(i) + 1.0, net, *rows[n + 1]]
    if course.energies is not None:
        header.append(symbol_alone(plain("energy")))
        rows = [[*row, energy] for row, energy in zip(rows, course.energies.tolist(), strict=True)]
    starts = enumerate(range(1, len(rows), len(groups)), 1)
    by_round = [(f"Round {n}", rows[first : first + len(groups)]) for n, first in starts]
    table = Section("", grid=Grid(header, [("Start", rows[:1]), *by_round]))
    return [Section("", prose), table] if prose else [table]
