"""Which of a table's columns are the inputs and the targets, and which rows are held out."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from neurosim import checks
from neurosim.arrays import Ints
from neurosim.errors import InvalidValueError
from neurosim.model.coding import Coding
from neurosim.tables import leaks, splitting, task
from neurosim.tables.table import Table
from neurosim.tables.variables import Variable, as_categories, as_numbers, signals_of

HOLDOUT, MOST_HOLDOUT = 0.2, 0.9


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
        self.table = table
        self.wishes = wishes
        self.random = random
        self.notes = [f"Read {table.source}: {table.how}."]
        self.targets = [self._target(column) for column in wishes.targets]
        rows = self._rows_with_targets()
        share = HOLDOUT if holdout is None else checks.number(holdout, "holdout", 0, MOST_HOLDOUT)

        # The rows are split first, so that what is then decided need not see the held-out ones.
        self.training, self.held_out = splitting.hold_out(self.dealt(rows), share, random)
        self.inputs = self._inputs(rows)
        self._keep_copies_together(rows)
        self.is_learnt_whole = splitting.is_to_be_learnt_whole(self.inputs, rows)
        if self.is_learnt_whole and holdout is None:
            self.training, self.held_out = rows, rows[:0]
        self._make_learnable(self.inputs)
        self.targets = [self._classes_or_numbers(each) for each in self.targets]
        self._make_learnable(self.targets)
        self._note_gaps(rows)
        self._note_giveaways()

    def dealt(self, rows: Ints) -> Ints:
        """In an order in which every nth row is a sample in proportion to the classes."""
        kinds = [
            each.numbers
            for each in self.targets
            if each.labels is not None or task.could_be_classes(each.numbers[rows])
        ]
        return splitting.dealt(kinds, rows, self.random)

    def _keep_copies_together(self, rows: Ints) -> None:
        """A held-out row whose copy was learnt would be answered from memory."""
        originals = leaks.originals(self.inputs + self.targets, rows)
        self.copies = rows[originals != rows]
        is_held_out = np.isin(originals, self.held_out)
        if len(self.copies) and len(self.held_out) and not is_held_out.all():
            self.training, self.held_out = rows[~is_held_out], rows[is_held_out]
            self.notes.append(
                f"Copies of a row are held out or learnt together: there are {len(self.copies):,}."
            )

    def _make_learnable(self, variables: list[Variable]) -> None:
        for variable in variables:
            moved = splitting.needed_in_training(variable, self.training, self.held_out)
            if len(moved):
                self.training = np.union1d(self.training, moved)
                self.held_out = np.setdiff1d(self.held_out, moved)

    def _some_training_rows(self, about: int) -> Ints:
        return self.training[:: max(1, len(self.training) // about)]

    def _target(self, column: str) -> Variable:
        if self.table.missing(column).all():
            raise InvalidValueError(f"the target {column!r} is empty: is it the right column?")
        if self.wishes.task == "classes" or column in self.wishes.categorical:
            return self._classes(column)
        if self.wishes.task == "numbers" or self.table.is_numeric(column):
            advice = "; if the targets are classes, say --task classes"
            return as_numbers(self.table, column, advice)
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
        some = self._some_training_rows(about=5000)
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

    def _why_left_out(self, column: str, rows: Ints, is_alone: bool) -> str | None:
        if self.wishes.inputs is not None or column in self.wishes.categorical:
            return None
        gaps = self.table.missing(column)
        if gaps[rows].all() and not gaps.all():
            return "it is empty in every row that has a target"
        return leaks.why_not_an_input(self.table, column, self.targets, self.training, is_alone)

    def _inputs(self, rows: Ints) -> list[Variable]:
        table, wishes = self.table, self.wishes
        unwanted = {*wishes.targets, *wishes.ignore}
        offered = table.columns if wishes.inputs is None else wishes.inputs
        columns = [column for column in offered if column not in unwanted]
        variables = []
        for column in columns:
            why = self._why_left_out(column, rows, is_alone=len(columns) == 1)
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
        marks.discard("")
        return f" (marked {checks.listing(sorted(marks))})" if marks else ""

    def _note_giveaways(self) -> None:
        if len(self.inputs) == 1:  # it is meant to give the answer
            return
        some = self._some_training_rows(about=2000)
        for target in self.targets:
            names = [v.name for v in self.inputs if leaks.gives_the_answer(v, target, some)]
            if names:
                which = names[0] if len(names) == 1 else f"Each of {checks.listing(names)}"
                self.notes.append(
                    f"{which} alone gives the answer for {target.name}. If it is a copy of that, "
                    "or will not be known for a new row, name it in the ignore option."
                )

    def input_codings(self) -> list[Coding]:
        return self._codings(self.inputs, fills_gaps=True)

    def target_codings(self) -> list[Coding]:
        return self._codings(self.targets, fills_gaps=False)

    def _codings(self, variables: list[Variable], fills_gaps: bool) -> list[Coding]:
        return [coding for each in variables for coding in each.codings(self.training, fills_gaps)]
