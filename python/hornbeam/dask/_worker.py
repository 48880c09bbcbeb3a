"""The task that trains on each worker. It obeys the caller's commands until it is let go."""

import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from distributed import get_worker, secede

from hornbeam._boosting.custom import NativeObjective
from hornbeam._boosting.margins import Floats, Margins
from hornbeam._boosting.session import Session
from hornbeam._forest import Forest
from hornbeam._model import Model
from hornbeam._objectives import Loss
from hornbeam._params import Params

from ._mailbox import CALLER, Abandoned, Mailbox
from ._peers import Peers
from ._share import Layout, Piece, ShareMatrix

Score = tuple[int, str]  # a matrix's place in the job, and a metric


@dataclass(frozen=True)
class Step:
    """Some rounds of training. `objective` is a pickled function, or None for the built-in one."""

    params: Params
    n_rounds: int
    objective: bytes | None


class Trainer:
    """Each method is a command, which all the workers run. The first one's result is the answer."""

    def __init__(self, peers: Peers, shares: list[list[Piece]]) -> None:
        self._peers, self._shares = peers, shares
        self._objective: NativeObjective | None = None

    def start(
        self,
        layouts: Sequence[Layout],
        reference: int | None,
        model: Model | None,
        params: Params,
        custom: bool,
    ) -> tuple[Model, Loss, str, float]:
        """Bins the first matrix, with the bins of the one at `reference` if that is given."""
        self._matrices = [
            ShareMatrix(pieces, layout, self._peers)
            for pieces, layout in zip(self._shares, layouts, strict=True)
        ]
        self._params, own = params, _on_this_worker(params)
        if reference is not None:
            self._matrices[0]._refer_to(self._matrices[reference], own["nthread"])
        session = self._session = Session(model, own, self._matrices[0], custom)
        for place in range(len(self._matrices)):
            if place != reference:
                self._margins(place)
        return session.model(), session.loss, session.default_metric, session.min_child_weight

    def advance(self, step: Step, wanted: Sequence[Score]) -> dict[Score, float]:
        """Adds rounds. The scores come along, to save asking for them."""
        session = self._session
        if step.params != self._params:
            self._params = step.params
            session.set_options(_on_this_worker(step.params))
        if step.objective is None:
            session.advance(step.n_rounds)
        elif session.data.num_row():
            session.advance_with(session.derivatives(session.evaluate(self._load(step.objective))))
        else:
            session.advance_with((np.empty(0), np.empty(0)))
        return {score: self.score(*score) for score in wanted}

    def _load(self, pickled: bytes) -> NativeObjective:
        """The same function from round to round, since it may keep a state."""
        if self._objective is None or pickled != self._pickled:
            self._objective = pickle.loads(pickled)
        self._pickled: bytes = pickled
        return self._objective

    def _margins(self, place: int) -> Margins:
        margins = self._session.margins(self._matrices[place], will_return=True)
        assert margins is not None
        return margins

    def score(self, place: int, metric: str) -> float:
        return self._margins(place).score(metric, self._session.loss, self._session.n_threads)

    def margins(self, place: int) -> list[tuple[list[Any], Floats]]:
        """Each worker's row numbers and margins."""
        numbers = [piece["numbers"] for piece in self._shares[place]]
        return self._peers.collect((numbers, self._margins(place).values))

    def forest(self) -> Forest | None:
        return self._session.forest() if self._peers.rank == 0 else None


def _on_this_worker(params: Params) -> Params:
    asked, own = params["nthread"], get_worker().state.nthreads
    return Params({**params, "nthread": asked if asked > 0 else max(1, own + min(0, asked + 1))})


def serve(job: str, addresses: list[str], *matrices: list[list[Piece]]) -> None:
    """Takes this worker's partitions of each matrix. It returns only if the job is abandoned."""
    # Waiting outside the worker's pool of threads keeps two jobs from waiting for each other.
    secede()
    shares = [[piece for pieces in partitions for piece in pieces] for partitions in matrices]
    with Mailbox(job, addresses) as mailbox:
        peers = Peers(mailbox.rank, len(addresses), mailbox)
        trainer = Trainer(peers, shares)
        try:
            while True:
                command = peers.broadcast(mailbox.receive(CALLER) if peers.rank == 0 else None)
                name, arguments = pickle.loads(command)
                result = getattr(trainer, name)(*arguments)
                if peers.rank == 0:
                    mailbox.send(CALLER, pickle.dumps(result, protocol=5))
        except Abandoned:
            return
        except Exception as error:
            error.add_note(f"On the worker at {addresses[peers.rank]}, counting only its own rows.")
            raise
