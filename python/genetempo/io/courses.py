"""Reads time courses from files."""

from __future__ import annotations

from collections import Counter, defaultdict
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Unpack

import pandas as pd

from genetempo._typing import ReadOptions
from genetempo.data import units
from genetempo.data.conversion import with_offset
from genetempo.data.course import TimeCourse
from genetempo.data.files import naming, stem
from genetempo.data.gene_ids import examples
from genetempo.data.scale import check_scale
from genetempo.data.scale_detection import detect_scale
from genetempo.exceptions import NoTimesError
from genetempo.io.design import Plan, plan_of
from genetempo.io.opening import read_tables
from genetempo.io.reading import Reading, reading_note, summary
from genetempo.io.sheet import read_sheet, with_sheet
from genetempo.results.notes import Note

if TYPE_CHECKING:
    from collections.abc import Iterator

    from genetempo._typing import ScaleChoice, Source
    from genetempo.data.time_labels import Sample
    from genetempo.io.opening import Sources
    from genetempo.io.table import Table

Replicates = Literal["mean", "separate"]


def _name_of(source: Sources) -> str:
    return stem(source) if isinstance(source, str | PathLike) else "counts"


def _shown(source: Sources) -> str:
    return (
        str(source) if isinstance(source, str | PathLike) else examples(list(map(str, source)), 2)
    )


def _by_replicate(name: str, group: dict[int, Sample]) -> dict[str, dict[int, Sample]]:
    """Replicates without a label are numbered in the order of their columns."""
    seen: Counter[Sample] = Counter()
    parts: dict[str, dict[int, Sample]] = defaultdict(dict)
    for column, sample in group.items():
        seen[sample] += 1
        label = sample.replicate or str(seen[sample])
        parts[f"{name}_r{label}" if label.isdigit() else f"{name}_{label}"][column] = sample
    return parts if len(parts) > 1 else {name: group}


def _courses(
    table: Table,
    plan: Plan,
    source: str,
    name: str,
    prefix: str,
    separate: bool,
    scale: ScaleChoice,
) -> Iterator[TimeCourse]:
    # One file has one scale, however unlike its experiments are.
    scale = table.scale if scale == "auto" else scale
    scale = detect_scale(table.columns(list(plan.samples))) if scale == "auto" else scale
    for experiment, whole in plan.by_experiment().items():
        own_name = prefix + experiment if experiment else name
        for part, group in (
            _by_replicate(own_name, whole) if separate else {own_name: whole}
        ).items():
            columns = list(group)
            labels = [sample.replicate for sample in group.values()]
            names = [table.samples[column] for column in columns]
            course = TimeCourse(
                table.columns(columns),
                [sample.time for sample in group.values()],
                table.genes,
                part,
                plan.unit,
                scale,
                [*table.notes, *plan.notes],
                depths=None if table.depths is None else table.depths[columns],
                replicates=[label or "1" for label in labels] if any(labels) else None,
                samples=names if len(set(names)) == len(names) else None,
            )
            note = reading_note(Path(source).name, table, summary(course), scale=course.scale)
            others = [own for own in course.notes if own.code != "replicates"]
            yield with_offset(course._described(notes=(note, *others)), table.offset)


def _sample_sheet(table: Table, plan: Plan | None, prefix: str) -> pd.DataFrame:
    rows = []
    for column, name in enumerate(table.samples):
        row = dict.fromkeys(["sample", "experiment", "time", "replicate"], "") | {"sample": name}
        if plan and (sample := plan.samples.get(column)):
            unit = plan.unit if plan.unit in units.SECONDS else ""
            time = f"{sample.time:.15g} {unit}".strip()
            row |= {
                "experiment": prefix + sample.experiment,
                "time": time,
                "replicate": sample.replicate,
            }
        rows.append(row | ({"title": table.titles[column]} if table.titles else {}))
    return pd.DataFrame(rows)


def understand(
    source: Sources,
    tables: dict[str, Table],
    samples: Source | pd.DataFrame | None,
    replicates: Replicates,
    unit: str | None,
    scale: ScaleChoice,
    options: ReadOptions,
) -> tuple[Reading, ValueError | None]:
    """How the tables read, and what stands in the way if their samples have no times."""
    check_scale(scale)
    if replicates not in ("mean", "separate"):
        raise ValueError(f"replicates must be 'mean' or 'separate', not {replicates!r}")
    sheet = None if samples is None else read_sheet(samples)
    plans: dict[str, tuple[Table, Plan]] = {}
    faults: dict[str, ValueError] = {}
    for name, table in tables.items():
        try:
            joined = table if sheet is None else with_sheet(table, sheet)
            plans[name] = joined, plan_of(joined, unit, options, has_sheet=sheet is not None)
        except ValueError as fault:
            faults[name] = fault
    # Beside a course, a sheet without times holds notes, a legend or statistics.
    stopping = {n: f for n, f in faults.items() if not (plans and isinstance(f, NoTimesError))}
    first, problem = next(iter(stopping.items()), (next(iter(plans or tables)), None))
    if problem and len(tables) > 1:
        problem.args = (f"sheet {first!r}: {problem}",)

    courses: list[TimeCourse] = []
    sheets = [_sample_sheet(tables[first], None, "")] if problem else []
    roles = dict(tables[first].roles)
    for name, (table, plan) in ({} if problem else plans).items():
        untimed = [label for column, label in enumerate(table.labels) if column not in plan.samples]
        table.ignore(untimed, "that are not times")
        table.notes += [
            Note(f"skipped sheet {other!r}, which has no times", "sheet_skipped", sheet=other)
            for other in faults
        ]
        facts = [
            n
            for n, role in plan.roles.items()
            if role == "ignored" and len(set(table.facts.get(n, ""))) > 1
        ]
        table.ignore([n for n in facts if table.facts[n] != table.samples], "about the samples")
        prefix = f"{name}_" if len(plans) > 1 else ""
        own_name = name if len(plans) > 1 else _name_of(source)
        sheets.append(_sample_sheet(table, plan, prefix))
        roles |= table.roles | plan.roles
        courses += _courses(
            table, plan, _shown(source), own_name, prefix, replicates == "separate", scale
        )
    for name, count in Counter(str(course.name) for course in courses).most_common(1):
        if count > 1:
            raise ValueError(f"{count} experiments would be named {name!r}; rename one")
    text = tables[first].text
    is_text = text is not None and text.encoding is not None
    notes = [note for course in courses for note in course.notes if note.code != "reading"]
    reading = Reading(
        source=_shown(source),
        format=tables[first].format,
        encoding=text.encoding if text else None,
        sep=text.separator if text and is_text else None,
        decimal=text.decimal if text and is_text else None,
        roles=roles,
        samples=pd.concat(sheets, ignore_index=True),
        experiments={str(course.name): course for course in courses},
        notes=list(dict.fromkeys(notes or tables[first].notes)),
        problem=str(problem) if problem else None,
    )
    return reading, problem


def inspect(
    path: Sources,
    samples: Source | pd.DataFrame | None = None,
    replicates: Replicates = "mean",
    *,
    unit: str | None = None,
    scale: ScaleChoice = "auto",
    **options: Unpack[ReadOptions],
) -> Reading:
    """How `read_experiments` understands a file, with the same arguments.

    Returns:
        A `Reading`. If the samples' times are unclear, its `problem` says why.

    Example:
        >>> reading = gt.inspect("alpha.tsv")
        >>> reading.format, reading.roles
        ('wide', {'gene': 'gene ids'})
    """
    with naming(_shown(path)):
        return understand(
            path, read_tables(path, options), samples, replicates, unit, scale, options
        )[0]


def read_experiments(
    path: Sources,
    samples: Source | pd.DataFrame | None = None,
    replicates: Replicates = "mean",
    *,
    unit: str | None = None,
    scale: ScaleChoice = "auto",
    **options: Unpack[ReadOptions],
) -> dict[str, TimeCourse]:
    """Every time course in a file, by name. One that the file does not name takes the file's.

    A file that could be read in two ways is refused, with the argument that chooses. `inspect`
    shows how one is understood.

    Args:
        path: Text, which may be packed; a workbook, Parquet or h5ad; or a folder or list of files
            from HTSeq or STAR, with a sample each.
        samples: A sample sheet, for columns whose labels hold no time: `sample` and `time`, and
            optionally `experiment` and `replicate`. A CLS file is one too.
        replicates: "mean" keeps them in one course, and "separate" makes each a course of its own.
        unit: The unit of times given as bare numbers; times with another are converted to it.
        scale: "log_ratio", "log", "linear" or "counts"; by default recognised from the values.
            Values stay on their scale, and the analyses take logs.

    Keyword Args:
        format: "wide", "long" or "by_sample" for a plain table's shape; "gct", "pcl",
            "series_matrix", "soft", "h5ad", "featurecounts", "htseq" or "star"; or "csv", "tsv",
            "xlsx" or "parquet" for a file whose name misleads.
        sep: The separator.
        decimal: "." or ",". The other mark then separates thousands.
        encoding: That of the text.
        id_column: The heading of the gene ids.
        time_column: That of the times, in the sheet or the file. Several are added up.
        value_column: That of a long table's values; for STAR "unstranded", "forward" or "reverse".
        group_by: The headings that split the samples into experiments; an empty list for none.
        layer: In h5ad, a layer or "raw" in place of X.

    Returns:
        The courses, by name.

    Example:
        >>> list(gt.read_experiments("alpha.tsv"))
        ['alpha']
    """
    with naming(_shown(path)):
        tables = read_tables(path, options)
        reading, problem = understand(path, tables, samples, replicates, unit, scale, options)
        if problem:
            raise problem
    return reading.experiments


def read(
    path: Sources,
    *,
    unit: str | None = None,
    scale: ScaleChoice = "auto",
    samples: Source | pd.DataFrame | None = None,
    **options: Unpack[ReadOptions],
) -> TimeCourse:
    """The one time course in a file, named after it. The arguments are `read_experiments`'s.

    Returns:
        The course.

    Example:
        >>> gt.read("alpha.tsv", unit="min").times[:3]
        array([ 0., 15., 30.])
    """
    courses = read_experiments(path, samples, unit=unit, scale=scale, **options)
    if len(courses) > 1:
        shown = examples(list(courses), 6)
        raise ValueError(
            f"{_shown(path)}: holds several experiments ({shown}); use read_experiments"
        )
    return next(iter(courses.values()))._described(name=_name_of(path))
