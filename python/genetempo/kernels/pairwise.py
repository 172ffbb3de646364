"""Distance matrices and nearest neighbours, for every metric."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from genetempo._core import (
    distances as core_distances,
    metrics as core_metrics,
    nearest as core_nearest,
    within as core_within,
)
from genetempo._typing import Floats
from genetempo.kernels.arguments import allocate, as_count, as_floats
from genetempo.kernels.operands import (
    WEIGHED_IN_KERNEL,
    Operand,
    SparseRows,
    as_dense,
    as_sparse,
    weighed,
)
from genetempo.kernels.settings import Control, control

if TYPE_CHECKING:
    from collections.abc import Mapping

    from numpy.typing import ArrayLike, DTypeLike, NDArray

    from genetempo._typing import Metric


class _Kind(NamedTuple):
    name: str
    singles: bool
    sparse: bool


_KINDS: dict[str, _Kind] = {
    alias: _Kind(names[0], singles, sparse)
    for names, _, singles, sparse in core_metrics()
    for alias in names
}


class Neighbors(NamedTuple):
    """A row per query, nearest first."""

    indices: NDArray[np.int64]
    distances: Floats


class Request(NamedTuple):
    """What the compiled driver compares; each set comes with its name, for errors."""

    a: tuple[str, Operand]
    b: tuple[str, Operand] | None
    metric: str
    times: list[float] | None
    options: Mapping[str, object]
    control: Control
    weights: list[float] | None
    single: bool


def metrics(*, time_course: bool = True) -> list[Metric]:
    """The names of the metrics.

    Args:
        time_course: False leaves out those that need ordered columns.

    Returns:
        A name per metric, without the aliases.

    Example:
        >>> "dtw" in gt.metrics(), "dtw" in gt.metrics(time_course=False)
        (True, False)
    """
    return [names[0] for names, needs_order, *_ in core_metrics() if time_course or not needs_order]


def canonical(metric: str) -> str:
    """A metric's own name, given any of its aliases."""
    kind = _KINDS.get(str(metric).lower())
    return kind.name if kind else metric


def _is_single(dtype: DTypeLike) -> bool:
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise TypeError(f"dtype must be float64 or float32, not {np.dtype(dtype)}")
    return bool(np.dtype(dtype) == np.float32)


def _request(
    sets: dict[str, Any],
    metric: str,
    options: Mapping[str, Any],
    times: ArrayLike | None,
    dtype: DTypeLike,
    threads: int | None,
) -> Request:
    if not isinstance(metric, str):
        raise TypeError(f"metric must be a name, one of {', '.join(metrics())}; not {metric!r}")
    single = dtype is not np.float64 and _is_single(dtype)
    kind, w, weights = _KINDS.get(metric.lower()) or _Kind(metric, False, False), None, None
    if "w" in options:
        w, options = options["w"], {name: value for name, value in options.items() if name != "w"}
    keeps_sparse = kind.sparse and (w is None or kind.name not in WEIGHED_IN_KERNEL)
    sparse = as_sparse(list(sets.values())) if keeps_sparse else None
    tables = sparse or [
        as_dense(value, name, keep_singles=kind.singles) for name, value in sets.items()
    ]
    if w is not None:
        tables, weights = weighed(tables, w, kind.name, options.get("p"))
        tables = tables if sparse else [as_dense(table, "X", keep_singles=True) for table in tables]
    a, *b = zip(sets, map(SparseRows, tables) if sparse else tables, strict=True)
    clock = None if times is None else as_floats(times, "times").ravel().tolist()
    return Request(
        a, b[0] if b else None, metric, clock, options, control(threads), weights, single
    )


def _distances(request: Request, shape: tuple[int, ...], out: NDArray[Any] | None) -> NDArray[Any]:
    if out is None:
        way_out = "use neighbors, neighbors_within or dtype=np.float32, or pass out= a numpy.memmap"
        out = allocate(shape, np.float32 if request.single else np.float64, way_out)
    elif not isinstance(out, np.ndarray) or out.dtype not in (np.float64, np.float32):
        found = getattr(out, "dtype", type(out).__name__)
        raise TypeError(f"out must be a float64 or float32 array, not {found}")
    elif out.shape != shape:
        raise ValueError(f"out must have shape {shape}, not {out.shape}")
    elif not (out.flags.c_contiguous and out.flags.writeable and out.flags.aligned):
        raise ValueError("out must be writeable, aligned and in C order")
    else:
        for name, objects in filter(None, (request.a, request.b)):
            arrays: list[Any] = (
                objects if isinstance(objects, list) else [getattr(objects, "values", objects)]
            )
            if any(np.may_share_memory(out, array) for array in arrays):
                raise ValueError(f"out overlaps {name}")
    core_distances(request, out)
    return out


def pdist(
    X: Any,
    metric: str,
    options: Mapping[str, object],
    *,
    times: ArrayLike | None = None,
    out: NDArray[Any] | None = None,
    dtype: DTypeLike = np.float64,
    threads: int | None = None,
) -> NDArray[Any]:
    request = _request({"X": X}, metric, options, times, dtype, threads)
    count = len(request.a[1])
    return _distances(request, (count * (count - 1) // 2,), out)


def cdist(
    XA: Any,
    XB: Any,
    metric: str,
    options: Mapping[str, object],
    *,
    times: ArrayLike | None = None,
    out: NDArray[Any] | None = None,
    dtype: DTypeLike = np.float64,
    threads: int | None = None,
) -> NDArray[Any]:
    request = _request({"XA": XA, "XB": XB}, metric, options, times, dtype, threads)
    return _distances(request, (len(request.a[1]), len((request.b or request.a)[1])), out)


def neighbors(
    X: Any,
    k: int,
    metric: str,
    options: Mapping[str, object],
    *,
    queries: Any = None,
    times: ArrayLike | None = None,
    dtype: DTypeLike = np.float64,
    threads: int | None = None,
) -> Neighbors:
    sets = {"X": X} if queries is None else {"queries": queries, "X": X}
    request = _request(sets, metric, options, times, dtype, threads)
    k = as_count(k, "k")
    others = len((request.b or request.a)[1]) - (queries is None)
    if k > others:
        raise ValueError(f"k is {k}, but there are only {max(others, 0)} rows to choose from")
    shape = (len(request.a[1]), k)
    way_out = "ask for fewer neighbours or fewer queries"
    found = Neighbors(allocate(shape, np.int64, way_out), allocate(shape, np.float64, way_out))
    core_nearest(request, k, *found)
    return found._replace(distances=found.distances.astype(dtype, copy=False))


def pairs_within(
    sets: dict[str, Any],
    max_distance: float,
    metric: str,
    options: Mapping[str, object],
    *,
    times: ArrayLike | None = None,
    dtype: DTypeLike = np.float64,
    threads: int | None = None,
) -> Any:
    """A CSR array: between two sets, or symmetric and without a diagonal within one."""
    from scipy.sparse import csr_array

    request = _request(sets, metric, options, times, dtype, threads)
    # A distance counts as it is reported, which in single precision may be rounded down.
    rows, columns, distances = core_within(request, max_distance * (1 + 1e-7 * request.single))
    if request.single:
        kept = distances.astype(np.float32) <= np.float32(max_distance)
        rows, columns, distances = rows[kept], columns[kept], distances[kept]
    if request.b is None:
        rows, columns, distances = np.r_[rows, columns], np.r_[columns, rows], np.tile(distances, 2)
    shape = len(request.a[1]), len((request.b or request.a)[1])
    return csr_array((distances.astype(dtype, copy=False), (rows, columns)), shape)
