"""The output of htseq-count: no header, a column per alignment file, and five summary rows last."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from genetempo.io.grid import Grid
from genetempo.io.headings import is_text
from genetempo.io.table import Table, genes_by_samples

if TYPE_CHECKING:
    from genetempo.io.text import Text


def matches(text: Text) -> bool:
    """With `--with-header` it is an ordinary table."""
    if not re.search(rb"^(__)?alignment_not_unique\t", text.utf8[-5000:], re.MULTILINE):
        return False
    first = text.rows[0].cells
    is_header = not first[0] or first[0].lower() in ("gene", "id", "gene_id", "geneid")
    return not is_header and len(first) == len(text.rows[-1].cells) and first[-1].isdecimal()


def read(text: Text) -> Table:
    width = len(text.rows[0].cells)
    grid = Grid(text, ["id", *(f"column{at + 1}" for at in range(1, width))], text.rows, [])
    # --additional-attr puts columns such as gene_name in front of the counts.
    samples = [at for at in range(1, width) if not any(map(is_text, grid.column(at)))]
    return replace(genes_by_samples(grid, 0, samples), format="htseq", scale="counts")
