"""A time map with its uncertainty, from the spread of the cultures, or else the arrays' misfit."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from scipy import special

from genetempo.data.summaries import thinned, unit_rows
from genetempo.timing.time_map import Curves, Map, components, cubic, likeness, refine, search

if TYPE_CHECKING:
    from genetempo._typing import Floats

_MOMENTS = 24
_SHAPES = 4
_MOST_FITTED_GENES = 3000


class Side(NamedTuple):
    times: Floats
    cultures: Floats
    """Cultures x genes x times."""

    @property
    def step(self) -> float:
        return float(np.median(np.diff(self.times)))


def t_columns(name: str, value: Floats, error: Floats, df: Floats | float) -> dict[str, Floats]:
    """An estimate with its 95% interval, and the p-value against 0."""
    margin = special.stdtrit(df, 0.975) * error
    pvalue = 2 * special.stdtr(df, -np.abs(value) / error)
    return {
        name: value,
        f"{name}_low": value - margin,
        f"{name}_high": value + margin,
        "pvalue": np.asarray(pvalue, float),
    }


def pooled_variance(a: Floats, b: Floats) -> Floats:
    """Of the difference between the means of two sets of cultures, which run down the first
    axis."""
    squares = ((a - a.mean(axis=0)) ** 2).sum(axis=0) + ((b - b.mean(axis=0)) ** 2).sum(axis=0)
    return np.asarray(squares / (len(a) + len(b) - 2) * (1 / len(a) + 1 / len(b)))


@dataclass(frozen=True)
class Estimate:
    map: Map
    correlation: float
    basis: Literal["replicates", "arrays"]
    departures: tuple[Floats, Floats]
    """Per side, cultures x (lag, log pace): how far each is from its side's mean."""
    misfits: Floats
    """Times x (lag, log pace): what the misfit at each adds to the estimate."""
    df: float
    rival: Map | None
    """Another map that fits about as well."""

    def variance(self, weights: Floats) -> Floats:
        """Of these combinations of the lag and the log pace, which are 2 x any.

        A misfit that all cultures share does not show in their spread, so it sets a floor.
        """
        of_arrays = ((self.misfits @ weights) ** 2).sum(axis=0)
        if self.basis == "arrays":
            return np.asarray(of_arrays)
        return np.asarray(
            np.maximum(pooled_variance(*(own @ weights for own in self.departures)), of_arrays)
        )


def moments(a: Side, b: Side, time_map: Map) -> Floats:
    """Times of `a` at which the two overlap, as dense as its samples."""
    start, end = time_map.inverse().to_b(b.times[[0, -1]]).clip(a.times[0], a.times[-1])
    steps = np.arange(len(a.times))
    first, last = np.interp([start, end], a.times, steps).tolist()
    return np.asarray(np.interp(np.linspace(first, last, _MOMENTS), steps, a.times))


class Aligned:
    """Both sides at the coarser one's own samples, whose noise is independent.

    Each gene is centred, and scaled so that its mean profile has length 1 on each side.
    """

    def __init__(self, a: Side, b: Side, time_map: Map) -> None:
        start, end = moments(a, b, time_map)[[0, -1]]
        slack = min(a.step, b.step) / 4
        grids = a.times, time_map.inverse().to_b(b.times)
        at = min((own[(own >= start - slack) & (own <= end + slack)] for own in grids), key=len)
        self.times = at if len(at) > 3 else np.linspace(start, max(end, start + slack), 4)
        self.cultures = []
        for side, times in ((a, self.times), (b, time_map.to_b(self.times))):
            values = side.cultures @ cubic(times, side.times).T
            values -= values.mean(axis=2, keepdims=True)
            self.cultures.append(
                values / np.linalg.norm(values.mean(axis=0), axis=1).clip(1e-9)[:, None]
            )
        first, second = (values.mean(axis=0) for values in self.cultures)
        self.gaps, self._common = first - second, unit_rows(first + second)
        # The slope is taken from the shapes that the genes share, which have little noise.
        shapes = np.linalg.eigh(self._common.T @ self._common)[1][:, -_SHAPES:]
        self._slopes = np.gradient(
            (first + second) / 2 @ shapes @ shapes.T, time_map.to_b(self.times), axis=1
        )

    def response_to(self, delay: Floats | float) -> Floats:
        """How a delay of `b` at each time would show in the gaps, beyond a level and a scale."""
        moved = self._slopes * delay
        moved -= moved.mean(axis=1, keepdims=True)
        return np.asarray(moved - (moved * self._common).sum(axis=1, keepdims=True) * self._common)


class _Step(NamedTuple):
    """A last step of the fit, on the samples themselves. It is linear, so each has its share."""

    correction: Floats
    departures: tuple[Floats, Floats]
    misfits: Floats
    df: float
    """That of the misfits."""


def _last_step(aligned: Aligned, time_map: Map) -> _Step:
    design = np.array([aligned.response_to(own) for own in time_map.sensitivity(aligned.times)])
    by_time = np.einsum("igt,jgt->tij", design, design)
    inverse = np.linalg.inv(by_time.sum(axis=0) + 1e-12 * np.diag([aligned.times.var() ** -1, 1]))
    scores = np.einsum("igt,gt->ti", design, aligned.gaps)
    correction = inverse @ scores.sum(axis=0)
    scores -= by_time @ correction
    # The fit has taken up part of each time's error, the more the higher its leverage.
    left = 1 - np.einsum("tij,ij->t", by_time, inverse).clip(max=0.75)
    shares = scores @ inverse / left[:, None]
    weights = np.einsum("ki,tij,kj->tk", inverse, by_time, inverse) + 1e-300
    weights /= weights.sum(axis=0)
    df = float(np.clip(1 / (weights**2).sum(axis=0).max(), 2, max(len(weights) - 2, 2)))
    # Refitting without each culture would show too little spread: on a coarse grid, the fit of
    # interpolated curves clings to whole steps.
    one, other = (
        np.einsum("igt,cgt->ci", design, own - own.mean(axis=0)) @ inverse
        for own in aligned.cultures
    )
    return _Step(correction, (one, -other), shares, df)


def estimate(a: Side, b: Side, middle: float, longest_lag: float) -> Estimate:
    sides = [
        Side(own.times, own.cultures[:, thinned(own.cultures.shape[1], _MOST_FITTED_GENES)])
        for own in (a, b)
    ]
    means, step = [own.cultures.mean(axis=0) for own in sides], min(a.step, b.step)
    fine = [Curves.fine(own.times) for own in sides]
    views, time_map = [np.eye(len(own.times)) for own in sides], None
    # Genes are scaled over their whole courses at first, and then over the stretch that both cover.
    for _ in range(2):
        loadings = components(*means, *views)
        tables = [
            cubic(at, own.times) @ (mean.T @ onto)
            for at, own, mean, onto in zip(fine, sides, means, loadings, strict=True)
        ]
        first, second = (Curves(at, table[None]) for at, table in zip(fine, tables, strict=True))
        if time_map is None:
            time_map, rival = search(first, second, middle, longest_lag, step)
        time_map = Map(middle, *refine(first, second, middle, np.array(time_map[1:]), step, 40)[0])
        in_a, in_b = moments(a, b, time_map), moments(b, a, time_map.inverse())
        views = [
            cubic(np.r_[in_a, time_map.inverse().to_b(in_b)], a.times),
            cubic(np.r_[time_map.to_b(in_a), in_b], b.times),
        ]
    assert time_map is not None

    correlation = float(likeness(first, second, middle, np.array([[time_map[1:]]]))[0][0, 0])
    last = _last_step(Aligned(a, b, time_map), time_map)
    # That step holds only while it is small.
    correction = last.correction / max(1, 10 * np.abs(last.correction / [step, 1]).max())
    final, df = Map(middle, *(time_map[1:] + correction)), len(a.cultures) + len(b.cultures) - 2
    if not df:
        # Each gene's level has taken up one time's worth of the errors.
        count = len(last.misfits)
        misfits = last.misfits * np.sqrt(count / (count - 1))
        return Estimate(final, correlation, "arrays", last.departures, misfits, last.df, rival)
    # As a floor, the arrays' margin need not grow because the cultures are few.
    misfits = last.misfits * special.stdtrit(max(last.df, df), 0.975) / special.stdtrit(df, 0.975)
    return Estimate(final, correlation, "replicates", last.departures, misfits, df, rival)
