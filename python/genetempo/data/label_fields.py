"""What the rest of each label says, once its time is known: its experiment and its replicate.

The labels are cut into fields. One that counts 1, 2, 3 or A, B, C at each time numbers the
replicates; one whose every value has a single time numbers the samples; others name conditions.
"""

from __future__ import annotations

import re
from collections import defaultdict
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

_GAP = r"[\s_.,;:=|()\[\]]"
# A dash or a slash parts two words. At a word's edge it belongs to it, as in Dox- and p53-/-.
_FIELD = re.compile(
    rf"((?:{_GAP}|-(?={_GAP})(?<!\w-)(?<![/+]-))*(?:(?<=[^\W_])[-/]|(?<![^\s_])/)?)"
    rf"((?:(?!{_GAP})(?!(?<=[^\W_])[-/][^\W_]).|(?<=\d)\.(?=\d))*)"
)
REPLICATE = re.compile(
    r"(?:^|[\s_.,;:=-]+|(?<=\d)|(?<=\dh)|(?<=\dmin))\(?(?:bio(?:logical)?[\s_.-]?)?"
    r"(?:(?:rep|replicate|repl)[\s_.#-]?(\d+|[a-h])|b?r(\d\d?|[a-c]))\)?(?=$|[\s_.,;:=/-])"
    r"|\s*\((\d\d?)\)$",
    re.IGNORECASE,
)
_SERIAL = re.compile(r"(\D*)\d+|[A-Za-z]()")
_SAMPLE_WORD = re.compile(r"s|sample|gsm|[sed]rr|lib|library|array|id|l|m", re.IGNORECASE)


class Field(NamedTuple):
    gap: str
    text: str


def split_replicate(label: str, names: Collection[int] = ()) -> tuple[str, str]:
    """The label without a mark such as r1 or "rep B", and that replicate.

    `names` are the positions of letters that are known to be part of a name.
    """
    marks = [
        m for m in REPLICATE.finditer(label) if not any(m.start() <= at < m.end() for at in names)
    ]
    if not marks:
        return label, ""
    mark = marks[-1]
    rest = label[: mark.start()] + label[mark.end() :]
    replicate = next(filter(None, mark.groups()))
    return rest.lstrip(" _.-") if mark.start() == 0 and rest[1:2] != "-" else rest, replicate


def _fields(text: str) -> list[Field]:
    return [Field(gap, word) for gap, word in _FIELD.findall(text) if word.strip("/")]


def is_counter(values: Sequence[str]) -> bool:
    """Whether these are 1, 2, 3 or A, B, C, from the start and with none left out."""
    distinct = {value.lower() for value in values}
    if all(map(str.isdecimal, distinct)):
        return {int(value) for value in distinct} == set(range(1, len(distinct) + 1))
    return distinct == set("abcdefghijklmnopqrstuvwxyz"[: len(distinct)])


def _is_serial(values: list[str], times: Sequence[float]) -> bool:
    times_of = defaultdict(set)
    for value, time in zip(values, times, strict=True):
        times_of[value].add(time)
    return all(len(own) == 1 and _SERIAL.fullmatch(value) for value, own in times_of.items())


def _without_number(serial: Field) -> Field:
    word = next(filter(None, _SERIAL.findall(serial.text)[0]), "")
    return serial._replace(text="" if _SAMPLE_WORD.fullmatch(word) else word)


def experiments_and_replicates(
    sides: Sequence[tuple[str, str]], times: Sequence[float], marked: Sequence[str]
) -> tuple[list[str], list[str]]:
    """`sides` are the texts before and after each time, and `marked` the stated replicates."""
    befores = [_fields(before) for before, _ in sides]
    afters = [_fields(re.sub(r"^[-/](?=\w)", "_", after)) for _, after in sides]
    replicates = list(marked)
    for rows in (afters, befores):
        widths = set(map(len, rows))
        aligned = range(min(widths)) if len(widths) == 1 else [0, -1][: min(widths)]
        for at in aligned:
            if _is_serial([row[at].text for row in rows], times):
                for row in rows:
                    row[at] = _without_number(row[at])
    for rows in (befores, afters):
        rows[:] = [[field for field in row if field.text] for row in rows]

    if not any(replicates):
        _take_counter(befores, afters, replicates)
    spellings: dict[str, str] = {}
    names = []
    for before, after in zip(befores, afters, strict=True):
        halves = (
            "".join(map("".join, side))[len(side[0].gap) :] for side in (before, after) if side
        )
        key = " ".join(field.text.lower() for field in before + after)
        names.append(
            spellings.setdefault(key, " ".join(re.split(r"[\s()\[\]]+", "_".join(halves))))
        )
    return names, replicates


def _take_counter(
    befores: list[list[Field]], afters: list[list[Field]], replicates: list[str]
) -> None:
    """Moves the field that counts replicates, if there is one, out of the names."""
    # The last field may be left out where a time has one sample.
    ends = [row[-1].text if row else "" for row in afters]
    counted = [end for end in ends if end.isdecimal() or (len(end) == 1 and end.isalpha())]
    if len(set(counted)) > 1 and is_counter(counted):
        for at, end in enumerate(ends):
            if end in counted:
                replicates[at] = afters[at].pop().text
        return
    for rows in (afters, befores):
        for at in (-1, 0):
            values = [row[at].text if row else "" for row in rows]
            if len(set(values)) > 1 and all(map(str.isdecimal, values)) and is_counter(values):
                replicates[:] = [row.pop(at).text for row in rows]
                return
