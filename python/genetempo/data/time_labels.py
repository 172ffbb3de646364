"""Reads a header's labels together, as one pattern with a field for the time.

Every place in the labels where the time could stand is one reading. A reading holds if it accounts
for the whole of each label, and gives every experiment a course of times. The most plainly marked
reading is taken; two that are equally plain are refused.
"""

from __future__ import annotations

import math
import re
from collections import defaultdict
from itertools import pairwise
from numbers import Real
from typing import TYPE_CHECKING, NamedTuple

from genetempo.data import units
from genetempo.data.gene_ids import examples
from genetempo.data.label_fields import experiments_and_replicates
from genetempo.data.label_spellings import (
    USE_A_SHEET,
    USUAL_FRACTIONS,
    as_label,
    split_replicates,
    with_dots_as_gaps,
    without_dot_replicates,
    without_paths,
)
from genetempo.data.time_spans import Mark, Span, as_float, find_spans, seconds_of
from genetempo.data.time_values import Located, times_of
from genetempo.exceptions import NoTimesError

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

HOW_TO_GIVE_TIMES = (
    "label each column with its time, such as 0, 15 or 30min, or give a sample sheet "
    "(samples=) with the columns sample and time"
)
_LONGEST_LABEL = 300
_MOST_NUMBERS = 6
_SAMPLE_WORD = re.compile(
    r"(^|.*[\W_])(s|sample|gsm|[sed]rr|p|pt|patient|array|lane|id|column)", re.IGNORECASE
)

_BASELINE = re.compile(
    r"(control|cn?trl|mock|baseline|(un|non|pre)[ _-]?(treat|stim|infect|induc))|"
    r"(?<![a-z])(ctl|ctr|con|base|basal|naive|pre|before|veh(icle)?|dmso|pbs|sham|[un]t)(?![a-z])",
    re.IGNORECASE,
)
_SUMMARY = re.compile(
    r"mean|median|average|avg|total|sum|ratio|(?<![a-z])(vs|sd|fc)(?![a-z])", re.IGNORECASE
)


class Sample(NamedTuple):
    time: float
    experiment: str = ""
    replicate: str = ""


class Design(NamedTuple):
    samples: dict[int, Sample]
    """By column; one that is left out holds no time."""
    unit: str | None
    mark: Mark = Mark.FREE


def look_numbered(times: Sequence[float], name: str) -> bool:
    """Whether these are samples counted off, as T1, T2, T3 or GSM85863, GSM85870 are."""
    numbers = sorted(set(times))
    steps = [later - earlier for earlier, later in pairwise(numbers)]
    if set(steps) <= {1} or _SAMPLE_WORD.fullmatch(name):
        return True
    if not name or numbers[0] <= 0 or not all(number.is_integer() for number in numbers):
        return False
    # Times start near 0, and are round or spread out; a list of samples with some left out is not.
    is_ragged = steps != sorted(steps) and math.gcd(*map(int, numbers)) == 1
    is_late = numbers[0] > max(numbers[-1] / 2, 100)
    return is_late or is_ragged or 2 * steps.count(1) > len(steps)


class _Header:
    def __init__(self, spelled: Sequence[object], unit: str | None) -> None:
        self.spelled = list(map(as_label, spelled))
        self.unit = units.canonical(unit)
        labels = without_dot_replicates(without_paths(self.spelled))
        labels, self.replicates = map(list, zip(*split_replicates(labels), strict=True))
        self.labels = with_dots_as_gaps(labels)
        self.spans = [find_spans(x) if len(x) <= _LONGEST_LABEL else [] for x in self.labels]
        self._demote_false_units()

    def _demote_false_units(self) -> None:
        """The D of 0A, 0B, 0C, 0D is no unit, and nor are the letters of 5H beside 5D."""
        letters: dict[str, set[str]] = defaultdict(set)
        for label in self.labels:
            for number, letter in re.findall(
                r"(?<![\d.])(\d+)[ _.-]?([a-zA-Z])(?![a-zA-Z\d])", label
            ):
                letters[number].add(letter.lower())
        if not letters or 2 * sum(len(own) > 1 for own in letters.values()) <= len(letters):
            return
        for spans in self.spans:
            for at, span in enumerate(spans):
                (number, unit), *more = span.parts
                if (
                    span.mark == Mark.UNIT
                    and len(unit) == 1
                    and not more
                    and span.lead not in ("zt", "ct")
                    and len(letters[number]) > 1
                ):
                    mark = Mark.NAMED if span.lead else Mark.FREE
                    spans[at] = span._replace(end=span.end - 1, mark=mark, parts=((number, ""),))

    def _locate(self, column: int, span: Span) -> Located:
        label = self.labels[column]
        return Located(label[: span.start], span, label[span.end :], self.spelled[column])

    def _with_unmarked(self, found: dict[int, Located]) -> dict[int, Located]:
        """Adds the labels of the same pattern that lack the unit, as wt_0 beside wt_2h."""
        fronts = {place.before.lower().rstrip(" _.-") for place in found.values()}
        for column, spans in enumerate(self.spans):
            for span in spans if column not in found else ():
                place = self._locate(column, span)
                is_number = span.mark <= Mark.NAMED and not place.after[:1].isalnum()
                if is_number and place.before.lower().rstrip(" _.-") in fronts:
                    found.setdefault(column, place)
        return dict(sorted(found.items()))

    def places(self, least: Mark, most: Mark) -> Iterator[dict[int, Located]]:
        """The nth span of these kinds in every label, counted from either end."""
        own = [[span for span in spans if least <= span.mark <= most] for spans in self.spans]
        deepest = min(max(map(len, own)), _MOST_NUMBERS)
        seen = []
        for at in [*range(-1, -deepest - 1, -1), *range(deepest)]:
            chosen = {c: spans[at] for c, spans in enumerate(own) if -len(spans) <= at < len(spans)}
            found = {column: self._locate(column, span) for column, span in chosen.items()}
            if least >= Mark.INITIAL:
                found = self._with_unmarked(found)
            varies = len({(x.span.parts, x.span.joint) for x in found.values()}) > 1
            if varies and 2 * len(found) > sum(map(bool, self.spans)) and found not in seen:
                seen.append(found)
                yield found

    def design(self, found: dict[int, Located]) -> Design:
        times, unit, places = times_of(list(found.values()), self.unit)
        clocks = {place.span.lead for place in places} >= {"zt", "ct"}
        sides = [(x.before + f"_{x.span.lead.upper()}" * clocks, x.after) for x in places]
        marked = [self.replicates[column] for column in found]
        names, replicates = experiments_and_replicates(sides, times, marked)
        samples = dict(zip(found, map(Sample, times, names, replicates, strict=True), strict=True))
        marks = sorted(place.span.mark for place in places)
        return Design(
            samples, unit, marks[len(marks) // 2] if marks[-1] <= Mark.NAMED else marks[-1]
        )

    def courses(self, found: dict[int, Located], *, trust_numbers: bool) -> Design | None:
        """The design without the groups of numbered samples; None if most samples are such."""
        design = self.design(found)
        times = defaultdict(list)
        for sample in design.samples.values():
            times[sample.experiment].append(sample.time)
        are_bare = all(not x.before and not x.span.lead.strip("x") for x in found.values())
        is_trusted = trust_numbers or design.mark > Mark.NAMED or (are_bare and len(times) == 1)
        self._refuse_misreadings(design, times)
        timed = {
            name
            for name, own in times.items()
            if len(set(own)) > 1 and (is_trusted or not look_numbered(own, name))
        }
        kept = {c: sample for c, sample in design.samples.items() if sample.experiment in timed}
        if 2 * len(kept) <= sum(map(bool, self.spans)):
            if design.mark == Mark.UNIT and len(design.samples) == len(self.labels):
                self._refuse_lone(design, times)
            return None
        lone = {c: s for c, s in design.samples.items() if len(set(times[s.experiment])) == 1}
        return design._replace(samples=dict(sorted((kept | lone).items())))

    def _refuse_misreadings(self, design: Design, times: dict[str, list[float]]) -> None:
        names = {name.lower().replace(".", "") for name in times}
        if names >= {"am", "pm"} or (names >= {"e", "p"} and design.mark == Mark.GLUED):
            shown = examples([self.spelled[column] for column in design.samples], 4)
            raise ValueError(
                f"the columns ({shown}) are on two clocks ({' and '.join(times)}); "
                f"give each its time since the start, or {USE_A_SHEET}"
            )

    def _refuse_lone(self, design: Design, times: dict[str, list[float]]) -> None:
        for column, sample in design.samples.items():
            if len(set(times[sample.experiment])) == 1:
                raise ValueError(
                    f"column {self.spelled[column]!r} is not a time of any course: no other time "
                    f"is labelled {sample.experiment or 'like it'!r}. Rename it, or {USE_A_SHEET}"
                )

    def _refuse_baseline(self, design: Design, times: dict[str, list[float]]) -> None:
        """A control without a time may be the start of a course that has no other."""
        untimed = [x for column, x in enumerate(self.spelled) if column not in design.samples]
        controls = [x for x in untimed if _BASELINE.search(x) and not _SUMMARY.search(x)]
        if controls and any(min(own) > 0 for own in times.values()):
            raise ValueError(
                f"the columns {examples(controls)} could be time 0, or no part of the course; "
                "give them the time 0, or leave them out, in the header or in a sample sheet "
                "(samples=)"
            )

    def check(self, design: Design, found: dict[int, Located]) -> None:
        """Refuses a reading that leaves part of a label unexplained."""
        times = defaultdict(list)
        for sample in design.samples.values():
            times[sample.experiment].append(sample.time)
        self._refuse_lone(design, times)
        self._refuse_baseline(design, times)
        shown = examples([self.spelled[column] for column in design.samples], 4)
        places = [found[column] for column in design.samples]
        decimals = {
            tuple(x.span.parts[0][0].split(".")) for x in places if "." in x.span.parts[0][0]
        }
        wholes, fractions = {whole for whole, _ in decimals}, {part for _, part in decimals}
        are_crossed = len(wholes) > 1 < len(fractions) and len(decimals) == len(wholes) * len(
            fractions
        )
        if are_crossed and not fractions <= USUAL_FRACTIONS and len(fractions) < 9:
            raise ValueError(
                f"in the columns ({shown}), the point could be a separator; {USE_A_SHEET}"
            )
        starts = [re.search(r"(?<![^\W_])\d+(\.\d+)?$", place.before) for place in places]
        if all(
            start and x.span.joint == "-" and float(start[0]) < as_float(x.span.parts[0][0])
            for start, x in zip(starts, places, strict=True)
        ):
            raise ValueError(f"the columns ({shown}) are ranges of time; {USE_A_SHEET}")
        are_apart = sum(len(set(own)) for own in times.values()) == len(
            set().union(*times.values())
        )
        if len(times) > 1 and are_apart and design.mark == Mark.GLUED:
            raise ValueError(
                f"the columns ({shown}) are on several clocks ({examples(list(times))}), which "
                f"could be one course or several; {USE_A_SHEET}"
            )
        days = [re.search(r"(?<![a-z\d])d(\d+)[ _.-]?$", x.before, re.IGNORECASE) for x in places]
        if len(times) > 1 and design.mark == Mark.UNIT and all(days):
            latest = max(
                as_float(n) * seconds_of(u or "s") for x in places for n, u in x.span.parts
            )
            if latest < units.SECONDS["d"]:
                raise ValueError(
                    f"in the columns ({shown}), D could be a day or a donor; {USE_A_SHEET}"
                )


def _best(header: _Header, readings: list[tuple[Design, dict[int, Located]]]) -> Design:
    def distinct_times(design: Design) -> list[float]:
        return sorted({sample.time for sample in design.samples.values()})

    readings.sort(key=lambda reading: (reading[0].mark, len(reading[0].samples)), reverse=True)
    (best, found), *others = readings
    for rival, _ in others:
        is_as_plain = rival.mark == best.mark or (
            best.mark == Mark.FREE and len(distinct_times(rival)) > len(distinct_times(best))
        )
        if (
            is_as_plain
            and len(rival.samples) >= len(best.samples)
            and rival.samples != best.samples
        ):
            either, other = (
                examples([f"{t:g}" for t in distinct_times(d)], 4) for d in (best, rival)
            )
            raise ValueError(
                f"the columns ({examples(header.spelled, 4)}) have two readings: the times could "
                "be "
                f"{either}, or {other}; {USE_A_SHEET}"
            )
    header.check(best, found)
    return best


def _starts_at_zero(design: Design) -> bool:
    return min(sample.time for sample in design.samples.values()) <= 0


def interpret(labels: Sequence[object], unit: str | None) -> Design:
    """Each column's time, experiment and replicate. `unit` is that of bare numbers."""
    if all(isinstance(label, Real) for label in labels):
        times = (float(label) for label in labels)  # type: ignore[arg-type]
        return Design(dict(enumerate(map(Sample, times))), units.canonical(unit))
    header = _Header(labels, unit)

    def readings(least: Mark, most: Mark, trust: bool) -> list[tuple[Design, dict[int, Located]]]:
        designs = (
            (header.courses(at, trust_numbers=trust), at) for at in header.places(least, most)
        )
        return [(design, found) for design, found in designs if design]

    if found := readings(Mark.UNIT, Mark.UNIT, False):
        return _best(header, found)
    timed = readings(Mark.GLUED, Mark.NAMED, False)
    weak = readings(Mark.INITIAL, Mark.INITIAL, False) or readings(Mark.DATE, Mark.DATE, False)
    every = readings(Mark.GLUED, Mark.NAMED, True)
    numbered = [reading for reading in every if reading[1] not in [at for _, at in timed]]
    # 1, 2, 3 beside another number count replicates, and S1, S2, S3 samples; t1, t2 and 0, 1, 2
    # could be the times.
    rivals = [
        (design, at)
        for design, at in numbered
        if design.mark == Mark.NAMED or (design.mark == Mark.FREE and _starts_at_zero(design))
    ]
    if not unit and (rivals or (numbered and not timed and not weak)):
        raise NoTimesError(
            f"the columns ({examples(header.spelled, 4)}) look numbered, not timed. If those "
            f"numbers are the times, state their unit (unit=); otherwise {HOW_TO_GIVE_TIMES}"
        )
    if timed or rivals:
        # In D1_0, D1_15 the initial is no plainer than the other number.
        weak = [(design._replace(mark=Mark.FREE), at) for design, at in weak]
    if not (found := timed + rivals + weak or numbered):
        raise NoTimesError(
            f"the columns ({examples(header.spelled)}) are not two or more times; "
            f"{HOW_TO_GIVE_TIMES}"
        )
    return _best(header, found)


class ParsedTimes(NamedTuple):
    times: list[float]
    unit: str | None
    replicates: list[str] | None
    names: list[str] | None


def parse_times(labels: Sequence[object], unit: str | None) -> ParsedTimes:
    """`interpret` for labels that must all be times of one experiment."""
    design = interpret(labels, unit) if len(labels) else Design({}, None)
    if untimed := [label for column, label in enumerate(labels) if column not in design.samples]:
        raise ValueError(f"{untimed[0]!r} is not a time, such as 0, 15 or 30min")
    samples = design.samples.values()
    if len(names := list(dict.fromkeys(sample.experiment or "unnamed" for sample in samples))) > 1:
        raise ValueError(f"the times belong to several experiments ({examples(names)}); keep one")
    replicates = [sample.replicate for sample in samples]
    texts = [label for label in labels if isinstance(label, str)]
    return ParsedTimes(
        [sample.time for sample in samples],
        design.unit,
        replicates=[replicate or "1" for replicate in replicates] if any(replicates) else None,
        names=texts if len(set(texts)) == len(labels) else None,
    )


def parse_cells(cells: Sequence[object], unit: str | None) -> tuple[list[float], str | None]:
    """The times in a column of a sample sheet. Any words around them must be the same in all."""
    if all(isinstance(cell, Real) and math.isfinite(cell) for cell in cells):
        return [float(cell) for cell in cells], units.canonical(unit)  # type: ignore[arg-type]
    texts = list(map(as_label, cells))
    places = {}
    for text in dict.fromkeys(texts):
        spans = find_spans(text) if len(text) <= _LONGEST_LABEL else []
        plainest = [span for span in spans if span.mark == max(other.mark for other in spans)]
        if len(plainest) != 1:
            raise NoTimesError(f"{text!r} is not a time, such as 0, 15 or 30min")
        (span,) = plainest
        places[text] = Located(text[: span.start], span, text[span.end :], text)
    if len({place.span.mark == Mark.DATE for place in places.values()}) > 1:
        raise ValueError(f"the times ({examples(list(places), 4)}) mix dates and durations")
    times, own_unit, rest = times_of(list(places.values()), units.canonical(unit))
    # Time 0 is the same on any clock.
    clocks = {
        re.sub(
            r"[\W_]+", " ", f"{x.before} {x.span.lead * (x.span.lead in ('zt', 'ct'))} {x.after}"
        )
        .lower()
        .strip(): x.label
        for x, time in zip(rest, times, strict=True)
        if time or x.span.mark == Mark.GLUED
    }
    if len(clocks) > 1:
        shown = " and ".join(map(repr, list(clocks.values())[:2]))
        raise ValueError(
            f"the times {shown} are not on one clock; give them as numbers in one unit"
        )
    are_named = all(x.span.mark in (Mark.GLUED, Mark.NAMED) for x in rest)
    if are_named and not own_unit and len(times) > 1 and look_numbered(times, ""):
        raise NoTimesError(
            f"the times ({examples(list(places), 4)}) look numbered, not timed. If those numbers "
            "are the times, state their unit (unit=)"
        )
    time_of = dict(zip(places, times, strict=True))
    return [time_of[text] for text in texts], own_unit
