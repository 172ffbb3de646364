"""GCT 1.2 and 1.3: a version, the dimensions, and a table with its metadata.

Line 2 gives the numbers of genes and samples. In 1.3 it goes on with the numbers of columns that
describe the genes and of rows that describe the samples; 1.2 has one such column and no such row.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from genetempo.io.grid import Grid
from genetempo.io.headings import position_of
from genetempo.io.table import Table, cells_at, genes_by_samples

if TYPE_CHECKING:
    from genetempo.io.text import Text


def matches(text: Text) -> bool:
    return text.opening.lstrip(' "').startswith(("#1.2", "#1.3"))


def read(text: Text) -> Table:
    if not matches(text) or len(text.rows) < 4:
        raise ValueError("a GCT file starts with #1.2 or #1.3, its dimensions, a header and data")
    sizes = " ".join(text.rows[1].cells).split()
    needed = 4 if text.rows[0].cells[0].startswith("#1.3") else 2
    if len(sizes) < needed or not all(map(str.isdecimal, sizes)):
        raise ValueError(f"line 2 of this GCT file must give {needed} dimensions")
    genes, count, gene_facts, sample_facts = [*map(int, sizes[:needed]), 1, 0][:4]
    grid = Grid.at(text, 2)
    if len(grid.header) != 1 + gene_facts + count or sample_facts >= len(grid.rows):
        found = len(grid.header) - 1 - gene_facts
        raise ValueError(f"line 2 promises {count} samples, and the table has {found}")
    samples = range(1 + gene_facts, len(grid.header))
    named = text.options.get("id_column")
    id_at = position_of(named, grid.header, "id_column") if named else 0
    table = genes_by_samples(replace(grid, rows=grid.rows[sample_facts:]), id_at, samples)
    if len(table.genes) != genes:
        raise ValueError(
            f"line 2 promises {genes} genes, and the table has {len(table.genes)}; the file is cut "
            "short, or that line needs correcting"
        )
    table.facts = {row.cells[0]: cells_at(row.cells, samples) for row in grid.rows[:sample_facts]}
    table.roles = dict.fromkeys(grid.header[: samples.start], "ignored") | table.roles
    return replace(table, format="gct")
