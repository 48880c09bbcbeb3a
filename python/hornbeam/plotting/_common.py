"""What the plots share."""

from typing import Any

from hornbeam._extras import import_extra

Axes = Any  # matplotlib's, which is optional

BLUE = "#2b6cb0"
RED = "#c53030"
GREY = "#718096"

# Text properties under which dollars and backslashes in a user's names are ordinary characters.
PLAIN = {"parse_math": False, "usetex": False}


def axes_or_new(ax: Axes | None, width: float, height: float) -> Axes:
    """`ax`, or the axes of a new figure of this size in inches."""
    if ax is not None:
        return ax
    pyplot = import_extra("matplotlib.pyplot", "Plotting")
    return pyplot.subplots(figsize=(width, height), layout="tight")[1]


def shorten(text: object, limit: int = 40) -> str:
    """The text on one line of at most `limit` characters."""
    line = "".join(c if c.isprintable() else " " for c in str(text)[: limit + 1])
    return line if len(line) <= limit else line[: limit - 1] + "…"


def format_number(value: float, digits: int = 4) -> str:
    """A few digits, but whole numbers up to a billion in full."""
    return f"{value:.0f}" if 10**digits <= abs(value) < 1e9 else f"{value:.{digits}g}"


def check_count(name: str, count: int) -> None:
    if count < 1:
        raise ValueError(f"{name} must be at least 1, but it is {count}.")
