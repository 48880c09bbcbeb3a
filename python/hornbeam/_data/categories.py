"""What `get_categories` returns."""

from typing import Any

from hornbeam._errors import XGBoostError
from hornbeam._inputs import Schema


class Categories:
    """The values of the categorical columns of a DMatrix or a model.

    DMatrix takes it as `feature_types`, though categories always match by value without it.
    """

    def __init__(self, schema: Schema, export_to_arrow: bool) -> None:
        self._schema = schema
        self._exported = export_to_arrow
        self._values = {
            column: encoding.categories
            for column, encoding in schema.encodings.items()
            if encoding.kind == "category"
        }

    def mark(self, types: list[str]) -> list[str]:
        """These `feature_types`, with "c" for each categorical column."""
        return ["c" if column in self._values else name for column, name in enumerate(types)]

    def empty(self) -> bool:
        """Whether no column has named categories."""
        return not self._values

    def to_arrow(self) -> list[tuple[str, Any]]:
        """Each column's name, and a pyarrow array of its categories or None."""
        if not self._exported:
            raise XGBoostError("to_arrow needs get_categories(export_to_arrow=True).")
        import pyarrow

        names = self._schema.names or map(str, range(self._schema.n_features))
        return [
            (name, pyarrow.array(self._values[column]) if column in self._values else None)
            for column, name in enumerate(names)
        ]
