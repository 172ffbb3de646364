"""Permutation tests of single genes, and of distance matrices."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from genetempo._core import (
    mantel as core_mantel,
    periodicity_test as core_periodicity_test,
    permanova as core_permanova,
    permutation_test as core_permutation_test,
    regulation_test as core_regulation_test,
)
from genetempo._typing import Alternative, Floats, Seed, Statistic
from genetempo.kernels.arguments import as_count, as_floats, as_matrix, as_seed
from genetempo.kernels.settings import control

if TYPE_CHECKING:
    from collections.abc import Iterable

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


class PermutationResult(NamedTuple):
    """A value per row; NaN for a row with too few observed values. `adjusted` is by max-T."""

    statistic: Floats
    pvalue: Floats
    adjusted: Floats


class MatrixTestResult(NamedTuple):
    """The outcome of `permanova` or `mantel`."""

    statistic: float
    pvalue: float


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
    shuffles the gene's own observed values; p = (b + 1) / (B + 1). The peak time is that of the
    least-squares cosine, from 0 to the period.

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


def _coded(labels: Iterable[Any], name: str, count: int) -> tuple[list[Any], list[int]]:
    """The distinct labels in order, and each one's position among them."""
    given = labels.tolist() if hasattr(labels, "tolist") else list(labels)
    if len(given) != count:
        raise ValueError(f"there are {len(given)} {name} for {count} samples")
    if any(label is None or str(label) in ("nan", "<NA>") for label in given):
        raise ValueError(f"one of the {name} is missing; leave that sample out")
    distinct = sorted(set(given), key=lambda label: (isinstance(label, str), label))
    positions = {label: position for position, label in enumerate(distinct)}
    return distinct, [positions[label] for label in given]


def test_rows(
    X: ArrayLike,
    labels: Iterable[Any],
    statistic: Statistic,
    blocks: Iterable[Any] | None,
    n_resamples: int,
    alternative: Alternative,
    rng: Seed,
    threads: int | None,
) -> PermutationResult:
    values = np.atleast_2d(as_floats(X, "X"))
    columns, name = values.shape[-1], str(statistic).lower()
    distinct, codes = _coded(labels, "labels", columns)
    if blocks is not None:
        strata = _coded(blocks, "blocks", columns)[1]
    elif name.startswith("paired"):
        strata = [codes[:at].count(code) for at, code in enumerate(codes)]
    else:
        strata = [0] * columns
    is_covariate = name in ("correlation", "pearson")
    levels = as_floats(distinct if is_covariate else range(len(distinct)), "labels")
    if np.isinf(levels).any():
        raise ValueError("the covariate must be finite")
    samples = list(zip(strata, codes, strict=True))
    draws = as_count(n_resamples, "n_resamples"), as_seed(rng), alternative
    return PermutationResult(
        *core_permutation_test(values, samples, levels.tolist(), name, draws, control(threads))
    )


def test_classes(
    distances: Floats,
    labels: Iterable[Any],
    objects: int,
    n_resamples: int,
    rng: Seed,
    threads: int | None,
) -> MatrixTestResult:
    classes, shuffles = _coded(labels, "labels", objects)[1], as_count(n_resamples, "n_resamples")
    return MatrixTestResult(
        *core_permanova(distances, classes, shuffles, as_seed(rng), control(threads))
    )


def test_matrices(
    first: Floats,
    second: Floats,
    objects: int,
    n_resamples: int,
    alternative: Alternative,
    rng: Seed,
    threads: int | None,
) -> MatrixTestResult:
    draws = as_count(n_resamples, "n_resamples"), as_seed(rng), alternative
    return MatrixTestResult(*core_mantel(first, second, objects, draws, control(threads)))
