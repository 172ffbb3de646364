"""Tables with a row per gene, or a row per sample."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import takewhile
from typing import TYPE_CHECKING

import pandas as pd

from genetempo.data.gene_ids import examples
from genetempo.data.time_labels import parse_label
from genetempo.io import headings
from genetempo.io.cells import is_numeric, numbers, read_body, texts
from genetempo.io.headings import (
    describes_samples,
    find_heading,
    is_heading,
    is_number,
    is_plain_time,
    is_text,
    is_time_heading,
)
from genetempo.io.layout import NoTableError
from genetempo.io.table import Table, without_stray_rows

if TYPE_CHECKING:
    from genetempo.io.layout import Layout, Row

_ROW_NUMBER_HEADINGS = ("", "#", "no", "no.", "index", "row")


def _are_measured(cells: list[str]) -> bool:
    """Fractions are no class or replicate, so their heading is a gene, as T and TYPE can be."""
    return not any(map(is_text, cells)) and any(re.search(r"[.,]\d*[1-9]", cell) for cell in cells)


def _is_fact_row(row: Row, has_times: bool) -> bool:
    name, *cells = row.cells
    if name.upper() in ("EWEIGHT", "EORDER"):
        return True
    if describes_samples(name):
        return (is_time_heading(name) and not has_times) or not _are_measured(cells)
    return len(cells) > 1 and is_text(cells[-1]) and not any(map(is_number, cells))


def _id_column(layout: Layout) -> int | None:
    """The first column, unless that is empty, numbers the rows or holds values."""
    for at, heading in enumerate(layout.header):
        cells = list(filter(None, layout.column(at)))
        are_whole = all(map(str.isdigit, cells))
        precedes_ids = any(map(is_text, layout.column(at + 1)))
        if not cells and is_heading(headings.GENE, heading):
            raise ValueError(f"the column {heading!r} holds no gene ids")
        if not cells or (are_whole and precedes_ids and heading.lower() in _ROW_NUMBER_HEADINGS):
            continue
        if any(map(is_text, cells)) or (are_whole and not is_plain_time(heading)):
            return at
        break
    return find_heading(headings.GENE, layout.header)


def genes_in_rows(text: str, layout: Layout) -> Table:
    labels = [label for label in map(parse_label, layout.header) if label]
    has_times = any(label.unit or (label.bare and not label.time) for label in labels)
    fact_rows = list(takewhile(lambda row: _is_fact_row(row, has_times), layout.rows[:-1]))
    layout = replace(layout, rows=layout.rows[len(fact_rows) :])
    header, id_at = layout.header, _id_column(layout)
    body = read_body(text, layout, [] if id_at is None else [id_at])
    genes = [str(row) for row in range(1, len(body) + 1)] if id_at is None else texts(body[id_at])

    kept, ignored = [], []
    for at, heading in enumerate(header):
        if at == id_at or (not heading and (body[at].isna().all() or at < (id_at or 0))):
            continue
        is_annotation = is_heading(headings.GENE_PROPERTY, heading) or (
            not is_plain_time(heading) and not is_numeric(body[at])
        )
        if is_annotation:
            ignored.append(heading or f"number {at + 1}")
        elif heading:
            kept.append(at)
        else:
            raise ValueError(f"column {at + 1} holds numbers but has no heading")
    if not kept:
        raise NoTableError("the table has no column of numbers")

    def place(row: int, column: int) -> str:
        return f"line {body.index[row]} (gene {genes[row]}), column {header[kept[column]]!r}"

    def over_samples(cells: list[str]) -> list[str]:
        return [cells[at] if at < len(cells) else "" for at in kept]

    table = Table(numbers(body[kept], layout, place), genes, over_samples(header))
    for number, row in enumerate(fact_rows, 1):
        name = row.cells[id_at] if id_at is not None else ""
        table.facts[name or f"row {number}"] = over_samples(row.cells)
    below = table.facts.get("row 1", [""])
    if (
        len(set(table.samples)) < len(table.samples)
        and all(map(is_plain_time, below))
        and not any(map(is_number, below))
    ):
        # Two header rows: strains or treatments above, and times below.
        table.samples, table.facts["row 1"] = below, table.samples
    if len(set(over_samples(layout.above)) - {""}) > 1:
        # A merged cell names all the columns up to the next name.
        table.facts["row above"] = texts(
            pd.Series(over_samples(layout.above)).replace("", None).ffill()
        )
    if id_at is not None:
        table.unit = headings.unit_in(header[id_at]) if "time" in header[id_at].lower() else None
    if id_at is None:
        table.notes.append("found no gene ids, and numbered the rows")
    if ignored:
        table.notes.append(f"ignored the annotation columns {examples(ignored, 6)}")
    return without_stray_rows(table)


def has_samples_in_rows(layout: Layout) -> bool:
    (corner, *rest), first = layout.header, list(filter(None, layout.column(0)))
    if any(is_time_heading(heading) or is_heading(headings.CLASS, heading) for heading in rest):
        return not is_heading(headings.GENE, corner) or corner.lower() in ("id", "name")
    if is_time_heading(corner) or is_heading(headings.SAMPLE, corner):
        return all(map(parse_label, first))
    # Under an empty corner, whole numbers down a tall table are gene ids.
    are_ids = all(map(str.isdigit, first)) and len(rest) < len(first)
    return not corner and not are_ids and all(map(is_plain_time, first))


def samples_in_rows(text: str, layout: Layout) -> Table:
    header = layout.header
    time_at = next((at for at, heading in enumerate(header) if is_time_heading(heading)), 0)
    described = [
        at
        for at, heading in enumerate(header)
        if at in (0, time_at)
        or (describes_samples(heading) and not _are_measured(layout.column(at)))
    ]
    body = read_body(text, layout, described)
    others = (at for at, heading in enumerate(header) if heading and at not in described)
    measured = [at for at in others if is_numeric(body[at])]
    if [header[at] for at in measured if is_heading(headings.VALUE, header[at])]:
        raise ValueError("the table has times and values, but no column of gene ids")
    if not measured:
        raise NoTableError("the table has no column of numbers")

    def place(row: int, column: int) -> str:
        return f"line {body.index[row]}, gene {header[measured[column]]}"

    facts = {header[at]: texts(body[at]) for at in sorted(set(range(len(header))) - set(measured))}
    genes = texts(pd.Series(header)[measured])
    return Table(numbers(body[measured], layout, place).T, genes, texts(body[0]), facts)
