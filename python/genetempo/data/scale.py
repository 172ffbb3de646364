"""Brings expression values to a log scale."""

from __future__ import annotations

from typing import get_args

import numpy as np

from genetempo._typing import Floats, Scale, ScaleChoice

SCALES = get_args(ScaleChoice)
LOG_SCALES = ("log_ratio", "log")
TAKEN_AS_GIVEN = (*LOG_SCALES, "unknown")
"""Values on these scales are averaged and interpolated without a log."""

# With this added, Poisson noise has an SD of at most 0.26 in log2, whatever the count.
PSEUDOCOUNT = 8
_LEAST_DISPERSION = 1e-3
MOST_BELOW_BACKGROUND = 0.3
FEWEST_GENES_FOR_DEPTH = 50


def check_scale(scale: ScaleChoice) -> ScaleChoice:
    if scale not in SCALES:
        raise ValueError(f"unknown scale {scale!r}; choose from {', '.join(SCALES)}")
    return scale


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
        most_negative = MOST_BELOW_BACKGROUND if scale == "linear" else 0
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
