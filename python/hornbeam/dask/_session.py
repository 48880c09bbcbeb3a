"""A training session whose rows are on a cluster.

The training loop, and so every callback, runs in the caller. The session remembers a checkpoint
and the steps since. If a worker is lost, a new job starts from the one and repeats the others.
"""

from __future__ import annotations

import time
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from distributed.protocol.pickle import dumps

from hornbeam._boosting.custom import NativeObjective
from hornbeam._boosting.margins import Floats, Margins
from hornbeam._boosting.options import drops_trees
from hornbeam._boosting.session import Session
from hornbeam._config import n_threads, verbosity
from hornbeam._errors import XGBoostError
from hornbeam._forest import Forest
from hornbeam._inputs import warn
from hornbeam._model import Model
from hornbeam._objectives import Loss
from hornbeam._params import Params
from hornbeam.dmatrix import DMatrix

from ._job import Job, WorkerLost
from ._worker import Score, Step

if TYPE_CHECKING:
    from ._matrix import DaskDMatrix

STEP_SECONDS = 0.5
CHECKPOINT_SECONDS = 2.0
_MOST_ATTEMPTS = 4


class ClusterSession(Session):
    """Stands in for the sessions on the workers."""

    def __init__(self, model: Model | None, params: Params, data: DaskDMatrix, custom: bool):
        self.data, self.custom = data, custom
        self._client, self._matrices = data._client, [data]
        self._checkpoint = model
        self._steps: list[Step] = []
        self._job: Job | None = None
        for matrix in data._companions:
            self._place_of(matrix)
        self._reference = None if data._ref is None else self._place_of(data._ref)
        self._failed = False
        self._pickled: tuple[NativeObjective, bytes] | None = None
        self._scores: dict[Score, float] = {}
        self._asked: dict[Score, None] = {}
        self._rounds_per_step = 1
        self._resumable = not params["lambdarank_unbiased"]
        self.set_options(params)
        data._sessions.add(self)
        self._model, self.loss, self.default_metric, self.min_child_weight = self._ask(None)
        self.n_rounds = self._model.forest.n_rounds
        self._next_checkpoint = time.monotonic() + CHECKPOINT_SECONDS

    def close(self) -> None:
        """Ends the workers' tasks. A later call starts them again."""
        if self._job is not None:
            self._job.close()
        self._job = None

    def _start(self) -> Any:
        self._job = Job(self._client, [matrix._partitions for matrix in self._matrices])
        layouts = [matrix._layout for matrix in self._matrices]
        start = self._checkpoint, self._params, self.custom
        answer = self._job.ask("start", layouts, self._reference, *start)
        for step in self._steps:
            self._job.ask("advance", step, [])
        return answer

    def _ask(self, command: str | None, *arguments: object) -> Any:
        """A command's answer or, with none, that of starting."""
        for attempt in range(1, _MOST_ATTEMPTS + 1):
            try:
                started = self._start() if self._job is None else None
                return self._job.ask(command, *arguments) if command and self._job else started
            except WorkerLost as loss:
                self.close()
                reason = str(loss)
            except BaseException:
                self.close()
                raise
            if attempt < _MOST_ATTEMPTS and verbosity(self._params) > 0:
                n_kept = self._checkpoint.forest.n_rounds if self._checkpoint else 0
                warn(f"{reason} Training resumes from round {n_kept}.")
        raise XGBoostError(f"{reason} That makes {_MOST_ATTEMPTS} losses with no progress between.")

    def set_options(self, params: Params) -> None:
        """The workers get them with the next step."""
        self._params = Params({**params, "nthread": params["nthread"] or n_threads(None)})
        self.n_threads = n_threads(params["nthread"])
        # The trees alone don't restore DART's margins to the last bit, or the position bias.
        self._resumable &= not drops_trees(params)

    def serves(self, data: DMatrix, custom: bool) -> bool:
        return data is self.data and (custom or not self.custom)

    def _run(self, n_rounds: int, objective: bytes | None) -> None:
        step = Step(self._params, n_rounds, objective)
        try:
            self._scores, self._asked = self._ask("advance", step, list(self._asked)), {}
            self._steps.append(step)
            self.n_rounds += n_rounds
            if self._resumable and time.monotonic() > self._next_checkpoint:
                self.model()
        except BaseException:
            self._failed = True
            raise

    def advance(self, n_rounds: int) -> None:
        """In short steps, so that there are checkpoints between them."""
        end = self.n_rounds + n_rounds
        while count := min(self._rounds_per_step, end - self.n_rounds):
            start = time.monotonic()
            self._run(count, None)
            self._rounds_per_step = max(1, int(count * STEP_SECONDS / (time.monotonic() - start)))

    def evaluate(self, objective: NativeObjective) -> Any:
        """Left to the workers."""
        return objective

    def derivatives(self, pair: object) -> Any:
        if not callable(pair):
            raise XGBoostError("On a cluster, give the objective as a function and not as arrays.")
        return pair

    def advance_with(self, derivatives: Any) -> None:
        if self._pickled is None or self._pickled[0] is not derivatives:
            self._pickled = derivatives, dumps(derivatives)
        self._run(1, self._pickled[1])

    def margins_for_round(self) -> Floats:
        raise XGBoostError("The margins that DART trains on stay on the cluster.")

    def forest(self) -> Forest:
        """The workers' rounds, which become the checkpoint. After a failed step, older ones."""
        if self._failed:
            return self._model.forest
        start = time.monotonic()
        forest: Forest = self._ask("forest")
        self._model = self._model.replace(forest=forest)
        if self._resumable and forest.n_rounds:
            self._checkpoint, self._steps = self._model, []
        end = time.monotonic()
        self._next_checkpoint = end + max(CHECKPOINT_SECONDS, 50 * (end - start))
        return forest

    def _place_of(self, data: DaskDMatrix) -> int:
        if data not in self._matrices:
            if data._client is not self._client:
                raise XGBoostError("All the matrices of one training must have the same client.")
            self._matrices.append(data)
            self.close()
        return self._matrices.index(data)

    @property
    def training(self) -> Margins:  # type: ignore[override]
        return ClusterMargins(self, 0)

    def margins(self, data: DMatrix, will_return: bool = False) -> Margins | None:
        if data._session_type is not ClusterSession:
            return None
        return ClusterMargins(self, self._place_of(cast("DaskDMatrix", data)))

    def score(self, place: int, metric: str) -> float:
        """What is asked for after one step is sent along with the next."""
        key = place, metric
        self._asked[key] = None
        if key not in self._scores:
            self._scores[key] = self._ask("score", place, metric)
        return self._scores[key]

    def gather_margins(self, place: int) -> Floats:
        """All of a matrix's margins, in the order of its rows."""
        margins = np.empty((self._model.forest.n_outputs, self._matrices[place].num_row()))
        for numbers, values in self._ask("margins", place):
            if numbers:
                margins[:, np.concatenate(list(map(_as_array, numbers)))] = values
        return margins


def _as_array(numbers: Any) -> Any:
    return np.arange(numbers.start, numbers.stop) if isinstance(numbers, range) else numbers


class ClusterMargins(Margins):
    """A matrix's margins on the workers. Only a custom metric brings them to the caller."""

    def __init__(self, session: ClusterSession, place: int) -> None:
        self._session, self._place = session, place

    @property
    def values(self) -> Floats:  # type: ignore[override]
        return self._session.gather_margins(self._place)

    def score(self, metric: str, loss: Loss, n_threads: int) -> float:
        return self._session.score(self._place, metric)
