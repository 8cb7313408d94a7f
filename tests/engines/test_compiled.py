"""What only the compiled engine has. The shared suite covers what it computes."""

import ctypes
import gc
import math
import mmap
import multiprocessing
import os
import platform
import signal
import subprocess
import sys
import threading
import tracemalloc
import weakref
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import llvmlite.binding as llvm
import numpy as np
import pytest

import neurosim as ns
from neurosim.engines.compiled import compiler, predictor, sequence_engine, team
from neurosim.engines.compiled import engine as compiled
from tests.formulas.test_own import Odd
from tests.helpers import XOR, assert_close, elman, numbers, wired

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX")


def wide():
    random = np.random.default_rng(1)
    net = ns.Network.layered(9, 210, 170, 3, activation="tanh", init="xavier", seed=0)
    return net, random.normal(size=(150, 9)), random.uniform(-1, 1, (150, 3))


def results(engine="compiled", batch_size=1, **settings):
    net, x, t = wide()
    settings = {"epochs": 2, "batch_size": batch_size, "engine": engine, **settings}
    errors = net.train(x, t, ns.Backprop(0.01), **settings).errors
    return [*errors, *numbers(net).values(), *net.predict(x, engine).ravel()]


@pytest.mark.parametrize("batch_size", [1, 70])
@pytest.mark.parametrize("stops_early", [False, True])
def test_any_number_of_threads_gives_the_same_bits(batch_size, stops_early, monkeypatch):
    settings = {}
    if stops_early:
        third_error = results("matrix", batch_size, epochs=3)[2]
        settings = {"epochs": 9, "tolerance": third_error * 1.0001}
    monkeypatch.setattr(team, "WORTH_A_THREAD", 1)
    found = []
    for threads in (1, 2, 3, 7):
        monkeypatch.setattr(team, "allowed", lambda threads=threads: threads)
        found.append(results("compiled", batch_size, **settings))
    assert found[0] == found[1] == found[2] == found[3]
    assert_close(found[0], results("matrix", batch_size, **settings))


def test_the_number_of_threads_follows_the_usual_limits(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 2, 5}, raising=False)
    for asked, expected in (("", 3), ("1", 1), ("2,1", 2), ("64", 3), ("0", 3), ("many", 3)):
        monkeypatch.setenv("OMP_NUM_THREADS", asked)
        assert team.size(10**12) == expected


def test_no_thread_outlives_its_call():
    results()
    before = set(threading.enumerate())
    results(epochs=20)
    assert set(threading.enumerate()) <= before


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_another_process_gives_the_same_bits(method):
    net, x, t = wide()
    lesson = x, t, ns.Backprop(0.01, momentum=0.5), 20
    net.copy().train(x, t, ns.Backprop(0.01), 20)  # so that a fork starts with a used compiler
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        theirs = pool.submit(net.copy().train, *lesson).result(timeout=120)
    assert (theirs.engine, theirs.errors) == ("compiled", net.train(*lesson).errors)


def test_work_too_long_for_one_call_comes_in_parts(monkeypatch):
    monkeypatch.setattr(compiled, "LONGEST_CALL", 1)
    monkeypatch.setattr(predictor, "LONGEST_CALL", 1)
    assert_close(results("compiled", "all"), results("matrix", "all"))


def recurrent(size):
    net = elman(size, size, 2)
    for neuron in net.outputs:
        neuron.activation = "sigmoid"
    net.initialize("xavier")
    return net


def pooled(channels):
    net = ns.Network(seed=0)
    grid = ns.layers.conv2d(
        net, ns.layers.inputs(net, 6, 6), 3, channels=channels, activation="tanh"
    )
    outputs = [net.add_output(activation="radial", combine="distance") for _ in range(2)]
    net.connect_all(ns.layers.pool(net, grid), outputs)
    return net


def convolutions(channels):
    net = ns.Network(seed=0)
    grid = ns.layers.inputs(net, 6, 6)
    for padding in (1, 0):
        grid = ns.layers.conv2d(net, grid, 3, channels=channels, padding=padding, activation="tanh")
    net.connect_all(grid, [net.add_output(), net.add_output()])
    net.initialize("xavier")
    return net


@pytest.mark.parametrize("batch_size", [1, 20])
def test_threads_never_add_to_the_same_tied_sums(batch_size, monkeypatch):
    monkeypatch.setattr(team, "WORTH_A_THREAD", 1)
    random = np.random.default_rng(0)
    x, t = random.normal(size=(40, 36)), random.uniform(size=(40, 2))
    found = []
    for threads in (1, 2, 5):
        monkeypatch.setattr(team, "allowed", lambda threads=threads: threads)
        history = convolutions(16).train(x, t, ns.Backprop(0.01), 3, batch_size=batch_size)
        found.append(history.errors)
    assert found[0] == found[1] == found[2]


def shapes():
    """Every remainder of the vector width in every layer: dense, with gaps, sparse, tied and
    recurrent."""
    random = np.random.default_rng(0)
    for n in range(1, 18):
        last = "softmax" if n % 3 == 0 else "sigmoid"
        net = ns.Network.layered(n, 3 * n, 18 - n, n + 1, output_activation=last, seed=n)
        density = (1, 0.8, 0.1, 1)[n % 4]
        for connection in net.connections:
            if random.random() > density:
                net.remove(connection)
        net.connect("X1", net.outputs[-1 - n % 2])
        rows = 31 + n
        yield net, random.normal(size=(rows, n)), random.uniform(size=(rows, n + 1))
    for n in (1, 3, 8, 17):
        yield pooled(n), random.normal(size=(9, 36)), random.uniform(size=(9, 2))
        gated = ns.classics.lstm(2, n, 2, output_activation="sigmoid", seed=0)
        yield gated, random.normal(size=(4, 5, 2)), random.uniform(size=(4, 5, 2))
        yield convolutions(n), random.normal(size=(9, 36)), random.uniform(size=(9, 2))
        yield recurrent(n), random.normal(size=(4, 37, n)), random.uniform(size=(4, 37, 2))


def assert_every_shape_is_right(rules):
    for net, x, t in shapes():
        other = net.copy()
        for each, engine in ((net, "compiled"), (other, "matrix")):
            for rule in rules:
                for batch_size in (1, len(x) - 2):
                    each.train(x, t, rule, 1, batch_size=batch_size, engine=engine)
        assert_close(numbers(net), numbers(other))
        for rows in (x[:1], x[:7], x):
            assert_close(net.predict(rows, "compiled"), other.predict(rows, "matrix"))


class Guarded:
    """A copy of an array between two pages that may not be touched. It lies against one of them,
    and guard values fill the room that is left before the other."""

    def __init__(self, array, at_the_end):
        self.array = array
        page = mmap.PAGESIZE
        size = (array.nbytes // page + 1) * page
        memory = np.frombuffer(mmap.mmap(-1, size + 2 * page), np.uint8)
        for start in (0, page + size):
            address = ctypes.c_void_p(memory.ctypes.data + start)
            assert ctypes.CDLL(None).mprotect(address, ctypes.c_size_t(page), 0) == 0
        room = memory[page:-page]
        room[:] = 0xFF  # as floats, NaN
        start = size - array.nbytes if at_the_end else 0
        self.guards = room[:start] if at_the_end else room[array.nbytes :]
        self.copy = room[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
        self.copy[...] = array

    def check_and_copy_back(self):
        assert (self.guards == 0xFF).all()
        if self.array.tobytes() != self.copy.tobytes():
            self.array[...] = self.copy


PROCESSORS = {"this": compiler.this_processor()}
if platform.machine() in ("x86_64", "AMD64"):
    PROCESSORS["no extensions"] = PROCESSORS["this"]._replace(name="x86-64", features="")
    if "+avx2" in PROCESSORS["this"].features:
        PROCESSORS["avx2"] = PROCESSORS["this"]._replace(name="haswell", features="")


@posix
@pytest.mark.parametrize("processor", PROCESSORS)
@pytest.mark.parametrize("at_the_end", [True, False])
def test_each_processor_is_right_and_keeps_within_its_arrays(processor, at_the_end, monkeypatch):
    def run(real, kernel, arguments, more):
        guarded = []

        def guard(value):
            if isinstance(value, np.ndarray):
                guarded.append(Guarded(value, at_the_end))
                return guarded[-1].copy
            return type(value)(*map(guard, value)) if isinstance(value, tuple) else value

        counters = real(kernel, tuple(map(guard, arguments)), more)
        for each in guarded:
            each.check_and_copy_back()
        return counters

    monkeypatch.setattr(team, "run", partial(run, team.run))
    monkeypatch.setattr(sequence_engine, "call", partial(run, sequence_engine.call))
    monkeypatch.setattr(compiler, "this_processor", lambda: PROCESSORS[processor])
    assert_every_shape_is_right([ns.Backprop(0.1), ns.Backprop(0.1, 0.5, 0.01), Odd()])


def test_every_kernel_compiles_for_arm(monkeypatch):
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    arm = compiler.Processor("aarch64-unknown-linux-gnu", "generic", "+neon")
    kernels = set()
    assembly = []

    def also_for_arm(kernel, choices, examples, lanes, source=compiler.source):
        text = source(kernel, choices, examples, lanes)
        machine = compiler.target_machine(arm)
        with compiler.optimised(text, machine, llvm.create_context()) as module:
            assembly.append(machine.emit_assembly(module))
        kernels.add(kernel)
        return text

    four_lanes = PROCESSORS["this"]._replace(name="generic", features="")
    monkeypatch.setattr(compiler, "this_processor", lambda: four_lanes)
    monkeypatch.setattr(compiler, "source", also_for_arm)
    assert_every_shape_is_right([ns.Backprop(0.1, momentum=0.5)])
    assert len(kernels) == 8
    assert "fmla\tv" in "".join(assembly)  # a multiply and add, on vectors


@pytest.fixture
def compiles(monkeypatch):
    made = []

    def counted(*arguments, real=compiler.Compiled):
        code = real(*arguments)
        made.append(weakref.ref(code))
        return code

    monkeypatch.setattr(compiler, "Compiled", counted)
    monkeypatch.setattr(compiler, "_kept", {})
    return made


def test_what_has_not_changed_is_not_compiled_again(compiles):
    leaky = ns.activations.leaky_relu
    ns.Network.layered(2, 3, 1, activation=leaky(0.1)).train(*XOR, ns.Backprop(0.1), 1)
    first = len(compiles)
    net = ns.Network.layered(2, 70, 9, 1, activation=leaky(0.3), seed=0)
    for rate in (0.001, 0.002):
        net.connect_all(net.inputs, net.add_hidden(activation=leaky(rate)), frozen=True)
        net.train(*XOR, ns.Backprop(rate), 1)
    assert len(compiles) == first
    net["Z1"].activation = "tanh"
    net.train(*XOR, ns.Backprop(0.001), 1)
    assert len(compiles) == first + 1


def test_machine_code_is_freed_unless_a_network_uses_it(compiles, monkeypatch):
    monkeypatch.setattr(compiler, "MOST_KEPT", 5)
    kept = wired(("x", "y", 1), activation="tanh")
    kept.predict([1])
    for n in range(30):
        activation = ns.Activation("mine", lambda net, n=n: net + n)
        assert wired(("x", "y", 1), activation=activation).predict([1]) == [1 + n]
    gc.collect()
    assert sum(code() is not None for code in compiles) <= 7
    assert_close(kept.predict([1]), [math.tanh(1)])


def test_auto_compiles_for_all_but_a_single_step(compiles):
    net = ns.Network.layered(2, 4, 1, seed=0)
    net.step([0, 1], [1], ns.Backprop(1)).explain()
    net.gradients([0, 1], [1])
    net.train_table(*XOR, ns.Backprop(1), 1, about="Y1")
    assert compiles == []
    assert net.train(*XOR, ns.Backprop(1), epochs=1).engine == "compiled"


@pytest.mark.parametrize("engine", ["matrix", "compiled"])
def test_a_million_rows_are_predicted_in_chunks(engine):
    net = ns.Network.layered(2, 40, 1)
    x = np.zeros((10**6, 2))
    net.predict(x[:100], engine)
    tracemalloc.start()
    outputs = net.predict(x, engine)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * outputs.nbytes  # all the signals at once would take 86 times that


INTERRUPTED = """
import signal, numpy as np, neurosim as ns
signal.signal(signal.SIGINT, signal.default_int_handler)
net, x = ns.Network.layered(20, 30, 1, seed=0), np.random.default_rng(1).random((500, 20))
try:
    print("ready", flush=True)
    net.train(x, x[:, 0], ns.Adam(), 10**9)
except KeyboardInterrupt:
    print(net.train(x, x[:, 0], ns.Adam(), 1).engine)
    print(np.allclose(net.predict(x, "compiled"), net.predict(x, "messages")))
"""


@posix
@pytest.mark.parametrize("wait", [0.02, 0.12, 1.5], ids=["importing", "compiling", "running"])
def test_ctrl_c_stops_an_endless_run_and_the_next_call_works(wait):
    command = [sys.executable, "-c", INTERRUPTED]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(wait)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[0] == "compiled\nTrue\n"
        finally:
            process.kill()
