"""The output of featureCounts: six columns about each gene, any extra ones, and the counts."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from genetempo.io.grid import Grid
from genetempo.io.headings import is_text, position_of
from genetempo.io.table import Table, genes_by_samples

if TYPE_CHECKING:
    from genetempo.io.text import Text

_COLUMNS = ["geneid", "chr", "start", "end", "strand", "length"]


def _header_position(text: Text) -> int | None:
    starts = ([cell.lower() for cell in row.cells[:6]] for row in text.rows[:5])
    return next((at for at, start in enumerate(starts) if start == _COLUMNS), None)


def matches(text: Text) -> bool:
    # Its lists of exons have more semicolons than the table has tabs.
    return (
        _header_position(replace(text, options={"sep": "\t"}) if "\t" in text.opening else text)
        is not None
    )


def read(text: Text) -> Table:
    if "\t" in text.opening:
        text = replace(text, options={**text.options, "sep": "\t"})
    if (position := _header_position(text)) is None:
        raise ValueError(
            "featureCounts starts its table with Geneid, Chr, Start, End, Strand, Length"
        )
    grid = Grid.at(text, position)
    first = len(_COLUMNS)
    # --extraAttributes adds columns such as gene_name after Length.
    while first < len(grid.header) and any(map(is_text, grid.column(first))):
        first += 1
    named = text.options.get("id_column")
    id_at = position_of(named, grid.header, "id_column") if named else 0
    table = genes_by_samples(grid, id_at, range(first, len(grid.header)))
    table.roles = dict.fromkeys(grid.header[:first], "ignored") | table.roles
    return replace(table, format="featurecounts", scale="counts")
