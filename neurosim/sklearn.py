"""scikit-learn estimators. They scale their own data, and `network_` is the fitted `Network`."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from neurosim.arrays import Floats
from neurosim.formulas.activations import ActivationLike
from neurosim.formulas.rule import Rule
from neurosim.formulas.rules import Perceptron
from neurosim.model.coding import Category, Coding, Label, Scale
from neurosim.system import require
from neurosim.tables import building
from neurosim.tables.table import column_names
from neurosim.tables.variables import Variable

base = require("sklearn.base", "scikit-learn")
validation = require("sklearn.utils.validation")
multiclass = require("sklearn.utils.multiclass")
available_if = require("sklearn.utils.metaestimators").available_if


def _scales(names: list[str], values: Floats) -> list[Coding]:
    rows = np.arange(len(values))
    columns = (Variable(name, column) for name, column in zip(names, values.T, strict=True))
    return [coding for column in columns for coding in column.codings(rows, fills_gaps=False)]


def _numbered(letter: str, count: int) -> list[str]:
    return [f"{letter}{n + 1}" for n in range(count)]


class _Estimator(base.BaseEstimator):  # type: ignore[misc,name-defined]
    def __init__(
        self,
        hidden_layer_sizes: int | Sequence[int] = (8,),
        activation: ActivationLike = "tanh",
        rule: Rule | None = None,
        epochs: int = 200,
        batch_size: int | str | None = 32,
        tolerance: float | None = None,
        engine: str = "auto",
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.rule = rule
        self.epochs = epochs
        self.batch_size = batch_size
        self.tolerance = tolerance
        self.engine = engine
        self.random_state = random_state

    def _rule(self, rows: int) -> Rule:
        return self.rule or building.default_rule(base.is_classifier(self), rows)

    def _build(self, X: Floats, targets: list[Coding], outputs: list[str]) -> None:
        names = column_names(getattr(self, "feature_names_in_", _numbered("X", X.shape[1])))
        seed = int(validation.check_random_state(self.random_state).randint(2**31 - 1))
        shape = building.Shape(np.atleast_1d(self.hidden_layer_sizes).tolist(), self.activation)
        self.network_ = building.build(_scales(names, X), targets, shape, outputs, seed)
        self.rows_seen_ = 0

    def _train(self, X: Floats, y: NDArray[Any], epochs: int) -> Self:
        self.rows_seen_ += len(X)
        rule = self._rule(self.rows_seen_)
        self.history_ = self.network_.train(
            X,
            y.reshape(len(y), -1),
            rule,
            epochs=epochs,
            tolerance=self.tolerance,
            batch_size=self.batch_size if rule.default_batch == 1 else None,
            shuffle=True,
            engine=self.engine,
            progress=False,
        )
        return self

    def _checked(self, X: Any, y: Any, is_first: bool, **options: bool) -> Any:
        return validation.validate_data(self, X, y, reset=is_first, dtype=np.float64, **options)

    def _predict(self, X: Any, decode: bool) -> NDArray[Any]:
        validation.check_is_fitted(self)
        X = validation.validate_data(self, X, reset=False, dtype=np.float64)
        return self.network_.predict(X, self.engine, decode=decode)


class NetworkClassifier(base.ClassifierMixin, _Estimator):  # type: ignore[misc,name-defined]
    """Softmax over the classes. `rule` is by default Adam on the cross-entropy.

    For several labels at once, y has a column of 0s and 1s for each, and each gets a sigmoid.
    With `Perceptron` as its rule, the largest net input wins, and there is no `predict_proba`.

    Args:
        hidden_layer_sizes: The size of each hidden layer.
        activation: Of the hidden neurons.
        rule: The learning rule.
        epochs, batch_size, tolerance, engine: As in `Network.train`.
        random_state: Of the weights and the shuffling.

    Attributes:
        network_: The fitted `Network`.
        history_: The `History` of the last call of `fit` or `partial_fit`.
        rows_seen_: How many rows it has been given. The default rule's decay goes by that.
        classes_: The classes, in the order of the outputs.
        multi_label_: Whether it gives several labels at once.
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """Train a new network for `epochs`."""
        X, y = self._classes_checked(X, y, is_first=True)
        self._start(X, y, classes=y)
        return self._train(X, self._targets(y), self.epochs)

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Train on for one epoch. The first call must give all the `classes`, and its rows decide
        the scaling."""
        is_first = not hasattr(self, "network_")
        X, y = self._classes_checked(X, y, is_first)
        if is_first and classes is None and y.ndim == 1:
            raise ValueError("classes must be given in the first call of partial_fit")
        if is_first:
            self._start(X, y, classes)
        elif classes is not None and y.ndim == 1 and set(classes) != set(self.classes_):
            raise ValueError(f"classes must stay {self.classes_.tolist()}, as in the first call")
        return self._train(X, self._targets(y), epochs=1)

    def _classes_checked(self, X: Any, y: Any, is_first: bool) -> tuple[Floats, NDArray[Any]]:
        X, y = self._checked(X, y, is_first, multi_output=True)
        y = y.toarray() if hasattr(y, "toarray") else y
        if y.ndim == 2 and y.shape[1] == 1:
            y = validation.column_or_1d(y, warn=True)
        multiclass.check_classification_targets(y)
        if y.ndim == 2 and not np.isin(y, (0, 1)).all():
            raise ValueError("for several labels at once, y must hold only 0s and 1s")
        return X, y

    def _start(self, X: Floats, y: NDArray[Any], classes: Any) -> None:
        self.multi_label_ = y.ndim == 2
        targets: list[Coding]
        if self.multi_label_:
            self.classes_ = np.arange(y.shape[1])
            targets = [Scale(name) for name in _numbered("Y", y.shape[1])]
            outputs = ["step" if isinstance(self.rule, Perceptron) else "sigmoid"] * len(targets)
        else:
            self.classes_ = np.unique(classes)
            if len(self.classes_) < 2:
                raise ValueError("y has only one class, and a classifier needs two or more")
            targets = [Category("class", label) for label in self._labels()]
            outputs = building.output_activations(targets, self._rule(len(X)))
        self._build(X, targets, outputs)

    def _labels(self) -> Sequence[Label]:
        """The classes, as the network knows them."""
        labels: Sequence[Label] = self.classes_.tolist()
        if all(isinstance(label, int | float) for label in labels):
            return labels
        return column_names(map(str, labels))

    def _targets(self, y: NDArray[Any]) -> NDArray[Any]:
        if self.multi_label_:
            return y.astype(float)
        if unknown := set(y.tolist()) - set(self.classes_.tolist()):
            raise ValueError(f"y has {min(unknown)!r}, which is not among the classes")
        return np.array(self._labels(), dtype=object)[np.searchsorted(self.classes_, y)]

    @available_if(lambda self: not isinstance(self.rule, Perceptron))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class, or of each label."""
        return self._predict(X, decode=False)

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class or, for several labels, a 0 or a 1 for each."""
        outputs = self._predict(X, decode=False)
        if self.multi_label_:
            return (outputs > 0.5).astype(int)
        return np.asarray(self.classes_[outputs.argmax(axis=1)])


class NetworkRegressor(base.MultiOutputMixin, base.RegressorMixin, _Estimator):  # type: ignore[misc,name-defined]
    """Linear outputs, one or several. `rule` is by default Adam on the squared error.

    Its arguments, and its attributes `network_`, `history_` and `rows_seen_`, are those of
    `NetworkClassifier`.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Train a new network for `epochs`."""
        return self._learn(X, y, is_first=True, epochs=self.epochs)

    def partial_fit(self, X: Any, y: Any) -> Self:
        """Train on for one epoch. The first call's rows decide the scaling."""
        return self._learn(X, y, is_first=not hasattr(self, "network_"), epochs=1)

    def _learn(self, X: Any, y: Any, is_first: bool, epochs: int) -> Self:
        X, y = self._checked(X, y, is_first, multi_output=True, y_numeric=True)
        y = y.reshape(len(y), -1).astype(float)
        if is_first:
            self._build(X, _scales(_numbered("Y", y.shape[1]), y), ["linear"] * y.shape[1])
        return self._train(X, y, epochs)

    def predict(self, X: Any) -> NDArray[Any]:
        """In the targets' own units."""
        outputs = self._predict(X, decode=True)
        return outputs[:, 0] if outputs.shape[1] == 1 else outputs
