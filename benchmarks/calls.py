"""The other public calls and commands, each on a small and a large input."""

import contextlib
import pickle
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np

import neurosim as ns
from benchmarks import timing
from benchmarks.against_peers import process
from benchmarks.timing import best, figure, seconds
from benchmarks.variants import interrupt_delay
from benchmarks.workloads import layered
from neurosim.testing import Mismatch
from tests.testing.right import RIGHT
from tests.testing.students import FAULTY, UNLISTED

RULE = ns.Backprop(0.1)


def network_calls(*sizes):
    net = ns.Network.layered(*sizes, seed=0)
    x, t = np.full(sizes[0], 0.1), np.full(sizes[-1], 0.5)
    trace, graph, matrices = net.step(x, t, RULE), net.to_networkx(), net.to_matrices()
    return {
        "layered": lambda: ns.Network.layered(*sizes),
        "from_matrices": lambda: ns.Network.from_matrices(*matrices, activation="tanh"),
        "to_matrices": net.to_matrices,
        "forward, backward": lambda: (net.forward(x), net.backward(t)),
        "step": lambda: net.step(x, t, RULE),
        "gradients": lambda: net.gradients(x, t),
        "copy": net.copy,
        "pickle": lambda: pickle.loads(pickle.dumps(net)),
        "save": lambda: net.save("net.json"),
        "load": lambda: ns.load("net.json"),
        "draw, SVG": lambda: net.draw("net.svg"),
        "draw, PNG": lambda: net.draw("net.png"),
        "trace.draw": lambda: trace.draw("net.svg"),
        "trace.explain": lambda: trace.explain().text,
        "to_networkx": net.to_networkx,
        "from_networkx": lambda: ns.Network.from_networkx(graph),
        "export_onnx": lambda: net.export_onnx("net.onnx"),
    }


def every_call():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        times = [
            {
                name: f"{figure(1000 * best(call))} ms"
                for name, call in network_calls(*sizes).items()
            }
            for sizes in ((4, 5, 3), (784, 128, 10))
        ]
    return timing.table(
        ["Call", "4-5-3", "784-128-10"], [[k, times[0][k], times[1][k]] for k in times[0]]
    )


def reading(rows):
    with tempfile.TemporaryDirectory() as folder:
        path, names = Path(folder, "table.csv"), ",".join(f"c{n}" for n in range(20))
        values = np.random.default_rng(0).normal(size=(rows, 20))
        np.savetxt(path, values, "%.5f", ",", header=names, comments="")

        def read():
            table = ns.read_table(path)
            return [table.strict_numbers(column) for column in table.columns]

        return best(read, 2)


def failing(check, function, options, *_):
    with contextlib.suppress(Mismatch):
        check(function, **options)


def budgets():
    tracemalloc.start()
    net = ns.Network.layered(784, 128, 10)
    held = tracemalloc.get_traced_memory()[0] / len(net.connections)
    tracemalloc.stop()
    ours, base = process("-c", "import neurosim"), process("-c", "import numpy, networkx")
    passing = max(best(lambda c=c: c[0](c[1], **c[2]), 2) for c in RIGHT.values())
    failed = max(seconds(lambda case=case: failing(*case)) for case in FAULTY + UNLISTED)
    jobs = (
        layered(2, 4, 1),
        layered(784, 512, 10, rule=ns.Adam()),
        layered(784, 128, 10, rows=20_000, batch=20_000),
    )
    small, large = reading(100_000), reading(1_000_000)
    rows = [
        ["Memory of 784-128-10, a connection", f"{held:.0f} bytes", "350"],
        ["`import neurosim`, over NumPy and networkx", f"{ours - base:.3f} s", "0.1"],
        ["`neurosim --help`", f"{process('-m', 'neurosim', '--help'):.2f} s", "0.5"],
        ["The slowest passing check", f"{passing:.2f} s", "2"],
        ["The slowest failing check, with shrinking", f"{failed:.2f} s", "5"],
        [
            "Ctrl-C on the compiled engine, at worst",
            f"{max(map(interrupt_delay, jobs)):.2f} s",
            "0.5",
        ],
        ["Reading 100,000 rows of 20 columns", f"{small:.2f} s", "2"],
        ["Reading ten times that", f"{large:.1f} s", "20"],
    ]
    return timing.table(["What", "Measured", "Budget"], rows)
