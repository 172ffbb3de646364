"""ISA and IBSA: how well small distances pick out related pairs."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, overload

import numpy as np

from genetempo import _core
from genetempo.frames import joined, joined_square
from genetempo.kernels.arguments import Floats, allocate, as_floats
from genetempo.kernels.settings import control

if TYPE_CHECKING:
    from collections.abc import Iterable

    from numpy.typing import ArrayLike, NDArray

_WAY_OUT = "sorting needs that much; use fewer objects"


class RocCurve(NamedTuple):
    """The area, and at each distance the shares of other-class and same-class pairs within it."""

    area: float
    false_positive_rate: Floats
    true_positive_rate: Floats
    thresholds: Floats


class ThresholdAreas(NamedTuple):
    """The mean area, and the ROC area at each biological threshold."""

    area: float
    thresholds: Floats
    areas: Floats


def condensed(D: ArrayLike, name: str) -> tuple[Floats, int]:
    """A square or condensed matrix in condensed form, and the number of objects."""
    values = as_floats(D, name)
    if values.ndim == 2 and values.shape[0] == values.shape[1]:
        return values[~np.tri(len(values), dtype=bool)], len(values)
    count = (1 + math.isqrt(1 + 8 * values.size)) // 2
    if values.ndim != 1 or count * (count - 1) // 2 != values.size:
        raise ValueError(
            f"{name} must be a square or condensed matrix, not of shape {values.shape}"
        )
    return values, count


def _ids(D: Any) -> Any:
    return D.index if hasattr(D, "columns") else None


def as_classes(labels: Iterable[Any], count: int) -> NDArray[np.int64]:
    """A number per label, once it is sure that there are pairs within and between classes."""
    given = list(labels)
    if len(given) != count:
        shown = ", ".join(map(str, given[:3]))
        raise ValueError(f"there are {len(given)} labels ({shown}, ...) for {count} objects")
    numbers: dict[Any, int] = {}
    classes = np.array([numbers.setdefault(label, len(numbers)) for label in given], np.int64)
    if absent := [n for label, n in numbers.items() if str(label) in ("nan", "None", "<NA>", "")]:
        raise ValueError(f"object {np.argmax(classes == absent[0])} has no label; leave it out")
    if len(numbers) == 1:
        raise ValueError(f"there is one class only ({given[0]}); at least two are needed")
    if len(numbers) == count:
        shown = ", ".join(map(str, given[:3]))
        raise ValueError(f"no two objects share a class ({shown}, ...); are these ids?")
    return classes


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
    """
    distances, count = condensed(D, "D")
    classes = as_classes(joined(labels, _ids(D), "labels"), count)
    scratch = allocate((2 * len(distances),), np.uint64, _WAY_OUT)
    area, related, points = _core.isa(distances, classes, curve, scratch, control(threads))
    # A square matrix holds each other pair twice, and a self-pair beats every unrelated one.
    own = count / (2 * related + count) if self_pairs else 0
    area = own + (1 - own) * area
    if not curve:
        return area
    thresholds, false_rate, true_rate = np.r_[-np.inf, 0, 0, points].reshape(-1, 3).T
    return RocCurve(area, false_rate, own + (1 - own) * true_rate, thresholds)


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
    """
    B = joined_square(B, _ids(D), "B")
    (distances, count), (biological, others) = condensed(D, "D"), condensed(B, "B")
    if count != others:
        raise ValueError(f"D is between {count} objects, and B between {others}")
    scratch = allocate((4 * len(distances),), np.uint64, _WAY_OUT)
    area, areas = _core.ibsa(distances, biological, per_threshold, scratch, control(threads))
    return ThresholdAreas(area, *areas.reshape(-1, 2).T) if per_threshold else area
