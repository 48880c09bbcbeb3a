"""What the gradient boosting classifier and regressor share."""

from collections.abc import Iterator
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils._param_validation import Interval, StrOptions

from hornbeam._errors import XGBoostError
from hornbeam._inputs import encode_array, warn
from hornbeam._model import Model
from hornbeam._predict import Prediction, predict_leaves, staged_margins

from .classic import ClassicEstimator, Constraints, Doubles, count_from
from .classic_rows import TrainingRows
from .classic_rules import TREE_CONSTRAINTS, columns_per_node
from .gbm_losses import LossPlan
from .gbm_training import Monitor, StageTraining, initial_margins


class GradientBoosting(ClassicEstimator):
    """Stages of regression trees, each fitted to the negative gradient of a loss."""

    _parameter_constraints: ClassVar[Constraints] = {
        **ClassicEstimator._parameter_constraints,
        **TREE_CONSTRAINTS,
        "learning_rate": [Interval(Real, 0, None, closed="left")],
        "criterion": [StrOptions({"deprecated", "friedman_mse", "squared_error"})],
        "subsample": [Interval(Real, 0, 1, closed="right")],
        "verbose": ["verbose"],
        "warm_start": ["boolean"],
        "validation_fraction": [Interval(Real, 0, 1, closed="neither")],
        "n_iter_no_change": [count_from(1), None],
        "tol": [Interval(Real, 0, None, closed="left")],
    }

    def _plan(self, classes: NDArray[Any] | None) -> LossPlan:
        raise NotImplementedError

    def _read_labels(self, rows: TrainingRows, y: Any) -> tuple[Doubles, NDArray[Any] | None]:
        """A number for each given row, and a classifier's classes."""
        raise NotImplementedError

    def _constant_estimator(self, model: Model) -> Any:
        """A fitted scikit-learn dummy that predicts what the model starts from."""
        raise NotImplementedError

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, monitor: Monitor | None = None
    ) -> Self:
        """Fits the stages, or with `warm_start` adds to them.

        `monitor(stage, self, state)` is called after each stage, and stops training by returning
        True. It sees the model so far, and `state` has the training rows' "y" and
        "raw_predictions".
        """
        self._validate_params()
        if self.criterion != "deprecated":
            warn("criterion has no effect: its two values choose the same splits.", FutureWarning)
        earlier = self._model_to_continue()
        rows = TrainingRows(X, sample_weight, earlier)
        training = StageTraining(self, rows, *self._read_labels(rows, y), earlier)
        if earlier and training.plan.link.get("margin_scale", 1) != earlier.margin_scale:
            raise XGBoostError("warm_start can't change between the exponential loss and another.")
        before = dict(vars(self))
        try:
            training.run(monitor)
        except BaseException:
            self.__dict__ = before  # a monitor has been shown unfinished models
            raise
        return self._finish(training.model(), training.foreign)

    def _base_margin(self, model: Model, X: Any) -> Doubles | None:
        if not self._foreign:
            return None
        plan = self._plan(model.classes)
        return initial_margins(self._foreign[0], plan, encode_array(X, model.schema))

    def _predict(self, prediction: Prediction, X: Any) -> NDArray[Any]:
        model = self._fitted()
        start = self._base_margin(model, X)
        return prediction(model, X, base_margin=start, n_threads=self._threads())

    def _staged_margins(self, X: Any) -> Iterator[Doubles]:
        model = self._fitted()
        start = self._base_margin(model, X)
        return staged_margins(model, X, base_margin=start, n_threads=self._threads())

    def _leaves(self, X: Any) -> Doubles:
        """Of shape (rows, stages, outputs), and floats as in scikit-learn."""
        model = self._fitted()
        leaves = predict_leaves(model, X, n_threads=self._threads())
        return leaves.reshape(len(leaves), -1, model.forest.n_outputs).astype(np.float64)

    def _make_views(self, model: Model) -> NDArray[np.object_]:
        from .classic_views import RegressionTreeView, params_by_round

        views = np.empty((model.forest.n_rounds, model.forest.n_outputs), object)
        for stage, params in enumerate(params_by_round(model)):
            for output in range(model.forest.n_outputs):
                index = stage * model.forest.n_outputs + output
                views[stage, output] = RegressionTreeView.of(model, index, params)
        return views

    @property
    def init_(self) -> Any:
        """The fitted estimator that the stages add to, or "zero"."""
        model = self._fitted()
        if self._foreign:
            return self._foreign[0]
        return model.params.get("init") or self._constant_estimator(model)

    @property
    def n_estimators_(self) -> int:
        """The number of stages, which early stopping can make less than `n_estimators`."""
        return self._fitted().forest.n_rounds

    @property
    def n_trees_per_iteration_(self) -> int:
        """The number of classes if there are more than two, and otherwise 1."""
        return self._fitted().forest.n_outputs

    @property
    def max_features_(self) -> int:
        """The number of columns that each node drew."""
        return columns_per_node(self._fitted().params["max_features"], self.n_features_in_)

    @property
    def train_score_(self) -> Doubles:
        """The mean loss of the rows in the bag after each stage."""
        return np.array(self._fitted().extras["train_score"])

    def _out_of_bag(self, name: str) -> Doubles:
        extras = self._fitted().extras
        if not extras["subsampled"]:
            raise AttributeError("Out-of-bag scores need subsample < 1.")
        return np.array(extras[name])

    @property
    def oob_scores_(self) -> Doubles:
        """The mean loss after each stage of the rows that its subsample left out."""
        return self._out_of_bag("oob_scores")

    @property
    def oob_improvement_(self) -> Doubles:
        """How much each stage lowered `oob_scores_`."""
        return self._out_of_bag("oob_improvement")

    @property
    def oob_score_(self) -> float:
        """The last of `oob_scores_`."""
        return float(self.oob_scores_[-1])
