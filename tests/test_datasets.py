import numpy as np
import pytest

import neurosim as ns
from neurosim import datasets

CLOUDS = [datasets.blobs, datasets.circles, datasets.moons, datasets.spirals]


@pytest.mark.parametrize("make", CLOUDS)
def test_classes_are_even_seeded_and_can_be_learned(make):
    inputs, targets = make(200)
    assert (inputs.shape, targets.shape, targets.mean()) == ((200, 2), (200, 1), 0.5)
    assert np.array_equal(make(200)[0], inputs)
    assert not np.array_equal(make(200, seed=1)[0], inputs)
    assert set(make(bipolar=True)[1].ravel()) == {-1, 1}
    others, their_targets = make(200, seed=1)
    nearest = np.linalg.norm(others[:, None] - inputs, axis=2).argmin(axis=1)
    assert (targets[nearest] == their_targets).mean() > 0.97


def test_more_classes_have_a_target_each():
    assert datasets.spirals(30, classes=3)[1].sum(axis=0).tolist() == [10, 10, 10]


def test_gates_and_the_wave():
    inputs, targets = datasets.gate("nand", bipolar=True)
    assert targets.ravel().tolist() == [-1 if a == b == 1 else 1 for a, b in inputs]
    x, y = datasets.wave(noise=0)
    np.testing.assert_allclose(y, np.sin(np.pi * x))
    with pytest.raises(ns.InvalidValueError, match="xor"):
        datasets.gate("exor")
