"""Noise that experiments with the same times have in common, as measurements of one sample do.

A response agrees between experiments in a few shapes over time, and shared noise in every shape.
"""

from __future__ import annotations

from collections import Counter
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from genetempo.data.summaries import thinned

if TYPE_CHECKING:
    from collections.abc import Iterator

    from genetempo._typing import Floats

type SameTimes = tuple[list[int], Floats]

MOSTLY_SHARED = 0.35
"""Past this correlation, `unmixing` no longer holds the FDR, since genes differ in their share."""

# The quiet genes are measured, and the noisy ones, which share more, reach the smallest p-values.
_LOUD_OVER_QUIET = 1.2
_SAMPLED_GENES = 8000
_FEWEST_GENES, _FEWEST_JITTERING = 30, 100
_LEAST_COMMON = 0.75
# With enough times, third differences leave little of a profile but its noise.
_DENSE_TIMES = 10
_SHARED_JITTER = 0.1


def same_times(first: Floats, second: Floats) -> bool:
    return first.shape == second.shape and np.allclose(first, second)


def matching(times: Floats, others: Floats) -> Floats:
    """`times` x `others`: 1 where they are the same."""
    return np.isclose(times[:, None], others).astype(float)


def by_times(values: list[Floats], times: list[Floats]) -> Iterator[SameTimes]:
    """Each set of experiments that have the same times, but for a lost array or so.

    With it come their values at the times that all have, as experiments x genes x times.
    """
    sets: list[tuple[list[int], Floats]] = []
    # The commonest times found the sets, so that the order of the experiments decides nothing.
    grids = [tuple(own.tolist()) for own in times]
    counts = Counter(grids)
    for index in sorted(range(len(times)), key=lambda at: (-counts[grids[at]], grids[at])):
        own = times[index]
        for at, (members, common) in enumerate(sets):
            kept = common[matching(common, own).any(axis=1)]
            if len(kept) >= max(_LEAST_COMMON * max(len(own), len(times[members[0]])), 3):
                sets[at] = [*members, index], kept
                break
        else:
            sets.append(([index], own))
    rows = thinned(len(values[0]), _SAMPLED_GENES)
    for members, common in sets:
        if len(members) > 1:
            columns = (matching(common, times[at]).argmax(axis=1) for at in members)
            parts = zip(members, columns, strict=True)
            yield members, np.array([values[at][rows][:, own] for at, own in parts])


def jittering_pairs(sets: list[SameTimes]) -> list[tuple[int, int]]:
    """Dense courses in which even the quieter half of the genes jitter together."""
    pairs = []
    for members, sample in sets:
        if sample.shape[2] < _DENSE_TIMES:
            continue
        jitters, sizes = {}, {}
        for index, own in zip(members, sample, strict=True):
            rough = np.diff(np.nan_to_num(own[thinned(len(own), _SAMPLED_GENES // 4)]), 3)
            sizes[index] = np.linalg.norm(rough, axis=1)
            jitters[index] = rough / np.maximum(sizes[index], 1e-12)[:, None]
        for a, b in combinations(members, 2):
            size = sizes[a] * sizes[b]
            if np.count_nonzero(size) < _FEWEST_JITTERING:
                continue
            quiet = (size > 0) & (size <= np.median(size[size > 0]))
            correlations = np.einsum("gt,gt->g", jitters[a], jitters[b])[quiet]
            margin = 4 * correlations.std() / np.sqrt(len(correlations))
            if abs(np.median(correlations)) - margin > _SHARED_JITTER:
                pairs.append((a, b))
    return pairs


def _shapes(profiles: Floats) -> Floats:
    """For experiments x genes x points, shapes as columns: the one that agrees least first."""
    total, rows = profiles.sum(axis=0), profiles.reshape(-1, profiles.shape[2])
    whitener = np.linalg.inv(np.linalg.cholesky(rows.T @ rows + 1e-9 * np.eye(rows.shape[1])))
    return np.asarray(whitener.T @ np.linalg.eigh(whitener @ total.T @ total @ whitener.T)[1])


def _in_weakest_shapes(sample: Floats) -> Floats:
    """Each half of the genes is measured in the shapes that agree least in the other half."""
    steps = np.nan_to_num(np.diff(sample), copy=False)
    steps = steps[:, steps.any(axis=2).sum(axis=0) > 1]
    if steps.shape[1] < _FEWEST_GENES:
        return np.eye(len(sample))
    squares = (steps**2).mean(axis=2)
    usual = np.ma.median(np.ma.masked_equal(squares, 0), axis=1).filled(1)[:, None]
    present = (squares > 0).sum(axis=0)
    sizes = np.sqrt((squares / usual).sum(axis=0) / present)
    steps /= (np.sqrt(usual) * sizes)[:, :, None]
    parts = []
    for half in (0, 1):
        scores = steps[:, half::2] @ _shapes(steps[:, 1 - half :: 2])
        weak, strong = np.split(scores, [max(steps.shape[2] // 3, 1)], axis=2)
        # Genes that respond are left out, by the other shapes alone so that it biases nothing.
        loudness = (strong**2).sum(axis=(0, 2)) * (sizes**2 / present)[half::2]
        parts.append(weak[:, loudness <= np.median(loudness)].reshape(len(sample), -1))
    noise = np.hstack(parts)
    # Each pair counts the genes that both have.
    seen = (noise != 0).astype(float)
    lengths = np.sqrt(noise**2 @ seen.T).clip(1e-100)
    correlations = noise @ noise.T / (lengths * lengths.T)
    return np.asarray(correlations * (correlations * np.sqrt(seen @ seen.T) > 3.5))


def noise_correlations(sets: list[SameTimes], count: int) -> Floats:
    """Experiments x experiments; 0 where the times differ, or chance could explain it."""
    correlations = np.zeros((count, count))
    for members, sample in sets:
        correlations[np.ix_(members, members)] = _in_weakest_shapes(sample)
    np.fill_diagonal(correlations, 1)
    return correlations


def unmixing(correlations: Floats) -> Floats:
    """A row of weights per experiment that makes the noise independent, and keeps what all show."""
    own = np.eye(len(correlations))
    sizes, directions = np.linalg.eigh(own + _LOUD_OVER_QUIET * (correlations - own))
    weights = directions / np.sqrt(sizes.clip(0.01)) @ directions.T
    return np.asarray(weights * (np.abs(weights) > 1e-9))
