"""`Reading`: how a file was understood."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from genetempo.data.gene_ids import examples
from genetempo.results.notes import Note
from genetempo.results.state import Stored

if TYPE_CHECKING:
    import pandas as pd

    from genetempo._typing import Format
    from genetempo.data.course import TimeCourse
    from genetempo.io.table import Table

_FORMATS = {
    "wide": "a table with a row per gene",
    "long": "a table with a row per measurement",
    "by_sample": "a table with a row per sample",
    "gct": "GCT",
    "pcl": "PCL",
    "series_matrix": "a GEO series matrix",
    "soft": "GEO SOFT",
    "h5ad": "AnnData",
    "featurecounts": "the output of featureCounts",
    "htseq": "the output of HTSeq",
    "star": "the output of STAR",
}
_SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", " ": "spaces", "|": "bars"}


def summary(course: TimeCourse) -> str:
    replicates = course.samples.groupby("time").size()
    span = f"{replicates.min()}" + (f" to {replicates.max()}" if replicates.nunique() > 1 else "")
    times = [f"{time:g}" for time in course.times]
    shown = ", ".join(times if len(times) <= 8 else [*times[:4], "...", times[-1]])
    return (
        f"{len(course.genes):,} genes at {len(times)} times ({shown}; "
        f"{course.unit or 'no unit'}), {span} {'sample' if span == '1' else 'samples'} a time, "
        f"scale {course.scale}"
    )


def reading_note(source: str, table: Table, content: str, **numbers: Any) -> Note:
    text = f"read {source} as {_FORMATS[table.format]}: {content}"
    return Note(text, "reading", file=source, format=table.format, **numbers)


@dataclass(frozen=True, eq=False, repr=False)
class Reading(Stored):
    """How a file was understood. Printing it gives the whole in words.

    Attributes:
        source: The file's name.
        format: The format, or the shape of a plain table.
        encoding: None unless the file is text, as are `sep` and `decimal`.
        roles: By heading, what each column is that is no sample: "gene ids", "values", "time",
            "replicate", "experiment" or "ignored".
        samples: A sample sheet: each `sample` with its `experiment`, `time` and `replicate`. A
            sample that is not used has no time.
        experiments: The courses, by name.
        notes: What was ignored, dropped or averaged.
        problem: Why the samples could not be given times, if they could not.
    """

    source: str
    format: Format
    encoding: str | None
    sep: str | None
    decimal: str | None
    roles: dict[str, str]
    samples: pd.DataFrame
    experiments: dict[str, TimeCourse]
    notes: list[Note]
    problem: str | None

    def __repr__(self) -> str:
        lines = [f"{self.source}: {_FORMATS[self.format]}"]
        if self.encoding and self.sep:
            separator = _SEPARATORS.get(self.sep, repr(self.sep))
            mark = "comma" if self.decimal == "," else "point"
            lines.append(f"  text: {self.encoding}, separated by {separator}, decimal {mark}")
        for role in dict.fromkeys(self.roles.values()):
            names = [name for name, own in self.roles.items() if own == role]
            lines.append(f"  {role}: {examples(names, 12)}")
        lines += [f"  experiment {name}: {summary(c)}" for name, c in self.experiments.items()]
        lines += [f"  note: {note}" for note in self.notes if note.code != "columns_ignored"]
        if self.problem:
            names = self.samples["sample"].tolist()
            lines += [
                f"  {len(names)} samples: {examples(names, 6)}",
                f"  no times: {self.problem}",
            ]
        return "\n".join(lines)
