"""ExtMemQuantileDMatrix: the model of the whole table, from files that leave no trace."""

import gc
import sys
from pathlib import Path

import numpy as np
import pytest
from cluster_tools import SAMPLING, assert_same_model, draw_table
from numpy.testing import assert_array_equal

import hornbeam as xgb
from hornbeam._data import external

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


class Batches(xgb.DataIter):
    def __init__(self, fields, cache_prefix, size=30_000):
        super().__init__(cache_prefix)
        self.fields, self.size, self.start = fields, size, 0

    def reset(self):
        self.start = 0

    def next(self, input_data):
        batch = {k: v[self.start : self.start + self.size].copy() for k, v in self.fields.items()}
        self.start += self.size
        if len(batch["data"]):
            input_data(**batch)
        return len(batch["data"]) > 0


def mapped_bytes(folder):
    lines = [
        line for line in Path("/proc/self/maps").read_text().splitlines() if str(folder) in line
    ]
    ends = [[int(end, 16) for end in line.split()[0].split("-")] for line in lines]
    return sum(high - low for low, high in ends)


@on_linux
@pytest.mark.parametrize("kind", [xgb.ExtMemQuantileDMatrix, xgb.DMatrix])
def test_the_model_is_that_of_the_whole_table(kind, tmp_path, monkeypatch, rng):
    monkeypatch.setattr(external, "_CHUNK_BYTES", 400_000)
    X, signal = draw_table(n_rows=100_000)
    fields = {"data": X, "label": signal > 0, "weight": rng.random(len(X))}
    params = SAMPLING | {"objective": "binary:logistic", "eval_metric": "auc", "nthread": 2}
    source, logs = Batches(fields, str(tmp_path / "cache")), ({}, {})
    whole, data = xgb.DMatrix(**fields), kind(source)
    others = whole, xgb.ExtMemQuantileDMatrix(source, ref=data)

    expected, found = (
        xgb.train(params, own, 3, evals=[(other, "other")], evals_result=log, verbose_eval=False)
        for own, other, log in zip((whole, data), others, logs, strict=True)
    )

    assert_same_model(found, expected)
    assert logs[0] == logs[1]
    assert_array_equal(found.predict(data), expected.predict(whole))
    assert mapped_bytes(tmp_path) > 2 * X.size + 16 * len(X)
    assert list(tmp_path.iterdir()) == []
    del data, others
    gc.collect()
    assert mapped_bytes(tmp_path) == 0


@on_linux
def test_numpy_works_on_mapped_arrays_and_goes_back_to_memory(tmp_path):
    with external.memory_for(bytes(tmp_path / "cache")):
        grown = np.fromiter(iter(range(100_000)), np.int64)  # reallocates as it goes
        zeros = np.zeros(100_000)
        (batch,) = external.in_memory(np.ones(10**6) for _ in range(1))
    later = np.ones(10**6)

    assert 1_600_000 <= mapped_bytes(tmp_path) < 1_700_000
    assert_array_equal(grown + zeros, np.arange(100_000))
    assert_array_equal(batch, later)


def test_a_cache_that_cannot_be_written_is_an_error(tmp_path):
    fields = {"data": np.ones((100_000, 6))}
    with pytest.raises(FileNotFoundError):
        xgb.ExtMemQuantileDMatrix(Batches(fields, str(tmp_path / "absent" / "cache")))
    with pytest.raises(TypeError, match="DataIter"):
        xgb.ExtMemQuantileDMatrix(fields["data"])

    data = xgb.DMatrix(Batches(fields, str(tmp_path / "cache")), label=np.ones(100_000))
    tmp_path.rmdir()
    with pytest.raises((OSError, MemoryError)):
        xgb.train({}, data)


@on_linux
@pytest.mark.measures_memory
def test_a_table_four_times_the_spare_memory_trains(tmp_path, run_python):
    output = run_python(f"""
        import re, resource
        import numpy as np
        import hornbeam as xgb

        X = np.random.default_rng(0).random((20_000, 28), np.float32)

        class Batches(xgb.DataIter):
            def reset(self):
                self.left = 75

            def next(self, input_data):
                if self.left:
                    input_data(data=X, label=X[:, 0] > 0.3)
                self.left -= 1
                return self.left >= 0

        params = {{"objective": "binary:logistic", "subsample": 0.8, "nthread": 2}}
        xgb.train(params, xgb.DMatrix(X, X[:, 0] > 0.3), 1)
        used = 1024 * int(re.search(r"VmData:\\s*(\\d+)", open("/proc/self/status").read())[1])
        resource.setrlimit(resource.RLIMIT_DATA, (used + 75 * X.nbytes // 4, -1))
        data = xgb.ExtMemQuantileDMatrix(Batches({str(tmp_path / "cache")!r}), nthread=2)
        booster = xgb.train(params, data, 2, evals=[(data, "own")], verbose_eval=False)
        print(np.mean((booster.inplace_predict(X) > 0.65) == (X[:, 0] > 0.3)) > 0.99)
        try:
            xgb.train(params, xgb.QuantileDMatrix(Batches(), nthread=2), 1)
        except MemoryError:
            print("too large for memory")
    """)

    assert output.splitlines() == ["True", "too large for memory"]
