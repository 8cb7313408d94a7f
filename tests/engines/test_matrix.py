"""What only the matrix engine has: work that is cut up to bound its memory."""

import numpy as np

import neurosim as ns
from neurosim.engines import matrix
from tests.helpers import assert_close, numbers, wired


def assert_agrees_with_the_message_engine(net, rows):
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, len(net.inputs)))
    t = random.uniform(size=(rows, len(net.outputs)))
    other = net.copy()
    found = net.train(x, t, ns.Backprop(0.1), epochs=1, batch_size="all", engine="matrix")
    expected = other.train(x, t, ns.Backprop(0.1), epochs=1, batch_size="all", engine="messages")
    assert_close(found.errors, expected.errors)
    assert_close(numbers(net), numbers(other))
    assert_close(net.predict(x, "matrix"), other.predict(x, "messages"))


def test_a_long_table_is_taken_some_rows_at_a_time(monkeypatch):
    monkeypatch.setattr(matrix, "CELLS", 1)
    net = ns.Network.layered(2, 3, 2, seed=0)
    assert_agrees_with_the_message_engine(net, rows=2 * matrix.FEWEST_ROWS + 5)


def test_a_large_generation_with_few_connections_is_split_into_blocks():
    net = wired(*((f"x{n}", f"y{n}", n / 100) for n in range(201)))
    assert len(matrix.blocks_of(net.snapshot().plan)) > 1
    assert_agrees_with_the_message_engine(net, rows=2)
