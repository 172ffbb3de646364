"""`Provenance`: how a result came about."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike, fspath
from typing import Any

import numpy as np

from genetempo._core import __version__
from genetempo.results.state import Stored

# Longer lists of numbers are data, and are described by their size.
_MOST_LISTED = 1000


@dataclass(frozen=True)
class Provenance(Stored):
    """How a result came about.

    Attributes:
        version: That of genetempo.
        analysis: The function that made it.
        arguments: The function's, or the command's. Data is described and not held.
        seed: None if nothing is random, or if a generator was given.
        command: The command that made it, if one did.
        inputs: The `path` and `sha256` of each file that the command read.

    Example:
        >>> gt.compare_timing(gt.simulate.delayed_response(), rng=7).provenance.seed
        7
    """

    version: str = __version__
    analysis: str | None = None
    arguments: dict[str, Any] = field(default_factory=dict)
    seed: int | None = None
    command: str | None = None
    inputs: list[dict[str, str]] = field(default_factory=list)


def described(value: Any) -> Any:
    """An argument as JSON can hold it: settings in full, and data by its kind and size."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return repr(value)
    if value is None or isinstance(value, bool | int | float):
        return value
    if isinstance(value, str | PathLike):
        return str(fspath(value))
    if isinstance(value, Stored):
        return repr(value)
    if isinstance(value, Mapping) and len(value) <= _MOST_LISTED:
        return {str(key): described(item) for key, item in value.items()}
    is_vector = isinstance(value, np.ndarray) and value.ndim == 1
    if is_vector or isinstance(value, list | tuple | range):
        are_ids = len(value) > 0 and isinstance(value[0], str)
        are_rows = len(value) > 0 and isinstance(value[0], list | tuple)
        if are_ids or (len(value) <= _MOST_LISTED and not are_rows):
            return [described(item) for item in value]
    size = getattr(value, "shape", None) or (len(value) if hasattr(value, "__len__") else None)
    return type(value).__name__ + ("" if size is None else f" of size {size}")
