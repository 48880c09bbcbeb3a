"""XGBRanker."""

from collections.abc import Callable, Sequence
from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.utils import Tags

from hornbeam._boosting import custom
from hornbeam._errors import XGBoostError
from hornbeam._inputs import pop_column
from hornbeam._positional import allow_positional
from hornbeam.booster import Booster
from hornbeam.dmatrix import BorrowedDMatrix

from .base import ModelSource
from .xgb import EvalSet, XGBModel, training_parts
from .xgb_parameters import with_all_parameters


class XGBRanker(XGBModel):
    """LambdaMART: scores that put the rows of each query in order.

    None stands for a training parameter's default; `docs/parameters.md` lists them all.
    """

    _estimator_type = "ranker"

    @with_all_parameters
    def __init__(self, *, objective: str = "rank:ndcg", **kwargs: Any) -> None:
        super().__init__(objective=objective, **kwargs)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = False
        return tags

    @allow_positional
    def fit(
        self,
        X: Any,
        y: Any,
        *,
        group: ArrayLike | None = None,
        qid: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        base_margin: ArrayLike | None = None,
        eval_set: EvalSet = None,
        eval_group: Sequence[ArrayLike | None] | None = None,
        eval_qid: Sequence[ArrayLike | None] | None = None,
        verbose: bool | int | None = True,
        xgb_model: Booster | XGBModel | ModelSource | None = None,
        sample_weight_eval_set: Sequence[ArrayLike | None] | None = None,
        base_margin_eval_set: Sequence[ArrayLike | None] | None = None,
        feature_weights: ArrayLike | None = None,
    ) -> Self:
        """As `XGBModel.fit`, with relevance for `y` and a weight for each query.

        Queries come from `qid` or a frame's column of that name, which give each row's query in
        any order, or from `group`, which gives the sizes of consecutive queries.
        """
        if not isinstance(self.objective, str) or not self.objective.startswith("rank:"):
            raise XGBoostError(
                f"XGBRanker needs an objective that starts with 'rank:', not {self.objective!r}."
            )
        parts = training_parts(
            X,
            y,
            eval_set,
            group=(group, "eval_group", eval_group),
            qid=(qid, "eval_qid", eval_qid),
            weight=(sample_weight, "sample_weight_eval_set", sample_weight_eval_set),
            base_margin=(base_margin, "base_margin_eval_set", base_margin_eval_set),
        )
        for part in parts:
            part["data"], column = self._split_queries(part["data"])
            if column is not None and part["qid"] is not None:
                raise XGBoostError("X has a `qid` column, and `qid` was given too. Drop one.")
            part["qid"] = part["qid"] if column is None else column
            if part["qid"] is None and part["group"] is None:
                raise XGBoostError(
                    "Either `group` or `qid` is required for ranking, for each eval_set too."
                )
        return self._fit(parts, verbose, xgb_model, feature_weights)

    def _native_metric(self, functions: list[Callable[..., float]]) -> custom.NativeMetric:
        return custom.native_metric(functions, by_query=True)

    def _features(self, X: Any) -> Any:
        return self._split_queries(super()._features(X))[0]

    def _split_queries(self, X: Any) -> tuple[Any, Any]:
        return pop_column(X, "qid")

    def score(self, X: Any, y: Any, qid: ArrayLike | None = None) -> float:
        """The last `eval_metric`, over the queries in `qid` or in X's column of that name."""
        X, column = pop_column(X, "qid")
        if column is None and qid is None:
            raise XGBoostError("To score a ranker, give X a `qid` column or pass `qid`.")
        data = BorrowedDMatrix(X, y, qid=column if qid is None else qid, missing=self.missing)
        names, functions = custom.split_metrics(self.eval_metric)
        booster = Booster({"eval_metric": names}, model_file=self.get_booster())
        metric = self._native_metric(functions) if functions else None
        return booster._scores([(data, "eval")], metric, False)[-1][2]
