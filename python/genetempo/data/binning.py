"""Pools a course's samples into bins along time."""

from __future__ import annotations

import numpy as np

from genetempo.data.gene_ids import distinct
from genetempo.data.measurements import Measurements
from genetempo.data.summaries import group_means, group_sums


def binned(measured: Measurements, count: int) -> Measurements:
    """Samples of one time stay together, and no bin is empty."""
    sizes = np.bincount(measured.columns)
    if count > len(sizes):
        raise ValueError(f"n is {count}, but the course has only {len(sizes)} distinct times")
    steps = np.arange(count)
    even_starts = (sizes.cumsum() - sizes / 2).searchsorted(steps * sizes.sum() / count)
    # A crowded time would swallow its neighbours' bins, so each starts after the one before.
    starts = np.maximum.accumulate(even_starts - steps).clip(max=len(sizes) - count) + steps
    bins = starts.searchsorted(measured.columns, "right") - 1
    times = np.bincount(bins, measured.times) / np.bincount(bins)

    labels, series = distinct(measured.replicates or [""] * len(bins))
    pools, groups = np.unique(bins * len(labels) + series, return_inverse=True)
    pool_bins, pool_series = np.divmod(pools, len(labels))
    if measured.scale == "linear":
        logged = measured.log_scale()
        values = logged.undo(group_means(logged.logs, groups, axis=1))
    else:
        combine = group_sums if measured.scale == "counts" else group_means
        values = combine(measured.values, groups, axis=1)
    depths = None
    if measured.depths is not None:
        totals = group_sums(measured.depths, groups)
        depths = totals / np.exp(np.log(totals).mean())
    return Measurements(
        values,
        times[pool_bins],
        measured.scale,
        replicates=measured.replicates and tuple(labels[at] for at in pool_series),
        depths=depths,
    )
