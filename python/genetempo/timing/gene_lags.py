"""The lag of single genes and of sets of genes: the time map's, plus what the map leaves over.

What is left is found by regressing the gap between a gene's two aligned profiles on their slope.
That is linear in the data, so each culture or array has its own share of it, and a t test applies.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from genetempo.stats.fdr import false_discovery_rates
from genetempo.timing.estimate import Aligned, pooled_variance, t_columns

if TYPE_CHECKING:
    from genetempo._typing import Floats
    from genetempo.timing.estimate import Estimate, Side


def _dot(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.einsum("...gt,gt->...g", a, b))


@dataclass(frozen=True)
class GeneLags:
    estimate: Estimate
    lags: Floats
    slopes: Floats
    """2 x genes: the derivatives of the map's part by its lag and log pace."""
    weights: Floats
    """How sharply each gene's profile marks its time."""
    shares: tuple[Floats, Floats]
    """Units x genes: with replicates each side's cultures' own lags, else each array's residual."""

    @classmethod
    def of(cls, a: Side, b: Side, estimate: Estimate, times_in_a: Floats) -> GeneLags:
        aligned = Aligned(a, b, estimate.map)
        slope, seen = aligned.response_to(1), aligned.cultures
        weights = _dot(slope, slope) + 1e-12 / np.ptp(aligned.times) ** 2
        reader = slope / weights[:, None]
        offsets, slopes = (
            estimate.map.to_b(times_in_a) - times_in_a,
            estimate.map.sensitivity(times_in_a),
        )
        extra = _dot(aligned.gaps, reader)
        if estimate.basis == "replicates":
            leads = _dot(seen[0], reader), -_dot(seen[1], reader)
            # What all of a culture's genes share is measured better by the map.
            parts = zip(leads, estimate.departures, strict=True)
            one, other = (
                lead - (lead @ weights / weights.sum())[:, None] + own @ slopes
                for lead, own in parts
            )
            return cls(estimate, offsets + extra, slopes, weights, (one, other))
        residuals = aligned.gaps - extra[:, None] * slope
        return cls(estimate, offsets + extra, slopes, weights, (residuals.T, reader.T))

    def _columns(self, lags: Floats, variance: Floats, df: float) -> dict[str, Floats]:
        columns = t_columns("lag", lags, np.sqrt(variance + 1e-12 / self.weights.mean()), df)
        return columns | {"qvalue": false_discovery_rates(columns["pvalue"])}

    def by_gene(self) -> dict[str, Floats]:
        if self.estimate.basis == "replicates":
            return self._columns(self.lags, pooled_variance(*self.shares), self.estimate.df)
        df = len(self.shares[0]) - 3
        own = (self.shares[0] ** 2).sum(axis=0) / df / self.weights
        return self._columns(self.lags, own + self.estimate.variance(self.slopes), df)

    def by_set(self, members: Any) -> dict[str, Floats]:
        """`members` is sets x genes. A set's error is from its cultures or arrays, not its
        genes."""

        def mean(values: Floats) -> Floats:
            return np.asarray((members @ (values * self.weights).T).T / (members @ self.weights))

        if self.estimate.basis == "replicates":
            return self._columns(
                mean(self.lags), pooled_variance(*map(mean, self.shares)), self.estimate.df
            )
        arrays = mean(self.shares[0] * self.shares[1])
        df = len(arrays) - 3
        own = (arrays**2).sum(axis=0) * len(arrays) / df
        return self._columns(mean(self.lags), own + self.estimate.variance(mean(self.slopes)), df)
