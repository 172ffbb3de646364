"""Hierarchical and k-medoids clustering on any metric."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Unpack, get_args

import numpy as np
import pandas as pd

from genetempo._typing import ClusterMethod, MetricOptions
from genetempo.distances.pairwise import cdist, pdist
from genetempo.kernels.arguments import as_count, as_seed
from genetempo.preprocess.rows import Rows
from genetempo.results.notes import Note
from genetempo.results.result import recorded

if TYPE_CHECKING:
    from collections.abc import Callable

    from numpy.typing import ArrayLike

    from genetempo._typing import Floats, Indices, Metric, ScaleChoice, Seed

METHODS = get_args(ClusterMethod)
LEFT_OUT = -1
MOST_OBJECTS = 40_000
_MOST_TO_CHOOSE_ON = 2000
_MOST_CHOSEN_CLUSTERS = 12
_STARTS = 3


def by_size(labels: Indices) -> Indices:
    """Numbers the clusters from 0, largest first."""
    _, first, groups, sizes = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    return np.lexsort((first, -sizes)).argsort()[groups]


def _silhouette(square: Floats, labels: Indices) -> float:
    """The mean width. It is one matrix product, where scikit-learn's takes ten times as long."""
    members = np.eye(labels.max() + 1)[labels]
    sums, sizes, rows = square @ members, members.sum(axis=0), np.arange(len(labels))
    within = sums[rows, labels] / np.maximum(sizes[labels] - 1, 1)
    nearest = np.where(members, np.inf, sums / sizes).min(axis=1)
    is_defined = (sizes[labels] > 1) & (np.maximum(within, nearest) > 0) & np.isfinite(nearest)
    return float(
        ((nearest - within)[is_defined] / np.maximum(within, nearest)[is_defined]).sum()
        / len(labels)
    )


def _partitioner(
    distances: Floats, square: Floats, method: str, seed: int
) -> Callable[[int], Indices]:
    if method == "kmedoids":
        import kmedoids

        def partition(k: int) -> Indices:
            # It reads down columns, which in the transpose are adjacent: several times as fast.
            # Its parallel search depends on timing, and one thread gives the same answer each time.
            fits = (
                kmedoids.fasterpam(square.T, k, random_state=(seed + start) % 2**31, n_cpu=1)
                for start in range(_STARTS)
            )
            return by_size(min(fits, key=lambda fit: fit.loss).labels)

        return partition
    from scipy.cluster.hierarchy import fcluster, linkage

    tree = linkage(distances, method)  # type: ignore[arg-type]
    # Cutting by the order of the merges gives exactly k clusters, even where heights tie.
    tree[:, 2] = np.arange(len(tree))
    return lambda k: by_size(fcluster(tree, len(tree) - k + 0.5, "distance").astype(np.intp))


@recorded
def cluster(
    X: Any,
    k: int | None = None,
    metric: Metric = "pearson",
    method: ClusterMethod = "kmedoids",
    *,
    times: ArrayLike | None = None,
    scale: ScaleChoice = "auto",
    rng: Seed = 0,
    threads: int | None = None,
    **options: Unpack[MetricOptions],
) -> pd.Series:
    """A cluster number for each row, from 0 for the largest cluster.

    A time course is brought to a log scale first, be it a `TimeCourse` or a DataFrame with times as
    its columns. Any other DataFrame is if it holds read counts, and an array only if `scale` asks.

    Args:
        X: An object per row: a `TimeCourse`, a DataFrame or an array.
        k: The number of clusters; by default the one from 2 to 12 with the best silhouette.
        metric: Any of `metrics()`.
        method: "kmedoids"; or SciPy's linkage "average" (also "hierarchical"), "complete",
            "single", "weighted" or "ward".
        times: The time of each column, if X does not bring them.
        scale: What the values are; by default recognised. "log" keeps them as they are.
        rng: A seed or a NumPy generator, for k-medoids.
        threads: At most this many; the result does not depend on it.
        **options: The metric's, as in `pdist`.

    Returns:
        The numbers by row. A row that is mostly missing, or has no distance under the metric, gets
        -1. `attrs` hold `k`, its `silhouette`, the `silhouettes` of every k tried, and `notes`.

    Example:
        >>> gt.cluster([[1, 2, 4], [9, 5, 1], [2, 3, 6]], 2).tolist()
        [0, 1, 0]
    """
    from scipy.spatial.distance import squareform

    name = {"hierarchical": "average", "k-medoids": "kmedoids"}.get(method, method)
    if name not in METHODS:
        raise ValueError(f"unknown method {method!r}; choose from {', '.join(METHODS)}")
    rows = Rows.of(X, times, scale)
    if len(rows.ids) > MOST_OBJECTS:
        raise ValueError(f"clustering takes up to {MOST_OBJECTS} rows; keep the most variable")
    flat = np.ones((1, rows.values.shape[1]))
    between_flat = cdist(flat, flat, metric, times=rows.times, **options)
    usable, notes = rows.usable(allow_flat=bool(np.isfinite(between_flat).all()))
    is_chosen = k is None or k == "auto"  # type: ignore[comparison-overlap]
    fewest = 3 if is_chosen else max(as_count(k, "k"), 2)
    if len(usable) < fewest:
        reasons = "".join(f" ({note})" for note in notes)
        raise ValueError(f"{len(usable)} usable rows are too few; {fewest} are needed{reasons}")

    distances = pdist(rows.values[usable], metric, times=rows.times, threads=threads, **options)
    if (undefined := ~np.isfinite(distances)).any():
        if undefined.all():
            raise ValueError(f"{metric} is undefined for every pair of rows")
        distances[undefined] = distances[~undefined].max()
        text = f"took {undefined.sum()} undefined distances to be the largest"
        notes.append(Note(text, "distances_undefined", pairs=undefined.sum()))
    square = squareform(distances)
    seed = as_seed(rng)
    trial = square
    if is_chosen and len(usable) > _MOST_TO_CHOOSE_ON:
        sample = np.random.default_rng(seed).choice(len(usable), _MOST_TO_CHOOSE_ON, replace=False)
        trial = square[np.ix_(sample, sample)]
        text = f"chose the number of clusters on {_MOST_TO_CHOOSE_ON} random rows"
        notes.append(Note(text, "k_from_sample", rows=_MOST_TO_CHOOSE_ON))
    partition = _partitioner(distances if trial is square else squareform(trial), trial, name, seed)
    most = min(_MOST_CHOSEN_CLUSTERS, len(usable) - 1)
    counts = range(2, most + 1) if is_chosen else [as_count(k, "k")]
    partitions = {count: partition(count) for count in counts}
    silhouettes = {count: _silhouette(trial, labels) for count, labels in partitions.items()}
    best = max(silhouettes, key=silhouettes.__getitem__)
    found, width = partitions[best], silhouettes[best]
    if trial is not square:
        found = _partitioner(distances, square, name, seed)(best)
        width = _silhouette(square, found)

    labels = np.full(len(rows.ids), LEFT_OUT)
    labels[usable] = found
    result = pd.Series(labels, rows.ids, name="cluster")
    result.attrs.update(k=best, silhouette=width, silhouettes=silhouettes, notes=rows.notes + notes)
    return result
