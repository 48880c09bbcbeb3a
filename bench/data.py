"""The tables that suites run on: synthetic shapes, and folders of Parquet files.

A Parquet table has a `target` column; other names that start with `_` are not features. The folder
may have an `index.json`, a list of `{"name": ..., "task": ...}`. Without one, a target of floats or
of more than 100 values means regression.
"""

import json
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.model_selection import train_test_split

CLASSIFICATION = ("binary", "multiclass")


@dataclass(frozen=True)
class Split:
    """Training and test rows. `extra` and `extra_test` hold the columns that start with `_`."""

    task: str
    X: Any
    y: np.ndarray
    X_test: Any
    y_test: np.ndarray
    extra: dict[str, np.ndarray] = field(default_factory=dict)
    extra_test: dict[str, np.ndarray] = field(default_factory=dict)

    @property
    def classifies(self):
        return self.task in CLASSIFICATION

    def loss(self, model):
        """Test log loss for classification, and otherwise test RMSE."""
        if not self.classifies:
            return root_mean_squared_error(self.y_test, model.predict(self.X_test))
        chances = model.predict_proba(self.X_test).astype(np.float64)
        chances /= chances.sum(axis=1, keepdims=True)
        return log_loss(self.y_test, chances, labels=np.unique(self.y))

    def as_arrays(self):
        """The same rows as C-ordered float32 arrays, with each category as its code."""
        return replace(self, X=_to_array(self.X), X_test=_to_array(self.X_test))


def _to_array(X):
    if isinstance(X, pd.DataFrame):
        categorical = X.select_dtypes("category")
        X = X.assign(**{k: v.cat.codes.where(v.notna()) for k, v in categorical.items()})
        X = X.to_numpy(np.float32, na_value=np.nan)
    return np.ascontiguousarray(X, np.float32)


def synthetic(n_rows, n_columns, classes=2, missing=0.0, n_test=20_000, seed=0):
    """Normal float32 columns and a noisy, non-linear target. `classes=0` is regression."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n_rows + n_test, n_columns), np.float32)
    used = X[:, : min(n_columns, 20)]
    terms = np.hstack([used, used * np.roll(used, 1, axis=1), np.sin(2 * used)])
    weights = rng.standard_normal((terms.shape[1], classes if classes > 2 else 1), np.float32)
    signal = terms @ weights
    signal *= 3 / signal.std(axis=0)
    if classes == 0:
        task, y = "regression", signal[:, 0] + rng.standard_normal(len(X))
    elif classes == 2:
        task, y = "binary", (signal[:, 0] + rng.logistic(size=len(X)) > 0).astype(np.int64)
    else:
        task, y = "multiclass", (signal + rng.gumbel(size=signal.shape)).argmax(axis=1)
        y[:classes] = np.arange(classes)
    if missing:
        X[rng.random(X.shape, np.float32) < missing] = np.nan
    return Split(task, X[:n_rows], y[:n_rows], X[n_rows:], y[n_rows:])


def table_names(folder):
    """The Parquet tables in `folder`, which may be None."""
    return sorted(path.stem for path in folder.glob("*.parquet")) if folder else []


def scored_tables(folder):
    """Those of them that `Split.loss` can score."""
    tasks = (*CLASSIFICATION, "regression")
    return [name for name in table_names(folder) if table_task(folder, name) in tasks]


def table_task(folder, name):
    index = folder / "index.json"
    for entry in json.loads(index.read_text()) if index.exists() else []:
        if entry["name"] == name:
            return entry["task"]
    target = pd.read_parquet(folder / f"{name}.parquet", columns=["target"])["target"]
    n_values = target.nunique()
    if n_values == 2:
        return "binary"
    return "regression" if target.dtype.kind == "f" or n_values > 100 else "multiclass"


def load_table(folder, name, max_rows=None):
    """Frames of a table's shuffled rows, with a quarter held out.

    Classes are numbered from 0, and those with fewer than 10 rows are dropped.
    """
    task = table_task(folder, name)
    classifies = task in CLASSIFICATION
    table = pd.read_parquet(folder / f"{name}.parquet").sample(frac=1, random_state=0)[:max_rows]
    if classifies:
        table = table[table.groupby("target", observed=True)["target"].transform("size") >= 10]
    target = table.pop("target")
    y = pd.factorize(target, sort=True)[0] if classifies else target.to_numpy(float)
    text = [c for c in table if pd.api.types.is_string_dtype(table[c].dtype)]
    table = table.astype(dict.fromkeys(text, "category"))
    X, X_test, y, y_test = train_test_split(
        table, y, test_size=0.25, random_state=0, stratify=y if classifies else None
    )
    extras = [c for c in table if c.startswith("_")]
    extra, extra_test = ({c: rows.pop(c).to_numpy() for c in extras} for rows in (X, X_test))
    return Split(task, X, y, X_test, y_test, extra, extra_test)
