"""Sparse tables for models that read them otherwise than they are stored."""

from dataclasses import replace

import numpy as np

from hornbeam._inputs import Table


def widened(table: Table, n_columns: int) -> Table:
    """For a libsvm file, which says nothing of the columns after the last one that it uses."""
    rows = table.data.copy()
    rows.resize(table.n_rows, n_columns)
    return replace(table, data=rows, n_columns=n_columns)


def with_absent_missing(table: Table) -> Table:
    """For adding trees to a model from XGBoost, where an absent entry is missing.

    Zero becomes the marker, and each stored zero the smallest positive number.
    """
    rows = table.data.astype(np.float64)
    rows.data[table.data.data == 0] = np.finfo(np.float64).tiny
    rows.data[table.data.data == table.missing] = np.nan
    return replace(table, data=rows, missing=0.0)
