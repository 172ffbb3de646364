"""`Table`, which every format is read into."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from genetempo.io import headings

if TYPE_CHECKING:
    from genetempo._typing import Floats


@dataclass
class Table:
    """Genes x samples as a file gives them, before any sample has a time."""

    values: Floats
    genes: list[str]
    samples: list[str]
    facts: dict[str, list[str]] = field(default_factory=dict)
    """What the file says of each sample, by heading: its time, class, strain."""
    unit: str | None = None
    notes: list[str] = field(default_factory=list)

    def columns(self, positions: list[int]) -> Floats:
        is_all = positions == list(range(len(self.samples)))
        return self.values if is_all else self.values[:, positions]


def without_stray_rows(table: Table) -> Table:
    """Drops rows that have no id, and totals at the foot."""
    keep = np.array([bool(gene) for gene in table.genes])
    if not keep.any():
        raise ValueError("no row has a gene id")
    if unnamed := np.sum(~np.isnan(table.values[~keep]).all(axis=1)):
        table.notes.append(f"dropped {unnamed} rows that have values but no gene id")
    for row in range(max(len(keep) - 6, 1), len(keep)):
        if headings.SUMMARY_ROW.fullmatch(table.genes[row]):
            keep[row] = False
            table.notes.append(f"dropped the summary row {table.genes[row]!r}")
    if keep.all():
        return table
    return replace(table, values=table.values[keep], genes=np.array(table.genes)[keep].tolist())
