"""What GEO's series matrix and SOFT files share: tables between markers, and sample attributes."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import replace
from typing import TYPE_CHECKING

from genetempo.io.grid import Grid

if TYPE_CHECKING:
    from collections.abc import Iterable

    from genetempo.io.text import Text

NO_TABLE = (
    "this GEO file has no table of values. Sequencing studies keep theirs in the supplementary "
    "files; for arrays, use the series matrix or the DataSet (GDS) file"
)


def table_between(text: Text, kind: str) -> tuple[str, Grid]:
    """What comes before the table of this kind, and the table."""
    content = text.content
    begin = re.search(rf'^"?!{kind}_table_begin.*\n', content, re.MULTILINE | re.IGNORECASE)
    if not begin:
        raise ValueError(NO_TABLE)
    end = re.compile(rf'^"?!{kind}_table_end', re.MULTILINE | re.IGNORECASE).search(
        content, begin.end()
    )
    if not end:
        raise ValueError("the GEO table has no end marker; the file is cut short")
    if content.count("\n", begin.end(), end.start()) < 2:
        raise ValueError(NO_TABLE)
    preamble = content[: begin.end()]
    first_line = text.first_line + preamble.count("\n")
    inner = replace(text, utf8=content[begin.end() : end.start()].encode(), first_line=first_line)
    return preamble, Grid.at(inner, 0)


def characteristics(
    attributes: Iterable[tuple[str, str, str]], samples: list[str]
) -> dict[str, list[str]]:
    """By tag, each sample's value, from (sample, attribute, "tag: value").

    A tag that varies in both channels is given twice.
    """
    channels: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    for sample, attribute, cell in attributes:
        if match := re.fullmatch(r"sample_characteristics(?:_ch(\d))?", attribute, re.IGNORECASE):
            for pair in re.split(r"[;,] *(?=[A-Za-z][\w ]*: )", cell):
                tag, colon, value = pair.partition(":")
                if colon and not tag[-1:].isdigit():
                    channels[match[1] or "1"][tag.strip().lower()][sample] = value.strip()
    facts: dict[str, list[str]] = {}
    for _, tags in sorted(channels.items()):
        for tag, by_sample in tags.items():
            cells = [by_sample.get(sample, "") for sample in samples]
            # The channel that does not vary is the reference.
            if tag not in facts or len(set(facts[tag])) == 1:
                facts[tag] = cells
            elif len(set(cells)) > 1 and cells != facts[tag]:
                facts[f"{tag} (other channel)"] = cells
    return facts
