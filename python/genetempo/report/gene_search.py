"""The data behind a report's gene search, which `templates/gene_search.js` draws."""

from __future__ import annotations

import base64
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from genetempo.report import style

if TYPE_CHECKING:
    from collections.abc import Sequence

    from genetempo._typing import Floats
    from genetempo.data.course import TimeCourse

# Past this many numbers the page grows slow to open, and only the first genes can be found.
_MOST_EMBEDDED = 3_000_000
_GAP = -(2**15)


@dataclass(frozen=True)
class Trace:
    name: str
    times: Floats
    values: Floats
    """A row per gene."""
    colour: str
    kind: Literal["line", "dashed", "bold", "dots", "band"] = "line"
    """A band goes out along its upper edge and back along its lower."""


def course_traces(courses: Sequence[TimeCourse], genes: Sequence[str]) -> list[Trace]:
    """Each course's logged means, and its replicates if it has some."""
    traces = []
    for course, (colour, _) in zip(courses, style.line_styles(), strict=False):
        logged, rows = course.logged(), course.gene_index.rows(genes)
        traces.append(Trace(course.name or "mean", logged.times, logged.values[rows], colour))
        if logged._measured.are_replicated:
            traces.append(
                Trace("", logged._measured.times, logged.measurements[rows], colour, "dots")
            )
    return traces


def gene_search(
    genes: Sequence[str],
    remarks: Sequence[str],
    traces: Sequence[Trace],
    unit: str | None,
    label: str,
    among: str,
) -> dict[str, Any]:
    """`remarks` say a little of each gene, and `among` what kind of gene can be found."""
    count = min(len(genes), _MOST_EMBEDDED // sum(len(trace.times) for trace in traces))
    hundredths = np.rint(100 * np.hstack([trace.values[:count] for trace in traces]))
    packed = np.nan_to_num(hundredths.clip(_GAP + 1, -_GAP - 1), nan=_GAP).astype("<i2")
    return {
        "genes": list(genes[:count]),
        "remarks": list(remarks[:count]),
        "among": among if count == len(genes) else f"gene of the first {count:,}",
        "labels": [f"Time ({unit})" if unit else "Time", label],
        "traces": [
            vars(trace) | {"times": trace.times.tolist(), "values": None} for trace in traces
        ],
        "values": base64.b64encode(packed.tobytes()).decode(),
    }
