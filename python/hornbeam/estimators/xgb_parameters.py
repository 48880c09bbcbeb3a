"""The XGB estimators' constructor, and how its arguments become training parameters."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from hornbeam._positional import allow_positional
from hornbeam.callback import TrainingCallback

from .base import ForestEstimator

# These steer `fit` itself, and are not in the table of training parameters.
FIT_SETTINGS = (
    "callbacks",
    "early_stopping_rounds",
    "enable_categorical",
    "feature_types",
    "feature_weights",
    "importance_type",
    "missing",
    "n_estimators",
    "validation_fraction",
)
DEFAULT_N_ESTIMATORS = 100

Metric = str | Callable[..., float]


class XGBParameters(ForestEstimator):
    """Stores the arguments. Any other training parameter goes in `kwargs`."""

    kwargs: dict[str, Any]

    @allow_positional
    def __init__(
        self,
        *,
        max_depth: int | None = None,
        max_leaves: int | None = None,
        max_bin: int | None = None,
        grow_policy: str | None = None,
        learning_rate: float | None = None,
        n_estimators: int | None = None,
        verbosity: int | None = None,
        objective: str | Callable[..., Any] | None = None,
        booster: str | None = None,
        tree_method: str | None = None,
        n_jobs: int | None = None,
        gamma: float | None = None,
        min_child_weight: float | None = None,
        max_delta_step: float | None = None,
        subsample: float | None = None,
        sampling_method: str | None = None,
        colsample_bytree: float | None = None,
        colsample_bylevel: float | None = None,
        colsample_bynode: float | None = None,
        reg_alpha: float | None = None,
        reg_lambda: float | None = None,
        scale_pos_weight: float | None = None,
        base_score: ArrayLike | None = None,
        random_state: int | np.random.RandomState | np.random.Generator | None = None,
        missing: float = np.nan,
        num_parallel_tree: int | None = None,
        monotone_constraints: str | Sequence[int] | Mapping[str, int] | None = None,
        interaction_constraints: str | Sequence[Sequence[int | str]] | None = None,
        importance_type: str | None = None,
        device: str | None = None,
        validate_parameters: bool | None = None,
        enable_categorical: bool = True,
        feature_types: Sequence[str] | None = None,
        feature_weights: ArrayLike | None = None,
        max_cat_to_onehot: int | None = None,
        max_cat_threshold: int | None = None,
        multi_strategy: str | None = None,
        eval_metric: Metric | Sequence[Metric] | None = None,
        early_stopping_rounds: int | None = None,
        callbacks: Sequence[TrainingCallback] | None = None,
        validation_fraction: float = 0.1,
        cat_smoothing: float | None = None,
        **kwargs: Any,
    ) -> None:
        arguments = locals()
        for name in _NAMED:
            setattr(self, name, arguments[name])
        if kwargs:
            self.kwargs = kwargs

    @classmethod
    @functools.cache
    def _get_param_names(cls) -> list[str]:
        """The constructor's names and, while it passes on `**kwargs`, its bases' names."""
        names: set[str] = set()
        for base in cls.__mro__[: cls.__mro__.index(XGBParameters) + 1]:
            if "__init__" in vars(base):
                parameters = list(inspect.signature(vars(base)["__init__"]).parameters.values())[1:]
                names.update(p.name for p in parameters if p.kind < p.VAR_KEYWORD)
                names -= {p.name for p in parameters if p.kind is p.VAR_POSITIONAL}
                if not any(p.kind is p.VAR_KEYWORD for p in parameters):
                    break
        return sorted(names)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments, with those in `kwargs`."""
        return {**super().get_params(deep), **getattr(self, "kwargs", {})}

    def set_params(self, **params: Any) -> Self:
        """Sets arguments for the next `fit`, which checks their names and values."""
        names = self._get_param_names()
        for name, value in params.items():
            if name in names or name in _NAMED:
                setattr(self, name, value)
            else:
                self.kwargs = {**getattr(self, "kwargs", {}), name: value}
        return self

    def get_xgb_params(self) -> dict[str, Any]:
        """The parameters as `train` takes them. A random state gives a new seed each time."""
        params = {name: getattr(self, name) for name in _NAMED if name not in FIT_SETTINGS}
        params.update(getattr(self, "kwargs", {}))
        state = params["random_state"]
        if isinstance(state, np.random.RandomState | np.random.Generator):
            params["random_state"] = int.from_bytes(state.bytes(4), "little") >> 1
        own_functions = [name for name in ("objective", "eval_metric") if callable(params[name])]
        return {name: value for name, value in params.items() if name not in own_functions}

    def get_num_boosting_rounds(self) -> int:
        """The number of rounds that `fit` runs, unless it stops early."""
        return DEFAULT_N_ESTIMATORS if self.n_estimators is None else self.n_estimators


_SIGNATURE = inspect.signature(XGBParameters.__init__)
_NAMED = tuple(p.name for p in _SIGNATURE.parameters.values() if p.kind is p.KEYWORD_ONLY)


def with_all_parameters[Function: Callable[..., Any]](init: Function) -> Function:
    """Shows, in the signature of a constructor that only changes defaults, all that it takes."""
    *own, _ = inspect.signature(init).parameters.values()
    names = {parameter.name for parameter in own}
    rest = [p for p in _SIGNATURE.parameters.values() if p.name not in names]
    init.__signature__ = _SIGNATURE.replace(parameters=own + rest)  # type: ignore[attr-defined]
    return allow_positional(init)
