"""The parameters of a random forest that say something of each column."""

from typing import Any

import numpy as np

from hornbeam._errors import XGBoostError
from hornbeam._inputs import Schema, learn_features, read_table


def with_categories(X: Any, categorical_features: Any) -> Any:
    """`X`, with the columns of a mask, of positions or of names marked as categorical.

    Text and categorical columns need no mark.
    """
    if categorical_features is None or isinstance(categorical_features, str):
        return X
    table = read_table(X)
    chosen = np.asarray(categorical_features).tolist()
    if len(chosen) == table.n_columns and all(isinstance(item, bool) for item in chosen):
        chosen = np.flatnonzero(chosen).tolist()
    positions: dict[Any, int] = {name: column for column, name in enumerate(table.names or ())}
    positions |= {column: column for column in range(table.n_columns)}
    schema = learn_features(table)[1]
    types = ["c" if schema.encoding(at).n_categories else "q" for at in range(table.n_columns)]
    for item in chosen:
        if isinstance(item, bool) or item not in positions:
            raise XGBoostError(
                "categorical_features must be a mask of all the columns, or their positions or "
                f"names, but has {item!r}."
            )
        types[positions[item]] = "c"
    return read_table(table, feature_types=types)


def monotone_directions(monotonic_cst: Any, schema: Schema, one_output: bool) -> list[int] | None:
    """-1, 0 or 1 for each column, or None if no column is constrained."""
    if monotonic_cst is None:
        return None
    directions = np.asarray(monotonic_cst)
    if directions.shape != (schema.n_features,) or not np.isin(directions, (-1, 0, 1)).all():
        raise XGBoostError(
            f"monotonic_cst must have -1, 0 or 1 for each of the {schema.n_features} columns."
        )
    if not one_output:
        raise XGBoostError("monotonic_cst needs one target, of at most two classes.")
    for column in np.flatnonzero(directions).tolist():
        if schema.encoding(column).n_categories:
            raise XGBoostError(
                f"monotonic_cst can't order the categories of {schema.name(column)}."
            )
    return directions.astype(int).tolist() if directions.any() else None
