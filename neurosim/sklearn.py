"""scikit-learn estimators. They scale their own data, and `network_` is the fitted `Network`."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from neurosim.formulas.activations import ActivationLike
from neurosim.formulas.rule import Rule
from neurosim.system import require
from neurosim.tables import design
from neurosim.tables.design import Variable
from neurosim.tables.fitting import default_rule
from neurosim.tables.table import column_names

base = require("sklearn.base", "scikit-learn")
validation = require("sklearn.utils.validation")
multiclass = require("sklearn.utils.multiclass")


class _Estimator(base.BaseEstimator):  # type: ignore[misc,name-defined]
    def __init__(
        self,
        hidden_layer_sizes: Any = (8,),
        activation: ActivationLike = "tanh",
        rule: Rule | None = None,
        epochs: int = 200,
        batch_size: int | str | None = 32,
        tolerance: float | None = None,
        engine: str = "auto",
        random_state: Any = None,
    ) -> None:
        self.hidden_layer_sizes, self.activation, self.rule = hidden_layer_sizes, activation, rule
        self.epochs, self.batch_size, self.tolerance = epochs, batch_size, tolerance
        self.engine, self.random_state = engine, random_state

    def _fit(self, X: NDArray[Any], targets: list[Variable]) -> Self:
        default = [f"X{n + 1}" for n in range(X.shape[1])]
        names = column_names(getattr(self, "feature_names_in_", default))
        inputs = [Variable(name, values) for name, values in zip(names, X.T, strict=True)]
        seed = int(validation.check_random_state(self.random_state).randint(2**31 - 1))
        hidden = np.atleast_1d(self.hidden_layer_sizes).tolist()
        rule = self.rule or default_rule(bool(targets[0].labels), len(X))
        net = design.build(inputs, targets, slice(None), hidden, self.activation, seed, rule)
        y = np.array([each.values for each in targets]).T
        batch = self.batch_size if rule.default_batch == 1 else None
        self.history_ = net.train(
            X,
            y,
            rule,
            self.epochs,
            self.tolerance,
            batch,
            shuffle=True,
            engine=self.engine,
            progress=False,
        )
        self.network_ = net
        return self

    def _predict(self, X: Any, decode: bool) -> NDArray[Any]:
        validation.check_is_fitted(self)
        X = validation.validate_data(self, X, reset=False, dtype=np.float64)
        return self.network_.predict(X, self.engine, decode=decode)


class NetworkClassifier(base.ClassifierMixin, _Estimator):  # type: ignore[misc,name-defined]
    """Softmax over the classes. `rule` is by default Adam on the cross-entropy."""

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validation.validate_data(self, X, y, dtype=np.float64)
        multiclass.check_classification_targets(y)
        self.classes_, places = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y has only one class, and a classifier needs two or more")
        labels = self.classes_.tolist()
        if not all(isinstance(label, int | float) for label in labels):
            labels = column_names(map(str, labels))
        return self._fit(X, [Variable("class", np.array(labels, dtype=object)[places], labels)])

    def predict_proba(self, X: Any) -> NDArray[Any]:
        return self._predict(X, decode=False)

    def predict(self, X: Any) -> Any:
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]


class NetworkRegressor(base.MultiOutputMixin, base.RegressorMixin, _Estimator):  # type: ignore[misc,name-defined]
    """Linear outputs, one or several. `rule` is by default Adam on the squared error."""

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validation.validate_data(
            self, X, y, dtype=np.float64, multi_output=True, y_numeric=True
        )
        columns = y.reshape(len(y), -1).astype(float).T
        return self._fit(X, [Variable(f"Y{n}", values) for n, values in enumerate(columns, 1)])

    def predict(self, X: Any) -> NDArray[Any]:
        outputs = self._predict(X, decode=True)
        return outputs[:, 0] if outputs.shape[1] == 1 else outputs
