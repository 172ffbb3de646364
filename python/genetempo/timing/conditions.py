"""A condition: its course, the cultures that were followed in it, and the genes that respond."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from genetempo.data.course import TimeCourse
from genetempo.data.summaries import column_means
from genetempo.preprocess.experiments import (
    as_course,
    common_genes,
    in_one_unit,
    named_courses,
    with_matching_ids,
)
from genetempo.preprocess.interpolation import interpolate
from genetempo.stats.cosinor import rhythm_test
from genetempo.stats.fdr import FDR, false_discovery_rates
from genetempo.stats.profiles import profile_test
from genetempo.stats.samples import Samples
from genetempo.timing.responses import as_log_ratios

if TYPE_CHECKING:
    from genetempo._typing import Floats, Indices, Mask, ScaleChoice
    from genetempo.data.renaming import Renamer

MOST_CONDITIONS = 100
_PERIODIC_BELOW = 0.01
_FEWEST_QUIET_GENES = 100
_CLEARLY = 5


def _pooled(name: str, courses: list[TimeCourse]) -> TimeCourse:
    """Several courses as the replicates of one."""
    if len({course.scale for course in courses}) > 1:
        raise ValueError(f"the replicates of {name} are on different scales; state scale=")
    courses = common_genes(courses)
    measured = [course._measured for course in courses]
    labels = [f"{n}.{label}" for n, own in enumerate(measured, 1) for label in own.replicate_labels]
    values, times = (
        np.hstack([getattr(own, part) for own in measured]) for part in ("values", "times")
    )
    notes = [note for course in courses for note in course.notes if note.code != "replicates"]
    first = courses[0]
    return TimeCourse(
        values, times, first.genes, name, first.unit, first.scale, notes, replicates=labels
    )


def named_conditions(
    given: Any, renamer: Renamer | None, min_shared: float, scale: ScaleChoice
) -> list[TimeCourse]:
    """A list of courses under one name is that condition's replicates."""
    if not isinstance(given, Mapping) or not any(
        isinstance(own, list | tuple) for own in given.values()
    ):
        courses = list(named_courses(given, scale, MOST_CONDITIONS).values())
        return with_matching_ids(courses, renamer, min_shared)
    pooled = {}
    for name, own in given.items():
        parts = [
            as_course(part, str(name), scale)
            for part in (own if isinstance(own, list | tuple) else [own])
        ]
        if not parts:
            raise ValueError(f"the condition {name} has no course")
        parts = with_matching_ids(in_one_unit(parts), renamer, min_shared)
        pooled[name] = _pooled(str(name), parts) if len(parts) > 1 else parts[0]
    return with_matching_ids(
        list(named_courses(pooled, "auto", MOST_CONDITIONS).values()), None, min_shared
    )


def _cultures(course: TimeCourse) -> Indices:
    """Each sample's culture. Series that miss over a third of the times are dealt among the
    rest."""
    measured = course._measured
    labels = np.unique(measured.replicate_labels, return_inverse=True)[1]
    covered = np.bincount(np.unique(np.c_[labels, measured.columns], axis=0)[:, 0])
    if (3 * covered >= 2 * covered.max()).sum() < 2 or covered.max() < 3:
        labels = np.unique(
            replace(measured, replicates=None).replicate_labels, return_inverse=True
        )[1]
        covered = np.bincount(labels)
    whole = max(int(((3 * covered >= 2 * covered.max()) & (covered >= 3)).sum()), 1)
    return np.asarray(np.argsort(-covered, kind="stable").argsort()[labels] % whole)


def _without_array_offsets(logged: TimeCourse, threshold: float) -> TimeCourse:
    """What the quieter half of the genes share is an error of the array, unless it is a
    response."""
    complete = logged.measurements[~np.isnan(logged.measurements).any(axis=1)]
    if len(complete) < 2 * _FEWEST_QUIET_GENES:
        return logged
    centred = complete - complete.mean(axis=1, keepdims=True)
    sizes = (centred**2).sum(axis=1)
    quiet = centred[sizes <= np.median(sizes)]
    offsets = np.median(quiet, axis=0)
    # Where even those genes move, as in a table of rhythmic ones, their median wanders by itself.
    if offsets.var() < _CLEARLY**2 * (quiet - offsets).var() / len(quiet):
        return logged
    if np.ptp(column_means(offsets[None], logged._measured.columns)) > threshold:
        return logged
    # Ratios that are 0 at their first time must stay so.
    offsets -= 0 if complete[:, 0].any() else offsets[0]
    return logged.with_measurements(logged.measurements - offsets)


@dataclass(frozen=True)
class Condition:
    course: TimeCourse
    """Log ratios, or with a period logs, without the offsets of whole arrays."""
    cultures: Indices
    """Each sample's."""
    is_significant: Mask
    """Per gene, whether it passes the test of change or of rhythm, where one can be made."""

    @classmethod
    def of(cls, given: TimeCourse, threshold: float, period: float | None) -> Condition:
        empty = np.isnan(given.measurements).all(axis=0)
        given = given.take_samples(~empty) if empty.any() and not empty.all() else given
        logged, cultures = given.logged(), _cultures(given)
        logged = _without_array_offsets(logged, threshold)
        is_significant = np.ones(len(given.genes), bool)
        samples = (
            Samples.of([given if given.scale == "counts" else logged])
            if period or cultures.any()
            else None
        )
        if samples and period:
            is_significant = rhythm_test(samples, period).pvalue < _PERIODIC_BELOW
        elif samples:
            is_significant = false_discovery_rates(profile_test(samples).fit.pvalue) < FDR
        return cls(logged if period else as_log_ratios(logged), cultures, is_significant)

    def curves(self, genes: Indices) -> Floats:
        """Cultures x genes x times, without gaps."""
        course, columns = self.course, self.course._measured.columns
        means, values = interpolate(course.values[genes], course.times), course.measurements[genes]
        curves = []
        for culture in range(self.cultures.max() + 1):
            own = self.cultures == culture
            seen, groups = np.unique(columns[own], return_inverse=True)
            departures = np.full(means.shape, np.nan)
            departures[:, seen] = column_means(values[:, own], groups) - means[:, seen]
            curves.append(means + np.nan_to_num(interpolate(departures, course.times)))
        return np.array(curves)
