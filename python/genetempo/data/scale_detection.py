"""Recognises what expression values measure."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from genetempo._typing import Floats, Scale
from genetempo.data.scale import MOST_BELOW_BACKGROUND
from genetempo.data.summaries import thinned

# No logged intensity is this large: 2**40 exceeds any scanner's or sequencer's range.
_LARGEST_LOG = 40
_HIGHEST_LOG_TAIL = 20
_SAMPLED_GENES = 1000
_AMPLE_CELLS = 1_000_000
_FEWEST_GENES_FOR_TREND = 5
_MANY_GENES = 30
# Measured levels mostly vary by more than this share of themselves, and their logs by less.
_STEADIEST_LINEAR = 0.1
_POISSON_POWER = 0.5
# log(x + 1) keeps some of the growth, since near 0 it is x.
_MOST_LOG_POWER = 0.35
# The share of odd cells, or in a table of this many cells the one, that counts may have.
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


def _growth_with_level(means: Floats, deviations: Floats) -> tuple[float, float]:
    """The power of the mean by which genes' SDs grow, and its margin of error.

    It is 1 for proportional noise and a half for Poisson noise. A logarithm undoes it.
    """
    if len(means) < _FEWEST_GENES_FOR_TREND or np.ptp(means) == 0:
        return 0, np.inf
    levels, spreads = (logs - logs.mean() for logs in (np.log(means), np.log(deviations)))
    power = levels @ spreads / (levels @ levels)
    scatter = ((spreads - power * levels) ** 2).sum() / (len(means) - 2)
    # Three standard errors, widened for few genes much as by Student's t.
    return power, (3 + 10 / (len(means) - 2)) * np.sqrt(scatter / (levels @ levels))


def _skew(values: Floats) -> Floats:
    centred = values - np.nanmean(values, axis=-1, keepdims=True)
    skew: Floats = np.nanmean(centred**3, axis=-1) / np.nanstd(values, axis=-1) ** 3
    return skew


class _Spread(NamedTuple):
    """How the higher half of the genes vary. Near 0, log(x + 1) is x, and tells nothing."""

    variation: float
    """The usual SD over mean."""
    power: float
    margin: float
    skew: float
    """Within a gene."""
    is_one_level: bool
    """Whether the means differ only by chance, so that `power` means nothing."""

    @classmethod
    def of(cls, sample: Floats) -> _Spread:
        means, deviations = np.nanmean(sample, axis=1), np.nanstd(sample, axis=1)
        higher = means >= np.median(means)
        return cls(
            float(np.median((deviations / means)[higher])),
            *_growth_with_level(means[higher], deviations[higher]),
            float(_skew(sample[higher]).mean()),
            bool(means.var() * (sample.shape[1] - 1) < 2 * np.mean(deviations**2)),
        )


def _are_ratios(sample: Floats) -> bool:
    """Whether each gene is relative to one time, to its own peak, or to a level that all share."""
    if (sample == 1).any(axis=1).mean() > 0.9 and (sample % 1 != 0).mean() > 0.5:
        is_reference = ((sample == 1) | np.isnan(sample)).all(axis=0) & (sample == 1).any(axis=0)
        if is_reference.any() or np.nanmax(sample) == 1:
            return True
    if _has_zeros(sample):
        return False
    # Replicates of the reference time only average 1.
    if len(sample) >= 5 and (np.abs(sample - 1) < 0.25).mean(axis=0).max() > 0.75:
        return True
    low, middle, high = np.nanquantile(sample, [0.01, 0.5, 0.99])
    levels = np.ptp(np.quantile(np.nanmean(sample, axis=1), [0.25, 0.75]))
    share_a_level = levels < 2 * np.median(np.nanstd(sample, axis=1))
    return bool(share_a_level and 0.8 < middle < 1.25 and (high + low > 2 * middle or low > 0.5))


def _has_zeros(sample: Floats) -> bool:
    """Or next to it, as in a curve without noise."""
    return bool((1000 * sample < np.nanmax(sample, axis=1, keepdims=True)).mean() > 0.005)


def _small_scale(values: Floats) -> Scale | None:
    """For values from 0 to `_LARGEST_LOG`, by their range and then by how the higher genes vary."""
    sample = values[thinned(len(values), _SAMPLED_GENES)]
    sample = sample[np.fmax.reduce(sample, axis=1) > np.fmin.reduce(sample, axis=1)]
    detected = sample[sample > 0]
    if not detected.size or np.ptp(detected) == 0:
        return "log"
    low, middle, upper, high = np.quantile(detected, [0.01, 0.5, 0.9, 0.99])
    has_zeros = _has_zeros(sample)
    is_wide = high > 10 * low or has_zeros
    # As logs, the first would hardly leave 0, and the second would reach a million.
    is_tiny = high < 0.5 and not has_zeros
    if _are_ratios(sample) or is_tiny or (is_wide and high > max(_HIGHEST_LOG_TAIL, 2 * middle)):
        return "linear"

    spread = _Spread.of(sample)
    is_steady = spread.variation < _STEADIEST_LINEAR * (1 if len(sample) >= _MANY_GENES else 2.5)
    # Logs seldom stay this low without reaching 0, and ratios to a time left out do.
    by_time = np.where(np.isnan(sample), middle, sample).mean(axis=0)
    move_together = by_time.std() > detected.std() * max(1 / 6, 2 / np.sqrt(len(sample)))
    could_be_ratios = not has_zeros and (0.8 < middle < 1.25 or (high < 2 and move_together))
    # Log intensities lie well above 0, however skewed they are.
    if is_steady and not is_wide:
        return None if could_be_ratios else "log"
    # Under Zipf's law, the most skewed that expression gets, logs give a ratio of 1.4.
    has_long_tail = high > 4 * middle and (high - upper > 3 * (upper - middle) or not has_zeros)
    skew = _skew(detected)
    if spread.is_one_level and not has_long_tail and (has_zeros or low > 2 or skew < 0.5):
        return None if could_be_ratios else "log"
    margin = 0 if has_long_tail else spread.margin
    if is_wide and skew > 0 and spread.power - margin > _POISSON_POWER:
        return "linear"
    if has_long_tail and not has_zeros:
        return None
    if spread.power + spread.margin < _MOST_LOG_POWER:
        return None if could_be_ratios and high < 2 else "log"
    # Linear values lean to the right, among the genes and within each.
    leans = skew > max(0.3, 3 * np.sqrt(6 / detected.size)) and spread.skew > 0.05 and not is_steady
    grows = skew > 0.15 and spread.power > max(spread.margin, _MOST_LOG_POWER)
    return None if has_long_tail or leans or grows or (could_be_ratios and high < 2) else "log"


def evident_scale(values: Floats) -> Scale | None:
    """Whole numbers are counts, values around 0 log ratios, and large ones linear.

    None if the values fit both logs and a linear scale. No single odd cell in a table of
    ordinary size decides it.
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
    allowed = (
        max(1, _MOST_ODD * np.count_nonzero(observed)) if observed.size >= _FEWEST_CELLS else 0
    )
    if negatives + (~is_whole).sum() <= allowed and (not negatives or observed.size > 100):
        return "linear" if _has_floor(observed) else "counts"
    if negatives:
        return _signed_scale(values)
    if (observed > _LARGEST_LOG).sum() > (1 if observed.size > 100 else 0):
        # Estimated counts are whole wherever a gene's reads are unambiguous.
        are_estimates = observed.min() == 0 and is_whole[observed > 0].mean() > 1 / 3
        return "counts" if are_estimates else "linear"
    return _small_scale(values)


def detect_scale(values: Floats) -> Scale:
    if (scale := evident_scale(values)) is None:
        raise ValueError(
            f"the values, from {np.nanmin(values):.3g} to {np.nanmax(values):.3g}, could be logs "
            'or not; say which, with scale="log" or scale="linear", where the course is read '
            "or made"
        )
    return scale
