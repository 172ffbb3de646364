"""The recursive hybrid aggregation of p-values (Tsiporkova and Boeva 2008)."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from genetempo._typing import Floats, Indices
from genetempo.kernels.arguments import as_floats

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from numpy.typing import ArrayLike

DEFAULT_POWERS = (1, 0, -1)
_TOLERANCE = 1e-12
_MOST_ITERATIONS = 2000


class AggregationTrace(NamedTuple):
    """How the operators came to agree.

    Attributes:
        consensus: What `aggregate` gives.
        counts: Iterations x powers, the number of genes that each operator puts below alpha.
    """

    consensus: Floats
    counts: Indices


def _log_power_mean(logs: Floats, weights: Floats, power: float) -> Floats:
    """Down each column. In logs and from the extreme value, so that no power overflows."""
    counted = weights > 0
    if power == 0:
        mean: Floats = (weights * np.where(counted, logs, 0)).sum(axis=0)
        return mean
    sign = np.sign(power)
    extreme: Floats = sign * np.where(counted, sign * logs, -np.inf).max(axis=0)
    if np.isinf(power):
        return extreme
    shortfall = (weights * np.expm1(np.where(counted, power * (logs - extreme), 0))).sum(axis=0)
    return np.where(np.isinf(extreme), extreme, extreme + np.log1p(shortfall) / power)


def _first_weights(values: Floats, weights: ArrayLike | None) -> Floats:
    """Experiments x genes, summing to 1 over each gene's p-values; NaN if it has none."""
    given = np.ones(len(values)) if weights is None else as_floats(weights, "weights")
    if given.shape != (len(values),):
        raise ValueError(f"weights must have one value for each of the {len(values)} experiments")
    if not (np.isfinite(given).all() and given.min() >= 0 and given.max() > 0):
        raise ValueError("weights must be finite, not negative and not all 0")
    present = np.where(np.isnan(values), 0, given[:, None] / given.max())
    with np.errstate(invalid="ignore"):
        normalised: Floats = present / present.sum(axis=0)
    return normalised


def _iterate(P: ArrayLike, powers: Sequence[float], weights: ArrayLike | None) -> Iterator[Floats]:
    """Yields each iteration's means, operators x genes, in one array, until they agree."""
    values, exponents = np.atleast_2d(as_floats(P, "P")), as_floats(powers, "powers").ravel()
    if values.ndim != 2 or values.shape[1] == 0:
        raise ValueError(f"P must be genes x experiments, not of shape {values.shape}")
    if (outside := np.argwhere((values < 0) | (values > 1))).size:
        row, column = outside[0]
        raise ValueError(f"P[{row}, {column}] is {values[row, column]}; p-values lie in [0, 1]")
    if exponents.size == 0 or np.isnan(exponents).any() or {-np.inf, np.inf} <= set(exponents):
        raise ValueError("powers must be one or more numbers, and not both -inf and inf")
    values = np.ascontiguousarray(values.T)
    shares = _first_weights(values, weights)
    with np.errstate(divide="ignore"):
        logs = np.log(values)
    means, genes = (
        np.full((len(exponents), values.shape[1]), np.nan),
        np.flatnonzero(shares[0] >= 0),
    )
    logs, shares = logs.take(genes, axis=1), shares.take(genes, axis=1)
    for _ in range(_MOST_ITERATIONS):
        with np.errstate(divide="ignore", invalid="ignore"):
            logs = np.array([_log_power_mean(logs, shares, power) for power in exponents])
            least = logs.min(axis=0)
            # Once a mean is 0 it stays there, and the others only creep towards it.
            apart = (logs.max(axis=0) - least > _TOLERANCE) & (least > -np.inf)
        means[:, genes] = np.exp(logs)
        if not apart.any():
            yield means * means.all(axis=0)
            return
        yield means
        # Most genes agree within a few rounds, and the rest go on alone.
        logs, genes = logs.compress(apart, axis=1), genes[apart]
        shares = np.full((len(exponents), 1), 1 / len(exponents))
    raise ValueError(f"the powers {tuple(powers)} are too far apart for their means to meet")


def aggregation_trace(
    P: ArrayLike,
    *,
    powers: Sequence[float] = DEFAULT_POWERS,
    weights: ArrayLike | None = None,
    alpha: float = 0.05,
) -> AggregationTrace:
    """`aggregate`, with the number of genes below `alpha` for each iteration and operator.

    Returns:
        The `consensus`, and the `counts`: iterations x powers.

    Example:
        >>> gt.aggregation_trace([[0.001, 0.2]]).counts[0]
        array([0, 1, 1])
    """
    counts = []
    for means in _iterate(P, powers, weights):
        counts.append((means < alpha).sum(axis=1))
    return AggregationTrace(means.mean(axis=0), np.array(counts))


def aggregate(
    P: ArrayLike, *, powers: Sequence[float] = DEFAULT_POWERS, weights: ArrayLike | None = None
) -> Floats:
    """One consensus value per gene from its p-values in several experiments.

    A gene's p-values are replaced by their power means, and those by theirs, until they agree.
    The consensus ranks genes, but it is not itself uniform under the null.

    Args:
        P: Genes x experiments. NaN is skipped; a gene with no p-value gets NaN.
        powers: The means' exponents; by default arithmetic, geometric and harmonic.
        weights: One per experiment, applied in the first round.

    Returns:
        A value per gene.

    Example:
        >>> gt.aggregate([[0.01, 0.04], [0.5, np.nan]]).round(3)
        array([0.02, 0.5 ])
    """
    return aggregation_trace(P, powers=powers, weights=weights).consensus
