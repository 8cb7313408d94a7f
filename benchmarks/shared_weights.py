"""Recurrent and convolutional networks beside JAX and PyTorch, from the same weights."""

import sys
from functools import partial

import numpy as np

import neurosim as ns
from benchmarks import timing
from benchmarks.against_peers import agrees, verdict
from benchmarks.peers import neurosim
from benchmarks.timing import figure
from benchmarks.workloads import convolution, elman, lstm


def weights_between(net, senders, receivers):
    return np.array([[net[a, b].weight for a in senders] for b in receivers])


def biases_of(neurons):
    return np.array([neuron.bias for neuron in neurons])


def elman_arrays(net):
    x, z, y = net.inputs, net.hidden, net.outputs
    weights = [weights_between(net, *ends) for ends in ((x, z), (z, z), (z, y))]
    return [*weights, biases_of(z), biases_of(y)]


def lstm_arrays(net):
    h = [c.source for c in net.outputs[0].incoming]
    gates = net.hidden[: 4 * len(h)]
    weights = [
        weights_between(net, *ends) for ends in ((net.inputs, gates), (h, gates), (h, net.outputs))
    ]
    return [*weights, biases_of(gates), biases_of(net.outputs)]


def is_gated(work):
    return "c1" in work.net


def arrays_of(work):
    if work.inputs.ndim == 2:
        return convolution_arrays(work.net)
    return (lstm_arrays if is_gated(work) else elman_arrays)(work.net)


def convolution_arrays(net):
    corners = [neuron for neuron in net.hidden if neuron.cell[1:] == (0, 0)]
    kernels = np.array([[c.weight for c in neuron.incoming] for neuron in corners])
    dense = weights_between(net, net.hidden, net.outputs)
    return [kernels.reshape(-1, 1, 3, 3), dense, biases_of(corners), biases_of(net.outputs)]


def jax_elman(parameters, x):
    import jax

    v, u, w, v0, w0 = parameters

    def step(z, driven):
        z = jax.numpy.tanh(driven + u @ z)
        return z, z

    return jax.lax.scan(step, jax.numpy.zeros(len(u)), x @ v.T + v0)[1] @ w.T + w0


def jax_lstm(parameters, x):
    import jax

    v, u, w, v0, w0 = parameters
    sigmoid, tanh = jax.nn.sigmoid, jax.numpy.tanh

    def step(carried, driven):
        i, f, g, o = (driven + u @ carried[0]).reshape(4, -1)
        c = sigmoid(f) * carried[1] + sigmoid(i) * tanh(g)
        h = sigmoid(o) * tanh(c)
        return (h, c), h

    rest = jax.numpy.zeros(u.shape[1])
    return jax.lax.scan(step, (rest, rest), x @ v.T + v0)[1] @ w.T + w0


def jax_convolution(parameters, x, by_windows):
    """XLA's own convolution, or a product with the windows gathered: either may be the quicker."""
    import jax

    kernels, w, v0, w0 = parameters
    side = int(len(x) ** 0.5)
    if by_windows:
        numbers = np.arange(len(x)).reshape(side, side)
        windows = np.lib.stride_tricks.sliding_window_view(numbers, (3, 3)).reshape(-1, 9)
        net = kernels.reshape(-1, 9) @ x[windows].T
    else:
        net = jax.lax.conv(x.reshape(1, 1, side, side), kernels, (1, 1), "VALID")
    z = jax.nn.relu(net.reshape(len(v0), -1) + v0[:, None])
    return jax.nn.sigmoid(w @ z.ravel() + w0)


def jax(work, by_windows=False):
    """Every epoch in one `lax.scan`, under `jit`."""
    import jax

    jax.config.update("jax_enable_x64", True)
    if work.inputs.ndim == 3:
        if by_windows:
            return None
        forward = jax_lstm if is_gated(work) else jax_elman
    else:
        forward = partial(jax_convolution, by_windows=by_windows)

    def step(parameters, pair):
        x, t = pair
        gradients = jax.grad(lambda p: ((t - forward(p, x)) ** 2).sum() / 2)(parameters)
        rate = work.rule.learning_rate
        return jax.tree.map(lambda p, g: p - rate * g, parameters, gradients), None

    @jax.jit
    def train(parameters, pairs):
        return jax.lax.fori_loop(
            0, work.epochs, lambda _, p: jax.lax.scan(step, p, pairs)[0], parameters
        )

    state = [jax.tree.map(jax.numpy.asarray, arrays_of(work))]
    pairs = jax.numpy.asarray(work.inputs), jax.numpy.asarray(work.targets)

    def run():
        state[0] = jax.block_until_ready(train(state[0], pairs))

    return run, lambda inputs: np.asarray(jax.vmap(forward, (None, 0))(state[0], inputs))


def pytorch(work):
    import torch
    from torch.nn import functional

    is_recurrent = work.inputs.ndim == 3
    parameters = [torch.tensor(array, requires_grad=True) for array in arrays_of(work)]
    optimizer = torch.optim.SGD(parameters, work.rule.learning_rate)

    def recurrent(x):
        v, u, w, v0, w0 = parameters
        z, states = torch.zeros(len(u), dtype=x.dtype), []
        for driven in functional.linear(x, v, v0):
            states.append(z := torch.tanh(torch.addmv(driven, u, z)))
        return functional.linear(torch.stack(states), w, w0)

    def gated(x):
        """Through the function that `nn.LSTM` calls, with no second bias."""
        v, u, w, v0, w0 = parameters
        rest = torch.zeros(1, 1, u.shape[1], dtype=x.dtype)
        given = [v, u, v0, torch.zeros_like(v0)]
        h = torch.lstm(x[:, None], (rest, rest), given, True, 1, 0.0, True, False, False)[0]
        return functional.linear(h[:, 0], w, w0)

    def convolved(x):
        kernels, w, v0, w0 = parameters
        z = functional.conv2d(x.reshape(1, int(len(x) ** 0.5), -1), kernels, v0).relu()
        return functional.linear(z.ravel(), w, w0).sigmoid()

    forward = gated if is_gated(work) else recurrent if is_recurrent else convolved
    pairs = list(zip(torch.tensor(work.inputs), torch.tensor(work.targets), strict=True))

    def run():
        for x, t in pairs * work.epochs:
            optimizer.zero_grad()
            (((t - forward(x)) ** 2).sum() / 2).backward()
            optimizer.step()

    return run, lambda inputs: np.array([forward(x).detach().numpy() for x in torch.tensor(inputs)])


PEERS = {"JAX": jax, "JAX, by windows": partial(jax, by_windows=True), "PyTorch": pytorch}
WORKLOADS = {
    "Elman 2-8-1, 10 steps": (lambda: elman(2, 8, 1, steps=10), 3),
    "Elman 8-32-4, 25 steps": (lambda: elman(8, 32, 4, steps=25), 3),
    "Elman 5-50-3, 100 steps": (lambda: elman(5, 50, 3, steps=100, rule=ns.Backprop(1e-4)), None),
    "LSTM 2-8-1, 10 steps": (lambda: lstm(2, 8, 1, steps=10), 2),
    "LSTM 8-32-4, 25 steps": (lambda: lstm(8, 32, 4, steps=25), None),
    "8x8, four 3x3 kernels, 10 outputs": (lambda: convolution(8, channels=4), 2),
    "28x28, eight 3x3 kernels, 10 outputs": (lambda: convolution(28, channels=8), None),
}


def against_peers():
    rows = []
    for title, (make, target) in WORKLOADS.items():
        work = make()
        jobs = {name: (peer, work) for name, peer in PEERS.items() if agrees(name, peer, work)}
        times = timing.race({"neurosim": (neurosim, work), **jobs})
        ratio = min(times[name] for name in jobs) / times["neurosim"]
        cells = [figure(times[name]) if name in times else "" for name in ("neurosim", *PEERS)]
        rows.append([title, f"**{ratio:.2f}x**", verdict(ratio, target), *cells])
        print(*rows[-1], sep="  ", file=sys.stderr)
    return timing.table(["Work", "Over the fastest", "Target", "neurosim", *PEERS], rows)
