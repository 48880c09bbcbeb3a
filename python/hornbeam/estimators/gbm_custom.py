"""A user's own loss for gradient boosting, with a line search that serves all leaves at once."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbeam._errors import XGBoostError

from .classic import Doubles

_TOLERANCE = 1e-9
_MOST_WIDENINGS = 64
_MOST_REFINEMENTS = 100
_MOST_HALVINGS = 20
# A leaf of one class has no best step in log odds: further is always better.
_LONGEST_CLASS_STEP = 4.0

Slopes = Callable[[Doubles], Doubles]


def _find_zeros(slopes: Slopes, at_zero: Doubles, guess: float, longest: float) -> Doubles:
    """For each leaf, a distance at which its rising slope, negative at 0, reaches zero.

    Slopes are in units of the leaf's absolute gradient. It widens a bracket until the slope
    changes sign, and then narrows it by Chandrupatla's method (1997).
    """
    near, near_slope = np.zeros_like(at_zero), at_zero
    far, far_slope = near, at_zero
    for _ in range(_MOST_WIDENINGS):
        falling = (far_slope < -_TOLERANCE) & (far < longest)
        if not falling.any():
            break
        near, near_slope = np.where(falling, far, near), np.where(falling, far_slope, near_slope)
        far = np.where(falling, np.minimum(np.maximum(4 * far, guess), longest), far)
        far_slope = slopes(far)
    else:
        raise XGBoostError(
            "The loss falls without end along its gradient. Check the sign of the gradient: "
            "for squared error it is raw_prediction - y."
        )

    x1, f1, x2, f2 = far, far_slope, near, near_slope
    searching = f1 > _TOLERANCE
    share = np.where(np.isfinite(f1), f1 / (f1 - f2), 0.5)
    for _ in range(_MOST_REFINEMENTS):
        if not searching.any():
            break
        x = np.where(searching, x1 + share * (x2 - x1), x1)
        f = slopes(x)
        same_side = (f > 0) == (f1 > 0)
        x3, f3 = np.where(same_side, x1, x2), np.where(same_side, f1, f2)
        x2, f2 = np.where(same_side, x2, x1), np.where(same_side, f2, f1)
        x1, f1 = x, f
        width = np.abs(x2 - x1)
        searching &= (np.abs(f1) > _TOLERANCE) & (width > _TOLERANCE * far)
        xi, phi = (x1 - x2) / (x3 - x2), (f1 - f2) / (f3 - f2)
        curve = f1 / (f2 - f1) * f3 / (f2 - f3)
        curve += (x3 - x1) / (x2 - x1) * f1 / (f3 - f1) * f2 / (f3 - f2)
        share = np.where((phi**2 < xi) & ((1 - phi) ** 2 < 1 - xi), curve, 0.5)
    return x1


class CustomLoss:
    """`loss` is a function `gradient(y, raw)`, or has that method and perhaps `loss(y, raw)`."""

    def __init__(self, loss: Any, labels: Doubles, classifies: bool) -> None:
        self._gradient = getattr(loss, "gradient", loss)
        self._value = getattr(loss, "loss", None)
        self._labels = labels.view()
        self._labels.flags.writeable = False
        self._longest = _LONGEST_CLASS_STEP if classifies else np.inf
        self._guess = 1.0 if classifies else float(np.abs(labels).mean()) or 1.0
        self._margins = self._gradients = np.empty((0, 0))

    @property
    def has_value(self) -> bool:
        """Whether the loss itself is known, and not only its gradient."""
        return self._value is not None

    def _call(self, function: Any, margins: Doubles, what: str, finite: bool = False) -> Doubles:
        raw = np.array(margins[0] if len(margins) == 1 else margins.T, order="C")
        result = np.asarray(function(self._labels, raw), np.float64)
        shape = raw.shape if what == "gradient" else raw.shape[:1]
        if result.shape != shape:
            raise XGBoostError(f"The loss's {what} must have shape {shape}, not {result.shape}.")
        if finite and not np.isfinite(result).all():
            raise XGBoostError(f"The loss's {what} has a value that is NaN or infinite.")
        return result.T.reshape(-1, len(raw))

    def evaluate(self, margins: Doubles) -> tuple[Doubles, Doubles, float]:
        """The residuals, each row's loss or NaN, and the largest absolute residual."""
        self._margins = margins
        self._gradients = self._call(self._gradient, margins, "gradient", finite=True)
        if self.has_value:
            self._losses = self._call(self._value, margins, "value", finite=True)[0]
        else:
            self._losses = np.full(margins.shape[1], np.nan)
        return -self._gradients, self._losses, float(np.abs(self._gradients).max())

    def search_leaves(
        self, output: int, leaves: NDArray[np.int64], weights: Doubles, n_nodes: int
    ) -> Doubles:
        """Each node's best step from the margins last evaluated."""
        n_outputs = len(self._margins)
        steps = self._search(output, leaves, weights, n_nodes)
        self._guess = float(np.abs(steps).max()) or self._guess
        # Several classes step at once, each as if the others stood still.
        return steps * (n_outputs - 1) / n_outputs if n_outputs > 1 else steps

    def minimiser(self, start: Doubles, weights: Doubles) -> Doubles:
        """The constant margins of least loss, searched from `start` one output at a time."""
        best, n_rows = start.copy(), len(weights)
        for output in list(range(len(best))) * (1 if len(best) == 1 else 3):
            self.evaluate(np.repeat(best[:, None], n_rows, axis=1))
            best[output] += self._search(output, np.zeros(n_rows, np.int64), weights, 1)[0]
        return best

    def _search(
        self, output: int, leaves: NDArray[np.int64], weights: Doubles, n_nodes: int
    ) -> Doubles:
        absent = np.flatnonzero(weights == 0)

        def totals(values: Doubles) -> Doubles:
            terms = values * weights
            terms[absent] = 0
            sums = np.bincount(leaves, terms, n_nodes)
            return np.asarray(sums, np.float64)

        def moved(steps: Doubles) -> Doubles:
            margins = self._margins.copy()
            margins[output] += steps[leaves]
            return margins

        def slopes(distances: Doubles) -> Doubles:
            gradients = self._call(self._gradient, moved(direction * distances), "gradient")
            along = direction * totals(gradients[output]) / unit
            return np.where(np.isfinite(along), along, np.inf)  # an overflow is a step too far

        with np.errstate(all="ignore"):
            unit = np.maximum(totals(np.abs(self._gradients[output])), np.finfo(float).tiny)
            slope = totals(self._gradients[output]) / unit
            direction = -np.sign(slope)
            steps: Doubles = direction * _find_zeros(
                slopes, -np.abs(slope), self._guess, self._longest
            )
            # Where the loss is not convex, a zero of the slope can be worse than staying put.
            for _ in range(_MOST_HALVINGS if self.has_value else 0):
                rise = totals(self._call(self._value, moved(steps), "value")[0] - self._losses)
                worse = ~(rise <= _TOLERANCE * totals(np.abs(self._losses)))
                if not worse.any():
                    break
                steps[worse] /= 2
        return steps
