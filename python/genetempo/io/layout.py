"""Finds the table in a text: its separator and its header."""

from __future__ import annotations

import csv
import re
from dataclasses import dataclass
from itertools import islice
from statistics import median_high, mode
from typing import NamedTuple

from genetempo.data.time_labels import parse_label
from genetempo.io import headings
from genetempo.io.headings import is_heading, is_number

_LINES_EXAMINED = 200
_LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|$)")
_FILLER = ' \t,;"\N{NO-BREAK SPACE}'


class NoTableError(ValueError):
    """The text holds nothing like a table."""


class Row(NamedTuple):
    line: int
    start: int
    """The offset of the line in the text."""
    cells: list[str]


@dataclass(frozen=True)
class Layout:
    separator: str
    header: list[str]
    above: list[str]
    """The row over the header, which may name experiments; empty if there is none."""
    rows: list[Row]
    """The first rows under the header."""

    def column(self, position: int) -> list[str]:
        return [row.cells[position] for row in self.rows if position < len(row.cells)]


def _split(line: str, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise ValueError(f"not a table of text ({error})") from error
    return [cell.strip() for cell in cells]


def _separator(lines: list[str]) -> str:
    """The one that yields the most numbers, which is right with decimal commas too."""
    lines = [line[:500] for line in lines[-20:]]

    def merit(separator: str) -> tuple[int, int]:
        rows = [row for line in lines if len(row := _split(line, separator)) > 1]
        return sum(is_number(cell) for row in rows for cell in row), len(rows)

    best = max("\t;,|", key=merit)
    return best if 2 * merit(best)[1] > len(lines) else max(best, " ", key=merit)


def is_corner(cell: str) -> bool:
    """Whether this is what stands over a column of ids."""
    kinds = (headings.GENE, headings.TIME, headings.SAMPLE)
    return not re.search(r"\d", cell) and any(is_heading(kind, cell) for kind in kinds)


def _plain_times(cells: list[str]) -> list[float]:
    labels = map(parse_label, filter(None, cells[1:100]))
    return [label.time for label in labels if label and not label.experiment]


def _is_time_header(cells: list[str]) -> bool:
    times, first = _plain_times(cells), next(filter(None, cells), "")
    return len(times) >= 2 and (
        is_corner(first) or (not cells[0] and is_number(first) and _is_clock(times))
    )


def _is_clock(times: list[float]) -> bool:
    """Whether times rise, allowing for replicates, as a gene's values seldom do."""
    first_seen = list(dict.fromkeys(times))
    return len(first_seen) > 1 and first_seen == sorted(first_seen)


def _is_data(cells: list[str]) -> bool:
    filled = [cell for cell in cells[1:] if cell]
    return 2 * sum(map(is_number, filled)) >= max(len(filled), 1)


def _header_position(rows: list[Row]) -> int:
    filled = [sum(map(bool, row.cells)) for row in rows]
    least = max(2, median_high(filled[-20:]) // 2 + 1)
    # A title, a note or a date fills less of its row than a header does.
    wide = [at for at, count in enumerate(filled) if count >= least]
    if not wide:
        raise NoTableError("found no table; it needs a header and at least two columns")
    leading: list[int] = []
    for at in wide:
        cells = rows[at].cells
        if _is_time_header(cells):
            return at
        if (
            any(map(is_number, cells[1:]))
            and not cells[0].startswith("#")
            and (leading or _is_data(cells))
        ):
            break
        leading.append(at)
    if leading:
        cornered = [at for at in leading if is_corner(rows[at].cells[0])]
        uncommented = [at for at in leading if not rows[at].cells[0].startswith("#")]
        candidates = cornered or uncommented or leading[::-1]
        return max(candidates, key=lambda at: sum(map(headings.is_text, rows[at].cells)))
    first, *body = rows[wide[0] :]
    is_short = bool(body) and len(first.cells) + 1 == mode(len(row.cells) for row in body)
    if is_short or not first.cells[0] or _is_clock(_plain_times(first.cells)):
        return wide[0]
    raise ValueError(
        f"line {first.line} holds data where the header should be; start the table with a row "
        "such as: gene, 0, 15, 30"
    )


def _is_one_short(header: list[str], rows: list[Row]) -> bool:
    """R writes no heading over its row names."""
    if mode(len(row.cells) for row in rows) != len(header) + 1:
        return False
    if not any(any(row.cells[len(header) :]) for row in rows):
        return False
    if is_corner(header[0]):
        return all(row.cells[0].isdigit() for row in rows)
    return bool(header[0]) and (parse_label(header[0]) is not None or len(_plain_times(header)) < 2)


def find_layout(text: str, first_line: int = 1) -> Layout:
    numbered = enumerate(_LINE.finditer(text), first_line)
    lines = list(
        islice(((n, line) for n, line in numbered if line[1].strip(_FILLER)), _LINES_EXAMINED)
    )
    if not lines:
        raise NoTableError("the file is empty")
    separator = _separator([line[1] for _, line in lines])
    rows = [Row(number, line.start(), _split(line[1], separator)) for number, line in lines]
    position = _header_position(rows)
    header, body = rows[position].cells, rows[position + 1 :]
    if not body:
        raise NoTableError(f"there is no data under the header in line {rows[position].line}")
    while not header[-1]:
        header.pop()
    above = rows[position - 1].cells if position else []
    return Layout(separator, [""] * _is_one_short(header, body) + header, above, body)
