"""Runs a study: each trial cross-validates, stops at its best round, and may be pruned."""

import functools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import optuna
from sklearn.base import clone

from hornbeam._auto.clock import Clock
from hornbeam._boosting.custom import is_maximised
from hornbeam._errors import XGBoostError
from hornbeam._progress import Progress

from . import spaces
from .validation import Validation

_COMPLETE = (optuna.trial.TrialState.COMPLETE,)
# A coarse metric, such as the error rate, may not move before this round.
_SLOW_START = 50


class _Curves:
    """A trial's scores by fold and round."""

    def __init__(self, validation: Validation, candidate: Any, metric: str, clock: Clock) -> None:
        self._validation, self._metric, self._clock = validation, metric, clock
        self._run, self._most_rounds = validation.start(candidate), candidate.n_estimators
        self._scores: dict[tuple[int, int], float] = {}

    def _mean(self, folds: Sequence[int], n_rounds: int) -> float:
        if behind := [fold for fold in folds if (fold, n_rounds) not in self._scores]:
            for fold, (metric, score) in zip(behind, self._run(behind, n_rounds), strict=True):
                if metric != self._metric:
                    raise XGBoostError(
                        f"Trials scored by {self._metric} and by {metric} can't be compared. "
                        "Give tune an eval_metric."
                    )
                if math.isnan(score):
                    raise XGBoostError(
                        f"{metric} is undefined on the held-out rows of fold {fold}."
                    )
                self._scores[fold, n_rounds] = score
        return math.fsum(self._scores[fold, n_rounds] for fold in folds) / len(folds)

    def best(self, folds: Sequence[int]) -> tuple[float, int]:
        """The folds' best mean score, and its round. Out of time, it uses the scores it has."""
        sign = -1 if is_maximised(self._metric) else 1
        least, best_round, n_rounds, last_round = math.inf, 1, 0, 1
        while n_rounds < last_round:
            is_first = n_rounds == 0
            n_rounds = min(self._most_rounds, self._validation.next_stop(n_rounds))
            is_known = all((fold, n_rounds) in self._scores for fold in folds)
            if not (is_first or is_known) and self._clock.left <= 0:
                break
            loss = sign * self._mean(folds, n_rounds)
            if loss < least or (loss == least and n_rounds < _SLOW_START):
                least, best_round = loss, n_rounds
            patience = self._validation.patience or 10 + best_round // 8
            last_round = min(self._most_rounds, best_round + patience)
        return sign * least, best_round


class Search:
    """The trials of one call of `tune`."""

    def __init__(self, validation: Validation, space: Any, clock: Clock) -> None:
        self._validation, self._clock = validation, clock
        estimator = validation.estimator
        is_set = estimator.n_estimators != type(estimator)().n_estimators
        self._most_rounds = estimator.n_estimators if is_set else validation.most_rounds
        self._first: dict[str, Any] = {}
        self._suggest: Callable[[Any], Mapping[str, Any]] = space
        if not callable(space):
            ranges = spaces.changed(validation.space, space or {})
            self._first = {name: first for name, (_, first) in ranges.items() if first is not None}
            self._suggest = functools.partial(spaces.suggest, ranges)
        ((self._metric, _),) = validation.start(self._candidate({}))([0], 1)

    def _candidate(self, params: Mapping[str, Any]) -> Any:
        spaces.check_searchable(params)
        estimator = clone(self._validation.estimator)
        return estimator.set_params(**{"n_estimators": self._most_rounds, **params})

    def study(self, given: Any, seed: int) -> Any:
        """The user's study, checked, or else a new one."""
        direction = "maximize" if is_maximised(self._metric) else "minimize"
        if given is None:
            with _quiet_optuna():
                return optuna.create_study(
                    direction=direction,
                    sampler=optuna.samplers.TPESampler(seed=seed, n_startup_trials=6),
                    pruner=optuna.pruners.PercentilePruner(25, n_startup_trials=1),
                )
        if not isinstance(given, optuna.Study):
            raise TypeError(f"study must be an optuna.Study, but it is {given!r}.")
        if [each.name.lower() for each in given.directions] != [direction]:
            raise XGBoostError(f"For {self._metric}, the study's direction must be {direction!r}.")
        for trial in given.get_trials(False, _COMPLETE):
            if trial.user_attrs.get("metric") != self._metric:
                raise XGBoostError(
                    f"Trial {trial.number} of the study is not one that tune scored by "
                    f"{self._metric}, so it can't be compared with new ones."
                )
        return given

    def _score(self, clock: Clock, trial: Any) -> float:
        """Most trials end with their first fold, whose score decides whether the rest run."""
        params = dict(self._suggest(trial))
        curves = _Curves(self._validation, self._candidate(params), self._metric, clock)
        has_result = bool(trial.study.get_trials(False, _COMPLETE))
        folds = range(len(self._validation.folds))
        if not has_result:
            curves.best(folds)  # in step, so that there is a result however soon time runs out
        trial.report(curves.best(folds[:1])[0], 0)
        if has_result and (clock.left <= 0 or trial.should_prune()):
            raise optuna.TrialPruned
        score, n_rounds = curves.best(folds)
        if has_result and clock.left <= 0:
            raise optuna.TrialPruned
        trial.set_user_attr("metric", str(self._metric))
        trial.set_user_attr("params", {**params, "n_estimators": n_rounds})
        return score

    def _refit_share(self) -> float:
        """The refit's time, as a share of its trial's."""
        folds = self._validation.folds
        n_rows = max(len(fold.kept) + len(fold.held) for fold in folds)
        return n_rows / sum(len(fold.kept) for fold in folds)

    def run(self, study: Any, n_trials: int | None, shows: bool) -> Any:
        """Adds trials to the study, and returns an unfitted estimator with the best parameters."""
        if self._first and not study.get_trials(False):
            study.enqueue_trial(self._first)
        clock, share, done = self._clock, self._refit_share(), 0
        reserve = 0.0

        def status() -> str:
            return f"{done} trials, best {self._metric}: {study.best_value:.5f}"

        with _quiet_optuna(), Progress(100, shows, status, unit="%") as progress:
            while not done or (done != n_trials and clock.left > reserve):
                # Any trial may be the best, so each leaves time for its own refit too.
                allowed = Clock(min(clock.left - reserve, clock.left / (1 + share)))
                study.optimize(functools.partial(self._score, allowed), n_trials=1)
                done, reserve = done + 1, share * study.best_trial.duration.total_seconds()
                part = max(done / (n_trials or math.inf), clock.spent / (clock.spent + clock.left))
                progress.advance(int(100 * part) - progress.done)
        return self._candidate(study.best_trial.user_attrs["params"])


@contextmanager
def _quiet_optuna() -> Iterator[None]:
    """Optuna logs every trial, and a traceback for an error that the caller is about to see."""
    level = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(level)
