import numpy as np
import pytest
from api_tables import classification, ranking, regression, rmse
from numpy.testing import assert_allclose
from sklearn.model_selection import KFold

import hornbeam as xgb

X, y = regression(noise=1)
X = X.round().clip(-1, 1)  # every fold has every value, and so the same bins


def folds_of(data, params=None, **arguments):
    class Catcher(xgb.callback.TrainingCallback):
        def after_training(self, model):
            self.folds = model.cvfolds
            return model

    table = xgb.cv(params, data, 3, callbacks=[catcher := Catcher()], as_pandas=False, **arguments)
    return catcher.folds, table


@pytest.mark.parametrize("tree_method", ["hist", "exact"])
def test_the_table_equals_separate_fits(tree_method):
    params, splits = {"tree_method": tree_method, "max_depth": 2}, list(KFold(4).split(X))
    _, table = folds_of(xgb.DMatrix(X, y), params, folds=iter(splits))
    boosters = [xgb.train(params, xgb.DMatrix(X[rows], y[rows]), 3) for rows, _ in splits]
    scores = [
        [rmse(y[rows], booster.inplace_predict(X[rows])) for rows in split]
        for booster, split in zip(boosters, splits, strict=True)
    ]
    expected = np.column_stack([np.mean(scores, axis=0), np.std(scores, axis=0)]).ravel()
    assert list(table) == ["train-rmse-mean", "train-rmse-std", "test-rmse-mean", "test-rmse-std"]
    assert_allclose([column[-1] for column in table.values()], expected, atol=1e-6)


def test_each_folds_booster_gives_its_scores():
    folds, table = folds_of(xgb.DMatrix(X, y, base_margin=y / 2))
    scores = [rmse(fold.dtest.get_label(), fold.bst.copy().predict(fold.dtest)) for fold in folds]
    assert table["test-rmse-mean"][-1] == pytest.approx(np.mean(scores))


def test_threads_do_not_change_the_table():
    tables = [folds_of(xgb.DMatrix(X, y), {"subsample": 0.5, "nthread": n})[1] for n in (1, 3)]
    assert tables[0] == tables[1]


def test_early_stopping_cuts_the_table_at_the_best_mean(capsys):
    data, arguments = xgb.DMatrix(X, y), {"metrics": ["rmse", "mae"], "as_pandas": False}
    full = xgb.cv({}, data, 30, **arguments)["test-mae-mean"]
    cut = xgb.cv({}, data, 30, early_stopping_rounds=8, verbose_eval=True, **arguments)
    assert cut["test-mae-mean"] == full[: np.argmin(full) + 1]
    assert capsys.readouterr().out.splitlines()[0].count("+") == 4


def test_stratified_folds_keep_the_classes_shares():
    labels = np.arange(400) < 12
    folds, _ = folds_of(xgb.DMatrix(X, labels), nfold=4, stratified=True)
    assert [fold.dtest.get_label().sum() for fold in folds] == [3] * 4


def test_folds_keep_each_query_whole():
    features, labels, qid = ranking()
    shuffled = np.random.default_rng(0).permutation(len(qid))
    data = xgb.DMatrix(features[shuffled], labels[shuffled], qid=qid[shuffled], weight=np.ones(20))
    folds, table = folds_of(data, {"objective": "rank:ndcg"}, nfold=4)
    assert [fold.dtest.get_group().tolist() for fold in folds] == [[10] * 5] * 4
    assert table["test-ndcg@32-mean"][-1] > 0.8


def test_fpreproc_and_custom_functions_run_on_each_fold():
    def halve(training, test, params):
        training.set_label(training.get_label() / 2)
        return training, test, params | {"eta": 1, "max_depth": 1, "lambda": 0}

    _, table = folds_of(
        xgb.DMatrix(*classification()),
        fpreproc=halve,
        obj=lambda margins, data: (margins - data.get_label(), np.ones_like(margins)),
        custom_metric=lambda margins, _: ("level", margins.mean()),
    )
    assert table["train-level-mean"][-1] == pytest.approx(0.25, abs=1e-3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"nfold": 1}, "nfold"), ({"nfold": 401}, "nfold"), ({"folds": [([0, 1], [400])]}, "400")],
)
def test_impossible_folds_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        xgb.cv({}, xgb.DMatrix(X, y), **arguments)
