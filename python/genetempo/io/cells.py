"""Reads the body of a table, and its numbers however they are spelled."""

from __future__ import annotations

import io
import re
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from genetempo.io.headings import MISSING, is_number
from genetempo.kernels.settings import thread_count

if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterator

    from genetempo._typing import Floats
    from genetempo.io.layout import Layout

_DECIMAL_COMMA = re.compile(r"[-+]?(\d*,(\d{1,2}|\d{4,})|(0|\d{4,}),\d+)|[-+]?\d+,\d+[eE][-+]?\d+")
_COMMENT = re.compile(r"#(?!N/A)(\s|\D*$)|```")
_PIECE_BYTES, _MOST_THREADS = 12_000_000, 4
_GROUPED_BY = {mark: rf"[-+]?[1-9]\d{{0,2}}(?:\{mark}\d{{3}})+" for mark in ",."}


def _decimal_mark(layout: Layout) -> str:
    cells = (cell for row in layout.rows for cell in row.cells[1:] if "," in cell)
    return "," if layout.separator != "," and any(map(_DECIMAL_COMMA.fullmatch, cells)) else "."


def _pieces(data: bytes, size: int) -> Iterator[tuple[int, int]]:
    """Stretches of whole rows. A line break inside quotes does not end one."""
    start = end = 0
    while end < len(data):
        end = data.find(b"\n", end + size) + 1 or len(data)
        if end == len(data) or b'"' not in data or data.count(b'"', start, end) % 2 == 0:
            yield start, end
            start = end


def _parse(data: bytes, layout: Layout, text_columns: Collection[int]) -> pd.DataFrame:
    width, decimal = (
        max(len(layout.header), *(len(r.cells) for r in layout.rows)),
        _decimal_mark(layout),
    )
    # An id such as NA or NAN is a gene's name. Rarer spellings of missing are found later.
    missing: dict[Any, list[str]] = {
        at: [""] if at in text_columns else ["", "NA", "NaN", "nan", "null"] for at in range(width)
    }
    is_padded = f"{layout.separator} ".encode() in data[:100_000] or layout.separator == " "

    def parse_piece(span: tuple[int, int]) -> pd.DataFrame:
        # A first row of the right width keeps pandas from taking extra cells for an index.
        padded = b"".join(
            [layout.separator.join("0" * width).encode(), b"\n", memoryview(data)[slice(*span)]]
        )
        try:
            return pd.read_csv(
                io.BytesIO(padded),
                sep=layout.separator,
                header=None,
                dtype=dict.fromkeys(text_columns, object),
                decimal=decimal,
                keep_default_na=False,
                na_values=missing,
                skip_blank_lines=False,
                skipinitialspace=is_padded,
                low_memory=False,
            ).iloc[1:]
        except pd.errors.ParserError as error:
            if too_long := re.search(r"fields in line (\d+)", str(error)):
                line = layout.rows[0].line + data.count(b"\n", 0, span[0]) + int(too_long[1]) - 2
                raise ValueError(f"line {line} has more cells than the header") from error
            raise ValueError(f"a quotation mark is never closed ({error})") from error

    threads = min(thread_count(), _MOST_THREADS)
    first, *rest = _pieces(data, max(_PIECE_BYTES, len(data) // threads))
    if not rest:
        return parse_piece(first)
    with ThreadPoolExecutor(threads) as pool:
        return pd.concat(pool.map(parse_piece, [first, *rest]))


def read_body(text: str, layout: Layout, text_columns: Collection[int]) -> pd.DataFrame:
    """The cells under the header by line number and position, without the empty rows."""
    data = text[layout.rows[0].start :].encode()
    body = _parse(data, layout, text_columns)
    body.index = pd.RangeIndex(layout.rows[0].line, layout.rows[0].line + len(body))
    if b'"' in data and len(body) < data.count(b"\n"):
        _refuse_swallowed_rows(body, layout)
    body = body[body.notna().any(axis=1)] if body[0].isna().any() else body
    if body[0].dtype.kind not in "iuf":
        corner = layout.header[0] or None
        is_other = [
            cell == corner or (cell[0] in "#`" and bool(_COMMENT.match(cell)))
            for cell in map(str, body[0].tolist())
        ]
        body = body[np.logical_not(is_other)] if any(is_other) else body
    extra = body.iloc[:, len(layout.header) :].notna().any(axis=1)
    if extra.any():
        raise ValueError(f"line {extra.idxmax()} has more cells than the header")
    return body.iloc[:, : len(layout.header)]


def _refuse_swallowed_rows(body: pd.DataFrame, layout: Layout) -> None:
    for _, column in body.select_dtypes(exclude="number").items():
        cells = column.dropna().astype(str)
        many = cells.str.count(re.escape(layout.separator)) >= len(layout.header) - 1
        if (swallowed := many & cells.str.contains("\n")).any():
            raise ValueError(f"a quotation mark in line {swallowed.idxmax()} is not closed there")


def texts(column: pd.Series) -> list[str]:
    """Trimmed text, without the apostrophe that keeps a spreadsheet from seeing a formula."""
    cells = (str(cell).strip() for cell in column.to_numpy(object, na_value="").tolist())
    return [cell[1:] if cell[:2] in ("'=", "'+", "'-", "'@") else cell for cell in cells]


def _cleaned(column: pd.Series) -> pd.Series:
    cells = column.dropna().astype(str).str.strip().str.replace("\N{MINUS SIGN}", "-")
    cells = cells.str.replace(r"(?<=\d)[\s'](?=\d{3}(\D|$))", "", regex=True)
    return cells[~cells.isin(MISSING)]


def is_numeric(column: pd.Series) -> bool:
    """Whether most of what the column holds is numbers, so that the rest is a mistake."""
    if column.dtype.kind in "iuf":
        return True
    cells = _cleaned(column.dropna().iloc[:500]).str.replace(r"[,%]", "", regex=True)
    return bool(2 * pd.to_numeric(cells, errors="coerce").notna().sum() >= len(cells))


def _with_points(cells: pd.Series, layout: Layout) -> pd.Series:
    """Rewrites decimal commas and thousands separators, where they are beyond doubt."""
    commas = cells[cells.str.contains(",")]
    if commas.empty:
        return cells
    if (
        _decimal_mark(layout) == ","
        or commas.str.fullmatch(_DECIMAL_COMMA.pattern).any()
        or commas.str.fullmatch(_GROUPED_BY["."] + r",\d+").any()
    ):
        grouped = cells.str.fullmatch(_GROUPED_BY["."] + r"(?:,\d+)?")
        return cells.mask(grouped, cells.str.replace(".", "")).str.replace(",", ".")
    grouped = cells.str.fullmatch(_GROUPED_BY[","] + r"(?:\.\d+)?")
    certain = layout.separator == "," or cells.str.contains(r"\.|,.*,").any()
    return cells.mask(grouped, cells.str.replace(",", "")) if certain else cells


def _refuse_thousands_points(values: Floats, layout: Layout) -> None:
    """Counts such as 12, 870 and 1.150 would silently lose their largest values."""
    if (values[: len(layout.rows)] < 0).any():
        return
    cells = [(row.line, cell) for row in layout.rows for cell in row.cells[1:50] if is_number(cell)]
    dotted = [(line, cell) for line, cell in cells if "." in cell]
    are_grouped = all(re.fullmatch(_GROUPED_BY["."], cell) for _, cell in dotted)
    if (
        dotted
        and are_grouped
        and 4 * len(dotted) <= 3 * len(cells)
        and not ((values < 0) | (values >= 1000)).any()
    ):
        fractions = values[values != np.rint(values)]
        if not (fractions < 1).any() and _decimal_mark(layout) == ".":
            line, cell = dotted[0]
            raise ValueError(
                f"line {line}: among whole numbers, {cell!r} could have a thousands "
                "separator; write it without, or with more decimals"
            )


def numbers(columns: pd.DataFrame, layout: Layout, place: Callable[[int, int], str]) -> Floats:
    """The columns as floats. `place` describes a cell, given its row and column position."""
    spelled = [at for at, dtype in enumerate(columns.dtypes) if dtype.kind not in "iuf"]
    if spelled:
        # All columns are judged together, since one cell can settle what a comma means.
        cells = _cleaned(
            pd.concat({at: columns.iloc[:, at].reset_index(drop=True) for at in spelled})
        )
        parsed = pd.to_numeric(_with_points(cells, layout), errors="coerce")
        if parsed.isna().any():
            wrong = cells[parsed.isna()]
            (column, row), cell = wrong.index[0], wrong.iloc[0]
            problem = "is not a number"
            if re.fullmatch(_GROUPED_BY[","], cell):
                problem = "could have a decimal comma or a thousands separator; write it without"
            raise ValueError(f"{place(row, column)}: {cell!r} {problem}")
        values = np.full(columns.shape, np.nan)
        plain = np.setdiff1d(range(columns.shape[1]), spelled)
        values[:, plain] = columns.iloc[:, plain].to_numpy(np.float64)
        values[parsed.index.get_level_values(1), parsed.index.get_level_values(0)] = parsed
    else:
        values = columns.to_numpy(np.float64)
    _refuse_thousands_points(values, layout)
    if np.isinf(values).any():
        row, column = np.argwhere(np.isinf(values))[0]
        raise ValueError(f"{place(row, column)}: the value is infinite; leave the cell empty")
    return values
