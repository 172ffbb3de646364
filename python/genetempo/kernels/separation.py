"""ISA and IBSA: how well small distances pick out related pairs."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from genetempo._core import ibsa as core_ibsa, isa as core_isa
from genetempo._typing import Floats
from genetempo.kernels.arguments import allocate, as_floats
from genetempo.kernels.settings import control

if TYPE_CHECKING:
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


def isa(
    distances: Floats,
    classes: NDArray[np.int64],
    self_pairs: bool,
    curve: bool,
    threads: int | None,
) -> float | RocCurve:
    scratch = allocate((2 * len(distances),), np.uint64, _WAY_OUT)
    area, related, points = core_isa(distances, classes, curve, scratch, control(threads))
    # A square matrix holds each other pair twice, and a self-pair beats every unrelated one.
    own = len(classes) / (2 * related + len(classes)) if self_pairs else 0
    area = own + (1 - own) * area
    if not curve:
        return area
    thresholds, false_rate, true_rate = np.r_[-np.inf, 0, 0, points].reshape(-1, 3).T
    return RocCurve(area, false_rate, own + (1 - own) * true_rate, thresholds)


def ibsa(
    distances: Floats, biological: Floats, per_threshold: bool, threads: int | None
) -> float | ThresholdAreas:
    scratch = allocate((4 * len(distances),), np.uint64, _WAY_OUT)
    area, areas = core_ibsa(distances, biological, per_threshold, scratch, control(threads))
    return ThresholdAreas(area, *areas.reshape(-1, 2).T) if per_threshold else area
