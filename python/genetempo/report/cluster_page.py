"""The report of `cluster`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from genetempo.preprocess.rows import Rows, kind_of
from genetempo.report import evaluation_plots as plots, references
from genetempo.report.distances_page import GAPS, distance_picture
from genetempo.report.page import Page, Picture, Section, picture

if TYPE_CHECKING:
    from collections.abc import Iterator

    from genetempo.clustering.workflow import Clustering


_WEAK_SILHOUETTE = 0.25


def _finding(result: Clustering) -> str:
    sizes = result.sizes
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


def _pictures(result: Clustering) -> Iterator[Picture]:
    metric, first = next(iter(result.members.items()))
    if result.data is not None:
        rows = Rows.from_frame(result.data)
        if rows.times is None:
            yield distance_picture(result.data, metric, result.options)
        else:
            caption = "Each cluster's median profile and quartiles."
            yield picture(caption, plots.cluster_profiles, rows, result.labels, wide=True)
    if len(first.attrs.get("silhouettes", ())) > 1:
        caption = f"The choice of the number of clusters, by {metric}."
        yield picture(caption, plots.silhouettes, first)


def cluster_page(result: Clustering) -> Page:
    table = result.sizes.to_frame()
    if result.classes is not None:
        by_class = pd.crosstab(result.labels.to_numpy(), result.classes.to_numpy())
        table = table.join(by_class, rsuffix=" (class)")
    procedure = f"{result.method} linkage"
    if result.method == "kmedoids":
        procedure = "k-medoids (FasterPAM, the best of three starts)"
    methods = (
        f"The {kind_of(result.labels.index)} were clustered by {procedure} on their distances by "
        f"{' and by '.join(result.members)}. {GAPS}"
    )
    cited = [references.SEPARATION]
    if len(result.members) > 1:
        methods += (
            " The partitions were combined by cutting the graph between objects and clusters "
            "(Fern and Brodley 2004)."
        )
        cited.append(references.CONSENSUS)
    section = Section("The clusters", "", list(_pictures(result)), table)
    return Page("Clusters", _finding(result), [section], result.notes, methods, cited)
