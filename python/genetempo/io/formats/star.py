"""STAR's ReadsPerGene.out.tab: four summary rows first, and one sample counted in three ways."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from genetempo.io.grid import Grid
from genetempo.io.headings import position_of
from genetempo.io.table import Table, genes_by_samples
from genetempo.results.notes import Note

if TYPE_CHECKING:
    from genetempo.io.text import Text

_STRANDS = ["unstranded", "forward", "reverse"]
_SUMMARY_ROWS = 4
# A stranded library has nearly all reads on one strand, and an unstranded one half on each.
_STRANDED, _UNSTRANDED = 0.8, 0.6


def matches(text: Text) -> bool:
    return text.opening.startswith("N_unmapped") and len(text.rows[0].cells) == 1 + len(_STRANDS)


def _strand(counts: Table) -> int:
    _, forward, reverse = np.nansum(counts.values[_SUMMARY_ROWS:], axis=0)
    share = max(forward, reverse) / max(forward + reverse, 1)
    if _UNSTRANDED < share < _STRANDED:
        raise ValueError(
            f"{share:.0%} of the reads are on one strand, so the library could be stranded or not; "
            f"choose {', '.join(_STRANDS)} with value_column="
        )
    return 0 if share <= _UNSTRANDED else 1 + int(reverse > forward)


def read(text: Text) -> Table:
    counts = genes_by_samples(Grid(text, ["id", *_STRANDS], text.rows, []), 0, [1, 2, 3])
    named = text.options.get("value_column")
    column = position_of(named, _STRANDS, "value_column") if named else _strand(counts)
    table = counts.of_samples([column])
    table.notes.append(
        Note(f"took STAR's {_STRANDS[column]} counts", "strand", strand=_STRANDS[column])
    )
    return replace(table, format="star", scale="counts")
