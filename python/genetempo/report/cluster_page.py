"""The report of `cluster`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from genetempo.clustering.profiles import conditions_of
from genetempo.data.summaries import group_means
from genetempo.preprocess.rows import kind_of
from genetempo.report import cluster_plots as plots, references, style
from genetempo.report.distances_page import GAPS, distance_picture
from genetempo.report.gene_search import Trace, gene_search
from genetempo.report.page import Page, Picture, Section, picture
from genetempo.stats.fdr import FDR

if TYPE_CHECKING:
    from collections.abc import Iterator

    from matplotlib.figure import Figure

    from genetempo.clustering.workflow import Clustering


_WEAK_SILHOUETTE = 0.25
_MOST_PANELS, _PANELS_ACROSS, _GENES_PER_CLUSTER = 24, 4, 4
_PROCEDURES = {"kmeans": "k-means", "fuzzy": "fuzzy c-means", "kmedoids": "k-medoids (FasterPAM)"}


def _finding(result: Clustering) -> str:
    sizes = result.sizes
    if any(note.code == "no_clusters" for note in result.notes):
        return (
            f"The {sizes.sum():,} {kind_of(result.labels.index)} form no clusters: they are "
            "like one shape with noise."
        )
    metric, first = next(iter(result.members.items()))
    how = f"the consensus of {', '.join(result.members)}" if len(result.members) > 1 else metric
    finding = (
        f"{sizes.sum():,} {kind_of(result.labels.index)} fall into {len(sizes)} clusters of "
        f"{sizes.min():,} to {sizes.max():,} by {how}"
    )
    if len(result.members) == 1 and (width := first.attrs.get("silhouette")) is not None:
        finding += f", with a mean silhouette of {width:.2f}"
        if width < _WEAK_SILHOUETTE:
            finding += " (weak structure)"
    if result.classes is not None:
        from sklearn.metrics import adjusted_rand_score

        index = adjusted_rand_score(result.classes, result.labels)
        finding += f"; their adjusted Rand index with the known classes is {index:.2f}"
    return f"{finding}."


def _profile_pictures(result: Clustering, conditions: int) -> list[Picture]:
    numbers, members = result.sizes.index[:_MOST_PANELS], plots.members_of(result)
    rows = -(-len(numbers) // _PANELS_ACROSS)

    def heat_map(figure: Figure) -> None:
        for condition in range(conditions):
            plots.cluster_heat_map(
                result, condition, ax=figure.add_subplot(1, conditions, condition + 1)
            )

    def profiles(figure: Figure) -> None:
        for position, number in enumerate(numbers):
            ax = plots.cluster_members(
                result,
                number,
                ax=figure.add_subplot(rows, _PANELS_ACROSS, position + 1),
                members=members,
            )
            # Each tick and label takes time to lay out, so only the outer panels have them.
            if position % _PANELS_ACROSS:
                ax.set(ylabel="", yticks=[])
            if position + _PANELS_ACROSS < len(numbers):
                ax.set(xlabel="", xticks=[])
        if conditions > 1:
            figure.legend(
                *ax.get_legend_handles_labels(), loc="outside lower center", ncols=6, frameon=False
            )

    shade = "correlation with the mean" if result.memberships is None else "membership"
    return [
        Picture(
            "profiles",
            f"Each cluster's mean, over some of its genes shaded by their {shade}.",
            profiles,
            (11, 0.7 + 2 * rows),
        ),
        Picture("heat_map", "All clustered genes.", heat_map, (min(5.4 * conditions, 11), 4)),
    ]


def _gene_sections(result: Clustering, data: pd.DataFrame) -> list[Section]:
    rows, scores, typical = plots.members_of(result)
    what = "correlation" if result.memberships is None else "membership"
    table = pd.DataFrame(
        {"cluster": result.labels.to_numpy()[rows], what: typical}, data.index[rows].rename("gene")
    )
    means, traces = group_means(scores, table["cluster"].to_numpy())[table["cluster"]], []
    for (name, (columns, times)), (colour, _) in zip(
        conditions_of(data.columns).items(), style.line_styles(), strict=False
    ):
        traces.append(Trace(name or "gene", times, scores[:, columns], colour, "bold"))
        traces.append(Trace("its cluster", times, means[:, columns], colour, "dashed"))
    remarks = [
        f"cluster {number}, {what} {value:.2f}" for number, value in table.itertuples(index=False)
    ]
    search = gene_search(
        list(map(str, table.index)),
        remarks,
        traces,
        result.unit,
        "Expression (SD)",
        "clustered gene",
    )
    return [
        Section("Find a gene", gene_search=search),
        Section("The most typical genes", table=table.groupby("cluster").head(_GENES_PER_CLUSTER)),
    ]


def _pictures(result: Clustering) -> Iterator[Picture]:
    metric, first = next(iter(result.members.items()))
    if result.data is not None and (conditions := conditions_of(result.data.columns)):
        yield from _profile_pictures(result, len(conditions))
    elif result.data is not None:
        yield distance_picture(
            result.data,
            metric,
            result.options,
            result.labels if result.classes is None else result.classes,
        )
    caption = f"The choice of the number of clusters, by {metric}."
    if first.attrs.get("separations"):
        yield picture(f"{caption} The largest above the band is taken.", plots.separations, first)
    elif len(first.attrs.get("silhouettes", ())) > 1:
        yield picture(caption, plots.silhouettes, first)


def _methods(result: Clustering) -> str:
    attrs, codes = next(iter(result.members.values())).attrs, {note.code for note in result.notes}
    reasons = {note.numbers.get("reason") for note in result.notes}
    procedure = _PROCEDURES.get(result.method, f"{result.method} linkage")
    parts = []
    if "not changing" in reasons:
        parts.append(
            "Genes were kept if a moderated F test found them to change, at a false discovery "
            f"rate of {FDR}."
        )
    if "centred" in codes:
        parts.append("Each gene was centred on its mean.")
    parts.append(
        f"The {kind_of(result.labels.index)} were clustered by {procedure} on their distances by "
        f"{' and by '.join(result.members)}."
    )
    if result.method not in ("kmeans", "fuzzy"):
        parts.append(GAPS)
    if "fuzzifier" in attrs:
        parts.append(f"The fuzzifier was {attrs['fuzzifier']:.3g}.")
    if "separations" in attrs:
        parts.append(
            "The number of clusters was the largest at which the nearest two were further apart "
            "than in simulations of one shape with noise."
        )
    elif len(attrs.get("silhouettes", ())) > 1:
        parts.append("The number of clusters was that of the best mean silhouette.")
    if result.enrichment is not None:
        parts.append("Terms were tested by the hypergeometric test, with q-values in each cluster.")
    return " ".join(parts)


def cluster_page(result: Clustering) -> Page:
    table = result.summary
    if result.classes is not None:
        by_class = pd.crosstab(result.labels.to_numpy(), result.classes.to_numpy())
        table = table.join(by_class, rsuffix=" (class)")
    methods, cited = _methods(result), []
    if len(result.members) > 1:
        methods += (
            " The partitions were combined by cutting the graph between objects and clusters "
            "(Fern and Brodley 2004)."
        )
        cited.append(references.CONSENSUS)
    sections = [Section("The clusters", "", list(_pictures(result)), table)]
    if result.data is not None and conditions_of(result.data.columns):
        sections += _gene_sections(result, result.data)
    return Page("Clusters", _finding(result), sections, result.notes, methods, cited)
