"""Reads times from column labels such as `15`, `t15`, `0.5h`, `day 3` and `wt_15_r1`."""

from __future__ import annotations

import math
import re
from datetime import timedelta
from itertools import pairwise
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

from genetempo.data import units
from genetempo.data.gene_ids import examples
from genetempo.exceptions import NoTimesError

if TYPE_CHECKING:
    from collections.abc import Sequence

HOW_TO_GIVE_TIMES = (
    "label each column with its time, such as 0, 15 or 30min, or give a sample sheet "
    "(samples=) with the columns sample and time"
)
_LONGEST_LABEL = 200
_GAP = r"[\s_.,;:=-]"
_NUMBER = r"(?P<number>(?:(?<![\w.])-)?(?:\d+(?:[.,]\d+)?|(?<![\w.])\.\d+)(?:e[-+]\d+)?)"
_UNIT = "|".join(sorted(units.UNITS, key=len, reverse=True))
# Other single letters before a number are too often sample codes.
_LEADING_UNIT = "|".join(unit for unit in units.UNITS if len(unit) > 1 or unit in "dh")
_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"(?P<before>.*?){_NUMBER}[\s_.-]?[(\[]?(?P<unit>{_UNIT})[)\]]?(?P<after>|{_GAP}.*)",
        rf"(?P<before>|.*{_GAP})(?P<unit>{_LEADING_UNIT})[\s_.]?{_NUMBER}(?P<after>|{_GAP}.*)",
        rf"(?P<before>.*?){_NUMBER}(?P<after>|[\s_.-]?[a-c]|\s*\(\d+\))",
        rf"(?P<before>[tx]?){_NUMBER}(?P<after>[\s_-]\D.*)",
    )
]
REPLICATE = re.compile(
    rf"(?:^|{_GAP}|(?<=\d))\(?(?:r|rep|replicate|biorep)[\s_.-]?(\d+|[a-c])\)?(?=$|{_GAP})",
    re.IGNORECASE,
)
_CLOCK = re.compile(r"(\d+)(?::|\s*h\s*)([0-5]\d)(?::([0-5]\d)|\s*(?:m|min))?", re.IGNORECASE)
_SAMPLE_WORD = re.compile(
    r"(^|.*[\W_])(s|sample|gsm|[sed]rr|p|pt|patient|array|lane|id)", re.IGNORECASE
)
_TIME_WORD = re.compile(rf"(?:^|{_GAP})(?:t|x|tp|time|time ?point)$", re.IGNORECASE)


class TimeLabel(NamedTuple):
    time: float
    unit: str | None = None
    experiment: str = ""
    replicate: str = ""
    bare: bool = False
    """Whether the label is a number and nothing else."""


def parse_label(label: object) -> TimeLabel | None:
    """None for a label that holds no time."""
    if isinstance(label, timedelta):
        return TimeLabel(label.total_seconds() / 60, "min")
    if isinstance(label, Real):
        return TimeLabel(float(label), bare=True)
    whole = text = " ".join(str(label).replace("\N{MINUS SIGN}", "-").split())
    if len(text) > _LONGEST_LABEL:
        return None
    if marked := REPLICATE.search(text):
        text = text[: marked.start()] + text[marked.end() :]
    replicate = marked[1] if marked else ""
    if clock := _CLOCK.fullmatch(text):
        hours, minutes, seconds = (int(part or 0) for part in clock.groups())
        return TimeLabel(60 * hours + minutes + seconds / 60, "min", replicate=replicate)
    if not (match := next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)):
        return None
    before, after = (match[side].strip(" _.,;:=+-()") for side in ("before", "after"))
    if after.isdigit() or after.lower() in ("a", "b", "c"):
        replicate, after = after, ""
    return TimeLabel(
        time=float(match["number"].replace(",", ".")),
        unit=units.canonical(match.groupdict().get("unit")),
        experiment="_".join(filter(None, [_TIME_WORD.sub("", before), after])),
        replicate=replicate,
        bare=whole == match["number"],
    )


def without_renaming(labels: Sequence[Any]) -> list[Any]:
    """Undoes the 10, 10.1, 10.2 that pandas and R make of replicate columns with one name."""
    texts = [label for label in labels if isinstance(label, str)]
    if signed := next(filter(re.compile(r"X\.\d+").fullmatch, texts), None):
        raise ValueError(
            f"column {signed!r} is R's spelling of a signed time; write it as a number"
        )
    marked = {text: match for text in texts if (match := re.fullmatch(r"(.+)\.([1-8])", text))}
    present = set(texts)
    follow_on = all(
        (mark[1] if mark[2] == "1" else f"{mark[1]}.{int(mark[2]) - 1}") in present
        for mark in marked.values()
    )
    # Real tenths run on to .9, skip some, or stay under one whole number.
    if (
        not follow_on
        or len({mark[1] for mark in marked.values()}) < 2
        or any(text.endswith(".9") for text in texts)
    ):
        return list(labels)
    return [marked[label][1] if label in marked else label for label in labels]


def look_numbered(labels: Sequence[TimeLabel]) -> bool:
    """Whether these are samples counted off, as T1, T2, T3 or GSM85863, GSM85870 are."""
    if any(label.unit or label.bare for label in labels):
        return False
    numbers, name = sorted({label.time for label in labels}), labels[0].experiment
    steps = [later - earlier for earlier, later in pairwise(numbers)]
    if set(steps) <= {1} or _SAMPLE_WORD.fullmatch(name):
        return True
    # Times start near 0, and are round or spread out; a list of samples with some left out is not.
    is_ragged = steps != sorted(steps) and math.gcd(*map(int, numbers)) == 1
    is_late = numbers[0] > max(numbers[-1] / 2, 100)
    return (
        bool(name) and numbers[0] != 0 and (is_late or is_ragged or 2 * steps.count(1) > len(steps))
    )


def to_times(
    labels: Sequence[TimeLabel], spelled: Sequence[object], unit: str | None
) -> tuple[list[float], str | None]:
    """The times of one experiment and their unit. `unit` is that of labels without one."""
    shown, unit = examples([str(label) for label in spelled], 4), units.canonical(unit)
    stated = {label.unit for label in labels if label.unit}
    if not unit and len(labels) > 1 and look_numbered(labels):
        raise NoTimesError(
            f"the columns ({shown}) look numbered, not timed. If those numbers are the times, "
            f"state their unit (unit=); otherwise {HOW_TO_GIVE_TIMES}"
        )
    if not unit and stated and any(label.time and not label.unit for label in labels):
        raise ValueError(
            f"some of the times ({shown}) have a unit and some do not; give each its unit, or "
            "state that of the bare numbers (unit=)"
        )
    target = unit or min(stated, key=units.SECONDS.__getitem__, default=None)
    fractions = [units.conversion(label.unit, target) for label in labels]
    return [x.time * up / down for x, (up, down) in zip(labels, fractions, strict=True)], target


class ParsedTimes(NamedTuple):
    times: list[float]
    unit: str | None
    replicates: list[str] | None
    names: list[str] | None


def parse_times(labels: Sequence[object], unit: str | None) -> ParsedTimes:
    """`to_times` for labels that must all be times of one experiment."""
    parsed = []
    for label in without_renaming(labels):
        if (found := parse_label(label)) is None:
            raise ValueError(f"{label!r} is not a time, such as 0, 15 or 30min")
        parsed.append(found)
    names = list({label.experiment.lower(): label.experiment for label in parsed}.values())
    if len(names) > 1:
        shown = examples([name or "unnamed" for name in names])
        raise ValueError(f"the times belong to several experiments ({shown}); keep one")
    texts = [label for label in labels if isinstance(label, str)]
    return ParsedTimes(
        *to_times(parsed, labels, unit),
        replicates=[x.replicate or "1" for x in parsed]
        if any(x.replicate for x in parsed)
        else None,
        names=texts if len(set(texts)) == len(labels) else None,
    )
