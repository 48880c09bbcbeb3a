"""Class labels of any sortable type, and the ids of ranking queries."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._errors import XGBoostError
from .._limits import MAX_OUTPUTS, check_limit
from .arrays import factorize, is_null
from .categories import is_careless, spelling_clashes
from .columns import Array
from .messages import some_of
from .targets import as_array, check_length, one_column, read_targets

# More fractional labels than this are measurements, not classes.
_MOST_FRACTIONAL_CLASSES = 10


class Queries(NamedTuple):
    """Query q is rows order[offsets[q] : offsets[q + 1]]. No `order` means the rows' own."""

    order: NDArray[np.int64] | None
    offsets: NDArray[np.int64]


def learn_classes(y: Any, n_rows: int | None, name: str = "y") -> tuple[Array, NDArray[np.int64]]:
    """The sorted classes, and each row's position among them."""
    classes, codes = _distinct(y, n_rows, name)
    _check_classes(classes, len(codes), name)
    return classes, codes


def merge_classes(parts: Iterable[Array]) -> Array:
    """The classes of several batches together."""
    arrays = [part for part in parts if len(part)]
    if len({array.dtype.kind in "US" for array in arrays}) > 1:
        arrays = [array.astype(object) for array in arrays]
    classes, _ = _distinct(np.concatenate(arrays), None, "y")
    _check_classes(classes, None, "y")
    return classes


def encode_classes(
    y: Any, classes: Array, n_rows: int | None, name: str = "y"
) -> NDArray[np.int64]:
    """Each row's position in `classes`."""
    labels, codes = _distinct(y, n_rows, name)
    if labels.dtype.kind in "mM" and labels.dtype.kind == classes.dtype.kind:
        unit = np.result_type(labels, classes)
        labels, classes = labels.astype(unit), classes.astype(unit)
    position = {label: place for place, label in enumerate(classes.tolist())}
    unknown = [label for label in labels.tolist() if label not in position]
    if unknown:
        raise XGBoostError(
            f"{name} has labels that training did not: {some_of(unknown)}. "
            f"The classes are {some_of(classes.tolist(), 10)}."
        )
    return np.array([position[label] for label in labels.tolist()], np.int64)[codes]


def read_queries(n_rows: int, *, qid: Any = None, group: Any = None) -> Queries | None:
    """From each row's query id, in any order, or from the sizes of consecutive queries.

    Queries are numbered in the order of their ids, and each keeps its rows in their order.
    """
    if qid is not None and group is not None:
        raise XGBoostError("Give qid or group, not both.")
    if qid is not None:
        ids = as_array(qid, "qid")
        _, codes = _distinct(ids[:, 0] if ids.shape[1:] == (1,) else ids, n_rows, "qid")
        in_order = (codes[:-1] <= codes[1:]).all()
        order, sizes = None if in_order else np.argsort(codes, kind="stable"), np.bincount(codes)
    elif group is not None:
        order, counts = None, read_targets(group, None, name="group")
        if counts.ndim != 1 or (counts < 0).any() or (counts % 1).any():
            raise XGBoostError("group must be a list of the number of rows in each query.")
        if counts.sum() != n_rows:
            raise XGBoostError(f"group sums to {counts.sum():,.0f}, but X has {n_rows:,} rows.")
        sizes = counts.astype(np.int64)
    else:
        return None
    return Queries(order, np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64))


def _distinct(y: Any, n_rows: int | None, name: str) -> tuple[Array, NDArray[np.int64]]:
    array = one_column(as_array(y, name), name)
    check_length(array, n_rows, name)
    if array.dtype.kind == "c":
        raise XGBoostError(f"Complex data not supported: {name} has dtype {array.dtype}.")
    if array.dtype.kind in "OT":
        return _distinct_objects(array, name)
    if array.dtype.kind in "fmM":
        _refuse_missing(~np.isfinite(array), array, name)
    if array.dtype.kind in "biuf" and len(array):
        low, high = array.min(), array.max()
        if low >= 0 and high <= len(array):  # small whole numbers index a table, with no sort
            codes = array.astype(np.int64)
            if array.dtype.kind != "f" or (codes == array).all():
                seen = np.bincount(codes) > 0
                codes = codes if seen.all() else (np.cumsum(seen) - 1)[codes]
                return np.flatnonzero(seen).astype(array.dtype.newbyteorder("=")), codes
    classes = np.unique(array)
    return classes, np.searchsorted(classes, array).astype(np.int64, copy=False)


def _distinct_objects(array: Array, name: str) -> tuple[Array, NDArray[np.int64]]:
    try:
        codes, labels = factorize(array.tolist())
    except TypeError as error:
        raise XGBoostError(f"Unknown label type in {name}: {error}.") from None
    bad = [is_null(v) or (isinstance(v, float) and np.isinf(v)) for v in labels]
    _refuse_missing(np.array(bad, bool)[codes], array, name)
    try:
        order = sorted(range(len(labels)), key=labels.__getitem__)
    except TypeError:
        types = sorted({type(label).__name__ for label in labels})
        raise XGBoostError(
            f"Unknown label type: {name} has values that can't be sorted ({', '.join(types)})."
        ) from None
    classes = np.fromiter((labels[place] for place in order), object, len(order))
    return classes, np.argsort(order).astype(np.int64)[codes]


def _refuse_missing(bad: NDArray[np.bool_], array: Array, name: str) -> None:
    if bad.any():
        row = int(np.argmax(bad))
        raise XGBoostError(
            f"Input {name} contains NaN, infinity or a missing label: {name}[{row}] is "
            f"{array[row]} ({np.count_nonzero(bad):,} of {len(bad):,} values)."
        )


def _check_classes(classes: Array, n_rows: int | None, name: str) -> None:
    labels = classes[: MAX_OUTPUTS + 1].tolist()
    fractions = [label for label in labels if isinstance(label, float) and not label.is_integer()]
    all_differ = len(labels) == n_rows and len(labels) > 2
    if fractions and (len(labels) > _MOST_FRACTIONAL_CLASSES or all_differ):
        raise XGBoostError(
            f"Unknown label type: continuous. {name} has {len(classes):,} distinct values, such "
            f"as {fractions[0]!r}. Use a regressor, or convert the labels to text."
        )
    check_limit(len(classes), MAX_OUTPUTS, f"classes in {name}")
    texts = [label for label in labels if isinstance(label, str)]
    if any(text.isspace() for text in texts):
        raise XGBoostError(f"{name} has a blank label. Drop those rows, or give them a label.")
    clashes = spelling_clashes(texts)
    if is_careless(clashes):
        raise XGBoostError(
            f"{name} has labels that differ only in how they are typed, such as "
            f"{some_of(clashes[0])}. Spell each class one way, or number the classes."
        )
