"""Clusters around centres, in memory linear in the rows, and the choice of their number."""

from __future__ import annotations

from collections.abc import Callable
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from genetempo.data.summaries import zscore
from genetempo.kernels import pairwise, warping
from genetempo.kernels.clustering import MeansSettings, k_means

if TYPE_CHECKING:
    from genetempo._typing import Floats, Indices, MetricOptions

METRICS = ("pearson", "spearman", "cosine", "euclidean", "sqeuclidean")
"""Those that are Euclidean distances between transformed rows."""
_MOST_DTW_ROUNDS = 30
_ROWS_OF_NOISE = 1000
# The separation of the halves of a uniform distribution.
_EVEN_SPREAD = 12**0.5
# Under one shape plus noise, these ratios have SDs of up to 0.07 and of about 0.03.
_MORE_EXPLAINED = 1.2
FURTHER_APART = 1.06


class Partition(NamedTuple):
    labels: Indices
    memberships: Floats | None = None


def as_points(values: Floats, metric: str) -> Floats:
    """The rows, such that their Euclidean distances rise with the metric's."""
    if metric == "spearman":
        from scipy.stats import rankdata

        values = rankdata(values, axis=1, nan_policy="omit")
    if metric == "cosine":
        return np.asarray(
            values / np.sqrt(np.nanmean(values**2, axis=1, keepdims=True)).clip(1e-300)
        )
    return zscore(values) if metric in ("pearson", "spearman") else values


def estimated_fuzzifier(rows: int, columns: int) -> float:
    """Schwaemmle and Jensen's (2010), at which randomised data gives no clusters."""
    power = -0.0406 * np.log(rows) - 0.1134
    return float(1 + (1418 / rows + 22.05) / columns**2 + (12.33 / rows + 0.243) * columns**power)


def around_means(
    values: Floats, k: int, metric: str, fuzzifier: float | None, seed: int
) -> Partition:
    is_spherical = fuzzifier is None and "euclidean" not in metric
    _, table = k_means(as_points(values, metric), MeansSettings(k, seed, is_spherical, fuzzifier))
    return (
        Partition(table.argmin(axis=1))
        if fuzzifier is None
        else Partition(table.argmax(axis=1), table)
    )


def around_barycenters(values: Floats, k: int, options: MetricOptions, seed: int) -> Partition:
    """DTW k-means, from the centres of plain k-means."""
    warp: MetricOptions = {"cost": "sqeuclidean", **options}
    centres, table = k_means(values, MeansSettings(k, seed))
    labels = np.full(len(values), -1)
    for _ in range(_MOST_DTW_ROUNDS):
        table = pairwise.cdist(centres, values, "dtw", warp)
        before, labels = labels, np.nan_to_num(table, nan=np.inf).argmin(axis=0)
        if (before != labels).mean() < 1e-3:
            break
        for number in np.unique(labels):
            centres[number] = warping.barycenter(
                values[labels == number], centres[number], 1, 0, warp, None
            )
    return Partition(labels)


def _separation(points: Floats, k: int, seed: int) -> float:
    """The least distance between two clusters' means, in their SDs along the line between them."""
    centres, table = k_means(points, MeansSettings(k, seed, starts=4, iterations=30))
    members = np.eye(k)[table.argmin(axis=1)]
    sizes, squared = members.sum(axis=0), ((centres[:, None] - centres) ** 2).sum(axis=2)
    # A row's place along such a line follows from its squared distances to the two ends.
    along = (table.min(axis=1, keepdims=True) - table + members @ squared) / 2
    scatter = members.T @ along**2
    variances = (scatter + scatter.T) / (sizes[:, None] + sizes - 2).clip(1)
    pairs = np.triu_indices(k, 1)
    return float(
        (squared[pairs] / np.sqrt(variances[pairs] + 1e-12 * squared[pairs] ** 2 + 1e-300)).min()
    )


def _explained(points: Floats, seed: int) -> float:
    """The share of the rows' variance that a few clusters explain."""
    left = k_means(points, MeansSettings(4, seed, starts=2, iterations=30))[1].min(axis=1).mean()
    return float(1 - left / max(points.var(axis=0).sum(), 1e-300))


def choose_count(
    points: Floats, most: int, seed: int, *, are_scores: bool
) -> tuple[int, dict[int, list[float]]]:
    """The most clusters that stay further apart than those cut from one shape plus noise.

    Also, for each k, the separation of the rows' clusters and that of the noise's.
    """
    points = np.nan_to_num(np.where(np.isnan(points), np.nanmean(points, axis=0), points))
    shape, random = points.mean(axis=0), np.random.default_rng(seed)
    one_shape = [
        np.nan_to_num(zscore(shape + random.permuted(points - shape, axis=1)))
        if are_scores
        else shape + random.normal(size=points.shape) * points.std(axis=0)
        for _ in range(min(-(-_ROWS_OF_NOISE // len(points)), 8))
    ]
    # Rows that are not z-scores spread along their shape, by amplitude.
    least = 0 if are_scores else _EVEN_SPREAD

    def in_noise(measure: Callable[..., float], *arguments: int) -> float:
        return fmean(measure(own, *arguments) for own in one_shape)

    found = {
        k: [_separation(points, k, seed), max(in_noise(_separation, k, seed), least)]
        for k in range(2, most + 1)
    }
    # The least of many distances varies too much to say whether there are any clusters at all.
    if _explained(points, seed) <= _MORE_EXPLAINED * in_noise(_explained, seed):
        return 1, found
    clear = [k for k, (own, noise) in found.items() if own > FURTHER_APART * noise]
    return max(clear, default=1), found
