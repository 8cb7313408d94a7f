"""The other public calls and commands, each on a small and a large input."""

import contextlib
import gc
import inspect
import pickle
import resource
import signal
import tempfile
import time
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np

import neurosim as ns
from benchmarks import timing
from benchmarks.against_peers import process
from benchmarks.peers import neurosim
from benchmarks.timing import best, figure, seconds
from benchmarks.workloads import layered
from tests.testing.learners import LEARNERS
from tests.testing.right import RIGHT, loops
from tests.testing.students import FAULTY, UNLISTED

RULE = ns.Backprop(0.1)


def importers(*sizes):
    from sklearn.neural_network import MLPRegressor
    from torch import nn

    inputs, hidden, outputs = sizes
    mlp = MLPRegressor(hidden_layer_sizes=[hidden])
    mlp.partial_fit(np.ones((2, inputs)), np.ones((2, outputs)))
    module = nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))
    return {
        "from_sklearn": lambda: ns.Network.from_sklearn(mlp),
        "from_torch": lambda: ns.Network.from_torch(module),
    }


def network_calls(*sizes):
    net = ns.Network.layered(*sizes, seed=0)
    x, t = np.full(sizes[0], 0.1), np.full(sizes[-1], 0.5)
    trace, graph, matrices = net.step(x, t, RULE), net.to_networkx(), net.to_matrices()
    return {
        **importers(*sizes),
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


def lesson_calls(hidden, rows):
    """On a network of two inputs and one output, and a table of so many rows."""
    import matplotlib.pyplot as plt
    import pandas as pd

    x = np.random.default_rng(0).uniform(-1, 1, (rows, 2))
    t = 1.0 * (x[:, 0] * x[:, 1] > 0)
    frame = pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "kind": np.where(t, "yes", "no")})
    frame.to_csv("table.csv", index=False)
    ns.fit("table.csv", "kind", hidden=hidden).net.save("fit.json")
    net = ns.Network.layered(2, hidden, 1, seed=0)
    history, trace = net.train(x, t, RULE, epochs=100), net.step(x[0], t[:1], RULE)

    def plot(axes):
        axes.figure.savefig("plot.png")
        plt.close(axes.figure)

    calls = {
        "fit, from a file": lambda: ns.fit("table.csv", "kind", hidden=hidden),
        "fit, from a DataFrame": lambda: ns.fit(frame, "kind", hidden=hidden),
        "predict_table": lambda: ns.predict_table(ns.load("fit.json"), "table.csv"),
        "train_table, 40 steps": lambda: net.train_table(x[:4], t[:4], RULE, 10, about="Y1").text,
        "trace.handout, as LaTeX": lambda: trace.handout("step.tex"),
        "trace.mark, with a slip": lambda: trace.mark(output=trace.output, delta={"Y1": 0.777}),
        "30 variants and their key": lambda: ns.Exam((2, min(hidden, 6), 1), 30).key("key.tex"),
        "The step player": lambda: trace.save("step.html"),
        "plots.errors": lambda: plot(ns.plots.errors(history)),
        "plots.regions": lambda: plot(ns.plots.regions(net, x, t)),
    }
    times = {name: best(call) for name, call in calls.items()}
    for command in (
        f"train table.csv --target kind --hidden {hidden}",
        "predict fit.json table.csv",
        "draw fit.json -o net.svg",
        "explain fit.json --input 1 0 --target yes",
        "demo",
    ):
        times[f"`neurosim {command.split()[0]}`"] = process(
            "-m", "neurosim", *command.split(), rounds=3
        )
    return times


def lessons():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        small, large = lesson_calls(3, 100), lesson_calls(16, 20_000)
    rows = [
        [name, *(f"{figure(1000 * each[name])} ms" for each in (small, large))] for name in small
    ]
    return timing.table(["Call", "2-3-1, 100 rows", "2-16-1, 20,000 rows"], rows)


def interrupt_delay(run, waits):
    """Seconds from a signal to the end of an endless run, at worst."""
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    delays = []
    for wait in waits:
        due = time.perf_counter() + wait
        signal.setitimer(signal.ITIMER_REAL, wait)
        try:
            run()
        except KeyboardInterrupt:
            delays.append(time.perf_counter() - due)
    return max(delays)


def endless(work):
    return neurosim(replace(work, epochs=10**9))[0]


def growth_by_formulas():
    """Megabytes by which the peak grows over a thousand formulas, once the cache is full."""
    peaks = []
    for first in (0, 1000):
        for n in range(first, first + 1000):
            activation = ns.Activation("mine", lambda net, n=n: np.tanh(net) + n)
            ns.Network.layered(1, 1, activation=activation).predict([1])
        gc.collect()
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000)
    return peaks[1] - peaks[0]


def converting():
    """Seconds to convert and draw a dense module, and a LeNet-5."""
    from torch import nn

    from tests.importing.models import LeNet

    dense = nn.Sequential(nn.Linear(784, 128), nn.ReLU(), nn.Linear(128, 10))
    models = (dense, None), (LeNet(), (1, 32, 32))
    return [best(lambda m=each: ns.Network.from_torch(*m).draw().svg, 2) for each in models]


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
    with contextlib.suppress(ns.NeurosimError):
        check(function, **options)


def marking(students):
    scheme = (
        "from neurosim.testing import *\n"
        "one = worth(4)(lambda student: check_step(student.loops, layers=2))\n"
        "two = worth(6)(lambda student: check_step(student.loops))\n"
    )
    right = "import math\n" + inspect.getsource(loops)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("assignment.py").write_text(scheme)
        Path("class").mkdir()
        for n in range(students):
            Path(f"class/s{n}.py").write_text(right if n % 3 else right.replace("* (1 - y)", ""))
        return process("-m", "neurosim", "mark", "assignment.py", "class", rounds=1)


def recording():
    def run(record):
        net = ns.Network.layered(2, 16, 16, 1, activation="tanh", output_activation="sigmoid")
        return net.train(*ns.datasets.spirals(), ns.Adam(0.003), 2000, record=record)

    page = ns.Playback(run(True)).html
    return best(lambda: run(True), 5) / best(lambda: run(False), 5), len(page.encode())


def budgets():
    compiling = interrupt_delay(endless(layered(2, 4, 1, rule=ns.Rprop())), [0.01] * 15)
    formulas = growth_by_formulas()
    tracemalloc.start()
    net = ns.Network.layered(784, 128, 10)
    held = tracemalloc.get_traced_memory()[0] / len(net.connections)
    tracemalloc.stop()
    ours, base = process("-c", "import neurosim"), process("-c", "import numpy, networkx")
    jobs = (
        layered(2, 4, 1),
        layered(784, 512, 10, rule=ns.Adam()),
        layered(784, 128, 10, rows=20_000, batch=20_000),
    )
    running = max(interrupt_delay(endless(work), np.linspace(0.3, 0.5, 5)) for work in jobs)
    passing = max(best(lambda c=c: c[0](c[1], **c[2]), 2) for c in RIGHT.values())
    faulty = FAULTY + UNLISTED + [(getattr(ns.testing, name), *rest) for name, *rest in LEARNERS]
    faulty += [
        (check, function, {})
        for check, function, _ in RIGHT.values()
        if function.__name__ != "graph_step"
    ]
    failed = max(seconds(lambda case=case: failing(*case)) for case in faulty)
    small, large = reading(100_000), reading(1_000_000)
    dense, lenet = converting()
    slowing, page = recording()
    rows = [
        ["A 784-128-10 module, converted and drawn", f"{dense:.2f} s", "5"],
        ["A LeNet-5, converted and drawn", f"{lenet:.2f} s", "5"],
        ["Recording 2,000 epochs on two spirals, over training", f"{slowing:.2f}x", "1.5"],
        ["The page that plays them", f"{page / 1e6:.2f} MB", "2"],
        ["Memory of 784-128-10, a connection", f"{held:.0f} bytes", "400"],
        ["`import neurosim`, over NumPy and networkx", f"{ours - base:.3f} s", "0.1"],
        ["`neurosim --help`", f"{process('-m', 'neurosim', '--help'):.2f} s", "0.5"],
        ["The slowest passing check", f"{passing:.2f} s", "2"],
        ["The slowest failing check, with its searches", f"{failed:.2f} s", "5"],
        [
            "Marking two parts for a class of 100, a third of them wrong",
            f"{marking(100):.0f} s",
            "300",
        ],
        [
            "Ctrl-C on the compiled engine, at worst",
            f"{running:.2f} s",
            "0.5",
        ],
        ["Ctrl-C while it is loaded or compiles", f"{compiling:.2f} s", "0.5"],
        ["Memory for a second thousand formulas", f"{formulas:.0f} MB", ""],
        ["Reading 100,000 rows of 20 columns", f"{small:.2f} s", "2"],
        ["Reading ten times that", f"{large:.1f} s", "20"],
    ]
    return timing.table(["What", "Measured", "Budget"], rows)
