"""Turns what users pass into what the compiled kernels take."""

from __future__ import annotations

import math
import operator
from typing import TYPE_CHECKING, Any

import numpy as np

from genetempo._core import free_memory as core_free_memory

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

    from genetempo._typing import Floats, Seed

_FLOAT64 = np.dtype(np.float64)
_WORTH_LOOKING_UP = 1e8
_REAL_KINDS = "biuf"


def as_floats(value: Any, name: str) -> Floats:
    """A contiguous float64 array, copied only if need be. Masked and NA cells become NaN."""
    if type(value) is np.ndarray and value.dtype is _FLOAT64:
        flags = value.flags
        if flags.forc and flags.aligned:
            return value
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"the rows of {name} differ in length") from error
    if array.dtype == object and hasattr(value, "to_numpy"):
        array = value.to_numpy(dtype=object, na_value=np.nan)
    if array.dtype.kind not in _REAL_KINDS + "O":
        found = "text" if array.dtype.kind in "SUT" else array.dtype.name
        raise TypeError(f"{name} must hold real numbers, not {found}")
    try:
        array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        hint = "; call .toarray() on a sparse matrix" if hasattr(value, "toarray") else ""
        raise TypeError(f"{name} must hold real numbers only ({error}){hint}") from error
    if getattr(value, "_mask", None) is not None and isinstance(value, np.ma.MaskedArray):
        array = np.where(np.ma.getmaskarray(value), np.nan, array)
    return array if array.flags.forc and array.flags.aligned else array.copy()


def as_matrix(value: Any, name: str) -> Floats:
    array = as_floats(value, name)
    if array.ndim != 2:
        raise ValueError(f"{name} must have 2 dimensions, not {array.ndim}")
    return array


def as_count(value: Any, name: str, least: int = 1) -> int:
    """A whole number. A float such as 1e6 is one too."""
    try:
        whole = isinstance(value, float) and value.is_integer()
        count = int(value) if whole else operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be a whole number, not {value!r}") from None
    if not least <= count < 2**63:
        raise ValueError(f"{name} must be at least {least} and under 2**63, not {count}")
    return count


def as_seed(rng: Seed) -> int:
    return int(np.random.default_rng(rng).integers(2**63))


def check_memory(size: float, way_out: str) -> None:
    """Linux grants memory that it does not have, and ends the process when that is used."""
    if size > _WORTH_LOOKING_UP and size > (free := core_free_memory()):
        raise MemoryError(
            f"this needs {size / 1e9:,.1f} GB, and {free / 1e9:,.1f} are free; {way_out}"
        )


def allocate(shape: tuple[int, ...], dtype: DTypeLike, way_out: str) -> NDArray[Any]:
    """An uninitialised result, or a MemoryError that gives its size and `way_out`."""
    size = math.prod(shape) * (8 if dtype is np.float64 else np.dtype(dtype).itemsize)
    check_memory(size, way_out)
    try:
        return np.empty(shape, dtype)
    except MemoryError, ValueError:
        raise MemoryError(f"the result needs {size / 1e9:,.1f} GB; {way_out}") from None
