"""Every plot. Each draws on `ax=`, or on a new figure, and returns the axes."""

from genetempo.report.fusion_plots import (
    alignment,
    convergence,
    experiment_distances,
    experiment_weights,
    fused_profile,
    heat_map,
)

__all__ = [
    "alignment",
    "convergence",
    "experiment_distances",
    "experiment_weights",
    "fused_profile",
    "heat_map",
]
