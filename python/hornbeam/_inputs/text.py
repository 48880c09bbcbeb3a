"""Numbers and times that arrive as text, as they do from a CSV file."""

import datetime as dt
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._errors import XGBoostError
from .arrays import object_times, objects_column
from .columns import LARGEST_EXACT, Times
from .messages import some_of, warn

# Among numbers or times, these mean missing. Among categories they are levels.
_NULL_WORDS = frozenset(["", "-", "?", "na", "n/a", "#n/a", "<na>", "nan", "nat", "none", "null"])
_NUMBER_WORDS = {"true": 1, "false": 0} | {
    sign + word: float(sign + word) for sign in ("", "+", "-") for word in ("inf", "infinity")
}
_PLAIN = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}([,'’\s])[0-9]{3}(\1[0-9]{3})*(\.[0-9]*)?")
_GROUP_MARKS = re.compile(r"[,'’\s]")
_SWAP_MARKS = str.maketrans(".,", ",.")
# The typographic minus, and full-width digits and signs.
_TO_ASCII = {ord("−"): ord("-")} | {ord(c) + 0xFEE0: ord(c) for c in "0123456789+-.,"}
_NOT_PLAIN = re.compile(r"[^0-9eE.,+\- ]")
_PADDED = re.compile(r"0[0-9]+")
_ISO_TIME = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}:.{2,30})?")
_OTHER_TIME = re.compile(
    r"(\d{1,4}[./-](\d{1,2}|[a-z]{3})[./-]\d{1,4}|(\d{1,2} [a-z]{3,9}|[a-z]{3,9} \d{1,2},?) \d{4})"
    r"([T ,]+\d{1,2}:\d\d.*)?",
    re.IGNORECASE,
)
_CLOCK_TIME = re.compile(r"\d{1,3}(:[0-5]\d){1,2}([.,]\d+)? ?([ap]m)?", re.IGNORECASE)
_WITH_UNIT = re.compile(
    r"[(+-]?([$€£¥₹<>≤≥~]|[A-Z]{3} )?\s?[+-]?(\d[\d.,' ]{0,30})([^\d)]{0,8})\)?"
)
_ACCOUNTANTS_MINUS = re.compile(r"\(([0-9][^()]*)\)|([0-9].*)-")


class Numbers(NamedTuple):
    """One number for each text, and the decimal mark if any text had a comma."""

    values: Any
    decimal_mark: str | None


def is_null_word(text: str | None) -> bool:
    return text is None or text.strip().lower() in _NULL_WORDS


def readings(text: str) -> dict[str, int | float]:
    """The number that `text` is if its decimal mark is "." and if it is ","."""
    text = text.strip()
    if not text.isascii():
        text = text.translate(_TO_ASCII)
    if text.endswith((")", "-")) and (negative := _ACCOUNTANTS_MINUS.fullmatch(text)):
        text = f"-{negative[1] or negative[2]}"
    if text.lower() in _NUMBER_WORDS:
        return dict.fromkeys(".,", _NUMBER_WORDS[text.lower()])
    found: dict[str, int | float] = {}
    for mark, spelt in ((".", text), (",", text.translate(_SWAP_MARKS))):
        digits = _GROUP_MARKS.sub("", spelt) if _GROUPED.fullmatch(spelt) else spelt
        if _PLAIN.fullmatch(digits):
            whole = len(digits) <= 21 and digits.lstrip("+-").isdigit()
            found[mark] = int(digits) if whole else float(digits)
    return found


def parse_numbers(texts: Sequence[str | None], name: str, trained_mark: str | None) -> Numbers:
    """Raises for a text that is no number, or that could be two."""
    if plain := _parse_plain(texts, trained_mark):
        return plain
    options = [None if text is None or is_null_word(text) else readings(text) for text in texts]
    if {} in options:
        raise XGBoostError(
            f"{name} should hold numbers, but has the text {texts[options.index({})]!r}."
        )
    marks = {next(iter(found)) for found in options if found and len(found) == 1}
    values: list[int | float | None] = []
    for text, found in zip(texts, options, strict=True):
        if text is None or found is None:
            values.append(None)
        elif len(set(found.values())) == 1:
            values.append(next(iter(found.values())))
        else:
            values.append(found[_settle_mark(text, marks, trained_mark, name)])
    has_comma = any("," in text for text in texts if text)
    mark = marks.pop() if has_comma and len(marks) == 1 else None
    return Numbers(objects_column(values, name), mark)


def _parse_plain(texts: Sequence[str | None], trained_mark: str | None) -> Numbers | None:
    """The quick way, for numbers with one decimal mark and no thousands separator."""
    spelt = [t if t and (t[-1].isdigit() or not is_null_word(t)) else "" for t in texts]
    joined = "".join(spelt)
    mark = "," if "," in joined else None
    if _NOT_PLAIN.search(joined) or ("." in joined and "," in (mark, trained_mark)):
        return None
    if mark:
        if all("." in readings(text) for text in spelt if "," in text):  # all are like 1,234
            return None
        spelt = [text.replace(",", ".") for text in spelt]
    try:
        values = np.array([float(text or "nan") for text in spelt])
    except ValueError:
        return None
    return None if (np.abs(values) >= LARGEST_EXACT).any() else Numbers(values, mark)


def _settle_mark(text: str, marks: set[str], trained_mark: str | None, name: str) -> str:
    """The decimal mark of a text like 1,234, by the column's other values or by training's."""
    if len(marks) == 1:
        return next(iter(marks))
    if not marks and "," in text and trained_mark is not None:
        return trained_mark
    if not marks and "," not in text and trained_mark != ",":
        return "."
    raise XGBoostError(
        f"{name} has the text {text!r}, which may have a decimal mark or a thousands separator. "
        "Convert the column to numbers, as with read_csv's decimal= and thousands=."
    )


def parse_times(texts: Sequence[str | None], name: str) -> Times:
    """Raises for a text that is not an ISO 8601 date or time. At least one must be present."""
    times = [_iso_time(text) if text else None for text in texts]
    for text, time in zip(texts, times, strict=True):
        if time is None and not is_null_word(text):
            raise XGBoostError(
                f"{name} should hold times, but has the text {text!r}. "
                "Write them as 2024-01-31 13:00, or convert the column to a datetime type."
            )
    return object_times(times, name)


def _iso_time(text: str) -> dt.datetime | None:
    text = text.strip()
    try:
        return dt.datetime.fromisoformat(text) if _ISO_TIME.fullmatch(text) else None
    except ValueError:
        return None


def meaning_of(texts: list[str], name: str) -> str:
    """Whether a training column's sorted, distinct texts are a "number", "time" or "category"."""
    sample = _evenly(texts, 1000)
    if 2 * sum(any(map(str.isdigit, text)) or bool(readings(text)) for text in sample) <= sum(
        not is_null_word(text) for text in sample
    ):
        return "category"
    if sum(bool(readings(text)) for text in sample) * 2 >= len(sample) or len(sample) < 100:
        meaning = _meaning_of_numerals([text for text in texts if not is_null_word(text)], name)
        if meaning is not None:
            return meaning
    if all(_iso_time(text) or is_null_word(text) for text in texts):
        return "time"
    _check_lookalikes(sample, len(texts), name)
    return "category"


def _evenly(texts: list[str], count: int) -> list[str]:
    return texts[:: len(texts) // count + 1]


def _meaning_of_numerals(texts: list[str], name: str) -> str | None:
    doubtful = [] if _parse_plain(texts, None) else texts
    others = [text for text in doubtful if not (_PLAIN.fullmatch(text) or readings(text))]
    n_numbers = len(texts) - len(others)
    if not others:
        if not all(text.strip().isdigit() for text in texts):
            return "number"
        padded = next(filter(_PADDED.fullmatch, map(str.strip, texts)), None)
        if padded is None:
            return "number"
        if n_numbers >= 1000:
            warn(f"{name} has leading zeros, as in {padded!r}, {_as_categories(n_numbers)}")
        return "category"
    if n_numbers < 5 or n_numbers < 2 * len(others):
        return None
    found = f"{name} holds numbers as text, and also {some_of(others)}"
    # A few strays are a damaged numeric column. Many are a coding scheme, as for diagnoses.
    if n_numbers >= 1000 or (len(others) <= 10 and n_numbers >= 8 * len(others)):
        raise XGBoostError(
            f"{found}. Replace those with numbers or NaN, or give the column a categorical type."
        )
    warn(f"{found}, {_as_categories(len(texts))}")
    return "category"


def _check_lookalikes(sample: list[str], n_levels: int, name: str) -> None:
    """Quantities and dates that can't be read safely must not become categories in silence."""
    if n_levels <= 10:
        return
    sample = [text.strip() for text in sample]
    dates = list(filter(_OTHER_TIME.fullmatch, sample))
    clock_times = list(filter(_CLOCK_TIME.fullmatch, sample))
    amounts = [match for match in map(_WITH_UNIT.fullmatch, sample) if match]
    if len(dates) >= 0.8 * len(sample):
        found = f"{name} holds dates as text that is not all ISO 8601, such as {dates[-1]!r}"
    elif len(amounts) >= 0.8 * len(sample) and (example := _quantity_among(amounts)):
        found = f"{name} holds numbers with a unit, such as {example!r}"
    else:
        if len(clock_times) >= 0.8 * len(sample):
            warn(f"{name} holds times as text, like {clock_times[0]!r}, {_as_categories(n_levels)}")
        elif n_levels * sum(map(bool, map(readings, sample))) >= 1000 * len(sample):
            warn(f"{name} holds both numbers and other text, {_as_categories(n_levels)}")
        return
    if n_levels > 100:
        raise XGBoostError(f"{found}. Convert the column, or give it a categorical type.")
    warn(f"{found}, {_as_categories(n_levels)}")


def _quantity_among(amounts: list[re.Match[str]]) -> str | None:
    """One with a unit, unless they are codes like seat 12A: whole numbers, with many suffixes."""
    marked = [match for match in amounts if match[1] or match[3]]
    units = Counter((match[1], match[3].strip()) for match in marked)
    n_alike = max(units.values(), default=0) + len(amounts) - len(marked)
    n_fractions = sum("." in match[2] or "," in match[2] for match in amounts)
    is_quantity = marked and 2 * max(n_alike, n_fractions) > len(amounts)
    return marked[len(marked) // 2][0] if is_quantity else None


def _as_categories(count: int) -> str:
    return (
        f"so its {count:,} values are read as categories. "
        "Convert the column, or give it a categorical type if that is meant."
    )
