"""polars and Arrow tables and AnnData, as the tables that the rest of the library knows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class SparseTable:
    """A sparse matrix whose columns have names."""

    matrix: Any
    columns: Any

    @property
    def shape(self) -> tuple[int, int]:
        return self.matrix.shape  # type: ignore[no-any-return]

    def tocsr(self) -> Any:
        return self.matrix.tocsr()


def is_anndata(value: Any) -> bool:
    return hasattr(type(value), "var_names")


def as_table(value: Any) -> Any:
    """A DataFrame, whose first column becomes its index if that is text. Anything else stays."""
    if type(value) is np.ndarray:
        return value
    if is_anndata(value):
        return SparseTable(value.X, value.var_names) if hasattr(value.X, "tocsr") else value.to_df()
    if type(value).__module__.partition(".")[0] not in ("polars", "pyarrow") or not hasattr(
        value, "schema"
    ):
        return value
    frame = (value.collect() if hasattr(value, "collect") else value).to_pandas()
    has_ids = frame.shape[1] > 1 and frame.dtypes.iloc[0].kind in "OU"
    return frame.set_index(frame.columns[0]) if has_ids else frame


def as_dense_table(value: Any) -> Any:
    return value.to_df() if is_anndata(value) else as_table(value)
