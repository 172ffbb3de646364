"""Turns a consensus of p-values into a p-value, by its distribution when all are uniform."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import logsumexp

from genetempo.kernels.aggregation import aggregate

if TYPE_CHECKING:
    from genetempo._typing import Floats, Indices

_PLAIN_DRAWS, _TILTED_DRAWS = 1 << 15, 1 << 10
# Tilted draws reach the far tail: each raises some of its uniforms to a power.
_POWERS = (1.5, 3, 8, 30)


def _tilts(count: int) -> list[tuple[float, float]]:
    """Each kind of tilted draw: the chance that a p-value is raised, and the power."""
    shares = {1.0, 0.4, min(1.0, 3 / count), 1 / count}
    return [(share, power) for share in sorted(shares) for power in _POWERS]


@cache
def _null(count: int) -> tuple[Floats, Floats]:
    """Ascending logs of the consensus of `count` uniforms, and the logs of its distribution."""
    random, tilts = np.random.default_rng(count), _tilts(count)
    # A Latin hypercube covers the middle of the distribution more evenly than chance does.
    strata = np.broadcast_to(np.arange(0.5, _PLAIN_DRAWS) / _PLAIN_DRAWS, (count, _PLAIN_DRAWS))
    parts = [np.log(random.permuted(strata, axis=1))]
    for share, power in tilts:
        raised = random.random((count, _TILTED_DRAWS)) < share
        parts.append(-random.standard_exponential(raised.shape) * np.where(raised, power, 1))
    logs = np.hstack(parts)
    # Importance sampling: a draw weighs one over how much likelier the mixture makes it.
    ratios = {power: np.exp(logs * (1 / power - 1)) / power for power in _POWERS}
    own = np.array(
        [np.log(1 - share + share * ratios[power]).sum(axis=0) for share, power in tilts]
    )
    density = np.logaddexp(np.log(_PLAIN_DRAWS), np.log(_TILTED_DRAWS) + logsumexp(own, axis=0))
    consensus = np.log(aggregate(np.exp(logs).T))
    order = consensus.argsort()
    shares = np.logaddexp.accumulate(-density[order])
    return consensus[order], shares - shares[-1]


def calibrate(consensus: Floats, counts: Indices) -> Floats:
    """The chance of so small a consensus from `counts` independent, uniform p-values."""
    pvalues = consensus.copy()
    for count in np.unique(counts[counts > 1]).tolist():
        own = counts == count
        pvalues[own] = np.exp(np.interp(np.log(np.maximum(consensus[own], 1e-300)), *_null(count)))
    return pvalues
