"""Which rows no analysis can use."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from genetempo._typing import Floats, Mask


def is_mostly_missing(values: Floats) -> Mask:
    """Per row, whether more than half of it is missing."""
    sparse: Mask = 2 * np.isnan(values).sum(axis=1) > values.shape[1]
    return sparse


def is_flat(values: Floats) -> Mask:
    """Per row, whether its observed values are all the same."""
    # NumPy reduces short rows many times slower than long columns.
    by_time = np.ascontiguousarray(values.T)
    flat: Mask = np.fmax.reduce(by_time, initial=-np.inf) == np.fmin.reduce(by_time, initial=np.inf)
    return flat
