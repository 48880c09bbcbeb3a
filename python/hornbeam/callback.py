"""Code that runs between rounds: early stopping, logs, schedules, checkpoints, and the user's."""

import math
import os
import pickle
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ._boosting.custom import is_maximised
from ._errors import XGBoostError
from ._inputs import warn
from ._param_kinds import Integer, Number
from ._params import read_value
from ._positional import allow_positional
from .formats.atomic import write_atomically

__all__ = [
    "CallbackContainer",
    "EarlyStopping",
    "EvaluationMonitor",
    "LearningRateScheduler",
    "TrainingCallback",
    "TrainingCheckPoint",
]

# By evaluation set and metric, a score for each round. In `cv` a score is (mean, deviation).
_HOOKS = ("before_training", "after_training", "before_iteration", "after_iteration")


class TrainingCallback:
    """The base of every callback. `model` is the Booster or, in `cv`, all the folds' boosters."""

    type EvalsLog = dict[str, dict[str, list[Any]]]

    def before_training(self, model: Any) -> Any:
        """Runs first, and returns the model to train."""
        return model

    def after_training(self, model: Any) -> Any:
        """Runs last, and returns the model to keep."""
        return model

    def before_iteration(self, model: Any, epoch: int, evals_log: EvalsLog) -> bool:
        """Runs before each round. True stops training."""
        return False

    def after_iteration(self, model: Any, epoch: int, evals_log: EvalsLog) -> bool:
        """Runs after each round, with that round's scores in the log. True stops training."""
        return False


type EvalsLog = TrainingCallback.EvalsLog


class CallbackContainer:
    """Scores each round into `history`, and runs the callbacks in order."""

    def __init__(
        self,
        callbacks: Sequence[TrainingCallback],
        metric: Callable[..., Any] | None = None,
        output_margin: bool = True,
        is_cv: bool = False,
    ) -> None:
        for callback in callbacks:
            if not all(hasattr(callback, hook) for hook in _HOOKS) or isinstance(callback, type):
                raise TypeError(
                    f"A callback must be an instance of `TrainingCallback`, but got {callback!r}."
                )
        if metric is not None and not callable(metric):
            raise TypeError(
                f"custom_metric must be callable, but it is {metric!r}. "
                "Name a built-in metric in the eval_metric parameter."
            )
        self.callbacks = list({id(callback): callback for callback in callbacks}.values())
        self.metric = metric
        self.is_cv = is_cv
        self.history: EvalsLog = {}
        self._output_margin = output_margin

    def before_training(self, model: Any) -> Any:
        """Passes the model through each callback."""
        return self._pass_through("before_training", model)

    def after_training(self, model: Any) -> Any:
        """Passes the model through each callback."""
        return self._pass_through("after_training", model)

    def _pass_through(self, hook: str, model: Any) -> Any:
        for callback in self.callbacks:
            model = getattr(callback, hook)(model)
            if not hasattr(model, "cvfolds" if self.is_cv else "num_boosted_rounds"):
                raise TypeError(f"{type(callback).__name__}.{hook} should return the model.")
        return model

    def before_iteration(self, model: Any, epoch: int, dtrain: Any, evals: Any) -> bool:
        """Whether a callback asks to stop."""
        return any(c.before_iteration(model, epoch, self.history) for c in self.callbacks)

    def after_iteration(self, model: Any, epoch: int, dtrain: Any, evals: Any) -> bool:
        """Scores `evals`, and says whether a callback asks to stop."""
        for data, metric, score in model._scores(evals or (), self.metric, self._output_margin):
            self.history.setdefault(data, {}).setdefault(metric, []).append(score)
        return any(c.after_iteration(model, epoch, self.history) for c in self.callbacks)


class LearningRateScheduler(TrainingCallback):
    """Sets the learning rate between rounds: entry i, or `learning_rates(i)`, is round i + 1's."""

    def __init__(self, learning_rates: Callable[[int], float] | Sequence[float]) -> None:
        if not callable(learning_rates) and np.ndim(learning_rates) != 1:
            raise TypeError(
                f"learning_rates must be a function or a sequence, but it is {learning_rates!r}."
            )
        self.learning_rates = learning_rates

    def after_iteration(self, model: Any, epoch: int, evals_log: EvalsLog) -> bool:
        """Sets the next round's rate."""
        rates = self.learning_rates
        if not callable(rates) and epoch >= len(rates):
            raise XGBoostError(f"learning_rates has {len(rates)} entries, but needs one a round.")
        model.set_param("learning_rate", rates(epoch) if callable(rates) else rates[epoch])
        return False


class EarlyStopping(TrainingCallback):
    """Stops once a score has not improved by more than `min_delta` for `rounds` rounds.

    It watches the last metric of the last evaluation set unless they are named, and sets the
    model's `best_iteration` and `best_score`. `save_best` drops the trees after the best round.
    One instance can serve any number of fits, one after another.
    """

    @allow_positional
    def __init__(
        self,
        *,
        rounds: int,
        metric_name: str | None = None,
        data_name: str | None = None,
        maximize: bool | None = None,
        save_best: bool = False,
        min_delta: float = 0.0,
    ) -> None:
        self.rounds = read_value("early_stopping_rounds", Integer(0), rounds)
        self.metric_name = metric_name
        self.data = data_name
        self.maximize = maximize
        self.save_best = save_best
        self._min_delta = read_value("min_delta", Number(least=0), min_delta)
        self._forget(0)

    def _forget(self, starting_round: int) -> None:
        self.starting_round = starting_round
        self.current_rounds = 0
        self.stopping_history: EvalsLog = {}
        self.best_scores: EvalsLog = {}
        self._best_loss = math.nan
        self._best_model: Any = None

    def before_training(self, model: Any) -> Any:
        """Forgets any earlier fit."""
        if self.save_best and hasattr(model, "cvfolds"):
            raise XGBoostError("`save_best` does not apply to `cv`, which returns no model.")
        self._forget(model.num_boosted_rounds())
        return model

    def after_iteration(self, model: Any, epoch: int, evals_log: EvalsLog) -> bool:
        """Notes the round if it is the best so far."""
        if not evals_log:
            raise XGBoostError("Must have at least 1 validation dataset and metric to stop early.")
        data = _pick(evals_log, self.data, "dataset")
        metric = _pick(evals_log[data], self.metric_name, "metric")
        entry = evals_log[data][metric][-1]
        if not self.stopping_history:
            self.stopping_history, self.best_scores = {data: {metric: []}}, {data: {metric: []}}
            maximize = is_maximised(metric) if self.maximize is None else self.maximize
            self._sign = -1 if maximize else 1
        self.stopping_history[data][metric].append(entry)

        score = entry[0] if isinstance(entry, tuple) else entry
        loss = self._sign * score
        if math.isnan(loss) and epoch == 0:
            warn(f"{data}-{metric} is NaN, so early stopping can't tell which round is best.")
        if loss < self._best_loss - self._min_delta or math.isnan(self._best_loss):
            self._best_loss, self.current_rounds = loss, 0
            self.best_scores[data][metric].append(entry)
            model.set_attr(best_iteration=self.starting_round + epoch, best_score=score)
            # DART's later rounds reweight the earlier trees, so no slice would be this model.
            if not hasattr(model, "cvfolds") and model._drops_trees:
                self._best_model = model.copy()
        else:
            self.current_rounds += 1
        return bool(self.current_rounds >= self.rounds)

    def after_training(self, model: Any) -> Any:
        """Cuts the model at its best round, if that was asked for."""
        best, self._best_model = self._best_model, None
        if best is not None:
            return best
        if not self.save_best or not self.stopping_history:
            return model
        best = model[: model.best_iteration + 1]
        best.set_attr(**model.attributes())
        return best


def _pick(log: dict[str, Any], name: str | None, what: str) -> str:
    if not name:
        return next(reversed(log))
    if name not in log:
        raise XGBoostError(f"No {what} named: {name}. The log has {', '.join(log)}.")
    return name


def _print_line(line: str) -> None:
    print(line.strip(), flush=True)


class EvaluationMonitor(TrainingCallback):
    """Prints the scores every `period` rounds, and after the last. Only `rank` 0 prints."""

    def __init__(
        self,
        rank: int = 0,
        period: int = 1,
        show_stdv: bool = False,
        logger: Callable[[str], None] | None = None,
    ) -> None:
        self.printer_rank = rank
        self.period = read_value("period", Integer(1), period)
        self.show_stdv = show_stdv
        self._logger = logger or _print_line
        self._unprinted: tuple[int, EvalsLog] | None = None

    def before_training(self, model: Any) -> Any:
        """Forgets any earlier fit."""
        self._unprinted = None
        return model

    def after_iteration(self, model: Any, epoch: int, evals_log: EvalsLog) -> bool:
        """Prints the round's line, if it is due."""
        if evals_log and self.printer_rank == 0:
            self._unprinted = (epoch, evals_log)
            if epoch % self.period == 0:
                self._flush()
        return False

    def after_training(self, model: Any) -> Any:
        """Prints the last round's line."""
        self._flush()
        return model

    def _flush(self) -> None:
        if self._unprinted is None:
            return
        (epoch, log), self._unprinted = self._unprinted, None
        cells = [
            f"\t{data}-{metric}:{self._format(scores[-1])}"
            for data, metrics in log.items()
            for metric, scores in metrics.items()
        ]
        self._logger(f"[{epoch}]{''.join(cells)}\n")

    def _format(self, score: float | tuple[float, float]) -> str:
        if not isinstance(score, tuple):
            return f"{score:.5f}"
        return f"{score[0]:.5f}+{score[1]:.5f}" if self.show_stdv else f"{score[0]:.5f}"


class TrainingCheckPoint(TrainingCallback):
    """Saves the model every `interval` rounds, as `name_<round>.ubj` or `.pkl` in `directory`."""

    default_format = "ubj"

    def __init__(
        self,
        directory: str | os.PathLike[str],
        name: str = "model",
        as_pickle: bool = False,
        interval: int = 100,
    ) -> None:
        self._directory = Path(directory)
        self._name = name
        self._as_pickle = as_pickle
        self._interval = read_value("interval", Integer(1), interval)

    def after_iteration(self, model: Any, epoch: int, evals_log: EvalsLog) -> bool:
        """Saves the model, if that is due."""
        if epoch == 0 or epoch % self._interval:
            return False
        stem = f"{self._name}_{model.num_boosted_rounds() - 1}"
        if self._as_pickle:
            write_atomically(str(self._directory / f"{stem}.pkl"), pickle.dumps(model))
        else:
            model.save_model(self._directory / f"{stem}.{self.default_format}")
        return False
