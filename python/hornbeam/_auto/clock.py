"""The time that a fit may take."""

import math
from time import monotonic


class Clock:
    """Counts down from now. With no limit it never runs out, so time decides nothing."""

    def __init__(self, seconds: float | None) -> None:
        self._start = monotonic()
        self._seconds = math.inf if seconds is None else seconds

    @property
    def spent(self) -> float:
        return monotonic() - self._start

    @property
    def left(self) -> float:
        return self._seconds - self.spent

    def share(self, fraction: float) -> Clock:
        """A clock for that fraction of the time that is left."""
        return Clock(fraction * self.left)
