"""The columns of designs. None of them spans a constant."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from genetempo._typing import Floats


def indicators(labels: ArrayLike) -> Floats:
    """A column for each label but the first."""
    distinct, codes = np.unique(labels, return_inverse=True)
    return np.eye(len(distinct))[codes][:, 1:]


def natural_spline(x: Floats, terms: int) -> Floats:
    """Cubic between `terms + 1` even knots over the range of `x`, and straight at its ends."""
    scaled = (x - x.min()) / max(np.ptp(x), 1e-300)
    knots = np.linspace(0, 1, terms + 1)[:-1]
    cubics = np.maximum(scaled[:, None] - knots, 0) ** 3 / (1 - knots)
    return np.column_stack([scaled, cubics[:, :-1] - cubics[:, -1:]])


def time_spline(times: Floats, terms: int) -> Floats:
    """A spline in the times' ranks: people sample densely where they expect fast change."""
    return natural_spline(np.unique(times, return_inverse=True)[1].astype(float), terms)


def polynomial(times: Floats, degree: int) -> Floats:
    scaled = 2 * (times - times.min()) / max(np.ptp(times), 1e-300) - 1
    return np.polynomial.legendre.legvander(scaled, degree)[:, 1:]
