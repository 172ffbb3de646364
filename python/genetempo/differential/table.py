"""The table that every test of single genes gives, and the result that holds one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from genetempo.differential.shifts import normalized
from genetempo.preprocess.experiments import (
    as_course,
    common_genes,
    named_courses,
    with_matching_ids,
)
from genetempo.results.notes import Note
from genetempo.results.result import GeneResult
from genetempo.stats.fdr import false_discovery_rates

if TYPE_CHECKING:
    from collections.abc import Mapping

    from genetempo._typing import ScaleChoice
    from genetempo.data.course import TimeCourse
    from genetempo.data.renaming import Ids
    from genetempo.preprocess.experiments import Course
    from genetempo.stats.samples import ModelFit


@dataclass(frozen=True, eq=False, repr=False)
class GeneTests(GeneResult):
    genes: pd.DataFrame
    courses: list[TimeCourse]
    model: str
    fdr: float

    @property
    def unit(self) -> str | None:
        return self.courses[0].unit

    @property
    def selected(self) -> list[str]:
        """The genes that pass the false discovery rate, strongest first."""
        return list(self.genes.index[self.genes["selected"]])

    def gene_groups(self) -> pd.Series:
        tested = self.genes[self.genes["pvalue"].notna()]
        return tested["selected"].map({True: "selected", False: -1})

    def __repr__(self) -> str:
        counts = f"{len(self.selected)} of {len(self.genes)} genes at FDR {self.fdr:g}"
        return f"{type(self).__name__}({counts})"


def matched(
    first: Course,
    second: Course | None,
    ids: Ids | None,
    min_shared: float,
    scale: ScaleChoice,
    normalize: bool | None,
) -> tuple[list[TimeCourse], list[Note]]:
    """One course, or two under distinct names with the same genes and unit."""
    if second is None:
        courses = with_matching_ids([as_course(first, scale=scale)], ids, min_shared)
        return [normalized(courses[0])] if normalize else courses, []
    names = [getattr(course, "name", None) for course in (first, second)]
    if names[0] == names[1] or not all(isinstance(name, str) for name in names):
        names = ["a", "b"]
    given = list(
        named_courses(dict(zip(map(str, names), (first, second), strict=True)), scale, 2).values()
    )
    given = with_matching_ids(given, ids, min_shared)
    courses = common_genes(list(map(normalized, given)) if normalize else given)
    lost = sum(len(course.genes) for course in given) - 2 * len(courses[0].genes)
    text = f"left out {lost:,} genes that only one condition has"
    return courses, [Note(text, "left_out", count=lost, reason="not measured")] if lost else []


def course_notes(courses: list[TimeCourse]) -> list[Note]:
    """What was done to the data, but for the averaging of replicates, which no test does."""
    return [
        note.about(course.name) if course.name else note
        for course in courses
        for note in course.notes
        if note.code != "replicates"
    ]


def gene_table(
    course: TimeCourse, fit: ModelFit, columns: Mapping[str, Any], notes: list[Note]
) -> pd.DataFrame:
    """Strongest first, and the genes that cannot be tested last."""
    tests = {
        "statistic": fit.statistic,
        "pvalue": fit.pvalue,
        "qvalue": false_discovery_rates(fit.pvalue),
    }
    table = pd.DataFrame({**columns, **tests}, pd.Index(course.genes, name="gene"))
    table = table.take(np.lexsort((-fit.statistic, fit.pvalue)))
    table.attrs = {"notes": [*notes, *fit.notes], "unit": course.unit}
    return table


def check_fdr(fdr: float) -> None:
    if not (isinstance(fdr, int | float) and 0 < fdr <= 1):
        raise ValueError(f"fdr must be above 0 and at most 1, not {fdr!r}")


def with_selection(table: pd.DataFrame, fdr: float) -> pd.DataFrame:
    check_fdr(fdr)
    return table.assign(selected=table["qvalue"] < fdr)
