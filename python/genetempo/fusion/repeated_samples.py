"""Samples that several experiments list, such as one baseline. They would agree with themselves."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from genetempo.data.gene_ids import ABSENT
from genetempo.data.summaries import thinned

if TYPE_CHECKING:
    from genetempo._typing import Indices, Mask
    from genetempo.data.course import TimeCourse

FEWEST_TIMES = 3
_COMPARED_GENES = 500
# Fewer could be equal by chance, or be the zeros of a reference time.
_FEWEST_DISTINCT = 5


@dataclass(frozen=True)
class Repeats:
    times: list[Mask]
    """Per experiment, the times with a sample that an earlier one has."""
    copies: list[tuple[int, int]]
    """Pairs of experiments whose second is mostly repeats. It has no `times`."""

    @classmethod
    def of(cls, courses: list[TimeCourse], rows: Indices) -> Repeats:
        """`rows` is experiments x genes, each gene's row in each course."""
        rows = rows[:, (rows != ABSENT).all(axis=0)]
        rows = rows[:, thinned(rows.shape[1], _COMPARED_GENES)]
        owners: dict[bytes, int] = {}
        times, copies = [], []
        for index, (course, own) in enumerate(zip(courses, rows, strict=True)):
            firsts = np.full(len(course.times), index)
            samples = np.nan_to_num(course.measurements[own]).T
            for time, sample in zip(course._measured.columns, samples, strict=True):
                if len(np.unique(sample)) >= _FEWEST_DISTINCT:
                    firsts[time] = min(firsts[time], owners.setdefault(sample.tobytes(), index))
            is_repeat = firsts < index
            if (~is_repeat).sum() < max(FEWEST_TIMES, is_repeat.sum()):
                copies += [(first, index) for first in np.unique(firsts[is_repeat]).tolist()]
                is_repeat[:] = False
            times.append(is_repeat)
        return cls(times, copies)
