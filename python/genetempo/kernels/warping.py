"""Dynamic time warping of arrays."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from genetempo._core import (
    align as core_align,
    align_all as core_align_all,
    align_costs as core_align_costs,
    bend as core_bend,
    dtw as core_dtw,
)
from genetempo._typing import DtwOptions, Floats, Indices
from genetempo.kernels.arguments import as_floats, as_matrix
from genetempo.kernels.pairwise import as_series
from genetempo.kernels.settings import control

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import ArrayLike


class Alignment(NamedTuple):
    """The best way to match two series.

    Attributes:
        distance: What `dtw` gives for the same arguments.
        path: L x 2, the matched positions in the two series.
        costs: The local cost of each match, before the steps' weights.
    """

    distance: float
    path: Indices
    costs: Floats


def distance(a: ArrayLike, b: ArrayLike, options: DtwOptions) -> float:
    return core_dtw(as_floats(a, "a"), as_floats(b, "b"), options)


def align_pair(a: ArrayLike, b: ArrayLike, options: DtwOptions) -> Alignment:
    return Alignment(*core_align(as_floats(a, "a"), as_floats(b, "b"), options))


def align_costs(cost_matrix: ArrayLike, options: DtwOptions) -> Alignment:
    return Alignment(*core_align_costs(as_matrix(cost_matrix, "cost_matrix"), options))


def align_all(series: Sequence[Any], options: DtwOptions, threads: int | None) -> list[Alignment]:
    aligned = core_align_all(as_series(series, "series"), options, control(threads))
    return [Alignment(*fields) for fields in aligned]


def bend(gains: Floats, times: Floats, expected: Floats, stiffness: float) -> Indices:
    """A place for each point, in order: see `placement.rs`."""
    return np.array(
        core_bend(
            as_floats(gains, "gains"), as_floats(times, "times"), expected.tolist(), stiffness
        )
    )
