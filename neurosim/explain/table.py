"""The table that textbooks print for a run of training: a row for each pattern."""

import math
from dataclasses import dataclass
from typing import Any

from neurosim.drawing.symbols import NOTATIONS
from neurosim.errors import InvalidValueError, TooLargeError
from neurosim.explain.document import Document, Grid, Section
from neurosim.explain.solution import introduction, rule_name
from neurosim.explain.terms import Quantity
from neurosim.explain.working import Working
from neurosim.model import checks
from neurosim.model.plan import Plan
from neurosim.model.rules import Rule
from neurosim.model.storage import Checkpoint
from neurosim.model.wiring import Wiring
from neurosim.training import suitability
from neurosim.training.history import History
from neurosim.training.loop import Run
from neurosim.training.step import Step, record

MAX_ROWS, MAX_COLUMNS, MAX_CONNECTIONS = 2_000, 60, 1_000


@dataclass(repr=False)
class TrainingTable(Document):
    """A `Document` with the run's `history`, and its `steps` by epoch."""

    history: History
    steps: list[list[Step]]


@dataclass
class Columns:
    senders: list[int]
    outputs: list[int]
    slots: list[int]

    def before(self, working: Working) -> list[Quantity]:
        """What is known before the weights change."""
        cells = [working.signal(i) for i in self.senders]
        for quantity in (working.net, working.signal, working.target):
            cells += map(quantity, self.outputs)
        return cells + [working.change(slot) for slot in self.slots]


def columns_for(plan: Plan, frozen: Any, about: Any) -> Columns:
    """The columns for every output, or for the one that the table is `about`."""
    outputs = plan.outputs if about is None else [plan.slot(about)]
    if outputs[0] not in plan.outputs:
        raise InvalidValueError(f"a table can be about one output, and {about!r} is not an output")
    if len(plan.wired) > MAX_CONNECTIONS:
        raise TooLargeError(
            f"a table is for networks of up to {MAX_CONNECTIONS:,} connections: "
            "use train(), and step(x, target, rule).explain(about=...) for single weights"
        )
    learners = range(len(plan.inputs), plan.size) if about is None else outputs
    senders = {int(plan.senders[slot]) for i in learners for slot in plan.incoming(i)}
    slots = [slot for i in learners for slot in (*plan.incoming(i), i) if not frozen[slot]]
    columns = Columns(sorted(senders - set(outputs)), outputs, slots)
    if (count := len(columns.senders) + 3 * len(outputs) + 2 * len(slots)) > MAX_COLUMNS:
        raise TooLargeError(
            f"a table of {count} columns is past the limit of {MAX_COLUMNS}: narrow it to one "
            "output, as in about='Y1', or use fewer inputs"
        )
    return columns


def check_rows(epochs: int, patterns: int) -> None:
    if epochs * patterns > MAX_ROWS:
        raise TooLargeError(
            f"the table would pass the limit of {MAX_ROWS:,} rows: with "
            f"{checks.count(patterns, 'pattern')}, ask for at most {MAX_ROWS // patterns} epochs, "
            "or use fewer patterns, or train() first and tabulate the end"
        )


def tabulate(
    steps: list[list[Step]], history: History, columns: Columns, digits: int, notation: str | None
) -> TrainingTable:
    first = Working(steps[0][0], notation, math.inf)
    blank, weights = columns.before(first), [first.weight(slot) for slot in columns.slots]
    start: list[float | None] = [*(None for _ in blank), *(weight.value for weight in weights)]
    groups = [("Start", [start])]
    for epoch, group in enumerate(steps, 1):
        rows: list[list[float | None]] = []
        for working in (Working(step, notation, math.inf) for step in group):
            cells = [*columns.before(working), *map(working.new_weight, columns.slots)]
            rows.append([cell.value for cell in cells])
        groups.append((f"Epoch {epoch}", rows))
    ending = "the stop rule is met" if history.converged else "training has not converged"
    summary = f"In epoch {history.epochs}, E = {history.errors[-1]:.{digits or 1}g}: {ending}."
    sections = [
        Section("", introduction(first, columns.senders + columns.outputs)),
        Section("", grid=Grid([*blank, *weights], groups)),
        Section("", [[summary]]),
    ]
    return TrainingTable(f"Training by {rule_name(first.rule)}", sections, digits, history, steps)


def train(
    wiring: Wiring,
    lesson: tuple[Any, Any, Rule],
    epochs: int,
    tolerance: float | None,
    about: Any,
    digits: int,
    notation: str | None,
) -> TrainingTable:
    """Train pattern by pattern, and tabulate every step."""
    inputs, targets, rule = lesson
    checks.whole(digits, "digits", high=15)
    checks.choice(notation, "notation", NOTATIONS)
    columns = columns_for(wiring.plan.runnable, wiring.storage.locked, about)
    suitability.check_rule(wiring, rule)
    x, t = suitability.patterns(wiring.plan, inputs, targets, rule)
    check_rows(1, len(x))

    # A rehearsal finds how many epochs there will be, so that a refusal changes nothing.
    epochs = min(checks.whole(epochs, "epochs", low=1), MAX_ROWS // len(x) + 1)
    checkpoint = Checkpoint(wiring.storage)
    try:
        history = Run(wiring, *lesson, epochs, tolerance, batch_size=1, engine="messages").train()
    finally:
        checkpoint.restore()
    check_rows(history.epochs, len(x))
    patterns = list(zip(x, t, strict=True))
    steps = [[record(wiring, *pattern, rule) for pattern in patterns] for _ in history.errors]
    return tabulate(steps, history, columns, digits, notation)
