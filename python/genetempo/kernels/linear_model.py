"""Weighted least squares of every row on one design."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from genetempo._core import least_squares as core_least_squares
from genetempo._typing import Floats
from genetempo.kernels.arguments import allocate, as_matrix
from genetempo.kernels.settings import control


class LinearFit(NamedTuple):
    """A row per row of the values."""

    coefficients: Floats
    """0 for a term that adds nothing to those before it."""
    explained: Floats
    """Each term's sum of squares beyond those before it; NaN if it adds nothing."""
    residual: Floats
    """The residual sum of squares."""
    last_covariance: Floats
    """Of the last two coefficients, per unit of variance: the first's, their own, the second's."""


def least_squares(values: Floats, design: Floats, weights: Floats | None = None) -> LinearFit:
    """`design` is samples x terms. A NaN value has no weight."""
    terms = design.shape[1]
    out = allocate((len(values), 2 * terms + 4), np.float64, "fit fewer genes at a time")
    weights = None if weights is None else as_matrix(weights, "weights")
    core_least_squares(
        as_matrix(values, "X"), weights, as_matrix(design, "design"), out, control(None)
    )
    return LinearFit(out[:, :terms], out[:, terms : 2 * terms], out[:, 2 * terms], out[:, -3:])
