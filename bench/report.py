"""Markdown tables."""

import math
import sys
from statistics import geometric_mean

OURS = "hornbeam"
SUMMARY = "**geometric mean**"


def format_number(value):
    """Three significant digits, without an exponent."""
    if value == 0 or not math.isfinite(value):
        return f"{value:g}"
    return f"{value:,.{max(0, 2 - math.floor(math.log10(abs(value))))}f}"


def format_seconds(value):
    scale, unit = next((s, u) for s, u in ((1, "s"), (1e-3, "ms"), (0, "µs")) if value >= s)
    return f"{format_number(value / (scale or 1e-6))} {unit}"


def format_ratio(value):
    return f"{value:.2f}×" if value < 10 else f"{format_number(value)}×"


FORMATS = {
    "seconds": format_seconds,
    "bytes": lambda value: f"{format_number(value / 1e6)} MB",
    "loss": lambda value: f"{value:.5g}",
}


class Table:
    """Rows of free cells: `table.add("1M × 28", {"leaves": 64})`."""

    def __init__(self, title):
        self.title = title
        self.rows = {}

    def add(self, case, cells):
        self.rows[case] = dict(cells)

    def __str__(self):
        return _markdown(self.title, self.rows) if self.rows else ""


class Comparison(Table):
    """One measure, of which less is better, for hornbeam and its peers.

    `table.add("1M × 28", {"hornbeam": 1.6, "XGBoost": 7.4}, notes={"trees": 100})`. Each peer's
    figure is shown with its ratio to hornbeam's, and the last row has the ratios' geometric means.
    A case may leave peers out. `unit` is "seconds", "bytes" or "loss".
    """

    def __init__(self, title, unit="seconds", worst_first=False):
        super().__init__(title)
        self.unit = unit
        self.worst_first = worst_first
        self.figures = {}

    def add(self, case, figures, notes=None):
        self.figures[case] = figures
        ratios = self.ratios(case)
        cells = {name: FORMATS[self.unit](figure) for name, figure in figures.items()}
        for name, ratio in ratios.items():
            cells[name] += f" ({self._format_ratio(ratio)})"
        super().add(case, cells | (notes or {}))
        print(f"  {case}:", ", ".join(f"{k} {v}" for k, v in cells.items()), file=sys.stderr)

    def ratios(self, case):
        """Each peer's figure over hornbeam's, where both are positive."""
        figures = self.figures[case]
        ours = figures[OURS]
        return {k: v / ours for k, v in figures.items() if k != OURS and v > 0 and ours > 0}

    def _format_ratio(self, ratio):
        return f"{ratio:.3f}×" if self.unit == "loss" else format_ratio(ratio)

    def __str__(self):
        if not self.rows:
            return ""
        ratios = {case: self.ratios(case) for case in self.rows}
        least = {case: min(row.values(), default=math.inf) for case, row in ratios.items()}
        order = sorted(self.rows, key=least.get) if self.worst_first else self.rows
        rows = {case: self.rows[case] for case in order}
        peers = dict.fromkeys(name for row in ratios.values() for name in row)
        if len(rows) > 1 and peers:
            means = {p: geometric_mean(r[p] for r in ratios.values() if p in r) for p in peers}
            rows[SUMMARY] = {p: f"**{self._format_ratio(mean)}**" for p, mean in means.items()}
        libraries = [name for figures in self.figures.values() for name in figures]
        return _markdown(self.title, rows, first_columns=[OURS, *libraries])


def _markdown(title, rows, first_columns=()):
    columns = list(dict.fromkeys([*first_columns, *(c for row in rows.values() for c in row)]))
    lines = [["case", *columns], ["---"] + ["---:"] * len(columns)]
    lines += [[case, *(_cell(row.get(c, "")) for c in columns)] for case, row in rows.items()]
    return f"### {title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _cell(value):
    return format_number(value) if isinstance(value, float) else str(value)
