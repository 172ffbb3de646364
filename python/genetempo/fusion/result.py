"""What `fuse` returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from genetempo.course import TimeCourse, zscore
from genetempo.gene_ids import ABSENT
from genetempo.kernels.arguments import as_count
from genetempo.kernels.pairwise import neighbors

if TYPE_CHECKING:
    from collections.abc import Mapping


@dataclass(frozen=True, eq=False, repr=False)
class Fusion:
    """One profile per selected gene, and how it came about.

    Attributes:
        course: The fused profiles, in SDs of each gene's own profile.
        spread: The weighted SD of the experiments' values behind each fused point.
        aligned: By name, each experiment's z-scores on the fused clock.
        selection: A row per tested gene: `consensus`, `selected` and `p_<name>` per experiment.
        ranked: The selected genes, most regulated first.
        experiments: A row each: `weight` in the result; `agreement`, the mean correlation of its
            genes with the others' mean; `flipped`; and its `genes`, `times` and `imputed` cells.
        order: The experiments as a chain of nearest neighbours.
        distances: Per round, the normalised DTW distances. The first is between the experiments.
        convergence: Per iteration of the aggregation, the genes each mean puts under alpha.
        dropped: A row per gene left out, with the `experiment` and the `reason`.
        notes: What was averaged, dropped or transformed.
        method: The merge that was used.
    """

    course: TimeCourse
    spread: TimeCourse
    aligned: Mapping[str, TimeCourse]
    selection: pd.DataFrame
    ranked: list[str]
    experiments: pd.DataFrame
    order: list[str]
    distances: list[pd.DataFrame]
    convergence: pd.DataFrame
    dropped: pd.DataFrame
    notes: list[str]
    method: str

    def similar(self, gene: object, k: int = 10) -> pd.Series:
        """The `k` other genes whose fused profiles are nearest by DTW, with their distances."""
        row = self.course.gene_index.rows([str(gene)])[0]
        if row == ABSENT:
            was_tested = str(gene) in self.selection.index
            why = "was not selected" if was_tested else "is not among the tested genes"
            raise ValueError(f"gene {gene!r} {why}, so it has no fused profile")
        scores = np.nan_to_num(zscore(self.course.values))
        count = min(as_count(k, "k") + 1, len(scores))
        (rows,), (distances,) = neighbors(scores, count, "dtw", queries=scores[row], normalize=True)
        others = np.flatnonzero(rows != row)[: count - 1]
        genes = pd.Index(self.course.genes, name="gene")[rows[others]]
        return pd.Series(distances[others], genes, name="distance")

    def to_frame(self) -> pd.DataFrame:
        """The fused profiles, genes x times."""
        return self.course.to_frame()

    def __repr__(self) -> str:
        return (
            f"Fusion({len(self.experiments)} experiments by {self.method}: {len(self.ranked)} of "
            f"{len(self.selection)} genes at {len(self.course.times)} times)"
        )
