"""Reads what a command is given: several files of experiments, and lists of genes."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import replace
from itertools import combinations
from typing import TYPE_CHECKING, Any, TypeAlias

from genetempo.data.files import naming, stem
from genetempo.data.gene_ids import examples
from genetempo.exceptions import NoTimesError
from genetempo.io.courses import read_experiments
from genetempo.io.formats import sheet_texts
from genetempo.io.layout import is_corner
from genetempo.io.samples import read_samples

if TYPE_CHECKING:
    from collections.abc import Sequence
    from pathlib import Path

    import pandas as pd

    from genetempo.data.course import TimeCourse


def read_all(paths: Sequence[Path], only: Sequence[str] = (), **options: Any) -> list[TimeCourse]:
    """Every experiment in the files, under distinct names. The options are `read_experiments`'s."""
    for first, second in combinations(paths, 2):
        if first.samefile(second):
            raise ValueError(f"{second} is given twice")
    found: list[tuple[Path, str, TimeCourse]] = []
    for path in paths:
        courses = read_experiments(path, **options)
        keeps_own_name = len(courses) > 1 or options.get("samples")
        found += [(path, name if keeps_own_name else stem(path), c) for name, c in courses.items()]
    names = [name for _, name, _ in found]
    # Equal names are told apart by file name, or by folder if that is equal too.
    for qualifier in (stem, lambda path: path.resolve().parent.name, lambda path: path.suffix[1:]):
        groups = Counter(names)
        parts = [qualifier(path) for path, _, _ in found]
        sharing = Counter(zip(names, parts, strict=True))
        names = [
            f"{part}_{name}" if sharing[name, part] < groups[name] else name
            for name, part in zip(names, parts, strict=True)
        ]
    if unknown := [name for name in only if name not in names]:
        raise ValueError(f"no experiment is named {unknown[0]!r}; they are {', '.join(names)}")
    named = [replace(course, name=name) for name, (_, _, course) in zip(names, found, strict=True)]
    return [course for course in named if not only or course.name in only]


def read_genes(path: Path) -> list[str]:
    """The first column of a file, or all of a single line, without any heading."""
    with naming(path):
        lines = next(iter(sheet_texts(path).values())).splitlines()
        rows = [re.split(r"[\t,;]", line) for line in lines if line.strip() and line[0] != "#"]
        cells = rows[0] if len(rows) == 1 else [row[0] for row in rows]
        genes = [gene for cell in cells if (gene := cell.strip(' "').removeprefix("'"))]
        if not genes:
            raise ValueError("the file lists no genes")
    return genes[1:] if len(genes) > 1 and is_corner(genes[0]) else genes


Compared: TypeAlias = "tuple[TimeCourse | pd.DataFrame, pd.Series | None]"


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
    table, classes = read_samples(path, labels)
    return {stem(path): (table.T, None) if rows == "genes" else (table, classes)}


def read_one(path: Path, rows: str | None, labels: Path | None = None, **options: Any) -> Compared:
    found = read_rows(path, rows, labels, **options)
    if len(found) > 1:
        raise ValueError(
            f"{path}: holds several experiments ({examples(list(found))}); choose one with "
            "experiment="
        )
    return next(iter(found.values()))
