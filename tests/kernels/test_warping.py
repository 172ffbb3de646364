from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import genetempo as gt
from reference import dtw as reference
from strategies import gap_shares, seeds, table

sides = st.sampled_from([False, False, True, "a", "both"])
windows = st.one_of(
    st.fixed_dictionaries(
        {"radius": st.sampled_from([None, 0, 1, 2, 5]), "open_begin": sides, "open_end": sides}
    ),
    st.fixed_dictionaries({"itakura": st.sampled_from([1, 1.5, 2, 3])}),
    st.fixed_dictionaries({"radius": st.sampled_from([None, 3])}),
)
extras = st.fixed_dictionaries(
    {
        "penalty": st.sampled_from([0, 0, 0.25]),
        "derivative": st.booleans(),
        "normalize": st.booleans(),
    }
)
one_gene_costs = st.sampled_from(["euclidean", "sqeuclidean"])
lengths = st.sampled_from([1, 2, 3, 4, 7, 8, 9, 15, 16, 17, 31, 33, 40, 70])


def check_pair(a, b, options, simd_levels):
    expected, path = reference.align(a, b, **options)
    for _ in simd_levels():
        distance = gt.dtw(a, b, **options)
        if not np.isfinite(expected):
            assert not np.isfinite(distance)
            with pytest.raises(ValueError, match=r"no warping path|no observed point"):
                gt.align(a, b, **options)
            continue
        assert distance == pytest.approx(expected, rel=1e-11, abs=1e-11)
        alignment = gt.align(a, b, **options)
        assert alignment.distance == distance
        # Absolute differences, free steps and repeated slopes make ties that rounding settles.
        tied = options["steps"] == "asymmetricP0" or options.get("derivative")
        if options["cost"] in ("sqeuclidean", "pearson") and not tied:
            assert_array_equal(alignment.path, path)


@pytest.mark.parametrize("steps", reference.STEPS)
@given(
    seed=seeds,
    n=lengths,
    m=lengths,
    gaps=gap_shares,
    cost=one_gene_costs,
    window=windows,
    more=extras,
)
def test_one_gene_matches_the_reference(steps, simd_levels, seed, n, m, gaps, cost, window, more):
    # Slope limits join only series of similar lengths.
    m = max(1, n + m % 5 - 2) if seed % 2 else m
    a, b = table(seed, 1, n, gaps=gaps)[0], table(seed + 1, 1, m, gaps=gaps)[0]
    check_pair(a, b, {"steps": steps, "cost": cost, **window, **more}, simd_levels)


@pytest.mark.parametrize(
    "cost", ["euclidean", "sqeuclidean", "manhattan", "chebyshev", "pearson", "cosine"]
)
@settings(max_examples=settings().max_examples // 2)
@given(
    seed=seeds,
    genes=st.sampled_from([4, 9, 200]),
    n=lengths,
    gaps=gap_shares,
    steps=st.sampled_from(list(reference.STEPS)),
    window=windows,
    more=extras,
)
def test_many_genes_match_the_reference(
    cost, simd_levels, seed, genes, n, gaps, steps, window, more
):
    a, b = table(seed, genes, n, gaps=gaps), table(seed + 1, genes, n + seed % 4, gaps=gaps)
    check_pair(a, b, {"steps": steps, "cost": cost, **window, **more}, simd_levels)


@pytest.mark.parametrize("steps", reference.STEPS)
@given(
    seed=seeds,
    count=st.sampled_from([2, 8, 15, 17, 33]),
    length=lengths,
    spread=st.sampled_from([0, 0, 3, 40]),
    gaps=gap_shares,
    cost=one_gene_costs,
    window=windows,
    more=extras,
)
def test_lanes_equal_single_pairs(
    steps, simd_levels, seed, count, length, spread, gaps, cost, window, more
):
    sizes = length + np.random.default_rng(seed).integers(spread + 1, size=count)
    series = [table(seed + index, 1, size, gaps=gaps)[0] for index, size in enumerate(sizes)]
    options = {"steps": steps, "cost": cost, **window, **more}
    expected = [gt.dtw(a, b, **options) for a, b in combinations(series, 2)]
    for _ in simd_levels():
        assert_array_equal(gt.pdist(series, "dtw", **options), expected)


@given(seed=seeds, n=lengths, m=lengths, radius=st.sampled_from([None, 0, 2]))
def test_ties_prefer_the_diagonal_then_down_then_across(seed, n, m, radius):
    a, b = (np.round(table(seed + size, 1, size)[0]) for size in (n, m))
    assert_array_equal(gt.align(a, b, radius=radius).path, reference.align(a, b, radius=radius)[1])


@pytest.mark.parametrize("steps", ["symmetric1", "symmetricP05", "asymmetricP2"])
@pytest.mark.parametrize("window", [{}, {"radius": 4}, {"open_begin": True, "open_end": "both"}])
def test_a_long_path_is_rebuilt_across_checkpoints(steps, window):
    costs = np.random.default_rng(0).random((140, 165))
    costs[costs > 0.98] = np.nan
    expected, path = reference.align_costs(costs, steps, **window)
    alignment = gt.align(cost_matrix=costs, steps=steps, **window)
    assert alignment.distance == pytest.approx(expected)
    assert_array_equal(alignment.path, path)
    assert_array_equal(alignment.costs, costs[*path.T])


def test_all_pairs_of_experiments_equal_single_calls():
    experiments = [table(n, 300, n, gaps=0.01) for n in (14, 18, 33, 25, 70)]
    singles = [gt.align(a, b) for a, b in combinations(experiments, 2)]
    for together, single in zip(gt.align_all(experiments, threads=3), singles, strict=True):
        assert together.distance == single.distance
        assert_array_equal(together.path, single.path)
    assert_array_equal(gt.pdist(experiments, "dtw"), [single.distance for single in singles])
    stack = table(0, 12, 5).reshape(4, 3, 5)
    assert_array_equal(gt.pdist(stack, "dtw"), gt.pdist(list(stack), "dtw"))


@pytest.mark.parametrize("steps", reference.STEPS)
@pytest.mark.parametrize("radius", [None, 3])
def test_agrees_with_dtw_python(steps, radius):
    import dtw

    a, b = table(0, 5, 30), table(1, 5, 30 if radius else 37)
    window = {"window_type": "sakoechiba", "window_args": {"window_size": radius}} if radius else {}
    expected = dtw.dtw(a.T, b.T, step_pattern=steps, **window)
    alignment = gt.align(a, b, steps=steps, radius=radius)
    assert alignment.distance == pytest.approx(expected.distance)
    if steps != "asymmetricP0":
        assert_array_equal(alignment.path.T, [expected.index1, expected.index2])
    if steps != "symmetric1":
        normalised = gt.dtw(a, b, steps=steps, radius=radius, normalize=True)
        assert normalised == pytest.approx(expected.normalizedDistance)


def test_subsequence_search_agrees_with_dtw_python():
    import dtw

    a, b = table(2, 2, 12), table(3, 2, 90)
    expected = dtw.dtw(a.T, b.T, step_pattern="asymmetric", open_begin=True, open_end=True)
    found = gt.align(a, b, steps="asymmetric", open_begin=True, open_end=True)
    assert found.distance == pytest.approx(expected.distance)
    assert_array_equal(found.path[:, 1], expected.index2)


@pytest.mark.parametrize(("window", "penalty"), [(None, 0), (3, 0), (None, 0.5)])
def test_agrees_with_dtaidistance(window, penalty):
    from dtaidistance import dtw

    series = [table(n, 1, n)[0] for n in range(10, 30)]
    expected = dtw.distance_matrix(series, window=window, penalty=penalty, compact=True)
    radius = window and window - 1
    found = gt.pdist(series, "dtw", cost="sqeuclidean", radius=radius, penalty=penalty**2)
    assert_allclose(np.sqrt(found), expected)


def test_the_conventions_of_the_peers():
    a, b = [0, 1, 4, 1], [2, 6, 0, 0]
    assert gt.dtw(a, b, cost="sqeuclidean") == 11
    assert gt.dtw(a, b, steps="symmetric2") == 10


def test_the_band_includes_its_radius():
    a, b = [0, 0, 0, 5, 0, 0], [0, 5, 0, 0, 0, 0]
    assert [gt.dtw(a, b, radius=radius) for radius in range(3)] == [10, 10, 0]


def test_the_band_widens_by_the_difference_in_length():
    long, short = [0, 0, 0, 0, 0, 1, 2, 3], [0, 1, 2, 3]
    assert gt.dtw(long, short, radius=1) == gt.dtw(short, long, radius=1) == 0


@pytest.mark.parametrize(
    "window", [{}, {"radius": 0}, {"radius": 2}, {"itakura": 1}, {"itakura": 1.5}, {"itakura": 2}]
)
def test_every_form_agrees_under_a_window(window):
    a, b = np.array([2, 1, 0, 3]), np.array([2, 0, 1, 3, 1, 0, 1, 0])
    i, j = gt.align(a, b, **window).path.T
    assert (
        np.abs(a[i] - b[j]).sum()
        == gt.dtw(a, b, **window)
        == gt.dtw(b, a, **window)
        == gt.pdist([a, b], "dtw", **window)[0]
        == gt.cdist([a], [b], "dtw", **window)[0, 0]
        == gt.neighbors([a, b], 1, "dtw", **window).distances[0, 0]
    )


def test_an_open_end_mirrors():
    assert gt.dtw([0, 1], [0, 0], open_end="a") == gt.dtw([0, 0], [0, 1], open_end="b") == 0
    assert gt.dtw([0, 1], [0, 0], open_end=True) == gt.dtw([1, 0], [0, 0], open_begin=True) == 1


@given(seed=seeds, n=lengths, m=lengths, begin=sides, end=sides)
def test_opening_an_end_never_raises_the_cost(seed, n, m, begin, end):
    a, b = table(seed, 1, n)[0], table(seed + 1, 1, m)[0]
    opened = gt.dtw(a, b, open_begin=begin, open_end=end)
    assert opened <= gt.dtw(a, b)
    assert opened == pytest.approx(gt.dtw(a[::-1], b[::-1], open_begin=end, open_end=begin))


def test_a_missing_point_is_skipped():
    alignment = gt.align([0, np.nan, 3, 1], [0, 3, 1])
    assert alignment.distance == 0
    assert alignment.path.tolist() == [[0, 0], [2, 1], [3, 2]]
    assert np.isnan(gt.dtw([np.nan], [1]))
    assert np.isnan(gt.dtw([], [1]))


def test_no_path_is_infinite_and_an_undefined_cost_is_nan():
    assert gt.dtw([1, 2], range(9), steps="symmetricP1") == np.inf
    starts_at_zero = np.c_[np.zeros(5), table(0, 5, 4)]
    assert np.isnan(gt.dtw(starts_at_zero, starts_at_zero, cost="pearson"))


@pytest.mark.parametrize(
    ("options", "error", "text"),
    [
        ({"radius": -1}, ValueError, "radius must be 0 or more"),
        ({"radius": 1.5}, TypeError, "radius must be a whole number"),
        ({"radius": 1, "itakura": 2}, ValueError, "not both"),
        ({"itakura": 0.5}, ValueError, "slope of 1 or more"),
        ({"itakura": 2, "open_end": True}, ValueError, "pins both ends"),
        ({"penalty": np.nan}, ValueError, "penalty"),
        ({"steps": "zigzag"}, ValueError, "unknown steps 'zigzag'.*symmetric2"),
        ({"cost": "pearson"}, ValueError, "needs at least 3"),
        ({"window": 3}, TypeError, "no option 'window'.*radius"),
    ],
)
def test_bad_options_are_named(options, error, text):
    with pytest.raises(error, match=text):
        gt.dtw([1, 2], [3, 4], **options)


def test_bad_series_are_named():
    with pytest.raises(ValueError, match="infinite value in b at position 1"):
        gt.dtw([1, 2], [3, np.inf])
    with pytest.raises(ValueError, match=r"infinite value in series\[1\] at time point 2"):
        gt.align_all([np.eye(3), np.diag([1, 1, np.inf])])
    with pytest.raises(ValueError, match="3 genes and another 2"):
        gt.dtw(np.eye(3), np.eye(2))
    with pytest.raises(ValueError, match=r"cost_matrix\[1, 0\] is -1"):
        gt.align(cost_matrix=[[0, 1], [-1, 0]])
