"""Gives each sample of a table its experiment, time and replicate."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from genetempo.data import units
from genetempo.data.gene_ids import ABSENT, GeneIndex, examples
from genetempo.data.time_labels import (
    HOW_TO_GIVE_TIMES,
    REPLICATE,
    TimeLabel,
    look_numbered,
    parse_label,
    without_renaming,
)
from genetempo.exceptions import NoTimesError
from genetempo.io import headings
from genetempo.io.headings import find_heading, is_heading, is_time_heading

if TYPE_CHECKING:
    import pandas as pd

    from genetempo.io.table import Table

Design = dict[int, TimeLabel]
"""By column; one that is left out is not a time point."""


def with_sheet(table: Table, sheet: pd.DataFrame) -> Table:
    """The samples that the sheet lists, by id or by GEO title, with the sheet's facts."""
    names = list(sheet.columns)
    listed = sheet.iloc[:, find_heading(headings.SAMPLE, names) or 0].tolist()
    sample, count = Counter(listed).most_common(1)[0]
    if count > 1:
        raise ValueError(f"the sample sheet lists {sample!r} {count} times")
    spellings = [table.samples, table.facts.get("title", [])]
    rows = max(map(GeneIndex(listed).rows, spellings), key=lambda rows: (rows != ABSENT).sum())
    found = rows != ABSENT
    if not found.any():
        raise ValueError(
            f"none of the samples ({examples(table.samples)}) is in the sample sheet "
            f"({examples(listed)})"
        )
    notes = list(table.notes)
    if unlisted := [name for name, known in zip(table.samples, found, strict=True) if not known]:
        notes.append(
            f"ignored {len(unlisted)} columns not in the sample sheet: {examples(unlisted)}"
        )
    facts = {name: sheet[name].iloc[rows[found]].tolist() for name in names}
    samples = [name for name, known in zip(table.samples, found, strict=True) if known]
    return replace(table, values=table.values[:, found], samples=samples, facts=facts, notes=notes)


def _fact(table: Table, kind: headings.Heading) -> list[str] | None:
    return next((cells for name, cells in table.facts.items() if is_heading(kind, name)), None)


def _from_time_fact(table: Table, heading: str) -> Design:
    design, own_units = {}, _fact(table, headings.UNIT)
    for column, cell in enumerate(table.facts[heading]):
        if (label := parse_label(cell)) is None:
            raise ValueError(f"sample {table.samples[column]!r} has the time {cell!r}, not a time")
        unit = label.unit or (own_units and units.canonical(own_units[column]))
        design[column] = label._replace(unit=unit or headings.unit_in(heading), experiment="")
    return design


def _by_experiment(design: Design) -> dict[str, Design]:
    groups: dict[str, Design] = defaultdict(dict)
    spelling: dict[str, str] = {}
    for column, label in design.items():
        groups[spelling.setdefault(label.experiment.lower(), label.experiment)][column] = label
    return groups


def _from_labels(spelled: list[str]) -> Design:
    design = {}
    for column, cell in enumerate(without_renaming(spelled)):
        if label := parse_label(cell):
            design[column] = label
        elif cell[:1].isdigit() or not headings.is_text(cell):
            raise NoTimesError(f"column {cell!r} is not a time; {HOW_TO_GIVE_TIMES}")
    # In `wt_15_1` and `wt_15_2` the last number counts replicates, and the time comes before it.
    groups = _by_experiment(design)
    if len(groups) > 1 and all(look_numbered([*group.values()]) for group in groups.values()):
        inner = {column: parse_label(label.experiment) for column, label in design.items()}
        if all(inner.values()):
            return {
                column: label._replace(replicate=f"{design[column].time:g}", bare=False)
                for column, label in inner.items()
                if label
            }
    return design


def _is_factor(cells: list[str], design: Design) -> bool:
    """Whether these tell apart courses that overlap in time, as a strain or a treatment does."""
    times = defaultdict(set)
    for column, label in design.items():
        times[cells[column]].add(label.time)
    courses = [course for course in times.values() if len(course) > 1]
    return sum(map(len, courses)) > len(set().union(*courses))


def _with_facts(table: Table, design: Design) -> Design:
    replicates = _fact(table, headings.REPLICATE)
    factors = [named] if (named := _fact(table, headings.EXPERIMENT)) else []
    for name, cells in table.facts.items():
        if all(marks := [REPLICATE.fullmatch(cell) for cell in cells]):
            replicates = [mark[1] for mark in marks if mark]
        elif cells is not replicates and not named and not is_time_heading(name):
            factors += [cells] * _is_factor(cells, design)
    return {
        column: label._replace(
            experiment="_".join(filter(None, [label.experiment, *(f[column] for f in factors)])),
            replicate=replicates[column] if replicates else label.replicate,
        )
        for column, label in design.items()
    }


def experiments(table: Table, unit: str | None) -> dict[str, Design]:
    """The time courses among the table's columns, by name; the name is empty if none is given."""
    if heading := next(filter(is_time_heading, table.facts), None):
        design = _from_time_fact(table, heading)
    else:
        design = _from_labels(table.facts.get("title", table.samples))
    groups = _by_experiment(_with_facts(table, design))
    courses = {
        name: group
        for name, group in groups.items()
        if len({(label.time, label.unit) for label in group.values()}) > 1
        and not all(np.isnan(table.values[:, column]).all() for column in group)
    }
    # Beside times that state their unit, `control_1` and `control_2` are samples whatever is given.
    are_times = unit and not any(label.unit for label in design.values())
    timed = {n: g for n, g in courses.items() if are_times or not look_numbered([*g.values()])}
    # Where most columns are numbered samples, the few that could be times are not.
    if not timed or 2 * sum(map(len, timed.values())) <= len(design):
        if numbered := {name: group for name, group in courses.items() if name not in timed}:
            return numbered
        shown = examples(table.facts.get("title", table.samples))
        raise NoTimesError(
            f"the columns ({shown}) are not two or more times with values; {HOW_TO_GIVE_TIMES}"
        )
    used = {column for group in courses.values() for column in group}
    if "" in courses and (strays := sorted(design.keys() - used)):
        stray = table.samples[strays[0]]
        raise ValueError(
            f"column {stray!r} is labelled unlike the other times; rename or remove it"
        )
    return timed
