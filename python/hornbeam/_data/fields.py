"""A DMatrix's getters and setters."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hornbeam._errors import XGBoostError
from hornbeam._inputs import Schema
from hornbeam._positional import allow_positional

from .categories import Categories
from .features import Features, InMemory
from .row_info import FLOAT_FIELDS, RowInfo

FeatureTypes = Sequence[str] | Categories | None

_TYPE_NAMES = {"b": "i", "i": "int", "u": "int"}


class Fields:
    """A setter replaces `_features` or `_info` whole, so training can tell that one has changed."""

    _features: Features
    _info: RowInfo
    _copies_fields = True

    def _schema(self) -> Schema:
        return self._features.learn_schema(self._info.row_weights)

    def num_row(self) -> int:
        """The number of rows."""
        return self._features.n_rows

    def num_col(self) -> int:
        """The number of columns."""
        return self._features.n_columns

    @property
    def feature_names(self) -> list[str] | None:
        """The columns' names, if they have any."""
        names = self._features.names
        return None if names is None else list(names)

    @feature_names.setter
    def feature_names(self, names: Sequence[str] | None) -> None:
        self._features = self._features.renamed(names, self._features.types)

    @property
    def feature_types(self) -> list[str] | None:
        """Each column's type: "c" (categories), "i" (booleans), "int" or "float"."""
        features = self._features
        types = features.types or self._schema().feature_types
        if types is None or features.types or not isinstance(features, InMemory):
            return None if types is None else list(types)
        columns = features.table.columns(range(self.num_col()))
        kinds = [values.dtype.kind if type(values) is np.ndarray else "" for _, values in columns]
        return [_TYPE_NAMES.get(k, t) if t != "c" else t for k, t in zip(kinds, types, strict=True)]

    @feature_types.setter
    def feature_types(self, types: FeatureTypes) -> None:
        if isinstance(types, Categories):
            types = types.mark(self.feature_types or ["float"] * self.num_col())
        self._features = self._features.renamed(self._features.names, types)

    @allow_positional
    def set_info(
        self,
        *,
        label: ArrayLike | None = None,
        weight: ArrayLike | None = None,
        base_margin: ArrayLike | None = None,
        group: ArrayLike | None = None,
        qid: ArrayLike | None = None,
        label_lower_bound: ArrayLike | None = None,
        label_upper_bound: ArrayLike | None = None,
        feature_names: Sequence[str] | None = None,
        feature_types: FeatureTypes = None,
        feature_weights: ArrayLike | None = None,
    ) -> None:
        """Sets the fields that are given. An empty list clears one."""
        fields = {
            "label": label,
            "weight": weight,
            "base_margin": base_margin,
            "group": group,
            "qid": qid,
            "label_lower_bound": label_lower_bound,
            "label_upper_bound": label_upper_bound,
            "feature_weights": feature_weights,
        }
        info = self._info.with_fields(fields, self._copies_fields)
        if feature_names is not None:
            self.feature_names = feature_names
        if feature_types is not None:
            self.feature_types = feature_types
        self._info = info

    def _set_fields(self, fields: dict[str, Any]) -> None:
        self._info = self._info.with_fields(fields, self._copies_fields)

    def get_float_info(self, field: str) -> NDArray[np.float64]:
        """A copy of a field, such as "label". It is empty if the field is not set."""
        values = getattr(self._info, _known(field, FLOAT_FIELDS))
        return np.empty(0) if values is None else values.copy()

    def set_float_info(self, field: str, data: ArrayLike) -> None:
        """Sets a field, such as "label_lower_bound"."""
        self._set_fields({_known(field, FLOAT_FIELDS): data})

    set_float_info_npy2d = set_float_info

    def get_uint_info(self, field: str) -> NDArray[np.uint32]:
        """For "group_ptr": where each query starts among the rows sorted by query, and the end."""
        _known(field, ("group_ptr",))
        queries = self._info.queries
        return np.array([] if queries is None else queries.offsets, np.uint32)

    def set_uint_info(self, field: str, data: ArrayLike) -> None:
        """Sets "group", "group_ptr" or "qid"."""
        if _known(field, ("group", "group_ptr", "qid")) == "group_ptr":
            field, data = "group", np.diff(data)
        self._set_fields({field: data})

    def get_label(self) -> NDArray[np.float64]:
        """The labels."""
        return self.get_float_info("label")

    def get_weight(self) -> NDArray[np.float64]:
        """The weights of the rows or of the queries."""
        return self.get_float_info("weight")

    def get_base_margin(self) -> NDArray[np.float64]:
        """The margins that the rows start from."""
        return self.get_float_info("base_margin")

    def get_group(self) -> NDArray[np.uint32]:
        """The number of rows in each query."""
        return np.diff(self.get_uint_info("group_ptr"))

    def set_label(self, label: ArrayLike) -> None:
        """Sets a label for each row, or a column of them for each output."""
        self.set_info(label=label)

    def set_weight(self, weight: ArrayLike) -> None:
        """Sets a weight for each row, or for each query."""
        self.set_info(weight=weight)

    def set_base_margin(self, margin: ArrayLike) -> None:
        """Sets the margins that the rows start from, in place of `base_score`."""
        self.set_info(base_margin=margin)

    def set_group(self, group: ArrayLike) -> None:
        """Sets the sizes of the queries, which follow one another."""
        self.set_info(group=group)


def _known(field: str, fields: Sequence[str]) -> str:
    if field not in fields:
        raise XGBoostError(f"Unknown field {field!r}. The fields are {', '.join(fields)}.")
    return field
