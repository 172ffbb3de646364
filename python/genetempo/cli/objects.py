"""Reads the rows that `distances`, `evaluate` and `cluster` compare."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from genetempo.data.course import TimeCourse
from genetempo.data.files import naming, stem
from genetempo.data.gene_ids import examples
from genetempo.data.scale import detect_scale
from genetempo.data.time_labels import NoTimesError
from genetempo.io.collection import read_all
from genetempo.io.samples import read_samples
from genetempo.preprocess.rows import Objects

if TYPE_CHECKING:
    from pathlib import Path


def _from_table(
    path: Path, rows: str | None, labels: Path | None, scale: str
) -> tuple[Objects, pd.Series | None]:
    frame, classes = read_samples(path, labels)
    notes, values = frame.attrs["notes"], frame.to_numpy().T
    # Array intensities are often whole numbers too, but only read counts go down to 0.
    if scale == "auto" and detect_scale(values) == "counts" and (values <= 1).mean() > 0.01:
        scale = "counts"
    if scale in ("counts", "linear"):
        logged = TimeCourse(values, range(len(frame)), scale=scale).logged()
        frame = pd.DataFrame(logged.values.T, frame.index, frame.columns)
        notes = [*notes, f"{logged.notes[-1]}; --scale log keeps the values as they are"]
    if rows == "genes":
        frame, classes = frame.T, None
    return Objects(frame.to_numpy(), frame.index, None, notes), classes


def read_objects(
    path: Path, rows: str | None, labels: Path | None = None, **how_to_read: Any
) -> dict[str, tuple[Objects, pd.Series | None]]:
    """The genes of each time course in the file; without times, its samples and classes."""
    if rows == "samples" or labels:
        return {stem(path): _from_table(path, rows, labels, how_to_read["scale"])}
    try:
        courses = read_all([path], **how_to_read)
    except NoTimesError:
        if how_to_read["samples"]:
            raise
        return {stem(path): _from_table(path, rows, labels, how_to_read["scale"])}
    return {str(course.name): (Objects.of(course), None) for course in courses}


def read_one(
    path: Path, rows: str | None, top: int | None, labels: Path | None = None, **how_to_read: Any
) -> tuple[Objects, pd.Series | None]:
    found = read_objects(path, rows, labels, **how_to_read)
    (objects, classes), *others = found.values()
    with naming(path):
        if others:
            raise ValueError(
                f"holds several experiments ({examples(list(found))}); choose one with --experiment"
            )
        if len(objects.ids) < 2:
            raise ValueError(f"holds one row only, and {objects.kind} are compared in pairs")
    if top:
        numbered = replace(objects, ids=pd.RangeIndex(len(objects.ids))).most_variable(top)
        objects = replace(numbered, ids=objects.ids[numbered.ids])
        classes = None if classes is None else classes.iloc[numbered.ids]
    return objects, classes
