"""Reads a translation of gene ids."""

from __future__ import annotations

import csv
from typing import TYPE_CHECKING

import pandas as pd

from genetempo.data.files import naming, suffix
from genetempo.io.formats import sheet_texts
from genetempo.ontology.annotations import Annotations, read_gaf

if TYPE_CHECKING:
    from genetempo._typing import Source


def read_ids(path: Source) -> pd.DataFrame | Annotations:
    """A GAF file, or a table of old and new ids. Its header, if it has one, names no gene."""
    with naming(path):
        text = next(iter(sheet_texts(path).values()))
    if suffix(path) == ".gaf" or text.startswith("!gaf"):
        return read_gaf(path)
    separator = max("\t,; ", key=lambda mark: mark in text[:1000])
    rows = csv.reader(text.splitlines(), delimiter=separator, skipinitialspace=True)
    return pd.DataFrame([[cell.strip() for cell in row] for row in rows if len(row) > 1])
