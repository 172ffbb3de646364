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
from genetempo.preprocess.rows import Objects
from genetempo.results.progress import counted

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from numpy.typing import ArrayLike

    from genetempo._typing import Floats, Indices, Seed

# Both rank pairs as another metric does, or nearly.
_VARIANTS = ("sqeuclidean", "kendall_a")
_QUADRATIC, _LONGEST_FOR_QUADRATIC = "weighted_goodman_kruskal", 5000


def options_of(metric: str) -> dict[str, Any]:
    """At its default of 2, Minkowski would only repeat Euclidean."""
    return {"p": 3} if metric == "minkowski" else {}


def _chosen(metrics: Iterable[str] | None, objects: Objects, notes: list[str]) -> list[str]:
    applicable = pairwise.metrics(time_course=objects.times is not None)
    if metrics is None:
        left_out = list(_VARIANTS)
        if objects.values.shape[1] > _LONGEST_FOR_QUADRATIC:
            notes.append(
                f"skipped {_QUADRATIC}, which is slow on rows this long; ask for it by name"
            )
            left_out.append(_QUADRATIC)
        return [metric for metric in applicable if metric not in left_out]
    chosen = list(dict.fromkeys(as_gene_list(metrics)))
    if unsuited := [
        m for m in chosen if m.lower() in pairwise.metrics() and m.lower() not in applicable
    ]:
        raise ValueError(f"{unsuited[0]} is for time courses; pass a TimeCourse, or times")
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


def _scorer(
    objects: Objects, labels: Any, reference: Any, notes: list[str], threads: int | None
) -> tuple[Objects, Callable[[Floats], float]]:
    rows, why = objects.usable(flat=False)
    notes += why
    if labels is not None:
        classes = as_classes(labels, len(objects.ids))[rows]
        return objects.take(rows), lambda distances: isa(distances, classes, threads=threads)
    if isinstance(reference, GoDistances) and not isinstance(objects.ids, pd.RangeIndex):
        (biological, count), ids = (
            condensed(reference.distances, "reference"),
            as_gene_list(objects.ids),
        )
        positions = GeneIndex(reference.genes).rows(ids)[rows]
        if (positions == ABSENT).all():
            raise ValueError(
                f"the reference ({examples(reference.genes)}) has none of the genes "
                f"({examples(ids)})"
            )
        if unannotated := int((positions == ABSENT).sum()):
            notes.append(f"left out {unannotated} genes without an annotation")
        rows, positions = rows[positions != ABSENT], positions[positions != ABSENT]
    else:
        (biological, count), positions = (
            condensed(getattr(reference, "distances", reference), "reference"),
            rows,
        )
        if count != len(objects.ids):
            raise ValueError(
                f"the reference is between {count} objects, and X has {len(objects.ids)}"
            )
    if len(rows) < 3 or np.nanmin(own := _among(biological, count, positions)) == np.nanmax(own):
        raise ValueError(f"the reference does not vary among the {len(rows)} usable genes")
    return objects.take(rows), lambda distances: ibsa(distances, own, threads=threads)


def _noisy(values: Floats, share: float, random: np.random.Generator) -> Floats:
    noisy, observed = values.copy(), np.flatnonzero(~np.isnan(values))
    cells = random.choice(observed, round(share * len(observed)), replace=False)
    noisy.flat[cells] = random.uniform(np.nanmin(values), np.nanmax(values), len(cells))
    return noisy


def rank_metrics(
    X: Any,
    *,
    labels: Iterable[Any] | None = None,
    reference: GoDistances | ArrayLike | None = None,
    noise: ArrayLike = (0.05, 0.1, 0.2),
    repeats: int = 3,
    metrics: Iterable[str] | None = None,
    times: ArrayLike | None = None,
    rng: Seed = 0,
    threads: int | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """Scores every applicable metric, by ISA against labels or by IBSA against a reference.

    Returns a row per metric, best first: its `score` on the data as given, and for each noise
    level the mean `score_<level>` and the `sd_<level>` over the repeats. `attrs["notes"]` says what
    was left out. Minkowski is scored at p = 3.

    Args:
        X: An object per row: an array, a DataFrame, or a `TimeCourse`, which is logged first.
        labels: A class per row.
        reference: What `go_distances` gave, matched by gene id; or distances between X's rows.
        noise: Shares of the cells to overwrite with uniform values from the data's range.
        repeats: Per noise level. Every metric sees the same noisy copies.
        metrics: By default all that apply; those for time courses need X to have times.
        times: The time of each column, if X does not bring them.
        rng: A seed or a NumPy generator.
        threads: At most this many; the result does not depend on it.
        progress: Show a progress bar on a terminal.
    """
    if (labels is None) == (reference is None):
        raise TypeError("give either labels or reference")
    levels = [
        level
        for level in np.unique(as_floats(() if noise is None else noise, "noise")).tolist()
        if level
    ]
    if not all(0 < level <= 1 for level in levels):
        raise ValueError(f"noise must be shares of the cells, from 0 to 1, not {noise!r}")
    objects, seed = Objects.of(X, times), as_seed(rng)
    ids = objects.ids if isinstance(X, Objects) else row_ids(X)
    labels, reference = joined(labels, ids, "labels"), joined_square(reference, ids, "reference")
    notes = list(objects.notes)
    names = _chosen(metrics, objects, notes)
    objects, score = _scorer(objects, labels, reference, notes, threads)

    trials = [(0.0, 0), *product(levels, range(as_count(repeats, "repeats")))]
    scores: dict[tuple[float, str], list[float]] = {}
    values, distances = objects.values, None
    for (level, repeat), metric in counted(list(product(trials, names)), "metrics", progress):
        if level and metric == names[0]:
            values = _noisy(
                objects.values, level, np.random.default_rng([seed, round(1e9 * level), repeat])
            )
        distances = pdist(
            values,
            metric,
            times=objects.times,
            out=distances,
            threads=threads,
            **options_of(metric),
        )
        scores.setdefault((level, metric), []).append(score(distances))
    table = pd.DataFrame(
        {"score": [scores[0, name][0] for name in names]}, pd.Index(names, name="metric")
    )
    for level in levels:
        repeated = pd.DataFrame([scores[level, name] for name in names], table.index)
        table[f"score_{level:g}"], table[f"sd_{level:g}"] = (
            repeated.mean(axis=1),
            repeated.std(axis=1),
        )
    table = table.sort_values("score", ascending=False, kind="stable")
    table.attrs.update(
        measure="IBSA" if labels is None else "ISA", objects=len(objects.ids), notes=notes
    )
    return table
