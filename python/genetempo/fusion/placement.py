"""Places every experiment's times on the clock of one of them, the reference.

The model: an experiment sees the common profiles at start + pace x its own time, bent a little, up
to a level per gene and noise. Each in turn is fitted to the smoothed consensus of the others: first
the best straight line, then the best bend of it. Ends are open, so an experiment may start earlier
or go on longer than the rest. Positions count the reference's sampling steps.

The three parameters are priors. The other constants set the resolution of the search.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from genetempo.kernels.warping import bend
from genetempo.stats.clock import Clock

if TYPE_CHECKING:
    from genetempo._typing import Floats, Indices, Mask

SMOOTHNESS = 1.5
"""The steps over which a profile stays alike: people sample a few times per feature."""
ODDNESS = 0.3
"""The share of the best evidence that it takes to prefer twice or half the reference's pace, or a
start half its length from the expected one. It decides between the cycles of a periodic process."""
STIFFNESS = 0.5
"""What stopping or doubling the pace for a step costs, as a share of a point's variance."""

_TICKS = 4
_BAND = np.arange(-3 * _TICKS, 3 * _TICKS + 1)
_MOST_PACES = 30
_FEWEST_COMPARED = 4


def _matern(steps: Floats) -> Floats:
    gap = steps * 5**0.5 / SMOOTHNESS
    kernel: Floats = (1 + gap + gap**2 / 3) * np.exp(-gap)
    return kernel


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
            self.weights = np.pad(self.weights, (before, after))
            self.first -= before
        places, points = np.unique(ticks - self.first, return_inverse=True)
        shares = weight * (points == np.arange(len(places))[:, None])
        self.sums[places] += shares @ scores.T
        self.weights[places] += shares.sum(axis=1)

    def profiles(self) -> tuple[int, Floats]:
        """The first tick with data, and the posterior profiles from there on, ticks x genes."""
        held = np.flatnonzero(self.weights > 1e-9)
        ticks = np.arange(held[0], held[-1] + 1)
        kernel = _matern((ticks - held[0]) / _TICKS)[np.abs(ticks - held[:, None])]
        system = kernel[:, held - held[0]] + np.diag(1 / self.weights[held])
        smoother = np.linalg.solve(system, kernel).T / self.weights[held]
        return self.first + int(held[0]), smoother @ self.sums[held]


def _ticks(clock: Clock, times: Floats) -> Indices:
    return np.rint(_TICKS * clock.position(times)).astype(np.intp)


def _paces(same_span: float) -> Floats:
    """From a 16th to twice the pace that makes the spans equal, and always those around 1."""
    slow, fastest = np.log2(min(same_span / 3, 2 / 3)), np.log2(max(2 * same_span, 3 / 2))
    step = max(1 / 8, (fastest - slow) / _MOST_PACES)
    usual = step * np.arange(np.floor(slow / step), np.ceil(fastest / step) + 1)
    # A course this slow covers few ticks, so coarser steps place it as well.
    slower = np.arange(np.log2(same_span / 16), usual[0], 1 / 3)
    return np.asarray(np.exp2(np.r_[slower, usual]))


class _Fit:
    """One experiment against the consensus of the others, through their products over genes."""

    def __init__(self, scores: Floats, times: Floats, clock: Clock, consensus: _Consensus) -> None:
        self.times, self.clock = times, clock
        self.first, profiles = consensus.profiles()
        self.length, genes = profiles.shape
        self.matches = (profiles @ scores).T / genes
        self.own = scores.T @ scores / genes
        self.gram = profiles @ profiles.T / genes

    def _inside(self, ticks: Indices) -> Mask:
        return np.asarray((ticks >= self.first) & (ticks < self.first + self.length))

    def _nearest(self, ticks: Indices) -> Indices:
        return np.asarray(np.clip(ticks - self.first, 0, self.length - 1))

    def _correlation(self, ticks: Indices, counted: Mask) -> Floats:
        """Per column of ticks. Both sides are centred on the counted points."""
        # Every other tick is fine enough for a line that is bent afterwards.
        matches, gram = self.matches[:, ::2], self.gram[::2, ::2]
        at, placements = np.minimum((self._nearest(ticks) + 1) // 2, len(gram) - 1), ticks.shape[1]
        weights, count = counted.astype(float), np.maximum(counted.sum(axis=0), 1)
        cells = (at + len(gram) * np.arange(placements)).ravel()
        visits = np.bincount(cells, weights.ravel(), placements * len(gram)).reshape(placements, -1)
        paired = matches[np.arange(len(at))[:, None], at] - matches @ visits.T / count
        variance = visits @ gram.diagonal() - np.einsum("pl,pl->p", visits @ gram, visits) / count
        # Without a floor, the least drift within a quiet stretch could explain anything.
        variance += count * gram.diagonal().mean() / 10
        own = self.own.diagonal()[:, None] - self.own @ weights / count
        covariance, own_variance = (np.einsum("tp,tp->p", part, weights) for part in (paired, own))
        return np.asarray(covariance / np.sqrt(np.maximum(variance * own_variance, 1e-18)))

    def _evidence(self, ticks: Indices) -> Floats:
        """The log-likelihood ratio of the correlation with the consensus.

        Points beyond it are either left out or matched to its ends, whichever fits better: a cycle
        moves on there, and a response that happens once stays much as it was.
        """
        ratios = []
        for counted in (self._inside(ticks), np.ones(ticks.shape, bool)):
            r = self._correlation(ticks, counted)
            ratios.append(
                (1 - counted.sum(axis=0)) * np.sign(r) * np.log1p(-np.minimum(r**2, 0.99))
            )
        return np.asarray(np.maximum(*ratios))

    def straight(self) -> tuple[Indices, float]:
        """The best start and pace."""
        ends = self.clock.time(np.array([self.first, self.first + self.length]) / _TICKS)
        elapsed, paces = self.times - self.times[0], _paces(np.ptp(ends) / np.ptp(self.times))
        stride = max(2, self.length // 40)
        offsets = stride * np.arange(-self.length // stride, self.length // stride + 1)
        starts = self.clock.time((self.first + offsets) / _TICKS)
        ticks = _ticks(self.clock, starts + paces[:, None] * elapsed[:, None, None])
        ticks, paces = ticks.reshape(len(elapsed), -1), paces.repeat(len(starts))
        # A line that mostly misses the others is no evidence, and would stretch the clock.
        fits = 4 * self._inside(ticks).sum(axis=0) >= len(elapsed)
        fits &= ticks[-1] - ticks[0] <= 4 * max(self.length, _TICKS * len(elapsed))
        fits &= ticks[-1] - ticks[0] >= min(2 * _TICKS, self.length // 4)
        ticks, paces = ticks[:, fits], paces[fits]
        evidence = self._evidence(ticks)
        # A course is expected to start with the reference, or later if its own times say so: as
        # they stand, or counted from a common zero at its pace.
        stated, paced = _ticks(self.clock, self.times), _ticks(self.clock, paces * self.times[0])
        expected = np.broadcast_arrays(0, max(stated[0], 0), paced.clip(0))
        moves = 2 * np.abs(ticks[0] - np.array(expected)).min(axis=0) / self.length
        oddness = np.abs([np.log2(paces), moves]).clip(max=1).sum(axis=0)
        best = np.argmax(evidence - ODDNESS * oddness * evidence.max().clip(0.1))
        # A cycle that starts earlier would fit there too, where there is little to fuse it with.
        if stated[0] >= 0 and self._fits_better(stated, ticks[:, best]):
            return stated, 1
        return ticks[:, best], float(paces[best])

    def _fits_better(self, ticks: Indices, than: Indices) -> bool:
        """On the points that both put inside the consensus.

        Evidence grows with the overlap, so it would pull in a course that truly runs on past the
        end.
        """
        both = self._inside(ticks) & self._inside(than)
        own, other = self._correlation(np.c_[ticks, than], np.c_[both, both])
        return bool(both.sum() >= max(_FEWEST_COMPARED, len(ticks) / 4) and own > max(other, 0))

    def _gains(self, around: Indices, ticks: Indices) -> Floats:
        """The fall in each point's squared error at each of its `ticks`."""
        inside = self._inside(around)
        visited = self._nearest(around)[inside]
        level = np.bincount(visited, minlength=self.length) / max(len(visited), 2)
        centred = self.gram.diagonal() - 2 * self.gram @ level + level @ self.gram @ level
        own = self.matches - inside @ self.matches / max(inside.sum(), 2)
        # Columns of equal size, or the points would all crowd where the response is strongest.
        matches = (own - (own @ level)[:, None]) / np.sqrt(centred.clip(1e-18))
        rows = np.arange(len(ticks))
        usual = (
            max(np.median(matches[rows, self._nearest(around)][inside]), 0.05)
            if len(visited)
            else 0.05
        )
        gains = 2 * usual * matches[rows[:, None], self._nearest(ticks)] - usual**2
        # Beyond the consensus, a point gains what it would at its end, so nothing draws it in.
        return np.asarray(np.where(self._inside(ticks), gains, np.maximum(gains, 0)))

    def bent(self, around: Indices, pace: float) -> Indices:
        """The best monotone placement near `around`, paying for each change of pace."""
        ticks = around[:, None] + _BAND
        times, expected = self.clock.time(ticks / _TICKS), pace * np.diff(self.times)
        return np.asarray(
            around + _BAND[bend(self._gains(around, ticks), times, expected, STIFFNESS)]
        )

    def weight(self, ticks: Indices) -> float:
        r = self._correlation(ticks[:, None], self._inside(ticks[:, None]))[0].clip(0.1, 0.99)
        # The root tempers the weights: replicates predict each other's artefacts too.
        return float(np.sqrt(2 * r**2 / (1 - r**2)))


def place(
    scores: list[Floats], sizes: Floats, times: list[Floats], distances: Floats, reference: int
) -> Placement:
    """Experiments join the nearest first, and are then each fitted again.

    `scores` are z-scores without NaN, and `sizes` bring them to a common unit.
    """
    scores = [
        own * (size / max(np.sqrt(np.mean(size**2)), 1e-150))[:, None]
        for own, size in zip(scores, sizes, strict=True)
    ]
    clock, consensus = Clock(times[reference]), _Consensus(len(scores[0]))
    ticks, weights = {reference: _ticks(clock, times[reference])}, np.full(len(scores), 2.0)
    consensus.add(scores[reference], ticks[reference], weights[reference])

    def join(index: int) -> None:
        fit = _Fit(scores[index], times[index], clock, consensus)
        if index != reference:
            ticks[index] = fit.bent(*fit.straight())
        weights[index] = fit.weight(ticks[index])
        consensus.add(scores[index], ticks[index], weights[index])

    while rest := [index for index in range(len(scores)) if index not in ticks]:
        join(rest[distances[np.ix_(list(ticks), rest)].min(axis=0).argmin()])
    for index in reversed(ticks):
        consensus.add(scores[index], ticks[index], -weights[index])
        join(index)
    positions = [ticks[index] / _TICKS for index in range(len(scores))]
    positions[reference] = clock.position(times[reference])
    return Placement(clock, reference, positions, weights)
