"""Learns a column's categories, and matches later values to them."""

import math
import operator
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import compress, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import XGBoostError
from .arrays import as_text
from .columns import LARGEST_EXACT, Level
from .messages import some_of, warn
from .text import is_null_word, readings

_FINAL_PERIOD = re.compile(r"(?<=\w)\.$")


def sorted_distinct(levels: list[Any]) -> list[Any]:
    """Sorts before it looks for repeats: levels often come in order, which a set would lose."""
    ordered = sorted(levels)
    return [*compress(ordered, map(operator.ne, ordered, ordered[1:], strict=False)), *ordered[-1:]]


def sorted_categories(levels: list[Level], name: str) -> list[Level]:
    """The categories of a categorical type, exactly as given. Numbers among text become text."""
    types = set(map(type, levels))
    if str not in types and not (math.inf in levels or -math.inf in levels):  # JSON has no inf
        return sorted_distinct([int(v) if _is_exact_whole(v) else v for v in levels])
    texts = sorted_distinct(levels if types == {str} else list(map(as_text, levels)))
    clashes = spelling_clashes(texts)
    if is_careless(clashes):
        warn(
            f"{name} has categories that differ only in how they are typed, such as "
            f"{some_of(clashes[0])}. Its type is categorical, so they are kept apart."
        )
    return _in_dictionary_order(texts)


def tidy_categories(texts: list[str], name: str) -> list[Level]:
    """The categories of sorted text, in which stray spaces and capitals mean nothing."""
    clashes = spelling_clashes(texts)
    if not clashes:
        return _in_dictionary_order(texts)
    if not is_careless(clashes):
        if len(texts) <= 100:  # among many ids, some clash by chance
            warn(
                f"{name} has values that differ only in letter case, such as "
                f"{some_of(clashes[0])}. They may be codes, so they are kept apart."
            )
        return _in_dictionary_order(texts)
    warn(
        f"{name} has values that differ only in how they are typed, such as {some_of(clashes[0])}. "
        "Each such group is read as one. To keep them apart, give the column a categorical type."
    )
    repeats = {text for group in clashes for text in group[:-1]}
    return _in_dictionary_order([text for text in texts if text not in repeats])


def _in_dictionary_order(texts: list[str]) -> list[Level]:
    """An order that doesn't depend on which spelling of a word was kept."""
    return [*sorted(texts, key=str.casefold)]


def tidy(text: str) -> str:
    """Without what no reader sees: outer or repeated spaces, and how accents are encoded."""
    return unicodedata.normalize("NFC", " ".join(text.split()).strip(" \0\u200b\ufeff"))


def tidy_all(texts: list[str]) -> list[str]:
    joined = " ".join(texts)
    plain = joined.isprintable() and "  " not in joined and joined == joined.strip()
    return texts if plain and unicodedata.is_normalized("NFC", joined) else list(map(tidy, texts))


def _without_slips(text: str) -> str:
    """Tidy, with ordinary letters for full-width ones, and no final period."""
    return _FINAL_PERIOD.sub("", unicodedata.normalize("NFKC", tidy(text)))


def spelling_key(text: str) -> str:
    """What is the same however a word was typed."""
    return _without_slips(text).casefold()


def spelling_keys(texts: list[str]) -> list[str]:
    """The `spelling_key` of each, quickly where none has a slip."""
    joined = "\n".join([*texts, ""])
    plain = tidy_all(texts) is texts and ".\n" not in joined
    if not (plain and unicodedata.is_normalized("NFKC", joined)):
        return list(map(spelling_key, texts))
    return texts if joined == joined.casefold() else list(map(str.casefold, texts))


def spelling_clashes(texts: list[str]) -> list[list[str]]:
    """The groups of texts that have the same `spelling_key`."""
    keys = spelling_keys(texts)
    if keys is texts:
        return []
    if len(set(keys)) == len(keys):
        return []
    groups = defaultdict(list)
    for key, text in zip(keys, texts, strict=True):
        groups[key].append(text)
    return [group for group in groups.values() if len(group) > 1]


def is_careless(clashes: list[list[str]]) -> bool:
    """Whether these are words typed in several ways ("Yes", "yes"), and not codes ("Aa", "AA")."""
    if any(len(set(map(_without_slips, group))) < len(group) for group in clashes):
        return True
    texts = [text for group in clashes for text in group]
    return all(map(_is_ordinary, texts)) and any(sum(map(str.isalpha, t)) >= 3 for t in texts)


def _is_ordinary(text: str) -> bool:
    return text in (text.lower(), text.upper(), text.title(), text.capitalize())


def _is_exact_whole(level: Level) -> bool:
    return isinstance(level, float) and level.is_integer() and abs(level) < LARGEST_EXACT


def _number_in(text: str) -> int | float | None:
    found = readings(text)
    if "," in text and len(set(found.values())) > 1:
        return None
    return next(iter(found.values()), None)


def _unique_keys(pairs: Iterable[tuple[Any, int]]) -> dict[Any, float]:
    """NaN for a key that several codes share."""
    codes: dict[Any, float] = {}
    for key, code in pairs:
        if key is not None:
            codes[key] = math.nan if key in codes else code
    return codes


class CategoryIndex:
    """Finds codes by value: an equal one, or else the only one that stands for the same thing."""

    def __init__(self, categories: Sequence[Level], codes: Sequence[Any] | None) -> None:
        self._codes = dict(zip(categories, codes or range(len(categories)), strict=True))
        self._is_text = bool(categories) and isinstance(categories[0], str)

    def codes(self, levels: list[Any], name: str, missing: float) -> NDArray[np.float32]:
        """NaN for a level that is missing or that training never saw."""
        found = list(map(self._codes.get, levels, repeat(math.nan), strict=False))
        codes = np.fromiter(found, np.float32, len(found))
        if math.nan in found:
            unknown = np.flatnonzero(np.isnan(codes)).tolist()
            if places := [place for place in unknown if levels[place] is not None]:
                codes[places] = self._nearest_all([levels[at] for at in places], name, missing)
        return codes

    def _nearest_all(self, levels: list[Level], name: str, missing: float) -> list[float | None]:
        texts = [level for level in levels if isinstance(level, str)]
        if self._is_text and len(texts) == len(levels):
            return self._of_texts(texts)
        return [None if level == missing else self._nearest(level, name) for level in levels]

    def _of_texts(self, texts: list[str]) -> list[float | None]:
        by_spelling = map(self._by_spelling.get, spelling_keys(texts))
        return list(map(self._codes.get, tidy_all(texts), by_spelling, strict=True))

    def _nearest(self, level: Level, name: str) -> float | None:
        if isinstance(level, str) and self._is_text:
            return self._of_texts([level])[0]
        if isinstance(level, str):
            number = _number_in(level)
            if number is None and not is_null_word(level):
                raise XGBoostError(
                    f"{name} had numbers for categories in training, such as "
                    f"{some_of(list(self._codes), 3)}, but now has the text {level!r}."
                )
            return None if number is None else self._codes.get(number)
        if self._is_text:
            return self._of_number_among_text(level, name)
        return None if isinstance(level, int) else self._by_float32.get(_float32(level))

    def _of_number_among_text(self, number: int | float, name: str) -> float | None:
        if not self._by_number:
            raise XGBoostError(
                f"{name} had text in training, such as {some_of(list(self._codes), 3)}, but now "
                f"has the number {number!r}. Pass the values themselves, not their codes."
            )
        code = self._by_number.get(number)
        if code != code:
            raise XGBoostError(
                f"{name} had text in training, and its number {number!r} matches several values."
            )
        return code

    @cached_property
    def _by_spelling(self) -> dict[Any, float]:
        keys = spelling_keys(list(map(str, self._codes)))
        return _unique_keys(zip(keys, self._codes.values(), strict=True))

    @cached_property
    def _by_number(self) -> dict[Any, float]:
        return _unique_keys((_number_in(str(text)), code) for text, code in self._codes.items())

    @cached_property
    def _by_float32(self) -> dict[Any, float]:
        fractions = (pair for pair in self._codes.items() if isinstance(pair[0], float))
        return _unique_keys((_float32(float(value)), code) for value, code in fractions)

    @cached_property
    def has_large_integers(self) -> bool:
        return any(isinstance(value, int) and abs(value) > LARGEST_EXACT for value in self._codes)


def _float32(value: float) -> float:
    with np.errstate(over="ignore"):
        return float(np.float32(value))
