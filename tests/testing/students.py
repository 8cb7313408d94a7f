"""Faulty implementations, model-written in the manner of students.

They were written without sight of the checker's catalogue, and labelled before it was run on
them. Each in FAULTY holds well-known mistakes; those in UNLISTED should get no diagnosis.
"""

import math

import numpy as np

from neurosim.testing import check_forward, check_gradients, check_step


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def update_as_you_go(weights, biases, x, target, lr):
    acts = [x]
    for w, b in zip(weights, biases, strict=True):
        acts.append(sigmoid(w @ acts[-1] + b))
    error = target - acts[-1]
    for i in reversed(range(len(weights))):
        delta = error * acts[i + 1] * (1 - acts[i + 1])
        weights[i] += lr * np.outer(delta, acts[i])
        biases[i] += lr * delta
        error = weights[i].T @ delta  # fault: weights[i] has just changed
    return weights, biases


def relu_output_layer_first(weights, biases, x, y, eta):
    W1, W2 = (w.astype(np.float32) for w in weights)
    b1, b2 = (b.astype(np.float32) for b in biases)
    x, y = x.astype(np.float32), y.astype(np.float32)
    h = np.maximum(0, x @ W1 + b1)
    dout = h @ W2 + b2 - y
    W2 -= eta * np.outer(h, dout)
    b2 -= eta * dout
    dh = (dout @ W2.T) * (h > 0)  # fault: W2 has just changed
    W1 -= eta * np.outer(x, dh)
    b1 -= eta * dh
    return [W1, W2], [b1, b2]


def sigmoid_prime_of_activations(weights, biases, x, y, eta):
    def sigmoid_prime(z):
        return sigmoid(z) * (1 - sigmoid(z))

    a = [x.reshape(-1, 1)]
    for w, b in zip(weights, biases, strict=True):
        a.append(sigmoid(np.dot(w, a[-1]) + b.reshape(-1, 1)))
    new_w, new_b = [], []
    cost = a[-1] - y.reshape(-1, 1)
    for k in range(1, len(a)):
        delta = cost * sigmoid_prime(a[-k])  # fault: should be given z
        new_w.insert(0, weights[-k] - eta * np.dot(delta, a[-k - 1].T))
        new_b.insert(0, biases[-k] - eta * delta.ravel())
        cost = np.dot(weights[-k].T, delta)
    return new_w, new_b


def shortcut_given_z(weights, biases, X, y, lr):
    def dsigmoid(s):
        return s * (1 - s)

    z1 = X @ weights[0] + biases[0]
    a1 = sigmoid(z1)
    z2 = a1 @ weights[1] + biases[1]
    d2 = (y - sigmoid(z2)) * dsigmoid(z2)  # fault, on both lines: should be given sigmoid(z)
    d1 = (d2 @ weights[1].T) * dsigmoid(z1)
    return (
        [weights[0] + lr * np.outer(X, d1), weights[1] + lr * np.outer(a1, d2)],
        [biases[0] + lr * d1, biases[1] + lr * d2],
    )


def output_delta_is_the_error(weights, biases, x, t):
    V, W = weights
    hidden = sigmoid(V.dot(x) + biases[0])
    out = sigmoid(W.dot(hidden) + biases[1])
    d_out = out - t  # fault: no out * (1 - out)
    d_hid = W.T.dot(d_out) * hidden * (1 - hidden)
    return [np.outer(d_hid, x), np.outer(d_out, hidden)], [d_hid, d_out]


def tanh_slope_only_at_the_end(weights, biases, x, target, alpha):
    layers = [x]
    for i in range(len(weights)):
        layers.append(np.tanh(weights[i] @ layers[i] + biases[i]))
    deltas = [(layers[-1] - target) * (1 - layers[-1] ** 2)]
    for w in weights[:0:-1]:
        deltas.insert(0, w.T @ deltas[0])  # fault: no 1 - h ** 2
    for i, d in enumerate(deltas):
        weights[i] -= alpha * d[:, None] * layers[i]
        biases[i] -= alpha * d
    return weights, biases


def slope_is_the_output(weights, biases, inputs, expected, rate):
    def transfer(v, deriv=False):
        if deriv:
            return v  # fault: should be v * (1 - v)
        return 1 / (1 + np.exp(-v))

    h = transfer(weights[0] @ inputs + biases[0])
    o = transfer(weights[1] @ h + biases[1])
    do = (expected - o) * transfer(o, deriv=True)
    dh = (do @ weights[1]) * transfer(h, deriv=True)
    for w, b, d, a in zip(weights, biases, (dh, do), (inputs, h), strict=True):
        w += rate * np.outer(d, a)
        b += rate * d
    return weights, biases


def hidden_errors_from_output_errors(weights, biases, inputs_list, targets_list, lr):
    wih, who = weights
    inputs = np.array(inputs_list, ndmin=2).T
    targets = np.array(targets_list, ndmin=2).T
    hidden = sigmoid(np.dot(wih, inputs) + biases[0][:, None])
    final = sigmoid(np.dot(who, hidden) + biases[1][:, None])
    output_errors = targets - final
    hidden_errors = np.dot(who.T, output_errors)  # fault: the error, not the delta
    go = lr * output_errors * final * (1.0 - final)
    gh = lr * hidden_errors * hidden * (1.0 - hidden)
    return (
        [wih + np.dot(gh, inputs.T), who + np.dot(go, hidden.T)],
        [biases[0] + gh.flatten(), biases[1] + go.flatten()],
    )


def predict_without_bias(weights, biases, row):
    for layer in weights:
        outputs = []
        for neuron in layer:
            total = 0.0  # fault: should start from the bias
            for w, value in zip(neuron, row, strict=True):
                total += w * value
            outputs.append(1 / (1 + math.exp(-total)))
        row = outputs
    return row


def trains_biases_it_never_adds(w, b, x, y, lr):
    h = np.tanh(x @ w[0])  # fault, on both lines: no bias
    p = np.tanh(h @ w[1])
    g2 = (p - y) * (1 - p * p)
    g1 = (w[1] @ g2) * (1 - h * h)
    w[0] -= lr * np.outer(x, g1)
    w[1] -= lr * np.outer(h, g2)
    b[0] -= lr * g1
    b[1] -= lr * g2
    return w, b


def only_weights_learn(weights, biases, x, target, lr):
    def descend(i, a):
        if i == len(weights):
            return a - target
        out = sigmoid(weights[i] @ a + biases[i])
        delta = descend(i + 1, out) * out * (1 - out)
        back = weights[i].T @ delta
        weights[i] -= lr * np.outer(delta, a)  # fault: nothing likewise for biases[i]
        return back

    descend(0, x)
    return weights, biases


def softmax_bias_takes_a_full_step(weights, biases, x, onehot, step_size):
    hidden = np.maximum(0, np.dot(x, weights[0]) + biases[0])
    scores = np.dot(hidden, weights[1]) + biases[1]
    probs = np.exp(scores - scores.max())
    probs /= probs.sum()
    dscores = probs - onehot
    dhidden = np.dot(dscores, weights[1].T)
    dhidden[hidden <= 0] = 0
    weights[0] += -step_size * np.outer(x, dhidden)
    weights[1] += -step_size * np.outer(hidden, dscores)
    biases[0] += -dhidden  # fault, on both lines: no step_size
    biases[1] += -dscores
    return weights, biases


def xor_climbs_the_error(weights, biases, x, target, lr):
    (w1, w2), (w3, w4) = weights[0]
    w5, w6 = weights[1][0]
    (b1, b2), (b3,) = biases
    h1 = sigmoid(w1 * x[0] + w2 * x[1] + b1)
    h2 = sigmoid(w3 * x[0] + w4 * x[1] + b2)
    o = sigmoid(w5 * h1 + w6 * h2 + b3)
    d = (target[0] - o) * o * (1 - o)  # fault: target - o goes with +, not -
    d1, d2 = d * w5 * h1 * (1 - h1), d * w6 * h2 * (1 - h2)
    first = [[w1 - lr * d1 * x[0], w2 - lr * d1 * x[1]], [w3 - lr * d2 * x[0], w4 - lr * d2 * x[1]]]
    second = [[w5 - lr * d * h1, w6 - lr * d * h2]]
    return [first, second], [[b1 - lr * d1, b2 - lr * d2], [b3 - lr * d]]


def graph_gradient_points_downhill(net, x, target):
    given = {n.name: v for n, v in zip(net.inputs, x, strict=True)}
    wanted = {n.name: t for n, t in zip(net.outputs, target, strict=True)}

    def value(n):
        if n.name in given:
            return given[n.name]
        return sigmoid(n.bias + sum(c.weight * value(c.source) for c in n.incoming))

    def delta(n):
        error = wanted[n.name] - value(n) if n.name in wanted else 0.0  # fault: dL/dy is y - t
        error += sum(c.weight * delta(c.target) for c in n.outgoing)
        return error * value(n) * (1 - value(n))

    grads = {n.name: delta(n) for n in net.hidden + net.outputs}
    for c in net.connections:
        grads[c.source.name, c.target.name] = grads[c.target.name] * value(c.source)
    return grads


def square_without_the_half(Ws, bs, x, y):
    cache = []
    for W, b in zip(Ws, bs, strict=True):
        out = np.tanh(W @ x + b)
        cache.append((W, x, out))
        x = out
    grad = 2 * (x - y)  # fault: the loss has a half in front
    dWs, dbs = [], []
    while cache:
        W, inp, out = cache.pop()
        grad = grad * (1 - out**2)
        dWs.append(np.einsum("i,j->ij", grad, inp))
        dbs.append(grad)
        grad = grad @ W
    return dWs[::-1], dbs[::-1]


def adaline_keeps_the_half(weights, biases, x, d, mu):
    W, b = weights[0], biases[0]
    for j in range(len(b)):
        e = 0.5 * (d[j] - np.dot(W[j], x) - b[j])  # fault: the half cancels on differentiating
        W[j] += mu * e * x
        b[j] += mu * e
    return [W], [b]


def averages_over_outputs(weights, biases, x, y, lr):
    A = [x[np.newaxis, :]]
    for W, b in zip(weights, biases, strict=True):
        A.append(sigmoid(A[-1] @ W + b))
    dA = (A[-1] - y) / y.size  # fault: the loss is a sum
    for k in range(len(weights) - 1, -1, -1):
        dZ = dA * A[k + 1] * (1 - A[k + 1])
        dA = dZ @ weights[k].T
        weights[k] = weights[k] - lr * A[k].T @ dZ
        biases[k] = biases[k] - lr * dZ.sum(axis=0)
    return weights, biases


def backward_without_transpose(theta, bias, x, y, alpha):
    a2 = sigmoid(theta[0] @ x + bias[0])
    a3 = sigmoid(theta[1] @ a2 + bias[1])
    delta3 = (a3 - y) * a3 * (1 - a3)
    delta2 = (theta[1] @ delta3) * a2 * (1 - a2)  # fault: should be theta[1].T
    theta = [theta[0] - alpha * np.outer(delta2, x), theta[1] - alpha * np.outer(delta3, a2)]
    return theta, [bias[0] - alpha * delta2, bias[1] - alpha * delta3]


def forward_from_the_wrong_side(weights, biases, x):
    for i in range(len(weights)):
        x = sigmoid(np.dot(x, weights[i]) + biases[i])  # fault: the rows are receivers
    return x


def delta_rule_outer_swapped(weights, biases, x, t, eta):
    err = t - (weights[0] @ x + biases[0])
    change = np.outer(x, err)  # fault: should be outer(err, x)
    return [weights[0] + eta * change], [biases[0] + eta * err]


def star_for_outer_product(weights, biases, x, target, lr):
    h = sigmoid(weights[0] @ x + biases[0])
    y = sigmoid(weights[1] @ h + biases[1])
    dy = (y - target) * y * (1 - y)
    dh = weights[1].T @ dy * h * (1 - h)
    weights[1] -= lr * dy * h.T  # fault, on both lines: a vector is spread over the rows
    weights[0] -= lr * dh * x.T
    biases[1] -= lr * dy
    biases[0] -= lr * dh
    return weights, biases


def assigns_in_place_of_adding(weights, biases, x, target, lr):
    v, w = weights
    z = [sigmoid(biases[0][j] + v[j] @ x) for j in range(len(v))]
    y = [sigmoid(biases[1][k] + w[k] @ z) for k in range(len(w))]
    dk = [(target[k] - y[k]) * y[k] * (1 - y[k]) for k in range(len(y))]
    for j in range(len(z)):
        delta_in = 0.0
        for k in range(len(y)):
            delta_in = dk[k] * w[k][j]  # fault: should be +=
            w[k][j] += lr * dk[k] * z[j]
        dj = delta_in * z[j] * (1 - z[j])
        biases[0][j] += lr * dj
        for i in range(len(x)):
            v[j][i] += lr * dj * x[i]
    for k in range(len(y)):
        biases[1][k] += lr * dk[k]
    return [v, w], biases


def graph_follows_the_first_edge(net, x, target, lr):
    out = {n.name: v for n, v in zip(net.inputs, x, strict=True)}
    order = []
    while len(out) < len(net.neurons):
        for n in net.neurons:
            if n.name not in out and all(c.source.name in out for c in n.incoming):
                total = sum(c.weight * out[c.source.name] for c in n.incoming)
                out[n.name] = sigmoid(total + n.bias)
                order.append(n)
    error = {n.name: t - out[n.name] for n, t in zip(net.outputs, target, strict=True)}
    delta = {}
    for n in reversed(order):
        blame = error.get(n.name, 0.0)
        if n.outgoing:
            edge = n.outgoing[0]  # fault: there may be more
            blame += edge.weight * delta[edge.target.name]
        delta[n.name] = blame * out[n.name] * (1 - out[n.name])
    for n in order:
        n.bias += lr * delta[n.name]
        for c in n.incoming:
            c.weight += lr * delta[n.name] * out[c.source.name]


class NeverZeroed:
    def __init__(self):
        self.dW = [np.zeros((2, 2)), np.zeros((1, 2))]
        self.db = [np.zeros(2), np.zeros(1)]

    def train(self, W, b, x, y, lr):
        h = sigmoid(W[0] @ x + b[0])
        o = sigmoid(W[1] @ h + b[1])
        d_o = (o - y) * o * (1 - o)
        d_h = (W[1].T @ d_o) * h * (1 - h)
        for i, (d, a) in enumerate([(d_h, x), (d_o, h)]):
            self.dW[i] += np.outer(d, a)  # fault: still holds the last call's gradient
            self.db[i] += d
            W[i] -= lr * self.dW[i]
            b[i] -= lr * self.db[i]
        return W, b


def softmax_as_if_sigmoid(weights, biases, x, y):
    h = np.tanh(weights[0] @ x + biases[0])
    e = np.exp(weights[1] @ h + biases[1])
    p = e / np.sum(e)
    dp = -y / p
    dz = dp * p * (1 - p)  # fault: only the Jacobian's diagonal
    dh = (weights[1].T @ dz) * (1 - h**2)
    return [np.outer(dh, x), np.outer(dz, h)], [dh, dz]


def perceptron_fires_above_zero(weights, biases, x, target, lr):
    for j, w in enumerate(weights[0]):
        guess = 1 if np.dot(w, x) + biases[0][j] > 0 else 0  # fault: should be >=
        w += lr * (target[j] - guess) * x
        biases[0][j] += lr * (target[j] - guess)
    return weights, biases


def perceptron_with_a_fixed_threshold(weights, biases, x, label, lr):
    prediction = (weights[0] @ x + biases[0] >= 0).astype(int)
    return [weights[0] + lr * np.outer(label - prediction, x)], biases  # fault: old biases


def perceptron_predicts_minus_one(weights, biases, xi, target, eta):
    predicted = np.where(xi @ weights[0] + biases[0] >= 0.0, 1, -1)  # fault: targets are 0 or 1
    update = eta * (target - predicted)
    weights[0] += np.outer(xi, update)
    biases[0] += update
    return weights, biases


# Faults that are not among the well-known ones.


def first_layer_slightly_fast(weights, biases, x, t, lr):
    h = sigmoid(weights[0] @ x + biases[0])
    y = sigmoid(weights[1] @ h + biases[1])
    d2 = (t - y) * y * (1 - y)
    d1 = 1.001 * (weights[1].T @ d2) * h * (1 - h)  # fault: 0.1% too much
    return (
        [weights[0] + lr * np.outer(d1, x), weights[1] + lr * np.outer(d2, h)],
        [biases[0] + lr * d1, biases[1] + lr * d2],
    )


def clips_its_gradients(weights, biases, x, y, lr):
    h = np.maximum(weights[0] @ x + biases[0], 0)
    dy = weights[1] @ h + biases[1] - y
    dh = np.where(h > 0, dy @ weights[1], 0)
    grads = [np.outer(dh, x), np.outer(dy, h), dh, dy]
    for param, grad in zip([*weights, *biases], grads, strict=True):
        param -= lr * np.clip(grad, -1, 1)  # fault: clipped
    return weights, biases


def two_at_once(weights, biases, x, target, lr):
    h = sigmoid(weights[0] @ x + biases[0])
    o = sigmoid(weights[1] @ h + biases[1])
    do = (target - o) * o * (1 - o)
    weights[1] += lr * np.outer(do, h)
    dh = (weights[1].T @ do) * h * (1 - h)  # fault: weights[1] has just changed
    weights[0] += lr * np.outer(dh, x)
    return weights, biases  # fault: the biases have not


def decays_its_weights(weights, biases, x, t, lr):
    err = weights[0] @ x + biases[0] - t
    grad = np.outer(err, x) + 0.01 * weights[0]  # fault: the loss has no penalty
    return [weights[0] - lr * grad], [biases[0] - lr * err]


def flat_spot_offset(weights, biases, x, t):
    h = sigmoid(x @ weights[0] + biases[0])
    y = sigmoid(h @ weights[1] + biases[1])
    dy = (y - t) * (y * (1 - y) + 0.1)  # fault: 0.1 added to the slope
    dh = (weights[1] @ dy) * h * (1 - h)
    return [np.outer(x, dh), np.outer(h, dy)], [dh, dy]


def bias_outside_the_activation(weights, biases, a):
    for w, b in zip(weights, biases, strict=True):
        a = np.tanh(w @ a) + b  # fault: the bracket closes too early
    return a


def gradient_uses_the_net_input(W, b, x, y, lr):
    z1 = W[0] @ x + b[0]
    a1 = np.tanh(z1)
    a2 = np.tanh(W[1] @ a1 + b[1])
    dz2 = (a2 - y) * (1 - a2**2)
    dz1 = W[1].T @ dz2 * (1 - a1**2)
    dW2 = np.outer(dz2, z1)  # fault: should be a1
    return [W[0] - lr * np.outer(dz1, x), W[1] - lr * dW2], [b[0] - lr * dz1, b[1] - lr * dz2]


def skips_the_last_input(weights, biases, x, target, lr):
    for j in range(len(target)):
        error = target[j] - (weights[0][j] @ x + biases[0][j])
        biases[0][j] += lr * error
        for i in range(len(x) - 1):  # fault: stops one short
            weights[0][j][i] += lr * error * x[i]
    return weights, biases


TWO = {"layers": 2}
SENDERS = {"layers": 2, "rows": "senders"}
SQUARE = {"sizes": (2, 2, 2)}
DELTA = {"rule": "delta", "activation": "linear"}
PERCEPTRON = {"rule": "perceptron", "activation": "step"}
SOFTMAX = {"output_activation": "softmax", "loss": "cross_entropy"}

FAULTY = [
    (check_step, update_as_you_go, {}, "updated_weights"),
    (check_step, relu_output_layer_first, {**SENDERS, "activation": "relu"}, "updated_weights"),
    (check_step, sigmoid_prime_of_activations, {}, "activation_applied_twice"),
    (check_step, shortcut_given_z, SENDERS, "derivative_of_net_input"),
    (check_gradients, output_delta_is_the_error, TWO, "derivative_left_out"),
    (check_step, tanh_slope_only_at_the_end, {"activation": "tanh"}, "derivative_left_out"),
    (check_step, slope_is_the_output, TWO, "derivative_is_output"),
    (check_step, hidden_errors_from_output_errors, TWO, "raw_error_sent_back"),
    (check_forward, predict_without_bias, {}, "bias_missing"),
    (check_step, trains_biases_it_never_adds, {**SENDERS, "activation": "tanh"}, "bias_missing"),
    (check_step, only_weights_learn, {}, "bias_not_updated"),
    (
        check_step,
        softmax_bias_takes_a_full_step,
        {**SENDERS, **SOFTMAX, "activation": "relu"},
        "bias_without_rate",
    ),
    (check_step, xor_climbs_the_error, {"sizes": (2, 2, 1)}, "sign_reversed"),
    (check_gradients, graph_gradient_points_downhill, {"graph": True}, "sign_reversed"),
    (check_gradients, square_without_the_half, {"activation": "tanh"}, "factor_2"),
    (check_step, adaline_keeps_the_half, DELTA, "factor_half"),
    (check_step, averages_over_outputs, {"rows": "senders"}, "mean_for_sum"),
    (check_step, backward_without_transpose, SQUARE, "transposed"),
    (check_forward, forward_from_the_wrong_side, {}, "transposed"),
    (check_step, delta_rule_outer_swapped, DELTA, "transposed"),
    (check_step, star_for_outer_product, SQUARE, None),  # it is right for column vectors
    (check_step, assigns_in_place_of_adding, TWO, "one_outgoing"),
    (check_step, graph_follows_the_first_edge, {"graph": True}, "one_outgoing"),
    (check_step, NeverZeroed().train, {"sizes": (2, 2, 1)}, "not_reset"),
    (
        check_gradients,
        softmax_as_if_sigmoid,
        {**TWO, **SOFTMAX, "activation": "tanh"},
        "softmax_elementwise",
    ),
    (check_step, perceptron_fires_above_zero, PERCEPTRON, "strict_threshold"),
    (check_step, perceptron_with_a_fixed_threshold, PERCEPTRON, "bias_not_updated"),
    (check_step, perceptron_predicts_minus_one, {**PERCEPTRON, "rows": "senders"}, "mixed_coding"),
    (check_step, two_at_once, TWO, "updated_weights+bias_not_updated"),
    (check_forward, bias_outside_the_activation, {"activation": "tanh"}, "bias_outside"),
    (check_step, gradient_uses_the_net_input, {**TWO, "activation": "tanh"}, "wrong_signal"),
]

UNLISTED = [
    (check_step, first_layer_slightly_fast, TWO),
    (check_step, clips_its_gradients, {**TWO, "activation": "relu"}),
    (check_step, decays_its_weights, DELTA),
    (check_gradients, flat_spot_offset, SENDERS),
    (check_step, skips_the_last_input, DELTA),
]
