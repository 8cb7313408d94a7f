import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import neurosim as ns
from tests.helpers import everything, write_table

INDEXES = {
    "from 0": lambda n: n,
    "from 1001": lambda n: n + 1001,
    "downwards": lambda n: 900 - n,
    "as words": lambda n: [f"r{each}" for each in n],
}
NAMES = ["", "id", "Unnamed: 0", "X", "n", "obs", "Lfd", "patient", "V1"]


def inputs_of(fit):
    return list(dict.fromkeys(neuron.coding.column for neuron in fit.net.inputs))


@given(st.data())
def test_pure_noise_scores_at_chance_however_it_is_sorted_filtered_or_indexed(data):
    def choice(*options):
        return data.draw(st.sampled_from(options))

    random, rows = np.random.default_rng(data.draw(st.integers(0, 999))), 500
    frame = pd.DataFrame(random.normal(size=(rows, 2)), columns=["p", "q"])
    frame["site"] = random.choice(list("ab"), rows)
    words, codes = random.choice(["fir", "oak"], rows), random.integers(0, 3, rows)
    frame["y"] = choice(words, codes, random.normal(size=rows), random.integers(0, 90, rows))
    frame = frame.sort_values(choice(["y"], ["site", "y"], ["p"]), ascending=choice(True, False))
    index = INDEXES[choice(*INDEXES)](np.arange(rows))
    frame.insert(choice(0, 2), choice(*NAMES), index)
    frame = frame[random.random(rows) < choice(1, 0.9, 0.5)]
    frame = frame.sample(frac=1, random_state=0) if choice(False, True) else frame
    has_header = choice(True, False)
    frame.to_csv("noise.csv", index=False, header=has_header)

    fit = ns.fit(ns.read_table("noise.csv", header=has_header), 5, seed=0)
    (score,), (baseline,) = fit.scores.values(), fit.baselines.values()
    if isinstance(fit.net.outputs[0].coding, ns.Category):
        assert score < baseline + 3.5 * 0.5 / np.sqrt(len(fit.held_out))
    else:
        assert score > 0.9 * baseline


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("x", lambda n: n**2),
        ("layers", lambda n: n**2),
        ("layers", lambda n: n + 5 * np.sin(n**2)),
        ("year", lambda n: np.cumsum(np.sin(n**2) ** 2)),
        ("hours studied", lambda n: np.where(n > 20, "pass", "fail")),
    ],
)
def test_a_measurement_that_counts_upwards_is_kept(name, target):
    n = np.arange(1, 41)
    frame = pd.DataFrame({name: n, "group": ["a", "b"] * 20, "y": target(n)})
    assert inputs_of(ns.fit(frame, "y", hidden=0, epochs=1)) == [name, "group"]


def test_a_table_that_is_sorted_by_a_measurement_keeps_it():
    income = np.sort(np.random.default_rng(0).choice(90_000, 60, replace=False))
    frame = pd.DataFrame({"income": income, "p": np.sin(income), "y": income > 50_000})
    assert inputs_of(ns.fit(frame, "y", hidden=0, epochs=1)) == ["income", "p"]


def test_codes_and_row_labels_are_left_out_and_named():
    codes = [f"ZX {7919 * n}" if n % 4 == 0 else str(7919 * n) for n in range(30)]
    fit = ns.fit(pd.DataFrame({"booking": codes, "p": [1, 2] * 15, "y": ["a", "b"] * 15}), "y")
    assert "Left out booking: it looks like an identifier" in str(fit)
    xor = [["r1", *"000"], ["r2", *"011"], ["r3", *"101"], ["r4", *"110"]]
    assert inputs_of(ns.fit(write_table(xor), 4, seed=0)) == ["column 2", "column 3"]


@pytest.mark.parametrize("copy", [lambda y: y.map({0: "no", 1: "yes"}), lambda y: y + y.index / 99])
def test_a_column_that_alone_gives_the_answer_is_named(copy):
    frame = pd.DataFrame({"p": np.sin(np.arange(40) ** 2), "y": [0, 1] * 20})
    assert "alias alone gives the answer" in str(ns.fit(frame.assign(alias=copy(frame.y)), "y"))
    assert "alone gives" not in str(ns.fit(frame.assign(q=frame.p**2), "y", seed=0))


def test_copies_of_a_row_are_never_on_both_sides():
    once = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 3)), columns=list("pqy"))
    fit = ns.fit(pd.concat([once] * 3), "y", seed=0)
    assert set(fit.held_out) == {(row + 100) % 300 for row in fit.held_out} != set()
    assert fit.scores["y"] > 0.9 * fit.baselines["y"]
    few_values = (once > 0).astype(int)
    assert "Copies" not in str(ns.fit(few_values, "y", hidden=0, epochs=1, seed=0))


def test_a_column_that_is_filled_only_where_the_target_is_not_is_left_out():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2)), columns=["p", "y"])
    frame.loc[:9, "y"] = np.nan
    frame.loc[:9, "n"] = range(10)
    assert inputs_of(ns.fit(frame, "y", hidden=0, epochs=1)) == ["p"]


def test_nothing_that_is_chosen_or_fitted_sees_a_held_out_row():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 3)), columns=list("pqy"))
    frame.loc[::7, "p"] = np.nan
    fit = ns.fit(frame, "y", seed=0)
    frame.iloc[fit.held_out] *= -50
    assert everything(ns.fit(frame, "y", seed=0).net) == everything(fit.net)
