"""Recognises what expression values measure, and brings them to a log scale."""

from __future__ import annotations

from typing import get_args

import numpy as np

from genetempo._typing import Floats, Scale, ScaleChoice
from genetempo.data.summaries import thinned

SCALES = get_args(ScaleChoice)
LOG_SCALES = ("log_ratio", "log")

# No logged intensity is this large: 2**40 exceeds any scanner's or sequencer's range.
_LARGEST_LOG = 40
# With this added, Poisson noise has an SD of at most 0.26 in log2, whatever the count.
PSEUDOCOUNT = 8
_LEAST_DISPERSION = 1e-3
_SAMPLED_GENES = 1000
_MOST_BELOW_BACKGROUND = 0.3
_WIDEST_LOG_RANGE = 10
_HIGHEST_LOG_TAIL = 20
_FEWEST_GENES_FOR_TREND = 30
# The share of odd cells, or in a table of this many cells the one, that counts may have.
_MOST_ODD = 0.001
_FEWEST_CELLS = 10
FEWEST_GENES_FOR_DEPTH = 50


def check_scale(scale: ScaleChoice) -> ScaleChoice:
    if scale not in SCALES:
        raise ValueError(f"unknown scale {scale!r}; choose from {', '.join(SCALES)}")
    return scale


def _signed_scale(values: Floats) -> Scale:
    """Levels can be negative too: log CPM, and intensities less their background."""
    sample = values[thinned(len(values), _SAMPLED_GENES)]
    sample = sample[~np.isnan(sample).all(axis=1)]
    if not sample.size:
        return "log_ratio"
    low, high = np.nanquantile(sample, [0.01, 0.99])
    if high > max(_LARGEST_LOG, -10 * low) and (sample < 0).mean() < _MOST_BELOW_BACKGROUND:
        return "linear"
    # Ratios start near 0, and levels far from it, compared with how much they move.
    first = sample[np.arange(len(sample)), np.isfinite(sample).argmax(axis=1)]
    movement = np.median(np.nanmean(np.abs(sample - first[:, None]), axis=1))
    return "log" if np.quantile(np.abs(first), 0.75) > max(1, 4 * movement) else "log_ratio"


def _has_floor(observed: Floats) -> bool:
    """Array intensities are often whole too, but clipped from below, as counts never are."""
    lowest = observed.min()
    clipped = (observed == lowest).sum()
    just_above = ((observed > lowest) & (observed <= lowest + 1)).sum()
    return bool(lowest > 1 and clipped > 20 * max(just_above, 1) and 20 * clipped > observed.size)


def _varies_with_level(values: Floats) -> bool | None:
    """Whether the higher genes' SDs grow with their means, as a logarithm would have undone.

    None if the genes are too few, or too alike in level, to tell.
    """
    sample = values[thinned(len(values), _SAMPLED_GENES)]
    sample = sample[np.fmax.reduce(sample, axis=1) > np.fmin.reduce(sample, axis=1)]
    if len(sample) < _FEWEST_GENES_FOR_TREND:
        return None
    means, deviations = np.nanmean(sample, axis=1), np.nanstd(sample, axis=1)
    higher = means >= np.quantile(means, 2 / 3)
    levels = np.log(means[higher]) - np.log(means[higher]).mean()
    if np.ptp(levels) < 1:
        return None
    # The slope is 1 for proportional noise, a half for Poisson noise, and 0 for logs.
    return bool(levels @ np.log(deviations[higher]) > 0.55 * levels @ levels)


def _small_scale(values: Floats, observed: Floats) -> Scale:
    """For values from 0 to `_LARGEST_LOG`, which could be either."""
    low, middle, high = np.quantile(observed, [0.01, 0.5, 0.99])
    if high < 1 and high > 4 * middle:
        return "linear"
    if low > 0 and 0.8 < middle < 1.25 and high - middle > 1.2 * (middle - low):
        return "linear"
    # Log intensities lie well above 0, however skewed they are.
    if high < _WIDEST_LOG_RANGE * low:
        return "log"
    # As logs, the top of this tail would be a million, and a thousand times the usual value.
    if high > _HIGHEST_LOG_TAIL and np.median(observed[observed > 0]) < high / 2:
        return "linear"
    is_skewed = ((observed - observed.mean()) ** 3).mean() > observed.std() ** 3
    is_linear = _varies_with_level(values)
    if is_linear is None:
        # log(x + 1) has a long tail too, but it starts at 0.
        is_linear = observed.min() > 0 and high > 4 * middle
    return "linear" if is_skewed and is_linear else "log"


def detect_scale(values: Floats) -> Scale:
    """Whole numbers are counts, values around 0 log ratios, and large ones linear.

    No single odd cell in a table of ordinary size decides it.
    """
    top = values[:_SAMPLED_GENES]
    if (top < 0).sum() > max(1, _MOST_ODD * values.size):
        return _signed_scale(values)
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
    return _small_scale(values, observed)


def size_factors(counts: Floats) -> Floats:
    """Each sample's depth, as the median ratio to the genes' geometric means.

    It is 1 for an empty sample, and for all if the genes are too few to tell depth from response.
    """
    filled, factors = ~np.isnan(counts).all(axis=0), np.ones(counts.shape[1])
    if len(counts) < FEWEST_GENES_FOR_DEPTH or not filled.any():
        return factors
    counts = counts[:, filled]
    logs = np.log(counts[(counts > 0).any(axis=1) & ~(counts <= 0).any(axis=1)])
    depths = np.log(np.maximum(np.nanmean(counts, axis=0), 1e-9))
    if not np.isnan(logs).all(axis=0).any():
        # A gene with gaps is averaged over other samples than the rest, so this takes rounds.
        for _ in range(3 if np.isnan(logs).any() else 1):
            levels = np.nanmean(logs - depths, axis=1, keepdims=True)
            depths = np.nanmedian(logs - levels, axis=0)
    factors[filled] = np.exp(depths - depths.mean())
    return factors


def log_offset(values: Floats, scale: Scale) -> float:
    """What is added before taking logs."""
    if scale == "counts":
        return PSEUDOCOUNT
    if not (values <= 0).any():
        return 0
    # Zeros lie below detection, so the low end of what was detected sets the noise floor.
    detected = values[values > 0]
    return float(np.quantile(detected, 0.1)) if detected.size else 1


class LogScale:
    """Log2 of linear values, or of counts normalised for depth, after adding an offset."""

    def __init__(self, values: Floats, scale: Scale, depths: Floats | None, offset: float) -> None:
        most_negative = _MOST_BELOW_BACKGROUND if scale == "linear" else 0
        if (values < 0).mean() > most_negative:
            raise ValueError(
                f"scale is '{scale}', but some values are negative, down to {np.nanmin(values):g}; "
                "leave missing cells empty, or state another scale="
            )
        self.offset = offset
        self.depths = np.ones(values.shape[1]) if depths is None else depths
        self.logs: Floats = np.log2(np.maximum(values, 0) / self.depths + offset)

    def undo(self, logs: Floats) -> Floats:
        """Back to the values' own scale, at the usual depth."""
        values = np.exp2(logs) - self.offset
        # A zero must come back as one: its rounding error would pass for a tiny measured value.
        return np.where(values < 1e-12 * self.offset, 0, values)


def count_reliability(counts: Floats, depths: Floats) -> Floats:
    """Per gene, the factor that shrinks its logs until Poisson noise is no larger than the usual.

    The usual noise is the well-covered genes' variance beyond Poisson, their dispersion.
    """
    observed = np.maximum((~np.isnan(counts)).sum(axis=1), 1)
    normalised, shot = counts / depths, float(np.mean(1 / depths))
    means = np.nansum(normalised, axis=1) / observed
    variances = np.nansum((normalised - means[:, None]) ** 2, axis=1) / np.maximum(observed - 1, 1)
    covered = means >= np.median(means)
    excess = (variances - shot * means)[covered] / np.maximum(means[covered], 1) ** 2
    dispersion = max(float(np.median(excess)), _LEAST_DISPERSION)
    poisson = shot * means / (means + PSEUDOCOUNT) ** 2
    reliability: Floats = np.sqrt(dispersion / (dispersion + poisson))
    return reliability
