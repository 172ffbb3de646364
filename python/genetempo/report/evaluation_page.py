"""The report of `evaluate`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from genetempo.distances.pairwise import pdist
from genetempo.distances.ranking import options_of
from genetempo.distances.separation import isa
from genetempo.report import evaluation_plots as plots
from genetempo.report import references
from genetempo.report.distances_page import GAPS
from genetempo.report.page import Page, Picture, Section, picture

if TYPE_CHECKING:
    from collections.abc import Mapping

    from genetempo.distances.comparison import MetricComparison
    from genetempo.preprocess.rows import Objects

_MOST_PICTURED_SETS = 4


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
        f"data's range, and the scores averaged over the repeats. Minkowski had p = 3. {GAPS}"
    )
    return Page(
        "Which distance suits the data", finding, sections, notes, methods, [references.SEPARATION]
    )
