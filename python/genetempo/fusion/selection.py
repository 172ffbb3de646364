"""Chooses the genes to fuse."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from genetempo.gene_ids import ABSENT, as_gene_list, examples
from genetempo.kernels.aggregation import aggregation_trace
from genetempo.kernels.permutation import regulation_test

if TYPE_CHECKING:
    from collections.abc import Iterable

    from genetempo.course import TimeCourse
    from genetempo.kernels.arguments import Indices, Seed


@dataclass(frozen=True)
class Rule:
    """Which genes to keep: those given, else the top ones, else those under alpha."""

    alpha: float
    top: float | None
    genes: list[str] | None

    @classmethod
    def checked(cls, alpha: float, top: float | None, genes: Iterable[object] | None) -> Rule:
        if not (isinstance(alpha, Real) and 0 < alpha <= 1):
            raise ValueError(f"alpha must be above 0 and at most 1, not {alpha!r}")
        is_count = isinstance(top, Real) and top >= 1 and float(top).is_integer()
        if top is not None and not (is_count or (isinstance(top, Real) and 0 < top < 1)):
            raise ValueError(f"top must be a count, or a fraction above 0 and up to 1, not {top!r}")
        if top is not None and genes is not None:
            raise ValueError("give top or genes, not both")
        return cls(alpha, top, None if genes is None else list(dict.fromkeys(as_gene_list(genes))))

    def count(self, available: int) -> int:
        """How many `top` asks for. The whole number 1 is one gene, and 1.0 is all."""
        top = self.top or 0
        is_fraction = top <= 1 and not isinstance(top, Integral)
        return max(1, math.floor(top * available + 0.5)) if is_fraction else int(top)


@dataclass(frozen=True)
class Selection:
    table: pd.DataFrame
    ranking: Indices
    """The genes' rows, most regulated first."""
    convergence: pd.DataFrame
    notes: list[str]

    @property
    def rows(self) -> Indices:
        return np.flatnonzero(self.table["selected"])


def select(courses: list[TimeCourse], rule: Rule, rng: Seed, threads: int | None) -> Selection:
    seed = int(np.random.default_rng(rng).integers(2**63))
    # Streams are keyed by name, so the order of the experiments does not change a p-value.
    streams = [np.random.default_rng([seed, *str(course.name).encode()]) for course in courses]
    tests = [
        regulation_test(c.values, rng=s, threads=threads)
        for c, s in zip(courses, streams, strict=True)
    ]
    pvalues = np.column_stack([test.pvalue for test in tests])
    consensus, counts = aggregation_trace(pvalues, alpha=rule.alpha)
    # The strongest genes tie at the smallest p-value, and their variance settles it.
    strength = np.sum([test.statistic / test.statistic.mean() for test in tests], axis=0)
    ranking = np.lexsort((-strength, consensus))

    genes, notes = courses[0].genes, []
    selected = np.zeros(len(genes), bool)
    if rule.genes is not None:
        rows = courses[0].gene_index.rows(rule.genes)
        selected[rows[rows != ABSENT]] = True
        unknown = [gene for gene, row in zip(rule.genes, rows, strict=True) if row == ABSENT]
        if not selected.any():
            raise ValueError(
                f"no gene selected: none of the given genes ({examples(unknown)}) is usable in "
                f"every experiment, whose ids are {examples(genes)}"
            )
        if unknown:
            shown = examples(unknown, 10)
            notes.append(f"{len(unknown)} given genes are not usable in every experiment: {shown}")
    elif rule.top is not None:
        selected[ranking[: rule.count(len(genes))]] = True
    elif not (selected := consensus < rule.alpha).any():
        raise ValueError(
            f"no gene selected: the smallest consensus p-value of the {len(genes)} genes is "
            f"{consensus.min():.3g}, and alpha is {rule.alpha:g}. Raise alpha, or use top or genes"
        )
    columns = {f"p_{course.name}": p for course, p in zip(courses, pvalues.T, strict=True)}
    table = pd.DataFrame(
        {"consensus": consensus, "selected": selected, **columns}, pd.Index(genes, name="gene")
    )
    iterations = pd.RangeIndex(1, len(counts) + 1, name="iteration")
    convergence = pd.DataFrame(counts, iterations, ["arithmetic", "geometric", "harmonic"])
    return Selection(table, ranking, convergence, notes)
