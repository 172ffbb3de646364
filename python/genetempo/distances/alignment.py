"""DTW for users: arrays go straight to the kernel, and courses are joined and answered in time."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, Unpack, overload

import numpy as np

from genetempo._typing import DtwOptions
from genetempo.data.course import TimeCourse
from genetempo.data.frames import check_same_genes, reordered, row_ids
from genetempo.data.summaries import group_means
from genetempo.kernels import warping
from genetempo.kernels.warping import Alignment
from genetempo.preprocess.experiments import common_genes, in_one_unit

if TYPE_CHECKING:
    from collections.abc import Sequence

    import pandas as pd
    from numpy.typing import ArrayLike

    from genetempo._typing import Floats, Indices


@dataclass(frozen=True, eq=False, repr=False)
class CourseAlignment:
    """Which time of one course matches which of another.

    Attributes:
        distance: What `dtw` gives for the same arguments.
        path: L x 2, the matched columns of `a` and `b`.
        costs: The local cost of each step of the path.
        a: The first course, whole.
        b: The second, in the same unit.
        genes: The genes that both have, on which they were aligned.
    """

    distance: float
    path: Indices
    costs: Floats
    a: TimeCourse
    b: TimeCourse
    genes: tuple[str, ...]

    @property
    def unit(self) -> str | None:
        return self.a.unit

    @property
    def times(self) -> Floats:
        """L x 2, the matched times."""
        return np.column_stack([self.a.times[self.path[:, 0]], self.b.times[self.path[:, 1]]])

    @property
    def lag(self) -> float:
        """The median of b's time less a's: positive when `a` is earlier."""
        return float(np.median(np.diff(self.times)))

    def warp(
        self, course: TimeCourse | None = None, *, onto: Literal["a", "b"] = "a"
    ) -> TimeCourse:
        """Carries genes from one course's clock onto the other's, averaging the matched points.

        Args:
            course: Any genes measured at the other course's times; by default all of its own.
            onto: Whose clock to use. A time that the path leaves out is NaN.
        """
        if onto not in ("a", "b"):
            raise ValueError(f"onto must be 'a' or 'b', not {onto!r}")
        (target, source), path = (self.a, self.b), self.path
        if onto == "b":
            (target, source), path = (source, target), path[:, ::-1]
        course = source if course is None else course.in_unit(self.unit)
        if course.shape[1] != source.shape[1] or not np.allclose(course.times, source.times):
            raise ValueError(f"to warp onto {onto!r}, a course must have the other one's times")
        values = np.full((len(course.genes), len(target.times)), np.nan)
        values[:, : path[-1, 0] + 1] = group_means(course.values.T[path[:, 1]], path[:, 0]).T
        return replace(course, values=values, times=target.times, depths=None)

    def to_frame(self) -> pd.DataFrame:
        """A row per step: `time_a`, `time_b`, `lag` and `cost`."""
        import pandas as pd

        a, b = self.times.T
        return pd.DataFrame({"time_a": a, "time_b": b, "lag": b - a, "cost": self.costs})

    def __repr__(self) -> str:
        return (
            f"CourseAlignment({len(self.genes)} genes, {len(self.path)} steps, "
            f"distance {self.distance:.4g}, lag {f'{self.lag:g} {self.unit or str()}'.strip()})"
        )


def _in_one_order(a: Any, b: Any) -> tuple[Any, Any]:
    """A DataFrame's genes are put in the order of the other series."""
    if hasattr(b, "columns"):
        return a, reordered(b, row_ids(a))
    return (reordered(a, row_ids(b)) if hasattr(a, "columns") else a), b


def dtw(a: ArrayLike, b: ArrayLike, **options: Unpack[DtwOptions]) -> float:
    """The dynamic time warping distance between two series, in linear memory.

    By default g(i, j) = d(i, j) + min(g(i-1, j-1), g(i-1, j), g(i, j-1)), and the distance is g at
    the last cell. It is infinite if the options allow no path, and NaN if a series is all missing.

    Args:
        a: 1-D, or genes x times. A time point that is all NaN is skipped.
        b: Likewise. Two `TimeCourse`s are compared on the genes they share.

    Keyword Args:
        cost: d, over the genes: "euclidean" (default), "sqeuclidean", "manhattan", "chebyshev",
            "pearson" or "cosine".
        steps: "symmetric1" (default), "symmetric2", "asymmetric", or Sakoe and Chiba's
            "symmetricP05", "symmetricP1", "symmetricP2" and "asymmetricP0" to "asymmetricP2".
        radius: Keep to |i - j| <= radius, widened by the difference in length.
        itakura: Keep within the Itakura parallelogram of this greatest slope, usually 2.
        open_begin: Whose first points may stay unmatched: True or "b", "a", or "both".
        open_end: Likewise for the last points. With both True, `a` is searched for within `b`.
        penalty: Added for each move off the diagonal.
        derivative: Compare slopes instead of values.
        normalize: Divide by the sum of the lengths, or by a's under asymmetric steps.
    """
    if isinstance(a, TimeCourse) and isinstance(b, TimeCourse):
        a, b = common_genes([a, b])
    elif hasattr(a, "columns") or hasattr(b, "columns"):
        a, b = _in_one_order(a, b)
    return warping.distance(a, b, options)


@overload
def align(a: TimeCourse, b: TimeCourse, **options: Unpack[DtwOptions]) -> CourseAlignment: ...
@overload
def align(a: ArrayLike, b: ArrayLike, **options: Unpack[DtwOptions]) -> Alignment: ...
@overload
def align(*, cost_matrix: ArrayLike, **options: Unpack[DtwOptions]) -> Alignment: ...
def align(
    a: ArrayLike | None = None,
    b: ArrayLike | None = None,
    *,
    cost_matrix: ArrayLike | None = None,
    **options: Unpack[DtwOptions],
) -> Alignment | CourseAlignment:
    """The best warping path between two series, with its distance. The options are `dtw`'s.

    Two `TimeCourse`s give a `CourseAlignment`, which answers in their time unit. Instead of two
    series, `cost_matrix` gives your own local costs; an infinite or NaN one bars its cell.
    """
    if cost_matrix is not None and a is None and b is None:
        return warping.align_costs(cost_matrix, options)
    if cost_matrix is not None or a is None or b is None:
        raise TypeError("align takes either two series or cost_matrix=")
    if not (isinstance(a, TimeCourse) and isinstance(b, TimeCourse)):
        return warping.align_pair(*_in_one_order(a, b), options)
    a, b = in_one_unit([a, b])
    first, second = common_genes([a, b])
    return CourseAlignment(*warping.align_pair(first, second, options), a, b, first.genes)


def align_all(
    series: Sequence[Any], *, threads: int | None = None, **options: Unpack[DtwOptions]
) -> list[Alignment]:
    """Aligns every two series in one parallel call.

    Each series is 1-D or genes x times. The options are those of `dtw`.

    Returns:
        An `Alignment` per pair, in the order of `pdist`.

    Example:
        >>> [pair.distance for pair in gt.align_all([[0, 1], [0, 0, 1], [2, 2]])]
        [0.0, 3.0, 5.0]
    """
    check_same_genes(series, "series")
    return warping.align_all(series, options, threads)
