"""Dynamic time warping of arrays."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from genetempo._core import (
    align as core_align,
    align_all as core_align_all,
    align_costs as core_align_costs,
    barycenter as core_barycenter,
    bend as core_bend,
    dtw as core_dtw,
    dtw_totals as core_dtw_totals,
)
from genetempo._typing import DtwOptions, Floats, Indices
from genetempo.kernels.arguments import as_count, as_floats, as_matrix
from genetempo.kernels.operands import as_dense, as_series
from genetempo.kernels.settings import control

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import ArrayLike


class Alignment(NamedTuple):
    """The best way to match two series.

    Attributes:
        distance: What `dtw` gives for the same arguments.
        path: L x 2, the matched positions in the two series.
        costs: The local cost of each match, before the steps' weights.
    """

    distance: float
    path: Indices
    costs: Floats


def distance(a: ArrayLike, b: ArrayLike, options: DtwOptions) -> float:
    # The core refuses what needs converting, and checking that here would take a sixth of the time.
    if type(a) is type(b) is np.ndarray:
        try:
            return core_dtw(a, b, options)
        except TypeError:
            pass
    return core_dtw(as_floats(a, "a"), as_floats(b, "b"), options)


def align_pair(a: ArrayLike, b: ArrayLike, options: DtwOptions) -> Alignment:
    return Alignment(*core_align(as_floats(a, "a"), as_floats(b, "b"), options))


def totals(a: ArrayLike, b: ArrayLike, options: DtwOptions) -> Floats:
    first, second = as_floats(a, "a"), as_floats(b, "b")
    return core_dtw_totals(first, second, options).reshape(first.shape[-1], second.shape[-1])


def _first_centre(series: Any) -> Floats:
    """The mean of the series, each stretched to their median length."""
    if isinstance(series, np.ndarray) and np.isfinite(series).all():
        return np.asarray(series.mean(axis=0))
    length = int(np.median([own.shape[-1] for own in series]))
    stretched = []
    for own in series:
        for row in np.atleast_2d(own):
            seen = np.flatnonzero(np.isfinite(row))
            at = np.linspace(0, len(row) - 1, length)
            stretched.append(
                np.interp(at, seen, row[seen]) if len(seen) else np.full(length, np.nan)
            )
    if len({own.shape[:-1] for own in series}) > 1:
        raise ValueError("the series differ in their number of genes; time is the last axis")
    stack = np.reshape(stretched, (len(series), *series[0].shape[:-1], length))
    if not (counts := np.isfinite(stack).sum(axis=0)).all():
        raise ValueError("a gene has no value in any of the series, so it has no average")
    return np.asarray(np.nansum(stack, axis=0) / counts)


def barycenter(
    series: Any,
    init: ArrayLike | None,
    n_iter: int,
    tol: float,
    options: DtwOptions,
    threads: int | None,
) -> Floats:
    given = as_dense(series, "series")
    if (
        not len(given)
        or min(own.size for own in (given if isinstance(given, list) else given[:1])) == 0
    ):
        raise ValueError("a barycentre needs at least one series, and none may be empty")
    centre = np.array(_first_centre(given) if init is None else as_floats(init, "init"), order="C")
    if centre.shape[:-1] != given[0].shape[:-1] or not centre.ndim:
        raise ValueError(f"init has shape {centre.shape}, and a series {given[0].shape}")
    if "steps" in options:
        for length, own in {own.shape[-1]: own for own in given}.items():
            if distance(centre, own, options) == np.inf:
                raise ValueError(
                    f"the options allow no path between the centre and a series of {length} points"
                )
    stop = as_count(n_iter, "n_iter", least=0), tol
    core_barycenter(given, centre, stop, {"cost": "sqeuclidean", **options}, control(threads))
    return centre


def align_costs(cost_matrix: ArrayLike, options: DtwOptions) -> Alignment:
    return Alignment(*core_align_costs(as_matrix(cost_matrix, "cost_matrix"), options))


def align_all(series: Sequence[Any], options: DtwOptions, threads: int | None) -> list[Alignment]:
    aligned = core_align_all(as_series(series, "series"), options, control(threads))
    return [Alignment(*fields) for fields in aligned]


def bend(gains: Floats, times: Floats, expected: Floats, stiffness: float) -> Indices:
    """A place for each point, in order: see `placement.rs`."""
    return np.array(
        core_bend(
            as_floats(gains, "gains"), as_floats(times, "times"), expected.tolist(), stiffness
        )
    )
