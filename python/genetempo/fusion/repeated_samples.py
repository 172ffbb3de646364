"""Samples that several experiments list, such as one baseline. They would agree with themselves."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from genetempo.data.gene_ids import ABSENT
from genetempo.data.summaries import thinned

if TYPE_CHECKING:
    from genetempo._typing import Floats, Indices, Mask
    from genetempo.data.course import TimeCourse

FEWEST_TIMES = 3
_COMPARED_GENES = 500
# Fewer could be equal by chance, or be the zeros of a reference time.
_FEWEST_DISTINCT = 5
# Two baselines are one sample if they differ by under this share of the first step.
_ROUNDING = 0.15
# In ratios, a shared baseline is over half of the variance of a quiet gene's mean.
_SHARED_MEAN, _SURE = 0.5, 3


def _spread(values: Floats) -> float:
    return float(np.median(np.abs(values - np.median(values))))


def _share_baseline(first: Floats, second: Floats, are_ratios: bool) -> bool:
    """For genes x times in logs, which may have been normalised or centred apart."""
    is_measured = ~np.isnan(first[:, 0] + second[:, 0])
    first, second = first[is_measured], second[is_measured]
    if len(first) < _FEWEST_DISTINCT:
        return False
    if not are_ratios:
        step = min(_spread(own[:, 1] - own[:, 0]) for own in (first, second))
        return _spread(first[:, 0] - second[:, 0]) < _ROUNDING * step
    sizes = first[:, 1:].std(axis=1) * second[:, 1:].std(axis=1)
    quiet = sizes <= np.median(sizes)
    rises = [(own[:, 1:].mean(axis=1) - own[:, 0])[quiet] for own in (first, second)]
    # By signs, which a few large responses cannot sway.
    alike = np.prod([np.sign(own - np.median(own)) for own in rises], axis=0).mean()
    return bool(np.sin(alike * np.pi / 2) > _SHARED_MEAN and alike * quiet.sum() ** 0.5 > _SURE)


@dataclass(frozen=True)
class Repeats:
    times: list[Mask]
    """Per experiment, the times with a sample that an earlier one has."""
    copies: list[tuple[int, int]]
    """Pairs of experiments whose second is mostly repeats. It has no `times`."""

    @classmethod
    def of(cls, courses: list[TimeCourse], rows: Indices, logs: list[Floats]) -> Repeats:
        """`rows` is experiments x genes, each gene's row in each course; `logs` has those genes."""
        genes = np.flatnonzero((rows != ABSENT).all(axis=0))
        genes = genes[thinned(len(genes), _COMPARED_GENES)]
        rows, logs = rows[:, genes], [own[genes] for own in logs]
        owners: dict[bytes, int] = {}
        times, copies = [], []
        for index, (course, own) in enumerate(zip(courses, rows, strict=True)):
            firsts = np.full(len(course.times), index)
            samples = np.nan_to_num(course.measurements[own]).T
            for time, sample in zip(course._measured.columns, samples, strict=True):
                if len(np.unique(sample)) >= _FEWEST_DISTINCT:
                    firsts[time] = min(firsts[time], owners.setdefault(sample.tobytes(), index))
            for at in (at for at in range(index) if courses[at].times[0] == course.times[0]):
                are_ratios = "log_ratio" in (course.scale, courses[at].scale)
                if _share_baseline(logs[at], logs[index], are_ratios):
                    firsts[0] = at
                    break
            is_repeat = firsts < index
            if (~is_repeat).sum() < max(FEWEST_TIMES, is_repeat.sum()):
                copies += [(first, index) for first in np.unique(firsts[is_repeat]).tolist()]
                is_repeat[:] = False
            times.append(is_repeat)
        return cls(times, copies)
