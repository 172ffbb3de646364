"""Brings several courses onto the same names, unit and genes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np

from genetempo.data.course import TimeCourse
from genetempo.data.files import naming
from genetempo.data.foreign import as_table, is_anndata
from genetempo.data.gene_ids import ABSENT, all_genes, as_gene_list, examples
from genetempo.data.renaming import Renamer
from genetempo.data.scale import check_scale

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    import pandas as pd

    from genetempo._typing import ScaleChoice
    from genetempo.data.renaming import Ids

type Course = TimeCourse | pd.DataFrame
type Courses = Iterable[Course] | Mapping[str, Course]

MIN_SHARED = 0.5
_HOW_TO_MATCH = "Translate the ids with ids= (a table of two columns, or a GAF file)"


def as_course(given: object, name: str | None = None, scale: ScaleChoice = "auto") -> TimeCourse:
    """A course as it is or a DataFrame converted, under this name and scale if they are given."""
    given = TimeCourse.from_anndata(given) if is_anndata(given) else as_table(given)
    if isinstance(given, TimeCourse):
        name = name or given.name
        scale = given.scale if scale == "auto" else scale
        unchanged = (given.name, given.scale) == (name, scale)
        return given if unchanged else replace(given, name=name, scale=scale)
    label = name or "the course"
    if not hasattr(given, "columns"):
        raise TypeError(f"{label} must be a TimeCourse or a DataFrame, not {type(given).__name__}")
    try:
        return TimeCourse.from_frame(given, name, scale=scale)
    except ValueError as error:
        raise ValueError(f"{label}: {str(error).removeprefix(f'{label}: ')}") from error


def named_courses(courses: Courses, scale: ScaleChoice, most: int) -> dict[str, TimeCourse]:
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
    return ValueError(f"the experiments have no genes in common: {ids}. {_HOW_TO_MATCH}")


def _check_shared(courses: Sequence[TimeCourse], min_shared: float) -> None:
    by_genes = list({course.genes: course for course in courses}.values())
    if len(by_genes) == 1:
        return
    _, rows = all_genes([course.gene_index for course in by_genes])
    present = (rows != ABSENT).astype(np.float32)
    shared = present @ present.T
    sizes = shared.diagonal()
    shares = shared / np.minimum.outer(sizes, sizes)
    pair = np.unravel_index(shares.argmin(), shares.shape)
    if shares[pair] >= min_shared:
        return
    if not shared[pair]:
        raise no_common_genes([by_genes[at] for at in pair])
    names = [by_genes[at].name or f"course {at + 1}" for at in pair]
    unmatched = []
    for name, own, other in zip(names, pair, pair[::-1], strict=True):
        alone = rows[own, (rows[own] != ABSENT) & (rows[other] == ABSENT)]
        spread = alone[:: max(len(alone) // 4, 1)]
        unmatched.append(f"only {name} has {examples([by_genes[own].genes[at] for at in spread])}")
    raise ValueError(
        f"{' and '.join(names)} share only {shared[pair]:,.0f} of {sizes[list(pair)].min():,.0f} "
        f"genes: {'; '.join(unmatched)}. {_HOW_TO_MATCH}, or accept the overlap with "
        f"min_shared={np.floor(100 * shares[pair]) / 100:g}"
    )


def with_matching_ids(
    courses: Sequence[TimeCourse], ids: Ids | None, min_shared: float
) -> list[TimeCourse]:
    """The courses renamed by `ids`, once it is sure that every two name their genes alike."""
    if not (isinstance(min_shared, Real) and 0 <= min_shared <= 1):
        raise ValueError(f"min_shared must be a share from 0 to 1, not {min_shared!r}")
    if ids is not None:
        renamer = Renamer.of(ids)
        renamed = []
        for course in courses:
            with naming(course.name or "the course"):
                renamed.append(course.rename(renamer))
        courses = renamed
    _check_shared(courses, min_shared)
    return list(courses)


def listed_genes(genes: Iterable[object] | None, renamer: Renamer | None) -> list[str] | None:
    """A user's list without repeats, under the ids that the courses have after renaming."""
    if genes is None:
        return None
    listed = as_gene_list(genes)
    return list(dict.fromkeys(listed if renamer is None else renamer.translate(listed)))


def common_genes(courses: Sequence[TimeCourse]) -> list[TimeCourse]:
    """Keeps the genes that all of the courses have.

    Returns:
        The courses, with those genes in the first one's order and spelling.

    Example:
        >>> a = gt.TimeCourse([[1, 2], [3, 4]], [0, 5], ["CLB2", "CLN3"])
        >>> b = gt.TimeCourse([[5, 6]], [0, 5], ["cln3"])
        >>> [course.genes for course in gt.common_genes([a, b])]
        [('CLN3',), ('CLN3',)]
    """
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
