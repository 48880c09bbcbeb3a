"""Helpers that show what the engine would be given."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

from hornbeam._inputs import encode_array, learn_features

LIBRARIES = {
    "pandas": lambda table: table.to_pandas(integer_object_nulls=True),
    "pandas_arrow": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.from_arrow,
    "pyarrow": lambda table: table,
    "pyarrow_chunks": lambda table: pa.concat_tables([table[:1], table[1:]]),
    "record_batch": lambda table: table.combine_chunks().to_batches()[0],
    "dict": lambda table: table.to_pydict(),
}


def schema_of(X, **options):
    return learn_features(X, **options)[1]


def encoded(X, missing=np.nan, **options):
    return encode_array(X, schema_of(X, missing=missing, **options), missing)


def frame(values, dtype=None):
    return pd.DataFrame({"x": pd.Series(values, dtype=dtype)})


def after_training_on(trained, later):
    """How a one-column frame is read by a model trained on another."""
    return encode_array(later, schema_of(trained))[:, 0]
