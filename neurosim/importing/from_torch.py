"""A PyTorch module as a network. All the work is done on copies, so the module stays as it was."""

import copy
import inspect
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations
from typing import Any

import numpy as np
import torch
from torch import nn

from neurosim import checks
from neurosim.arrays import Floats
from neurosim.errors import InvalidTypeError, InvalidValueError, NeurosimError, WiringError
from neurosim.importing import agreement
from neurosim.importing.blueprint import Blueprint
from neurosim.importing.torch_tracing import Signals, Tracer
from neurosim.model.wiring import Wiring, check_size

STEPS = 4  # of the sequences on which a recurrent module is checked
HINT = "It may mix the rows of a batch or the steps of a sequence, or be random"


def convert(model: object, input_shape: int | Sequence[int] | None) -> Wiring:
    if not isinstance(model, nn.Module) or isinstance(model, torch.jit.ScriptModule):
        raise InvalidTypeError(
            f"give a torch.nn.Module in plain Python, not a {type(model).__name__}"
        )
    if any(map(nn.parameter.is_lazy, model.parameters())):
        raise InvalidValueError(
            "the model has lazy layers: run it once, so that they get their sizes"
        )
    check_size(0, sum(each.numel() for each in model.parameters()))
    for name, module in model.named_modules():
        if isinstance(module, nn.Embedding | nn.EmbeddingBag | nn.MultiheadAttention):
            raise InvalidValueError(f"cannot convert {name} ({type(module).__name__})")
    with warnings.catch_warnings(action="ignore"), torch.random.fork_rng([]):
        original = Original(model)
        shape = original.guess_shape() if input_shape is None else _shape(input_shape)
        shape = shape[-1:] if original.recurrent and len(shape) == 2 else shape
        wiring = _traced(Original(model), shape)
        _check(wiring, original, shape)
    return wiring


def _shape(given: int | Sequence[int]) -> tuple[int, ...]:
    sizes = given if isinstance(given, Sequence) and given else [given]
    return tuple(checks.whole(size, "a size in input_shape", low=1) for size in sizes)


class Original:
    """A copy of the model in evaluation mode, and how to call it."""

    def __init__(self, model: nn.Module) -> None:
        # Pruning and weight_norm leave tensors that refuse to be copied.
        held = [value for module in model.modules() for value in vars(module).values()]
        detached = {id(t): t.detach().clone() for t in held if torch.is_tensor(t) and not t.is_leaf}
        self.model = copy.deepcopy(model, detached).cpu().eval()
        dtypes = {each.dtype for each in self.model.parameters()}
        self.dtype = torch.float64 if dtypes <= {torch.float64} else torch.float32
        self.model.to(self.dtype)
        self.recurrent = next((m for m in self.model.modules() if isinstance(m, nn.RNNBase)), None)
        arguments = inspect.signature(self.model.forward).parameters.values()
        needed = [
            a for a in arguments if a.default is a.empty and a.kind is a.POSITIONAL_OR_KEYWORD
        ]
        if len(needed) > 1 + (self.recurrent is not None):
            raise InvalidValueError(
                f"forward takes {len(needed)} arguments: wrap the model in one that takes a single "
                "tensor, and slices it"
            )
        self.states = [None] * (len(needed) - 1)

    def __call__(self, x: torch.Tensor) -> list[torch.Tensor]:
        """A recurrent model's first result is its output, and the others are its state."""
        results = list(_tensors(self.model(x, *self.states)))
        return results[:1] if self.recurrent else results

    def answers(self, patterns: Floats) -> Floats:
        """A row for each, from one batch."""
        x = torch.tensor(patterns, dtype=self.dtype)
        is_time_first = self.recurrent is not None and not self.recurrent.batch_first
        with torch.no_grad():
            results = self(x.transpose(0, 1) if is_time_first else x)
        if is_time_first and results[0].shape[:2] == (STEPS, len(x)):
            results = [results[0].transpose(0, 1)]
        return np.hstack([each.double().numpy().reshape(len(x), -1) for each in results])

    def guess_shape(self) -> tuple[int, ...]:
        """The smallest flat pattern that runs, among the sizes of its layers and their sums."""
        sizes = [n for each in self.model.parameters() if each.ndim < 3 for n in each.shape]
        sizes = list(dict.fromkeys(sizes))[:20]
        sums = {a + b for a, b in combinations(sizes * 2, 2)}
        for size in [*sorted(sizes), *sorted(sums)]:
            try:
                self.answers(np.zeros((1, STEPS, size) if self.recurrent else (1, size)))
            except Exception:  # the model's own code may raise anything
                continue
            return (size,)
        raise InvalidValueError(
            "cannot tell the shape of a pattern: give it without the batch's axis, as in "
            "input_shape=(1, 28, 28)"
        )


def _tensors(result: Any) -> Iterator[torch.Tensor]:
    if isinstance(result, torch.Tensor):
        yield result
    elif isinstance(result, Mapping | list | tuple):
        for each in result.values() if isinstance(result, Mapping) else result:
            yield from _tensors(each)


def _traced(original: Original, shape: tuple[int, ...]) -> Wiring:
    blueprint = Blueprint(shape)
    tracer = Tracer(blueprint, original.dtype)
    tracer.watch(original.model)
    x = tracer.signals(
        blueprint.inputs[None, None] if original.recurrent else blueprint.inputs[None]
    )
    try:
        with torch.enable_grad():
            results = original(x)
    except NeurosimError:
        raise
    except Exception as error:  # the model's own code may raise anything
        path, module = tracer.modules[-1] if tracer.modules else ("", original.model)
        raise InvalidValueError(
            f"the model fails in {path or 'forward'} ({type(module).__name__}) on a pattern "
            f"of shape {shape}, with {type(error).__name__}: {error}. Is input_shape right?"
        ) from error
    if not results or not all(isinstance(each, Signals) for each in results):
        raise InvalidValueError("forward must return tensors that are made from its input")
    outputs = np.concatenate([tracer.neurons(each).ravel() for each in results])
    try:
        wiring = blueprint.build(outputs)
        wiring.plan.check_runnable()
    except WiringError as error:
        raise InvalidValueError(
            f"cannot convert a softmax unless it gives all the outputs: {error}"
        ) from None
    return wiring


def _check(wiring: Wiring, original: Original, shape: tuple[int, ...]) -> None:
    """A recurrent model may answer at every step, or at the last."""
    x = agreement.samples(*((STEPS, *shape) if original.recurrent else shape))
    try:
        theirs = np.vstack([original.answers(pattern[None]) for pattern in x])
    except Exception as error:
        raise InvalidValueError(
            f"the model fails on a pattern of shape {x.shape[1:]}: {error!r}"
        ) from error
    with suppress(Exception):  # some models take only one pattern at a time
        theirs = original.answers(x).reshape(theirs.shape)
    is_recurrent = wiring.plan.is_recurrent
    ours = agreement.answers(
        wiring, x.reshape(len(x), STEPS, -1) if is_recurrent else x.reshape(len(x), -1)
    )
    if is_recurrent and theirs.shape[1] == ours.shape[2]:
        ours = ours[:, -1]
    precision = torch.finfo(original.dtype).eps
    agreement.check(
        ours.reshape(len(x), -1), theirs, precision, type(original.model).__name__, HINT
    )
