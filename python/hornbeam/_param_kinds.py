"""The kinds of value that a parameter can take. Each reads a user's value and describes itself.

XGBoost passes every parameter as text, so programs hold "0.1" and "(1,0,-1)" as well as numbers.
"""

import ast
import math
from collections.abc import Iterable, Mapping
from typing import Any, Protocol

import numpy as np

from ._limits import MAX_OUTPUTS


class Kind(Protocol):
    """`read` gives a value that JSON can hold, or raises ValueError or TypeError."""

    description: str

    def read(self, value: Any) -> Any: ...


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError


def _from_text(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    try:
        return ast.literal_eval(value.strip() or "()")
    except (SyntaxError, RecursionError) as error:
        raise ValueError from error


class Number:
    """A finite number in a range. `above` and `below` leave the end out."""

    def __init__(
        self,
        *,
        least: float = -math.inf,
        above: float = -math.inf,
        most: float = math.inf,
        below: float = math.inf,
    ) -> None:
        self.bounds = (least, above, most, below)
        signs = ("≥", ">", "≤", "<")
        limits = [f"{s} {b:g}" for s, b in zip(signs, self.bounds, strict=True) if math.isfinite(b)]
        self.description = f"a number {' and '.join(limits)}" if limits else "a finite number"

    def read(self, value: Any) -> float:
        least, above, most, below = self.bounds
        number = float(value)
        _require(least <= number <= most and above < number < below)
        return number


class Integer:
    """A whole number in a range. Tuners often give it as a float."""

    def __init__(self, least: int | None = None, most: int | None = None) -> None:
        self.least = -(2**63) if least is None else least
        self.most = 2**31 - 1 if most is None else most
        if least is None:
            self.description = "an integer"
        elif most is None:
            self.description = f"an integer from {least} to 2^31 - 1"
        else:
            self.description = f"an integer from {least} to {most:,}"

    def read(self, value: Any) -> int:
        value = _from_text(value)
        _require(math.isfinite(value) and self.least <= int(value) == value <= self.most)
        return int(value)


class Flag:
    """True or false."""

    description = "true or false"

    def read(self, value: Any) -> bool:
        text = str(value).lower()
        _require(text in ("true", "false", "0", "1"))
        return text in ("true", "1")


class Choice:
    """One of a few words."""

    def __init__(self, *words: str) -> None:
        self.words = words
        self.description = " or ".join(f"`{word}`" for word in words)

    def read(self, value: Any) -> str:
        _require(isinstance(value, str) and value in self.words)
        return str(value)


class Device:
    """The CPU, or a GPU with or without its ordinal."""

    description = "`cpu` or `cuda`"

    def read(self, value: Any) -> str:
        _require(isinstance(value, str) and value.split(":")[0] in ("cpu", "cuda", "gpu", "sycl"))
        return str(value)


class Name:
    """A word that a registry elsewhere checks."""

    description = "a name"

    def read(self, value: Any) -> str:
        _require(isinstance(value, str))
        return str(value)


class Names:
    """One name or several, in order and without repeats."""

    description = "a name or a list of names"

    def read(self, value: Any) -> list[str]:
        names = [value] if isinstance(value, str) else value
        return list(dict.fromkeys(Name().read(name) for name in names))


class Numbers:
    """One number or a list of them."""

    def __init__(self, each: Number) -> None:
        self.each = each
        self.description = f"{each.description}, or a list of them"

    def read(self, value: Any) -> float | list[float]:
        value = _from_text(value)
        if np.ndim(value) == 0:
            return self.each.read(value)
        _require(0 < len(value) <= MAX_OUTPUTS)
        return [self.each.read(item) for item in value]


class Directions:
    """Monotone constraints, by position or by column name."""

    description = "-1, 0 or 1 for each column, as a sequence, a string or a dict by name"

    def read(self, value: Any) -> list[int] | dict[str, int]:
        direction = Integer(-1, 1).read
        value = _from_text(value)
        if isinstance(value, Mapping):
            return {str(name): direction(item) for name, item in value.items()}
        return [direction(item) for item in (value if isinstance(value, Iterable) else [value])]


class ColumnGroups:
    """Interaction constraints."""

    description = "lists of column names or positions, or a string of such lists"

    def read(self, value: Any) -> list[list[int | str]]:
        position = Integer(0).read
        groups = list(_from_text(value))
        _require(not any(isinstance(group, str) for group in groups))
        return [[str(c) if isinstance(c, str) else position(c) for c in group] for group in groups]
