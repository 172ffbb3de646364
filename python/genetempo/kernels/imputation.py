"""Estimates of the missing values in a genes x times matrix of logs."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from genetempo._core import (
    impute_by_regression as core_impute_by_regression,
    impute_from_donors as core_impute_from_donors,
)
from genetempo._typing import Floats, Mask
from genetempo.kernels.pairwise import neighbors
from genetempo.kernels.settings import control

if TYPE_CHECKING:
    from genetempo._typing import DtwOptions

_DONORS = 20
# A donor may be this many times as far away as the nearest, by DTW.
_RELATIVE_RADIUS = 1.5
_WARP: DtwOptions = {"cost": "sqeuclidean", "radius": 1}


def _centred_without_gaps(values: Floats) -> Mask:
    """In a table centred by row, the genes whose gaps were left out of their mean."""
    by_time = np.ascontiguousarray(values.T)
    missing = np.isnan(by_time)
    has_gaps, sums = missing.any(axis=0), np.abs(by_time.sum(axis=0, where=~missing))
    size = np.median(np.fmax.reduce(np.abs(by_time)))
    # Complete rows show how far rounding takes a sum from 0.
    rounding = np.quantile(sums if has_gaps.all() else sums[~has_gaps], 0.95)
    centred: Mask = has_gaps & (sums <= 1.5 * rounding + 1e-9 * size) & (rounding < 0.2 * size)
    return centred


def by_regression(values: Floats, rough: Floats) -> Floats:
    """Each gap's conditional mean, given the gene's other points and the times' covariance."""
    filled = np.array(rough, order="C")
    core_impute_by_regression(values, _centred_without_gaps(values), filled)
    return filled


def by_donors(values: Floats, rough: Floats, threads: int | None, *, warp: bool) -> Floats:
    """The mean of the nearest genes, weighted by one over their distance; by DTW if `warp`."""
    gappy, count = np.flatnonzero(np.isnan(values).any(axis=1)), min(_DONORS + 1, len(values))
    if warp:
        rows, squares = neighbors(rough, count, "dtw", _WARP, queries=rough[gappy], threads=threads)
        distances = np.sqrt(squares)
    else:
        rows, distances = neighbors(
            rough, count, "euclidean", {}, queries=values[gappy], threads=threads
        )
    distances[rows == gappy[:, None]] = np.inf
    if warp:
        distances[distances > _RELATIVE_RADIUS * distances.min(axis=1, keepdims=True)] = np.inf
    donors, weights = np.full((len(values), count), -1, np.int64), np.zeros((len(values), count))
    donors[gappy] = np.where(np.isfinite(distances), rows, -1)
    weights[gappy] = 1 / np.maximum(distances, 1e-100)
    filled, options = np.empty(values.shape), dict(_WARP) if warp else None
    core_impute_from_donors(values, (rough, donors, weights), options, filled, control(threads))
    return filled
