"""A long (tidy) table, with a row per measurement."""

from __future__ import annotations

from itertools import compress
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from genetempo.data.gene_ids import examples
from genetempo.io import headings
from genetempo.io.cells import read_body, texts
from genetempo.io.headings import EXACT, describes_samples, is_text, position_of
from genetempo.io.numbers import numbers
from genetempo.io.table import TOTAL, Table, cells_at

if TYPE_CHECKING:
    from genetempo._typing import Indices
    from genetempo.io.grid import Grid

_MOST_COLUMNS = 40
# Filling a table that is emptier than this would take memory out of all proportion to the file.
_MOST_CELLS_PER_ROW = 100


def _numeric(grid: Grid) -> list[int]:
    """The columns that could be the values."""
    roles = (headings.STATISTIC, headings.GENE_PROPERTY, headings.GENE)
    return [
        at
        for at, name in enumerate(grid.header)
        if name
        and not describes_samples(name)
        and (headings.VALUE.fit(name) or not any(map(is_text, grid.column(at))))
        and not any(role.fit(name) == EXACT for role in roles)
    ]


def _id_candidates(grid: Grid) -> list[int]:
    header = grid.header
    if given := grid.text.options.get("id_column"):
        return [position_of(given, header, "id_column")]
    free = [at for at, name in enumerate(header) if name and not describes_samples(name)]
    free = [at for at in free if not headings.VALUE.fit(header[at])]
    # Headings such as gene1 and gene2 are genes, in a table with a row per sample.
    headed = [free[at] for at in headings.GENE.best([header[at] for at in free])]
    return headed or [at for at in free if any(map(is_text, grid.column(at)))]


def matches(grid: Grid) -> bool:
    header = grid.header
    if grid.text.options.get("value_column"):
        return True
    names_sample = any(headings.TIME.fit(name) or headings.SAMPLE.fit(name) for name in header)
    if len(header) > _MOST_COLUMNS or not names_sample or not (ids := _id_candidates(grid)):
        return False
    if any(headings.VALUE.fit(name) or headings.STATISTIC.fit(name) == EXACT for name in header):
        return True
    fit = headings.GENE.fit(header[ids[0]])
    numeric = [at for at in _numeric(grid) if at not in ids]
    return bool(numeric) and (fit == EXACT or (fit > 0 and len(numeric) == 1))


def _value_column(grid: Grid) -> int:
    header = grid.header
    if given := grid.text.options.get("value_column"):
        return position_of(given, header, "value_column")
    numeric = _numeric(grid)
    best = [numeric[at] for at in headings.VALUE.best([header[at] for at in numeric])]
    found = best or [at for at in numeric if at not in _id_candidates(grid)]
    if not found:
        raise ValueError("the table has a row per gene and sample, but no column of expression")
    if len(found) > 1:
        shown = examples([header[at] for at in found], 6)
        raise ValueError(f"the values could be any of {shown}; choose one with value_column=")
    return found[0]


class _Labels:
    """The text columns by position, as numbers that are equal where the cells are."""

    def __init__(self, cells: dict[int, list[str]], rows: int, ids: list[int]) -> None:
        self.cells = cells
        self.rows = rows
        self._codes = {at: pd.factorize(np.array(own, object))[0] for at, own in cells.items()}
        # Letter case tells genes apart, and nothing else.
        for at in cells.keys() - set(ids):
            folded = np.array([cell.casefold() for cell in dict.fromkeys(cells[at])], object)
            self._codes[at] = pd.factorize(folded)[0][self._codes[at]]

    def codes(self, *columns: int) -> Indices:
        """A number for each distinct combination, in order of appearance."""
        joint = np.zeros(self.rows, np.intp)
        for at in columns:
            joint = pd.factorize(joint * self.rows + self._codes[at])[0]
        return joint

    def count(self, *columns: int) -> int:
        return int(self.codes(*columns).max()) + 1


def _id_column(grid: Grid, labels: _Labels, stated: list[int]) -> int:
    """The first of the columns whose values come again in other samples, as genes do."""
    sizes = {at: labels.count(at) for at in _id_candidates(grid) if at in labels.cells}
    crossing = [at for at in sizes if labels.count(at, *stated) > sizes[at]] or list(sizes)
    if not crossing:
        raise ValueError("the table has times and values, but no column of gene ids")
    first = crossing[0]
    # Ids and symbols name the same genes, and two columns that cross each other do not.
    rivals = [at for at in crossing if labels.count(first, at) > 1.5 * max(sizes[first], sizes[at])]
    if rivals:
        shown = examples([grid.header[at] for at in [first, *rivals]])
        raise ValueError(f"the genes could be any of {shown}; choose one with id_column=")
    return first


def _sample_columns(labels: _Labels, gene_at: int, stated: list[int]) -> list[int]:
    """The columns that say which sample a row is from, and not which gene or how well measured."""
    genes = labels.count(gene_at)
    chosen = [at for at in stated if at != gene_at]
    for at in labels.cells:
        if at in chosen or labels.count(gene_at, at) == genes:
            continue
        samples = labels.count(*chosen, at)
        is_of_sample = samples == labels.count(*chosen)
        tells_apart = labels.count(gene_at, *chosen, at) > labels.count(gene_at, *chosen)
        if is_of_sample or (tells_apart and samples * genes < 2 * labels.rows):
            chosen.append(at)
    return sorted(chosen)


def read(grid: Grid) -> Table:
    header = grid.header
    value_at = _value_column(grid)
    body = read_body(grid, [at for at in range(len(header)) if at != value_at])
    if body.empty:
        raise ValueError("there is no data under the header")
    others = [at for at, name in enumerate(header) if name and not headings.STATISTIC.fit(name)]
    cells = {at: texts(body[at]) for at in others if at != value_at}
    firsts = [next(filter(None, row), "") for row in zip(*cells.values(), strict=True)]
    if firsts and TOTAL.fullmatch(firsts[-1]):
        firsts[-1] = ""
    if not any(firsts):
        raise ValueError("no row has a gene id")
    body = body[list(map(bool, firsts))]
    labels = _Labels(
        {at: list(compress(own, firsts)) for at, own in cells.items()},
        len(body),
        _id_candidates(grid),
    )
    stated = [
        at
        for at in cells
        if headings.TIME.fit(header[at]) == EXACT or headings.SAMPLE.fit(header[at])
    ]
    gene_at = _id_column(grid, labels, stated)
    if not any(labels.cells.get(gene_at, ())):
        raise ValueError(f"the column {header[gene_at]!r} holds no gene ids")
    rows = labels.codes(gene_at)
    genes = list(dict.fromkeys(labels.cells[gene_at]))

    def place(row: int, _: int) -> str:
        return f"line {body.index[row]} (gene {genes[rows[row]]})"

    values = numbers(body, [value_at], grid, place)
    about = _sample_columns(labels, gene_at, stated)
    if not about:
        raise ValueError("no column says which sample or time a row is from")
    keys = labels.codes(*about)
    repeats = pd.Series(keys).groupby([keys, rows]).cumcount().to_numpy()
    ids = list(genes)
    if 2 * len(np.unique(rows[repeats > 0])) > len(genes):
        # Most genes come twice under the same facts, so those are unlabelled replicates.
        keys = pd.factorize(keys + repeats * (keys.max() + 1))[0]
    elif repeats.any():
        rows, probes = pd.factorize(rows + repeats * len(genes))
        ids = [ids[probe % len(genes)] for probe in probes]
    first_rows = np.unique(keys, return_index=True)[1].tolist()
    facts = {header[at]: cells_at(labels.cells[at], first_rows) for at in about}
    if len(ids) * len(first_rows) > _MOST_CELLS_PER_ROW * len(body):
        raise ValueError("the genes share too few times to form a table; check the time column")
    matrix = np.full((len(ids), len(first_rows)), np.nan)
    matrix[rows, keys] = values[:, 0]
    samples = list(facts.values())[next(iter(headings.SAMPLE.best(list(facts))), 0)]
    table = Table(matrix, ids, samples, "long", facts, text=grid.text)
    table.roles = {header[gene_at]: "gene ids", header[value_at]: "values"}
    used = (gene_at, value_at, *about)
    ignored = [name for at, name in enumerate(header) if name and at not in used]
    table.ignore(ignored, "that are not about the samples")
    return table
