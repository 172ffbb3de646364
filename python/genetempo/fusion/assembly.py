"""Puts a fusion's profiles and its table of genes together."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from genetempo.data.course import TimeCourse
from genetempo.fusion.genes import fused_errors, peak_columns
from genetempo.fusion.merge import correlations
from genetempo.preprocess.interpolation import interpolate

if TYPE_CHECKING:
    from genetempo._typing import Floats
    from genetempo.fusion.merge import Merge

_SUPPORTING_CORRELATION = 0.5


def profiles_and_genes(
    merge: Merge,
    values: list[Floats],
    table: pd.DataFrame,
    names: list[str],
    unit: str | None,
    period: float | None,
    seed: int,
) -> tuple[dict[str, Any], Floats]:
    """The fields of a `Fusion`, and each experiment's agreement. `table` has the rows of
    `values`."""
    scores = merge.scores(values)
    profiles, aligned, spread = merge.explain(scores)
    course = TimeCourse(profiles, merge.times, table.index, "fused", unit, "log_ratio")
    pairs, shares = zip(values, scores, strict=True), merge.shares + 1e-9
    deviations = np.array([own.std(axis=1) / score.std(axis=1).clip(1e-12) for own, score in pairs])
    sizes = (shares @ np.nan_to_num(deviations) / (shares @ np.isfinite(deviations)))[:, None]
    # A time at which a gene was not measured is neither its peak nor its trough.
    lowest = np.nan_to_num(np.fmin.reduce(profiles, axis=1, keepdims=True))
    filled = np.where(np.isnan(profiles), lowest, profiles)
    errors = fused_errors(merge, scores, interpolate(profiles, merge.times), seed)
    standard_error = np.where(np.isnan(profiles), np.nan, errors.standard * sizes)
    fits = correlations(aligned)
    genes = {
        "amplitude": np.ptp(filled * sizes, axis=1),
        **peak_columns(filled, merge.times, errors, period),
        "support": (fits > _SUPPORTING_CORRELATION).sum(axis=0),
        "score": table["score"],
        "qvalue": table["qvalue"],
    }
    fields = {
        "course": course,
        "log2": replace(course, values=profiles * sizes),
        "standard_error": replace(course, values=standard_error, name="standard error"),
        "spread": replace(course, values=spread, name="spread"),
        "aligned": {
            n: replace(course, values=v, name=n) for n, v in zip(names, aligned, strict=True)
        },
        "genes": pd.DataFrame(genes, table.index),
    }
    return fields, pd.DataFrame(fits).mean(axis=1).to_numpy()
