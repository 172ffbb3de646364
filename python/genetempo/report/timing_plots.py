"""Plots of a comparison of timing."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from genetempo.report import style
from genetempo.report.style import plain, time_label

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from genetempo.timing.result import Timing


def feature_states(means: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Each condition's mean in each feature state: `Timing.joint`, or one of `Timing.features`."""
    ax = style.axes(ax)
    for (name, column), (colour, dash) in zip(means.items(), style.line_styles(), strict=False):
        ax.plot(means.index, column, color=colour, ls=dash, marker="o", label=plain(name))
    ax.margins(x=0.15)
    ax.set(xlabel="Feature state, in order of time", ylabel="Mean response (peak = 3)")
    style.legend(ax)
    return ax


def responses(timing: Timing, pair: tuple[str, str], *, ax: Axes | None = None) -> Axes:
    """The median response under the two conditions of a pair, and in each replicate."""
    ax = style.axes(ax)
    for (name, profile), colour in zip(timing.profiles[pair].items(), style.PALETTE, strict=False):
        ax.plot(profile.index, profile, color=colour, marker=".", label=plain(name))
        cultures = timing.cultures.get(pair)
        if cultures is not None and cultures["culture"].max() > 1:
            for _, own in cultures[cultures["condition"] == name].groupby("culture"):
                ax.plot(own["time"], own["response"], color=colour, lw=0.6, alpha=0.6)
    ax.set(xlabel=time_label(timing.unit), ylabel="Median response (peak = 3)")
    style.legend(ax)
    return ax


def time_map(timing: Timing, pair: tuple[str, str], *, ax: Axes | None = None) -> Axes:
    """Which time of one condition matches which of the other, with its 95% band."""
    ax, table = style.axes(ax), timing.maps[pair]
    ax.plot(table.index, table["time_b"], color=style.PALETTE[0], label="time map")
    ax.plot(
        table.index[[0, -1]], table.index[[0, -1]], color="0.6", ls="dotted", label="no difference"
    )
    ax.set_ylim(ax.get_ylim())
    ax.fill_between(
        table.index,
        table["time_b_low"],
        table["time_b_high"],
        color=style.PALETTE[0],
        alpha=0.2,
        lw=0,
    )
    labels = [time_label(timing.unit, f"Time in {plain(name)}") for name in pair]
    ax.set(xlabel=labels[0], ylabel=labels[1])
    style.legend(ax)
    return ax


def gene_lags(timing: Timing, pair: tuple[str, str], *, ax: Axes | None = None) -> Axes:
    """The genes' own lags for a pair."""
    ax, lags = style.axes(ax), timing.genes[pair]["lag"]
    ax.hist(
        lags.clip(*lags.quantile([0.01, 0.99])).astype(np.float32), bins=30, color=style.PALETTE[0]
    )
    ax.axvline(0, color=style.INK, ls="dotted")
    ax.set(
        xlabel=time_label(timing.unit, f"Lag of {plain(pair[1])} behind {plain(pair[0])}"),
        ylabel="Genes",
    )
    return ax


def ordering(timing: Timing, *, ax: Axes | None = None) -> Axes:
    """Each condition's delay behind the earliest. Conditions that tie share a band."""
    ax, names = style.axes(ax), [name for tier in timing.order for name in tier]
    edges = np.cumsum([0, *map(len, timing.order)]) - 0.5
    for top, bottom in zip(edges[::2], edges[1::2], strict=False):
        ax.axhspan(top, bottom, color="0.92", lw=0)
    ax.plot(timing.delays[names], range(len(names)), "o", color=style.PALETTE[0], markersize=9)
    ax.set_yticks(range(len(names)), map(plain, names))
    ax.set(xlabel=time_label(timing.unit, "Delay"), ylabel="Condition", ylim=(edges[-1], edges[0]))
    return ax
