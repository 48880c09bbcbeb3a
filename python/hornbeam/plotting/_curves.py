"""Metrics round by round, from a fit or a cross-validation."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hornbeam._errors import XGBoostError
from hornbeam._objectives import make_metric
from hornbeam.plotting._common import GREY, PLAIN, Axes, axes_or_new, format_number, shorten

_CV_COLUMN = re.compile(r"(train|test)-(.+)-mean", re.DOTALL)


class _Curve(NamedTuple):
    means: NDArray[np.float64]
    deviations: NDArray[np.float64] | None = None


# By metric, then by data set.
_Curves = dict[str, dict[str, _Curve]]


def plot_learning_curves(
    results: Any,
    *,
    metric: str | None = None,
    maximize: bool | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draws one metric by round for each data set, and marks the last set's best round.

    `results` is an estimator fitted with `eval_set`, a gradient boosting estimator, the dict
    that `train` fills as `evals_result`, or what `cv` returns, whose curves get a band of one
    standard deviation. `metric` defaults to the last, which early stopping watches. Give
    `maximize` for a custom metric where more is better.
    """
    curves = _read_curves(results)
    if not curves:
        raise ValueError("There are no curves to plot. Train with eval_set or evals, or use cv.")
    watched = list(curves)[-1]
    metric = watched if metric is None else metric
    if metric not in curves:
        raise ValueError(f"The metric {metric!r} was not recorded, only {', '.join(curves)}.")

    # A model that went on from an earlier one recorded only its later rounds.
    last = list(curves[metric].values())[-1].means
    model = getattr(results, "_model", None)
    first = max(0, model.forest.n_rounds - len(last)) if model is not None else 0
    best = model.best_iteration if model is not None and metric == watched else None
    if maximize is not None or best is None or not 0 <= best - first < len(last):
        larger_is_better = _is_maximized(metric) if maximize is None else maximize
        best = first + int(np.nanargmax(last if larger_is_better else -last))

    ax = axes_or_new(ax, 6.4, 4)
    lines = []
    for name, (means, deviations) in curves[metric].items():
        rounds = first + np.arange(len(means))
        lines += ax.plot(rounds, means, label=shorten(name))
        if deviations is not None:
            band = (means - deviations, means + deviations)
            ax.fill_between(rounds, *band, color=lines[-1].get_color(), alpha=0.2, linewidth=0)
    score = last[best - first]
    ax.plot(best, score, "o", color=lines[-1].get_color())
    label = f"best round {best}: {format_number(score)}"
    lines.append(ax.axvline(best, color=GREY, linestyle="--", linewidth=1, label=label))

    # Labels are set afterwards, since a legend drops those that start with an underscore.
    legend = ax.legend(lines, [" "] * len(lines), frameon=False)
    for text, line in zip(legend.get_texts(), lines, strict=True):
        text.set(text=line.get_label(), **PLAIN)
    ax.set_xlabel("Round")
    ax.set_ylabel(shorten(metric), **PLAIN)
    ax.xaxis.get_major_locator().set_params(integer=True)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _is_maximized(metric: str) -> bool:
    try:
        return make_metric(metric).maximize
    except XGBoostError:
        return metric.endswith("_score")  # scikit-learn's convention


def _read_curves(results: Any) -> _Curves:
    if hasattr(results, "_fitted"):
        results._fitted()
        results = _history_of(results)
    if not isinstance(results, Mapping) and not hasattr(results, "columns"):
        raise TypeError(
            "Learning curves come from an estimator, an evals_result dict or the result of cv, "
            f"not from a {type(results).__name__}."
        )
    curves: _Curves = {}
    for key, entry in results.items():
        if isinstance(entry, Mapping):
            for metric, scores in entry.items():
                # In cv, callbacks see pairs of a mean and a deviation.
                columns = np.asarray(scores, np.float64).reshape(len(scores), -1).T
                curves.setdefault(metric, {})[key] = _Curve(*columns)
        elif column := _CV_COLUMN.fullmatch(str(key)):
            pair = [entry, results[key.removesuffix("mean") + "std"]]
            curves.setdefault(column[2], {})[column[1]] = _Curve(*np.array(pair, np.float64))
    return curves


def _history_of(estimator: Any) -> Mapping[str, Any]:
    sets = {"train": "train_score_", "out of bag": "oob_scores_"}
    if hasattr(estimator, "train_score_"):
        found = {name: getattr(estimator, attribute, None) for name, attribute in sets.items()}
        return {name: {"loss": scores} for name, scores in found.items() if scores is not None}
    return getattr(estimator, "evals_result_", {})
