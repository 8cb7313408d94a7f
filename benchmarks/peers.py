"""Each contender takes a `Work`, and returns (run, answers), or None if it cannot do the job.

`run()` does the job once. `answers(inputs)` gives the outputs with the weights as they then are.
"""

import warnings

import networkx as nx
import numpy as np

import neurosim as ns
from benchmarks.fann import fann


def neurosim(work, engine="auto"):
    net = work.net.copy()
    settings = {
        "batch_size": work.batch,
        "shuffle": work.shuffle,
        "engine": engine,
        "progress": False,
    }

    def run():
        if work.rule:
            history = net.train(work.inputs, work.targets, work.rule, work.epochs, **settings)
            assert history.epochs == work.epochs
        else:
            net.predict(work.inputs, engine)

    return run, lambda inputs: net.predict(inputs, engine)


def matrices(work):
    try:
        return work.net.to_matrices()
    except ns.WiringError:
        return None, None


def answers_of(work, weights, biases):
    def answers(x):
        for w, b in zip(weights(), biases(), strict=True):
            net = x @ np.asarray(w).T + np.asarray(b)
            x = np.where(net >= 0, 1.0, -1) if is_perceptron(work) else 1 / (1 + np.exp(-net))
        return x

    return answers


def is_perceptron(work):
    return isinstance(work.rule, ns.Perceptron)


def generations(net):
    """For each generation: its first neuron's number, a CSR matrix and the biases."""
    from scipy.sparse import csr_array

    names = [neuron.name for neuron in net.neurons]
    whole, first = csr_array(nx.to_scipy_sparse_array(net.graph, names).T), 0
    for generation in nx.topological_generations(net.graph):
        last = first + len(generation)
        assert set(generation) == set(names[first:last])
        if first:
            yield (
                first,
                whole[first:last, :first],
                np.array([net[n].bias for n in names[first:last]]),
            )
        first = last


def numpy_scipy(work):
    """BLAS's in-place updates for layers, and CSR products to predict on an irregular graph."""
    from scipy.linalg.blas import dgemm, dgemv, dger
    from scipy.special import expit

    weights, biases = matrices(work)
    if not work.rule:
        parts = list(generations(work.net))

        def answers(inputs):
            signals = np.empty((len(work.net.neurons), len(inputs)))
            signals[: inputs.shape[1]] = inputs.T
            for first, matrix, bias in parts:
                net = matrix @ signals[:first] + bias[:, None]
                np.exp(np.negative(net, out=net), out=net)
                net += 1
                np.reciprocal(net, out=signals[first : first + len(bias)])
            return signals[-work.targets.shape[1] :].T

        return lambda: answers(work.inputs), answers
    if weights is None or is_perceptron(work):
        return None
    rate = work.rule.learning_rate / work.batch

    def by_pattern(x, t):
        signals = [x]
        for w, b in zip(weights, biases, strict=True):
            signals.append(expit(dgemv(1.0, w.T, signals[-1], 1.0, b, trans=1)))
        error = t - signals[-1]
        for n in reversed(range(len(weights))):
            delta = error * signals[n + 1] * (1 - signals[n + 1])
            error = dgemv(1.0, weights[n].T, delta) if n else None
            dger(rate, signals[n], delta, a=weights[n].T, overwrite_a=True)
            biases[n] += rate * delta

    def by_batch(x, t):  # all through SciPy's BLAS, so that two pools of threads do not compete
        signals = [x.T]
        for w, b in zip(weights, biases, strict=True):
            signals.append(expit(dgemm(1.0, w.T, signals[-1], trans_a=1) + b[:, None]))
        error = t.T - signals[-1]
        for n in reversed(range(len(weights))):
            delta = error * signals[n + 1] * (1 - signals[n + 1])
            error = dgemm(1.0, weights[n].T, delta) if n else None
            dgemm(rate, signals[n], delta, 1.0, weights[n].T, trans_b=1, overwrite_c=True)
            biases[n] += rate * delta.sum(axis=1)

    pairs = batches(work) if work.batch > 1 else (work.inputs, work.targets)

    def run():
        for _ in range(work.epochs):
            for x, t in zip(*pairs, strict=True):
                (by_batch if work.batch > 1 else by_pattern)(x, t)

    return run, answers_of(work, lambda: weights, lambda: biases)


def batches(work):
    return [table.reshape(-1, work.batch, table.shape[1]) for table in (work.inputs, work.targets)]


def jax(work):
    """Every epoch in one `lax.scan`, under `jit`."""
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)
    weights, biases = matrices(work)
    if weights is None:
        parts = [(matrix.tocoo(), bias) for _, matrix, bias in generations(work.net)]
        weights, biases = [matrix.data for matrix, _ in parts], [bias for _, bias in parts]

        def one(parameters, x):
            for (matrix, _), w, b in zip(parts, *parameters, strict=True):
                net = jax.ops.segment_sum(w * x[matrix.col], matrix.row, len(b), True)
                x = jnp.concatenate([x, jax.nn.sigmoid(net + b)])
            return x[-work.targets.shape[1] :]

    else:

        def one(parameters, x):
            for w, b in zip(*parameters, strict=True):
                x = (
                    jnp.where(w @ x + b >= 0, 1.0, -1.0)
                    if is_perceptron(work)
                    else jax.nn.sigmoid(w @ x + b)
                )
            return x

    many = jax.jit(jax.vmap(one, (None, 0)))
    forward = many if work.batch > 1 else one

    def step(parameters, pair):
        (x, t), rate = pair, work.rule.learning_rate
        if is_perceptron(work):
            ((w,), (b,)), delta = parameters, rate * t * (one(parameters, x) != t)
            return ([w + jnp.outer(delta, x)], [b + delta]), None
        gradients = jax.grad(lambda p: ((t - forward(p, x)) ** 2).sum() / (2 * work.batch))(
            parameters
        )
        return jax.tree.map(lambda p, g: p - rate * g, parameters, gradients), None

    @jax.jit
    def train(parameters, pairs):
        return jax.lax.fori_loop(
            0, work.epochs, lambda _, p: jax.lax.scan(step, p, pairs)[0], parameters
        )

    state = [jax.tree.map(jnp.asarray, (weights, biases))]
    pairs = tuple(
        map(jnp.asarray, batches(work) if work.batch > 1 else (work.inputs, work.targets))
    )

    def run():
        if work.rule:
            state[0] = jax.block_until_ready(train(state[0], pairs))
        else:
            many(state[0], pairs[0]).block_until_ready()

    return run, lambda inputs: np.asarray(many(state[0], inputs))


def pytorch(work):
    import torch

    weights, biases = matrices(work)
    if weights is None or is_perceptron(work):
        return None
    weights, biases = (
        [torch.tensor(a, requires_grad=True) for a in each] for each in (weights, biases)
    )
    optimizer = torch.optim.SGD(weights + biases, work.rule.learning_rate)
    pairs = list(zip(*map(torch.tensor, batches(work)), strict=True))

    def run():
        for x, t in pairs * work.epochs:
            for w, b in zip(weights, biases, strict=True):
                x = torch.sigmoid(torch.nn.functional.linear(x, w, b))
            optimizer.zero_grad()
            (((t - x) ** 2).sum() / (2 * work.batch)).backward()
            optimizer.step()

    return run, answers_of(
        work, lambda: [w.detach() for w in weights], lambda: [b.detach() for b in biases]
    )


def scikit_learn(work):
    """Its sigmoid outputs always take cross-entropy, so it is checked against ours with that."""
    from sklearn.linear_model import Perceptron
    from sklearn.neural_network import MLPClassifier

    weights, biases = matrices(work)
    if weights is None:
        return None
    if is_perceptron(work):
        model = Perceptron(
            eta0=work.rule.learning_rate, max_iter=work.epochs, tol=None, shuffle=False
        )
        classes = work.targets.argmax(axis=1)

        def fit():
            model.fit(work.inputs, classes, weights[0].copy(), biases[0].copy())

        return fit, answers_of(work, lambda: [model.coef_], lambda: [model.intercept_])
    model = MLPClassifier(
        hidden_layer_sizes=[len(bias) for bias in biases[:-1]],
        **{"activation": "logistic", "solver": "sgd", "alpha": 0, "momentum": 0, "shuffle": False},
        **{
            "batch_size": work.batch,
            "learning_rate_init": work.rule.learning_rate,
            "max_iter": work.epochs,
        },
        **{"warm_start": True, "n_iter_no_change": 10**9},
    )
    labels = work.targets if work.targets.shape[1] > 1 else work.targets[:, 0]

    def run():
        with warnings.catch_warnings(action="ignore"):
            model.fit(work.inputs, labels)

    run()  # makes its arrays, which are then overwritten
    for own, given in zip(
        model.coefs_ + model.intercepts_, [w.T for w in weights] + biases, strict=True
    ):
        own[:] = given
    return run, answers_of(work, lambda: [w.T for w in model.coefs_], lambda: model.intercepts_)


def micrograd(work):
    """Its released engine has no sigmoid, so one is added in its own style."""
    import math

    from micrograd.engine import Value

    def sigmoid(net):
        out = Value(1 / (1 + math.exp(-net.data)), (net,))

        def backward():
            net.grad += out.data * (1 - out.data) * out.grad

        out._backward = backward
        return out

    if work.batch > 1 or is_perceptron(work) or len(work.net.connections) > 5000:
        return None
    layers = [
        [
            [Value(value) for value in (b, *row)]
            for row, b in zip(w.tolist(), bias.tolist(), strict=True)
        ]
        for w, bias in zip(*matrices(work), strict=True)
    ]
    parameters = [value for layer in layers for neuron in layer for value in neuron]

    def forward(x):
        x = [Value(value) for value in x]
        for layer in layers:
            x = [sigmoid(sum((w * s for w, s in zip(n[1:], x, strict=True)), n[0])) for n in layer]
        return x

    def run():
        for x, t in (
            list(zip(work.inputs.tolist(), work.targets.tolist(), strict=True)) * work.epochs
        ):
            (
                sum((y - target) ** 2 for y, target in zip(forward(x), t, strict=True)) * 0.5
            ).backward()
            for value in parameters:
                value.data -= work.rule.learning_rate * value.grad
                value.grad = 0

    return run, lambda inputs: np.array([[y.data for y in forward(x)] for x in inputs.tolist()])


PEERS = {
    "FANN": fann,
    "JAX": jax,
    "NumPy/SciPy": numpy_scipy,
    "PyTorch": pytorch,
    "scikit-learn": scikit_learn,
    "micrograd": micrograd,
}
