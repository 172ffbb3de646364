"""A file's delimited text: its separator, its decimal mark and its first rows."""

from __future__ import annotations

import csv
import re
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from genetempo.io.headings import is_number

if TYPE_CHECKING:
    from genetempo._typing import ReadOptions

DECIMAL_COMMA = re.compile(r"[-+]?(\d*,(\d{1,2}|\d{4,})|(0|\d{4,}),\d+)|[-+]?\d+,\d+[eE][-+]?\d+")
_LINE = re.compile(rb"([^\r\n]*)(?:\r\n|\r|\n|$)")
COMMENT = re.compile(r"#[\s#]")
# An id can start with # too, and then has values.
_REMARK = re.compile(COMMENT.pattern + r"|#(?!.*([\s;,|]++[-+]?[\d.]++){2}([\s;,|]|$))")
_FILLER = ' \t,;"\N{NO-BREAK SPACE}'
_MOST_LINES_EXAMINED = 200
_MOST_PREAMBLE = 5
# Past this many bytes, a dozen lines are enough.
_AMPLE_TEXT = 500_000
_OPENING_BYTES = 10_000
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}


class NoTableError(ValueError):
    """The text holds nothing like a table."""


class _Line(NamedTuple):
    number: int
    start: int
    text: str

    @property
    def is_remark(self) -> bool:
        return bool(_REMARK.match(self.text[:200]))


class Row(NamedTuple):
    line: int
    start: int
    """The offset of the line in `Text.utf8`."""
    cells: list[str]


def split(line: str, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True), [])
    except csv.Error as error:
        raise ValueError(f"not a table of text ({error})") from error
    return [cell.strip() for cell in cells]


@dataclass(frozen=True)
class Text:
    utf8: bytes
    options: ReadOptions
    encoding: str | None = None
    """None if the text was made from a workbook or a Parquet file."""
    first_line: int = 1

    @cached_property
    def content(self) -> str:
        return self.utf8.decode()

    @cached_property
    def has_quotes(self) -> bool:
        return b'"' in self.utf8

    @property
    def opening(self) -> str:
        """Enough to tell the format by, without decoding a large table."""
        return self.utf8[:_OPENING_BYTES].decode(errors="ignore")

    @cached_property
    def _lines(self) -> list[_Line]:
        lines: list[_Line] = []
        for number, found in enumerate(_LINE.finditer(self.utf8), self.first_line):
            if (line := found[1].decode()).strip(_FILLER):
                lines.append(_Line(number, found.start(), line))
            # Of a long preamble, only the end can hold a header.
            if len(lines) > _MOST_PREAMBLE and all(own.is_remark for own in lines):
                del lines[0]
            if len(lines) >= (12 if found.end() > _AMPLE_TEXT else _MOST_LINES_EXAMINED):
                break
        if not lines:
            raise NoTableError("the file is empty")
        return lines

    @cached_property
    def separator(self) -> str:
        """The one that yields the most numbers, which is right with decimal commas too."""
        if given := self.options.get("sep"):
            if len(given := _SEPARATORS.get(given, given)) != 1 or not given.isascii():
                raise ValueError(f"sep must be one character, such as ; or tab, not {given!r}")
            return given
        plain = [line for line in self._lines if not line.is_remark]
        lines = [line.text[:500] for line in (plain or self._lines)[-20:]]

        def merit(separator: str) -> tuple[int, int]:
            rows = [row for line in lines if len(row := split(line, separator)) > 1]
            return sum(is_number(cell) for row in rows for cell in row), len(rows)

        best = max("\t;,|", key=merit)
        return best if 2 * merit(best)[1] > len(lines) else max(best, " ", key=merit)

    @cached_property
    def rows(self) -> list[Row]:
        """The first that are not empty."""
        return [Row(n, start, split(line, self.separator)) for n, start, line in self._lines]

    @cached_property
    def decimal(self) -> str:
        if given := self.options.get("decimal"):
            if given not in (".", ","):
                raise ValueError(f"decimal must be a point or a comma, not {given!r}")
            return given
        cells = (cell for row in self.rows for cell in row.cells[1:] if "," in cell)
        return "," if self.separator != "," and any(map(DECIMAL_COMMA.fullmatch, cells)) else "."

    def all_rows(self) -> list[list[str]]:
        """Every row that is neither empty nor a comment, for a list or a sample sheet."""
        lines = (line for line in self.content.splitlines() if line.strip(_FILLER))
        return [split(line, self.separator) for line in lines if not COMMENT.match(line)]
