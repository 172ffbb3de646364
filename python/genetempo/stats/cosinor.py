"""A cosine of known period over a drifting level: its test, amplitude and peak."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from genetempo.stats.bases import polynomial
from genetempo.stats.harmonics import waves

if TYPE_CHECKING:
    from genetempo._typing import Floats
    from genetempo.stats.samples import ModelFit, Samples

_MOST_DRIFT_DEGREE = 3


def window(times: Floats) -> float:
    """The span of the distinct times with one usual step: six times 4 h apart cover 24 h."""
    return float(np.ptp(times) + np.median(np.diff(times))) if len(times) > 1 else 0


def drift_degree(times: Floats, period: float) -> int:
    """One per cycle after the first, within which a trend cannot be told from the rhythm."""
    distinct = np.unique(times)
    cycles = window(distinct) / period
    return int(np.clip(cycles - 0.5, 0, min(_MOST_DRIFT_DEGREE, max(len(distinct) - 5, 0))))


def _designs(samples: Samples, period: float) -> tuple[Floats, Floats]:
    """The levels and drift of each condition, and the two waves."""
    cycle, drifts = waves(samples.times, period), []
    for condition in range(samples.condition.max() + 1):
        own = samples.condition == condition
        if np.linalg.matrix_rank(cycle[own], 1e-6) < 3:
            raise ValueError(
                f"a rhythm needs samples at 3 or more phases of its period, {period:g}; "
                "is that in the unit of the times?"
            )
        degree = drift_degree(samples.times[own], period)
        drifts.append(polynomial(samples.times, degree) * own[:, None])
    null = np.hstack([samples.levels, *drifts])
    needed = null.shape[1] + 3 * len(drifts)
    if len(null) < needed:
        raise ValueError(f"the test needs at least {needed} samples, and there are {len(null)}")
    return null, cycle[:, :2]


def rhythm_test(samples: Samples, period: float) -> ModelFit:
    """Of one condition, its wave. Of two, the second's wave less the first's."""
    null, cycle = _designs(samples, period)
    if samples.condition.any():
        return samples.fit(np.hstack([null, cycle]), cycle * samples.condition[:, None])
    return samples.fit(null, cycle)


def wave_columns(fit: ModelFit, period: float) -> dict[str, Floats]:
    """The amplitude, and the peak time with its 95% interval, which may run past 0 or the period.

    The interval holds the phases at which the wave's component across them is not significant
    (Fieller's theorem). Where that is every phase, it is the whole cycle.
    """
    cosine, sine = fit.coefficients.T
    amplitude, angle = np.hypot(cosine, sine), np.arctan2(sine, cosine)
    first, between, second = fit.last_covariance.T * fit.variances.critical_t() ** 2
    c, s = np.cos(angle), np.sin(angle)
    along = first * c**2 + 2 * between * c * s + second * s**2
    across = first + second - along
    mixed = (second - first) * c * s + between * (c**2 - s**2)
    # Turned by d from the estimate: (A^2 - along) tan^2 d + 2 mixed tan d - across <= 0.
    discriminant = mixed**2 + (amplitude**2 - along) * across
    root = np.sqrt(np.maximum(discriminant, 0))
    early, late = (
        np.where(discriminant > 0, np.arctan2(across, root + sign * mixed), np.pi)
        for sign in (-1, 1)
    )
    turn = period / (2 * np.pi)
    # Rounding must not turn a peak at 0 into one at the period.
    peak = np.where(
        np.isnan(first), np.nan, (angle * turn + 1e-9 * period) % period - 1e-9 * period
    ).clip(0)
    return {
        "amplitude": np.where(np.isnan(first), np.nan, amplitude),
        "peak_time": peak,
        "peak_time_low": peak - early * turn,
        "peak_time_high": peak + late * turn,
    }
