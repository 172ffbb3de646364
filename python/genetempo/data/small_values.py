"""Tells logs from linear values where all lie between 0 and 40, or says that it cannot.

Neither is the default. One reading is taken only if the other is ruled out: by where the values
lie, or by how the genes' SDs grow with their level, which a logarithm undoes.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from genetempo._typing import Floats, Mask, Scale

# The SD of measured levels grows at least as their root, as Poisson noise does.
_LINEAR_POWER = 0.5
# log(x + 1) keeps some of that growth, since near 0 it is x.
_LOG_POWER = 0.35
# Past this, log(x + 1) has bent away from x.
_BENT = 1.5
# Measured levels vary by more than this share of themselves.
_LEAST_VARIATION = 0.1
# As logs, the usual gene would vary threefold.
_MOST_LOG_DEVIATION = 1.5
# As a log2, this is a million.
_HIGHEST_LOG = 20
_FEWEST_GENES = 5
_MANY_GENES = 30


class _Estimate(NamedTuple):
    value: float
    margin: float

    @classmethod
    def of(cls, value: float, error: float, genes: int) -> _Estimate:
        """With a margin of two standard errors, widened for few genes much as by Student's t."""
        return cls(value, (2 + 4 / (genes - 2)) * error)


_NO_ESTIMATE = _Estimate(np.nan, np.nan)


class _Table:
    """Summaries of the genes that vary."""

    def __init__(self, values: Floats) -> None:
        self.values = values
        self.means, self.deviations = np.nanmean(values, axis=1), np.nanstd(values, axis=1)
        self.low, self.middle, self.high = np.quantile(values[values > 0], [0.01, 0.5, 0.99])
        self.peaks = np.nanmax(values, axis=1, keepdims=True)
        # A curve without noise only comes near 0.
        self.has_zeros = (1000 * values < self.peaks).mean() > 0.005
        self.is_wide = self.has_zeros or self.high > 10 * self.low
        # Near 0, log(x + 1) is x, so only the higher genes tell the two apart.
        self.higher = self.means >= np.median(self.means)
        self.variation = np.median((self.deviations / self.means)[self.higher])

    def growth(self, genes: Mask) -> _Estimate:
        """The power of the mean by which the SDs grow."""
        levels, spreads = (np.log(own[genes]) for own in (self.means, self.deviations))
        if len(levels) < _FEWEST_GENES or np.ptp(levels) == 0:
            return _NO_ESTIMATE
        levels, spreads = levels - levels.mean(), spreads - spreads.mean()
        power = levels @ spreads / (levels @ levels)
        scatter = ((spreads - power * levels) ** 2).sum() / (len(levels) - 2)
        return _Estimate.of(power, np.sqrt(scatter / (levels @ levels)), len(levels))

    def lean(self) -> _Estimate:
        """The skewness within a gene, which is above 0 on a linear scale."""
        scores = ((self.values - self.means[:, None]) / self.deviations[:, None])[self.higher]
        skews = np.nanmean(scores**3, axis=1)
        if len(skews) < _FEWEST_GENES:
            return _NO_ESTIMATE
        return _Estimate.of(skews.mean(), skews.std() / np.sqrt(len(skews)), len(skews))

    def has_one_level(self) -> bool:
        """Whether the genes' means differ only by chance, as in made-up numbers."""
        chance = np.mean(self.deviations**2) / (self.values.shape[1] - 1)
        return len(self.means) >= 2 * _FEWEST_GENES and bool(self.means.var() < 2 * chance)

    def has_reference(self) -> bool:
        """Whether every gene is 1 at one time, at its peak or on average, or shares out a total."""
        values, is_one = self.values, self.values == 1
        totals = np.nansum(values, axis=1)
        wholes = [(self.means, 1), (totals, 1), (totals, 100)]
        if len(values) >= _FEWEST_GENES and any(np.allclose(*pair, 0.01) for pair in wholes):
            return True
        if is_one.any(axis=1).mean() > 0.9 and (values % 1 != 0).mean() > 0.5:
            is_reference = (is_one | np.isnan(values)).all(axis=0) & is_one.any(axis=0)
            if is_reference.any() or self.peaks.max() == 1:
                return True
        # Replicates of the reference time, and the ratios of arrays, only lie around 1.
        around_1 = ((values > 2 / 3) & (values < 3 / 2)).mean(axis=0).max()
        return bool(len(values) >= _MANY_GENES and not self.has_zeros and around_1 > 0.7)

    def rules_out_logs(self) -> bool:
        if self.has_reference():
            return True
        is_tiny = self.high < 0.5 and not self.has_zeros and len(self.means) >= _FEWEST_GENES
        is_huge = self.is_wide and self.high > max(_HIGHEST_LOG, 2 * self.middle)
        # Taking logs of logs does more harm than asking, so this needs a wider margin.
        power, margin = self.growth(self.higher)
        top = self.growth(self.higher & (self.means > _BENT))
        # If each gene's least value was taken off, its mean is its amplitude on any scale.
        has_levels = not self.has_one_level() and np.nanmin(self.values, axis=1).any()
        grows = power - 2 * margin > _LINEAR_POWER and top.value - top.margin > _LOG_POWER
        return bool(is_tiny or is_huge or (self.is_wide and has_levels and grows))

    def rules_out_linear(self) -> bool:
        if self.high > _HIGHEST_LOG and self.variation > _LEAST_VARIATION:
            return False
        if self.has_one_level():
            is_uniform = self.is_wide and self.high < 2.5 * self.middle
            return bool(self.has_zeros or self.low > 2 or is_uniform)
        # Ratios whose reference is left out can vary as logs do.
        if self.high < 2.5 and not self.has_zeros and self.variation > _LEAST_VARIATION:
            return False
        (power, margin), lean = self.growth(self.higher), self.lean()
        is_calm = np.median(self.deviations[self.higher]) < _MOST_LOG_DEVIATION
        if is_calm and self.variation < _LEAST_VARIATION:
            # Log intensities lie well above 0, however skewed they are.
            is_high_and_narrow = self.low > 2 and not self.is_wide
            least_power = power - margin if self.high > 5 else power
            return bool(is_high_and_narrow or least_power < _LINEAR_POWER)
        stays = is_calm and power + margin < _LOG_POWER
        leans_left = lean.value + lean.margin < 0 and power < _LINEAR_POWER
        return bool(stays or leans_left or (is_calm and power < _LOG_POWER and lean.value < 0))


def small_scale(values: Floats) -> Scale:
    varying = values[np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)]
    if not varying.size:
        return "log"
    table = _Table(varying)
    if table.rules_out_logs():
        return "linear"
    return "log" if table.rules_out_linear() else "unknown"
