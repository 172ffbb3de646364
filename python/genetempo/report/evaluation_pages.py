"""The reports of `distances`, `evaluate` and `cluster`."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from genetempo.evaluation.ranking import options_of
from genetempo.kernels.pairwise import pdist
from genetempo.kernels.separation import isa
from genetempo.report import evaluation_plots as plots
from genetempo.report import references
from genetempo.report.page import Page, Picture, Section, picture

if TYPE_CHECKING:
    from collections.abc import Mapping

    from genetempo.evaluation.comparison import MetricComparison
    from genetempo.evaluation.objects import Objects

_MOST_MAPPED = 300
_MOST_PICTURED_SETS = 4
_GAPS = "Where values were missing, each pair used the points it shares."


def _map(objects: Objects, metric: str, options: Mapping[str, object]) -> Picture:
    shown = objects.most_variable(_MOST_MAPPED)
    distances = pdist(shown.values, metric, times=shown.times, **options)  # type: ignore[arg-type]
    which = "all" if shown is objects else f"the {_MOST_MAPPED} most variable"
    return picture(
        f"Distances between {which} {objects.kind}.", plots.distance_map, distances, list(shown.ids)
    )


def distances_page(
    objects: Objects, metric: str, options: Mapping[str, object], nearest: pd.DataFrame
) -> Page:
    first = (
        nearest[nearest["rank"] == 1].drop(columns="rank").sort_values("distance", kind="stable")
    )
    if first.empty:
        raise ValueError(f"{metric} is undefined for every pair of the {objects.kind}")
    finding = (
        f"Among {len(objects.ids):,} {objects.kind}, the nearest by {metric} are {first.index[0]} "
        f"and {first['neighbor'].iloc[0]}, at {first['distance'].iloc[0]:.3g}; the median distance "
        f"to a nearest neighbour is {first['distance'].median():.3g}."
    )
    notes = objects.notes + [
        f"{len(objects.ids) - len(first)} {objects.kind} have no distance, being flat or too "
        "incomplete"
    ] * (len(first) < len(objects.ids))
    pictures = [
        _map(objects, metric, options),
        picture("Nearest neighbours.", plots.nearest_distances, first["distance"]),
    ]
    is_repeat = pd.Index(list(map(frozenset, first["neighbor"].items()))).duplicated()
    sections = [
        Section("Distances", pictures=pictures),
        Section("The closest pairs", table=first[~is_repeat].head(20)),
    ]
    settings = "".join(f", {name} = {value}" for name, value in options.items())
    methods = (
        f"Every two {objects.kind} were compared by {metric}{settings}. A correlation r is given "
        f"as the distance 1 - r. {_GAPS}"
    )
    return Page(
        "Distances",
        finding,
        sections,
        notes,
        methods,
        [references.DTW if metric == "dtw" else references.SEPARATION],
    )


def roc_picture(objects: Objects, labels: pd.Series, ranking: pd.DataFrame) -> Picture:
    rows, _ = objects.usable(flat=False)
    shown = dict.fromkeys([*ranking.index[:3], ranking.index[-1]])
    curves = {
        metric: isa(
            pdist(objects.values[rows], metric, **options_of(metric)), labels.iloc[rows], curve=True
        )
        for metric in shown
    }
    return picture(
        "The best metrics and the worst, on the data as given.", plots.roc_curves, curves
    )


def _ranking_finding(ranking: pd.DataFrame) -> str:
    best, measure = ranking["score"].idxmax(), ranking.attrs["measure"]
    what = "separates the classes" if measure == "ISA" else "agrees with the Gene Ontology"
    noisiest = [column for column in ranking.columns if column.startswith("score_")][-1:]
    under_noise = "".join(
        f"; with {100 * float(column.removeprefix('score_')):g}% noise, "
        f"{ranking[column].idxmax()} is best"
        for column in noisiest
    )
    return (
        f"Of {len(ranking)} metrics, {best} {what} best, with an {measure} of "
        f"{ranking['score'].max():.3f} against {ranking['score'].min():.3f} for the "
        f"worst{under_noise}."
    )


def evaluation_page(
    rankings: Mapping[str, pd.DataFrame],
    extra: Mapping[str, Picture],
    comparison: MetricComparison | None,
) -> Page:
    """`extra` holds a further picture for some of the data sets."""
    sections: list[Section] = []
    notes: list[str] = []
    finding = _ranking_finding(next(iter(rankings.values())))
    if comparison:
        table, verdict = (
            comparison.table,
            "differ" if comparison.pvalue < 0.05 else "do not clearly differ",
        )
        finding = (
            f"Over {len(rankings)} data sets, {table.index[0]} ranks best, at "
            f"{table['mean_rank'].iloc[0]:.1f} of {len(table)} on average"
        )
        finding += (
            "."
            if np.isnan(comparison.pvalue)
            else f"; the metrics {verdict} (Friedman p = {comparison.pvalue:.2g})."
        )
        sections.append(
            Section(
                "All data sets",
                pictures=[picture("Mean ranks.", plots.mean_ranks, table)],
                table=table,
            )
        )
    for name, ranking in rankings.items():
        if len(rankings) <= _MOST_PICTURED_SETS:
            pictures = [
                picture("Each metric's score.", plots.metric_ranking, ranking),
                *filter(None, [extra.get(name)]),
            ]
            sections.append(
                Section(
                    name, f"{ranking.attrs['objects']:,} rows were compared.", pictures, ranking
                )
            )
        notes += [f"{name}: {note}" for note in ranking.attrs["notes"]]
    methods = (
        "The ISA of a metric is the chance that two samples of one class are nearer than two of "
        "different classes. The IBSA is the same chance for pairs of genes under and over a "
        "threshold of Gene Ontology distance, averaged over every threshold (Jaskowiak, Campello "
        "and Costa). For noise, a share of the cells was overwritten with uniform values from the "
        f"data's range, and the scores averaged over the repeats. Minkowski had p = 3. {_GAPS}"
    )
    return Page(
        "Which distance suits the data", finding, sections, notes, methods, [references.SEPARATION]
    )


def cluster_page(
    objects: Objects,
    labels: pd.Series,
    members: Mapping[str, pd.Series],
    method: str,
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
        pictures = [_map(objects, metric, options_of(metric))]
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
        f"{' and by '.join(members)}. {_GAPS}"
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
