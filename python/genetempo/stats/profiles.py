"""Tests of whole profiles: does a gene change over time, and do two conditions differ in it?"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from genetempo.stats.bases import indicators, time_spline

if TYPE_CHECKING:
    from genetempo._typing import Floats
    from genetempo.stats.samples import ModelFit, Samples

# Past this many times, a level for each costs more power than a spline loses by smoothing.
_MOST_LEVELS = 30
_TIMES_PER_TERM, _FEWEST_TERMS, _MOST_TERMS = 3, 2, 8


class ProfileTest(NamedTuple):
    fit: ModelFit
    times: Floats
    profiles: Floats
    """Genes x `times`: the fitted change, or the fitted difference, up to a constant."""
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
    replicated_df = spare - conditions * (len(times) - 1)
    if (
        counts.all()
        and len(times) <= _MOST_LEVELS
        and 2 * replicated_df >= conditions * (len(times) - 1)
    ):
        return indicators(columns), "a level for each time"
    terms = min(max(fewest_times // _TIMES_PER_TERM, _FEWEST_TERMS), _MOST_TERMS, fewest_times - 1)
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
    return ProfileTest(fit, times, fit.coefficients @ shape[firsts].T, model)
