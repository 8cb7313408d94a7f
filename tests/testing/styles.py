"""Right programs in the styles that people learn from, each with its adapter and its options."""

import math

import numpy as np

import neurosim as ns
from neurosim.testing import check_gradients, check_step, check_training


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def column_vectors(weights, biases, x, y):
    a = [x]
    for w, b in zip(weights, biases, strict=True):
        a.append(sigmoid(np.dot(w, a[-1]) + b))
    error, by_w, by_b = a[-1] - y, [], []
    for n in reversed(range(len(weights))):
        delta = error * a[n + 1] * (1 - a[n + 1])
        by_w.insert(0, np.dot(delta, a[n].transpose()))
        by_b.insert(0, delta)
        error = np.dot(weights[n].transpose(), delta)
    return by_w, by_b


def a_column_for_each_pattern(weights, biases, X, Y, rate):
    (W1, W2), (b1, b2), m = weights, biases, X.shape[1]
    A1 = np.tanh(W1 @ X + b1)
    dZ2 = sigmoid(W2 @ A1 + b2) - Y
    dZ1 = W2.T @ dZ2 * (1 - A1**2)
    new_weights = [W1 - rate * dZ1 @ X.T / m, W2 - rate * dZ2 @ A1.T / m]
    return new_weights, [b - rate * d.mean(1, keepdims=True) for b, d in ((b1, dZ1), (b2, dZ2))]


def row_gradients(weights, biases, x, y):
    """Summed over the rows, in float32."""
    h = [x.astype(np.float32)]
    for w, b in zip(weights, biases, strict=True):
        h.append(sigmoid(h[-1] @ w.astype(np.float32) + b.astype(np.float32)))
    error, by_w, by_b = h[-1] - y, [], []
    for n in reversed(range(len(weights))):
        delta = error * h[n + 1] * (1 - h[n + 1])
        by_w.insert(0, h[n].T @ delta)
        by_b.insert(0, delta.sum(axis=0, keepdims=True))
        error = delta @ weights[n].T
    return by_w, by_b


def learn_with_dicts(network, row, expected, rate):
    inputs = [list(row)]
    for layer in network:
        for neuron in layer:
            net = sum(w * x for w, x in zip(neuron["weights"], [*inputs[-1], 1], strict=True))
            neuron["output"] = 1 / (1 + math.exp(-net))
        inputs.append([neuron["output"] for neuron in layer])
    for n in reversed(range(len(network))):
        for j, neuron in enumerate(network[n]):
            if n == len(network) - 1:
                error = expected[j] - neuron["output"]
            else:
                error = sum(later["weights"][j] * later["delta"] for later in network[n + 1])
            neuron["delta"] = error * neuron["output"] * (1 - neuron["output"])
    for layer, signals in zip(network, inputs, strict=False):
        for neuron in layer:
            for j, x in enumerate([*signals, 1]):
                neuron["weights"][j] += rate * neuron["delta"] * x


def lists_of_dicts(weights, x, target, rate):
    network = [[{"weights": list(row)} for row in matrix] for matrix in weights]
    learn_with_dicts(network, x, target, rate)
    return [[neuron["weights"] for neuron in layer] for layer in network]


class Scalar:
    def __init__(self, value, *parents):
        self.value, self.parents, self.grad = value, parents, 0.0

    def __add__(self, other):
        return Scalar(self.value + other.value, (self, 1), (other, 1))

    def __mul__(self, other):
        return Scalar(self.value * other.value, (self, other.value), (other, self.value))

    def tanh(self):
        return Scalar(math.tanh(self.value), (self, 1 - math.tanh(self.value) ** 2))

    def backward(self):
        order, seen = [], set()

        def visit(node):
            if node not in seen:
                seen.add(node)
                for parent, _ in node.parents:
                    visit(parent)
                order.append(node)

        visit(self)
        self.grad = 1.0
        for node in reversed(order):
            for parent, slope in node.parents:
                parent.grad += slope * node.grad


def scalar_loss(weights, biases, x, target):
    for w, b in zip(weights, biases, strict=True):
        x = [each.tanh() for each in w.dot(x) + b]
    return sum((x + target * Scalar(-1)) * (x + target * Scalar(-1)), Scalar(0))


def scalar_autograd(weights, biases, x, target):
    wrap, grad = np.vectorize(Scalar, "O"), np.vectorize(lambda each: each.grad, "d")
    weights, biases = [wrap(w) for w in weights], [wrap(b) for b in biases]
    scalar_loss(weights, biases, wrap(x), wrap(target)).backward()
    return [grad(w) for w in weights], [grad(b) for b in biases]


class Dense:
    def __init__(self, w, b, is_last):
        self.w, self.b, self.is_last = w, b, is_last

    def forward(self, x):
        self.x, self.z = x, x @ self.w + self.b
        return self.z if self.is_last else np.maximum(self.z, 0)

    def backward(self, error, rate):
        delta = error if self.is_last else error * (self.z > 0)
        back = delta @ self.w.T
        self.w -= rate * self.x.T @ delta
        self.b -= rate * delta.sum(axis=0)
        return back


class Classifier:
    def __init__(self, layers):
        self.layers = layers

    def fit_batch(self, x, y, rate):
        for layer in self.layers:
            x = layer.forward(x)
        shares = np.exp(x - x.max(axis=1, keepdims=True))
        error = (shares / shares.sum(axis=1, keepdims=True) - y) / len(y)
        for layer in reversed(self.layers):
            error = layer.backward(error, rate)


def class_with_layers(weights, biases, x, y, rate):
    layers = [Dense(w, b, w is weights[-1]) for w, b in zip(weights, biases, strict=True)]
    Classifier(layers).fit_batch(x, y, rate)


def torch_layer():
    import torch

    class SigmoidLayer(torch.autograd.Function):
        @staticmethod
        def forward(context, x, w, b):
            y = torch.sigmoid(x @ w.T + b)
            context.save_for_backward(x, w, y)
            return y

        @staticmethod
        def backward(context, error):
            x, w, y = context.saved_tensors
            delta = error * y * (1 - y)
            return delta @ w, delta.T @ x, delta.sum(0)

    def loss(weights, biases, x, target):
        x = torch.tensor(x)
        for w, b in zip(weights, biases, strict=True):
            x = SigmoidLayer.apply(x, w, b)
        return torch.nn.functional.mse_loss(x, torch.tensor(target))

    return torch, loss


def autograd_function(weights, biases, x, target):
    torch, loss = torch_layer()
    weights, biases = (
        [torch.tensor(a, requires_grad=True) for a in each] for each in (weights, biases)
    )
    loss(weights, biases, x, target).backward()
    return [w.grad for w in weights], [b.grad for b in biases]


def minibatches_with_momentum(weights, biases, inputs, targets, rate, epochs):
    arrays = weights + biases
    velocities = [0 * each for each in arrays]
    for _ in range(epochs):
        for start in range(0, len(inputs), 2):
            x, t = inputs[start : start + 2], targets[start : start + 2]
            by_w, by_b = row_gradients(weights, biases, x, t)
            for array, velocity, g in zip(arrays, velocities, by_w + by_b, strict=True):
                velocity[:] = 0.9 * velocity - rate * g.reshape(array.shape) / len(x)
                array += velocity


def adam(weights, biases, inputs, targets, rate, epochs):
    arrays = weights + biases
    means, squares = [0 * each for each in arrays], [0 * each for each in arrays]
    for n, (x, t) in enumerate(list(zip(inputs, targets, strict=True)) * epochs, 1):
        by_w, by_b = row_gradients(weights, biases, x[None], t[None])
        for array, m, v, g in zip(arrays, means, squares, by_w + by_b, strict=True):
            m += 0.1 * (g.reshape(m.shape) - m)
            v += 0.001 * (g.reshape(m.shape) ** 2 - v)
            array -= rate * m / (1 - 0.9**n) / (np.sqrt(v / (1 - 0.999**n)) + 1e-8)


ROWS = {"rows": "senders", "batch": True}
STYLES = {
    "column vectors": (check_gradients, column_vectors, {"vectors": "columns"}),
    "a column for each pattern": (
        check_step,
        a_column_for_each_pattern,
        {"vectors": "columns", "batch": True, "layers": 2, "loss": "cross_entropy"}
        | {"activation": "tanh", "output_activation": "sigmoid"},
    ),
    "a row for each pattern": (check_gradients, row_gradients, ROWS | {"reduction": "sum"}),
    "lists of dicts": (check_step, lists_of_dicts, {"biases": "last"}),
    "scalar autograd": (
        check_gradients,
        scalar_autograd,
        {"activation": "tanh", "loss": "sum_squared"},
    ),
    "a class with layers": (
        check_step,
        class_with_layers,
        ROWS | {"activation": "relu", "output_activation": "softmax", "loss": "cross_entropy"},
    ),
    "autograd function": (
        check_gradients,
        autograd_function,
        {"batch": True, "loss": "mean_squared"},
    ),
    "momentum": (
        check_training,
        minibatches_with_momentum,
        {"rule": ns.Backprop(0.5, momentum=0.9), "rows": "senders", "batch": 2},
    ),
    "adam": (check_training, adam, {"rule": ns.Adam(), "rows": "senders"}),
}
