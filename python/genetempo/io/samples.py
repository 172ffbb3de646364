"""Reads tables of labelled samples, and of p-values."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from genetempo.data.files import naming, read_text, suffix
from genetempo.data.frames import joined
from genetempo.data.gene_ids import examples
from genetempo.io import headings
from genetempo.io.design import with_sheet
from genetempo.io.formats import read_sheet, read_tables, sheet_texts
from genetempo.io.headings import find_heading

if TYPE_CHECKING:
    from collections.abc import Iterable

    from genetempo._typing import Source
    from genetempo.io.table import Table


def _one_table(path: Source) -> Table:
    tables = read_tables(path)
    if len(tables) > 1:
        raise ValueError(f"holds several tables ({examples(list(tables))}); keep one sheet")
    return next(iter(tables.values()))


def _own_labels(table: Table) -> list[str] | None:
    """The row or column that has a class heading, else the first that groups the samples."""
    names = list(table.facts)
    if (at := find_heading(headings.CLASS, names)) is not None:
        return table.facts[names[at]]
    grouping = (cells for cells in table.facts.values() if 1 < len(set(cells)) < len(cells))
    unnamed = (cells for name, cells in table.facts.items() if name.startswith("row "))
    return next(grouping, None) or next(unnamed, None)


def _read_cls(path: Source) -> list[str]:
    lines = [
        line.split() for line in read_text(path).replace("#", "# ").splitlines() if line.strip()
    ]
    if len(lines) < 3 or lines[1][0] != "#":
        raise ValueError("a CLS file has a line of counts, a # line of names, and a line of labels")
    names, labels = lines[1][1:], lines[2]
    if set(labels) <= set(names):
        return labels
    # Other labels take the names in the order in which they first appear.
    spelled = dict(zip(dict.fromkeys(labels), names, strict=False))
    return [spelled.get(label, label) for label in labels]


def _from_file(table: Table, path: Source) -> tuple[Table, list[str]]:
    with naming(path):
        if suffix(path) == ".cls":
            return table, _read_cls(path)
        text = next(iter(sheet_texts(path).values()))
    rows = [
        [cell.strip(' "') for cell in line.replace(";", "\t").replace(",", "\t").split("\t")]
        for line in text.splitlines()
        if line.strip()
    ]
    if len(rows) == 1 or all(len(row) == 1 for row in rows):
        labels = [cell for row in rows for cell in row]
        return table, labels[1:] if len(labels) == len(table.samples) + 1 else labels
    has_header = not rows or rows[0][0].casefold() not in map(str.casefold, table.samples)
    sheet = read_sheet(
        path if has_header else pd.DataFrame(rows).rename(columns={0: "sample", 1: "class"})
    )
    table = with_sheet(table, sheet)
    return table, _own_labels(table) or list(table.facts.values())[-1]


def read_samples(
    path: Source, labels: Source | Iterable[Any] | None = None
) -> tuple[pd.DataFrame, pd.Series | None]:
    """A table of samples x genes, and each sample's class. Every gene is kept as it is.

    Args:
        path: Any format that `read` takes, with samples in columns or in rows. The classes may be
            a row under the header, or a column headed `class` or `label`.
        labels: Instead: a CLS file; a file of samples and classes, or of classes alone in order;
            the heading of a row or column in the table; or the classes themselves, in order or by
            sample id. If there are none, the second result is None.

    Returns:
        The table, and the classes.

    Example:
        >>> table, classes = gt.read_samples("alpha.tsv")
        >>> table.shape[1], classes
        (60, None)
    """
    with naming(path):
        table = _one_table(path)
    classes: list[Any] | None
    if labels is None:
        classes = _own_labels(table)
    elif isinstance(labels, str) and labels in table.facts and not Path(labels).is_file():
        classes = table.facts[labels]
    elif isinstance(labels, str | PathLike):
        table, classes = _from_file(table, labels)
    else:
        given = pd.Series(labels) if isinstance(labels, Mapping) else labels
        classes = list(joined(given, table.samples, "labels"))
    samples = pd.Index(table.samples, name="sample")
    if classes is not None and len(classes) != len(samples):
        shown = examples([f"{count} x {label}" for label, count in Counter(classes).items()])
        raise ValueError(
            f"there are {len(classes)} labels ({shown}) for {len(samples)} samples "
            f"({examples(table.samples)})"
        )
    frame = pd.DataFrame(table.values.T, samples, pd.Index(table.genes, name="gene"))
    frame.attrs["notes"] = table.notes
    return frame, None if classes is None else pd.Series(classes, samples, name="class")


def read_pvalues(path: Source) -> pd.DataFrame:
    """A table of genes x experiments, for `fuse(pvalues=...)`.

    Returns:
        A DataFrame indexed by gene.

    Example:
        >>> pd.DataFrame({"alpha": [0.01], "elu": [0.2]}, ["CLB2"]).to_csv("p.csv")
        >>> gt.read_pvalues("p.csv").shape
        (1, 2)
    """
    with naming(path):
        table = _one_table(path)
    return pd.DataFrame(table.values, pd.Index(table.genes, name="gene"), table.samples)
