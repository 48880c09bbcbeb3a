"""The README's chart."""

from statistics import geometric_mean

from matplotlib import rc_context
from matplotlib.figure import Figure

from bench.report import OURS

# Text stays text, and the same figures give the same file.
STYLE = {"svg.fonttype": "none", "svg.hashsalt": OURS, "font.size": 11}


def draw_chart(times, path):
    """A bar for each library's geometric mean time in a Comparison, relative to hornbeam's."""
    cases = [times.ratios(case) for case in times.rows]
    means = {OURS: 1.0} | {name: geometric_mean(row[name] for row in cases) for name in cases[0]}
    names = sorted(means, key=means.get)
    with rc_context(STYLE):
        figure = Figure(figsize=(7.5, 1 + 0.36 * len(names)), layout="constrained")
        axes = figure.subplots()
        colors = ["#2e7d32" if name == OURS else "#9e9e9e" for name in names]
        bars = axes.barh(names, [means[name] for name in names], height=0.65, color=colors)
        axes.bar_label(bars, fmt="{:.1f}×", padding=4)
        axes.invert_yaxis()
        axes.margins(x=0.1)
        axes.set_xticks([])
        axes.tick_params(length=0)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
        axes.set_title("Time to train, relative to hornbeam (shorter is better)", loc="left")
        axes.set_xlabel(
            f"Geometric mean of {len(cases)} cases, with equal trees, depth, bins and threads",
            loc="left",
            color="#555555",
            fontsize=9,
        )
        figure.savefig(path, dpi=150, metadata={"Date": None})
