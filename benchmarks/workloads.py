"""The jobs on which neurosim and its peers are timed."""

from dataclasses import dataclass, field, replace

import numpy as np

import neurosim as ns

RATE = 2.0**-6  # exact in float32, in which FANN keeps its learning rate


@dataclass
class Work:
    net: ns.Network
    inputs: np.ndarray
    targets: np.ndarray
    rule: ns.Rule | None = field(default_factory=lambda: ns.Backprop(RATE))  # None: predict
    batch: int = 1
    epochs: int = 1
    shuffle: bool = False

    def sized(self, patterns):
        """The same job with about this many patterns: fewer rows, or more epochs."""
        rows = min(len(self.inputs), max(1, patterns // self.batch) * self.batch)
        epochs = max(1, patterns // rows) if self.rule else 1
        targets = None if self.targets is None else self.targets[:rows]
        return replace(self, inputs=self.inputs[:rows], targets=targets, epochs=epochs)

    @property
    def patterns(self):
        return len(self.inputs) * self.epochs


def on_random_data(net, rows=1024, **settings):
    random = np.random.default_rng(7)
    inputs = random.uniform(-1, 1, (rows, len(net.inputs)))
    return Work(net, inputs, random.uniform(0.2, 0.8, (rows, len(net.outputs))), **settings)


def layered(*sizes, activation="sigmoid", output_activation=None, **settings):
    net = ns.Network.layered(
        *sizes, activation=activation, output_activation=output_activation, init="xavier", seed=0
    )
    return on_random_data(net, **settings)


def irregular(neurons=1000, connections=10_000, depth=30, **settings):
    """Each neuron has a sender in the layer before its own, and the rest from any earlier one."""
    random, net = np.random.default_rng(0), ns.Network(seed=0)
    layers = [[net.add_input() for _ in range(neurons // 20)]]
    for part in np.array_split(range(neurons - neurons // 20 - 10), depth - 1):
        layers.append([net.add_hidden() for _ in part])
    layers.append([net.add_output() for _ in range(10)])
    everyone, later = net.neurons, []
    for n, layer in enumerate(layers[1:]):
        earlier = sum(map(len, layers[: n + 1]))
        for neuron in layer:
            net.connect(layers[n][random.integers(len(layers[n]))], neuron)
            later.append((neuron, earlier))
    made = len(later)
    while made < connections:
        neuron, earlier = later[random.integers(len(later))]
        if (source := everyone[random.integers(earlier)], neuron) not in net:
            net.connect(source, neuron)
            made += 1
    return on_random_data(net, rows=1000, **settings)


def elman(inputs, hidden, outputs, steps, sequences=256, **settings):
    net, random = ns.Network(seed=0), np.random.default_rng(7)
    memory = ns.layers.elman(net, ns.layers.inputs(net, inputs), hidden)
    net.connect_all(memory, [net.add_output(activation="linear") for _ in range(outputs)])
    net.initialize("xavier")
    x, t = (random.uniform(-1, 1, (sequences, steps, size)) for size in (inputs, outputs))
    return Work(net, x, t, **{"rule": ns.Backprop(RATE / 8), **settings})


def lstm(inputs, hidden, outputs, steps):
    work = elman(inputs, 1, outputs, steps)
    return replace(work, net=ns.classics.lstm(inputs, hidden, outputs, seed=0))


def convolution(side, channels):
    net = ns.Network(seed=0)
    features = ns.layers.conv2d(net, ns.layers.inputs(net, side, side), 3, channels=channels)
    net.connect_all(features, [net.add_output() for _ in range(10)])
    net.initialize("xavier")
    return on_random_data(net)


def perceptron(inputs=64, outputs=10):
    """Classes that no lines separate, so that mistakes and updates never stop."""
    net = ns.Network.layered(inputs, outputs, activation="bipolar_step", seed=0)
    work, random = on_random_data(net), np.random.default_rng(1)
    classes = (work.inputs @ random.normal(size=(inputs, outputs))).argmax(axis=1)
    classes[::10] = random.integers(outputs, size=len(classes[::10]))
    return replace(
        work, targets=2 * np.eye(outputs)[classes] - 1, rule=ns.Perceptron(RATE, "target")
    )
