"""A training task's messages, carried by its worker's own server and Dask's own connections."""

import asyncio
import queue
from collections import defaultdict
from concurrent.futures import Future
from typing import Any, Self

from distributed import Status, get_worker
from distributed.comm import connect
from distributed.protocol import to_serialize

from ._peers import Message

CALLER = -1  # as a rank
LINK, COMMAND = "hornbeam_link", "hornbeam_command"

_POLL_SECONDS = 0.05
_MOST_COPIED_BYTES = 1 << 16

_open: dict[tuple[str, str], Mailbox] = {}  # by job and worker, since workers may share a process


class Abandoned(Exception):
    """The caller has let go of the job, or another worker has left it."""


class Mailbox:
    """Open for the length of a `with` block in a task. Its coroutines run on the worker's loop."""

    def __init__(self, job: str, addresses: list[str]) -> None:
        self._worker = get_worker()
        self._job, self._addresses = job, addresses
        self._task = self._worker.get_current_task()
        self.rank = addresses.index(self._worker.address)
        # None marks the end of a link.
        self._inboxes: dict[int, queue.SimpleQueue[Message | None]] = {
            rank: queue.SimpleQueue() for rank in range(CALLER, len(addresses))
        }
        self._outboxes: dict[int, asyncio.Queue[Message]] = defaultdict(asyncio.Queue)
        self._carriers: list[Future[None]] = []
        self._reply: Future[Message | None] = Future()
        self._broken = False

    def __enter__(self) -> Self:
        self._loop = self._worker.loop.asyncio_loop
        self._worker.handlers.update({LINK: _accept_link, COMMAND: _accept_command})
        _open[self._job, self._worker.address] = self
        return self

    def __exit__(self, *error: object) -> None:
        del _open[self._job, self._worker.address]
        for carrier in self._carriers:
            carrier.cancel()
        self._loop.call_soon_threadsafe(self._answer, None)

    def send(self, rank: int, message: Message) -> None:
        """To the caller, it is the answer to the last command."""
        if rank == CALLER:
            self._loop.call_soon_threadsafe(self._answer, message)
            return
        if rank not in self._outboxes:
            carry = self._carry(rank, self._outboxes[rank])
            self._carriers.append(asyncio.run_coroutine_threadsafe(carry, self._loop))
        self._loop.call_soon_threadsafe(self._outboxes[rank].put_nowait, message)

    def receive(self, rank: int) -> Message:
        while self._is_wanted():
            try:
                message = self._inboxes[rank].get(timeout=_POLL_SECONDS)
            except queue.Empty:
                continue
            if message is None:
                break
            return message
        raise Abandoned

    def _is_wanted(self) -> bool:
        """Dask can't stop a running task. It only marks one that nobody waits for."""
        task = self._worker.state.tasks.get(self._task)
        running = task is not None and task.state in ("executing", "long-running")
        closing = self._worker.status in (Status.closing, Status.closed)
        return running and not closing and not self._broken

    def _answer(self, message: Message | None) -> None:
        if not self._reply.done():
            self._reply.set_result(message)

    async def _carry(self, rank: int, outbox: asyncio.Queue[Message]) -> None:
        comm, address = None, self._addresses[rank]
        try:
            comm = await connect(address, **self._worker.connection_args)
            greeting = {"job": self._job, "address": address, "rank": self.rank}
            await comm.write({"op": LINK, "reply": False, "close": True, **greeting})
            while True:
                message = await outbox.get()
                # Dask copies plain bytes, but takes longer to wrap a few than to copy them.
                is_long = len(message) > _MOST_COPIED_BYTES
                await comm.write([to_serialize(memoryview(message)) if is_long else message])
        except OSError:
            pass
        finally:
            self._broken = True
            if comm is not None:
                comm.abort()


def is_open(job: str, dask_worker: Any) -> bool:
    """For `Client.run`."""
    return (job, dask_worker.address) in _open


async def _accept_link(comm: Any, job: str, address: str, rank: int) -> None:
    if (job, address) not in _open:
        return
    inbox = _open[job, address]._inboxes[rank]
    try:
        while True:
            inbox.put((await comm.read())[0])
    except OSError:
        pass
    finally:
        inbox.put(None)


async def _accept_command(job: str, address: str, command: bytes) -> Message | None:
    mailbox = _open.get((job, address))
    if mailbox is None:
        return None
    reply = mailbox._reply = Future()
    mailbox._inboxes[CALLER].put(command)
    return await asyncio.wrap_future(reply)
