"""The times that a header's spans stand for. Signs, units and dates are judged over all of them."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from genetempo.data import units
from genetempo.data.gene_ids import examples
from genetempo.data.time_spans import CLOCK, Mark, Span, as_float

if TYPE_CHECKING:
    from collections.abc import Sequence

_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")
_MINUS_WORD = re.compile(r"(?<![a-z])(minus|neg)[ _]?$", re.IGNORECASE)
# Ageing studies stop near this many months, and few courses in minutes do without being round.
_MOST_MONTHS = 36


class Located(NamedTuple):
    """A span, with the rest of its label on either side."""

    before: str
    span: Span
    after: str
    label: str


def _word_before(before: str, span: Span) -> str:
    return span.lead or re.split(r"[ _.]", before.rstrip(" _."))[-1].lower()


def _signed(found: Sequence[Located]) -> tuple[list[int], list[Located]]:
    """Each time's sign, and the labels without those dashes that were signs or separators.

    A dash after a word is a sign only where the header also has that word without one.
    """
    joints: dict[str, set[str]] = {}
    for before, span, _, _ in found:
        joint = span.joint or before[len(before.rstrip(" _.")) :]
        joints.setdefault(_word_before(before, span), set()).add(joint)
    dashed = [
        x
        for x in found
        if x.span.joint == "-"
        and (x.span.lead or x.before[-1:].isalnum() or x.before.endswith(("+", "-")))
    ]
    has_minus_zero = any(
        not as_float(x.span.parts[0][0]) for x in dashed if x.span.mark != Mark.DATE
    )
    sizes = list(
        dict.fromkeys(as_float(x.span.parts[0][0]) for x in dashed if x.span.mark != Mark.DATE)
    )
    if (
        len(dashed) == len(found)
        and len(sizes) > 1
        and not has_minus_zero
        and sizes == sorted(sizes)[::-1]
    ):
        raise ValueError(f"the dash in {found[0].label!r} could be a minus or a separator")
    signs, located = [], []
    for place in found:
        before, span, _, label = place
        others = joints[_word_before(before, span)] - {"-"}
        is_negative = span.joint.endswith("-")
        if before.endswith(("_.", "..")) or (span.lead == "x" and span.joint == "."):
            raise ValueError(f"{label!r} is R's spelling of a signed time; write it as a number")
        if span.joint in ("-", "+") and (span.lead or before[-1:].isalnum()):
            if has_minus_zero:
                is_negative = False
                # Dox-0h beside Dox+0h: the sign belongs to the name.
                before += span.joint if "+" in others else ""
            elif is_negative and others - {"", "+"}:
                raise ValueError(f"the dash in {label!r} could be a minus or a separator")
            else:
                is_negative = is_negative and bool(others)
        elif before.endswith(("+", "-")) and (has_minus_zero or len(dashed) == len(found)):
            is_negative = False
        elif is_negative and before.endswith("-"):
            before = before[:-1]
        if word := _MINUS_WORD.search(before):
            is_negative, before = True, before[: word.start()]
        signs.append(-1 if is_negative else 1)
        located.append(place._replace(before=before))
    return signs, located


def _dates(texts: list[str]) -> tuple[list[float], str]:
    """Days since the first, or hours if they differ in their time of day."""
    readings = set()
    for order in ("%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y", "%d-%m-%y", "%m-%d-%y"):
        with suppress(ValueError):
            moments = []
            for text in texts:
                day, _, clock = re.sub(r"[/.]", "-", text).replace("T", " ").partition(" ")
                time = ":".join([*(clock or "0:0").split(":"), "0"][:3])
                moments.append(datetime.strptime(f"{day} {time}", f"{order} %H:%M:%S"))
            first = min(moments)
            readings.add(tuple((moment - first).total_seconds() / 3600 for moment in moments))
    if len(readings) != 1:
        problem = "could have the day or the month first" if readings else "are not all valid"
        raise ValueError(f"the dates ({examples(texts)}) {problem}; write them as 2021-01-25")
    hours = readings.pop()
    if all(elapsed % 24 == 0 for elapsed in hours):
        return [elapsed / 24 for elapsed in hours], "d"
    return list(hours), "h"


def _meaning_of_m(parts: list[tuple[str, str]], unit: str | None, shown: str) -> str:
    others = {units.canonical(spelled) for _, spelled in parts if spelled.lower() != "m"}
    numbers = [as_float(number) for number, spelled in parts if spelled.lower() == "m"]
    if unit in ("month", "year") or others & {"month", "year"}:
        return "month"
    are_round = max(numbers) > _MOST_MONTHS or all(number % 5 == 0 for number in numbers)
    if (
        unit in ("s", "min", "h")
        or others & {"s", "min", "h"}
        or (are_round and not others & {"d", "wk"})
    ):
        return "min"
    raise ValueError(
        f'in the times ({shown}), m could be minutes or months; say which with unit="min" or '
        'unit="month"'
    )


def times_of(
    found: Sequence[Located], unit: str | None
) -> tuple[list[float], str | None, list[Located]]:
    """The times in `unit`, else in the smallest one stated; that unit; and what is left over."""
    shown = examples([place.label for place in found], 4)
    signs, found = _signed(found)
    parts = [part for place in found for part in place.span.parts]
    if found[0].span.mark == Mark.DATE:
        elapsed, own = _dates([text for text, _ in parts])
        up, down = units.conversion(own, unit)
        return [time * up / down for time in elapsed], unit or own, found
    if grouped := next((number for number, _ in parts if _THOUSANDS.fullmatch(number)), None):
        raise ValueError(
            f"the time {grouped!r} could have a decimal comma or a thousands separator; write it "
            "without"
        )
    meanings = {spelled: units.canonical(spelled) for _, spelled in parts} | {CLOCK: "h"}
    for spelled in meanings.keys() & {"m", "M"}:
        meanings[spelled] = _meaning_of_m(parts, unit, shown)
    stated = {meant for _, spelled in parts if (meant := meanings[spelled])}
    if stated and not unit and any(as_float(number) and not spelled for number, spelled in parts):
        raise ValueError(
            f"some of the times ({shown}) have a unit and some do not; give each its unit, or "
            "state that of the bare numbers (unit=)"
        )
    target = unit or min(stated, key=units.SECONDS.__getitem__, default=None)
    times = []
    for sign, place in zip(signs, found, strict=True):
        total = 0.0
        for number, spelled in place.span.parts:
            up, down = units.conversion(meanings[spelled], target)
            total += as_float(number) * up / down
        # Adding 0 turns -0 into 0, and rounding makes 0.1 h equal to 6 min.
        times.append(float(f"{sign * total + 0.0:.15g}") if stated else sign * total + 0.0)
    if all(place.span.parts[0][1] == CLOCK for place in found):
        _refuse_midnight([as_float(place.span.parts[0][0]) for place in found], shown)
    return times, target, found


def _refuse_midnight(hours: list[float], shown: str) -> None:
    if max(hours) < 24 and hours[0] > min(hours) + 6:
        raise ValueError(f"the times of day ({shown}) seem to pass midnight; give elapsed times")
