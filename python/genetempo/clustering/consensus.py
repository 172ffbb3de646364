"""Consensus of partitions by the hybrid bipartite graph formulation (Fern and Brodley 2004)."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from genetempo.clustering.partition import LEFT_OUT, by_size
from genetempo.data.frames import is_counted, reordered, row_ids
from genetempo.data.gene_ids import GeneIndex, all_genes, as_gene_list
from genetempo.kernels.arguments import as_count, as_seed
from genetempo.results.result import recorded

if TYPE_CHECKING:
    from collections.abc import Iterable

    from genetempo._typing import Seed

_MOST_CLUSTERS = 2000


def _as_table(partitions: Iterable[Any] | pd.DataFrame) -> pd.DataFrame:
    if isinstance(partitions, pd.DataFrame):
        return partitions
    given: list[Any] = list(partitions.values() if isinstance(partitions, dict) else partitions)
    if not given or any(np.ndim(labels) != 1 for labels in given):
        raise ValueError("partitions must be one or more sequences of labels")
    are_named = all(isinstance(labels, pd.Series) for labels in given)
    if are_named and not any(is_counted(p.index) or p.index.has_duplicates for p in given):
        ids, rows = all_genes([GeneIndex(as_gene_list(labels.index)) for labels in given])
        columns = (np.array([*p, None], object)[own] for p, own in zip(given, rows, strict=True))
        index = given[0].index if len(ids) == len(given[0]) else pd.Index(ids)
        return pd.DataFrame(dict(enumerate(columns)), index)
    given = [reordered(labels, row_ids(given[0])) for labels in given]
    if len(lengths := {len(labels) for labels in given}) > 1:
        raise ValueError(f"the partitions differ in length: {sorted(lengths)}")
    return pd.DataFrame(dict(enumerate(map(list, given))), given[0].index if are_named else None)


@recorded
def consensus(partitions: Iterable[Any] | pd.DataFrame, k: int, *, rng: Seed = 0) -> pd.Series:
    """One partition into `k` clusters from several, numbered from 0 for the largest.

    Objects and the partitions' clusters are the two sides of a graph, which is cut spectrally.

    Args:
        partitions: Sequences of labels, or a DataFrame with one per column. Series are matched by
            id. A label of -1 or NaN abstains, and an object that has only those gets -1.
        k: The number of clusters.
        rng: A seed or a NumPy generator, for k-means.

    Returns:
        A cluster number per object.

    Example:
        >>> gt.consensus([[0, 0, 0, 1, 1], [5, 5, 5, 2, 2], [0, 0, 1, 1, 1]], 2).tolist()
        [0, 0, 0, 1, 1]
    """
    from scipy.linalg import svd
    from sklearn.cluster import KMeans

    table = _as_table(partitions)
    k = as_count(k, "k")
    codes = [pd.factorize(labels.mask(labels == LEFT_OUT))[0] for _, labels in table.items()]
    counts = [int(own.max(initial=-1)) + 1 for own in codes]
    if not k <= sum(counts) <= _MOST_CLUSTERS:
        raise ValueError(
            f"the partitions need from k = {k} to {_MOST_CLUSTERS} clusters in all, not "
            f"{sum(counts)}"
        )
    members = np.hstack(
        [own[:, None] == np.arange(count) for own, count in zip(codes, counts, strict=True)]
    )
    rows = np.flatnonzero(members.any(axis=1))
    if len(rows) < k:
        raise ValueError(f"k is {k}, but only {len(rows)} objects have a label")
    objects, weights, clusters = svd(
        members[rows] / np.sqrt(members.sum(axis=0)), full_matrices=False
    )
    # Directions of no weight are arbitrary, and would split objects that every partition joins.
    kept = min(k, int((weights > 1e-9 * weights[0]).sum()))
    points = np.vstack([objects[:, :kept], clusters[:kept].T])
    points /= np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-12)
    found = KMeans(k, n_init=10, random_state=as_seed(rng) % 2**32).fit_predict(points.round(12))
    labels = np.full(len(table), LEFT_OUT)
    labels[rows] = by_size(found[: len(rows)])
    return pd.Series(labels, table.index, name="cluster")
