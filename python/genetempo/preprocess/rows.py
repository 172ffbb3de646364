"""The rows to compare, from whatever holds them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from genetempo.data.course import TimeCourse
from genetempo.data.frames import column_times
from genetempo.kernels.arguments import as_floats, as_matrix

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from genetempo._typing import Floats, Indices, Mask


@dataclass(frozen=True)
class Objects:
    values: Floats
    ids: pd.Index
    times: Floats | None
    """None unless the columns are a time course."""
    notes: list[str]
    unit: str | None = None

    @property
    def kind(self) -> str:
        """What the rows are, in the plural."""
        return f"{self.ids.name or 'row'}s"

    @classmethod
    def of(cls, X: Any, times: ArrayLike | None = None) -> Objects:
        """A course is brought to a log scale; anything else stays as it is."""
        clock = None if times is None else as_floats(times, "times")
        if isinstance(X, cls):
            return X
        if isinstance(X, TimeCourse):
            logged = X.logged()
            return cls(
                logged.values,
                pd.Index(X.genes, name="gene"),
                X.times if clock is None else clock,
                list(logged.notes),
                X.unit,
            )
        values = as_matrix(X, "X")
        if not isinstance(X, pd.DataFrame):
            return cls(values, pd.RangeIndex(len(values)), clock, [])
        return cls(values, X.index, column_times(X) if clock is None else clock, [])

    def take(self, rows: Indices) -> Objects:
        return replace(self, values=self.values[rows], ids=self.ids[rows])

    def sparse(self) -> Mask:
        mostly_missing: Mask = 2 * np.isnan(self.values).sum(axis=1) > self.values.shape[1]
        return mostly_missing

    def most_variable(self, count: int) -> Objects:
        """In their own order. Rows that are mostly missing come last."""
        if count >= len(self.ids):
            return self
        variances = np.where(self.sparse(), -1, pd.DataFrame(self.values).var(axis=1).fillna(0))
        kept = self.take(np.sort(np.argsort(-variances, kind="stable")[:count]))
        return replace(
            kept, notes=[*self.notes, f"kept the {count} most variable of {len(self.ids)} rows"]
        )

    def usable(self, *, flat: bool) -> tuple[Indices, list[str]]:
        """The rows that have distances, and why others have not. `flat` allows constant rows."""
        faults = {"more than half missing": self.sparse()}
        if not flat and self.values.size:
            is_flat = np.fmax.reduce(self.values, axis=1) == np.fmin.reduce(self.values, axis=1)
            faults["flat, with no correlation"] = is_flat & ~self.sparse()
        notes = [
            f"left out {rows.sum()} {self.kind}: {why}"
            for why, rows in faults.items()
            if rows.any()
        ]
        return np.flatnonzero(~np.any(list(faults.values()), axis=0)), notes
