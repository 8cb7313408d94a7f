"""One-line checks of anyone's forward pass, gradients or learning step."""

import inspect
import warnings
from typing import Any

from neurosim.errors import InvalidTypeError
from neurosim.testing import calling, conventions
from neurosim.testing.calling import Function
from neurosim.testing.cases import Case
from neurosim.testing.diagnosis import diagnose
from neurosim.testing.mismatch import Mismatch
from neurosim.testing.shrinking import smallest_failure
from neurosim.testing.task import Kind, Task
from neurosim.testing.trials import first_failure

LAYOUT = {"vectors", "biases", "batch", "layers", "sizes"}


def check_step(function: Function, **options: Any) -> None:
    """Check `function(weights, biases, x, target, learning_rate) -> (new_weights, new_biases)`.

    The arguments are NumPy arrays, laid out as by `Network.to_matrices`. The function may
    change them in place, and may return lists, float32 or tensors. A failure raises `Mismatch`.

    Args:
        activation: Of every neuron, or a list to choose from. By default "sigmoid", or "step"
            for a perceptron. After a ReLU or its like, the outputs are linear.
        output_activation: Of the outputs, if it differs.
        loss: "squared" (half the sum of squares), another name, or a `Loss`.
        rule: "backprop", "delta", "perceptron", or a rule object.
        learning_rate: The only one to use. By default it is varied.
        rows: What a matrix's rows are: "receivers" or "senders".
        vectors: The shape of x, target and biases: "flat", "columns" (n, 1) or "rows" (1, n).
        biases: "first" or "last" makes the bias one more sender in each matrix. With those, as
            with False, there are no biases in the arguments or in the result.
        batch: True gives x the shape (rows, inputs) or, for columns, (inputs, rows). A number
            fixes the rows.
        reduction: Whether a batch's gradients are averaged ("mean") or added ("sum").
        layers: How many layers of weights, or a pair (least, most). By default 1 to 3.
        sizes: Exactly these layer sizes, where None is any: (2, None, 1).
        graph: True passes a `Network` in place of weights and biases, with skip connections,
            dead ends and outputs that feed others. The function changes it, or returns a dict
            keyed as `Network.gradients` is.
        ties: With `graph`, some weights are shared. Each of them has the sum as its gradient.
        delays: With `graph`, some connections are delayed. `x` is then a sequence, and `target`
            has a row for each step, or one row for the last.
        tolerance: How far each result may be out beyond rounding; in proportion, if it is over 1.
        extremes: Also try inputs of ±1,000.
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


def check_gradients(function: Function, **options: Any) -> None:
    """Check `function(weights, biases, x, target) -> (dL/dweights, dL/dbiases)`.

    The options are those of `check_step`.
    """
    __tracebackhide__ = True
    _check(function, "gradients", options)


def check_forward(function: Function, **options: Any) -> None:
    """Check `function(weights, biases, x) -> outputs`. The options are those of `check_step`."""
    __tracebackhide__ = True
    _check(function, "forward", options)


def check_training(function: Function, **options: Any) -> None:
    """Check `function(weights, biases, inputs, targets, learning_rate, epochs)`, which returns the
    weights and biases after those epochs, with the rows in their order.

    The options are those of `check_step`, and `rule` may have a memory, as momentum and Adam do.
    There is an update for each row or, with `batch=True`, for all of them. With `batch=3` there
    is one for each three, and the last batch may be short.
    """
    __tracebackhide__ = True
    _check(function, "training", options)


def _check(function: Function, kind: Kind, options: dict[str, Any]) -> None:
    __tracebackhide__ = True
    if not callable(function):
        raise InvalidTypeError(f"give the function itself to check, not {function!r}")
    task = Task.of(kind, options)
    if not (failure := first_failure(function, task)):
        return
    with warnings.catch_warnings():  # the function is about to be given much that it cannot use
        warnings.simplefilter("ignore")
        passes_with = conventions.passing_options(function, task)
        if passes_with is None:
            _check_signature(function, failure.case)
        is_hidden = bool(passes_with and conventions.hides_a_fault(function, task, passes_with))
        smallest = smallest_failure(function, failure)
        is_only_laid_out_otherwise = passes_with and LAYOUT & passes_with.keys()
        diagnosis = None if is_only_laid_out_otherwise else diagnose(function, smallest)
    name = getattr(function, "__name__", "")
    name = name if name.isidentifier() else "function"
    raise Mismatch(name, options, smallest, diagnosis, passes_with, is_hidden) from smallest.crash


def _check_signature(function: Function, case: Case) -> None:
    wanted = calling.arguments(case)
    try:
        inspect.signature(function).bind(*wanted)
    except TypeError as error:
        raise InvalidTypeError(f"the function must take ({', '.join(wanted)}): {error}") from None
