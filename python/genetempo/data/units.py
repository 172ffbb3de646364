"""Units of time."""

from __future__ import annotations

_SPELLINGS = {
    "s": ("s", "sec", "secs", "second", "seconds"),
    "min": ("min", "mins", "minute", "minutes", "m", "mn", "'"),
    "h": ("h", "hr", "hrs", "hour", "hours", "hpi", "hpf", "hpt", "hpa"),
    "d": ("d", "day", "days", "dpi", "dpf", "dpt", "dpa", "dpc"),
    "wk": ("wk", "wks", "w", "week", "weeks", "wpi"),
    "month": ("month", "months", "mo", "mos"),
    "year": ("year", "years", "yr", "yrs"),
}
UNITS = {spelling: unit for unit, spellings in _SPELLINGS.items() for spelling in spellings}
SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86_400, "wk": 604_800}
# The means of the calendar.
SECONDS |= {"month": 2_629_800, "year": 31_557_600}


def canonical(unit: str | None) -> str | None:
    """The short name of a known unit. Any other, such as "generations", stays as it is."""
    if unit is not None and not isinstance(unit, str):
        raise TypeError(f"unit must be text such as 'min', not {unit!r}")
    return UNITS.get(unit.strip().lower(), unit) if unit else None


def conversion(source: str | None, target: str | None) -> tuple[int, int]:
    """The fraction that turns times in `source` into `target`. A missing unit matches any."""
    if source is None or target is None or source == target:
        return 1, 1
    if source not in SECONDS or target not in SECONDS:
        known = ", ".join(SECONDS)
        raise ValueError(f"cannot convert times in '{source}' to '{target}'; known units: {known}")
    return SECONDS[source], SECONDS[target]
