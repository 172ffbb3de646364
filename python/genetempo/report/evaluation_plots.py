"""Plots of distances, of the metrics' scores and of clusters."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from genetempo.data.summaries import zscore
from genetempo.kernels.separation import condensed
from genetempo.preprocess.rows import Rows
from genetempo.report import style
from genetempo.report.style import plain, time_label

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike

    from genetempo.kernels.separation import RocCurve

_CURVE_POINTS = 400
_MOST_NAMED = 50


def roc_curves(curves: Mapping[str, RocCurve], *, ax: Axes | None = None) -> Axes:
    """The results of `isa(..., curve=True)`, by name."""
    ax = style.axes(ax)
    ax.plot([0, 1], [0, 1], color="0.7", ls="dotted")
    for (name, curve), (colour, dash) in zip(curves.items(), style.line_styles(), strict=False):
        shown = np.unique(np.linspace(0, len(curve.thresholds) - 1, _CURVE_POINTS).astype(int))
        rates = curve.false_positive_rate[shown], curve.true_positive_rate[shown]
        ax.plot(*rates, color=colour, ls=dash, label=f"{plain(name)} ({curve.area:.3f})")
    ax.set(
        xlabel="Share of other-class pairs within a distance",
        ylabel="Share of same-class pairs within it",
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


def distance_map(D: ArrayLike, names: Sequence[object] = (), *, ax: Axes | None = None) -> Axes:
    """A distance matrix, in the order of average linkage."""
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.spatial.distance import squareform

    ax, (distances, count) = style.axes(ax), condensed(D, "D")
    is_defined = np.isfinite(distances)
    order = leaves_list(
        linkage(np.where(is_defined, distances, distances[is_defined].max(initial=0)), "average")
    )
    square = np.where(np.eye(count), np.nan, squareform(distances))
    image = ax.imshow(square[np.ix_(order, order)], cmap=style.SEQUENTIAL, interpolation="nearest")
    if 0 < len(names) <= _MOST_NAMED:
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


def cluster_profiles(
    X: Any, labels: ArrayLike, *, ax: Axes | None = None, unit: str | None = None
) -> Axes:
    """Each cluster's median profile of z-scores, with its quartiles; -1 is left out."""
    ax = style.axes(ax)
    rows = Rows.of(X)
    clusters = np.asarray(labels)
    times = np.arange(rows.values.shape[1]) if rows.times is None else rows.times
    groups = pd.DataFrame(zscore(rows.values))[clusters >= 0].groupby(clusters[clusters >= 0])
    for (number, group), (colour, dash) in zip(groups, style.line_styles(), strict=False):
        low, middle, high = group.quantile([0.25, 0.5, 0.75]).to_numpy()
        ax.fill_between(times, low, high, color=colour, alpha=0.15, lw=0)
        ax.plot(times, middle, color=colour, ls=dash, label=f"{number} ({len(group)})")
    ax.set(xlabel=time_label(unit or rows.unit), ylabel="Expression (SD)")
    style.legend(ax, outside=True, title="Cluster (size)")
    return ax


def silhouettes(labels: pd.Series, *, ax: Axes | None = None) -> Axes:
    """The mean silhouette of each number of clusters that `cluster` tried."""
    ax, widths = style.axes(ax), labels.attrs["silhouettes"]
    ax.plot(list(widths), list(widths.values()), marker="o", color=style.PALETTE[0])
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="Number of clusters", ylabel="Mean silhouette")
    return ax
