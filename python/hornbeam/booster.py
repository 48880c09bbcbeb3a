"""XGBoost's Booster: a model that can predict, be inspected and saved, and go on training."""

import os
from collections.abc import Iterator, Mapping, Sequence
from types import EllipsisType
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _predict, formats
from ._boosting import predict as kinds
from ._boosting.custom import NativeMetric, NativeObjective
from ._boosting.inspection import Inspection
from ._boosting.margins import finish, predict_on
from ._boosting.state import check_dmatrix
from ._errors import XGBoostError
from ._params import Params, ParamsLike, read_params
from ._positional import allow_positional
from .dmatrix import DMatrix

# What a loaded model decides, whatever the Booster's parameters were.
_MODELS_OWN = ("objective", "num_class", "num_target", "base_score", "multi_strategy")


class Booster(Inspection):
    """A boosted model. `train` makes one, and `model_file` loads or copies one.

    `model_file` is a path, the bytes of `save_raw`, or a Booster; `params` apply on top of its
    own. `cache` lists the matrices that will be used, and gives a new Booster its columns.
    """

    def __init__(
        self,
        params: ParamsLike | None = None,
        cache: Sequence[DMatrix] | None = None,
        model_file: Booster | formats.Source | None = None,
    ) -> None:
        super().__init__()
        if isinstance(model_file, Booster):
            self.__setstate__(model_file.__getstate__())
        elif model_file is not None:
            self.load_model(model_file)
        for data in cache or ():
            check_dmatrix(data, "Each item in cache")
        if cache and not self._has_model:
            self._first_data = cache[0]
        if params:
            self._set_params(read_params(params))

    def set_param(self, params: ParamsLike | str, value: Any = None) -> None:
        """Sets one parameter by name, or several. `eval_metric` adds to the metrics."""
        given = read_params({params: value} if isinstance(params, str) else params)
        if "eval_metric" in given:
            metrics = self._params.get("eval_metric", []) + given["eval_metric"]
            given["eval_metric"] = list(dict.fromkeys(metrics))
        self._set_params(given)

    def update(self, dtrain: DMatrix, iteration: int, fobj: NativeObjective | None = None) -> None:
        """Adds one round. Random draws follow the model's count of rounds, not `iteration`."""
        self._advance(dtrain, 1, fobj)

    def boost(
        self,
        dtrain: DMatrix,
        iteration: int,
        grad: ArrayLike | None = None,
        hess: ArrayLike | None = None,
        fobj: NativeObjective | None = None,
    ) -> None:
        """Adds one round from a gradient and a hessian, or from a function that gives them."""
        if (grad is None) != (hess is None) or (grad is None) == (fobj is None):
            raise XGBoostError("Provide either the objective, or the gradient and hessian.")
        if fobj is None:
            self._advance_with(dtrain, (grad, hess))
        else:
            self._advance(dtrain, 1, fobj)

    def eval_set(
        self,
        evals: Sequence[tuple[DMatrix, str]],
        iteration: int = 0,
        feval: NativeMetric | None = None,
        output_margin: bool = True,
    ) -> str:
        """A line of scores for these (matrix, name) pairs, such as "[0]\\teval-rmse:0.25"."""
        scores = self._scores(check_evals(evals), feval, output_margin)
        cells = (f"\t{data}-{metric}:{score:.17f}" for data, metric, score in scores)
        return f"[{iteration}]{''.join(cells)}"

    def eval(self, data: DMatrix, name: str = "eval", iteration: int = 0) -> str:
        """`eval_set` for one matrix."""
        return self.eval_set([(data, name)], iteration)

    def reset(self) -> Self:
        """Ends training, and frees what it held."""
        self._end_session()
        self._is_training = False
        return self

    def _rounds(self, iteration_range: tuple[int, int] | None) -> tuple[int, int] | None:
        """The range for `_predict`, where None stands for the rounds up to the best."""
        if iteration_range is not None and tuple(iteration_range) != (0, 0):
            return iteration_range
        return (0, self._n_rounds()) if self._is_training else None

    @allow_positional
    def predict(
        self,
        data: DMatrix,
        *,
        output_margin: bool = False,
        pred_leaf: bool = False,
        pred_contribs: bool = False,
        approx_contribs: bool = False,
        pred_interactions: bool = False,
        validate_features: bool = True,
        training: bool = False,
        iteration_range: tuple[int, int] | None = (0, 0),
        strict_shape: bool = False,
    ) -> NDArray[Any]:
        """Predictions from the rounds in `iteration_range`: by default, up to the best one.

        In their place come margins, leaf numbers, SHAP values with the bias last, or SHAP
        interaction values. `strict_shape` keeps the axis of a single output. `training` leaves
        out the trees that DART drops in the next round.
        """
        check_dmatrix(data, "data")
        if sum(map(bool, (output_margin, pred_leaf, pred_contribs, pred_interactions))) > 1:
            raise XGBoostError("One type of prediction at a time.")
        rounds = self._rounds(iteration_range)
        how: dict[str, Any] = {
            "by_name": validate_features,
            "rounds": rounds,
            "n_threads": self._n_threads(),
        }
        if pred_leaf:
            return kinds.leaves(self._model, data, strict_shape, **how)
        if pred_contribs or pred_interactions:
            return kinds.shap(
                self._model, data, pred_interactions, approx_contribs, strict_shape, **how
            )
        is_whole = rounds in (None, (0, self._n_rounds()))
        if is_whole and training and self._drops_trees and self._n_rounds():
            result = finish(self._dropped_margins(data), self._loss(), output_margin)
        elif is_whole and validate_features and (kept := self._kept_margins(data)):
            result = finish(kept.values, self._loss(), output_margin)
        else:
            predictor = _predict.predict_margins if output_margin else _predict.predict_values
            result = predict_on(predictor, self._model, data, **how)
        return result.reshape(len(result), -1) if strict_shape else result

    def inplace_predict(
        self,
        data: Any,
        iteration_range: tuple[int, int] | None = (0, 0),
        predict_type: str = "value",
        missing: float = np.nan,
        validate_features: bool = True,
        base_margin: ArrayLike | None = None,
        strict_shape: bool = False,
    ) -> NDArray[Any]:
        """As `predict`, on an array, frame or sparse matrix. The type is "value" or "margin"."""
        if predict_type not in ("value", "margin"):
            raise XGBoostError(f"predict_type must be 'value' or 'margin', not {predict_type!r}.")
        model = self._model
        if type(data) is not np.ndarray or data.ndim != 2:
            data = kinds.read_rows(data, model, missing, validate_features)
        result = (_predict.predict_values if predict_type == "value" else _predict.predict_margins)(
            model,
            data,
            missing=missing,
            rounds=self._rounds(iteration_range),
            base_margin=base_margin,
            n_threads=self._n_threads(),
        )
        return result.reshape(len(result), -1) if strict_shape else result

    def save_model(self, fname: str | os.PathLike[str]) -> None:
        """Saves the model and its parameters. A .json or .ubj name gets XGBoost's format."""
        formats.save(self._portable_model(), fname)

    def save_raw(self, raw_format: str = "ubj") -> bytearray:
        """The bytes of a file in the format "ubj", "json" or "native"."""
        return bytearray(formats.to_bytes(self._portable_model(), raw_format))

    def load_model(self, fname: formats.Source) -> None:
        """Takes the model in a file, or in its bytes. Parameters already set apply on top."""
        own = {name: value for name, value in self._params.items() if name not in _MODELS_OWN}
        self._take(formats.load(fname))
        self._set_params(own)

    def to_onnx(self, *, dtype: Any = None, by_column: bool | None = None) -> Any:
        """The model as an `onnx.ModelProto`. `hornbeam.export.to_onnx` explains the options."""
        from .export import to_onnx

        return to_onnx(self, dtype=dtype, by_column=by_column)

    def save_config(self) -> str:
        """Every parameter, as JSON in XGBoost's layout."""
        from ._boosting.config_json import write_config

        return write_config(self._params, self._model if self._has_model else None)

    def load_config(self, config: str) -> None:
        """Takes the parameters in the result of `save_config`."""
        from ._boosting.config_json import read_config

        params = read_config(config)
        self._end_session()
        self._params = Params({k: v for k, v in self._params.items() if k in _MODELS_OWN} | params)
        self._changed()

    def __getstate__(self) -> dict[str, Any]:
        own = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        model = self._model if self._has_model else None
        return {
            "model": model,
            "params": dict(self._params),
            "attributes": self.attributes(),
            "own": own,
        }

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        Inspection.__init__(self)
        vars(self).update(state["own"])
        self._params, self._attributes = Params(state["params"]), dict(state["attributes"])
        self._record = state["model"]

    def copy(self) -> Self:
        """An independent Booster. The two share their trees' memory, which never changes."""
        other = object.__new__(type(self))
        other.__setstate__(self.__getstate__())
        return other

    def __copy__(self) -> Self:
        return self.copy()

    def __deepcopy__(self, memo: Any) -> Self:
        return self.copy()

    def __getitem__(self, rounds: int | slice | EllipsisType) -> Self:
        """A Booster of one round or a slice of them, with no attributes."""
        forest = self._model.forest.slice_rounds(*_read_slice(rounds, self._n_rounds()))
        other = self.copy()
        other._attributes = {}
        other._edit(forest=forest)
        return other

    def __iter__(self) -> Iterator[Self]:
        """A Booster of each round."""
        return (self[index] for index in range(self._n_rounds()))


def check_evals(evals: Any) -> list[tuple[DMatrix, str]]:
    """The user's `evals` as a list."""
    pairs = list(evals or ())
    for pair in pairs:
        is_pair = isinstance(pair, tuple | list) and len(pair) == 2
        if not (is_pair and isinstance(pair[0], DMatrix) and isinstance(pair[1], str)):
            raise TypeError("`evals` must be a list of (DMatrix, name) pairs.")
    return pairs


def _read_slice(rounds: Any, n_rounds: int) -> tuple[int, int, int]:
    if isinstance(rounds, int | np.integer):
        rounds = slice(rounds, int(rounds) + 1 or None)
    elif rounds is ...:
        rounds = slice(None)
    elif isinstance(rounds, tuple):
        raise XGBoostError("A Booster is sliced along one dimension: its rounds.")
    elif not isinstance(rounds, slice):
        raise TypeError(f"A Booster is indexed by an integer or a slice, not by {rounds!r}.")
    start = 0 if rounds.start in (None, ...) else int(rounds.start)
    stop = n_rounds if rounds.stop in (None, ...) or rounds.stop == 0 == start else int(rounds.stop)
    step = 1 if rounds.step is None else int(rounds.step)
    if start < 0 or stop < 0 or step < 1 or start >= stop < n_rounds:
        raise XGBoostError(f"Invalid slice {start}:{stop}:{step}. It must run forwards from 0 up.")
    if start >= n_rounds or stop > n_rounds:
        raise IndexError(f"Rounds {start}:{stop} are out of range: the model has {n_rounds}.")
    return start, stop, step
