"""PCL, and the CDT that clustering makes of it: ids, NAME, GWEIGHT, and then the samples."""

from __future__ import annotations

from dataclasses import replace
from itertools import takewhile
from typing import TYPE_CHECKING

from genetempo.io.grid import Grid
from genetempo.io.headings import position_of
from genetempo.io.table import Table, genes_by_samples

if TYPE_CHECKING:
    from genetempo.io.text import Text

_ABOUT_GENES = ("NAME", "GWEIGHT", "GORDER")
_ABOUT_SAMPLES = ("EWEIGHT", "EORDER", "AID")


def matches(text: Text) -> bool:
    has_weights = any(row.cells[0].upper() == "EWEIGHT" for row in text.rows[1:4])
    return has_weights or "GWEIGHT" in map(str.upper, text.rows[0].cells[:5])


def read(text: Text) -> Table:
    grid = Grid.at(text, 0)
    header = [name.upper() for name in grid.header]
    id_at = int(header[0] == "GID")
    # Everything up to the last reserved heading is about the genes, whatever it is called.
    first = 1 + max([id_at, *(at for at, name in enumerate(header) if name in _ABOUT_GENES)])
    if named := text.options.get("id_column"):
        id_at = position_of(named, grid.header, "id_column")
    weights = list(takewhile(lambda row: row.cells[0].upper() in _ABOUT_SAMPLES, grid.rows[:-1]))
    grid = replace(grid, rows=grid.rows[len(weights) :])
    table = genes_by_samples(grid, id_at, range(first, len(header)))
    table.roles = dict.fromkeys(grid.header[:first], "ignored") | table.roles
    return replace(table, format="pcl")
