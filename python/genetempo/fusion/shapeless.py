"""Finds shared noise that only the noisy genes have, by the shapes in which they agree.

Of the genes that share white noise, a known share lies far into the rarest shapes, where next to
no response does. Counting those tells how much of the agreement is noise.
"""

from __future__ import annotations

from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from genetempo.data.summaries import unit_rows

if TYPE_CHECKING:
    from collections.abc import Iterator

    from genetempo._typing import Floats, Indices

# A gene agrees, and is shapeless, if it lies in these tails of white noise. With few times,
# responses reach further into the rarest shapes.
_FEW_TIMES, _TAILS_OF_FEW, _TAILS = 7, (0.02, 0.25), (0.005, 0.5)
_MOST_NOISE = 0.15
_BACKED = 0.8


def _unmixed_units(sample: Floats, weights: Floats) -> Floats:
    centred = np.nan_to_num(sample - sample.mean(axis=2, keepdims=True), copy=False)
    units = np.array([unit_rows(own) for own in centred], np.float32)
    units = np.tensordot(weights.astype(np.float32), units, 1) * units.any(axis=2, keepdims=True)
    return np.asarray(units / np.linalg.norm(units, axis=2, keepdims=True).clip(1e-12))


def _rarest_shapes(total: Floats, count: int) -> Floats:
    """Times x `count`, among the fifth of the genes that agree most."""
    sizes = (total**2).sum(axis=1)
    agreeing = total[sizes >= np.quantile(sizes, 0.8)]
    # The constant is no shape, so it is made the commonest.
    return np.linalg.eigh(agreeing.T @ agreeing + sizes.sum() + 1)[1][:, :count]


def shapeless_pairs(sample: Floats, weights: Floats, alpha: float) -> Iterator[tuple[int, int]]:
    """`sample` is experiments x genes x times, and `weights` take out what all the genes share."""
    count, genes, times = sample.shape
    if genes < 2:
        return
    agreeing, shapeless = _TAILS_OF_FEW if times <= _FEW_TIMES else _TAILS
    rare = max((times - 1) // 4, 1)
    least_cosine = special.betainccinv(0.5, (times - 2) / 2, 2 * agreeing) ** 0.5
    least_share = special.betainccinv(rare / 2, (times - 1 - rare) / 2, shapeless)
    units = _unmixed_units(sample, weights)
    total = units.sum(axis=0)
    # Each gene is measured in shapes learnt from the other half. One group of genes can fill one
    # set of rare shapes, so there are two.
    shapes = np.array([_rarest_shapes(total[half::2], 2 * rare) for half in (1, 0)])

    def counted(first: Floats, second: Floats, rest: Floats) -> tuple[int, Indices, int]:
        """The genes that agree; the shapeless ones by set; and those that `rest` backs too."""
        rows = np.flatnonzero(np.einsum("gt,gt->g", first, second) > least_cosine)
        both = unit_rows(first[rows] + second[rows])
        parts = np.einsum("gt,gts->gs", both, shapes[rows % 2]).reshape(-1, 2, rare)
        is_shapeless = (parts**2).sum(axis=2) > least_share
        is_backed = np.einsum("gt,gt->g", both, unit_rows(rest[rows])) > _BACKED
        return len(rows), is_shapeless.sum(axis=0), is_shapeless[is_backed, 0].sum()

    for a, b in combinations(range(count), 2):
        rest = total - units[a] - units[b] if count > 2 else 0 * total
        agree, found, backed = counted(units[a], units[b], rest)
        # Chance is measured one time out of step, since spikes of low counts are not symmetric.
        _, chance, by_chance = counted(units[a], np.roll(units[b], 1, axis=1), rest)
        lows, highs = np.array([[chance[0], by_chance], [found[0], backed]])
        pvalues = special.bdtr(lows, lows + highs, 0.5)
        if (found - chance).min() > _MOST_NOISE * shapeless * agree and pvalues.min() < alpha:
            yield a, b
