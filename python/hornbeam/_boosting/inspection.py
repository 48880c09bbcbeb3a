"""The Booster's methods for its attributes, columns and trees."""

import dataclasses
import importlib.util
import os
from collections.abc import Sequence
from typing import IO, Any

import numpy as np

from hornbeam._data.categories import Categories
from hornbeam._errors import XGBoostError
from hornbeam._forest import NO_CHILD
from hornbeam._inputs import Table
from hornbeam._param_kinds import Integer
from hornbeam._params import read_value
from hornbeam.formats import FilePath, dump
from hornbeam.formats.atomic import write_atomically

from .state import BoosterState

_ROUND = Integer(0)


class Inspection(BoosterState):
    """`fmap`, where it appears, is a file with a line "index name type" for each column."""

    def attr(self, key: str) -> str | None:
        """An attribute, if it is set."""
        return self._attributes.get(key)

    def attributes(self) -> dict[str, str]:
        """All the attributes."""
        return dict(self._attributes)

    def set_attr(self, **kwargs: Any) -> None:
        """Sets attributes, which are saved with the model as text. None removes one."""
        if kwargs.get("best_iteration") is not None:
            kwargs["best_iteration"] = read_value(
                "best_iteration", _ROUND, kwargs["best_iteration"]
            )
        if kwargs.get("best_score") is not None:
            kwargs["best_score"] = float(kwargs["best_score"])
        for key, value in kwargs.items():
            if value is None:
                self._attributes.pop(key, None)
            else:
                self._attributes[key] = str(value)
        self._changed()

    def _best(self, name: str) -> str:
        if name not in self._attributes:
            raise AttributeError(f"`{name}` is only defined when early stopping is used.")
        return self._attributes[name]

    @property
    def best_iteration(self) -> int:
        """The best round, counted from 0. It is absent without early stopping."""
        return int(self._best("best_iteration"))

    @best_iteration.setter
    def best_iteration(self, iteration: int | None) -> None:
        self.set_attr(best_iteration=iteration)

    @property
    def best_score(self) -> float:
        """The best round's score. It is absent without early stopping."""
        return float(self._best("best_score"))

    @best_score.setter
    def best_score(self, score: float | None) -> None:
        self.set_attr(best_score=score)

    def num_boosted_rounds(self) -> int:
        """The number of rounds, with any after the best."""
        return self._n_rounds()

    def num_features(self) -> int:
        """The number of columns, or 0 with no model."""
        return self._shell().schema.n_features if self._has_model else 0

    @property
    def feature_names(self) -> list[str] | None:
        """The columns' names, if they have any."""
        names = self._shell().schema.names if self._has_model else None
        return None if names is None else list(names)

    @feature_names.setter
    def feature_names(self, names: Sequence[str] | None) -> None:
        checked = Table(None, 0, self.num_features()).renamed(names, None).names
        self._edit(schema=dataclasses.replace(self._shell().schema, names=checked))

    @property
    def feature_types(self) -> list[str] | None:
        """For each column, "c" if it is categorical. None for a model of a plain array."""
        types = self._shell().schema.feature_types if self._has_model else None
        return None if types is None else list(types)

    @feature_types.setter
    def feature_types(self, types: Sequence[str] | None) -> None:
        schema = self._shell().schema
        checked = Table(None, 0, schema.n_features).renamed(None, types).types
        for column, name in enumerate(checked or ()):
            if (name == "c") != bool(schema.encoding(column).n_categories):
                raise XGBoostError(
                    f"feature_types can't change whether {schema.name(column)!r} is categorical."
                )
        self._edit(schema=dataclasses.replace(schema, declared_types=checked))

    def get_categories(self, export_to_arrow: bool = False) -> Categories:
        """Each categorical column's values."""
        return Categories(self._shell().schema, export_to_arrow)

    def get_score(self, fmap: FilePath = "", importance_type: str = "weight") -> dict[str, float]:
        """The importance of each column that a split uses.

        "weight" counts its splits. "gain" and "cover" are the means over them of the fall in the
        loss and of the hessian, and "total_gain" and "total_cover" are the sums.
        """
        scores = self._model.importance(importance_type)
        columns = dump.used_columns(self._model, fmap)
        return {name: float(scores[column]) for column, (name, _) in columns.items()}

    def get_fscore(self, fmap: FilePath = "") -> dict[str, float]:
        """The number of splits on each column that has any."""
        return self.get_score(fmap)

    def get_dump(
        self, fmap: FilePath = "", with_stats: bool = False, dump_format: str = "text"
    ) -> list[str]:
        """Each tree as "text", "json" or "dot"."""
        return dump.dump_trees(self._model, fmap, with_stats, dump_format)

    def dump_model(
        self,
        fout: FilePath | IO[str],
        fmap: FilePath = "",
        with_stats: bool = False,
        dump_format: str = "text",
    ) -> None:
        """Writes `get_dump` to a path or an open file. It is for reading, and can't be loaded."""
        trees = self.get_dump(fmap, with_stats, dump_format)
        if dump_format == "json":
            text = "[\n" + ",\n".join(trees) + "\n]"
        else:
            text = "".join(f"booster[{index}]:\n{tree}" for index, tree in enumerate(trees))
        if isinstance(fout, str | os.PathLike):
            write_atomically(os.path.expanduser(fout), text.encode())
        else:
            fout.write(text)

    def trees_to_dataframe(self, fmap: FilePath = "") -> Any:
        """A pandas frame with a row for each node."""
        return dump.trees_to_dataframe(self._model, fmap)

    def get_split_value_histogram(
        self, feature: str, fmap: FilePath = "", bins: int | None = None, as_pandas: bool = True
    ) -> Any:
        """A column's thresholds: the upper edge and the count of each bin that has any."""
        forest = dump.with_true_thresholds(self._model)
        names = dump.used_columns(self._model, fmap)
        columns = [column for column, (name, _) in names.items() if name == feature]
        splits = (forest.left != NO_CHILD) & np.isin(forest.feature, columns)
        if forest.is_categorical[splits].any():
            raise XGBoostError(f"{feature!r} is categorical, so it doesn't have split values.")
        values = forest.threshold[splits & np.isfinite(forest.threshold)]
        n_distinct = len(np.unique(values))
        n_bins = n_distinct if bins is None else min(bins, n_distinct)
        counts, edges = np.histogram(values, max(n_bins, 1))
        table = np.column_stack([edges[1:], counts])[counts > 0]
        return as_frame({"SplitValue": table[:, 0], "Count": table[:, 1]}, table, as_pandas)


def as_frame(columns: dict[str, Any], otherwise: Any, wanted: bool) -> Any:
    """A pandas frame, if it is wanted and pandas is installed."""
    if wanted and importlib.util.find_spec("pandas"):
        import pandas

        return pandas.DataFrame(columns)
    return otherwise
