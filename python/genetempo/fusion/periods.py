"""The period of each experiment, given or estimated."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from genetempo.data.frames import is_counted, row_ids
from genetempo.stats.period import find_period

if TYPE_CHECKING:
    from collections.abc import Sequence

    from genetempo.data.course import TimeCourse

type Periods = float | Literal["auto"] | Sequence[float] | Mapping[str, float | Literal["auto"]]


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
            resolved.append(find_period(course)[0])
        elif isinstance(period, Real) and 0 < float(period) < np.inf:
            resolved.append(float(period))
        else:
            raise ValueError(
                f"the period of {course.name} must be 'auto' or a bare number above 0, not "
                f"{period!r}"
            )
    return resolved
