"""The hierarchical merge of Tsiporkova and Boeva (2008)."""

from __future__ import annotations

from itertools import combinations, pairwise
from typing import TYPE_CHECKING

import numpy as np

from genetempo.course import zscore
from genetempo.fusion.merge import Merge
from genetempo.kernels.warping import align_all

if TYPE_CHECKING:
    from genetempo.kernels.arguments import Floats, Indices


def nearest_chain(distances: Floats) -> list[int]:
    """From the closest pair, keeps adding whichever is nearest to either end, at that end."""
    free = np.where(np.eye(len(distances)), np.inf, distances)
    chain = [int(index) for index in np.unravel_index(free.argmin(), free.shape)]
    while len(chain) < len(free):
        free[:, chain] = np.inf
        end, nearest = np.unravel_index(free[[chain[0], chain[-1]]].argmin(), (2, len(free)))
        chain.insert(len(chain) if end else 0, int(nearest))
    return chain


def _align(
    matrices: list[Floats], threads: int | None
) -> tuple[Floats, dict[tuple[int, int], Indices]]:
    # A gene that cancelled out in an earlier round says nothing about the alignment.
    scores = [np.nan_to_num(zscore(matrix), copy=False) for matrix in matrices]
    alignments = align_all(scores, normalize=True, threads=threads)
    distances, paths = np.zeros((len(scores), len(scores))), {}
    for (a, b), alignment in zip(combinations(range(len(scores)), 2), alignments, strict=True):
        distances[a, b] = distances[b, a] = alignment.distance
        paths[a, b], paths[b, a] = alignment.path, alignment.path[:, ::-1]
    return distances, paths


def merge_chain(matrices: list[Floats], times: list[Floats], threads: int | None = None) -> Merge:
    """Merges neighbours in the chain, round after round, until one matrix is left."""
    rounds, distances = [], []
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
    return Merge(times[0], weights, rounds[0][0], distances)
