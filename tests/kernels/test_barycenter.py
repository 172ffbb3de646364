"""Barycentres, slack at the ends, early abandoning and the cumulative costs."""

import numpy as np
import pytest
from dtaidistance import dtw, dtw_barycenter
from numpy.testing import assert_allclose, assert_array_equal

import genetempo as gt
from reference.dtw import STEPS


def walks(lengths, *genes):
    rng = np.random.default_rng(len(lengths))
    return [rng.normal(size=(*genes, length)).cumsum(axis=-1) for length in lengths]


@pytest.mark.parametrize("lengths", [[12] * 5, [*range(5, 25)] * 4])
def test_a_step_is_dtaidistances(lengths, simd_levels):
    series = walks(lengths)
    expected = dtw_barycenter.dba(series, series[4])
    for _ in simd_levels():
        assert_allclose(gt.barycenter(series, init=series[4], n_iter=1), expected)
        assert_allclose(gt.barycenter(series, init=series[4], n_iter=1, radius=99), expected)


@pytest.mark.parametrize("genes", [(), (3,)])
def test_each_round_lowers_the_summed_distance(genes):
    series = walks([9, 14, 11, 12, 10, 13], *genes)
    series[0][..., 3] = np.nan
    losses = [
        gt.cdist([gt.barycenter(series, n_iter=n)], series, "dtw", cost="sqeuclidean").sum()
        for n in range(5)
    ]
    assert (np.diff(losses) <= 1e-9).all()
    assert losses[-1] < 0.9 * losses[0]


@pytest.mark.parametrize("psi", [1, 3, (0, 2, 4, 0)])
def test_slack_is_the_best_of_the_trimmed_pairs(psi):
    a, *others = walks([13, 9, 17, 12, 13])
    ab, ae, bb, be = np.broadcast_to(psi, 4)
    starts = [(i, 0) for i in range(ab + 1)] + [(0, j) for j in range(bb + 1)]
    ends = [(i, 0) for i in range(ae + 1)] + [(0, j) for j in range(be + 1)]
    expected = [
        min(gt.dtw(a[i : len(a) - k], b[j : len(b) - m]) for i, j in starts for k, m in ends)
        for b in others
    ]
    assert_allclose([gt.dtw(a, b, psi=psi) for b in others], expected)
    assert_allclose([gt.align(a, b, psi=psi).costs.sum() for b in others], expected)
    assert_allclose(gt.cdist([a], others, "dtw", psi=psi)[0], expected)


@pytest.mark.parametrize("steps", STEPS)
@pytest.mark.parametrize(
    "options", [{}, {"radius": 4, "normalize": True}, {"psi": 11}, {"open_end": "both"}]
)
@pytest.mark.parametrize("genes", [(), (2,)])
def test_abandoning_changes_no_distance_that_is_kept(steps, options, genes):
    series, options = walks([40, 41, 45] * 14, *genes), {"steps": steps, **options}
    whole = gt.cdist(series, series, "dtw", **options)
    most = np.quantile(whole[np.isfinite(whole)], 0.06)
    assert_array_equal(
        gt.cdist(series, series, "dtw", max_dist=most, **options),
        np.where(whole <= most, whole, np.inf),
    )
    assert [gt.dtw(series[0], b, max_dist=most, **options) for b in series] == np.where(
        whole[0] <= most, whole[0], np.inf
    ).tolist()


@pytest.mark.parametrize("options", [{}, {"radius": 5}, {"steps": "asymmetric"}])
def test_neighbours_that_skip_work_are_exact(options):
    X = np.array(walks([48] * 700))
    whole = gt.cdist(X, X, "dtw", **options) + np.diag(np.full(700, np.inf))
    assert_array_equal(gt.neighbors(X, 3, "dtw", **options).distances, np.sort(whole)[:, :3])


def test_the_cumulative_costs_are_dtaidistances():
    a, b = walks([11, 15])
    assert_allclose(
        gt.dtw_matrix(a, b, cost="sqeuclidean", radius=2),
        dtw.warping_paths(a, b, window=3)[1][1:, 1:] ** 2,
    )
    assert np.isnan(gt.dtw_matrix([0, np.nan, 1], b)[1]).all()


@pytest.mark.parametrize(
    "options",
    [
        {"radius": 10},
        {"radius": 12, "steps": "symmetric2", "normalize": True, "cost": "sqeuclidean"},
        {"radius": 10, "penalty": 0.1, "derivative": True},
        {"itakura": 1.5},
    ],
)
@pytest.mark.parametrize("lengths", [[70], [68, 70, 75]])
def test_the_lower_bound_loses_no_neighbour(options, lengths, simd_levels):
    rng = np.random.default_rng(0)
    series = [rng.normal(size=length).cumsum().round() for length in rng.choice(lengths, 300)]
    for _ in simd_levels():
        matrix = gt.cdist(series, series, "dtw", **options)
        most = np.quantile(matrix, 0.05)
        limited = gt.cdist(series, series, "dtw", max_dist=most, **options)
        np.testing.assert_array_equal(limited, np.where(matrix <= most, matrix, np.inf))
        np.fill_diagonal(matrix, np.inf)
        found = gt.neighbors(series, 4, "dtw", **options)
        np.testing.assert_array_equal(found.indices, matrix.argsort(kind="stable")[:, :4])
        np.testing.assert_array_equal(found.distances, np.sort(matrix)[:, :4])
