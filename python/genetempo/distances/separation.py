"""ISA and IBSA, with labels and matrices matched by id."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, overload

from genetempo.data.frames import as_classes, joined, joined_square
from genetempo.kernels import separation
from genetempo.kernels.separation import RocCurve, ThresholdAreas, condensed

if TYPE_CHECKING:
    from collections.abc import Iterable

    from numpy.typing import ArrayLike


def _ids(D: Any) -> Any:
    return D.index if hasattr(D, "columns") else None


@overload
def isa(
    D: ArrayLike,
    labels: Iterable[Any],
    *,
    self_pairs: bool = ...,
    curve: Literal[False] = ...,
    threads: int | None = ...,
) -> float: ...
@overload
def isa(
    D: ArrayLike,
    labels: Iterable[Any],
    *,
    self_pairs: bool = ...,
    curve: Literal[True],
    threads: int | None = ...,
) -> RocCurve: ...
def isa(
    D: ArrayLike,
    labels: Iterable[Any],
    *,
    self_pairs: bool = False,
    curve: bool = False,
    threads: int | None = None,
) -> float | RocCurve:
    """The intrinsic separation ability: the ROC area of "small distance" for "same class".

    It is exact, over the pairs i < j, with ties counting a half. A NaN distance is left out.

    Args:
        D: Condensed or square.
        labels: A class per object. A Series is matched to a DataFrame by id.
        self_pairs: Also count each object with itself, as the published figures do.
        curve: Return a `RocCurve`.
        threads: At most this many; the result does not depend on it.

    Returns:
        The area, from 0 to 1; 0.5 is chance.

    Example:
        >>> gt.isa(gt.pdist([[0], [1], [8], [9]]), ["a", "a", "b", "b"])
        1.0
    """
    distances, count = condensed(D, "D")
    classes = as_classes(joined(labels, _ids(D), "labels"), count)
    return separation.isa(distances, classes, self_pairs, curve, threads)


@overload
def ibsa(
    D: ArrayLike, B: ArrayLike, *, per_threshold: Literal[False] = ..., threads: int | None = ...
) -> float: ...
@overload
def ibsa(
    D: ArrayLike, B: ArrayLike, *, per_threshold: Literal[True], threads: int | None = ...
) -> ThresholdAreas: ...
def ibsa(
    D: ArrayLike, B: ArrayLike, *, per_threshold: bool = False, threads: int | None = None
) -> float | ThresholdAreas:
    """The intrinsic biological separation ability.

    It is the mean ROC area of "small D" for "B at most a threshold", over every distinct value of
    B but the largest. A pair that is NaN in either is left out; with no threshold left it is NaN.

    Args:
        D: The distances to judge, condensed or square.
        B: Biological distances between the same objects, such as `go_distances` gives.
        per_threshold: Return `ThresholdAreas`.
        threads: At most this many; the result does not depend on it.

    Returns:
        The mean area, from 0 to 1; 0.5 is chance.

    Example:
        >>> gt.ibsa([1, 2, 3], [0.1, 0.5, 0.9])
        1.0
    """
    distances, count = condensed(D, "D")
    biological, others = condensed(joined_square(B, _ids(D), "B"), "B")
    if count != others:
        raise ValueError(f"D is between {count} objects, and B between {others}")
    return separation.ibsa(distances, biological, per_threshold, threads)
