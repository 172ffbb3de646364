"""The general permutation tests, with labels and matrices matched by id."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

from genetempo.data.course import TimeCourse
from genetempo.data.foreign import as_table
from genetempo.data.frames import joined, joined_square
from genetempo.kernels import permutation
from genetempo.kernels.permutation import MatrixTestResult, PermutationResult
from genetempo.kernels.separation import condensed

if TYPE_CHECKING:
    from collections.abc import Iterable

    from numpy.typing import ArrayLike

    from genetempo._typing import Alternative, Seed, Statistic


def permutation_test(
    X: ArrayLike,
    labels: Iterable[Any],
    statistic: Statistic = "t",
    *,
    blocks: Iterable[Any] | None = None,
    n_resamples: int = 9999,
    alternative: Alternative = "two-sided",
    rng: Seed = 0,
    threads: int | None = None,
) -> PermutationResult:
    """Tests every row against shuffles of the columns' labels.

    Where the distinct arrangements are no more than `n_resamples`, all are taken and p is exact.
    Otherwise p = (b + 1) / (B + 1). A row with gaps is tested on the columns that it has.

    Args:
        X: Genes x samples. Of a course, its `measurements`.
        labels: Each column's group, or for "correlation" its covariate. A Series is matched to a
            DataFrame's columns by id.
        statistic: "t" (Welch's), "paired", "f", "rank_sum" (as a z-score) or "correlation". Two
            groups are compared as the one whose label sorts first, less the other.
        blocks: Labels move only within these. For "paired" they are the pairs; by default the
            two groups' columns pair up in order.
        n_resamples: B.
        alternative: "two-sided", "less" or "greater".
        rng: A seed or a NumPy generator.
        threads: At most this many; the result does not depend on it.

    Returns:
        Each row's `statistic` and `pvalue`, and `adjusted`, which holds the family-wise error by
        the single-step max-T of Westfall and Young (1993).

    Example:
        >>> gt.permutation_test([[1, 2, 3, 7, 8, 9]], list("aaabbb")).pvalue
        array([0.1])
    """
    X = as_table(X)
    table = X.measurements if isinstance(X, TimeCourse) else X
    ids = X.samples["sample"] if isinstance(X, TimeCourse) else getattr(X, "columns", None)
    labels, blocks = joined(labels, ids, "labels"), joined(blocks, ids, "blocks")
    return permutation.test_rows(
        table, labels, statistic, blocks, n_resamples, alternative, rng, threads
    )


def permanova(
    D: ArrayLike,
    labels: Iterable[Any],
    *,
    n_resamples: int = 999,
    rng: Seed = 0,
    threads: int | None = None,
) -> MatrixTestResult:
    """Tests whether objects lie nearer to their own class than to others (Anderson 2001).

    Args:
        D: Distances, condensed or square.
        labels: A class per object. A Series is matched to a DataFrame by id.
        n_resamples: The number of shuffles of the labels.
        rng: A seed or a NumPy generator.
        threads: At most this many; the result does not depend on it.

    Returns:
        The pseudo-F `statistic` and its `pvalue`.

    Example:
        >>> round(gt.permanova(gt.pdist([[0], [1], [8], [9]]), list("aabb")).statistic)
        128
    """
    distances, count = condensed(D, "D")
    classes = joined(labels, getattr(D, "columns", None), "labels")
    return permutation.test_classes(distances, classes, count, n_resamples, rng, threads)


def mantel(
    D1: ArrayLike,
    D2: ArrayLike,
    method: Literal["pearson", "spearman"] = "pearson",
    *,
    n_resamples: int = 999,
    alternative: Alternative = "two-sided",
    rng: Seed = 0,
    threads: int | None = None,
) -> MatrixTestResult:
    """Tests whether two sets of distances between the same objects correlate (Mantel 1967).

    Args:
        D1: Condensed or square.
        D2: Likewise. Two DataFrames are matched by id.
        method: "pearson" or "spearman".
        n_resamples: The number of shuffles of the objects.
        alternative: "two-sided", "less" or "greater".
        rng: A seed or a NumPy generator.
        threads: At most this many; the result does not depend on it.

    Returns:
        The correlation as `statistic`, and its `pvalue`.

    Example:
        >>> round(gt.mantel([1, 2, 3], [2, 4, 6]).statistic, 6)
        1.0
    """
    if method not in ("pearson", "spearman"):
        raise ValueError(f"unknown method {method!r}; choose from pearson, spearman")
    first, count = condensed(D1, "D1")
    second, others = condensed(joined_square(D2, getattr(D1, "columns", None), "D2"), "D2")
    if count != others:
        raise ValueError(f"D1 is between {count} objects, and D2 between {others}")
    if method == "spearman":
        from scipy.stats import rankdata

        first, second = rankdata(first), rankdata(second)
    return permutation.test_matrices(first, second, count, n_resamples, alternative, rng, threads)
