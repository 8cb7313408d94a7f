"""PyTorch's functions of one signal, by name. Each takes the function's other arguments."""

import math
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from neurosim.formulas import activations
from neurosim.formulas.activation import Activation, Function
from neurosim.formulas.expression import Value

SELU_ALPHA, SELU_SCALE = 1.6732632423543772, 1.0507009873554805


def _log_softmax(net: Value) -> Value:
    return net - np.max(net) - np.log(np.sum(np.exp(net - np.max(net))))


LOG_SOFTMAX = Activation(
    "log softmax",
    lambda net: net - np.log(np.sum(np.exp(net))),
    stable=_log_softmax,
    slope=lambda y, error: error - np.exp(y) * np.sum(error),
)
softplus = activations.find("softplus").function


def _own(name: str, function: Function) -> Callable[..., Activation]:
    """One that has no settings. It is made when it is first needed."""
    return lru_cache(lambda inplace=False: Activation(name, function))


def _built_in(name: str, inplace: bool = False) -> Activation:
    return activations.find(name)


def _exponential(name: str, alpha: float, scale: float = 1.0, inner: float = 1.0) -> Activation:
    return Activation(
        name,
        lambda net: scale * np.where(net > 0, net, alpha * np.expm1(np.minimum(net, 0) / inner)),
    )


def _elu(alpha: float = 1.0, inplace: bool = False) -> Activation:
    return activations.find("elu") if alpha == 1 else _exponential(f"elu, alpha {alpha}", alpha)


def _celu(alpha: float = 1.0, inplace: bool = False) -> Activation:
    return _exponential(f"celu, alpha {alpha}", alpha, inner=alpha)


def _gelu(approximate: str = "none") -> Activation:
    def by_tanh(net: Value) -> Value:
        return net / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (net + 0.044715 * net**3)))

    if approximate == "none":
        return activations.find("gelu")
    return Activation("gelu by tanh", by_tanh)


def _softplus(beta: float = 1.0, threshold: float = 20.0) -> Activation:
    if (beta, threshold) == (1, 20):
        return activations.find("softplus")
    name = f"softplus, beta {beta} up to {threshold}"
    return Activation(
        name, lambda net: np.where(beta * net > threshold, net, softplus(beta * net) / beta)
    )


def _clamp(min: float | None = None, max: float | None = None) -> Activation:
    if (min, max) == (0, None):
        return activations.find("relu")
    low = -math.inf if min is None else float(min)
    high = math.inf if max is None else float(max)
    return Activation(f"clamp from {low} to {high}", lambda net: np.clip(net, min, max))


def _hard_sigmoid(net: Value) -> Value:
    return np.clip(net / 6 + 0.5, 0, 1)


OF_ONE_SIGNAL: dict[str, Callable[..., Activation]] = {
    **{name: partial(_built_in, name) for name in ("sigmoid", "tanh", "relu", "silu")},
    **{name: _own(name, getattr(np, name)) for name in ("exp", "log", "sqrt", "sin", "cos", "abs")},
    **dict.fromkeys(("clamp", "clip"), _clamp),
    "leaky_relu": lambda negative_slope=0.01, inplace=False: activations.leaky_relu(negative_slope),
    "elu": _elu,
    "celu": _celu,
    "selu": lambda inplace=False: _exponential("selu", SELU_ALPHA, SELU_SCALE),
    "gelu": _gelu,
    "softplus": _softplus,
    "hardtanh": lambda min_val=-1.0, max_val=1.0, inplace=False: _clamp(min_val, max_val),
    "relu6": lambda inplace=False: _clamp(0, 6),
    "clamp_min": _clamp,
    "softsign": _own("softsign", lambda net: net / (1 + abs(net))),
    "mish": _own("mish", lambda net: net * np.tanh(softplus(net))),
    "hardsigmoid": _own("hard sigmoid", _hard_sigmoid),
    "hardswish": _own("hard swish", lambda net: net * _hard_sigmoid(net)),
    "log_sigmoid": _own("log sigmoid", lambda net: -softplus(-net)),
    "tanhshrink": _own("tanh shrink", lambda net: net - np.tanh(net)),
    "square": _own("square", lambda net: net**2),
    "reciprocal": _own("reciprocal", lambda net: 1 / net),
    "pow": lambda exponent: Activation(f"power {exponent}", lambda net: net ** float(exponent)),
}
