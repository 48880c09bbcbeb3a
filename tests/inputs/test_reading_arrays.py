import numpy as np
import pytest
from numpy.testing import assert_array_equal
from reading import encoded, schema_of
from scipy import sparse

from hornbeam._inputs import Schema, encode_array, encode_features, learn_features, read_table

X = np.array([[1.0, 0, 3], [0, 5, 6], [7, 8, 0], [2, 0, 0]])
SPARSE_TYPES = [
    getattr(sparse, f"{name}_{kind}")
    for name in ("csr", "csc", "coo", "bsr", "dia", "dok", "lil")
    for kind in ("array", "matrix")
]


def unaligned(array):
    return np.frombuffer(b"." + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


LAYOUTS = {
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "reversed": lambda X: X[::-1].copy()[::-1],
    "unaligned": unaligned,
    "matrix": lambda X: X.view(np.matrix),
    "masked": np.ma.array,
    "lists": np.ndarray.tolist,
    "tuples": lambda X: tuple(map(tuple, X)),
    "rows": list,
    "records": lambda X: np.rec.fromarrays(X.T),
    "memoryview": memoryview,
} | {
    code: lambda X, code=code: X.astype(code)
    for code in (">f8", ">i2", "f2", "g", "u1", "i8", "O", "U8", "S8")
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_only_the_values_matter(layout):
    given = LAYOUTS[layout](X)
    matrix, schema = learn_features(given)
    assert (matrix.n_rows, matrix.n_columns) == X.shape
    assert not schema.encodings
    assert_array_equal(encode_array(given, schema), X)
    assert encode_features(given, schema).n_rows == len(X)


@pytest.mark.parametrize("dtype", ["f4", "i8", "u1", "O", "U8"])
def test_masked_values_are_missing(dtype):
    masked = np.ma.array(X.astype(dtype), mask=X == 5)
    assert_array_equal(encoded(masked), np.where(X == 5, np.nan, X))


def test_rows_of_mixed_values_keep_each_columns_type():
    rows = [[1.5, "b", None, True], [2, "a", 3, False], [np.nan, None, 4, True]]
    assert_array_equal(encoded(rows), [[1.5, 1, np.nan, 1], [2, 0, 3, 0], [np.nan, np.nan, 4, 1]])


def test_arrays_are_not_copied():
    assert np.shares_memory(read_table(X[:, ::2]).data, X)


def test_the_missing_marker_never_matches_a_code():
    rows = [[0, "a"], [1, "b"]]
    assert_array_equal(encoded(rows, missing=0), [[np.nan, 0], [1, 1]])


@pytest.mark.parametrize("dtype", ["i8", "u8", "O"])
def test_huge_integers_stay_apart(dtype):
    ids = np.array([[2**62 + 3], [2**62 + 1], [2**62 + 2]], dtype)
    assert_array_equal(encoded(ids)[:, 0], [2, 0, 1])


def test_shifting_huge_integers_never_wraps_around():
    schema = schema_of(np.array([[2**63 - 1], [2**63 - 2]]))
    assert encode_array(np.array([[-(2**63)]]), schema)[0, 0] == -(2.0**64)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (X[0], "Reshape your data"),
        (X[None], r"shape \(1, 4, 3\)"),
        (X[:0], "0 rows"),
        (X[:, :0], r"0 feature\(s\)"),
        (X + 1j, "Complex data not supported"),
        (sparse.csr_array(X + 1j), "Complex data not supported"),
        ([[1, 2, 3], [4]], "differ in length"),
        ([[10**400, 1, 1]], "too large"),
        (np.broadcast_to(0.0, (2**31, 3)), "2,147,483,648 rows"),
        (np.broadcast_to(0.0, (1, 2**25 + 1)), "33,554,433 columns"),
        (sparse.coo_array((2**40, 3)), "rows, but the limit"),
        (None, "NoneType"),
        ("train.csv", "type is str"),
        ([[1, {}, 3]], "Column 1 holds a dict in row 0"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_table_is_refused_on_both_paths(bad, message):
    with pytest.raises((ValueError, TypeError), match=message):
        learn_features(bad)
    with pytest.raises((ValueError, TypeError), match=message):
        encode_features(bad, Schema(3))


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
def test_the_number_of_columns_must_match(container):
    with pytest.raises(ValueError, match="X has 3 features, but hornbeam is expecting 2"):
        encode_features(container(X), Schema(2))


@pytest.mark.parametrize("container", SPARSE_TYPES)
def test_every_sparse_format_stays_sparse(container):
    assert_array_equal(encoded(container(X)).toarray(), X)


def test_duplicates_are_summed_and_the_input_is_left_alone():
    matrix = sparse.csr_array(([1.0, 2, 4], [2, 0, 2], [0, 3, 3]), shape=(2, 3))
    assert_array_equal(encoded(matrix).toarray(), [[2, 0, 5], [0, 0, 0]])
    assert matrix.indices.tolist() == [2, 0, 2]
    assert matrix.data.tolist() == [1, 2, 4]


@pytest.mark.parametrize("container", [sparse.csr_array, sparse.csc_array, sparse.coo_array])
@pytest.mark.parametrize("index", [-1, 10**8])
def test_damaged_sparse_indices_are_refused(container, index):
    matrix = container(X)
    (matrix.col if matrix.format == "coo" else matrix.indices)[1] = index
    with pytest.raises(ValueError, match="damaged"):
        learn_features(matrix)


def test_a_wide_sparse_table_has_a_small_schema():
    matrix, schema = learn_features(sparse.eye(10**6, format="csr"))
    assert matrix.n_columns == 10**6
    assert len(str(schema.to_json())) < 200


@pytest.mark.parametrize("missing", [np.nan, 8.0])
@pytest.mark.parametrize("scale", [1, 1000, -0.5])
def test_sparse_categories_equal_dense_ones(scale, missing):
    options = {"feature_types": ["c", "c", "q"], "missing": missing}
    matrix = sparse.csc_array(X * scale)
    assert_array_equal(encoded(matrix, **options).toarray(), encoded(X * scale, **options))


def test_codes_keep_their_value_and_unseen_ones_are_missing():
    schema = schema_of([[0], [2], [5], [-1]], feature_types=["c"])
    assert schema.n_categories == (6,)
    later = np.array([[5], [1], [9], [-1], [2.5], [np.nan], [0]])
    assert_array_equal(encode_array(later, schema)[:, 0], [5] + [np.nan] * 5 + [0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"feature_names": ["a", "b"]}, "2 entries"),
        ({"feature_names": ["a", "b", "a"]}, "named 'a'"),
        ({"feature_names": "abc"}, "sequence of strings"),
        ({"feature_types": ["q", "cat", "q"]}, "'cat'"),
        ({"missing": "NA"}, "missing must be a number"),
    ],
)
def test_bad_descriptions_are_refused(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        learn_features(X, **options)


def test_a_copied_table_outlives_changes_to_its_source():
    source = X.copy()
    table = read_table(source).copy()
    source[:] = 0
    assert_array_equal(encoded(table.take([2, 0])), X[[2, 0]])


def test_arrays_import_numpy_only(run_python):
    code = (
        "import sys, numpy as np; from hornbeam._inputs import *\n"
        "encode_features([[1, 'a']], learn_features(np.array([[1, 'a']], object))[1])\n"
        "learn_classes(['a'], 1); read_targets([1], 1)\n"
        "print({'narwhals', 'scipy', 'pandas', 'sklearn'} & set(sys.modules))"
    )
    assert run_python(code).strip() == "set()"
