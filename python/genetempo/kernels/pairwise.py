"""Distance matrices and nearest neighbours, for every metric."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from genetempo._core import (
    distances as core_distances,
    metrics as core_metrics,
    nearest as core_nearest,
)
from genetempo._typing import Floats
from genetempo.kernels.arguments import allocate, as_count, as_floats
from genetempo.kernels.settings import Control, control

if TYPE_CHECKING:
    from collections.abc import Mapping

    from numpy.typing import ArrayLike, NDArray

    from genetempo._typing import Metric

Operand: TypeAlias = "Floats | list[Floats]"
"""The rows of a table, or series of any lengths."""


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
    return [names[0] for names, needs_order in core_metrics() if time_course or not needs_order]


def as_series(series: Any, name: str) -> list[Floats]:
    return [as_floats(item, f"{name}[{index}]") for index, item in enumerate(series)]


def _as_operand(value: Any, name: str, *, one_is_a_row: bool) -> tuple[str, Operand]:
    is_list = isinstance(value, list | tuple) and not any(map(np.isscalar, value[:1]))
    if is_list or (isinstance(value, np.ndarray) and value.dtype == object and value.ndim == 1):
        series = as_series(value, name)
        is_table = len({item.shape for item in series}) == 1 and series[0].ndim == 1
        return name, np.array(series) if is_table else series
    array = as_floats(value, name)
    if array.ndim == 3:
        return name, list(np.ascontiguousarray(array))
    if array.ndim == 1 and one_is_a_row:
        return name, array[None]
    if array.ndim != 2:
        raise ValueError(f"{name} must have 2 dimensions, an object per row, not {array.ndim}")
    return name, array


def _request(
    sets: dict[str, Any],
    metric: str,
    times: ArrayLike | None,
    threads: int | None,
    options: Mapping[str, object],
) -> Request:
    if not isinstance(metric, str):
        raise TypeError(f"metric must be a name, one of {', '.join(metrics())}; not {metric!r}")
    a, *b = (_as_operand(value, name, one_is_a_row=name != "X") for name, value in sets.items())
    clock = None if times is None else as_floats(times, "times").ravel().tolist()
    return Request(a, b[0] if b else None, metric, clock, options, control(threads))


def _distances(request: Request, shape: tuple[int, ...], out: NDArray[Any] | None) -> NDArray[Any]:
    if out is None:
        way_out = "use neighbors, or pass out= a float32 array or a numpy.memmap"
        out = allocate(shape, np.float64, way_out)
    elif not isinstance(out, np.ndarray) or out.dtype not in (np.float64, np.float32):
        found = getattr(out, "dtype", type(out).__name__)
        raise TypeError(f"out must be a float64 or float32 array, not {found}")
    elif out.shape != shape:
        raise ValueError(f"out must have shape {shape}, not {out.shape}")
    elif not (out.flags.c_contiguous and out.flags.writeable and out.flags.aligned):
        raise ValueError("out must be writeable, aligned and in C order")
    else:
        for name, objects in filter(None, (request.a, request.b)):
            arrays = objects if isinstance(objects, list) else [objects]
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
    threads: int | None = None,
) -> NDArray[Any]:
    request = _request({"X": X}, metric, times, threads, options)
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
    threads: int | None = None,
) -> NDArray[Any]:
    request = _request({"XA": XA, "XB": XB}, metric, times, threads, options)
    return _distances(request, (len(request.a[1]), len((request.b or request.a)[1])), out)


def neighbors(
    X: Any,
    k: int,
    metric: str,
    options: Mapping[str, object],
    *,
    queries: Any = None,
    times: ArrayLike | None = None,
    threads: int | None = None,
) -> Neighbors:
    sets = {"X": X} if queries is None else {"queries": queries, "X": X}
    request = _request(sets, metric, times, threads, options)
    k = as_count(k, "k")
    others = len((request.b or request.a)[1]) - (queries is None)
    if k > others:
        raise ValueError(f"k is {k}, but there are only {max(others, 0)} rows to choose from")
    shape = (len(request.a[1]), k)
    way_out = "ask for fewer neighbours or fewer queries"
    found = Neighbors(allocate(shape, np.int64, way_out), allocate(shape, np.float64, way_out))
    core_nearest(request, k, *found)
    return found
