"""The benchmark's arithmetic and table loading, on which every published figure rests."""

import numpy as np
import pytest

pd = pytest.importorskip("pandas")
pytest.importorskip("pyarrow")

from bench import Comparison, Options, data  # noqa: E402


def test_a_comparison_shows_ratios_worst_first_and_their_geometric_mean():
    table = Comparison("Fit", worst_first=True)
    table.add("large", {"hornbeam": 2.0, "peer": 16.0})
    table.add("small", {"hornbeam": 1e-5, "peer": 2e-5}, notes={"trees": 7})
    table.add("alone", {"hornbeam": 0.25})

    assert str(table).splitlines()[4:] == [
        "| small | 10.0 µs | 20.0 µs (2.00×) | 7 |",
        "| large | 2.00 s | 16.0 s (8.00×) |  |",
        "| alone | 250 ms |  |  |",
        "| **geometric mean** |  | **4.00×** |  |",
    ]


def test_options_select_cases_and_remember_missing_peers():
    options = Options(threads=1, only=["1m x 28"], peers=["numpy", "not_a_package"])

    assert options.wants("1M × 28, depth 8")
    assert not options.wants("10k × 30")
    assert [options.has(name) for name in ("numpy", "scipy", "not_a_package")] == [1, 0, 0]
    assert options.missing_peers == {"not_a_package"}


@pytest.mark.parametrize(
    ("target", "task"),
    [
        (["no", "yes"] * 60, "binary"),
        ([3, 5, 9] * 40, "multiclass"),
        (np.arange(120.0), "regression"),
    ],
)
def test_a_folder_without_an_index_loads(target, task, tmp_path):
    rows = np.arange(120)
    columns = {"x": rows, "town": ["a", None, "b", "c"] * 30, "_row": rows, "target": target}
    pd.DataFrame(columns).to_parquet(tmp_path / "shops.parquet")

    split = data.load_table(tmp_path, *data.table_names(tmp_path)).as_arrays()

    assert (split.task, split.X.shape, split.X_test.shape) == (task, (90, 2), (30, 2))
    assert set(split.X[:, 0]).isdisjoint(split.X_test[:, 0])
    np.testing.assert_array_equal(split.X[:, 0], split.extra["_row"])
    np.testing.assert_array_equal(np.isnan(split.X[:, 1]), split.extra["_row"] % 4 == 1)
