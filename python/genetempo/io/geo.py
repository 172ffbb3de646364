"""GEO's series matrix and DataSet SOFT files: what their preambles say of the samples."""

from __future__ import annotations

import csv
import re
from collections import defaultdict

_TABLE = re.compile(r"^!(series_matrix|dataset)_table_begin.*\n", re.MULTILINE | re.IGNORECASE)
_PREAMBLE = re.compile(r'\s*"?(!Series_|!Sample_|!series_matrix_|\^(DATABASE|DATASET|SERIES)\b)')


def is_geo(text: str) -> bool:
    return bool(_PREAMBLE.match(text))


def split_geo(text: str) -> tuple[str, str]:
    """The preamble and the table."""
    begin = _TABLE.search(text)
    table = text[begin.end() :] if begin else ""
    end = re.search(r"^!\w+_table_end", table, re.MULTILINE | re.IGNORECASE)
    if begin and not end:
        raise ValueError("the GEO table has no end marker; the file is cut short")
    if not begin or not end or table.count("\n", 0, end.start()) < 2:
        raise ValueError(
            "this GEO file has no table of values. Sequencing studies keep theirs in the "
            "supplementary files; for arrays, use the series matrix or the DataSet (GDS) file"
        )
    return text[: begin.end()], table[: end.start()]


def sample_facts(preamble: str, samples: list[str]) -> dict[str, list[str]]:
    """Titles, `key: value` characteristics and DataSet subsets, by heading."""
    facts: dict[str, dict[str, str]] = defaultdict(dict)
    lines = [line for line in preamble.splitlines() if line.startswith("!Sample_")]
    for key, *cells in csv.reader(lines, delimiter="\t"):
        for sample, cell in zip(samples, cells, strict=False):
            name, colon, value = cell.partition(":")
            if key == "!Sample_title":
                facts["title"][sample] = cell
            elif key == "!Sample_characteristics_ch1" and colon:
                facts[name.strip()][sample] = value.strip()
    for subset in preamble.split("^SUBSET")[1:]:
        fields = dict(re.findall(r"^!subset_(\w+) *= *(.*?)\s*$", subset, re.MULTILINE))
        for sample in fields.get("sample_id", "").split(","):
            facts[fields.get("type", "subset")][sample.strip()] = fields.get("description", "")
    return {name: [fact.get(sample, "") for sample in samples] for name, fact in facts.items()}
