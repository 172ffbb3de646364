"""Reads a file of any supported format into tables."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from genetempo.data.files import naming, read_text, stem, suffix
from genetempo.io import geo
from genetempo.io.cells import read_body, texts
from genetempo.io.headings import is_plain_time
from genetempo.io.layout import NoTableError, find_layout
from genetempo.io.long import long_columns, one_value_a_row
from genetempo.io.table import Table
from genetempo.io.wide import genes_in_rows, has_samples_in_rows, samples_in_rows
from genetempo.kernels.arguments import as_floats

if TYPE_CHECKING:
    from genetempo._typing import Source

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


def _parse(text: str) -> Table:
    if geo.is_geo(text):
        preamble, body = geo.split_geo(text)
        table = genes_in_rows(body, find_layout(body, preamble.count("\n") + 1))
        table.facts = geo.sample_facts(preamble, table.samples)
        return table
    layout = find_layout(text)
    if sum(map(is_plain_time, layout.header[1:100])) < 2:
        if columns := long_columns(layout):
            return one_value_a_row(text, layout, *columns)
        if has_samples_in_rows(layout):
            return samples_in_rows(text, layout)
    return genes_in_rows(text, layout)


def sheet_texts(path: Source) -> dict[str, str]:
    """Each sheet of a workbook as tab-separated text; any other file as its own text."""
    if suffix(path) not in _WORKBOOKS:
        return {stem(path): read_text(path)}
    from python_calamine import CalamineError

    try:
        sheets = pd.read_excel(
            Path(path), None, header=None, dtype=object, keep_default_na=False, engine="calamine"
        )
    except CalamineError as error:
        raise ValueError(f"not a readable workbook ({error})") from error
    return {
        name: cells.to_csv(sep="\t", header=False, index=False) for name, cells in sheets.items()
    }


def _read_anndata(path: Source) -> Table:
    try:
        import anndata
    except ImportError:
        raise ValueError("reading h5ad needs the anndata package: pip install anndata") from None
    data = anndata.read_h5ad(path)
    facts = {str(name): column.astype(str).tolist() for name, column in data.obs.items()}
    values = as_floats(data.to_df(), "X").T
    return Table(values, list(data.var_names), list(data.obs_names), facts, data.uns.get("unit"))


def read_tables(path: Source) -> dict[str, Table]:
    """The file's table under the file's name, or a workbook's tables under their sheets' names."""
    if suffix(path) == ".h5ad":
        return {stem(path): _read_anndata(path)}
    sheets = sheet_texts(path)
    if len(sheets) == 1:
        return {stem(path): _parse(*sheets.values())}
    tables, skipped = {}, []
    for name, text in sheets.items():
        with naming(f"sheet {name!r}"):
            try:
                tables[name] = _parse(text)
            except NoTableError:
                skipped += [name] * bool(text.strip())
    if not tables:
        raise ValueError("no sheet holds a table of numbers")
    first = next(iter(tables.values()))
    first.notes += [f"skipped sheet {name!r}, which holds no table of numbers" for name in skipped]
    return tables if len(tables) > 1 else {stem(path): first}


def read_sheet(source: Source | pd.DataFrame) -> pd.DataFrame:
    """A small table of text about samples, such as a sample sheet or a label file."""
    if isinstance(source, pd.DataFrame):
        sheet = source if isinstance(source.index, pd.RangeIndex) else source.reset_index()
        return sheet.rename(columns=str).astype("string").fillna("").astype(str)
    with naming(source):
        text = next(iter(sheet_texts(source).values()))
        layout = find_layout(text)
        body = read_body(text, layout, range(len(layout.header)))
    return pd.DataFrame({name: texts(body[at]) for at, name in enumerate(layout.header)})
