"""Every plot. Each draws on `ax=`, or on a new figure, and returns the axes."""

from genetempo.report.cluster_plots import (
    cluster_heat_map,
    cluster_members,
    cluster_profiles,
    separations,
    silhouettes,
)
from genetempo.report.evaluation_plots import (
    distance_map,
    mean_ranks,
    metric_ranking,
    nearest_distances,
    roc_curves,
)
from genetempo.report.fusion_plots import (
    alignment,
    chain_rounds,
    convergence,
    experiment_distances,
    experiment_weights,
    fused_profile,
    heat_map,
    time_maps,
)
from genetempo.report.gene_plots import gene_profile, phase_clock, selected_genes
from genetempo.report.timing_plots import feature_states, gene_lags, ordering, responses, time_map

__all__ = [
    "alignment",
    "chain_rounds",
    "cluster_heat_map",
    "cluster_members",
    "cluster_profiles",
    "convergence",
    "distance_map",
    "experiment_distances",
    "experiment_weights",
    "feature_states",
    "fused_profile",
    "gene_lags",
    "gene_profile",
    "heat_map",
    "mean_ranks",
    "metric_ranking",
    "nearest_distances",
    "ordering",
    "phase_clock",
    "responses",
    "roc_curves",
    "selected_genes",
    "separations",
    "silhouettes",
    "time_map",
    "time_maps",
]
