"""Before a function is blamed: is it right under other options?

There are thousands of combinations, but they come apart. The layout decides whether the function
runs, and what it answers. The mathematics decides only what we expect.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, product
from typing import Any, NamedTuple

import numpy as np

from neurosim.arrays import Floats
from neurosim.errors import NeurosimError
from neurosim.formulas.losses import LOSSES
from neurosim.testing.calling import Function, NotFinite, Unusable, call
from neurosim.testing.cases import Case
from neurosim.testing.diagnosis import likely_rates
from neurosim.testing.generating import LARGE, RATES, Maker, Stream
from neurosim.testing.task import VECTORS, Task
from neurosim.testing.trials import first_failure

Changes = dict[str, Any]  # to the user's options
Choices = dict[str, Sequence[object]]

# A sample's sizes are all different, so that only a right layout runs.
WIDTHS = (3, 2, 4, 6)
ROWS = 5

NEAR = 1e-4  # an answer that is out by less is worth a check
TOLERANCES = (1e-6, 1e-5, 1e-4)
HIDDEN = ("sigmoid", "tanh", "relu", "linear", "bipolar_sigmoid", "leaky_relu")
OUTPUT = ("sigmoid", "linear", "softmax")
MOST_CHECKED = 4  # guesses that get a whole check
BRIEF = 24  # examples, to weed guesses out before that


class Layout(NamedTuple):
    """Options under which the function runs, and what it then answers to the sample."""

    changes: Changes
    task: Task
    answer: Floats


def passing_options(function: Function, task: Task) -> Changes | None:
    """The fewest options that must change for the function to pass."""
    if _sample(task).weights > LARGE:
        return None
    layouts = sorted(_layouts(function, task), key=lambda layout: "batch" not in layout.changes)
    for changes, other, answer in layouts:  # the commonest case, which nothing could beat
        is_a_guess = len(changes) == 1 and {} in _near_enough(_sample(other), answer)
        if is_a_guess and _passes(function, task, changes, task.examples):
            return changes
    guesses = sorted(_guesses(layouts), key=lambda each: (len(each), "batch" not in each))
    likely = (each for each in guesses if each and _passes(function, task, each, BRIEF))
    for changes in islice(likely, MOST_CHECKED):
        if _passes(function, task, changes, task.examples):
            return changes
    return None


def hides_a_fault(function: Function, task: Task, changes: Changes) -> bool:
    """Whether it passes with these changes only because they give it one pattern at a time,
    although it runs on several."""
    if task.kind == "training" or replace(task, **changes).batch:
        return False
    try:
        on_batches = replace(replace(task, **changes), batch=True)
    except NeurosimError:
        return False
    return _answer(function, on_batches) is not None and not any(
        _passes(function, on_batches, {"reduction": each}, BRIEF) for each in ("mean", "sum")
    )


def _passes(function: Function, task: Task, changes: Changes, examples: int) -> bool:
    try:
        other = replace(task, examples=min(examples, task.examples), **changes)
        return first_failure(function, other) is None
    except NeurosimError:
        return False


def _variations(task: Task, choices: Choices) -> Iterator[tuple[Changes, Task]]:
    """Each combination that makes a check, as what differs from this one."""
    options = [(None, *each) for each in choices.values()]  # None leaves an option as it is
    for values in product(*options):
        pairs = zip(choices, values, strict=True)
        changes: Changes = {name: value for name, value in pairs if value is not None}
        if all(getattr(task, name) != value for name, value in changes.items()):
            try:
                yield changes, replace(task, **changes)
            except NeurosimError:
                continue


def _sample(task: Task) -> Case:
    """Its numbers are the same whatever the layout and the mathematics, and suit them all."""
    maker = Maker(task, Stream.SAMPLE_NETWORK)
    if task.graph:
        net = maker.graph(inputs=3, hidden=2, outputs=2, density=0.8)
    else:
        nearest_to_one_hidden_layer = min(task.shapes, key=lambda shape: abs(len(shape) - 3))
        net = maker.layered(nearest_to_one_hidden_layer, WIDTHS)
    rows = 3 if task.kind == "training" else ROWS
    case = Maker(task, Stream.SAMPLE_DATA).case(net, RATES[0], rows, epochs=1)
    outputs = len(net.outputs)
    classes = np.arange(len(case.target)) % 2  # targets of 0 and 1 suit every loss
    return replace(case, target=np.eye(max(outputs, 2))[classes, :outputs])


def _answer(function: Function, task: Task) -> Floats | None:
    try:
        return call(function, _sample(task))[0]
    except NotFinite:
        return np.array(np.nan)
    except Unusable:
        return None


def _layouts(function: Function, task: Task) -> Iterator[Layout]:
    """Those under which it runs. Most mistakes would hide in a check that is narrower, with one
    depth, one output or one pattern. So that is offered only to what cannot run in the wider."""
    choices: Choices = {"vectors": VECTORS}
    if not task.graph:
        choices |= {"rows": ("receivers", "senders"), "biases": (True, "last", "first", False)}
    if task.kind != "training" and not (task.batch and _answer(function, task) is not None):
        choices = {"batch": (True, False)} | choices
    for changes, other in _variations(task, choices):
        for narrower, narrowed in _narrowings(function, other):
            if (answer := _answer(function, narrowed)) is not None:
                yield Layout(changes | narrower, narrowed, answer)
                break


def _narrowings(function: Function, task: Task) -> Iterator[tuple[Changes, Task]]:
    """The depths at which it runs or, if there is no such range, each depth with one output."""
    if task.graph or task.sizes is not None:
        yield {}, task
        return
    depths = [len(shape) - 1 for shape in task.shapes]
    runs = [n for n in depths if _answer(function, replace(task, layers=n)) is not None]
    if runs == depths:
        yield {}, task
    elif runs and runs == list(range(runs[0], runs[-1] + 1)):
        layers = runs[0] if len(runs) == 1 else (runs[0], runs[-1])
        yield {"layers": layers}, replace(task, layers=layers)
    elif not any(final.is_joint for _, final in task.activations):
        for depth in sorted(depths, key=lambda depth: abs(depth - 2)):
            changes: Changes = {"sizes": (None,) * depth + (1,)}
            if task.layers is not None:
                changes["layers"] = None
            yield changes, replace(task, **changes)


def _mathematics(task: Task) -> Iterator[tuple[Changes, Task]]:
    choices: Choices = {}
    if task.kind != "forward":
        choices["loss"] = [name for name in LOSSES if name != (task.loss or "squared")]
    choices["activation"] = [name for name in HIDDEN if task.activation or name != "sigmoid"]
    choices["output_activation"] = OUTPUT
    if task.kind == "training" and isinstance(task.batch, bool):
        choices["batch"] = (True, False)
    if task.kind != "forward" and (task.batch or task.kind == "training"):
        choices["reduction"] = ("mean", "sum")
    yield from _variations(task, choices)
    if task.takes_a_rate and task.rule == "backprop" and len(task.shapes[-1]) == 2:
        outputs = ("linear", "step", "bipolar_step")
        yield from _variations(task, {"rule": ("delta", "perceptron"), "activation": outputs})


def _guesses(layouts: list[Layout]) -> Iterator[Changes]:
    """Changes under which one answer is right."""
    known: dict[object, list[tuple[Changes, Case]]] = {}
    for layout, other, answer in layouts:
        key = repr((other.shapes, other.batch, bool(other.biases)))
        if key not in known:
            known[key] = list(_expectations(other))
        for changes, case in known[key]:
            for more in _near_enough(case, answer):
                yield layout | changes | more
                if "rule" in changes and "layers" in layout:  # which those rules imply
                    yield {k: v for k, v in layout.items() if k != "layers"} | changes | more


def _expectations(task: Task) -> Iterator[tuple[Changes, Case]]:
    for changes, other in _mathematics(task):
        try:
            case = _sample(other)
            if np.isfinite(case.expected).any():
                yield changes, case
        except NeurosimError:
            continue


def _near_enough(case: Case, answer: Floats) -> Iterator[Changes]:
    """As it is, with a tolerance, or at a rate of its own."""
    if answer.shape != case.expected.shape:
        return
    off = np.nanmax(abs(answer - case.expected))
    if off < NEAR:
        yield {}
        for tolerance in TOLERANCES:
            if tolerance > case.task.tolerance:
                yield {"tolerance": tolerance}
    for places in (2, 3):
        if abs(answer.round(places) - answer).max() < 1e-12:  # the function rounds its results
            unit = 10.0**-places
            if off <= unit:
                yield {"tolerance": unit}
            break
    if case.task.kind == "step" and case.task.learning_rate is None:
        before = case.lesson.start.state.values
        for rate in likely_rates(case, answer):
            scaled = before + (case.expected - before) * rate / case.rate
            if rate != case.rate and np.nanmax(abs(answer - scaled)) < NEAR:
                yield {"learning_rate": rate}
