"""Residual variances drawn towards those of other genes (Smyth 2004), and tests on them.

Each gene's variance is taken to come from a scaled inverse chi-square distribution, whose scale
may follow the level of expression. Its two parameters are estimated from all the genes.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import special

from genetempo.stats.bases import natural_spline

if TYPE_CHECKING:
    from genetempo._typing import Floats

_FEWEST_GENES = 10
_GENES_PER_TREND_TERM, _MOST_TREND_TERMS = 50, 4
# A variance of exactly 0 comes from rounding or clipping, and its log would rule the estimate.
_LEAST_RELATIVE_VARIANCE = 1e-5


class Variances(NamedTuple):
    """Each gene's posterior variance, and its degrees of freedom."""

    variance: Floats
    df: Floats

    def f_test(self, explained: Floats, terms: Floats) -> tuple[Floats, Floats]:
        """F and p for a sum of squares that this many terms explain."""
        statistic = explained / np.maximum(terms * self.variance, 1e-300)
        return statistic, np.asarray(special.fdtrc(terms, self.df, statistic), float)

    def critical_t(self) -> Floats:
        """The half-width of a 95% interval, in standard errors."""
        distinct, genes = np.unique(self.df, return_inverse=True)
        critical: Floats = np.asarray(special.stdtrit(distinct, 0.975), float)[genes]
        return critical


def _trend(logs: Floats, levels: Floats | None) -> tuple[Floats, int]:
    terms = min(len(logs) // _GENES_PER_TREND_TERM, _MOST_TREND_TERMS)
    if levels is None or not terms:
        return np.full(len(logs), logs.mean()), 1
    # On ranks, the knots lie where the genes are, and no extreme gene has a knot to itself.
    ranks = np.sort(levels).searchsorted(levels).astype(float)
    design = np.column_stack([np.ones(len(logs)), natural_spline(ranks, terms)])
    return design @ np.linalg.lstsq(design.T @ design, design.T @ logs)[0], terms + 1


def prior(residual: Floats, df: Floats, levels: Floats | None) -> tuple[float, Floats]:
    """Its degrees of freedom, and its variance for each gene. `residual` are sums of squares."""
    own = residual / df
    if np.count_nonzero(own) < _FEWEST_GENES:
        return 0, own
    distinct, genes = np.unique(df / 2, return_inverse=True)
    logs = np.log(np.maximum(own, _LEAST_RELATIVE_VARIANCE * np.median(own[own > 0])))
    logs += (np.log(distinct) - special.digamma(distinct))[genes]
    expected, fitted = _trend(logs, levels)
    spread = ((logs - expected) ** 2).sum() / (len(logs) - fitted)
    spread -= special.polygamma(1, distinct)[genes].mean()
    # The prior cannot be known better than from all the genes' residuals together.
    candidates = np.geomspace(df.sum() / 2, 0.01, 400)
    half = float(np.interp(spread, special.polygamma(1, candidates), candidates))
    return 2 * half, np.exp(expected + special.digamma(half) - np.log(half))


def moderate(residual: Floats, df: Floats, levels: Floats | None) -> Variances:
    prior_df, variance = prior(residual, df, levels)
    return Variances((residual + prior_df * variance) / (df + prior_df), df + prior_df)
