"""How many points two rows must share to count as neighbours."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from genetempo._typing import MetricOptions

# Two rows do not match on this many points by chance, however many rows there are.
_AMPLE_OVERLAP = 20


def _points(X: Any) -> int:
    shape: Any = getattr(X, "shape", ())
    if len(shape) == 2:
        return int(shape[1])
    has_rows = isinstance(X, list | tuple | np.ndarray) and len(X) > 0
    return len(X[0]) if has_rows and hasattr(X[0], "__len__") else 0


def with_safe_overlap(options: MetricOptions, metric: str, X: Any) -> MetricOptions:
    """The options, asking for two thirds of the points of X's rows unless they say otherwise.

    Among thousands of rows with gaps, some would be nearest by a chance match on a few points.
    """
    weights = options.get("w")
    points = _points(X) if weights is None else int(np.count_nonzero(weights))
    if "min_overlap" in options or str(metric).lower() == "dtw" or not points:
        return options
    needed = points - points // 3 if points > 3 else points
    return {**options, "min_overlap": min(needed, _AMPLE_OVERLAP)}
