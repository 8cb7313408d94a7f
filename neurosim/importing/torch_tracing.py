"""Runs a module's own `forward` on tensors that hold neurons' numbers in place of values.

Whatever only moves values about, such as reshaping, slicing and joining, PyTorch does to those
numbers itself. Whatever computes is turned into neurons.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

from neurosim.arrays import Ints
from neurosim.errors import InvalidValueError
from neurosim.importing.blueprint import FROZEN, Blueprint, Numbers
from neurosim.importing.torch_activations import OF_ONE_SIGNAL
from neurosim.importing.torch_operations import Layers, Unsupported
from neurosim.importing.torch_recurrence import Recurrence

# PyTorch's functions that make no neurons, by what they do with a tensor.
MOVES = """
    view view_as reshape reshape_as flatten unflatten ravel squeeze unsqueeze permute transpose
    t T mT swapaxes movedim contiguous clone chunk split tensor_split unbind narrow select
    index_select expand expand_as repeat repeat_interleave tile flip roll getitem pad interpolate
""".split()  # noqa: SIM905
JOINS = ["cat", "concat", "concatenate", "stack", "hstack", "vstack", "setitem"]
ASKS = """
    size shape dim ndim ndimension numel nelement len dtype device is_cuda is_nested is_sparse
    is_floating_point is_contiguous layout requires_grad grad_fn is_leaf repr format hash
""".split()  # noqa: SIM905
MAKES = ["new_zeros", "new_ones", "new_full", "zeros_like", "ones_like", "full_like"]
KEEPS = ["float", "double", "to", "type", "type_as", "cpu", "detach", "data", "requires_grad"]

DECIDES = ["bool", "item", "gt", "lt", "ge", "le"]
SPELLINGS = {
    "radd": "add",
    "subtract": "sub",
    "negative": "neg",
    "rmul": "mul",
    "multiply": "mul",
    "truediv": "div",
    "true_divide": "div",
    "rtruediv": "rdiv",
    "expit": "sigmoid",
}


class Signals(torch.Tensor):
    """A tensor of neurons' numbers. PyTorch hands every operation on it to the tracer."""

    tracer: "Tracer"

    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        with torch._C.DisableTorchFunctionSubclass():
            return cls.tracer.call(func, args, kwargs or {})


def _within(value: Any, change: Callable[[Any], Any]) -> Any:
    """Changes each tensor or array, in lists and dicts too."""
    if isinstance(value, torch.Tensor | np.ndarray):
        return change(value)
    if isinstance(value, dict):
        return {key: _within(each, change) for key, each in value.items()}
    if isinstance(value, list | tuple) and not isinstance(value, torch.Size):
        changed = [_within(each, change) for each in value]
        return changed if isinstance(value, list) else tuple(changed)
    return value


class Tracer:
    def __init__(self, blueprint: Blueprint, dtype: torch.dtype) -> None:
        self.blueprint = blueprint
        self.operations = Recurrence(blueprint)
        self.dtype = dtype
        # A class of its own, since PyTorch tells `__torch_function__` only the class.
        self.kind: type[Signals] = type("Signals", (Signals,), {"tracer": self})
        self.modules: list[tuple[str, torch.nn.Module]] = []  # those at work, the innermost last
        self._seen: list[torch.Tensor] = []  # so that no two of them have the same address

    def watch(self, model: torch.nn.Module) -> None:
        """To know which module is at work."""
        for name, module in model.named_modules():
            module.register_forward_pre_hook(partial(self._enter, name))
            module.register_forward_hook(self._leave)

    def _enter(self, name: str, module: torch.nn.Module, *_: object) -> None:
        self.modules.append((name, module))

    def _leave(self, *_: object) -> None:
        self.modules.pop()

    def signals(self, numbers: Ints) -> torch.Tensor:
        """float32 is exact for as many neurons as there can be."""
        return torch.tensor(numbers, dtype=self.dtype).as_subclass(self.kind)

    def neurons(self, signals: torch.Tensor) -> Ints:
        with torch._C.DisableTorchFunctionSubclass():
            return _plain(signals).long().numpy()

    def call(self, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        name, in_place = _name_of(function)
        if name in ASKS and not in_place:
            return function(*args, **kwargs)
        if name in KEEPS:
            return args[0]
        if name in MAKES:
            return function(*_within(args, _plain), **kwargs).as_subclass(torch.Tensor)
        try:
            if name in MOVES or name in JOINS:
                return self._moved(name, function, args, kwargs)
            result = _within(self._computed(name, args, kwargs), self.signals)
        except Unsupported as error:
            raise InvalidValueError(f"cannot convert {self._where(name)} {error}".strip()) from None
        if in_place or kwargs.get("inplace"):  # which any view of it must see
            return args[0].copy_(result) if isinstance(args[0], Signals) else result
        return result

    def _where(self, operation: str) -> str:
        path, module = self.modules[-1] if self.modules else ("", None)
        kind = f"({type(module).__name__})"
        return f"{operation}, in {path} {kind}," if path else f"{operation}, in {kind},"

    def _moved(self, name: str, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        given = dict(zip(("input", "size", "mode", "value"), args, strict=False)) | kwargs
        pads_with_a_value = name == "pad" and given.get("value")
        blends = name == "interpolate" and kwargs.get("mode", "nearest") != "nearest"
        if pads_with_a_value or blends:
            raise Unsupported("except with zeros or with the nearest value")
        if name == "setitem" and not isinstance(args[0], Signals):
            raise Unsupported("into a tensor: collect the parts in a list, and use torch.stack")
        if name == "setitem":
            args = *args[:2], self._as_signals(torch.as_tensor(args[2]))
        elif name in JOINS:
            args, kwargs = _within((args, kwargs), self._as_signals)
        elif not isinstance(args[0], Signals):  # as in bias.expand_as(x)
            return _within(function(*args, **kwargs), _plain)
        return _within(function(*args, **kwargs), lambda each: each.as_subclass(self.kind))

    def _as_signals(self, tensor: torch.Tensor) -> torch.Tensor:
        if isinstance(tensor, Signals):
            return tensor
        return self.signals(self.blueprint.constants(self._numbers(tensor)))

    def _computed(self, name: str, args: Any, kwargs: dict[str, Any]) -> Any:
        operations = self.operations
        operations.module = self._name_for_neurons(name)
        operations.operation = name
        args, kwargs = _within((args, kwargs), self._operand)
        if name == "max":  # of two signals, or along an axis: then with no indices
            if len(args) > 1 and _is_a_tensor(args[1]):
                return operations.maximum(*args)
            return _Largest(self.signals(operations.amax(*args, **kwargs)))
        if name in OF_ONE_SIGNAL:
            signal, *settings = args
            if any(map(_is_a_tensor, [*settings, *kwargs.values()])):
                raise Unsupported("with a tensor for a setting")
            return operations.activated(signal, OF_ONE_SIGNAL[name](*settings, **kwargs))
        if name in DECIDES:
            raise Unsupported("since the way that it goes would depend on the input")
        is_a_helper = name.startswith("_") or hasattr(Layers, name)
        if is_a_helper or not hasattr(Recurrence, name):
            raise Unsupported("since no kind of neuron does that")
        return getattr(operations, name)(*args, **kwargs)

    def _name_for_neurons(self, operation: str) -> str | None:
        """After the module at work. None if that is just a numbered layer of a `Sequential`."""
        path, module = self.modules[-1]
        is_a_layer = not list(module.children()) or hasattr(module, "parametrizations")
        if is_a_layer:
            return None if re.fullmatch(r"[\d.]+", path) else path
        return f"{path}.{operation}" if path else ""

    def _operand(self, tensor: torch.Tensor | np.ndarray) -> Ints | Numbers:
        tensor = torch.as_tensor(tensor)
        return self.neurons(tensor) if isinstance(tensor, Signals) else self._numbers(tensor)

    def _numbers(self, tensor: torch.Tensor) -> Numbers:
        """A weight's key is its address, so a layer that is used twice is tied, even transposed."""
        values = tensor.detach().cpu().double().numpy()
        if not np.isfinite(values).all():
            raise Unsupported("whose weights hold a NaN or an infinity")
        if not tensor.requires_grad:
            return Numbers.frozen(values)
        self._seen.append(tensor)
        strides = np.array(tensor.stride(), np.int64) * tensor.element_size()
        indices = np.moveaxis(np.indices(values.shape), 0, -1)
        keys = np.array(tensor.data_ptr() + indices @ strides)
        if not tensor.is_leaf and tensor._base is None:  # what was pruned stays at 0
            keys[values == 0] = FROZEN
        return Numbers(values, keys)


class _Largest:
    """What `max` gives along an axis, as far as neurons can."""

    def __init__(self, values: torch.Tensor) -> None:
        self.values = values

    def __getitem__(self, n: int) -> torch.Tensor | None:
        return (self.values, None)[n]


def _is_a_tensor(operand: object) -> bool:
    """Whether it was one, before it became an operand."""
    return isinstance(operand, np.ndarray | Numbers)


def _plain(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.as_subclass(torch.Tensor)


def _name_of(function: Any) -> tuple[str, bool]:
    """Without its underscores, and whether it works in place."""
    name = function.__name__
    if name == "__get__":  # a property, such as x.T
        name = function.__self__.__name__
    if augmented := re.fullmatch(r"__i(add|sub|mul|truediv|div)__", name):  # as in x += y
        return SPELLINGS.get(augmented[1], augmented[1]), True
    bare = name.strip("_")
    in_place = name.endswith("_") and not name.endswith("__")
    return SPELLINGS.get(bare, bare), in_place
