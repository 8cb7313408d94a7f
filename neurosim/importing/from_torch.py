"""A PyTorch module as a network. All the work is done on copies, so the module stays as it was."""

import copy
import inspect
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import numpy as np
import torch
from torch import nn

from neurosim import checks
from neurosim.arrays import Floats
from neurosim.errors import InvalidTypeError, InvalidValueError, NeurosimError, WiringError
from neurosim.importing import agreement
from neurosim.importing.blueprint import Blueprint
from neurosim.importing.building import build
from neurosim.importing.torch_tracing import Signals, Tracer
from neurosim.model.wiring import Wiring, check_size

STEPS = 4  # of the sequences on which a recurrent module is checked
MOST_SIZES = 20  # of layers, from which the size of a pattern is guessed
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
        if original.recurrent and len(shape) == 2:  # given as (steps, inputs)
            shape = shape[-1:]
        wiring = _traced(Original(model), shape)  # tracing puts hooks on the copy that it is given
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
        needed = _required_arguments(self.model)
        most = 1 if self.recurrent is None else 2  # the second is the state
        if needed > most:
            raise InvalidValueError(
                f"forward takes {needed} arguments: wrap the model in one that takes a single "
                "tensor, and slices it"
            )
        self.states = [None] if needed == 2 else []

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
        sizes = list(dict.fromkeys(sizes))[:MOST_SIZES]
        sums = {a + b for a in sizes for b in sizes}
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


def _required_arguments(model: nn.Module) -> int:
    arguments = inspect.signature(model.forward).parameters.values()
    plain = [each for each in arguments if each.kind is each.POSITIONAL_OR_KEYWORD]
    return len([each for each in plain if each.default is each.empty])


def _tensors(result: object) -> Iterator[torch.Tensor]:
    if isinstance(result, torch.Tensor):
        yield result
    elif isinstance(result, Mapping):
        yield from _tensors(list(result.values()))
    elif isinstance(result, list | tuple):
        for each in result:
            yield from _tensors(each)


def _traced(original: Original, shape: tuple[int, ...]) -> Wiring:
    blueprint = Blueprint(shape)
    tracer = Tracer(blueprint, original.dtype)
    tracer.watch(original.model)
    batch = blueprint.inputs[None]  # of one pattern or, for a recurrent model, of one step
    x = tracer.signals(batch[None] if original.recurrent else batch)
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
        wiring = build(blueprint, outputs)
        wiring.plan.check_runnable()
    except WiringError as error:
        raise InvalidValueError(
            f"cannot convert a softmax unless it gives all the outputs: {error}"
        ) from None
    return wiring


def _check(wiring: Wiring, original: Original, shape: tuple[int, ...]) -> None:
    """A recurrent model may answer at every step, or at the last."""
    x = agreement.samples(STEPS, *shape) if original.recurrent else agreement.samples(*shape)
    try:
        theirs = np.vstack([original.answers(pattern[None]) for pattern in x])
    except Exception as error:
        raise InvalidValueError(
            f"the model fails on a pattern of shape {x.shape[1:]}: {error!r}"
        ) from error
    with suppress(Exception):  # some models take only one pattern at a time
        theirs = original.answers(x).reshape(theirs.shape)
    if wiring.plan.is_recurrent:
        ours = agreement.answers(wiring, x.reshape(len(x), STEPS, -1))
        answers_only_at_the_end = theirs.shape[1] == ours.shape[2]
        ours = ours[:, -1] if answers_only_at_the_end else ours.reshape(len(x), -1)
    else:
        ours = agreement.answers(wiring, x.reshape(len(x), -1))
    precision = torch.finfo(original.dtype).eps
    agreement.check(ours, theirs, precision, what=type(original.model).__name__, hint=HINT)
