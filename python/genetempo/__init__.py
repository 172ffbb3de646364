"""Fuse, compare and time gene-expression time courses.

Importing this package loads NumPy alone; what needs more loads on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from genetempo._core import __version__
from genetempo.data.course import TimeCourse
from genetempo.distances.alignment import CourseAlignment, align, align_all, dtw
from genetempo.distances.pairwise import cdist, neighbors, pdist
from genetempo.distances.separation import ibsa, isa
from genetempo.kernels.aggregation import aggregate, aggregation_trace
from genetempo.kernels.hmm import forward_backward, viterbi
from genetempo.kernels.pairwise import metrics
from genetempo.kernels.permutation import periodicity_test, regulation_test
from genetempo.kernels.settings import settings
from genetempo.kernels.warping import Alignment
from genetempo.preprocess.experiments import common_genes

if TYPE_CHECKING:
    from genetempo import simulate
    from genetempo.clustering.consensus import consensus
    from genetempo.clustering.partition import cluster
    from genetempo.distances.comparison import MetricComparison, compare_metrics
    from genetempo.distances.ranking import rank_metrics
    from genetempo.fusion.periods import estimate_period
    from genetempo.fusion.result import Fusion
    from genetempo.fusion.sign import InvertedSignError
    from genetempo.fusion.workflow import fuse
    from genetempo.hmm.gaussian import GaussianHMM
    from genetempo.hmm.timing_hmm import TimingHMM
    from genetempo.integrations.transformer import NeighborsTransformer
    from genetempo.io.courses import read, read_experiments
    from genetempo.io.samples import read_pvalues, read_samples
    from genetempo.ontology.annotations import Annotations, read_gaf
    from genetempo.ontology.similarity import GoDistances, genes_under, go_distances
    from genetempo.ontology.terms import Ontology, read_obo
    from genetempo.preprocess.imputation import impute
    from genetempo.preprocess.pasting import paste
    from genetempo.report import plots
    from genetempo.timing.workflow import Timing, compare_timing

_LAZY_MODULES = {"dask": "integrations.dask", "plots": "report.plots", "simulate": "simulate"}
_LAZY_NAMES = {
    "Annotations": "ontology.annotations",
    "Fusion": "fusion.result",
    "GaussianHMM": "hmm.gaussian",
    "GoDistances": "ontology.similarity",
    "InvertedSignError": "fusion.sign",
    "MetricComparison": "distances.comparison",
    "NeighborsTransformer": "integrations.transformer",
    "Ontology": "ontology.terms",
    "Timing": "timing.workflow",
    "TimingHMM": "hmm.timing_hmm",
    "cluster": "clustering.partition",
    "compare_metrics": "distances.comparison",
    "compare_timing": "timing.workflow",
    "consensus": "clustering.consensus",
    "estimate_period": "fusion.periods",
    "fuse": "fusion.workflow",
    "genes_under": "ontology.similarity",
    "go_distances": "ontology.similarity",
    "impute": "preprocess.imputation",
    "paste": "preprocess.pasting",
    "rank_metrics": "distances.ranking",
    "read": "io.courses",
    "read_experiments": "io.courses",
    "read_gaf": "ontology.annotations",
    "read_obo": "ontology.terms",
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
