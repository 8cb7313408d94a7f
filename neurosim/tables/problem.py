"""Which of a table's columns are the inputs and the targets, and which rows are held out."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from neurosim import checks
from neurosim.arrays import Floats, Ints
from neurosim.errors import InvalidValueError
from neurosim.model.coding import Coding
from neurosim.patterns.coder import Coder
from neurosim.tables import leaks, splitting, task
from neurosim.tables.table import Table
from neurosim.tables.variables import Variable, as_categories, as_numbers, cells_of


@dataclass
class Wishes:
    """What the user said of the columns, by their names in the table."""

    targets: list[str]
    inputs: list[str] | None = None
    ignore: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)
    task: str | None = None


class Problem:
    """A table as something to learn. `notes` says all that was decided on the way."""

    def __init__(
        self, table: Table, wishes: Wishes, holdout: float | None, random: np.random.Generator
    ) -> None:
        self.table, self.wishes, self.random = table, wishes, random
        self.notes = [f"Read {table.source}: {table.how}."]
        self.targets = [self._target(column) for column in wishes.targets]
        rows = self._rows_with_targets()
        share = 0.2 if holdout is None else checks.number(holdout, "holdout", 0, 0.9)
        self.training, self.held_out = splitting.hold_out(self.dealt(rows), share, random)
        self.inputs = self._inputs()
        self.is_learnt_whole = splitting.is_to_be_learnt_whole(self.inputs, rows)
        if self.is_learnt_whole and holdout is None:
            self.training, self.held_out = rows, rows[:0]
        self.training, self.held_out = splitting.with_every_label(
            self.inputs, self.training, self.held_out
        )
        self.targets = [self._classes_or_numbers(each) for each in self.targets]
        self.training, self.held_out = splitting.with_every_label(
            self.targets, self.training, self.held_out
        )
        self._note_gaps(rows)
        self._note_giveaways()

    def dealt(self, rows: Ints) -> Ints:
        kinds = [
            each.numbers
            for each in self.targets
            if each.labels is not None or task.could_be_classes(each.numbers[rows])
        ]
        return splitting.dealt(kinds, rows, self.random)

    def _target(self, column: str) -> Variable:
        if self.table.missing(column).all():
            raise InvalidValueError(f"the target {column!r} is empty: is it the right column?")
        if self.wishes.task == "numbers" or (
            not self.wishes.task and self.table.is_numeric(column)
        ):
            return as_numbers(
                self.table, column, "; if the targets are classes, say --task classes"
            )
        return self._classes(column)

    def _classes(self, column: str) -> Variable:
        variable = as_categories(self.table, column)
        if len(variable.labels or ()) < 2:
            raise InvalidValueError(f"the target {column!r} never varies: is it the right column?")
        return variable

    def _classes_or_numbers(self, target: Variable) -> Variable:
        values = target.numbers[~target.gaps]
        if self.wishes.task or target.labels is not None or (values % 1).any():
            return target
        some = self.training[:: max(1, len(self.training) // 5000)]
        are_classes = task.could_be_classes(values) and not task.are_amounts(
            target.numbers[some], signals_of(self.inputs, self.input_codings(), some)
        )
        taken, other = ("classes", "numbers") if are_classes else ("numbers", "classes")
        note = f"Whole-number targets were taken as {taken} (the task option can say {other})."
        if note not in self.notes:
            self.notes.append(note)
        return self._classes(target.name) if are_classes else target

    def _rows_with_targets(self) -> Ints:
        rows = np.flatnonzero(~np.any([each.gaps for each in self.targets], axis=0))
        if not len(rows):
            raise InvalidValueError(f"{self.table.source} has no row with all the targets")
        if lost := len(self.table) - len(rows):
            marks = self._marks(self.targets)
            self.notes.append(f"Left out {checks.count(lost, 'row')} with no target{marks}.")
        return rows

    def _inputs(self) -> list[Variable]:
        table, wishes, variables = self.table, self.wishes, []
        unwanted = {*wishes.targets, *wishes.ignore}
        offered = table.columns if wishes.inputs is None else wishes.inputs
        columns = [column for column in offered if column not in unwanted]
        for column in columns:
            is_asked_for = wishes.inputs is not None or column in wishes.categorical
            why = None
            if not is_asked_for:
                why = leaks.why_not_an_input(
                    table, column, self.targets, self.training, is_alone=len(columns) == 1
                )
            if why:
                self.notes.append(f"Left out {column}: {why} (the inputs option can keep it).")
            elif table.missing(column).all():
                raise InvalidValueError(f"the input {column!r} is empty")
            elif column in wishes.categorical or not table.is_numeric(column):
                variables.append(as_categories(table, column))
            else:
                advice = "; mend it, or name the column in --categorical or --ignore"
                variables.append(as_numbers(table, column, advice))
        if not variables:
            raise InvalidValueError(f"no column is left as an input. {' '.join(self.notes)}")
        return variables

    def _note_gaps(self, rows: Ints) -> None:
        with_gaps = [each for each in self.inputs if each.gaps[rows].any()]
        if with_gaps:
            where = checks.listing([f"{v.gaps[rows].sum():,} in {v.name}" for v in with_gaps])
            self.notes.append(
                f"There are gaps{self._marks(with_gaps)}: {where}. Among numbers a gap takes the "
                "training rows' mean, and among categories it is none of them."
            )

    def _marks(self, variables: Iterable[Variable]) -> str:
        marks = {
            self.table.columns[each.name][row].strip()
            for each in variables
            for row in np.flatnonzero(each.gaps).tolist()
        }
        return f" (marked {checks.listing(sorted(marks - {''}))})" if marks - {""} else ""

    def _note_giveaways(self) -> None:
        some = self.training[:: max(1, len(self.training) // 2000)]
        for target in self.targets if len(self.inputs) > 1 else []:
            names = [v.name for v in self.inputs if leaks.gives_the_answer(v, target, some)]
            if names:
                which = names[0] if len(names) == 1 else f"Each of {checks.listing(names)}"
                self.notes.append(
                    f"{which} alone gives the answer for {target.name}. If it is a copy of that, "
                    "or will not be known for a new row, name it in the ignore option."
                )

    def input_codings(self) -> list[Coding]:
        return [coding for each in self.inputs for coding in each.codings(self.training, True)]

    def target_codings(self) -> list[Coding]:
        return [coding for each in self.targets for coding in each.codings(self.training, False)]


def signals_of(variables: list[Variable], codings: list[Coding], rows: Ints) -> Floats:
    coder = Coder("input", {str(n): coding for n, coding in enumerate(codings)})
    return coder.encode(cells_of(variables, rows))[0]
