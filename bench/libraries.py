"""Each library's estimator, set up to do the same job.

All get the same rounds, depth, bins, learning rate and threads, with no sampling and no early
stopping. They also get XGBoost's default L2 penalty and least child weight, where they have them.
CatBoost keeps its symmetric trees, which are its fastest.
"""

import importlib
from dataclasses import dataclass
from functools import partial

from threadpoolctl import threadpool_limits

LEARNING_RATE = 0.1


@dataclass(frozen=True)
class Settings:
    threads: int
    rounds: int = 100
    depth: int = 6
    bins: int = 256


def _xgboost_style(module, classifies, settings):
    library = importlib.import_module(module)
    return (library.XGBClassifier if classifies else library.XGBRegressor)(
        n_estimators=settings.rounds,
        learning_rate=LEARNING_RATE,
        max_depth=settings.depth,
        max_bin=settings.bins,
        tree_method="hist",
        n_jobs=settings.threads,
    )


def _lightgbm(classifies, settings):
    import lightgbm

    return (lightgbm.LGBMClassifier if classifies else lightgbm.LGBMRegressor)(
        n_estimators=settings.rounds,
        learning_rate=LEARNING_RATE,
        max_depth=settings.depth,
        num_leaves=2**settings.depth,
        max_bin=settings.bins - 1,
        reg_lambda=1,
        min_child_weight=1,
        min_child_samples=1,
        n_jobs=settings.threads,
        verbose=-1,
    )


def _catboost(classifies, settings):
    import catboost

    return (catboost.CatBoostClassifier if classifies else catboost.CatBoostRegressor)(
        iterations=settings.rounds,
        learning_rate=LEARNING_RATE,
        depth=settings.depth,
        border_count=settings.bins - 1,
        l2_leaf_reg=1,
        boosting_type="Plain",
        bootstrap_type="No",
        leaf_estimation_iterations=1,
        thread_count=settings.threads,
        allow_writing_files=False,
        verbose=False,
    )


def _histogram_gradient_boosting(classifies, settings):
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    threadpool_limits(settings.threads, "openmp")  # it has no parameter for threads
    return (HistGradientBoostingClassifier if classifies else HistGradientBoostingRegressor)(
        max_iter=settings.rounds,
        learning_rate=LEARNING_RATE,
        max_depth=settings.depth,
        max_leaf_nodes=None,
        max_bins=settings.bins - 1,
        l2_regularization=1,
        min_samples_leaf=1,
        early_stopping=False,
    )


def _bonsai(classifies, settings):
    import bonsai

    return (bonsai.BonsaiClassifier if classifies else bonsai.BonsaiRegressor)(
        n_iters=settings.rounds,
        learning_rate=LEARNING_RATE,
        max_depth=settings.depth,
        max_leaves=2**settings.depth,
        grower="depthwise",
        max_bin=settings.bins - 1,
        n_threads=settings.threads,
        params={"tree.min_data_in_leaf": 1},
    )


# By the name in tables: the name to import, and make(classifies, settings).
LIBRARIES = {
    "hornbeam": ("hornbeam", partial(_xgboost_style, "hornbeam")),
    "XGBoost": ("xgboost", partial(_xgboost_style, "xgboost")),
    "LightGBM": ("lightgbm", _lightgbm),
    "CatBoost": ("catboost", _catboost),
    "HistGradientBoosting": ("sklearn", _histogram_gradient_boosting),
    "bonsai-gbt": ("bonsai", _bonsai),
}


def make_model(library, classifies, settings):
    return LIBRARIES[library][1](classifies, settings)


def chosen_peers(options):
    """The Python that each one runs in, by name. None is this one."""
    elsewhere = {"bonsai": options.bonsai_python}
    return {
        name: elsewhere.get(module)
        for name, (module, _) in LIBRARIES.items()
        if name != "hornbeam" and (elsewhere.get(module) or options.has(module))
    }
