"""Right implementations in different styles: (check, function, options) by name."""

import math

import numpy as np

from neurosim.testing import check_forward, check_gradients, check_step
from tests.testing.styles import STYLES


def loops(weights, biases, x, target, rate):
    signals = [list(x)]
    for matrix, bias in zip(weights, biases, strict=True):
        nets = [
            b + sum(w * s for w, s in zip(row, signals[-1], strict=True))
            for row, b in zip(matrix, bias, strict=True)
        ]
        signals.append([1 / (1 + math.exp(-net)) for net in nets])
    errors = [t - y for t, y in zip(target, signals[-1], strict=True)]
    weights, biases = [w.tolist() for w in weights], [b.tolist() for b in biases]
    for n in reversed(range(len(weights))):
        deltas = [e * y * (1 - y) for e, y in zip(errors, signals[n + 1], strict=True)]
        errors = [0.0] * len(signals[n])
        for k, delta in enumerate(deltas):
            biases[n][k] += rate * delta
            for j, signal in enumerate(signals[n]):
                errors[j] += delta * weights[n][k][j]
                weights[n][k][j] += rate * delta * signal
    return weights, biases


def softmax(net):
    return np.exp(net) / np.exp(net).sum()


FUNCTIONS = {
    "sigmoid": (lambda net: 1 / (1 + np.exp(-net)), lambda y: y * (1 - y)),
    "tanh": (np.tanh, lambda y: 1 - y**2),
    "relu": (lambda net: np.maximum(net, 0), lambda y: y > 0),
    "linear": (lambda net: net, np.ones_like),
    "softmax": (softmax, np.ones_like),  # under cross-entropy
}


def with_numpy(inner, final, dtype):
    def step(weights, biases, x, target, rate):
        weights, biases = [w.astype(dtype) for w in weights], [b.astype(dtype) for b in biases]
        kinds, signals = [inner] * (len(weights) - 1) + [final], [x.astype(dtype)]
        for w, b, kind in zip(weights, biases, kinds, strict=True):
            signals.append(FUNCTIONS[kind][0](w @ signals[-1] + b))
        error = target.astype(dtype) - signals[-1]
        for n in reversed(range(len(weights))):
            delta = error * FUNCTIONS[kinds[n]][1](signals[n + 1])
            error = weights[n].T @ delta
            weights[n] += rate * np.outer(delta, signals[n])
            biases[n] += rate * delta
        return weights, biases

    loss = "cross_entropy" if final == "softmax" else "squared"
    return check_step, step, {"activation": inner, "output_activation": final, "loss": loss}


def scikit_learn(weights, biases, x, target, rate):
    from sklearn.neural_network import MLPRegressor

    hidden = [len(bias) for bias in biases[:-1]]
    mlp = MLPRegressor(
        hidden_layer_sizes=hidden,
        activation="tanh",
        solver="sgd",
        alpha=0,
        momentum=0,
        learning_rate_init=rate,
    )
    y = [target] if len(target) > 1 else target
    mlp.partial_fit([x], y)  # makes its arrays, which are then overwritten
    for own, given in zip(mlp.coefs_ + mlp.intercepts_, weights + biases, strict=True):
        own[:] = given
    mlp.partial_fit([x], y)
    return mlp.coefs_, mlp.intercepts_


def pytorch(weights, biases, x, target):
    import torch

    weights, biases = (
        [torch.tensor(a, dtype=torch.float32, requires_grad=True) for a in arrays]
        for arrays in (weights, biases)
    )
    signal = torch.tensor(x, dtype=torch.float32)
    for w, b in zip(weights[:-1], biases[:-1], strict=True):
        signal = torch.relu(w @ signal + b)
    y = torch.softmax(weights[-1] @ signal + biases[-1], 0)
    ((torch.tensor(target, dtype=torch.float32) - y) ** 2).sum().div(2).backward()
    return [w.grad for w in weights], [b.grad for b in biases]


def perceptron_in_place(weights, biases, x, target, rate):
    error = target - (x @ weights[0] + biases[0] >= 0)
    weights[0] += rate * np.outer(x, error)
    biases[0] += rate * error


def forward_without_biases(weights, x):
    for w in weights:
        x = np.tanh(w @ x)
    return x


def graph_step(net, x, target, rate):
    for key, gradient in net.gradients(x, target, engine="matrix").items():
        if isinstance(key, str):
            net[key].bias -= rate * gradient
        else:
            net[key].weight -= rate * gradient


RIGHT = STYLES | {
    "loops": (check_step, loops, {}),
    "numpy": with_numpy("sigmoid", "sigmoid", np.float64),
    "float32 sigmoid": with_numpy("sigmoid", "sigmoid", np.float32),
    "float32 relu": with_numpy("relu", "linear", np.float32),
    "float32 softmax": with_numpy("tanh", "softmax", np.float32),
    "sklearn": (
        check_step,
        scikit_learn,
        {"activation": "tanh", "output_activation": "linear", "rows": "senders"},
    ),
    "torch": (check_gradients, pytorch, {"activation": "relu", "output_activation": "softmax"}),
    "perceptron": (check_step, perceptron_in_place, {"rule": "perceptron", "rows": "senders"}),
    "no biases": (check_forward, forward_without_biases, {"activation": "tanh", "biases": False}),
    "graph": (check_step, graph_step, {"graph": True, "activation": ["sigmoid", "relu", "tanh"]}),
}
