"""The bar chart of feature importances."""

from collections.abc import Mapping
from typing import Any

from hornbeam._model import model_of
from hornbeam.formats import FilePath
from hornbeam.formats.dump import used_columns
from hornbeam.plotting._common import (
    BLUE,
    PLAIN,
    Axes,
    axes_or_new,
    check_count,
    format_number,
    shorten,
)


def plot_importance(
    booster: Any,
    *,
    ax: Axes | None = None,
    height: float = 0.6,
    xlim: tuple[float, float] | None = None,
    ylim: tuple[float, float] | None = None,
    title: str | None = "Feature importance",
    xlabel: str | None = "Importance score",
    ylabel: str | None = "Features",
    fmap: FilePath = "",
    importance_type: str = "weight",
    max_num_features: int | None = None,
    grid: bool = True,
    show_values: bool = True,
    values_format: str | None = None,
    **kwargs: Any,
) -> Axes:
    """Draws a bar for each column that the trees use, the most important on top.

    `booster` is a `Booster`, a fitted estimator, or a dict from names to scores.
    `importance_type` is "weight", "gain", "cover", "total_gain" or "total_cover".
    `values_format`, such as "{v:.2f}", writes the number beside each bar. Other keywords go to
    matplotlib's `barh`.
    """
    for name, limits in (("xlim", xlim), ("ylim", ylim)):
        if limits is not None and len(limits) != 2:
            raise ValueError(f"{name} must be a pair of numbers, but it is {limits!r}.")
    bars = sorted(_scores(booster, importance_type, fmap), key=lambda bar: bar[1])
    if not bars:
        raise ValueError("There is no importance to plot: no tree of the model has a split.")
    if max_num_features is not None:
        check_count("max_num_features", max_num_features)
        bars = bars[-max_num_features:]
    names, scores = zip(*bars, strict=True)

    ax = axes_or_new(ax, 6.4, min(1.4 + 0.24 * len(bars), 60))
    style = kwargs if kwargs.keys() & {"facecolor", "fc"} else {"color": BLUE, **kwargs}
    drawn = ax.barh(range(len(bars)), scores, height=height, **style)
    if show_values:
        labels = [values_format.format(v=v) if values_format else format_number(v) for v in scores]
        ax.bar_label(drawn, labels, padding=3, fontsize="small")
    ax.set_yticks(range(len(bars)), [shorten(name, 60) for name in names], **PLAIN)
    ax.set_xlim(xlim or (min(0, 1.1 * scores[0]), max(0, 1.1 * scores[-1]) or 1))
    ax.set_ylim(ylim or (-1, len(bars)))
    texts = {"title": title, "xlabel": xlabel, "ylabel": ylabel}
    ax.set(**{key: text for key, text in texts.items() if text is not None}, axisbelow=True)
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(grid_alpha=0.3)
    ax.grid(grid, axis="x")
    return ax


def _scores(source: Any, importance_type: str, fmap: FilePath) -> list[tuple[str, float]]:
    if isinstance(source, Mapping):
        return list(source.items())
    model = model_of(source)
    scores = model.importance(importance_type)
    return [(name, float(scores[i])) for i, (name, _) in used_columns(model, fmap).items()]
