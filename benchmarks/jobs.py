"""Whole jobs through the default call, in a process that has run them before and in a fresh one."""

import subprocess
import sys

import numpy as np

import neurosim as ns
from benchmarks import timing
from benchmarks.timing import best, figure
from benchmarks.workloads import layered


def training(*sizes, epochs, **settings):
    work = layered(*sizes, **settings)
    return lambda: work.net.train(
        work.inputs, work.targets, work.rule, epochs, batch_size=work.batch
    )


def predicting(*sizes, rows):
    work = layered(*sizes, rows=rows)
    return lambda: work.net.predict(work.inputs)


def growing():
    work = layered(4, 1, 3, rows=150)

    def grow():
        net = work.net.copy()
        for _ in range(40):
            neuron = net.add_hidden()
            net.connect_all(net.inputs, neuron)
            net.connect_all(neuron, net.outputs)
            net.train(work.inputs, work.targets, work.rule, epochs=20)

    return grow


def one_step():
    work = layered(2, 2, 1)
    return lambda: work.net.step(work.inputs[0], work.targets[0], work.rule)


JOBS = {
    "One `step` on 2-2-1": one_step,
    "One row predicted on 4-8-3": lambda: predicting(4, 8, 3, rows=1),
    "2-4-1, 4 rows, 1,000 epochs": lambda: training(2, 4, 1, rows=4, epochs=1000),
    "4-8-3, 150 rows, 200 epochs": lambda: training(4, 8, 3, rows=150, epochs=200),
    "64-32-10, 1,800 rows, 5 epochs": lambda: training(64, 32, 10, rows=1800, epochs=5),
    "The same with softmax, by Adam in batches of 32": lambda: training(
        64, 32, 10, output_activation="softmax", rule=ns.Adam(), batch=32, rows=1800, epochs=5
    ),
    "Growing 40 neurons, with 20 epochs after each": growing,
}

FRESH = """
import sys
from benchmarks import jobs, timing
print(timing.seconds(jobs.JOBS[sys.argv[1]]()))
"""


def first_call():
    rows = []
    for title, make in JOBS.items():
        command = [sys.executable, "-c", FRESH, title]
        first = min(float(subprocess.check_output(command)) for _ in range(3))
        rows.append([title, f"{figure(1000 * first)} ms", f"{figure(1000 * best(make(), 9))} ms"])
    return timing.table(["Job", "First call of a process", "After that"], rows)


def microseconds(call, times=200):
    return 1e6 * best(lambda: [call() for _ in range(times)], 15) / times


def small_calls():
    work, rows = layered(4, 8, 3, rows=4), []
    net, lesson = work.net, (work.inputs, work.targets, work.rule)
    x = work.inputs[0]
    for engine in ("auto", "messages", "matrix"):
        predict = microseconds(lambda engine=engine: net.predict(x, engine))
        train = microseconds(lambda engine=engine: net.train(*lesson, 1, engine=engine))
        rows.append([engine, f"{figure(predict)} µs", f"{figure(train)} µs"])
    (v, w), (v0, w0) = net.to_matrices()

    def by_hand():
        z = 1 / (1 + np.exp(-(v @ x + v0)))
        return 1 / (1 + np.exp(-(w @ z + w0)))

    np.testing.assert_allclose(by_hand(), net.predict(x))
    rows.append(["NumPy by hand", f"{figure(microseconds(by_hand))} µs", ""])
    return timing.table(["4-8-3, engine", "One-row `predict`", "Four-row `train(epochs=1)`"], rows)
