"""The report of `cluster`."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from genetempo.report import evaluation_plots as plots
from genetempo.report import references
from genetempo.report.distances_page import GAPS, distance_picture
from genetempo.report.page import Page, Section, picture

if TYPE_CHECKING:
    from collections.abc import Mapping

    from genetempo.preprocess.rows import Objects


def cluster_page(
    objects: Objects,
    labels: pd.Series,
    members: Mapping[str, pd.Series],
    method: str,
    options: Mapping[str, object],
    classes: pd.Series | None,
) -> Page:
    """`members` are the clusterings by metric; with several, `labels` is their consensus."""
    sizes, (metric, first) = (
        labels[labels >= 0].value_counts().sort_index(),
        next(iter(members.items())),
    )
    how = f"the consensus of {', '.join(members)}" if len(members) > 1 else metric
    finding = (
        f"{sizes.sum():,} {objects.kind} fall into {len(sizes)} clusters of {sizes.min():,} to "
        f"{sizes.max():,} by {how}"
    )
    if len(members) == 1:
        width = first.attrs["silhouette"]
        finding += f", with a mean silhouette of {width:.2f}" + " (weak structure)" * (width < 0.25)
    table = sizes.rename("size").to_frame()
    if classes is not None:
        from sklearn.metrics import adjusted_rand_score

        finding += (
            "; their adjusted Rand index with the known classes is "
            f"{adjusted_rand_score(classes, labels):.2f}"
        )
        table = table.join(pd.crosstab(labels.to_numpy(), classes.to_numpy()), rsuffix=" (class)")
    if objects.times is None:
        pictures = [distance_picture(objects, metric, options)]
    else:
        frame = pd.DataFrame(objects.values, columns=pd.Index(objects.times, name="time"))
        plot = partial(plots.cluster_profiles, unit=objects.unit)
        pictures = [
            picture("Each cluster's median profile and quartiles.", plot, frame, labels, wide=True)
        ]
    if len(first.attrs["silhouettes"]) > 1:
        pictures.append(
            picture(f"The choice of the number of clusters, by {metric}.", plots.silhouettes, first)
        )
    procedure = (
        "k-medoids (FasterPAM, the best of three starts)"
        if method == "kmedoids"
        else f"{method} linkage"
    )
    methods = (
        f"The {objects.kind} were clustered by {procedure} on their distances by "
        f"{' and by '.join(members)}. {GAPS}"
    )
    cited = [references.SEPARATION]
    if len(members) > 1:
        methods += (
            " The partitions were combined by cutting the graph between objects and clusters "
            "(Fern and Brodley 2004)."
        )
        cited.append(references.CONSENSUS)
    notes = list(
        dict.fromkeys(
            objects.notes + [note for own in members.values() for note in own.attrs["notes"]]
        )
    )
    return Page(
        "Clusters",
        f"{finding}.",
        [Section("The clusters", "", pictures, table)],
        notes,
        methods,
        cited,
    )
