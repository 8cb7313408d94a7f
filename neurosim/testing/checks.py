"""One-line checks of anyone's forward pass, gradients or learning step."""

import dataclasses
import inspect
from collections.abc import Callable
from contextlib import suppress
from random import Random
from typing import Any

import hypothesis
from hypothesis.errors import Flaky, NoSuchExample

from neurosim.checks import suggest
from neurosim.errors import InvalidTypeError, InvalidValueError
from neurosim.testing import calling
from neurosim.testing.cases import Case, Kind, Task
from neurosim.testing.diagnosis import Trial, attempt, diagnose
from neurosim.testing.mismatch import Mismatch


def check_step(function: Callable[..., Any], **options: Any) -> None:
    """Check `function(weights, biases, x, target, learning_rate) -> (new_weights, new_biases)`.

    The arguments are NumPy arrays, laid out as by `Network.to_matrices`. The function may
    change them in place, and may return lists or float32. A failure raises `Mismatch`.

    Args:
        activation: Of every neuron, or a list to choose from. By default
            "sigmoid", or "step" for a perceptron.
        output_activation: Of the outputs, if it differs; by default as in `Network.layered`.
        loss: "squared" (half the sum of squares), another name, or a `Loss`.
        rule: "backprop", "delta", "perceptron", or a rule object, whose learning rate is varied.
        rows: What a matrix's rows are: "receivers" or "senders".
        biases: False takes the biases out of both the arguments and the result.
        layers: How many layers of weights, or a pair (least, most). By default 1 to 3.
        sizes: Exactly these layer sizes, such as (2, 2, 1).
        graph: True passes a `Network` in place of weights and biases, with skip connections,
            dead ends and outputs that feed others. The function changes it, or returns a dict
            keyed as `Network.gradients` is.
        ties: With `graph`, some weights are shared. Each of them has the sum as its gradient.
        delays: With `graph`, some connections are delayed. `x` is then a sequence, and `target`
            has a row for each step, or one row for the last.
        examples: How many cases to search.
        seed: Another seed searches other cases.
        notation: That of the working in a failure's message.

    >>> def my_step(weights, biases, x, target, learning_rate):
    ...     delta = target - (weights[0] @ x + biases[0])
    ...     weights[0] += learning_rate * delta[:, None] * x
    ...     biases[0] += learning_rate * delta
    ...     return weights, biases
    >>> check_step(my_step, rule="delta", activation="linear")
    """
    __tracebackhide__ = True
    _check(function, "step", options)


def check_gradients(function: Callable[..., Any], **options: Any) -> None:
    """Check `function(weights, biases, x, target) -> (dL/dweights, dL/dbiases)`.

    The options are those of `check_step`.
    """
    __tracebackhide__ = True
    _check(function, "gradients", options)


def check_forward(function: Callable[..., Any], **options: Any) -> None:
    """Check `function(weights, biases, x) -> outputs`. The options are those of `check_step`."""
    __tracebackhide__ = True
    _check(function, "forward", options)


def _check(function: Callable[..., Any], kind: Kind, options: dict[str, Any]) -> None:
    __tracebackhide__ = True
    if not callable(function):
        raise InvalidTypeError(f"give the function itself to check, not {function!r}")
    known = [field.name for field in dataclasses.fields(Task)][1:]
    if unknown := [key for key in options if key not in known]:
        raise InvalidTypeError(
            f"a check has no option {unknown[0]!r}: {suggest(unknown[0], known)}"
        )
    task = Task(kind, **options)
    wanted = calling.arguments(task, next(task.probes()))
    try:
        inspect.signature(function).bind(*wanted)
    except TypeError as error:
        raise InvalidTypeError(f"the function must take ({', '.join(wanted)}): {error}") from None
    if smallest := _smallest_failure(function, task):
        name = getattr(function, "__name__", "")
        name = name if name.isidentifier() else "function"
        crash = smallest.trouble and smallest.trouble.__cause__
        raise Mismatch(name, task, smallest, diagnose(function, task, smallest)) from crash


def _smallest_failure(function: Callable[..., Any], task: Task) -> Trial | None:
    """Hypothesis searches and shrinks. The failures are kept here, since a function that
    remembers earlier calls does not fail in the same way twice."""
    failures: list[Trial] = []
    judged = 0

    def fails(case: Case) -> bool:
        nonlocal judged
        trial = attempt(function, task, case)
        judged += trial is not None
        failures.extend([trial] if trial and trial.failed else [])
        return bool(trial and trial.failed)

    searches = task.searches()
    settings = hypothesis.settings(
        max_examples=-(-task.examples // (len(searches) or 1)),
        database=None,
        deadline=None,
        derandomize=False,
        phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
        verbosity=hypothesis.Verbosity.quiet,
    )
    for cases in searches:
        with suppress(NoSuchExample, Flaky):
            if not failures:
                hypothesis.find(cases, fails, settings=settings, random=Random(task.seed))
    if not failures:
        any(map(fails, task.probes()))
    if not judged:
        raise InvalidValueError("every case saturated or sat on a kink, so nothing was checked")
    return min(reversed(failures), key=lambda trial: len(trial.case.net.neurons), default=None)
