"""The XGB estimators, for Dask collections."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import dask
import numpy as np
from numpy.typing import NDArray

from hornbeam._boosting.custom import split_metrics
from hornbeam._errors import XGBoostError
from hornbeam._inputs import encode_classes, learn_classes, merge_classes, read_targets
from hornbeam._objectives import make_metric
from hornbeam.booster import Booster
from hornbeam.dmatrix import DMatrix
from hornbeam.estimators.xgb import Rounds, XGBModel, XGBRegressor
from hornbeam.estimators.xgb_classifier import XGBClassifier
from hornbeam.estimators.xgb_forest import XGBRFClassifier, XGBRFRegressor
from hornbeam.estimators.xgb_ranker import XGBRanker

from ._matrix import DaskDMatrix, read_client
from ._partitions import check_collection, is_array, row_shape
from ._predict import BlockPredictor
from ._results import gather
from ._train import off_the_pool, train


class _OnCluster(XGBModel):
    _client: Any = None

    @property
    def client(self) -> Any:
        """The client to train with: by default, the current one."""
        return read_client(self._client)

    @client.setter
    def client(self, client: Any) -> None:
        self._client = client

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in super().__getstate__().items() if k != "_client"}

    @classmethod
    def _exported_name(cls) -> str:
        """A saved model is that of the estimator for one machine."""
        return super()._exported_name().removeprefix("Dask")

    def _fit(self, *arguments: Any) -> Self:
        with off_the_pool():
            return super()._fit(*arguments)

    def _matrix(self, part: dict[str, Any], read_labels: Callable[..., NDArray[Any]]) -> DMatrix:
        matrix = DaskDMatrix(
            self.client,
            **part | {"data": self._features(part["data"])},
            missing=self.missing,
            feature_types=self.feature_types,
            enable_categorical=self.enable_categorical,
        )
        matrix._layout = replace(matrix._layout, read_labels=read_labels)
        return matrix

    def _hold_out(self, data: DMatrix, params: dict[str, Any], stratified: bool) -> list[DMatrix]:
        raise XGBoostError("On a cluster, early stopping needs an eval_set.")

    def _train(self, *arguments: Any, **options: Any) -> Booster:
        history = options.pop("evals_result")
        trained = train(self.client, *arguments, **options)
        history.update(trained["history"])
        return trained["booster"]

    def _lazily(self, method: str, X: Any, base_margin: Any = None, **how: Any) -> Any:
        """Runs a method of the estimator for one machine on each partition."""
        model = self._fitted()
        local = next(c for c in type(self).__mro__ if c.__name__ == self._exported_name())()
        local.missing, local.n_jobs, local._model = self.missing, self.n_jobs, model
        function = functools.partial(_call, local, method, **how)
        if not dask.is_dask_collection(X):
            return function(X=X, base_margin=base_margin)
        predictor = BlockPredictor(function, model.schema.n_features)
        return predictor.on_collection(X, base_margin, widest_frame=1)

    def predict(
        self,
        X: Any,
        output_margin: bool = False,
        validate_features: bool = True,
        base_margin: Any = None,
        iteration_range: Rounds = None,
    ) -> Any:
        """As on one machine. A Dask collection gives a lazy array, or a series with X's index."""
        how = {"validate_features": validate_features, "iteration_range": iteration_range}
        return self._lazily("predict", X, base_margin, output_margin=output_margin, **how)

    def apply(self, X: Any, iteration_range: Rounds = None) -> Any:
        """The leaf that each row reaches in each tree."""
        return self._lazily("apply", X, iteration_range=iteration_range)


def _call(estimator: XGBModel, method: str, X: Any, base_margin: Any, **how: Any) -> Any:
    margin = {} if base_margin is None else {"base_margin": base_margin}
    return getattr(estimator, method)(X, **margin, **how)


class DaskXGBRegressor(_OnCluster, XGBRegressor):
    """XGBRegressor for Dask arrays and frames. It fits the same model."""


class DaskXGBClassifier(_OnCluster, XGBClassifier):
    """XGBClassifier for Dask arrays and frames. It fits the same model."""

    def _read_parts(
        self, parts: list[dict[str, Any]], params: dict[str, Any], earlier: Booster | None
    ) -> tuple[list[DMatrix], NDArray[Any] | None]:
        y = parts[0]["label"]
        check_collection(y, "y")
        if row_shape(y):
            return self._read_indicator_parts(parts, params, np.asarray(y._meta).dtype)
        matrices: list[Any] = self._matrices(parts, read_targets)
        labels = [piece["label"] for piece in matrices[0]._pieces]
        seen = merge_classes(gather(self.client, self.client.map(_classes_in, labels)))
        classes = self._settle_classes(seen, params, earlier)
        for matrix in matrices:
            name = "y" if matrix is matrices[0] else "eval_set's y"
            encode = functools.partial(_encode, classes, name)
            matrix._layout = replace(matrix._layout, read_labels=encode)
        return matrices, classes

    def predict_proba(
        self,
        X: Any,
        validate_features: bool = True,
        base_margin: Any = None,
        iteration_range: Rounds = None,
    ) -> Any:
        """As on one machine. A Dask collection gives a lazy array."""
        how = {"validate_features": validate_features, "iteration_range": iteration_range}
        return self._lazily("predict_proba", X, base_margin, **how)


def _classes_in(labels: Any) -> NDArray[Any]:
    return learn_classes(labels, None)[0]


def _encode(classes: NDArray[Any], name: str, labels: Any, n_rows: int) -> NDArray[Any]:
    return encode_classes(labels, classes, n_rows, name)


class DaskXGBRanker(_OnCluster, XGBRanker):
    """XGBRanker for Dask arrays and frames. It fits the same model, from `qid` in any order."""

    def _split_queries(self, X: Any) -> tuple[Any, Any]:
        if not dask.is_dask_collection(X):
            return super()._split_queries(X)
        if is_array(X) or "qid" not in getattr(X, "columns", ()):
            return X, None
        return X.drop(columns="qid"), X["qid"]

    def score(self, X: Any, y: Any, qid: Any = None) -> float:
        """As on one machine. The labels, ids and predictions come to the caller."""
        if not dask.is_dask_collection(X):
            return super().score(X, y, qid)
        X, column = self._split_queries(X)
        if column is None and qid is None:
            raise XGBoostError("To score a ranker, give X a `qid` column or pass `qid`.")
        scores, y, qid = dask.compute(self.predict(X), y, qid if column is None else column)
        data = DMatrix(np.asarray(scores), y, qid=qid)
        names, functions = split_metrics(self.eval_metric)
        if functions:
            return float(self._native_metric(functions)(np.asarray(scores), data)[-1][1])  # type: ignore[index]
        loss = self.get_booster()._loss()
        metric = make_metric(names[-1] if names else loss.default_metric)
        return metric.bind(loss, data._targets(), 0)(np.asarray(scores)[None], 0)


class DaskXGBRFRegressor(DaskXGBRegressor, XGBRFRegressor):
    """XGBRFRegressor for Dask arrays and frames. It fits the same model."""


class DaskXGBRFClassifier(DaskXGBClassifier, XGBRFClassifier):
    """XGBRFClassifier for Dask arrays and frames. It fits the same model."""
