"""Cross-validation of AdaBoost and gradient boosting."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone, is_classifier
from sklearn.utils import _safe_indexing

from hornbeam._auto.folds import Fold
from hornbeam._auto.scoring import make_scorer
from hornbeam._auto.task import Floats
from hornbeam._inputs import read_targets
from hornbeam._objectives import Loss, make_loss
from hornbeam.estimators.classic_rows import TrainingRows
from hornbeam.estimators.gbm_base import GradientBoosting

from . import spaces
from .validation import Request, Run

_LEAST_PROBABILITY = 1e-15


class ClassicValidation:
    """A fold is a call of `fit` on a view of the binned rows.

    Gradient boosting goes on from where it was. AdaBoost starts again for each number of rounds,
    since its probabilities are calibrated to the whole ensemble.
    """

    def __init__(self, estimator: Any, request: Request) -> None:
        self.estimator = estimator = clone(estimator)
        self._X, self._is_gbm = request.X, isinstance(estimator, GradientBoosting)
        if estimator.random_state is None:
            estimator.set_params(random_state=request.seed)
        if self._is_gbm:
            self.most_rounds, self.patience = 5000, estimator.n_iter_no_change
            self.space = spaces.unset(spaces.GRADIENT_BOOSTING, estimator)
            estimator.set_params(n_iter_no_change=None)
        else:
            self.most_rounds, self.patience = 1000, None
            self.space = spaces.for_adaboost(estimator)

        self._rows = rows = TrainingRows(request.X, request.fit_params.get("sample_weight"))
        self._labels: NDArray[Any]
        if is_classifier(estimator):
            classes, self._labels = rows.read_classes(request.y)
            self._n_classes = len(classes)
        else:
            self._labels = read_targets(request.y, rows.n_given, single_output=True)
            self._n_classes = 0
        weights = rows.given_weights
        self.folds = request.folds(self._labels, weights, stratified=self._n_classes > 0)
        self._scorers = [
            make_scorer(
                request.eval_metric,
                self._scored_loss(),
                self._labels[fold.held].astype(np.float64),
                None if weights is None else weights[fold.held],
                estimator._threads(),
            )
            for fold in self.folds
        ]

    def _scored_loss(self) -> Loss:
        """The objective whose metric suits the estimator's loss."""
        if self._n_classes > 2:
            return make_loss("multi:softprob", {"num_class": self._n_classes})
        if self._n_classes:
            return make_loss("binary:logistic", {})
        if self.estimator.loss == "quantile":
            return make_loss("reg:quantileerror", {"quantile_alpha": [self.estimator.alpha]})
        robust = self.estimator.loss in ("absolute_error", "huber")
        return make_loss("reg:absoluteerror" if robust else "reg:squarederror", {})

    def next_stop(self, n_rounds: int) -> int:
        return n_rounds + 8 + (n_rounds // 4 if self._is_gbm else n_rounds)

    def start(self, candidate: Any) -> Run:
        changes = {"warm_start": True, "verbose": 0} if self._is_gbm else {}
        models = [clone(candidate).set_params(**changes) for _ in self.folds]

        def score(fold: int, n_rounds: int) -> tuple[str, float]:
            model = models[fold].set_params(n_estimators=n_rounds)
            return self._scorers[fold](self._held_margins(model, self.folds[fold]))

        def run(folds: Sequence[int], n_rounds: int) -> list[tuple[str, float]]:
            return [score(fold, n_rounds) for fold in folds]

        return run

    def _held_margins(self, model: Any, fold: Fold) -> Floats:
        """Fits the model on the fold. The margins are the scored loss's, by output and row."""
        rows, weights = self._rows, self._rows.given_weights
        if self._is_gbm or model._tree_params() is not None:
            model.fit(rows.view(fold.kept), self._labels)
            held = rows.table.take(fold.held)
        else:
            kept, held = (_safe_indexing(self._X, part) for part in (fold.kept, fold.held))
            model.fit(
                kept, self._labels[fold.kept], None if weights is None else weights[fold.kept]
            )
        if not self._n_classes:
            return np.ascontiguousarray(model.predict(held)[None])
        shares = np.zeros((self._n_classes, len(fold.held)))
        shares[model.classes_] = model.predict_proba(held).T
        logs = np.log(np.maximum(shares, _LEAST_PROBABILITY))
        return logs if self._n_classes > 2 else logs[-1:] - logs[:1]
