import numpy as np
import pytest

pytest.importorskip("sklearn")

import joblib
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks

import neurosim as ns
from neurosim.sklearn import NetworkClassifier, NetworkRegressor


@parametrize_with_checks([NetworkClassifier(epochs=30), NetworkRegressor(epochs=30)])
def test_the_estimator_checks(estimator, check):
    check(estimator)


def test_the_fitted_network_gives_the_estimators_answers():
    x, y = load_iris(return_X_y=True)
    y = np.array(["a", "b", "c"])[y]
    model = NetworkClassifier(random_state=0).fit(x, y)
    assert model.score(x, y) > 0.95
    assert model.network_.predict(x)[:, 0].tolist() == model.predict(x).tolist()


def test_partial_fit_learns_from_a_stream():
    x, y = load_iris(return_X_y=True)
    classifier, regressor = NetworkClassifier(random_state=0), NetworkRegressor(random_state=0)
    with pytest.raises(ValueError, match="classes must be given"):
        classifier.partial_fit(x, y)
    for n in range(300):
        classifier.partial_fit(x[n % 5 :: 5], y[n % 5 :: 5], classes=[0, 1, 2])
        regressor.partial_fit(x[n % 5 :: 5], y[n % 5 :: 5])
    assert min(classifier.score(x, y), regressor.score(x, y)) > 0.93
    with pytest.raises(ValueError, match="7, which is not among the classes"):
        classifier.partial_fit(x[:1], [7])


def test_several_labels_at_once():
    x = np.random.default_rng(0).normal(size=(200, 3))
    model = NetworkClassifier(random_state=0).fit(x, x > 0)
    assert model.predict([[1, 1, -1], [-1, -1, -1]]).tolist() == [[1, 1, 0], [0, 0, 0]]
    assert model.predict_proba(x).shape == (200, 3)


def test_a_perceptron_has_no_probabilities_and_its_largest_net_input_wins():
    x, y = load_iris(return_X_y=True)
    model = NetworkClassifier((), rule=ns.Perceptron(), epochs=5, random_state=0).fit(x, y)
    (weights,), (biases,) = model.network_.to_matrices()
    net_inputs = (x - x.mean(axis=0)) / x.std(axis=0) @ weights.T + biases
    assert model.predict(x).tolist() == net_inputs.argmax(axis=1).tolist()
    assert not hasattr(model, "predict_proba")


def test_a_grid_search_on_dask_equals_a_serial_one():
    distributed = pytest.importorskip("distributed")
    x, y = load_iris(return_X_y=True)
    grid = {"hidden_layer_sizes": [(2,), (6,)], "rule": [ns.Adam(0.05), ns.Backprop(0.5)]}

    def search(**options):
        model = NetworkClassifier(epochs=20, random_state=0)
        searched = GridSearchCV(model, grid, cv=3, scoring="neg_log_loss", **options).fit(x, y)
        return searched.cv_results_

    local = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "n_workers": 2,
        "threads_per_worker": 1,
    }
    with distributed.LocalCluster(**local) as cluster, distributed.Client(cluster) as client:
        with distributed.get_task_stream(client) as stream, joblib.parallel_config(backend="dask"):
            spread = search(n_jobs=-1)
        assert stream.data
    assert spread["mean_test_score"].tolist() == search()["mean_test_score"].tolist()
