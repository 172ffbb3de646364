"""Tables as tab-separated text that a spreadsheet shows as it is."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathlib import Path

    import pandas as pd

_FORMULA = re.compile(r"\s*[=+\-@]")
_NEEDS_QUOTES = re.compile(r'[\t\r\n"]')
_CELLS_AT_ONCE = 200_000


def _text(cell: object) -> str:
    """An apostrophe in front keeps a spreadsheet from running a name as a formula."""
    text = f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else str(cell)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def without_apostrophe(cell: str) -> str:
    """Undoes the guard against formulas."""
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell, 1) else cell


def _heading(label: object) -> str:
    return repr(float(label)).removesuffix(".0") if isinstance(label, float) else _text(label)


def _cells(column: pd.Series) -> list[str]:
    spell = repr if column.dtype.kind in "biuf" else _text
    cells = list(map(spell, column.tolist()))
    for row in column.isna().to_numpy().nonzero()[0]:
        cells[row] = ""
    return cells


def write_tsv(frame: pd.DataFrame, path: Path) -> None:
    """A named index becomes the first column."""
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    step = max(1000, _CELLS_AT_ONCE // max(frame.shape[1], 1))
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        file.write("\t".join(map(_heading, frame.columns)) + "\n")
        for start in range(0, len(frame), step):
            columns = [_cells(column) for _, column in frame.iloc[start : start + step].items()]
            file.writelines("\t".join(row) + "\n" for row in zip(*columns, strict=True))
