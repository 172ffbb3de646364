"""`compare_timing`, from the courses to the result."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from itertools import combinations
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from genetempo.data.gene_ids import ABSENT, as_gene_list, examples
from genetempo.data.renaming import Renamer
from genetempo.hmm.feature_states import fit_features
from genetempo.kernels.arguments import as_count
from genetempo.kernels.settings import settings as threads_in_use
from genetempo.ontology.similarity import genes_under, loaded
from genetempo.preprocess.experiments import (
    MIN_SHARED,
    common_genes,
    listed_genes,
)
from genetempo.results.notes import Note
from genetempo.results.progress import counted
from genetempo.results.result import recorded
from genetempo.timing.conditions import Condition, named_conditions
from genetempo.timing.ordering import order_conditions
from genetempo.timing.pair import Pair, Settings, compare, feature_table
from genetempo.timing.responses import (
    TooFewGenesError,
    find_responses,
    from_one_origin,
)
from genetempo.timing.result import Timing

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence

    from genetempo._typing import ScaleChoice, Seed, Source
    from genetempo.data.renaming import Ids
    from genetempo.ontology.annotations import Annotations
    from genetempo.ontology.gene_sets import GeneSets, Sets
    from genetempo.ontology.terms import Ontology
    from genetempo.preprocess.experiments import Course, Courses

_COLUMNS = (
    "a b earlier lag lag_low lag_high pvalue faster pace pace_low pace_high pace_pvalue "
    "basis middle "
    "correlation contrast genes supporting response"
)


def _only(condition: Condition, genes: list[str]) -> Condition:
    course = condition.course
    rows = course.gene_index.rows(genes)
    if (rows == ABSENT).all():
        raise ValueError(
            f"too few responding genes: none of the given ones ({examples(genes)}) is in "
            f"{course.name}, whose ids are {examples(course.genes)}"
        )
    rows = rows[rows != ABSENT]
    return replace(
        condition, course=course.take(rows), is_significant=condition.is_significant[rows]
    )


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


def _set_maker(
    sets: Sets | None, go: tuple[Ontology, Annotations] | None
) -> Callable[[list[str]], GeneSets] | None:
    if sets is None and go is None:
        return None
    from genetempo.ontology.gene_sets import GeneSets

    if sets is not None:
        return partial(GeneSets.from_sets, sets)
    return go and partial(GeneSets.from_ontology, go[0], go[1], "BP")


@recorded
def compare_timing(
    courses: Courses | Mapping[str, Course | Sequence[Course]],
    *,
    genes: Iterable[object] | None = None,
    term: str | Iterable[str] | None = None,
    ontology: Ontology | Source | None = None,
    annotations: Annotations | Source | None = None,
    sets: Sets | None = None,
    period: float | None = None,
    threshold: float = 1.0,
    feature_states: int = 2,
    joint: bool = False,
    ids: Ids | None = None,
    min_shared: float = MIN_SHARED,
    scale: ScaleChoice = "auto",
    rng: Seed = 0,
    threads: int | None = None,
    progress: bool = False,
) -> Timing:
    """Tells under which of the conditions the genes respond earlier, and under which faster.

    Args:
        courses: Two or more `TimeCourse`s, or a mapping of name to `TimeCourse` or DataFrame.
            A list under one name is that condition's replicates. The time grids may differ.
        genes: Look only among these.
        term: Look only among the genes under this Gene Ontology term, or under any of these.
        ontology: For `term`, or for a table of lags by term: an OBO file, or what `read_obo` gave.
        annotations: Likewise: a GAF file, or what `read_gaf` gave.
        sets: For a table of lags by gene set: a mapping of name to genes, a Series of cluster
            numbers, or a GMT file.
        period: For cyclic data, in the courses' unit: compare the genes that have this period.
        threshold: A gene responds if its log ratio reaches this, in one direction, under both
            conditions of a pair. With replicates it must also pass the test of `changes`.
        feature_states: Their number in the HMM of each pair.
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
    if (ontology is None) != (annotations is None) or (term is not None and ontology is None):
        raise TypeError("term=, ontology= and annotations= go together")
    go = None if ontology is None or annotations is None else loaded(ontology, annotations)
    renamer = None if ids is None else Renamer.of(ids)
    given = named_conditions(courses, renamer, min_shared, scale)
    names, conditions = (
        [str(course.name) for course in given],
        [Condition.of(c, threshold, period) for c in given],
    )
    notes = [
        note.about(own.course.name)
        for own in conditions
        for note in own.course.notes
        if note.code != "replicates"
    ]
    wanted = listed_genes(genes, renamer)
    if term is not None and go:
        among = wanted or list(dict.fromkeys(gene for course in given for gene in course.genes))
        wanted, note = _under_terms(as_gene_list(term), *go, among)
        notes.insert(0, note)
    if wanted is not None:
        conditions = [_only(condition, wanted) for condition in conditions]
        for course in (condition.course for condition in conditions):
            if unknown := len(wanted) - len(course.genes):
                text = f"has only {len(course.genes)} of the {len(wanted)} given genes"
                notes.append(Note(text, "genes_unknown", genes=unknown).about(course.name))
    settings = Settings(
        threshold, period, as_count(feature_states, "feature_states", 2), _set_maker(sets, go)
    )

    compared, shortages = {}, []
    with threads_in_use(threads=threads):
        for first, second in counted(list(combinations(conditions, 2)), "pairs", progress):
            a, b = str(first.course.name), str(second.course.name)
            try:
                compared[a, b] = compare(first, second, settings)
            except TooFewGenesError as shortage:
                shortages.append(shortage)
                note = Note(
                    str(shortage), "too_few_genes", "warning", a=a, b=b, genes=shortage.count
                )
                compared[a, b] = Pair({"genes": shortage.count, "supporting": 0}, [note])
            notes += compared[a, b].notes
    if len(shortages) == len(compared):
        raise ValueError(str(shortages[0]))
    notes += [
        Note(f"has {gaps} missing values", "missing", cells=gaps).about(course.name)
        for course in given
        if (gaps := np.isnan(course.values).sum())
    ]
    rows = [{"a": a, "b": b} | pair.summary for (a, b), pair in compared.items()]
    pairs = pd.DataFrame(rows, columns=_COLUMNS.split())
    for verdict in ("earlier", "faster"):
        pairs[verdict] = pd.Series([row.get(verdict) for row in rows], dtype=object)
    order, delays, contradictions = order_conditions(names, pairs)
    together = None
    if joint:
        ratios = [condition.course for condition in conditions]
        responses = find_responses(common_genes(from_one_origin(ratios)[0]), threshold)
        states = min(max(len(names), settings.feature_states), len(responses.times))
        together = feature_table(
            fit_features(*responses.sequences(), states, rng=rng, threads=threads), names
        )
    by_pair = {
        name: {key: pair.tables[name] for key, pair in compared.items() if name in pair.tables}
        for name in ("genes", "features", "profiles", "sets", "maps", "cultures")
    }
    timing = Timing(
        pairs=pairs,
        order=order,
        contradictions=contradictions,
        delays=pd.Series(delays, pd.Index(names, name="condition"), name="delay"),
        joint=together,
        unit=given[0].unit,
        notes=notes,
        **by_pair,  # type: ignore[arg-type]
    )
    if go is None:
        return timing
    from genetempo.ontology.enrichment import annotate

    return annotate(timing, *go)
