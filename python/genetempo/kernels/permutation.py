"""Permutation tests of single genes."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from genetempo import _core
from genetempo.kernels.arguments import Floats, Seed, as_count, as_matrix, as_seed, as_threads

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class RegulationResult(NamedTuple):
    """A value per gene; NaN for a gene with fewer than two observed points."""

    statistic: Floats
    pvalue: Floats


def regulation_test(
    X: ArrayLike, *, n_resamples: int = 1_000_000, rng: Seed = 0, threads: int | None = None
) -> RegulationResult:
    """Tests whether each gene varies more over time than genes do in general.

    The statistic is the gene's population variance. A null profile takes the centred value of a
    random gene at each time point (de Lichtenberg et al. 2005), and p = (b + 1) / (B + 1), where b
    of the B null profiles vary at least as much. A gene with gaps meets a null of as many points.

    Args:
        X: Genes x times, on a log scale.
        n_resamples: B.
        rng: A seed or a NumPy generator.
        threads: At most this many; the result does not depend on it.
    """
    values, draws = as_matrix(X, "X"), as_count(n_resamples, "n_resamples")
    return RegulationResult(
        *_core.regulation_test(values, draws, as_seed(rng), as_threads(threads))
    )
