"""Reads lists of genes, and translations of their ids."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from genetempo.data.files import naming, suffix
from genetempo.io import headings
from genetempo.io.grid import is_corner
from genetempo.io.opening import first_text
from genetempo.ontology.annotations import Annotations, read_gaf
from genetempo.results.tsv import without_apostrophe

if TYPE_CHECKING:
    from genetempo._typing import Source
    from genetempo.ontology.gene_sets import Sets


def read_genes(path: Source) -> list[str]:
    """A column of ids, or all of a single line. Of a table with `selected`, only those rows."""
    with naming(path):
        text = first_text(path)
        rows = [row for row in text.all_rows() if not row[0].startswith("#") or is_corner(row[0])]
        header = [cell.lower() for cell in rows[0]] if rows else []
        headed = [at for at in headings.GENE.best(header) if is_corner(header[at])]
        if len(rows) == 1:
            genes = rows[0][len(headed) :]
        else:
            if "selected" in header:
                flag = header.index("selected")
                rows = [
                    r
                    for r in rows[1:]
                    if "".join(r[flag : flag + 1]).lower() in ("true", "1", "yes")
                ]
            elif headed or header[:1] == [""]:
                rows = rows[1:]
            at = headed[0] if headed else 0
            # An id may have a space in it, where spaces separate nothing else.
            genes = [
                " ".join(row)
                if text.separator == " " and (len(header) == 1 or not headed)
                else "".join(row[at : at + 1])
                for row in rows
            ]
        if not any(genes):
            raise ValueError("the file lists no genes")
    return [without_apostrophe(gene) for gene in genes if gene]


def read_ids(path: Source) -> pd.DataFrame | Annotations:
    """A GAF file, or a table of old and new ids. Its header, if it has one, names no gene."""
    with naming(path):
        text = first_text(path)
        if suffix(path) != ".gaf" and not text.opening.startswith("!"):
            rows = [list(map(without_apostrophe, row)) for row in text.all_rows() if len(row) > 1]
            return pd.DataFrame(rows).replace("", None).dropna(axis=1, how="all")
    return read_gaf(path)


def read_clusters(path: Source) -> pd.Series | None:
    """Each gene's cluster, if the table has a column of that name."""
    with naming(path):
        header, *rows = first_text(path).all_rows() or [[]]
    names = [cell.lower() for cell in header]
    if "cluster" not in names[1:]:
        return None
    at = names.index("cluster", 1)
    clusters = pd.Series(
        {without_apostrophe(row[0]): row[at] for row in rows if row[at:] and row[at]}
    )
    return clusters.astype(int) if clusters.str.fullmatch(r"-?\d+").all() else clusters


def read_sets(path: Source) -> Sets:
    """A table of genes and clusters, or else a GMT file."""
    from genetempo.ontology.gene_sets import read_gmt

    clusters = None if suffix(path) == ".gmt" else read_clusters(path)
    return read_gmt(path) if clusters is None else clusters
