"""The report of `distances`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from genetempo.distances.pairwise import pdist
from genetempo.report import evaluation_plots as plots
from genetempo.report import references
from genetempo.report.page import Page, Picture, Section, picture

if TYPE_CHECKING:
    from collections.abc import Mapping

    from genetempo.preprocess.rows import Objects

_MOST_MAPPED = 300
GAPS = "Where values were missing, each pair used the points it shares."


def distance_picture(objects: Objects, metric: str, options: Mapping[str, object]) -> Picture:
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
        distance_picture(objects, metric, options),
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
        f"as the distance 1 - r. {GAPS}"
    )
    return Page(
        "Distances",
        finding,
        sections,
        notes,
        methods,
        [references.DTW if metric == "dtw" else references.SEPARATION],
    )
