"""The stretches of one label that could be its time: durations, dates and bare numbers."""

from __future__ import annotations

import re
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from genetempo.data import units


class Mark(IntEnum):
    """How plainly a label says that a number is a time."""

    GLUED = 0
    """alpha7"""
    FREE = 1
    """wt_15"""
    NAMED = 2
    """t15"""
    DATE = 3
    INITIAL = 4
    """d3, which could be a donor as well as a day"""
    UNIT = 5
    """15min, day3, ZT6, 1:30"""


class Span(NamedTuple):
    start: int
    end: int
    mark: Mark
    parts: tuple[tuple[str, str], ...]
    """Each number, unsigned, with its unit as it is spelled. 1d6h has two."""
    joint: str
    """The punctuation in front of the first number, which may be its sign."""
    lead: str = ""
    """The word that announces it, such as "day" or "zt"."""


CLOCK = ":"
_BY_LENGTH = sorted(units.UNITS, key=len, reverse=True)
_WORD_UNITS = "|".join(unit for unit in _BY_LENGTH if len(unit) > 1)
_LETTER_UNITS = "".join(unit for unit in _BY_LENGTH if len(unit) == 1)
_LEADS = r"days?|weeks?|wk|months?|hours?|hrs?|minutes?|min|hpi|dpi|zt|ct"
_NUMBER = r"\d+(?:[.,]\d+|p\d+(?=[hd]))?(?:e[-+]\d+)?|(?:^|(?<=^[-+]))\.\d+"
_SPAN = re.compile(
    rf"""
    (?:(?<![a-z])(?P<lead>{_LEADS}|time[ _.]?point|time|tp|(?<!\d)[dht]|^x)(?=[ _.=:]?[-+]?\.?\d))?
    (?P<joint>(?(lead)[ _.=:]?[-+]?|[-+]?))
    (?:(?P<date>\d{{4}}[-/.]\d\d?[-/.]\d\d?(?:[T ]\d\d?:\d\d(?::\d\d)?)?(?!\d)
        | \d\d?[-/.]\d\d?[-/.]\d{{4}}(?:\ \d\d?:\d\d(?::\d\d)?)?(?!\d) | \d\d?/\d\d?/\d\d(?!\d))
      | (?P<hours>\d+)(?::|h(?=[0-5]\d(?![\da-z])))
        (?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d))?(?!\d)
      | (?P<glued>(?<=[a-z]))?(?P<number>{_NUMBER})
        (?:(?![ _.-](?:{_LEADS})[-+]?\d)(?(glued)(?![ _.-](?:{_LEADS})[ _.]\d))
           [ _.-]?[(\[]?(?P<word>{_WORD_UNITS})[)\]]?(?![a-z])
          | (?:\ ?[(\[]?|[_.-](?=(?-i:[a-z])))(?P<letter>[{_LETTER_UNITS}])[)\]]?
            (?![a-z])(?!\d+(?![\d.]*\ ?[hms])))?)
    """,
    re.IGNORECASE | re.VERBOSE,
)


def _span(match: re.Match[str]) -> Span:
    lead = (match["lead"] or "").lower()
    unit = match["word"] or match["letter"] or ""
    end = match.end()
    if (
        len(lead) > 1
        and match["letter"]
        and (lead in units.UNITS or lead in ("zt", "ct"))
        and unit.isupper()
    ):
        # The D of "Day15 D" is a replicate.
        unit, end = "", match.end("number")
    parts: tuple[tuple[str, str], ...] = ((match["number"], unit),)
    start, joint = match.start(), match["joint"]
    if len(lead) == 1 and unit and joint[:1] in ("_", " ", "."):
        # The H of H_2h is a condition, since the time has a unit of its own.
        start, lead, joint = match.end("lead") + 1, "", joint[1:]
    if match["date"]:
        mark, parts = Mark.DATE, ((match["date"], ""),)
    elif match["hours"]:
        mark = Mark.UNIT
        parts = ((match["hours"], CLOCK), (match["minutes"], "min"))
        parts += ((match["seconds"], "s"),) if int(match["seconds"] or 0) else ()
    elif unit:
        mark = Mark.UNIT
    elif lead in ("zt", "ct") or lead in units.UNITS:
        mark = Mark.UNIT if len(lead) > 1 else Mark.INITIAL
        parts = ((match["number"], lead if lead in units.UNITS else "h"),)
    elif lead:
        mark = Mark.NAMED
    else:
        is_glued = not match["joint"] and match.string[start - 1 : start].isalpha()
        mark = Mark.GLUED if is_glued else Mark.FREE
    return Span(start, end, mark, parts, joint, lead)


def seconds_of(unit: str) -> int:
    return units.SECONDS[units.UNITS["h" if unit == CLOCK else unit.lower()]]


def _continues(first: Span, second: Span, between: str) -> bool:
    """Whether two spans are one duration, as in 1d6h, "1 day, 6:00" and day2_ZT4."""
    if first.mark != Mark.UNIT or second.mark != Mark.UNIT or second.joint in ("-", "+"):
        return False
    larger = first.parts[-1][1]
    number, smaller = second.parts[0]
    # In 3D_6h the first is a kind of culture.
    may_join = between in ("", " ", ", ") or (between in ("_", ".") and not larger.isupper())
    return may_join and as_float(number) * seconds_of(smaller) < seconds_of(larger) > seconds_of(
        smaller
    )


def as_float(number: str) -> float:
    return float(number.lower().replace(",", ".").replace("p", "."))


def find_spans(label: str) -> list[Span]:
    spans: list[Span] = []
    for span in map(_span, _SPAN.finditer(label)):
        if spans and _continues(last := spans[-1], span, label[last.end : span.start]):
            spans[-1] = last._replace(end=span.end, parts=last.parts + span.parts)
        else:
            spans.append(span)
    return spans


@lru_cache(maxsize=4096)
def plain_time(label: str) -> float | None:
    """The number in a label that is a time and nothing else, such as 15, t15 or 15 min."""
    label = label.strip().replace("\N{MINUS SIGN}", "-")
    spans = find_spans(label) if len(label) < 40 else []
    if len(spans) != 1 or (spans[0].start, spans[0].end) != (0, len(label)):
        return None
    (span,) = spans
    if span.mark == Mark.DATE:
        return float(re.sub(r"\D", "", label))
    size = sum(as_float(n) * (seconds_of(unit) if unit else 1) for n, unit in span.parts)
    return -size if span.joint.endswith("-") else size
