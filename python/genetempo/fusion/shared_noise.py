"""Noise that experiments with the same times have in common, as measurements of one sample do.

A response agrees between experiments in a few shapes over time, and shared noise in every shape.
"""

from __future__ import annotations

from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from genetempo.data.summaries import thinned

if TYPE_CHECKING:
    from genetempo._typing import Floats

MOSTLY_SHARED = 0.35
"""Past this correlation, `unmixing` no longer holds the FDR, since genes differ in their share."""

# The quiet genes are measured, and the noisy ones, which share more, reach the smallest p-values.
_LOUD_OVER_QUIET = 1.5
_SAMPLED_GENES = 8000
_FEWEST_GENES = 100
# With enough times, third differences leave little of a profile but its noise.
_DENSE_TIMES = 10
_SHARED_JITTER = 0.1


def same_times(first: Floats, second: Floats) -> bool:
    return first.shape == second.shape and np.allclose(first, second)


def _by_times(times: list[Floats]) -> list[list[int]]:
    """The sets of two or more experiments that have the same times."""
    sets: dict[int, list[int]] = {}
    for index, own in enumerate(times):
        first = next((first for first in sets if same_times(times[first], own)), index)
        sets.setdefault(first, []).append(index)
    return [members for members in sets.values() if len(members) > 1]


def jittering_pairs(values: list[Floats], times: list[Floats]) -> list[tuple[int, int]]:
    """Dense courses in which even the quieter half of the genes jitter together."""
    pairs = []
    for members in (own for own in _by_times(times) if len(times[own[0]]) >= _DENSE_TIMES):
        jitters, sizes = {}, {}
        for index in members:
            sample = values[index][thinned(len(values[index]), _SAMPLED_GENES // 4)]
            rough = np.diff(np.nan_to_num(sample), 3)
            sizes[index] = np.linalg.norm(rough, axis=1)
            jitters[index] = rough / np.maximum(sizes[index], 1e-12)[:, None]
        for a, b in combinations(members, 2):
            size = sizes[a] * sizes[b]
            if np.count_nonzero(size) < _FEWEST_GENES:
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


def _in_weakest_shapes(values: list[Floats]) -> Floats:
    """Each half of the genes is measured in the shapes that agree least in the other half."""
    steps = np.diff([own[thinned(len(own), _SAMPLED_GENES)] for own in values])
    steps = steps[:, np.isfinite(steps).all(axis=(0, 2)) & steps.any(axis=(0, 2))]
    if steps.shape[1] < _FEWEST_GENES:
        return np.eye(len(values))
    steps /= np.sqrt(np.median((steps**2).mean(axis=2), axis=1)).clip(1e-100)[:, None, None]
    sizes = np.sqrt((steps**2).mean(axis=(0, 2), keepdims=True))
    steps /= sizes
    parts = []
    for half in (0, 1):
        scores = steps[:, half::2] @ _shapes(steps[:, 1 - half :: 2])
        weak, strong = np.split(scores, [max(steps.shape[2] // 3, 1)], axis=2)
        # Genes that respond are left out, by the other shapes alone so that it biases nothing.
        loudness = ((strong * sizes[:, half::2]) ** 2).mean(axis=(0, 2))
        parts.append(weak[:, loudness <= np.median(loudness)].reshape(len(values), -1))
    noise = np.hstack(parts)
    lengths = np.linalg.norm(noise, axis=1).clip(1e-150)
    correlations = noise @ noise.T / np.outer(lengths, lengths)
    return np.asarray(correlations * (correlations > 3.5 / np.sqrt(noise.shape[1])))


def noise_correlations(values: list[Floats], times: list[Floats]) -> Floats:
    """Experiments x experiments; 0 where the times differ, or chance could explain it."""
    correlations = np.zeros((len(values),) * 2)
    for members in _by_times(times):
        correlations[np.ix_(members, members)] = _in_weakest_shapes([values[at] for at in members])
    np.fill_diagonal(correlations, 1)
    return correlations


def unmixing(correlations: Floats) -> Floats:
    """A row of weights per experiment that makes the noise independent, and keeps what all show."""
    own = np.eye(len(correlations))
    sizes, directions = np.linalg.eigh(own + _LOUD_OVER_QUIET * (correlations - own))
    weights = directions / np.sqrt(sizes.clip(0.01)) @ directions.T
    return np.asarray(weights * (np.abs(weights) > 1e-9))
