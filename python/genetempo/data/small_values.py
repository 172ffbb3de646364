"""Tells logs from linear values where all lie between 0 and 40, or says that it cannot.

Neither is the default. One reading is taken only if the other is ruled out: by where the values
lie, or by how the genes vary. Measured levels vary by a tenth of themselves or more, by more the
higher they are, and further up than down; a logarithm undoes all three.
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
# Under this, log(x + 1) is x to within a fifth.
_TINY = 0.5
# Past this, log(x + 1) has bent away from x.
_BENT, _FEW_BENT = 1.5, 0.05
# Under this lie ratios, shares and log(x + 1) of weak genes, which nothing tells apart.
_LEAST_TELLING = 3
# The highest level over the lowest.
_NARROW = 3.5
# Measured levels vary by more than this share of themselves.
_LEAST_VARIATION = 0.1
# The SDs of that share's log: between genes, and between tables.
_GENES_DIFFER, _TABLES_DIFFER = 0.5, 0.15
# The SD of the mean skewness between tables.
_ODD_LEAN = 0.1
# As logs, the usual gene would vary threefold.
_MOST_LOG_DEVIATION = 1.5
# As a log2, this is a million.
_HIGHEST_LOG = 20
# In margins, which are two standard errors each.
_ENOUGH, _ENOUGH_OF_MANY = 1.25, 0.75
_FEWEST_GENES = 5
_MANY_GENES = 30


class _Estimate(NamedTuple):
    value: float
    margin: float

    @classmethod
    def of(cls, value: float, error: float, genes: int) -> _Estimate:
        """With a margin of two standard errors, widened for few genes much as by Student's t."""
        return cls(value, (2 + 4 / (genes - 2)) * error)

    def shortfall(self, least: float) -> float:
        """How many margins it lies under `least`; 0 if there is no estimate."""
        return float(np.nan_to_num((least - self.value) / max(self.margin, 1e-9)))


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

    def variation(self) -> _Estimate:
        """The log of the usual gene's SD over its mean."""
        shares = (self.deviations / self.means)[self.higher]
        error = np.sqrt(_TABLES_DIFFER**2 + _GENES_DIFFER**2 / len(shares))
        return _Estimate(np.log(np.median(shares)), 2 * error)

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
        # An odd sample bends all the genes at once.
        error = np.sqrt(_ODD_LEAN**2 + skews.var() / len(skews))
        return _Estimate.of(skews.mean(), error, len(skews))

    def has_one_level(self) -> bool:
        """Whether the genes' means differ only by chance, as in made-up numbers."""
        chance = np.mean(self.deviations**2) / (self.values.shape[1] - 1)
        return len(self.means) >= 2 * _FEWEST_GENES and bool(self.means.var() < 2 * chance)

    def is_made_up(self) -> bool:
        """For genes of one level. A few measured ones can have that by chance."""
        is_uniform = max(20 * self.low, _TINY) < self.high < 2.5 * self.middle
        if len(self.means) < _MANY_GENES:
            is_normal = self.low > 2 and self.high < 1.75 * self.middle
            # Falling ratios pass 1 by a little.
            is_uniform &= not 1 < self.peaks.max() < _LEAST_TELLING
            return bool(is_normal or (is_uniform and self.lean().shortfall(0) > -1))
        return bool(is_uniform or self.low > 2 or self.has_zeros)

    def has_reference(self) -> bool:
        """Whether every gene is 1 at one time, at its peak or on average, or shares out a total."""
        values, is_one = self.values, self.values == 1
        totals = np.nansum(values, axis=1)
        wholes = [(self.means, 1), (totals, 1), (totals, 100)]
        if len(values) >= _FEWEST_GENES and any(np.allclose(*pair, 0.01) for pair in wholes):
            return True
        if len(values) > 1 and is_one.any(axis=1).mean() > 0.9 and (values % 1 != 0).mean() > 0.5:
            is_reference = (is_one | np.isnan(values)).all(axis=0) & is_one.any(axis=0)
            # A few genes can lie on a floor of 1 at once, but then at other times too.
            is_plain = len(values) >= 2 * _FEWEST_GENES or not is_one[:, ~is_reference].any()
            if (is_reference.any() and is_plain) or self.peaks.max() == 1:
                return True
        # Ratios have no floor, as the logs of few counts do.
        if len(values) < _MANY_GENES or self.has_zeros or (values == self.low).mean() > 0.01:
            return False
        # Replicates of the reference time, and the ratios of arrays, only lie around 1.
        around_1 = ((values > 2 / 3) & (values < 3 / 2)).mean(axis=0)
        logs = np.log(np.where(values > 0, values, np.nan))
        apart = np.nanmean(logs[:, around_1.argmax()] ** 2)
        # So may weak genes' logs, but they lie further apart than they move.
        return bool(around_1.max() > 0.7 and apart < 1.5 * np.nanvar(logs, axis=1).mean())

    def rules_out_logs(self) -> bool:
        is_tiny = self.high < _TINY and not self.has_zeros and len(self.means) >= _MANY_GENES
        if is_tiny or self.has_reference():
            return True
        if self.high < _LEAST_TELLING or not self.is_wide:
            return False
        # Taking logs of logs does more harm than asking, so this needs a wider margin.
        grows = self.growth(self.higher).shortfall(_LINEAR_POWER) < -2
        bent = self.higher & (self.means > _BENT)
        grows &= bent.mean() > _FEW_BENT and self.growth(bent).shortfall(_LOG_POWER) < -1
        # If each gene's least value was taken off, its mean is its amplitude on any scale.
        has_levels = not self.has_one_level() and np.nanmin(self.values, axis=1).any()
        return bool(self.high > max(_HIGHEST_LOG, 2 * self.middle) or (has_levels and grows))

    def rules_out_linear(self) -> bool:
        steadiness = self.variation().shortfall(np.log(_LEAST_VARIATION))
        if self.high > _HIGHEST_LOG and steadiness < 0:
            return False
        # Any scale can be brought to one mean or peak.
        at_top = np.isclose(self.peaks, self.peaks.max(), 1e-6).sum()
        has_one_mean = len(self.means) > 1 and np.allclose(self.means, self.means[0], 5e-3)
        if has_one_mean or at_top > max(len(self.means) / 10, 1):
            return False
        if self.has_one_level():
            return self.is_made_up()
        # Weak intensities are steady too, if not half as steady as their logs.
        grows = self.growth(self.means > _BENT).value > 1.5 * _LINEAR_POWER
        if grows and self.variation().value > np.log(_LEAST_VARIATION / 2):
            return False
        is_wild = np.median(self.deviations[self.higher]) > _MOST_LOG_DEVIATION
        if self.high < _LEAST_TELLING or is_wild:
            return False
        if self.higher.sum() < _FEWEST_GENES:
            return steadiness > _ENOUGH
        # The levels of genes span orders of magnitude, and their logs do not.
        if len(self.means) >= 4 * _FEWEST_GENES and self.low > max(2, self.high / _NARROW):
            return True
        growths = [self.growth(genes) for genes in (self.higher, self.means > _BENT)]
        flatness = np.mean([own.shortfall(_LINEAR_POWER) for own in growths])
        # Logs can vary much as well, so that counts little against them.
        together = max(steadiness, -0.5) + flatness + self.lean().shortfall(0)
        enough = _ENOUGH if len(self.means) < _MANY_GENES else _ENOUGH_OF_MANY
        return bool(max(steadiness, together) > enough)


def small_scale(values: Floats) -> Scale:
    varying = values[np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)]
    if not varying.size:
        return "log"
    table = _Table(varying)
    if table.rules_out_logs():
        return "linear"
    return "log" if table.rules_out_linear() else "unknown"
