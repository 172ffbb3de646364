"""Compares the metrics across several data sets."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from genetempo._typing import Tables
from genetempo.results.result import Result, recorded


@dataclass(frozen=True, eq=False, repr=False)
class MetricComparison(Result):
    """What `compare_metrics` returns.

    Attributes:
        table: A row per metric, best first: `mean_rank` (1 is best) and `mean_score`.
        scores: Metrics x data sets.
        statistic: Friedman's; NaN with fewer than three metrics.
        pvalue: The chance of ranks this unequal if no metric is better than another.
    """

    table: pd.DataFrame
    scores: pd.DataFrame
    statistic: float
    pvalue: float

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def tables(self) -> Tables:
        return {"ranks": self.table, "scores": self.scores}

    def __repr__(self) -> str:
        return (
            f"MetricComparison({self.scores.shape[1]} data sets, best {self.table.index[0]}, "
            f"Friedman p = {self.pvalue:.2g})"
        )


@recorded
def compare_metrics(
    rankings: Iterable[pd.DataFrame] | Mapping[str, pd.DataFrame], column: str = "score"
) -> MetricComparison:
    """Mean ranks and a Friedman test over several results of `rank_metrics`.

    Only the metrics that every data set has count. `column` picks a noise level, as "score_0.1".

    Returns:
        A `MetricComparison`.

    Example:
        >>> scores = pd.DataFrame({"score": [0.9, 0.6]}, ["pearson", "euclidean"])
        >>> gt.compare_metrics([scores, scores - 0.1]).table["mean_rank"].to_dict()
        {'pearson': 1.0, 'euclidean': 2.0}
    """
    from scipy.stats import friedmanchisquare

    named: dict[Any, pd.DataFrame] = dict(
        rankings if isinstance(rankings, Mapping) else enumerate(rankings)
    )
    if len(named) < 2 or any(column not in table for table in named.values()):
        raise ValueError(f"two or more rankings with the column {column!r} are needed")
    scores = pd.DataFrame({name: table[column] for name, table in named.items()}).dropna()
    if scores.empty:
        raise ValueError("no metric has a score in every ranking")
    ranks = scores.rank(ascending=False)
    table = pd.DataFrame({"mean_rank": ranks.mean(axis=1), "mean_score": scores.mean(axis=1)})
    can_test = len(scores) >= 3 and scores.nunique().max() > 1
    statistic, pvalue = friedmanchisquare(*scores.to_numpy()) if can_test else (np.nan, np.nan)
    table = table.sort_values("mean_rank", kind="stable")
    return MetricComparison(table, scores.loc[table.index], float(statistic), float(pvalue))
