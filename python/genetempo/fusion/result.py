"""What `fuse` returns."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pandas as pd

from genetempo.data.course import TimeCourse
from genetempo.data.gene_ids import ABSENT, GeneIndex, as_gene_list
from genetempo.data.summaries import zscore
from genetempo.distances.pairwise import neighbors
from genetempo.fusion.genes import folding
from genetempo.kernels.arguments import as_count
from genetempo.results.result import GeneResult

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
class Fusion(GeneResult):
    """One profile per selected gene, and how it came about.

    Attributes:
        course: The fused profiles, in SDs of each gene's own profile.
        log2: The same in log2, about each gene's mean.
        standard_error: That of `log2`.
        spread: The weighted SD of the experiments' values behind each point of `course`.
        genes: A row per selected gene, as `ranked`: `amplitude` (its range in log2), `peak_time`
            with its 95% interval, how many experiments `support` it, `score` and `qvalue`. With
            periods, the peak is within the reference's cycle.
        aligned: By name, each experiment's z-scores on the fused clock; NaN past its ends.
        time_maps: By name, each experiment's times on the fused clock, indexed by its own.
        reference: The experiment whose clock that is; None for the chain.
        selection: A row per tested gene: `selected`, `pvalue`, `qvalue` and `score`; the paper's
            `consensus` of the `p_<name>` of each experiment; the `agreement` statistic, if that
            was tested; with periods, also `p_periodic_<name>` and `peak_<name>`.
        ranked: The selected genes, highest score first.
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
    # A fusion that release 0.1.0 stored has none of these.
    log2: TimeCourse | None = None
    standard_error: TimeCourse | None = None
    genes: pd.DataFrame = field(default_factory=pd.DataFrame)
    time_maps: Mapping[str, pd.Series] = field(default_factory=dict)
    reference: str | None = None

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

    def fold(self, period: float | None = None) -> TimeCourse:
        """The profiles in SDs, averaged over their cycles onto times from 0 to the period.

        The period is by default the reference's, if `fuse` was given periods.
        """
        if period is None and "period" in self.experiments:
            periods = self.experiments["period"]
            period = periods[self.reference] if self.reference else periods.median()
        if not (isinstance(period, Real) and 0 < period <= 2 * np.ptp(self.course.times)):
            raise ValueError(
                f"folding needs a period above 0 and up to twice the fused course, not {period!r}"
            )
        phases, matrix = folding(self.course.times, float(period))
        return replace(self.course, values=self.course.values @ matrix, times=phases)

    def to_frame(self) -> pd.DataFrame:
        """The fused profiles, genes x times."""
        return self.course.to_frame()

    def tables(self) -> Tables:
        tables = {
            "fused": self.to_frame(),
            "spread": self.spread.to_frame(),
            "selection": self.selection,
            "experiments": self.experiments.loc[self.order],
            "distances": self.distances[0],
            "dropped": self.dropped,
        }
        if self.log2 is None or self.standard_error is None:
            return self._with_terms(tables)
        tables["genes"] = self.genes
        tables["fused_log2"] = self.log2.to_frame()
        tables["standard_error"] = self.standard_error.to_frame()
        tables["time_maps"] = pd.concat(self.time_maps, names=["experiment"]).reset_index("time")
        if "period" in self.experiments and self.experiments["period"].max() <= 2 * np.ptp(
            self.course.times
        ):
            tables["folded"] = self.fold().to_frame()
        return self._with_terms(tables)

    def gene_groups(self) -> pd.Series:
        return self.selection["selected"].map({True: "selected", False: -1})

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
