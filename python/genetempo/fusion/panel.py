"""Which experiments count: those that share their samples count once, and strangers not at all."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from genetempo.data.gene_ids import as_gene_list
from genetempo.distances.pairwise import pdist
from genetempo.exceptions import NothingToFuseError
from genetempo.fusion.shared_noise import SharedNoise, dye_swaps
from genetempo.results.notes import Note
from genetempo.stats.alignability import alignment_pvalue

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from genetempo._typing import Floats, Indices
    from genetempo.fusion.preparation import Prepared

ALPHA = 0.05
_MOST_SHUFFLES = 999


def _square(scores: list[Floats], threads: int | None, **options: object) -> Floats:
    """The DTW distances between the experiments."""
    distances = np.zeros((len(scores),) * 2)
    between = pdist(scores, "dtw", normalize=True, threads=threads, **options)  # type: ignore[arg-type]
    distances[np.triu_indices(len(scores), 1)] = between
    return np.asarray(distances + distances.T)


def _most_informative(scores: list[Floats], threads: int | None) -> int:
    """The experiment with most times, each counted by how much of it the others share."""
    similarity = 1 - np.nan_to_num(
        _square(scores, threads, cost="cosine", steps="symmetric2"), nan=1
    )
    shared = (similarity.sum(axis=1) - 1).clip(1e-9)
    return int(np.argmax((shared**2 * [own.shape[1] for own in scores]).round(9)))


def declared_groups(dependent: Iterable[Iterable[str]], names: list[str]) -> list[list[str]]:
    given = list(dependent)
    groups = [
        as_gene_list(group) for group in ([given] if given and isinstance(given[0], str) else given)
    ]
    if unknown := [name for group in groups for name in group if name not in names]:
        raise ValueError(f"dependent names {unknown[0]!r}; the experiments are {', '.join(names)}")
    return groups


def _joined(count: int, pairs: Iterable[Sequence[int]]) -> Indices:
    groups = np.arange(count)
    for a, b in pairs:
        groups[groups == groups[b]] = groups[a]
    return np.unique(groups, return_inverse=True)[1]


def _independent_groups(
    prepared: Prepared, names: list[str], declared: list[list[str]] | None, flipped: list[str]
) -> tuple[Indices, Floats, list[Note]]:
    """Also the correlations of the noise, which what is declared overrules."""
    if declared is None:
        noise = SharedNoise.of(prepared.values, prepared.times)
        shared, copies = noise.correlations, noise.copies + prepared.repeats.copies
        negated = [at for at, name in enumerate(names) if name in flipped]
        copies += dye_swaps(prepared.times, negated, len(prepared.genes))
        groups = _joined(len(names), copies + noise.jittering)
        if len(names) > 2 and not groups.any():
            # Where all jitter together, that is the response of genes with next to no noise.
            groups = _joined(len(names), copies)
    else:
        shared = np.eye(len(names))
        present = ([names.index(name) for name in group if name in names] for group in declared)
        groups = _joined(len(names), (pair for group in present for pair in pairwise(group)))
    notes = []
    if len(partly := np.flatnonzero((shared * (groups[:, None] != groups)).any(axis=1))):
        members = [names[index] for index in partly]
        text = (
            f"{' and '.join(members)} share part of their noise, which the test discounts; "
            "dependent=[] declares them independent"
        )
        notes.append(Note(text, "partly_dependent", experiments=members))
    for group in np.flatnonzero(np.bincount(groups) > 1):
        members = [names[index] for index in np.flatnonzero(groups == group)]
        why = (
            "share their noise, as the same samples do"
            if declared is None
            else "are not independent"
        )
        notes.append(
            Note(f"{' and '.join(members)} {why}, and count once", "dependent", experiments=members)
        )
    return groups, shared, notes


def _alignment_pvalues(scores: list[Floats], distances: Floats, groups: Indices) -> Floats:
    """Per experiment, the p-value of its alignment with any independent other (Bonferroni's)."""
    pvalues, known = np.ones(len(scores)), {}
    for index, nearest_first in enumerate(distances.argsort(axis=1, kind="stable").tolist()):
        others = [other for other in nearest_first if groups[other] != groups[index]]
        tests = min(len(others), int(ALPHA * (_MOST_SHUFFLES + 1) / 2))
        shuffles = min(int(4 * tests / ALPHA) + 119, _MOST_SHUFFLES)
        for other in others[:tests]:
            pair = frozenset([index, other])
            if pair not in known:
                known[pair] = alignment_pvalue(scores[index], scores[other], shuffles)
            pvalues[index] = min(pvalues[index], known[pair] * tests)
            if pvalues[index] <= ALPHA:
                break
    return pvalues


@dataclass(frozen=True)
class Panel:
    """How the experiments stand to each other."""

    names: list[str]
    anchors: list[Floats]
    """The z-scores of the most variable genes."""
    distances: Floats
    groups: Indices
    """A number for each experiment, the same for those that are not independent."""
    shared_noise: Floats
    """Its correlation between each two experiments."""
    reference: int
    notes: list[Note]

    @classmethod
    def of(
        cls,
        prepared: Prepared,
        rows: Indices,
        names: list[str],
        declared: list[list[str]] | None,
        flipped: list[str],
        reference: str | None,
        threads: int | None,
    ) -> Panel:
        anchors = prepared.scores(rows)
        groups, shared, notes = _independent_groups(prepared, names, declared, flipped)
        clock = _most_informative(anchors, threads) if reference is None else names.index(reference)
        return cls(names, anchors, _square(anchors, threads), groups, shared, clock, notes)

    def strangers(self, *, must_align: bool) -> tuple[list[str], list[Note]]:
        """The experiments that agree with no other. If that is all of them, an error or a
        warning."""
        if not self.groups.any():
            text = (
                f"{self.notes[-1]}, so no two can agree. If they are independent, give dependent=[]"
            )
        else:
            pvalues = _alignment_pvalues(self.anchors, self.distances, self.groups)
            aligned = np.isin(self.groups, self.groups[pvalues <= ALPHA])
            if len(set(self.groups[aligned])) > 1:
                return [
                    name for name, is_kept in zip(self.names, aligned, strict=True) if not is_kept
                ], []
            text = "the experiments align no better than shuffled ones"
        if must_align:
            raise NothingToFuseError(f"there is nothing to fuse: {text}")
        return [], [Note(text, "unaligned", "warning")]
