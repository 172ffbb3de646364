"""Finds the header of the table in a text."""

from __future__ import annotations

from dataclasses import dataclass
from statistics import median_high, mode

from genetempo.data.time_spans import find_spans, plain_time
from genetempo.io import headings
from genetempo.io.headings import EXACT, is_number
from genetempo.io.text import NoTableError, Row, Text


@dataclass(frozen=True)
class Grid:
    text: Text
    header: list[str]
    rows: list[Row]
    """The first rows under the header."""
    above: list[list[str]]
    """The rows right over the header, nearest last, which may name experiments or times."""

    @classmethod
    def at(cls, text: Text, position: int) -> Grid:
        """With the header in this one of the text's rows."""
        if position + 1 >= len(text.rows):
            raise NoTableError(f"there is no data under the header in line {text.rows[-1].line}")
        header = list(text.rows[position].cells)
        while header and not header[-1]:
            header.pop()
        above = [row.cells for row in text.rows[max(position - 3, 0) : position]]
        return cls(text, header, text.rows[position + 1 :], above)

    def column(self, position: int) -> list[str]:
        return [row.cells[position] for row in self.rows if position < len(row.cells)]


def is_corner(cell: str) -> bool:
    """Whether this is what stands over a column of ids, and is no id itself."""
    words = cell.lower().removeprefix("#").strip()
    roles = (headings.GENE, headings.TIME, headings.SAMPLE)
    return words in ("id", "ids", "name", "uid") or any(role.fit(cell) == EXACT for role in roles)


def _plain_times(cells: list[str]) -> list[float]:
    return [time for time in map(plain_time, cells[1:100]) if time is not None]


def _is_clock(times: list[float]) -> bool:
    """Whether times rise, allowing for replicates, as a gene's values seldom do."""
    first_seen = list(dict.fromkeys(times))
    return len(first_seen) > 1 and first_seen == sorted(first_seen)


def _is_data(cells: list[str]) -> bool:
    filled = [cell for cell in cells[1:] if cell]
    return 2 * sum(map(is_number, filled)) >= max(len(filled), 1)


def _is_time_header(cells: list[str], is_first: bool) -> bool:
    times = _plain_times(cells)
    first = next(filter(None, cells), "")
    if len(times) < 2:
        return False
    is_loose_corner = is_first and bool(headings.GENE.fit(first) or headings.TIME.fit(first))
    is_clock = (is_loose_corner or (not cells[0] and is_number(first))) and _is_clock(times)
    return is_clock or is_corner(first)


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
        has_header = any(is_corner(rows[earlier].cells[0]) for earlier in leading)
        if not has_header and _is_time_header(cells, is_first=not leading):
            return at
        has_numbers = any(map(is_number, cells[1:])) and not cells[0].startswith("#")
        if has_numbers and (leading or _is_data(cells)):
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
    raise NoTableError(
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
    return bool(header[0]) and (bool(find_spans(header[0])) or len(_plain_times(header)) < 2)


def find_grid(text: Text) -> Grid:
    grid = Grid.at(text, _header_position(text.rows))
    if _is_one_short(grid.header, grid.rows):
        return Grid(text, ["", *grid.header], grid.rows, [])
    return grid
