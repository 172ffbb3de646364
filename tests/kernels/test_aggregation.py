import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import pmean

import genetempo as gt
from strategies import seeds


def one_gene(p, powers, weights):
    known = ~np.isnan(p)
    if not known.any():
        return np.nan
    means = np.array([pmean(p[known], power, weights=weights[known]) for power in powers])
    while np.ptp(means) > 1e-13 * means.max():
        means = np.array([pmean(means, power) for power in powers])
    return means[0]


def test_known_answers():
    assert_allclose(
        gt.aggregate([[0.01, 0.04, np.nan], [0.001, 0.2, 0.5]]), [0.02, 0.02891252], atol=5e-9
    )


@given(seed=seeds, powers=st.lists(st.sampled_from([-3, -1, 0, 0.5, 1, 2]), min_size=1, max_size=4))
def test_matches_scipy_power_means(seed, powers):
    rng = np.random.default_rng(seed)
    P, weights = rng.random((3, 4)) ** 5, rng.uniform(0.1, 3, 4)
    P[rng.random(P.shape) < 0.3] = np.nan
    expected = [one_gene(p, powers, weights) for p in P]
    assert_allclose(gt.aggregate(P, powers=powers, weights=weights), expected, rtol=1e-9)


def test_extreme_values_and_powers():
    P = [[0, 0.5], [0, 0], [1, 1], [1e-300, 1], [np.nan, np.nan]]
    assert_allclose(gt.aggregate(P), [0, 0, 1, 1e-150, np.nan], rtol=1e-9)
    assert_allclose(gt.aggregate(P, weights=[0, 1]), [0.5, 0, 1, 1, np.nan])
    assert_allclose(gt.aggregate(P, powers=[np.inf]), [0.5, 0, 1, 1, np.nan])
    assert_allclose(gt.aggregate([[1e-9, 0.1]], powers=(50, -50)), 1e-5, rtol=1e-9)


def test_the_trace_counts_each_operator_and_iteration():
    P = np.random.default_rng(0).random((2000, 4))
    trace = gt.aggregation_trace(P, alpha=0.2)
    assert trace.counts[0].tolist() == [(pmean(P, p, axis=1) < 0.2).sum() for p in (1, 0, -1)]
    assert_array_equal(trace.counts[-1], (trace.consensus < 0.2).sum())


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ({"P": [[0.1, 1.5]]}, r"P\[0, 1\] is 1.5"),
        ({"weights": [1]}, "each of the 2 experiments"),
        ({"weights": [0, 0]}, "not all 0"),
        ({"powers": []}, "one or more"),
        ({"powers": [-np.inf, np.inf]}, "not both"),
        ({"powers": [-1e9, 1e9]}, "too far apart"),
    ],
)
def test_bad_arguments_are_named(arguments, text):
    with pytest.raises(ValueError, match=text):
        gt.aggregate(**{"P": [[0.1, 0.2]], **arguments})
