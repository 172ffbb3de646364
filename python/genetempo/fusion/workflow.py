"""`fuse`, from the experiments to the result."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from genetempo.data.course import TimeCourse
from genetempo.data.gene_ids import as_gene_list
from genetempo.data.renaming import Renamer
from genetempo.data.summaries import zscore
from genetempo.fusion.chain import MOST_CHAINED, merge_chain
from genetempo.fusion.evidence import weigh
from genetempo.fusion.merge import agreement
from genetempo.fusion.periods import resolve_periods
from genetempo.fusion.preparation import prepare
from genetempo.fusion.result import AllGenes, Fusion
from genetempo.fusion.selection import Rule
from genetempo.fusion.sign import find_inverted
from genetempo.fusion.template import merge_template
from genetempo.kernels.arguments import as_count
from genetempo.preprocess import imputation as imputers
from genetempo.preprocess.experiments import (
    MIN_SHARED,
    listed_genes,
    named_courses,
    with_matching_ids,
)
from genetempo.results.notes import Note
from genetempo.results.result import recorded

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from genetempo._typing import Floats, FusionMethod, Imputation, Indices, ScaleChoice, Seed
    from genetempo.data.renaming import Ids
    from genetempo.fusion.merge import Merge
    from genetempo.fusion.periods import Periods
    from genetempo.preprocess.experiments import Courses

METHODS: dict[str, Callable[[list[Floats], list[Floats], int | None], Merge]] = {
    "template": merge_template,
    "chain": merge_chain,
}
MOST_EXPERIMENTS, MOST_TIMES = 500, 400
# Signs are judged on the clearly regulated genes, whichever are selected: noise would hide a swap.
_FEWEST_ANCHORS, _MOST_ANCHORS = 20, 1000


def _check(courses: dict[str, TimeCourse], method: str, flipped: list[str], fewest: int) -> None:
    if method not in METHODS:
        raise ValueError(f"unknown method {method!r}; choose from {', '.join(METHODS)}")
    if method == "chain" and len(courses) > MOST_CHAINED:
        raise ValueError(f"the chain takes up to {MOST_CHAINED} experiments; use method='template'")
    if unknown := [name for name in flipped if name not in courses]:
        raise ValueError(f"cannot flip {unknown[0]!r}; the experiments are {', '.join(courses)}")
    if fewest > len(courses):
        raise ValueError(f"min_experiments is {fewest}, but there are only {len(courses)}")
    for name, course in courses.items():
        if len(course.times) > MOST_TIMES:
            raise ValueError(
                f"{name} has {len(course.times)} times; fusing takes up to {MOST_TIMES}"
            )


@recorded
def fuse(
    courses: Courses,
    *,
    alpha: float = 0.05,
    top: float | None = None,
    genes: Iterable[object] | None = None,
    fdr: float | None = None,
    method: FusionMethod = "template",
    flip: Iterable[str] | None = None,
    periods: Periods | None = None,
    pvalues: pd.DataFrame | None = None,
    min_experiments: int | None = None,
    imputation: Imputation = "regression",
    ids: Ids | None = None,
    min_shared: float = MIN_SHARED,
    scale: ScaleChoice = "auto",
    rng: Seed = 0,
    threads: int | None = None,
    progress: bool = False,
) -> Fusion:
    """Fuses experiments into one profile for each gene that they agree is regulated.

    Args:
        courses: Two or more `TimeCourse`s, or a mapping of name to `TimeCourse` or DataFrame.
        alpha: Select the genes whose consensus p-value is below this.
        top: Select this many genes instead, or this fraction of them.
        genes: Select these instead.
        fdr: Select by this false discovery rate instead.
        method: "template" places all experiments on one clock and denoises; "chain" is the
            hierarchical merge of Tsiporkova and Boeva (2008).
        flip: The experiments to negate. By default an inverted one is an `InvertedSignError`;
            an empty list keeps all as given.
        periods: Select by periodicity too: "auto" to estimate each experiment's, one period for
            all, a list, or a mapping by name. They are in the first unit that a course states.
        pvalues: Your own, genes x experiments, in place of the regulation test's.
        min_experiments: Keep the genes that at least this many experiments have; by default all.
        imputation: A method of `impute`.
        ids: Translates the gene ids first, as `TimeCourse.rename` does.
        min_shared: For any two experiments, the share of the smaller one's genes that the other
            must have.
        scale: "log_ratio", "log", "linear" or "counts"; by default each course's own.
        rng: A seed or a NumPy generator, for the permutation tests.
        threads: At most this many; the result does not depend on it.
        progress: Show a progress bar on a terminal.

    Returns:
        A `Fusion`.

    Example:
        >>> simulation = gt.simulate.cell_cycle(n_experiments=4, n_genes=600)
        >>> gt.fuse(simulation.courses).ranked[0] in simulation.regulated
        True
    """
    renamer = None if ids is None else Renamer.of(ids)
    rule = Rule(alpha, top, listed_genes(genes, renamer), fdr)
    imputers.check_imputation(imputation)
    given = named_courses(courses, scale, MOST_EXPERIMENTS)
    names = list(given)
    given = dict(
        zip(names, with_matching_ids(list(given.values()), renamer, min_shared), strict=True)
    )
    if renamer is not None and isinstance(pvalues, pd.DataFrame):
        pvalues = pvalues.set_axis(renamer.translate(as_gene_list(pvalues.index)))
    flipped = as_gene_list(() if flip is None else flip)
    fewest = len(names) if min_experiments is None else as_count(min_experiments, "min_experiments")
    _check(given, method, flipped, fewest)
    cycles = None if periods is None else resolve_periods(periods, list(given.values()))

    prepared = prepare(list(given.values()), fewest, imputation, threads)
    for name in set(flipped):
        prepared.values[names.index(name)] *= -1
    evidence = weigh(prepared, names, cycles, pvalues, alpha, rng, threads, progress)
    table = evidence.table
    ranking = np.lexsort((-evidence.strength, table["pvalue"]))
    selected, rule_notes = rule.choose(table, ranking)
    table.insert(1, "selected", selected)

    count = np.clip((table["consensus"] < 0.05).sum(), _FEWEST_ANCHORS, _MOST_ANCHORS)
    anchors = [zscore(values[prepared.tested[ranking[:count]]]) for values in prepared.values]
    inverted = find_inverted(list(map(np.nan_to_num, anchors)), names, threads)
    if inverted and flip is None:
        raise inverted
    notes = (
        prepared.notes + rule_notes + [Note("negated", "negated").about(name) for name in flipped]
    )
    if filled := sum(prepared.imputed):
        notes.append(imputers.filled_note(filled, imputation))
    if inverted:
        text = f"{inverted.finding}; kept as given"
        notes.append(Note(text, "inverted", "warning", experiments=inverted.names))

    scores = [zscore(values[prepared.tested[selected]]) for values in prepared.values]
    merge = METHODS[method](scores, prepared.times, threads)
    for name, outside in zip(names, merge.outside, strict=True):
        if outside:
            text = f"has {outside} of its times past the fused axis, where few others reach"
            notes.append(Note(text, "past_the_axis", times=outside).about(name))
    profiles, aligned, spread = merge.explain(scores)
    unit = given[names[0]].unit
    fused = TimeCourse(profiles, merge.times, table.index[selected], "fused", unit, "log_ratio")
    index = pd.Index(names, name="experiment")
    experiments = {
        "weight": merge.shares,
        "agreement": agreement(aligned),
        "flipped": index.isin(flipped),
        "genes": [len(course.genes) for course in given.values()],
        "times": [len(times) for times in prepared.times],
        "imputed": prepared.imputed,
    } | ({"period": cycles} if cycles else {})
    first, *later = merge.distances

    def fuse_rows(rows: Indices) -> Floats:
        return merge.apply([zscore(matrix[rows]) for matrix in prepared.values])

    return Fusion(
        course=fused,
        spread=replace(fused, values=spread, name="spread"),
        aligned={n: replace(fused, values=v, name=n) for n, v in zip(names, aligned, strict=True)},
        selection=table,
        ranked=table.index[ranking[selected[ranking]]].tolist(),
        experiments=pd.DataFrame(experiments, index),
        order=[names[position] for position in merge.order],
        distances=[pd.DataFrame(first, index, names), *map(pd.DataFrame, later)],
        convergence=evidence.convergence,
        dropped=prepared.dropped,
        notes=notes,
        method=method,
        rule=str(rule),
        _all_genes=AllGenes(prepared.genes, fuse_rows),
    )
