import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import distance as scipy_distance

import genetempo as gt
from reference import metrics as reference
from strategies import gap_shares, seeds, table

EXACT = [name for name in gt.metrics() if name not in ("lss", "dtw", "jensenshannon")]
CORRELATIONS = [*reference.SIMILARITIES, "lss"]
P, Q, R = [1, 2, 3, 4], [5, 6.5, 5, 9], [-8, -9, 0, -3]


def check(X, metric, simd_levels, **options):
    expected = reference.pdist(X, metric, **options)
    for level in simd_levels():
        found = gt.pdist(X, metric, **options)
        assert_allclose(found, expected, rtol=1e-11, atol=1e-11, err_msg=level)


@pytest.mark.parametrize("metric", EXACT)
@settings(max_examples=settings().max_examples // 2)
@given(
    seed=seeds,
    rows=st.integers(2, 18),
    columns=st.sampled_from([1, 2, 3, 4, 5, 7, 8, 9, 11, 12, 18, 32, 33]),
    ties=st.booleans(),
    gaps=gap_shares,
    min_overlap=st.sampled_from([1, 1, 6]),
)
def test_short_rows_match_the_definition(
    metric, simd_levels, seed, rows, columns, ties, gaps, min_overlap
):
    times = np.random.default_rng(seed).uniform(0.5, 9, columns).cumsum()
    X = table(seed, rows, columns, ties, gaps)
    check(X, metric, simd_levels, times=times, min_overlap=min_overlap)


@pytest.mark.parametrize("metric", EXACT)
@pytest.mark.parametrize("columns", [64, 65, 128, 192, 193, 385, 601])
def test_long_rows_match_the_definition(metric, columns, simd_levels):
    X = table(columns, 5, columns, ties=columns % 3 == 1)
    X[1, ::7] = X[3, 2::5] = np.nan
    check(X, metric, simd_levels)


@pytest.mark.parametrize("p", [0.5, 1, 1.5, 2, 3, 4, 7, np.inf])
def test_minkowski_takes_any_power(p, simd_levels):
    check(table(0, 12, 9, ties=True, gaps=0.05), "minkowski", simd_levels, p=p)


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        ("pearson", 1 - np.array([0.718185, 0.730297, 0.083252])),
        ("spearman", 1 - np.array([0.632456, 0.6, -0.210819])),
        ("jackknife", 1 - np.array([0, 0.654654, -0.585206])),
        ("yr1", [0.153787, 0.484092, 0.729187]),
        ("ys1", [0.175219, 0.516667, 0.802705]),
        ("goodman_kruskal", 1 - np.array([0.6, 0.333333, -0.2])),
        ("kendall_a", 1 - np.array([0.5, 0.333333, -0.166667])),
        ("rank_magnitude", 1 - np.array([0.688889, 0.675, -0.049769])),
        ("weighted_goodman_kruskal", 1 - np.array([0.454167, 0.217593, 0.097685])),
    ],
)
def test_known_answers(metric, expected):
    assert_allclose(gt.pdist([P, Q, R], metric), expected, atol=1e-6)


@pytest.mark.parametrize(
    "metric",
    ["correlation", "cosine", "euclidean", "sqeuclidean", "cityblock", "chebyshev", "minkowski"],
)
@pytest.mark.parametrize("shape", [(600, 18), (90, 1000)])
def test_agrees_with_scipy(metric, shape):
    X, options = table(1, *shape), {"p": 3} if metric == "minkowski" else {}
    expected = scipy_distance.pdist(X, metric, **options)
    assert_allclose(gt.pdist(X, metric, **options), expected, rtol=1e-11)


@pytest.mark.parametrize("metric", ["pearson", "spearman", "kendall"])
@pytest.mark.parametrize("shape", [(30, 18), (20, 700)])
def test_gaps_agree_with_pandas(metric, shape):
    X = np.round(table(2, *shape, gaps=0.1), 1)
    expected = 1 - pd.DataFrame(X.T).corr(metric).to_numpy()[np.triu_indices(len(X), 1)]
    assert_allclose(gt.pdist(X, metric), expected, atol=1e-12)


@pytest.mark.parametrize("metric", ["pearson", "spearman", "jackknife", "yr1", "ys1"])
def test_agrees_with_pairwisedist(metric):
    import pairwisedist

    X = table(3, 25, 10)
    expected = getattr(pairwisedist, f"{metric}_distance")(X)[np.triu_indices(len(X), 1)]
    # It maps correlations to [0, 1].
    scale = 1 if metric in ("yr1", "ys1") else 2
    assert_allclose(gt.pdist(X, metric), scale * expected, atol=1e-12)


@pytest.mark.parametrize("metric", CORRELATIONS)
def test_a_flat_row_has_no_correlation(metric):
    assert np.isnan(gt.pdist([[0.1] * 3, [0.7] * 3, [1, 3, 2]], metric)).all()


@pytest.mark.parametrize("metric", gt.metrics())
def test_equal_rows_are_at_zero_and_nothing_is_negative(metric, simd_levels):
    X = table(4, 20, 12, gaps=0.03) * 1e3 + 1e8
    for _ in simd_levels():
        distances = gt.cdist(X, X, metric)
        assert_array_equal(np.diag(distances), 0)
        assert distances.min() >= 0


def test_large_offsets_do_not_cancel():
    assert gt.pdist([[1e8, 1e8], [1e8 + 1, 1e8]]) == 1


@pytest.mark.parametrize("metric", [*CORRELATIONS, "cosine"])
@pytest.mark.parametrize("factor", [1e-200, 1e200])
def test_correlations_ignore_magnitude(metric, factor):
    X = table(5, 9, 8)
    assert_allclose(gt.pdist(X * factor, metric), gt.pdist(X, metric), atol=1e-12)


def test_spearman_ranks_again_on_shared_points():
    X = np.array([[1, 2, 2.5, 2, np.nan], [1, 3, 2.5, 4, np.nan], [1, np.nan, np.nan, 2, 3]])
    assert_allclose(1 - gt.pdist(X, "spearman"), [0.3162, np.nan, np.nan], atol=1e-4)


def test_ranks_tell_apart_neighbouring_floats():
    X = 1 + np.random.default_rng(0).permuted(np.tile(np.arange(700), (3, 1)), axis=1) * 2.0**-52
    for metric in ("spearman", "kendall"):
        assert_allclose(gt.pdist(X, metric), reference.pdist(X, metric), atol=1e-12)


def test_jackknife_survives_spikes(simd_levels):
    X = table(6, 12, 9)
    X[[0, 1, 2, 3], [4, 4, 0, 8]] = 1e12, -1e7, 1e9, 300
    X[4], X[5] = np.eye(9)[4], np.eye(9)[2]
    check(X, "jackknife", simd_levels)


@pytest.mark.parametrize("columns", [3, 4, 6, 12])
def test_lss_matches_an_independent_null(columns, simd_levels):
    X, null_rows = table(7, 8, columns), table(8, 1600, columns)
    null = np.array(
        [reference.window_similarities(a, b) for a, b in null_rows.reshape(-1, 2, columns)]
    )
    expected = [
        1 - (null <= np.array(reference.window_similarities(X[i], X[j])) + 1e-9).mean(axis=0).max()
        for i, j in zip(*np.triu_indices(len(X), 1), strict=True)
    ]
    for _ in simd_levels():
        assert_allclose(gt.pdist(X, "lss"), expected, atol=0.06)


@pytest.mark.parametrize("columns", [7, 70, 300])
def test_lss_uses_the_shared_points(columns):
    X = table(9, 10, columns, ties=True, gaps=0.1)
    expected = []
    for i, j in zip(*np.triu_indices(len(X), 1), strict=True):
        pair = X[[i, j]]
        expected += [*gt.pdist(pair[:, ~np.isnan(pair).any(axis=0)], "lss")]
    assert_allclose(gt.pdist(X, "lss"), expected, atol=1e-3)


def test_lss_finds_a_shifted_shape():
    x = table(10, 1, 12)[0]
    assert gt.pdist([x[2:], x[:-2]], "lss") == 0
