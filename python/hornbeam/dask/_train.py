"""`train`."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any, TypedDict

from distributed import worker_client
from distributed.worker import thread_state

from hornbeam import formats, training
from hornbeam._boosting.custom import NativeMetric, NativeObjective
from hornbeam._errors import XGBoostError
from hornbeam._params import ParamsLike
from hornbeam._positional import allow_positional
from hornbeam.booster import Booster, check_evals
from hornbeam.callback import EvalsLog, TrainingCallback

from ._matrix import DaskDMatrix, read_client


class Trained(TypedDict):
    """What `train` returns."""

    booster: Booster
    history: EvalsLog


@contextmanager
def off_the_pool() -> Iterator[None]:
    """If the caller is itself a task, frees its worker's thread for the tasks that it waits for."""
    with worker_client() if hasattr(thread_state, "execution_state") else nullcontext():
        yield


@allow_positional
def train(
    client: Any,
    params: ParamsLike | None,
    dtrain: DaskDMatrix,
    num_boost_round: int = 10,
    *,
    evals: Sequence[tuple[DaskDMatrix, str]] | None = None,
    obj: NativeObjective | None = None,
    early_stopping_rounds: int | None = None,
    xgb_model: Booster | formats.Source | None = None,
    verbose_eval: bool | int | None = True,
    callbacks: Iterable[TrainingCallback] | None = None,
    custom_metric: NativeMetric | None = None,
    maximize: bool | None = None,
) -> Trained:
    """As `hornbeam.train`, on the workers that hold the rows. Returns "booster" and "history".

    `obj` runs on each worker, with that worker's rows. Callbacks run here, and so does
    `custom_metric`, which is sent all the labels and predictions.
    """
    pairs = check_evals(evals)
    others = [matrix for matrix, _ in pairs if matrix is not dtrain]
    companions = [matrix for matrix in others if isinstance(matrix, DaskDMatrix)]
    if not isinstance(dtrain, DaskDMatrix) or len(companions) < len(others):
        raise TypeError("dtrain and each matrix in evals must be a DaskDMatrix.")
    if dtrain._client is not read_client(client):
        raise XGBoostError("dtrain was made with another client.")
    history: EvalsLog = {}
    with off_the_pool(), dtrain._for_training(companions) as own:
        booster = training.train(
            params,
            own,
            num_boost_round,
            evals=[(own if matrix is dtrain else matrix, name) for matrix, name in pairs],
            obj=obj,
            maximize=maximize,
            early_stopping_rounds=early_stopping_rounds,
            evals_result=history,
            verbose_eval=verbose_eval,
            xgb_model=xgb_model,
            callbacks=callbacks,
            custom_metric=custom_metric,
        )
    return {"booster": booster, "history": history}
