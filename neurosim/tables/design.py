"""Decides what each column of a table is, and builds a network whose neurons stand for them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim import checks
from neurosim.errors import InvalidValueError, TooLargeError
from neurosim.formulas.activations import ActivationLike, find
from neurosim.formulas.rule import Rule
from neurosim.formulas.rules import Perceptron
from neurosim.model import layers
from neurosim.model.coding import Category, Coding, Label, Scale
from neurosim.network import Network
from neurosim.tables.table import Table

MOST_CATEGORIES, MOST_CLASSES = 100, 1000
FEW_WHOLE_NUMBERS = 30  # a target with more different ones is a quantity
DATE = re.compile(r"\d{1,4}([-./])\d\d?\1(\d{4}|\d\d)\b")
ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|index|key|no|nr|row|serial)\.?$|^id[\W_]|^unnamed)|[a-z]I[dD]$|^#$"
)


@dataclass
class Variable:
    """A column's values, and its labels if it holds categories."""

    name: str
    values: NDArray[Any]
    labels: list[Label] | None = None

    def codings(self, training: Any) -> list[Coding]:
        """Scaling is fitted on the training rows only."""
        if self.labels is not None:
            return [Category(self.name, label) for label in self.labels]
        values = self.values[training]
        unit = abs(values).max() or 1.0  # so that squaring cannot overflow
        center, spread = (values / unit).mean() * unit, (values / unit).std() * unit
        return [Scale(self.name, float(center), float(spread) if np.ptp(values / unit) else 1.0)]


def as_numbers(table: Table, column: str, advice: str) -> Variable:
    return Variable(column, table.strict_numbers(column, advice))


def as_categories(table: Table, column: str) -> Variable:
    """Whole numbers are labels as numbers, so 1 and 1.0 are one. 02134 and 1.10 stay text."""
    numbers, there = table.numbers(column), ~table.missing(column)
    values: list[Any] = table.words(column)
    padded = any(re.match(r"0\d", word) for word in set(values))
    if (numbers[there] % 1 == 0).all() and (abs(numbers[there]) < 2**53).all() and not padded:
        values = [int(value) if value.is_integer() else value for value in numbers.tolist()]
    array = np.array(values, dtype=object)
    labels = sorted(set(array[there]))
    if len(labels) > MOST_CLASSES:
        raise TooLargeError(
            f"{column!r} has {len(labels):,} different values, and the limit for categories is "
            f"{MOST_CLASSES:,}: is it the right column?"
        )
    return Variable(column, array, labels)


def why_not_an_input(table: Table, column: str) -> str | None:
    """A reason to leave a column out unless it is asked for."""
    there = ~table.missing(column)
    if not (rows := int(there.sum())):
        return "it is empty"
    if not table.is_numeric(column):
        words = set(np.array(table.words(column), dtype=object)[there])
        if (distinct := len(words)) > 2 and all(map(DATE.match, words)):
            return "it holds dates"
        if rows >= 8 and distinct >= 0.9 * rows:
            return "it looks like an identifier"
        return f"it has {distinct:,} different words" if distinct > MOST_CATEGORIES else None
    values = table.numbers(column)[there]
    if rows < 4 or (values % 1).any():
        return None
    named = ID_NAME.search(column) and len(np.unique(values)) >= 0.9 * rows
    counts_rows = rows >= 10 and column == next(iter(table.columns)) and len(table.columns) > 2
    counts_rows = counts_rows and values[0] in (0, 1) and (np.diff(values) == 1).all()
    return "it looks like an identifier" if named or counts_rows else None


def target_variable(table: Table, column: str, task: str | None, notes: list[str]) -> Variable:
    advice = "; if the targets are classes, say --task classes"
    if task is None and table.is_numeric(column):
        values = table.strict_numbers(column, advice)
        values = values[np.isfinite(values)]
        task, distinct = "numbers", len(np.unique(values))
        if not (values % 1).any():
            few = distinct <= FEW_WHOLE_NUMBERS and (distinct <= 2 or 3 * distinct <= len(values))
            task, other = ("classes", "numbers") if few else ("numbers", "classes")
            notes.append(
                f"Whole-number targets were taken as {task} (the task option can say {other})."
            )
    if task == "numbers":
        return as_numbers(table, column, advice)
    variable = as_categories(table, column)
    if len(variable.labels or ()) < 2:
        raise InvalidValueError(f"the target {column!r} never varies: is it the right column?")
    return variable


def build(
    inputs: list[Variable],
    targets: list[Variable],
    training: Any,
    hidden: Sequence[int],
    activation: ActivationLike,
    seed: int | None,
    rule: Rule,
) -> Network:
    """Layers between named, coded inputs and outputs. A perceptron gets step outputs."""
    taken = {
        f"Z{n + 1}"
        for n in range(min(10**6, sum(checks.whole(n, "a hidden layer's size", 1) for n in hidden)))
    }

    def named(variables: list[Variable], bare: bool) -> layers.Ends:
        ends: layers.Ends = {}
        for coding in (each for variable in variables for each in variable.codings(training)):
            name = coding.column
            if isinstance(coding, Category):
                alone = bare and isinstance(coding.label, str)
                name = str(coding.label) if alone else f"{name} = {coding.label}"
            while name in taken:
                name += "'"
            taken.add(name)
            ends[name] = coding
        return ends

    ends = named(inputs, False), named(targets, len(targets) == 1)
    net, steps = Network(seed), isinstance(rule, Perceptron)
    layers.build(net._wiring, [len(ends[0]), *hidden, len(ends[1])], activation, "linear", ends)
    for neuron in net.outputs:
        if isinstance(neuron.coding, Category):
            neuron.activation = "step" if steps else "softmax" if len(targets) == 1 else "sigmoid"
    net.initialize("he" if find(activation).rectifier else "xavier")
    return net
