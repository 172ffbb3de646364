"""The report of a fusion."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from genetempo.report import fusion_plots as plots, references, style
from genetempo.report.gene_search import Trace, gene_search
from genetempo.report.page import (
    GALLERY_SIZE,
    LISTED_GENES,
    Page,
    Picture,
    Section,
    gallery,
    picture,
)

if TYPE_CHECKING:
    from genetempo.fusion.result import Fusion


_REGULATION = (
    "Unless p-values were supplied, each gene was tested for regulation in each experiment by "
    "comparing its variance with that of a million profiles assembled from random genes "
    "(de Lichtenberg et al. 2005). "
)
_AGGREGATION = (
    "Its p-values were combined by taking their arithmetic, geometric and harmonic means again and "
    "again until these agreed (Tsiporkova and Boeva 2008). "
)
_PERIODICITY = (
    "It was also tested for periodicity, against shuffles of its own values, and all its p-values "
    "were combined through their mean normal score. "
)
_AGREEMENT = (
    "Each gene was tested for agreement between independent experiments, against shuffles of its "
    "whitened profiles, under an alignment fitted to other genes. Its score also counts its "
    "variance. "
)
_CYCLES = (
    "A peak is the highest of the whole course. For a cycle, give the period to have peaks "
    "within it."
)
_MERGES = {
    "chain": (
        "The experiments were aligned by dynamic time warping (Sakoe and Chiba 1978) and ordered "
        "into a chain by distance. Neighbours were averaged along their warping paths, round after "
        "round, until one matrix was left."
    ),
    "template": (
        "Each experiment was placed on the clock of one of them, by a start, a pace and a slight "
        "bend fitted to the consensus of the others. A gene's fused profile is their "
        "weighted mean, "
        "with the shapes on which they disagree shrunk by up to half."
    ),
}


def finding(fusion: Fusion) -> str:
    course, agreement = fusion.course, fusion.experiments["agreement"].fillna(0)
    span = f"{course.times[0]:.4g} to {course.times[-1]:.4g} {course.unit or ''}".strip()
    level = f"is {agreement.min():.2f}"
    if len(agreement) > 2:
        level = (
            f"runs from {agreement.min():.2f} ({agreement.idxmin()}) to {agreement.max():.2f} "
            f"({agreement.idxmax()})"
        )
    clock = f", on the clock of {fusion.reference}" if fusion.reference else ""
    doubts = "".join(f" Beware: {note}." for note in fusion.notes if note.level == "warning")
    return (
        f"{len(fusion.ranked):,} of {len(fusion.selection):,} genes were selected and fused from "
        f"{len(agreement)} experiments into profiles of {len(course.times)} points "
        f"({span}{clock}); "
        f"the experiments' agreement with each other {level}.{doubts}"
    )


def _gallery(fusion: Fusion) -> Picture:
    values = np.nan_to_num(fusion.course.values)
    clarity = values.var(axis=1) - (np.nan_to_num(fusion.spread.values) ** 2).mean(axis=1)
    phases = np.array_split(values.argmax(axis=1).argsort(), min(GALLERY_SIZE, len(values)))
    genes = [fusion.course.genes[phase[clarity[phase].argmax()]] for phase in phases]
    caption = "From early to late peaks, the genes that the aligned experiments agree on best."
    return gallery("fused_profiles", caption, plots.fused_profile, fusion, genes)


def _search_data(fusion: Fusion) -> dict[str, Any]:
    course, rows = fusion.course, fusion.course.gene_index.rows(fusion.ranked)
    fused, spread, times = course.values[rows], fusion.spread.values[rows], course.times
    edges = np.hstack([fused + spread, (fused - spread)[:, ::-1]])
    traces = [Trace("", np.r_[times, times[::-1]], edges, "#e0e0e0", "band")]
    if len(fusion.aligned) <= style.MOST_NAMED:
        for (name, own), (colour, dash) in zip(
            fusion.aligned.items(), style.line_styles(), strict=False
        ):
            traces.append(
                Trace(
                    name, times, own.values[rows], colour, "line" if dash == "solid" else "dashed"
                )
            )
    traces.append(Trace("fused", times, fused, style.INK, "bold"))
    remarks = [f"rank {rank} of {len(rows)}" for rank in range(1, len(rows) + 1)]
    return gene_search(
        fusion.ranked, remarks, traces, course.unit, "Expression (SD)", "selected gene"
    )


def fusion_page(fusion: Fusion) -> Page:
    is_periodic = "period" in fusion.experiments
    overview = [picture("All selected genes.", plots.heat_map, fusion)]
    is_tested = "agreement" in fusion.selection
    if len(fusion.convergence) and not is_tested:
        caption = "The three means disagree at first and meet at the consensus."
        overview.append(picture(caption, plots.convergence, fusion))
    comparison = [
        picture(
            "Distances, with similar experiments side by side.", plots.experiment_distances, fusion
        ),
        picture("How much each counts, and how well it agrees.", plots.experiment_weights, fusion),
    ]
    if fusion.time_maps:
        overview.append(
            picture("Each experiment's times on the fused clock.", plots.time_maps, fusion)
        )
    if len(fusion.distances) > 1:
        comparison.append(
            picture("The matrices grow alike as the chain merges them.", plots.chain_rounds, fusion)
        )
    agreement = (
        "Agreement is the mean correlation, over the selected genes, between one experiment and "
        "the mean of the others after alignment. Aligning pure noise can give 0.25, so a value "
        "that low is no evidence of a shared process."
    )
    sections = [
        Section("Fused profiles", pictures=[_gallery(fusion), *overview]),
        Section("Find a gene", gene_search=_search_data(fusion)),
        *(
            [
                Section(
                    "The strongest genes",
                    "" if is_periodic else _CYCLES,
                    table=fusion.genes.head(LISTED_GENES),
                )
            ]
            if len(fusion.genes)
            else []
        ),
        Section("The experiments", agreement, comparison, fusion.experiments.loc[fusion.order]),
    ]
    selection = f"Genes were selected because {fusion.rule}, and put in standard deviations. "
    methods = (
        _REGULATION
        + (_PERIODICITY if is_periodic else _AGGREGATION)
        + (_AGREEMENT if "agreement" in fusion.selection else "")
        + selection
        + _MERGES[fusion.method]
    )
    cited = [references.FUSION, references.REGULATION, references.DTW]
    return Page("Fused time courses", finding(fusion), sections, fusion.notes, methods, cited)
