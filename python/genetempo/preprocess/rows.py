"""The rows that an analysis compares, logged and filtered, from whatever holds them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from genetempo.data.course import TimeCourse
from genetempo.data.foreign import as_table, is_anndata
from genetempo.data.frames import is_course_frame, joined, row_ids
from genetempo.data.scale import LOG_SCALES, check_scale
from genetempo.data.scale_detection import detect_scale
from genetempo.kernels.arguments import as_count, as_floats, as_matrix
from genetempo.preprocess.experiments import as_course
from genetempo.preprocess.filtering import is_flat, is_mostly_missing
from genetempo.results.notes import Note, as_notes

if TYPE_CHECKING:
    from collections.abc import Iterable

    from numpy.typing import ArrayLike

    from genetempo._typing import Floats, Indices, ScaleChoice

# Array intensities are often whole numbers too, but only read counts go down to 0 and 1.
_FEWEST_LOW_COUNTS = 0.01


def _has_samples_in_rows(X: Any, values: Floats) -> bool:
    """By the axes' names, and without them by the genes' being the more numerous."""
    rows, columns = (axis.name for axis in X.axes) if isinstance(X, pd.DataFrame) else (None, None)
    if rows == "sample" or columns == "gene":
        return True
    return rows != "gene" and columns != "sample" and values.shape[0] < values.shape[1]


def _logged_table(X: Any, scale: ScaleChoice) -> tuple[Floats, list[Note]]:
    """A table without times is logged if `scale` asks for it, or if it holds read counts."""
    values = as_matrix(X, "X")
    if not values.size or scale in LOG_SCALES or np.isinf(values).any():
        return values, []
    if scale == "auto":
        has_low_counts = isinstance(X, pd.DataFrame) and (values <= 1).mean() > _FEWEST_LOW_COUNTS
        if not (has_low_counts and detect_scale(values) == "counts"):
            return values, []
        scale = "counts"
    transposed = _has_samples_in_rows(X, values)
    by_gene = values.T if transposed else values
    logged = TimeCourse(by_gene, range(by_gene.shape[1]), scale=scale).logged()
    (done,) = logged.notes
    note = Note(f'{done}; scale="log" keeps the values as they are', done.code, **done.numbers)
    return (logged.values.T if transposed else logged.values), [note]


@dataclass(frozen=True)
class Rows:
    values: Floats
    ids: pd.Index
    columns: pd.Index
    """Named "time" if they are those of a time course."""
    notes: list[Note]
    unit: str | None = None

    @classmethod
    def of(cls, X: Any, times: ArrayLike | None = None, scale: ScaleChoice = "auto") -> Rows:
        """A course, or a DataFrame of one, is logged. An array stays as it is."""
        check_scale(scale)
        if isinstance(X, cls):
            return X
        X = X.to_df() if is_anndata(X) else as_table(X)
        notes = as_notes(X.attrs.get("notes", ())) if isinstance(X, pd.DataFrame) else []
        if isinstance(X, pd.DataFrame) and times is not None and X.shape[1] == np.size(times):
            X = X.set_axis(pd.Index(as_floats(times, "times").ravel(), name="time"), axis=1)
            times = None
        if isinstance(X, TimeCourse) or is_course_frame(X):
            logged = as_course(X, scale=scale).logged()
            keeps_index = isinstance(X, pd.DataFrame) and len(X) == len(logged.genes)
            ids = X.index if keeps_index else pd.Index(logged.genes, name="gene")
            clock = pd.Index(logged.times, name="time")
            rows = cls(logged.values, ids, clock, [*notes, *logged.notes], logged.unit)
        else:
            values, more = _logged_table(X, scale)
            axes = X.axes if isinstance(X, pd.DataFrame) else map(pd.RangeIndex, values.shape)
            ids, columns = axes
            # That name is kept for columns that are known to be times.
            columns = columns.rename(None) if columns.name == "time" else columns
            rows = cls(values, ids, columns, notes + more)
        if times is None:
            return rows
        given = as_floats(times, "times").ravel()
        if len(given) != rows.values.shape[1]:
            raise ValueError(f"there are {len(given)} times for {rows.values.shape[1]} columns")
        return replace(rows, columns=pd.Index(given, name="time"))

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> Rows:
        """Undoes `to_frame`."""
        return cls(frame.to_numpy(), frame.index, frame.columns, [], frame.attrs.get("unit"))

    def to_frame(self) -> pd.DataFrame:
        frame = pd.DataFrame(self.values, self.ids, self.columns, copy=True)
        frame.attrs["unit"] = self.unit
        return frame

    @property
    def times(self) -> Floats | None:
        return self.columns.to_numpy(float) if self.columns.name == "time" else None

    @property
    def kind(self) -> str:
        return kind_of(self.ids)

    def classes(self, labels: Iterable[Any], source: Any) -> pd.Series:
        """A label per row, matched by id if the rows' `source` has ids."""
        known = list(joined(labels, None if row_ids(source) is None else self.ids, "labels"))
        if len(known) != len(self.ids):
            raise ValueError(f"there are {len(known)} labels for {len(self.ids)} rows")
        return pd.Series(known, self.ids, name="class")

    def take(self, rows: Indices) -> Rows:
        return replace(self, values=self.values[rows], ids=self.ids[rows])

    def most_variable(self, count: int | None) -> tuple[Rows, Indices]:
        """These rows in their own order, and their positions. Mostly missing ones come last."""
        if count is None or as_count(count, "top") >= len(self.ids):
            return self, np.arange(len(self.ids))
        variances = (
            pd.DataFrame(self.values).var(axis=1).fillna(0).mask(is_mostly_missing(self.values), -1)
        )
        positions = np.sort(np.argsort(-variances.to_numpy(), kind="stable")[: int(count)])
        text = f"kept the {count} most variable of {len(self.ids)} rows"
        note = Note(text, "most_variable", kept=count, rows=len(self.ids))
        return replace(self.take(positions), notes=[*self.notes, note]), positions

    def usable(self, *, allow_flat: bool) -> tuple[Indices, list[Note]]:
        """The positions of the rows that have distances, and why the others have none."""
        sparse = is_mostly_missing(self.values)
        flat = np.zeros_like(sparse) if allow_flat else is_flat(self.values) & ~sparse
        faults = {"more than half missing": sparse, "flat, with no correlation": flat}
        notes = [
            Note(f"left out {n} {self.kind}: {reason}", "left_out", count=n, reason=reason)
            for reason, rows in faults.items()
            if (n := rows.sum())
        ]
        return np.flatnonzero(~(sparse | flat)), notes


def kind_of(ids: pd.Index) -> str:
    """What the rows are, in the plural."""
    return f"{ids.name or 'row'}s"
