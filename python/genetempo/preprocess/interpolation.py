"""Linear interpolation in time, of many genes with gaps at once."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from genetempo._typing import Floats, Indices


def _between(
    values: Floats, times: Floats, rows: Indices, at: Floats, *, hold_ends: bool
) -> Floats:
    """The genes `rows` at the times `at`; the two broadcast together."""
    observed, length = ~np.isnan(values).ravel(), len(times)
    # The observed cells in reading order, between two that belong to no gene.
    cells, earlier = np.r_[-1, np.flatnonzero(observed), values.size], np.r_[0, observed.cumsum()]
    starts, slack = rows * length, 1e-9 * (times[-1] - times[0])
    before = cells[earlier[starts + times.searchsorted(at + slack, "right")]] - starts
    after = cells[earlier[starts + times.searchsorted(at - slack)] + 1] - starts
    outside = (before < 0) | (after >= length)
    before = np.where(before < 0, np.minimum(after, length - 1), before)
    after = np.where(after >= length, before, after)
    span = times[after] - times[before]
    share = (at - times[before]) / np.where(span > 0, span, np.inf)
    low, high = values[rows, before], values[rows, after]
    between: Floats = low + share * (high - low)
    return between if hold_ends else np.where(outside, np.nan, between)


def resample(values: Floats, times: Floats, at: Floats) -> Floats:
    """Each gene at the times `at`; NaN outside its observed range."""
    return _between(values, times, np.arange(len(values))[:, None], at, hold_ends=False)


def interpolate(values: Floats, times: Floats) -> Floats:
    """Fills the gaps, those at the ends with the nearest value."""
    rows, columns = np.divmod(np.flatnonzero(np.isnan(values)), len(times))
    filled, (gappy, among_gappy) = values.copy(), np.unique(rows, return_inverse=True)
    filled[rows, columns] = _between(
        values[gappy], times, among_gappy, times[columns], hold_ends=True
    )
    return filled
