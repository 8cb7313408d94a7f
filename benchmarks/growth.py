"""How time and memory grow with the job."""

import gc
import random
import tracemalloc

import neurosim as ns
from benchmarks import timing
from benchmarks.peers import neurosim
from benchmarks.timing import figure, seconds
from benchmarks.workloads import elman, irregular, layered

# Each job takes a factor of size, does what is not to be timed, and returns what is.


def chain(count, order):
    def wire():
        net = ns.Network()
        neurons = [net.add_hidden() for _ in range(count + 1)]
        random.Random(0).shuffle(neurons)  # so that the order of creation is no help
        for n in order(range(count)):
            net.connect(neurons[n], neurons[n + 1])

    return wire


def shuffled(items):
    return random.Random(1).sample(items, len(items))


def removing(count):
    net = ns.Network.layered(count, 1)
    return lambda: [net.remove(neuron) for neuron in net.inputs]


def renaming(count):
    net = ns.Network.layered(count, 1)
    return lambda: [setattr(neuron, "name", neuron.name.lower()) for neuron in net.inputs]


def naming(count):
    net = ns.Network.layered(2 * count, 1)
    for neuron in net.inputs[:count]:
        net.remove(neuron)
    return lambda: [net.add_input() for _ in range(count)]


def running(work):
    run, _ = neurosim(work)
    run()
    return run


JOBS = {
    "Building layers, from 100,000 connections": lambda k: (
        lambda: ns.Network.layered(1000, 100 * k)
    ),
    "Wiring a chain forwards, from 10,000": lambda k: chain(10_000 * k, iter),
    "Wiring it backwards": lambda k: chain(10_000 * k, reversed),
    "Wiring it in a random order": lambda k: chain(10_000 * k, shuffled),
    "Removing a neuron's inputs, from 10,000": lambda k: removing(10_000 * k),
    "Renaming them": lambda k: renaming(10_000 * k),
    "Adding as many by default names, after removing half": lambda k: naming(10_000 * k),
    "Training 64-32-10, from 50,000 rows": lambda k: running(layered(64, 32, 10, rows=50_000 * k)),
    "Training an irregular graph, from 10,000 connections": lambda k: running(
        irregular(1000 * k, 10_000 * k)
    ),
    "Training Elman 8-32-4 on a sequence, from 10,000 steps": lambda k: running(
        elman(8, 32, 4, steps=10_000 * k, sequences=1, rule=ns.Backprop(1e-7))
    ),
    "Predicting on 20-50-2, from 100,000 rows": lambda k: running(
        layered(20, 50, 2, rows=100_000 * k, rule=None)
    ),
}


def time_of(make, factor, collecting):
    times = []
    for _ in range(2):
        job = make(factor)
        gc.collect()
        if not collecting:
            gc.disable()
        times.append(seconds(job))
        gc.enable()
    return min(times)


def peak(job):
    tracemalloc.start()
    job()
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return most


def tenfold():
    rows = []
    for title, make in JOBS.items():
        small, large = (time_of(make, k, collecting=True) for k in (1, 10))
        alone = time_of(make, 10, collecting=False) / time_of(make, 1, collecting=False)
        memory = peak(make(10))
        growth = [f"{large / small:.1f}", f"{alone:.1f}", f"{memory / peak(make(1)):.1f}"]
        rows.append([title, f"{figure(small)} s", *growth, f"{figure(memory / 1e6)} MB"])
    header = ["Job", "Time", "Tenfold: time", "Without the collector", "Memory", "Peak at tenfold"]
    return timing.table(header, rows)
