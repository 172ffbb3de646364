"""Plots of clusters."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from genetempo.clustering.centres import FURTHER_APART
from genetempo.clustering.profiles import conditions_of
from genetempo.data.summaries import group_means, thinned, zscore
from genetempo.preprocess.rows import Rows
from genetempo.report import style
from genetempo.report.gene_plots import profile_image
from genetempo.report.style import plain, time_label

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike

    from genetempo._typing import Floats, Indices
    from genetempo.clustering.workflow import Clustering

_MOST_LINES = 60


def members_of(clustering: Clustering) -> tuple[Indices, Floats, Floats]:
    """The clustered rows, by cluster and most typical first; their z-scores; and how typical.

    That is a fuzzy membership, or else the correlation with the cluster's mean.
    """
    if clustering.data is None:
        raise ValueError("this result was stored without its data")
    rows = np.flatnonzero(clustering.labels.to_numpy() >= 0)
    labels, scores = clustering.labels.to_numpy()[rows], zscore(clustering.data.to_numpy()[rows])
    if clustering.memberships is None:
        products = np.nan_to_num(scores * zscore(group_means(scores, labels))[labels])
        typical = products.sum(axis=1) / np.isfinite(scores).sum(axis=1).clip(1)
    else:
        typical = clustering.memberships.to_numpy()[rows].max(axis=1)
    order = np.lexsort((-typical, labels))
    return rows[order], scores[order], typical[order]


def _conditions(clustering: Clustering) -> dict[str, tuple[Indices, Floats]]:
    found = {} if clustering.data is None else conditions_of(clustering.data.columns)
    if not found:
        raise ValueError("this plot is of a time course")
    return found


def cluster_heat_map(clustering: Clustering, condition: int = 0, *, ax: Axes | None = None) -> Axes:
    """The clustered genes in one condition, cluster by cluster."""
    conditions, (_, scores, _) = list(_conditions(clustering).items()), members_of(clustering)
    (name, (columns, times)), sizes = conditions[condition], clustering.sizes
    ax = profile_image(
        scores[:, columns],
        times,
        clustering.unit,
        (),
        ax=ax,
        label="Cluster",
        colorbar=condition == len(conditions) - 1,
    )
    ends = sizes.cumsum().to_numpy() + 0.5
    ax.hlines(ends[:-1], times[0], times[-1], color=style.INK, lw=0.8)
    ax.set_yticks(ends - sizes.to_numpy() / 2, map(str, sizes.index))
    ax.set_title(plain(name))
    return ax


def cluster_members(
    clustering: Clustering,
    number: int,
    *,
    ax: Axes | None = None,
    members: tuple[Indices, Floats, Floats] | None = None,
) -> Axes:
    """Some of a cluster's genes, darker the more typical, and its mean in each condition."""
    ax, (rows, scores, typical) = style.axes(ax), members or members_of(clustering)
    own = np.flatnonzero(clustering.labels.to_numpy()[rows] == number)
    conditions = _conditions(clustering)
    shown = own[thinned(len(own) * len(conditions), _MOST_LINES)][::-1]
    for (name, (columns, times)), (colour, _) in zip(
        conditions.items(), style.line_styles(), strict=False
    ):
        lines = np.dstack(np.broadcast_arrays(times, scores[shown][:, columns]))
        alpha = 0.03 + 0.45 * typical[shown].clip(0, 1) ** 3
        ax.add_collection(
            LineCollection(list(lines), colors=colour, alpha=alpha, linewidths=0.6), autolim=False
        )
        mean = group_means(scores[own][:, columns], np.zeros(len(own), int))[0]
        ax.plot(times, mean, color=colour if name else style.INK, lw=2.2, label=plain(name))
    ax.set(
        title=f"{number}: {len(own):,} genes",
        xlabel=time_label(clustering.unit),
        ylabel="Expression (SD)",
        ylim=(-3, 3),
    )
    return ax


def separations(labels: pd.Series, *, ax: Axes | None = None) -> Axes:
    """For each number of clusters that `cluster` tried, how far apart the nearest two are."""
    ax, found = style.axes(ax), labels.attrs["separations"]
    own, noise = np.transpose(list(found.values()))
    ax.plot(list(found), own, marker="o", color=style.PALETTE[0], label="the data")
    ax.fill_between(
        list(found), noise, FURTHER_APART * noise, color="0.85", label="one shape with noise"
    )
    ax.axvline(labels.attrs["k"], color=style.INK, ls="dotted")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(
        xlabel="Number of clusters",
        ylabel="Least separation (SD)",
        ylim=(None, min(ax.get_ylim()[1], 10)),
    )
    style.legend(ax)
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
