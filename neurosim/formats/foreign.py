"""Trained models of scikit-learn and PyTorch, as layers of weights. Neither is imported here."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from neurosim.errors import InvalidTypeError, InvalidValueError
from neurosim.formulas.activations import ActivationLike, leaky_relu
from neurosim.model import layers
from neurosim.model.wiring import Wiring

SKLEARN = {
    "identity": "linear",
    "logistic": "sigmoid",
    "tanh": "tanh",
    "relu": "relu",
    "softmax": "softmax",
}
TORCH = {
    "Sigmoid": "sigmoid",
    "Tanh": "tanh",
    "ReLU": "relu",
    "LeakyReLU": "leaky_relu",
    "Softmax": "softmax",
}


def from_sklearn(mlp: Any) -> Wiring:
    if not hasattr(mlp, "coefs_"):
        hint = (
            "its last step, pipeline[-1]"
            if hasattr(mlp, "steps")
            else "a fitted MLPClassifier or MLPRegressor"
        )
        raise InvalidTypeError(f"this {type(mlp).__name__} has no layers of weights: give {hint}")
    if mlp.out_activation_ not in SKLEARN:
        raise InvalidValueError(f"the output activation {mlp.out_activation_!r} is not supported")
    wiring, count = Wiring(), len(mlp.intercepts_[-1])
    names = getattr(mlp, "feature_names_in_", [f"X{n + 1}" for n in range(mlp.n_features_in_)])
    classes = [str(label) for label in getattr(mlp, "classes_", ())][-count:]
    if len(set(classes) - set(names)) < count or not all(label[:1].isalpha() for label in classes):
        classes = [f"Y{n + 1}" for n in range(count)]
    ends: Any = dict.fromkeys(map(str, names)), dict.fromkeys(classes)
    activations = SKLEARN[mlp.activation], SKLEARN[mlp.out_activation_]
    layers.from_matrices(wiring, mlp.coefs_, mlp.intercepts_, *activations, "senders", ends)
    return wiring


def _modules(module: Any) -> Iterator[tuple[str, Any]]:
    """Each layer with its name. A subclass may compute anything, so only torch's own are known."""
    kind = type(module)
    name = (
        kind.__name__
        if kind.__module__.startswith("torch.nn.")
        else f"{kind.__module__}.{kind.__name__}"
    )
    if name == "Sequential":
        for each in module:
            yield from _modules(each)
    else:
        yield name, module


def from_torch(model: Any) -> Wiring:
    linears, activations = list[Any](), list[ActivationLike]()
    for name, module in _modules(model):
        if name == "Linear":
            linears.append(module)
            activations.append("linear")
        elif name in ("Identity", "Dropout") or (name == "Flatten" and not linears):
            continue  # these change no value when predicting
        elif name not in TORCH:
            raise InvalidValueError(
                f"cannot convert the layer {name}: only Linear, {', '.join(TORCH)} and "
                "Dropout in a Sequential"
            )
        elif activations[-1:] != ["linear"]:
            raise InvalidValueError(
                f"cannot convert {name} where it stands: it must follow a Linear"
            )
        elif getattr(module, "dim", 1) not in (1, -1, None):
            raise InvalidValueError(f"cannot convert {module}: only a softmax over each row")
        elif name == "LeakyReLU":
            activations[-1] = leaky_relu(module.negative_slope)
        else:
            activations[-1] = TORCH[name]

    def values(tensor: Any) -> Any:
        return tensor.detach().cpu().double().numpy()

    wiring, weights = Wiring(), [values(each.weight) for each in linears]
    biases = [
        np.zeros(each.out_features) if each.bias is None else values(each.bias) for each in linears
    ]
    layers.from_matrices(wiring, weights, biases, "linear", None, "receivers")
    neurons = iter(wiring.neurons[len(wiring.plan.inputs) :])
    for linear, activation in zip(linears, activations, strict=True):
        for _, neuron in zip(range(linear.out_features), neurons, strict=False):
            neuron.activation, neuron.bias_frozen = activation, linear.bias is None
    return wiring
