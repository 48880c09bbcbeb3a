import gc
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from api_tables import Batches, noisy_matrices, ranking, regression
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

import hornbeam as xgb
from hornbeam import _core

X, y = regression()


def fitted(data, **params):
    return xgb.train(params, data, 4).inplace_predict(X)


def test_fields_come_back_as_they_were_set():
    data = xgb.DMatrix(X)
    assert (data.num_row(), data.num_col(), data.feature_names) == (400, 3, None)
    assert data.get_label().size == data.get_weight().size == data.get_group().size == 0
    data.set_info(label=y, weight=y**2, base_margin=X.ravel(), group=[100, 300])
    data.set_float_info("label_upper_bound", np.full(400, np.inf))
    assert_array_equal(data.get_label(), y)
    assert_array_equal(data.get_weight(), y**2)
    assert_array_equal(data.get_base_margin(), X)
    assert_array_equal(data.get_uint_info("group_ptr"), [0, 100, 400])
    assert np.isinf(data.get_float_info("label_upper_bound")).all()
    data.set_weight([])
    assert data.get_weight().size == 0


@pytest.mark.parametrize(
    "fields",
    [
        {"label": y[1:]},
        {"label": np.where(y > 0, y, np.nan)},
        {"weight": -np.ones(400)},
        {"weight": np.zeros(400)},
        {"weight": np.ones(401)},
        {"weight": np.ones(7), "group": [200, 200]},
        {"base_margin": X.T},
        {"group": [100, 100]},
        {"feature_weights": [1, 2]},
        {"feature_names": ["a", "b"]},
        {"feature_types": ["q", "q", "text"]},
    ],
    ids=lambda fields: next(iter(fields)),
)
def test_a_bad_field_is_named(fields):
    with pytest.raises(ValueError, match=next(iter(fields))):
        xgb.DMatrix(X, **fields)


@pytest.mark.parametrize("matrix", [xgb.DMatrix, xgb.QuantileDMatrix])
def test_weights_of_queries_may_come_before_the_queries(matrix):
    fields = {"label": y > 0, "weight": [1, 5]}
    data = matrix(X, **fields)
    with pytest.raises(ValueError, match="2 weights for 400 rows"):
        fitted(data)
    data.set_group([100, 300])
    at_once = xgb.DMatrix(X, group=[100, 300], **fields)
    assert_array_equal(fitted(data, objective="rank:map"), fitted(at_once, objective="rank:map"))


def test_a_lower_bound_of_minus_infinity_is_no_bound():
    times = np.exp(X[:, 0])
    lowers = [np.where(y > 1, none, times) for none in (0, -np.inf)]
    matrices = [xgb.DMatrix(X, label_lower_bound=low, label_upper_bound=times) for low in lowers]
    assert_array_equal(*(fitted(data, objective="survival:aft") for data in matrices))


def test_an_empty_table_is_named():
    with pytest.raises(ValueError, match="0 rows"):
        xgb.DMatrix(X[:0], y[:0])


def test_later_changes_to_the_arrays_do_not_reach_it():
    features, labels = X.copy(), y.copy()
    data = xgb.DMatrix(features, labels)
    features[:], labels[:], data.get_label()[:] = 0, 0, 0
    assert_array_equal(fitted(data), fitted(xgb.DMatrix(X, y)))


def test_bins_are_kept_until_they_would_differ(monkeypatch):
    made, make_cuts = [], _core.data.Cuts
    monkeypatch.setattr(_core.data, "Cuts", lambda *a: made.append(1) or make_cuts(*a))
    data = xgb.DMatrix(X, y)
    fitted(data), fitted(data, max_depth=2), data.set_label(-y), xgb.cv({}, data, 2)
    assert len(made) == 1
    weights = np.arange(400) % 5
    data.set_info(label=y, weight=weights)
    assert_array_equal(
        fitted(data, max_bin=8), fitted(xgb.DMatrix(X, y, weight=weights), max_bin=8)
    )


def test_threads_can_train_on_one_matrix_with_any_bins():
    def trial(number, training, validation):
        params, log = {"max_bin": 8 << number % 3 * 2, "nthread": 1}, {}
        xgb.train(params, training, 3, evals=[(validation, "a")], evals_result=log, verbose_eval=0)
        return log

    expected = [trial(number, *noisy_matrices()) for number in range(3)]
    shared = noisy_matrices()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda number: trial(number, *shared), range(60))) == expected * 20


def test_a_binned_matrix_can_be_pickled():
    data = xgb.DMatrix(X, y)
    expected = fitted(data)
    assert_array_equal(fitted(pickle.loads(pickle.dumps(data))), expected)


def test_a_slice_equals_a_matrix_of_those_rows():
    rows = [5, 3, 3, *range(100, 390)]
    data = xgb.DMatrix(X, y, weight=y**2, base_margin=y / 2)
    fitted(data, max_bin=16)
    fresh = xgb.DMatrix(X[rows], y[rows], weight=y[rows] ** 2, base_margin=y[rows] / 2)
    assert_array_equal(fitted(data.slice(rows), max_bin=16), fitted(fresh, max_bin=16))
    with pytest.raises(ValueError, match="400"):
        data.slice([400])


def test_a_slice_keeps_queries_and_their_weights():
    data = xgb.DMatrix(X[:6], y[:6], qid=[9, 4, 9, 7, 4, 7], weight=[1, 2, 3])
    part = data.slice([2, 0, 3], allow_groups=True)
    assert (part.get_group().tolist(), part.get_weight().tolist()) == ([1, 2], [2, 3])
    with pytest.raises(ValueError, match="allow_groups"):
        data.slice([0])


def test_get_data_leaves_out_what_is_missing():
    table = np.array([[1, np.nan, 0], [-9, 2, 3]])
    data = xgb.DMatrix(table, missing=-9)
    assert data.num_nonmissing() == 4
    assert_array_equal(data.get_data().toarray(), [[1, 0, 0], [0, 2, 3]])


def test_quantile_cuts_part_the_rows_evenly():
    training = xgb.QuantileDMatrix(X, y, max_bin=4)
    offsets, edges = training.get_quantile_cut()
    assert_allclose(np.histogram(X[:, 1], edges[offsets[1] : offsets[2]])[0], 100, atol=13)
    assert_array_equal(xgb.QuantileDMatrix(X * 2, ref=training).get_quantile_cut()[1], edges)
    assert_array_equal(fitted(training), fitted(xgb.DMatrix(X, y), max_bin=4))
    with pytest.raises(ValueError, match="max_bin"):
        fitted(training, max_bin=8)


@pytest.mark.parametrize("tree_method", ["hist", "approx", "exact"])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
def test_batches_give_the_model_of_the_whole_table(tree_method, container):
    fields = {"label": y, "weight": np.arange(400) % 3 + 1, "base_margin": y / 3}
    params = {"max_bin": 32} if tree_method != "exact" else {}
    params |= {"tree_method": tree_method, "subsample": 0.7}
    whole = xgb.DMatrix(container(X), **fields)
    batched = xgb.QuantileDMatrix(Batches(7, data=container(X), **fields))
    expected = xgb.train(params, whole, 4).predict(whole)
    booster = xgb.train(params, batched, 4)
    assert_array_equal(booster.predict(batched), expected)
    assert_array_equal(booster.predict(batched.slice([399, 0, 60, 0])), expected[[399, 0, 60, 0]])


def test_queries_may_span_batches():
    features, labels, qid = ranking()
    whole = xgb.DMatrix(features, labels, qid=qid)
    batched = xgb.QuantileDMatrix(Batches(3, data=features, label=labels, qid=qid))
    assert_array_equal(fitted(batched, objective="rank:ndcg"), fitted(whole, objective="rank:ndcg"))


def test_renaming_the_columns_of_batches_bins_them_again():
    codes = np.abs(X * 3).round()
    batched = xgb.QuantileDMatrix(Batches(3, data=codes, label=y))
    batched.set_info(feature_names=list("abc"), feature_types=list("cqq"))
    whole = xgb.DMatrix(codes, y, feature_names=list("abc"), feature_types=list("cqq"))
    assert xgb.train({}, batched, 2).get_dump() == xgb.train({}, whole, 2).get_dump()


def test_no_batch_is_held():
    alive = []

    class Fresh(Batches):
        def next(self, input_data):
            def watched(data, label):
                copy = data.copy()
                alive.append(weakref.ref(copy))
                input_data(data=copy, label=label)

            assert sum(reference() is not None for reference in alive) <= 2
            return super().next(watched)

    data = xgb.QuantileDMatrix(Fresh(8, data=X, label=y))
    gc.collect()
    assert data.num_row() == 400
    assert not any(reference() is not None for reference in alive)


def test_a_faulty_iterator_raises():
    class Shrinking(Batches):
        def reset(self):
            self.position, self.batches = 0, self.batches[1:]

    with pytest.raises(ValueError, match="other batches"):
        xgb.QuantileDMatrix(Shrinking(9, data=X, label=y))
    partly_labelled = Batches(3, data=X, label=y)
    del partly_labelled.batches[1]["label"]
    with pytest.raises(ValueError, match="2 of the DataIter's 3"):
        xgb.QuantileDMatrix(partly_labelled)


def test_text_files_read_as_their_arrays(tmp_path):
    expected = fitted(xgb.DMatrix(X, y))
    dump_svmlight_file(X, y, str(tmp_path / "a.txt"))
    np.savetxt(tmp_path / "a.csv", np.column_stack([y, X]), delimiter=",")
    assert_allclose(fitted(xgb.DMatrix(f"{tmp_path}/a.txt?format=libsvm")), expected)
    assert_allclose(fitted(xgb.DMatrix(f"{tmp_path}/a.csv?format=csv&label_column=0")), expected)

    (tmp_path / "narrow.txt").write_text("1 0:2.5\n")
    booster = xgb.train({}, xgb.DMatrix(X, y), 2)
    narrow = xgb.DMatrix(f"{tmp_path}/narrow.txt?format=libsvm")
    assert booster.predict(narrow) == booster.inplace_predict([[2.5, 0, 0]])


def test_categories_are_listed_and_can_be_refused():
    pandas = pytest.importorskip("pandas")
    pytest.importorskip("pyarrow")
    frame = pandas.DataFrame({"x": [1.0, 2, 3], "colour": ["red", "blue", "red"]})
    data = xgb.DMatrix(frame)
    assert data.feature_types == ["float", "c"]
    (_, numbers), (name, colours) = data.get_categories(export_to_arrow=True).to_arrow()
    assert (numbers, name, colours.to_pylist()) == (None, "colour", ["blue", "red"])
    with pytest.raises(ValueError, match=r"colour.*enable_categorical"):
        xgb.DMatrix(frame, enable_categorical=False)


def test_what_is_not_supported_says_so():
    with pytest.raises(NotImplementedError, match="save_binary"):
        xgb.DMatrix(X).save_binary("data.buffer")
    with pytest.raises(AttributeError, match="not supported"):
        _ = xgb.collective
