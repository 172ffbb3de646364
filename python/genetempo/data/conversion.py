"""A course as a DataFrame or an AnnData, and back."""

from __future__ import annotations

import zlib
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from genetempo.data.time_labels import parse_times
from genetempo.kernels.arguments import as_floats
from genetempo.results.state import FORMAT

if TYPE_CHECKING:
    import pandas as pd

    from genetempo._typing import Floats, ScaleChoice
    from genetempo.data.course import TimeCourse

Course = TypeVar("Course", bound="TimeCourse")

OWN_KEY = "genetempo"
"""Under it, `attrs` and `uns` keep what the values alone do not tell."""


def _checksum(values: Floats) -> int:
    return zlib.crc32(np.ascontiguousarray(values).data)


def _offset(course: TimeCourse) -> dict[str, float]:
    return {"offset": course._measured.log_offset} if course.scale == "linear" else {}


def _with_offset(course: Course, offset: float | None) -> Course:
    if offset is None or course.scale != "linear":
        return course
    return course._with(replace(course._measured, offset=float(offset)))


def to_frame(course: TimeCourse, replicates: bool) -> pd.DataFrame:
    import pandas as pd

    measured = course._measured
    values = measured.values if replicates else course.values
    times = pd.Index(measured.times if replicates else course.times, name="time")
    frame = pd.DataFrame(values, pd.Index(course.genes, name="gene"), times, copy=True)
    depths = measured.depths if replicates else course.depths
    # pandas hands `attrs` on to whatever is computed from a frame, such as its logs. The checksum
    # tells whether they still describe the values.
    own: dict[str, Any] = {"checksum": _checksum(values), "scale": course.scale, **_offset(course)}
    own["depths"] = None if depths is None else depths.tolist()
    if replicates:
        own |= {"replicates": measured.replicates, "samples": measured.names}
    frame.attrs = {"unit": course.unit, OWN_KEY: own}
    return frame


def from_frame(
    cls: type[Course], frame: pd.DataFrame, name: str | None, unit: str | None, scale: ScaleChoice
) -> Course:
    parsed = parse_times(list(frame.columns), unit or frame.attrs.get("unit"))
    values = as_floats(frame, name or "frame")
    own = frame.attrs.get(OWN_KEY, {})
    if own and own.get("checksum") != _checksum(values):
        own = {}
    course = cls(
        values,
        parsed.times,
        frame.index,
        name,
        parsed.unit,
        own.get("scale", scale) if scale == "auto" else scale,
        depths=own.get("depths"),
        replicates=own.get("replicates") or parsed.replicates,
        samples=own.get("samples") or parsed.names,
    )
    return _with_offset(course, own.get("offset"))


def to_anndata(course: TimeCourse) -> Any:
    import anndata

    samples = course.samples.set_index("sample").rename_axis(None)
    if course._measured.replicates is None:
        del samples["replicate"]
    described = {key: getattr(course, key) for key in ("scale", "name", "unit")}
    uns = {key: value for key, value in described.items() if value}
    uns[OWN_KEY] = {"format": FORMAT, **_offset(course)}
    data = anndata.AnnData(course.measurements.T.copy(), obs=samples, uns=uns)
    data.var_names = list(course.genes)
    return data


def from_anndata(
    cls: type[Course],
    data: Any,
    time: str,
    layer: str | None,
    name: str | None,
    unit: str | None,
    scale: ScaleChoice,
) -> Course:
    if time not in data.obs:
        raise ValueError(f"obs has no column {time!r}; set time= to one of {list(data.obs)}")
    parsed = parse_times(list(data.obs[time]), unit or data.uns.get("unit"))
    # Another layer is on another scale, and another program's `depth` may be a count of reads.
    stored = data.uns if layer is None else {}
    own = stored.get(OWN_KEY, {})
    course = cls(
        data.to_df(layer).to_numpy().T,
        parsed.times,
        data.var_names,
        name or data.uns.get("name"),
        parsed.unit,
        stored.get("scale", scale) if scale == "auto" else scale,
        depths=data.obs.get("depth") if own else None,
        replicates=data.obs.get("replicate", parsed.replicates),
        samples=data.obs_names,
    )
    return _with_offset(course, own.get("offset"))
