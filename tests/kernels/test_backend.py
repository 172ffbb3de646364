"""Single precision, sparse rows, weights and the quicker kernels, against SciPy and each other."""

import tracemalloc

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial import distance

import genetempo as gt
from strategies import table

SUMS = ["euclidean", "sqeuclidean", "cityblock", "cosine", "correlation"]


@pytest.mark.parametrize("metric", [*SUMS, "spearman", "abs_pearson", "chebyshev", "kendall"])
@pytest.mark.parametrize("shape", [(9, 3), (45, 41), (270, 20), (140, 200), (33, 450)])
@pytest.mark.parametrize("gaps", [0, 0.001])
def test_every_kernel_agrees_with_pairs_taken_singly(metric, shape, gaps, simd_levels):
    X = table(0, *shape, gaps=gaps).astype(np.float32)
    X[5] = X[4]
    expected = np.vstack([gt.cdist(row.astype(float), X.astype(float), metric) for row in X])
    upper = expected[np.triu_indices(len(X), 1)]
    for _ in simd_levels():
        assert_allclose(gt.pdist(X, metric), upper, rtol=1e-12, atol=1e-14)
        single = gt.cdist(X, np.asfortranarray(X), metric, dtype=np.float32)
        assert single.dtype == np.float32
        assert_allclose(single, expected, rtol=1e-5, atol=1e-5)
        assert single[4, 5] == 0
        assert_allclose(
            gt.neighbors(X, 3, metric, dtype=np.float32).distances,
            gt.neighbors(X, 3, metric).distances,
            rtol=1e-5,
            atol=1e-5,
        )


def test_single_precision_input_is_not_copied():
    X = table(0, 4000, 100).astype(np.float32)
    tracemalloc.start()
    gt.neighbors(X, 1, "pearson", dtype=np.float32)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 4


@pytest.mark.parametrize("metric", [*SUMS, "chebyshev", "canberra", "braycurtis"])
@pytest.mark.parametrize("columns", [3, 7, 8, 9, 16, 29])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_one_query_is_streamed_to_the_same_distances(metric, columns, dtype, simd_levels):
    X = (table(1, 2049, columns) + 50).astype(dtype)
    X[7, 0], X[9] = np.nan, 3
    expected = gt.cdist(X[1500:1502], X, metric)[:1]
    for _ in simd_levels():
        found = gt.cdist(X[1500], X, metric)
        assert_allclose(found, expected, rtol=1e-11, atol=1e-12)
        assert found[0, 1500] == 0
        assert_array_equal(gt.cdist(X, X[1500], metric), found.T)


@pytest.mark.parametrize("metric", [*SUMS, "chebyshev", "canberra", "braycurtis"])
@pytest.mark.parametrize("columns", [1, 2, 5, 11])
@pytest.mark.parametrize("count", [1024, 1027, 8193])
def test_one_query_against_complete_rows(metric, columns, count, simd_levels):
    X = table(4, count, columns).round(1)
    expected = gt.cdist(X[:2], X, metric)[:1]
    for _ in simd_levels():
        assert_allclose(gt.cdist(X[0], X, metric), expected, rtol=1e-11, atol=1e-12)
    X[-1, -1] = np.inf
    with pytest.raises(ValueError, match="infinite"):
        gt.cdist(X[0], X, metric)


@pytest.mark.parametrize("metric", [*SUMS, "abs_pearson", "chebyshev"])
@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.coo_matrix])
def test_sparse_rows_give_the_dense_distances(metric, kind):
    X = table(2, 2100, 30) * (table(3, 2100, 30) > 0.5)
    X[3], X[4], X[5], X[6] = 0, X[9], 1e8, 1e8
    X[6, 0] += 1
    assert_allclose(gt.pdist(kind(X), metric), gt.pdist(X, metric), rtol=1e-9, atol=1e-9)
    assert_allclose(gt.cdist(X[7:10], kind(X), metric), gt.cdist(X[7:10], X, metric), atol=1e-9)


def test_sparse_rows_are_never_made_dense():
    X = sparse.csr_array(([1.0, 2, 3], ([0, 1, 2], [0, 0, 10**6])), (30_000, 10**6 + 1))
    assert gt.neighbors(X, 1, "cosine", queries=X[:1]).indices.tolist() == [[0]]


@pytest.mark.parametrize("metric", [*SUMS, "chebyshev", "minkowski", "canberra", "braycurtis"])
def test_weights_are_scipys(metric):
    X, w = table(4, 12, 9), np.r_[0, np.linspace(0.1, 3, 8)]
    options = {"p": 3} if metric == "minkowski" else {}
    assert_allclose(gt.pdist(X, metric, w=w, **options), distance.pdist(X, metric, w=w, **options))
    with pytest.raises(ValueError, match="not negative"):
        gt.pdist(X, metric, w=-w)


@pytest.mark.parametrize("metric", ["canberra", "braycurtis", "jensenshannon"])
def test_abundances_are_compared_as_in_scipy(metric, simd_levels):
    X = np.random.default_rng(0).poisson(1.5, (20, 12))
    for _ in simd_levels():
        assert_allclose(gt.pdist(X, metric), distance.pdist(X, metric), atol=1e-12)
        assert not gt.cdist(X, X, metric).diagonal().any()


@pytest.mark.parametrize(
    ("metric", "radius"), [("euclidean", 7.5), ("abs_pearson", 0.6), ("dtw", 25)]
)
def test_the_network_holds_just_the_near_pairs(metric, radius):
    X = table(5, 600, 45)
    X[1] = X[0]
    square = distance.squareform(gt.pdist(X, metric))
    is_near = (square <= radius) & ~np.eye(600, dtype=bool)
    for network in (
        gt.neighbors_within(X, radius, metric),
        gt.dask.neighbors_within(X, radius, metric, chunks=250).compute(),
    ):
        assert 0 < network.nnz == is_near.sum() < 600 * 599
        assert_array_equal(network.toarray(), square * is_near)


@pytest.mark.parametrize(
    "convert",
    [
        pl.from_pandas,
        lambda frame: pa.Table.from_pandas(frame, preserve_index=False),
        anndata.AnnData,
        lambda frame: anndata.AnnData(sparse.csr_matrix(frame.to_numpy()), var=frame.T[[]]),
    ],
)
def test_other_libraries_tables_are_matched_by_column_name(convert):
    frame = pd.DataFrame(table(6, 8, 4), [*"stuvwxyz"], [*"abcd"])
    first, turned = convert(frame), convert(frame[[*"dbac"]])
    assert_allclose(gt.cdist(first, turned), gt.cdist(frame, frame))
    transformer = gt.NeighborsTransformer(2).fit(first)
    assert_allclose(transformer.transform(turned).toarray(), transformer.transform(frame).toarray())


def test_tslearns_layout_is_named():
    with pytest.raises(ValueError, match="tslearn"):
        gt.pdist(np.array([[0, 1, 0, 0], [0, 0, 1, 0]])[..., None], "dtw")


def test_minus_one_thread_is_all_of_them():
    assert gt.pdist([[0], [2]], threads=-1).tolist() == [2]


def test_a_result_beyond_the_free_memory_is_refused_at_once(monkeypatch):
    monkeypatch.setattr("genetempo.kernels.arguments.core_free_memory", lambda: 10**8)
    with pytest.raises(MemoryError, match=r"0\.4 GB, and 0\.1 are free; use neighbors"):
        gt.pdist(np.zeros((10_000, 2)))
    with pytest.raises(MemoryError, match="kmeans"):
        gt.cluster(table(0, 10_000, 4), 2, method="kmedoids")
    assert 0 < gt._core.free_memory() < 2**50


def test_weights_belong_to_the_columns_of_the_data():
    X = table(0, 12, 6)
    assert_array_equal(
        gt.neighbors(X, 2, w=[1, 1, 1, 0, 0, 0]).indices, gt.neighbors(X[:, :3], 2).indices
    )
    assert gt.pdist([[0, 0], [1, 1]], "minkowski", p=np.int64(3), w=[1, 7]) == pytest.approx(2)
    data, query = pd.DataFrame({"a": [0.0], "b": [0.0]}), pd.DataFrame({"b": [0.0], "a": [1.0]})
    assert gt.neighbors(data, 1, queries=query, w=[1, 100]).distances == 1


def test_what_has_no_answer_is_refused():
    with pytest.raises(ValueError, match="each direction"):
        gt.neighbors_within([[0, 1, 2], [0, 1, 9]], 2, "dtw", open_end=True)
    with pytest.raises(ValueError, match="no value"):
        gt.barycenter([[[1, 2, 3], [np.nan] * 3]] * 2)
    with pytest.raises(ValueError, match="path"):
        gt.barycenter([[1, 2, 3], [1] * 12], steps="symmetricP2")


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "abs_pearson"])
@pytest.mark.parametrize("columns", [41, 600])
def test_many_doubles_are_packed_to_the_same_bits(metric, columns, simd_levels):
    X = table(0, 523, columns)
    X[::50, 3] = np.nan
    for _ in simd_levels():
        in_parts = np.vstack([gt.cdist(part, X, metric) for part in np.array_split(X, 2)])
        assert_array_equal(gt.pdist(X, metric), in_parts[np.triu_indices(len(X), 1)])


def awkward_rows(kind, points):
    rng = np.random.default_rng(points)
    X = rng.normal(size=(130, points)).repeat(10, axis=0) + 0.3 * rng.normal(size=(1300, points))
    X = rng.permutation(X)[:1291]
    if kind == "far from zero":
        X = 1e4 + X + rng.normal(0, 100, points)
    elif kind == "all sizes":
        X *= 10.0 ** rng.integers(-15, 16, (len(X), 1))
    elif kind == "ties":
        X = (X > 1.3).astype(float)
        X[::7] = X[0]
    elif kind == "gaps":
        X[rng.random(X.shape) < 0.0005] = np.nan
        X[3], X[700] = 1, np.nan
    return X


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "pearson", "abs_spearman"])
@pytest.mark.parametrize("kind", ["plain", "far from zero", "all sizes", "ties", "gaps"])
@pytest.mark.parametrize(
    ("points", "dtype"), [(17, np.float64), (40, np.float32), (203, np.float64)]
)
def test_screening_loses_no_pair(metric, kind, points, dtype, simd_levels):
    X, options = awkward_rows(kind, points).astype(dtype), {"min_overlap": 3, "dtype": dtype}
    rough = 1e-5 if dtype == np.float32 else 0
    close = {"rtol": rough, "atol": 0 if "euclidean" in metric else rough}
    for _ in simd_levels():
        matrix = np.nan_to_num(gt.cdist(X, X, metric, min_overlap=3), nan=np.inf)
        asked = np.sort(matrix[:140])[:, :5]
        np.fill_diagonal(matrix, np.inf)
        nearest = np.sort(matrix)[:, :5]
        radius = np.median(nearest[:, -1])
        margin = 2 * (rough * radius + close["atol"])
        found = gt.neighbors(X, 5, metric, **options)
        assert_allclose(np.nan_to_num(found.distances, nan=np.inf), nearest, **close)
        assert_allclose(np.take_along_axis(matrix, found.indices, axis=1), nearest, **close)
        if kind == "ties" and ("euclidean" in metric or not rough):
            first = matrix.argsort(kind="stable")[:, :5]
            assert_array_equal(found.indices, np.where(nearest < np.inf, first, -1))
        distances = gt.neighbors(X, 5, metric, queries=X[:140], **options).distances
        assert_allclose(np.nan_to_num(distances, nan=np.inf), asked, **close)
        network = gt.neighbors_within(X, radius + margin, metric, **options).tocoo()
        assert_allclose(network.data, matrix[network.coords], **close)
        assert (matrix[network.coords] <= radius).sum() == (matrix <= radius).sum()


def test_a_single_precision_radius_includes_the_pairs_at_it():
    X = np.random.default_rng(0).integers(0, 2, (300, 16)).astype(np.float32)
    radius = float(np.sqrt(np.float32(3)))
    within = gt.pdist(X, dtype=np.float32) <= radius
    assert gt.neighbors_within(X, radius, dtype=np.float32).nnz == 2 * within.sum()


@pytest.mark.parametrize(
    ("columns", "digits", "k"), [(1, 1, 32), (2, 0, 5), (3, 1, 32), (3, 9, 1), (3, 9, 10)]
)
def test_neighbours_in_a_few_columns_are_those_of_the_matrix(columns, digits, k, simd_levels):
    X, queries = (table(seed, 2051, columns).round(digits) for seed in (7, 8))
    queries = np.asfortranarray(3 * queries)
    for _ in simd_levels():
        own = gt.cdist(X, X) + np.diag(np.full(len(X), np.inf))
        for given, matrix in [(None, own), (queries, gt.cdist(queries, X))]:
            found, order = gt.neighbors(X, k, queries=given), matrix.argsort(kind="stable")[:, :k]
            assert_array_equal(found.indices, order)
            assert_array_equal(found.distances, np.take_along_axis(matrix, order, 1))
