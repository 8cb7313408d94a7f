import numpy as np
import pandas as pd
import pytest
from sklearn import decomposition, ensemble, linear_model, neural_network, preprocessing
from sklearn.pipeline import make_pipeline

import neurosim as ns
from tests.helpers import assert_close

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

X = pd.DataFrame(
    np.random.default_rng(0).normal(50, 9, (30, 3)), columns=["Y1", "mass (g)", "wren"]
)
SCALERS = [
    [],
    [preprocessing.StandardScaler()],
    [preprocessing.StandardScaler(with_mean=False), preprocessing.MinMaxScaler((-1, 2))],
    [preprocessing.RobustScaler(), "passthrough", preprocessing.MaxAbsScaler()],
]


@pytest.mark.parametrize("scalers", SCALERS)
@pytest.mark.parametrize("classes", [["Z1", "wren", "owl"], ["no", "yes"], [3, 5, 7]])
@pytest.mark.parametrize(
    "model",
    [
        neural_network.MLPClassifier((4, 3), "tanh", max_iter=3, random_state=0),
        linear_model.LogisticRegression(),
        linear_model.Perceptron(),
    ],
)
def test_a_classifier_gives_its_own_answers_and_keeps_its_names(scalers, classes, model):
    pipeline = make_pipeline(*scalers, model).fit(X, np.resize(classes, 30))
    net = ns.Network.from_sklearn(pipeline)
    outputs = pipeline.classes_[-len(net.outputs) :]
    if hasattr(model, "predict_proba"):
        expected = pipeline.predict_proba(X)[:, -len(outputs) :]
    else:
        expected = pipeline.predict(X)[:, None] == outputs
    assert_close(net.predict(X[X.columns[::-1]]), expected, 1e-9)
    assert [n.name for n in net.inputs] == list(X.columns)
    assert all(str(c) in (n.label or n.name) for c, n in zip(outputs, net.outputs, strict=True))


@pytest.mark.parametrize("targets", [1, 2])
@pytest.mark.parametrize(
    "model",
    [
        *(
            neural_network.MLPRegressor(activation=a, max_iter=3)
            for a in ("identity", "logistic", "relu")
        ),
        linear_model.LinearRegression(fit_intercept=False),
        linear_model.Ridge(),
    ],
)
def test_a_regressor_gives_its_own_answers(targets, model):
    x = X.to_numpy()
    t = x[:, :targets].squeeze() ** 2
    pipeline = make_pipeline(preprocessing.StandardScaler(), model).fit(x, t)
    net = ns.Network.from_sklearn(pipeline)
    assert_close(net.predict(x), pipeline.predict(x).reshape(30, -1), 1e-9)


def test_a_perceptron_on_its_threshold_answers_as_scikit_learn_does():
    model = linear_model.Perceptron().fit([[0], [1]], [0, 1])
    model.coef_[:], model.intercept_[:] = 1, -1
    assert ns.Network.from_sklearn(model).predict([1]) == model.predict([[1]]) == 0


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([decomposition.PCA(), linear_model.Ridge()], "PCA"),
        ([preprocessing.MinMaxScaler(clip=True), linear_model.Ridge()], "clip=True"),
        ([ensemble.RandomForestRegressor(2)], "RandomForestRegressor"),
        ([linear_model.PoissonRegressor()], "would differ"),
    ],
)
def test_what_cannot_be_converted_is_refused_by_name(steps, message):
    with pytest.raises(ns.InvalidValueError, match=message):
        ns.Network.from_sklearn(make_pipeline(*steps).fit(X, X["wren"] / 50))


def test_a_model_that_has_not_been_fitted_is_refused():
    with pytest.raises(ns.InvalidValueError, match="fitted"):
        ns.Network.from_sklearn(linear_model.Ridge())
