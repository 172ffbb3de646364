from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from genetempo._typing import Metric

type _Floats = NDArray[np.float64]
type _Control = tuple[int | None, Callable[[float], object] | None]
type _Aligned = tuple[float, NDArray[np.intp], _Floats]

__all__ = [
    "__version__",
    "align",
    "align_all",
    "align_costs",
    "barycenter",
    "baum_welch",
    "bend",
    "default_threads",
    "distances",
    "dtw",
    "dtw_totals",
    "forward_backward",
    "free_memory",
    "ibsa",
    "impute_by_regression",
    "impute_from_donors",
    "isa",
    "k_means",
    "k_medoids",
    "least_squares",
    "mantel",
    "metrics",
    "nearest",
    "ontology_distances",
    "periodicity_test",
    "permanova",
    "permutation_test",
    "regulation_test",
    "set_simd_level",
    "simd_levels",
    "viterbi",
    "within",
]
__version__: str

def default_threads() -> int: ...
def simd_levels() -> list[str]: ...
def set_simd_level(name: str) -> None: ...
def metrics() -> list[tuple[list[Metric], bool, bool, bool]]: ...
def distances(request: object, out: _Floats | NDArray[np.float32]) -> None: ...
def nearest(request: object, k: int, indices: NDArray[np.int64], distances: _Floats) -> None: ...
def within(
    request: object, radius: float
) -> tuple[NDArray[np.int32], NDArray[np.int32], _Floats]: ...
def free_memory() -> int: ...
def k_means(rows: _Floats, settings: object, control: _Control) -> list[_Floats]: ...
def k_medoids(
    square: NDArray[np.float32], k: int, starts: int, seed: int, control: _Control
) -> NDArray[np.uint32]: ...
def dtw_totals(a: _Floats, b: _Floats, options: Mapping[str, object]) -> _Floats: ...
def barycenter(
    series: object,
    centre: _Floats,
    stop: tuple[int, float],
    options: Mapping[str, object],
    control: _Control,
) -> None: ...
def dtw(a: _Floats, b: _Floats, options: Mapping[str, object]) -> float: ...
def align(a: _Floats, b: _Floats, options: Mapping[str, object]) -> _Aligned: ...
def align_all(
    series: Sequence[_Floats], options: Mapping[str, object], control: _Control
) -> list[_Aligned]: ...
def align_costs(costs: _Floats, options: Mapping[str, object]) -> _Aligned: ...
def regulation_test(
    values: _Floats, draws: int, seed: int, control: _Control
) -> tuple[_Floats, _Floats]: ...
def periodicity_test(
    values: _Floats,
    times: Sequence[float],
    period: float,
    shuffles: int,
    seed: int,
    control: _Control,
) -> list[_Floats]: ...
def permutation_test(
    values: _Floats,
    samples: Sequence[tuple[int, int]],
    levels: Sequence[float],
    statistic: str,
    draws: tuple[int, int, str],
    control: _Control,
) -> list[_Floats]: ...
def permanova(
    distances: _Floats, classes: Sequence[int], shuffles: int, seed: int, control: _Control
) -> tuple[float, float]: ...
def mantel(
    first: _Floats, second: _Floats, objects: int, draws: tuple[int, int, str], control: _Control
) -> tuple[float, float]: ...
def least_squares(
    values: _Floats, weights: _Floats | None, design: _Floats, out: _Floats, control: _Control
) -> None: ...
def bend(
    gains: _Floats, times: _Floats, expected: Sequence[float], stiffness: float
) -> list[int]: ...
def forward_backward(problem: object, posteriors: _Floats) -> _Floats: ...
def viterbi(problem: object, states: NDArray[np.int64]) -> _Floats: ...
def baum_welch(
    problem: object, training: object, priors: Sequence[Sequence[float]]
) -> tuple[list[list[float]], bool]: ...
def isa(
    distances: _Floats,
    classes: NDArray[np.int64],
    with_curve: bool,
    scratch: NDArray[np.uint64],
    control: _Control,
) -> tuple[float, int, _Floats]: ...
def ibsa(
    distances: _Floats,
    biological: _Floats,
    with_areas: bool,
    scratch: NDArray[np.uint64],
    control: _Control,
) -> tuple[float, _Floats]: ...
def ontology_distances(
    parents: Sequence[Sequence[tuple[int, float]]],
    corpus: Sequence[Sequence[int]],
    genes: Sequence[Sequence[int]],
    measure: str,
    out: _Floats,
    control: _Control,
) -> None: ...
def impute_by_regression(
    values: _Floats, unlevelled: NDArray[np.bool_], filled: _Floats
) -> None: ...
def impute_from_donors(
    values: _Floats,
    donors: tuple[_Floats, NDArray[np.int64], _Floats],
    warp: Mapping[str, object] | None,
    out: _Floats,
    control: _Control,
) -> None: ...
