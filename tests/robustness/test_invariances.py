"""What must not change a model, on random small tables."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from families import everything, fitted, outputs, reloaded, without_resampling
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

# Each test runs for nine kinds of model, so each takes a fraction of the usual examples.
some = settings(max_examples=settings().max_examples // 3)

COLUMNS = {
    "smooth": lambda rng, n: rng.normal(size=n).astype("f4"),
    "tied": lambda rng, n: rng.integers(-2, 3, n),
    "rare": lambda rng, n: (rng.random(n) < 0.1) * rng.integers(1, 99, n),
    "gaps": lambda rng, n: np.where(rng.random(n) < 0.3, np.nan, rng.integers(0, 9, n)),
    "extreme": lambda rng, n: rng.choice([-np.inf, -(2.0**127), -0.0, 2.0**-149, np.inf], n),
    "constant": lambda rng, n: np.ones(n),
}
FRAME_COLUMNS = COLUMNS | {
    "text": lambda rng, n: rng.choice(np.array([*"abcdefg", None]), n),
    "time": lambda rng, n: np.datetime64("2024", "ms") + rng.integers(0, 10**9, n).astype("m8[ms]"),
    "id": lambda rng, n: 2**60 + rng.integers(0, 50, n),
}
ARRAYS = [
    np.asfortranarray,
    np.ndarray.tolist,
    lambda X: X.astype("f4"),
    lambda X: X.astype(">f8"),
    lambda X: X.astype(object),
    lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    lambda X: np.ma.array(np.where(np.isnan(X), 7, X), mask=np.isnan(X)),
    sparse.csr_array,
    sparse.csc_matrix,
    sparse.coo_array,
    pd.DataFrame,
    lambda X: pl.from_numpy(X, orient="row"),
]
FRAMES = [
    pl.from_pandas,
    pa.table,
    lambda frame: frame.astype(object),
    lambda frame: pa.table(frame).to_pandas(types_mapper=pd.ArrowDtype),
    lambda frame: frame.astype({name: "category" for name in frame if name.startswith("text")}),
]


@st.composite
def tables(draw, columns):
    """A frame, labels that depend on it, and a generator for further choices."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n_rows = draw(st.sampled_from([150, 12, 33, 700]))
    kinds = ["tied", *draw(st.lists(st.sampled_from(sorted(columns)), min_size=1, max_size=6))]
    frame = pd.DataFrame({f"{k}{i}": columns[k](rng, n_rows) for i, k in enumerate(kinds)})
    signal = sum(pd.factorize(frame[name], sort=True)[0] % 5 for name in frame)
    return frame, (signal + rng.normal(size=n_rows) > np.mean(signal)) * 1.0, rng


@everything
@some
@given(tables(COLUMNS), st.sampled_from(ARRAYS), st.sampled_from(ARRAYS))
def test_any_array_gives_the_same_model(make, table, for_fit, for_predict):
    X, y = np.ascontiguousarray(table[0], np.float64), table[1]
    assert_array_equal(outputs(make().fit(for_fit(X), y), for_predict(X)), fitted(make, X, y))


@everything
@some
@given(tables(FRAME_COLUMNS), st.sampled_from(FRAMES), st.sampled_from(FRAMES))
def test_any_frame_in_any_order_gives_the_same_predictions(make, table, for_fit, for_predict):
    frame, y, rng = table
    shuffled = for_predict(frame[rng.permutation(frame.columns)])
    assert_array_equal(outputs(make().fit(for_fit(frame), y), shuffled), fitted(make, frame, y))


@everything
@some
@given(tables(FRAME_COLUMNS), st.sampled_from([1, 2, 17, 65]))
def test_a_rows_prediction_ignores_the_other_rows(make, table, count):
    frame, y, rng = table
    model, rows = make().fit(frame, y), rng.integers(len(y), size=count)
    assert_array_equal(outputs(model, frame.iloc[rows]), outputs(model, frame)[rows])


@without_resampling
@some
@given(tables(FRAME_COLUMNS))
def test_weight_k_equals_k_copies_in_any_order(make, table):
    frame, y, rng = table
    weights = rng.integers(0, 4, len(y))
    weights[[y.argmin(), y.argmax()]] = 1
    rows = rng.permutation(np.arange(len(y)).repeat(weights))
    weighted = make().fit(frame, y, sample_weight=weights)
    repeated = make().fit(frame.iloc[rows], y[rows])
    assert_allclose(outputs(weighted, frame), outputs(repeated, frame), rtol=1e-7, atol=1e-9)


@everything
@some
@given(tables(FRAME_COLUMNS), st.sampled_from(["model.hornbeam", "model.json", "model.ubj"]))
def test_saving_changes_nothing(make, tmp_path, table, file):
    frame, y, _ = table
    model = make(5).fit(frame, y)
    for copy in reloaded(make, model, tmp_path / file), pickle.loads(pickle.dumps(model)):
        assert_array_equal(outputs(copy, frame), outputs(model, frame))


DIGESTS = """
import hashlib, numpy as np, pandas as pd, scipy.sparse, hornbeam._config
hornbeam._config.MOST_THREADS = 5
rng = np.random.default_rng(0)
X = rng.normal(size=(20_000, 4))
y = (X[:, 0] + X[:, 1] ** 2 + rng.normal(size=len(X))).clip(0, 2).round()
weights = rng.random(len(X))
frame = pd.DataFrame(np.where(X > 1.5, np.nan, X)).assign(c=pd.Categorical((X[:, 1] * 9).round()))
for table in X.astype("f4"), frame, scipy.sparse.csr_array(X * (X > 1)):
    for family in "XGB", "GradientBoosting", "AdaBoost", "RandomForest":
        for task in "Classifier", "Regressor":
            options = {{"subsample": 0.7}} if family in ("XGB", "GradientBoosting") else {{}}
            options |= {{"max_depth": 9}} if family == "RandomForest" else {{}}
            make = getattr(hornbeam, family + task)
            model = make(n_estimators=2, random_state=0, n_jobs={n_jobs}, **options)
            model.fit(table, y, sample_weight=weights)
            found = getattr(model, "predict_proba", model.predict)(table)
            print(type(table).__name__, make.__name__, hashlib.sha1(found.tobytes()).hexdigest())
"""


def test_every_instruction_set_and_thread_count_gives_the_same_bits(run_python, instruction_sets):
    expected = run_python(DIGESTS.format(n_jobs=1), HORNBEAM_SIMD="portable").splitlines()
    for n_jobs, name in zip((2, 5), instruction_sets[1:] or instruction_sets, strict=False):
        assert (
            run_python(DIGESTS.format(n_jobs=n_jobs), HORNBEAM_SIMD=name).splitlines() == expected
        )
