"""Chooses the genes to fuse."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING, get_args

import numpy as np

from genetempo._typing import Selection
from genetempo.data.gene_ids import ABSENT, GeneIndex, examples
from genetempo.exceptions import NothingToFuseError
from genetempo.results.notes import Note

if TYPE_CHECKING:
    import pandas as pd

    from genetempo._typing import Indices, Mask


_LEVEL = 0.05
_DOUBTFUL = 0.25


@dataclass(frozen=True)
class Rule:
    """At most one of `alpha`, `top`, `genes` and `fdr`; without any, the selection's default."""

    selection: Selection
    alpha: float | None
    top: float | None
    genes: list[str] | None
    fdr: float | None

    def __post_init__(self) -> None:
        if self.selection not in get_args(Selection):
            raise ValueError(
                f"unknown selection {self.selection!r}; choose from "
                f"{', '.join(get_args(Selection))}"
            )
        for name, level in (("alpha", self.alpha), ("fdr", self.fdr)):
            if not (level is None or (isinstance(level, Real) and 0 < level <= 1)):
                raise ValueError(f"{name} must be above 0 and at most 1, not {level!r}")
        top = 1 if self.top is None else self.top
        if not (isinstance(top, Real) and top > 0 and (top < 1 or float(top).is_integer())):
            raise ValueError(f"top must be a count, or a fraction above 0 and up to 1, not {top!r}")
        if sum(choice is not None for choice in (self.top, self.genes, self.fdr)) > 1:
            raise ValueError("give only one of top, genes and fdr")

    @property
    def is_a_test(self) -> bool:
        """Whether the selection claims that its genes are more than chance."""
        return self.top is None and self.genes is None and self._threshold[2] < 1

    @property
    def _threshold(self) -> tuple[str, str, float]:
        """The column, the argument, and the level."""
        by_variance = self.selection == "variance"
        if self.fdr or not (self.alpha or by_variance):
            return "qvalue", "fdr", self.fdr or _LEVEL
        return "consensus" if by_variance else "pvalue", "alpha", self.alpha or _LEVEL

    def __str__(self) -> str:
        column, _, level = self._threshold
        if self.genes is not None:
            return "they were on the given list"
        if self.top is not None:
            return "they had the " + (
                "lowest consensus p-values" if self.selection == "variance" else "highest scores"
            )
        if column == "qvalue":
            return f"they passed a false discovery rate of {level:g}"
        return f"their {'consensus ' if column == 'consensus' else ''}p-value was under {level:g}"

    def choose(self, table: pd.DataFrame, ranking: Indices) -> tuple[Mask, list[Note]]:
        """Which of the evidence's rows are selected, and any note."""
        if self.genes is not None:
            return _listed(list(dict.fromkeys(self.genes)), list(table.index))
        if self.top is not None:
            # The whole number 1 is one gene, and 1.0 is all.
            is_fraction = self.top <= 1 and not isinstance(self.top, Integral)
            count = (
                max(1, math.floor(self.top * len(table) + 0.5)) if is_fraction else int(self.top)
            )
            return np.isin(np.arange(len(table)), ranking[:count]), _chance_notes(table)
        column, name, level = self._threshold
        if not (selected := table[column].to_numpy() < (level if level < 1 else np.inf)).any():
            raise NothingToFuseError(
                f"no gene selected: the smallest {column} of the {len(table)} genes is "
                f"{table[column].min():.3g}, and {name} is {level:g}. To fuse some anyway, "
                "give top= or genes="
            )
        return selected, _chance_notes(table)


def _chance_notes(table: pd.DataFrame) -> list[Note]:
    least = table["qvalue"].min()
    text = f"the selection is no better than chance: even the best gene's q-value is {least:.2g}"
    return [Note(text, "by_chance", "warning", qvalue=least)] if least > _DOUBTFUL else []


def _listed(wanted: list[str], genes: list[str]) -> tuple[Mask, list[Note]]:
    rows = GeneIndex(genes).rows(wanted)
    unknown = [gene for gene, row in zip(wanted, rows, strict=True) if row == ABSENT]
    if len(unknown) == len(wanted):
        raise ValueError(
            f"no gene selected: none of the given genes ({examples(unknown)}) is among those "
            f"that the experiments share ({examples(genes)})"
        )
    text = f"{len(unknown)} given genes are not among those tested: {examples(unknown, 10)}"
    notes = [Note(text, "genes_unknown", genes=len(unknown))] if unknown else []
    return np.isin(np.arange(len(genes)), rows), notes
