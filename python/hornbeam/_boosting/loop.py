"""The one training loop, for `train`, `cv` and every estimator."""

from collections.abc import Sequence
from typing import Any

from hornbeam._progress import Progress
from hornbeam.callback import CallbackContainer, EvaluationMonitor
from hornbeam.dmatrix import DMatrix

from .custom import NativeObjective

Evals = Sequence[tuple[DMatrix, str]]


def run_rounds(
    model: Any,
    dtrain: DMatrix,
    n_rounds: int,
    evals: Evals,
    objective: NativeObjective | None,
    watchers: CallbackContainer,
    show_progress: bool,
) -> Any:
    """Trains `model`, a Booster or the folds of a cross-validation, and returns the one to keep.

    Python runs between rounds only if something watches them. Otherwise the engine gets them all
    at once, or as many as fit between two drawings of the progress bar.
    """

    def status() -> str:
        latest = [
            (f"{data}-{metric}", scores[-1])
            for data, metrics in watchers.history.items()
            for metric, scores in metrics.items()
        ][-1:] or model._training_score()
        return "".join(f"{k}: {v[0] if isinstance(v, tuple) else v:.5f}" for k, v in latest)

    scored = bool(evals) or watchers.is_cv
    watched = scored or bool(watchers.callbacks)
    prints = scored and any(isinstance(c, EvaluationMonitor) for c in watchers.callbacks)
    model = watchers.before_training(model)
    with Progress(n_rounds, show_progress and not prints, status) as progress:
        while (epoch := progress.done) < n_rounds:
            if watchers.before_iteration(model, epoch, dtrain, evals):
                break
            step = 1 if watched or objective else progress.next_step()
            model._advance(dtrain, step, objective)
            if watchers.after_iteration(model, epoch, dtrain, evals):
                break
            progress.advance(step)
    return watchers.after_training(model)
