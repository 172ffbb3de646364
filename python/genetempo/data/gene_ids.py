"""Matches gene ids: exactly, or else in any letter case where that is unambiguous."""

from __future__ import annotations

from functools import cached_property
from itertools import repeat
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from genetempo._typing import Indices

ABSENT = -1


def as_gene_list(genes: Iterable[object]) -> list[str]:
    """Ids as text. A lone string is one id, not its letters."""
    return [genes] if isinstance(genes, str) else list(map(str, genes))


def distinct(ids: Sequence[str]) -> tuple[tuple[str, ...], Indices]:
    """The different ids in order of appearance, and each id's position among them."""
    positions: dict[str, int] = {}
    groups = np.array([positions.setdefault(gene, len(positions)) for gene in ids])
    return tuple(positions), groups


def examples(ids: Sequence[str], count: int = 3) -> str:
    return ", ".join(ids[:count]) + (", ..." if len(ids) > count else "")


class GeneIndex:
    """The row of each of a course's distinct ids."""

    def __init__(self, genes: Sequence[str], owner: str | None = None) -> None:
        self.genes = genes
        self._owner = owner

    @cached_property
    def _exact(self) -> dict[str, int]:
        return dict(zip(self.genes, range(len(self.genes)), strict=True))

    @cached_property
    def _folded(self) -> dict[str, int]:
        # In the fly, `dl` and `Dl` are different genes, so such twins match only exactly.
        rows: dict[str, int] = {}
        for row, gene in enumerate(map(str.casefold, self.genes)):
            rows[gene] = ABSENT if gene in rows else row
        return rows

    def rows(self, genes: Sequence[str]) -> Indices:
        """The row of each id, or `ABSENT`. No two different ids get the same row."""
        if genes == self.genes:
            return np.arange(len(genes))
        rows = np.fromiter(map(self._exact.get, genes, repeat(ABSENT)), np.intp, len(genes))
        unmatched = np.flatnonzero(rows == ABSENT)
        if unmatched.size:
            folded = (genes[at].casefold() for at in unmatched.tolist())
            rows[unmatched] = [self._folded.get(gene, ABSENT) for gene in folded]
            claims = np.bincount(rows[rows != ABSENT], minlength=len(self.genes) + 1)
            rows[unmatched[claims[rows[unmatched]] > 1]] = ABSENT
        return rows

    def row(self, gene: object) -> int:
        row = int(self.rows([str(gene)])[0])
        if row == ABSENT:
            where = f" in {self._owner}" if self._owner else ""
            raise ValueError(f"no gene {gene!r}{where}; its ids are {examples(self.genes)}")
        return row


def all_genes(indexes: Sequence[GeneIndex]) -> tuple[tuple[str, ...], Indices]:
    """Every gene in its first spelling, and its row in each index: indexes x genes."""
    genes, found = tuple(indexes[0].genes), []
    for index in indexes:
        rows = index.rows(genes)
        is_new = np.ones(len(index.genes) + 1, bool)
        is_new[rows] = False
        new = np.flatnonzero(is_new[:-1])
        genes += tuple(index.genes[row] for row in new.tolist())
        found.append(np.r_[rows, new])
    padded = [np.pad(rows, (0, len(genes) - len(rows)), constant_values=ABSENT) for rows in found]
    return genes, np.array(padded)
