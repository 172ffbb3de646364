"""Compares two conditions."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import bdtr

from genetempo.hmm.feature_states import contrast, fit_features
from genetempo.kernels.permutation import periodicity_test
from genetempo.stats.harmonics import fit_harmonic
from genetempo.timing.responses import FEWEST_GENES, find_responses, half_rise_times, shared_times

if TYPE_CHECKING:
    from genetempo._typing import Floats, Seed
    from genetempo.data.course import TimeCourse
    from genetempo.hmm.feature_states import FeatureFit

ALPHA = 0.05
# The paper's threshold: replicates differ by about 0.5.
_LEAST_CONTRAST = 1
# Without that contrast, a lag must be this share of the time that the genes take to respond; and
# this share of the sampling step there, unless this share of the genes agree.
_LEAST_DELAY, _LEAST_STEPS, _UNANIMOUS = 0.15, 0.4, 0.9
_LEAST_CYCLES = 0.05
_PERIODIC_BELOW = 0.01
# The mean resultant length under which the genes' phase shifts point nowhere in particular.
_LEAST_CONCENTRATION = 0.3


@dataclass(frozen=True)
class Pair:
    summary: dict[str, Any]
    genes: pd.DataFrame
    features: pd.DataFrame | None
    profile: pd.DataFrame | None
    """The median scaled response under each condition, by time."""


def _lag_statistics(lags: Floats) -> dict[str, float]:
    """The median, with its bootstrap interval and permutation p-value, both over all resamples."""
    ordered, count = np.sort(lags), len(lags)
    # A resample's median is at most the k-th lag when at least half of its draws are.
    at_most = 1 - bdtr((count - 1) // 2, count, np.arange(1, count + 1) / count)
    outer = int(at_most.searchsorted(ALPHA / 2))
    # Swapping the conditions within a gene flips its sign, so the count of either is binomial.
    signs = [int((lags > 0).sum()), int((lags < 0).sum())]
    return {
        "lag": float(np.median(ordered)),
        "lag_low": ordered[outer],
        "lag_high": ordered[-1 - outer],
        "pvalue": min(1.0, 2 * float(bdtr(min(signs), sum(signs), 0.5))),
    }


def _conclude(
    a: TimeCourse, b: TimeCourse, genes: pd.DataFrame, statistics: dict[str, Any], is_large: bool
) -> dict[str, Any]:
    """Also marks the genes that support the verdict."""
    lag = statistics["lag"]
    earlier = (
        (a if lag > 0 else b).name if is_large and lag and statistics["pvalue"] < ALPHA else None
    )
    genes["supports"] = (genes["lag"] * lag > 0) & (earlier is not None)
    counts = {"genes": len(genes), "supporting": int(genes["supports"].sum())}
    return {"a": a.name, "b": b.name, "earlier": earlier, **statistics, **counts}


def feature_table(fit: FeatureFit, names: list[str]) -> pd.DataFrame:
    states = pd.Index([f"F{n + 1}" for n in range(len(fit.feature_means))], name="state")
    return pd.DataFrame(fit.feature_means, states, names)


def compare_responses(a: TimeCourse, b: TimeCourse, threshold: float, threads: int | None) -> Pair:
    """For responses that happen once."""
    responses, names = find_responses([a, b], threshold), [str(a.name), str(b.name)]
    rise_a, rise_b = half_rise_times(a, responses, 0), half_rise_times(b, responses, 1)
    # Rounding is not a lag.
    rise_b = np.where(np.isclose(rise_a, rise_b, 0, 1e-9 * np.ptp(responses.times)), rise_a, rise_b)
    fit = fit_features(*responses.sequences(), threads=threads)
    statistics: dict[str, Any] = {
        "contrast": contrast(fit.feature_means),
        **_lag_statistics(rise_b - rise_a),
    }

    # Genes are not replicates: array effects move them all, so significance alone is too easy.
    lag, usual = statistics["lag"], np.median([rise_a, rise_b])
    step = max(np.interp(usual, (c.times[1:] + c.times[:-1]) / 2, np.diff(c.times)) for c in (a, b))
    delay = usual - max(responses.times[0], 0)
    agreement = statistics["contrast"] * np.sign(lag)
    is_resolved = (
        abs(lag) >= _LEAST_STEPS * step or np.mean((rise_b - rise_a) * lag > 0) >= _UNANIMOUS
    )
    is_long = is_resolved and abs(lag) >= _LEAST_DELAY * delay
    is_large = agreement >= _LEAST_CONTRAST or (is_long and agreement > -_LEAST_CONTRAST)

    direction = np.where(responses.directions > 0, "induced", "repressed")
    columns = {"direction": direction, "time_a": rise_a, "time_b": rise_b, "lag": rise_b - rise_a}
    genes = pd.DataFrame(columns, pd.Index(a.genes, name="gene")[responses.rows])
    summary = _conclude(a, b, genes, statistics, is_large) | {"response": fit.response}
    times = pd.Index(responses.times, name="time")
    medians = {
        n: pd.DataFrame(p, columns=times).median()
        for n, p in zip(names, responses.profiles, strict=True)
    }
    return Pair(summary, genes, feature_table(fit, names), pd.DataFrame(medians))


def compare_phases(
    a: TimeCourse, b: TimeCourse, period: float, rng: Seed, threads: int | None
) -> Pair:
    """For cycles: the lag is the shorter way round from a's peaks to b's."""
    shared_times([a, b])
    tests = [periodicity_test(c.values, c.times, period, rng=rng, threads=threads) for c in (a, b)]
    rows = np.flatnonzero(np.maximum(tests[0].pvalue, tests[1].pvalue) < _PERIODIC_BELOW)
    if len(rows) < FEWEST_GENES:
        raise ValueError(
            f"too few responding genes: {len(rows)} of {len(a.genes)} have the period {period:g} "
            f"under both {a.name} and {b.name}, and {FEWEST_GENES} are needed"
        )
    phase_a, phase_b = (np.angle(fit_harmonic(c.values[rows], c.times, period)) for c in (a, b))
    shifts, per_radian = np.exp(1j * (phase_b - phase_a)), period / (2 * np.pi)
    centre = shifts.mean()
    # Unwrapped about their mean direction, the shifts have a median and an interval.
    unwrapped = (np.angle(centre) + np.angle(shifts * np.conj(centre))) * per_radian
    lags = np.angle(shifts) * per_radian
    statistics = {
        "contrast": np.nan,
        **_lag_statistics(unwrapped),
        "pvalue": _lag_statistics(lags)["pvalue"],
    }
    is_clear = max(abs(statistics["lag_low"]), abs(statistics["lag_high"])) < period / 2
    is_large = (
        is_clear
        and abs(statistics["lag"]) >= _LEAST_CYCLES * period
        and abs(centre) >= _LEAST_CONCENTRATION
    )
    peaks = {"time_a": phase_a * per_radian % period, "time_b": phase_b * per_radian % period}
    genes = pd.DataFrame(
        {"direction": "periodic", **peaks, "lag": lags}, pd.Index(a.genes, name="gene")[rows]
    )
    return Pair(
        _conclude(a, b, genes, statistics, is_large) | {"response": "periodic"}, genes, None, None
    )
