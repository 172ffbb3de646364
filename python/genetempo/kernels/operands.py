"""The rows that a metric compares, in the forms that the compiled driver reads without a copy."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from genetempo._typing import Floats
from genetempo.kernels.arguments import as_floats, check_memory

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

# The power of its weight that a column is multiplied by, where that is all that weighing takes.
_WEIGHT_POWERS = {
    "euclidean": 0.5,
    "sqeuclidean": 0.5,
    "cosine": 0.5,
    "manhattan": 1,
    "braycurtis": 1,
    "chebyshev": 0,
}
WEIGHED_IN_KERNEL = ("pearson", "abs_pearson", "canberra")


class SparseRows:
    """A CSR matrix with sorted, distinct columns in each row."""

    def __init__(self, matrix: Any) -> None:
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        self.columns = matrix.shape[1]
        if self.columns >= 2**31:
            raise ValueError(f"a sparse matrix can have up to 2**31 columns, not {self.columns}")
        self.starts = np.ascontiguousarray(matrix.indptr, np.int64)
        self.indices = np.ascontiguousarray(matrix.indices, np.int32)
        self.values = as_floats(matrix.data, "the sparse matrix")

    def __len__(self) -> int:
        return len(self.starts) - 1


type Operand = NDArray[Any] | list[Floats] | SparseRows
"""The rows of a table, or series of any lengths."""


def is_sparse(value: Any) -> bool:
    return hasattr(value, "tocsr")


def as_series(series: Any, name: str) -> list[Floats]:
    return [as_floats(item, f"{name}[{index}]") for index, item in enumerate(series)]


def as_dense(value: Any, name: str, *, keep_singles: bool = False) -> NDArray[Any] | list[Floats]:
    """A table, or a list of series. One row alone is a table, unless it is `X`."""
    if type(value) is np.ndarray and value.ndim == 2 and value.dtype.type is np.float64:
        return as_floats(value, name)
    if is_sparse(value):
        check_memory(8.0 * value.shape[0] * value.shape[-1], "this metric needs dense rows")
        value = value.tocsr().toarray()
    is_list = isinstance(value, list | tuple) and not any(map(np.isscalar, value[:1]))
    if is_list or (isinstance(value, np.ndarray) and value.dtype == object and value.ndim == 1):
        series = as_series(value, name)
        is_table = len({item.shape for item in series}) == 1 and series[0].ndim == 1
        return np.array(series) if is_table else series
    kinds = (
        set(value.dtypes)
        if hasattr(value, "iloc") and value.ndim == 2
        else {getattr(value, "dtype", None)}
    )
    if (
        keep_singles
        and kinds == {np.dtype(np.float32)}
        and value.ndim < 3
        and not np.ma.isMaskedArray(value)
    ):
        array = np.asarray(value)
        array = array if array.flags.forc and array.flags.aligned else array.copy()
    else:
        array = as_floats(value, name)
    if array.ndim == 3:
        if array.shape[2] == 1 < array.shape[1]:
            raise ValueError(
                f"{name} has shape {array.shape}, which is series x times x genes, as in tslearn; "
                "here time is last, so pass X.transpose(0, 2, 1)"
            )
        return list(np.ascontiguousarray(array))
    if array.ndim == 1 and name != "X":
        return array[None]
    if array.ndim != 2:
        raise ValueError(f"{name} must have 2 dimensions, an object per row, not {array.ndim}")
    return array


def as_sparse(values: list[Any]) -> list[Any] | None:
    """All as CSR matrices if any is sparse; None if none is, or if one has gaps."""
    kinds = [type(value.tocsr()) for value in values if is_sparse(value)]
    if not kinds:
        return None
    matrices = [
        value.tocsr() if is_sparse(value) else kinds[0](np.atleast_2d(as_floats(value, "X")))
        for value in values
    ]
    matrices = [own if own.ndim == 2 else own.reshape(1, -1).tocsr() for own in matrices]
    return matrices if all(np.isfinite(own.data).all() for own in matrices) else None


def weighed(
    tables: list[Any], w: ArrayLike, metric: str, p: Any
) -> tuple[list[Any], list[float] | None]:
    """The tables without the columns of weight 0; scaled, or with the weights for the kernel."""
    powers = _WEIGHT_POWERS | (
        {"minkowski": 1 / float(p)}
        if isinstance(p, int | float | np.number) and p > 0
        else {"minkowski": 0.5}
    )
    if metric not in (*powers, *WEIGHED_IN_KERNEL):
        raise TypeError(f"{metric} takes no weights; {', '.join([*powers, *WEIGHED_IN_KERNEL])} do")
    weights = as_floats(w, "w")
    if (
        any(getattr(table, "shape", ())[1:] != weights.shape for table in tables)
        or weights.ndim != 1
    ):
        raise ValueError(f"w must have a weight for each column, not the shape {weights.shape}")
    if not ((weights >= 0).all() and 0 < weights.sum() < np.inf):
        raise ValueError("the weights must be finite and not negative, and one must be above 0")
    kept = np.flatnonzero(weights)
    tables = tables if len(kept) == len(weights) else [table[:, kept] for table in tables]
    if metric in WEIGHED_IN_KERNEL:
        return tables, weights[kept].tolist()
    factors = weights[kept] ** powers[metric]
    return [
        own.multiply(factors).tocsr() if is_sparse(own) else own * factors for own in tables
    ], None
