"""Type aliases. The choices are `Literal`s, so that a misspelt one fails in the editor."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, TypedDict

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from os import PathLike

    import numpy as np
    import pandas as pd
    from numpy.typing import ArrayLike, NDArray

type Floats = NDArray[np.float64]
type Indices = NDArray[np.intp]
type Mask = NDArray[np.bool_]
type Seed = int | np.random.Generator | None
type Source = str | PathLike[str]
type Tables = Mapping[str, pd.DataFrame | NDArray[Any]]

# These are plain aliases, so that `get_args` lists the choices.
Scale = Literal["log_ratio", "log", "linear", "counts", "unknown"]
ScaleChoice = Literal["auto", Scale]
Format = Literal[
    "wide", "long", "by_sample", "pvalues", "gct", "pcl", "series_matrix", "soft", "h5ad",
    "featurecounts", "htseq", "star", "csv", "tsv", "xlsx", "parquet",
]  # fmt: skip
Imputation = Literal["regression", "knn", "dtw", "linear"]
FusionMethod = Literal["template", "chain"]
Selection = Literal["agreement", "variance"]
ClusterMethod = Literal[
    "kmeans", "fuzzy", "kmedoids", "average", "complete", "single", "weighted", "ward"
]
Statistic = Literal[
    "t", "paired", "paired_t", "f", "rank_sum", "ranksum", "correlation", "pearson"
]  # fmt: skip
Alternative = Literal["two-sided", "less", "greater"]
Namespace = Literal["BP", "MF", "CC"]
TermMeasure = Literal["resnik", "lin", "wang"]
Response = Literal["auto", "pulse", "sustained", "cyclic"]
Metric = Literal[
    "pearson", "correlation", "spearman", "kendall", "kendall_a", "goodman_kruskal",
    "weighted_goodman_kruskal", "rank_magnitude", "jackknife", "cosine", "euclidean",
    "sqeuclidean", "manhattan", "cityblock", "chebyshev", "minkowski", "sts", "lss", "yr1", "ys1",
    "dtw", "l1", "l2", "nan_euclidean", "bicor", "biweight", "abs_pearson", "abs_correlation",
    "abs_spearman", "abs_bicor", "canberra", "braycurtis", "jensenshannon",
]  # fmt: skip
Cost = Literal["euclidean", "sqeuclidean", "manhattan", "chebyshev", "pearson", "cosine"]
Steps = Literal[
    "symmetric1", "symmetric2", "asymmetric", "symmetricP05", "symmetricP1", "symmetricP2",
    "asymmetricP0", "asymmetricP05", "asymmetricP1", "asymmetricP2",
]  # fmt: skip


class ReadOptions(TypedDict, total=False):
    """What overrules the reading of a file; `genetempo.read_experiments` describes them."""

    format: Format | None
    sep: str | None
    decimal: Literal[".", ","] | None
    encoding: str | None
    id_column: str | None
    time_column: str | Sequence[str] | None
    value_column: str | None
    group_by: str | Sequence[str] | None
    layer: str | None


class DtwOptions(TypedDict, total=False):
    """The options of every form of DTW; `genetempo.dtw` describes them."""

    cost: Cost
    steps: Steps
    radius: int | None
    itakura: float | None
    open_begin: bool | Literal["a", "b", "both"]
    open_end: bool | Literal["a", "b", "both"]
    psi: int | Sequence[int] | None
    penalty: float
    derivative: bool
    normalize: bool
    max_dist: float | None


class MetricOptions(DtwOptions, total=False):
    """The options of any metric; `genetempo.pdist` describes them."""

    min_overlap: int
    p: float
    w: ArrayLike | None
