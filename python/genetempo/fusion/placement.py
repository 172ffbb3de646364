"""Places every experiment's time points on one clock, by realigning each to the others' consensus.

The clock is that of the most typical experiment, and positions on it count that experiment's
sampling steps. Ends are open, so an experiment may start earlier or go on longer than the others.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from genetempo._typing import Floats, Indices, Mask

TICKS = 4
"""Places per sampling step."""
_SMOOTHING_STEPS = 1.5
_SWEEPS = 2
# A point is expected to hold this much of the consensus; a worse match counts against a place.
_EXPECTED_SLOPE = 0.7
# The cost of stopping or doubling the pace for a step, as a share of a point's variance.
_STIFFNESS = 0.5
_BAND_STEPS = 3
# The shares of the evidence that it takes to run at twice or half the reference's pace, and to
# start half its length away.
_PACE_PRIOR, _START_PRIOR = 0.3, 0.25
_LEAST_VARIANCE = 0.1
# Sampling more uneven than this, as on a log scale, keeps its spacing in the fused axis.
_MOST_UNEVEN = 3


def _likeness(steps: Floats) -> Floats:
    """The prior covariance of a profile this many steps apart: a Matern 5/2 kernel."""
    gap = steps * 5**0.5 / _SMOOTHING_STEPS
    kernel: Floats = (1 + gap + gap**2 / 3) * np.exp(-gap)
    return kernel


def smoothness(positions: Floats) -> Floats:
    """The prior covariance of a profile between every two positions."""
    return _likeness(np.abs(positions[:, None] - positions))


class Clock:
    """Converts between times and positions, going on past the ends at the last steps' length."""

    def __init__(self, times: Floats) -> None:
        steps = np.diff(times)
        if steps.max() <= _MOST_UNEVEN * steps.min():
            times = np.linspace(times[0], times[-1], len(times))
        far, last = 1e6, len(times) - 1
        before, after = times[1] - times[0], times[-1] - times[-2]
        self._times = np.r_[times[0] - far * before, times, times[-1] + far * after]
        self._positions = np.r_[-far, np.arange(len(times)), last + far]

    def time(self, positions: Floats) -> Floats:
        return np.interp(positions, self._positions, self._times).round(9)

    def ticks(self, times: Floats) -> Indices:
        return np.rint(TICKS * np.interp(times, self._times, self._positions)).astype(np.intp)


@dataclass(frozen=True)
class Placement:
    clock: Clock
    reference: int
    positions: list[Floats]
    weights: Floats
    """Per experiment, its signal over its noise, as the others predict it."""


class _Consensus:
    """Weighted sums of the placed columns by tick, so that one experiment can be taken out."""

    def __init__(self, genes: int) -> None:
        self.first, self.sums, self.weights = 0, np.zeros((1, genes)), np.zeros(1)

    def add(self, scores: Floats, ticks: Indices, weight: float) -> None:
        before = max(self.first - ticks[0], 0)
        after = max(ticks[-1] + 1 - self.first - len(self.weights), 0)
        if before or after:
            self.sums = np.pad(self.sums, ((before, after), (0, 0)))
            self.weights, self.first = np.pad(self.weights, (before, after)), self.first - before
        places, points = np.unique(ticks - self.first, return_inverse=True)
        shares = weight * (points == np.arange(len(places))[:, None])
        self.sums[places] += shares @ scores.T
        self.weights[places] += shares.sum(axis=1)

    def profiles(self) -> tuple[int, Floats]:
        """The first tick with data, and the smoothed profiles from there on, ticks x genes."""
        held = np.flatnonzero(self.weights > 1e-9)
        ticks = np.arange(held[0], held[-1] + 1)
        kernel = _likeness((ticks - held[0]) / TICKS)[np.abs(ticks - held[:, None])]
        system = kernel[:, held - held[0]] + np.diag(1 / self.weights[held])
        means = self.sums[held] / self.weights[held, None]
        return self.first + int(held[0]), np.linalg.solve(system, kernel).T @ means


class _Fit:
    """One experiment against the consensus of the others."""

    def __init__(self, scores: Floats, times: Floats, clock: Clock, consensus: _Consensus) -> None:
        self.scores, self.times, self.clock = scores, times, clock
        self.first, self.profiles = consensus.profiles()

    def _inside(self, ticks: Indices) -> Mask:
        return (ticks >= self.first) & (ticks < self.first + len(self.profiles))

    def _evidence(self, ticks: Indices) -> Floats:
        """Per column of ticks, the log-likelihood ratio of the correlation with the consensus.

        Points beyond it are either left out or matched to its ends, whichever fits better: a cycle
        moves on there, and a response that happens once stays much as it was.
        """
        # Every other tick is fine enough for a placement that is bent afterwards.
        profiles, placements = self.profiles[::2], ticks.shape[1]
        length = len(profiles)
        at = np.clip((ticks - self.first + 1) // 2, 0, length - 1)
        matches, own = self.scores.T @ profiles.T, self.scores.T @ self.scores
        gram, matched = profiles @ profiles.T, matches[np.arange(len(at))[:, None], at]
        cells = (at + length * np.arange(placements)).ravel()

        def of(counted: Floats) -> Floats:
            # Both sides are centred on the counted points, since z-scores depend on the window.
            count = counted.sum(axis=0)
            visits = np.bincount(cells, counted.ravel(), placements * length).reshape(-1, length)
            paired = np.einsum("tp,tp->p", matched, counted)
            covariance = paired - np.einsum("tp,tp->p", matches @ visits.T, counted) / count
            variance = (
                visits @ gram.diagonal() - np.einsum("pl,pl->p", visits @ gram, visits) / count
            )
            # Without this floor the least drift within a quiet stretch could explain anything.
            variance += _LEAST_VARIANCE * count * gram.diagonal().mean()
            own_variance = (
                own.diagonal() @ counted - np.einsum("tp,tp->p", own @ counted, counted) / count
            )
            r = covariance / np.sqrt(np.maximum(variance * own_variance, 1e-18))
            evidence: Floats = -(count - 1) * np.sign(r) * np.log1p(-np.minimum(r**2, 0.99))
            return evidence

        return np.maximum(of(self._inside(ticks).astype(float)), of(np.ones(ticks.shape)))

    def straight(self) -> tuple[Indices, float]:
        """The best start and constant pace."""
        ends = self.clock.time(np.array([self.first, self.first + len(self.profiles)]) / TICKS)
        elapsed, same_span = self.times - self.times[0], np.ptp(ends) / np.ptp(self.times)
        slowest, fastest = np.log2(min(same_span / 3, 0.67)), np.log2(max(2 * same_span, 1.5))
        step = max(0.125, (fastest - slowest) / 30)
        paces = 2 ** (step * np.arange(np.floor(slowest / step), np.ceil(fastest / step) + 1))
        stride = max(2, len(elapsed) // 6)
        offsets = stride * np.arange(-3 * len(elapsed) // stride, len(self.profiles) // stride + 1)
        starts = self.clock.time((self.first + offsets) / TICKS)
        ticks = self.clock.ticks(starts + paces[:, None] * elapsed[:, None, None])
        ticks, paces = ticks.reshape(len(elapsed), -1), paces.repeat(len(starts))
        # A placement that mostly misses the others is no evidence, and would stretch the clock.
        fits = 4 * self._inside(ticks).sum(axis=0) >= len(elapsed)
        fits &= ticks[-1] - ticks[0] <= 4 * max(len(self.profiles), TICKS * len(elapsed))
        ticks, paces = ticks[:, fits], paces[fits]
        evidence = self._evidence(ticks)
        lateness = 2 * np.abs(ticks[0]) / len(self.profiles)
        oddness = _PACE_PRIOR * np.abs(np.log2(paces)).clip(max=1) + _START_PRIOR * lateness.clip(
            max=1
        )
        best = np.argmax(evidence - oddness * evidence.max().clip(0.1))
        return ticks[:, best], float(paces[best])

    def _centred(self, ticks: Indices) -> Floats:
        at = np.clip(ticks - self.first, 0, len(self.profiles) - 1)[self._inside(ticks)]
        centred: Floats = self.profiles - (self.profiles[at].mean(axis=0) if len(at) > 1 else 0.0)
        return centred

    def _gains(self, around: Indices, ticks: Indices) -> Floats:
        """How well each point matches each of its `ticks`. Beyond the consensus is never a loss."""
        profiles = self._centred(around)
        # Columns of equal size, or the points would all crowd where the response is strongest.
        sizes = np.maximum(np.sqrt((profiles**2).mean(axis=1)), 1e-9)
        expected = _EXPECTED_SLOPE * np.median(sizes)
        matches = (profiles @ self.scores / sizes[:, None]).T / len(self.scores)
        nearest = np.clip(ticks - self.first, 0, len(sizes) - 1)
        gains = 2 * expected * matches[np.arange(len(ticks))[:, None], nearest] - expected**2
        return np.asarray(np.where(self._inside(ticks), gains, np.maximum(gains - expected**2, 0)))

    def bent(self, around: Indices, pace: float) -> Indices:
        """The best monotone placement near `around`, paying for each change of pace."""
        band = np.arange(-_BAND_STEPS * TICKS, _BAND_STEPS * TICKS + 1)
        ticks = around[:, None] + band
        at, gains = self.clock.time(ticks / TICKS), self._gains(around, ticks)
        expected = (pace * np.diff(self.times))[:, None, None]
        jumps, tick = at[1:, None, :] - at[:-1, :, None], np.diff(at[1:, :2])[..., None]
        bends = _STIFFNESS * (jumps - expected) ** 2 / (expected * (expected + tick))
        totals, choices = gains[0] - 1e-9 * np.abs(band), []
        for cost, gain in zip(np.where(jumps >= 0, bends, np.inf), gains[1:], strict=True):
            arrivals = totals[:, None] - cost
            choices.append(arrivals.argmax(axis=0))
            totals = arrivals.max(axis=0) + gain
        path = [totals.argmax()]
        for choice in reversed(choices):
            path.append(choice[path[-1]])
        best: Indices = around + band[path[::-1]]
        return best

    def weight(self, ticks: Indices) -> float:
        inside = self._inside(ticks)
        predicted, seen = self._centred(ticks)[ticks[inside] - self.first], self.scores.T[inside]
        size = max(np.linalg.norm(predicted) * np.linalg.norm(seen), 1e-300)
        r = np.clip((predicted * seen).sum() / size, 0.1, 0.99)
        # The root tempers the weights: replicates predict each other's artefacts too.
        return float(np.sqrt(2 * r**2 / (1 - r**2)))


def place(scores: list[Floats], times: list[Floats], distances: Floats) -> Placement:
    """`scores` have no NaN. Experiments join the nearest first, and are then each realigned."""
    reference = int(distances.sum(axis=1).argmin())
    clock, consensus = Clock(times[reference]), _Consensus(len(scores[0]))
    ticks, paces = {reference: clock.ticks(times[reference])}, {}
    weights = np.full(len(scores), 2.0)
    consensus.add(scores[reference], ticks[reference], weights[reference])
    while rest := [index for index in range(len(scores)) if index not in ticks]:
        index = rest[distances[np.ix_(list(ticks), rest)].min(axis=0).argmin()]
        fit = _Fit(scores[index], times[index], clock, consensus)
        straight, paces[index] = fit.straight()
        ticks[index] = fit.bent(straight, paces[index])
        weights[index] = fit.weight(ticks[index])
        consensus.add(scores[index], ticks[index], weights[index])
    for sweep in range(_SWEEPS):
        for index in reversed(ticks):
            consensus.add(scores[index], ticks[index], -weights[index])
            fit = _Fit(scores[index], times[index], clock, consensus)
            if index != reference:
                if sweep == 0:
                    ticks[index], paces[index] = fit.straight()
                ticks[index] = fit.bent(ticks[index], paces[index])
            weights[index] = fit.weight(ticks[index])
            consensus.add(scores[index], ticks[index], weights[index])
    return Placement(
        clock, reference, [ticks[index] / TICKS for index in range(len(scores))], weights
    )
