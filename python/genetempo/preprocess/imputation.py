"""`impute`: fills the gaps in a course."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from genetempo.data.scale import TAKEN_AS_GIVEN
from genetempo.kernels.imputation import by_donors, by_regression
from genetempo.preprocess.experiments import as_course
from genetempo.preprocess.interpolation import interpolate
from genetempo.results.notes import Note

if TYPE_CHECKING:
    import pandas as pd

    from genetempo._typing import Floats, Imputation
    from genetempo.data.course import TimeCourse

METHODS = {
    "regression": "regression on the other time points",
    "knn": "the nearest genes",
    "dtw": "DTWimpute",
    "linear": "linear interpolation",
}
_MOST_REGRESSED_TIMES = 2000


def check_imputation(method: str) -> None:
    if method not in METHODS:
        raise ValueError(f"unknown imputation {method!r}; choose from {', '.join(METHODS)}")


def filled_note(count: int, method: str) -> Note:
    text = f"filled {count} missing values by {METHODS[method]}"
    return Note(text, "imputed", cells=count, method=method)


def fill(logs: Floats, times: Floats, method: str, threads: int | None) -> Floats:
    """A gene with no value stays empty, and a time with none is interpolated."""
    observed = ~np.isnan(logs)
    genes = observed.any(axis=1)
    columns = observed.any(axis=0)
    if method == "linear" or observed.sum() == genes.sum() * columns.sum():
        return interpolate(logs, times)
    if method == "regression" and len(times) > _MOST_REGRESSED_TIMES:
        raise ValueError(
            f"regression takes up to {_MOST_REGRESSED_TIMES} times; use 'knn' or 'linear'"
        )
    # Choosing whole rows is several times as fast as choosing both ways.
    cells = genes if columns.all() else np.ix_(genes, columns)
    values = logs[cells]
    rough = interpolate(values, times[columns])
    filled = np.full(logs.shape, np.nan)
    if method == "regression":
        values = by_regression(values, rough)
    else:
        values = by_donors(values, rough, threads, warp=method == "dtw")
    filled[cells] = values
    return filled if columns.all() else interpolate(filled, times)


def impute(
    course: TimeCourse | pd.DataFrame,
    method: Imputation = "regression",
    *,
    threads: int | None = None,
) -> TimeCourse:
    """The course with its gaps filled. Observed values stay, and so does a gene that has none.

    Linear values and counts are estimated on a log scale and returned on their own.

    Args:
        course: A `TimeCourse`, or a DataFrame of genes x times.
        method: "regression" on the gene's other time points; "knn", the mean of the 20 nearest
            genes; "dtw", the two-pass DTWimpute of Tsiporkova and Boeva (2007); or "linear".
        threads: At most this many; the result does not depend on it.

    Returns:
        The course without gaps. A missing replicate gets the mean of its time.

    Example:
        >>> gt.impute(gt.TimeCourse([[-1, np.nan, 3]], [0, 5, 10]), "linear").values
        array([[-1.,  1.,  3.]])
    """
    check_imputation(method)
    course = as_course(course)
    measured = course._measured
    if course.scale in TAKEN_AS_GIVEN:
        estimates = measured.by_sample(fill(course.values, course.times, method, threads))
    else:
        scale = measured.log_scale()
        logs = fill(course.logged().values, course.times, method, threads)
        estimates = measured.by_sample(scale.undo(logs)) * scale.depths
    missing = np.isnan(course.measurements)
    count = int((missing & ~np.isnan(estimates)).sum())
    notes = [filled_note(count, method)] if count else []
    return course.with_measurements(np.where(missing, estimates, course.measurements), notes=notes)
