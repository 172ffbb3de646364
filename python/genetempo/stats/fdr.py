"""False discovery rates."""

from __future__ import annotations

import numpy as np

from genetempo._typing import Floats

FDR = 0.05
"""The rate at which a step that has no `fdr=` argument selects."""


def false_discovery_rates(pvalues: Floats) -> Floats:
    """Benjamini and Hochberg's q-values; a NaN is left out. SciPy's would add 0.5 s to a start."""
    order = pvalues.argsort()[: np.isfinite(pvalues).sum()][::-1]
    qvalues = np.full(len(pvalues), np.nan)
    qvalues[order] = np.minimum.accumulate(
        pvalues[order] * len(order) / np.arange(len(order), 0, -1)
    )
    return qvalues
