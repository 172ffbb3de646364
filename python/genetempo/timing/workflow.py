"""`compare_timing` and its result."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from genetempo.data.gene_ids import ABSENT, as_gene_list, examples
from genetempo.data.renaming import Renamer
from genetempo.hmm.feature_states import fit_features
from genetempo.ontology.similarity import genes_under, loaded
from genetempo.preprocess.experiments import (
    MIN_SHARED,
    common_genes,
    listed_genes,
    named_courses,
    with_matching_ids,
)
from genetempo.results.notes import Note
from genetempo.results.progress import counted
from genetempo.results.result import Result, recorded
from genetempo.timing.ordering import order_conditions
from genetempo.timing.pair import compare_phases, compare_responses, feature_table
from genetempo.timing.responses import as_log_ratios, find_responses, from_one_origin

if TYPE_CHECKING:
    from collections.abc import Iterable

    from genetempo._typing import ScaleChoice, Seed, Source, Tables
    from genetempo.data.course import TimeCourse
    from genetempo.data.renaming import Ids
    from genetempo.ontology.annotations import Annotations
    from genetempo.ontology.terms import Ontology
    from genetempo.preprocess.experiments import Courses

MOST_CONDITIONS = 100


@dataclass(frozen=True, eq=False, repr=False)
class Timing(Result):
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

    def to_frame(self) -> pd.DataFrame:
        return self.pairs.copy()

    def tables(self) -> Tables:
        ranks = {name: rank for rank, tier in enumerate(self.order, 1) for name in tier}
        tables = {
            "pairs": self.pairs,
            "order": self.delays[list(ranks)].to_frame().assign(rank=list(ranks.values())),
            "genes": pd.concat(self.genes, names=["a", "b"]).reset_index(["a", "b"]),
        }
        if self.features:
            means = {
                pair: table.set_axis(["mean_a", "mean_b"], axis=1)
                for pair, table in self.features.items()
            }
            tables["features"] = pd.concat(means, names=["a", "b"]).reset_index()
        if self.joint is not None:
            tables["joint"] = self.joint
        return tables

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


def _under_terms(
    terms: list[str],
    ontology: Ontology | Source,
    annotations: Annotations | Source,
    among: list[str],
) -> tuple[list[str], Note]:
    go = loaded(ontology, annotations)
    found = {gene for term in terms for gene in genes_under(term, *go, among=among)}
    shown = " or ".join(map(repr, terms))
    if not found:
        raise ValueError(f"none of the genes is annotated under {shown}")
    note = Note(f"used the {len(found)} genes under {shown}", "genes_under", genes=len(found))
    return [gene for gene in among if gene in found], note


@recorded
def compare_timing(
    courses: Courses,
    *,
    genes: Iterable[object] | None = None,
    term: str | Iterable[str] | None = None,
    ontology: Ontology | Source | None = None,
    annotations: Annotations | Source | None = None,
    period: float | None = None,
    threshold: float = 1.0,
    joint: bool = False,
    ids: Ids | None = None,
    min_shared: float = MIN_SHARED,
    scale: ScaleChoice = "auto",
    rng: Seed = 0,
    threads: int | None = None,
    progress: bool = False,
) -> Timing:
    """Tells under which of the conditions the genes respond first, and by how long.

    Args:
        courses: Two or more `TimeCourse`s, or a mapping of name to `TimeCourse` or DataFrame.
            Their time grids may differ; each pair is compared where its ranges overlap.
        genes: Look only among these.
        term: Look only among the genes under this Gene Ontology term, or under any of these.
        ontology: For `term`: an OBO file, or what `read_obo` gave.
        annotations: For `term`: a GAF file, or what `read_gaf` gave.
        period: For cyclic data, in the courses' unit: compare the phases of the periodic genes.
        threshold: A gene responds if its log ratio reaches this, in one direction, under both
            conditions of a pair.
        joint: Also fit one model over all conditions, with a feature state for each.
        ids: Translates the gene ids first, as `TimeCourse.rename` does.
        min_shared: For any two courses, the share of the smaller one's genes that the other must
            have.
        scale: "log_ratio", "log", "linear" or "counts"; by default each course's own. All but log
            ratios are made log2 ratios to their first time.
        rng: A seed or a NumPy generator.
        threads: At most this many; the result does not depend on it.
        progress: Show a progress bar on a terminal.

    Returns:
        A `Timing`.

    Example:
        >>> gt.compare_timing(gt.simulate.delayed_response(lag=20)).order
        [['early'], ['late']]
    """
    for name, value in (("threshold", threshold), ("period", 1 if period is None else period)):
        if not (isinstance(value, Real) and 0 < value < np.inf):
            raise ValueError(f"{name} must be a number above 0, not {value!r}")
    if joint and period:
        raise ValueError("the joint model is for responses that happen once; leave out period")
    if len({term is None, ontology is None, annotations is None}) > 1:
        raise TypeError("term=, ontology= and annotations= go together")
    renamer = None if ids is None else Renamer.of(ids)
    given = named_courses(courses, scale, MOST_CONDITIONS)
    names = list(given)
    ratios = list(map(as_log_ratios, with_matching_ids(list(given.values()), renamer, min_shared)))
    notes = [note.about(course.name) for course in ratios for note in course.notes]
    wanted = listed_genes(genes, renamer)
    if term is not None and ontology is not None and annotations is not None:
        among = wanted or list(dict.fromkeys(gene for course in ratios for gene in course.genes))
        wanted, note = _under_terms(as_gene_list(term), ontology, annotations, among)
        notes.insert(0, note)
    if wanted is not None:
        ratios = [_only(course, wanted) for course in ratios]
        for course in ratios:
            if unknown := len(wanted) - len(course.genes):
                text = f"has only {len(course.genes)} of the {len(wanted)} given genes"
                notes.append(Note(text, "genes_unknown", genes=unknown).about(course.name))

    compared = {}
    for pair in counted(list(combinations(ratios, 2)), "pairs", progress):
        (a, b), moved = (pair, []) if period else from_one_origin(pair)
        a, b = common_genes([a, b])
        notes += moved
        found = compared[str(a.name), str(b.name)] = (
            compare_phases(a, b, period, rng, threads)
            if period
            else compare_responses(a, b, threshold, threads)
        )
        range_a, range_b = (course.times[[0, -1]] for course in pair)
        if found.profile is not None and not np.allclose(range_a, range_b):
            start, end = found.profile.index[[0, -1]]
            text = f"{a.name} and {b.name}: compared from {start:g} to {end:g} only"
            notes.append(Note(text, "partial_overlap", start=start, end=end))
    notes += [
        Note(f"has {gaps} missing values", "missing", cells=gaps).about(course.name)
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
