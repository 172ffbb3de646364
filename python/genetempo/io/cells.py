"""Reads the cells under a header."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from genetempo.data.copying import in_threads
from genetempo.io.headings import MISSING
from genetempo.io.text import COMMENT
from genetempo.kernels.settings import thread_count
from genetempo.results.tsv import without_apostrophe

if TYPE_CHECKING:
    from collections.abc import Collection

    from genetempo.io.grid import Grid

_BLOCK_BYTES = 1 << 22

# A mark starts a comment or a code fence, unless it is part of an id with values.
_MARKED_ID = re.compile(r"#[^\s#,;|]+[\t,;|][-+.]?\d")


def _parse(
    data: bytes | memoryview, grid: Grid, width: int, text_columns: Collection[int]
) -> tuple[pa.Table, list[csv.InvalidRow]]:
    """The rows that have `width` cells, and the others."""
    others: list[csv.InvalidRow] = []

    def set_aside(row: csv.InvalidRow) -> str:
        others.append(row)
        return "skip"

    table = csv.read_csv(
        pa.py_buffer(data),
        csv.ReadOptions(
            column_names=list(map(str, range(width))),
            block_size=max(_BLOCK_BYTES, 2000 * width),
            use_threads=len(data) > _BLOCK_BYTES and thread_count() > 1,
        ),
        csv.ParseOptions(
            delimiter=grid.text.separator,
            newlines_in_values=grid.text.has_quotes,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        # An id such as NA or NAN is a gene's name, so only numbers can be missing.
        csv.ConvertOptions(
            column_types={str(at): pa.string() for at in text_columns},
            null_values=list(MISSING),
            true_values=[],
            false_values=[],
            decimal_point=grid.text.decimal,
        ),
    )
    return table, others


def _evened(data: bytes, grid: Grid, width: int, uneven: list[csv.InvalidRow]) -> bytes:
    """The text with short rows filled up, and comments, footnotes and spare separators dropped."""
    separator = grid.text.separator
    lines = data.splitlines()

    def line_of(text: str) -> int:
        first = text.splitlines()[0].encode()
        return grid.rows[0].line + (lines.index(first) if first in lines else 0)

    mended = {}
    for _, count, _, text in uneven:
        if "\n" in text or "\r" in text or (text.lstrip().startswith('"') and text.count('"') == 1):
            raise ValueError(f"a quotation mark in line {line_of(text)} is not closed there")
        spare = len(text) - len(text.rstrip(f"{separator} "))
        is_gene = count < width and _MARKED_ID.match(text)
        is_marked = text.startswith(("#", "```")) and not is_gene
        if is_marked or not text.strip() or (count == 1 and " " in text.strip()):
            even = ""
        elif count > width:
            if text[len(text) - spare :].count(separator) < count - width:
                raise ValueError(f"line {line_of(text)} has more cells than the header")
            even = text.rsplit(separator, count - width)[0]
        elif separator == " " or (len(uneven) == 1 and data.endswith(text.encode())):
            cause = (
                "it is unclear which are missing" if separator == " " else "the file is cut short"
            )
            raise ValueError(f"line {line_of(text)} has fewer cells than the header: {cause}")
        else:
            even = text + separator * (width - count)
        mended[text.encode()] = even.encode()
    return b"\n".join(mended.get(line, line) for line in lines) + b"\n"


def _read(grid: Grid, text_columns: Collection[int]) -> pa.Table:
    text = grid.text
    data: bytes | memoryview = memoryview(text.utf8)[grid.rows[0].start :]
    if text.separator == " ":
        data = re.sub(rb'("[^"\n]*")|(?m:^) +| +(?=[ \r\n]|$)', rb"\1", bytes(data))
    elif (padded := f'{text.separator} "'.encode()) in bytes(data[:100_000]):
        data = bytes(data).replace(padded, padded.replace(b" ", b""))
    widths = [len(row.cells) for row in grid.rows]
    width = max(len(grid.header), max(widths, key=widths.count))
    try:
        table, uneven = _parse(data, grid, width, text_columns)
        if uneven:
            table, uneven = _parse(
                _evened(bytes(data), grid, width, uneven), grid, width, text_columns
            )
    except pa.ArrowInvalid as error:
        raise ValueError(f"not a table of text; a quotation mark may be open ({error})") from error
    if uneven:
        raise ValueError(f"the row {uneven[0].text[:40]!r} does not have the header's cells")
    return table


def _as_series(column: pa.ChunkedArray) -> object:
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        return column.to_numpy()
    if pa.types.is_null(column.type):
        return np.full(len(column), np.nan)
    cells = column.cast(pa.string()).to_numpy(zero_copy_only=False)
    cells[cells == ""] = None
    return pd.Series(cells, dtype=object)


def read_body(grid: Grid, text_columns: Collection[int]) -> pd.DataFrame:
    """The cells under the header by line number and position, without the empty rows.

    `attrs["commented"]` counts the rows with values that were dropped as comments, if any.
    """
    table = _read(grid, text_columns)
    columns = in_threads(_as_series, table.columns, table.num_rows * table.num_columns)
    body = pd.DataFrame(dict(enumerate(columns)), copy=False)
    body.index = pd.RangeIndex(grid.rows[0].line, grid.rows[0].line + len(body))
    if grid.text.has_quotes:
        _refuse_swallowed_rows(body, grid)
    if body[0].isna().any():
        body = body[body.notna().any(axis=1)]
    commented = 0
    if body[0].dtype == object:
        firsts = body[0].to_numpy(object, na_value="")
        is_other = (firsts == grid.header[0]) & bool(grid.header[0])
        for line, row in body[is_other].iterrows():
            if not all(map(_is_same, row, grid.header, strict=False)):
                raise ValueError(f"line {line} starts like the header, but has other headings")
        if (is_marked := np.isin(firsts.astype("U1"), ["#", "`"])).any():
            # A marked row with values is a gene, such as Excel's #NAME?, and no comment.
            marked = body[is_marked]
            is_empty = marked.iloc[:, 1:].isna().all(axis=1)
            is_comment = marked[0].str.match(COMMENT.pattern).astype(bool)
            is_other[is_marked] |= (is_empty | is_comment).to_numpy(bool)
            commented = int((is_comment & ~is_empty).sum())
        body = body[~is_other] if is_other.any() else body
    extra = body.iloc[:, len(grid.header) :].notna().any(axis=1)
    if extra.any():
        raise ValueError(f"line {extra.idxmax()} has more cells than the header")
    if commented:
        body.attrs["commented"] = commented
    return body


def _is_same(cell: float | str | None, heading: str) -> bool:
    """A heading that is a number has been read as one."""
    if isinstance(cell, str):
        return cell.strip() == heading
    if pd.isna(cell):
        return heading in MISSING
    return bool(pd.to_numeric(heading.replace(",", "."), errors="coerce") == cell)


def _refuse_swallowed_rows(body: pd.DataFrame, grid: Grid) -> None:
    for _, column in body.select_dtypes(exclude="number").items():
        for line, cell in column.dropna().items():
            if "\n" in cell and cell.count(grid.text.separator) >= len(grid.header) - 1:
                raise ValueError(f"a quotation mark in line {line} is not closed there")


def texts(column: pd.Series) -> list[str]:
    """Trimmed text, without the apostrophe that keeps a spreadsheet from seeing a formula."""
    if column.dtype.kind == "f":
        return ["" if np.isnan(cell) else f"{cell:.15g}" for cell in column.tolist()]
    cells = map(str.strip, map(str, column.to_numpy(object, na_value="").tolist()))
    return [without_apostrophe(cell) if "'" in cell else cell for cell in cells]
