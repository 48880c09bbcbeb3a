"""Tuning with Optuna."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from sklearn.utils import check_random_state

from ._auto.clock import Clock
from ._auto.scoring import check_metric
from ._config import get_config
from ._errors import XGBoostError
from ._extras import import_extra
from ._param_kinds import Integer, Number
from ._params import read_value
from .callback import EvalsLog, TrainingCallback
from .estimators.adaboost_base import AdaBoost
from .estimators.gbm_base import GradientBoosting
from .estimators.xgb import XGBModel
from .estimators.xgb_forest import XGBRFClassifier, XGBRFRegressor
from .estimators.xgb_ranker import XGBRanker

__all__ = ["OptunaPruningCallback", "TuneResult", "XGBoostPruningCallback", "tune"]

_DEFAULT_TRIALS = 30


class TuneResult(NamedTuple):
    """The best model, refitted on all the rows, and the `optuna.Study` that found it."""

    model: Any
    study: Any

    @property
    def best_params(self) -> dict[str, Any]:
        """The searched parameters of `model`, and its `n_estimators`."""
        return dict(self.study.best_trial.user_attrs["params"])

    @property
    def best_score(self) -> float:
        """The best trial's mean score over the folds."""
        return float(self.study.best_value)


def tune(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    space: Mapping[str, Any] | Callable[[Any], Mapping[str, Any]] | None = None,
    cv: Any = 5,
    groups: Any = None,
    eval_metric: Any = None,
    n_trials: int | None = None,
    time_limit: float | None = None,
    study: Any = None,
    random_state: Any = 0,
    **fit_params: Any,
) -> TuneResult:
    """Searches an XGB, gradient boosting or AdaBoost estimator's parameters, and refits the best.

    space        changes to the built-in ranges, or a function from a trial to all its parameters;
                 a parameter that is set on `estimator` is not searched
    cv, groups   as for `AutoClassifier`
    eval_metric  a metric's name, or f(y_true, y_predicted); by default, that of the loss
    n_trials     30, unless there is a `time_limit`, which is in seconds and includes the refit
    study        an `optuna.Study` to add to, with its own sampler, pruner and storage
    fit_params   `sample_weight`, and for XGB estimators `base_margin`, `qid` or `group`

    Early stopping chooses `n_estimators`. If that is set on `estimator`, it is the upper bound.
    """
    if time_limit is not None:
        time_limit = read_value("time_limit", Number(above=0), time_limit)
    clock = Clock(time_limit)
    if n_trials is not None or time_limit is None:
        n_trials = _DEFAULT_TRIALS if n_trials is None else n_trials
        n_trials = read_value("n_trials", Integer(1), n_trials)
    check_metric(eval_metric)
    if y is None:
        raise XGBoostError("tune requires y to be passed, but the target y is None.")
    if not (space is None or callable(space) or isinstance(space, Mapping)):
        raise TypeError(f"space must be a dict or a function of a trial, but it is {space!r}.")
    for name in fit_params.keys() - _fit_params_of(estimator):
        raise TypeError(f"tune can't use the argument {name!r} with {type(estimator).__name__}.")

    import_extra("optuna", "tune")
    from ._tuning.classic import ClassicValidation
    from ._tuning.search import Search
    from ._tuning.validation import Request
    from ._tuning.xgb import XGBValidation

    seed = int(check_random_state(random_state).randint(2**31 - 1))
    kind = XGBValidation if isinstance(estimator, XGBModel) else ClassicValidation
    request = Request(X, y, fit_params, cv, groups, eval_metric, seed)
    search = Search(kind(estimator, request), space, clock)
    study = search.study(study, seed)
    best = search.run(study, n_trials, shows=get_config()["verbosity"] > 0)
    return TuneResult(best.fit(X, y, **fit_params), study)


def _fit_params_of(estimator: Any) -> set[str]:
    if isinstance(estimator, GradientBoosting | AdaBoost):
        return {"sample_weight"}
    is_forest = isinstance(estimator, XGBRFClassifier | XGBRFRegressor)
    is_distributed = type(estimator).__module__.startswith("hornbeam.dask")
    if not isinstance(estimator, XGBModel) or is_forest or is_distributed:
        raise TypeError(
            "tune takes one of hornbeam's XGB, GradientBoosting or AdaBoost estimators, other "
            f"than a forest or one for Dask, but got {estimator!r}."
        )
    queries = {"qid", "group"} if isinstance(estimator, XGBRanker) else set()
    return {"sample_weight", "base_margin", *queries}


class OptunaPruningCallback(TrainingCallback):
    """Reports a score to an Optuna trial each round, and raises `TrialPruned` when told to.

    `observation_key` is "<evaluation set>-<metric>", such as "validation_0-logloss" or, in `cv`,
    "test-rmse". By default it is the last metric of the last set.
    """

    def __init__(self, trial: Any, observation_key: str | None = None) -> None:
        self.trial = trial
        self.observation_key = observation_key

    def after_iteration(self, model: Any, epoch: int, evals_log: EvalsLog) -> bool:
        """Reports the round's score, which in `cv` is the mean over the folds."""
        latest = {
            f"{data}-{metric}": scores[-1]
            for data, metrics in evals_log.items()
            for metric, scores in metrics.items()
        }
        if not latest:
            raise XGBoostError("Pruning needs an evaluation set to score.")
        key = self.observation_key or next(reversed(latest))
        if key not in latest:
            raise XGBoostError(f"No score is named {key!r}. The log has {', '.join(latest)}.")
        score = latest[key]
        self.trial.report(score[0] if isinstance(score, tuple) else score, epoch)
        if self.trial.should_prune():
            raise import_extra("optuna", "Pruning").TrialPruned(f"Pruned at round {epoch}.")
        return False


# The name of Optuna's own callback, so that a program needs only another import.
XGBoostPruningCallback = OptunaPruningCallback
