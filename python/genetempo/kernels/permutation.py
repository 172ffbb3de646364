"""Permutation tests of single genes."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from genetempo._core import (
    periodicity_test as core_periodicity_test,
    regulation_test as core_regulation_test,
)
from genetempo._typing import Floats, Seed
from genetempo.kernels.arguments import as_count, as_floats, as_matrix, as_seed
from genetempo.kernels.settings import control

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class RegulationResult(NamedTuple):
    """A value per gene; NaN for a gene with fewer than two observed points."""

    statistic: Floats
    pvalue: Floats


class PeriodicityResult(NamedTuple):
    """A value per gene; NaN for a gene with fewer than two observed points."""

    statistic: Floats
    pvalue: Floats
    peak_time: Floats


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

    Returns:
        Each gene's `statistic` and `pvalue`.

    Example:
        >>> X = np.random.default_rng(0).normal(size=(200, 12))
        >>> X[7] *= 5
        >>> int(gt.regulation_test(X).pvalue.argmin())
        7
    """
    values, draws = as_matrix(X, "X"), as_count(n_resamples, "n_resamples")
    return RegulationResult(*core_regulation_test(values, draws, as_seed(rng), control(threads)))


def periodicity_test(
    X: ArrayLike,
    times: ArrayLike,
    period: float,
    *,
    n_resamples: int = 10_000,
    rng: Seed = 0,
    threads: int | None = None,
) -> PeriodicityResult:
    """Tests whether each gene oscillates with this period.

    The statistic is |sum of x(t) exp(2 pi i t / period)| over the centred profile, and the null
    shuffles the gene's own observed values; p = (b + 1) / (B + 1). The peak time is the sum's
    phase, from 0 to the period.

    Args:
        X: Genes x times.
        times: The time of each column; they need not be even.
        period: In the unit of `times`.
        n_resamples: B.
        rng: A seed or a NumPy generator.
        threads: At most this many; the result does not depend on it.

    Returns:
        Each gene's `statistic`, `pvalue` and `peak_time`.

    Example:
        >>> times = np.arange(0, 48, 2)
        >>> gt.periodicity_test([np.cos(2 * np.pi * (times - 6) / 24)], times, 24).peak_time
        array([6.])
    """
    values, clock = as_matrix(X, "X"), as_floats(times, "times").ravel().tolist()
    shuffles = as_count(n_resamples, "n_resamples")
    return PeriodicityResult(
        *core_periodicity_test(values, clock, period, shuffles, as_seed(rng), control(threads))
    )
