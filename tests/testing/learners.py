"""Faulty from-scratch neural networks, model-written without sight of the checker's catalogue.

They imitate the programs of learners and bloggers. Each bug has a "fault" comment, and the
options in LEARNERS say what the author intended.
"""

import numpy as np

import neurosim as ns


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def relu(z):
    return np.maximum(z, 0)


def identity(z):
    return z


def softmax(z, axis=-1):
    e = np.exp(z - z.max(axis=axis, keepdims=True))
    return e / e.sum(axis=axis, keepdims=True)


def copies(arrays):
    return [np.array(a, dtype=float) for a in arrays]


def zeros(arrays):
    return [np.zeros(np.shape(a)) for a in arrays]


def descend(params, grads, rate):
    return [p - rate * g for p, g in zip(params, grads, strict=True)]


def feed(weights, biases, x, hidden=sigmoid, output=sigmoid, senders=False):
    """Every layer's activations, the input first."""
    acts = [np.asarray(x, dtype=float)]
    for i, (w, b) in enumerate(zip(weights, biases, strict=True)):
        z = (acts[-1] @ w if senders else w @ acts[-1]) + b
        acts.append(output(z) if i == len(weights) - 1 else hidden(z))
    return acts


def backprop(weights, biases, x, y):
    """Right gradients for sigmoid units, averaged over rows: weights, then biases, in one list."""
    acts = [np.atleast_2d(x)]
    for w, b in zip(weights, biases, strict=True):
        acts.append(sigmoid(acts[-1] @ w.T + b))
    error, dw, db = acts[-1] - y, [], []
    for i in reversed(range(len(weights))):
        delta = error * acts[i + 1] * (1 - acts[i + 1])
        dw.insert(0, delta.T @ acts[i] / len(delta))
        db.insert(0, delta.mean(axis=0))
        error = delta @ weights[i]
    return dw + db


def halves(params):
    return params[: len(params) // 2], params[len(params) // 2 :]


def to_dicts(weights):
    return [[{"weights": [float(v) for v in row]} for row in w] for w in weights]


def from_dicts(network):
    return [np.array([n["weights"] for n in layer]) for layer in network]


def propagate(network, row):
    for layer in network:
        for n in layer:
            total = sum(w * v for w, v in zip(n["weights"], [*row, 1.0], strict=True))
            n["output"] = sigmoid(total)
        row = [n["output"] for n in layer]


# One pattern


def loop_forward(weights, biases, x):
    for w, b in zip(weights, biases, strict=True):
        outputs = []
        total = 0.0  # fault: not reset for each neuron
        for j in range(len(w)):
            for i in range(len(x)):
                total += w[j][i] * x[i]
            total += b[j]
            outputs.append(sigmoid(total))
        x = outputs
    return np.array(x)


def classifier_forward(weights, biases, x):
    for w, b in zip(weights, biases, strict=True):
        x = relu(x @ w + b)  # fault: the logits go through ReLU too
    return softmax(x)


def book_backprop(weights, biases, x, y):
    acts = feed(weights, biases, x)
    zs = [w @ a + b for w, a, b in zip(weights, acts[:-1], biases, strict=True)]

    def prime(z):
        return sigmoid(z) * (1 - z)  # fault: the second factor lacks its sigmoid

    nabla_w, nabla_b = zeros(weights), zeros(biases)
    delta = (acts[-1] - y) * prime(zs[-1])
    nabla_w[-1], nabla_b[-1] = delta @ acts[-2].T, delta
    for k in range(2, len(acts)):
        delta = weights[-k + 1].T @ delta * prime(zs[-k])
        nabla_w[-k], nabla_b[-k] = delta @ acts[-k - 1].T, delta
    return nabla_w, nabla_b


def tanh_regressor(weights, biases, x, y):
    acts = feed(weights, biases, x, np.tanh, identity)
    delta, dw, db = acts[-1] - y, [], []
    for i in reversed(range(len(weights))):
        dw.insert(0, np.outer(delta, acts[i]))
        db.insert(0, delta)
        delta = weights[i].T @ delta * (1 - np.tanh(acts[i]) ** 2)  # fault: tanh applied again
    return dw, db


def dict_step(weights, row, expected, rate):
    net = to_dicts(weights)
    propagate(net, row)
    for i in reversed(range(len(net))):
        for j, n in enumerate(net[i]):
            error = n["output"] - expected[j] if i == len(net) - 1 else 0.0
            for above in net[i + 1] if i + 1 < len(net) else []:
                error = above["weights"][j] * above["delta"]  # fault: = for +=
            n["delta"] = error * n["output"] * (1 - n["output"])
    for i, layer in enumerate(net):
        inputs = [n["output"] for n in net[i - 1]] if i else row
        for n in layer:
            for j, value in enumerate([*inputs, 1.0]):
                n["weights"][j] -= rate * n["delta"] * value
    return from_dicts(net)


class Dense:
    def __init__(self, w, b):
        self.w, self.b = w, b

    def forward(self, x):
        self.x, self.out = x, sigmoid(x @ self.w + self.b)
        return self.out

    def backward(self, error, rate):
        delta = error * self.out * (1 - self.out)
        self.w = self.w - rate * self.x.T @ delta
        self.b = self.b - rate * delta
        return delta @ self.w.T  # fault: uses the weights just updated


def layer_class_step(weights, biases, x, y, rate):
    layers = [Dense(w, b) for w, b in zip(weights, biases, strict=True)]
    for layer in layers:
        x = layer.forward(x)
    error = x - y
    for layer in reversed(layers):
        error = layer.backward(error, rate)
    return [layer.w for layer in layers], [layer.b for layer in layers]


def toy_library_step(weights, biases, x, y, rate):
    _, hidden, out = feed(weights, biases, x)
    out_errors = y - out
    hidden_errors = weights[1].T @ out_errors  # fault: sends back the error, not the delta
    g_out = rate * out_errors * out * (1 - out)
    g_hid = rate * hidden_errors * hidden * (1 - hidden)
    return (
        [weights[0] + g_hid @ x.T, weights[1] + g_out @ hidden.T],
        [biases[0] + g_hid, biases[1] + g_out],
    )


def theta_gradients(thetas, x, y):
    a1 = np.r_[1.0, x]
    a2 = np.r_[1.0, sigmoid(thetas[0] @ a1)]
    d3 = sigmoid(thetas[1] @ a2) - y
    d2 = thetas[1][:, :-1].T @ d3 * a2[1:] * (1 - a2[1:])  # fault: drops the wrong column
    return [np.outer(d2, a1), np.outer(d3, a2)]


def relu_gradients(weights, biases, x, y):
    acts = feed(weights, biases, x, relu, identity, senders=True)
    delta, dw, db = 2 * (acts[-1] - y), [], []
    for i in reversed(range(len(weights))):
        dw.insert(0, np.outer(acts[i], delta))
        db.insert(0, delta)
        delta = relu(weights[i] @ delta)  # fault: masks by the gradient's sign, not the unit's
    return dw, db


def scaled_delta_step(weights, biases, x, y, rate):
    weights, biases, acts = copies(weights), copies(biases), feed(weights, biases, x)
    error = y - acts[-1]
    for i in reversed(range(len(weights))):
        delta = rate * error * acts[i + 1] * (1 - acts[i + 1])
        error = weights[i].T @ delta  # fault: the rate is sent back and compounds
        weights[i] += np.outer(delta, acts[i])
        biases[i] += delta
    return weights, biases


def softmax_squared(weights, biases, x, y):
    acts = feed(weights, biases, x, np.tanh, softmax)
    p, dw, db = acts[-1], [], []
    delta = (p - y) * p * (1 - p)  # fault: only the diagonal of the softmax Jacobian
    for i in reversed(range(len(weights))):
        dw.insert(0, np.outer(delta, acts[i]))
        db.insert(0, delta)
        delta = weights[i].T @ delta * (1 - acts[i] ** 2)
    return dw, db


def xor_blog_step(weights, biases, x, y, rate):
    _, h, o = feed(weights, biases, x, senders=True)
    d_o = (y - o) * o * (1 - o)
    d_h = d_o @ weights[1].T * h * (1 - h)
    return (
        [weights[0] + rate * x.T @ d_h, weights[1] + rate * h.T @ d_o],
        [biases[0] - rate * d_h, biases[1] - rate * d_o],  # fault: biases go the other way
    )


# Batches


def batch_softmax_forward(weights, biases, x):
    e = np.exp(feed(weights, biases, x, np.tanh, identity, senders=True)[-1])
    return e / np.sum(e)  # fault: no axis, so the whole batch sums to one


def column_softmax_forward(weights, biases, x):
    return softmax(feed(weights, biases, x, relu, identity)[-1], axis=1)  # fault: wrong axis


def mnist_notebook(weights, biases, x, y):
    m = x.shape[1]
    _, a1, a2 = feed(weights, biases, x, relu, lambda z: softmax(z, axis=0))
    dz2 = a2 - y
    dz1 = weights[1].T @ dz2 * (a1 > 0)
    db = [np.full((len(dz), 1), np.sum(dz) / m) for dz in (dz1, dz2)]  # fault: sum has no axis
    return [dz1 @ x.T / m, dz2 @ a1.T / m], db


def course_backward(weights, biases, x, y):
    acts = feed(weights, biases, x, np.tanh, sigmoid)
    dz, dw, db = acts[-1] - y, [], []
    for i in reversed(range(len(weights))):
        m = acts[i].shape[0]  # fault: counts the layer's inputs, not the examples
        dw.insert(0, dz @ acts[i].T / m)
        db.insert(0, dz.sum(axis=1, keepdims=True) / m)
        dz = weights[i].T @ dz * (1 - acts[i] ** 2)
    return dw, db


def averaged_at_every_layer(weights, biases, x, y):
    acts = feed(weights, biases, x, senders=True)
    error, dw, db = acts[-1] - y, [], []
    for i in reversed(range(len(weights))):
        delta = error * acts[i + 1] * (1 - acts[i + 1]) / len(x)  # fault: divides at each layer
        dw.insert(0, acts[i].T @ delta)
        db.insert(0, delta.sum(axis=0))
        error = delta @ weights[i].T
    return dw, db


def bias_sum_step(weights, biases, x, y, rate):
    acts = feed(weights, biases, x, relu, softmax, senders=True)
    delta, dw, db = acts[-1] - y, [], []
    for i in reversed(range(len(weights))):
        dw.insert(0, acts[i].T @ delta / len(x))
        db.insert(0, delta.sum(axis=0))  # fault: summed while the weights are averaged
        delta = delta @ weights[i].T * (acts[i] > 0)
    return descend(weights, dw, rate), descend(biases, db, rate)


def mean_then_multiply(weights, biases, x, y):
    acts = feed(weights, biases, x, senders=True)
    error, dw, db = acts[-1] - y, [], []
    for i in reversed(range(len(weights))):
        delta = error * acts[i + 1] * (1 - acts[i + 1])
        dw.insert(0, np.outer(acts[i].mean(0), delta.mean(0)))  # fault: product of the means
        db.insert(0, delta.mean(0))
        error = delta @ weights[i].T
    return dw, db


def update_mini_batch(weights, biases, xs, ys, rate):
    params = copies([*weights, *biases])
    nabla = zeros(params)
    for x, y in zip(xs, ys, strict=True):
        grads = backprop(weights, biases, x, y)
    nabla = [n + g for n, g in zip(nabla, grads, strict=True)]  # fault: outside the loop
    return halves(descend(params, nabla, rate / len(xs)))


def mse_batch(weights, biases, x, y):
    acts = feed(weights, biases, x, np.tanh, identity, senders=True)
    delta = 2 * (acts[-1] - y) / len(y)  # fault: np.mean's loss needs y.size
    dw, db = [], []
    for i in reversed(range(len(weights))):
        dw.insert(0, acts[i].T @ delta)
        db.insert(0, delta.sum(axis=0))
        delta = delta @ weights[i].T * (1 - acts[i] ** 2)
    return dw, db


def in_place_relu_prime(weights, biases, x, y):
    def prime(a):
        a[a > 0] = 1  # fault: overwrites the cached hidden activations
        return a

    _, h, out = feed(weights, biases, x, relu, identity, senders=True)
    d2 = out - y
    d1 = d2 @ weights[1].T * prime(h)
    return [x.T @ d1, h.T @ d2], [d1.sum(axis=0), d2.sum(axis=0)]


def label_index_gradients(weights, biases, x, y):
    acts = feed(weights, biases, x, np.tanh, softmax, senders=True)
    hot = np.zeros_like(acts[-1])
    hot[:, y.argmax(axis=1)] = 1  # fault: a colon for arange(n) marks every label in every row
    delta, dw, db = (acts[-1] - hot) / len(x), [], []
    for i in reversed(range(len(weights))):
        dw.insert(0, acts[i].T @ delta)
        db.insert(0, delta.sum(axis=0))
        delta = delta @ weights[i].T * (1 - acts[i] ** 2)
    return dw, db


# Training runs


def momentum_each_epoch(weights, biases, xs, ys, rate, epochs):
    params = copies([*weights, *biases])
    for _ in range(epochs):
        velocity = zeros(params)  # fault: reset at each epoch
        for x, y in zip(xs, ys, strict=True):
            for i, g in enumerate(backprop(*halves(params), x, y)):
                velocity[i] = 0.9 * velocity[i] - rate * g
                params[i] += velocity[i]
    return halves(params)


def bpnn_momentum(weights, biases, xs, ys, rate, epochs):
    params = copies([*weights, *biases])
    last = zeros(params)
    for _ in range(epochs):
        for x, y in zip(xs, ys, strict=True):
            for i, g in enumerate(backprop(*halves(params), x, y)):
                params[i] += -rate * g + 0.9 * last[i]
                last[i] = -g  # fault: stores the bare gradient, not the change made
    return halves(params)


def momentum_local_name(weights, biases, xs, ys, rate, epochs):
    params = copies([*weights, *biases])
    velocity = zeros(params)
    for _ in range(epochs):
        for p, v, g in zip(params, velocity, backprop(*halves(params), xs, ys), strict=True):
            v = 0.9 * v - rate * g  # fault: rebinds the name, so the velocity is never stored
            p += v
    return halves(params)


def adam_epoch_counter(weights, biases, xs, ys, rate, epochs):
    params = copies([*weights, *biases])
    m, v = zeros(params), zeros(params)
    for t in range(1, epochs + 1):  # fault: t counts epochs, not updates
        for s in range(0, len(xs), 2):
            for i, g in enumerate(backprop(*halves(params), xs[s : s + 2], ys[s : s + 2])):
                m[i] = 0.9 * m[i] + 0.1 * g
                v[i] = 0.999 * v[i] + 0.001 * g**2
                params[i] -= rate * m[i] / (1 - 0.9**t) / (np.sqrt(v[i] / (1 - 0.999**t)) + 1e-8)
    return halves(params)


class AdamOptimizer:
    def __init__(self, params, rate):
        self.m, self.v, self.rate, self.t = zeros(params), zeros(params), rate, 0

    def update(self, i, grad):
        self.t += 1  # fault: advances for each array, not for each step
        self.m[i] = 0.9 * self.m[i] + 0.1 * grad
        self.v[i] = 0.999 * self.v[i] + 0.001 * grad**2
        m_hat, v_hat = self.m[i] / (1 - 0.9**self.t), self.v[i] / (1 - 0.999**self.t)
        return self.rate * m_hat / (np.sqrt(v_hat) + 1e-8)


def adam_class(weights, biases, xs, ys, rate, epochs):
    params = copies([*weights, *biases])
    optimizer = AdamOptimizer(params, rate)
    for _ in range(epochs):
        for i, g in enumerate(backprop(*halves(params), xs, ys)):
            params[i] -= optimizer.update(i, g)
    return halves(params)


def adam_stored_correction(weights, biases, xs, ys, rate, epochs):
    params = copies([*weights, *biases])
    m, v, t = zeros(params), zeros(params), 0
    for _ in range(epochs):
        for x, y in zip(xs, ys, strict=True):
            t += 1
            for i, g in enumerate(backprop(*halves(params), x, y)):
                # fault: the corrected moments overwrite the running ones
                m[i] = (0.9 * m[i] + 0.1 * g) / (1 - 0.9**t)
                v[i] = (0.999 * v[i] + 0.001 * g**2) / (1 - 0.999**t)
                params[i] -= rate * m[i] / (np.sqrt(v[i]) + 1e-8)
    return halves(params)


def adam_shared_moments(weights, biases, xs, ys, rate, epochs):
    params = copies([*weights, *biases])
    m = v = zeros(params)  # fault: both names hold one list
    for t in range(1, epochs + 1):
        for i, g in enumerate(backprop(*halves(params), xs, ys)):
            m[i] = 0.9 * m[i] + 0.1 * g
            v[i] = 0.999 * v[i] + 0.001 * g**2
            scale = np.sqrt(np.abs(v[i]) / (1 - 0.999**t)) + 1e-8  # abs "to stop the NaNs"
            params[i] -= rate * m[i] / (1 - 0.9**t) / scale
    return halves(params)


def minibatch_offsets(weights, biases, xs, ys, rate, epochs):
    params = copies([*weights, *biases])
    for _ in range(epochs):
        for k in range(int(np.ceil(len(xs) / 2))):
            rows = slice(k, k + 2)  # fault: the batch number is used as the first row
            params = descend(params, backprop(*halves(params), xs[rows], ys[rows]), rate)
    return halves(params)


def minibatch_floor(weights, biases, xs, ys, rate, epochs):
    params = copies([*weights, *biases])
    for _ in range(epochs):
        for k in range(len(xs) // 3):  # fault: drops the short last batch
            rows = slice(3 * k, 3 * k + 3)
            params = descend(params, backprop(*halves(params), xs[rows], ys[rows]), rate)
    return halves(params)


def never_zero_grad(weights, biases, xs, ys, rate, epochs):
    params = copies([*weights, *biases])
    total = zeros(params)  # fault: never cleared after an update
    for _ in range(epochs):
        for x, y in zip(xs, ys, strict=True):
            for i, g in enumerate(backprop(weights, biases, x, y)):
                total[i] += g
        params = descend(params, total, rate / len(xs))
        weights, biases = halves(params)
    return weights, biases


def dict_training(weights, xs, ys, rate, epochs):
    net = to_dicts(weights)
    for _ in range(epochs):
        for row, expected in zip(xs, ys, strict=True):
            propagate(net, row)
            for i in reversed(range(len(net))):
                for j, n in enumerate(net[i]):
                    if i == len(net) - 1:
                        error = expected[j] - n["output"]
                    else:
                        error = sum(up["weights"][j] * up["delta"] for up in net[i + 1])
                    n["delta"] = error * n["output"] * (1 - n["output"])
            for i, layer in enumerate(net):
                inputs = [n["output"] for n in net[i - 1]] if i else row
                for n in layer:
                    for j, value in enumerate(inputs):
                        n["weights"][j] += rate * n["delta"] * value
                        n["weights"][-1] += rate * n["delta"]  # fault: once for each input
    return from_dicts(net)


# Two bugs at once


def first_attempt(weights, biases, x, y, rate):
    acts = feed(weights, biases, x)
    error, dw = acts[-1] - y, []
    for i in reversed(range(len(weights))):
        s = sigmoid(acts[i + 1])  # fault: already a sigmoid's output
        delta = error * s * (1 - s)
        dw.insert(0, np.outer(delta, acts[i]))
        error = weights[i].T @ delta
    return descend(weights, dw, rate), biases  # fault: the biases never change


def hurried_trainer(weights, biases, xs, ys, rate, epochs):
    params = copies([*weights, *biases])
    velocity = zeros(params)
    for _ in range(1, epochs):  # fault: one epoch too few
        for x, y in zip(xs, ys, strict=True):
            for i, g in enumerate(backprop(*halves(params), x, y)):
                velocity[i] = rate * g - 0.9 * velocity[i]  # fault: momentum has the wrong sign
                params[i] -= velocity[i]
    return halves(params)


def units(hidden, output, **more):
    return {"activation": hidden, "output_activation": output, **more}


COLUMNS = {"vectors": "columns"}
ROWS = {"vectors": "rows", "rows": "senders"}
BATCH = {"batch": True, "rows": "senders"}
COLUMN_BATCH = {"batch": True, "vectors": "columns"}
ENTROPY = {"loss": "cross_entropy"}
MOMENTUM = {"rule": ns.Backprop(0.5, momentum=0.9)}
ADAM = {"rule": ns.Adam(0.1)}

LEARNERS = [
    ("check_forward", loop_forward, {}, "The running sum is not reset between neurons."),
    (
        "check_forward",
        classifier_forward,
        units("relu", "softmax", rows="senders"),
        "ReLU is applied to the logits before the softmax.",
    ),
    (
        "check_gradients",
        book_backprop,
        COLUMNS,
        "The sigmoid's derivative is written sigmoid(z) * (1 - z).",
    ),
    (
        "check_gradients",
        tanh_regressor,
        units("tanh", "linear"),
        "The tanh derivative applies tanh to a value that is already an activation.",
    ),
    (
        "check_step",
        dict_step,
        {"biases": "last"},
        "A hidden unit's error keeps only the last receiver's term instead of the sum.",
    ),
    (
        "check_step",
        layer_class_step,
        ROWS,
        "The error is sent back through weights that have already been updated.",
    ),
    (
        "check_step",
        toy_library_step,
        {**COLUMNS, "layers": 2},
        "The raw output error is sent back without the output's derivative.",
    ),
    (
        "check_gradients",
        theta_gradients,
        {"biases": "first", "layers": 2, **ENTROPY},
        "The backward pass drops the last column although the bias is the first.",
    ),
    (
        "check_gradients",
        relu_gradients,
        units("relu", "linear", rows="senders", loss="sum_squared"),
        "ReLU is applied to the gradient instead of masking it by the active units.",
    ),
    (
        "check_step",
        scaled_delta_step,
        {},
        "The learning rate is inside the delta, so it compounds at each earlier layer.",
    ),
    (
        "check_gradients",
        softmax_squared,
        units("tanh", "softmax"),
        "Only the diagonal of the softmax Jacobian is used.",
    ),
    (
        "check_step",
        xor_blog_step,
        {**ROWS, "layers": 2},
        "The biases are updated with the wrong sign.",
    ),
    (
        "check_forward",
        batch_softmax_forward,
        units("tanh", "softmax", **BATCH),
        "The softmax is normalised over the whole batch.",
    ),
    (
        "check_forward",
        column_softmax_forward,
        units("relu", "softmax", **COLUMN_BATCH),
        "The softmax is normalised across examples instead of classes.",
    ),
    (
        "check_gradients",
        mnist_notebook,
        units("relu", "softmax", layers=2, **COLUMN_BATCH, **ENTROPY),
        "The bias gradient is summed over units as well as examples.",
    ),
    (
        "check_gradients",
        course_backward,
        units("tanh", "sigmoid", **COLUMN_BATCH, **ENTROPY),
        "Gradients are divided by the layer's number of inputs instead of the batch size.",
    ),
    (
        "check_gradients",
        averaged_at_every_layer,
        BATCH,
        "The delta is divided by the batch size again at every layer.",
    ),
    (
        "check_step",
        bias_sum_step,
        units("relu", "softmax", **BATCH, **ENTROPY),
        "Bias gradients are summed over the batch while weight gradients are averaged.",
    ),
    (
        "check_gradients",
        mean_then_multiply,
        BATCH,
        "Activations and deltas are averaged over the batch before they are multiplied.",
    ),
    (
        "check_step",
        update_mini_batch,
        {"batch": True},
        "The accumulation is outside the loop, so only the last example counts.",
    ),
    (
        "check_gradients",
        mse_batch,
        units("tanh", "linear", loss="mean_squared", **BATCH),
        "The mean squared error's gradient is not divided by the number of outputs.",
    ),
    (
        "check_gradients",
        in_place_relu_prime,
        units("relu", "linear", layers=2, reduction="sum", **BATCH),
        "The ReLU derivative overwrites the activations that the output gradient then uses.",
    ),
    (
        "check_gradients",
        label_index_gradients,
        units("tanh", "softmax", **BATCH, **ENTROPY),
        "The one-hot indexing marks every label of the batch in every row.",
    ),
    ("check_training", momentum_each_epoch, MOMENTUM, "The velocity is reset at each epoch."),
    (
        "check_training",
        bpnn_momentum,
        MOMENTUM,
        "Momentum multiplies the previous gradient instead of the previous change.",
    ),
    (
        "check_training",
        momentum_local_name,
        {**MOMENTUM, "batch": True},
        "The new velocity is never stored, so there is no momentum.",
    ),
    (
        "check_training",
        adam_epoch_counter,
        {**ADAM, "batch": 2},
        "Adam's bias correction counts epochs instead of updates.",
    ),
    (
        "check_training",
        adam_class,
        {**ADAM, "batch": True},
        "Adam's step counter advances once for each parameter array.",
    ),
    (
        "check_training",
        adam_stored_correction,
        ADAM,
        "Adam's bias-corrected moments are stored back as the running moments.",
    ),
    (
        "check_training",
        adam_shared_moments,
        {**ADAM, "batch": True},
        "Adam's two moments share one list.",
    ),
    (
        "check_training",
        minibatch_offsets,
        {"batch": 2},
        "Minibatch k starts at row k, so batches overlap and late rows are missed.",
    ),
    ("check_training", minibatch_floor, {"batch": 3}, "The short last minibatch is dropped."),
    (
        "check_training",
        never_zero_grad,
        {"batch": True},
        "The accumulated gradients are never cleared between epochs.",
    ),
    (
        "check_training",
        dict_training,
        {"biases": "last"},
        "The bias update is inside the loop over inputs, so it is made once for each input.",
    ),
    (
        "check_step",
        first_attempt,
        {},
        "The derivative applies the sigmoid twice, and the biases are never updated.",
    ),
    (
        "check_training",
        hurried_trainer,
        MOMENTUM,
        "One epoch too few is run, and the momentum term has the wrong sign.",
    ),
]

# What the checker calls each, where it names one.
NAMES = {
    "loop_forward": "sum_not_reset",
    "classifier_forward": "extra_activation",
    "book_backprop": "derivative_of_net_input",
    "tanh_regressor": "activation_applied_twice",
    "dict_step": "one_outgoing",
    "layer_class_step": "updated_weights",
    "toy_library_step": "raw_error_sent_back",
    "theta_gradients": "wrong_column",
    "relu_gradients": "relu_mask",
    "scaled_delta_step": "rate_twice",
    "softmax_squared": "softmax_elementwise",
    "xor_blog_step": "sign_reversed",
    "batch_softmax_forward": "softmax_over_batch",
    "column_softmax_forward": "softmax_over_batch",
    "mnist_notebook": "bias_summed",
    "course_backward": "wrong_batch_size",
    "averaged_at_every_layer": "divided_twice",
    "bias_sum_step": "not_averaged",
    "mean_then_multiply": "mean_delta",
    "update_mini_batch": "one_pattern_only",
    "in_place_relu_prime": "wrong_signal",
    "momentum_each_epoch": "memory_reset",
    "bpnn_momentum": "momentum_of_gradient",
    "momentum_local_name": "memory_reset",
    "adam_epoch_counter": "adam_step_count",
    "adam_class": "adam_step_count",
    "adam_stored_correction": "adam_corrected_twice",
    "minibatch_offsets": "batches_overlap",
    "minibatch_floor": "short_batch_dropped",
    "never_zero_grad": "not_reset",
    "dict_training": "bias_repeated",
    "first_attempt": "activation_applied_twice+bias_not_updated",
    "hurried_trainer": "momentum_sign+loop_bounds",
}
