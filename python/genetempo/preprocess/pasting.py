"""`paste`: joins two partly overlapping experiments (Hermans and Tsiporkova 2007)."""

from __future__ import annotations

from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from genetempo.data.summaries import group_means
from genetempo.kernels.arguments import as_count
from genetempo.kernels.warping import align_pair, distance
from genetempo.preprocess.experiments import as_course, common_genes, in_one_unit
from genetempo.preprocess.imputation import fill

if TYPE_CHECKING:
    import pandas as pd

    from genetempo._typing import DtwOptions, Floats
    from genetempo.data.course import TimeCourse

_WITNESSES = 300
_MOST_TIMES = 200
_OPTIONS: DtwOptions = {"cost": "sqeuclidean", "steps": "symmetric2", "normalize": True}


def _shape(stretch: Floats) -> Floats:
    """Centred and of unit size, so that a short or quiet stretch is no nearer."""
    centred = stretch - stretch.mean(axis=1, keepdims=True)
    shape: Floats = centred / max(centred.std(), 1e-300)
    return shape


def paste(
    first: TimeCourse | pd.DataFrame, second: TimeCourse | pd.DataFrame, *, min_overlap: int = 4
) -> TimeCourse:
    """One longer course from two, where `second` starts before `first` ends.

    The overlap is the tail of `first` and the head of `second` with the lowest normalised DTW
    distance, over the most variable genes. There `second` is warped onto the clock of `first`,
    moved to its level gene by gene, and averaged with it; after that it keeps its own intervals.
    The result is on a log scale, with gaps imputed, and its last note gives the overlap.

    Args:
        first: A `TimeCourse`, or a DataFrame of genes x times.
        second: Likewise. Only the genes that both have are kept.
        min_overlap: The fewest time points of each in the overlap.
    """
    a, b = common_genes(in_one_unit([as_course(course).logged() for course in (first, second)]))
    least, lengths = as_count(min_overlap, "min_overlap", 2), (len(a.times), len(b.times))
    if not least <= min(lengths) <= max(lengths) <= _MOST_TIMES:
        raise ValueError(
            f"each course needs from {least} to {_MOST_TIMES} times; they have {lengths}"
        )
    early, late = (fill(course.values, course.times, "regression", None) for course in (a, b))
    variability = np.nan_to_num(early.var(axis=1) + late.var(axis=1))
    witnesses = np.argsort(-variability)[: min(_WITNESSES, np.count_nonzero(variability))]
    if not len(witnesses):
        raise ValueError("no gene has values that vary in both courses")
    tails = {start: _shape(early[witnesses, start:]) for start in range(lengths[0] - least + 1)}
    heads = {stop: _shape(late[witnesses, :stop]) for stop in range(least, lengths[1] + 1)}
    # An overlap of very unlike lengths would be mostly one point, repeated.
    overlaps = [(i, j) for i, j in product(tails, heads) if 1 / 3 <= (lengths[0] - i) / j <= 3]
    start, stop = min(overlaps, key=lambda ends: distance(tails[ends[0]], heads[ends[1]], _OPTIONS))

    own, other = align_pair(tails[start], heads[stop], _OPTIONS).path.T
    warped = group_means(late.T[other], own).T
    level = (early[:, start:] - warped).mean(axis=1, keepdims=True)
    overlap = (early[:, start:] + warped + np.nan_to_num(level)) / 2
    overlap = np.where(np.isnan(warped), early[:, start:], overlap)
    note = (
        f"pasted {b.name or 'the second course'} on: its times up to {b.times[stop - 1]:g} "
        f"overlap those from {a.times[start]:g}"
    )
    return replace(
        a,
        values=np.hstack([early[:, :start], overlap, late[:, stop:] + np.nan_to_num(level)]),
        times=np.r_[a.times, a.times[-1] + b.times[stop:] - b.times[stop - 1]],
        notes=(*a.notes, *b.notes, note),
        depths=None,
    )
