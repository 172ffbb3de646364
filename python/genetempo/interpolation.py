"""Linear interpolation in time, of many genes with gaps at once."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from genetempo.kernels.arguments import Floats


def resample(values: Floats, times: Floats, at: Floats, *, hold_ends: bool = False) -> Floats:
    """Each gene at the times `at`. Outside its observed range it is NaN, or its nearest value."""
    observed, last = ~np.isnan(values), len(times) - 1
    columns, slack = np.arange(len(times)), 1e-9 * (times[-1] - times[0])
    # Each column's nearest observed one on either side; a frame of "none" goes round the table.
    latest = np.maximum.accumulate(np.where(observed, columns, -1), axis=1)
    soonest = np.minimum.accumulate(np.where(observed, columns, last + 1)[:, ::-1], axis=1)[:, ::-1]
    before = np.c_[np.full(len(values), -1), latest][:, times.searchsorted(at + slack, "right")]
    after = np.c_[soonest, np.full(len(values), last + 1)][:, times.searchsorted(at - slack)]
    outside = (before < 0) | (after > last)
    before = np.where(before < 0, np.minimum(after, last), before)
    after = np.where(after > last, before, after)
    span = times[after] - times[before]
    share = (at - times[before]) / np.where(span > 0, span, np.inf)
    low, high = np.take_along_axis(values, before, 1), np.take_along_axis(values, after, 1)
    between: Floats = low + share * (high - low)
    return between if hold_ends else np.where(outside, np.nan, between)


def interpolate(values: Floats, times: Floats) -> Floats:
    """Fills the gaps, those at the ends with the nearest value."""
    filled, rows = values.copy(), np.isnan(values).any(axis=1)
    filled[rows] = resample(values[rows], times, times, hold_ends=True)
    return filled
