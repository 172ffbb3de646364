"""Means and z-scores of values with gaps."""

from __future__ import annotations

import numpy as np

from genetempo._typing import Floats, Indices, Mask


def _group_totals(values: Floats, groups: Indices, axis: int) -> tuple[Floats, Floats]:
    """The sums and counts of the observed values. Groups are numbered from 0, with none empty."""
    if (np.diff(groups) < 0).any():
        order = groups.argsort(kind="stable")
        values, groups = values.take(order, axis), groups[order]
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    observed = ~np.isnan(values)
    sums = np.add.reduceat(np.where(observed, values, 0), starts, axis)
    counts = np.add.reduceat(observed, starts, axis, float)
    return np.where(counts > 0, sums, np.nan), counts


def group_sums(values: Floats, groups: Indices, axis: int = 0) -> Floats:
    """The sum of the observed values in each group of rows; NaN if it has none."""
    return _group_totals(values, groups, axis)[0]


def group_means(values: Floats, groups: Indices, axis: int = 0) -> Floats:
    """The mean of the observed values in each group of rows; NaN if it has none."""
    sums, counts = _group_totals(values, groups, axis)
    return sums / np.maximum(counts, 1)


def column_means(values: Floats, groups: Indices) -> Floats:
    return group_means(values, groups, axis=1)


def zscore(values: Floats, of: Floats | None = None) -> Floats:
    """Each row with mean 0 and population SD 1 over its observed values; NaN if it is flat.

    With `of`, those values are shifted and scaled as the rows of `values` would be.
    """
    observed = ~np.isnan(values)
    count = np.maximum(observed.sum(axis=1, keepdims=True), 1)
    # From its own maximum a flat row is exactly 0, which a rounded mean would not make it.
    highest = np.fmax.reduce(values, axis=1, keepdims=True)
    shifted = values - highest
    mean = shifted.sum(axis=1, keepdims=True, where=observed) / count
    centred = shifted - mean
    deviation = np.sqrt((centred**2).sum(axis=1, keepdims=True, where=observed) / count)
    if of is not None:
        centred = of - highest - mean
    scores: Floats = centred / np.where(deviation > 0, deviation, np.nan)
    return scores


def unit_rows(rows: Floats) -> Floats:
    """Each row at length 1; one of zeros stays so."""
    return np.asarray(rows / np.sqrt(np.einsum("gt,gt->g", rows, rows) + 1e-18)[:, None])


def thinned(count: int, most: int) -> slice:
    """Takes at most `most` of `count` items, at even steps."""
    return slice(None, None, max(-(-count // most), 1))


def points_to_draw(count: int) -> Indices:
    """Enough of a curve's points for a figure, with both its ends."""
    return np.unique(np.linspace(0, count - 1, 400).astype(np.intp))


def first_to_last(seen: Mask) -> Mask:
    """Along the last axis, everything from the first True to the last."""
    since, until = (np.logical_or.accumulate(own, -1) for own in (seen, seen[..., ::-1]))
    return np.asarray(since & until[..., ::-1])
