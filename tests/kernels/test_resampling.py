import numpy as np
import pandas as pd
import pytest
from scipy import stats
from skbio.stats import distance

import genetempo as gt
from genetempo.kernels.linear_model import least_squares

PEERS = {
    "t": ("independent", lambda a, b, axis: stats.ttest_ind(a, b, axis=axis, equal_var=False)[0]),
    "paired": ("samples", lambda a, b, axis: stats.ttest_rel(a, b, axis=axis)[0]),
    "rank_sum": ("independent", lambda a, b, axis: stats.ranksums(a, b, axis=axis)[0]),
}


@pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
@pytest.mark.parametrize(
    ("name", "sizes"), [("t", (4, 6)), ("t", (5, 5)), ("paired", (7, 7)), ("rank_sum", (3, 6))]
)
def test_exact_pvalues_are_scipys(name, sizes, alternative, simd_levels):
    rng, (scheme, statistic) = np.random.default_rng(0), PEERS[name]
    a, b = rng.normal(size=(11, sizes[0])), rng.normal(0.5, 2, (11, sizes[1]))
    expected = stats.permutation_test(
        [a, b], statistic, permutation_type=scheme, alternative=alternative, axis=1
    )
    for _ in simd_levels():
        found = gt.permutation_test(
            np.c_[a, b], np.repeat([0, 1], sizes), name, alternative=alternative
        )
        np.testing.assert_allclose(found[:2], [expected.statistic, expected.pvalue])


def test_f_and_correlation_are_scipys():
    X = np.random.default_rng(1).normal(size=(5, 7))
    anova = stats.permutation_test(
        np.split(X, [2, 4], axis=1),
        lambda *groups, axis: stats.f_oneway(*groups, axis=axis)[0],
        alternative="greater",
        axis=1,
    )
    np.testing.assert_allclose(
        gt.permutation_test(X, list("aabbccc"), "f")[:2], [anova.statistic, anova.pvalue]
    )
    dose = [0, 1, 2, 4, 8, 16, 3]
    expected = np.transpose(
        [stats.pearsonr(row, dose, method=stats.PermutationMethod()) for row in X]
    )
    np.testing.assert_allclose(gt.permutation_test(X, dose, "correlation")[:2], expected)


def test_a_row_with_gaps_is_tested_on_what_it_has():
    X, labels = np.random.default_rng(2).normal(size=(3, 10)), np.arange(10) % 2
    X[0, 3], X[1, 2:] = np.nan, np.nan
    found, alone = (
        gt.permutation_test(X, labels),
        gt.permutation_test(np.delete(X[0], 3), np.delete(labels, 3)),
    )
    assert found.pvalue[0] == alone.pvalue[0]
    assert np.isnan(found.pvalue[1])


def test_blocks_keep_a_batch_from_passing_for_an_effect():
    batch, labels = np.repeat([0, 1], 10), np.r_[[0] * 8, 1, 1, 0, 0, [1] * 8]
    X = np.random.default_rng(3).normal(size=(400, 20)) + 5 * batch
    assert (gt.permutation_test(X, labels).pvalue < 0.05).mean() > 0.9
    assert (gt.permutation_test(X, labels, blocks=batch).pvalue < 0.05).mean() < 0.08


def test_max_t_is_the_share_of_arrangements_whose_best_row_does_as_well():
    X = np.random.default_rng(4).normal(size=(20, 8)) + np.outer(
        np.linspace(0, 4, 20), np.arange(8) < 4
    )
    scheme, statistic = PEERS["t"]
    peer = stats.permutation_test(
        np.split(X, 2, axis=1), statistic, permutation_type=scheme, axis=1
    )
    maxima = np.abs(peer.null_distribution).max(axis=1)
    expected = (maxima >= np.abs(peer.statistic)[:, None] - 1e-9).mean(axis=1)
    np.testing.assert_allclose(gt.permutation_test(X, np.arange(8) // 4).adjusted, expected)


def test_labels_are_matched_by_name():
    X = pd.DataFrame(np.random.default_rng(5).normal(size=(4, 6)), columns=[*"uvwxyz"])
    labels = pd.Series([*"aaabbb"], X.columns)
    np.testing.assert_array_equal(
        gt.permutation_test(X, labels[::-1]), gt.permutation_test(X, labels)
    )


@pytest.mark.parametrize("objects", [9, 30, 75])
def test_permanova_and_mantel_are_scikit_bios(objects, simd_levels):
    rng, labels = np.random.default_rng(objects), np.arange(objects) % 3
    points = rng.normal(size=(objects, 4)) + 0.2 * labels[:, None]
    D, other = gt.pdist(points), gt.pdist(points + 3 * rng.normal(size=points.shape))
    squares = distance.DistanceMatrix(D), distance.DistanceMatrix(other)
    peer = distance.permanova(squares[0], labels, permutations=4999, seed=0)
    cases = [
        (
            (peer["test statistic"], peer["p-value"]),
            lambda: gt.permanova(D, labels, n_resamples=4999),
        )
    ]
    for method in ("pearson", "spearman"):
        expected = distance.mantel(*squares, method, 4999, seed=0)[:2]
        cases.append((expected, lambda m=method: gt.mantel(D, other, m, n_resamples=4999)))
    for _ in simd_levels():
        for (statistic, pvalue), ours in cases:
            assert ours() == (pytest.approx(statistic), pytest.approx(pvalue, abs=0.035))


def test_least_squares_is_numpys_on_each_rows_own_samples(simd_levels):
    rng = np.random.default_rng(6)
    design, X, weights = (
        rng.normal(size=(12, 4)),
        rng.normal(size=(19, 12)),
        rng.uniform(0.1, 5, (19, 12)),
    )
    X[rng.random(X.shape) < 0.15] = np.nan
    for _ in simd_levels():
        fit = least_squares(X, design, weights)
        for row, seen in enumerate(np.isfinite(X)):
            roots = np.sqrt(weights[row, seen])
            weighted = design[seen] * roots[:, None]
            coefficients, (residual,), *_ = np.linalg.lstsq(weighted, X[row, seen] * roots)
            np.testing.assert_allclose(fit.coefficients[row], coefficients)
            assert fit.residual[row] == pytest.approx(residual)
            covariance = np.linalg.inv(weighted.T @ weighted)
            np.testing.assert_allclose(fit.last_covariance[row], covariance[[2, 2, 3], [2, 3, 3]])
