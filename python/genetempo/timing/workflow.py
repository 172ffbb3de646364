"""`compare_timing` and its result."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from genetempo.data.gene_ids import ABSENT, as_gene_list, examples
from genetempo.hmm.feature_states import fit_features
from genetempo.preprocess.experiments import common_genes, named_courses
from genetempo.results.progress import counted
from genetempo.timing.ordering import order_conditions
from genetempo.timing.pair import compare_phases, compare_responses, feature_table
from genetempo.timing.responses import as_log_ratios, find_responses, from_one_origin

if TYPE_CHECKING:
    from collections.abc import Iterable

    from genetempo._typing import Seed
    from genetempo.data.course import TimeCourse
    from genetempo.preprocess.experiments import Courses

MOST_CONDITIONS = 100


@dataclass(frozen=True, eq=False, repr=False)
class Timing:
    """Which conditions respond first. A lag is positive when `a` is earlier than `b`.

    Attributes:
        pairs: A row each: `a`, `b`, `earlier` (a name, or None), `contrast`, `lag` with its 95%
            interval `lag_low` to `lag_high`, `pvalue`, the numbers of responding `genes` and of
            those `supporting` the verdict, and the form of the model that fitted best, `response`.
        order: Tiers of names, earliest first. No pair within a tier has a verdict, unless it is
            among the contradictions.
        contradictions: The verdicts that run in a circle.
        delays: Each condition's time behind the earliest, fitted to all the pairs' lags.
        genes: By pair, a row per responding gene: its `direction`, its times of half-rise or of
            peak `time_a` and `time_b`, its `lag`, and whether it `supports` the verdict.
        features: By pair, the means of the feature states; empty for cycles.
        profiles: By pair, the median scaled response under each condition; empty for cycles.
        joint: If asked for, the feature states of one model over all conditions.
        unit: That of the lags.
        notes: What was averaged, dropped or transformed.
    """

    pairs: pd.DataFrame
    order: list[list[str]]
    contradictions: list[str]
    delays: pd.Series
    genes: dict[tuple[str, str], pd.DataFrame]
    features: dict[tuple[str, str], pd.DataFrame]
    profiles: dict[tuple[str, str], pd.DataFrame]
    joint: pd.DataFrame | None
    unit: str | None
    notes: list[str]

    def to_frame(self) -> pd.DataFrame:
        return self.pairs.copy()

    def __repr__(self) -> str:
        return f"Timing({' < '.join(' = '.join(tier) for tier in self.order)})"


def _only(course: TimeCourse, genes: list[str]) -> TimeCourse:
    rows = course.gene_index.rows(genes)
    if (rows == ABSENT).all():
        raise ValueError(
            f"too few responding genes: none of the given ones ({examples(genes)}) is in "
            f"{course.name}, whose ids are {examples(course.genes)}"
        )
    return course.take(rows[rows != ABSENT])


def compare_timing(
    courses: Courses,
    *,
    genes: Iterable[object] | None = None,
    period: float | None = None,
    threshold: float = 1.0,
    joint: bool = False,
    scale: str = "auto",
    rng: Seed = 0,
    threads: int | None = None,
    progress: bool = False,
) -> Timing:
    """Tells under which of the conditions the genes respond first, and by how long.

    Args:
        courses: Two or more `TimeCourse`s, or a mapping of name to `TimeCourse` or DataFrame.
            Their time grids may differ; each pair is compared where its ranges overlap.
        genes: Look only among these.
        period: For cyclic data, in the courses' unit: compare the phases of the periodic genes.
        threshold: A gene responds if its log ratio reaches this, in one direction, under both
            conditions of a pair.
        joint: Also fit one model over all conditions, with a feature state for each.
        scale: "log_ratio", "log", "linear" or "counts"; by default each course's own. All but log
            ratios are made log2 ratios to their first time.
        rng: A seed or a NumPy generator.
        threads: At most this many; the result does not depend on it.
        progress: Show a progress bar on a terminal.
    """
    for name, value in (("threshold", threshold), ("period", 1 if period is None else period)):
        if not (isinstance(value, Real) and 0 < value < np.inf):
            raise ValueError(f"{name} must be a number above 0, not {value!r}")
    if joint and period:
        raise ValueError("the joint model is for responses that happen once; leave out period")
    ratios = [
        as_log_ratios(course) for course in named_courses(courses, scale, MOST_CONDITIONS).values()
    ]
    names = [str(course.name) for course in ratios]
    notes = [f"{course.name}: {note}" for course in ratios for note in course.notes]
    if genes is not None:
        wanted = list(dict.fromkeys(as_gene_list(genes)))
        ratios = [_only(course, wanted) for course in ratios]
        notes += [
            f"{course.name}: has only {len(course.genes)} of the {len(wanted)} given genes"
            for course in ratios
            if len(course.genes) < len(wanted)
        ]

    compared = {}
    for pair in counted(list(combinations(ratios, 2)), "pairs", progress):
        (a, b), moved = (pair, []) if period else from_one_origin(pair)
        (a, b), notes = common_genes([a, b]), notes + moved
        found = compared[str(a.name), str(b.name)] = (
            compare_phases(a, b, period, rng, threads)
            if period
            else compare_responses(a, b, threshold, threads)
        )
        range_a, range_b = (course.times[[0, -1]] for course in pair)
        if found.profile is not None and not np.allclose(range_a, range_b):
            start, end = found.profile.index[[0, -1]]
            notes.append(f"{a.name} and {b.name}: compared from {start:g} to {end:g} only")
    notes += [
        f"{course.name}: has {gaps} missing values"
        for course in ratios
        if (gaps := np.isnan(course.values).sum())
    ]
    pairs = pd.DataFrame([pair.summary for pair in compared.values()])
    pairs["earlier"] = pd.Series(
        [pair.summary["earlier"] for pair in compared.values()], dtype=object
    )
    order, delays, contradictions = order_conditions(names, pairs)
    together = None
    if joint:
        responses = find_responses(common_genes(from_one_origin(ratios)[0]), threshold)
        states = min(len(names), len(responses.times))
        together = feature_table(
            fit_features(*responses.sequences(), states, rng=rng, threads=threads), names
        )
    return Timing(
        pairs=pairs,
        order=order,
        contradictions=contradictions,
        delays=pd.Series(delays, pd.Index(names, name="condition"), name="delay"),
        genes={key: pair.genes for key, pair in compared.items()},
        features={key: p.features for key, p in compared.items() if p.features is not None},
        profiles={key: p.profile for key, p in compared.items() if p.profile is not None},
        joint=together,
        unit=ratios[0].unit,
        notes=notes,
    )
