"""Fuse, compare and time gene-expression time courses.

Importing this package loads NumPy alone; what needs pandas or matplotlib loads on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from genetempo._core import __version__
from genetempo.alignment import CourseAlignment, align, dtw
from genetempo.course import TimeCourse
from genetempo.experiments import common_genes
from genetempo.kernels.aggregation import aggregate, aggregation_trace
from genetempo.kernels.pairwise import cdist, metrics, neighbors, pdist
from genetempo.kernels.permutation import regulation_test
from genetempo.kernels.warping import Alignment, align_all

if TYPE_CHECKING:
    from genetempo import simulate
    from genetempo.fusion.result import Fusion
    from genetempo.fusion.sign import InvertedSignError
    from genetempo.fusion.workflow import fuse
    from genetempo.io.courses import read, read_experiments
    from genetempo.report import plots

_LAZY_MODULES = {"plots": "report.plots", "simulate": "simulate"}
_LAZY_NAMES = {
    "Fusion": "fusion.result",
    "InvertedSignError": "fusion.sign",
    "fuse": "fusion.workflow",
    "read": "io.courses",
    "read_experiments": "io.courses",
}

__all__ = [
    "Alignment",
    "CourseAlignment",
    "Fusion",
    "InvertedSignError",
    "TimeCourse",
    "__version__",
    "aggregate",
    "aggregation_trace",
    "align",
    "align_all",
    "cdist",
    "common_genes",
    "dtw",
    "fuse",
    "metrics",
    "neighbors",
    "pdist",
    "plots",
    "read",
    "read_experiments",
    "regulation_test",
    "simulate",
]


def __getattr__(name: str) -> object:
    if name in _LAZY_MODULES:
        return import_module(f"{__name__}.{_LAZY_MODULES[name]}")
    if name in _LAZY_NAMES:
        return getattr(import_module(f"{__name__}.{_LAZY_NAMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
