"""Finds samples that differ as wholes, which a test would report as a change in every gene."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from genetempo.data.scale import FEWEST_GENES_FOR_DEPTH
from genetempo.data.summaries import thinned
from genetempo.results.notes import Note

if TYPE_CHECKING:
    from genetempo.data.course import TimeCourse

_FEWEST_GENES, _SAMPLED_GENES = 10, 500


def _move_as_one(course: TimeCourse) -> bool:
    """Whether the median gene's course is most of what the usual gene does."""
    sample = course.take(np.arange(len(course.genes))[thinned(len(course.genes), _SAMPLED_GENES)])
    values = sample.logged().values
    values = values[np.isfinite(values).all(axis=1) & (np.ptp(values, axis=1) > 0)]
    if len(values) < _FEWEST_GENES:
        return False
    centred = values - values.mean(axis=1, keepdims=True)
    shift = np.median(centred, axis=0)
    return bool(shift.var() > 2 * np.median((centred - shift).var(axis=1)))


def check_shifts(course: TimeCourse) -> list[Note]:
    """Raw counts always differ in depth, so they stop where that cannot be taken out."""
    is_counts = course.scale == "counts"
    has_depths = course._measured.depths is not None or len(course.genes) >= FEWEST_GENES_FOR_DEPTH
    if (is_counts and has_depths) or not _move_as_one(course):
        return []
    if is_counts:
        raise ValueError(
            f"the {len(course.genes)} genes rise and fall together, and are too few to tell "
            "sequencing depth from a response; give all the genes, or state "
            'scale="linear" if the counts are normalised'
        )
    text = (
        "most genes rise and fall together; unless they were chosen for that, the samples need "
        "normalising, and the differences between them pass for changes"
    )
    note = Note(text, "shared_shift", "warning")
    return [note.about(course.name) if course.name else note]
