"""Recognises what expression values measure, and brings them to a log scale."""

from __future__ import annotations

import numpy as np

from genetempo.kernels.arguments import Floats

SCALES = ("auto", "log_ratio", "log", "linear", "counts")
LOG_SCALES = ("log_ratio", "log")

# No logged intensity is this large: 2**40 exceeds any scanner's or sequencer's range.
_LARGEST_LOG = 40
# With this added, Poisson noise has an SD of at most 0.26 in log2, whatever the count.
PSEUDOCOUNT = 8
_LEAST_DISPERSION = 1e-3


def check_scale(scale: str) -> str:
    if scale not in SCALES:
        raise ValueError(f"unknown scale {scale!r}; choose from {', '.join(SCALES)}")
    return scale


def detect_scale(values: Floats) -> str:
    """Negative values are log ratios, whole numbers counts, and a long right tail is linear."""
    if (values[:100] < 0).any() or (values < 0).any():
        return "log_ratio"
    observed = values[~np.isnan(values)]
    if observed.size == 0:
        return "log"
    if (observed == np.rint(observed)).all():
        return "counts"
    if observed.max() > _LARGEST_LOG:
        return "linear"
    # log(x + 1) has a long tail too, but it starts at 0.
    if observed.min() == 0:
        return "log"
    low, middle, high = np.quantile(observed, [0.01, 0.5, 0.99])
    are_ratios = 0.8 < middle < 1.25 and high - middle > 1.2 * (middle - low)
    is_skewed = ((observed - observed.mean()) ** 3).mean() > 2 * observed.std() ** 3
    return "linear" if are_ratios or is_skewed else "log"


def size_factors(counts: Floats) -> Floats:
    """Each sample's depth, as the median ratio to the genes' geometric means."""
    everywhere = counts[(counts > 0).all(axis=1)]
    if len(everywhere):
        logs = np.log(everywhere)
        depths = np.median(logs - logs.mean(axis=1, keepdims=True), axis=0)
    else:
        depths = np.log(np.maximum(np.nansum(counts, axis=0), 1))
    factors: Floats = np.exp(depths - depths.mean())
    return factors


def _offset(values: Floats, scale: str) -> float:
    if scale == "counts":
        return PSEUDOCOUNT
    if not (values == 0).any():
        return 0
    # Zeros lie below detection, so the low end of what was detected sets the noise floor.
    detected = values[values > 0]
    return float(np.quantile(detected, 0.1)) if detected.size else 1


class LogScale:
    """Log2 of linear values, or of counts normalised for depth, after adding an offset."""

    def __init__(self, values: Floats, scale: str) -> None:
        if (values < 0).any():
            raise ValueError(f"scale is '{scale}', but some values are negative, as log ratios are")
        self.offset = _offset(values, scale)
        self.depths = size_factors(values) if scale == "counts" else np.ones(values.shape[1])
        self.logs: Floats = np.log2(values / self.depths + self.offset)

    def undo(self, logs: Floats) -> Floats:
        """Back to the values' own scale, at the usual depth."""
        return np.maximum(np.exp2(logs) - self.offset, 0)


def count_reliability(counts: Floats) -> Floats:
    """Per gene, the factor that shrinks its logs until Poisson noise is no larger than the usual.

    The usual noise is the well-covered genes' variance beyond Poisson, their dispersion.
    """
    depths, observed = size_factors(counts), np.maximum((~np.isnan(counts)).sum(axis=1), 1)
    normalised, shot = counts / depths, float(np.mean(1 / depths))
    means = np.nansum(normalised, axis=1) / observed
    variances = np.nansum((normalised - means[:, None]) ** 2, axis=1) / np.maximum(observed - 1, 1)
    covered = means >= np.median(means)
    excess = (variances - shot * means)[covered] / np.maximum(means[covered], 1) ** 2
    dispersion = max(float(np.median(excess)), _LEAST_DISPERSION)
    poisson = shot * means / (means + PSEUDOCOUNT) ** 2
    reliability: Floats = np.sqrt(dispersion / (dispersion + poisson))
    return reliability
