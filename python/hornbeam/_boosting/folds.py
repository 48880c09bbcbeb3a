"""Which rows are held out: for cross-validation, and for early stopping with no evaluation set."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbeam._data.features import Rows
from hornbeam._data.row_info import RowInfo
from hornbeam._errors import XGBoostError

Split = tuple[Rows, Rows]


def _split(held: NDArray[np.bool_]) -> Split:
    return np.flatnonzero(~held), np.flatnonzero(held)


def _units(info: RowInfo) -> tuple[NDArray[np.int64], int, str]:
    """What is held out whole: each row's unit, their number and their name."""
    if info.queries is None:
        return np.arange(info.n_rows), info.n_rows, "rows"
    return info.query_of_row, len(info.queries.offsets) - 1, "queries"


def plain_folds(info: RowInfo, nfold: int, seed: int, shuffle: bool) -> list[Split]:
    """XGBoost's folds for the same seed. A query stays in one piece."""
    unit_of_row, n_units, units = _units(info)
    if nfold > n_units:
        raise XGBoostError(f"nfold is {nfold}, but the data has only {n_units} {units}.")
    order = np.random.RandomState(seed).permutation(n_units) if shuffle else np.arange(n_units)
    fold_of_unit = np.empty(n_units, np.int64)
    for fold, members in enumerate(np.array_split(order, nfold)):
        fold_of_unit[members] = fold
    fold_of_row = fold_of_unit[unit_of_row]
    return [_split(fold_of_row == fold) for fold in range(nfold)]


def stratified_splitter(info: RowInfo, nfold: int, seed: int, shuffle: bool) -> Any:
    """A splitter that keeps the classes' shares."""
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

    splitter = StratifiedKFold if info.queries is None else StratifiedGroupKFold
    return splitter(nfold, shuffle=shuffle, random_state=seed if shuffle else None)


def given_folds(info: RowInfo, folds: Any) -> list[Any]:
    """The (training, test) pairs of a scikit-learn splitter or of any iterable."""
    if hasattr(folds, "split"):
        groups = {} if info.queries is None else {"groups": info.query_of_row}
        folds = folds.split(np.empty((info.n_rows, 0)), info.label, **groups)
    pairs = list(folds)
    if not pairs or any(len(pair) != 2 for pair in pairs):
        raise XGBoostError("folds must be a splitter, or a list of (training rows, test rows).")
    return pairs


def holdout_rows(info: RowInfo, share: float, seed: int, stratified: bool) -> Split:
    """Training and validation rows. Every class keeps a row for training."""
    unit_of_row, n_units, units = _units(info)
    weights = info.row_weights
    order = np.random.default_rng(seed % 2**64).permutation(n_units)
    if weights is not None:
        order = order[np.bincount(unit_of_row, weights, n_units)[order] > 0]
    strata = np.zeros(len(order), np.uint16)
    if stratified and info.label is not None and info.label.ndim == 1:
        strata = info.label[order].astype(np.uint16)
    sizes = np.bincount(strata)
    counts = np.minimum(np.rint(share * sizes).astype(np.int64), np.maximum(sizes - 1, 0))
    if sizes.max() < 2:
        raise XGBoostError(
            f"There are too few {units} (n_samples={info.n_rows}) to hold any out for early "
            "stopping. Pass an eval_set, or turn early stopping off."
        )
    counts[sizes.argmax()] = max(counts[sizes.argmax()], 1)
    ends = np.repeat(np.cumsum(sizes) - sizes + counts, sizes)
    held = np.zeros(n_units, np.bool_)
    held[order[np.argsort(strata, kind="stable")]] = np.arange(len(order)) < ends
    return _split(held[unit_of_row])
