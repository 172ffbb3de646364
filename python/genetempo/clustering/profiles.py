"""The rows to cluster: one table or course, or several conditions side by side."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from genetempo.data.course import TimeCourse
from genetempo.data.foreign import as_table
from genetempo.data.frames import is_course_frame
from genetempo.data.summaries import column_means, group_means, zscore
from genetempo.preprocess.experiments import (
    MIN_SHARED,
    as_course,
    common_genes,
    named_courses,
    with_matching_ids,
)
from genetempo.preprocess.rows import Rows

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from genetempo._typing import Floats, Indices, ScaleChoice

_MOST_CONDITIONS = 50
# Of several peaks about as high, as in a cycle, the first counts.
_HIGH_ENOUGH = 0.75


def courses_in(X: Any, scale: ScaleChoice) -> list[TimeCourse]:
    """The course that X is, or those that it holds on their common genes; or none."""
    if isinstance(X, TimeCourse) or is_course_frame(as_table(X)):
        return [as_course(X, scale=scale)]
    if not (
        isinstance(X, Mapping)
        or (isinstance(X, list | tuple) and X and isinstance(X[0], TimeCourse | pd.DataFrame))
    ):
        return []
    if len(X) == 1:
        return [as_course(next(iter(X.values() if isinstance(X, Mapping) else X)), scale=scale)]
    return common_genes(
        with_matching_ids(
            list(named_courses(X, scale, _MOST_CONDITIONS).values()), None, MIN_SHARED
        )
    )


def rows_of(X: Any, times: ArrayLike | None, scale: ScaleChoice) -> Rows:
    """Several conditions are each centred, so that a constant offset makes no cluster."""
    courses = courses_in(X, scale) if isinstance(X, Mapping | list | tuple) else []
    if len(courses) < 2:
        return Rows.of(courses[0] if courses else X, times, scale)
    logged = [course.logged() for course in courses]
    values = np.hstack(
        [own.values - column_means(own.values, np.zeros(len(own.times), int)) for own in logged]
    )
    columns = pd.MultiIndex.from_tuples(
        [(own.name, time) for own in logged for time in own.times.tolist()],
        names=["condition", "time"],
    )
    notes = [note.about(own.name) for own in logged for note in own.notes]
    return Rows(values, pd.Index(logged[0].genes, name="gene"), columns, notes, logged[0].unit)


def conditions_of(columns: pd.Index) -> dict[str, tuple[Indices, Floats]]:
    """Each condition's columns and times. A single course is named "", and a plain table has
    none."""
    if "time" not in columns.names:
        return {}
    times = columns.get_level_values("time").to_numpy(float)
    names = columns.get_level_values(0) if columns.nlevels > 1 else pd.Index([""] * len(columns))
    return {name: (np.flatnonzero(names == name), times[names == name]) for name in names.unique()}


def peak_times(values: Floats, columns: pd.Index, labels: Indices) -> Floats:
    """Of each cluster's mean profile, in the first condition."""
    own, times = next(iter(conditions_of(columns).values()))
    means = np.nan_to_num(group_means(zscore(values), labels)[:, own])
    heights = (means - means.min(axis=1, keepdims=True)) / np.ptp(
        means, axis=1, keepdims=True
    ).clip(1e-12)
    padded = np.pad(heights, ((0, 0), (1, 1)))
    is_peak = (heights >= _HIGH_ENOUGH) & (heights >= padded[:, :-2]) & (heights >= padded[:, 2:])
    # A course may begin after the peak, so one that it shows whole is preferred.
    is_peak[:, 0] &= ~is_peak[:, 1:-1].any(axis=1)
    return np.asarray(times[is_peak.argmax(axis=1)])
