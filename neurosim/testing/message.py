"""The parts of the one screen of explanation that a failed check gives."""

import textwrap
import traceback
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from neurosim import checks
from neurosim.explain.as_text import text_rows
from neurosim.explain.lines import Line
from neurosim.explain.terms import Quantity
from neurosim.explain.updating import Updating
from neurosim.explain.working import Working
from neurosim.mistakes.replay import Replay
from neurosim.model.plan import Link
from neurosim.testing import reproduction
from neurosim.testing.reproduction import Result
from neurosim.testing.task import Task
from neurosim.testing.trials import Trial

WIDTH = 96
CODE = 14  # lines of code that the message has room for


def first_wrong(name: str, trial: Trial, first: Result, working: Working) -> list[str]:
    case = trial.case
    key = reproduction.key_of(case, first)
    if not isinstance(key, str):
        which = f"from {key[0]} to {key[1]}"
    elif case.task.kind == "forward":
        which = f"the output of {key}"
    else:
        which = f"the bias of {key}"
    expected = case.expected[first.place] + 0.0  # never -0.0
    actual = trial.actual[first.place] + 0.0
    delta = "δ = ∂L/∂net" if working.of.delta_sign < 0 else "δ = -∂L/∂net"
    what = "the last update" if len(case.steps) > 1 else "it"
    return [
        f"{name} is wrong on {_where(trial)}.",
        f"The first wrong result is {reproduction.place_of(trial, first)}: {which}.",
        f"Expected {expected:.8g}, but got {actual:.8g}. With {delta}, {what} should be:",
    ]


def to_reproduce(code: str) -> list[str]:
    lines = code.splitlines()
    if len(lines) > CODE or max(map(len, lines)) > 2 * WIDTH:
        return []
    return ["", "To reproduce it:", *(f"  {line}" for line in lines)]


def call_that_passes(
    name: str, task: Task, options: dict[str, Any], is_wrong_on_batches: bool
) -> list[str]:
    if is_wrong_on_batches:
        return [
            f"{name} passes for one pattern with {_call(name, task, options)}",
            "But it also runs on a batch, and is then wrong. If it is meant to, see why with",
            f"  {_call(name, task, options | {'batch': True})}",
            "As it was checked:",
            "",
        ]
    return [
        f"{name} passes with {_call(name, task, options)}",
        "Use that call, if it is what you meant. As it was checked:",
        "",
    ]


def _call(name: str, task: Task, options: dict[str, Any]) -> str:
    given = [f"{key}={value!r}" for key, value in options.items() if value is not None]
    return f"check_{task.kind}({', '.join([name, *given])})".replace("'", '"')


def _where(trial: Trial) -> str:
    case = trial.case
    plan = case.steps[-1].own_plan
    sizes = "-".join(str(len(layer)) for layer in plan.layers)
    where = f"a network of {plan.size} neurons" if case.task.graph else f"a {sizes} network"
    if case.task.kind == "training":
        epochs = checks.count(case.epochs, "epoch")
        rows = checks.count(len(case.x), "row")
        return f"{where}, after {epochs} on {rows}"
    return f"{where}, with a batch of {len(case.x)}" if case.task.batch else where


def wrapped(text: str) -> list[str]:
    return textwrap.wrap(text, WIDTH, subsequent_indent="  ", max_lines=6)


def rows_of(lines: list[Line]) -> list[str]:
    return [row for line in lines for row in text_rows(line)]


def lines_for(working: Working, task: Task, link: Link) -> list[Line]:
    if task.kind == "forward":
        return working.net_input(link.receiver) + working.activation(link.receiver)
    updating = Updating(working)
    if task.kind == "gradients":
        return updating.penalised_gradient(link)
    return updating.change(link) + updating.update(link)


def trouble(name: str, trial: Trial) -> list[str]:
    rows = wrapped(f"On {_where(trial)}, {name} {trial.trouble}")
    if trial.crash:
        ours, *frames = traceback.extract_tb(trial.crash.__traceback__)
        users = [frame for frame in frames if "site-packages" not in frame.filename]
        frame = users[-1] if users else ours
        rows += [f"  at line {frame.lineno} of {frame.name}:", f"    {frame.line}"[:WIDTH]]
    return rows


def origin(working: Working, replay: Replay | None, task: Task) -> list[str]:
    """Where the named mistake first changes a neuron's number, before any result shows it."""
    if replay is None or replay.plan.size != working.plan.size:
        return []
    for right, wrong, lines in _side_by_side(working, replay, task):
        if abs(wrong - right.value) > 1e-9:
            symbol = right.symbol("text")
            return [
                f"It starts at {symbol}, which that mistake makes {wrong:.6g}. It should be:",
                *rows_of(lines()),
            ]
    return []


def _side_by_side(
    working: Working, replay: Replay, task: Task
) -> Iterator[tuple[Quantity, float, Callable[[], list[Line]]]]:
    """Each neuron's quantities in the order of the step, each with the replay's value and a way to
    get its working."""
    of = working.of
    for i in working.plan.computing:
        yield of.net(i), replay.net[i], partial(working.net_input, i)
        yield of.signal(i), replay.y[i], partial(working.activation, i)
    if task.kind != "forward":
        for i in reversed(working.plan.computing):
            yield of.delta(i), of.delta_sign * replay.delta[i], partial(working.deltas, i)
