"""The straight map between two conditions' clocks that makes their profiles most alike.

At the middle of the response, `b` is `lag` behind `a`, and a stretch of a's time takes `pace` times
as long in b's. The fit maximises the correlation of the genes' scaled profiles where the two
courses overlap. Genes are first reduced to their principal components, which sheds nearly all the
noise of single values: interpolation would otherwise smooth that noise, and favour lags of half a
step.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from genetempo.data.summaries import unit_rows

if TYPE_CHECKING:
    from genetempo._typing import Floats

_COMPONENTS = 5
_TABLE_POINTS_PER_STEP, _MOST_TABLE_POINTS = 12, 2000
_NODES = (np.arange(24) + 0.5) / 24
_AVERAGE = np.full(2 * len(_NODES), 0.5 / len(_NODES))
_PACES = 2 ** np.linspace(-3, 3, 31)
_LAGS = np.linspace(-1, 1, 61)
# A map must leave this share of one course's movement within the other course.
_LEAST_OVERLAP = 0.5
_STARTS = 6
_RIVALLING = 0.9
_STENCIL = np.array([(lag, pace) for lag in (0, -1, 1) for pace in (0, -1, 1)], float)
_QUADRATIC = np.linalg.pinv(
    np.column_stack([np.ones(9), _STENCIL, _STENCIL**2 / 2, _STENCIL.prod(axis=1)])
)


def cubic(at: Floats, times: Floats) -> Floats:
    """The matrix that takes values at `times` to `at`, along cubics with the chords' mean
    slopes."""
    identity = np.eye(len(times))
    slopes, at = np.gradient(identity, times, axis=0), at.clip(times[0], times[-1])
    left = (times.searchsorted(at, "right") - 1).clip(0, len(times) - 2)
    step = np.diff(times)[left, None]
    x = (at - times[left])[:, None] / step
    ends = (1 + 2 * x) * (1 - x) ** 2 * identity[left] + x**2 * (3 - 2 * x) * identity[left + 1]
    return np.asarray(ends + step * x * (1 - x) * ((1 - x) * slopes[left] - x * slopes[left + 1]))


class Map(NamedTuple):
    middle: float
    lag: float
    log_pace: float

    def to_b(self, times: Floats) -> Floats:
        return np.asarray(
            self.middle
            + self.lag / 2
            + (times - self.middle + self.lag / 2) * np.exp(self.log_pace)
        )

    def sensitivity(self, times: Floats) -> Floats:
        """2 x times: the derivatives of `to_b` by the lag and by the log pace."""
        pace, since = np.exp(self.log_pace), times - self.middle + self.lag / 2
        return np.array([np.full(len(times), (1 + pace) / 2), since * pace])

    def inverse(self) -> Map:
        return Map(self.middle, -self.lag, -self.log_pace)


@dataclass(frozen=True)
class Curves:
    """Versions of one condition's curve, one for each start of a search, as fine tables."""

    times: Floats
    tables: Floats
    """Versions x times x components."""

    @staticmethod
    def fine(times: Floats) -> Floats:
        count = min((len(times) - 1) * _TABLE_POINTS_PER_STEP, _MOST_TABLE_POINTS) + 1
        return np.interp(np.linspace(0, len(times) - 1, count), np.arange(len(times)), times)

    def position(self, times: Floats) -> Floats:
        return np.interp(times, self.times, np.arange(len(self.times)))

    def nodes(self, start: Floats, end: Floats) -> Floats:
        """Times between the two, as dense as the samples are."""
        first, last = self.position(start)[..., None], self.position(end)[..., None]
        return np.interp(first + (last - first) * _NODES, np.arange(len(self.times)), self.times)

    def at(self, times: Floats) -> Floats:
        """`times` is versions x candidates x nodes. The values are centred over the nodes."""
        position = self.position(times)
        left = position.astype(np.intp).clip(max=len(self.times) - 2)
        shares = (position - left)[..., None]
        left += len(self.times) * np.arange(len(self.tables))[:, None, None]
        rows = self.tables.reshape(-1, self.tables.shape[2])
        values, high = rows.take(left, axis=0), rows.take(left + 1, axis=0)
        high -= values
        high *= shares
        values += high
        return np.asarray(values - (_AVERAGE @ values)[:, :, None])

    def movement(self, start: Floats, end: Floats) -> Floats:
        """The share of the first version's length that lies between two times."""
        length = np.r_[0, np.linalg.norm(np.diff(self.tables[0], axis=0), axis=1).cumsum()]
        return np.asarray(
            (np.interp(end, self.times, length) - np.interp(start, self.times, length))
            / max(length[-1], 1e-300)
        )


def likeness(a: Curves, b: Curves, middle: float, maps: Floats) -> tuple[Floats, Floats]:
    """For versions x candidates x (lag, log pace): the correlation, and each course's overlap."""
    pace = np.exp(maps[..., 1])
    offset = middle + maps[..., 0] / 2 - (middle - maps[..., 0] / 2) * pace
    start = np.maximum(a.times[0], (b.times[0] - offset) / pace)
    end = np.maximum(np.minimum(a.times[-1], (b.times[-1] - offset) / pace), start)
    ends_in_b = offset + pace * start, offset + pace * end
    pace, offset = pace[..., None], offset[..., None]
    nodes = np.concatenate([a.nodes(start, end), (b.nodes(*ends_in_b) - offset) / pace], axis=-1)
    x, y = a.at(nodes), b.at(offset + pace * nodes)
    both, first, second = (np.einsum("vcnk,vcnk->vc", *pair) for pair in ((x, y), (x, x), (y, y)))
    return both / np.sqrt(first * second + 1e-20), np.array(
        [a.movement(start, end), b.movement(*ends_in_b)]
    )


def _evidence(a: Curves, b: Curves, middle: float, maps: Floats) -> Floats:
    """A close fit counts for more the more of the courses it covers."""
    r, overlaps = likeness(a, b, middle, maps[None])
    return np.asarray(
        -np.log(1.01 - r.clip(0) ** 2) * overlaps.max(axis=0) * np.sqrt(overlaps.min(axis=0))
    ).ravel()


def search(
    a: Curves, b: Curves, middle: float, longest_lag: float, step: float
) -> tuple[Map, Map | None]:
    """The best of the peaks on a coarse grid, once each is refined; and any that rivals it."""
    lags = longest_lag * _LAGS * np.sqrt(np.abs(_LAGS))
    maps = np.array(np.meshgrid(lags, np.log(_PACES))).reshape(2, -1).T
    evidence = (_evidence(a, b, middle, maps) - 1e-9 * np.abs(maps[:, 1])).reshape(len(_PACES), -1)
    around = sliding_window_view(np.pad(evidence, 1, constant_values=-1), (3, 3)).max(axis=(2, 3))
    peaks = (
        np.flatnonzero(evidence >= np.maximum(around, evidence.max() / 2))
        if evidence.max() > 0
        else [evidence.argmax()]
    )
    starts = maps[sorted(peaks, key=lambda at: -evidence.flat[at])[:_STARTS]]
    copies = (Curves(own.times, own.tables.repeat(len(starts), axis=0)) for own in (a, b))
    found = refine(next(copies), next(copies), middle, starts, step, 15)
    fits = _evidence(a, b, middle, found)
    best = found[fits.argmax()]
    is_rival = (fits > _RIVALLING * fits.max()) & (np.abs(found - best) > [2 * step, 0.25]).any(
        axis=1
    )
    # One that leads to the same verdicts is no rival.
    is_rival &= (found * best < 0).any(axis=1) & (np.abs(found[:, 0] * best[0]) > step**2 / 4)
    return Map(middle, *best), Map(middle, *found[is_rival][0]) if is_rival.any() else None


def refine(a: Curves, b: Curves, middle: float, starts: Floats, step: float, rounds: int) -> Floats:
    """Versions x (lag, log pace): the nearest maximum, by Newton's method within a trust region."""
    count = len(a.tables)
    maps, scales = np.broadcast_to(starts, (count, 2)), np.array([step / 4, 0.04])
    radius, everyone = np.ones((count, 1)), np.arange(count)
    for _ in range(rounds):
        sizes = scales * radius
        stencil = maps[:, None] + _STENCIL * sizes[:, None]
        r, overlaps = likeness(a, b, middle, stencil)
        _, lag, pace, lags, paces, mixed = _QUADRATIC @ r.T
        determinant = lags * paces - mixed**2
        newton = (
            np.column_stack([mixed * pace - paces * lag, mixed * lag - lags * pace])
            / np.where(determinant > 0, determinant, 1)[:, None]
        )
        newton /= np.maximum(np.abs(newton).max(axis=1, keepdims=True) / 4, 1)
        jumps = (maps + newton * sizes)[:, None]
        more, reach = likeness(a, b, middle, jumps)
        candidates, r = np.hstack([stencil, jumps]), np.hstack([r, more])
        is_allowed = np.dstack([overlaps, reach]).max(axis=0) >= _LEAST_OVERLAP
        is_allowed &= np.abs(candidates[..., 1]) <= np.log(2 * _PACES[-1])
        best = candidates[everyone, np.where(is_allowed, r, -2).argmax(axis=1)]
        moved = np.abs((best - maps) / sizes).max(axis=1, keepdims=True)
        maps, radius = (
            best,
            np.where(moved < 0.9, np.maximum(radius / 2, 1 / 8), np.minimum(2 * radius, 1)),
        )
        if moved.max() < 0.01 and radius.max() <= 1 / 8:
            break
    return maps


def components(a: Floats, b: Floats, weights_a: Floats, weights_b: Floats) -> tuple[Floats, Floats]:
    """For each side, genes x components: what scales a gene, and projects it.

    `a` and `b` are genes x times, and the weights take those to the same moments of the process.
    """
    seen = [
        own @ (weights - weights.mean(axis=0)).T
        for own, weights in ((a, weights_a), (b, weights_b))
    ]
    sizes = [np.sqrt((own**2).sum(axis=1, keepdims=True)) for own in seen]
    both = np.hstack([unit_rows(own) for own in seen])
    variances, shapes = np.linalg.eigh(both.T @ both)
    # A component counts by how far it stands above the largest that noise alone would give.
    held = variances[variances > 1e-9 * variances[-1]]
    noise = (
        np.quantile(held, 0.25) * (1 + np.sqrt(len(held) / len(both))) ** 4
        if len(held) > _COMPONENTS
        else 0
    )
    variances = variances[-_COMPONENTS:].clip(1e-12)
    signal = (1 - min(noise, variances[-2] / 2) / variances).clip(0)
    loadings = both @ (shapes[:, -_COMPONENTS:] * signal / np.sqrt(variances))
    return loadings / sizes[0].clip(1e-9), loadings / sizes[1].clip(1e-9)
