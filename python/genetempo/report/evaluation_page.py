"""The report of `evaluate`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from genetempo.report import evaluation_plots as plots, references
from genetempo.report.distances_page import GAPS
from genetempo.report.page import Page, Section, picture

if TYPE_CHECKING:
    from genetempo.distances.comparison import MetricComparison
    from genetempo.distances.evaluation import Evaluation

_MOST_PICTURED_SETS = 4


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


def _comparison_finding(comparison: MetricComparison) -> str:
    table = comparison.table
    finding = (
        f"Over {comparison.scores.shape[1]} data sets, {table.index[0]} ranks best, at "
        f"{table['mean_rank'].iloc[0]:.1f} of {len(table)} on average"
    )
    if np.isnan(comparison.pvalue):
        return f"{finding}."
    verdict = "differ" if comparison.pvalue < 0.05 else "do not clearly differ"
    return f"{finding}; the metrics {verdict} (Friedman p = {comparison.pvalue:.2g})."


def evaluation_page(result: Evaluation) -> Page:
    sections = []
    finding = _ranking_finding(next(iter(result.rankings.values())))
    if result.comparison:
        finding = _comparison_finding(result.comparison)
        table = result.comparison.table
        ranks = picture("Mean ranks.", plots.mean_ranks, table)
        sections.append(Section("All data sets", "", [ranks], table))
    if len(result.rankings) <= _MOST_PICTURED_SETS:
        for number, (name, ranking) in enumerate(result.rankings.items(), 1):
            pictures = [
                picture(
                    "Each metric's score.",
                    plots.metric_ranking,
                    ranking,
                    name=f"metric_ranking_{number}",
                )
            ]
            if result.curves:
                caption = "The best metrics and the worst, on the data as given."
                if ranking.attrs["measure"] == "IBSA":
                    caption = "The best metric, at several thresholds of Gene Ontology distance."
                pictures.append(picture(caption, plots.roc_curves, result.curves))
            count = ranking.attrs.get("objects")
            text = f"{count:,} rows were compared." if count else ""
            sections.append(Section(name, text, pictures, ranking))
    methods = (
        "The ISA of a metric is the chance that two samples of one class are nearer than two of "
        "different classes. The IBSA is the same chance for pairs of genes under and over a "
        "threshold of Gene Ontology distance, averaged over every threshold (Jaskowiak, Campello "
        "and Costa). For noise, a share of the cells was overwritten with uniform values from the "
        f"data's range, and the scores averaged over the repeats. Minkowski had p = 3. {GAPS}"
    )
    return Page(
        "Which distance suits the data",
        finding,
        sections,
        result.notes,
        methods,
        [references.SEPARATION],
    )
