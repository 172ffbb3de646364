"""Gives each sample of a table its experiment, time and replicate."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from genetempo.data import units
from genetempo.data.gene_ids import examples
from genetempo.data.label_fields import split_replicate
from genetempo.data.time_labels import HOW_TO_GIVE_TIMES, Design, Sample, interpret
from genetempo.data.time_spans import Mark
from genetempo.exceptions import NoTimesError
from genetempo.io import headings
from genetempo.io.headings import EXACT, position_of
from genetempo.io.time_column import TimeColumn, find_time_column
from genetempo.results.notes import Note

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from genetempo._typing import ReadOptions
    from genetempo.io.table import Table


@dataclass
class Plan:
    """A table's design, and the evidence for it."""

    samples: dict[int, Sample]
    """By column; one that is left out is not a time point."""
    unit: str | None
    roles: dict[str, str] = field(default_factory=dict)
    """By heading, what each fact about the samples was taken for."""
    notes: list[Note] = field(default_factory=list)

    def by_experiment(self) -> dict[str, dict[int, Sample]]:
        groups: dict[str, dict[int, Sample]] = defaultdict(dict)
        for column, sample in self.samples.items():
            groups[sample.experiment][column] = sample
        return groups


def _from_labels(table: Table, unit: str | None) -> Design:
    """`unit` is that of bare numbers, unless the table states theirs."""
    design = interpret(table.labels, table.unit or unit)
    target = units.canonical(unit) or design.unit
    up, down = units.conversion(design.unit, target)
    samples = {c: s._replace(time=s.time * up / down) for c, s in design.samples.items()}
    return Design(samples, target, design.mark)


def _labels_if_timed(table: Table, unit: str | None) -> Design | None:
    try:
        design = _from_labels(table, unit)
    except ValueError:
        return None
    return design if len(design.samples) == len(table.samples) else None


def _timed(table: Table, unit: str | None, options: ReadOptions, has_sheet: bool) -> Plan:
    """The samples with their times, from a column of facts or from their labels."""
    column = find_time_column(table, unit, options.get("time_column"))
    if column is None and has_sheet:
        column = _only_column(table, unit)
    if column is None:
        design = _from_labels(table, unit)
        return Plan(design.samples, design.unit)
    labelled = None if has_sheet else _labels_if_timed(table, None if column.fit < EXACT else unit)
    in_labels = labelled and [sample.time for sample in labelled.samples.values()]
    agree = in_labels is not None and len({*zip(in_labels, column.times, strict=True)}) == len(
        set(in_labels)
    ) == len(set(column.times))
    if column.fit < EXACT and not agree:
        if labelled and labelled.mark > Mark.NAMED:
            design = _from_labels(table, unit)
            return Plan(design.samples, design.unit)
        _check_loose(table, column, labelled)
    # Titles often tell conditions apart that the characteristics leave out.
    known = labelled.samples if labelled and agree else {}
    samples = {
        at: known.get(at, Sample(0))._replace(time=time) for at, time in enumerate(column.times)
    }
    return Plan(samples, column.unit, dict.fromkeys(column.headings, "time"))


def _only_column(table: Table, unit: str | None) -> TimeColumn:
    """A sheet with a single fact, as a CLS file is, can only mean that as the time."""
    if len(table.facts) == 1 and not headings.REPLICATE.fit(name := next(iter(table.facts))):
        try:
            if column := find_time_column(table, unit, name):
                return column
        except ValueError:
            pass
    raise ValueError(
        f"the sample sheet has no time column with two or more times, only "
        f"{examples(list(table.facts), 8) or 'names'}; head one 'time', or choose it with "
        "time_column="
    )


def _check_loose(table: Table, column: TimeColumn, labelled: Design | None) -> None:
    heading = column.headings[0]
    if labelled:
        raise ValueError(
            f"the time could be in the column {column}, or in the samples' names "
            f"({examples(table.labels)}); choose the column with time_column=, or give a sample "
            "sheet (samples=)"
        )
    if re.search(r"(?<![a-z])age(?![a-z])", heading.lower()) and column.unit in (None, "year"):
        raise NoTimesError(
            f"the only time is the column {column}, which may be the donors' ages. If the course "
            f"runs along it, say so with time_column={heading!r}; otherwise {HOW_TO_GIVE_TIMES}"
        )


def _with_indicators_joined(facts: dict[str, list[str]]) -> dict[str, list[str]]:
    """maSigPro's design has a column of 0 and 1 for each group."""
    flags = [name for name, cells in facts.items() if set(cells) == {"0", "1"}]
    rows = list(zip(*(facts[name] for name in flags), strict=True))
    if len(flags) < 2 or not all("1" in row for row in rows):
        return facts
    if any(row.count("1") > 1 for row in rows):
        raise ValueError(
            f"some samples are in several of the groups {examples(flags)}; list each once per "
            "group in a sample sheet, with a column named experiment"
        )
    others = {name: cells for name, cells in facts.items() if name not in flags}
    return {"group": [flags[row.index("1")] for row in rows], **others}


def _times_by(labels: Iterable[object], samples: Iterable[Sample]) -> dict[object, set[float]]:
    times = defaultdict(set)
    for label, sample in zip(labels, samples, strict=True):
        times[label].add(sample.time)
    return times


def _role(name: str, cells: list[str], samples: list[Sample]) -> str:
    """Whether a fact is the "experiment", is "ignored", or is "uneven": ignored with a warning."""
    groups = [
        (sample.experiment, cell.lower()) for sample, cell in zip(samples, cells, strict=True)
    ]
    times = _times_by(groups, samples)
    whole = _times_by((sample.experiment for sample in samples), samples)
    if len(times) == len(whole):
        return "ignored"
    if headings.EXPERIMENT.fit(name):
        return "experiment"
    if all(times[group] == whole[group[0]] for group in groups):
        return "experiment"
    # A fact that never differs within one time, such as "early" and "late", merges nothing.
    if sum(map(len, times.values())) == sum(map(len, whole.values())):
        return "ignored"
    courses = [own for own in times.values() if len(own) > 1]
    if headings.CONDITION.fit(name) or name == "header" or name.startswith("row "):
        if len(courses) == len(times):
            return "experiment"
        if courses:
            lone = next(group[1] for group in groups if len(times[group]) == 1)
            raise ValueError(
                f"the column {name!r} tells samples of one time apart, but {lone!r} has no course "
                "of its own. If it is a baseline, list its samples once for each condition in a "
                "sample sheet (samples=); if the column is no condition, name those that are with "
                "group_by="
            )
    return "uneven" if len(courses) > 1 else "ignored"


def _named(samples: list[Sample], cells: list[str]) -> list[Sample]:
    spellings: dict[str, str] = {}
    names = (spellings.setdefault(cell.lower(), cell) for cell in cells)
    return [
        sample._replace(experiment="_".join(filter(None, [sample.experiment, name])))
        for sample, name in zip(samples, names, strict=True)
    ]


def _replicate_column(facts: dict[str, list[str]]) -> str | None:
    names = list(facts)
    marked = [
        n
        for n in names
        if all(split_replicate(c)[1] and not split_replicate(c)[0] for c in facts[n])
    ]
    return next(iter([names[at] for at in headings.REPLICATE.best(names)] or marked), None)


def _grouped(plan: Plan, table: Table, group_by: str | Sequence[str] | None) -> None:
    """Splits the samples into experiments and numbers their replicates, by the other facts."""
    facts = {
        name: [cells[column] for column in plan.samples]
        for name, cells in table.facts.items()
        if name not in plan.roles and not headings.UNIT.fit(name)
    }
    samples = list(plan.samples.values())
    asked = [group_by] if isinstance(group_by, str) else list(group_by or ())
    chosen = [list(facts)[position_of(name, list(facts), "group_by")] for name in asked if name]
    if replicate := _replicate_column({n: c for n, c in facts.items() if n not in chosen}):
        labels = [split_replicate(cell)[1] or cell for cell in facts.pop(replicate)]
        samples = [s._replace(replicate=label) for s, label in zip(samples, labels, strict=True)]
        plan.roles[replicate] = "replicate"
    if group_by is not None:
        samples = [sample._replace(experiment="") for sample in samples]
        for name in chosen:
            samples = _named(samples, facts[name])
        plan.roles |= dict.fromkeys(facts, "ignored") | dict.fromkeys(chosen, "experiment")
    else:
        samples = _split_by_evidence(plan, _with_indicators_joined(facts), samples)
    plan.samples = dict(zip(plan.samples, samples, strict=True))


def _split_by_evidence(
    plan: Plan, facts: dict[str, list[str]], samples: list[Sample]
) -> list[Sample]:
    # Names that labels gave count after the stated conditions, and only if they add something.
    from_labels = [sample.experiment for sample in samples]
    has_column = "time" in plan.roles.values()
    if has_column:
        samples = [sample._replace(experiment="") for sample in samples]
    stated = [n for n in facts if headings.EXPERIMENT.fit(n)]
    conditions = [n for n in facts if headings.CONDITION.fit(n) and n not in stated]
    others = [n for n in facts if n not in stated + conditions]
    for name in stated + conditions + others:
        # A column named experiment says all that there is to say.
        is_settled = bool(stated) and name not in stated
        role = (
            "ignored"
            if is_settled or headings.TIME.fit(name) == EXACT
            else _role(name, facts[name], samples)
        )
        if role == "experiment" or name in stated:
            samples = _named(samples, facts[name])
            role = "experiment"
        elif role == "uneven":
            text = (
                f"ignored the column {name!r}, whose values do not each have the whole course; "
                f"group_by={name!r} would split by it"
            )
            plan.notes.append(Note(text, "column_uneven", "warning", column=name))
        plan.roles[name] = "experiment" if role == "experiment" else "ignored"
    if has_column and not stated and _role("condition", from_labels, samples) == "experiment":
        is_finer = len({*zip(from_labels, (s.experiment for s in samples), strict=True)}) == len(
            set(from_labels)
        )
        samples = _named(
            [s._replace(experiment="") for s in samples] if is_finer else samples, from_labels
        )
    return samples


def plan_of(table: Table, unit: str | None, options: ReadOptions, *, has_sheet: bool) -> Plan:
    """The time courses among the table's columns."""
    plan = _timed(table, unit, options, has_sheet)
    _grouped(plan, table, options.get("group_by"))
    for name, group in plan.by_experiment().items():
        if all(np.isnan(table.values[:, column]).all() for column in group):
            plan.samples = {c: sample for c, sample in plan.samples.items() if c not in group}
        elif len({sample.time for sample in group.values()}) < 2:
            raise ValueError(
                f"the experiment {name!r} has one time only; list a shared baseline once for each "
                "experiment in a sample sheet (samples=)"
            )
    if not plan.samples:
        raise NoTimesError(f"the columns ({examples(table.labels)}) have no values")
    return plan
