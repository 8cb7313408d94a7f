"""Reading never changes a network."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import neurosim as ns
from tests.helpers import everything, numbers

ROWS = np.random.default_rng(0).normal(size=(8, 30))


@pytest.fixture(autouse=True)
def restless_threads():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(interval)


def all_that_is_read(net, n, engine):
    net.save(f"{n}.json")
    return [
        [net.predict(ROWS[n], engine).tolist() for _ in range(10)],
        net.predict(np.tile(ROWS, (5, 1)), engine).tolist(),
        net.gradients(ROWS[n], [1, 0], engine=engine),
        [each.tolist() for part in net.to_matrices() for each in part],
        net.draw().svg,
        numbers(net.copy()),
        Path(f"{n}.json").read_text(),
    ]


@pytest.mark.parametrize("first", ["predict", "save"])
def test_threads_get_the_single_threaded_answers_from_the_first_call_on(engine, first):
    ns.Network.layered(30, 12, 2, seed=0).save("net.json")
    alone, shared = ns.load("net.json"), ns.load("net.json")
    start = threading.Barrier(8)

    def read(n):
        start.wait()
        if first == "predict":
            assert shared.predict(ROWS[n], engine).tolist() == expected[n][0][0]
        return all_that_is_read(shared, n, engine)

    expected = [all_that_is_read(alone, n, engine) for n in range(8)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(read, range(8))) == expected
    assert everything(shared) == everything(ns.load("net.json"))
    assert {neuron.output for neuron in shared.neurons} == {None}


def test_a_reader_sees_whole_epochs_while_another_thread_trains(engine):
    net = ns.Network.layered(30, 4, 2, seed=0)
    twin = net.copy()
    lesson = ROWS, np.ones((8, 2)), ns.Backprop(0.1)
    epochs = {net.predict(ROWS[0], engine).tobytes()}

    def note(history):
        epochs.add(twin.predict(ROWS[0], engine).tobytes())

    twin.train(*lesson, epochs=40, engine=engine, callback=note)
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(net.train, *lesson, epochs=40, engine=engine, callback=lambda _: None)
        while not run.done():
            assert net.predict(ROWS[0], engine).tobytes() in epochs
    assert everything(net) == everything(twin)
