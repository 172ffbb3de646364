"""A table with a row per sample and a column per gene."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING

from genetempo.data.time_spans import find_spans
from genetempo.io import headings
from genetempo.io.cells import read_body, texts
from genetempo.io.formats.wide import are_measured
from genetempo.io.headings import EXACT, describes_samples, is_plain_time
from genetempo.io.numbers import is_numeric, numbers
from genetempo.io.table import Table
from genetempo.io.text import NoTableError
from genetempo.results.tsv import without_apostrophe

if TYPE_CHECKING:
    import pandas as pd

    from genetempo.io.grid import Grid


def matches(grid: Grid) -> bool:
    corner, *rest = grid.header
    firsts = list(filter(None, grid.column(0)))
    if any(headings.TIME.fit(name) == EXACT or headings.CLASS.fit(name) for name in rest):
        return headings.GENE.fit(corner) != EXACT
    if headings.TIME.fit(corner) or headings.SAMPLE.fit(corner):
        return all(map(find_spans, firsts)) or not any(map(find_spans, rest))
    # Under an empty corner, whole numbers down a tall table are gene ids.
    are_ids = all(map(str.isdigit, firsts)) and len(rest) < len(firsts)
    return not corner and all(grid.column(0)) and not are_ids and all(map(is_plain_time, firsts))


def _crosses(cells: list[str], times: list[str]) -> bool:
    """Whether several values each have every time, as no gene's values do."""
    times_of = defaultdict(set)
    for cell, time in zip(cells, times, strict=True):
        times_of[cell].add(time)
    return len(times_of) > 1 < len(set(times)) and all(
        own == set(times) for own in times_of.values()
    )


def _measured(grid: Grid, body: pd.DataFrame, described: list[int], time_at: int) -> list[int]:
    others = [at for at, name in enumerate(grid.header) if name and at not in described]
    kinds = body.dtypes.tolist()
    measured = [at for at in others if kinds[at].kind in "iuf" or is_numeric(body[at])]
    # A numeric condition under any heading stands in front of the genes.
    while len(measured) > 1 and _crosses(texts(body[measured[0]]), texts(body[time_at])):
        del measured[0]
    return measured


def _is_word(heading: str) -> bool:
    """A dose may be a fraction, but fractions under T, TYPE or class are a gene's."""
    return bool(headings.CONDITION.fit(heading)) and not heading.isupper()


def read(grid: Grid) -> Table:
    header = grid.header
    options = grid.text.options
    named = [options.get("time_column") or [], options.get("group_by") or []]
    wanted = {name for names in named for name in ([names] if isinstance(names, str) else names)}
    time_at = next(iter(headings.TIME.best(header)), 0)
    id_at = (
        headings.position_of(name, header, "id_column") if (name := options.get("id_column")) else 0
    )
    described = [
        at
        for at, heading in enumerate(header)
        if at in (0, id_at, time_at)
        or heading in wanted
        or (describes_samples(heading) and (_is_word(heading) or not are_measured(grid.column(at))))
    ]
    body = read_body(grid, described)
    measured = _measured(grid, body, described, time_at)
    if any(headings.VALUE.fit(header[at]) for at in measured[:30]):
        raise ValueError("the table has times and values, but no column of gene ids")
    if not measured:
        raise NoTableError("the table has no column of numbers")

    def place(row: int, column: int) -> str:
        return f"line {body.index[row]}, gene {header[measured[column]]}"

    about = sorted(set(range(len(header))) - set(measured))
    return Table(
        numbers(body, measured, grid, place).T,
        [without_apostrophe(header[at]) for at in measured],
        texts(body[id_at]),
        "by_sample",
        facts={header[at]: texts(body[at]) for at in about if header[at]},
        text=grid.text,
    )
