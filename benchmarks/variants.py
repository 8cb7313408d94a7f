"""Whether any setting makes the compiled engine much slower, and how costs grow with the job."""

import random
import signal
import time
import tracemalloc
from dataclasses import replace

import numpy as np

import neurosim as ns
from benchmarks import timing
from benchmarks.peers import neurosim
from benchmarks.timing import best, figure
from benchmarks.workloads import RATE, irregular, layered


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


def small_calls():
    work, rows = layered(4, 8, 3, rows=4), []
    for engine in ("auto", "messages", "matrix", "compiled"):

        def predict(engine=engine):
            return [work.net.predict(work.inputs[0], engine) for _ in range(200)]

        def train(engine=engine):
            return [
                work.net.train(work.inputs, work.targets, work.rule, 1, engine=engine)
                for _ in range(200)
            ]

        rows.append([engine, *(f"{figure(5000 * best(call, 5))} µs" for call in (predict, train))])
    return timing.table(["4-8-3, engine", "One-row `predict`", "Four-row `train(epochs=1)`"], rows)


def peak(function):
    tracemalloc.start()
    function()
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return most


def chain(count, order):
    net = ns.Network()
    neurons = [net.add_hidden() for _ in range(count + 1)]
    random.Random(0).shuffle(neurons)  # so that the order of creation is no help
    for n in order(range(count)):
        net.connect(neurons[n], neurons[n + 1])


def shuffled(items):
    return random.Random(1).sample(items, len(items))


def tenfold():
    def training(work):
        run, _ = neurosim(work)
        run()
        return run

    jobs = {
        "Building layers, from 100,000 connections": lambda k: (
            lambda: ns.Network.layered(1000, 100 * k)
        ),
        "Wiring a chain forwards, from 10,000": lambda k: lambda: chain(10_000 * k, iter),
        "Wiring it backwards": lambda k: lambda: chain(10_000 * k, reversed),
        "Wiring it in a random order": lambda k: lambda: chain(10_000 * k, shuffled),
        "Training 64-32-10, from 50,000 rows": lambda k: training(
            layered(64, 32, 10, rows=50_000 * k)
        ),
        "Training an irregular graph, from 10,000 connections": lambda k: training(
            irregular(1000 * k, 10_000 * k)
        ),
        "Predicting on 20-50-2, from 100,000 rows": lambda k: training(
            layered(20, 50, 2, rows=100_000 * k, rule=None)
        ),
    }
    rows = []
    for title, make in jobs.items():
        small, large = make(1), make(10)
        a, b, memory = best(small), best(large, 2), peak(large)
        rows.append(
            [
                title,
                f"{figure(a)} s",
                f"{b / a:.1f}",
                f"{memory / peak(small):.1f}",
                f"{figure(memory / 1e6)} MB",
            ]
        )
    return timing.table(
        ["Job", "Time", "Tenfold: time", "Tenfold: memory", "Peak at tenfold"], rows
    )


def interrupt_delay(work):
    """Seconds from a signal to the end of an endless run, the worst of five."""
    run, delays = neurosim(replace(work, epochs=10**9))[0], []
    neurosim(work)[0]()
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    for wait in np.linspace(0.3, 0.5, 5):
        due = time.perf_counter() + wait
        signal.setitimer(signal.ITIMER_REAL, wait)
        try:
            run()
        except KeyboardInterrupt:
            delays.append(time.perf_counter() - due)
    return max(delays)
