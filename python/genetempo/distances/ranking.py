"""Ranks the metrics on one data set."""

from __future__ import annotations

from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from genetempo.data.frames import as_classes, joined, joined_square, row_ids
from genetempo.data.gene_ids import ABSENT, GeneIndex, as_gene_list, examples
from genetempo.distances.pairwise import pdist
from genetempo.distances.separation import ibsa, isa
from genetempo.kernels import pairwise
from genetempo.kernels.arguments import as_count, as_floats, as_seed
from genetempo.kernels.separation import condensed
from genetempo.ontology.similarity import GoDistances
from genetempo.preprocess.rows import Rows
from genetempo.results.notes import Note
from genetempo.results.progress import counted
from genetempo.results.result import recorded

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from numpy.typing import ArrayLike

    from genetempo._typing import Floats, Indices, Metric, MetricOptions, ScaleChoice, Seed

# Both rank pairs as another metric does, or nearly.
_VARIANTS = ("sqeuclidean", "kendall_a")
_QUADRATIC = "weighted_goodman_kruskal"
_LONGEST_WITH_NOISE = 1000
_LONGEST_FOR_QUADRATIC = 5000

_BY_NAME_ONLY = (
    "abs_pearson",
    "abs_spearman",
    "abs_bicor",
    "bicor",
    "canberra",
    "braycurtis",
    "jensenshannon",
)


def options_of(metric: str) -> MetricOptions:
    """At its default of 2, Minkowski would only repeat Euclidean."""
    return {"p": 3} if metric == "minkowski" else {}


def _chosen(metrics: Iterable[Metric] | None, rows: Rows, notes: list[Note]) -> list[Metric]:
    applicable = pairwise.metrics(time_course=rows.times is not None)
    if metrics is None:
        left_out = [*_VARIANTS, *_BY_NAME_ONLY]
        if rows.values.shape[1] > _LONGEST_FOR_QUADRATIC:
            text = f"skipped {_QUADRATIC}, which is slow on rows this long; ask for it by name"
            notes.append(Note(text, "metric_skipped", metric=_QUADRATIC))
            left_out.append(_QUADRATIC)
        return [metric for metric in applicable if metric not in left_out]
    chosen: list[Any] = list(dict.fromkeys(as_gene_list(metrics)))
    for metric in chosen:
        if metric.lower() in pairwise.metrics() and metric.lower() not in applicable:
            raise ValueError(f"{metric} is for time courses; pass a TimeCourse, or times")
    if not chosen:
        raise ValueError("metrics is empty")
    return chosen


def _among(distances: Floats, count: int, rows: Indices) -> Floats:
    """The condensed distances between some of the objects, in the order of `rows`."""
    if np.array_equal(rows, np.arange(count)):
        return distances
    parts = []
    for position, row in enumerate(rows):
        low, high = np.minimum(row, rows[position + 1 :]), np.maximum(row, rows[position + 1 :])
        parts.append(distances[low * (2 * count - low - 3) // 2 + high - 1])
    return np.concatenate(parts)


def _against_reference(
    rows: Rows, usable: Indices, reference: Any, notes: list[Note]
) -> tuple[Indices, Floats]:
    """The usable rows that the reference has, and its distances between them."""
    biological, count = condensed(getattr(reference, "distances", reference), "reference")
    positions = usable
    if isinstance(reference, GoDistances) and not isinstance(rows.ids, pd.RangeIndex):
        ids = as_gene_list(rows.ids)
        positions = GeneIndex(reference.genes).rows(ids)[usable]
        annotated = positions != ABSENT
        if not annotated.any():
            raise ValueError(
                f"the reference ({examples(reference.genes)}) has none of the genes "
                f"({examples(ids)})"
            )
        if lacking := (~annotated).sum():
            text = f"left out {lacking} genes without an annotation"
            notes.append(Note(text, "left_out", count=lacking, reason="not annotated"))
        usable, positions = usable[annotated], positions[annotated]
    elif count != len(rows.ids):
        raise ValueError(f"the reference is between {count} objects, and X has {len(rows.ids)}")
    own = _among(biological, count, positions) if len(usable) >= 3 else np.zeros(1)
    if np.nanmin(own) == np.nanmax(own):
        raise ValueError(f"the reference does not vary among the {len(usable)} usable genes")
    return usable, own


def _scorer(
    rows: Rows, labels: Any, reference: Any, notes: list[Note], threads: int | None
) -> tuple[Rows, Callable[[Floats], float]]:
    usable, why = rows.usable(allow_flat=False)
    notes += why
    if labels is not None:
        classes = as_classes(labels, len(rows.ids))[usable]
        return rows.take(usable), lambda distances: isa(distances, classes, threads=threads)
    usable, biological = _against_reference(rows, usable, reference, notes)
    return rows.take(usable), lambda distances: ibsa(distances, biological, threads=threads)


def _noisy(values: Floats, share: float, random: np.random.Generator) -> Floats:
    noisy = values.copy()
    observed = np.flatnonzero(~np.isnan(values))
    cells = random.choice(observed, round(share * len(observed)), replace=False)
    noisy.flat[cells] = random.uniform(np.nanmin(values), np.nanmax(values), len(cells))
    return noisy


@recorded
def rank_metrics(
    X: Any,
    *,
    labels: Iterable[Any] | None = None,
    reference: GoDistances | ArrayLike | None = None,
    noise: ArrayLike = (0.05, 0.1, 0.2),
    repeats: int = 3,
    metrics: Iterable[Metric] | None = None,
    times: ArrayLike | None = None,
    scale: ScaleChoice = "auto",
    rng: Seed = 0,
    threads: int | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """Scores every applicable metric, by ISA against labels or by IBSA against a reference.

    Minkowski is scored at p = 3.

    Args:
        X: An object per row: a `TimeCourse`, a DataFrame or an array. See `cluster` for its scale.
        labels: A class per row.
        reference: What `go_distances` gave, matched by gene id; or distances between X's rows.
        noise: Shares of the cells to overwrite with uniform values from the data's range.
        repeats: Per noise level. Every metric sees the same noisy copies.
        metrics: By default those of the published comparison that apply; those for time courses
            need X to have times.
        times: The time of each column, if X does not bring them.
        scale: What the values are; by default recognised.
        rng: A seed or a NumPy generator.
        threads: At most this many; the result does not depend on it.
        progress: Show a progress bar on a terminal.

    Returns:
        A row per metric, best first: its `score` on the data as given, and for each noise level
        the mean `score_<level>` and the `sd_<level>` over the repeats. `attrs["notes"]` says what
        was left out.

    Example:
        >>> X = [[1, 2, 4], [11, 12, 14], [4, 2, 1], [14, 12, 11]]
        >>> gt.rank_metrics(X, labels="aabb", metrics=["euclidean", "pearson"], noise=()).index[0]
        'pearson'
    """
    if (labels is None) == (reference is None):
        raise TypeError("give either labels or reference")
    shares = np.unique(as_floats(() if noise is None else noise, "noise"))
    levels = shares[shares != 0].tolist()
    if not all(0 < level <= 1 for level in levels):
        raise ValueError(f"noise must be shares of the cells, from 0 to 1, not {noise!r}")
    rows = Rows.of(X, times, scale)
    ids = rows.ids if isinstance(X, Rows) or row_ids(X) is not None else None
    notes = list(rows.notes)
    names = _chosen(metrics, rows, notes)
    labels = joined(labels, ids, "labels")
    reference = joined_square(reference, ids, "reference")
    rows, score = _scorer(rows, labels, reference, notes, threads)

    seed = as_seed(rng)
    trials = [(0.0, 0), *product(levels, range(as_count(repeats, "repeats")))]
    scores: dict[tuple[float, str], list[float]] = {}
    values = rows.values
    distances, runs = None, list(product(trials, names))
    if metrics is None and levels and _QUADRATIC in names and values.shape[1] > _LONGEST_WITH_NOISE:
        text = (
            f"scored {_QUADRATIC} without noise only, since it is slow on rows this long; ask "
            "for it by name"
        )
        notes.append(Note(text, "noise_skipped", metric=_QUADRATIC))
        runs = [(trial, name) for trial, name in runs if not trial[0] or name != _QUADRATIC]
    for (level, repeat), metric in counted(runs, "metrics", progress):
        if level and metric == names[0]:
            random = np.random.default_rng([seed, round(1e9 * level), repeat])
            values = _noisy(rows.values, level, random)
        distances = pdist(
            values, metric, times=rows.times, out=distances, threads=threads, **options_of(metric)
        )
        scores.setdefault((level, metric), []).append(score(distances))
    index = pd.Index(names, name="metric")
    table = pd.DataFrame({"score": [scores[0, name][0] for name in names]}, index)
    for level in levels:
        repeated = pd.DataFrame([scores.get((level, name), [np.nan]) for name in names], index)
        table[f"score_{level:g}"] = repeated.mean(axis=1)
        table[f"sd_{level:g}"] = repeated.std(axis=1)
    table = table.sort_values("score", ascending=False, kind="stable")
    measure = "IBSA" if labels is None else "ISA"
    table.attrs.update(measure=measure, objects=len(rows.ids), notes=notes)
    return table
