"""Brings several courses onto the same names, unit and genes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from genetempo.data.course import TimeCourse
from genetempo.data.gene_ids import ABSENT, examples
from genetempo.data.scale import check_scale

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    import pandas as pd

Courses: TypeAlias = "Iterable[TimeCourse] | Mapping[str, TimeCourse | pd.DataFrame]"


def as_course(given: object, name: str | None = None, scale: str = "auto") -> TimeCourse:
    """A course as it is or a DataFrame converted, under this name and scale if they are given."""
    if isinstance(given, TimeCourse):
        name, scale = name or given.name, given.scale if scale == "auto" else scale
        unchanged = (given.name, given.scale) == (name, scale)
        return given if unchanged else replace(given, name=name, scale=scale)
    label = name or "the course"
    if not hasattr(given, "columns"):
        raise TypeError(f"{label} must be a TimeCourse or a DataFrame, not {type(given).__name__}")
    try:
        return TimeCourse.from_frame(given, name, scale=scale)  # type: ignore[arg-type]
    except ValueError as error:
        raise ValueError(f"{label}: {str(error).removeprefix(f'{label}: ')}") from error


def named_courses(courses: Courses, scale: str, most: int) -> dict[str, TimeCourse]:
    """From two to `most` courses by distinct names, in one unit."""
    check_scale(scale)
    named: list[tuple[str, object]]
    if isinstance(courses, TimeCourse) or hasattr(courses, "columns"):
        named = [("experiment_1", courses)]
    elif isinstance(courses, Mapping):
        named = [(str(name), course) for name, course in courses.items()]
    else:
        named = [
            ((isinstance(course, TimeCourse) and course.name) or f"experiment_{number}", course)
            for number, course in enumerate(courses, 1)
        ]
    if len(named) < 2:
        raise ValueError(f"at least two experiments are needed, not {len(named)}")
    if len(named) > most:
        raise ValueError(f"at most {most} experiments can be given, not {len(named)}")
    name, count = Counter(name for name, _ in named).most_common(1)[0]
    if count > 1:
        raise ValueError(
            f"{count} experiments are named {name!r}; give a mapping of distinct names"
        )
    converted = in_one_unit([as_course(course, name, scale) for name, course in named])
    return {str(course.name): course for course in converted}


def in_one_unit(courses: Sequence[TimeCourse]) -> list[TimeCourse]:
    """All in the first unit that any states. Courses without one are taken to share it."""
    stated = list(dict.fromkeys(course.unit for course in courses if course.unit))
    if len(stated) > 1 and (bare := [str(c.name) for c in courses if c.unit is None]):
        raise ValueError(
            f"the times of {examples(bare)} have no unit, and the others use "
            f"{' and '.join(stated)}; state its unit"
        )
    return [course.in_unit(stated[0] if stated else None) for course in courses]


def no_common_genes(courses: Sequence[TimeCourse]) -> ValueError:
    ids = "; ".join(
        f"{course.name or 'one'} has {examples(course.genes)}" for course in courses[:10]
    )
    return ValueError(f"the experiments have no genes in common: {ids}")


def common_genes(courses: Sequence[TimeCourse]) -> list[TimeCourse]:
    """The courses with only the genes that all have, in the first one's order and spelling."""
    genes = courses[0].genes
    if all(course.genes == genes for course in courses):
        return list(courses)
    rows = np.array([course.gene_index.rows(genes) for course in courses])
    shared = np.flatnonzero((rows != ABSENT).all(axis=0))
    if shared.size == 0:
        raise no_common_genes(courses)
    kept = tuple(genes[row] for row in shared.tolist())
    return [
        replace(course.take(own[shared]), genes=kept)
        for course, own in zip(courses, rows, strict=True)
    ]
