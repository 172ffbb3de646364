"""GEO's series matrix: a line per attribute of the samples, and then the table."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from genetempo.io.formats.geo import characteristics, table_between
from genetempo.io.table import Table, genes_by_samples
from genetempo.io.text import split

if TYPE_CHECKING:
    from genetempo.io.text import Text


def matches(text: Text) -> bool:
    return bool(re.match(r'\s*"?!(series|sample)_', text.opening, re.IGNORECASE))


def read(text: Text) -> Table:
    preamble, grid = table_between(text, "series_matrix")
    table = genes_by_samples(grid, 0, range(1, len(grid.header)))
    lines = (
        line for line in preamble.splitlines() if line.lstrip('"').lower().startswith("!sample_")
    )
    attributes = [
        (sample, key[1:].lower(), cell)
        for key, *cells in (split(line, grid.text.separator) for line in lines)
        for sample, cell in zip(table.samples, cells, strict=False)
    ]
    titles = [cell for _, key, cell in attributes if key == "sample_title"]
    return replace(
        table,
        format="series_matrix",
        facts=characteristics(attributes, table.samples),
        titles=titles if len(titles) == len(table.samples) else None,
    )
