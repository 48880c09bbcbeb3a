"""Writes parameters.md from the table in `hornbeam._params`. Run it after changing the table."""

from pathlib import Path

from hornbeam._params import RETIRED, SECTIONS, UNSUPPORTED, Parameter

INTRODUCTION = """\
# Parameters

<!-- Written by docs/generate_parameters.py from python/hornbeam/_params.py. -->

These go in the `params` of `train`, `cv` and `Booster`, or to an XGB estimator as keywords. `None`
stands for the default, and a number may be given as text. An unknown name, a value out of range,
or two different values under two names of one parameter raise an error. A parameter that the
chosen objective does not read gives a warning.

[Objectives](objectives.md) lists the objectives and metrics.
"""

ESTIMATORS = """\
## Estimators only

| name | default | meaning |
|---|---|---|
| `n_estimators` | 100 | The number of rounds or, in the `XGBRF` classes, of trees. |
| `early_stopping_rounds` | | Stops after this many rounds with no better validation score. |
| `validation_fraction` | 0.1 | The share of rows held out to stop early with no `eval_set`. |
| `callbacks` | | See [training](training.md#callbacks). |
| `missing` | NaN | A number that means missing, besides NaN. |
| `feature_types` | | For each column, `"c"` if it is categorical or `"q"` if it is numeric. |
| `enable_categorical` | true | False makes a column of text or categories an error. |
| `feature_weights` | | Each column's chance under the `colsample_` parameters. |
| `importance_type` | `gain` | Or `weight`, `cover`, `total_gain` or `total_cover`. |

`objective` and `eval_metric` may also be [functions](custom-losses.md), and `random_state` a NumPy
generator.
"""


def _default(value: object) -> str:
    if isinstance(value, str):
        return f"`{value}`"
    if isinstance(value, float):
        return f"{value:g}"
    return "" if value is None else str(value).lower()


def _row(parameter: Parameter) -> str:
    names = ", ".join(f"`{name}`" for name in (parameter.name, *parameter.aliases))
    cells = (names, _default(parameter.default), parameter.kind.description, parameter.meaning)
    return f"| {' | '.join(cells)} |\n"


def page() -> str:
    """The text of parameters.md."""
    parts = [INTRODUCTION]
    for title, parameters in SECTIONS.items():
        header = f"## {title}\n\n| name | default | values | meaning |\n|---|---|---|---|\n"
        parts.append(header + "".join(map(_row, parameters)))
    refused = "".join(
        f"| `{name if isinstance(name, str) else '='.join(name)}` | {advice} |\n"
        for name, advice in UNSUPPORTED.items()
    )
    retired = "".join(f"- `{name}`\n" for name in RETIRED)
    parts += [
        ESTIMATORS,
        f"## Not supported\n\nThese raise an error.\n\n| name | instead |\n|---|---|\n{refused}",
        f"## Retired\n\nThese have no effect, and give a warning.\n\n{retired}",
    ]
    return "\n".join(parts)


if __name__ == "__main__":
    Path(__file__).with_name("parameters.md").write_text(page(), encoding="utf-8")
