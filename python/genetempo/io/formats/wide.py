"""A table with a row per gene and a column per sample."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import accumulate, takewhile
from typing import TYPE_CHECKING

from genetempo.data.label_fields import is_counter
from genetempo.data.time_spans import Mark, find_spans, plain_time
from genetempo.io import headings
from genetempo.io.cells import read_body
from genetempo.io.grid import is_corner
from genetempo.io.headings import EXACT, describes_samples, is_number, is_plain_time, is_text
from genetempo.io.numbers import is_numeric
from genetempo.io.table import Table, cells_at, genes_by_samples
from genetempo.io.text import NoTableError

if TYPE_CHECKING:
    from genetempo.io.grid import Grid
    from genetempo.io.text import Row

_ROW_NUMBER_HEADINGS = ("", "#", "no", "no.", "index", "row", "x", "unnamed: 0")


def are_measured(cells: list[str]) -> bool:
    """Fractions are no class or replicate, so their heading is a gene, as T and TYPE can be."""
    return not any(map(is_text, cells)) and any(re.search(r"[.,]\d*[1-9]", cell) for cell in cells)


def _is_fact_row(row: Row, has_times: bool) -> bool:
    name, *cells = row.cells
    if headings.TIME.fit(name) and len(name) > 3:
        return not has_times or not are_measured(cells)
    # T, CT and GROUP can be genes. A fact about samples repeats its values, or they are words.
    if describes_samples(name) or is_corner(name):
        is_repeated = 2 * len(set(cells)) <= len(cells) + 1 and not are_measured(cells)
        return is_repeated or any(map(is_text, cells[-1:])) or headings.REPLICATE.fit(name) > 0
    if not name and cells and is_counter([cell for cell in cells if cell] or ["0"]):
        return True
    return len(cells) > 1 and is_text(cells[-1]) and not any(map(is_number, cells))


def _id_column(grid: Grid) -> int | None:
    """The first column that is headed as ids or has no heading; else the first of text."""
    if given := grid.text.options.get("id_column"):
        return headings.position_of(given, grid.header, "id_column")
    first_text = None
    for at, heading in enumerate(grid.header):
        cells = list(filter(None, grid.column(at)))
        is_headed = bool(headings.GENE.fit(heading)) and not headings.GENE_PROPERTY.fit(heading)
        if not cells:
            if is_headed and first_text is None:
                raise ValueError(f"the column {heading!r} holds no gene ids")
            continue
        are_whole = all(map(str.isdigit, cells))
        may_number_rows = are_whole and heading.lower() in _ROW_NUMBER_HEADINGS
        if may_number_rows and any(map(is_text, grid.column(at + 1))):
            continue
        has_words = any(map(is_text, cells))
        if (is_headed or not heading) and (has_words or are_whole) and not is_plain_time(heading):
            return at
        if first_text is None and (
            has_words or (at == 0 and are_whole and not find_spans(heading))
        ):
            first_text = at
            if len(set(cells)) == len(cells) and has_words and at == 0:
                return at
    return first_text


def _spread(cells: list[str]) -> list[str]:
    """A merged cell names all the columns up to the next name."""
    return list(accumulate(cells, lambda last, cell: cell or last, initial=""))[1:]


def _states_unit(cells: list[str]) -> bool:
    return any(span.mark >= Mark.NAMED for cell in set(cells) for span in find_spans(cell))


def _add_header_rows(table: Table, rows: list[tuple[str, list[str]]]) -> None:
    """The rows around the header become facts. One of them may hold the times."""
    for number, (name, cells) in enumerate(rows, 1):
        is_named = describes_samples(name) or (name and not is_corner(name))
        if not is_named and len(set(cells)) > 1 and all(map(is_plain_time, cells)):
            header_is_time = all(map(is_plain_time, table.samples)) and not is_counter(
                table.samples
            )
            if not header_is_time and (_states_unit(cells) or not is_counter(cells)):
                name, is_named = "time", True
        if (
            not is_named
            and len(set(cells)) > 1
            and all(map(str.isdecimal, cells))
            and is_counter(cells)
        ):
            name, is_named = "replicate", True
        table.facts[name if is_named else f"row {number}"] = cells
    has_time_row = any(headings.TIME.fit(name) == EXACT for name in table.facts)
    if has_time_row and len(set(table.samples)) < len(table.samples):
        table.facts["replicate" if is_counter(table.samples) else "header"] = table.samples


def read(grid: Grid) -> Table:
    has_times = _states_unit(grid.header[1:]) or 0 in map(plain_time, grid.header)
    fact_rows = list(takewhile(lambda row: _is_fact_row(row, has_times), grid.rows[:-1]))
    grid = replace(grid, rows=grid.rows[len(fact_rows) :])
    # Merged cells in the header leave columns unnamed that the row below it names.
    width = max([len(grid.header), *(len(row.cells) for row in fact_rows if row.cells[-1])])
    if fact_rows and not all(header := cells_at(grid.header, range(width))):
        grid = replace(grid, header=[header[0], *_spread(header[1:])])
    id_at = _id_column(grid)
    body = read_body(grid, [] if id_at is None else [id_at])

    holds_pvalues = grid.text.options.get("format") == "pvalues"
    samples, annotations = [], []
    for at, heading in enumerate(grid.header):
        if at == id_at or (not heading and (body[at].isna().all() or at < (id_at or 0))):
            continue
        about_gene = headings.GENE_PROPERTY.fit(heading) or headings.GENE.fit(heading) == EXACT
        is_described = about_gene or (headings.STATISTIC.fit(heading) and not holds_pvalues)
        if is_described or not (is_plain_time(heading) or is_numeric(body[at])):
            annotations.append(heading or f"number {at + 1}")
        elif heading:
            samples.append(at)
        else:
            raise ValueError(f"column {at + 1} holds numbers but has no heading")
    if not samples:
        raise NoTableError("the table has no column of numbers")

    table = genes_by_samples(grid, id_at, samples, body)
    table.ignore(annotations, "of annotations or statistics")
    around = [(cells, _spread(cells_at(cells, samples))) for cells in grid.above]
    around = [(cells, own) for cells, own in around if len(set(own)) > 1 and all(own)]
    around += [(row.cells, cells_at(row.cells, samples)) for row in fact_rows]
    corner = [] if id_at is None else [id_at]
    _add_header_rows(table, [("".join(cells_at(cells, corner)), own) for cells, own in around])
    if id_at is not None and headings.TIME.fit(grid.header[id_at]):
        table.unit = headings.unit_in(grid.header[id_at])
    return table
