"""What `fuse` returns."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from genetempo.data.course import TimeCourse
from genetempo.data.gene_ids import ABSENT, GeneIndex, as_gene_list
from genetempo.data.summaries import zscore
from genetempo.distances.pairwise import neighbors
from genetempo.kernels.arguments import as_count

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

    from genetempo._typing import Floats
    from genetempo.fusion.merge import Merge


class Carrier(NamedTuple):
    """What it takes to fuse further genes."""

    genes: tuple[str, ...]
    values: list[Floats]
    merge: Merge


@dataclass(frozen=True, eq=False, repr=False)
class Fusion:
    """One profile per selected gene, and how it came about.

    Attributes:
        course: The fused profiles, in SDs of each gene's own profile.
        spread: The weighted SD of the experiments' values behind each fused point.
        aligned: By name, each experiment's z-scores on the fused clock; NaN past its ends.
        selection: A row per tested gene: `consensus`, `selected`, the consensus calibrated as a
            `pvalue`, its `qvalue`, and `p_<name>` per experiment; with periods, also
            `p_periodic_<name>` and `peak_<name>`.
        ranked: The selected genes, most regulated first.
        experiments: A row each: `weight` in the result; `agreement`, the mean correlation of its
            genes with the others' mean; `flipped`; and its `genes`, `times` and `imputed` cells.
        order: The experiments as a chain of nearest neighbours.
        distances: Per round, the normalised DTW distances. The first is between the experiments.
        convergence: Per iteration of the aggregation, the genes each mean puts under alpha;
            empty with periods.
        dropped: A row per gene left out, with the `experiment` and the `reason`.
        notes: What was averaged, dropped or transformed.
        method: The merge that was used.
        rule: Why the genes were selected, in words.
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
    rule: str
    _carrier: Carrier

    def carry(self, genes: Iterable[object] | None = None) -> TimeCourse:
        """Fuses any genes, selected or not, through the fitted alignment; by default all.

        A gene that only some experiments have is fused from those.
        """
        known, values, merge = self._carrier
        wanted = known if genes is None else list(dict.fromkeys(as_gene_list(genes)))
        rows = GeneIndex(known).rows(wanted)
        if (rows == ABSENT).any():
            raise ValueError(f"no experiment has usable values of gene {wanted[rows.argmin()]!r}")
        fused = merge.apply([zscore(matrix[rows]) for matrix in values])
        return replace(self.course, values=fused, genes=tuple(known[row] for row in rows.tolist()))

    def similar(self, gene: object, k: int = 10) -> pd.Series:
        """The `k` other selected genes whose fused profiles are nearest by DTW, with distances.

        The profiles are z-scored first. The gene itself need not be selected.
        """
        template = self.carry([gene])
        scores, query = (np.nan_to_num(zscore(c.values)) for c in (self.course, template))
        count = as_count(k, "k")
        found = neighbors(scores, min(count + 1, len(scores)), "dtw", queries=query, normalize=True)
        genes = pd.Index(self.course.genes, name="gene")[found.indices[0]]
        others = np.flatnonzero(genes != template.genes[0])[:count]
        return pd.Series(found.distances[0, others], genes[others], name="distance")

    def to_frame(self) -> pd.DataFrame:
        """The fused profiles, genes x times."""
        return self.course.to_frame()

    def __repr__(self) -> str:
        return (
            f"Fusion({len(self.experiments)} experiments by {self.method}: {len(self.ranked)} of "
            f"{len(self.selection)} genes at {len(self.course.times)} times)"
        )
