"""Tests of whole profiles: does a gene change over time, and do two conditions differ in it?"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from genetempo.data.summaries import first_to_last
from genetempo.stats.bases import indicators, time_spline

if TYPE_CHECKING:
    from genetempo._typing import Floats
    from genetempo.stats.samples import ModelFit, Samples

# Past this many times, a level for each costs more power than a spline loses by smoothing.
_MOST_LEVELS = 30
_FACTOR = "a level for each time"
_TIMES_PER_TERM, _FEWEST_TERMS, _MOST_TERMS = 3, 2, 8


class ProfileTest(NamedTuple):
    fit: ModelFit
    times: Floats
    profiles: Floats
    """Genes x `times`: the fitted change, or the fitted difference, up to a constant; or NaN."""
    model: str


def _time_terms(samples: Samples) -> tuple[Floats, str]:
    """A level per time if every condition has each time and most are replicated; else a spline."""
    conditions = samples.condition.max() + 1
    times, columns = np.unique(samples.times, return_inverse=True)
    counts = np.zeros((conditions, len(times)), int)
    np.add.at(counts, (samples.condition, columns), 1)
    fewest_times = int(np.count_nonzero(counts, axis=1).min())
    spare = len(columns) - samples.levels.shape[1]
    if fewest_times < 2:
        raise ValueError("the test needs samples at 2 times or more, and a course has only 1")
    # The times that every condition has carry the test. The others only add to the error.
    replicated_df = spare - (np.count_nonzero(counts) - conditions)
    shared = counts.all(axis=0).sum()
    is_replicated = 2 * replicated_df >= conditions * (len(times) - 1)
    if is_replicated and len(times) <= _MOST_LEVELS and shared >= max(2, 2 * fewest_times / 3):
        return indicators(columns), _FACTOR
    # Replicates give the error, and the spline can then be as supple as the coarser course.
    wanted = fewest_times - 1 if is_replicated else fewest_times // _TIMES_PER_TERM
    terms = min(max(wanted, _FEWEST_TERMS), _MOST_TERMS, fewest_times - 1)
    if (lacking := conditions * (terms + 1) - spare) > 0:
        raise ValueError(
            f"the test needs at least {len(columns) + lacking} samples, and there are "
            f"{len(columns)}: add times or replicates"
        )
    return time_spline(samples.times, terms), f"a natural spline of time with {terms} terms"


def profile_test(samples: Samples) -> ProfileTest:
    """Of one condition, its change. Of two, the second's profile less the first's."""
    shape, model = _time_terms(samples)
    if samples.condition.any():
        fit = samples.fit(np.hstack([samples.levels, shape]), shape * samples.condition[:, None])
    else:
        fit = samples.fit(samples.levels, shape)
    times, firsts = np.unique(samples.times, return_index=True)
    # A fit says nothing of the times that a gene lacks, or that lie past one condition's ends.
    seen = np.ones((len(samples.logs), len(times)), bool)
    for condition in np.unique(samples.condition):
        own = samples.condition == condition
        observed = (
            np.isfinite(samples.logs[:, own])
            @ (samples.times[own, None] == times).astype(np.float32)
            > 0
        )
        if model != _FACTOR and samples.condition.any():
            observed = first_to_last(observed)
        seen &= observed
    return ProfileTest(
        fit, times, np.where(seen, fit.coefficients @ shape[firsts].T, np.nan), model
    )
