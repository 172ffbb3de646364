"""`fuse`, from the experiments to the result."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from genetempo.data.course import TimeCourse
from genetempo.data.gene_ids import as_gene_list
from genetempo.data.summaries import zscore
from genetempo.fusion.chain import MOST_CHAINED, merge_chain
from genetempo.fusion.evidence import weigh
from genetempo.fusion.merge import agreement
from genetempo.fusion.periods import resolve_periods
from genetempo.fusion.preparation import prepare
from genetempo.fusion.result import Carrier, Fusion
from genetempo.fusion.selection import Rule
from genetempo.fusion.sign import find_inverted
from genetempo.fusion.template import merge_template
from genetempo.kernels.arguments import as_count
from genetempo.preprocess import imputation as imputers
from genetempo.preprocess.experiments import named_courses

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from genetempo._typing import Floats, Seed
    from genetempo.fusion.merge import Merge
    from genetempo.fusion.periods import Periods
    from genetempo.preprocess.experiments import Courses

METHODS: dict[str, Callable[[list[Floats], list[Floats], int | None], Merge]] = {
    "template": merge_template,
    "chain": merge_chain,
}
MOST_EXPERIMENTS, MOST_TIMES = 500, 400
# Signs are judged on the clearly regulated genes, whichever are selected: noise would hide a swap.
_FEWEST_WITNESSES, _MOST_WITNESSES = 20, 1000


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


def fuse(
    courses: Courses,
    *,
    alpha: float = 0.05,
    top: float | None = None,
    genes: Iterable[object] | None = None,
    fdr: float | None = None,
    method: str = "template",
    flip: Iterable[str] | None = None,
    periods: Periods | None = None,
    pvalues: pd.DataFrame | None = None,
    min_experiments: int | None = None,
    imputation: str = "regression",
    scale: str = "auto",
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
        scale: "log_ratio", "log", "linear" or "counts"; by default each course's own.
        rng: A seed or a NumPy generator, for the permutation tests.
        threads: At most this many; the result does not depend on it.
        progress: Show a progress bar on a terminal.
    """
    rule = Rule(alpha, top, None if genes is None else as_gene_list(genes), fdr)
    imputers.check_imputation(imputation)
    given = named_courses(courses, scale, MOST_EXPERIMENTS)
    names, flipped = list(given), as_gene_list(() if flip is None else flip)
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

    count = np.clip((table["consensus"] < 0.05).sum(), _FEWEST_WITNESSES, _MOST_WITNESSES)
    witnesses = [zscore(values[prepared.tested[ranking[:count]]]) for values in prepared.values]
    inverted = find_inverted(list(map(np.nan_to_num, witnesses)), names, threads)
    if inverted and flip is None:
        raise inverted
    notes = prepared.notes + rule_notes + [f"{name}: negated" for name in flipped]
    if filled := sum(prepared.imputed):
        notes.append(f"filled {filled} missing values by {imputers.METHODS[imputation]}")
    if inverted:
        notes.append(f"{inverted.finding}; kept as given")

    scores = [zscore(values[prepared.tested[selected]]) for values in prepared.values]
    merge = METHODS[method](scores, prepared.times, threads)
    notes += [
        f"{name}: has {count} of its times past the fused axis, where few others reach"
        for name, count in zip(names, merge.outside, strict=True)
        if count
    ]
    (profiles, aligned, spread), unit = merge.explain(scores), given[names[0]].unit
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
        _carrier=Carrier(prepared.genes, prepared.values, merge),
    )
