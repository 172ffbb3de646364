"""Numbers, however they are spelled."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from genetempo.data.copying import in_threads
from genetempo.data.measurements import frozen_columns
from genetempo.io.headings import MISSING, is_number
from genetempo.io.text import DECIMAL_COMMA

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from genetempo._typing import Floats
    from genetempo.io.grid import Grid

_GROUPED_BY = {mark: rf"[-+]?[1-9]\d{{0,2}}(?:\{mark}\d{{3}})+" for mark in ",."}


def _cleaned(column: pd.Series) -> pd.Series:
    cells = (
        column.dropna().astype(str).astype(object).str.strip().str.replace("\N{MINUS SIGN}", "-")
    )
    cells = cells.str.replace(r"(?<=\d)[\s'](?=\d{3}(\D|$))", "", regex=True)
    return cells[~cells.isin(MISSING)]


def is_numeric(column: pd.Series) -> bool:
    """Whether most of what the column holds is numbers, so that the rest is a mistake."""
    if column.dtype.kind in "iuf":
        return True
    cells = _cleaned(column.dropna().iloc[:500]).str.replace(r"[,%]", "", regex=True)
    return bool(2 * pd.to_numeric(cells, errors="coerce").notna().sum() >= len(cells))


def _with_points(cells: pd.Series, grid: Grid) -> pd.Series:
    """Rewrites decimal commas and thousands separators, where they are stated or beyond doubt."""
    stated = grid.text.options.get("decimal")
    commas = cells[cells.str.contains(",")]
    has_decimal_commas = grid.text.decimal == "," or (
        not stated
        and commas.str.fullmatch(rf"{DECIMAL_COMMA.pattern}|{_GROUPED_BY['.']},\d+").any()
    )
    if has_decimal_commas:
        grouped = cells.str.fullmatch(_GROUPED_BY["."] + r"(?:,\d+)?")
        return cells.mask(grouped, cells.str.replace(".", "")).str.replace(",", ".")
    grouped = cells.str.fullmatch(_GROUPED_BY[","] + r"(?:\.\d+)?")
    is_certain = stated or grid.text.separator == "," or cells.str.contains(r"\.|,.*,").any()
    return cells.mask(grouped, cells.str.replace(",", "")) if is_certain else cells


def _refuse_thousands_points(values: Floats, grid: Grid) -> None:
    """Counts such as 12, 870 and 1.150 would silently lose their largest values."""
    if (
        grid.text.options.get("decimal")
        or not grid.text.encoding
        or (values[: len(grid.rows)] < 0).any()
    ):
        return
    cells = [(row.line, cell) for row in grid.rows for cell in row.cells[1:50] if is_number(cell)]
    dotted = [(line, cell) for line, cell in cells if "." in cell]
    are_grouped = all(re.fullmatch(_GROUPED_BY["."], cell) for _, cell in dotted)
    if (
        dotted
        and are_grouped
        and 4 * len(dotted) <= 3 * len(cells)
        and not ((values < 0) | (values >= 1000)).any()
    ):
        fractions = values[values != np.rint(values)]
        if not (fractions < 1).any() and grid.text.decimal == ".":
            line, cell = dotted[0]
            raise ValueError(
                f"line {line}: among whole numbers, {cell!r} could have a thousands "
                'separator; say which mark is the decimal one, with decimal="." or decimal=","'
            )


def numbers(
    body: pd.DataFrame, positions: Sequence[int], grid: Grid, place: Callable[[int, int], str]
) -> Floats:
    """These columns as floats. `place` describes a cell, given its row and place among them."""
    columns = [body[position] for position in positions]
    spelled = {
        at: column.reset_index(drop=True)
        for at, column in enumerate(columns)
        if column.dtype.kind not in "iuf"
    }
    plain = [np.empty(0) if at in spelled else own.to_numpy() for at, own in enumerate(columns)]
    if spelled:
        # All columns are judged together, since one cell can settle what a comma means.
        cells = _cleaned(pd.concat(spelled))
        parsed = pd.to_numeric(_with_points(cells, grid), errors="coerce")
        if parsed.isna().any():
            wrong = cells[parsed.isna()]
            (column, row), cell = wrong.index[0], wrong.iloc[0]
            problem = "is not a number"
            if re.fullmatch(_GROUPED_BY[","], cell):
                problem = (
                    "could have a decimal comma or a thousands separator; say which mark is the "
                    'decimal one, with decimal="." or decimal=","'
                )
            raise ValueError(f"{place(row, column)}: {cell!r} {problem}")
        mended = np.full((len(spelled), len(body)), np.nan)
        owners, rows = (parsed.index.get_level_values(level) for level in (0, 1))
        mended[np.searchsorted(list(spelled), owners), rows] = parsed
        for at, own in zip(spelled, mended, strict=True):
            plain[at] = own
    values = frozen_columns(plain)
    _refuse_thousands_points(values, grid)
    if any(in_threads(lambda own: np.isinf(own).any(), np.array_split(values, 16), values.size)):
        row, column = np.argwhere(np.isinf(values))[0].tolist()
        raise ValueError(f"{place(row, column)}: the value is infinite; leave the cell empty")
    return values
