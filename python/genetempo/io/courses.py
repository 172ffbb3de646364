"""Reads time courses from files."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from genetempo.data.course import TimeCourse
from genetempo.data.files import naming, stem
from genetempo.data.gene_ids import examples
from genetempo.data.scale import check_scale, detect_scale
from genetempo.data.time_labels import to_times
from genetempo.io.design import experiments, with_sheet
from genetempo.io.formats import read_sheet, read_tables
from genetempo.io.headings import is_time_heading
from genetempo.results.notes import Note

if TYPE_CHECKING:
    from collections.abc import Iterator

    import pandas as pd

    from genetempo._typing import ScaleChoice, Source
    from genetempo.io.design import Design
    from genetempo.io.table import Table


def _by_replicate(name: str, design: Design) -> dict[str, Design]:
    """Replicates without a label are numbered in the order of their columns."""
    seen: Counter[object] = Counter()
    parts: dict[str, Design] = defaultdict(dict)
    for column, label in design.items():
        seen[label] += 1
        replicate = label.replicate or str(seen[label])
        parts[f"{name}_{'r' * replicate.isdigit()}{replicate}"][column] = label
    return parts if len(parts) > 1 else {name: design}


def _courses(
    table: Table, table_name: str, prefix: str, separate: bool, unit: str | None, scale: ScaleChoice
) -> Iterator[TimeCourse]:
    unit = unit or table.unit
    designs = experiments(table, unit)
    used = {column for design in designs.values() for column in design}
    notes = list(table.notes)
    if ignored := [name for column, name in enumerate(table.samples) if column not in used]:
        text = f"ignored {len(ignored)} columns that are not times: {examples(ignored, 6)}"
        notes.append(Note(text, "columns_ignored", columns=len(ignored)))
    for experiment, design in designs.items():
        name = prefix + experiment if experiment else table_name
        own_scale = detect_scale(table.columns(list(design))) if scale == "auto" else scale
        for part, columns in (_by_replicate(name, design) if separate else {name: design}).items():
            spelled = [table.facts.get("title", table.samples)[column] for column in columns]
            times, own_unit = to_times(list(columns.values()), spelled, unit)
            values = table.columns(list(columns))
            series = [label.replicate for label in columns.values()]
            names = [table.samples[column] for column in columns]
            yield TimeCourse(
                values,
                times,
                table.genes,
                part,
                own_unit,
                own_scale,
                notes,
                replicates=[label or "1" for label in series] if any(series) else None,
                samples=names if len(set(names)) == len(names) else None,
            )


def read_experiments(
    path: Source,
    samples: Source | pd.DataFrame | None = None,
    replicates: Literal["mean", "separate"] = "mean",
    *,
    unit: str | None = None,
    scale: ScaleChoice = "auto",
) -> dict[str, TimeCourse]:
    """Every time course in a file, by name. One that the file does not name takes the file's.

    Args:
        path: TSV, CSV or a workbook; a GEO series matrix or DataSet; PCL, GCT or h5ad. Text may be
            gzipped.
        samples: A sample sheet, for columns whose labels hold no time: `sample` and `time`, and
            optionally `experiment` and `replicate`.
        replicates: Average them, or make each a course of its own.
        unit: The unit of times given as bare numbers; times with another are converted to it.
        scale: "log_ratio", "log", "linear" or "counts"; by default recognised from the values.
            Values stay on their scale, and the workflows take logs.

    Returns:
        The courses, by name.

    Example:
        >>> list(gt.read_experiments("alpha.tsv"))
        ['alpha']
    """
    check_scale(scale)
    if replicates not in ("mean", "separate"):
        raise ValueError(f"replicates must be 'mean' or 'separate', not {replicates!r}")
    sheet = None if samples is None else read_sheet(samples)
    if sheet is not None and not any(map(is_time_heading, sheet.columns)):
        raise ValueError(f"the sample sheet has no time column, only {', '.join(sheet.columns)}")
    courses: list[TimeCourse] = []
    with naming(path):
        tables = read_tables(path)
        for name, table in tables.items():
            prefix = f"{name}_" if len(tables) > 1 else ""
            table = table if sheet is None else with_sheet(table, sheet)
            courses += _courses(table, name, prefix, replicates == "separate", unit, scale)
        name, count = Counter(str(course.name) for course in courses).most_common(1)[0]
        if count > 1:
            raise ValueError(f"{count} experiments would be named {name!r}; rename one")
    return {str(course.name): course for course in courses}


def read(
    path: Source,
    *,
    unit: str | None = None,
    scale: ScaleChoice = "auto",
    samples: Source | pd.DataFrame | None = None,
) -> TimeCourse:
    """The one time course in a file, named after it. The arguments are `read_experiments`'s.

    Returns:
        The course.

    Example:
        >>> gt.read("alpha.tsv", unit="min").times[:3]
        array([ 0., 15., 30.])
    """
    courses = read_experiments(path, samples, unit=unit, scale=scale)
    if len(courses) > 1:
        shown = examples(list(courses), 6)
        raise ValueError(f"{path}: holds several experiments ({shown}); use read_experiments")
    return replace(*courses.values(), name=stem(path))
