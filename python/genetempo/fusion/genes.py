"""What a fusion says of each gene: its profile in log2, its error, its amplitude and its peak."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from genetempo.stats.clock import interpolation
from genetempo.stats.moderation import moderate

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from genetempo._typing import Floats
    from genetempo.fusion.merge import Merge

_DRAWS = 199
# The fifth from each end of 199 draws bound 95%.
_OUTER = 5
_CELLS_AT_ONCE = 2**18


class Errors(NamedTuple):
    """A fused profile's error is its gene's `size` times a draw from one distribution."""

    size: Floats
    draws: Floats
    """Draws x fused times."""

    @property
    def standard(self) -> Floats:
        return np.outer(self.size, self.draws.std(axis=0))


def fused_errors(merge: Merge, scores: list[Floats], profiles: Floats, seed: int) -> Errors:
    """Each experiment's residuals, as the genes have them together, are sent through the merge."""
    random, squares, df, noises = np.random.default_rng(seed), [], [], []
    present = np.array([np.isfinite(own[:, 0]) for own in scores])
    for own, seen, times in zip(scores, present, merge.time_maps, strict=True):
        inside = (times >= merge.times[0]) & (times <= merge.times[-1])
        residuals = (own - profiles @ interpolation(times, merge.times).T) * inside
        residuals = np.nan_to_num(
            residuals - residuals.sum(axis=1, keepdims=True) * inside / max(inside.sum(), 1)
        )
        usual = max((residuals**2).sum() / max(seen.sum(), 1), 1e-12)
        squares.append((residuals**2).sum(axis=1) / usual * len(times))
        df.append(seen * len(times))
        chosen = residuals[random.choice(np.flatnonzero(seen) if seen.any() else [0], _DRAWS)]
        # Residuals are of normal size for their experiment, and any sign.
        chosen *= np.sqrt(usual / np.maximum((chosen**2).sum(axis=1, keepdims=True), 1e-12))
        # Where an experiment is alone, the profile follows it and hides its noise.
        variances = (chosen**2).mean(axis=0)
        hidden = (np.median(variances[inside]) - variances).clip(0) * inside if inside.any() else 0
        chosen *= random.choice([-1, 1], (_DRAWS, 1))
        noises.append(chosen + np.sqrt(hidden) * random.standard_normal(chosen.shape))
    # An experiment is part of the profile that it is compared with, which shrinks its residuals.
    inflation = 1 / np.sqrt(np.maximum(1 - merge.shares, 0.25))
    draws = merge.apply([own * factor for own, factor in zip(noises, inflation, strict=True)])
    variance = moderate(np.sum(squares, axis=0), np.sum(df, axis=0).astype(float), None).variance
    return Errors(np.sqrt(variance / np.maximum(merge.shares @ present, 1e-9)), draws)


def folding(times: Floats, period: float) -> tuple[Floats, Floats]:
    """Phases from 0 to the period, and the matrix that averages the cycles onto them."""
    count = int(np.clip(round(period / np.median(np.diff(times))), 3, len(times)))
    phases = np.arange(count) * period / count
    turns = np.arange(np.floor(times[0] / period), np.floor(times[-1] / period) + 1)
    matrix = np.zeros((len(times), count))
    for at in phases + period * turns[:, None]:
        matrix += interpolation(at, times).T * ((at >= times[0]) & (at <= times[-1]))
    # A phase that no cycle covers lies between the two ends.
    uncovered = ~matrix.any(axis=0)
    share = (phases[uncovered] - times[-1]) % period / max(period - np.ptp(times), 1e-9)
    matrix[0, uncovered], matrix[-1, uncovered] = share, 1 - share
    return phases, matrix / matrix.sum(axis=0)


def _peaks(profiles: NDArray[np.floating], is_cyclic: bool) -> Floats:
    """The position of the top of the parabola through the highest point and its neighbours."""
    top, length = profiles.argmax(axis=-1)[..., None], profiles.shape[-1]
    before, at, after = (
        np.take_along_axis(profiles, (top + side) % length, -1) for side in (-1, 0, 1)
    )
    offset = (before - after) / np.minimum(2 * (before + after - 2 * at), -1e-30)
    return np.asarray((top + offset * (is_cyclic | ((top > 0) & (top < length - 1))))[..., 0])


def _peak_smoother(profiles: Floats, is_cyclic: bool) -> Floats:
    """A Gaussian window a third as wide as the lag at which the profiles are half alike.

    On a broad top, the highest single point is mostly noise.
    """
    length, products = profiles.shape[1], profiles.T @ profiles
    likeness = np.array([products.diagonal(lag).mean() for lag in range(length)])
    gaps = np.abs(np.arange(length)[:, None] - np.arange(length))
    gaps = np.minimum(gaps, length - gaps) if is_cyclic else gaps
    window = np.exp(-((3 * gaps / max(int(np.argmax(likeness < likeness[0] / 2)), 1)) ** 2) / 2)
    return np.asarray(window / window.sum(axis=0))


def peak_columns(
    profiles: Floats, times: Floats, errors: Errors, period: float | None
) -> dict[str, Floats]:
    """The time of each peak, and a 95% interval from the peaks of the profile with errors added."""
    draws = errors.draws
    if period:
        times, matrix = folding(times, period)
        profiles, draws = profiles @ matrix, draws @ matrix
    smoother = _peak_smoother(profiles, bool(period))
    profiles, draws = profiles @ smoother, draws @ smoother
    length, peaks = len(times), _peaks(profiles, bool(period))
    ends, step = np.empty((2, len(peaks))), max(_CELLS_AT_ONCE // draws.size, 1)
    single, sizes, draws32 = (own.astype(np.float32) for own in (profiles, errors.size, draws))
    for start in range(0, len(peaks), step):
        rows = slice(start, start + step)
        moves = (
            _peaks(single[rows, None] + sizes[rows, None, None] * draws32, bool(period))
            - peaks[rows, None]
        )
        moves = (moves + length / 2) % length - length / 2 if period else moves
        ends[:, rows] = np.sort(moves)[:, [_OUTER - 1, -_OUTER]].T
    # The samples are two points apart, and a peak between them may be off by part of that.
    low, high = -np.hypot(ends[0].clip(max=0), 0.5), np.hypot(ends[1].clip(0), 0.5)
    if period:
        peaks %= length
        found = np.array([peaks, peaks + low, peaks + high]) * period / length
    else:
        found = np.interp([peaks, peaks + low, peaks + high], np.arange(length), times)
    return dict(zip(["peak_time", "peak_time_low", "peak_time_high"], found, strict=True))
