"""Distances between genes from their numbered terms."""

from __future__ import annotations

import numpy as np

from genetempo._core import ontology_distances as core_ontology_distances
from genetempo._typing import Floats
from genetempo.kernels.arguments import allocate
from genetempo.kernels.settings import control


def ontology_distances(
    parents: list[list[tuple[int, float]]],
    corpus: list[list[int]],
    genes: list[list[int]],
    measure: str,
    threads: int | None,
) -> Floats:
    """Terms are numbered with parents first; `corpus` and `genes` list each gene's terms."""
    out = allocate((len(genes) * (len(genes) - 1) // 2,), np.float64, "use fewer genes")
    core_ontology_distances(parents, corpus, genes, measure, out, control(threads))
    return out
