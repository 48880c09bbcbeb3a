"""From Dask collections to partitions of rows on the workers."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import dask
import dask.array
import numpy as np
from numpy.typing import NDArray

from hornbeam._errors import XGBoostError
from hornbeam._inputs import as_array, read_queries

from ._results import gather
from ._share import Piece, check_piece

_SAMPLED_QUERIES = 33


class Partition(NamedTuple):
    """Rows that stay together, on the worker that holds the future `anchor`.

    As a task's argument, `pieces` becomes a list of `Piece`.
    """

    anchor: Any
    pieces: Any


def is_array(collection: Any) -> bool:
    return isinstance(collection, dask.array.Array)


def check_collection(value: Any, name: str) -> None:
    if not (dask.is_dask_collection(value) and hasattr(value, "to_delayed")):
        raise TypeError(
            f"{name} must be a Dask array, frame or series, but it is a {type(value).__name__}."
        )
    if not 1 <= value.ndim <= 2:
        raise XGBoostError(f"{name} must have one or two dimensions, but has {value.ndim}.")


def row_shape(collection: Any) -> tuple[int, ...]:
    """The shape of one row. A single column counts as none."""
    if collection.ndim == 1:
        return ()
    width = collection.shape[1]
    if math.isnan(width):
        raise XGBoostError("An array's number of columns is unknown. Call compute_chunk_sizes().")
    return () if width == 1 else (int(width),)


def known_sizes(collection: Any) -> tuple[int, ...] | None:
    """The rows in each partition, if that takes no computing."""
    known = is_array(collection) and not math.isnan(collection.shape[0])
    return collection.chunks[0] if known else None


def blocks_of(collections: Mapping[str, Any]) -> dict[str, list[Any]]:
    """Each collection as delayed blocks of whole rows, cut where "data" is."""
    blocks = {}
    for name, collection in collections.items():
        check_collection(collection, name)
        sizes, own = known_sizes(collections["data"]), known_sizes(collection)
        if sizes and own and sizes != own:
            if sum(own) != sum(sizes):
                raise XGBoostError(f"{name} has {sum(own):,} rows, but data has {sum(sizes):,}.")
            collection = collection.rechunk({0: sizes})
        if is_array(collection) and collection.numblocks[1:] > (1,):
            collection = collection.rechunk({1: -1})
        delayed = collection.to_delayed()
        blocks[name] = list(delayed.ravel() if is_array(collection) else delayed)
        if len(blocks[name]) != len(blocks["data"]):
            raise XGBoostError(
                f"Partitions are inconsistent: {name} has {len(blocks[name])}, but data has "
                f"{len(blocks['data'])}. Give all the collections the same partitions."
            )
    return blocks


def n_rows_of(block: Any) -> int:
    return int(block.shape[0])


def pieces_of(futures: Mapping[str, Sequence[Any]], sizes: Sequence[int]) -> list[Piece]:
    """A piece of futures for each block that has rows."""
    ends = itertools.accumulate(sizes)
    return [
        {name: blocks[at] for name, blocks in futures.items()} | {"numbers": range(end - size, end)}
        for at, (size, end) in enumerate(zip(sizes, ends, strict=True))
        if size
    ]


def partitions_of(client: Any, pieces: Sequence[Piece]) -> list[Partition]:
    """The pieces as they are, unless rows have to move to bring each query onto one worker."""
    in_place = [Partition(piece["data"], [piece]) for piece in pieces]
    if len(pieces) < 2 or "qid" not in pieces[0]:
        return in_place
    samples = gather(client, client.map(_sample_ids, [piece["qid"] for piece in pieces]))
    ordered = sorted(samples, key=lambda ids: (ids[0], ids[-1]))
    if all(a[-1] < b[0] for a, b in itertools.pairwise(ordered)):
        return in_place
    if all(a[-1] <= b[0] for a, b in itertools.pairwise(ordered)):
        lasts = [ids[-1] for ids in ordered]  # only the queries at the seams move
    else:
        pooled, n_workers = np.sort(np.concatenate(samples)), len(client.nthreads())
        lasts = [ids[-1] for ids in np.array_split(pooled, min(len(pieces), 2 * n_workers))]
    ranges = itertools.pairwise([None, *dict.fromkeys(lasts)])
    tasks = [
        dask.delayed(_with_rows)(
            *(
                dask.delayed(_queries_between)(piece, after, last)
                for piece, ids in zip(pieces, samples, strict=True)
                if ids[0] <= last and (after is None or ids[-1] > after)
            )
        )
        for after, last in ranges
    ]
    return [Partition(future, future) for future in client.compute(tasks)]


def _sample_ids(qid: Any) -> NDArray[Any]:
    """Evenly spaced ids, from the least to the greatest."""
    ids = as_array(qid, "qid")
    read_queries(len(ids), qid=ids)  # refuses those that can't be sorted
    return np.sort(ids.ravel())[np.linspace(0, len(ids) - 1, _SAMPLED_QUERIES).astype(int)]


def _queries_between(piece: Piece, after: Any, last: Any) -> Piece:
    check_piece(piece)
    ids = as_array(piece["qid"], "qid").ravel()
    rows = np.flatnonzero(ids <= last if after is None else (ids > after) & (ids <= last))
    if len(rows) == len(ids):
        return piece
    numbers = rows + piece["numbers"].start
    fields = {name: values for name, values in piece.items() if name != "numbers"}
    return {k: getattr(v, "iloc", v)[rows] for k, v in fields.items()} | {"numbers": numbers}


def _with_rows(*pieces: Piece) -> list[Piece]:
    return [piece for piece in pieces if len(piece["numbers"])]
