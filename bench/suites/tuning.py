"""`tune` beside 50 trials of Optuna on XGBoost, with a tenth of their time.

Both validate on the same three folds with early stopping, and refit the best trial. Tables come
from `--data`, cut to 10,000 rows, or with `--full` to 50,000. Each takes minutes.
"""

from time import perf_counter

import numpy as np
from sklearn.model_selection import KFold

import hornbeam
from bench import Comparison

from .auto import splits

N_TRIALS = 50
FOLDS = KFold(3, shuffle=True, random_state=0)


def estimator_of(library, split, **params):
    return (library.XGBClassifier if split.classifies else library.XGBRegressor)(**params)


def search_with_xgboost(split, threads):
    """The refitted model and its cross-validated loss, by the usual recipe and ranges."""
    import optuna
    import xgboost

    rows = xgboost.DMatrix(split.X, split.y, enable_categorical=True, nthread=threads)
    task = {
        "regression": {"objective": "reg:squarederror"},
        "binary": {"objective": "binary:logistic"},
        "multiclass": {"objective": "multi:softprob", "num_class": len(np.unique(split.y))},
    }[split.task] | {"nthread": threads}

    def loss(trial):
        params = {
            "learning_rate": trial.suggest_float("learning_rate", 0.02, 0.3, log=True),
            "max_depth": trial.suggest_int("max_depth", 3, 10),
            "min_child_weight": trial.suggest_float("min_child_weight", 0.1, 30, log=True),
            "reg_lambda": trial.suggest_float("reg_lambda", 0.01, 100, log=True),
            "subsample": trial.suggest_float("subsample", 0.5, 1),
            "colsample_bytree": trial.suggest_float("colsample_bytree", 0.4, 1),
        }
        folds = list(FOLDS.split(split.X))
        log = xgboost.cv(task | params, rows, 2000, folds=folds, early_stopping_rounds=30)
        trial.set_user_attr("n_estimators", len(log))
        return log.iloc[-1, -2]

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(loss, n_trials=N_TRIALS)
    best = study.best_params | study.best_trial.user_attrs
    model = estimator_of(xgboost, split, n_jobs=threads, enable_categorical=True, **best)
    return model.fit(split.X, split.y), study.best_value


def search_with_hornbeam(split, threads, time_limit):
    estimator = estimator_of(hornbeam, split, n_jobs=threads)
    result = hornbeam.tune(estimator, split.X, split.y, cv=FOLDS, time_limit=time_limit)
    return result.model, result.best_score


def measure(search, split, *arguments):
    """Seconds, cross-validated loss and test loss."""
    start = perf_counter()
    model, validated = search(split, *arguments)
    return perf_counter() - start, validated, split.loss(model)


def run(options):
    tables = Comparison("Search and refit"), Comparison("Cross-validated loss", unit="loss")
    tables += (Comparison("Test loss", unit="loss"),)
    if not (options.has("xgboost") and options.has("optuna")):
        return
    for name, split in splits(options, 50_000 if options.full else 10_000):
        theirs = measure(search_with_xgboost, split, options.threads)
        ours = measure(search_with_hornbeam, split, options.threads, theirs[0] / 10)
        for table, our, their in zip(tables, ours, theirs, strict=True):
            table.add(name, {"hornbeam": our, "XGBoost": their})
    yield from tables
