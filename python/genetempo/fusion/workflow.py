"""`fuse`, from the experiments to the result."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from genetempo.course import TimeCourse, zscore
from genetempo.experiments import named_courses
from genetempo.fusion.chain import merge_chain
from genetempo.fusion.merge import agreement
from genetempo.fusion.preparation import prepare
from genetempo.fusion.result import Fusion
from genetempo.fusion.selection import Rule, select
from genetempo.fusion.sign import find_inverted
from genetempo.gene_ids import as_gene_list

if TYPE_CHECKING:
    from collections.abc import Iterable

    from genetempo.experiments import Courses
    from genetempo.fusion.preparation import Prepared
    from genetempo.fusion.selection import Selection
    from genetempo.kernels.arguments import Seed

METHODS = {"chain": merge_chain}
_FEWEST_SIGN_WITNESSES = 20


def _check_signs(
    courses: list[TimeCourse], selection: Selection, may_stop: bool, threads: int | None
) -> list[str]:
    """Judged on the clearly regulated genes, whichever were selected: noise would hide a swap."""
    count = max(_FEWEST_SIGN_WITNESSES, int((selection.table["consensus"] < 0.05).sum()))
    scores = [zscore(course.values[selection.ranking[:count]]) for course in courses]
    inverted = find_inverted(scores, [str(course.name) for course in courses], threads)
    if inverted and may_stop:
        raise inverted
    return [f"{inverted.finding}; kept as given"] if inverted else []


def _preparation_notes(prepared: Prepared) -> list[str]:
    notes = [f"{course.name}: {note}" for course in prepared.courses for note in course.notes]
    reasons = prepared.dropped["reason"].value_counts()
    notes += [f"left out {n} genes: {reason} in some experiment" for reason, n in reasons.items()]
    if filled := sum(prepared.imputed):
        notes.append(f"filled {filled} missing values by linear interpolation")
    return notes


def fuse(
    courses: Courses,
    *,
    alpha: float = 0.05,
    top: float | None = None,
    genes: Iterable[object] | None = None,
    method: str = "chain",
    flip: Iterable[str] | None = None,
    scale: str = "auto",
    rng: Seed = 0,
    threads: int | None = None,
) -> Fusion:
    """Fuses experiments into one profile for each gene that they agree is regulated.

    Args:
        courses: Two or more `TimeCourse`s, or a mapping of name to `TimeCourse` or DataFrame.
        alpha: Select the genes whose consensus p-value is below this.
        top: Select this many genes instead, or this fraction of them.
        genes: Select these instead.
        method: "chain", the hierarchical merge of Tsiporkova and Boeva (2008).
        flip: The experiments to negate. By default an inverted one is an `InvertedSignError`;
            an empty list keeps all as given.
        scale: "log_ratio", "log", "linear" or "counts"; by default each course's own.
        rng: A seed or a NumPy generator, for the permutation tests.
        threads: At most this many; the result does not depend on it.
    """
    rule = Rule.checked(alpha, top, genes)
    if method not in METHODS:
        raise ValueError(f"unknown method {method!r}; choose from {', '.join(METHODS)}")
    given = named_courses(courses, scale)
    names, flipped = list(given), as_gene_list(() if flip is None else flip)
    if unknown := [name for name in flipped if name not in given]:
        raise ValueError(f"cannot flip {unknown[0]!r}; the experiments are {', '.join(names)}")

    prepared = prepare(list(given.values()))
    ready = [replace(c, values=-c.values) if c.name in flipped else c for c in prepared.courses]
    selection = select(ready, rule, rng, threads)
    notes = _preparation_notes(prepared) + [f"{name}: negated" for name in flipped]
    notes += selection.notes + _check_signs(ready, selection, flip is None, threads)

    table, rows = selection.table, selection.rows
    scores = [zscore(course.values[rows]) for course in ready]
    merge = METHODS[method](scores, [course.times for course in ready], threads)
    aligned = merge.aligned(scores)
    unit = ready[0].unit
    fused = TimeCourse(
        merge.apply(scores), merge.times, table.index[rows], "fused", unit, "log_ratio"
    )
    index = pd.Index(names, name="experiment")
    experiments = {
        "weight": merge.shares(),
        "agreement": agreement(aligned),
        "flipped": index.isin(flipped),
        "genes": [len(course.genes) for course in given.values()],
        "times": [len(course.times) for course in ready],
        "imputed": prepared.imputed,
    }
    first, *later = merge.distances
    return Fusion(
        course=fused,
        spread=replace(fused, values=merge.spread(scores), name="spread"),
        aligned={n: replace(fused, values=v, name=n) for n, v in zip(names, aligned, strict=True)},
        selection=table,
        ranked=table.index[selection.ranking[np.isin(selection.ranking, rows)]].tolist(),
        experiments=pd.DataFrame(experiments, index),
        order=[names[position] for position in merge.order],
        distances=[pd.DataFrame(first, index, names), *map(pd.DataFrame, later)],
        convergence=selection.convergence,
        dropped=prepared.dropped,
        notes=notes,
        method=method,
    )
