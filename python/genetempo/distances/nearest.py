"""`find_distances`: each row's neighbours, and the matrix where it is small enough to keep."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd

from genetempo._typing import MetricOptions
from genetempo.distances.pairwise import cdist, neighbors, pdist
from genetempo.kernels.arguments import allocate, as_count
from genetempo.preprocess.overlap import with_safe_overlap
from genetempo.preprocess.rows import Rows, kind_of
from genetempo.results.notes import Note
from genetempo.results.progress import kernel_progress
from genetempo.results.result import Result, recorded

if TYPE_CHECKING:
    from collections.abc import Iterable

    from numpy.typing import NDArray

    from genetempo._typing import Metric, ScaleChoice, Tables

# As text, a larger matrix takes minutes to write and opens in no spreadsheet.
_MOST_AS_TABLE = 2000
_MOST_AS_ARRAY = 30_000


@dataclass(frozen=True, eq=False, repr=False)
class Distances(Result):
    """What `find_distances` returns.

    Attributes:
        neighbors: For each row, a line per neighbour: its `rank`, `neighbor` and `distance`.
        matrix: Up to 2000 rows, a square DataFrame; up to 30,000, a condensed float32 array;
            past that None.
        ids: The rows, in the matrix's order.
        metric: The metric's name.
        options: Its options, with the minimum overlap.
        data: The rows as they were compared, after logging.
        classes: The rows' known classes, if they were given.
    """

    neighbors: pd.DataFrame
    matrix: pd.DataFrame | NDArray[np.float32] | None
    ids: pd.Index
    metric: Metric
    options: MetricOptions
    data: pd.DataFrame | None
    classes: pd.Series | None = None

    @property
    def unit(self) -> str | None:
        return None if self.data is None else self.data.attrs.get("unit")

    def to_frame(self) -> pd.DataFrame:
        return self.neighbors.copy()

    def tables(self) -> Tables:
        if self.matrix is None:
            return {"neighbors": self.neighbors}
        tables = {"neighbors": self.neighbors, "distances": self.matrix}
        if isinstance(self.matrix, np.ndarray):
            tables["rows"] = self.ids.to_frame(index=False)
        return tables

    def __repr__(self) -> str:
        return f"Distances({len(self.ids)} {kind_of(self.ids)} by {self.metric})"


def _matrix(
    rows: Rows, metric: Metric, options: MetricOptions, threads: int | None
) -> pd.DataFrame | NDArray[np.float32] | None:
    count = len(rows.ids)
    if count <= _MOST_AS_TABLE:
        square = cdist(
            rows.values, rows.values, metric, times=rows.times, threads=threads, **options
        )
        return pd.DataFrame(square, rows.ids, list(rows.ids))
    if count > _MOST_AS_ARRAY:
        return None
    out = allocate((count * (count - 1) // 2,), np.float32, "keep fewer rows with top=")
    return pdist(rows.values, metric, times=rows.times, out=out, threads=threads, **options)


@recorded
def find_distances(
    X: Any,
    metric: Metric = "pearson",
    *,
    k: int = 10,
    labels: Iterable[Any] | None = None,
    top: int | None = None,
    scale: ScaleChoice = "auto",
    threads: int | None = None,
    progress: bool = False,
    **options: Unpack[MetricOptions],
) -> Distances:
    """The distances between genes or samples, by their ids: the command `distances`.

    Args:
        X: An object per row: a `TimeCourse`, a DataFrame or an array. See `cluster` for its scale.
        metric: Any of `metrics()`.
        k: The neighbours to list per row.
        labels: The rows' known classes, whose borders the report's map shows.
        top: Keep only this many of the most variable rows.
        scale: What the values are; by default recognised.
        threads: At most this many; the result does not depend on it.
        progress: Show a progress bar on a terminal.
        **options: The metric's, as in `neighbors`.

    Returns:
        A `Distances`.

    Example:
        >>> course = gt.TimeCourse([[-1, 0, 2], [-2, 0, 3], [1, 0, -1]], [0, 5, 9], ["a", "b", "c"])
        >>> gt.find_distances(course, k=1).neighbors["neighbor"]["a"]
        'b'
    """
    whole = Rows.of(X, scale=scale)
    rows, kept = whole.most_variable(top)
    classes = None if labels is None else whole.classes(labels, X).iloc[kept]
    if len(rows.ids) < 2:
        raise ValueError(f"there is one row only, and {rows.kind} are compared in pairs")
    if np.isnan(rows.values).any():
        options = with_safe_overlap(options, metric, rows.values)
    count = min(as_count(k, "k"), len(rows.ids) - 1)
    with kernel_progress("neighbours", progress):
        found = neighbors(rows.values, count, metric, times=rows.times, threads=threads, **options)
    row, rank = np.nonzero(found.indices >= 0)
    if not len(row):
        raise ValueError(f"{metric} is undefined for every pair of the {rows.kind}")
    columns = {
        "rank": rank + 1,
        "neighbor": rows.ids[found.indices[row, rank]],
        "distance": found.distances[row, rank],
    }
    notes = list(rows.notes)
    if alone := (found.indices[:, 0] < 0).sum():
        text = f"{alone} {rows.kind} have no distance, being flat or too incomplete"
        notes.append(Note(text, "no_distance", count=alone))
    with kernel_progress("distances", progress):
        matrix = _matrix(rows, metric, options, threads)
    nearest = pd.DataFrame(columns, rows.ids[row])
    return Distances(
        nearest, matrix, rows.ids, metric, options, rows.to_frame(), classes, notes=notes
    )
