"""A scikit-learn transformer for the neighbour graph under any metric."""

from __future__ import annotations

import warnings
from copy import deepcopy
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from genetempo.data.course import TimeCourse
from genetempo.data.foreign import SparseTable, as_table
from genetempo.data.frames import column_times, row_ids, with_columns_of
from genetempo.distances.pairwise import neighbors
from genetempo.kernels.arguments import as_count
from genetempo.kernels.operands import as_dense
from genetempo.results.state import Stored

if TYPE_CHECKING:
    from collections.abc import Mapping

    from numpy.typing import ArrayLike

    from genetempo._typing import Metric


class NeighborsTransformer(
    Stored,
    ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc]
    TransformerMixin,  # type: ignore[misc]
    BaseEstimator,  # type: ignore[misc]
):
    """The sparse graph that estimators with `metric="precomputed"`, UMAP and scanpy take.

    It follows scikit-learn's `KNeighborsTransformer`: a fitted row is its own nearest neighbour,
    stored as an explicit 0, and in "distance" mode each row has one entry more for that.

    Args:
        n_neighbors: Per row.
        mode: "distance" or "connectivity".
        metric: Any of `metrics()`. "dtw" also takes series of any lengths, or of several genes.
        metric_params: The metric's options and `times`, as in `pdist`.
        threads: At most this many; the result does not depend on it.

    Example:
        >>> gt.NeighborsTransformer(1).fit_transform([[0], [1], [5]]).toarray()[2]
        array([0., 4., 0.])
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        mode: Literal["distance", "connectivity"] = "distance",
        metric: Metric = "euclidean",
        metric_params: Mapping[str, Any] | None = None,
        threads: int | None = None,
    ) -> None:
        self.n_neighbors, self.mode, self.metric = n_neighbors, mode, metric
        self.metric_params, self.threads = metric_params, threads

    @property
    def _n_features_out(self) -> int:
        return int(self.n_samples_fit_)

    def _rows(self, X: Any, *, reset: bool) -> Any:
        if str(self.metric).lower() == "dtw":
            rows = as_dense(X, "X")
            if isinstance(rows, list) or not reset:
                return rows
        # Columns were matched by name already, and a table without names goes by position.
        if isinstance(X, SparseTable | TimeCourse) or (hasattr(X, "iloc") and not reset):
            X = X.tocsr() if isinstance(X, SparseTable) else X.values
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "X does not have valid feature names")
            kinds = [np.float64, np.float32]
            return validate_data(
                self,
                X,
                reset=reset,
                accept_sparse="csr",
                dtype=kinds,
                ensure_all_finite="allow-nan",
            )

    def fit(self, X: Any, y: object = None) -> Self:
        """Keeps a copy of the rows among which neighbours are sought."""
        X = as_table(X)
        self.rows_ = deepcopy(self._rows(X, reset=True))
        self.n_samples_fit_ = (
            len(self.rows_) if isinstance(self.rows_, list) else self.rows_.shape[0]
        )
        self.times_ = column_times(X)
        # One row keeps the labels that later tables are matched to.
        self._labelled = X.take([0]) if row_ids(X) is not None else None
        if isinstance(X, SparseTable):
            self._labelled = pd.DataFrame(columns=X.columns)
        return self

    def transform(self, X: ArrayLike) -> csr_matrix[np.float64]:
        """X's rows x the fitted rows, nearest first; a pair without a distance has no entry."""
        check_is_fitted(self, "rows_")
        if self.mode not in ("distance", "connectivity"):
            raise ValueError(f"mode must be 'distance' or 'connectivity', not {self.mode!r}")
        count = as_count(self.n_neighbors, "n_neighbors") + (self.mode == "distance")
        options: dict[str, Any] = {
            "times": self.times_,
            "threads": self.threads,
            **(self.metric_params or {}),
        }
        indices, distances = neighbors(
            self.rows_,
            count,
            self.metric,
            queries=self._rows(with_columns_of(self._labelled, X, self.metric), reset=False),
            **options,
        )
        found = np.isfinite(distances)
        entries = distances[found] if self.mode == "distance" else np.ones(found.sum())
        starts = np.r_[0, found.sum(axis=1).cumsum()]
        return csr_matrix((entries, indices[found], starts), (len(indices), self.n_samples_fit_))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags
