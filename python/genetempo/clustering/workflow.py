"""`find_clusters` and its result."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Unpack

import numpy as np
import pandas as pd

from genetempo._typing import MetricOptions
from genetempo.clustering.consensus import consensus
from genetempo.clustering.partition import LEFT_OUT, partition
from genetempo.clustering.profiles import conditions_of, courses_in, peak_times, rows_of
from genetempo.data.gene_ids import ABSENT, GeneIndex, as_gene_list, examples
from genetempo.differential.changes import changes
from genetempo.kernels.arguments import as_seed
from genetempo.kernels.settings import settings
from genetempo.preprocess.rows import Rows, kind_of
from genetempo.results.notes import Note
from genetempo.results.progress import counted
from genetempo.results.result import GeneResult, recorded
from genetempo.stats.fdr import FDR

if TYPE_CHECKING:
    from collections.abc import Iterable

    from genetempo._typing import ClusterMethod, Indices, Metric, ScaleChoice, Seed, Tables
    from genetempo.data.course import TimeCourse

# A shorter table is somebody's choice of genes already.
_FEWEST_TO_TEST = 100
_FEWEST_CHANGING = 20


@dataclass(frozen=True, eq=False, repr=False)
class Clustering(GeneResult):
    """What `find_clusters` returns.

    Attributes:
        labels: Each row's cluster, or -1; with several metrics, their consensus.
        members: By metric, what `cluster` gave.
        classes: The rows' known classes, if they were given.
        method: How the rows were partitioned.
        options: The metric's.
        data: The rows as they were compared, after logging.
        memberships: For fuzzy clusters, rows x clusters.
        untested: The genes that could not be tested for change, and so not have been clustered.
    """

    labels: pd.Series
    members: dict[Metric, pd.Series]
    classes: pd.Series | None
    method: ClusterMethod
    options: MetricOptions
    data: pd.DataFrame | None
    memberships: pd.DataFrame | None = None
    untested: list[str] = field(default_factory=list)

    @property
    def unit(self) -> str | None:
        return None if self.data is None else self.data.attrs.get("unit")

    @property
    def sizes(self) -> pd.Series:
        """The number of rows in each cluster."""
        return self.labels[self.labels != LEFT_OUT].value_counts().sort_index().rename("size")

    @property
    def summary(self) -> pd.DataFrame:
        """A row per cluster: its `size`, and for a time course its `peak_time` and
        `trough_time`."""
        table = self.sizes.to_frame()
        if self.data is not None and conditions_of(self.data.columns):
            kept = self.labels.to_numpy() != LEFT_OUT
            values, labels = self.data.to_numpy()[kept], self.labels.to_numpy()[kept]
            table["peak_time"] = peak_times(values, self.data.columns, labels)
            table["trough_time"] = peak_times(-values, self.data.columns, labels)
        return table

    def to_frame(self) -> pd.DataFrame:
        """A row each: its `cluster`, its `membership` of it, that by each of several metrics, and
        its known `class`."""
        columns: dict[str, pd.Series] = {"cluster": self.labels}
        if len(self.members) > 1:
            columns.update(self.members.items())
        if self.memberships is not None:
            columns["membership"] = self.memberships.max(axis=1)
        if self.classes is not None:
            columns["class"] = self.classes
        return pd.DataFrame({name: c.to_numpy() for name, c in columns.items()}, self.labels.index)

    def tables(self) -> Tables:
        tables = {"clusters": self.to_frame(), "summary": self.summary}
        return self._with_terms(
            tables if self.memberships is None else tables | {"memberships": self.memberships}
        )

    def gene_groups(self) -> pd.Series:
        is_known = True if self.data is None else self.data.notna().any(axis=1).to_numpy()
        return self.labels[is_known & ~self.labels.index.isin(self.untested)]

    def __repr__(self) -> str:
        sizes = self.sizes
        return f"Clustering({sizes.sum()} {kind_of(self.labels.index)} in {len(sizes)} clusters)"


def _changing(
    ids: list[str], courses: list[TimeCourse], fewest: int
) -> tuple[Indices, list[str], list[Note]]:
    try:
        least = pd.concat(
            [changes(course, normalize=False)["qvalue"] for course in courses], axis=1
        ).min(axis=1)
    except ValueError as reason:
        text = f"clustered all genes, since they cannot be tested for change: {reason}"
        return np.arange(len(ids)), [], [Note(text, "untested")]
    qvalues, notes = least.reindex(ids).to_numpy() * len(courses), []
    found, tested = np.flatnonzero(qvalues < FDR), np.flatnonzero(~np.isnan(qvalues))
    untested = [ids[row] for row in np.flatnonzero(np.isnan(qvalues))]
    if untested:
        text = f"left out {len(untested):,} genes that have too few reads or values to be tested"
        notes.append(Note(text, "left_out", count=len(untested), reason="untested"))
    if len(found) < fewest:
        text = (
            f"only {len(found)} genes change at a false discovery rate of {FDR}, so all that "
            "could be tested were clustered"
        )
        return tested, untested, [*notes, Note(text, "few_changing", "warning", genes=len(found))]
    if others := len(tested) - len(found):
        text = f"left out {others:,} genes that do not change at a false discovery rate of {FDR}"
        notes.append(Note(text, "left_out", count=others, reason="not changing"))
    return found, untested, notes


def _chosen(
    rows: Rows, courses: list[TimeCourse], genes: Any, k: int | None
) -> tuple[Indices, list[str], list[Note]]:
    """The positions of the rows to cluster, and the genes that could not be tested."""
    ids = as_gene_list(rows.ids)
    if isinstance(genes, str) and genes in ("all", "changing"):
        if genes == "changing" and courses and len(ids) >= _FEWEST_TO_TEST:
            return _changing(
                ids, courses, max(_FEWEST_CHANGING, 2 * k if isinstance(k, int) else 0)
            )
        return np.arange(len(ids)), [], []
    listed = list(dict.fromkeys(as_gene_list(genes)))
    found = GeneIndex(ids).rows(listed)
    kept = np.unique(found[found != ABSENT])
    if not len(kept):
        raise ValueError(
            f"none of the given genes ({examples(listed)}) is among the rows ({examples(ids)})"
        )
    text = (
        f"clustered {len(kept):,} of the {len(listed):,} given genes, and left out the other "
        f"{len(ids) - len(kept):,} rows"
    )
    return kept, [], [Note(text, "left_out", count=len(ids) - len(kept), reason="not listed")]


@recorded
def find_clusters(
    X: Any,
    k: int | None = None,
    metric: Metric | Iterable[Metric] = "pearson",
    method: ClusterMethod | None = None,
    *,
    genes: Iterable[object] | Literal["changing", "all"] = "changing",
    fuzzifier: float | None = None,
    labels: Iterable[Any] | None = None,
    top: int | None = None,
    scale: ScaleChoice = "auto",
    rng: Seed = 0,
    threads: int | None = None,
    progress: bool = False,
    **options: Unpack[MetricOptions],
) -> Clustering:
    """Clusters by one metric or by the consensus of several: the command `cluster`.

    The arguments not listed here are those of `cluster`.

    Args:
        metric: One, or several. The first chooses k for all.
        genes: Those to cluster; the others get -1. By default, of a course of 100 genes or more,
            those that `changes` finds at a false discovery rate of 0.05, unless `top` is given.
        labels: The rows' known classes, to compare the clusters with.
        top: Keep only this many of the most variable rows.
        progress: Show a progress bar on a terminal.

    Returns:
        A `Clustering`.

    Example:
        >>> gt.find_clusters([[1, 2, 4], [9, 5, 1], [2, 3, 6]], 2, ["pearson", "kendall"])
        Clustering(3 rows in 2 clusters)
    """
    metrics = [metric] if isinstance(metric, str) else list(dict.fromkeys(metric))
    if not metrics:
        raise ValueError("metric is empty")
    whole = rows_of(X, None, scale)
    rows, kept = whole.most_variable(top)
    classes = None if labels is None else whole.classes(labels, X).iloc[kept]

    asked = "all" if top and isinstance(genes, str) else genes
    chosen, untested, left_out = _chosen(rows, courses_in(X, scale), asked, k)
    members, memberships, seed = {}, None, as_seed(rng)
    with settings(threads=threads):
        for name in counted(metrics, "metrics", progress):
            members[name], memberships = partition(
                rows.take(chosen), k, name, method, fuzzifier, seed, options
            )
            k = members[name].attrs["k"]
    found = members[metrics[0]]
    notes = (
        list(dict.fromkeys(note for own in members.values() for note in own.attrs["notes"]))
        + left_out
    )
    used, shares = found.attrs["method"], None
    if len(members) > 1:
        found = consensus([own.to_numpy() for own in members.values()], found.attrs["k"], rng=rng)
    elif memberships is not None:
        shares = pd.DataFrame(memberships, chosen).reindex(range(len(rows.ids))).set_axis(rows.ids)

    def of_all_rows(labels: pd.Series) -> pd.Series:
        numbers = np.full(len(rows.ids), LEFT_OUT)
        numbers[chosen] = labels
        series = pd.Series(numbers, rows.ids, name="cluster")
        series.attrs = labels.attrs
        return series

    members = {name: of_all_rows(own) for name, own in members.items()}
    return Clustering(
        of_all_rows(found),
        members,
        classes,
        used,
        options,
        rows.to_frame(),
        shares,
        untested,
        notes=notes,
    )
