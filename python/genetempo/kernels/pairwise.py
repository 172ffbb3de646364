"""Distance matrices and nearest neighbours, for every metric."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from genetempo import _core
from genetempo.frames import column_times, with_columns_of
from genetempo.kernels.arguments import Floats, allocate, as_count, as_floats
from genetempo.kernels.settings import Control, control

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

Objects: TypeAlias = "Floats | list[Floats]"


class Neighbors(NamedTuple):
    """A row per query, nearest first."""

    indices: NDArray[np.int64]
    distances: Floats


class Request(NamedTuple):
    """What the compiled driver compares; each set comes with its name, for errors."""

    a: tuple[str, Objects]
    b: tuple[str, Objects] | None
    metric: str
    times: list[float] | None
    options: dict[str, Any]
    control: Control


def metrics(*, time_course: bool = True) -> list[str]:
    """The names of the metrics. `time_course=False` leaves out those that need ordered columns."""
    return [names[0] for names, needs_order in _core.metrics() if time_course or not needs_order]


def as_series(series: Any, name: str) -> list[Floats]:
    """A list of series. Those that carry gene ids must agree on them."""
    if len({item.genes for item in series if hasattr(item, "genes")}) > 1:
        raise ValueError(f"the courses in {name} differ in their genes; use common_genes first")
    return [as_floats(item, f"{name}[{index}]") for index, item in enumerate(series)]


def _as_objects(value: Any, name: str, *, one_is_a_row: bool) -> tuple[str, Objects]:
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
    options: dict[str, Any],
) -> Request:
    if not isinstance(metric, str):
        raise TypeError(f"metric must be a name, one of {', '.join(metrics())}; not {metric!r}")
    first, *others = sets.values()
    if others:
        sets = dict(zip(sets, [first, with_columns_of(first, others[0], metric)], strict=True))
    a, *b = (_as_objects(value, name, one_is_a_row=name != "X") for name, value in sets.items())
    if times is None:
        clocks = map(column_times, sets.values())
        times = next((clock for clock in clocks if clock is not None), None)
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
    _core.distances(request, out)
    return out


def pdist(
    X: Any,
    metric: str = "euclidean",
    *,
    times: ArrayLike | None = None,
    out: NDArray[Any] | None = None,
    threads: int | None = None,
    **options: Any,
) -> NDArray[Any]:
    """The distance between every two rows of `X`, condensed in SciPy's order.

    Args:
        X: An object per row; NaN is a missing value. `"dtw"` also takes a list of series of any
            lengths, each 1-D or genes x times.
        metric: One of `metrics()`, or SciPy's `correlation` or `cityblock`.
        times: The time of each column. `"sts"` uses it; a `TimeCourse` brings its own.
        out: A float64 or float32 array to fill, such as a `numpy.memmap`.
        threads: At most this many; by default all cores.
        **options: `min_overlap`, the fewest shared points for a pair not to be NaN; `p` for
            `"minkowski"`; for `"dtw"`, the options of `dtw`.
    """
    request = _request({"X": X}, metric, times, threads, options)
    count = len(request.a[1])
    return _distances(request, (count * (count - 1) // 2,), out)


def cdist(
    XA: Any,
    XB: Any,
    metric: str = "euclidean",
    *,
    times: ArrayLike | None = None,
    out: NDArray[Any] | None = None,
    threads: int | None = None,
    **options: Any,
) -> NDArray[Any]:
    """The distance from each row of `XA` to each row of `XB`. The arguments are `pdist`'s."""
    request = _request({"XA": XA, "XB": XB}, metric, times, threads, options)
    return _distances(request, (len(request.a[1]), len((request.b or request.a)[1])), out)


def neighbors(
    X: Any,
    k: int,
    metric: str = "euclidean",
    *,
    queries: Any = None,
    times: ArrayLike | None = None,
    threads: int | None = None,
    **options: Any,
) -> Neighbors:
    """The `k` rows of `X` nearest to each query, without holding the distance matrix.

    By default the queries are the rows of `X`, and none is its own neighbour. Ties go to the lower
    index. Where fewer than `k` distances are defined, a row ends in index -1 and distance NaN.
    The other arguments are `pdist`'s.
    """
    sets = {"X": X} if queries is None else {"queries": queries, "X": X}
    request = _request(sets, metric, times, threads, options)
    k, others = as_count(k, "k"), len((request.b or request.a)[1]) - (queries is None)
    if k > others:
        raise ValueError(f"k is {k}, but there are only {max(others, 0)} rows to choose from")
    shape, way_out = (len(request.a[1]), k), "ask for fewer neighbours or fewer queries"
    found = Neighbors(allocate(shape, np.int64, way_out), allocate(shape, np.float64, way_out))
    _core.nearest(request, k, *found)
    return found
