"""SHAP values: of many rows at a glance, and of one row step by step."""

import numbers
import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbeam._extras import import_extra
from hornbeam.plotting._common import (
    BLUE,
    GREY,
    PLAIN,
    RED,
    Axes,
    axes_or_new,
    check_count,
    format_number,
    shorten,
)

Floats = NDArray[np.float64]

_MAX_DOTS = 5000  # for each column
_SWARM_BINS = 100


def plot_shap_summary(
    explanation: Any, *, output: Any = None, max_features: int = 15, ax: Axes | None = None
) -> Axes:
    """Draws a dot for each row's SHAP value in each of the columns that matter most.

    `explanation` comes from `model.explain(X)`. A dot's colour is the column's value, and grey
    for a missing value or a category. With several outputs, `output` names one, by class label
    or else by position.
    """
    check_count("max_features", max_features)
    values, _, names = _select(explanation, output)
    order = np.argsort(-np.abs(values).mean(axis=0), kind="stable")[:max_features][::-1]
    generator = np.random.default_rng(0)
    rows = generator.permutation(len(values))[:_MAX_DOTS]

    ax = axes_or_new(ax, 6.8, 1.3 + 0.36 * len(order))
    colors = import_extra("matplotlib.colors", "Plotting")
    shades = colors.LinearSegmentedColormap.from_list("values", ["#3182ce", "#9f7aea", "#e53e3e"])
    style = {"s": 7, "linewidths": 0, "vmin": 0, "vmax": 1, "rasterized": len(rows) > 500}
    ax.axvline(0, color=GREY, linewidth=0.8, zorder=0)
    for place, column in enumerate(order):
        dots = ax.scatter(
            values[rows, column],
            place + _swarm(values[rows, column]),
            c=_shade(_shown_values(explanation, rows, column)),
            cmap=shades.with_extremes(bad="#a0aec0"),
            plotnonfinite=True,
            **style,
        )
    bar = ax.figure.colorbar(dots, ax=ax, aspect=40, pad=0.02)
    bar.set_ticks([0, 1], labels=["low", "high"])
    bar.set_label("Column's value", labelpad=-12)
    bar.outline.set_visible(False)
    _label_rows(ax, [shorten(names[column]) for column in order])
    ax.set_xlabel("SHAP value (effect on the margin)")
    return ax


def plot_shap_waterfall(
    explanation: Any,
    row: int = 0,
    *,
    output: Any = None,
    max_features: int = 10,
    ax: Axes | None = None,
) -> Axes:
    """Draws how each column moves one row's margin away from the average margin.

    `explanation` comes from `model.explain(X)`. Columns past the `max_features` largest share
    one bar. With several outputs, `output` names one, by class label or else by position.
    """
    check_count("max_features", max_features)
    values, bases, names = _select(explanation, output)
    if not -len(values) <= operator.index(row) < len(values):
        raise ValueError(f"row is {row}, but the explanation has {len(values)} rows.")
    order = np.argsort(-np.abs(values[row]), kind="stable")
    shown, rest = order[:max_features][::-1], order[max_features:]
    cells = [_shown_values(explanation, np.array([row]), column)[0] for column in shown]
    labels = [f"{shorten(names[c])} = {_cell_text(v)}" for c, v in zip(shown, cells, strict=True)]
    steps = values[row, shown]
    if len(rest):
        labels.insert(0, f"{len(rest)} other column{'s' * (len(rest) > 1)}")
        steps = np.insert(steps, 0, values[row, rest].sum())
    base = bases[row]
    ends = base + np.cumsum(steps)

    ax = axes_or_new(ax, 6.8, 1.5 + 0.34 * len(steps))
    places = np.arange(len(steps))
    bars = ax.barh(places, steps, 0.65, ends - steps, color=np.where(steps > 0, RED, BLUE))
    ax.bar_label(bars, [f"{step:+.3g}" for step in steps], padding=3, fontsize="small")
    ax.vlines(ends[:-1], places[:-1], places[1:], color=GREY, linewidth=0.8, zorder=0)
    ax.axvline(base, color=GREY, linestyle="--", linewidth=0.8, zorder=0)
    ax.use_sticky_edges = False
    ax.margins(x=0.15)
    _label_rows(ax, labels)
    ax.set_xlabel(
        f"Margin: {format_number(base)} on average, {format_number(ends[-1])} for this row"
    )
    return ax


def _select(explanation: Any, output: Any) -> tuple[Floats, Floats, list[str]]:
    """One output's values, of shape (rows, columns), its base values, and the columns' names."""
    if not hasattr(explanation, "base_values"):
        raise TypeError(f"Expected the result of explain(X), not a {type(explanation).__name__}.")
    values, bases = np.asarray(explanation.values), np.asarray(explanation.base_values)
    if np.ndim(explanation.data) == 1:  # a single row
        values, bases = values[None], bases[None]
    if values.ndim == 3:
        position = _position_of(output, explanation.output_names, values.shape[2])
        values, bases = values[:, :, position], bases[:, position]
    elif output is not None:
        raise ValueError(f"output is {output!r}, but the explanation has only one.")
    names = explanation.feature_names
    return values, bases, [f"f{i}" for i in range(values.shape[1])] if names is None else names


def _position_of(output: Any, output_names: Any, n_outputs: int) -> int:
    names = [str(name) for name in (range(n_outputs) if output_names is None else output_names)]
    if output is not None and str(output) in names:
        return names.index(str(output))
    if isinstance(output, int | np.integer) and 0 <= output < n_outputs:
        return int(output)
    raise ValueError(
        f"The explanation has {n_outputs} outputs, so output must name one of them: "
        f"{shorten(', '.join(names), 200)}. It is {output!r}."
    )


def _shown_values(explanation: Any, rows: NDArray[np.int64], column: int) -> NDArray[Any]:
    """A column as the user knows it, with the names of categories rather than their codes."""
    data = getattr(explanation, "display_data", None)
    table = np.atleast_2d(explanation.data if data is None else data)
    return np.asarray(table[rows, column])


def _cell_text(value: Any) -> str:
    if value is None or value != value:
        return "missing"
    return format_number(float(value)) if isinstance(value, numbers.Real) else shorten(value, 24)


def _shade(column: NDArray[Any]) -> Floats:
    """Each number's place from 0 to 1 between the column's 5th and 95th percentiles."""
    values = np.array(
        [v if isinstance(v, numbers.Real) else np.nan for v in column.tolist()], float
    )
    finite = values[np.isfinite(values)]
    if not len(finite):
        return values
    low, high = np.percentile(finite, [5, 95])
    if low == high:
        low, high = finite.min(), finite.max()
    return np.asarray(np.clip((values - low) / ((high - low) or 1), 0, 1))


def _swarm(values: Floats) -> Floats:
    """Vertical offsets that pile dots up, on alternate sides, where their values crowd."""
    bins = np.round(_SWARM_BINS * (values - values.min()) / (np.ptp(values) or 1))
    order = np.argsort(bins, kind="stable")
    rank = np.empty(len(values))
    rank[order] = np.arange(len(values)) - np.searchsorted(bins[order], bins[order])
    offsets = np.ceil(rank / 2) * (-1) ** rank
    return np.asarray(0.4 * offsets / max(np.abs(offsets).max(), 5))


def _label_rows(ax: Axes, labels: list[str]) -> None:
    ax.set_yticks(range(len(labels)), labels, **PLAIN)
    ax.set_ylim(-0.7, len(labels) - 0.3)
    ax.tick_params(axis="y", length=0)
    ax.spines[["top", "right", "left"]].set_visible(False)
