from itertools import permutations, product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import kstest

import genetempo as gt
from strategies import table


def exact_pvalues(X):
    """From every possible null profile."""
    centred = X - X.mean(axis=1, keepdims=True)
    null = np.array(list(product(*centred.T))).var(axis=1) * X.shape[1] / (X.shape[1] - 1)
    return (null >= X.var(axis=1)[:, None] * (1 - 1e-12)).mean(axis=1)


@pytest.mark.parametrize("shape", [(1, 3), (3, 2), (7, 5), (40, 3), (300, 2)])
@pytest.mark.parametrize("ties", [False, True])
def test_matches_full_enumeration(shape, ties, simd_levels):
    X = np.round(table(0, *shape), 0 if ties else 9)
    for _ in simd_levels():
        result = gt.regulation_test(X)
        assert_allclose(result.statistic, X.var(axis=1), atol=1e-15)
        assert_allclose(result.pvalue, exact_pvalues(X), atol=0.004)


@pytest.mark.parametrize("times", [4, 10, 20])
@pytest.mark.parametrize("gaps", [0, 0.3])
def test_pvalues_are_uniform_on_noise(times, gaps):
    pvalues = gt.regulation_test(table(times, 20_000, times, gaps=gaps) + 5).pvalue
    pvalues = pvalues[~np.isnan(pvalues)]
    assert kstest(pvalues, "uniform").pvalue > 0.01
    assert np.mean(pvalues < 0.05) == pytest.approx(0.05, abs=0.005)


def test_batched_draws_are_as_precise_as_independent_ones():
    X = np.random.default_rng(0).standard_t(3, size=(2000, 12))
    repeats = np.array([gt.regulation_test(X, n_resamples=5000, rng=s).pvalue for s in range(200)])
    repeats = repeats[:, repeats.mean(axis=0) < 0.99]
    p = repeats.mean(axis=0)
    assert np.median(repeats.var(axis=0) / (p * (1 - p) / 5000)) < 1.2


def test_extreme_genes():
    X = table(1, 500, 20)
    X[0] = np.arange(20) % 2 * 50
    X[1], X[2], X[3, 1:] = 0.1, np.nan, np.nan
    assert_array_equal(gt.regulation_test(X, n_resamples=999).pvalue[:4], [1e-3, 1, np.nan, np.nan])
    assert_array_equal(gt.regulation_test(np.ones((3, 4))).pvalue, 1)
    assert np.isnan(gt.regulation_test(np.full((2, 4), np.nan)).pvalue).all()


def test_the_seed_alone_fixes_the_result():
    X = table(2, 3000, 12, gaps=0.05)
    one, many = (gt.regulation_test(X, rng=7, threads=threads).pvalue for threads in (1, 5))
    assert_array_equal(one, many)
    assert not np.array_equal(one, gt.regulation_test(X, rng=8).pvalue)


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="infinite value in X at row 1, column 0"):
        gt.regulation_test([[1, 2], [np.inf, 2]])
    with pytest.raises(ValueError, match="at least 2 time points"):
        gt.regulation_test([[1], [2]])
    with pytest.raises(ValueError, match="n_resamples must be at least 1"):
        gt.regulation_test(np.eye(3), n_resamples=0)


def fourier(x, times, period):
    return (x - x.mean(axis=-1, keepdims=True)) @ np.exp(2j * np.pi * times / period)


@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize("shuffles", [50_000, 50_002])
def test_periodicity_matches_every_permutation(ties, shuffles, simd_levels):
    X, times = table(3, 19, 6, ties=ties, gaps=0.15), np.array([0, 5, 10, 20, 35, 37.0])
    expected = []
    for row in X:
        x, t = row[~np.isnan(row)], times[~np.isnan(row)]
        own, null = fourier(x, t, 20), np.abs(fourier(np.array(list(permutations(x))), t, 20))
        expected.append([own, np.mean(null >= abs(own) - 1e-9)])
    own, pvalues = np.transpose(expected)
    for _ in simd_levels():
        result = gt.periodicity_test(X, times, 20, n_resamples=shuffles)
        assert_allclose(result.statistic, np.abs(own), atol=1e-12)
        assert_allclose(result.pvalue, pvalues.real, atol=0.01)


def test_the_peak_is_the_least_squares_cosines_on_any_times():
    X, times = table(5, 40, 9, gaps=0.15), np.array([0, 1, 2, 4, 7, 8, 11, 15, 16.0])
    design = np.column_stack([np.ones(9), np.cos(times * np.pi / 12), np.sin(times * np.pi / 12)])
    for row, peak in zip(X, gt.periodicity_test(X, times, 24).peak_time, strict=True):
        _, cosine, sine = np.linalg.lstsq(design[~np.isnan(row)], row[~np.isnan(row)])[0]
        assert peak == pytest.approx(np.arctan2(sine, cosine) * 12 / np.pi % 24)
    assert gt.periodicity_test([[0, 1, 0, 1]], [3, 15, 27, 39], 24).peak_time == pytest.approx(15)
    nearly = gt.periodicity_test([[0, 1.1, 0.1, 0.9]], [3, 15.1, 27, 38.9], 24)
    assert nearly.peak_time == pytest.approx(15, abs=0.1)


def test_periodicity_at_its_extremes():
    times = np.arange(24) * 5.0
    X = [np.cos((times - 17) * np.pi / 30), np.eye(24)[3], np.full(24, 0.1), np.full(24, np.nan)]
    result = gt.periodicity_test(X, times, 60, n_resamples=1000)
    assert_array_equal(result.pvalue, [1 / 1001, 1, 1, np.nan])
    assert_allclose(result.peak_time, [17, 15, np.nan, np.nan])


def test_periodicity_is_uniform_on_noise_at_any_thread_count():
    X, times = table(4, 4000, 14, gaps=0.05), np.arange(14) ** 1.3
    one, many = (gt.periodicity_test(X, times, 11, threads=threads).pvalue for threads in (1, 4))
    assert_array_equal(one, many)
    assert kstest(one, "uniform").pvalue > 0.01
