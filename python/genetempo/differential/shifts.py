"""Samples that differ as wholes, which a test would report as a change in every gene.

Offsets of single samples only add to the noise. Those that follow the times look exactly like a
response that all the genes share, so only the user can say which it is.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from genetempo.data.scale import FEWEST_GENES_FOR_DEPTH
from genetempo.data.summaries import thinned
from genetempo.results.notes import Note
from genetempo.stats.fdr import FDR

if TYPE_CHECKING:
    import pandas as pd

    from genetempo._typing import Floats
    from genetempo.data.course import TimeCourse

_FEWEST_GENES, _GENOME = 10, 1000
# How much more the quiet genes of a genome may vary with the shift than without it. Fewer genes
# share more, by chance or by choice.
_MOST_SHARED = 0.3
_MANY_SELECTED = 0.02


def _centred(logs: Floats) -> Floats:
    """The genes that vary, each less its mean."""
    logs = logs[np.fmax.reduce(logs, axis=1) > np.fmin.reduce(logs, axis=1)]
    return np.asarray(logs - np.nanmean(logs, axis=1, keepdims=True))


def _shifts(centred: Floats) -> Floats:
    """Per sample, the median gene's distance from its own mean."""
    return np.asarray(np.ma.median(np.ma.masked_invalid(centred), axis=0).filled(0))


def _has_depths(course: TimeCourse) -> bool:
    is_known = course._measured.depths is not None or len(course.genes) >= FEWEST_GENES_FOR_DEPTH
    return course.scale == "counts" and is_known


def normalized(course: TimeCourse) -> TimeCourse:
    """With each sample's shift taken out of its logs, unless its depth already is."""
    if _has_depths(course):
        return course
    logged = course.logged()
    shifts = _shifts(_centred(logged.measurements))
    text = f"took out each sample's median shift, which spanned {np.ptp(shifts):.2g} in log2"
    return logged.with_measurements(logged.measurements - shifts, notes=[Note(text, "normalized")])


def _move_as_one(course: TimeCourse) -> bool:
    count = len(course.genes)
    logs = course.take(np.arange(count)[thinned(count, _GENOME)]).logged().measurements
    centred = _centred(logs)
    if len(centred) < _FEWEST_GENES:
        return False
    given, left = (
        np.quantile(np.nanvar(own, axis=1), 0.1) for own in (centred, centred - _shifts(centred))
    )
    return bool(given > left * (1 + _MOST_SHARED * max(_GENOME / count, 1) ** 0.5))


def check_shifts(courses: list[TimeCourse], table: pd.DataFrame) -> None:
    """Stops if a shift of whole samples could be what the test found."""
    passed = [(table[name] < FDR).mean() for name in table if str(name).startswith("qvalue")]
    if max(passed) < _MANY_SELECTED:
        return
    for course in (own for own in courses if not _has_depths(own)):
        if course.scale == "counts" and len(course.genes) < _FEWEST_GENES:
            raise ValueError(
                f"{course.name or 'the course'} has too few genes to tell sequencing depth from a "
                "response; select them after reading all genes, or give normalize=False to take "
                "the counts as they are"
            )
        if _move_as_one(course):
            cause = (
                "sequencing depth" if course.scale == "counts" else "samples that need normalising"
            )
            raise ValueError(
                f"nearly all the genes of {course.name or 'the course'} rise and fall together, "
                f"as with {cause}; normalize=True takes that out, and normalize=False keeps it, "
                "as for genes that were chosen for their response"
            )
