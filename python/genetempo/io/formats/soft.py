"""GEO's SOFT: a DataSet (`_full` too) with its subsets, or a family with a table per sample."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import replace
from typing import TYPE_CHECKING

from genetempo.io.formats.geo import NO_TABLE, characteristics, table_between
from genetempo.io.headings import position_of
from genetempo.io.joining import side_by_side
from genetempo.io.table import Table, genes_by_samples

if TYPE_CHECKING:
    from genetempo.io.text import Text

_ATTRIBUTE = re.compile(r"^!(\w+) *= *(.*?)\s*$", re.MULTILINE)
_TITLE = re.compile(r"^#(\w+) = Value for \1: (.*?)(?:; src:.*)?\s*$", re.MULTILINE)


def matches(text: Text) -> bool:
    return bool(re.match(r"\s*\^(DATABASE|DATASET|SERIES|PLATFORM|SAMPLE)\b", text.opening))


def _dataset(text: Text) -> Table:
    preamble, grid = table_between(text, "dataset")
    subsets: dict[str, dict[str, str]] = defaultdict(dict)
    for block in preamble.split("^SUBSET")[1:]:
        fields = dict(_ATTRIBUTE.findall(block))
        for sample in fields.get("subset_sample_id", "").split(","):
            kind = fields.get("subset_type", "subset")
            subsets[kind][sample.strip()] = fields.get("subset_description", "")
    listed = set().union(*subsets.values())
    # The full form goes on with annotations, of which some are numbers.
    samples = [
        at for at, name in enumerate(grid.header) if name in listed or re.fullmatch(r"GSM\d+", name)
    ]
    named = text.options.get("id_column")
    table = genes_by_samples(
        grid, position_of(named, grid.header, "id_column") if named else 0, samples
    )
    table.roles = {
        name: "ignored" for name in grid.header if name not in table.samples
    } | table.roles
    table.facts = {kind: [own.get(s, "") for s in table.samples] for kind, own in subsets.items()}
    titles = dict(_TITLE.findall(preamble))
    table.titles = [titles.get(sample, sample) for sample in table.samples]
    value_type = dict(_ATTRIBUTE.findall(preamble)).get("dataset_value_type", "")
    if re.fullmatch(r"log ?\w* ratio", value_type):
        table.scale = "log_ratio"
    return table


def _family(text: Text) -> Table:
    tables, attributes, titles = [], [], []
    for block in re.split(r"^(?=\^)", text.content, flags=re.MULTILINE):
        if entity := re.match(r"\^SAMPLE *= *(\S+)", block):
            preamble, grid = table_between(replace(text, utf8=block.encode()), "sample")
            column = position_of(
                text.options.get("value_column") or "VALUE", grid.header, "value_column"
            )
            tables.append(replace(genes_by_samples(grid, 0, [column]), samples=[entity[1]]))
            own = [(entity[1], key.lower(), value) for key, value in _ATTRIBUTE.findall(preamble)]
            titles.append(
                next((value for _, key, value in own if key == "sample_title"), entity[1])
            )
            attributes += own
    if not tables:
        raise ValueError(NO_TABLE)
    table = side_by_side(tables)
    return replace(table, facts=characteristics(attributes, table.samples), titles=titles)


def read(text: Text) -> Table:
    is_dataset = re.search(r"^\^DATASET", text.content, re.MULTILINE)
    return replace(_dataset(text) if is_dataset else _family(text), format="soft")
