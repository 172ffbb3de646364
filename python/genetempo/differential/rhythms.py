"""Which genes cycle, and which lose, gain or shift their rhythm between two conditions."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np

from genetempo.differential.shifts import check_shifts
from genetempo.differential.table import (
    GeneTests,
    check_fdr,
    course_notes,
    gene_table,
    matched,
    with_selection,
)
from genetempo.preprocess.experiments import MIN_SHARED, as_course
from genetempo.results.notes import Note
from genetempo.results.result import notes_of, recorded
from genetempo.stats.cosinor import drift_degree, rhythm_test, wave_columns, window
from genetempo.stats.fdr import FDR, false_discovery_rates
from genetempo.stats.period import find_period
from genetempo.stats.samples import Samples

if TYPE_CHECKING:
    from typing import Any

    import pandas as pd

    from genetempo._typing import ScaleChoice, Tables
    from genetempo.data.course import TimeCourse
    from genetempo.data.renaming import Ids
    from genetempo.preprocess.experiments import Course, Courses

_DRIFTS = ("a constant level", "a linear drift", "a quadratic drift", "a cubic drift")


@dataclass(frozen=True, eq=False, repr=False)
class Rhythms(GeneTests):
    """The genes that cycle in one course, or whose rhythms differ between two.

    Attributes:
        genes: The table of `rhythms`, and whether each gene is `selected`.
        courses: What was tested.
        model: What the cosine was fitted over, in words.
        fdr: The false discovery rate of the selection.
    """

    @property
    def period(self) -> float:
        return float(self.genes["period"].iloc[0])

    def tables(self) -> Tables:
        return self._with_terms({"rhythms": self.genes})


def estimate_period(course: Course) -> float:
    """The period at which the most variable genes peak in turn, whatever their drift.

    It is sought from three sampling steps up to the course's length. A course that shows no cycle
    is a `ValueError`.

    Returns:
        The period, in the course's unit.

    Example:
        >>> times = np.arange(0, 48, 2)
        >>> waves = np.cos(2 * np.pi * (times - np.arange(20)[:, None]) / 24)
        >>> round(gt.estimate_period(gt.TimeCourse(waves + times / 4, times)))
        24
    """
    return find_period(as_course(course))[0]


def _period(courses: list[TimeCourse], given: float | None) -> tuple[float, list[Note]]:
    if given is not None:
        if not (isinstance(given, Real) and 0 < given < np.inf):
            raise ValueError(f"period must be a number above 0, not {given!r}")
        span = min(window(course.times) if len(course.times) > 1 else np.inf for course in courses)
        if given > 2 * span:
            raise ValueError(
                f"the samples cover {span:g}, under half of the period, {given:g}; is that in "
                "the unit of the times?"
            )
        # The phases of uneven times tell shorter periods apart.
        step = max(np.diff(c.times).min(initial=np.inf if len(c.times) > 1 else 0) for c in courses)
        if given < 2 * step:
            raise ValueError(
                f"samples {step:g} apart cannot show a period of {given:g}; is that in the "
                "unit of the times?"
            )
        return float(given), []
    try:
        period, note = find_period(courses[0])
    except ValueError:
        # One of two conditions may have lost its rhythms.
        if len(courses) == 1:
            raise
        period, note = find_period(courses[1])
    return period, [note]


def _compare(
    courses: list[TimeCourse], period: float, fdr: float, notes: list[Note]
) -> pd.DataFrame:
    columns: dict[str, Any] = {"period": period}
    for side, course in zip("ab", courses, strict=True):
        fit = rhythm_test(Samples.of([course]), period)
        own = wave_columns(fit, period) | {
            "pvalue": fit.pvalue,
            "qvalue": false_discovery_rates(fit.pvalue),
        }
        columns |= {f"{name}_{side}": values for name, values in own.items()}
    shift = (columns["peak_time_b"] - columns["peak_time_a"] + period / 2) % period - period / 2
    table = gene_table(
        courses[0], rhythm_test(Samples.of(courses), period), columns | {"shift": shift}, notes
    )

    in_a, in_b, differs = (table[name] < fdr for name in ("qvalue_a", "qvalue_b", "qvalue"))
    a, b = (np.nan_to_num(table[f"amplitude_{side}"]) for side in "ab")
    # The difference of two waves has a part along them, from their sizes, and a part across.
    is_turned = 4 * a * b * np.sin(np.pi * table["shift"] / period) ** 2 > (a - b) ** 2
    verdicts = {
        "untested": table["pvalue"].isna(),
        "arrhythmic": ~in_a & ~in_b,
        "kept": ~differs & in_a & in_b,
        "unclear": ~differs,
        "lost": ~in_b,
        "gained": ~in_a,
        "shifted": is_turned,
        "weaker": b < a,
    }
    table.insert(0, "change", np.select(list(verdicts.values()), list(verdicts), "stronger"))
    return table


def _test(
    courses: list[TimeCourse],
    notes: list[Note],
    given: float | None,
    fdr: float,
    normalize: bool | None,
) -> pd.DataFrame:
    period, found = _period(courses, given)
    notes = course_notes(courses) + notes + found
    check_fdr(fdr)
    if min(window(course.times) for course in courses) < 1.5 * period:
        text = "the samples cover about one cycle, in which a steady drift passes for a rhythm"
        is_one_series = not all(course._measured.are_replicated for course in courses)
        notes.append(Note(text, "single_cycle", "warning" if is_one_series else "info"))
    if len(courses) == 2:
        table = _compare(courses, period, fdr, notes)
    else:
        fit = rhythm_test(Samples.of(courses), period)
        wave = wave_columns(fit, period)
        score = wave["amplitude"] * (1 - fit.pvalue)
        table = gene_table(courses[0], fit, {"period": period, **wave, "score": score}, notes)
    if normalize is None:
        check_shifts(courses, table)
    return table


def _conditions(course: Any, scale: ScaleChoice) -> tuple[Course, Course | None]:
    if not isinstance(course, list | tuple | dict):
        return course, None
    if isinstance(course, dict):
        course = [as_course(own, str(name), scale) for name, own in course.items()]
    if len(course) not in (1, 2):
        raise ValueError(f"rhythms are tested in one condition or between two, not {len(course)}")
    return course[0], course[1] if len(course) == 2 else None


@recorded
def rhythms(
    course: Course | Courses,
    period: float | None = None,
    *,
    fdr: float = FDR,
    ids: Ids | None = None,
    min_shared: float = MIN_SHARED,
    scale: ScaleChoice = "auto",
    normalize: bool | None = None,
) -> pd.DataFrame:
    """Tests whether each gene cycles, by a moderated F test of a cosine over a drifting level.

    Args:
        course: One course; or a list or mapping of two, to compare the second with the first.
        period: In the unit of the times; by default that of `estimate_period`.
        fdr: The level at which two conditions' `change` is judged.
        ids: Translates the gene ids first, as `TimeCourse.rename` does.
        min_shared: The share of the smaller course's genes that the other must have.
        scale: "log_ratio", "log", "linear" or "counts"; by default each course's own.
        normalize: Whether to take out each sample's median shift. By default the values are used
            as given, and refused if nearly all genes move together. Counts have their depths.

    Returns:
        A row per gene, strongest first: `period`, `amplitude` (half of peak to trough, in log2),
        `peak_time` with its 95% interval, `score` (the amplitude times 1 - p, which ranks
        large rhythms before faint ones), `statistic`, `pvalue` and `qvalue`. Of two conditions,
        each one's columns end in `_a` or `_b`, the test is of their difference, `shift` is how much
        later the second peaks, and `change` is "lost", "gained", "shifted", "weaker", "stronger",
        "kept", "unclear", "arrhythmic" or "untested".

    Example:
        >>> simulation = gt.simulate.cell_cycle(1, 500)
        >>> gt.rhythms(simulation.courses[0]).index[0] in simulation.regulated
        True
    """
    return _test(
        *matched(*_conditions(course, scale), ids, min_shared, scale, normalize),
        period,
        fdr,
        normalize,
    )


@recorded
def find_rhythms(
    course: Course | Courses,
    period: float | None = None,
    *,
    fdr: float = FDR,
    ids: Ids | None = None,
    min_shared: float = MIN_SHARED,
    scale: ScaleChoice = "auto",
    normalize: bool | None = None,
) -> Rhythms:
    """`rhythms`, as a result that has a report.

    Returns:
        `Rhythms`.

    Example:
        >>> len(gt.find_rhythms(gt.simulate.cell_cycle(1, 500).courses[0]).selected) > 10
        True
    """
    courses, notes = matched(*_conditions(course, scale), ids, min_shared, scale, normalize)
    table = _test(courses, notes, period, fdr, normalize)
    model = _DRIFTS[drift_degree(courses[0].times, table["period"].iloc[0])]
    return Rhythms(with_selection(table, fdr), courses, model, fdr, notes=notes_of(table))
