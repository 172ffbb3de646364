"""A clock whose positions count an experiment's sampling steps."""

from __future__ import annotations

import numpy as np

from genetempo._typing import Floats

# Sampling more uneven than this, as on a log scale, keeps its spacing.
_MOST_UNEVEN = 3


class Clock:
    """Converts between times and positions, going on past the ends at the last steps' length."""

    def __init__(self, times: Floats) -> None:
        steps = np.diff(times)
        if steps.max() <= _MOST_UNEVEN * steps.min():
            times = np.linspace(times[0], times[-1], len(times))
        far, last = 1e6, len(times) - 1
        before, after = times[1] - times[0], times[-1] - times[-2]
        self._times = np.r_[times[0] - far * before, times, times[-1] + far * after]
        self._positions = np.r_[-far, np.arange(len(times)), last + far]

    def time(self, positions: Floats) -> Floats:
        return np.interp(positions, self._positions, self._times).round(9)

    def position(self, times: Floats) -> Floats:
        return np.asarray(np.interp(times, self._times, self._positions).round(8))


def interpolation(at: Floats, points: Floats) -> Floats:
    """The matrix that takes values at ascending `points` to `at`. Equal points are averaged."""
    distinct, groups, counts = np.unique(points, return_inverse=True, return_counts=True)
    columns = np.arange(len(distinct))
    hats = np.maximum(1 - np.abs(np.interp(at, distinct, columns)[:, None] - columns), 0)
    return np.asarray(hats[:, groups] / counts[groups])
