"""`fit`'s defaults against scikit-learn's linear model and its MLP, on the same split.

Set NEUROSIM_TABLES to a folder that holds any of the public files in `FILES`, to add those.
"""

import os
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import neurosim as ns
from benchmarks import timing

SEEDS = range(5)
FILES = {  # each with its target, and any columns that are not inputs
    "abalone.csv": (9, []),
    "auto-mpg.data": (1, []),
    "breast-cancer-wisconsin.data": (11, []),
    "car.data": (7, []),
    "horse-colic.csv": (24, []),
    "penguins.csv": ("species", []),
    "prostate.data": ("lpsa", ["train"]),
    "seeds_dataset.txt": (8, []),
    "winequality-red.csv": ("quality", []),
}


def frame(x, y):
    return pd.DataFrame(x).add_prefix("c").assign(y=y), "y", []


def tables():
    random = np.random.default_rng(0)
    x = random.normal(size=(150, 12))
    yield "noisy and linear", frame(x, x[:, :4] @ [1, -0.7, 0.5, 0.3] + random.normal(size=150))
    yield "strongly non-linear", frame(*datasets.make_friedman1(1500, noise=0.5, random_state=0))
    x, y = datasets.make_classification(
        3000, 20, n_informative=12, n_classes=30, class_sep=2, random_state=0
    )
    yield "thirty classes", frame(x, y)
    x = random.uniform(0, 20, (300, 1))
    yield "sin x, from 0 to 20", frame(x, np.sin(x[:, 0]))
    x, y = ns.datasets.spirals(600)
    yield "two spirals", frame(x, y[:, 0])
    for name in ("iris", "wine", "diabetes", "digits"):
        yield name, frame(*getattr(datasets, f"load_{name}")(return_X_y=True))
    for name, (target, ignore) in FILES.items():
        path = Path(os.environ.get("NEUROSIM_TABLES", "."), name)
        if path.exists():
            yield name, (ns.read_table(path), target, ignore)


def column_of(table, coding):
    if isinstance(coding, ns.Scale):
        return table.numbers(coding.column)
    return np.where(table.missing(coding.column), "", table.words(coding.column))


def peers(data, fit, seed):
    """The linear model's score, the MLP's, and the MLP's time. They get our columns."""
    table = data if isinstance(data, ns.Table) else ns.Table.of_frame(data)
    codings = {neuron.coding.column: neuron.coding for neuron in fit.net.inputs}
    x = pd.DataFrame({name: column_of(table, coding) for name, coding in codings.items()})
    target = fit.net.outputs[0].coding
    y, are_classes = column_of(table, target), isinstance(target, ns.Category)
    test = fit.held_out
    train = np.setdiff1d(np.flatnonzero(~table.missing(target.column)), test)
    numeric = [name for name, coding in codings.items() if isinstance(coding, ns.Scale)]
    coded = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), numeric),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    ).fit(x.iloc[train])
    signals = coded.transform(x)
    mlp = (MLPClassifier if are_classes else MLPRegressor)(max_iter=1000, random_state=seed)
    scores = []
    for model in (LogisticRegression(max_iter=1000) if are_classes else Ridge(), mlp):
        start = time.perf_counter()
        if are_classes:
            scores.append(model.fit(signals[train], y[train]).score(signals[test], y[test]))
        else:
            model.fit(signals[train], (y[train] - target.center) / target.spread)
            misses = model.predict(signals[test]) * target.spread + target.center - y[test]
            scores.append(np.sqrt(np.mean(misses**2)))
    return *scores, time.perf_counter() - start


def compare(data, target, ignore):
    ns.fit(data, target, ignore=ignore, seed=0)  # which leaves compiling out
    results = []
    for seed in SEEDS:
        time.sleep(0.15)  # until the peers' idle threads stop spinning
        start = time.perf_counter()
        fit = ns.fit(data, target, ignore=ignore, seed=seed)
        seconds = time.perf_counter() - start
        with warnings.catch_warnings(action="ignore"):
            results.append([*fit.scores.values(), seconds, *peers(data, fit, seed)])
    return isinstance(fit.net.outputs[0].coding, ns.Category), *np.mean(results, axis=0)


def against_scikit_learn():
    rows, points, shares = [], [], []
    for name, given in tables():
        are_classes, ours, seconds, linear, mlp, theirs = compare(*given)
        if are_classes:
            points.append(100 * (ours - max(linear, mlp)))
            figures = [
                *(f"{each:.1%}" for each in (ours, linear, mlp)),
                f"{points[-1]:+.1f} points",
            ]
        else:
            shares.append(1 - ours / min(linear, mlp))
            figures = [*map(timing.figure, (ours, linear, mlp)), f"{shares[-1]:+.0%}"]
        rows.append([name, *figures, f"{seconds:.2f} s", f"{theirs / seconds:.1f}x"])
    rows.append(
        ["On average", "", "", "", f"{np.mean(points):+.1f} points, {np.mean(shares):+.0%}", "", ""]
    )
    header = [
        "Table",
        "neurosim",
        "Linear",
        "MLP",
        "Lead over the better",
        "Time",
        "Speed over the MLP",
    ]
    return timing.table(header, rows)
