"""Noise that experiments with the same times have in common, as measurements of one sample do.

A response agrees between experiments in a few shapes over time, and shared noise in every shape.
"""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass
from itertools import combinations, product
from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from genetempo.data.summaries import thinned, unit_rows
from genetempo.fusion.repeated_samples import FEWEST_TIMES
from genetempo.fusion.shapeless import shapeless_pairs

if TYPE_CHECKING:
    from collections.abc import Iterator

    from genetempo._typing import Floats

type Pair = tuple[int, int]
type SameTimes = tuple[list[int], Floats]

# Past this correlation, `unmixing` no longer holds the FDR, since genes differ in their share.
_MOSTLY_SHARED = 0.35
# The quiet genes are measured, and the noisy ones, which share more, reach the smallest p-values.
_LOUD_OVER_QUIET = 1.2
_SAMPLED_GENES, _SAMPLED_FOR_PAIRS = 8000, 12_000
_FEWEST_TO_HALVE, _FEWEST_JITTERING = 60, 10
_PANEL, _LEAST_ROUGH = 200, 0.2
_MOST_CELLS = 5_000_000
_SURE, _RARELY = 3.5, 0.002
_LEAST_COMMON = 0.75
# With enough times, third differences leave little of a profile but its noise.
_DENSE_TIMES = 10
_SHARED_JITTER = 0.13
_AMPLE_GENES = 1000


def same_times(first: Floats, second: Floats) -> bool:
    return first.shape == second.shape and np.allclose(first, second)


def matching(times: Floats, others: Floats) -> Floats:
    """`times` x `others`: 1 where they are the same."""
    return np.isclose(times[:, None], others).astype(float)


def _by_times(values: list[Floats], times: list[Floats]) -> Iterator[SameTimes]:
    """Each set of experiments that have the same times, but for a lost array or so.

    Then each other pair with three times in common. With each come the values at the times that
    all have, as experiments x genes x times.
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

    def sample(members: list[int], common: Floats, genes: int) -> SameTimes:
        rows = thinned(len(values[0]), min(genes, _MOST_CELLS // (len(members) * len(common))))
        columns = (matching(common, times[at]).argmax(axis=1) for at in members)
        parts = zip(members, columns, strict=True)
        return members, np.array([values[at][rows][:, own] for at, own in parts])

    for members, common in sets:
        if len(members) > 1:
            yield sample(members, common, _SAMPLED_GENES)
    genes = max(_SAMPLED_FOR_PAIRS // max(len(sets), 4), _PANEL * 2)
    for (firsts, _), (seconds, _) in combinations(sets, 2):
        for a, b in product(firsts, seconds):
            common = times[a][matching(times[a], times[b]).any(axis=1)]
            if len(common) >= FEWEST_TIMES:
                yield sample([a, b], common, genes)


def _jittering_pairs(sample: Floats, likely: float) -> Iterator[Pair]:
    """Dense courses in which even the quieter half of the genes jitter together."""
    if sample.shape[2] < _DENSE_TIMES:
        return
    rough = np.diff(np.nan_to_num(sample[:, thinned(sample.shape[1], _SAMPLED_GENES // 4)]), 3)
    sizes = np.linalg.norm(rough, axis=2)
    jitters = rough / np.maximum(sizes, 1e-12)[:, :, None]
    for a, b in combinations(range(len(sample)), 2):
        size = sizes[a] * sizes[b]
        if np.count_nonzero(size) < _FEWEST_JITTERING:
            continue
        quiet = (size > 0) & (size <= np.median(size[size > 0]))
        correlations = np.einsum("gt,gt->g", jitters[a], jitters[b])[quiet]
        error = correlations.std() / np.sqrt(len(correlations))
        if abs(np.median(correlations)) > max(_SHARED_JITTER, max(likely, 1.5) * error):
            yield a, b


def dye_swaps(times: list[Floats], flipped: list[int], genes: int) -> Iterator[Pair]:
    """A flipped experiment and the only other with its times, where no jitter could show it."""
    for index in flipped:
        twins = [at for at, own in enumerate(times) if same_times(own, times[index])]
        can_show = len(times[index]) >= _DENSE_TIMES and genes >= _AMPLE_GENES
        if len(twins) == 2 and not set(twins) <= set(flipped) and not can_show:
            yield twins[0], twins[1]


def _cosines(times: int) -> Floats:
    """Times x (times - 1): orthonormal shapes of mean 0, the roughest first."""
    frequencies = np.arange(times - 1, 0, -1) * np.pi / times
    return np.asarray(np.cos(np.outer(np.arange(times) + 0.5, frequencies)) * (2 / times) ** 0.5)


def _shapes(profiles: Floats) -> Floats:
    """For experiments x genes x points, shapes as columns: the one that agrees least first."""
    total, rows = profiles.sum(axis=0), profiles.reshape(-1, profiles.shape[2])
    whitener = np.linalg.inv(np.linalg.cholesky(rows.T @ rows + 1e-9 * np.eye(rows.shape[1])))
    return np.asarray(whitener.T @ np.linalg.eigh(whitener @ total.T @ total @ whitener.T)[1])


def _in_weakest_shapes(sample: Floats) -> Floats:
    """Experiments x values of noise.

    Each half of the genes is measured in the shapes that agree least in the other half.
    """
    steps = np.nan_to_num(np.diff(sample), copy=False)
    steps = steps[:, steps.any(axis=2).sum(axis=0) > 1]
    squares = (steps**2).mean(axis=2)
    usual = np.array([np.median(own[own > 0]) if own.any() else 1 for own in squares])[:, None]
    present = (squares > 0).sum(axis=0)
    sizes = np.sqrt((squares / usual).sum(axis=0) / present)
    steps /= (np.sqrt(usual) * sizes)[:, :, None]
    count = max(steps.shape[2] // 3, 1)
    parts = []
    for half in (0, 1):
        scores = steps[:, half::2] @ _shapes(steps[:, 1 - half :: 2])
        weak, strong = np.split(scores, [count], axis=2)
        # Genes that respond are left out, by the other shapes alone so that it biases nothing.
        loudness = (strong**2).sum(axis=(0, 2)) * (sizes**2 / present)[half::2]
        if steps.shape[1] >= _FEWEST_TO_HALVE:
            weak = weak[:, loudness <= np.median(loudness)]
        # Shapes learnt from a few genes have no set size.
        weak /= np.sqrt((weak**2).sum(axis=(0, 1)) / max(weak.shape[1], 1) + 1e-100)
        parts.append(weak.reshape(len(sample), -1))
    return np.hstack(parts)


def _rough_shares(sample: Floats) -> Floats:
    """By pair, how much of the genes' agreement is spread evenly over the shapes, as noise is."""
    shapes = _cosines(sample.shape[2])
    units = np.array([unit_rows(np.nan_to_num(own @ shapes)) for own in sample])
    count = max(units.shape[2] // 3, 1)
    rough, whole = (np.einsum("agt,bgt->ab", own, own) for own in (units[:, :, :count], units))
    return np.asarray(rough * units.shape[2] / count / whole.clip(1e-9) * (whole > 0))


def _correlations(noise: Floats) -> tuple[Floats, Floats]:
    """Also in standard errors. Each pair counts the genes that both have."""
    seen = (noise != 0).astype(float)
    lengths = np.sqrt(noise**2 @ seen.T).clip(1e-100)
    correlations = noise @ noise.T / (lengths * lengths.T)
    return correlations, correlations * np.sqrt(seen @ seen.T)


@dataclass(frozen=True)
class SharedNoise:
    correlations: Floats
    """Experiments x experiments; 0 where the times differ, or chance could explain it."""
    copies: list[Pair]
    """Those that share too much for it to be discounted."""
    jittering: list[Pair]

    @classmethod
    def of(cls, values: list[Floats], times: list[Floats]) -> SharedNoise:
        found = cls(np.eye(len(values)), [], [])
        pairs = math.comb(len(values), 2)
        # Few genes prove nothing, so a large share need only be likely.
        likely = min(-special.ndtri(0.2 / pairs), _SURE)
        for members, sample in _by_times(values, times):
            correlations, errors = _correlations(_in_weakest_shapes(sample))
            if sample.shape[1] < _PANEL:
                # There may be no quiet genes, and responses reach into every shape, but not far.
                errors *= _rough_shares(sample) > _LEAST_ROUGH
            is_copy = np.triu((correlations > _MOSTLY_SHARED) & (errors > likely), 1)
            correlations *= errors > max(_SURE, -special.ndtri(0.01 / pairs))
            np.fill_diagonal(correlations, 1)
            found.correlations[np.ix_(members, members)] = correlations
            found.jittering.extend(
                (members[a], members[b]) for a, b in _jittering_pairs(sample, likely)
            )
            shapeless = shapeless_pairs(sample, unmixing(correlations), _RARELY / pairs)
            copies = [*np.argwhere(is_copy).tolist(), *shapeless]
            found.copies.extend((members[a], members[b]) for a, b in copies)
        return found


def unmixing(correlations: Floats) -> Floats:
    """A row of weights per experiment that makes the noise independent, and keeps what all show."""
    own = np.eye(len(correlations))
    sizes, directions = np.linalg.eigh(own + _LOUD_OVER_QUIET * (correlations - own))
    weights = directions / np.sqrt(sizes.clip(0.01)) @ directions.T
    return np.asarray(weights * (np.abs(weights) > 1e-9))
