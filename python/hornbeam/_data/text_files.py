"""DMatrix's paths: "train.txt?format=libsvm" and "train.csv?format=csv&label_column=0"."""

import os
from typing import Any
from urllib.parse import parse_qsl

import numpy as np

from hornbeam._errors import XGBoostError

_OPTIONS = {"libsvm": {"indexing_mode"}, "csv": {"label_column", "weight_column", "delimiter"}}


def read_text_file(uri: str | os.PathLike[str]) -> tuple[Any, dict[str, Any]]:
    """The features in the file, and its other fields under DMatrix's names for them."""
    path, _, query = os.fsdecode(uri).partition("?")
    options = dict(parse_qsl(query))
    file_format = options.pop("format", None)
    if file_format not in _OPTIONS:
        raise XGBoostError(
            f"A path needs ?format=libsvm or ?format=csv after it, but got {os.fsdecode(uri)!r}. "
            "XGBoost's binary files are not supported."
        )
    for name in options.keys() - _OPTIONS[file_format]:
        raise XGBoostError(f"The {file_format} format has no option {name!r}.")
    read = _read_libsvm if file_format == "libsvm" else _read_csv
    return read(os.path.expanduser(path), options)


def _read_libsvm(path: str, options: dict[str, str]) -> tuple[Any, dict[str, Any]]:
    from sklearn.datasets import load_svmlight_file

    first_index = int(options.get("indexing_mode", 0))
    zero_based = "auto" if first_index < 0 else first_index == 0
    data, label, qid = load_svmlight_file(path, zero_based=zero_based, query_id=True)
    return data, {"label": label, "qid": qid if len(qid) else None}


def _read_csv(path: str, options: dict[str, str]) -> tuple[Any, dict[str, Any]]:
    cells = np.loadtxt(
        path,
        delimiter=options.get("delimiter", ","),
        converters=lambda cell: float(cell.strip() or "nan"),
        encoding="utf-8-sig",
        ndmin=2,
    )
    columns = {
        f: int(options[f"{f}_column"]) for f in ("label", "weight") if f"{f}_column" in options
    }
    fields = {field: cells[:, column] for field, column in columns.items()}
    return np.delete(cells, list(columns.values()), axis=1), fields
