"""What AdaBoost, gradient boosting and random forests share: scikit-learn's conventions."""

import difflib
import os
import weakref
from collections.abc import Mapping
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, StrOptions

from hornbeam._config import n_threads
from hornbeam._errors import XGBoostError
from hornbeam._forest import Forest
from hornbeam._limits import MAX_BINS
from hornbeam._model import Model

from .base import ForestEstimator

Doubles = NDArray[np.float64]
Constraints = dict[str, list[Any]]

MOST_INT = 2**31 - 1

_views: weakref.WeakKeyDictionary[Model, Any] = weakref.WeakKeyDictionary()


def count_from(least: int) -> Interval:
    """The constraint on a whole-number parameter."""
    return Interval(Integral, least, MOST_INT, closed="both")


def extended(earlier: Model | None, extras: Mapping[str, Any]) -> dict[str, Any]:
    """Each array of `extras`, after the one of that name in a model that is being continued."""
    if earlier is None:
        return dict(extras)
    return {name: np.concatenate([earlier.extras[name], new]) for name, new in extras.items()}


def mean_tree_importances(forest: Forest) -> Doubles:
    """The sum over trees of each column's share of a tree's gain, times the tree's weight."""
    splits = np.flatnonzero(forest.left >= 0)
    trees = np.searchsorted(forest.tree_offsets, splits, side="right") - 1
    gains = np.maximum(forest.gain[splits], 0)
    totals = np.bincount(trees, gains, forest.n_trees)
    shares = gains / np.where(totals > 0, totals, 1)[trees] * forest.tree_weight[trees]
    return np.bincount(forest.feature[splits], shares, forest.n_features).astype(np.float64)


class ClassicEstimator(ForestEstimator):
    """An ensemble of scikit-learn's kind of tree, with that library's parameters."""

    _parameter_constraints: ClassVar[Constraints] = {
        "n_estimators": [count_from(1)],
        "random_state": ["random_state"],
        "max_bin": [Interval(Integral, 2, MAX_BINS, closed="both"), StrOptions({"exact"}), None],
        "n_jobs": [Integral, None],
    }

    n_estimators: int
    random_state: Any
    max_bin: int | str | None
    n_jobs: int | None

    # Fitted estimators of other libraries that are part of the model, but can't be in a `Model`.
    _foreign: tuple[Any, ...] = ()

    def __new__(cls, *args: Any, **params: Any) -> Self:
        if cls.__init__.__module__.startswith("hornbeam."):
            for name in params.keys() - cls._get_param_names():
                for near in difflib.get_close_matches(name, cls._get_param_names(), 1):
                    raise TypeError(
                        f"{cls.__name__} got an unexpected keyword argument {name!r}. "
                        f"Did you mean {near!r}?"
                    )
        return super().__new__(cls)  # type: ignore[no-any-return]

    def _store(self, arguments: Mapping[str, Any]) -> None:
        """Keeps the constructor's arguments, given as its `locals()`, as attributes."""
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})

    def _finish(self, model: Model, foreign: tuple[Any, ...] = ()) -> Self:
        self._adopt(model)
        self._foreign = foreign
        return self

    def _restore(self, model: Model) -> None:
        super()._restore(model)
        self._foreign = ()

    def _threads(self) -> int:
        return n_threads(self.n_jobs)

    def _seed(self, earlier: int | None = None) -> int:
        """The seed of a fit. One that continues an `earlier` fit continues its draws."""
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        if earlier is not None:
            return earlier
        return int(check_random_state(self.random_state).randint(MOST_INT))

    def _model_to_continue(self) -> Model | None:
        if not (self.warm_start and self.__sklearn_is_fitted__()):
            return None
        n_fitted = self._model.forest.n_rounds
        if self.n_estimators < n_fitted:
            raise XGBoostError(
                f"With warm_start, n_estimators={self.n_estimators} must be at least the "
                f"{n_fitted} that the model has."
            )
        return self._model

    def _make_views(self, model: Model) -> Any:
        raise NotImplementedError

    @property
    def estimators_(self) -> Any:
        """The single trees, as read-only scikit-learn trees that share the model's arrays."""
        model = self._fitted()
        if model not in _views:
            _views[model] = self._make_views(model.replace())  # a copy, so that the key can die
        return _views[model]

    def __len__(self) -> int:
        return len(self.estimators_)

    def __getitem__(self, index: Any) -> Any:
        return self.estimators_[index]

    def __bool__(self) -> bool:
        return True

    def _require_only_trees(self, action: str) -> None:
        if self._foreign:
            raise XGBoostError(
                f"{action} needs a model made only of hornbeam's trees, but this one includes a "
                f"{type(self._foreign[0]).__name__}. pickle and joblib can store it."
            )

    def save_model(self, fname: str | os.PathLike[str]) -> None:
        """Saves the model and its parameters. A .json or .ubj name gets XGBoost's format."""
        self._require_only_trees("save_model")
        super().save_model(fname)
