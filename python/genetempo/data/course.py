"""`TimeCourse`, the one type that the workflows share."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from genetempo._typing import Floats, Indices
from genetempo.data import units
from genetempo.data.gene_ids import GeneIndex, as_gene_list
from genetempo.data.scale import LOG_SCALES, LogScale, check_scale, detect_scale, size_factors
from genetempo.data.summaries import group_means, zscore
from genetempo.kernels.arguments import as_floats

if TYPE_CHECKING:
    from collections.abc import Iterable

    import pandas as pd
    from numpy.typing import ArrayLike, DTypeLike, NDArray


def _average_replicates(
    values: Floats, groups: Indices, scale: str, depths: Floats | None
) -> Floats:
    if scale in LOG_SCALES:
        return group_means(values.T, groups).T
    logged = LogScale(values, scale, depths)
    return logged.undo(group_means(logged.logs.T, groups).T)


def _depths(given: ArrayLike | None, counts: Floats) -> Floats | None:
    if given is None:
        return None
    depths = as_floats(given, "depths")
    if depths.shape != counts.shape[1:] or not ((depths > 0) & np.isfinite(depths)).all():
        raise ValueError(f"depths must be {counts.shape[1]} numbers above 0, one per column")
    return depths


class _Sealed(np.ndarray):
    """Marks the memory behind a course."""


def _frozen(array: Floats) -> Floats:
    """A copy that nobody can write to. Another course's is one already."""
    if (
        isinstance(array.base, _Sealed)
        and array.shape == array.base.shape
        and array.flags.c_contiguous
    ):
        return array
    copy = _Sealed(array.shape)
    copy[...] = array
    copy.flags.writeable = False
    return copy.view(np.ndarray)


@dataclass(frozen=True, eq=False, init=False, repr=False)
class TimeCourse:
    """One experiment: genes x times, immutable.

    Columns are sorted by time. Rows with one id are averaged. So are columns with one time, on a
    log scale if the values are linear or counts.

    Attributes:
        values: Genes x times; NaN is missing.
        times: Increasing.
        genes: Distinct ids; by default the row numbers, as text.
        name: The experiment's name.
        unit: `s`, `min`, `h`, `d` or `wk`, however it was spelled; any other text; or None.
        scale: `log_ratio`, `log`, `linear` or `counts`; by default recognised from the values.
        notes: What was averaged, dropped or transformed on the way here.
        depths: For counts, each column's relative sequencing depth, or None to estimate them from
            the values. A selection of genes keeps the depths of the whole course.
    """

    values: Floats
    times: Floats
    genes: tuple[str, ...]
    name: str | None
    unit: str | None
    scale: str
    notes: tuple[str, ...]
    depths: Floats | None

    def __init__(
        self,
        values: ArrayLike,
        times: ArrayLike,
        genes: Iterable[object] | None = None,
        name: str | None = None,
        unit: str | None = None,
        scale: str = "auto",
        notes: Iterable[str] = (),
        depths: ArrayLike | None = None,
    ) -> None:
        table, clock = np.atleast_2d(as_floats(values, "values")), as_floats(times, "times")
        genes = [genes] if isinstance(genes, str) else genes
        ids = tuple(map(str, range(len(table)) if genes is None else genes))
        _check(table, clock, ids, f"{name}: " if name else "")
        scale = detect_scale(table) if check_scale(scale) == "auto" else scale
        notes, factors = list(notes), _depths(depths, table) if scale == "counts" else None
        distinct, columns = np.unique(clock, return_inverse=True)
        if len(distinct) < len(clock):
            table = _average_replicates(table, columns, scale, factors)
            factors = None if factors is None else np.ones(len(distinct))
            notes.append(f"averaged {len(clock)} replicate columns into {len(distinct)} times")
        elif (distinct != clock).any():
            table = table[:, np.argsort(clock)]
            factors = None if factors is None else factors[np.argsort(clock)]
        if len(set(ids)) < len(ids):
            rows: dict[str, int] = {}
            table = group_means(table, np.array([rows.setdefault(gene, len(rows)) for gene in ids]))
            notes.append(f"averaged {len(ids) - len(rows)} duplicate rows into their genes")
            ids = tuple(rows)
        vars(self).update(
            values=_frozen(table),
            times=_frozen(distinct),
            genes=ids,
            name=name,
            unit=units.canonical(unit),
            scale=scale,
            notes=tuple(notes),
            depths=None if factors is None else _frozen(factors),
        )

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.genes), len(self.times)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype=dtype, copy=copy)

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        fields = self.values, self.times, self.genes, self.name, self.unit, self.scale, self.notes
        return type(self), (*fields, self.depths)

    def __repr__(self) -> str:
        name, unit = f"{self.name!r}, " if self.name else "", f" {self.unit}" if self.unit else ""
        return (
            f"TimeCourse({name}{len(self.genes)} genes, {len(self.times)} times from "
            f"{self.times[0]:g} to {self.times[-1]:g}{unit}, {self.scale})"
        )

    @cached_property
    def gene_index(self) -> GeneIndex:
        return GeneIndex(self.genes, self.name)

    @cached_property
    def count_depths(self) -> Floats | None:
        """`depths`, estimated if they were not given; None unless the values are counts."""
        is_unknown = self.depths is None and self.scale == "counts"
        return _frozen(size_factors(self.values)) if is_unknown else self.depths

    def profile(self, gene: object) -> Floats:
        """One gene's values."""
        row: Floats = self.values[self.gene_index.row(gene)]
        return row

    def select(self, genes: Iterable[object]) -> TimeCourse:
        """Only these genes, in this order."""
        return self.take([self.gene_index.row(gene) for gene in as_gene_list(genes)])

    def take(self, rows: Indices | list[int]) -> TimeCourse:
        """Only the genes at these positions."""
        genes = [self.genes[row] for row in np.asarray(rows).tolist()]
        return replace(self, values=self.values[rows], genes=tuple(genes), depths=self.count_depths)

    def in_unit(self, unit: str | None) -> TimeCourse:
        """The same course with its times converted. One without a unit is taken to be in it."""
        unit = units.canonical(unit) or self.unit
        if unit == self.unit:
            return self
        numerator, denominator = units.conversion(self.unit, unit)
        return replace(self, times=self.times * numerator / denominator, unit=unit)

    def logged(self) -> TimeCourse:
        """On a log2 scale, counts normalised for depth first. Logged values stay as they are."""
        if self.scale in LOG_SCALES:
            return self
        logged = LogScale(self.values, self.scale, self.count_depths)
        logs, offset = logged.logs, logged.offset
        what = "counts" if self.scale == "counts" else "linear values"
        what += " normalised for depth" * bool((logged.depths != 1).any())
        note = f"took log2 of {what}" + (f", after adding {offset:.3g}" if offset else "")
        return replace(self, values=logs, scale="log", notes=(*self.notes, note))

    def standardized(self) -> TimeCourse:
        """Each gene with mean 0 and population SD 1 over time; a flat gene becomes NaN."""
        return replace(self, values=zscore(self.values), scale="log_ratio")

    def to_frame(self) -> pd.DataFrame:
        """Genes x numeric times."""
        import pandas as pd

        index, columns = pd.Index(self.genes, name="gene"), pd.Index(self.times, name="time")
        frame = pd.DataFrame(self.values, index=index, columns=columns, copy=True)
        frame.attrs["unit"] = self.unit
        return frame

    @classmethod
    def from_frame(
        cls,
        frame: pd.DataFrame,
        name: str | None = None,
        unit: str | None = None,
        scale: str = "auto",
    ) -> TimeCourse:
        """From a frame with genes as its index and times, such as 15 or "0.5h", as its columns."""
        from genetempo.data.time_labels import parse_times

        times, unit = parse_times(list(frame.columns), unit or frame.attrs.get("unit"))
        return cls(as_floats(frame, name or "frame"), times, frame.index, name, unit, scale)

    def to_anndata(self) -> Any:
        """An AnnData of times x genes, with `obs["time"]`. Needs the `anndata` package."""
        import anndata

        data = anndata.AnnData(self.values.T.copy(), uns={"scale": self.scale})
        data.var_names, data.obs["time"] = list(self.genes), self.times
        data.uns.update({key: value for key in ("name", "unit") if (value := getattr(self, key))})
        return data

    @classmethod
    def from_anndata(
        cls,
        data: Any,
        time: str = "time",
        *,
        layer: str | None = None,
        name: str | None = None,
        unit: str | None = None,
        scale: str = "auto",
    ) -> TimeCourse:
        """From samples x genes, with each sample's time in the `time` column of `obs`."""
        from genetempo.data.time_labels import parse_times

        if time not in data.obs:
            raise ValueError(f"obs has no column {time!r}; set time= to one of {list(data.obs)}")
        times, unit = parse_times(list(data.obs[time]), unit or data.uns.get("unit"))
        scale = data.uns.get("scale", scale) if scale == "auto" and layer is None else scale
        values = data.to_df(layer).to_numpy().T
        return cls(values, times, data.var_names, name or data.uns.get("name"), unit, scale)


def _check(values: Floats, times: Floats, genes: tuple[str, ...], prefix: str) -> None:
    if times.ndim != 1 or values.shape != (len(genes), len(times)):
        raise ValueError(
            f"{prefix}values have shape {values.shape}, but there are {len(genes)} genes and "
            f"{times.size} times; values are genes x times"
        )
    if values.size == 0:
        raise ValueError(f"{prefix}a time course needs at least one gene and one time")
    if not np.isfinite(times).all():
        raise ValueError(f"{prefix}times must be finite, not {times[~np.isfinite(times)][0]}")
    if np.isinf(values).any():
        row, column = np.argwhere(np.isinf(values))[0]
        raise ValueError(
            f"{prefix}gene {genes[row]} is infinite at time {times[column]:g}; "
            "use NaN for a missing value"
        )
