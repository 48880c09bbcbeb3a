"""External memory: large arrays that are mapped from files, which the system pages in and out."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbeam import _core

_IN_MEMORY = nullcontext()
_CHUNK_BYTES = 8 << 20


def memory_for(cache_prefix: bytes | None) -> AbstractContextManager[None]:
    """A block in which new large arrays go to files at this prefix, if there is one."""
    return _IN_MEMORY if cache_prefix is None else _core.Spill(cache_prefix)


def in_memory[Item](batches: Iterator[Item]) -> Iterator[Item]:
    """Makes each item outside any such block, since a batch lives too briefly to need a file."""
    while True:
        with _core.Spill(None):
            held = [next(batches, None)]
        if held[0] is None:
            return
        yield held.pop()  # type: ignore[misc]


class Spool:
    """A field's values from batch after batch, of which only the latest stay in memory."""

    def __init__(self, cache_prefix: bytes | None) -> None:
        self.n_batches = 0
        self._cache_prefix = cache_prefix
        self._chunks: list[NDArray[Any]] = []
        self._latest: list[NDArray[Any]] = []
        self._latest_bytes = 0

    def add(self, values: NDArray[Any]) -> None:
        self.n_batches += 1
        self._latest.append(values.copy())
        self._latest_bytes += values.nbytes
        if self._cache_prefix is not None and self._latest_bytes >= _CHUNK_BYTES:
            self._chunks.append(self._join(self._latest))
            self._latest, self._latest_bytes = [], 0

    def joined(self) -> NDArray[Any]:
        return self._join(self._chunks + self._latest)

    def _join(self, arrays: list[NDArray[Any]]) -> NDArray[Any]:
        with memory_for(self._cache_prefix):
            return np.concatenate(arrays)
