"""`paste`: joins two partly overlapping experiments (Hermans and Tsiporkova 2007)."""

from __future__ import annotations

from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from genetempo.data.summaries import group_means
from genetempo.kernels.arguments import as_count
from genetempo.kernels.warping import align_pair, distance
from genetempo.preprocess.experiments import (
    MIN_SHARED,
    as_course,
    common_genes,
    in_one_unit,
    with_matching_ids,
)
from genetempo.preprocess.imputation import fill
from genetempo.results.notes import Note

if TYPE_CHECKING:
    import pandas as pd

    from genetempo._typing import DtwOptions, Floats
    from genetempo.data.course import TimeCourse
    from genetempo.data.renaming import Ids

_MOST_ANCHORS = 300
_MOST_TIMES = 200
_OPTIONS: DtwOptions = {"cost": "sqeuclidean", "steps": "symmetric2", "normalize": True}


def _shape(stretch: Floats) -> Floats:
    """Centred and of unit size, so that a short or quiet stretch is no nearer."""
    centred = stretch - stretch.mean(axis=1, keepdims=True)
    shape: Floats = centred / max(centred.std(), 1e-300)
    return shape


def paste(
    first: TimeCourse | pd.DataFrame,
    second: TimeCourse | pd.DataFrame,
    *,
    min_overlap: int = 4,
    ids: Ids | None = None,
    min_shared: float = MIN_SHARED,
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
        ids: Translates the gene ids first, as `TimeCourse.rename` does.
        min_shared: The share of the smaller course's genes that the other must have.

    Returns:
        A course with one sample per time.

    Example:
        >>> whole = gt.simulate.stress_response(1, 500, 200, n_times=(12, 12)).courses[0]
        >>> gt.paste(whole.take_samples(range(8)), whole.take_samples(range(4, 12))).shape
        (500, 12)
    """
    courses = with_matching_ids([as_course(first), as_course(second)], ids, min_shared)
    a, b = common_genes(in_one_unit([course.logged() for course in courses]))
    least = as_count(min_overlap, "min_overlap", 2)
    lengths = (len(a.times), len(b.times))
    if not least <= min(lengths) <= max(lengths) <= _MOST_TIMES:
        raise ValueError(
            f"each course needs from {least} to {_MOST_TIMES} times; they have {lengths}"
        )
    early, late = (fill(course.values, course.times, "regression", None) for course in (a, b))
    variability = np.nan_to_num(early.var(axis=1) + late.var(axis=1))
    anchors = np.argsort(-variability)[: min(_MOST_ANCHORS, np.count_nonzero(variability))]
    if not len(anchors):
        raise ValueError("no gene has values that vary in both courses")
    tails = {start: _shape(early[anchors, start:]) for start in range(lengths[0] - least + 1)}
    heads = {stop: _shape(late[anchors, :stop]) for stop in range(least, lengths[1] + 1)}
    # An overlap of very unlike lengths would be mostly one point, repeated.
    overlaps = [(i, j) for i, j in product(tails, heads) if 1 / 3 <= (lengths[0] - i) / j <= 3]
    start, stop = min(overlaps, key=lambda ends: distance(tails[ends[0]], heads[ends[1]], _OPTIONS))

    own, other = align_pair(tails[start], heads[stop], _OPTIONS).path.T
    warped = group_means(late.T[other], own).T
    level = (early[:, start:] - warped).mean(axis=1, keepdims=True)
    overlap = (early[:, start:] + warped + np.nan_to_num(level)) / 2
    overlap = np.where(np.isnan(warped), early[:, start:], overlap)
    text = (
        f"pasted {b.name or 'the second course'} on: its times up to {b.times[stop - 1]:g} "
        f"overlap those from {a.times[start]:g}"
    )
    note = Note(text, "pasted", first_from=a.times[start], second_to=b.times[stop - 1])
    return replace(
        a,
        values=np.hstack([early[:, :start], overlap, late[:, stop:] + np.nan_to_num(level)]),
        times=np.r_[a.times, a.times[-1] + b.times[stop:] - b.times[stop - 1]],
        notes=(*a.notes, *b.notes, note),
        depths=None,
    )
