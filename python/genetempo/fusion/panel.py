"""Which experiments count: those that share their samples count once, and strangers not at all."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import TYPE_CHECKING

import numpy as np

from genetempo.data.gene_ids import as_gene_list
from genetempo.data.summaries import thinned
from genetempo.distances.pairwise import pdist
from genetempo.exceptions import NothingToFuseError
from genetempo.results.notes import Note
from genetempo.stats.alignability import alignment_pvalue

if TYPE_CHECKING:
    from collections.abc import Iterable

    from genetempo._typing import Floats, Indices
    from genetempo.fusion.preparation import Prepared

ALPHA = 0.05
_SAMPLED_GENES = 2000
# With enough times, third differences leave little of a profile but its noise, and a correlation
# means shared noise. With few, a response agrees in some shapes, and shared noise in every one.
_DENSE_TIMES = 10
_SHARED_IF_DENSE, _SHARED_IF_SPARSE = 0.1, 0.4
# Three or four times have so few shapes that a response can fill them all.
_NEAR_COPY = 0.7
_FEWEST_GENES = 100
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


def same_times(first: Floats, second: Floats) -> bool:
    return first.shape == second.shape and np.allclose(first, second)


def _weakest_correlation(first: Floats, second: Floats) -> float:
    """Over the genes, in the shape on which the two agree least."""
    cross, scatter = first.T @ second, first.T @ first + second.T @ second
    whitener = np.linalg.inv(np.linalg.cholesky(scatter + 1e-9 * np.eye(len(scatter))))
    return float(np.linalg.eigvalsh(whitener @ (cross + cross.T) @ whitener.T)[0])


def _noise_sharing_pairs(values: list[Floats], times: list[Floats]) -> list[tuple[int, int]]:
    """Those in which even the quieter half of the genes jitter together from time to time."""
    alike = [
        (a, b) for a, b in combinations(range(len(values)), 2) if same_times(times[a], times[b])
    ]
    jitters, sizes = {}, {}
    for index in {index for pair in alike for index in pair}:
        own = np.nan_to_num(values[index][thinned(len(values[index]), _SAMPLED_GENES)])
        rough = np.diff(own, 3 if own.shape[1] >= _DENSE_TIMES else 1)
        sizes[index] = np.linalg.norm(rough, axis=1)
        jitters[index] = rough / np.maximum(sizes[index], 1e-12)[:, None]
    pairs = []
    for a, b in alike:
        size = sizes[a] * sizes[b]
        if np.count_nonzero(size) < _FEWEST_GENES:
            continue
        quiet = (size > 0) & (size <= np.median(size[size > 0]))
        correlations = np.einsum("gt,gt->g", jitters[a], jitters[b])[quiet]
        usual, margin = np.median(correlations), 4 * correlations.std() / np.sqrt(len(correlations))
        if len(times[a]) >= _DENSE_TIMES:
            is_shared = abs(usual) - margin > _SHARED_IF_DENSE
        else:
            weakest = _weakest_correlation(jitters[a][quiet], np.sign(usual) * jitters[b][quiet])
            is_shared = weakest - margin > (_SHARED_IF_SPARSE if len(times[a]) > 4 else _NEAR_COPY)
        if is_shared:
            pairs.append((a, b))
    return pairs


def declared_groups(dependent: Iterable[Iterable[str]], names: list[str]) -> list[list[str]]:
    given = list(dependent)
    groups = [
        as_gene_list(group) for group in ([given] if given and isinstance(given[0], str) else given)
    ]
    if unknown := [name for group in groups for name in group if name not in names]:
        raise ValueError(f"dependent names {unknown[0]!r}; the experiments are {', '.join(names)}")
    return groups


def _independent_groups(
    prepared: Prepared, names: list[str], declared: list[list[str]] | None
) -> tuple[Indices, list[Note]]:
    groups = np.arange(len(names))
    if declared is None:
        pairs = _noise_sharing_pairs(prepared.values, prepared.times)
    else:
        present = ([names.index(name) for name in group if name in names] for group in declared)
        pairs = [pair for group in present for pair in pairwise(group)]
    for a, b in pairs:
        groups[groups == groups[b]] = groups[a]
    groups = np.unique(groups, return_inverse=True)[1]
    if declared is None and len(names) > 2 and not groups.any():
        text = (
            "all the experiments agree even in their quietest genes' jitter; they were taken as "
            "independent, and the p-values are void if they are of the same samples"
        )
        return np.arange(len(names)), [Note(text, "all_alike", "warning")]
    notes = []
    short = [(at, own) for at, own in enumerate(prepared.times) if len(own) < _DENSE_TIMES]
    if declared is None and any(
        groups[a] != groups[b] and same_times(own, other)
        for (a, own), (b, other) in combinations(short, 2)
    ):
        text = (
            "experiments with the same times were taken to be of different samples, which so few "
            "times cannot confirm; name any that are not in dependent="
        )
        notes.append(Note(text, "independence_assumed"))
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
    return groups, notes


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
    reference: int
    notes: list[Note]

    @classmethod
    def of(
        cls,
        prepared: Prepared,
        rows: Indices,
        names: list[str],
        declared: list[list[str]] | None,
        reference: str | None,
        threads: int | None,
    ) -> Panel:
        anchors = prepared.scores(rows)
        groups, notes = _independent_groups(prepared, names, declared)
        clock = _most_informative(anchors, threads) if reference is None else names.index(reference)
        return cls(names, anchors, _square(anchors, threads), groups, clock, notes)

    def strangers(self, *, must_align: bool) -> tuple[list[str], list[Note]]:
        """The experiments that agree with no other. If that is all of them, an error or a
        warning."""
        if not self.groups.any():
            text = (
                f"{self.notes[0]}, so no two can agree. If they are independent, give dependent=[]"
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
