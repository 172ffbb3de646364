"""Reads tables of labelled samples, and of p-values."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import pandas as pd

from genetempo._typing import ReadOptions
from genetempo.data.files import naming, suffix
from genetempo.data.frames import joined
from genetempo.data.gene_ids import examples
from genetempo.io import headings
from genetempo.io.opening import first_text, read_tables
from genetempo.io.reading import reading_note
from genetempo.io.sheet import read_sheet, sheet_of_rows, with_sheet

if TYPE_CHECKING:
    from collections.abc import Iterable

    from genetempo._typing import Source
    from genetempo.io.table import Table


def _one_table(path: Source, options: ReadOptions) -> Table:
    with naming(path):
        tables = read_tables(path, options)
        if len(tables) > 1:
            raise ValueError(f"holds several tables ({examples(list(tables))}); keep one sheet")
    return next(iter(tables.values()))


def _own_labels(table: Table) -> list[str] | None:
    """The row or column that has a class heading, else the first that groups the samples."""
    names = list(table.facts)
    if headed := headings.CLASS.best(names):
        return table.facts[names[headed[0]]]
    grouping = (cells for cells in table.facts.values() if 1 < len(set(cells)) < len(cells))
    unnamed = (cells for name, cells in table.facts.items() if name.startswith("row "))
    return next(grouping, None) or next(unnamed, None)


def _from_file(table: Table, path: Source) -> tuple[Table, list[str]]:
    if suffix(path) == ".cls":
        return table, next(iter(read_sheet(path).columns.values()))
    with naming(path):
        text = first_text(path)
        rows = text.all_rows()
    if (
        len(rows) == 1
        or (text.separator == " " and len(rows) >= len(table.samples))
        or all(len(row) == 1 for row in rows)
    ):
        is_list = len(rows) == 1 or not {row[0] for row in rows} & set(table.samples)
        if is_list:
            labels = rows[0] if len(rows) == 1 else list(map(" ".join, rows))
            return table, labels[1:] if len(labels) == len(table.samples) + 1 else labels
    has_header = not rows or rows[0][0].casefold() not in map(str.casefold, table.samples)
    table = with_sheet(
        table, read_sheet(path) if has_header else sheet_of_rows(["sample", "class"], rows)
    )
    if not table.facts:
        raise ValueError(f"{path} lists samples, but no classes")
    return table, _own_labels(table) or list(table.facts.values())[-1]


def read_samples(
    path: Source, labels: Source | Iterable[Any] | None = None, **options: Unpack[ReadOptions]
) -> tuple[pd.DataFrame, pd.Series | None]:
    """A table of samples x genes, and each sample's class. Every gene is kept as it is.

    Args:
        path: Any format that `read` takes, with samples in columns or in rows. The classes may be
            a row under the header, or a column headed `class` or `label`.
        labels: Instead: a CLS file; a file of samples and classes, or of classes alone in order;
            the heading of a row or column in the table; or the classes themselves, in order or by
            sample id. If there are none, the second result is None.
        **options: Those of `read_experiments`.

    Returns:
        The table, and the classes.

    Example:
        >>> table, classes = gt.read_samples("alpha.tsv")
        >>> table.shape[1], classes
        (60, None)
    """
    table = _one_table(path, options)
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
    content = f"{len(table.genes):,} genes in {len(samples)} samples"
    frame.attrs["notes"] = [reading_note(Path(path).name, table, content), *table.notes]
    return frame, None if classes is None else pd.Series(classes, samples, name="class")


def read_pvalues(path: Source, **options: Unpack[ReadOptions]) -> pd.DataFrame:
    """A table of genes x experiments, for `fuse(pvalues=...)`.

    Returns:
        A DataFrame indexed by gene.

    Example:
        >>> pd.DataFrame({"alpha": [0.01], "elu": [0.2]}, ["CLB2"]).to_csv("p.csv")
        >>> gt.read_pvalues("p.csv").shape
        (1, 2)
    """
    table = _one_table(path, {"format": "pvalues", **options})
    return pd.DataFrame(table.values, pd.Index(table.genes, name="gene"), table.samples)
