"""Joins the tables of single samples."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from genetempo.data.gene_ids import ABSENT, GeneIndex, all_genes

if TYPE_CHECKING:
    from genetempo.io.table import Table


def side_by_side(tables: list[Table]) -> Table:
    """Every sample, over every gene. A gene that a table lacks is missing there."""
    genes = tables[0].genes
    columns = [table.values for table in tables]
    if any(table.genes != genes for table in tables):
        for table in tables:
            if len(set(table.genes)) < len(table.genes):
                raise ValueError(f"{table.samples[0]} repeats an id, and has others than the rest")
        found, rows = all_genes([GeneIndex(table.genes) for table in tables])
        genes = list(found)
        columns = [
            np.where(own[:, None] == ABSENT, np.nan, values[own])
            for values, own in zip(columns, rows, strict=True)
        ]
    return replace(
        tables[0],
        values=np.hstack(columns),
        genes=genes,
        samples=[sample for table in tables for sample in table.samples],
        notes=list(dict.fromkeys(note for table in tables for note in table.notes)),
    )
