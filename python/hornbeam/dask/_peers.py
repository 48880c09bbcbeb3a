"""Exchanges among workers. In each, a worker sends at most 1 + log2(workers) messages."""

import pickle
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from hornbeam import _core

Message = bytes | memoryview

_SAMPLED_KEYS = 1024


class Links(Protocol):
    """Messages from one worker to another arrive in order. Sending does not wait."""

    def send(self, rank: int, message: Message) -> None: ...
    def receive(self, rank: int) -> Message: ...


def _pack(value: object) -> Message:
    """The parts' sizes, a pickle, and its arrays' bytes, which `_unpack` reads in place."""
    arrays: list[pickle.PickleBuffer] = []
    parts: list[Message] = [pickle.dumps(value, protocol=5, buffer_callback=arrays.append)]
    parts += [array.raw() for array in arrays]
    sizes = np.array([len(parts), *map(len, parts)], np.int64)
    return b"".join([sizes.data, *parts])


def _unpack(message: Message) -> Any:
    n_parts = np.frombuffer(message, np.int64, 1)[0]
    edges = np.cumsum([8 + 8 * n_parts, *np.frombuffer(message, np.int64, n_parts, 8)])
    head, *arrays = (memoryview(message)[start:end] for start, end in pairwise(edges))
    return pickle.loads(head, buffers=arrays)


class Peers(_core.data.Collective):
    """Worker `rank` of `size`. All of them must make the same calls in the same order."""

    def __init__(self, rank: int, size: int, links: Links) -> None:
        super().__init__()
        self.rank, self.size, self._links = rank, size, links
        self._strides = [1 << bit for bit in range((size - 1).bit_length())]

    def _send(self, rank: int, purpose: str, value: object) -> None:
        self._links.send(rank, _pack((purpose, value)))

    def _receive(self, rank: int, purpose: str) -> Any:
        found, value = _unpack(self._links.receive(rank))
        if found != purpose:
            raise RuntimeError(f"Two workers are out of step: one at {purpose}, one at {found}.")
        return value

    def combine[Value](
        self, purpose: str, value: Value, merge: Callable[[Value, Value], Value]
    ) -> Value:
        """All the workers' values merged, by recursive doubling. Each gets the same result."""
        rank, n_paired = self.rank, 1 << (self.size.bit_length() - 1)
        # Workers past the last power of two each hand their value to one below it.
        if rank >= n_paired:
            self._send(rank - n_paired, purpose, value)
            result: Value = self._receive(rank - n_paired, purpose)
            return result
        helps = rank + n_paired < self.size
        if helps:
            value = merge(value, self._receive(rank + n_paired, purpose))
        for partner in (rank ^ stride for stride in self._strides if stride < n_paired):
            self._send(partner, purpose, value)
            other = self._receive(partner, purpose)
            value = merge(value, other) if rank < partner else merge(other, value)
        if helps:
            self._send(rank + n_paired, purpose, value)
        return value

    def broadcast(self, value: Any) -> Any:
        """The first worker's value."""
        for stride in self._strides:
            if self.rank < stride and self.rank + stride < self.size:
                self._send(self.rank + stride, "broadcast", value)
            elif stride <= self.rank < 2 * stride:
                value = self._receive(self.rank - stride, "broadcast")
        return value

    def collect[Value](self, value: Value) -> list[Value]:
        """Every worker's value for the first worker, and nothing for the others."""
        values = [value]
        for stride in self._strides:
            if self.rank & stride:
                self._send(self.rank - stride, "collect", values)
                return []
            if self.rank + stride < self.size:
                values += self._receive(self.rank + stride, "collect")
        return values

    def sum(self, values: NDArray[np.int64], /) -> None:
        values[:] = self.combine(f"a sum of {len(values)}", values, partial(np.add, out=values))

    def max(self, values: NDArray[np.float64], /) -> None:
        values[:] = self.combine(f"a maximum of {len(values)}", values, np.maximum)

    def sum_before(self, values: NDArray[np.int64], /) -> None:
        total = values.copy()
        for stride in self._strides:
            if self.rank + stride < self.size:
                self._send(self.rank + stride, "a running sum", total)
            if self.rank >= stride:
                total += self._receive(self.rank - stride, "a running sum")
        values[:] = total - values

    def regroup(self, pairs: NDArray[np.uint64], /) -> NDArray[np.uint64]:
        """A pair moves on by each power of two in the distance to its owner (Bruck's method)."""
        pairs = pairs.reshape(-1, 2)
        edges = self._even_ranges(pairs[:, 0])
        by_owner = np.split(pairs, np.searchsorted(pairs[:, 0], edges))
        by_distance = by_owner[self.rank :] + by_owner[: self.rank]
        for stride in self._strides:
            moving = [distance for distance in range(self.size) if distance & stride]
            leaving = [by_distance[distance] for distance in moving]
            self._send((self.rank + stride) % self.size, "regroup", leaving)
            arrived = self._receive((self.rank - stride) % self.size, "regroup")
            for distance, block in zip(moving, arrived, strict=True):
                by_distance[distance] = block
        return np.concatenate(by_distance)

    def _even_ranges(self, keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
        """The first key of each worker but the first, from a sample whose size stays fixed."""
        if len(keys):
            keys, count = keys[np.linspace(0, len(keys) - 1, _SAMPLED_KEYS).astype(int)], len(keys)
        else:
            keys, count = np.zeros(_SAMPLED_KEYS, np.uint64), 0
        keys, _ = self.combine("a sample of keys", (keys, count), _merge_samples)
        return keys[np.arange(1, self.size) * _SAMPLED_KEYS // self.size]


Sample = tuple[NDArray[np.uint64], int]


def _merge_samples(first: Sample, second: Sample) -> Sample:
    keys = np.concatenate([first[0], second[0]])
    order = np.argsort(keys, kind="stable")
    passed = np.cumsum(np.repeat([first[1], second[1]], _SAMPLED_KEYS)[order])
    wanted = (np.arange(_SAMPLED_KEYS) + 0.5) * (passed[-1] / _SAMPLED_KEYS)
    return keys[order[np.searchsorted(passed, wanted)]], first[1] + second[1]
