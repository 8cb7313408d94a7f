"""What only the compiled engine has. The shared suite covers what it computes."""

import math
import os
import shutil
import signal
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numba
import numpy as np
import pytest

import neurosim as ns
from neurosim.engines import choice
from neurosim.engines.compiled import engine as compiled
from neurosim.engines.compiled import team
from tests.helpers import ROOT, XOR, assert_close, numbers


def wide():
    random = np.random.default_rng(1)
    net = ns.Network.layered(9, 210, 170, 3, activation="tanh", init="xavier", seed=0)
    return net, random.normal(size=(150, 9)), random.uniform(-1, 1, (150, 3))


@pytest.mark.parametrize("batch_size", [1, 70])
def test_any_number_of_threads_gives_the_same_bits(batch_size, monkeypatch):
    monkeypatch.setattr(team, "WORTH_A_THREAD", 1)
    start, x, t = wide()
    results = []
    for threads, engine in ((1, "compiled"), (2, "compiled"), (3, "compiled"), (1, "matrix")):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        net = start.copy()
        errors = net.train(x, t, ns.Backprop(0.01), 2, batch_size=batch_size, engine=engine).errors
        results.append([*errors, *numbers(net).values(), *net.predict(x, engine).ravel()])
    assert results[0] == results[1] == results[2]
    assert_close(results[0], results[3])


def test_a_batch_too_long_for_one_call_comes_in_parts(monkeypatch):
    monkeypatch.setattr(compiled, "LONGEST_CALL", 1)
    net, x, t = wide()
    other = net.copy()
    net.train(x, t, ns.Adam(), 2, batch_size="all", engine="compiled")
    other.train(x, t, ns.Adam(), 2, batch_size="all", engine="matrix")
    assert_close(net.predict(x, "compiled"), other.predict(x, "matrix"))


@pytest.mark.parametrize(
    ("sizes", "patterns", "batch", "expected"),
    [
        ((2, 4, 1), 40_000, 1, "messages"),
        ((2, 4, 1), 10**6, 1, "compiled"),
        ((64, 32, 10), 1000, 1, "matrix"),
        ((64, 32, 10), 10**5, 1, "compiled"),
        ((64, 32, 10), 1, 0, "matrix"),
    ],
)
def test_auto_waits_for_the_compiler_only_when_that_pays(sizes, patterns, batch, expected):
    assert (
        choice.choose("auto", ns.Network.layered(*sizes)._wiring.plan, patterns, batch) == expected
    )


def test_a_run_that_may_stop_early_moves_to_the_compiler_only_if_it_lasts(monkeypatch):
    monkeypatch.setattr(choice, "NUMBA_START_UP", 100_000)
    net = ns.Network.layered(2, 1, activation="step", seed=0)
    assert net.train(XOR[0], [0, 0, 0, 1], ns.Perceptron(), 10**9).engine == "messages"
    assert net.train(*XOR, ns.Perceptron(), 10**5).engine == "compiled"


def test_auto_passes_over_the_compiled_engine_where_it_cannot_run(monkeypatch):
    monkeypatch.setattr(choice, "NUMBA_START_UP", 0)
    own = ns.Network.layered(2, 1, activation=ns.Activation("sine", math.sin, math.cos))
    assert own.train(*XOR, ns.Backprop(0.1), 1).engine == "messages"
    with pytest.raises(ValueError, match="your own activation 'sine'"):
        own.predict([0, 1], "compiled")
    net = ns.Network.layered(2, 1)
    assert net.copy().train(*XOR, ns.Backprop(0.1), 1).engine == "compiled"
    monkeypatch.setitem(sys.modules, "neurosim.engines.compiled.engine", None)
    assert net.train(*XOR, ns.Backprop(0.1), 1).engine == "messages"
    with pytest.raises(ImportError, match="pip install numba"):
        net.predict([0, 1], "compiled")


def test_planning_is_paid_once_for_each_structure(engine):
    net = ns.Network.layered(2, 3, 1)
    net.predict([0, 1], engine)
    plan, runner = net._wiring.plan, net._wiring.cache[engine]
    net["X1", "Z1"].weight, net["X1", "Z2"].frozen = 1, True
    net.train(*XOR, ns.Backprop(1), epochs=1, engine=engine)
    assert net._wiring.plan is plan
    assert net._wiring.cache[engine] is runner


@pytest.mark.parametrize("engine", ["matrix", "compiled"])
def test_a_million_rows_are_predicted_in_chunks(engine):
    net, x = ns.Network.layered(2, 40, 1), np.zeros((10**6, 2))
    net.predict(x[:1], engine)
    tracemalloc.start()
    outputs = net.predict(x, engine)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * outputs.nbytes  # all the signals at once would take 86 times that


LEAKY = """
import neurosim as ns
print(ns.Network.from_matrices([[[1]]], activation="leaky_relu").predict([-1], "compiled"))
"""


def python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(
        command, capture_output=True, text=True, env=os.environ | environment, check=True
    )


def test_the_cache_is_announced_reused_and_never_stale():
    shutil.copytree(ROOT / "neurosim", "neurosim", ignore=shutil.ignore_patterns("__pycache__"))
    first, second = (python(LEAKY, NUMBA_CACHE_DIR="cache") for _ in range(2))
    assert ("compiling" in first.stderr, second.stderr, second.stdout) == (True, "", "[-0.01]\n")
    formulas = Path("neurosim/model/activations.py")
    formulas.write_text(formulas.read_text().replace("LEAK = 0.01", "LEAK = 0.5"))
    assert python(LEAKY, NUMBA_CACHE_DIR="cache").stdout == "[-0.5]\n"


def test_it_runs_where_no_cache_can_be_written():
    nowhere = "import numba.core.caching as c; c.CacheImpl._locator_classes.clear()\n"
    assert python(nowhere + LEAKY).stdout == "[-0.01]\n"


INTERRUPTED = """
import numpy as np, neurosim as ns
net, x = ns.Network.layered(20, 30, 1, seed=0), np.random.default_rng(1).random((500, 20))
net.train(x, x[:, 0], ns.Backprop(0.1), 1, engine="compiled")
try:
    print("ready", flush=True)
    net.train(x, x[:, 0], ns.Backprop(0.1), 10**9, engine="compiled")
except KeyboardInterrupt:
    print(np.allclose(net.predict(x, "compiled"), net.predict(x, "messages")))
"""


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_ctrl_c_stops_an_endless_run_and_leaves_a_consistent_network():
    code = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)" + INTERRUPTED
    with subprocess.Popen(
        [sys.executable, "-c", code], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.3)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[0] == "True\n"
        finally:
            process.kill()
