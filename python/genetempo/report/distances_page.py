"""The report of `distances`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from genetempo.distances.pairwise import pdist
from genetempo.preprocess.rows import Rows, kind_of
from genetempo.report import evaluation_plots as plots, references
from genetempo.report.page import Page, Picture, Section, picture

if TYPE_CHECKING:
    from genetempo._typing import Metric, MetricOptions
    from genetempo.distances.nearest import Distances

_MOST_MAPPED = 300
GAPS = "Where values were missing, each pair used the points it shares."


def distance_picture(
    data: pd.DataFrame, metric: Metric, options: MetricOptions, classes: pd.Series | None
) -> Picture:
    rows = Rows.from_frame(data)
    shown, kept = rows.most_variable(_MOST_MAPPED)
    distances = pdist(shown.values, metric, times=shown.times, **options)
    which = "all" if shown is rows else f"the {_MOST_MAPPED} most variable"
    caption = f"Distances between {which} {rows.kind}" + (
        "." if classes is None else f", bordered by {classes.name}."
    )
    return picture(
        caption,
        plots.distance_map,
        distances,
        list(shown.ids),
        None if classes is None else classes.to_numpy()[kept],
    )


def distances_page(result: Distances) -> Page:
    metric, options = result.metric, result.options
    kind = kind_of(result.ids)
    nearest = result.neighbors[result.neighbors["rank"] == 1]
    first = nearest.drop(columns="rank").sort_values("distance", kind="stable")
    finding = (
        f"Among {len(result.ids):,} {kind}, the nearest by {metric} are {first.index[0]} "
        f"and {first['neighbor'].iloc[0]}, at {first['distance'].iloc[0]:.3g}; the median distance "
        f"to a nearest neighbour is {first['distance'].median():.3g}."
    )
    pictures = [picture("Nearest neighbours.", plots.nearest_distances, first["distance"])]
    if result.data is not None:
        pictures.insert(0, distance_picture(result.data, metric, options, result.classes))
    is_repeat = pd.Index(list(map(frozenset, first["neighbor"].items()))).duplicated()
    sections = [
        Section("Distances", pictures=pictures),
        Section("The closest pairs", table=first[~is_repeat].head(20)),
    ]
    settings = "".join(f", {name} = {value}" for name, value in options.items())
    methods = (
        f"Every two {kind} were compared by {metric}{settings}. A correlation r is given "
        f"as the distance 1 - r. {GAPS}"
    )
    return Page(
        "Distances",
        finding,
        sections,
        result.notes,
        methods,
        [references.DTW if metric == "dtw" else references.SEPARATION],
    )
