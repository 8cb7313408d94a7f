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


def test_a_grid_search_on_dask_equals_a_serial_one():
    distributed = pytest.importorskip("distributed")
    x, y = load_iris(return_X_y=True)
    grid = {"hidden_layer_sizes": [(2,), (6,)], "rule": [ns.Adam(0.05), ns.Backprop(0.5)]}

    def search(**options):
        model = NetworkClassifier(epochs=20, random_state=0)
        return (
            GridSearchCV(model, grid, cv=3, scoring="neg_log_loss", **options).fit(x, y).cv_results_
        )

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
