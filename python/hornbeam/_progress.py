"""A progress bar for long fits that someone is watching."""

import sys
import time
from collections.abc import Callable
from types import TracebackType
from typing import Any, Self

QUIET_SECONDS = 2.0
STEP_SECONDS = 0.25


def _has_audience() -> bool:
    if "ipykernel" in sys.modules:
        return True
    return sys.stderr is not None and not sys.stderr.closed and sys.stderr.isatty()


class Progress:
    """Counts rounds, and shows a bar in a terminal or notebook once they have taken a while.

    `status` gives the text beside the bar. It is called only when the bar is redrawn.
    """

    def __init__(
        self, total: int, wanted: bool, status: Callable[[], str] = str, unit: str = "round"
    ) -> None:
        self.total = total
        self.done = 0
        self._status, self._unit = status, unit
        self._wanted = wanted and _has_audience()
        self._start = time.monotonic()
        self._next_draw = self._start + QUIET_SECONDS
        self._bar: Any = None

    def next_step(self) -> int:
        """How many rounds to run before the next `advance`: all of them, if nobody is watching."""
        left = self.total - self.done
        if not self._wanted:
            return left
        rate = self.done / max(time.monotonic() - self._start, 1e-6)
        return max(1, min(left, int(rate * STEP_SECONDS)))

    def advance(self, n_rounds: int) -> None:
        """Counts finished rounds."""
        self.done += n_rounds
        if self._wanted and self.done < self.total and time.monotonic() >= self._next_draw:
            self._draw()

    def _draw(self) -> None:
        if self._bar is None:
            from tqdm.auto import tqdm

            self._bar = tqdm(
                total=self.total,
                initial=self.done,
                unit=self._unit,
                leave=False,
                mininterval=0,
                miniters=0,
            )
        began = time.monotonic()
        self._bar.set_postfix_str(self._status(), refresh=False)
        self._bar.update(self.done - self._bar.n)
        # However slow the status is, it takes at most a fiftieth of the time.
        self._next_draw = began + max(STEP_SECONDS / 2, 50 * (time.monotonic() - began))

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if self._bar is not None:
            self._bar.close()
