"""The table that textbooks print for a run of training: a row for each pattern."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from neurosim import checks
from neurosim.errors import InvalidValueError, TooLargeError, WiringError
from neurosim.explain.document import Document
from neurosim.explain.introduction import conventions, introduction, rule_name, settings_in_use
from neurosim.explain.quantities import Quantities
from neurosim.explain.sections import Grid, Section
from neurosim.explain.sheets import Sheet
from neurosim.explain.terms import Quantity
from neurosim.model.atomic import all_or_nothing
from neurosim.model.checkpoint import Checkpoint
from neurosim.model.plan import Link, Snapshot
from neurosim.model.wiring import NeuronLike, Wiring
from neurosim.notation import notation as notations
from neurosim.notation.numerals import MOST_PLACES
from neurosim.symbols import Symbols
from neurosim.training.history import History
from neurosim.training.loop import Run
from neurosim.training.schedule import Rules
from neurosim.training.settings import Settings
from neurosim.training.step import Step, record

MAX_ROWS = 2_000
MAX_COLUMNS = 60
MAX_CONNECTIONS = 1_000


@dataclass(repr=False)
class TrainingTable(Document):
    """A `Document` with a row for each pattern of each epoch.

    Attributes:
        history: What `Network.train` would have returned.
        steps: For each epoch, the record of each of its steps.
    """

    history: History
    steps: list[list[Step]]


class Look(NamedTuple):
    """The options of `Network.train_table` that say what is shown, and how."""

    about: NeuronLike | None
    digits: int
    notation: notations.NotationLike


@dataclass
class Columns:
    senders: list[int]
    outputs: list[int]
    links: list[Link]

    def before(self, of: Quantities) -> list[Quantity]:
        """What is known before the weights change."""
        cells = [of.signal(i) for i in self.senders]
        cells += [*map(of.net, self.outputs), *map(of.signal, self.outputs)]
        if of.learning.needs_targets:
            cells += map(of.target, self.outputs)
        return cells + [of.change(link) for link in self.links]


def columns_for(network: Snapshot, about: NeuronLike | None) -> Columns:
    """The columns for every output, or for the one that the table is `about`."""
    plan = network.plan
    outputs = plan.outputs if about is None else [plan.neuron(about)]
    if outputs[0] not in plan.outputs:
        raise InvalidValueError(f"a table can be about one output, and {about!r} is not an output")
    if len(plan.connections) > MAX_CONNECTIONS:
        raise TooLargeError(
            f"a table is for networks of up to {MAX_CONNECTIONS:,} connections: "
            "use train(), and step(x, target, rule).explain(about=...) for single weights"
        )
    learners = plan.computing if about is None else outputs
    senders = {link.sender for i in learners for link in plan.incoming(i)}
    links = [link for i in learners for link in (*plan.incoming(i), plan.biases[i])]
    links = list({link.parameter: link for link in links if not network.is_frozen(link)}.values())
    columns = Columns(sorted(senders - set(outputs)), outputs, links)
    # An output has its net input, its signal and its target, and a weight its change and its value.
    count = len(columns.senders) + 3 * len(outputs) + 2 * len(links)
    if count > MAX_COLUMNS:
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
    steps: list[list[Step]], history: History, columns: Columns, look: Look
) -> TrainingTable:
    digits = look.digits
    symbols = Symbols(steps[0][0].before.plan, look.notation)

    def quantities(step: Step) -> Quantities:
        return Quantities(step, symbols, Sheet(digits))

    first = quantities(steps[0][0])
    blank = columns.before(first)
    weights = [first.weight(link) for link in columns.links]
    start: list[float | None] = [None] * len(blank)
    start += [float(weight.value) for weight in weights]
    groups = [("Start", [start])]
    for epoch, group in enumerate(steps, 1):
        rows: list[list[float | None]] = []
        for of in map(quantities, group):
            cells = [*columns.before(of), *map(of.new_weight, columns.links)]
            rows.append([float(cell.value) for cell in cells])
        groups.append((f"Epoch {epoch}", rows))
    sections = [
        Section("", introduction(first, columns.senders + columns.outputs, conventions(first))),
        Section("", grid=Grid([*blank, *weights], groups)),
    ]
    for epoch, (earlier, group) in enumerate(pairwise(steps), 2):
        if group[0].rule != earlier[0].rule:
            settings = settings_in_use(quantities(group[0]))
            sections.append(Section("", [[f"Epoch {epoch}: ", *settings]]))
    if history.errors:
        ending = "the stop rule is met" if history.converged else "training has not converged"
        sum_is = "the squared errors add up to" if symbols.notation.loss == "E" else "E ="
        error = f"{history.errors[-1]:.{digits or 1}g}"
        sections.append(Section("", [[f"In epoch {history.epochs}, {sum_is} {error}: {ending}."]]))
    return TrainingTable(
        title=f"Training by {rule_name(first.learning.rule)}",
        sections=sections,
        digits=digits,
        history=history,
        steps=steps,
    )


def train(
    wiring: Wiring, inputs: Any, targets: Any, rule: Rules, settings: Settings, look: Look
) -> TrainingTable:
    """Train pattern by pattern, and tabulate every step."""
    checks.whole(look.digits, "digits", high=MOST_PLACES)
    notations.find(look.notation)
    checks.whole(settings.epochs, "epochs", low=1)
    wiring.plan.check_runnable()
    if wiring.plan.is_recurrent:
        raise WiringError(
            "a table has a row for each pattern, and with delays a pattern is a sequence: use "
            "step(sequence, targets, rule).explain(), or make a table of unroll(steps)"
        )
    columns = columns_for(wiring.snapshot(), look.about)
    before = Checkpoint(wiring)
    tables: list[TrainingTable] = []

    def rehearse_and_tabulate() -> None:
        """The rehearsal finds how many epochs there will be."""
        run = Run(wiring, inputs, targets, rule, settings)
        start = Checkpoint(wiring)
        patterns = list(zip(run.examples.inputs, run.examples.targets, strict=True))
        check_rows(1, len(patterns))
        settings.epochs = min(settings.epochs, MAX_ROWS // len(patterns) + 1)
        history = run.train()
        check_rows(history.epochs, len(patterns))
        start.restore()
        steps: list[list[Step]] = [[] for _ in range(history.epochs)]
        for done, epoch in enumerate(steps):
            learning = run.schedule.after(done)
            for x, t in patterns:
                epoch.append(record(wiring, x, t, learning))
                wiring.set_state(epoch[-1].after)
        tables.append(tabulate(steps, history, columns, look))

    all_or_nothing(rehearse_and_tabulate, before.restore)
    return tables[0]
