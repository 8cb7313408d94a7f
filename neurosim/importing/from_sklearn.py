"""Fitted models and pipelines of scikit-learn, which is not imported here."""

import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from neurosim import checks
from neurosim.arrays import Floats, Ints
from neurosim.errors import InvalidTypeError, InvalidValueError
from neurosim.formulas import activations
from neurosim.formulas.activation import Activation
from neurosim.importing import agreement
from neurosim.importing.blueprint import Blueprint, Numbers
from neurosim.importing.building import build
from neurosim.model.coding import Scale
from neurosim.model.wiring import Wiring

# At exactly 0, scikit-learn answers the first class, where our own step fires.
STRICT_STEP = Activation("step above 0", lambda net: np.where(net > 0, 1, 0), levels=(0, 1))
ACTIVATIONS: dict[str, Activation] = {
    **{name: activations.find(name) for name in ("tanh", "relu", "softmax")},
    "identity": activations.LINEAR,
    "logistic": activations.SIGMOID,
    "exp": Activation("exp", np.exp),
}
KNOWN = (
    "an MLP or a linear model, alone or in a pipeline after StandardScaler, MinMaxScaler, "
    "MaxAbsScaler or RobustScaler"
)

FINEST = 1e-10  # the precision to which even float64 is held


class Layer(NamedTuple):
    weights: Floats  # with a row for each receiver
    biases: Floats
    activation: Activation


def convert(model: Any) -> Wiring:
    steps = list(_steps(getattr(model, "best_estimator_", model))) or [model]
    *scalers, last = steps
    layers = _layers(last)
    inputs = layers[0].weights.shape[1]
    center, spread = _all_the_scaling(scalers, inputs)

    blueprint = Blueprint([inputs])
    outputs = _add_layers(blueprint, layers, has_biases=getattr(last, "fit_intercept", True))
    features = getattr(steps[0], "feature_names_in_", None)
    if scalers or features is not None:
        _code_inputs(blueprint, features, center, spread)
    _name_outputs(blueprint, outputs, list(getattr(last, "classes_", ())))
    wiring = build(blueprint, outputs)

    x = center + spread * agreement.samples(inputs)
    precision = float(np.finfo(np.result_type(layers[0].weights, np.float32)).eps)
    agreement.check(
        ours=agreement.answers(wiring, x),
        theirs=_answers(model, last, x, len(outputs)),
        precision=max(precision, FINEST),
        what=type(last).__name__,
        hint=f"Give {KNOWN}",
    )
    return wiring


def _add_layers(blueprint: Blueprint, layers: list[Layer], has_biases: bool) -> Ints:
    """Returns the outputs. Nothing is tied, so each weight and bias has a key of its own."""
    signals = blueprint.inputs
    key = 1
    for layer in layers:
        weights = _learnt(layer.weights, first_key=key)
        key += layer.weights.size
        biases = _learnt(layer.biases, key) if has_biases else Numbers.frozen(layer.biases)
        key += layer.biases.size
        signals = blueprint.layer(None, signals, weights, biases, layer.activation)
    return signals


def _code_inputs(blueprint: Blueprint, features: Any, center: Floats, spread: Floats) -> None:
    """A column keeps its exact name, unless that cannot be shown."""
    for n, signal in enumerate(blueprint.inputs.tolist()):
        draft = blueprint.drafts[signal]
        feature = "" if features is None else str(features[n])
        draft.name = _as_name(feature)
        column = feature if checks.is_name(feature) else draft.name
        draft.coding = Scale(column or f"X{n + 1}", float(center[n]), float(spread[n]))


def _name_outputs(blueprint: Blueprint, outputs: Ints, classes: list[object]) -> None:
    """A regressor has no classes. With two, the one output is for the second."""
    for signal, label in zip(outputs.tolist(), classes[-len(outputs) :], strict=False):
        if isinstance(label, str):
            blueprint.drafts[signal].name = _as_name(label)
        else:
            blueprint.drafts[signal].label = f"class {label}"


def _steps(model: Any) -> Iterator[Any]:
    if hasattr(model, "steps"):
        for _, step in model.steps:
            yield from _steps(step)
    elif model is not None and not isinstance(model, str):  # "passthrough"
        yield model


def _learnt(values: Floats, first_key: int) -> Numbers:
    if not np.isfinite(values).all():
        raise InvalidValueError("the model's weights hold a NaN or an infinity")
    return Numbers(values.astype(float), first_key + np.arange(values.size).reshape(values.shape))


def _as_name(text: object) -> str | None:
    return checks.UNPRINTABLE.sub(" ", str(text)).strip() or None


def _all_the_scaling(scalers: list[Any], inputs: int) -> tuple[Floats, Floats]:
    """The one center and spread that do what the scalers do in turn."""
    center, spread = np.zeros(inputs), np.ones(inputs)
    for scaler in scalers:
        own_center, own_spread = _scaling(scaler)
        center = center + spread * own_center
        spread = spread * own_spread
    return center, spread


def _scaling(scaler: Any) -> tuple[Floats | float, Floats | float]:
    """It gives (value - center) / spread."""
    kind = type(scaler).__name__
    if kind not in ("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler"):
        raise InvalidValueError(f"cannot convert the step {kind}: give {KNOWN}")
    if getattr(scaler, "clip", False):
        raise InvalidValueError(
            f"cannot convert {kind}(clip=True): a coding only shifts and scales"
        )
    if not hasattr(scaler, "n_features_in_"):
        raise InvalidValueError(f"the step {kind} has not been fitted")
    if kind == "MinMaxScaler":
        return -scaler.min_ / scaler.scale_, 1 / scaler.scale_
    center: Floats | float = 0.0
    if getattr(scaler, "with_mean", False):
        center = scaler.mean_
    elif getattr(scaler, "center_", None) is not None:
        center = scaler.center_
    spread = 1.0 if scaler.scale_ is None else scaler.scale_
    return center, spread


def _layers(model: Any) -> list[Layer]:
    if hasattr(model, "coefs_"):
        kinds = [model.activation] * (len(model.coefs_) - 1) + [model.out_activation_]
        parts = zip(model.coefs_, model.intercepts_, kinds, strict=True)
        return [Layer(weights.T, biases, ACTIVATIONS[kind]) for weights, biases, kind in parts]
    if not hasattr(model, "coef_"):
        raise InvalidTypeError(
            f"this {type(model).__name__} has no layers of weights, or has not been fitted: "
            f"give {KNOWN}"
        )
    weights = np.atleast_2d(checks.dense(model.coef_, "the weights"))
    is_binary = len(weights) == 1
    if hasattr(model, "predict_proba"):
        activation = activations.SIGMOID if is_binary else activations.SOFTMAX
    elif hasattr(model, "classes_"):
        activation = STRICT_STEP if is_binary else activations.WINNER
    else:
        activation = activations.LINEAR
    return [Layer(weights, np.broadcast_to(model.intercept_, len(weights)), activation)]


def _answers(model: Any, last: Any, x: Floats, outputs: int) -> Floats:
    """Probabilities if it has them, and else its predictions, with a 1 for the class."""
    with warnings.catch_warnings(action="ignore"):  # that the columns have no names
        if hasattr(last, "predict_proba"):
            return np.asarray(model.predict_proba(x)[:, -outputs:], float)
        answers = np.reshape(model.predict(x), (len(x), -1))
    if hasattr(last, "classes_"):
        answers = answers == np.asarray(last.classes_)[-outputs:]
    return answers.astype(float)
