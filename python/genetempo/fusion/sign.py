"""Finds experiments whose sign is inverted, as after a dye swap.

Negating a periodic profile is much like shifting it by half a cycle, so a pair that aligns better
with one side negated is only a suspect. It is then compared again with both ends free to slide.
"""

from __future__ import annotations

from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from genetempo.distances.pairwise import cdist, pdist
from genetempo.exceptions import InvertedSignError
from genetempo.kernels.warping import align_costs

if TYPE_CHECKING:
    from genetempo._typing import Floats

# Limits on the DTW distance with one side negated, over the distance as given.
_STRONG_SUSPICION, _WEAK_SUSPICION = 0.65, 0.9
# Limits on the best sliding similarity with one side negated, over that as given.
_CLEARS, _CONFIRMS = 0.87, 1.15
# Fewer genes oppose each other by chance.
_FEWEST_GENES = 10
_MOST_WITNESSES = 3
_TRIMS = (0, 0.1, 0.2, 0.3, 0.4, 0.5)


def _sliding_similarity(costs: Floats) -> float:
    """The best mean cosine along a path over at least half of each course."""
    n, m = costs.shape
    trims = {(round(n * t), 0) for t in _TRIMS} | {(0, round(m * t)) for t in _TRIMS}
    parts = (costs[i : n - k, j : m - l] for (i, j), (k, l) in product(trims, trims))  # noqa: E741
    return 1 - min(
        align_costs(part, {"steps": "symmetric2", "normalize": True}).distance
        for part in parts
        if 2 * part.shape[0] >= n and 2 * part.shape[1] >= m
    )


def _similarities(a: Floats, b: Floats) -> tuple[float, float]:
    """As given, and with one side negated."""
    costs = np.nan_to_num(cdist(a.T, b.T, "cosine"), nan=1)
    return _sliding_similarity(costs), _sliding_similarity(2 - costs)


def _is_opposed(scores: list[Floats], a: int, b: int, ratios: Floats) -> bool:
    as_given, negated = _similarities(scores[a], scores[b])
    least = _CLEARS * as_given
    if ratios[a, b] >= _STRONG_SUSPICION:
        least = max(_CONFIRMS * as_given, 2 / len(scores[a]) ** 0.5)
    if negated <= least:
        return False
    # The rise and the fall of a pulse look opposed, until a longer course shows both as they are.
    support = np.minimum(*(ratios * ratios.T)[[a, b]])
    for third in [own for own in np.argsort(-support) if own not in (a, b)][:_MOST_WITNESSES]:
        views = [_similarities(scores[third], scores[own]) for own in (a, b)]
        if all(plain > max(negated, _CONFIRMS * flipped) for plain, flipped in views):
            return False
    return True


def find_inverted(
    scores: list[Floats], names: list[str], threads: int | None
) -> InvertedSignError | None:
    """`scores` are the z-scores of regulated genes, a matrix per experiment."""
    if len(scores[0]) < _FEWEST_GENES:
        return None
    upper = np.triu_indices(len(scores), 1)
    negated = cdist(scores, [-matrix for matrix in scores], "dtw", threads=threads)[upper]
    # The constant keeps exact copies, at distance 0, from dividing by it.
    ratios = np.ones((len(scores), len(scores)))
    ratios[upper] = (negated + 1e-6) / (pdist(scores, "dtw", threads=threads) + 1e-6)
    opposed = np.zeros(ratios.shape, bool)
    for a, b in np.argwhere(ratios < _WEAK_SUSPICION).tolist():
        opposed[a, b] = opposed[b, a] = _is_opposed(scores, a, b, ratios)
    if not opposed.any():
        return None
    if len(names) == 2:
        return InvertedSignError(names, either=True)
    evidence, culprits = np.log(ratios * ratios.T), []
    while opposed.any():
        culprit = np.lexsort((evidence.sum(axis=1), -opposed.sum(axis=1)))[0]
        culprits.append(names[culprit])
        opposed[culprit] = opposed[:, culprit] = False
        evidence[:, culprit] *= -1
    return InvertedSignError(sorted(culprits, key=names.index), either=False)
