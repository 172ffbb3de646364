"""Means and z-scores of values with gaps."""

from __future__ import annotations

import numpy as np

from genetempo._typing import Floats, Indices


def group_means(values: Floats, groups: Indices) -> Floats:
    """The mean of the observed values in each group of rows."""
    observed = ~np.isnan(values)
    sums, counts = np.zeros((2, groups.max() + 1, values.shape[1]))
    np.add.at(sums, groups, np.where(observed, values, 0))
    np.add.at(counts, groups, observed)
    means: Floats = sums / np.where(counts > 0, counts, np.nan)
    return means


def zscore(values: Floats) -> Floats:
    """Each row with mean 0 and population SD 1 over its observed values; NaN if it is flat."""
    observed = ~np.isnan(values)
    count = np.maximum(observed.sum(axis=1, keepdims=True), 1)
    # From its own maximum a flat row is exactly 0, which a rounded mean would not make it.
    shifted = values - np.fmax.reduce(values, axis=1, keepdims=True)
    centred = shifted - shifted.sum(axis=1, keepdims=True, where=observed) / count
    deviation = np.sqrt((centred**2).sum(axis=1, keepdims=True, where=observed) / count)
    scores: Floats = centred / np.where(deviation > 0, deviation, np.nan)
    return scores
