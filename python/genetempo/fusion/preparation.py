"""Brings experiments to complete, logged matrices over the same genes."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from genetempo.experiments import common_genes
from genetempo.gene_ids import ABSENT

if TYPE_CHECKING:
    from genetempo.course import TimeCourse
    from genetempo.kernels.arguments import Floats

FEWEST_TIMES = 3


@dataclass(frozen=True)
class Prepared:
    courses: list[TimeCourse]
    """Complete, with the same genes."""
    imputed: list[int]
    """The cells filled in each."""
    dropped: pd.DataFrame
    """A row for each gene left out: `experiment` and `reason`."""


def interpolate(values: Floats, times: Floats) -> Floats:
    """Fills gaps linearly in time, and those at the ends with the nearest value."""
    filled, rows = values.copy(), np.flatnonzero(np.isnan(values).any(axis=1))
    gappy, last = values[rows], len(times) - 1
    observed, columns = ~np.isnan(gappy), np.arange(len(times))
    row, column = np.nonzero(~observed)
    before = np.maximum.accumulate(np.where(observed, columns, -1), axis=1)[row, column]
    after = np.minimum.accumulate(np.where(observed, columns, last + 1)[:, ::-1], axis=1)
    after = after[row, last - column]
    before = np.where(before < 0, np.minimum(after, last), before)
    after = np.where(after > last, before, after)
    span = times[after] - times[before]
    share = (times[column] - times[before]) / np.where(span > 0, span, np.inf)
    filled[rows[row], column] = gappy[row, before] + share * (
        gappy[row, after] - gappy[row, before]
    )
    return filled


def _without_empty_times(course: TimeCourse) -> TimeCourse:
    empty = np.isnan(course.values).all(axis=0)
    if (~empty).sum() < FEWEST_TIMES:
        raise ValueError(
            f"{course.name} has values at {(~empty).sum()} times; fusing needs {FEWEST_TIMES}"
        )
    if not empty.any():
        return course
    note = "dropped the empty times " + ", ".join(f"{time:g}" for time in course.times[empty])
    values, times = course.values[:, ~empty], course.times[~empty]
    return replace(course, values=values, times=times, notes=(*course.notes, note))


def _faults(course: TimeCourse) -> dict[str, np.ndarray]:
    values = course.values
    sparse = 2 * np.isnan(values).sum(axis=1) > len(course.times)
    flat = np.fmax.reduce(values, axis=1) == np.fmin.reduce(values, axis=1)
    return {"more than half missing": sparse, "flat": flat & ~sparse}


def _absent(courses: list[TimeCourse], shared: TimeCourse) -> list[tuple[str, str | None, str]]:
    """Each gene that some experiment lacks, once, with the first that lacks it."""
    spellings: dict[str, str] = {}
    for course in courses:
        unshared = np.flatnonzero(shared.gene_index.rows(course.genes) == ABSENT)
        spellings = {
            course.genes[row].casefold(): course.genes[row] for row in unshared
        } | spellings
    genes = sorted(spellings.values())
    lacking = np.array([course.gene_index.rows(genes) == ABSENT for course in courses])
    return [
        (g, courses[at].name, "not measured")
        for g, at in zip(genes, lacking.argmax(axis=0), strict=True)
    ]


def prepare(courses: list[TimeCourse]) -> Prepared:
    # Flat is judged before counts are normalised, which would make a constant gene vary.
    courses = [_without_empty_times(course) for course in courses]
    faults = common_genes(courses)
    joined = common_genes([course.logged() for course in courses])
    dropped, usable = _absent(courses, joined[0]), np.ones(len(joined[0].genes), bool)
    for course in faults:
        for reason, faulty in _faults(course).items():
            dropped += [
                (course.genes[row], course.name, reason) for row in np.flatnonzero(faulty & usable)
            ]
            usable &= ~faulty
    table = pd.DataFrame(dropped, columns=["gene", "experiment", "reason"]).set_index("gene")
    if not usable.any():
        counts = Counter(f"{reason} in {name}" for _, name, reason in dropped)
        why = "; ".join(f"{count} {reason}" for reason, count in counts.items())
        raise ValueError(f"no gene is usable in every experiment: {why}")
    genes = tuple(np.array(joined[0].genes, dtype=object)[usable])
    return Prepared(
        [replace(c, values=interpolate(c.values[usable], c.times), genes=genes) for c in joined],
        [int(np.isnan(course.values[usable]).sum()) for course in joined],
        table,
    )
