"""Trains on a folder of Parquet files, one file at a time, with the bins on disk.

    python examples/parquet_folder.py [FOLDER [LABEL]]

The label is a yes-or-no column, "late" by default. Without a folder, it makes up some deliveries.
The last file is held out.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import hornbeam as xgb


class ParquetFiles(xgb.DataIter):
    def __init__(self, paths, label, cache_prefix):
        super().__init__(cache_prefix=cache_prefix)
        self.paths, self.label = paths, label

    def reset(self):
        self.unread = iter(self.paths)

    def next(self, input_data):
        path = next(self.unread, None)
        if path is not None:
            frame = pd.read_parquet(path)
            input_data(data=frame.drop(columns=self.label), label=frame[self.label])
        return path is not None


def write_deliveries(folder, n_files=6, n_rows=20_000):
    rng = np.random.default_rng(0)
    for index in range(n_files):
        km, hour = rng.lognormal(2, 0.7, n_rows), rng.integers(6, 22, n_rows)
        vehicle = rng.choice(["bicycle", "van", "scooter"], n_rows)
        minutes = km * np.where(vehicle == "bicycle", 3.5, 2) + 12 * np.isin(hour, [8, 17, 18])
        late = minutes + rng.normal(0, 6, n_rows) > 35
        frame = pd.DataFrame({"km": km, "hour": hour, "vehicle": vehicle, "late": late})
        frame.to_parquet(folder / f"part-{index}.parquet")


with tempfile.TemporaryDirectory(dir=".") as scratch:
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else scratch)
    label = sys.argv[2] if len(sys.argv) > 2 else "late"
    if len(sys.argv) == 1:
        write_deliveries(folder)
    *paths, last = sorted(folder.glob("*.parquet"))

    cache = f"{scratch}/cache"
    train = xgb.ExtMemQuantileDMatrix(ParquetFiles(paths, label, cache))
    valid = xgb.ExtMemQuantileDMatrix(ParquetFiles([last], label, cache), ref=train)
    params = {"objective": "binary:logistic", "eval_metric": "auc", "max_depth": 4}
    booster = xgb.train(
        params, train, 200, evals=[(valid, "valid")], early_stopping_rounds=5, verbose_eval=10
    )

print(f"{train.num_row():,} rows in {len(paths)} files")
print(f"Best AUC {booster.best_score:.4f}, after {booster.best_iteration + 1} rounds")
