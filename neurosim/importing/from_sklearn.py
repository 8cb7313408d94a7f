"""Fitted models and pipelines of scikit-learn, which is not imported here."""

import warnings
from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np

from neurosim import checks
from neurosim.arrays import Floats
from neurosim.errors import InvalidTypeError, InvalidValueError
from neurosim.formulas import activations
from neurosim.formulas.activation import Activation
from neurosim.importing import agreement
from neurosim.importing.blueprint import Blueprint, Numbers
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

Layer = tuple[Floats, Floats, Activation]  # weights with a row for each receiver, and biases


def convert(model: Any) -> Wiring:
    *scalers, last = list(_steps(getattr(model, "best_estimator_", model))) or [model]
    layers = _layers(last)
    inputs = layers[0][0].shape[1]
    center, spread = np.zeros(inputs), np.ones(inputs)
    for scaler in scalers:
        own_center, own_spread = _scaling(scaler)
        center, spread = center + spread * own_center, spread * own_spread
    blueprint, keys = Blueprint([inputs]), count(1, 10**8)
    signals = blueprint.inputs
    for weights, biases, activation in layers:
        has_biases = getattr(last, "fit_intercept", True)
        bias = _learnt(biases, next(keys)) if has_biases else Numbers.frozen(biases)
        signals = blueprint.layer(None, signals, _learnt(weights, next(keys)), bias, activation)
    features = getattr([*scalers, last][0], "feature_names_in_", None)
    for n, draft in enumerate(blueprint.drafts[1 : inputs + 1]):
        draft.name = None if features is None else _as_name(features[n])
        if scalers or features is not None:
            column = str(features[n]) if draft.name and features is not None else f"X{n + 1}"
            column = column if checks.is_name(column) else str(draft.name)
            draft.coding = Scale(column, float(center[n]), float(spread[n]))
    classes = list(getattr(last, "classes_", ()))[-len(signals) :]
    for n, label in zip(signals.tolist(), classes, strict=False):
        if isinstance(label, str):
            blueprint.drafts[n].name = _as_name(label)
        else:
            blueprint.drafts[n].label = f"class {label}"
    wiring = blueprint.build(signals)
    x = center + spread * agreement.samples(inputs)
    ours, theirs = agreement.answers(wiring, x), _answers(model, last, x, len(signals))
    precision = float(np.finfo(np.result_type(layers[0][0], np.float32)).eps)
    agreement.check(ours, theirs, max(precision, 1e-10), type(last).__name__, f"Give {KNOWN}")
    return wiring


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
    center = (
        scaler.mean_ if getattr(scaler, "with_mean", False) else getattr(scaler, "center_", None)
    )
    return 0.0 if center is None else center, 1.0 if scaler.scale_ is None else scaler.scale_


def _layers(model: Any) -> list[Layer]:
    if hasattr(model, "coefs_"):
        kinds = [model.activation] * (len(model.coefs_) - 1) + [model.out_activation_]
        parts = zip(model.coefs_, model.intercepts_, kinds, strict=True)
        return [(weights.T, biases, ACTIVATIONS[kind]) for weights, biases, kind in parts]
    if not hasattr(model, "coef_"):
        raise InvalidTypeError(
            f"this {type(model).__name__} has no layers of weights, or has not been fitted: "
            f"give {KNOWN}"
        )
    weights = np.atleast_2d(checks.dense(model.coef_, "the weights"))
    activation, is_binary = activations.LINEAR, len(weights) == 1
    if hasattr(model, "predict_proba"):
        activation = activations.SIGMOID if is_binary else activations.SOFTMAX
    elif hasattr(model, "classes_"):
        activation = STRICT_STEP if is_binary else activations.WINNER
    return [(weights, np.broadcast_to(model.intercept_, len(weights)), activation)]


def _answers(model: Any, last: Any, x: Floats, outputs: int) -> Floats:
    """Probabilities if it has them, and else its predictions, with a 1 for the class."""
    with warnings.catch_warnings(action="ignore"):  # that the columns have no names
        if hasattr(last, "predict_proba"):
            return np.asarray(model.predict_proba(x)[:, -outputs:], float)
        answers = np.reshape(model.predict(x), (len(x), -1))
    if hasattr(last, "classes_"):
        answers = answers == np.asarray(last.classes_)[-outputs:]
    return answers.astype(float)
