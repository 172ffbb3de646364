"""Brings labels to one spelling before they are read: without paths, endings and dotted numbers."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from datetime import timedelta

from genetempo.data import units
from genetempo.data.label_fields import split_replicate
from genetempo.data.time_spans import find_spans

USE_A_SHEET = "say what each column is in a sample sheet (samples=)"
USUAL_FRACTIONS = {"0", "5", "00", "25", "33", "50", "67", "75"}
_FILE_ENDING = re.compile(
    r"[._]?(Aligned\.\w+\.out|Aligned\.out|ReadsPerGene\.out)(?=\.)|"
    r"(\.(bam|sam|cram|cel|gz|bz2|xz|txt|tsv|tab|csv|fastq|fq|counts?|htseq|sorted|sort|dedup))+$",
    re.IGNORECASE,
)


def without_file_ending(label: str) -> str:
    return _FILE_ENDING.sub("", label)


def as_label(value: object) -> str:
    """Text for a label that is not text, such as a workbook's duration."""
    if isinstance(value, timedelta):
        seconds = value.total_seconds()
        unit = next((unit for unit in ("h", "min") if seconds % units.SECONDS[unit] == 0), "s")
        return f"{seconds / units.SECONDS[unit]:.15g}{unit}"
    return " ".join(str(value).replace("\N{MINUS SIGN}", "-").split())


def without_paths(labels: list[str]) -> list[str]:
    """Drops file endings, and the folders that all share."""
    labels = [without_file_ending(label).replace("\\", "/") for label in labels]
    paths = [label for label in labels if re.search(r"[^\W\d]\w*/\w", label)]
    folder = re.sub(r"[^/]*$", "", os.path.commonprefix(paths))  # noqa: RUF071
    return [label.removeprefix(folder) for label in labels]


def without_dot_replicates(labels: list[str]) -> list[str]:
    """Respells 10.1, 10.2 as 10_r1, 10_r2 where every time counts up like that.

    pandas and R make 10, 10.1, 10.2 of columns with one name.
    """
    marks = [re.fullmatch(r"(.*?(\d*))\.([1-9]\d?)", label) for label in labels]
    counts: dict[str, set[int]] = defaultdict(set)
    for mark in filter(None, marks):
        counts[mark[2] or mark[1]].add(int(mark[3]))
    if not counts or any(own != set(range(1, len(own) + 1)) for own in counts.values()):
        return labels
    bases = {mark[1] for mark in marks if mark}
    are_renamed = bases <= set(labels)
    are_numbers = any(base[-1:].isdigit() and not split_replicate(base)[1] for base in bases)
    # Real tenths run on to .9, or stay under one whole number.
    if are_numbers and (max(map(len, counts.values())) == 9 or len(counts) == 1):
        base = next(iter(counts))
        if are_renamed and len(counts) == 1 and not re.search(r"(?<!\d)0$", base):
            raise ValueError(f"{base}.1 could be a time, or a replicate of {base}; {USE_A_SHEET}")
        return labels
    if not are_renamed and (not all(marks) or max(map(len, counts.values())) == 1):
        return labels
    return [
        f"{mark[1]}_r{int(mark[3]) + are_renamed}" if mark else label
        for label, mark in zip(labels, marks, strict=True)
    ]


def with_dots_as_gaps(labels: list[str]) -> list[str]:
    """In cdc15.0, cdc15.10, cdc15.120 the dot parts a name from a time, and is no decimal point."""
    dotted = [re.search(r"(?<=[^\W\d_])\d+\.(\d+)", label) for label in labels]
    fractions = {match[1] for match in dotted if match}
    are_decimal = len(fractions) < 2 or fractions <= USUAL_FRACTIONS
    are_announced = all(span.lead not in ("", "h") for x in labels for span in find_spans(x)[:1])
    if are_decimal or are_announced or not all(dotted):
        return labels
    return [re.sub(r"(?<=[^\W\d_])(\d+)\.(?=\d)", r"\1_", label, count=1) for label in labels]


def split_replicates(labels: list[str]) -> list[tuple[str, str]]:
    """R1 is no replicate where S1 stands in its place, as with resistant and susceptible lines."""
    lones = [list(re.finditer(r"(?<![^\W_])[A-Za-z](?=\d\d?(?![^\W_]))", x)) for x in labels]
    letters = defaultdict(set)
    for label, own in zip(labels, lones, strict=True):
        for lone in own:
            letters[label[: lone.start()], label[lone.end() :]].add(lone[0].lower())
    # By its place among the label's lone letters, since not every R need have its S.
    names = {
        number
        for label, own in zip(labels, lones, strict=True)
        for number, lone in enumerate(own)
        if lone[0] in "rR" and len(letters[label[: lone.start()], label[lone.end() :]]) > 1
    }
    return [
        split_replicate(label, {own[number].start() for number in names if number < len(own)})
        for label, own in zip(labels, lones, strict=True)
    ]
