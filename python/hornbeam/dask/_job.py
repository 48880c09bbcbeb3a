"""The caller's hold on a training task on each worker that has rows."""

import asyncio
import pickle
import time
import uuid
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

import dask.config
from dask.utils import parse_timedelta
from distributed.protocol.pickle import dumps

from hornbeam._errors import XGBoostError

from ._mailbox import COMMAND, is_open
from ._partitions import Partition
from ._results import raise_if_failed
from ._worker import serve

_POLL_SECONDS = 0.05
# How long a task that has left a job may go without an error or a death to explain it.
_GRACE_SECONDS = 5.0


class WorkerLost(Exception):
    """A worker has died or can't be reached. Another job can take over."""


class Job:
    """The tasks end when it is closed or dropped, and also if the caller's process dies."""

    def __init__(self, client: Any, matrices: Sequence[Sequence[Partition]]) -> None:
        self._client, self._name = client, f"hornbeam-{uuid.uuid4().hex}"
        holders = _locate(client, [part.anchor for parts in matrices for part in parts])
        self._addresses = sorted(set(holders.values()))
        self._tasks = [
            client.submit(
                serve,
                self._name,
                self._addresses,
                *([p.pieces for p in parts if holders[p.anchor] == address] for parts in matrices),
                key=(self._name, rank),
                workers=[address],
                allow_other_workers=False,
                retries=0,
            )
            for rank, address in enumerate(self._addresses)
        ]
        self._started = False

    def close(self) -> None:
        while self._tasks:
            self._tasks.pop().release()

    def ask(self, command: str, *arguments: object) -> Any:
        """Runs a method of `Trainer` on all the workers. Raises their error, or WorkerLost."""
        client, first = self._client, self._addresses[0]
        pause = 0.002
        while not self._started:
            self._check()
            time.sleep(pause := min(2 * pause, 1))
            states = self._wait(lambda: client.run(is_open, self._name, workers=self._addresses))
            self._started = all(states.values())
        message = {"op": COMMAND, "job": self._name, "address": first}
        pickled = {"command": dumps((command, arguments))}
        answer = self._wait(lambda: client.scheduler.proxy(worker=first, msg=message | pickled))
        return pickle.loads(answer)

    def _wait(self, request: Callable[[], Awaitable[Any]]) -> Any:
        """The result of a request made on the client's loop, watching the workers meanwhile."""

        async def run() -> Any:
            try:
                return await request()
            except OSError:
                return None

        pending = asyncio.run_coroutine_threadsafe(run(), self._client.loop.asyncio_loop)
        deadline = None
        try:
            while deadline is None or time.monotonic() < deadline:
                try:
                    if (result := pending.result(4 * _POLL_SECONDS)) is not None:
                        return result
                    time.sleep(_POLL_SECONDS)
                except TimeoutError:
                    pass
                self._check()
                if deadline is None and (pending.done() or any(t.done() for t in self._tasks)):
                    deadline = time.monotonic() + _GRACE_SECONDS
        finally:
            pending.cancel()
        raise WorkerLost("The workers lost touch with each other.")

    def _check(self) -> None:
        if gone := set(self._addresses) - self._client.nthreads().keys():
            raise WorkerLost(f"The worker at {min(gone)} is gone.")
        for task in self._tasks:
            raise_if_failed(task)
            if task.cancelled():
                raise WorkerLost("A training task was cancelled.")


def _locate(client: Any, futures: Sequence[Any]) -> dict[Any, str]:
    """A worker that holds each, once Dask has made again those that were lost."""
    patience = parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
    last_busy = time.monotonic()
    while True:
        for future in futures:
            raise_if_failed(future)
            if future.cancelled():
                raise XGBoostError(
                    "A partition is gone, and Dask can't compute it again: it was cancelled, or "
                    "it was scattered to a worker that has died."
                )
        holders = client.who_has(futures)
        if all(holders.get(future.key) for future in futures):
            return {future: min(holders[future.key]) for future in futures}
        if any(client.processing().values()):
            last_busy = time.monotonic()
        elif time.monotonic() > last_busy + patience:
            raise XGBoostError(
                f"For {patience:g} seconds, no worker has been computing the missing partitions."
            )
        time.sleep(_POLL_SECONDS)
