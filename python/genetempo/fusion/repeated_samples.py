"""Samples that several experiments list, such as one baseline. They would agree with themselves."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from genetempo.data.summaries import thinned
from genetempo.results.notes import Note

if TYPE_CHECKING:
    from genetempo._typing import Floats, Indices, Mask
    from genetempo.data.course import TimeCourse

FEWEST_TIMES = 3
_COMPARED_GENES = 1000
# Fewer could be equal by chance, or be the zeros of a reference time.
_FEWEST_DISTINCT = 5
# Two baselines are one sample if they differ by under this share of the least step.
_ROUNDING = 0.35
# In ratios, a baseline's noise is over half of the variance of a quiet gene's mean rise. Unless it
# is shared, it is also half of that of each later difference between two experiments.
_SHARED_RISE, _OWN_NOISE, _SURE = 0.5, 0.25, 3


def _spread(values: Floats) -> Floats:
    return np.asarray(np.median(np.abs(values - np.median(values, axis=0)), axis=0))


def _correlation(first: Floats, second: Floats) -> float:
    """By signs, which a few large responses cannot sway."""
    signs = np.sign(first - np.median(first)) * np.sign(second - np.median(second))
    return float(np.sin(signs.mean() * np.pi / 2))


@dataclass(frozen=True)
class _Start:
    """A course's logs about its baseline: time 0, or else the first."""

    time: float
    baseline: Floats
    later_times: Floats
    rises: Floats
    """Genes x `later_times`."""
    are_ratios: bool

    @classmethod
    def of(cls, course: TimeCourse, logs: Floats) -> _Start:
        at = int(np.argmax(course.times == 0))
        rises = np.delete(logs - logs[:, [at]], at, axis=1)
        are_ratios = course.scale == "log_ratio" or len(np.unique(logs[:, at])) < _FEWEST_DISTINCT
        return cls(course.times[at], logs[:, at], np.delete(course.times, at), rises, are_ratios)

    @cached_property
    def least_step(self) -> float:
        return float(_spread(np.diff(self.rises, prepend=0)).min())

    @cached_property
    def sizes(self) -> Floats:
        return np.asarray(self.rises.std(axis=1))

    def is_shared_with(self, other: _Start) -> bool:
        if self.time != other.time:
            return False
        if not (self.are_ratios or other.are_ratios):
            step = min(self.least_step, other.least_step)
            return bool(_spread(self.baseline - other.baseline) < _ROUNDING * step)
        # Past time 0, only the sample that the ratios are to is a baseline.
        if self.time > 0 and np.ptp(self.baseline) and np.ptp(other.baseline):
            return False
        sizes = self.sizes * other.sizes
        first, second = (own.rises[sizes <= np.median(sizes)] for own in (self, other))
        # It is negative if one of them has yet to be flipped.
        alike = _correlation(first.mean(axis=1), second.mean(axis=1))
        if abs(alike) < max(_SHARED_RISE, _SURE / len(first) ** 0.5):
            return False
        _, ours, theirs = np.intersect1d(self.later_times, other.later_times, return_indices=True)
        apart = first[:, ours] - np.sign(alike) * second[:, theirs]
        return len(ours) < 2 or _correlation(apart[:, 0], apart[:, -1]) < _OWN_NOISE


@dataclass(frozen=True)
class Repeats:
    times: list[Mask]
    """Per experiment, the times with a sample that an earlier one has."""
    copies: list[tuple[int, int]]
    """Pairs of experiments whose second is mostly repeats. It has no `times`."""
    notes: list[Note]

    @classmethod
    def of(cls, courses: list[TimeCourse], rows: Indices, logs: list[Floats]) -> Repeats:
        """`rows` is experiments x genes, each gene's row in each course; `logs` has those genes."""
        genes = np.flatnonzero(np.isfinite(np.array([own[:, 0] for own in logs])).all(axis=0))
        genes = genes[thinned(len(genes), _COMPARED_GENES)]
        if len(genes) < _FEWEST_DISTINCT:
            return cls([np.zeros(len(course.times), bool) for course in courses], [], [])
        starts = [_Start.of(course, own[genes]) for course, own in zip(courses, logs, strict=True)]
        owners: dict[bytes, int] = {}
        found = cls([], [], [])
        for index, (course, start) in enumerate(zip(courses, starts, strict=True)):
            first = next((at for at in range(index) if start.is_shared_with(starts[at])), index)
            firsts = np.where(course.times == start.time, first, index)
            samples = np.nan_to_num(course.measurements[rows[index, genes]]).T
            for time, sample in zip(course._measured.columns, samples, strict=True):
                if len(np.unique(sample)) >= _FEWEST_DISTINCT:
                    firsts[time] = min(firsts[time], owners.setdefault(sample.tobytes(), index))
            is_repeat = firsts < index
            if (~is_repeat).sum() < max(FEWEST_TIMES, is_repeat.sum()):
                found.copies.extend((at, index) for at in np.unique(firsts[is_repeat]).tolist())
                is_repeat[:] = False
            elif is_repeat.any():
                found.notes.append(_note(course.times[is_repeat].tolist()).about(course.name))
            found.times.append(is_repeat)
        return found


def _note(times: list[float]) -> Note:
    listed = ", ".join(f"{time:g}" for time in times)
    text = (
        f"seems to repeat another experiment's sample at time {listed}, which the test leaves "
        "out; dependent=[] declares all independent"
    )
    return Note(text, "repeated_samples", times=times)
