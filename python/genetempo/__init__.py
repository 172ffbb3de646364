"""Fuse, compare and time gene-expression time courses.

Importing this package loads NumPy alone; what needs more loads on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from genetempo._core import __version__
from genetempo.alignment import CourseAlignment, align, dtw
from genetempo.course import TimeCourse
from genetempo.experiments import common_genes
from genetempo.kernels.aggregation import aggregate, aggregation_trace
from genetempo.kernels.hmm import forward_backward, viterbi
from genetempo.kernels.pairwise import cdist, metrics, neighbors, pdist
from genetempo.kernels.permutation import periodicity_test, regulation_test
from genetempo.kernels.separation import ibsa, isa
from genetempo.kernels.settings import settings
from genetempo.kernels.warping import Alignment, align_all

if TYPE_CHECKING:
    from genetempo import simulate
    from genetempo.evaluation.annotations import Annotations, read_gaf
    from genetempo.evaluation.clustering import cluster
    from genetempo.evaluation.comparison import MetricComparison, compare_metrics
    from genetempo.evaluation.consensus import consensus
    from genetempo.evaluation.go import GoDistances, genes_under, go_distances
    from genetempo.evaluation.ontology import Ontology, read_obo
    from genetempo.evaluation.ranking import rank_metrics
    from genetempo.fusion.imputation import impute
    from genetempo.fusion.pasting import paste
    from genetempo.fusion.periods import estimate_period
    from genetempo.fusion.result import Fusion
    from genetempo.fusion.sign import InvertedSignError
    from genetempo.fusion.workflow import fuse
    from genetempo.io.courses import read, read_experiments
    from genetempo.io.samples import read_pvalues, read_samples
    from genetempo.report import plots
    from genetempo.timing.gaussian import GaussianHMM
    from genetempo.timing.timing_hmm import TimingHMM
    from genetempo.timing.workflow import Timing, compare_timing
    from genetempo.transformer import NeighborsTransformer

_LAZY_MODULES = {"dask": "dask", "plots": "report.plots", "simulate": "simulate"}
_LAZY_NAMES = {
    "Annotations": "evaluation.annotations",
    "Fusion": "fusion.result",
    "GaussianHMM": "timing.gaussian",
    "GoDistances": "evaluation.go",
    "InvertedSignError": "fusion.sign",
    "MetricComparison": "evaluation.comparison",
    "NeighborsTransformer": "transformer",
    "Ontology": "evaluation.ontology",
    "Timing": "timing.workflow",
    "TimingHMM": "timing.timing_hmm",
    "cluster": "evaluation.clustering",
    "compare_metrics": "evaluation.comparison",
    "compare_timing": "timing.workflow",
    "consensus": "evaluation.consensus",
    "estimate_period": "fusion.periods",
    "fuse": "fusion.workflow",
    "genes_under": "evaluation.go",
    "go_distances": "evaluation.go",
    "impute": "fusion.imputation",
    "paste": "fusion.pasting",
    "rank_metrics": "evaluation.ranking",
    "read": "io.courses",
    "read_experiments": "io.courses",
    "read_gaf": "evaluation.annotations",
    "read_obo": "evaluation.ontology",
    "read_pvalues": "io.samples",
    "read_samples": "io.samples",
}

__all__ = [
    "Alignment",
    "Annotations",
    "CourseAlignment",
    "Fusion",
    "GaussianHMM",
    "GoDistances",
    "InvertedSignError",
    "MetricComparison",
    "NeighborsTransformer",
    "Ontology",
    "TimeCourse",
    "Timing",
    "TimingHMM",
    "__version__",
    "aggregate",
    "aggregation_trace",
    "align",
    "align_all",
    "cdist",
    "cluster",
    "common_genes",
    "compare_metrics",
    "compare_timing",
    "consensus",
    "dtw",
    "estimate_period",
    "forward_backward",
    "fuse",
    "genes_under",
    "go_distances",
    "ibsa",
    "impute",
    "isa",
    "metrics",
    "neighbors",
    "paste",
    "pdist",
    "periodicity_test",
    "plots",
    "rank_metrics",
    "read",
    "read_experiments",
    "read_gaf",
    "read_obo",
    "read_pvalues",
    "read_samples",
    "regulation_test",
    "settings",
    "simulate",
    "viterbi",
]


def __getattr__(name: str) -> object:
    if name in _LAZY_MODULES:
        return import_module(f"{__name__}.{_LAZY_MODULES[name]}")
    if name in _LAZY_NAMES:
        return getattr(import_module(f"{__name__}.{_LAZY_NAMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
