"""Distances and neighbours as lazy Dask arrays, block by block through the same kernels.

This needs the `dask` extra. A task uses one thread unless `threads=` says otherwise, since Dask
already runs one task per core.
"""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

import dask.array as da
import numpy as np
from dask import delayed

from genetempo._typing import Metric, MetricOptions
from genetempo.data.foreign import as_table
from genetempo.data.frames import column_times, with_columns_of
from genetempo.distances import pairwise
from genetempo.kernels.arguments import as_count, as_matrix
from genetempo.kernels.operands import is_sparse
from genetempo.kernels.pairwise import pairs_within
from genetempo.preprocess.overlap import with_safe_overlap

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike, NDArray

    from genetempo._typing import Floats

_CANDIDATE = np.dtype([("distance", np.float64), ("index", np.int64)])


def _in_row_blocks(X: Any, name: str, chunks: int) -> Any:
    if is_sparse(X := as_table(X)):
        raise TypeError(f"{name} is sparse, which only the functions without Dask take")
    rows = X if isinstance(X, da.Array) else as_matrix(X, name)
    if rows.ndim != 2:
        raise ValueError(f"{name} must have 2 dimensions, not {rows.ndim}")
    shape = (as_count(chunks, "chunks"), -1)
    return rows.rechunk(shape) if isinstance(rows, da.Array) else da.from_array(rows, shape)


def _checked(X: Any, a: Any, b: Any, metric: Metric, **options: Any) -> dict[str, Any]:
    """The options for every task. A bad one fails here, and not later on a worker."""
    if options["times"] is None:
        options["times"] = column_times(X)
    pairwise.cdist(np.ones((0, a.shape[1])), np.ones((0, b.shape[1])), metric, **options)
    return options


def _block(
    a: Floats, b: Floats, metric: Metric, dtype: DTypeLike, options: dict[str, Any]
) -> NDArray[Any]:
    return pairwise.cdist(a, b, metric, out=np.empty((len(a), len(b)), dtype), **options)


def cdist(
    XA: Any,
    XB: Any = None,
    metric: Metric = "euclidean",
    *,
    chunks: int = 4000,
    dtype: DTypeLike = np.float64,
    times: ArrayLike | None = None,
    threads: int | None = 1,
    **options: Unpack[MetricOptions],
) -> Any:
    """The distance matrix as a lazy Dask array; without `XB`, that of `XA` with itself.

    Args:
        XA: An object per row: a Dask array, or anything that `genetempo.cdist` takes as a table.
        XB: Likewise.
        metric: Any of `metrics()`.
        chunks: Rows and columns per block.
        dtype: float64 or float32.
        **options: Those of `genetempo.cdist`, as are `times` and `threads`.

    Returns:
        A Dask array.

    Example:
        >>> gt.dask.cdist([[0], [2]]).compute()[0]
        array([0., 2.])
    """
    a = _in_row_blocks(XA, "XA", chunks)
    b = a if XB is None else _in_row_blocks(with_columns_of(XA, XB, metric), "XB", chunks)
    checked = _checked(XA, a, b, metric, times=times, threads=threads, **options)
    task = partial(_block, metric=metric, dtype=dtype, options=checked)
    return da.blockwise(
        task, "ij", a, "ik", b, "jl", concatenate=True, meta=np.empty((0, 0), dtype)
    )


def _candidates(
    queries: Floats,
    own: NDArray[np.int64],
    rows: Floats,
    numbers: NDArray[np.int64],
    k: int,
    metric: Metric,
    options: dict[str, Any],
) -> NDArray[np.void]:
    """The nearest in one block, with one to spare for the query's `own` row."""
    found = np.full((len(queries), k + 1), np.array((np.nan, -1), _CANDIDATE))
    if count := min(k + 1, len(rows)):
        indices, distances = pairwise.neighbors(rows, count, metric, queries=queries, **options)
        is_other = (indices >= 0) & (numbers[indices] != own[:, None])
        found["index"][:, :count] = np.where(is_other, numbers[indices], -1)
        found["distance"][:, :count] = np.where(is_other, distances, np.nan)
    return found


def _nearest(
    candidates: NDArray[np.void], axis: object, keepdims: bool, k: int
) -> NDArray[np.void]:
    order = np.lexsort((candidates["index"], candidates["distance"]))
    return np.take_along_axis(candidates, order[:, :k], axis=1)


def neighbors(
    X: Any,
    k: int,
    metric: Metric = "euclidean",
    *,
    queries: Any = None,
    chunks: int = 10_000,
    dtype: DTypeLike = np.float64,
    times: ArrayLike | None = None,
    threads: int | None = 1,
    **options: Unpack[MetricOptions],
) -> tuple[Any, Any]:
    """Lazy indices and distances, equal to those of `genetempo.neighbors`.

    Compute both in one `dask.compute`, so that they share the work. The arguments are `cdist`'s.

    Returns:
        Two Dask arrays: the indices and the distances.

    Example:
        >>> gt.dask.neighbors([[0], [2], [3]], 1)[0].compute().ravel()
        array([1, 2, 1])
    """
    queries = with_columns_of(X := as_table(X), queries, metric)
    rows = _in_row_blocks(X, "X", chunks)
    k = as_count(k, "k")
    if k > (others := len(rows) - (queries is None)):
        raise ValueError(f"k is {k}, but there are only {others} rows to choose from")
    asking = rows if queries is None else _in_row_blocks(queries, "queries", chunks)
    numbers = da.arange(len(rows), chunks=rows.chunks[:1], dtype=np.int64)
    own = numbers if queries is None else da.full(len(asking), -1, chunks=asking.chunks[:1])
    checked = _checked(
        X, asking, rows, metric, dtype=dtype, times=times, threads=threads, **options
    )
    task = partial(_candidates, k=k, metric=metric, options=checked)
    meta = np.empty((0, 0), _CANDIDATE)
    candidates = da.blockwise(
        task, "ij", asking, "ik", own, "i", rows, "jl", numbers, "j",
        adjust_chunks={"j": k + 1}, concatenate=True, meta=meta,
    )  # fmt: skip
    best = partial(_nearest, k=k)
    found = da.reduction(
        candidates, best, best, axis=1, keepdims=True, output_size=k, dtype=_CANDIDATE, meta=meta
    )
    return found["index"], found["distance"].astype(dtype)


def _network_block(a: Floats, b: Floats | None, **settings: Any) -> Any:
    return pairs_within({"X": a} if b is None else {"XA": a, "XB": b}, **settings)


def _network(blocks: list[list[Any]]) -> Any:
    from scipy.sparse import block_array

    count = len(blocks)
    whole = [
        [blocks[i][j - i] if i <= j else blocks[j][i - j].T for j in range(count)]
        for i in range(count)
    ]
    return block_array(whole, format="csr")


def neighbors_within(
    X: Any,
    max_distance: float,
    metric: Metric = "euclidean",
    *,
    chunks: int = 10_000,
    dtype: DTypeLike = np.float64,
    times: ArrayLike | None = None,
    threads: int | None = 1,
    **options: Unpack[MetricOptions],
) -> Any:
    """The network of `genetempo.neighbors_within`, block by block. The arguments are `cdist`'s.

    Returns:
        A Dask `Delayed`, which computes to a SciPy CSR array.

    Example:
        >>> gt.dask.neighbors_within([[0], [1], [5]], 2, chunks=2).compute().nnz
        2
    """
    rows = _in_row_blocks(X, "X", chunks)
    checked = _checked(
        X,
        rows,
        rows,
        metric,
        times=times,
        threads=threads,
        **with_safe_overlap(options, metric, rows),
    )
    clock, _ = checked.pop("times"), checked.pop("threads")
    task = delayed(
        partial(
            _network_block,
            max_distance=max_distance,
            metric=metric,
            options=checked,
            times=clock,
            dtype=dtype,
            threads=threads,
        )
    )
    parts = rows.to_delayed().ravel().tolist()
    return delayed(_network)(
        [[task(a, b if j else None) for j, b in enumerate(parts[i:])] for i, a in enumerate(parts)]
    )
