"""Brings experiments to complete, logged matrices over the same genes."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from genetempo.data.gene_ids import ABSENT, all_genes
from genetempo.data.scale import count_reliability
from genetempo.data.summaries import zscore
from genetempo.fusion.repeated_samples import FEWEST_TIMES, Repeats
from genetempo.preprocess.experiments import no_common_genes
from genetempo.preprocess.filtering import is_flat, is_mostly_missing
from genetempo.preprocess.imputation import fill
from genetempo.results.notes import Note

if TYPE_CHECKING:
    from genetempo._typing import Floats, Indices
    from genetempo.data.course import TimeCourse

_FAULTS = np.array(["", "not measured", "more than half missing", "flat"])


@dataclass(frozen=True)
class Prepared:
    genes: tuple[str, ...]
    """Those that any experiment can use."""
    values: list[Floats]
    """Per experiment, a complete row for each gene, or a row of NaN."""
    times: list[Floats]
    reliabilities: list[Floats]
    """Per experiment and gene, the root of the share of its variance that replicates bear out."""
    shrinkage: list[Floats]
    """Per experiment and gene, what tempers low counts in the regulation test."""
    tested: Indices
    """The genes that enough experiments can use."""
    imputed: list[int]
    dropped: pd.DataFrame
    """A row for each gene that is not tested: an `experiment` that lacks it, and the `reason`."""
    repeats: Repeats
    notes: list[Note]

    def without_repeats(self) -> Prepared:
        """Each sample only in the first experiment that lists it."""
        pairs = list(zip(self.values, self.times, self.repeats.times, strict=True))
        return replace(
            self,
            values=[values[:, ~drop] if drop.any() else values for values, _, drop in pairs],
            times=[times[~drop] for _, times, drop in pairs],
        )

    def score(self, experiment: int, rows: Indices | slice) -> Floats:
        """The z-scores of these among the tested genes; 0 where the experiment lacks one."""
        return np.nan_to_num(zscore(self.values[experiment][self.tested[rows]]), copy=False)

    def scores(self, rows: Indices) -> list[Floats]:
        return [self.score(experiment, rows) for experiment in range(len(self.values))]

    def of_genes(self, rows: Indices) -> list[Floats]:
        """The values of these among the tested genes."""
        return [matrix[self.tested[rows]] for matrix in self.values]


def _without_empty_times(course: TimeCourse) -> TimeCourse:
    empty = np.isnan(course.values).all(axis=0)
    if (~empty).sum() < FEWEST_TIMES:
        raise ValueError(
            f"{course.name} has values at {(~empty).sum()} times; fusing needs {FEWEST_TIMES}. "
            "Leave it out"
        )
    steps = np.diff(course.times)
    if steps.min() < 1e-7 * steps.sum():
        close = course.times[steps.argmin() :][:2]
        raise ValueError(
            f"{course.name}: the times {close[0]:.12g} and {close[1]:.12g} are all but equal; "
            "give replicates one time"
        )
    if not empty.any():
        return course
    text = "dropped the empty times " + ", ".join(f"{time:g}" for time in course.times[empty])
    note = Note(text, "times_dropped", times=course.times[empty].tolist())
    kept = course.take_samples(~np.isnan(course.values[:, course._measured.columns]).all(axis=0))
    return replace(kept, notes=(*course.notes, note))


def _faults(course: TimeCourse) -> Indices:
    """Per gene, its position in `_FAULTS`. Judged before normalising, which unflattens counts."""
    return np.select([is_mostly_missing(course.values), is_flat(course.values)], [2, 3])


def _reliability(logged: TimeCourse) -> Floats:
    if not logged._measured.are_replicated:
        return np.ones(len(logged.genes))
    between = np.nan_to_num(
        zscore(logged.measurements, of=logged._measured.by_sample(logged.values))
    )
    return np.asarray(np.sqrt((between**2).mean(axis=1)))


def prepare(
    courses: list[TimeCourse], fewest: int, imputation: str, threads: int | None
) -> Prepared:
    """A gene is tested if at least `fewest` experiments can use it."""
    courses = [_without_empty_times(course) for course in courses]
    genes, rows = all_genes([course.gene_index for course in courses])
    if ((rows != ABSENT).sum(axis=0) < fewest).all():
        raise no_common_genes(courses)
    own_faults = [_faults(course) for course in courses]
    faults = np.array(
        [np.where(at == ABSENT, 1, own[at]) for own, at in zip(own_faults, rows, strict=True)]
    )
    uses = (faults == 0).sum(axis=0)

    lost = np.flatnonzero(uses < fewest)
    # That a gene was never measured is the plainest reason, so it is given first.
    blamed = np.where(faults[:, lost] == 0, len(_FAULTS), faults[:, lost]).argmin(axis=0)
    names = np.array([course.name for course in courses])
    columns = {"experiment": names[blamed], "reason": _FAULTS[faults[blamed, lost]]}
    dropped = pd.DataFrame(columns, pd.Index([genes[gene] for gene in lost.tolist()], name="gene"))
    if len(lost) == len(genes):
        counts = Counter(dropped["reason"] + " in " + dropped["experiment"])
        why = "; ".join(f"{count} {reason}" for reason, count in counts.items())
        raise ValueError(f"no gene is usable in {fewest} experiments: {why}")

    kept = np.flatnonzero(uses)
    matrices, reliabilities, shrinkage, imputed, notes = [], [], [], [], []
    for course, own, at in zip(courses, own_faults, rows[:, kept], strict=True):
        logged = course.logged()
        values = np.where(own[:, None] == 0, logged.values, np.nan)
        imputed.append(int(np.isnan(values).sum() - np.count_nonzero(own) * len(course.times)))
        matrix = fill(values, course.times, imputation, threads)
        depths = course.count_depths
        shrinkage.append(
            np.ones(len(at)) if depths is None else count_reliability(course.values, depths)[at]
        )
        reliabilities.append(_reliability(logged)[at])
        matrix = matrix[at]
        matrix[at == ABSENT] = np.nan
        matrices.append(matrix)
        notes += [note.about(course.name) for note in logged.notes]
    for reason, count in dropped["reason"].value_counts().items():
        text = f"left out {count} genes: {reason} in some experiment"
        notes.append(Note(text, "left_out", count=count, reason=reason))
    return Prepared(
        genes=tuple(compress(genes, uses.tolist())),
        values=matrices,
        times=[course.times for course in courses],
        reliabilities=reliabilities,
        shrinkage=shrinkage,
        tested=np.flatnonzero(uses[kept] >= fewest),
        imputed=imputed,
        dropped=dropped,
        repeats=Repeats.of(courses, rows[:, kept], matrices),
        notes=notes,
    )
