"""`fuse`, from the experiments to the result."""

from __future__ import annotations

from typing import TYPE_CHECKING, get_args

import numpy as np
import pandas as pd
from scipy import special

from genetempo._typing import FusionMethod
from genetempo.data.course import TimeCourse
from genetempo.data.gene_ids import as_gene_list
from genetempo.data.renaming import Renamer
from genetempo.data.summaries import zscore
from genetempo.exceptions import NothingToFuseError
from genetempo.fusion.agreement import test_agreement
from genetempo.fusion.assembly import profiles_and_genes
from genetempo.fusion.chain import MOST_CHAINED, merge_chain
from genetempo.fusion.evidence import weigh
from genetempo.fusion.panel import Panel, declared_groups
from genetempo.fusion.periods import resolve_periods
from genetempo.fusion.preparation import prepare
from genetempo.fusion.result import AllGenes, Fusion
from genetempo.fusion.selection import Rule
from genetempo.fusion.sign import find_inverted
from genetempo.fusion.template import merge_template
from genetempo.kernels.arguments import as_count, as_seed
from genetempo.preprocess import imputation as imputers
from genetempo.preprocess.experiments import (
    MIN_SHARED,
    listed_genes,
    named_courses,
    with_matching_ids,
)
from genetempo.results.notes import Note
from genetempo.results.result import recorded
from genetempo.stats.fdr import false_discovery_rates

if TYPE_CHECKING:
    from collections.abc import Iterable

    from genetempo._typing import Floats, Imputation, Indices, ScaleChoice, Seed, Selection
    from genetempo.data.renaming import Ids
    from genetempo.fusion.merge import Merge
    from genetempo.fusion.periods import Periods
    from genetempo.preprocess.experiments import Courses

MOST_EXPERIMENTS, MOST_TIMES = 500, 400
# Signs and placements are judged on the clearly regulated genes, whichever are selected.
_FEWEST_ANCHORS, _MOST_ANCHORS = 20, 1000
# Among genes that agree, the larger changes matter more.
_AGREEMENT_SHARE = 0.4
_FIRST_COLUMNS = ("consensus", "selected", "pvalue", "qvalue", "score", "agreement")


def _check(
    courses: dict[str, TimeCourse],
    method: str,
    flipped: list[str],
    fewest: int,
    reference: str | None,
) -> None:
    if method not in get_args(FusionMethod):
        raise ValueError(
            f"unknown method {method!r}; choose from {', '.join(get_args(FusionMethod))}"
        )
    if method == "chain" and len(courses) > MOST_CHAINED:
        raise ValueError(f"the chain takes up to {MOST_CHAINED} experiments; use method='template'")
    if unknown := [name for name in flipped if name not in courses]:
        raise ValueError(f"cannot flip {unknown[0]!r}; the experiments are {', '.join(courses)}")
    if reference is not None and (reference not in courses or method == "chain"):
        why = (
            "the chain has a clock of its own"
            if method == "chain"
            else f"the experiments are {', '.join(courses)}"
        )
        raise ValueError(f"the reference cannot be {reference!r}; {why}")
    if fewest > len(courses):
        raise ValueError(f"min_experiments is {fewest}, but there are only {len(courses)}")
    for name, course in courses.items():
        if len(course.times) > MOST_TIMES:
            raise ValueError(
                f"{name} has {len(course.times)} times; fusing takes up to {MOST_TIMES}"
            )


def _normal_scores(ranking: Indices) -> Floats:
    """By gene, highest for the first in the ranking."""
    return np.asarray(-special.ndtri((ranking.argsort() + 0.5) / len(ranking)))


@recorded
def fuse(
    courses: Courses,
    *,
    alpha: float | None = None,
    top: float | None = None,
    genes: Iterable[object] | None = None,
    fdr: float | None = None,
    method: FusionMethod = "template",
    selection: Selection | None = None,
    reference: str | None = None,
    dependent: Iterable[Iterable[str]] | None = None,
    keep_all: bool = False,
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
        fdr: Select the genes that pass this false discovery rate; by default 0.05.
        alpha: Select those whose p-value is below this instead. By variance it applies to the
            consensus, and is the default rule, at 0.05.
        top: Select this many genes instead, or this fraction of them.
        genes: Select these instead.
        method: "template" places all experiments on one clock and averages them; "chain" is the
            hierarchical merge of Tsiporkova and Boeva (2008).
        selection: "agreement" tests whether a gene's aligned profiles agree. "variance" is the
            paper's test, which ignores time; it is the default for the chain and with `pvalues`.
        reference: The experiment whose clock the fusion has; by default the most informative.
        dependent: Lists of the experiments that are of the same samples, and count once. By
            default they are recognised; an empty list takes all as independent.
        keep_all: Keep an experiment that agrees with none of the others.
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
        A `Fusion`. If no gene passes, or no two experiments align better than shuffled ones,
        there is a `NothingToFuseError`; with `top` or `genes`, a warning.

    Example:
        >>> simulation = gt.simulate.cell_cycle(n_experiments=4, n_genes=600)
        >>> gt.fuse(simulation.courses).ranked[0] in simulation.regulated
        True
    """
    renamer = None if ids is None else Renamer.of(ids)
    selection = selection or (
        "variance" if method == "chain" or pvalues is not None else "agreement"
    )
    rule = Rule(selection, alpha, top, listed_genes(genes, renamer), fdr)
    imputers.check_imputation(imputation)
    named = named_courses(courses, scale, MOST_EXPERIMENTS)
    given = dict(
        zip(named, with_matching_ids(list(named.values()), renamer, min_shared), strict=True)
    )
    if renamer is not None and isinstance(pvalues, pd.DataFrame):
        pvalues = pvalues.set_axis(renamer.translate(as_gene_list(pvalues.index)))
    flipped = as_gene_list(() if flip is None else flip)
    fewest = len(given) if min_experiments is None else as_count(min_experiments, "min_experiments")
    _check(given, method, flipped, fewest, reference)
    declared = None if dependent is None else declared_groups(dependent, list(given))
    cycles = (
        None
        if periods is None
        else dict(zip(given, resolve_periods(periods, list(given.values())), strict=True))
    )
    seed, notes = as_seed(rng), []

    while True:
        names = list(given)
        prepared = prepare(list(given.values()), min(fewest, len(names)), imputation, threads)
        for name in set(flipped) & set(names):
            prepared.values[names.index(name)] *= -1
        own_cycles = cycles and [cycles[name] for name in names]
        evidence = weigh(
            prepared,
            names,
            own_cycles or None,
            pvalues,
            alpha or 0.05,
            seed,
            threads,
            progress,
            only_ranks=selection == "agreement",
        )
        ranking = np.lexsort((-evidence.strength, evidence.table["pvalue"]))
        count = int(
            np.clip((evidence.table["consensus"] < 0.05).sum(), _FEWEST_ANCHORS, _MOST_ANCHORS)
        )
        inverted = find_inverted(prepared.scores(ranking[:count]), names, threads)
        if inverted and flip is None:
            raise inverted
        if method == "chain" and selection == "variance":
            break
        # The more genes, the better the placement, even if few stand out by their variance.
        count = max(count, min(len(ranking) // 10, _MOST_ANCHORS))
        distinct = prepared if declared == [] else prepared.without_repeats()
        panel = Panel.of(distinct, ranking[:count], names, declared, flipped, reference, threads)
        strangers, doubts = (
            panel.strangers(must_align=rule.is_a_test) if selection == "agreement" else ([], [])
        )
        if reference in strangers and not keep_all:
            raise ValueError(
                f"the reference, {reference}, agrees with none of the other experiments; "
                "choose another, or give keep_all=True"
            )
        for name in strangers:
            text = "agrees with none of the others" + (
                ", and was kept" if keep_all else ", and was left out; keep_all=True keeps it"
            )
            notes.append(Note(text, "stranger", "warning").about(name))
        if keep_all or not strangers:
            notes += (prepared.repeats.notes if declared != [] else []) + panel.notes + doubts
            break
        given = {name: course for name, course in given.items() if name not in strangers}

    table = evidence.table
    table["score"] = _normal_scores(ranking)
    if selection == "agreement":
        statistic, pvalue = test_agreement(panel, distinct, ranking, count, seed)
        agreeing = _normal_scores(np.argsort(-statistic, kind="stable"))
        scores = (1 - _AGREEMENT_SHARE) * table["score"] + _AGREEMENT_SHARE * agreeing
        table = table.assign(
            pvalue=pvalue, qvalue=false_discovery_rates(pvalue), score=scores, agreement=statistic
        )
        ranking = np.argsort(-scores.to_numpy(), kind="stable")
    try:
        selected, rule_notes = rule.choose(table, ranking)
    except NothingToFuseError as error:
        if not (merged := [str(note) for note in notes if note.code == "dependent"]):
            raise
        text = f"{error}. {'; '.join(merged)}; dependent=[] declares all independent"
        raise NothingToFuseError(text) from None
    table.insert(1, "selected", selected)
    table = table[
        [*(first := [name for name in _FIRST_COLUMNS if name in table]), *table.columns.drop(first)]
    ]

    notes = (
        prepared.notes
        + notes
        + rule_notes
        + [Note("negated", "negated").about(name) for name in flipped]
    )
    if filled := sum(prepared.imputed):
        notes.append(imputers.filled_note(filled, imputation))
    if inverted:
        text = f"{inverted.finding}; kept as given"
        notes.append(Note(text, "inverted", "warning", experiments=inverted.names))

    values = prepared.of_genes(np.flatnonzero(selected))
    merge: Merge
    if method == "chain":
        merge, clock = merge_chain(list(map(zscore, values)), prepared.times, threads), None
    else:
        guides = ranking[selected[ranking]][:_MOST_ANCHORS]
        anchors = prepared.of_genes(guides if len(guides) >= _FEWEST_ANCHORS else ranking[:count])
        merge, clock = merge_template(anchors, prepared.times, panel), names[panel.reference]
    for name, outside in zip(names, merge.outside, strict=True):
        if outside:
            text = f"has {outside} of its times past the fused axis, where few others reach"
            notes.append(Note(text, "past_the_axis", times=outside).about(name))
    if (
        clock
        and (beyond := merge.times[-1] - prepared.times[panel.reference][-1])
        > np.ptp(merge.times) / 5
    ):
        text = (
            f"the fused axis runs past the end of {clock}, to time {merge.times[-1]:.3g}, at the "
            "pace of the experiments that go on"
        )
        notes.append(Note(text, "past_the_reference", time=beyond))
    period = cycles[clock] if cycles and clock else None
    fields, agreement = profiles_and_genes(
        merge, values, table[selected], names, given[names[0]].unit, period, seed
    )
    ranked = table.index[ranking[selected[ranking]]].tolist()
    index = pd.Index(names, name="experiment")
    experiments = {
        "weight": merge.shares,
        "agreement": agreement,
        "flipped": index.isin(flipped),
        "genes": [len(course.genes) for course in given.values()],
        "times": [len(times) for times in prepared.times],
        "imputed": prepared.imputed,
    } | ({"period": own_cycles} if cycles else {})
    between, *later = merge.distances
    maps = zip(names, merge.time_maps, prepared.times, strict=True)

    def fuse_rows(rows: Indices) -> Floats:
        return merge.apply(merge.scores([matrix[rows] for matrix in prepared.values]))

    return Fusion(
        **fields | {"genes": fields["genes"].loc[ranked]},
        time_maps={
            name: pd.Series(fused, pd.Index(own, name="time"), name="fused_time")
            for name, fused, own in maps
        },
        reference=clock,
        selection=table,
        ranked=ranked,
        experiments=pd.DataFrame(experiments, index),
        order=[names[position] for position in merge.order],
        distances=[pd.DataFrame(between, index, names), *map(pd.DataFrame, later)],
        convergence=evidence.convergence,
        dropped=prepared.dropped,
        notes=notes,
        method=method,
        rule=str(rule),
        _all_genes=AllGenes(prepared.genes, fuse_rows),
    )
