"""Reads what a command is given: several files of experiments, or the rows to compare."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from genetempo._typing import ReadOptions
from genetempo.data.files import naming, stem
from genetempo.data.gene_ids import examples
from genetempo.exceptions import NoTimesError
from genetempo.io.courses import Replicates, understand
from genetempo.io.opening import is_one_sample, join_samples, read_tables
from genetempo.io.samples import read_samples

if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence

    import pandas as pd

    from genetempo._typing import Scale, ScaleChoice
    from genetempo.data.course import TimeCourse
    from genetempo.io.table import Table


def _read_files(
    paths: Sequence[Path],
    samples: Path | None,
    replicates: Replicates,
    unit: str | None,
    scale: ScaleChoice,
    options: ReadOptions,
) -> Iterator[tuple[Path, dict[str, TimeCourse]]]:
    """Each file's experiments. The files of single samples are read as one."""
    single: dict[Path, Table] = {}

    def experiments(source: Path, tables: dict[str, Table]) -> dict[str, TimeCourse]:
        reading, problem = understand(source, tables, samples, replicates, unit, scale, options)
        if problem:
            raise problem
        return reading.experiments

    for path in paths:
        with naming(path):
            tables = read_tables(path, options)
            if is_one_sample(table := next(iter(tables.values()))):
                single[path] = table
            else:
                yield path, experiments(path, tables)
    if single:
        yield Path("counts"), experiments(Path("counts"), {"counts": join_samples(single)})


def read_all(
    paths: Sequence[Path],
    only: Sequence[str] = (),
    samples: Path | None = None,
    replicates: Replicates = "mean",
    unit: str | None = None,
    scale: ScaleChoice = "auto",
    scale_of: Mapping[str, Scale] | None = None,
    **options: Unpack[ReadOptions],
) -> list[TimeCourse]:
    """Every experiment in the files, under distinct names. The options are `read_experiments`'s."""
    if scale_of and scale != "auto":
        raise ValueError("give --scale or --scale-of, not both")
    for first, second in combinations(paths, 2):
        if first.samefile(second):
            raise ValueError(f"{second} is given twice")
    found: list[tuple[Path, str, TimeCourse]] = []
    for path, courses in _read_files(paths, samples, replicates, unit, scale, options):
        keeps_own_name = len(courses) > 1 or samples
        found += [(path, name if keeps_own_name else stem(path), c) for name, c in courses.items()]
    names, scales = [name for _, name, _ in found], scale_of or {}
    # Equal names are told apart by file name, or by folder if that is equal too.
    for qualifier in (stem, lambda path: path.resolve().parent.name, lambda path: path.suffix[1:]):
        groups = Counter(names)
        parts = [qualifier(path) for path, _, _ in found]
        sharing = Counter(zip(names, parts, strict=True))
        names = [
            f"{part}_{name}" if sharing[name, part] < groups[name] else name
            for name, part in zip(names, parts, strict=True)
        ]
    if unknown := [name for name in (*only, *scales) if name not in names]:
        raise ValueError(f"no experiment is named {unknown[0]!r}; they are {', '.join(names)}")
    named = [
        replace(course, name=name, scale=scales.get(name, course.scale))
        for name, (_, _, course) in zip(names, found, strict=True)
    ]
    chosen = [named[names.index(name)] for name in dict.fromkeys(only)] or named
    _check_scales(chosen)
    return chosen


def read_conditions(
    files: Sequence[Path],
    conditions: Mapping[str, Sequence[Path]],
    scale_of: Mapping[str, Scale],
    **options: Any,
) -> dict[str, Any]:
    """Each experiment in `files` by its name, and each condition's replicates by its own."""
    left, read = dict(scale_of), {}
    for name, paths in conditions.items():
        own = {stem(path): left.pop(stem(path)) for path in paths if stem(path) in left}
        read[name] = read_all(paths, scale_of=own, **options)
    single = read_all(files, scale_of=left, **options) if files or left else []
    if repeated := [course.name for course in single if course.name in read]:
        raise ValueError(f"two conditions are named {repeated[0]}")
    _check_scales([*single, *(course for own in read.values() for course in own)])
    return {str(course.name): course for course in single} | read


def _check_scales(courses: Sequence[TimeCourse]) -> None:
    """Asks about one experiment, since one scale for all would overrule those that are known."""
    doubtful = [course.name for course in courses if course.scale == "unknown"]
    if 0 < len(doubtful) < len(courses):
        raise ValueError(
            f"the values of {doubtful[0]} could be logs or not; say which with "
            f"--scale-of {doubtful[0]}=log or --scale-of {doubtful[0]}=linear"
        )


type Compared = tuple[TimeCourse | pd.DataFrame, pd.Series | None]


def read_rows(
    path: Path, rows: str | None, labels: Path | None = None, **options: Any
) -> dict[str, Compared]:
    """By name, each time course in the file; without times, its samples and their classes."""
    if rows != "samples" and not labels:
        try:
            return {str(course.name): (course, None) for course in read_all([path], **options)}
        except NoTimesError:
            if options["samples"]:
                raise
    if options.get("scale_of"):
        raise ValueError("--scale-of is for time courses; give a table of samples --scale")
    own: Any = {name: options[name] for name in ReadOptions.__annotations__ if name in options}
    table, classes = read_samples(path, labels, **own)
    return {stem(path): (table.T, None) if rows == "genes" else (table, classes)}


def read_one(path: Path, rows: str | None, labels: Path | None = None, **options: Any) -> Compared:
    found = read_rows(path, rows, labels, **options)
    if len(found) > 1:
        raise ValueError(
            f"{path}: holds several experiments ({examples(list(found))}); choose one with "
            "experiment="
        )
    return next(iter(found.values()))
