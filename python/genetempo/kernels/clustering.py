"""k-means, fuzzy c-means and k-medoids."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from genetempo._core import k_means as core_k_means, k_medoids as core_k_medoids
from genetempo.kernels.arguments import as_matrix
from genetempo.kernels.settings import control

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from genetempo._typing import Floats, Indices

_MEDOID_STARTS = 2


class MeansSettings(NamedTuple):
    k: int
    seed: int
    spherical: bool = False
    """Whether the rows are z-scores, and the centres are kept as such."""
    fuzzifier: float | None = None
    starts: int = 8
    iterations: int = 300


def k_means(rows: Floats, settings: MeansSettings) -> tuple[Floats, Floats]:
    """The centres, and rows x clusters: squared distances, or with a fuzzifier memberships."""
    centres, table = core_k_means(as_matrix(rows, "X"), settings, control(None))
    return centres.reshape(settings.k, -1), table.reshape(-1, settings.k)


def k_medoids(square: NDArray[np.float32], k: int, seed: int) -> Indices:
    return core_k_medoids(square, k, _MEDOID_STARTS, seed, control(None)).astype(np.intp)
