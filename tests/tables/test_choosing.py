import numpy as np
import pandas as pd
import pytest

import neurosim as ns


def table(x, y):
    return pd.DataFrame(x).add_prefix("c").assign(y=y)


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def sine(random):
    x = random.uniform(0, 20, 300)
    return table(x, np.sin(x))


def test_a_noisy_line_gets_no_hidden_layer(random):
    x = random.normal(size=(100, 8))
    fit = ns.fit(table(x, x[:, 0] - x[:, 1] + random.normal(size=100)), "y", seed=0)
    assert not fit.net.hidden
    assert "set aside from the training rows: no hidden layer" in str(fit)


def test_a_sine_over_several_periods_is_learnt(sine):
    fit = ns.fit(sine, "y", seed=0)
    assert fit.scores["y"] < 0.2 * fit.baselines["y"]


def test_what_the_user_sets_is_kept(sine):
    rule = ns.Backprop(0.01)
    fit = ns.fit(sine, "y", epochs=7, rule=rule, activation="sigmoid", seed=0)
    assert (fit.history.epochs, fit.net.last_rule) == (7, rule)
    assert {neuron.activation.name for neuron in fit.net.hidden} <= {"sigmoid"}
    assert len(ns.fit(sine, "y", hidden=[3, 2], seed=0).net.hidden) == 5
    assert not ns.fit(sine, "y", hidden=0, seed=0).net.hidden


def test_trials_are_trained_with_the_users_own_clip(random):
    x = random.normal(size=100)
    fit = ns.fit(table(x, 2 * x), "y", rule=ns.Backprop(1e4), clip=1e-6, epochs=200, seed=0)
    assert "set aside from the training rows: no hidden layer" in str(fit)


def test_sizes_may_be_an_array_and_epochs_may_be_none_at_all(sine):
    fit = ns.fit(sine, "y", hidden=np.array([3, 2]), epochs=0)
    assert "a 1-3-2-1 network on 240 rows for 0 epochs of Adam" in str(fit)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"batch_size": 0}, "batch_size must be at least 1"),
        ({"hidden": 2.5}, "a hidden layer's size"),
        ({"ignore": 2.5}, "no column 2.5"),
        ({"targets": "y"}, "no option 'targets'"),
    ],
)
def test_a_bad_setting_is_named(sine, option, message):
    with pytest.raises(ns.NeurosimError, match=message):
        ns.fit(sine, "y", **option)


def test_a_target_that_is_called_categorical_holds_classes(random):
    counts = table(random.normal(size=200), random.poisson(10, 200))
    net = ns.fit(counts, "y", categorical="y", hidden=0, epochs=1).net
    assert [neuron.coding.label for neuron in net.outputs] == sorted(set(counts["y"]))


def are_classes(frame):
    coding = ns.fit(frame, "y", hidden=0, epochs=1, seed=0).net.outputs[0].coding
    return isinstance(coding, ns.Category)


def test_counts_are_numbers(random):
    pairs = np.array([(a, b) for a in range(10) for b in range(10)])
    x = random.normal(size=(500, 3))
    assert not are_classes(table(pairs, pairs.sum(axis=1)))
    assert not are_classes(table(x, random.poisson(np.exp(0.3 * x[:, 0]))))
    assert not are_classes(table(x, random.poisson(10, 500)))


@pytest.mark.parametrize("kinds", [3, 10, 30])
@pytest.mark.parametrize("skew", [0, 1])
def test_numbered_classes_are_classes(kinds, skew, random):
    shares = 1 / np.arange(1, kinds + 1) ** skew
    y = random.choice(kinds, 900, p=shares / shares.sum())
    assert are_classes(table(random.normal(3 * random.normal(size=(kinds, 6))[y]), y))
