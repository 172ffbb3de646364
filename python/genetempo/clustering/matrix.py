"""Clusters from all the distances: k-medoids and linkage, and their silhouette."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from genetempo.kernels import pairwise
from genetempo.kernels.arguments import check_memory
from genetempo.kernels.clustering import k_medoids
from genetempo.results.notes import Note

if TYPE_CHECKING:
    from genetempo._typing import Floats, Indices, MetricOptions


class DistanceMatrix:
    def __init__(
        self, values: Floats, metric: str, method: str, times: Floats | None, options: MetricOptions
    ) -> None:
        count, self.method = len(values), method
        way_out = 'use method="kmeans", or keep fewer rows with top='
        check_memory(count**2 * (4 if method == "kmedoids" else 12), way_out)
        self.square = np.empty((count, count), np.float32)
        pairwise.cdist(values, values, metric, options, times=times, out=self.square)
        np.fill_diagonal(self.square, 0)
        self.notes = []
        if not np.isfinite(self.square.sum(dtype=float)):
            undefined = ~np.isfinite(self.square)
            pairs = int(undefined.sum()) // 2
            if pairs == count * (count - 1) // 2:
                raise ValueError(f"{metric} is undefined for every pair of rows")
            self.square[undefined] = self.square[~undefined].max()
            text = f"took {pairs} undefined distances to be the largest"
            self.notes.append(Note(text, "distances_undefined", pairs=pairs))
        self._tree: Any = None
        if method != "kmedoids":
            from scipy.cluster.hierarchy import linkage

            distances = pairwise.pdist(values, metric, options, times=times)
            distances[~np.isfinite(distances)] = self.square.max()
            self._tree = linkage(distances, method)  # type: ignore[arg-type]
            # Cutting by the order of the merges gives exactly k clusters, even where heights tie.
            self._tree[:, 2] = np.arange(len(self._tree))

    def partition(self, k: int, seed: int) -> Indices:
        if self._tree is None:
            return k_medoids(self.square, k, seed)
        from scipy.cluster.hierarchy import fcluster

        return fcluster(self._tree, len(self._tree) - k + 0.5, "distance").astype(np.intp) - 1

    def silhouette(self, labels: Indices) -> float:
        """The mean width. It is a matrix product, where scikit-learn's takes ten times as long."""
        labels = np.unique(labels, return_inverse=True)[1]
        members = np.eye(labels.max() + 1, dtype=np.float32)[labels]
        sums, sizes = (self.square @ members).astype(float), members.sum(axis=0)
        within = sums[np.arange(len(labels)), labels] / np.maximum(sizes[labels] - 1, 1)
        nearest = np.where(members, np.inf, sums / sizes).min(axis=1)
        larger = np.maximum(within, nearest)
        is_defined = (sizes[labels] > 1) & (larger > 0) & np.isfinite(nearest)
        return float(((nearest - within)[is_defined] / larger[is_defined]).sum() / len(labels))
