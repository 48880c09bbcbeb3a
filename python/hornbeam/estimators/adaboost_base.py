"""What the AdaBoost classifier and regressor share."""

from collections.abc import Iterator
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.utils._param_validation import HasMethods, Interval

from hornbeam._errors import XGBoostError
from hornbeam._inputs import Schema, encode_array, learn_features, read_weights, warn
from hornbeam._model import Model

from .adaboost_training import Learners, Verdict, engine_tree_params
from .classic import ClassicEstimator, Constraints, Doubles, mean_tree_importances
from .classic_rows import NO_VALUES


def learner_input(X: Any, schema: Schema | None = None) -> tuple[Any, Schema]:
    """`X` for a foreign weak learner, and its schema, which is learned unless it is given.

    A table becomes numbers. Sparse matrices, and arrays such as images, stay as they are.
    """
    if not (sparse.issparse(X) or (isinstance(X, np.ndarray) and X.ndim > 2)):
        schema = schema or learn_features(X)[1]
        return encode_array(X, schema), schema
    if schema is not None and X.shape[1] != schema.n_features:
        raise XGBoostError(f"X has {X.shape[1]} columns, but training had {schema.n_features}.")
    indexable = not sparse.issparse(X) or X.format in ("csr", "csc")
    return X if indexable else X.tocsr(), schema or Schema(X.shape[1])


def starting_weights(sample_weight: Any, n_rows: int) -> Doubles:
    """The user's weights for a foreign weak learner, which also sees the rows of weight 0."""
    weights = read_weights(sample_weight, n_rows)
    return NO_VALUES if weights is None else weights


class AdaBoost(ClassicEstimator):
    """Weak learners in sequence, each fitted to rows weighted by the errors of those before."""

    _parameter_constraints: ClassVar[Constraints] = {
        **ClassicEstimator._parameter_constraints,
        "estimator": [HasMethods(["fit", "predict"]), None],
        "learning_rate": [Interval(Real, 0, None, closed="neither")],
    }

    def _tree_params(self) -> dict[str, Any] | None:
        """Checks the parameters. Returns those of the trees, unless the learner is foreign."""
        self._validate_params()
        params = engine_tree_params(self.estimator, is_classifier(self))
        if params is None and self.max_bin is not None:
            raise XGBoostError(
                "max_bin applies to hornbeam's own trees, but estimator is a "
                f"{type(self.estimator).__name__} that it can't grow."
            )
        return params

    def _extras(self, learners: Learners, params: dict[str, Any] | None) -> dict[str, Any]:
        if learners.verdict == Verdict.overflow:
            warn(
                f"Sample weights have reached infinite values after {len(learners.weights)} "
                "rounds, so boosting stopped there. Try a lower learning_rate."
            )
        return {
            "learner_weights": learners.weights,
            "learner_errors": learners.errors,
            "node_rows": learners.node_rows,
            "node_variance": learners.node_variance,
            "tree_params": [[learners.forest.n_trees, params]],
        }

    def _learner_input(self, X: Any) -> Any:
        return learner_input(X, self._fitted().schema)[0]

    def _importances(self, model: Model) -> Doubles:
        if not self._foreign:
            return mean_tree_importances(model.forest)
        if not hasattr(self._foreign[0], "feature_importances_"):
            raise AttributeError("The weak learner has no feature_importances_.")
        importances = [learner.feature_importances_ for learner in self._foreign]
        return np.asarray(self._voting_weights() @ np.array(importances))

    def _voting_weights(self) -> Doubles:
        """One for each learner. A first learner that was too weak has the only say."""
        weights: Doubles = self._fitted().extras["learner_weights"]
        return weights if len(weights) else np.ones(1)

    def _padded(self, name: str, filler: float) -> Doubles:
        model = self._fitted()
        padding = max(0, model.params["n_estimators"] - len(model.extras[name]))
        return np.concatenate([model.extras[name], np.full(padding, filler)])

    @property
    def estimator_(self) -> Any:
        """The weak learner that each round copies."""
        from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

        given = self._fitted().params.get("estimator")
        if given is not None:
            return given
        if is_classifier(self):
            return DecisionTreeClassifier(max_depth=1)
        return DecisionTreeRegressor(max_depth=3)

    @property
    def estimator_weights_(self) -> Doubles:
        """Each learner's weight, and 0 for rounds that were not run.

        With two classes this is log((1 - e) / e), twice the textbook's weight.
        """
        return self._padded("learner_weights", 0)

    @property
    def estimator_errors_(self) -> Doubles:
        """Each learner's weighted error e, and 1 for rounds that were not run."""
        return self._padded("learner_errors", 1)

    def staged_score(self, X: Any, y: Any, sample_weight: Any = None) -> Iterator[float]:
        """What `score` gives after each round."""
        from sklearn.metrics import accuracy_score, r2_score

        metric = accuracy_score if is_classifier(self) else r2_score
        for predictions in self.staged_predict(X):
            yield metric(y, predictions, sample_weight=sample_weight)
