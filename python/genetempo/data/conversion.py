"""A course as a DataFrame or an AnnData, and back."""

from __future__ import annotations

import base64
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from genetempo.data.files import MOST_CELLS
from genetempo.data.scale import SCALES
from genetempo.data.scale_detection import detect_scale
from genetempo.data.time_labels import parse_cells, parse_times
from genetempo.kernels.arguments import as_floats
from genetempo.results.state import FORMAT

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import NDArray

    from genetempo._typing import Floats, ScaleChoice
    from genetempo.data.course import TimeCourse


OWN_KEY = "genetempo"
"""Under it, `attrs` and `uns` keep what the values alone do not tell."""


def _row_hashes(values: Floats) -> NDArray[np.uint32]:
    bits = np.ascontiguousarray(values).view(np.uint64)
    weights = np.random.default_rng(0).integers(2**63, size=bits.shape[1], dtype=np.uint64) | 1
    hashes: NDArray[np.uint32] = (((bits ^ (bits >> 32)) @ weights) >> 32).astype("<u4")
    return hashes


def _describes(own: dict[str, Any], values: Floats) -> bool:
    """Whether these are some of the rows that `to_frame` gave, in any order."""
    known = np.frombuffer(base64.b64decode(own.get("rows", "")), "<u4")
    return bool(np.isin(_row_hashes(values), known).all())


def _offset(course: TimeCourse) -> dict[str, float]:
    return {"offset": course._measured.log_offset} if course.scale == "linear" else {}


def with_offset[Course: TimeCourse](course: Course, offset: float | None) -> Course:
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
    # pandas hands `attrs` on to whatever is computed from a frame, such as its logs. The rows'
    # hashes tell whether they still describe the values.
    own: dict[str, Any] = {"scale": course.scale, **_offset(course)}
    own["rows"] = base64.b64encode(_row_hashes(values).tobytes()).decode()
    own["depths"] = None if depths is None else depths.tolist()
    if replicates:
        own |= {"replicates": measured.replicates, "samples": measured.names}
    frame.attrs = {"unit": course.unit, OWN_KEY: own}
    return frame


def from_frame[Course: TimeCourse](
    cls: type[Course], frame: pd.DataFrame, name: str | None, unit: str | None, scale: ScaleChoice
) -> Course:
    parsed = parse_times(list(frame.columns), unit or frame.attrs.get("unit"))
    values = as_floats(frame, name or "frame")
    own = frame.attrs.get(OWN_KEY, {})
    if own and not _describes(own, values):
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
    return with_offset(course, own.get("offset"))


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


class AnnDataMatrix(NamedTuple):
    values: Floats
    genes: list[str]
    scale: ScaleChoice
    depths: Floats | None
    offset: float | None


def anndata_matrix(data: Any, layer: str | None) -> AnnDataMatrix:
    """Genes x samples from X, a layer or "raw", with what the AnnData says of their scale."""
    layers = [*data.layers, *(["raw"] if data.raw is not None else [])]
    if layer is not None and layer not in layers:
        raise ValueError(f"there is no layer {layer!r}; it has {', '.join(layers) or 'only X'}")
    source = data.raw if layer is not None and layer not in data.layers else data
    matrix = data.layers[layer] if layer is not None and source is data else source.X
    if matrix is None:
        raise ValueError(f"it has no X; choose one of {', '.join(layers)} with layer=")
    if matrix.shape[0] * matrix.shape[1] > MOST_CELLS:
        raise ValueError(f"a table can have up to {MOST_CELLS:,} values; keep fewer genes or cells")
    values = as_floats(matrix.toarray() if hasattr(matrix, "toarray") else matrix, "X").T
    # What `uns` says is of X, and another program's `depth` may be a count of reads.
    said = data.uns if layer is None else {}
    own = said.get(OWN_KEY, {})
    scale: Any = said.get("scale")
    if not (isinstance(scale, str) and scale in SCALES):
        # scanpy leaves this key behind even if X is later centred or replaced by the counts.
        is_log = "log1p" in said and np.nanmin(values) >= 0 and detect_scale(values) != "counts"
        scale = "log" if is_log else "auto"
    depths = data.obs["depth"].to_numpy(float) if own and "depth" in data.obs else None
    return AnnDataMatrix(values, list(source.var_names), scale, depths, own.get("offset"))


def from_anndata[Course: TimeCourse](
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
    times, unit = parse_cells(list(data.obs[time]), unit or data.uns.get("unit"))
    stored = anndata_matrix(data, layer)
    course = cls(
        stored.values,
        times,
        stored.genes,
        name or data.uns.get("name"),
        unit,
        stored.scale if scale == "auto" else scale,
        depths=stored.depths,
        replicates=data.obs.get("replicate"),
        samples=data.obs_names,
    )
    return with_offset(course, stored.offset)
