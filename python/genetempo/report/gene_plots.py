"""Plots of single genes' samples, and of many genes' profiles and phases."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from genetempo.data.course import TimeCourse
from genetempo.data.scale import LOG_SCALES
from genetempo.data.summaries import group_means, zscore
from genetempo.report import style
from genetempo.report.style import MOST_NAMED, plain, time_label

if TYPE_CHECKING:
    from collections.abc import Sequence

    from matplotlib.axes import Axes

    from genetempo._typing import Floats
    from genetempo.differential.rhythms import Rhythms
    from genetempo.differential.table import GeneTests

_IMAGE_ROWS, _IMAGE_COLUMNS = 600, 240
_CLOCK_BINS = 24


def _evenly(values: Floats, times: Floats, columns: int) -> Floats:
    """An image has even columns, and each takes the nearest time."""
    even = np.linspace(times[0], times[-1], columns)
    return values[:, ((times[1:] + times[:-1]) / 2).searchsorted(even)]


def profile_image(
    scores: Floats,
    times: Floats,
    unit: str | None,
    genes: Sequence[str],
    *,
    ax: Axes | None = None,
    label: str = "Genes, by time of peak",
    colorbar: bool = True,
) -> Axes:
    """Z-scores as a heat map. Past the rows that a page can show, neighbours are averaged."""
    ax, count = style.axes(ax), len(scores)
    if count > _IMAGE_ROWS:
        scores = group_means(scores, np.arange(count) * _IMAGE_ROWS // count)
    image = ax.imshow(
        _evenly(scores, times, _IMAGE_COLUMNS),
        cmap=style.DIVERGING,
        vmin=-2,
        vmax=2,
        aspect="auto",
        interpolation="none",
        extent=(times[0], times[-1], count + 0.5, 0.5),
    )
    ax.set(xlabel=time_label(unit), ylabel=label)
    if count <= 2 * MOST_NAMED and len(genes):
        ax.set_yticks(range(1, count + 1), map(plain, genes))
    if colorbar:
        ax.figure.colorbar(image, ax=ax, label="Expression (SD)", ticks=[-2, 0, 2])
    return ax


def log_label(courses: Sequence[TimeCourse]) -> str:
    """Values that came as logs can be to any base."""
    is_given = any(course.scale in LOG_SCALES for course in courses)
    return "Expression (log)" if is_given else "Expression (log2)"


def gene_profile(
    courses: TimeCourse | Sequence[TimeCourse],
    gene: str,
    *,
    ax: Axes | None = None,
    legend: bool = True,
) -> Axes:
    """A gene's logged samples, and the line through their means, in each course."""
    ax, courses = style.axes(ax), [courses] if isinstance(courses, TimeCourse) else courses
    for course, (colour, dash) in zip(courses, style.line_styles(), strict=False):
        logged, row = course.logged(), course.gene_index.row(gene)
        seen = np.isfinite(logged.values[row])
        name = plain(course.name or "mean")
        ax.plot(logged.times[seen], logged.values[row, seen], color=colour, ls=dash, label=name)
        ax.plot(
            logged._measured.times, logged.measurements[row], "o", color=colour, ms=3.5, alpha=0.6
        )
    ax.set(title=plain(gene), xlabel=time_label(courses[0].unit), ylabel=log_label(courses))
    if legend and len(courses) > 1:
        style.legend(ax)
    return ax


def selected_genes(result: GeneTests, condition: int = 0, *, ax: Axes | None = None) -> Axes:
    """The selected genes in one condition, in order of their peaks. Conditions share their SDs."""
    table = result.genes[result.genes["selected"]]
    if table.empty:
        raise ValueError("no gene was selected, so there is nothing to draw")
    genes = list(table.filter(like="peak_time").iloc[:, 0].sort_values(kind="stable").index)
    profiles = [c.logged().values[c.gene_index.rows(genes)] for c in result.courses]
    centred = [own - np.nanmean(own, axis=1, keepdims=True) for own in profiles]
    course, is_last = result.courses[condition], condition == len(centred) - 1
    scores = zscore(np.hstack(centred), of=centred[condition])
    ax = profile_image(scores, course.times, course.unit, genes, ax=ax, colorbar=is_last)
    if len(centred) > 1:
        ax.set_title(plain(course.name))
    return ax


def phase_clock(rhythms: Rhythms, *, ax: Axes | None = None) -> Axes:
    """How many rhythmic genes peak at each time of the cycle. `ax` must be polar."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(layout="constrained").add_subplot(projection="polar")
    genes, period = rhythms.genes, rhythms.period
    edges = np.linspace(0, 2 * np.pi, _CLOCK_BINS + 1)
    sides = ["_a", "_b"] if len(rhythms.courses) == 2 else [""]
    for side, course, colour in zip(sides, rhythms.courses, style.PALETTE, strict=False):
        peaks = genes.loc[genes[f"qvalue{side}"] < rhythms.fdr, f"peak_time{side}"]
        counts = np.histogram(peaks * 2 * np.pi / period, edges)[0]
        outline = np.linspace(edges[:-1], edges[1:], 4).T.ravel()
        ax.fill(outline, counts.repeat(4), color=colour, alpha=0.55, label=plain(course.name))
    ax.set(theta_zero_location="N", theta_direction=-1, ylim=(0, None))
    ax.set_xticks(edges[:-1:4], [f"{period * n / 6:.3g}" for n in range(6)])
    ax.set_xlabel(time_label(rhythms.unit, "Genes by time of peak"))
    ax.set_yticks(ax.get_yticks()[1::3])
    if len(sides) == 2:
        style.legend(ax, outside=True)
    return ax
