"""Finds the responding genes, and when each responds."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from genetempo.data.summaries import thinned
from genetempo.preprocess.interpolation import resample
from genetempo.results.notes import Note

if TYPE_CHECKING:
    from collections.abc import Sequence

    from genetempo._typing import Floats, Indices
    from genetempo.data.course import TimeCourse

FEWEST_GENES = 6
"""Fewer say more of themselves than of the condition."""
FEWEST_TIMES = 3
PEAK = 3
"""Every profile is scaled to this height, so that amplitude cannot pass for timing."""


class TooFewGenesError(ValueError):
    def __init__(self, count: int, what: str, among: int | None = None) -> None:
        counted = count if among is None else f"{count} of {among}"
        super().__init__(
            f"too few responding genes: {counted} {what}, and {FEWEST_GENES} are needed. "
            "Lower the threshold, or give more genes"
        )
        self.count = count


def as_log_ratios(course: TimeCourse) -> TimeCourse:
    """Counts and intensities become log2 ratios to their first time; log ratios stay."""
    logged = course.logged()
    if logged.scale == "log_ratio":
        return logged
    first = int(np.argmax(~np.isnan(logged.values).all(axis=0)))
    time = logged.times[first]
    note = Note(f"made log ratios by subtracting time {time:g}", "ratios", time=time)
    ratios = logged.measurements - logged.values[:, [first]]
    return logged.with_measurements(ratios, "log_ratio", [note])


def _origin(course: TimeCourse) -> float:
    """The time that the ratios are to: 0, or a later first time at which all of them are 0."""
    first = int(np.argmax(~np.isnan(course.values).all(axis=0)))
    return 0 if np.nan_to_num(course.values[:, first]).any() else max(course.times[first], 0)


def from_one_origin(courses: Sequence[TimeCourse]) -> tuple[list[TimeCourse], list[Note]]:
    """Log ratios to one time, and a note if they were not: a later origin would look like a lag."""
    origins = [_origin(course) for course in courses]
    if np.allclose(origins, origin := max(origins)):
        return list(courses), []
    origin, moved = max(origin, shared_times(courses)[0]), []
    for course in courses:
        times = np.r_[origin, course.times[course.times > origin * (1 + 1e-9)]]
        values = resample(course.values, course.times, times)
        moved.append(replace(course, values=values - values[:, :1], times=times))
    names = " and ".join(str(course.name) for course in courses)
    text = f"{names}: compared as ratios to time {origin:g}, the first that all cover"
    return moved, [Note(text, "common_origin", time=origin)]


def shared_times(courses: Sequence[TimeCourse]) -> Floats:
    """Every course's times within the range that all cover."""
    start, end = max(c.times[0] for c in courses), min(c.times[-1] for c in courses)
    times = np.unique(np.concatenate([course.times for course in courses]))
    # Converting units leaves equal times a rounding error apart.
    times = times[np.r_[True, np.diff(times) > 1e-9 * np.ptp(times)]]
    slack = 1e-9 * np.ptp(times)
    times = times[(times >= start - slack) & (times <= end + slack)]
    if len(times) < FEWEST_TIMES:
        ranges = ", ".join(f"{c.name} covers {c.times[0]:g} to {c.times[-1]:g}" for c in courses)
        problem = "do not overlap" if end <= start else f"overlap at under {FEWEST_TIMES} times"
        raise ValueError(
            f"the time ranges {problem}: {ranges}. If bare times are in another unit than the "
            "rest, state it (unit=)"
        )
    return np.asarray(times)


@dataclass(frozen=True)
class Responses:
    """The genes that respond in one direction under all of some conditions."""

    rows: Indices
    directions: Floats
    """1 for an induced gene and -1 for a repressed one."""
    times: Floats
    peaks: Floats
    """Conditions x genes, in the response's direction."""
    profiles: Floats
    """Conditions x genes x times, made to rise and scaled to `PEAK`."""

    def sequences(self) -> tuple[Floats, Indices]:
        """As an HMM takes them."""
        conditions, genes, times = self.profiles.shape
        # Nothing rises above the peak, and an outlier must not fall much further below.
        return self.profiles.reshape(conditions, -1).T.clip(-PEAK), np.full(genes, times)

    @classmethod
    def of_cycles(cls, courses: Sequence[TimeCourse], rows: Indices, times: Floats) -> Responses:
        """Each profile runs from 0 at its trough to `PEAK`."""
        values = np.array(
            [resample(course.values[rows], course.times, times) for course in courses]
        )
        values -= np.fmin.reduce(values, axis=2, keepdims=True)
        peaks = np.fmax.reduce(values, axis=2).clip(1e-9)
        return cls(rows, np.ones(len(rows)), times, peaks, values * (PEAK / peaks)[..., None])

    def thinned(self, most: int) -> Responses:
        """For the HMM alone, whose few parameters need no more genes."""
        return replace(self, profiles=self.profiles[:, thinned(len(self.rows), most)])

    def scales(self) -> Floats:
        """Conditions x genes: what makes a log ratio rise to `PEAK`."""
        return np.asarray(PEAK * self.directions / self.peaks)

    def medians(self, names: list[str]) -> pd.DataFrame:
        times = pd.Index(self.times, name="time")
        return pd.DataFrame(
            {
                name: pd.DataFrame(own, columns=times).median()
                for name, own in zip(names, self.profiles, strict=True)
            }
        )

    def form(self) -> str:
        """A pulse if, under either condition, the usual gene ends below half of its peak."""
        ends = pd.DataFrame(self.profiles.reshape(-1, len(self.times))).ffill(axis=1).iloc[:, -1]
        usual = np.median(ends.to_numpy().reshape(len(self.profiles), -1), axis=1)
        return "pulse" if usual.min() < PEAK / 2 else "sustained"


def find_responses(courses: Sequence[TimeCourse], threshold: float) -> Responses:
    """`courses` are log ratios of the same genes."""
    times = shared_times(courses)
    values = np.array([resample(course.values, course.times, times) for course in courses])
    # A point counts only where every condition has it, so a gap cannot favour one.
    values[:, np.isnan(values).any(axis=0)] = np.nan
    rises, falls = np.fmax.reduce(values, axis=2), -np.fmin.reduce(values, axis=2)
    directions = np.where(rises.min(axis=0) >= falls.min(axis=0), 1.0, -1.0)
    peaks = np.where(directions > 0, rises, falls)
    is_observed = 2 * np.isnan(values[0]).sum(axis=1) <= len(times)
    rows = np.flatnonzero((peaks >= threshold).all(axis=0) & is_observed)
    if len(rows) < FEWEST_GENES:
        names = " and ".join(str(course.name) for course in courses)
        what = f"move by {threshold:g} or more in the same direction under {names}"
        raise TooFewGenesError(len(rows), what, len(directions))
    directions, peaks = directions[rows], peaks[:, rows]
    return Responses(
        rows, directions, times, peaks, values[:, rows] * (PEAK * directions / peaks)[..., None]
    )


def half_rise_times(course: TimeCourse, responses: Responses, condition: int) -> Floats:
    """When each gene first gets halfway to its peak, on the course's own times."""
    # A log ratio is 0 at time 0, whether or not that was measured.
    origin = [0.0] * bool(course.times[0] > 0)
    times = np.r_[origin, course.times]
    rising = (
        course.values[responses.rows] * (responses.directions / responses.peaks[condition])[:, None]
    )
    rising = resample(np.c_[np.zeros((len(rising), len(origin))), rising], times, times)
    genes, after = np.arange(len(rising)), (rising >= 0.5).argmax(axis=1)
    before = np.maximum(after - 1, 0)
    low, high = rising[genes, before], rising[genes, after]
    share = np.divide(high - 0.5, high - low, out=np.zeros(len(genes)), where=low < 0.5)
    crossing: Floats = times[after] - share * (times[after] - times[before])
    return crossing
