"""What `compare_timing` returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd

from genetempo.results.result import GeneResult

if TYPE_CHECKING:
    from genetempo._typing import Tables

type ByPair = dict[tuple[str, str], pd.DataFrame]


def _stacked(tables: ByPair) -> pd.DataFrame:
    return pd.concat(tables, names=["a", "b"]).reset_index(["a", "b"])


@dataclass(frozen=True, eq=False, repr=False)
class Timing(GeneResult):
    """Which conditions respond first. A lag is positive when `a` is earlier than `b`.

    Attributes:
        pairs: A row each: `a` and `b`; which is `earlier` (a name, or None), by the `lag` with its
            95% interval and `pvalue`; which is `faster`, by the `pace` (above 1 if `a` is) with its
            interval and `pace_pvalue`; their `basis`, "replicates" or "arrays"; the `middle` of the
            response, where the lag is taken; the `correlation` of the aligned courses; the HMM's
            `contrast`; the responding `genes`, and those `supporting` the verdict; and the
            `response`, "pulse", "sustained" or "periodic". With too few genes the rest is missing.
        order: Tiers of names. Each condition is earlier, by its own pair's verdict, than every one
            of a later tier.
        contradictions: The verdicts that run in a circle.
        delays: Each condition's time behind the earliest, fitted to all the pairs' lags.
        genes: By pair, a row per responding gene: its `direction`, its times of half-rise or of
            peak `time_a` and `time_b`, its `amplitude` in log2, its `lag` with its interval,
            `pvalue` and `qvalue`, and whether it `supports` the verdict.
        sets: By pair, the same for each gene set or term; missing where it has too few `genes`.
        maps: By pair, the time map with its 95% band.
        features: By pair, the means of the HMM's feature states.
        profiles: By pair, the median scaled response under each condition; empty for cycles.
        cultures: By pair, the same for each culture.
        joint: If asked for, the feature states of one model over all conditions.
        unit: That of the lags.
    """

    pairs: pd.DataFrame
    order: list[list[str]]
    contradictions: list[str]
    delays: pd.Series
    genes: ByPair
    features: ByPair
    profiles: ByPair
    joint: pd.DataFrame | None
    unit: str | None
    # A comparison that release 0.1.0 stored has none of these.
    sets: ByPair = field(default_factory=dict)
    maps: ByPair = field(default_factory=dict)
    cultures: ByPair = field(default_factory=dict)

    def to_frame(self) -> pd.DataFrame:
        return self.pairs.copy()

    def tables(self) -> Tables:
        ranks = {name: rank for rank, tier in enumerate(self.order, 1) for name in tier}
        tables = {
            "pairs": self.pairs,
            "order": self.delays[list(ranks)].to_frame().assign(rank=list(ranks.values())),
            "genes": _stacked(self.genes),
        }
        tables |= {
            name: _stacked(own)
            for name, own in [("sets", self.sets), ("time_maps", self.maps)]
            if own
        }
        if self.features:
            means = {
                pair: table.set_axis(["mean_a", "mean_b"], axis=1)
                for pair, table in self.features.items()
            }
            tables["features"] = pd.concat(means, names=["a", "b"]).reset_index()
        if self.joint is not None:
            tables["joint"] = self.joint
        return tables

    def gene_groups(self) -> pd.Series:
        """Its sets have lags of their own, so no group is tested for enrichment."""
        return pd.Series(-1, _stacked(self.genes).index.unique())

    def __repr__(self) -> str:
        return f"Timing({' < '.join(' = '.join(tier) for tier in self.order)})"
