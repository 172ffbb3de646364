"""`find_clusters` and its result."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

import pandas as pd

from genetempo._typing import MetricOptions
from genetempo.clustering.consensus import consensus
from genetempo.clustering.partition import LEFT_OUT, cluster
from genetempo.data.frames import joined, row_ids
from genetempo.preprocess.rows import Rows, kind_of
from genetempo.results.progress import counted
from genetempo.results.result import Result, recorded

if TYPE_CHECKING:
    from collections.abc import Iterable

    from genetempo._typing import ClusterMethod, Metric, ScaleChoice, Seed, Tables


@dataclass(frozen=True, eq=False, repr=False)
class Clustering(Result):
    """What `find_clusters` returns.

    Attributes:
        labels: Each row's cluster, or -1; with several metrics, their consensus.
        members: By metric, what `cluster` gave.
        classes: The rows' known classes, if they were given.
        method: How the rows were partitioned.
        options: The metric's.
        data: The rows as they were compared, after logging.
    """

    labels: pd.Series
    members: dict[Metric, pd.Series]
    classes: pd.Series | None
    method: ClusterMethod
    options: MetricOptions
    data: pd.DataFrame | None

    @property
    def unit(self) -> str | None:
        return None if self.data is None else self.data.attrs.get("unit")

    @property
    def sizes(self) -> pd.Series:
        """The number of rows in each cluster."""
        return self.labels[self.labels != LEFT_OUT].value_counts().sort_index().rename("size")

    def to_frame(self) -> pd.DataFrame:
        """A row each: its `cluster`, that by each of several metrics, and its known `class`."""
        columns: dict[str, pd.Series] = {"cluster": self.labels}
        if len(self.members) > 1:
            columns.update(self.members.items())
        if self.classes is not None:
            columns["class"] = self.classes
        return pd.DataFrame({name: c.to_numpy() for name, c in columns.items()}, self.labels.index)

    def tables(self) -> Tables:
        return {"clusters": self.to_frame()}

    def __repr__(self) -> str:
        sizes = self.sizes
        return f"Clustering({sizes.sum()} {kind_of(self.labels.index)} in {len(sizes)} clusters)"


@recorded
def find_clusters(
    X: Any,
    k: int | None = None,
    metric: Metric | Iterable[Metric] = "pearson",
    method: ClusterMethod = "kmedoids",
    *,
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
    whole = Rows.of(X, scale=scale)
    rows, kept = whole.most_variable(top)
    classes = None
    if labels is not None:
        known = list(joined(labels, None if row_ids(X) is None else whole.ids, "labels"))
        if len(known) != len(whole.ids):
            raise ValueError(f"there are {len(known)} labels for {len(whole.ids)} rows")
        classes = pd.Series(known, whole.ids, name="class").iloc[kept]

    members = {}
    for name in counted(metrics, "metrics", progress):
        members[name] = cluster(rows, k, name, method, rng=rng, threads=threads, **options)
        k = members[name].attrs["k"]
    found = members[metrics[0]]
    if len(members) > 1:
        by_position = [own.to_numpy() for own in members.values()]
        found = consensus(by_position, found.attrs["k"], rng=rng).set_axis(rows.ids)
    notes = dict.fromkeys(note for own in members.values() for note in own.attrs["notes"])
    return Clustering(found, members, classes, method, options, rows.to_frame(), notes=list(notes))
