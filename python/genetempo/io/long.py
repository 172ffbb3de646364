"""Long (tidy) tables, with a row per measurement."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from genetempo.data.gene_ids import examples
from genetempo.io import headings
from genetempo.io.cells import is_numeric, numbers, read_body, texts
from genetempo.io.headings import (
    describes_samples,
    find_heading,
    is_heading,
    is_text,
    is_time_heading,
)
from genetempo.io.table import Table, without_stray_rows

if TYPE_CHECKING:
    from genetempo.io.layout import Layout

_MOST_COLUMNS = 30
# Filling a table that is emptier than this would take memory out of all proportion to the file.
_MOST_CELLS_PER_ROW = 100


def long_columns(layout: Layout) -> tuple[int, int] | None:
    """The positions of the gene and value columns, if the table is long."""
    header = layout.header
    names_sample = any(is_time_heading(h) or is_heading(headings.SAMPLE, h) for h in header)
    if len(header) > _MOST_COLUMNS or not names_sample:
        return None
    others = [at for at, name in enumerate(header) if name and not describes_samples(name)]
    values = [at for at in others if is_heading(headings.VALUE, header[at])]
    others = [at for at in others if at not in values]
    # Headings such as gene1 and gene2 are genes, in a table with a row per sample.
    genes = [
        at
        for at in others
        if is_heading(headings.GENE, header[at]) and not header[at][-1].isdigit()
    ]
    numeric = [at for at in others if at not in genes and not any(map(is_text, layout.column(at)))]
    if values and not genes:
        genes = [at for at in others if at not in numeric]
    if genes and (values or len(numeric) == 1):
        return genes[0], (values or numeric)[0]
    if genes and numeric and header[genes[0]].lower() not in ("id", "name"):
        shown = examples([header[at] for at in numeric])
        raise ValueError(f"the table has a row per gene and time; name one of {shown} 'value'")
    return None


def _sample_columns(body: pd.DataFrame, layout: Layout, gene_at: int, value_at: int) -> list[int]:
    """In a long table, the columns that say which sample a row is from, and not which gene."""

    def tells_sample(at: int) -> bool:
        if describes_samples(layout.header[at]):
            return True
        varies_within_gene = (body.groupby(gene_at)[at].nunique() > 1).any()
        return bool(varies_within_gene) and not is_numeric(body[at])

    return [
        at for at in range(len(layout.header)) if at not in (gene_at, value_at) and tells_sample(at)
    ]


def one_value_a_row(text: str, layout: Layout, gene_at: int, value_at: int) -> Table:
    header = layout.header
    body = read_body(text, layout, [at for at in range(len(header)) if at != value_at])
    ids = pd.Series(texts(body[gene_at]), body.index, dtype=str)
    is_total = ids.str.fullmatch(headings.SUMMARY_ROW.pattern, case=False)
    is_blank = (ids == "") & body[value_at].isna()
    body = body[~(is_blank | (is_total & (body.index == body.index.max())))]
    if body.empty or (ids == "").all():
        raise ValueError(f"the column {header[gene_at]!r} holds no gene ids")
    rows, genes = pd.factorize(pd.Series(texts(body[gene_at])))

    def place(row: int, _: int) -> str:
        return f"line {body.index[row]} (gene {genes[rows[row]]})"

    values = numbers(body[[value_at]], layout, place)
    facts = pd.DataFrame(
        {header[at]: texts(body[at]) for at in _sample_columns(body, layout, gene_at, value_at)}
    )
    # A gene measured twice under the same facts is an unlabelled replicate.
    keys = facts.groupby(list(facts), sort=False).ngroup()
    repeats = keys.groupby([keys, rows]).cumcount()
    columns, _ = pd.factorize(keys + repeats * (keys.max() + 1))
    facts = facts.groupby(columns).first()
    if len(genes) * len(facts) > _MOST_CELLS_PER_ROW * len(body):
        raise ValueError("the genes share too few times to form a table; check the time column")
    table = np.full((len(genes), len(facts)), np.nan)
    table[rows, columns] = values[:, 0]
    named = find_heading(headings.SAMPLE, list(facts.columns))
    samples = facts.iloc[:, named or 0].tolist()
    return without_stray_rows(
        Table(table, list(genes), samples, {name: facts[name].tolist() for name in facts.columns})
    )
