"""Plots of distances and of the metrics' scores."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from genetempo.data.summaries import points_to_draw
from genetempo.kernels.separation import condensed
from genetempo.report import style
from genetempo.report.style import plain

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike

    from genetempo.kernels.separation import RocCurve

_MOST_NAMED = 50


def roc_curves(curves: Mapping[str, RocCurve], *, ax: Axes | None = None) -> Axes:
    """The results of `isa(..., curve=True)`, by name."""
    ax = style.axes(ax)
    ax.plot([0, 1], [0, 1], color="0.7", ls="dotted")
    for (name, curve), (colour, dash) in zip(curves.items(), style.line_styles(), strict=False):
        shown = points_to_draw(len(curve.thresholds))
        rates = curve.false_positive_rate[shown], curve.true_positive_rate[shown]
        ax.plot(*rates, color=colour, ls=dash, label=f"{plain(name)} ({curve.area:.3f})")
    ax.set(
        xlabel="Share of unrelated pairs within a distance",
        ylabel="Share of related pairs within it",
    )
    style.legend(ax)
    return ax


def metric_ranking(ranking: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """The result of `rank_metrics`: each metric's score, clean and at each noise level."""
    ax, rows = style.axes(ax), np.arange(len(ranking))
    columns = [column for column in ranking.columns if column.startswith("score")]
    ax.hlines(
        rows, ranking[columns].min(axis=1), ranking[columns].max(axis=1), color="0.8", zorder=1
    )
    for column, (colour, _), marker in zip(
        columns, style.line_styles(), "os^vDPX" * len(columns), strict=False
    ):
        level = column.removeprefix("score").removeprefix("_")
        label = f"{100 * float(level):g}% noise" if level else "as given"
        ax.plot(ranking[column], rows, marker, color=colour, label=label, zorder=2 + (not level))
    ax.set_yticks(rows, map(plain, ranking.index))
    ax.invert_yaxis()
    ax.set(
        xlabel=f"{ranking.attrs.get('measure', 'Score')} (ROC area; 0.5 is chance)", ylabel="Metric"
    )
    style.legend(ax, outside=True)
    return ax


def mean_ranks(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """The table of `compare_metrics`."""
    ax = style.axes(ax)
    ax.barh([plain(name) for name in table.index], table["mean_rank"], color=style.PALETTE[0])
    ax.invert_yaxis()
    ax.set(xlabel="Mean rank over the data sets (1 is best)", ylabel="Metric")
    return ax


def distance_map(
    D: ArrayLike,
    names: Sequence[object] = (),
    classes: ArrayLike | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """A distance matrix, in the order of average linkage; with `classes`, class by class."""
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.spatial.distance import squareform

    ax, (distances, count) = style.axes(ax), condensed(D, "D")
    is_defined = np.isfinite(distances)
    order = leaves_list(
        linkage(np.where(is_defined, distances, distances[is_defined].max(initial=0)), "average")
    )
    if classes is not None:
        codes, kinds = pd.factorize(pd.Series(classes), sort=True)
        order = order[codes[order].argsort(kind="stable")]
        borders = np.flatnonzero(np.diff(codes[order])) + 0.5
        for draw in (ax.hlines, ax.vlines):
            draw(borders, -0.5, count - 0.5, color="white", lw=1.2)
    square = np.where(np.eye(count), np.nan, squareform(distances))
    image = ax.imshow(square[np.ix_(order, order)], cmap=style.SEQUENTIAL, interpolation="none")
    if classes is not None and len(names) > _MOST_NAMED >= len(kinds):
        edges = np.r_[-0.5, borders, count - 0.5]
        middles = (edges[1:] + edges[:-1]) / 2
        shown = [plain(kinds[code]) for code in codes[order][middles.astype(int)]]
        ax.set_xticks(middles, shown, rotation=90)
        ax.set_yticks(middles, shown)
    elif 0 < len(names) <= _MOST_NAMED:
        labels = [plain(names[row]) for row in order.tolist()]
        size = min(7, 210 / count)
        ax.set_xticks(range(count), labels, rotation=90, fontsize=size)
        ax.set_yticks(range(count), labels, fontsize=size)
    ax.set(xlabel="Rows, similar ones together", ylabel="Rows, similar ones together")
    ax.figure.colorbar(image, ax=ax, label="Distance")
    return ax


def nearest_distances(distances: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """How far each row is from its nearest neighbour."""
    ax, values = style.axes(ax), np.asarray(distances, float)
    ax.hist(values[np.isfinite(values)].astype(np.float32), bins=40, color=style.PALETTE[0])
    ax.set(xlabel="Distance to the nearest neighbour", ylabel="Rows")
    return ax
