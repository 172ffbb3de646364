"""Which genes change over time, and which differ between two conditions."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from genetempo.differential.shifts import check_shifts
from genetempo.differential.table import (
    GeneTests,
    course_notes,
    gene_table,
    matched,
    with_selection,
)
from genetempo.preprocess.experiments import MIN_SHARED
from genetempo.results.notes import Note
from genetempo.results.result import notes_of, recorded
from genetempo.stats.fdr import FDR
from genetempo.stats.profiles import profile_test
from genetempo.stats.samples import Samples

if TYPE_CHECKING:
    import pandas as pd

    from genetempo._typing import ScaleChoice, Tables
    from genetempo.data.course import TimeCourse
    from genetempo.data.renaming import Ids
    from genetempo.preprocess.experiments import Course


@dataclass(frozen=True, eq=False, repr=False)
class Changes(GeneTests):
    """The genes that change in one course, or that differ between two.

    Attributes:
        genes: The table of `changes` or `differences`, and whether each gene is `selected`.
        courses: What was tested.
        model: How time was modelled, in words.
        fdr: The false discovery rate of the selection.
    """

    def tables(self) -> Tables:
        return self._with_terms(
            {"changes" if len(self.courses) == 1 else "differences": self.genes}
        )


def _over_shared_times(courses: list[TimeCourse]) -> tuple[list[TimeCourse], list[Note]]:
    """Past the end of one course, the other has nothing to differ from."""
    start, end = max(c.times[0] for c in courses), min(c.times[-1] for c in courses)
    kept, notes = [], []
    for course in courses:
        # The samples just outside are kept, since the curve between them and the next is needed.
        first = course.times[course.times.searchsorted(start, "right") - 1]
        last = course.times[min(course.times.searchsorted(end), len(course.times) - 1)]
        inside = (course._measured.times >= first) & (course._measured.times <= last)
        if start >= end and len(course.times) > 1:
            raise ValueError("the two courses cover no stretch of time together")
        if outside := (~inside).sum():
            text = f"left out {outside} samples beyond the times of the other course"
            notes.append(Note(text, "times_dropped", samples=outside).about(course.name))
        kept.append(course.take_samples(inside) if outside else course)
    return kept, notes


def _test(
    courses: list[TimeCourse], notes: list[Note], normalize: bool | None
) -> tuple[pd.DataFrame, str]:
    notes = course_notes(courses) + notes
    if len(courses) == 2:
        courses, trimmed = _over_shared_times(courses)
        notes += trimmed
    test = profile_test(Samples.of(courses))
    by_time, gaps = np.ascontiguousarray(test.profiles.T), np.isnan(test.profiles.T)
    amplitude = np.fmax.reduce(by_time) - np.fmin.reduce(by_time)
    peak, trough = (
        test.times[np.where(gaps, -np.inf, sign * by_time).argmax(axis=0)] + 0 * amplitude
        for sign in (1, -1)
    )
    if len(courses) == 2:
        # The model's profile is the second's less the first's.
        peak, trough = trough, peak
    columns = {"amplitude": amplitude, "peak_time": peak, "trough_time": trough}
    table = gene_table(courses[0], test.fit, columns, notes)
    if normalize is None:
        check_shifts(courses, table)
    return table, test.model


@recorded
def changes(
    course: Course, *, scale: ScaleChoice = "auto", normalize: bool | None = None
) -> pd.DataFrame:
    """Tests whether each gene changes over time, by a moderated F test on the samples.

    Time has a level for each of its values where there are replicates, and is a spline otherwise.
    Counts are weighted by their precision.

    Args:
        course: A `TimeCourse`, or a DataFrame of genes x times.
        scale: "log_ratio", "log", "linear" or "counts"; by default the course's own.
        normalize: Whether to take out each sample's median shift. By default the values are used
            as given, and refused if nearly all genes move together. Counts have their depths.

    Returns:
        A row per gene, strongest first: `amplitude` (the fitted range, in log2), `peak_time`,
        `trough_time`, `statistic`, `pvalue` and `qvalue`. A gene that cannot be tested is NaN,
        and is counted in `attrs["notes"]`.

    Example:
        >>> simulation = gt.simulate.stress_response(1, 500)
        >>> gt.changes(simulation.courses[0]).index[0] in simulation.regulated
        True
    """
    return _test(*matched(course, None, None, MIN_SHARED, scale, normalize), normalize)[0]


@recorded
def differences(
    a: Course,
    b: Course,
    *,
    ids: Ids | None = None,
    min_shared: float = MIN_SHARED,
    scale: ScaleChoice = "auto",
    normalize: bool | None = None,
) -> pd.DataFrame:
    """Tests whether each gene's profile differs between two conditions, beyond a constant level.

    A gene that responds in only one of them differs. The two may be sampled at other times.

    Args:
        a: One condition.
        b: The other.
        ids: Translates the gene ids first, as `TimeCourse.rename` does.
        min_shared: The share of the smaller course's genes that the other must have.
        scale: "log_ratio", "log", "linear" or "counts"; by default each course's own.
        normalize: Whether to take out each sample's median shift. By default the values are used
            as given, and refused if nearly all genes move together. Counts have their depths.

    Returns:
        The table of `changes`, for the profile of `a` less that of `b`.

    Example:
        >>> early, late = gt.simulate.delayed_response(lag=40)
        >>> bool(gt.differences(early, late)["qvalue"].iloc[0] < 0.05)
        True
    """
    return _test(*matched(a, b, ids, min_shared, scale, normalize), normalize)[0]


@recorded
def find_changes(
    course: Course,
    other: Course | None = None,
    *,
    fdr: float = FDR,
    ids: Ids | None = None,
    min_shared: float = MIN_SHARED,
    scale: ScaleChoice = "auto",
    normalize: bool | None = None,
) -> Changes:
    """`changes` of one course or `differences` of two, as a result that has a report.

    Returns:
        `Changes`.

    Example:
        >>> len(gt.find_changes(gt.simulate.stress_response(1, 500).courses[0]).selected) > 10
        True
    """
    courses, notes = matched(course, other, ids, min_shared, scale, normalize)
    table, model = _test(courses, notes, normalize)
    return Changes(with_selection(table, fdr), courses, model, fdr, notes=notes_of(table))
