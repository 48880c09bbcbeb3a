"""A float32 array as the other things that users pass."""

import numpy as np
import pandas as pd
import scipy.sparse


def _pandas(X):
    return pd.DataFrame(X.astype(np.float64)).add_prefix("x")


def _polars(X):
    import polars

    return polars.from_numpy(X.astype(np.float64), orient="row")


def _categories(X):
    """Every other column becomes 50 categories, in no order."""
    frame = _pandas(X)
    names = np.random.default_rng(0).permutation([f"level {i}" for i in range(50)])
    for column in frame.columns[::2]:
        codes = np.digitize(frame[column], np.linspace(-2, 2, 49))
        frame[column] = pd.Categorical(names[codes], categories=sorted(names))
    return frame


CONTAINERS = {
    "float32": np.asarray,
    "float64": lambda X: X.astype(np.float64),
    "Fortran order": np.asfortranarray,
    "small integers": lambda X: (X * 3).astype(np.int64),
    "pandas": _pandas,
    "polars": _polars,
    "categories": _categories,
    "sparse": lambda X: scipy.sparse.csr_matrix(np.where(X > 1.645, X, 0)),  # 5% are stored
}
