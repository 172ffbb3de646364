"""Puts the experiments' profiles in one unit per gene.

A z-score is in the SD of an experiment's own window. A course that covers only a quiet part of a
gene's profile would blow that part up to look like the whole, and be stretched over it. So a gene
is divided by its SD over all the experiments, once each experiment's overall gain is taken out.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from genetempo._typing import Floats


def _deviations(values: list[Floats]) -> Floats:
    """Experiments x genes; NaN where an experiment lacks the gene."""
    return np.array([own.std(axis=1) for own in values])


def _root_mean_square(values: Floats, axis: int) -> Floats:
    count = np.isfinite(values).sum(axis=axis).clip(1)
    return np.asarray(np.sqrt(np.nansum(values**2, axis=axis) / count).clip(1e-150))


def gains_of(values: list[Floats]) -> Floats:
    """How large each experiment's changes are. Every gene has an equal say."""
    deviations = _deviations(values)
    return _root_mean_square(deviations / _root_mean_square(deviations, 0), 1)


def sizes_of(values: list[Floats], gains: Floats) -> Floats:
    """Experiments x genes: what turns a z-score into the common unit; 0 for a missing gene."""
    deviations = _deviations(values) / gains[:, None]
    return np.nan_to_num(deviations / _root_mean_square(deviations, 0))
