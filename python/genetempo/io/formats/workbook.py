"""A workbook's visible sheets, as tab-separated text."""

from __future__ import annotations

import csv
import io
import re
import zipfile
from datetime import datetime, time, timedelta
from typing import TYPE_CHECKING, Any

from genetempo.data.files import check_size
from genetempo.data.label_spellings import as_label

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]+)(\d+)"')
_ALWAYS_SMALL_CELLS = 100_000


def _cell(value: Any) -> object:
    if isinstance(value, time):
        value = datetime.combine(datetime.min, value) - datetime.min
    if isinstance(value, timedelta):
        return as_label(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _as_text(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    blank = 0
    for row in rows:
        cells = list(map(_cell, row))
        while cells and (cells[-1] is None or not str(cells[-1]).strip()):
            cells.pop()
        if cells:
            # Empty rows keep the line numbers right, and those at the end are left out.
            text.write("\n" * blank)
            writer.writerow(cells)
        blank = 0 if cells else blank + 1
    return text.getvalue()


def _is_mostly_empty(raw: bytes) -> bool:
    """Whether an xlsx sheet may span far more cells than it has, as after a stray keystroke."""
    if not zipfile.is_zipfile(io.BytesIO(raw)):
        return False
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        check_size(sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", member.filename):
                with archive.open(member) as sheet:
                    corner = _DIMENSION.search(sheet.read(4096))
                if corner is None:
                    continue
                columns = sum((letter - 64) * 26**at for at, letter in enumerate(corner[1][::-1]))
                if columns * int(corner[2]) > max(member.file_size, _ALWAYS_SMALL_CELLS):
                    return True
    return False


def _streamed(raw: bytes) -> Iterator[tuple[str, str | None]]:
    import openpyxl

    for sheet in openpyxl.load_workbook(io.BytesIO(raw), read_only=True, data_only=True):
        sheet.reset_dimensions()
        is_visible = sheet.sheet_state == "visible"
        yield sheet.title, _as_text(sheet.iter_rows(values_only=True)) if is_visible else None


def _loaded(raw: bytes) -> Iterator[tuple[str, str | None]]:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
    for sheet in book.sheets_metadata:
        if sheet.visible == SheetVisibleEnum.Visible:
            cells = book.get_sheet_by_name(sheet.name, load_merged_cells=False)
            yield sheet.name, _as_text(cells.to_python(skip_empty_area=False))
        else:
            yield sheet.name, None


def sheets(raw: bytes) -> dict[str, str | None]:
    """Each sheet's text by name; None for a hidden one."""
    from python_calamine import CalamineError

    try:
        # calamine is ten times as fast as openpyxl, but holds every cell of a sheet's rectangle.
        return dict(_streamed(raw) if _is_mostly_empty(raw) else _loaded(raw))
    except (CalamineError, zipfile.BadZipFile, KeyError, SyntaxError) as error:
        raise ValueError(f"not a readable workbook ({error})") from error
