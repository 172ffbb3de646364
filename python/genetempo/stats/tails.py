"""Corrects the smallest p-values of an F test for residuals that are not normal.

An outlier or an on-off gene reaches a tiny p-value by chance far more often than the F distribution
says. So each gene's residuals are shuffled, the same test is run on them, and a p-value is raised
to the share of all those shuffles that reach it, if that is larger.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from genetempo.stats.moderation import prior

if TYPE_CHECKING:
    from genetempo._typing import Floats

# So many that the best gene's threshold at a false discovery rate of 0.05 is reached 8 times.
_SHUFFLES = 160
_TAIL = 0.005
_FEWEST_GENES = 200
# Means of more samples than this are normal enough.
_MOST_SAMPLES = 200
_ROWS_AT_ONCE = 256


def _shuffled_pvalues(residuals: Floats, tested: Floats, levels: Floats | None) -> Floats:
    """Those under `_TAIL`, ascending."""
    random, samples = np.random.default_rng(0), len(tested)
    directions, sizes, _ = np.linalg.svd(tested - tested.mean(axis=0), full_matrices=False)
    basis = directions[:, sizes > 1e-7 * sizes[0]]
    terms, totals = basis.shape[1], np.einsum("gs,gs->g", residuals, residuals)
    df = samples - 1.0 - terms
    # Sorted first, so that the order of genes and samples changes nothing.
    order = totals.argsort(kind="stable")
    rows, totals = random.permuted(np.sort(residuals[order]), axis=1), totals[order]
    unexplained = np.maximum(totals - ((rows @ basis) ** 2).sum(axis=1), 0)
    prior_df, prior_variance = prior(
        unexplained, np.full(len(rows), df), None if levels is None else levels[order]
    )
    # A moderated F is a function of the share of this sum that the terms explain.
    scaled = (rows / np.sqrt(totals + prior_df * prior_variance + 1e-300)[:, None]).astype(
        np.float32
    )
    shapes = terms / 2, (df + prior_df) / 2
    least = special.betainccinv(*shapes, _TAIL)
    orders = random.permuted(np.tile(np.arange(samples), (_SHUFFLES, 1)), axis=1)
    bases = basis[orders].transpose(2, 1, 0).astype(np.float32, order="C")
    reached = []
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        products = scaled[start : start + _ROWS_AT_ONCE] @ bases
        shares = np.einsum("tgs,tgs->gs", products, products)
        reached.append(shares[shares > least])
    shares = np.sort(np.concatenate(reached))[::-1].astype(float).clip(max=1 - 1e-6)
    pvalues: Floats = special.betainc(*shapes[::-1], 1 - shares)
    return pvalues


def corrected(pvalues: Floats, residuals: Floats, tested: Floats, levels: Floats | None) -> Floats:
    """`residuals` are those of the null model, of equal variance and with 0 for a gap."""
    if len(pvalues) < _FEWEST_GENES or len(tested) > _MOST_SAMPLES:
        return pvalues
    null = _shuffled_pvalues(residuals - residuals.mean(axis=1, keepdims=True), tested, levels)
    shares = np.arange(1, len(null) + 1) / (_SHUFFLES * len(pvalues))
    # The correction fades out by twice the tail, and keeps its last factor past the best shuffle.
    knots = np.log(np.r_[null, 2 * _TAIL] + 1e-300)
    raised = np.maximum(np.log(np.r_[np.minimum(shares, 2 * _TAIL), 2 * _TAIL]), knots)
    factors = np.interp(np.log(pvalues + 1e-300), knots, raised - knots)
    return np.asarray(pvalues * np.exp(factors))
