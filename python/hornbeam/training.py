"""`train` and `cv`."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from . import formats
from ._boosting import folds as splitting
from ._boosting.custom import NativeMetric, NativeObjective
from ._boosting.fold_boosters import CVPack, FoldBoosters
from ._boosting.inspection import as_frame
from ._boosting.loop import Evals, run_rounds
from ._boosting.state import check_dmatrix
from ._config import verbosity
from ._errors import XGBoostError
from ._inputs import warn
from ._param_kinds import Integer
from ._params import ParamsLike, read_params, read_value
from ._positional import allow_positional
from .booster import Booster, check_evals
from .callback import (
    CallbackContainer,
    EarlyStopping,
    EvalsLog,
    EvaluationMonitor,
    TrainingCallback,
)
from .dmatrix import DMatrix

Preprocessing = Callable[[DMatrix, DMatrix, dict[str, Any]], tuple[DMatrix, DMatrix, ParamsLike]]

_COUNT = Integer(0)


@allow_positional
def train(
    params: ParamsLike | None,
    dtrain: DMatrix,
    num_boost_round: int = 10,
    *,
    evals: Evals | None = None,
    obj: NativeObjective | None = None,
    maximize: bool | None = None,
    early_stopping_rounds: int | None = None,
    evals_result: EvalsLog | None = None,
    verbose_eval: bool | int | None = True,
    xgb_model: Booster | formats.Source | None = None,
    callbacks: Iterable[TrainingCallback] | None = None,
    custom_metric: NativeMetric | None = None,
) -> Booster:
    """Trains a new Booster, or adds `num_boost_round` rounds to a copy of `xgb_model`.

    Each (matrix, name) in `evals` is scored every round into the dict `evals_result`, and printed
    every `verbose_eval` rounds. Training stops once the last set's last metric has not improved
    for `early_stopping_rounds`; `maximize` says which way is better, if the name does not.

    `obj(margins, dtrain)` gives a gradient and a hessian. `custom_metric(predictions, matrix)`
    gives (name, value) or a list of them; under a custom `obj` it gets margins.
    """
    n_rounds = read_value("num_boost_round", _COUNT, num_boost_round)
    evals = check_evals(evals)
    if len({name for _, name in evals}) < len(evals):
        raise XGBoostError(f"The names in evals must differ: {[name for _, name in evals]}.")
    if early_stopping_rounds and not evals:
        raise XGBoostError("Must have at least 1 validation dataset in evals for early stopping.")
    listed = _all_callbacks(
        callbacks, evals and verbose_eval, False, early_stopping_rounds, maximize
    )
    watchers = CallbackContainer(listed, custom_metric, output_margin=obj is not None)
    booster = Booster(params, model_file=xgb_model)
    session = booster._begin(dtrain, custom=_is_custom(obj))
    for data, _ in evals:
        session.margins(data, will_return=True)
    earlier_rounds, least_weight = session.n_rounds, session.min_child_weight
    del session

    shows = verbosity(booster._params) > 0
    trained: Booster = run_rounds(booster, dtrain, n_rounds, evals, obj, watchers, shows).reset()
    if evals_result is not None:
        evals_result.update(watchers.history)
    if shows and not earlier_rounds:
        _warn_if_too_light(trained, dtrain, least_weight)
    return trained


@allow_positional
def cv(
    params: ParamsLike | None,
    dtrain: DMatrix,
    num_boost_round: int = 10,
    *,
    nfold: int = 3,
    stratified: bool = False,
    folds: Any = None,
    metrics: str | Iterable[str] | None = (),
    obj: NativeObjective | None = None,
    maximize: bool | None = None,
    early_stopping_rounds: int | None = None,
    fpreproc: Preprocessing | None = None,
    as_pandas: bool = True,
    verbose_eval: bool | int | None = None,
    show_stdv: bool = True,
    seed: int = 0,
    callbacks: Iterable[TrainingCallback] | None = None,
    shuffle: bool = True,
    custom_metric: NativeMetric | None = None,
) -> Any:
    """Trains a Booster on each fold, side by side and on one binning, and scores every round.

    The result has a row for each round, up to the best if training stops early, and columns such
    as "test-rmse-mean" and "test-rmse-std". It is a pandas frame or a dict of lists.

    `folds` is a scikit-learn splitter or a list of (training rows, test rows). Without it, `seed`
    draws `nfold` folds that keep each query whole. `metrics` takes the place of `eval_metric`.
    `fpreproc(dtrain, dtest, params)` returns those three for each fold. The rest is as in `train`.
    """
    check_dmatrix(dtrain, "dtrain")
    n_rounds = read_value("num_boost_round", _COUNT, num_boost_round)
    listed = _all_callbacks(callbacks, verbose_eval, show_stdv, early_stopping_rounds, maximize)
    watchers = CallbackContainer(listed, custom_metric, output_margin=obj is not None, is_cv=True)
    checked = read_params(params)
    own_metrics = read_params({"eval_metric": metrics or checked["eval_metric"]})

    packs: list[CVPack] = []
    for kept, held in _splits(dtrain, folds, nfold, stratified, seed, shuffle):
        fold, test = (dtrain._subset(dtrain._positions(rows)) for rows in (kept, held))
        fold_params = checked
        if fpreproc is not None:
            fold, test, given = fpreproc(fold, test, dict(params or ()))
            fold_params = read_params(given)
        pack = CVPack(fold, test, Booster(fold_params | own_metrics))
        pack.bst._begin(fold, _is_custom(obj), quiet=bool(packs)).margins(test, will_return=True)
        packs.append(pack)

    model = FoldBoosters(packs)
    run_rounds(model, dtrain, n_rounds, (), obj, watchers, verbosity(checked) > 0)
    stopped = model.num_boosted_rounds() < n_rounds and model.attr("best_iteration") is not None
    return _table(watchers.history, model.best_iteration + 1 if stopped else None, as_pandas)


def _is_custom(obj: object) -> bool:
    if obj is not None and not callable(obj):
        raise TypeError(f"obj must be a function, not {obj!r}. Name a built-in one in params.")
    return obj is not None


def _all_callbacks(
    callbacks: Iterable[TrainingCallback] | None,
    verbose: Any,
    show_stdv: bool,
    patience: int | None,
    maximize: bool | None,
) -> list[TrainingCallback]:
    listed = list(callbacks or ())
    if verbose:
        listed.append(EvaluationMonitor(period=int(verbose), show_stdv=show_stdv))
    if patience:
        listed.append(EarlyStopping(rounds=patience, maximize=maximize))
    return listed


def _splits(
    data: DMatrix, folds: Any, nfold: int, stratified: bool, seed: int, shuffle: bool
) -> Sequence[Any]:
    if folds is None:
        nfold = read_value("nfold", Integer(2), nfold)
        if not stratified:
            return splitting.plain_folds(data._info, nfold, seed, shuffle)
        folds = splitting.stratified_splitter(data._info, nfold, seed, shuffle)
    return splitting.given_folds(data._info, folds)


def _table(history: EvalsLog, n_rounds: int | None, as_pandas: bool) -> Any:
    columns = {
        f"{data}-{metric}-{statistic}": [score[index] for score in scores[:n_rounds]]
        for data, metrics in history.items()
        for metric, scores in metrics.items()
        for index, statistic in enumerate(("mean", "std"))
    }
    return as_frame(columns, columns, as_pandas)


def _warn_if_too_light(booster: Booster, data: DMatrix, min_child_weight: float) -> None:
    forest = booster._model.forest
    no_split = 0 < forest.n_trees == len(forest.left)
    if not no_split or forest.cover.max() >= 2 * min_child_weight:
        return
    labels = data._info.label
    if labels is None or np.ptp(labels, axis=0).any():
        warn(
            f"No tree has a split, so the model is constant. The rows' hessians sum to "
            f"{forest.cover.max():.3g}, too little for two leaves of min_child_weight="
            f"{min_child_weight:g}. Lower min_child_weight, or add rows."
        )
