"""Reads the `cv` and `groups` of the Auto estimators and of `tune`."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbeam._errors import XGBoostError
from hornbeam._inputs import as_array, learn_classes

Rows = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Fold:
    """Ascending positions of the rows to train on, and of those held out."""

    kept: Rows
    held: Rows


def read_groups(groups: Any, n_rows: int) -> Rows | None:
    """Each row's group, as a number from 0."""
    if groups is None:
        return None
    values = as_array(groups, "groups")
    if values.shape != (n_rows,):
        raise XGBoostError(f"groups must have one value for each of {n_rows} rows: {values.shape}.")
    if values.dtype.kind != "O":
        return np.unique(values, return_inverse=True)[1]
    try:
        return learn_classes(values, n_rows)[1]
    except (TypeError, ValueError) as error:
        raise XGBoostError("groups must be all text or all numbers, with none missing.") from error


def make_folds(
    cv: Any,
    X: Any,
    labels: NDArray[Any],
    *,
    stratified: bool,
    groups: Rows | None,
    weights: NDArray[np.float64] | None,
    seed: int,
) -> list[Fold]:
    """Folds from a count, a splitter or a list of pairs. None has a row of weight 0."""
    counted = np.ones(len(labels), np.bool_) if weights is None else weights > 0
    if isinstance(cv, Integral):
        if cv < 2:
            raise XGBoostError(f"cv must be at least 2, but it is {cv}.")
        rows = np.flatnonzero(counted)
        random = np.random.default_rng(seed)
        if groups is None:
            part = _deal_rows(labels[rows] if stratified else np.zeros(len(rows)), int(cv), random)
        else:
            part = _deal_groups(groups[rows], int(cv), random)
        if not part.any():
            found = f"n_samples={len(rows)}" if groups is None else "there is one"
            units = "rows" if groups is None else "groups"
            raise XGBoostError(f"Cross-validation needs at least two {units}, but {found}.")
        return [Fold(rows[part != fold], rows[part == fold]) for fold in range(part.max() + 1)]

    if hasattr(cv, "split") and not isinstance(cv, str):
        cv = cv.split(X, labels, **({} if groups is None else {"groups": groups}))
    if isinstance(cv, str) or not isinstance(cv, Iterable):
        raise TypeError(
            f"cv must be a number of folds, a splitter or a list of (training rows, validation "
            f"rows), but it is {cv!r}."
        )
    folds = [_read_pair(pair, counted) for pair in cv]
    folds = [fold for fold in folds if len(fold.kept) and len(fold.held)]
    if not folds:
        raise XGBoostError("cv gave no fold with both training rows and validation rows.")
    return folds


def _deal_rows(strata: NDArray[Any], n_folds: int, random: np.random.Generator) -> Rows:
    """Deals each stratum round the folds in turn, so that even one of two rows is split."""
    order = random.permutation(len(strata))
    order = order[np.argsort(strata[order].astype(np.uint16), kind="stable")]
    part = np.empty(len(strata), np.int64)
    part[order] = np.arange(len(strata)) % n_folds
    return part


def _deal_groups(groups: Rows, n_folds: int, random: np.random.Generator) -> Rows:
    """Deals the groups from the largest down, so that the folds are of like size."""
    sizes = np.bincount(groups)
    order = random.permutation(len(sizes))
    order = order[np.argsort(-sizes[order], kind="stable")]
    return (np.argsort(order) % n_folds)[groups]


def _read_pair(pair: Any, counted: NDArray[np.bool_]) -> Fold:
    kept, held = np.zeros((2, len(counted)), np.bool_)
    try:
        for chosen, rows in zip((kept, held), pair, strict=True):
            if len(rows):
                chosen[np.asarray(rows)] = True
    except (TypeError, ValueError, IndexError) as error:
        raise XGBoostError(
            f"Each fold of cv must be a pair of lists of rows, among {len(counted)}: {error}."
        ) from None
    if (kept & held).any():
        raise XGBoostError(
            f"A fold of cv both trains and validates on row {(kept & held).argmax()}."
        )
    return Fold(np.flatnonzero(kept & counted), np.flatnonzero(held & counted))
