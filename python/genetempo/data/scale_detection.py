"""Recognises what expression values measure."""

from __future__ import annotations

import numpy as np

from genetempo._typing import Floats, Scale
from genetempo.data.scale import MOST_BELOW_BACKGROUND
from genetempo.data.small_values import small_scale
from genetempo.data.summaries import thinned

# No logged intensity is this large: 2**40 exceeds any scanner's or sequencer's range.
_LARGEST_LOG = 40
_SAMPLED_GENES = 1000
_AMPLE_CELLS = 1_000_000
# The share of odd cells, or in a table of this many over 1 the one, that counts may have.
_MOST_ODD = 0.001
_FEWEST_CELLS = 10


def _signed_scale(values: Floats) -> Scale:
    """Levels can be negative too: log CPM, and intensities less their background."""
    sample = values[thinned(len(values), _SAMPLED_GENES)]
    sample = sample[~np.isnan(sample).all(axis=1)]
    if not sample.size:
        return "log_ratio"
    low, high = np.nanquantile(sample, [0.01, 0.99])
    if high > max(_LARGEST_LOG, -10 * low) and (sample < 0).mean() < MOST_BELOW_BACKGROUND:
        return "linear"
    # Ratios start near 0, and levels far from it, compared with how much they move.
    first = sample[np.arange(len(sample)), np.isfinite(sample).argmax(axis=1)]
    movement = np.median(np.nanmean(np.abs(sample - first[:, None]), axis=1))
    return "log" if np.quantile(np.abs(first), 0.75) > max(1, 4 * movement) else "log_ratio"


def _has_floor(observed: Floats) -> bool:
    """Array intensities are often whole too, but clipped from below, as counts never are."""
    lowest = observed.min()
    clipped = int((observed == lowest).sum())
    just_above = int(((observed > lowest) & (observed <= lowest + 1)).sum())
    return bool(lowest > 1 and clipped > 20 * max(just_above, 1) and 20 * clipped > observed.size)


def detect_scale(values: Floats) -> Scale:
    """Whole numbers are counts, values around 0 log ratios, and large ones linear.

    No single odd cell in a table of ordinary size decides it.
    """
    top = values[:_SAMPLED_GENES]
    if (top < 0).sum() > max(1, _MOST_ODD * values.size):
        return _signed_scale(values)
    if values.size > _AMPLE_CELLS and not np.fmin.reduce(values, axis=None) < 0:
        values = values[thinned(len(values), max(_AMPLE_CELLS // values.shape[1], _SAMPLED_GENES))]
    observed = values[~np.isnan(values)]
    if observed.size == 0:
        return "log"
    negatives = (observed < 0).sum()
    is_whole = observed == np.rint(observed)
    filled = np.count_nonzero(observed > 1)
    allowed = max(1, _MOST_ODD * filled) if filled >= _FEWEST_CELLS and len(values) > 1 else 0
    if negatives + (~is_whole).sum() <= allowed and (not negatives or observed.size > 100):
        return "linear" if _has_floor(observed) else "counts"
    if negatives:
        return _signed_scale(values)
    if (observed > _LARGEST_LOG).sum() > (1 if observed.size > 100 else 0):
        # Estimated counts are whole wherever a gene's reads are unambiguous.
        are_estimates = observed.min() == 0 and is_whole[observed > 0].mean() > 1 / 3
        return "counts" if are_estimates else "linear"
    return small_scale(values[thinned(len(values), _SAMPLED_GENES)])
