import numpy as np
import pytest

import neurosim as ns
from tests.helpers import assert_close, everything

X = np.random.default_rng(0).normal(size=(40, 2))
T = np.where(X[:, 0] > 2 * X[:, 1], 1.0, 0.0)


@pytest.fixture
def frame():
    return pytest.importorskip("pandas").DataFrame(X, columns=["age", "size"])


def test_named_columns_are_remembered_and_taken_by_name(frame):
    net = ns.Network.layered(2, 1, seed=0)
    swapped = frame[["size", "age"]]
    history = net.train(frame, T, ns.Backprop(0.5), epochs=5, validation=(swapped, T))
    expected = net.predict(X)
    assert_close(history.validation_errors[-1], ((expected[:, 0] - T) ** 2).sum())
    net.save("net.json")
    for each in (net, ns.load("net.json"), ns.Network.from_networkx(net.to_networkx())):
        assert_close(each.predict(swapped.assign(other=0)), expected)
        assert_close(each.predict(swapped.iloc[0]), expected[0])
        assert_close(each.predict({"X2": X[0, 1], "X1": X[0, 0]}), expected[0])
        assert_close(ns.predict_table(each, swapped)["Y1"], expected[:, 0])
        with pytest.raises(ValueError, match="lack age, size; they have a, b"):
            each.predict(frame.set_axis(["a", "b"], axis=1))
    assert [neuron.name for neuron in net.inputs] == ["X1", "X2"]
    assert "spread" not in net.step(X[0], [1], ns.Backprop(1)).explain().text


def test_named_targets_are_remembered_and_taken_by_name(frame):
    net = ns.Network.layered(2, 2, activation="linear", seed=0)
    net.train(X, frame, ns.Backprop(0.01), epochs=1)
    twin = net.copy()
    net.train(X, frame, ns.Backprop(0.01), epochs=1)
    twin.train(X, frame[["size", "age"]], ns.Backprop(0.01), epochs=1)
    assert everything(net) == everything(twin)


def test_a_refused_run_remembers_no_names(frame):
    net = ns.Network.layered(2, 1)
    before = everything(net)
    with pytest.raises(ValueError, match="target 5"):
        net.train(frame, 5 * T, ns.Backprop(0.5))
    assert everything(net) == before


def test_masked_values_are_refused_and_sparse_matrices_are_read():
    sparse = pytest.importorskip("scipy.sparse")
    net = ns.Network.layered(2, 1)
    masked = np.ma.masked_greater(X, 1)
    for hidden in (masked, list(masked), {"X1": masked[:, 0], "X2": masked[:, 1]}):
        with pytest.raises(ValueError, match="masked array"):
            net.predict(hidden)
    with pytest.raises(ValueError, match="masked array"):
        ns.Network.from_matrices([masked], activation="tanh")
    for form in (np.ma.array, sparse.csr_matrix, sparse.coo_array, sparse.dok_array):
        assert_close(net.predict(form(X)), net.predict(X))
    with pytest.raises(ns.TooLargeError, match="sparse matrix"):
        net.predict(sparse.coo_array((10**6, 10**6)))
