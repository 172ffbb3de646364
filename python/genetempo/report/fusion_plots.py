"""Plots of a fusion and of an alignment."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.ticker import MaxNLocator

from genetempo.distances.alignment import CourseAlignment
from genetempo.report import style
from genetempo.report.gene_plots import profile_image
from genetempo.report.style import MOST_NAMED, plain, time_label

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from genetempo.fusion.result import Fusion
    from genetempo.kernels.warping import Alignment


def fused_profile(
    fusion: Fusion, gene: str, *, ax: Axes | None = None, legend: bool = True
) -> Axes:
    """A gene's fused profile and its spread, over the aligned experiments."""
    ax, times = style.axes(ax), fusion.course.times
    fused, spread = fusion.course.profile(gene), fusion.spread.profile(gene)
    ax.fill_between(times, fused - spread, fused + spread, color="0.88", lw=0, label="spread (SD)")
    for (name, course), (colour, dash) in zip(
        fusion.aligned.items(), style.line_styles(), strict=False
    ):
        label = plain(name) if len(fusion.aligned) <= MOST_NAMED else None
        ax.plot(times, course.profile(gene), color=colour, ls=dash, lw=0.9, alpha=0.8, label=label)
    ax.plot(times, fused, color=style.INK, lw=2.4, label="fused")
    ax.set(title=plain(gene), xlabel=time_label(fusion.course.unit), ylabel="Expression (SD)")
    if legend:
        style.legend(ax, outside=True)
    return ax


def heat_map(fusion: Fusion, *, ax: Axes | None = None) -> Axes:
    """Every fused gene, in order of its peak."""
    course = fusion.course
    filled = np.nan_to_num(course.values)
    order = np.lexsort((filled.argmin(axis=1), filled.argmax(axis=1)))
    genes = [course.genes[row] for row in order]
    return profile_image(course.values[order], course.times, course.unit, genes, ax=ax)


def experiment_distances(fusion: Fusion, *, ax: Axes | None = None) -> Axes:
    """The DTW distances between the experiments, in the order of the chain."""
    ax, names = style.axes(ax), fusion.order
    distances = fusion.distances[0].loc[names, names].to_numpy()
    image = ax.imshow(np.where(np.eye(len(names)), np.nan, distances), cmap=style.SEQUENTIAL)
    if len(names) <= 2 * MOST_NAMED:
        ax.set_xticks(range(len(names)), map(plain, names), rotation=45, ha="right")
        ax.set_yticks(range(len(names)), map(plain, names))
    ax.set(xlabel="Experiment", ylabel="Experiment")
    ax.figure.colorbar(image, ax=ax, label="DTW distance per step (SD)")
    return ax


def experiment_weights(fusion: Fusion, *, ax: Axes | None = None) -> Axes:
    """Each experiment's weight in the result and its agreement with the rest."""
    ax, table = style.axes(ax), fusion.experiments.loc[fusion.order]
    rows = np.arange(len(table))
    for column, offset, colour in zip(
        ["weight", "agreement"], (-0.2, 0.2), style.PALETTE, strict=False
    ):
        ax.barh(rows + offset, table[column], 0.4, color=colour, label=column)
    if len(table) <= 2 * MOST_NAMED:
        ax.set_yticks(rows, map(plain, table.index))
    ax.invert_yaxis()
    ax.set(xlabel="Share of the result; mean correlation", ylabel="Experiment")
    ax.legend(frameon=False, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
    return ax


def time_maps(fusion: Fusion, *, ax: Axes | None = None) -> Axes:
    """Where each experiment's own times lie on the fused clock."""
    ax = style.axes(ax)
    for (name, fused), (colour, dash) in zip(
        fusion.time_maps.items(), style.line_styles(), strict=False
    ):
        ax.plot(fused.to_numpy(), fused.index, color=colour, ls=dash, marker=".", label=plain(name))
    ax.set(xlabel=time_label(fusion.unit, "Fused time"), ylabel=time_label(fusion.unit, "Own time"))
    style.legend(ax, outside=True)
    return ax


def chain_rounds(fusion: Fusion, *, ax: Axes | None = None) -> Axes:
    """The mean DTW distance between the matrices of each round of the chain."""
    ax = style.axes(ax)
    means = [own.to_numpy().sum() / (own.size - len(own)) for own in fusion.distances]
    ax.plot(range(1, len(means) + 1), means, color=style.PALETTE[0], marker="o")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="Round of merging", ylabel="Mean DTW distance per step (SD)", ylim=(0, None))
    return ax


def convergence(fusion: Fusion, *, ax: Axes | None = None) -> Axes:
    """How many genes each mean puts under alpha as the aggregation goes on."""
    ax = style.axes(ax)
    for (name, counts), colour, marker in zip(
        fusion.convergence.items(), style.PALETTE, "os^", strict=False
    ):
        ax.plot(counts.index, counts, color=colour, marker=marker, label=f"{name} mean")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="Iteration", ylabel="Genes with a small enough p-value", ylim=(0, None))
    style.legend(ax)
    return ax


def alignment(aligned: Alignment | CourseAlignment, *, ax: Axes | None = None) -> Axes:
    """The warping path, coloured by the cost of each step, against the line of no lag."""
    ax = style.axes(ax)
    if isinstance(aligned, CourseAlignment):
        a, b = aligned.times.T
        names = [plain(aligned.a.name or "a"), plain(aligned.b.name or "b")]
        labels = [time_label(aligned.unit, f"Time in {name}") for name in names]
    else:
        (a, b), labels = aligned.path.T, ["Position in a", "Position in b"]
    ax.axline((a[0], a[0]), slope=1, color="0.7", ls="dotted")
    ax.plot(a, b, color="0.4", lw=1, zorder=1)
    ax.figure.colorbar(
        ax.scatter(a, b, c=aligned.costs, cmap=style.SEQUENTIAL), ax=ax, label="Cost"
    )
    ax.set(xlabel=labels[0], ylabel=labels[1])
    return ax
