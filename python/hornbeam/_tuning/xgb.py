"""Cross-validation of the XGB estimators."""

import math
from collections.abc import Sequence
from dataclasses import replace

from sklearn.base import clone

from hornbeam._boosting import custom
from hornbeam._boosting.state import advance_boosters
from hornbeam._errors import XGBoostError
from hornbeam._inputs import pop_column
from hornbeam.booster import Booster
from hornbeam.estimators.xgb import XGBModel
from hornbeam.estimators.xgb_ranker import XGBRanker

from . import spaces
from .validation import Request, Run


class XGBValidation:
    """Every trial's folds are views of one binned matrix."""

    most_rounds = 5000

    def __init__(self, estimator: XGBModel, request: Request) -> None:
        if estimator.callbacks:
            raise XGBoostError("tune stops each trial itself, and can't run callbacks.")
        self.patience = estimator.early_stopping_rounds
        self.space = spaces.unset(spaces.XGB, estimator)
        self.estimator = clone(estimator).set_params(early_stopping_rounds=None)
        if request.eval_metric is not None:
            self.estimator.set_params(eval_metric=request.eval_metric)

        part = {"weight" if k == "sample_weight" else k: v for k, v in request.fit_params.items()}
        if isinstance(estimator, XGBRanker):
            if (qid := pop_column(request.X, "qid")[1]) is not None:
                part["qid"] = qid
            if part.get("qid") is None and part.get("group") is None:
                raise XGBoostError("Either `group` or `qid` is required for ranking.")
        params = self.estimator.get_xgb_params()
        part |= {"data": request.X, "label": request.y}
        (data,), classes = estimator._read_parts([part], params, None)
        data.set_info(feature_weights=estimator.feature_weights)
        # Many classes decide the objective.
        decided = ("objective", "num_class") if params.get("num_class") else ()
        self._from_labels = {name: params[name] for name in decided}

        info = data._info
        assert info.label is not None
        if request.groups is None and info.queries is not None:
            request = replace(request, groups=info.query_of_row)
        stratified = classes is not None and info.label.ndim == 1
        self.folds = request.folds(info.label, info.row_weights, stratified)
        self._parts = [(data._subset(fold.kept), data._subset(fold.held)) for fold in self.folds]

    def next_stop(self, n_rounds: int) -> int:
        return n_rounds + 1 + math.isqrt(n_rounds)

    def start(self, candidate: XGBModel) -> Run:
        params = candidate.get_xgb_params() | self._from_labels
        params["eval_metric"], functions = custom.split_metrics(candidate.eval_metric)
        metric = candidate._native_metric(functions) if functions else None
        objective = candidate.objective
        own = custom.native_objective(objective) if callable(objective) else None
        boosters: dict[int, Booster] = {}

        def score(fold: int) -> tuple[str, float]:
            held = [(self._parts[fold][1], "")]
            return boosters[fold]._scores(held, metric, own is not None)[-1][1:]

        def run(folds: Sequence[int], n_rounds: int) -> list[tuple[str, float]]:
            for fold in folds:
                if fold not in boosters:
                    kept, held = self._parts[fold]
                    boosters[fold] = Booster(params)
                    session = boosters[fold]._begin(kept, own is not None, quiet=True)
                    session.margins(held, will_return=True)
            chosen = [boosters[fold] for fold in folds]
            matrices = [self._parts[fold][0] for fold in folds]
            step = n_rounds - chosen[0].num_boosted_rounds()
            if own is None:
                advance_boosters(chosen, matrices, step)
            else:
                for booster, matrix in list(zip(chosen, matrices, strict=True)) * step:
                    booster._advance(matrix, 1, own)
            return [score(fold) for fold in folds]

        return run
