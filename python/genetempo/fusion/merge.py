"""What every merge method gives: weights from the experiments' columns to the fused ones."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from genetempo.course import zscore

if TYPE_CHECKING:
    from genetempo.kernels.arguments import Floats


@dataclass(frozen=True)
class Merge:
    times: Floats
    weights: list[Floats]
    """Per experiment, its times x the fused times. A fused column's weights sum to 1 over all."""
    order: list[int]
    distances: list[Floats]
    """Per round, between the matrices of that round."""

    def apply(self, matrices: list[Floats]) -> Floats:
        fused: Floats = np.hstack(matrices) @ np.vstack(self.weights)
        return fused

    def spread(self, matrices: list[Floats]) -> Floats:
        """The weighted SD of the values behind each fused one."""
        variance = self.apply([matrix**2 for matrix in matrices]) - self.apply(matrices) ** 2
        spread: Floats = np.sqrt(np.maximum(variance, 0))
        return spread

    def shares(self) -> Floats:
        """Each experiment's effective weight."""
        return np.array([weights.sum() / len(self.times) for weights in self.weights])

    def aligned(self, matrices: list[Floats]) -> list[Floats]:
        """Each experiment alone on the fused clock."""
        pairs = zip(matrices, self.weights, strict=True)
        return [matrix @ (weights / weights.sum(axis=0)) for matrix, weights in pairs]


def agreement(aligned: list[Floats]) -> Floats:
    """Per experiment, the mean correlation of its genes with the plain mean of the others."""
    total = np.sum(aligned, axis=0)
    return np.array([np.nan_to_num(zscore(own) * zscore(total - own)).mean() for own in aligned])
