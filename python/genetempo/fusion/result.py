"""What `fuse` returns."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pandas as pd

from genetempo.data.course import TimeCourse
from genetempo.data.gene_ids import ABSENT, GeneIndex, as_gene_list
from genetempo.data.summaries import zscore
from genetempo.distances.pairwise import neighbors
from genetempo.kernels.arguments import as_count
from genetempo.results.result import Result

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping

    from genetempo._typing import Floats, FusionMethod, Indices, Tables


class AllGenes(NamedTuple):
    """The genes that can be fused, and their profiles by row, which are computed when asked for."""

    genes: tuple[str, ...]
    profiles: Callable[[Indices], Floats]

    @classmethod
    def of(cls, course: TimeCourse) -> AllGenes:
        return cls(course.genes, lambda rows: course.values[rows])


@dataclass(frozen=True, eq=False, repr=False)
class Fusion(Result):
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
    method: FusionMethod
    rule: str
    _all_genes: AllGenes

    @property
    def unit(self) -> str | None:
        return self.course.unit

    def carry(self, genes: Iterable[object] | None = None) -> TimeCourse:
        """Fuses any genes, selected or not, through the fitted alignment; by default all.

        A gene that only some experiments have is fused from those.
        """
        known, profiles = self._all_genes
        wanted = known if genes is None else list(dict.fromkeys(as_gene_list(genes)))
        rows = GeneIndex(known).rows(wanted)
        if (rows == ABSENT).any():
            lacking = "".join(f"; it was {note}" for note in self.notes if note.code == "migrated")
            gene = wanted[rows.argmin()]
            raise ValueError(f"no experiment has usable values of gene {gene!r}{lacking}")
        fused = profiles(rows)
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

    def tables(self) -> Tables:
        return {
            "fused": self.to_frame(),
            "spread": self.spread.to_frame(),
            "selection": self.selection,
            "experiments": self.experiments.loc[self.order],
            "distances": self.distances[0],
            "dropped": self.dropped,
        }

    def _state(self) -> dict[str, Any]:
        # Every gene's profile is smaller than the model and data behind it, and outlives them.
        state = super()._state()
        del state["_all_genes"]
        return state | {"all_genes": self.carry()}

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        return cls(_all_genes=AllGenes.of(state.pop("all_genes")), **state)

    def __repr__(self) -> str:
        return (
            f"Fusion({len(self.experiments)} experiments by {self.method}: {len(self.ranked)} of "
            f"{len(self.selection)} genes at {len(self.course.times)} times)"
        )
