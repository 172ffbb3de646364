"""Seeded data with a known truth."""

from genetempo.simulate.conditions import PairedSequences, delayed_response, sd1, sd2
from genetempo.simulate.experiments import Simulation, cell_cycle, stress_response

__all__ = [
    "PairedSequences",
    "Simulation",
    "cell_cycle",
    "delayed_response",
    "sd1",
    "sd2",
    "stress_response",
]
