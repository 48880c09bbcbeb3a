"""Reads SciPy's sparse formats, in time and memory proportional to the stored entries."""

import sys
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .._errors import XGBoostError
from .columns import Array, engine_numbers


def is_sparse(table: Any) -> bool:
    module = sys.modules.get("scipy.sparse")
    return module is not None and bool(module.issparse(table))


def canonical_rows(matrix: Any) -> Any:
    """A CSR matrix with ascending columns and no duplicates. It shares what needs no change."""
    from scipy import sparse

    if matrix.dtype.kind not in "biuf":
        what = "Complex data not supported" if matrix.dtype.kind == "c" else "Expected numbers"
        raise XGBoostError(f"{what}: the sparse matrix has dtype {matrix.dtype}.")
    try:
        # SciPy's own methods trust the indices, cache what they find and tidy in place, so they
        # get a new, checked matrix over the same arrays.
        if matrix.format in ("csr", "csc", "bsr"):
            parts = engine_numbers(matrix.data), matrix.indices, matrix.indptr
            matrix = getattr(sparse, f"{matrix.format}_array")(parts, shape=matrix.shape)
            matrix.check_format()
        elif matrix.format == "coo":
            entries = engine_numbers(matrix.data), (matrix.row, matrix.col)
            matrix = sparse.coo_array(entries, shape=matrix.shape)
    except ValueError as error:
        raise XGBoostError(f"The sparse matrix is damaged: {error}.") from None
    rows = matrix.tocsr()
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    rows.data = engine_numbers(rows.data)
    return rows


def dense_columns(rows: Any, columns: Iterable[int]) -> Iterable[tuple[int, Array]]:
    """The chosen columns, one at a time."""
    by_column = None
    for column in columns:
        by_column = rows.tocsc() if by_column is None else by_column
        entries = slice(*by_column.indptr[column : column + 2])
        values = np.zeros(rows.shape[0], rows.dtype)
        values[by_column.indices[entries]] = by_column.data[entries]
        yield column, values


def replace_columns(rows: Any, columns: list[int], change: Callable[[int, Array], Array]) -> Any:
    """A float64 copy in which `change` has been applied to each of `columns`."""
    from scipy import sparse

    entries = rows.tocoo()
    kept = ~np.isin(entries.col, columns)
    parts = [(entries.data[kept].astype(np.float64), entries.row[kept], entries.col[kept])]
    for column, values in dense_columns(rows, columns):
        changed = change(column, values)
        stored = np.flatnonzero(changed)
        parts.append((changed[stored], stored, np.full(len(stored), column)))
    data, row, col = map(np.concatenate, zip(*parts, strict=True))
    return canonical_rows(sparse.coo_array((data, (row, col)), shape=rows.shape))
