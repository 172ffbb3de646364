"""`evaluate_metrics`: which distance suits one data set or several."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from genetempo.data.course import TimeCourse
from genetempo.data.files import naming
from genetempo.data.frames import joined, row_ids
from genetempo.data.gene_ids import GeneIndex, as_gene_list
from genetempo.data.summaries import points_to_draw
from genetempo.distances.comparison import MetricComparison, compare_metrics
from genetempo.distances.pairwise import pdist
from genetempo.distances.ranking import options_of, rank_metrics
from genetempo.distances.separation import isa
from genetempo.kernels.separation import RocCurve
from genetempo.ontology.similarity import GoDistances, go_distances, loaded
from genetempo.preprocess.rows import Rows
from genetempo.results.result import Result, recorded

if TYPE_CHECKING:
    from collections.abc import Iterable

    from numpy.typing import ArrayLike

    from genetempo._typing import Metric, Namespace, ScaleChoice, Seed, Source, Tables, TermMeasure
    from genetempo.ontology.annotations import Annotations
    from genetempo.ontology.terms import Ontology

_THRESHOLD_QUANTILES = (0.001, 0.01, 0.05, 0.25, 0.5)


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Result):
    """What `evaluate_metrics` returns.

    Attributes:
        rankings: By data set, the table of `rank_metrics`.
        comparison: The metrics' mean ranks, if there are several data sets.
        curves: For a single data set, the ROC curves of its three best metrics and its worst; with
            the Gene Ontology, those of its best metric at several thresholds of that distance.
    """

    rankings: dict[str, pd.DataFrame]
    comparison: MetricComparison | None
    curves: dict[str, RocCurve]

    def to_frame(self) -> pd.DataFrame:
        """A row per data set and metric."""
        return pd.concat(self.rankings, names=["data_set"]).reset_index("data_set")

    def tables(self) -> Tables:
        ranks = {} if self.comparison is None else {"ranks": self.comparison.table}
        return {"scores": self.to_frame(), **ranks}

    def __repr__(self) -> str:
        best = self.comparison.table if self.comparison else next(iter(self.rankings.values()))
        return f"Evaluation({len(self.rankings)} data sets, best {best.index[0]})"


def _curves(
    rows: Rows, labels: Any, ranking: pd.DataFrame, threads: int | None
) -> dict[str, RocCurve]:
    usable, _ = rows.usable(allow_flat=False)
    classes = np.array(list(labels), object)[usable]
    curves = {}
    for metric in dict.fromkeys([*ranking.index[:3], ranking.index[-1]]):
        distances = pdist(
            rows.values[usable], metric, times=rows.times, threads=threads, **options_of(metric)
        )
        area, *points = isa(distances, classes, curve=True, threads=threads)
        kept = points_to_draw(len(points[0]))
        curves[metric] = RocCurve(area, *(np.asarray(axis)[kept] for axis in points))
    return curves


def _threshold_curves(
    rows: Rows, reference: GoDistances, metric: Metric, threads: int | None
) -> dict[str, RocCurve]:
    """IBSA is the mean area of such curves, one for each threshold."""
    values = rows.values[GeneIndex(as_gene_list(rows.ids)).rows(reference.genes)]
    distances = pdist(values, metric, times=rows.times, threads=threads, **options_of(metric))
    order = distances.argsort()[: np.isfinite(distances).sum()]
    biological, curves = reference.distances[order], {}
    shown = points_to_draw(len(order))
    for threshold in np.unique(np.quantile(biological, _THRESHOLD_QUANTILES, method="lower")):
        if threshold < biological.max():
            true, false = (
                own.cumsum() / own.sum()
                for own in (biological <= threshold, biological > threshold)
            )
            area = float(np.trapezoid(true, false))
            curves[f"{metric}, GO within {threshold:.2g}"] = RocCurve(
                area, false[shown], true[shown], distances[order[shown]]
            )
    return curves


@recorded
def evaluate_metrics(
    data: Any,
    *,
    labels: Any = None,
    ontology: Ontology | Source | None = None,
    annotations: Annotations | Source | None = None,
    namespace: Namespace = "BP",
    measure: TermMeasure = "resnik",
    top: int | None = 1000,
    noise: ArrayLike = (0.05, 0.1, 0.2),
    repeats: int = 3,
    metrics: Iterable[Metric] | None = None,
    scale: ScaleChoice = "auto",
    rng: Seed = 0,
    threads: int | None = None,
    progress: bool = False,
) -> Evaluation:
    """Ranks the metrics on each data set, and compares the rankings: the command `evaluate`.

    Samples are judged against their classes, and genes against the Gene Ontology. The arguments
    not listed here are those of `rank_metrics` and `go_distances`.

    Args:
        data: What `rank_metrics` takes as X, or a mapping of names to several.
        labels: A class per row; for several data sets, a mapping by the same names.
        top: With the Gene Ontology, use this many of the most variable genes, since the others
            are mostly noise.

    Returns:
        An `Evaluation`.

    Example:
        >>> X = [[1, 2, 4], [11, 12, 14], [4, 2, 1], [14, 12, 11]]
        >>> gt.evaluate_metrics(X, labels="aabb", metrics=["euclidean", "pearson"], noise=())
        Evaluation(1 data sets, best pearson)
    """
    if (ontology is None) != (annotations is None) or (ontology is not None and labels is not None):
        raise TypeError("give labels=, or both ontology= and annotations=")
    go = None if ontology is None or annotations is None else loaded(ontology, annotations)
    if not isinstance(data, Mapping):
        name = data.name if isinstance(data, TimeCourse) and data.name else "data"
        data = {name: data}
        labels = {name: labels}
    if not data:
        raise ValueError("there is no data set to evaluate")
    chosen = metrics if metrics is None or isinstance(metrics, str) else list(metrics)
    rankings: dict[str, pd.DataFrame] = {}
    curves: dict[str, RocCurve] = {}
    for name, X in data.items():
        with naming(name):
            rows = Rows.of(X, scale=scale)
            classes = None if labels is None else labels.get(name)
            classes = joined(classes, None if row_ids(X) is None else rows.ids, "labels")
            reference = None
            if go:
                rows, _ = rows.most_variable(top)
                reference = go_distances(
                    rows.ids, *go, namespace=namespace, measure=measure, threads=threads
                )
            elif classes is None:
                raise ValueError("holds no classes; give labels=, or ontology= and annotations=")
            rankings[str(name)] = ranking = rank_metrics(
                rows,
                labels=classes,
                reference=reference,
                noise=noise,
                repeats=repeats,
                metrics=chosen,
                rng=rng,
                threads=threads,
                progress=progress,
            )
        if classes is not None and len(data) == 1:
            curves = _curves(rows, classes, ranking, threads)
        elif reference and len(data) == 1:
            curves = _threshold_curves(rows, reference, ranking.index[0], threads)
    notes = [note.about(name) for name, table in rankings.items() for note in table.attrs["notes"]]
    comparison = compare_metrics(rankings) if len(rankings) > 1 else None
    return Evaluation(rankings, comparison, curves, notes=notes)
