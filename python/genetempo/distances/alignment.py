"""DTW for users: arrays go straight to the kernel, and courses are joined and answered in time."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Unpack, overload

import numpy as np

from genetempo._typing import DtwOptions
from genetempo.data.course import TimeCourse
from genetempo.data.foreign import as_table
from genetempo.data.frames import check_same_genes, is_counted, is_course_frame, reordered, row_ids
from genetempo.data.summaries import group_means, zscore
from genetempo.kernels import warping
from genetempo.kernels.warping import Alignment
from genetempo.preprocess.experiments import (
    MIN_SHARED,
    as_course,
    common_genes,
    in_one_unit,
    with_matching_ids,
)
from genetempo.results.result import Result, recorded
from genetempo.stats.alignability import alignment_pvalue

if TYPE_CHECKING:
    from collections.abc import Sequence

    import pandas as pd
    from numpy.typing import ArrayLike

    from genetempo._typing import Floats, Indices, Tables
    from genetempo.data.renaming import Ids

_TESTED_GENES = 1000


@dataclass(frozen=True, eq=False, repr=False)
class CourseAlignment(Result):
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

    @cached_property
    def pvalue(self) -> float:
        """Whether the most variable genes' profiles align better than shuffled ones, as in `fuse`.

        It concerns the two courses, and no option of this alignment.
        """
        a, b = (course.logged().select(self.genes).values for course in (self.a, self.b))
        spreads = [
            np.nan_to_num(np.fmax.reduce(own, axis=1) - np.fmin.reduce(own, axis=1))
            for own in (a, b)
        ]
        rows = np.argsort(-spreads[0] * spreads[1], kind="stable")[:_TESTED_GENES]
        return alignment_pvalue(np.nan_to_num(zscore(a[rows])), np.nan_to_num(zscore(b[rows])))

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
        target, source = (self.a, self.b) if onto == "a" else (self.b, self.a)
        path = self.path if onto == "a" else self.path[:, ::-1]
        course = source if course is None else course.in_unit(self.unit)
        if course.shape[1] != source.shape[1] or not np.allclose(course.times, source.times):
            raise ValueError(f"to warp onto {onto!r}, a course must have the other one's times")
        values = np.full((len(course.genes), len(target.times)), np.nan)
        reached, steps = np.unique(path[:, 0], return_inverse=True)
        values[:, reached] = group_means(course.values[:, path[:, 1]], steps, axis=1)
        return replace(course, values=values, times=target.times, depths=None)

    def to_frame(self) -> pd.DataFrame:
        """A row per step: `time_a`, `time_b`, `lag` and `cost`."""
        import pandas as pd

        a, b = self.times.T
        return pd.DataFrame({"time_a": a, "time_b": b, "lag": b - a, "cost": self.costs})

    def tables(self) -> Tables:
        return {"alignment": self.to_frame()}

    def __repr__(self) -> str:
        unit = f" {self.unit}" if self.unit else ""
        return (
            f"CourseAlignment({len(self.genes)} genes, {len(self.path)} steps, "
            f"distance {self.distance:.4g}, lag {self.lag:g}{unit})"
        )


def _in_one_order(a: Any, b: Any) -> tuple[Any, Any]:
    """A DataFrame's genes are put in the order of the other series."""
    a, b = as_table(a), as_table(b)
    if hasattr(b, "columns"):
        return a, reordered(b, row_ids(a))
    return (reordered(a, row_ids(b)) if hasattr(a, "columns") else a), b


def _are_courses(a: Any, b: Any) -> bool:
    """A DataFrame counts as a course if it has gene ids and times."""
    return all(
        isinstance(x, TimeCourse) or (is_course_frame(x) and not is_counted(x.index))
        for x in (a, b)
    )


@recorded
def _align(
    a: TimeCourse, b: TimeCourse, ids: Ids | None, min_shared: float, options: DtwOptions
) -> CourseAlignment:
    a, b = in_one_unit(with_matching_ids([a, b], ids, min_shared))
    first, second = common_genes([a, b])
    notes = [
        note.about(course.name or name)
        for name, course in (("a", a), ("b", b))
        for note in course.notes
    ]
    alignment = warping.align_pair(first, second, options)
    return CourseAlignment(*alignment, a, b, first.genes, notes=notes)


def dtw(
    a: ArrayLike,
    b: ArrayLike,
    *,
    ids: Ids | None = None,
    min_shared: float = MIN_SHARED,
    **options: Unpack[DtwOptions],
) -> float:
    """The dynamic time warping distance between two series, in linear memory.

    By default g(i, j) = d(i, j) + min(g(i-1, j-1), g(i-1, j), g(i, j-1)), and the distance is g at
    the last cell. It is infinite if the options allow no path, and NaN if a series is all missing.

    Args:
        a: 1-D, or genes x times. A time point that is all NaN is skipped.
        b: Likewise. Two `TimeCourse`s are compared on the genes they share.
        ids: For two courses, translates their gene ids first, as `TimeCourse.rename` does.
        min_shared: For two courses, the share of the smaller one's genes that the other must have.

    Keyword Args:
        cost: d, over the genes: "euclidean" (default), "sqeuclidean", "manhattan", "chebyshev",
            "pearson" or "cosine".
        steps: "symmetric1" (default), "symmetric2", "asymmetric", or Sakoe and Chiba's
            "symmetricP05", "symmetricP1", "symmetricP2" and "asymmetricP0" to "asymmetricP2".
        radius: Keep to |i - j| <= radius, widened by the difference in length.
        itakura: Keep within the Itakura parallelogram of this greatest slope, usually 2.
        open_begin: Whose first points may stay unmatched: True or "b", "a", or "both".
        open_end: Likewise for the last points. With both True, `a` is searched for within `b`.
        psi: Up to this many points of either series may stay unmatched at either end; or four
            counts, for the beginning and end of `a` and then of `b`.
        max_dist: A greater distance is infinite, and is abandoned as soon as that is certain.
        penalty: Added for each move off the diagonal.
        derivative: Compare slopes instead of values.
        normalize: Divide by the sum of the lengths, or by a's under asymmetric steps.

    Returns:
        The distance.

    Example:
        >>> gt.dtw([0, 1, 4, 1], [2, 6, 0, 0], cost="sqeuclidean")
        11.0
    """
    # For two short arrays, even looking for names would take a tenth of the time.
    if type(a) is type(b) is np.ndarray:
        return warping.distance(a, b, options)
    if _are_courses(a, b):
        a, b = common_genes(with_matching_ids([as_course(a), as_course(b)], ids, min_shared))
    elif hasattr(a, "columns") or hasattr(b, "columns"):
        a, b = _in_one_order(a, b)
    return warping.distance(a, b, options)


@overload
def align(
    a: TimeCourse,
    b: TimeCourse,
    *,
    ids: Ids | None = ...,
    min_shared: float = ...,
    **options: Unpack[DtwOptions],
) -> CourseAlignment: ...
@overload
def align(a: ArrayLike, b: ArrayLike, **options: Unpack[DtwOptions]) -> Alignment: ...
@overload
def align(*, cost_matrix: ArrayLike, **options: Unpack[DtwOptions]) -> Alignment: ...
def align(
    a: ArrayLike | None = None,
    b: ArrayLike | None = None,
    *,
    cost_matrix: ArrayLike | None = None,
    ids: Ids | None = None,
    min_shared: float = MIN_SHARED,
    **options: Unpack[DtwOptions],
) -> Alignment | CourseAlignment:
    """The best warping path between two series, with its distance. The options are `dtw`'s.

    Two `TimeCourse`s give a `CourseAlignment`, which answers in their time unit. Instead of two
    series, `cost_matrix` gives your own local costs; an infinite or NaN one bars its cell.

    Returns:
        The `distance`, the `path` of matched positions, and each step's `costs`.

    Example:
        >>> gt.align([0, 1, 2], [0, 0, 1, 2]).path.tolist()
        [[0, 0], [0, 1], [1, 2], [2, 3]]
    """
    if cost_matrix is not None and a is None and b is None:
        return warping.align_costs(cost_matrix, options)
    if cost_matrix is not None or a is None or b is None:
        raise TypeError("align takes either two series or cost_matrix=")
    if not _are_courses(a, b):
        return warping.align_pair(*_in_one_order(a, b), options)
    return _align(as_course(a), as_course(b), ids, min_shared, options)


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


def dtw_matrix(a: ArrayLike, b: ArrayLike, **options: Unpack[DtwOptions]) -> Floats:
    """The cumulative cost g of `dtw`, whose options it takes, before any normalising.

    Returns:
        A row per time of `a`, and a column per time of `b`. A cell that no path reaches is
        infinite, and one of a missing time is NaN.

    Example:
        >>> gt.dtw_matrix([0, 2], [0, 1, 2]).tolist()
        [[0.0, 1.0, 3.0], [2.0, 1.0, 1.0]]
    """
    return warping.totals(*_in_one_order(a, b), options)


def barycenter(
    series: Any,
    *,
    init: ArrayLike | None = None,
    n_iter: int = 50,
    tol: float = 1e-6,
    threads: int | None = None,
    **options: Unpack[DtwOptions],
) -> Floats:
    """The average of series under DTW, by the DBA of Petitjean et al. (2011).

    Args:
        series: The rows of a table, or a list of series of any lengths, each 1-D or genes x times.
        init: The centre to start from, which sets its length. By default it is the mean of the
            series, stretched to their median length.
        n_iter: The most rounds.
        tol: It stops when no point moves by more.
        threads: At most this many; the result does not depend on it.
        **options: Those of `dtw`. The cost is by default "sqeuclidean", which a mean minimises.

    Returns:
        The centre, shaped as one series is.

    Example:
        >>> gt.barycenter([[0, 4, 0, 0], [0, 0, 4, 0]], init=[0, 3, 0])
        array([0., 4., 0.])
    """
    check_same_genes(series, "series")
    return warping.barycenter(as_table(series), init, n_iter, tol, options, threads)
