"""Plots of a comparison of timing."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from genetempo.report import style
from genetempo.report.style import plain, time_label

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from genetempo.timing.workflow import Timing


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
    """The median response under the two conditions of a pair."""
    ax = style.axes(ax)
    for (name, profile), colour in zip(timing.profiles[pair].items(), style.PALETTE, strict=False):
        ax.plot(profile.index, profile, color=colour, marker=".", label=plain(name))
    ax.set(xlabel=time_label(timing.unit), ylabel="Median response (peak = 3)")
    style.legend(ax)
    return ax


def gene_lags(timing: Timing, pair: tuple[str, str], *, ax: Axes | None = None) -> Axes:
    """The genes' own lags for a pair."""
    ax, lags = style.axes(ax), timing.genes[pair]["lag"]
    ax.hist(lags, bins=30, color=style.PALETTE[0])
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
