"""The largest inputs that hornbeam takes. `docs/limits.md` states them."""

from ._errors import XGBoostError

MAX_ROWS = 2**31 - 1  # in one process
MAX_COLUMNS = 2**25
MAX_CATEGORIES = 2**24  # in one column; float32 holds every code
MAX_OUTPUTS = 2**16  # classes, targets or quantiles
MAX_DEPTH = 2**31 - 1
MAX_BINS = 2**16 - 1


def check_limit(count: int, limit: int, what: str) -> None:
    """Refuses a `count` of `what`, such as "rows", that is above `limit`."""
    if count > limit:
        raise XGBoostError(f"Found {count:,} {what}, but the limit is {limit:,}.")
