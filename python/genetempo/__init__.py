"""Find, fuse, time and cluster the genes that change in expression time courses.

Importing this package loads NumPy alone; what needs more loads on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from genetempo._core import __version__
from genetempo._typing import DtwOptions, Metric, MetricOptions, ReadOptions
from genetempo.exceptions import (
    GenetempoWarning,
    InvertedSignError,
    NothingToFuseError,
    NoTimesError,
)
from genetempo.kernels.aggregation import AggregationTrace, aggregate, aggregation_trace
from genetempo.kernels.hmm import BestPath, Posteriors, forward_backward, viterbi
from genetempo.kernels.pairwise import Neighbors, metrics
from genetempo.kernels.permutation import (
    MatrixTestResult,
    PeriodicityResult,
    PermutationResult,
    RegulationResult,
    periodicity_test,
    regulation_test,
)
from genetempo.kernels.separation import RocCurve, ThresholdAreas
from genetempo.kernels.settings import settings
from genetempo.kernels.warping import Alignment
from genetempo.results.notes import Note
from genetempo.results.state import (
    restore as _restore,  # noqa: F401
    store_tuples as _store_tuples,
)

if TYPE_CHECKING:
    from genetempo import simulate
    from genetempo.clustering.consensus import consensus
    from genetempo.clustering.partition import cluster
    from genetempo.clustering.workflow import Clustering, find_clusters
    from genetempo.data.course import TimeCourse
    from genetempo.differential.changes import Changes, changes, differences, find_changes
    from genetempo.differential.rhythms import Rhythms, estimate_period, find_rhythms, rhythms
    from genetempo.distances.alignment import (
        CourseAlignment,
        align,
        align_all,
        barycenter,
        dtw,
        dtw_matrix,
    )
    from genetempo.distances.comparison import MetricComparison, compare_metrics
    from genetempo.distances.evaluation import Evaluation, evaluate_metrics
    from genetempo.distances.nearest import Distances, find_distances
    from genetempo.distances.pairwise import cdist, neighbors, neighbors_within, pdist
    from genetempo.distances.ranking import rank_metrics
    from genetempo.distances.separation import ibsa, isa
    from genetempo.fusion.result import Fusion
    from genetempo.fusion.workflow import fuse
    from genetempo.hmm.discrete import CategoricalHMM, PoissonHMM
    from genetempo.hmm.estimator import Monitor
    from genetempo.hmm.gaussian import GaussianHMM
    from genetempo.hmm.timing_hmm import TimingHMM
    from genetempo.integrations import dask as dask
    from genetempo.integrations.transformer import NeighborsTransformer
    from genetempo.io.courses import inspect, read, read_experiments
    from genetempo.io.reading import Reading
    from genetempo.io.samples import read_pvalues, read_samples
    from genetempo.ontology.annotations import Annotations, read_gaf
    from genetempo.ontology.enrichment import annotate, enrich
    from genetempo.ontology.gene_sets import read_gmt
    from genetempo.ontology.similarity import GoDistances, genes_under, go_distances
    from genetempo.ontology.terms import Ontology, read_obo
    from genetempo.preprocess.experiments import common_genes
    from genetempo.preprocess.imputation import impute
    from genetempo.preprocess.pasting import paste
    from genetempo.report import plots
    from genetempo.report.pages import write_report
    from genetempo.results.provenance import Provenance
    from genetempo.results.result import Result
    from genetempo.results.saving import save
    from genetempo.simulate.conditions import PairedSequences
    from genetempo.simulate.experiments import Simulation
    from genetempo.stats.permutation import mantel, permanova, permutation_test
    from genetempo.storage.loading import load
    from genetempo.timing.result import Timing
    from genetempo.timing.workflow import compare_timing

_LAZY_MODULES = {"dask": "integrations.dask", "plots": "report.plots", "simulate": "simulate"}
_LAZY_NAMES = {
    "Annotations": "ontology.annotations",
    "CategoricalHMM": "hmm.discrete",
    "Changes": "differential.changes",
    "Clustering": "clustering.workflow",
    "CourseAlignment": "distances.alignment",
    "Distances": "distances.nearest",
    "Evaluation": "distances.evaluation",
    "Fusion": "fusion.result",
    "GaussianHMM": "hmm.gaussian",
    "GoDistances": "ontology.similarity",
    "MetricComparison": "distances.comparison",
    "Monitor": "hmm.estimator",
    "NeighborsTransformer": "integrations.transformer",
    "Ontology": "ontology.terms",
    "PairedSequences": "simulate.conditions",
    "PoissonHMM": "hmm.discrete",
    "Provenance": "results.provenance",
    "Reading": "io.reading",
    "Result": "results.result",
    "Rhythms": "differential.rhythms",
    "Simulation": "simulate.experiments",
    "TimeCourse": "data.course",
    "Timing": "timing.result",
    "TimingHMM": "hmm.timing_hmm",
    "align": "distances.alignment",
    "align_all": "distances.alignment",
    "annotate": "ontology.enrichment",
    "barycenter": "distances.alignment",
    "cdist": "distances.pairwise",
    "changes": "differential.changes",
    "cluster": "clustering.partition",
    "common_genes": "preprocess.experiments",
    "compare_metrics": "distances.comparison",
    "compare_timing": "timing.workflow",
    "consensus": "clustering.consensus",
    "differences": "differential.changes",
    "dtw": "distances.alignment",
    "dtw_matrix": "distances.alignment",
    "enrich": "ontology.enrichment",
    "estimate_period": "differential.rhythms",
    "evaluate_metrics": "distances.evaluation",
    "find_changes": "differential.changes",
    "find_clusters": "clustering.workflow",
    "find_distances": "distances.nearest",
    "find_rhythms": "differential.rhythms",
    "fuse": "fusion.workflow",
    "genes_under": "ontology.similarity",
    "go_distances": "ontology.similarity",
    "ibsa": "distances.separation",
    "impute": "preprocess.imputation",
    "inspect": "io.courses",
    "isa": "distances.separation",
    "load": "storage.loading",
    "mantel": "stats.permutation",
    "neighbors": "distances.pairwise",
    "neighbors_within": "distances.pairwise",
    "paste": "preprocess.pasting",
    "pdist": "distances.pairwise",
    "permanova": "stats.permutation",
    "permutation_test": "stats.permutation",
    "rank_metrics": "distances.ranking",
    "read": "io.courses",
    "read_experiments": "io.courses",
    "read_gaf": "ontology.annotations",
    "read_gmt": "ontology.gene_sets",
    "read_obo": "ontology.terms",
    "read_pvalues": "io.samples",
    "read_samples": "io.samples",
    "rhythms": "differential.rhythms",
    "save": "results.saving",
    "write_report": "report.pages",
}

__all__ = [
    "AggregationTrace",
    "Alignment",
    "Annotations",
    "BestPath",
    "CategoricalHMM",
    "Changes",
    "Clustering",
    "CourseAlignment",
    "Distances",
    "DtwOptions",
    "Evaluation",
    "Fusion",
    "GaussianHMM",
    "GenetempoWarning",
    "GoDistances",
    "InvertedSignError",
    "MatrixTestResult",
    "Metric",
    "MetricComparison",
    "MetricOptions",
    "Monitor",
    "Neighbors",
    "NeighborsTransformer",
    "NoTimesError",
    "Note",
    "NothingToFuseError",
    "Ontology",
    "PairedSequences",
    "PeriodicityResult",
    "PermutationResult",
    "PoissonHMM",
    "Posteriors",
    "Provenance",
    "ReadOptions",
    "Reading",
    "RegulationResult",
    "Result",
    "Rhythms",
    "RocCurve",
    "Simulation",
    "ThresholdAreas",
    "TimeCourse",
    "Timing",
    "TimingHMM",
    "__version__",
    "aggregate",
    "aggregation_trace",
    "align",
    "align_all",
    "annotate",
    "barycenter",
    "cdist",
    "changes",
    "cluster",
    "common_genes",
    "compare_metrics",
    "compare_timing",
    "consensus",
    "differences",
    "dtw",
    "dtw_matrix",
    "enrich",
    "estimate_period",
    "evaluate_metrics",
    "find_changes",
    "find_clusters",
    "find_distances",
    "find_rhythms",
    "forward_backward",
    "fuse",
    "genes_under",
    "go_distances",
    "ibsa",
    "impute",
    "inspect",
    "isa",
    "load",
    "mantel",
    "metrics",
    "neighbors",
    "neighbors_within",
    "paste",
    "pdist",
    "periodicity_test",
    "permanova",
    "permutation_test",
    "plots",
    "rank_metrics",
    "read",
    "read_experiments",
    "read_gaf",
    "read_gmt",
    "read_obo",
    "read_pvalues",
    "read_samples",
    "regulation_test",
    "rhythms",
    "save",
    "settings",
    "simulate",
    "viterbi",
    "write_report",
]

_store_tuples(
    AggregationTrace,
    Alignment,
    BestPath,
    MatrixTestResult,
    Neighbors,
    PeriodicityResult,
    PermutationResult,
    Posteriors,
    RegulationResult,
    RocCurve,
    ThresholdAreas,
)

# A type checker that saw this function would accept any name.
if not TYPE_CHECKING:

    def __getattr__(name):
        if name in _LAZY_MODULES:
            return import_module(f"{__name__}.{_LAZY_MODULES[name]}")
        if name in _LAZY_NAMES:
            module = import_module(f"{__name__}.{_LAZY_NAMES[name]}")
            return globals().setdefault(name, getattr(module, name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
