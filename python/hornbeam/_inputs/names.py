"""Matches a table's columns to a model's."""

from collections.abc import Sequence

from .._errors import XGBoostError
from .categories import spelling_key
from .messages import some_of
from .schema import Schema
from .table import check_distinct


def match_columns(names: Sequence[str] | None, n_columns: int, schema: Schema) -> list[int] | None:
    """Where each of the model's columns is in the table, or None if they are in order."""
    if names is not None and names != schema.names:
        numbered = tuple(map(str, range(schema.n_features)))  # a frame made from an array
        expected = schema.names or numbered
        if set(names) == set(expected) or not (
            _is_numbered(names) or (expected == numbered and _are_unrelated(names, schema))
        ):
            order = _match_names(names, expected)
            return None if order == list(range(n_columns)) else order
    if n_columns != schema.n_features:
        raise XGBoostError(
            f"X has {n_columns} features, but hornbeam is expecting {schema.n_features} features "
            "as input, as in training."
        )
    return None


def _is_numbered(names: Sequence[str]) -> bool:
    return all(name == str(place) for place, name in enumerate(names))


def _are_unrelated(names: Sequence[str], schema: Schema) -> bool:
    return schema.names is None or set(names).isdisjoint(schema.names)


def _match_names(names: Sequence[str], expected: Sequence[str]) -> list[int]:
    check_distinct(names)
    places = {name: place for place, name in enumerate(names)}
    order = {name: places.pop(name, None) for name in expected}
    absent = [name for name, place in order.items() if place is None]
    # A header may have been retyped with other spaces or capitals.
    spare = {spelling_key(name): name for name in places}
    if len(spare) == len(places) and len(set(map(spelling_key, absent))) == len(absent):
        for name in absent:
            if spelling_key(name) in spare:
                order[name] = places.pop(spare[spelling_key(name)])
        absent = [name for name in absent if order[name] is None]
    if absent or places:
        lacks = [f"lacks {some_of(absent)}"] if absent else []
        adds = [f"has {some_of(list(places))}, which training did not"] if places else []
        raise XGBoostError(
            f"The feature names should match those of training, but X {' and '.join(lacks + adds)}."
        )
    return [place for place in order.values() if place is not None]
