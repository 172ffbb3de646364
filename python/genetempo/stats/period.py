"""The period of a course, found from the way in which its genes go round.

In a cycle, genes peak at every phase, so their cosine and sine coefficients fill a disc. Drift or a
single response moves them along a line. The evidence for a period is therefore the smaller axis of
the coefficients' scatter, among the genes that a wave fits closely.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from genetempo.data.summaries import unit_rows
from genetempo.preprocess.filtering import is_flat, is_mostly_missing
from genetempo.preprocess.interpolation import interpolate
from genetempo.results.notes import Note
from genetempo.stats.clock import interpolation
from genetempo.stats.cosinor import window
from genetempo.stats.harmonics import waves

if TYPE_CHECKING:
    from genetempo._typing import Floats
    from genetempo.data.course import TimeCourse

_FEWEST_TIMES = 6
# Fewer slopes fit some wave whatever they are.
_FEWEST_TIMES_FOR_SLOPES = 12
_MOST_TIMES = 200
_VARIABLE_GENES = 1000
_CANDIDATES = 200
_SHUFFLES = 79
# The best of all periods reaches up to twice the usual evidence in noise.
_CLEARLY = 3
# A sharp pulse has an overtone as strong as its fundamental, and slopes favour the overtone.
_LEAST_SHARE_OF_BEST = 0.5
# The smaller axis over the larger.
_ROUND = 0.3
_LEAST_REPETITION = 0.3
_LONGEST_IN_WINDOWS = 1.2


class _Scan(NamedTuple):
    """The profiles seen through `view`, which removes what a wave need not explain."""

    values: Floats
    times: Floats
    view: Floats
    averaging: Floats | None = None
    """Samples x times, if the values are replicates."""

    @property
    def _through(self) -> Floats:
        return self.view if self.averaging is None else self.averaging @ self.view

    def _unit_rows(self, through: Floats) -> Floats:
        return unit_rows(self.values @ through)

    def _plane(self, period: float) -> Floats:
        return np.linalg.qr(self.view.T @ waves(self.times, period)[:, :2])[0]

    @staticmethod
    def _axes(coefficients: Floats) -> Floats:
        # The high power lets the genes that fit closely outvote the many that do not.
        closeness = np.einsum("gi,gi->g", coefficients, coefficients)
        weighted = coefficients.T * (closeness * closeness * closeness)
        return np.linalg.eigvalsh(weighted @ coefficients)

    def peaks(self, shortest: float, longest: float) -> list[tuple[float, Floats]]:
        """The local maxima of the evidence with their two axes, longest first."""
        periods, unit = np.geomspace(shortest, longest, _CANDIDATES), self._unit_rows(self._through)
        axes = np.array([self._axes(unit @ self._plane(period)) for period in periods])
        rises = np.diff(axes[:, 0]) > 0
        found = np.flatnonzero(rises[:-1] & ~rises[1:]) + 1
        return [(float(periods[at]), axes[at]) for at in found[::-1]]

    def beats_noise(self, period: float, evidence: float, over_walk: float) -> bool:
        """Against white noise, by shuffling the arrays; and a random walk, by shuffling the steps.

        Whole arrays are shuffled, since genes move together.
        """
        random, plane, through = np.random.default_rng(0), self._plane(period), self._through
        roots = np.sqrt(np.diff(self.times))
        steps = np.diff(np.eye(len(self.times))) / roots
        steps = self.averaging @ steps if self.averaging is not None else steps @ _without(roots)
        summing = np.triu(np.ones((len(roots), len(self.times))), 1) * roots[:, None] @ self.view

        def of(mapping: Floats) -> float:
            return float(self._axes(self._unit_rows(mapping) @ plane)[0])

        white = [of(random.permutation(through)) for _ in range(_SHUFFLES)]
        if evidence <= max(_CLEARLY * np.median(white), np.quantile(white, 0.95)):
            return False
        walks = [of(random.permutation(steps, axis=1) @ summing) for _ in range(_SHUFFLES)]
        return bool(evidence > over_walk * np.median(walks))


def _without(directions: Floats) -> Floats:
    """The projection that removes these columns."""
    basis = np.linalg.qr(directions.reshape(len(directions), -1))[0]
    return np.asarray(np.eye(len(basis)) - basis @ basis.T)


def _shortest(times: Floats) -> float:
    """Three steps, where a step counts by the time that it covers."""
    steps = np.diff(times)
    return 3 * float(np.median(steps.repeat(np.ceil(100 * steps / steps.sum()).astype(int))))


def _closeness(unit: Floats, times: Floats, period: float) -> Floats:
    """Weights by which the rows that a wave fits closely outvote the others."""
    return np.asarray(((unit @ np.linalg.qr(waves(times, period)[:, :2])[0]) ** 2).sum(axis=1) ** 3)


def _repeats(means: Floats, times: Floats, period: float) -> bool:
    """Whether the slopes come back a period later, as those of a cascade of responses do not."""
    middles, slopes = (times[1:] + times[:-1]) / 2, np.diff(means) / np.diff(times)
    slopes = unit_rows(slopes - slopes.mean(axis=1, keepdims=True))
    earlier = middles[middles + period <= middles[-1]]
    if not len(earlier):
        return False
    later = slopes @ interpolation(earlier + period, middles).T
    closeness = _closeness(slopes, middles, period)
    # Standing still at both ends is no repetition.
    before, after = (
        own - own.mean(axis=1, keepdims=True) for own in (slopes[:, : len(earlier)], later)
    )
    pairs = (before, after), (before, before), (after, after)
    both, first, second = (closeness @ (a * b).sum(axis=1) for a, b in pairs)
    return bool(both > _LEAST_REPETITION * np.sqrt(first * second))


def _repeated_cycle(means: Floats, times: Floats) -> float | None:
    """Slopes turn a drift into a constant, which is removed."""
    if len(times) < _FEWEST_TIMES_FOR_SLOPES or _shortest(times) >= np.ptp(times):
        return None
    roots = np.sqrt(np.diff(times))
    scan = _Scan(means, times, np.diff(np.eye(len(times))) / roots @ _without(roots))
    peaks = scan.peaks(_shortest(times), np.ptp(times))
    best = max((axes[0] for _, axes in peaks), default=0)
    for period, axes in peaks:
        is_strong = axes[0] >= _LEAST_SHARE_OF_BEST * best
        if (
            is_strong
            and _repeats(means, times, period)
            and scan.beats_noise(period, axes[0], _CLEARLY)
        ):
            return period
    return None


def _returns(means: Floats, times: Floats, period: float) -> bool:
    """Whether the genes are nearer to where they were after a whole turn than after half of one."""
    unit = unit_rows(means - means.mean(axis=1, keepdims=True))

    def apart(lag: float) -> float:
        earlier = times[times - times[0] <= np.ptp(times) - lag]
        steps = unit @ interpolation(earlier + lag, times).T - unit[:, : len(earlier)]
        return float(_closeness(unit, times, period) @ (steps**2).mean(axis=1))

    return apart(period) < apart(period / 2)


def _cycle_of_levels(samples: Floats, averaging: Floats, times: Floats) -> float | None:
    """For few times, or a single cycle. Sampled unevenly, a response can pass for one."""
    steps, span = np.diff(times), window(times)
    if steps.max() > 2 * steps.min():
        return None
    scan = _Scan(samples, times, _without(np.ones(len(times))), averaging)
    peaks = scan.peaks(_shortest(times), _LONGEST_IN_WINDOWS * span)
    if not peaks:
        return None
    period, axes = max(peaks, key=lambda peak: peak[1][0])
    is_repeated = span >= 1.5 * period
    if is_repeated and not _returns(samples @ averaging, times, period):
        return None
    # Drift has its strongest evidence at the longest period, so a repeated cycle needs less.
    over_walk = 1 / _CLEARLY if is_repeated else 1
    is_round = axes[0] >= _ROUND * axes[1]
    return min(period, span) if is_round and scan.beats_noise(period, axes[0], over_walk) else None


def find_period(course: TimeCourse) -> tuple[float, Note]:
    name, logged = course.name or "the course", course.logged()
    observed = ~np.isnan(logged.measurements).all(axis=0)
    logged = logged if observed.all() or not observed.any() else logged.take_samples(observed)
    logged = logged.binned(_MOST_TIMES) if len(logged.times) > 2 * _MOST_TIMES else logged
    times, columns = logged.times, logged._measured.columns
    usable = np.flatnonzero(~is_mostly_missing(logged.values) & ~is_flat(logged.values))
    if len(times) < _FEWEST_TIMES or not len(usable):
        raise ValueError(
            f"{name} needs changing genes at {_FEWEST_TIMES} times to show its period; state "
            "the period"
        )
    # Their variance over the samples, which no shuffle changes.
    variances = np.nanvar(logged.measurements[usable], axis=1)
    rows = usable[np.argsort(-variances, kind="stable")[:_VARIABLE_GENES]]
    means, samples = interpolate(logged.values[rows], times), logged.measurements[rows]
    samples = np.where(np.isnan(samples), means[:, columns], samples)
    averaging = np.eye(len(times))[columns] / np.bincount(columns)
    period = _repeated_cycle(means, times) or _cycle_of_levels(samples, averaging, times)
    if period is None and len(times) < _FEWEST_TIMES_FOR_SLOPES:
        raise ValueError(
            f"{name} shows no cycle that its {len(times)} times are enough to establish. If "
            "you know that it has one, give period="
        )
    if period is None:
        raise ValueError(
            f"{name} shows no cycle: at no period do its genes peak in turn more than in "
            "noise or drift. If you know that it has one, give period="
        )
    text = f"estimated the period as {period:.3g} {course.unit or ''}".strip()
    if window(times) < 1.5 * period:
        text += ", but only roughly, from a single cycle; state it if you know it"
        return period, Note(text, "period_rough", "warning", period=period)
    return period, Note(text, "period", period=period)
