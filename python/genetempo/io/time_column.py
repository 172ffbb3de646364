"""Finds the samples' times among the columns that describe them."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from genetempo.data import units
from genetempo.data.gene_ids import examples
from genetempo.data.label_fields import is_counter
from genetempo.data.time_labels import parse_cells
from genetempo.exceptions import NoTimesError
from genetempo.io import headings
from genetempo.io.headings import EXACT, is_number, position_of

if TYPE_CHECKING:
    from collections.abc import Sequence

    from genetempo.io.table import Table


class TimeColumn(NamedTuple):
    headings: tuple[str, ...]
    times: list[float]
    unit: str | None
    fit: int = EXACT

    def __str__(self) -> str:
        shown = examples([f"{time:g}" for time in sorted(set(self.times))], 4)
        return f"{self.headings[0]!r} ({shown})"


def _parsed(table: Table, heading: str, unit: str | None) -> TimeColumn:
    cells = table.facts[heading]
    stated = headings.unit_in(heading)
    own_units = next((own for name, own in table.facts.items() if headings.UNIT.fit(name)), None)
    if own_units and len(set(own_units)) == 1:
        stated = stated or units.canonical(own_units[0])
    elif own_units:
        cells = [f"{c} {u}" if is_number(c) else c for c, u in zip(cells, own_units, strict=True)]
    try:
        times, own = parse_cells(cells, stated or unit or table.unit)
    except ValueError as error:
        raise ValueError(f"in the column {heading!r}, {error}") from error
    up, down = units.conversion(own, units.canonical(unit))
    converted = [time * up / down for time in times]
    return TimeColumn(
        (heading,), converted, units.canonical(unit) or own, headings.TIME.fit(heading)
    )


def _summed(table: Table, names: Sequence[str], unit: str | None) -> TimeColumn:
    """The named columns, added up if they are several, as a day and an hour are."""
    known = list(table.facts)
    chosen = [known[position_of(name, known, "time_column")] for name in names]
    if len(chosen) == 1:
        return _parsed(table, chosen[0], unit)._replace(fit=EXACT)
    stated = [_parsed(table, heading, None).unit or "" for heading in chosen]
    if not set(stated) <= units.SECONDS.keys():
        raise ValueError("time columns can be added only if each states its unit")
    unit = unit or min(stated, key=units.SECONDS.__getitem__)
    parts = [_parsed(table, heading, unit) for heading in chosen]
    times = [sum(own) for own in zip(*(part.times for part in parts), strict=True)]
    return TimeColumn(tuple(chosen), times, parts[0].unit)


def _determines(one: TimeColumn, other: TimeColumn) -> bool:
    return len(set(zip(one.times, other.times, strict=True))) == len(set(one.times))


def _only_counts(column: TimeColumn) -> bool:
    return column.unit is None and is_counter([f"{time:g}" for time in column.times])


def _are_same(one: TimeColumn, other: TimeColumn) -> bool:
    if one.unit in units.SECONDS and other.unit in units.SECONDS:
        up, down = units.conversion(other.unit, one.unit)
    else:
        up, down = 1, 1
    # Dates count from the first, and either column may be rounded.
    first, other_first = min(one.times), min(other.times)
    slack = 0.01 * (max(one.times) - first)
    pairs = zip(one.times, other.times, strict=True)
    return all(abs((a - first) - (b - other_first) * up / down) <= slack for a, b in pairs)


def _refusal(one: TimeColumn, other: TimeColumn) -> ValueError:
    if _determines(one, other) or _determines(other, one) or one.unit == other.unit is None:
        advice = "choose one with time_column="
    elif None not in (one.unit, other.unit) and one.unit != other.unit:
        advice = "to add them up, give both as time_column="
    else:
        advice = "neither holds it alone, so give one time per sample in a sample sheet (samples=)"
    return ValueError(f"the time could be in the column {one} or in {other}; {advice}")


def find_time_column(
    table: Table, unit: str | None, named: str | Sequence[str] | None
) -> TimeColumn | None:
    """The column with the best heading whose values are times that vary; None if there is none."""
    if named:
        return _summed(table, [named] if isinstance(named, str) else named, unit)
    varying = [name for name, cells in table.facts.items() if len(set(cells)) > 1]
    columns, faults = [], []
    for heading in varying:
        if fit := headings.TIME.fit(heading.removesuffix(" (other channel)")):
            try:
                columns.append(_parsed(table, heading, unit)._replace(fit=fit))
            except ValueError as fault:
                if fit == EXACT:
                    faults.append(fault)
    columns = [column for column in columns if len(set(column.times)) > 1]
    best = [column for column in columns if column.fit == EXACT]
    if faults and not best:
        raise faults[0]
    best = best or columns
    # A column that numbers the time points gives way to one that measures them.
    numbering = [c for c in best if _only_counts(c._replace(unit=headings.unit_in(c.headings[0])))]
    numbering = [c for c in numbering if all(map(is_number, table.facts[c.headings[0]]))]
    measuring = [
        c
        for c in columns
        if c not in numbering and any(_determines(c, n) and _determines(n, c) for n in numbering)
    ]
    best = [column for column in best if column not in numbering or not measuring] or measuring
    if not best:
        return None
    chosen, *others = sorted(best, key=lambda column: column.unit is None)
    for other in others:
        if not _are_same(chosen, other):
            raise _refusal(chosen, other)
    if chosen in numbering and not chosen.unit and chosen.headings[0].lower().rstrip("s") != "time":
        raise NoTimesError(
            f"the column {chosen} looks numbered, not timed. If those numbers are the times, "
            "state their unit (unit=); otherwise add a column with the times"
        )
    return chosen
