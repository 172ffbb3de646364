"""`TimeCourse`, the one type that the analyses share."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from genetempo.data import conversion, units
from genetempo.data.binning import binned
from genetempo.data.gene_ids import GeneIndex, as_gene_list, distinct
from genetempo.data.measurements import Measurements
from genetempo.data.renaming import Renamer
from genetempo.data.scale import LOG_SCALES, check_scale
from genetempo.data.scale_detection import detect_scale
from genetempo.data.summaries import group_means, group_sums, zscore
from genetempo.kernels.arguments import as_count, as_floats
from genetempo.results.notes import Note, as_notes
from genetempo.results.state import Stored

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    import pandas as pd
    from numpy.typing import ArrayLike, DTypeLike, NDArray

    from genetempo._typing import Floats, Indices, Scale, ScaleChoice, Source, Tables
    from genetempo.data.renaming import Ids


@dataclass(frozen=True, eq=False, init=False, repr=False)
class TimeCourse(Stored):
    """One experiment: genes measured over time, immutable.

    Columns with one time are replicates. They are kept in `measurements`, and `values` has their
    means. Rows with one id are averaged.

    Args:
        values: Genes x samples; NaN is missing.
        times: Each column's, in any order.
        depths: For counts, each column's relative sequencing depth; by default estimated.
        replicates: The series, such as a culture or an animal, that each column belongs to.
        samples: Each column's name.

    Attributes:
        values: Genes x distinct times. Counts and linear values are averaged on a log scale.
        times: Distinct and increasing.
        genes: Distinct ids; by default the row numbers, as text.
        name: The experiment's name.
        unit: `s`, `min`, `h`, `d` or `wk`, however it was spelled; any other text; or None.
        scale: `log_ratio`, `log`, `linear` or `counts`; by default recognised from the values.
        notes: What was averaged, dropped or transformed on the way here.
        depths: Those of the columns of `values`, or None to estimate them from the values.

    Example:
        >>> course = gt.TimeCourse([[1, 3, -2]], [5, 5, 0], ["CLB2"], unit="minutes")
        >>> course.times, course.values, course.measurements
        (array([0., 5.]), array([[-2.,  2.]]), array([[-2.,  1.,  3.]]))
    """

    values: Floats
    times: Floats
    genes: tuple[str, ...]
    name: str | None
    unit: str | None
    scale: Scale
    notes: tuple[Note, ...]
    depths: Floats | None
    # As a field, it travels through `dataclasses.replace`. It holds while `values` are its means.
    _measured: Measurements

    def __init__(
        self,
        values: ArrayLike,
        times: ArrayLike,
        genes: Iterable[object] | None = None,
        name: str | None = None,
        unit: str | None = None,
        scale: ScaleChoice = "auto",
        notes: Iterable[str] = (),
        depths: ArrayLike | None = None,
        replicates: Iterable[object] | None = None,
        samples: Iterable[object] | None = None,
        _measured: Measurements | None = None,
    ) -> None:
        table = np.atleast_2d(as_floats(values, "values"))
        clock = as_floats(times, "times")
        ids = tuple(as_gene_list(range(len(table)) if genes is None else genes))
        _check(table, clock, ids, f"{name}: " if name else "")
        check_scale(scale)
        if _measured is not None and values is _measured.means:
            measured = _revised(_measured, clock, scale, depths)
        else:
            own_scale = detect_scale(table) if scale == "auto" else scale
            measured = Measurements(
                table, clock, own_scale, depths=_depths(depths, clock, own_scale)
            )
        measured = _labelled(measured, replicates, samples).in_order()

        remarks = as_notes(notes)
        if _measured is None or len(_measured.times) != len(measured.times):
            remarks = _with_replicates_counted(remarks, measured)
        if len(set(ids)) < len(ids):
            ids, groups = distinct(ids)
            measured = replace(measured, values=group_means(measured.values, groups))
            extra = len(groups) - len(ids)
            text = f"averaged {extra} duplicate rows into their genes"
            remarks.append(Note(text, "duplicates_averaged", rows=extra))
        vars(self).update(
            values=measured.means,
            times=measured.distinct_times,
            genes=ids,
            name=name,
            unit=units.canonical(unit),
            scale=measured.scale,
            notes=tuple(remarks),
            depths=measured.time_depths,
            _measured=measured,
        )

    @classmethod
    def _of(cls, measured: Measurements, **described: Any) -> Self:
        """`described` holds the genes, name, unit and notes."""
        measured = measured.in_order()
        return cls(
            measured.means,
            measured.distinct_times,
            scale=measured.scale,
            depths=measured.time_depths,
            _measured=measured,
            **described,
        )

    def _described(self, **changes: str | tuple[Note, ...]) -> Self:
        """With another `name` or `notes`, and without checking the values again."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), **changes)
        return twin

    def _with(self, measured: Measurements, *notes: Note, genes: Any = None) -> Self:
        kept = list(self.notes)
        if len(measured.times) != len(self._measured.times):
            kept = _with_replicates_counted(kept, measured)
        return self._of(
            measured,
            genes=self.genes if genes is None else genes,
            name=self.name,
            unit=self.unit,
            notes=(*kept, *notes),
        )

    @property
    def measurements(self) -> Floats:
        """Genes x samples, as measured, in order of time."""
        return self._measured.values

    @property
    def samples(self) -> pd.DataFrame:
        """A row per column of `measurements`: `sample`, `time`, `replicate`; for counts `depth`."""
        return self._measured.table()

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.genes), len(self.times)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        name = f"{self.name!r}, " if self.name else ""
        unit = f" {self.unit}" if self.unit else ""
        samples = f", {len(self._measured.times)} samples" if self._measured.are_replicated else ""
        return (
            f"TimeCourse({name}{len(self.genes)} genes, {len(self.times)} times from "
            f"{self.times[0]:g} to {self.times[-1]:g}{unit}{samples}, {self.scale})"
        )

    def _state(self) -> dict[str, Any]:
        measured = {
            field.name: getattr(self._measured, field.name) for field in fields(Measurements)
        }
        described = {name: getattr(self, name) for name in ("genes", "name", "unit", "notes")}
        return {"measurements": measured, **described}

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        return cls._of(Measurements(**state.pop("measurements")), **state)

    @cached_property
    def gene_index(self) -> GeneIndex:
        return GeneIndex(self.genes, self.name)

    @property
    def count_depths(self) -> Floats | None:
        """`depths`, estimated if they were not given; None unless the values are counts."""
        return self._measured.sample_depths if self.depths is None else self.depths

    def profile(self, gene: object) -> Floats:
        """One gene's values."""
        row: Floats = self.values[self.gene_index.row(gene)]
        return row

    def select(self, genes: Iterable[object]) -> Self:
        """Only these genes, in this order. Counts keep the depths of the whole course."""
        return self.take([self.gene_index.row(gene) for gene in as_gene_list(genes)])

    def take(self, rows: Indices | Sequence[int]) -> Self:
        """Only the genes at these positions."""
        positions = np.arange(len(self.genes))[np.asarray(rows) if len(rows) else []]
        if not len(positions):
            raise ValueError("a time course needs at least one gene, and none was chosen")
        genes = tuple(self.genes[row] for row in positions.tolist())
        return self._with(self._measured.with_values(self.measurements[positions]), genes=genes)

    def take_samples(self, columns: ArrayLike) -> Self:
        """Only these samples: their positions in `samples`, or a flag for each."""
        positions = np.arange(len(self._measured.times))[np.asarray(columns)]
        if not len(positions):
            raise ValueError("a time course needs at least one sample, and none was chosen")
        normalised = self._measured.with_values(self.measurements)
        return self._with(normalised.of_samples(positions))

    def with_measurements(
        self, measurements: ArrayLike, scale: Scale | None = None, notes: Iterable[Note] = ()
    ) -> Self:
        """The same genes and samples with other measurements, on this `scale` if it is given."""
        table = as_floats(measurements, "measurements")
        _check(table, self._measured.times, self.genes, "")
        if scale in (None, self.scale):
            return self._with(self._measured.with_values(table), *notes)
        check_scale(scale)
        measured = replace(self._measured, values=table, scale=scale, depths=None, offset=None)
        return self._with(measured, *notes)

    def rename(self, mapping: Ids) -> Self:
        """The same course under other gene ids.

        An id that the mapping lacks, or gives several names, stays as it is. Genes that get one
        name are merged: counts are summed, and other values averaged. A note gives the numbers.

        Args:
            mapping: From old ids to new: a mapping, a Series, or a DataFrame or file of two
                columns. `Annotations` or a GAF file turn ids and synonyms into symbols.
        """
        renamer = Renamer.of(mapping)
        names, notes = renamer.rename(self.genes)
        genes, groups = distinct(names)
        if len(genes) == len(names):
            return self._with(self._measured, *notes, genes=genes)
        merge, verb = (
            (group_sums, "summed") if self.scale == "counts" else (group_means, "averaged")
        )
        sizes = np.bincount(groups)
        rows, into = sizes[sizes > 1].sum(), (sizes > 1).sum()
        text = f"{verb} {rows} rows into the {into} genes whose names they share"
        notes.append(Note(text, "genes_merged", rows=rows, genes=into))
        merged = self._measured.with_values(merge(self.measurements, groups))
        return self._with(merged, *notes, genes=genes)

    def binned(self, n: int) -> Self:
        """The samples pooled into `n` bins along time, as for cells along a pseudotime.

        Bins hold about equally many samples, and lie at their mean time. Counts are summed, and
        other values averaged as logs. Labelled replicates are pooled apart.
        """
        pooled = binned(self._measured, as_count(n, "n"))
        samples, bins = len(self._measured.times), len(pooled.distinct_times)
        text = f"pooled {samples} samples into {bins} bins"
        return self._with(pooled, Note(text, "binned", samples=samples, bins=bins))

    def in_unit(self, unit: str | None) -> Self:
        """The same course with its times converted. One without a unit is taken to be in it."""
        unit = units.canonical(unit) or self.unit
        if unit == self.unit:
            return self
        numerator, denominator = units.conversion(self.unit, unit)
        return replace(self, times=self.times * numerator / denominator, unit=unit)

    def logged(self) -> Self:
        """On a log2 scale, counts normalised for depth first. Logged values stay as they are."""
        if self.scale in LOG_SCALES:
            return self
        if self.scale == "unknown":
            raise ValueError(
                f"the values of {self.name or 'the course'}, from {np.nanmin(self.values):.3g} to "
                f"{np.nanmax(self.values):.3g}, could be logs or not; say which with "
                'scale="log" or scale="linear" as you read or make it'
            )
        logged = self._measured.log_scale()
        text = "took log2 of " + ("counts" if self.scale == "counts" else "linear values")
        if (logged.depths != 1).any():
            text += " normalised for depth"
        if logged.offset:
            text += f", after adding {logged.offset:.3g}"
        note = Note(text, "logged", scale=self.scale, offset=logged.offset)
        return self.with_measurements(logged.logs, "log", [note])

    def standardized(self) -> Self:
        """Each gene with mean 0 and population SD 1 over time; a flat gene becomes NaN."""
        scores = zscore(self.values, of=self._measured.around_means())
        return self.with_measurements(scores, "log_ratio")

    def tables(self) -> Tables:
        """The tables that `save` writes: `values`, `measurements` and `samples`."""
        samples = self.samples
        measurements = self.to_frame(replicates=True).set_axis(samples["sample"], axis=1)
        values = self.to_frame()
        if self.unit:
            samples["unit"] = self.unit
        if self.unit in units.SECONDS:
            values.columns = [f"{time:.15g}{self.unit}" for time in self.times]
        return {"values": values, "measurements": measurements, "samples": samples}

    def save(self, folder: Source) -> None:
        """Writes a folder that `load` opens."""
        from genetempo.results.saving import save

        save(self, folder)

    def to_frame(self, *, replicates: bool = False) -> pd.DataFrame:
        """Genes x numeric times: the means, or with `replicates` a column per sample."""
        return conversion.to_frame(self, replicates)

    @classmethod
    def from_frame(
        cls,
        frame: pd.DataFrame,
        name: str | None = None,
        unit: str | None = None,
        scale: ScaleChoice = "auto",
    ) -> Self:
        """From a frame with genes as its index and times, such as 15 or "0.5h", as its columns."""
        return conversion.from_frame(cls, frame, name, unit, scale)

    def to_anndata(self) -> Any:
        """An AnnData of samples x genes, with `obs["time"]`. Needs the `anndata` package."""
        return conversion.to_anndata(self)

    @classmethod
    def from_anndata(
        cls,
        data: Any,
        time: str = "time",
        *,
        layer: str | None = None,
        name: str | None = None,
        unit: str | None = None,
        scale: ScaleChoice = "auto",
    ) -> Self:
        """From samples x genes, with each sample's time in the `time` column of `obs`."""
        return conversion.from_anndata(cls, data, time, layer, name, unit, scale)


def _with_replicates_counted(notes: list[Note], measured: Measurements) -> list[Note]:
    others = [note for note in notes if note.code != "replicates"]
    if not measured.are_replicated:
        return others
    samples, times = len(measured.times), len(measured.distinct_times)
    text = f"has {samples} samples at {times} times; its profiles are the replicates' means"
    return [*others, Note(text, "replicates", samples=samples, times=times)]


def _depths(given: ArrayLike | None, times: Floats, scale: Scale) -> Floats | None:
    if given is None or scale != "counts":
        return None
    depths = as_floats(given, "depths")
    if depths.shape != times.shape or not ((depths > 0) & np.isfinite(depths)).all():
        raise ValueError(f"depths must be {len(times)} numbers above 0, one per column")
    return depths


def _revised(
    measured: Measurements, times: Floats, scale: ScaleChoice, depths: ArrayLike | None
) -> Measurements:
    """The measurements under whatever `dataclasses.replace` has changed."""
    changes: dict[str, Any] = {}
    if times is not measured.distinct_times:
        changes["times"] = times[measured.columns]
    own_scale = detect_scale(measured.values) if scale == "auto" else scale
    if own_scale != measured.scale:
        changes |= {"scale": own_scale, "depths": None, "offset": None}
    if depths is not measured.time_depths:
        changes["depths"] = _depths(depths, measured.times, own_scale)
    return replace(measured, **changes) if changes else measured


def _labelled(
    measured: Measurements, replicates: Iterable[object] | None, names: Iterable[object] | None
) -> Measurements:
    changes: dict[str, Any] = {}
    for field, argument, given in [
        ("replicates", "replicates", replicates),
        ("names", "samples", names),
    ]:
        if given is not None:
            changes[field] = labels = tuple(map(str, given))
            if len(labels) != len(measured.times):
                raise ValueError(
                    f"{argument} has {len(labels)} labels for {len(measured.times)} columns"
                )
    return replace(measured, **changes) if changes else measured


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
