"""Whether any setting makes the compiled engine much slower, or any formula of a user."""

import random
from dataclasses import dataclass, replace

import numpy as np

import neurosim as ns
from benchmarks import timing
from benchmarks.peers import neurosim
from benchmarks.workloads import RATE, layered


def by_hand(work):
    """The same network, with its connections made in a random order."""
    net = work.net.copy()
    wires = [(c.source, c.target, c.weight) for c in net.connections]
    for connection in net.connections:
        net.remove(connection)
    for wire in random.Random(0).sample(wires, len(wires)):
        net.connect(*wire)
    return replace(work, net=net)


def one_frozen(work):
    work.net.connections[0].frozen = True
    return work


VARIANTS = {
    "Momentum": lambda *s: layered(*s, rule=ns.Backprop(RATE, momentum=0.9)),
    "Weight decay": lambda *s: layered(*s, rule=ns.Backprop(RATE, weight_decay=1e-4)),
    "Adam": lambda *s: layered(*s, rule=ns.Adam()),
    "tanh": lambda *s: layered(*s, activation="tanh"),
    "ReLU": lambda *s: layered(*s, activation="relu"),
    "Softmax": lambda *s: layered(*s, output_activation="softmax"),
    "Shuffling": lambda *s: layered(*s, shuffle=True),
    "A frozen weight": lambda *s: one_frozen(layered(*s)),
    "Wired by hand": lambda *s: by_hand(layered(*s)),
    "Four-row epochs": lambda *s: layered(*s, rows=4),
}
SHAPES = [(4, 8, 3), (64, 32, 10), (784, 128, 10)]


def settings():
    columns = []
    for sizes in SHAPES:
        jobs = {name: (neurosim, make(*sizes)) for name, make in {"": layered, **VARIANTS}.items()}
        plain, *others = timing.race(jobs, rounds=2, pause=0).values()
        columns.append([f"{each / plain:.1f}" for each in others])
    header = ["Time over plain backpropagation", *("-".join(map(str, sizes)) for sizes in SHAPES)]
    return timing.table(header, zip(VARIANTS, *columns, strict=True))


@dataclass(frozen=True)
class MyMomentum(ns.Rule):
    learning_rate: float = RATE

    def change(self, g, memory):
        memory.last = self.learning_rate * g + 0.9 * memory.last
        return memory.last


@dataclass(frozen=True)
class MyAdam(ns.Rule):
    learning_rate: float = 0.001

    def change(self, g, n, memory):
        memory.m = 0.9 * memory.m + 0.1 * g
        memory.v = 0.999 * memory.v + 0.001 * g**2
        m, v = memory.m / (1 - 0.9**n), memory.v / (1 - 0.999**n)
        return self.learning_rate * m / (np.sqrt(v) + 1e-8)


def everywhere(activation):
    """On the outputs too, which `layered` would make linear after a built-in rectifier."""
    return {"activation": activation, "output_activation": activation}


def mine(function):
    return everywhere(ns.Activation("mine", function))


# As a user would write each, and as it is built in.
PAIRS = {
    "Sigmoid": (mine(lambda net: 1 / (1 + np.exp(-net))), {}),
    "Softplus": (mine(lambda net: np.log(1 + np.exp(net))), everywhere("softplus")),
    "SiLU": (mine(lambda net: net / (1 + np.exp(-net))), everywhere("silu")),
    "Squared loss": (
        {"rule": ns.Backprop(RATE, loss=ns.Loss("mine", lambda t, y: 0.5 * (y - t) ** 2))},
        {},
    ),
    "Momentum": ({"rule": MyMomentum()}, {"rule": ns.Backprop(RATE, momentum=0.9)}),
    "Adam": ({"rule": MyAdam()}, {"rule": ns.Adam()}),
}


def own_formulas():
    rows = []
    for name, pair in PAIRS.items():
        rows.append([name])
        for sizes in SHAPES:
            jobs = {n: (neurosim, layered(*sizes, **settings)) for n, settings in enumerate(pair)}
            own, built_in = timing.race(jobs, rounds=4, pause=0).values()
            rows[-1].append(f"{own / built_in:.2f}")
    header = ["Your own, over the built-in", *("-".join(map(str, sizes)) for sizes in SHAPES)]
    return timing.table(header, rows)
