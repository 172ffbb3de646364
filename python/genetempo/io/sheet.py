"""Sample sheets: reading one, and joining it to a table."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from statistics import mode
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from genetempo.data.files import naming, suffix
from genetempo.data.gene_ids import ABSENT, GeneIndex, examples
from genetempo.data.label_spellings import as_label, without_file_ending
from genetempo.io import headings
from genetempo.io.formats import cls
from genetempo.io.opening import first_text
from genetempo.io.table import Table, cells_at
from genetempo.results.notes import Note
from genetempo.results.tsv import without_apostrophe

if TYPE_CHECKING:
    from collections.abc import Callable

    from genetempo._typing import Indices, Source


_UNUSED = ABSENT - 1


@dataclass(frozen=True)
class Sheet:
    columns: dict[str, list[str]]
    is_in_order: bool = False
    """Whether it names no samples, and lists them in the table's order."""


def sheet_of_rows(header: list[str], rows: list[list[str]]) -> Sheet:
    width = mode(map(len, rows)) if rows else 0
    # R writes no heading over its row names.
    if width == len(header) + 1 and any(row[-1] for row in rows):
        header = ["", *header]
    filled = [cells_at(row, range(len(header))) for row in rows]
    columns = {
        name or f"column {at + 1}": [without_apostrophe(row[at]) for row in filled]
        for at, name in enumerate(header)
    }
    if not filled:
        raise ValueError("the sample sheet lists no samples")
    return Sheet({name: cells for name, cells in columns.items() if any(cells)})


def read_sheet(source: Source | pd.DataFrame) -> Sheet:
    """A small table of text about samples: a sample sheet, a label file or a CLS file."""
    if isinstance(source, pd.DataFrame):
        frame = source if isinstance(source.index, pd.RangeIndex) else source.reset_index()
        rows = [["" if pd.isna(x) else as_label(x) for x in row] for row in frame.itertuples(False)]
        return sheet_of_rows(list(map(str, frame.columns)), rows)
    with naming(source):
        text = first_text(source)
        if suffix(source) == ".cls":
            return Sheet(cls.read(text.content), is_in_order=True)
        rows = text.all_rows()
        # A title fills less of its row than the header does.
        filled = [sum(map(bool, row)) for row in rows]
        usual = mode(filled[len(filled) // 2 :]) if rows else 0
        start = next(
            (at for at, count in enumerate(filled) if count >= max(usual - 1, min(usual, 2))), 0
        )
        return sheet_of_rows(rows[start] if rows else [], rows[start + 1 :])


def _bare(name: str) -> str:
    return without_file_ending(name).replace("\\", "/").strip("/").rpartition("/")[2].strip("._")


def _as_r_spells_it(name: str) -> str:
    return re.sub(r"^X(?=[\d.])", "", re.sub(r"[^\w.]", ".", _bare(name)))


_SPELLINGS: list[Callable[[str], str]] = [str, _bare, _as_r_spells_it]


def _matches(listed: list[str], table: Table) -> Indices:
    """Each row's sample, under the plainest spelling that finds the most."""
    found = [np.full(len(listed), ABSENT)]
    for spell in _SPELLINGS:
        distinct = list(dict.fromkeys(map(spell, listed)))
        for names in filter(None, [table.samples, table.titles]):
            spelled = list(map(spell, names))
            if len(set(spelled)) == len(spelled) and len(distinct) == len(set(listed)):
                rows = dict(zip(distinct, GeneIndex(spelled).rows(distinct), strict=True))
                found.append(np.array([rows[spell(name)] for name in listed]))
    return max(found, key=lambda rows: (rows != ABSENT).sum())


def with_sheet(table: Table, sheet: Sheet) -> Table:
    """The samples that the sheet lists, with its facts in place of the file's."""
    columns = sheet.columns
    if sheet.is_in_order:
        if counts := set(map(len, columns.values())) - {len(table.samples)}:
            raise ValueError(f"there are {counts.pop()} labels for {len(table.samples)} samples")
        joined = table.of_samples(list(range(len(table.samples))))
        joined.facts = dict(columns)
        return joined
    if len(set(table.samples)) < len(table.samples):
        name = Counter(table.samples).most_common(1)[0][0]
        raise ValueError(
            f"several columns are named {name!r}, so a sample sheet cannot tell them apart"
        )
    by_heading = sorted(columns, key=headings.SAMPLE.fit, reverse=True)
    matches = {name: _matches(columns[name], table) for name in by_heading}
    key = max(matches, key=lambda name: len(set(matches[name].tolist()) - {ABSENT}))
    samples = matches[key]
    if (samples == ABSENT).all():
        raise ValueError(
            f"none of the samples ({examples(table.samples)}) is in the sample sheet "
            f"({examples(columns[key])})"
        )
    # A baseline may be listed once for each experiment that shares it.
    conditions = [
        c for n, c in columns.items() if headings.EXPERIMENT.fit(n) or headings.CONDITION.fit(n)
    ]
    entry, count = Counter(zip(columns[key], *conditions, strict=True)).most_common(1)[0]
    if count > 1:
        raise ValueError(f"the sample sheet lists {entry[0]!r} {count} times")
    # A sample without a time, as `inspect` lists an unused column, is left out.
    for name in set(columns) & {"time"}:
        samples = np.where(np.array(columns[name]) == "", _UNUSED, samples)
    rows = np.argsort(samples, kind="stable")[(samples < 0).sum() :].tolist()
    joined = table.of_samples(samples[rows].tolist())
    is_label = headings.TIME.fit(key) or headings.CLASS.fit(key)
    joined.facts = {
        n: cells_at(cells, rows) for n, cells in columns.items() if n != key or is_label
    }
    listed = set(joined.samples)
    joined.ignore(
        [name for name in table.samples if name not in listed],
        "not in the sample sheet, or without a time there",
    )
    if absent := [name for name, at in zip(columns[key], samples, strict=True) if at == ABSENT]:
        text = f"lacks {len(absent)} samples of the sample sheet: {examples(absent)}"
        joined.notes.append(Note(text, "samples_absent", samples=len(absent)))
    return joined
