from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

_Floats: TypeAlias = NDArray[np.float64]
_Aligned: TypeAlias = tuple[float, NDArray[np.intp], _Floats]

__all__ = [
    "__version__",
    "align_all",
    "align_costs",
    "distances",
    "dtw",
    "metrics",
    "nearest",
    "regulation_test",
    "set_simd_level",
    "simd_levels",
]
__version__: str

def simd_levels() -> list[str]: ...
def set_simd_level(name: str) -> None: ...
def metrics() -> list[tuple[list[str], bool]]: ...
def distances(request: object, out: _Floats | NDArray[np.float32]) -> None: ...
def nearest(request: object, k: int, indices: NDArray[np.int64], distances: _Floats) -> None: ...
def dtw(a: _Floats, b: _Floats, options: Mapping[str, object]) -> float: ...
def align_all(
    series: Sequence[_Floats], options: Mapping[str, object], threads: int | None
) -> list[_Aligned]: ...
def align_costs(costs: _Floats, options: Mapping[str, object]) -> _Aligned: ...
def regulation_test(
    values: _Floats, draws: int, seed: int, threads: int | None
) -> tuple[_Floats, _Floats]: ...
