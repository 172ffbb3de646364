"""The period of each experiment, given or estimated."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from genetempo.data.frames import is_counted, row_ids
from genetempo.data.summaries import zscore
from genetempo.preprocess.experiments import as_course
from genetempo.preprocess.interpolation import interpolate
from genetempo.stats.harmonics import waves

if TYPE_CHECKING:
    from collections.abc import Sequence

    import pandas as pd

    from genetempo.data.course import TimeCourse

Periods: TypeAlias = (
    "float | Literal['auto'] | Sequence[float] | Mapping[str, float | Literal['auto']]"
)

_WITNESSES = 1000
_CANDIDATES = 200


def estimate_period(course: TimeCourse | pd.DataFrame) -> float:
    """The period whose sine and cosine explain the most variable genes best.

    It is sought from three sampling steps up to the course's length.

    Returns:
        The period, in the course's unit.

    Example:
        >>> times = np.arange(0, 48, 2)
        >>> waves = np.cos(2 * np.pi * (times - np.arange(20)[:, None]) / 24)
        >>> round(gt.estimate_period(gt.TimeCourse(waves, times)))
        24
    """
    course = as_course(course).logged()
    times, values = (
        course.times,
        course.values[2 * np.isnan(course.values).sum(axis=1) <= len(course.times)],
    )
    if len(times) < 6 or not len(values):
        raise ValueError(f"{course.name or 'the course'} needs 6 observed times for a period")
    values = interpolate(values, times)
    scores = np.nan_to_num(zscore(values[np.argsort(-values.var(axis=1))[:_WITNESSES]]))
    step = np.median(np.diff(times))
    candidates = np.geomspace(3 * step, np.ptp(times) + step, _CANDIDATES)
    # The constant comes first, so the other two columns of Q span the centred waves.
    bases = np.linalg.qr(np.array([waves(times, period)[:, ::-1] for period in candidates]))[0]
    explained = ((scores @ bases[..., 1:]) ** 2).sum(axis=2)
    # A high power lets the genes that fit closely outvote the many that merely drift.
    return float(candidates[np.argmax((explained**4).sum(axis=1))])


def resolve_periods(periods: Periods, courses: list[TimeCourse]) -> list[float]:
    """One per course, in their unit. A mapping may leave some out, and those are estimated."""
    names = [str(course.name) for course in courses]
    given: list[object]
    by_name: Any = periods
    if hasattr(by_name, "items") and not is_counted(row_ids(by_name)):
        periods = {str(name): period for name, period in by_name.items()}
        if unknown := [name for name in periods if name not in names]:
            raise ValueError(
                f"periods names {unknown[0]!r}; the experiments are {', '.join(names)}"
            )
        given = [periods.get(name, "auto") for name in names]
    else:
        given = [periods] * len(names) if isinstance(periods, str | Real) else list(periods)  # type: ignore[arg-type]
    if len(given) != len(names):
        raise ValueError(f"there are {len(given)} periods for {len(names)} experiments")
    resolved = []
    for period, course in zip(given, courses, strict=True):
        if period == "auto":
            resolved.append(estimate_period(course))
        elif isinstance(period, Real) and 0 < float(period) < np.inf:
            resolved.append(float(period))
        else:
            raise ValueError(
                f"the period of {course.name} must be 'auto' or a bare number above 0, not "
                f"{period!r}"
            )
    return resolved
