"""Trains a booster on each fold and one on all the rows, and averages them into one model."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from hornbeam._boosting.margins import finish
from hornbeam._forest import Forest
from hornbeam._model import Model
from hornbeam._progress import Progress

from .clock import Clock
from .design import Matrices
from .folds import Fold
from .judge import Judge
from .member import Member, advance
from .search import Recipe, find_recipe
from .task import Task

_STRIDE = 8
# Under a time limit, fewer boosters do better than boosters with fewer rounds than this.
_LEAST_ROUNDS = 60
# Averaging cancels some overfitting, so the average is at its best later than its members are.
_PAST_THE_BEST = 1.2


def fit_ensemble(
    task: Task, folds: Sequence[Fold], eval_metric: Any, derive: bool, clock: Clock, shows: bool
) -> Model:
    """The model, with its out-of-fold predictions, their score and its settings as extras."""
    recipe = find_recipe(task, folds, derive, clock.share(0.3))
    matrices = Matrices(task, recipe.design)
    members, settings, most_rounds = _make_members(matrices, folds, recipe, clock)
    judge = Judge(task, members, eval_metric)
    n_trained = _train(members, judge, most_rounds, clock, shows)
    n_rounds = min(n_trained, int(_PAST_THE_BEST * judge.best_round))

    forest, derived = matrices.for_users(_average(members, n_rounds))
    loss, margins = members[0].loss, judge.out_of_fold_margins()
    predictions = finish(np.nan_to_num(margins), loss, output_margin=False)
    predictions[np.isnan(margins[0])] = np.nan
    return Model(
        forest=forest,
        schema=task.schema,
        classes=task.classes,
        derived=derived,
        objective=loss.name,
        objective_params=loss.params,
        extras={
            "oof_prediction": predictions,
            "oof_score": judge.score,
            "oof_metric": judge.name,
            "boosters": [own | {"n_estimators": n_rounds} for own in settings],
        },
    )


def _make_members(
    matrices: Matrices, folds: Sequence[Fold], recipe: Recipe, clock: Clock
) -> tuple[list[Member], list[dict[str, Any]], int]:
    """As many as there is time for, their settings, and the most rounds that they may take."""
    task, rows = matrices.task, np.arange(matrices.task.n_rows)
    largest, *others = sorted(folds, key=lambda fold: -len(fold.kept))
    wanted = [largest, Fold(rows, rows[:0]), *others]
    planned = n_rounds = recipe.planned_rounds(task)
    if clock.left < math.inf:
        start = clock.spent
        pilot = Member(matrices, largest, recipe.settings(task, 0, planned))
        setup = clock.spent - start
        advance([pilot], 1)
        start = clock.spent
        advance([pilot], 2)
        per_round = (clock.spent - start) / 2
        wanted = wanted[: max(1, int(clock.left / (setup + _LEAST_ROUNDS * per_round)))]
        n_rounds = max(1, min(planned, int(0.8 * clock.left / len(wanted) / per_round)))
        del pilot
    settings = [recipe.settings(task, number, n_rounds) for number in range(len(wanted))]
    members = [Member(matrices, fold, settings[i], i) for i, fold in enumerate(wanted)]
    return members, settings, 3 * planned // 2


def _train(
    members: Sequence[Member], judge: Judge, most_rounds: int, clock: Clock, shows: bool
) -> int:
    """Advances the members in step until they all stall, and returns the number of rounds."""
    # What follows training takes a few hundredths of its time.
    clock, step = clock.share(0.95), 1
    with Progress(most_rounds, shows, lambda: f"{judge.name}: {judge.score:.5f}") as progress:
        while step > 0 and not judge.has_stalled(progress.done):
            advance(members, step)
            judge.note(progress.done + step)
            progress.advance(step)
            affordable = clock.left / clock.spent * progress.done
            step = int(min(_STRIDE, progress.done, most_rounds - progress.done, affordable))
    return progress.done


def _average(members: Sequence[Member], n_rounds: int) -> Forest:
    """One forest, in which members that saw more rows count for more."""
    sizes = np.array([len(member.fold.kept) for member in members], np.float64)
    shares = sizes * sizes * sizes
    shares /= shares.sum()
    forests = [member.forest().slice_rounds(0, n_rounds) for member in members]
    pairs = list(zip(shares, forests, strict=True))
    joined = Forest.concatenate(
        [f.replace(tree_weight=share * f.tree_weight) for share, f in pairs]
    )
    first = forests[0].intercept
    return joined.replace(
        intercept=first + sum(share * (f.intercept - first) for share, f in pairs)
    )
