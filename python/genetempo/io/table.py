"""`Table`, which every format is read into."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from genetempo.data.gene_ids import examples
from genetempo.io.cells import read_body, texts
from genetempo.io.numbers import numbers
from genetempo.results.notes import Note

if TYPE_CHECKING:
    from collections.abc import Sequence

    import pandas as pd

    from genetempo._typing import Floats, Format, ScaleChoice
    from genetempo.io.grid import Grid
    from genetempo.io.text import Text

TOTAL = re.compile(r"(grand )?totals?|sum|mean|average", re.IGNORECASE)
# What STAR and HTSeq count that is no gene. Tables merged from their files keep these rows.
_COUNTER_SUMMARIES = {"N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"} | {
    prefix + name
    for name in ("no_feature", "ambiguous", "too_low_aQual", "not_aligned", "alignment_not_unique")
    for prefix in ("", "__")
}


@dataclass
class Table:
    """Genes x samples as a file gives them, before any sample has a time."""

    values: Floats
    genes: list[str]
    samples: list[str]
    format: Format = "wide"
    facts: dict[str, list[str]] = field(default_factory=dict)
    """What is said of each sample, by heading: its time, class, strain."""
    titles: list[str] | None = None
    """The samples' labels, where their ids are accessions."""
    roles: dict[str, str] = field(default_factory=dict)
    """By heading, what the columns are that are no samples."""
    text: Text | None = None
    unit: str | None = None
    scale: ScaleChoice = "auto"
    depths: Floats | None = None
    offset: float | None = None
    notes: list[Note] = field(default_factory=list)

    @property
    def labels(self) -> list[str]:
        return self.titles or self.samples

    def columns(self, positions: list[int]) -> Floats:
        is_all = positions == list(range(len(self.samples)))
        return self.values if is_all else self.values[:, positions]

    def of_samples(self, positions: list[int]) -> Table:
        def chosen(cells: list[str]) -> list[str]:
            return [cells[at] for at in positions]

        return replace(
            self,
            values=self.columns(positions),
            samples=chosen(self.samples),
            facts={name: chosen(cells) for name, cells in self.facts.items()},
            titles=self.titles and chosen(self.titles),
            depths=None if self.depths is None else self.depths[positions],
            notes=list(self.notes),
        )

    def ignore(self, names: Sequence[str], why: str) -> None:
        """Records columns that are left out."""
        if names:
            self.roles |= dict.fromkeys(names, "ignored")
            text = f"ignored {len(names)} columns {why}: {examples(names, 6)}"
            self.notes.append(Note(text, "columns_ignored", columns=list(names)))


def cells_at(cells: list[str], positions: Sequence[int]) -> list[str]:
    return [cells[at] if at < len(cells) else "" for at in positions]


def genes_by_samples(
    grid: Grid, id_at: int | None, samples: Sequence[int], body: pd.DataFrame | None = None
) -> Table:
    """The table with a row per gene, whose ids and samples are in these columns."""
    header = grid.header
    if not samples:
        raise ValueError("the table has no column of numbers")
    cells = read_body(grid, [] if id_at is None else [id_at]) if body is None else body
    genes = list(map(str, range(1, len(cells) + 1))) if id_at is None else texts(cells[id_at])

    def place(row: int, column: int) -> str:
        return f"line {cells.index[row]} (gene {genes[row]}), column {header[samples[column]]!r}"

    values = numbers(cells, samples, grid, place)
    table = Table(values, genes, cells_at(header, samples), text=grid.text)
    if commented := cells.attrs.get("commented"):
        text = f"dropped {commented} rows that have values but start with #, as comments do"
        table.notes.append(Note(text, "rows_dropped", rows=commented))
    if id_at is None:
        table.notes.append(Note("found no gene ids, and numbered the rows", "no_ids"))
    else:
        table.roles[header[id_at] or f"column {id_at + 1}"] = "gene ids"
    return table


def without_stray_rows(table: Table) -> Table:
    """Drops rows that have no id, totals at the foot, and read counters' summaries."""
    genes = table.genes
    keep = np.fromiter(map(bool, genes), bool, len(genes))
    if not keep.any():
        raise ValueError("no row has a gene id")
    if unnamed := np.sum(~np.isnan(table.values[~keep]).all(axis=1)):
        text = f"dropped {unnamed} rows that have values but no gene id"
        table.notes.append(Note(text, "rows_dropped", rows=unnamed))
    # Sorting a merged table can put a counter's rows anywhere.
    found = _COUNTER_SUMMARIES.intersection(genes)
    summaries = [at for at, gene in enumerate(genes) if gene in found] if found else []
    summaries += [
        at for at in range(max(len(genes) - 6, 1), len(genes)) if TOTAL.fullmatch(genes[at])
    ]
    if summaries:
        keep[summaries] = False
        text = f"dropped the summary rows {examples([genes[row] for row in summaries], 6)}"
        table.notes.append(Note(text, "summary_rows", rows=len(summaries)))
    if keep.all():
        return table
    return replace(table, values=table.values[keep], genes=list(compress(genes, keep)))
