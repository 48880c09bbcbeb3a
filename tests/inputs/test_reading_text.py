"""Text is read as what it says, or refused. It never becomes categories in silence."""

import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy import inf, nan
from numpy.testing import assert_array_equal
from reading import after_training_on, encoded, frame, schema_of

from hornbeam._inputs import learn_classes

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("texts", "numbers"),
    [
        (["1", " 2.5 ", "-3e2", "+.5", "−4", "inf"], [1, 2.5, -300, 0.5, -4, inf]),
        (["1", "", " ", "N/A", " nan", "?", "-", "null"], [1] + [nan] * 7),
        (["1,5", "2,250", "3"], [1.5, 2.25, 3]),
        (["0,125", "2,250"], [0.125, 2.25]),
        (["1.234,5", "2.000", "7"], [1234.5, 2000, 7]),
        (["1,234.5", "2,000", "7"], [1234.5, 2000, 7]),
        (["1,234,567", "2,000"], [1234567, 2000]),
        (["1 234,5", "1\xa0000", "1'000"], [1234.5, 1000, 1000]),
        (["1.234", "2.345"], [1.234, 2.345]),
        (["1.5", "2,5"], [1.5, 2.5]),
        (["(1.5)", "2.5-", "3", "(1,000.5)"], [-1.5, -2.5, 3, -1000.5]),
        (["\uff11\uff12\uff0e\uff15", "3"], [12.5, 3]),
        (["True", " false", "TRUE"], [1, 0, 1]),
        (["1970-01-02", " 1970-01-01 01:00:00", "NaT"], [86400, 3600, nan]),
        (["1970-01-01T02:00:00+01:00", "1970-01-02T00:00:00Z"], [3600, 86400]),
    ],
)
def test_numbers_and_times_as_people_write_them(texts, numbers):
    assert_array_equal(encoded(frame(texts))[:, 0], numbers)


@given(st.lists(st.floats(allow_nan=False), min_size=1), st.sampled_from(".,"))
def test_any_float_survives_as_text(values, mark):
    values = [0.5, *values]
    texts = [repr(value).replace(".", mark) for value in values]
    assert_array_equal(encoded(frame(texts))[:, 0], values)


def test_training_settles_what_a_later_comma_means():
    assert after_training_on(frame(["1,5"]), frame(["1,234"])) == 1.234
    assert after_training_on(frame(["1,000.5"]), frame(["1,234"])) == 1234
    with pytest.raises(ValueError, match=r"'1\.234'"):
        after_training_on(frame(["1,5"]), frame(["1.234"]))


@pytest.mark.parametrize(
    ("texts", "culprit"),
    [
        (["1,234", "2,345", "12"], "'1,234'"),
        ([*map(str, range(10)), "unknown"], "'unknown'"),
        ([*map(str, range(3000)), *(f"<{i}" for i in range(50))], "'<0'"),
        ([f"${i}.50" for i in range(200)], "with a unit"),
        ([f"{i}kg" for i in range(200)], "with a unit"),
        ([f"{i}{'kg' * (i % 5 < 2)}" for i in range(200)], "with a unit"),
        ([f"{i / 10}{'KMB'[i % 3]}" for i in range(200)], "with a unit"),
        ([f"{'<' * (i % 2)}{i}" for i in range(200)], "with a unit"),
        ([f"{i / 10} %" for i in range(200)], "with a unit"),
        ([f"{d}/{m}/2024" for d in range(1, 29) for m in range(1, 13)], "dates as text"),
        ([f"Jan {d}, {y}" for d in range(1, 29) for y in range(2000, 2009)], "dates as text"),
        (["2024-01-01T00:00Z", "2024-01-02T00:00"], "with and without a time zone"),
    ],
)
def test_doubtful_columns_are_refused(texts, culprit):
    with pytest.raises(ValueError, match=f"Column 'x'.*{culprit}"):
        schema_of(frame(texts))
    assert schema_of(frame(texts, "category")).n_categories == (len(texts),)


@pytest.mark.parametrize(
    "texts",
    [
        [f"{i} years" for i in range(20)],
        [*map(str, range(400, 600)), *(f"V{i}" for i in range(30))],
        [f"{i:05}" for i in range(2000)],
        ["AA", "Aa", "aa"],
        [f"{hour}:{minute:02}" for hour in range(24) for minute in range(60)],
        [f"{'about ' * (i % 2)}{i}" for i in range(5001)],
    ],
)
def test_likely_codes_are_categories_with_a_warning(texts):
    with pytest.warns(UserWarning, match="Column 'x'"):
        assert schema_of(frame(texts)).n_categories == (len(texts),)


@pytest.mark.parametrize(
    "texts",
    [
        ["1", "2", "3", "4+"],
        ["00501", "10001"],
        ["NA", "EU", "None"],
        ["36 months", "60 months"],
        [f"user{i}" for i in range(3000)],
        [f"{row}{seat}" for row in range(40) for seat in "ABCDF"],
        [f"{i * 2654435761 % 2**32:08x}" for i in range(3000)],
    ],
)
def test_real_categories_are_left_alone(texts):
    assert schema_of(frame(texts)).encoding(0).categories == tuple(sorted(texts))


def test_stray_spaces_mean_nothing():
    texts = ["New York", " New  York\xa0", "Oslo ", " ", ""]
    assert_array_equal(encoded(frame(texts))[:, 0], [0, 0, 1, nan, nan])


def test_accents_match_however_they_are_encoded():
    assert schema_of(frame(["S\xe3o", "Sa\u0303o"])).n_categories == (1,)
    assert after_training_on(frame(["S\xe3o"]), frame(["Sa\u0303o"])) == 0


def test_a_file_read_with_the_wrong_separator_is_refused():
    with pytest.raises(ValueError, match="';' as its separator"):
        schema_of({"size;colour": ["1;red", "2;blue"]})


def test_words_in_another_case_are_one_category():
    with pytest.warns(UserWarning, match="read as one"):
        assert_array_equal(encoded(frame(["No", "YES", "no", "Yes"]))[:, 0], [0, 1, 0, 1])


@pytest.mark.parametrize("slip", [">50K.", ">\uff15\uff10\uff2b"])
def test_a_final_period_and_full_width_letters_mean_nothing(slip):
    assert after_training_on(frame(["<=50K", ">50K"]), frame([slip])) == 1
    with pytest.warns(UserWarning, match="read as one"):
        assert_array_equal(encoded(frame(["<=50K", ">50K", slip]))[:, 0], [0, 1, 1])
    with pytest.raises(ValueError, match="how they are typed"):
        learn_classes(["<=50K", ">50K", slip], None)


def test_a_categorical_type_keeps_every_spelling():
    with pytest.warns(UserWarning, match="kept apart"):
        assert schema_of(frame(["Yes", "yes", "yes "], "category")).n_categories == (3,)


def test_feature_types_overrule_the_text():
    assert schema_of(frame(["1", "2"]), feature_types=["c"]).n_categories == (2,)
    with pytest.raises(ValueError, match="should hold numbers, but has the text 'a'"):
        schema_of(frame(["1", "a"]), feature_types=["q"])


@given(st.lists(st.text("0123456789.,-+ eE:$aAT", max_size=6) | st.none(), min_size=1))
def test_any_text_is_read_or_refused_by_name(texts):
    with warnings.catch_warnings(action="ignore"):
        try:
            assert len(encoded(frame(texts, object))) == len(texts)
        except ValueError as error:
            assert "Column 'x'" in str(error)
