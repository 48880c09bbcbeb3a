"""What a model remembers of its training columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, get_args

from .._errors import XGBoostError
from .._limits import MAX_CATEGORIES, MAX_COLUMNS, check_limit
from .categories import CategoryIndex
from .columns import Level

Kind = Literal["number", "empty", "category", "code", "datetime", "zoned_datetime", "duration"]


@dataclass(frozen=True)
class Encoding:
    """How one column's values become the numbers that trees compare.

    number          the value, less `origin`
    empty           as number; training saw no value, so any other type is read as missing
    category        the value's position in `categories`
    code            the value itself, a whole number; `categories` has those seen, or is None
                    if the model's file doesn't say
    datetime        seconds since 1970 UTC, less `origin`; so is zoned_datetime
    duration        seconds, less `origin`

    `origin` is 0 unless float64 is too coarse for the column. `decimal_mark` is the one that
    the training column used, if it was text.
    """

    kind: Kind = "number"
    categories: tuple[Level, ...] | None = None
    origin: int = 0
    decimal_mark: str | None = None

    @cached_property
    def n_categories(self) -> int:
        """One more than the largest code, or 0 if the column is not categorical."""
        if self.kind == "category":
            return len(self.categories or ())
        if self.kind == "code":
            return int(self.categories[-1]) + 1 if self.categories else MAX_CATEGORIES
        return 0

    @cached_property
    def index(self) -> CategoryIndex:
        categories = self.categories or ()
        return CategoryIndex(categories, categories if self.kind == "code" else None)

    @property
    def keeps_numbers(self) -> bool:
        """Whether numbers reach the trees as they are."""
        if self.kind == "code":
            return self.categories is None
        return self.kind in ("number", "empty") and not self.origin


NUMBER = Encoding()


@dataclass(frozen=True)
class Schema:
    """A table's columns. `encodings` leaves out plain numbers, so wide tables cost nothing.

    With `arrays_hold_codes`, as in XGBoost, a numeric array gives each category by its position.
    `declared_types` is the user's `feature_types`.
    """

    n_features: int
    names: tuple[str, ...] | None = None
    encodings: Mapping[int, Encoding] = field(default_factory=dict)
    declared_types: tuple[str, ...] | None = None
    arrays_hold_codes: bool = False

    def encoding(self, column: int) -> Encoding:
        return self.encodings.get(column, NUMBER)

    def name(self, column: int) -> str:
        """The column's name, or XGBoost's f0, f1, ... if it has none."""
        return f"f{column}" if self.names is None else self.names[column]

    def category(self, column: int, code: int) -> Level:
        """The value that a categorical column's code stands for."""
        encoding = self.encoding(column)
        if encoding.kind == "category" and code < encoding.n_categories:
            return (encoding.categories or ())[code]
        return code

    @cached_property
    def n_categories(self) -> tuple[int, ...]:
        """For `Cuts`: each column's count of codes, or nothing if none is categorical."""
        if not any(encoding.n_categories for encoding in self.encodings.values()):
            return ()
        counts = [0] * self.n_features
        for column, encoding in self.encodings.items():
            counts[column] = encoding.n_categories
        return tuple(counts)

    @property
    def feature_types(self) -> tuple[str, ...] | None:
        """XGBoost's name for each column's type, or None for a plain array."""
        if self.declared_types is not None:
            return self.declared_types
        if self.n_categories:
            return tuple("c" if count else "float" for count in self.n_categories)
        return None if self.names is None else ("float",) * self.n_features

    @cached_property
    def keeps_numbers(self) -> bool:
        """Whether every column's numbers reach the trees as they are."""
        return all(encoding.keeps_numbers for encoding in self.encodings.values())

    @cached_property
    def reads_arrays_as_is(self) -> bool:
        """Whether a numeric array reaches the trees as it is."""
        return self.arrays_hold_codes or self.keeps_numbers

    @classmethod
    def from_xgboost(
        cls,
        n_features: int,
        names: Sequence[str] | None = None,
        types: Sequence[str] | None = None,
        categories: Mapping[int, Sequence[Level] | None] | None = None,
    ) -> Schema:
        """The schema of a model that XGBoost trained.

        `categories` has a column's values in the order of their codes. A column that it maps to
        None, or that only `types` marks "c", holds plain codes.
        """
        known = {column: None for column, name in enumerate(types or ()) if name == "c"}
        encodings = [
            {"column": column, "kind": "category", "categories": list(values)}
            if values
            else {"column": column, "kind": "code"}
            for column, values in {**known, **(categories or {})}.items()
        ]
        return cls.from_json(
            {
                "n_features": n_features,
                "names": list(names) if names else None,
                "encodings": encodings,
                "declared_types": list(types) if types else None,
                "arrays_hold_codes": bool(encodings),
            }
        )

    def to_json(self) -> dict[str, Any]:
        """Plain values for `json.dumps`."""
        return {
            "n_features": self.n_features,
            "names": _listed(self.names),
            "encodings": [
                {
                    "column": column,
                    "kind": encoding.kind,
                    "categories": _listed(encoding.categories),
                    "origin": encoding.origin,
                    "decimal_mark": encoding.decimal_mark,
                }
                for column, encoding in sorted(self.encodings.items())
            ],
            "declared_types": _listed(self.declared_types),
            "arrays_hold_codes": self.arrays_hold_codes,
        }

    @classmethod
    def from_json(cls, record: Any) -> Schema:
        """The inverse of `to_json`. It trusts nothing in `record`."""
        _expect(isinstance(record, dict), "record")
        n_features, encodings = record.get("n_features"), record.get("encodings")
        _expect(type(n_features) is int and n_features > 0, "number of columns")
        check_limit(n_features, MAX_COLUMNS, "columns")
        _expect(_is_list_of(encodings, {dict}), "encodings")
        columns = [entry.get("column") for entry in encodings]
        _expect(all(type(c) is int and 0 <= c < n_features for c in columns), "column numbers")
        return cls(
            n_features,
            _texts_from_json(record.get("names"), n_features, "column names"),
            dict(zip(columns, map(_encoding_from_json, encodings), strict=True)),
            _texts_from_json(record.get("declared_types"), n_features, "column types"),
            bool(record.get("arrays_hold_codes")),
        )


def _listed(values: Sequence[Any] | None) -> list[Any] | None:
    return None if values is None else list(values)


def _expect(holds: bool, what: str) -> None:
    if not holds:
        raise XGBoostError(f"The model's description of its columns is damaged: bad {what}.")


def _is_list_of(values: Any, types: set[type]) -> bool:
    return isinstance(values, list) and set(map(type, values)) <= types


def _texts_from_json(values: Any, count: int, what: str) -> tuple[str, ...] | None:
    if values is None:
        return None
    _expect(_is_list_of(values, {str}) and len(values) == count, what)
    return tuple(values)


def _encoding_from_json(entry: dict[str, Any]) -> Encoding:
    kind: Any = entry.get("kind")
    categories: Any = entry.get("categories")
    origin, mark = entry.get("origin", 0), entry.get("decimal_mark")
    _expect(kind in get_args(Kind), "kind of column")
    _expect(type(origin) is int and -(2**63) <= origin < 2**64, "origin")
    _expect(mark in (None, ".", ","), "decimal mark")
    if categories is None and kind != "category":
        return Encoding(kind, None, origin, mark)
    if kind == "code":
        _expect(_is_list_of(categories, {int}) and categories == sorted(categories), "codes")
        _expect(bool(categories) and categories[0] >= 0, "codes")
    else:
        plain = _is_list_of(categories, {str}) or _is_list_of(categories, {int, float, bool})
        _expect(kind == "category" and plain, "categories")
    encoding = Encoding(kind, tuple(categories), origin, mark)
    check_limit(encoding.n_categories, MAX_CATEGORIES, "categories in one column")
    return encoding
