"""What a course measured: a column per sample, and the means per time that follow from it."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from genetempo.data.copying import in_threads
from genetempo.data.scale import TAKEN_AS_GIVEN, LogScale, log_offset, size_factors
from genetempo.data.summaries import column_means

if TYPE_CHECKING:
    from collections.abc import Sequence

    import pandas as pd

    from genetempo._typing import Floats, Indices, Scale


_ROWS_AT_ONCE = 128


class _Sealed(np.ndarray):
    """Marks the memory behind a course."""

    def sealed(self) -> Floats:
        self.flags.writeable = False
        return self.view(np.ndarray)


def frozen(array: Floats) -> Floats:
    """A copy that nobody can write to. Another course's is one already."""
    is_sealed = isinstance(array.base, _Sealed) and array.shape == array.base.shape
    if is_sealed and array.flags.c_contiguous:
        return array
    copy = _Sealed(array.shape)
    # Turning columns into rows is several times as fast a block at a time.
    step = max(len(array), 1) if array.flags.c_contiguous else _ROWS_AT_ONCE
    for start in range(0, len(array), step):
        copy[start : start + step] = array[start : start + step]
    return copy.sealed()


def frozen_columns(columns: Sequence[Floats]) -> Floats:
    """These side by side, in a table that a course takes without copying it."""
    table = _Sealed((len(columns[0]), len(columns)))
    step = 8 * _ROWS_AT_ONCE
    starts = range(0, len(table), step)

    def fill(start: int) -> None:
        table[start : start + step] = np.array([own[start : start + step] for own in columns]).T

    in_threads(fill, starts, table.size)
    return table.sealed()


def _numbered(times: Floats) -> tuple[str, ...]:
    seen: Counter[float] = Counter()
    numbers = []
    for time in times.tolist():
        seen[time] += 1
        numbers.append(str(seen[time]))
    return tuple(numbers)


@dataclass(frozen=True, eq=False)
class Measurements:
    """Genes x samples. Every field but `values`, `scale` and `offset` has an entry per sample."""

    values: Floats
    times: Floats
    scale: Scale
    names: tuple[str, ...] | None = None
    replicates: tuple[str, ...] | None = None
    """None unless somebody said which series each sample belongs to."""
    depths: Floats | None = None
    """None to estimate them from the counts."""
    offset: float | None = None
    """What is added to linear values before the log; None to choose it from the values."""

    def __post_init__(self) -> None:
        for name in ("values", "times", "depths"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, frozen(getattr(self, name)))

    @cached_property
    def distinct_times(self) -> Floats:
        return frozen(np.unique(self.times))

    @cached_property
    def columns(self) -> Indices:
        """Each sample's position among the distinct times."""
        return self.distinct_times.searchsorted(self.times)

    @property
    def are_replicated(self) -> bool:
        return len(self.distinct_times) < len(self.times)

    @cached_property
    def sample_depths(self) -> Floats | None:
        """None unless the values are counts."""
        if self.scale != "counts":
            return None
        return frozen(size_factors(self.values)) if self.depths is None else self.depths

    @cached_property
    def time_depths(self) -> Floats | None:
        """The depths of `means` where they are known: replicates' means are at depth 1."""
        if self.scale == "counts" and self.are_replicated:
            return frozen(np.ones(len(self.distinct_times)))
        return self.depths

    @cached_property
    def log_offset(self) -> float:
        return log_offset(self.values, self.scale) if self.offset is None else self.offset

    def log_scale(self) -> LogScale:
        return LogScale(self.values, self.scale, self.sample_depths, self.log_offset)

    @cached_property
    def means(self) -> Floats:
        """Genes x distinct times. Counts and linear values are averaged on the log scale."""
        if not self.are_replicated:
            return self.values
        if self.scale in TAKEN_AS_GIVEN:
            return frozen(column_means(self.values, self.columns))
        logged = self.log_scale()
        return frozen(logged.undo(column_means(logged.logs, self.columns)))

    def by_sample(self, by_time: Floats) -> Floats:
        """Genes x samples from genes x distinct times."""
        return by_time[:, self.columns] if self.are_replicated else by_time

    def around_means(self) -> Floats:
        """The samples at depth 1, shifted so that their plain means per time are `means`."""
        if not self.are_replicated or self.scale in TAKEN_AS_GIVEN:
            return self.values
        values = self.values if self.sample_depths is None else self.values / self.sample_depths
        return values + self.by_sample(self.means - column_means(values, self.columns))

    @property
    def replicate_labels(self) -> tuple[str, ...]:
        return self.replicates or _numbered(self.times)

    @property
    def sample_names(self) -> tuple[str, ...]:
        if self.names is not None:
            return self.names
        times = [repr(time).removesuffix(".0") for time in self.times.tolist()]
        if not self.are_replicated:
            return tuple(times)
        return tuple(f"{t}_r{n}" for t, n in zip(times, _numbered(self.times), strict=True))

    def with_values(self, values: Floats) -> Measurements:
        """Other genes in the same samples, normalised as these are."""
        keeps_offset = self.are_replicated and self.scale == "linear"
        offset = self.log_offset if keeps_offset else self.offset
        return replace(self, values=values, depths=self.sample_depths, offset=offset)

    def of_samples(self, samples: Indices) -> Measurements:
        def chosen(labels: tuple[str, ...] | None) -> tuple[str, ...] | None:
            return None if labels is None else tuple(labels[at] for at in samples.tolist())

        return replace(
            self,
            values=self.values[:, samples],
            times=self.times[samples],
            names=chosen(self.names),
            replicates=chosen(self.replicates),
            depths=None if self.depths is None else self.depths[samples],
        )

    def in_order(self) -> Measurements:
        is_sorted = (np.diff(self.times) >= 0).all()
        return self if is_sorted else self.of_samples(self.times.argsort(kind="stable"))

    def table(self) -> pd.DataFrame:
        import pandas as pd

        columns = {"sample": self.sample_names, "time": self.times}
        table = pd.DataFrame(columns | {"replicate": self.replicate_labels})
        return table if self.sample_depths is None else table.assign(depth=self.sample_depths)
