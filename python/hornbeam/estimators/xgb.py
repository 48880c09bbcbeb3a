"""XGBModel, on which the other XGB estimators stand, and XGBRegressor."""

# scikit-learn reads the methods' signatures before the class that they mention exists.
from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import RegressorMixin
from sklearn.utils import Tags

import hornbeam
from hornbeam import _predict
from hornbeam._boosting import custom
from hornbeam._boosting.folds import holdout_rows
from hornbeam._boosting.state import TRAINING_PARAMS
from hornbeam._config import n_threads
from hornbeam._errors import XGBoostError
from hornbeam._inputs import encode_features, read_targets
from hornbeam._model import Model
from hornbeam._param_kinds import Integer, Number
from hornbeam._params import RUNNING, read_value
from hornbeam._positional import allow_positional
from hornbeam.booster import Booster
from hornbeam.callback import EarlyStopping, EvalsLog
from hornbeam.dmatrix import BorrowedDMatrix, DMatrix
from hornbeam.training import train

from .base import ModelSource
from .xgb_parameters import XGBParameters, with_all_parameters

Rounds = tuple[int, int] | None
EvalSet = Sequence[tuple[Any, Any]] | None


class XGBModel(XGBParameters):
    """Boosted trees with any objective, behind scikit-learn's interface.

    None stands for a training parameter's default; `docs/parameters.md` lists them all.
    """

    _estimator_type: str | None = None
    _Booster: Booster

    @property
    def _model(self) -> Model:
        return self._Booster._model

    @_model.setter
    def _model(self, model: Model) -> None:
        self._Booster = Booster._from_model(model)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = self._estimator_type
        tags.target_tags.required = True
        tags.target_tags.multi_output = True
        return tags

    @allow_positional
    def fit(
        self,
        X: Any,
        y: Any,
        *,
        sample_weight: ArrayLike | None = None,
        base_margin: ArrayLike | None = None,
        eval_set: EvalSet = None,
        verbose: bool | int | None = True,
        xgb_model: Booster | XGBModel | ModelSource | None = None,
        sample_weight_eval_set: Sequence[ArrayLike | None] | None = None,
        base_margin_eval_set: Sequence[ArrayLike | None] | None = None,
        feature_weights: ArrayLike | None = None,
    ) -> Self:
        """Trains a new model, or adds `n_estimators` rounds to a copy of `xgb_model`.

        `eval_set` is a list of (X, y), scored each round and printed every `verbose` rounds.
        Without one, early stopping holds out `validation_fraction` of the rows.
        `base_margin` is each row's starting margin, in place of `base_score`.
        """
        parts = training_parts(
            X,
            y,
            eval_set,
            weight=(sample_weight, "sample_weight_eval_set", sample_weight_eval_set),
            base_margin=(base_margin, "base_margin_eval_set", base_margin_eval_set),
        )
        return self._fit(parts, verbose, xgb_model, feature_weights)

    def _fit(
        self,
        parts: list[dict[str, Any]],
        verbose: bool | int | None,
        earlier: Booster | XGBModel | ModelSource | None,
        feature_weights: ArrayLike | None,
    ) -> Self:
        """Trains on the first of `parts`, each a DMatrix's arguments, and scores the others."""
        if isinstance(earlier, XGBModel):
            earlier = earlier.get_booster()
        elif earlier is not None and not isinstance(earlier, Booster):
            earlier = Booster(model_file=earlier)
        params = self.get_xgb_params()
        matrices, classes = self._read_parts(parts, params, earlier)
        dtrain, *dtests = matrices
        if feature_weights is not None and self.feature_weights is not None:
            raise XGBoostError("feature_weights was given to both the constructor and fit.")
        dtrain.set_info(
            feature_weights=self.feature_weights if feature_weights is None else feature_weights
        )
        if not dtests and self._stops_early():
            dtrain, *dtests = self._hold_out(dtrain, params, stratified=classes is not None)
            verbose = verbose is not True and verbose

        params["eval_metric"], functions = custom.split_metrics(self.eval_metric)
        history: EvalsLog = {}
        booster = self._train(
            params,
            dtrain,
            read_value("n_estimators", Integer(0), self.get_num_boosting_rounds()),
            evals=[(dtest, f"validation_{i}") for i, dtest in enumerate(dtests)],
            obj=custom.native_objective(self.objective) if callable(self.objective) else None,
            early_stopping_rounds=self.early_stopping_rounds,
            evals_result=history,
            verbose_eval=verbose,
            xgb_model=earlier,
            callbacks=self.callbacks,
            custom_metric=self._native_metric(functions) if functions else None,
        )
        model = booster._model
        log = {data: {str(m): s for m, s in scores.items()} for data, scores in history.items()}
        extras = {TRAINING_PARAMS: model.params, "evals_result": log}
        return self._adopt(model.replace(classes=classes, extras=extras))

    def _train(self, *arguments: Any, **options: Any) -> Booster:
        return train(*arguments, **options)

    def _read_parts(
        self, parts: list[dict[str, Any]], params: dict[str, Any], earlier: Booster | None
    ) -> tuple[list[DMatrix], NDArray[Any] | None]:
        """The matrices and the classes, if any. It may set the `params` that the labels decide."""
        return self._matrices(parts, read_targets), None

    def _matrices(
        self, parts: list[dict[str, Any]], read_labels: Callable[[Any, int], NDArray[Any]]
    ) -> list[DMatrix]:
        matrices: list[DMatrix] = []
        for part in parts:
            if matrices and all(part[name] is parts[0][name] for name in part):
                matrices.append(matrices[0])
            else:
                matrices.append(self._matrix(part, read_labels))
        return matrices

    def _matrix(
        self, part: dict[str, Any], read_labels: Callable[[Any, int], NDArray[Any]]
    ) -> DMatrix:
        matrix = BorrowedDMatrix(
            self._features(part["data"]),
            **{name: value for name, value in part.items() if name not in ("data", "label")},
            missing=self.missing,
            feature_types=self.feature_types,
            enable_categorical=self.enable_categorical,
        )
        matrix.set_label(read_labels(part["label"], matrix.num_row()))
        return matrix

    def _stops_early(self) -> bool:
        callbacks = self.callbacks or ()
        return bool(self.early_stopping_rounds) or any(
            isinstance(callback, EarlyStopping) for callback in callbacks
        )

    def _hold_out(self, data: DMatrix, params: dict[str, Any], stratified: bool) -> list[DMatrix]:
        share = read_value(
            "validation_fraction", Number(above=0, below=1), self.validation_fraction
        )
        seed = params["random_state"] or params.get("seed") or 0
        halves = holdout_rows(data._info, share, int(seed), stratified)
        return [data._subset(rows) for rows in halves]

    def _native_metric(self, functions: list[Callable[..., float]]) -> custom.NativeMetric:
        return custom.native_metric(functions)

    def _features(self, X: Any) -> Any:
        """A series is a column. Any other vector is refused, since it could be a row."""
        return X.to_frame() if hasattr(type(X), "to_frame") else X

    def _missing_value(self) -> float:
        return np.nan if self.missing is None else self.missing

    def _apply(
        self,
        predictor: Callable[..., NDArray[Any]],
        X: Any,
        validate_features: bool,
        base_margin: ArrayLike | None,
        iteration_range: Rounds,
    ) -> NDArray[Any]:
        model, missing = self._fitted(), self._missing_value()
        if type(X) is not np.ndarray:
            X = self._features(X)
        if not validate_features:
            X = encode_features(X, model.schema, missing, validate_features=False)
        return predictor(
            model,
            X,
            missing=missing,
            rounds=iteration_range,
            base_margin=base_margin,
            n_threads=n_threads(self.n_jobs or self._Booster._params.get("nthread")),
        )

    def predict(
        self,
        X: Any,
        output_margin: bool = False,
        validate_features: bool = True,
        base_margin: ArrayLike | None = None,
        iteration_range: Rounds = None,
    ) -> NDArray[Any]:
        """Predictions from the rounds in `iteration_range`: by default, up to the best one.

        `output_margin` leaves out the objective's link. `validate_features=False` takes a
        frame's columns by position and not by name.
        """
        predictor = _predict.predict_margins if output_margin else _predict.predict_values
        return self._apply(predictor, X, validate_features, base_margin, iteration_range)

    def apply(self, X: Any, iteration_range: Rounds = None) -> NDArray[np.float32]:
        """The leaf that each row reaches in each tree."""
        data = BorrowedDMatrix(self._features(X), missing=self.missing)
        return self.get_booster().predict(data, pred_leaf=True, iteration_range=iteration_range)

    def get_booster(self) -> Booster:
        """The fitted Booster. A change to it is a change to this estimator."""
        self._fitted()
        return self._Booster

    def set_params(self, **params: Any) -> Self:
        """Sets arguments for the next `fit`. The number of threads also applies to predicting."""
        super().set_params(**params)
        if hasattr(self, "_Booster"):
            self._Booster.set_param({k: v for k, v in params.items() if k in ("n_jobs", "nthread")})
        return self

    def _restore(self, model: Model) -> None:
        params = dict(model.params)
        if model.estimator == "Booster":
            params.pop("num_class", None)
            params.update(objective=model.objective, random_state=params.pop("seed", None))
        else:
            saved = getattr(hornbeam, model.estimator)
            if not issubclass(saved, XGBModel) or saved._estimator_type != self._estimator_type:
                raise TypeError(
                    f"The file holds a model of {model.estimator}, not of "
                    f"{self._exported_name()}. hornbeam.load opens a model of any kind."
                )
        if model.schema.declared_types and not model.schema.names:
            params["feature_types"] = list(model.schema.declared_types)
        self._model = model
        own = self.get_params(deep=False)
        kept = [name for name in RUNNING if own.get(name) is not None]
        self.set_params(**{**params, **{name: own[name] for name in kept}})

    def _importances(self, model: Model) -> NDArray[np.float64]:
        return model.forest.importance(self.importance_type or "gain")

    def evals_result(self) -> EvalsLog:
        """Each round's scores, by evaluation set and metric."""
        if not hasattr(self, "evals_result_"):
            raise XGBoostError("There are no scores: the model was not fitted with an eval_set.")
        return self.evals_result_

    @property
    def evals_result_(self) -> EvalsLog:
        """As `evals_result()`. It is absent if nothing was scored."""
        log: EvalsLog | None = self._fitted().extras.get("evals_result")
        if not log:
            raise AttributeError("evals_result_ is defined only after a fit with an eval_set.")
        return log

    @property
    def best_iteration(self) -> int:
        """The best round, counted from 0. It is absent without early stopping."""
        return self.get_booster().best_iteration

    @property
    def best_score(self) -> float:
        """The best round's score. It is absent without early stopping."""
        return self.get_booster().best_score

    @property
    def intercept_(self) -> NDArray[np.float64]:
        """The fitted `base_score` of each output."""
        return self.get_booster()._base_score()

    @property
    def coef_(self) -> NDArray[np.float64]:
        """Absent: only XGBoost's linear booster has coefficients."""
        raise AttributeError("Coefficients are not defined for trees. Use feature_importances_.")


def training_parts(
    X: Any, y: Any, eval_set: EvalSet, **fields: tuple[Any, str, Sequence[Any] | None]
) -> list[dict[str, Any]]:
    """A DMatrix's arguments for the training rows, and then for each evaluation set.

    A field is the training value, the name of fit's list for the evaluation sets, and that list.
    """
    if y is None:
        raise XGBoostError("fit requires y to be passed, but the target y is None.")
    pairs = [] if eval_set is None else list(eval_set)
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise TypeError("eval_set must be a list of (X, y) pairs, such as [(X_valid, y_valid)].")
    parts = [{"data": data, "label": label} for data, label in [(X, y), *pairs]]
    for field, (first, name, others) in fields.items():
        others = [None] * len(pairs) if others is None else others
        if len(others) != len(pairs):
            raise XGBoostError(
                f"{name}'s length does not equal `eval_set`'s: {len(others)} against {len(pairs)}."
            )
        for part, value in zip(parts, [first, *others], strict=True):
            part[field] = value
    return parts


class XGBRegressor(RegressorMixin, XGBModel):
    """Boosted trees for one numeric target or several.

    None stands for a training parameter's default; `docs/parameters.md` lists them all.
    """

    _estimator_type = "regressor"

    @with_all_parameters
    def __init__(
        self, *, objective: str | Callable[..., Any] | None = "reg:squarederror", **kwargs: Any
    ) -> None:
        super().__init__(objective=objective, **kwargs)
