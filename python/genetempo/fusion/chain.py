"""The hierarchical merge of Tsiporkova and Boeva (2008)."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import TYPE_CHECKING

import numpy as np

from genetempo.data.summaries import zscore
from genetempo.fusion.merge import Fused, nearest_chain
from genetempo.kernels.warping import align_all

if TYPE_CHECKING:
    from genetempo._typing import Floats, Indices

MOST_CHAINED = 60
"""The chain takes O(n^3) alignments of ever longer matrices."""


@dataclass(frozen=True)
class Chain:
    """A `Merge` that is linear: each fused column is a weighted mean of original ones."""

    times: Floats
    order: list[int]
    distances: list[Floats]
    weights: list[Floats]
    """Per experiment, its times x the fused times."""

    @property
    def shares(self) -> Floats:
        return np.array([weights.sum() / len(self.times) for weights in self.weights])

    @property
    def time_maps(self) -> list[Floats]:
        return [
            self.times @ weights.T / np.maximum(weights.sum(axis=1), 1e-300)
            for weights in self.weights
        ]

    @property
    def outside(self) -> list[int]:
        return [0] * len(self.weights)

    def scores(self, values: list[Floats]) -> list[Floats]:
        return list(map(zscore, values))

    def apply(self, scores: list[Floats]) -> Floats:
        values, weights = np.hstack(scores), np.vstack(self.weights)
        fused: Floats = np.nan_to_num(values) @ weights / (np.isfinite(values) @ weights)
        return fused

    def explain(self, scores: list[Floats]) -> Fused:
        profiles, pairs = self.apply(scores), zip(scores, self.weights, strict=True)
        variance = self.apply([matrix**2 for matrix in scores]) - profiles**2
        aligned = [matrix @ (weights / weights.sum(axis=0)) for matrix, weights in pairs]
        return Fused(profiles, aligned, np.sqrt(np.maximum(variance, 0)))


def _align(
    matrices: list[Floats], threads: int | None
) -> tuple[Floats, dict[tuple[int, int], Indices]]:
    # A gene that is absent, or cancelled out in an earlier round, says nothing about the path.
    scores = [np.nan_to_num(zscore(matrix), copy=False) for matrix in matrices]
    alignments = align_all(scores, {"normalize": True}, threads)
    distances, paths = np.zeros((len(scores), len(scores))), {}
    for (a, b), alignment in zip(combinations(range(len(scores)), 2), alignments, strict=True):
        distances[a, b] = distances[b, a] = alignment.distance
        paths[a, b], paths[b, a] = alignment.path, alignment.path[:, ::-1]
    return distances, paths


def merge_chain(scores: list[Floats], times: list[Floats], threads: int | None = None) -> Chain:
    """Merges neighbours in the chain, round after round, until one matrix is left."""
    matrices, rounds, distances = [np.nan_to_num(matrix) for matrix in scores], [], []
    while len(matrices) > 1:
        between, paths = _align(matrices, threads)
        order = nearest_chain(between)
        links = [(a, b, *paths[a, b].T) for a, b in pairwise(order)]
        rounds.append((order, [len(clock) for clock in times], links))
        distances.append(between)
        matrices = [(matrices[a][:, i] + matrices[b][:, j]) / 2 for a, b, i, j in links]
        times = [(times[a][i] + times[b][j]) / 2 for a, b, i, j in links]

    # Every step is linear, so a fused column's weights pass back down, half to each parent.
    weights = [np.eye(len(times[0]))]
    for _, lengths, links in reversed(rounds):
        parents = [np.zeros((length, len(times[0]))) for length in lengths]
        for (a, b, i, j), child in zip(links, weights, strict=True):
            np.add.at(parents[a], i, child / 2)
            np.add.at(parents[b], j, child / 2)
        weights = parents
    # After some fifty halvings two times can round to one, and a course's times are distinct.
    distinct = np.r_[True, np.diff(times[0]) > 0]
    return Chain(times[0][distinct], rounds[0][0], distances, [w[:, distinct] for w in weights])
