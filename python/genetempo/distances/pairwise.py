"""Distance matrices and nearest neighbours of arrays, DataFrames and courses."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from genetempo._typing import Metric, MetricOptions
from genetempo.data.foreign import as_table
from genetempo.data.frames import check_same_genes, column_times, with_columns_of
from genetempo.kernels import pairwise
from genetempo.kernels.pairwise import Neighbors
from genetempo.preprocess.overlap import with_safe_overlap

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike, NDArray


def _times(
    given: ArrayLike | None, metric: Metric, first: Any, second: Any = None
) -> ArrayLike | None:
    if given is not None:
        return given
    own = column_times(first, metric)
    return column_times(second, metric) if own is None else own


def _is_plain(table: object) -> bool:
    """An array has no names or times to look for, which counts in a small call."""
    return type(table) is np.ndarray and table.ndim == 2


def pdist(
    X: Any,
    metric: Metric = "euclidean",
    *,
    times: ArrayLike | None = None,
    out: NDArray[Any] | None = None,
    dtype: DTypeLike = np.float64,
    threads: int | None = None,
    **options: Unpack[MetricOptions],
) -> NDArray[Any]:
    """The distance between every two rows of `X`.

    Args:
        X: An object per row; NaN is a missing value. It may be sparse, a polars or Arrow table,
            or AnnData. `"dtw"` also takes a list of series of any
            lengths, each 1-D or genes x times.
        metric: One of `metrics()`, or its name in SciPy or scikit-learn.
        times: The time of each column. `"sts"` uses it; a `TimeCourse` brings its own.
        out: A float64 or float32 array to fill, such as a `numpy.memmap`.
        dtype: float32 gives a result of that type, and takes the sums of the correlations,
            the cosine and the Euclidean distance in single precision.
        threads: At most this many; by default all cores.
        **options: `min_overlap`, the fewest shared points for a pair not to be NaN; `w`, a
            weight per column as in SciPy; `p` for
            `"minkowski"`; for `"dtw"`, the options of `dtw`.

    Returns:
        The n (n - 1) / 2 distances, condensed in SciPy's order.

    Example:
        >>> gt.pdist([[0, 0], [3, 4], [0, 1]], "manhattan")
        array([7., 1., 6.])
    """
    if not _is_plain(X):
        check_same_genes(X := as_table(X), "X")
        times = _times(times, metric, X)
    return pairwise.pdist(X, metric, options, times=times, out=out, dtype=dtype, threads=threads)


def cdist(
    XA: Any,
    XB: Any,
    metric: Metric = "euclidean",
    *,
    times: ArrayLike | None = None,
    out: NDArray[Any] | None = None,
    dtype: DTypeLike = np.float64,
    threads: int | None = None,
    **options: Unpack[MetricOptions],
) -> NDArray[Any]:
    """The distance from each row of `XA` to each row of `XB`. The arguments are `pdist`'s.

    Returns:
        A row for each of `XA`, and a column for each of `XB`.

    Example:
        >>> gt.cdist([[0, 0]], [[3, 4], [0, 1]])
        array([[5., 1.]])
    """
    if not (_is_plain(XA) and _is_plain(XB)):
        check_same_genes(XA := as_table(XA), "XA")
        check_same_genes(XB, "XB")
        XB = with_columns_of(XA, XB, metric)
        times = _times(times, metric, XA, XB)
    return pairwise.cdist(
        XA, XB, metric, options, times=times, out=out, dtype=dtype, threads=threads
    )


def neighbors(
    X: Any,
    k: int,
    metric: Metric = "euclidean",
    *,
    queries: Any = None,
    times: ArrayLike | None = None,
    dtype: DTypeLike = np.float64,
    threads: int | None = None,
    **options: Unpack[MetricOptions],
) -> Neighbors:
    """The `k` rows of `X` nearest to each query, without holding the distance matrix.

    By default the queries are the rows of `X`, and none is its own neighbour. Ties go to the lower
    index. Where values are missing, `min_overlap` is by default two thirds of the points, up to 20.
    The other arguments are `pdist`'s.

    Returns:
        `indices` and `distances`, a row per query, nearest first. Where fewer than `k` distances
        are defined, a row ends in index -1 and distance NaN.

    Example:
        >>> gt.neighbors([[0, 0], [3, 4], [0, 1]], 1).indices.ravel()
        array([2, 2, 0])
    """
    check_same_genes(X := as_table(X), "X")
    check_same_genes(queries, "queries")
    queries = with_columns_of(X, queries, metric)
    times = _times(times, metric, X, queries)
    options = with_safe_overlap(options, metric, X)
    return pairwise.neighbors(
        X, k, metric, options, queries=queries, times=times, dtype=dtype, threads=threads
    )


def neighbors_within(
    X: Any,
    max_distance: float,
    metric: Metric = "euclidean",
    *,
    times: ArrayLike | None = None,
    dtype: DTypeLike = np.float64,
    threads: int | None = None,
    **options: Unpack[MetricOptions],
) -> Any:
    """The pairs of rows no further apart than `max_distance`, without holding all the distances.

    For a co-expression network of |r| >= 0.8, give 0.2 and "abs_pearson". The other arguments are
    those of `neighbors`.

    Returns:
        A symmetric SciPy CSR array of the distances, without a diagonal. A distance of 0 is stored.

    Example:
        >>> gt.neighbors_within([[0], [1], [5]], 2).toarray()[0]
        array([0., 1., 0.])
    """
    check_same_genes(X := as_table(X), "X")
    options = with_safe_overlap(options, metric, X)
    return pairwise.pairs_within(
        {"X": X},
        max_distance,
        metric,
        options,
        times=_times(times, metric, X),
        dtype=dtype,
        threads=threads,
    )
