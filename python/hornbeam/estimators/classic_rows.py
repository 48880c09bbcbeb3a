"""The training rows of AdaBoost, gradient boosting and random forests."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbeam._core import families
from hornbeam._core.data import Cuts, Dataset
from hornbeam._inputs import (
    encode_classes,
    encode_features,
    learn_classes,
    learn_features,
    read_table,
    read_weights,
)
from hornbeam._model import Model

from .classic import Doubles

# Tables of up to this many rows get a bin for each distinct value, and so exact splits.
MOST_EXACT_ROWS = 4096
DEFAULT_MAX_BIN = 256

NO_VALUES: Doubles = np.empty(0)
NO_CODES: NDArray[np.int32] = np.empty(0, np.int32)


def total_weight(weights: Doubles, n_rows: int) -> float:
    """The sum of `weights`, which is empty if each of the rows has weight 1."""
    return families.exact_sum(weights, NO_VALUES) if len(weights) else float(n_rows)


def counts_copies(weights: Doubles) -> bool:
    """Whether the weights are whole numbers, each standing for so many copies of its row."""
    return bool((weights == np.floor(weights)).all() and weights.sum() < 2**52)


def _rows_with_weight(weights: Doubles | None) -> NDArray[np.int64] | None:
    return None if weights is None or weights.all() else np.flatnonzero(weights)


class TrainingRows:
    """The user's features and weights, read once. `order` picks the rows to train on.

    None means all. It starts as the rows of positive weight, so that weight 0 means no row.
    `X` may be a `view`, which brings its own weights.
    """

    # The views of one table share its bins, by their number.
    _shared_bins: dict[int, Dataset] | None = None

    def __init__(self, X: Any, sample_weight: Any, earlier: Model | None = None) -> None:
        if isinstance(X, TrainingRows):
            vars(self).update(vars(X), _earlier=earlier)
            return
        self.table = read_table(X)
        self.n_given = self.table.n_rows
        self.given_weights = read_weights(sample_weight, self.n_given)
        self._earlier = earlier
        if earlier is None:
            self.matrix, self.schema = learn_features(self.table, weights=self.given_weights)
        else:
            self.matrix, self.schema = encode_features(self.table, earlier.schema), earlier.schema
        self.order = _rows_with_weight(self.given_weights)

    def view(self, order: NDArray[np.int64]) -> TrainingRows:
        """Some of the rows, for `fit` to take as `X` without reading or binning them again."""
        self._shared_bins = {} if self._shared_bins is None else self._shared_bins
        view = TrainingRows(self, None)
        view.order = order
        return view

    def reweigh(self, factors: Doubles) -> None:
        """Multiplies the given weights by `factors`."""
        weights = factors if self.given_weights is None else factors * self.given_weights
        self.given_weights = read_weights(weights, self.n_given, name="class_weight")
        self.order = _rows_with_weight(self.given_weights)

    def __len__(self) -> int:
        return self.n_given if self.order is None else len(self.order)

    def pick(self, values: NDArray[Any]) -> NDArray[Any]:
        """The training rows' entries of an array that has one for each given row."""
        return values if self.order is None else values[self.order]

    @property
    def weights(self) -> Doubles:
        """The training rows' weights, or nothing if all are 1."""
        weights = NO_VALUES if self.given_weights is None else self.pick(self.given_weights)
        return NO_VALUES if (weights == 1).all() else weights

    def read_classes(self, y: Any) -> tuple[NDArray[Any], NDArray[np.int64]]:
        """The classes, and each given row's position among them."""
        if self._earlier is None or self._earlier.classes is None:
            return learn_classes(y, self.n_given)
        return self._earlier.classes, encode_classes(y, self._earlier.classes, self.n_given)

    def bin(self, max_bin: int | str | None, n_threads: int) -> Dataset:
        """The training rows, binned as an estimator's `max_bin` asks."""
        if max_bin is None:
            max_bin = "exact" if len(self) <= MOST_EXACT_ROWS else DEFAULT_MAX_BIN
        n_bins = 0 if max_bin == "exact" else int(max_bin)
        known = {} if self._shared_bins is None else self._shared_bins
        if n_bins not in known:
            batches = [(self.matrix, self.given_weights)]
            cuts = Cuts(batches, n_bins, self.schema.n_categories, n_threads)
            known[n_bins] = Dataset([self.matrix], cuts, n_threads)
        dataset = known[n_bins]
        return dataset if self.order is None else dataset.take(self.order, n_threads)
