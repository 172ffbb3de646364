import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform
from sklearn.metrics import silhouette_score

import genetempo as gt
from strategies import table


@pytest.mark.parametrize("metric", gt.metrics())
@pytest.mark.parametrize("shape", [(257, 6), (530, 9), (83, 610)])
def test_every_form_and_thread_count_agrees(metric, shape):
    X = table(0, *shape, ties=shape[0] == 257, gaps=0.2 / shape[1])
    if shape[1] > 100 and metric in ("dtw", "weighted_goodman_kruskal", "lss"):
        X = X[:43]
    full = gt.cdist(X, X, metric, threads=1)
    assert_array_equal(gt.cdist(X[:3], X, metric, threads=3), full[:3])
    assert_array_equal(gt.pdist(X, metric, threads=3), full[np.triu_indices(len(X), 1)])
    rows = np.random.default_rng(0).integers(len(X), size=(20, 2))
    assert_allclose([gt.pdist(X[pair], metric)[0] for pair in rows], full[*rows.T], atol=1e-12)

    any_overlap = {} if metric == "dtw" else {"min_overlap": 1}
    assert_array_equal(gt.cdist(X, X[5], metric, threads=3), full[:, 5:6])
    assert_nearest(gt.neighbors(X, 7, metric, queries=X[:3], threads=3, **any_overlap), full[:3])
    np.fill_diagonal(full, np.nan)
    assert_nearest(gt.neighbors(X, 7, metric, threads=3, **any_overlap), full)


def assert_nearest(found, square):
    order = np.argsort(square, axis=1, kind="stable")[:, : found.indices.shape[1]]
    nearest = np.take_along_axis(square, order, axis=1)
    assert_array_equal(found.distances, nearest)
    assert_array_equal(found.indices, np.where(np.isnan(nearest), -1, order))


@pytest.mark.parametrize("k", [1, 32, 33, 200, 1599])
@pytest.mark.parametrize("metric", ["euclidean", "kendall"])
@pytest.mark.parametrize("unit", [1, 1e-162])
def test_neighbors_of_sorted_rows_with_many_ties(k, metric, unit):
    X = table(7, 1600, 4, ties=True, gaps=0.05) * unit
    X = X[X[:, 0].argsort()]
    full = gt.cdist(X, X, metric, min_overlap=3)
    assert_nearest(gt.neighbors(X, k, metric, queries=X[::2], threads=3), full[::2])
    np.fill_diagonal(full, np.nan)
    assert_nearest(gt.neighbors(X, k, metric, threads=3), full)


@pytest.mark.parametrize(
    "options",
    [
        {"steps": "asymmetric"},
        {"steps": "symmetricP05", "normalize": True},
        {"steps": "symmetricP2", "penalty": 0.1},
        {"open_end": "b"},
        {"open_begin": "both", "radius": 2},
        {"itakura": 1.5},
    ],
)
def test_dtw_neighbors_are_measured_from_the_query(options):
    series = [row[: 6 + index % 9] for index, row in enumerate(table(8, 60, 14))]
    full = gt.cdist(series, series, "dtw", **options)
    assert_array_equal(gt.cdist(series, series[:1], "dtw", **options), full[:, :1])
    np.fill_diagonal(full, np.nan)
    assert_nearest(gt.neighbors(series, 5, "dtw", **options), full)


@pytest.mark.parametrize("metric", ["pearson", "cosine", "weighted_goodman_kruskal"])
@pytest.mark.parametrize("unit", [1e-200, 1e-80, 1e80, 1e200])
def test_the_unit_does_not_matter_with_gaps(metric, unit):
    X = table(9, 40, 12, gaps=0.1)
    scaled = X * np.where(np.arange(40) % 3, 1, unit)[:, None]
    assert_allclose(gt.pdist(scaled, metric), gt.pdist(X, metric), atol=1e-13)


def test_queries_may_find_their_equals_and_ties_go_by_index():
    X = np.array([[0.0], [1], [1], [3], [1]])
    indices, distances = gt.neighbors(X, 4, queries=[[1], [2]])
    assert indices.tolist() == [[1, 2, 4, 0], [1, 2, 3, 4]]
    assert distances.tolist() == [[0, 0, 0, 1], [1, 1, 1, 1]]


def unaligned(X):
    return np.frombuffer(b"\0" + X.tobytes(), offset=1).reshape(X.shape)


LAYOUTS = {
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "reversed": lambda X: X[::-1].copy()[::-1],
    "read-only": lambda X: np.broadcast_to(X, X.shape),
    "integer": lambda X: X.astype(np.int16),
    "float32": lambda X: X.astype(np.float32),
    "big-endian": lambda X: X.astype(">f8"),
    "unaligned": unaligned,
    "lists": np.ndarray.tolist,
    "frame": pd.DataFrame,
    "nullable": lambda X: pd.DataFrame(X).astype("Int64"),
    "course": lambda X: gt.TimeCourse(X, range(X.shape[1])),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_gives_the_same_result(layout):
    X = np.round(table(1, 21, 13) * 10)
    given = LAYOUTS[layout](X)
    for metric in gt.metrics():
        assert_array_equal(gt.pdist(given, metric), gt.pdist(X, metric), err_msg=metric)
    assert gt.dtw(given, X[:, :9]) == gt.dtw(X, X[:, :9])
    assert_array_equal(
        gt.regulation_test(given, n_resamples=500), gt.regulation_test(X, n_resamples=500)
    )


def test_masked_and_na_cells_are_missing():
    X = table(2, 30, 8, gaps=0.1)
    masked = np.ma.array(np.nan_to_num(X, nan=99), mask=np.isnan(X))
    for given in (masked, pd.DataFrame(X).astype("Float64"), np.asfortranarray(X)):
        assert_array_equal(gt.pdist(given), gt.pdist(X))


def test_a_course_brings_its_times():
    X, times = table(3, 5, 4), [0, 1, 5, 100]
    assert_array_equal(gt.pdist(gt.TimeCourse(X, times), "sts"), gt.pdist(X, "sts", times=times))


def test_out_takes_float32_and_memory_maps(tmp_path):
    X = table(4, 300, 5)
    mapped = np.memmap(tmp_path / "distances", np.float32, "w+", shape=300 * 299 // 2)
    assert gt.pdist(X, out=mapped) is mapped
    assert_array_equal(mapped, gt.pdist(X).astype(np.float32))
    assert_array_equal(gt.cdist(X, X[:7], out=np.empty((300, 7))), gt.cdist(X, X[:7]))


def test_results_feed_scipy_and_scikit_learn():
    X, labels = table(5, 40, 9), np.arange(40) % 2
    assert_allclose(linkage(gt.pdist(X), "average"), linkage(X, "average"))
    for square in (gt.cdist(X, X, "pearson"), squareform(gt.pdist(X, "pearson"))):
        score = silhouette_score(square, labels, metric="precomputed")
        assert score == pytest.approx(silhouette_score(X, labels, metric="correlation"))


@pytest.mark.parametrize("metric", gt.metrics())
def test_no_pairs_is_an_empty_result(metric):
    X = table(6, 3, 5)
    assert gt.pdist(X[:1], metric).shape == gt.pdist(X[:0], metric).shape == (0,)
    assert gt.cdist(X[:0], X, metric).shape == (0, 3)
    assert gt.cdist(X, X[:0], metric).shape == (3, 0)


@pytest.mark.parametrize("metric", gt.metrics())
@pytest.mark.parametrize("columns", [5, 700])
def test_an_infinity_is_located(metric, columns):
    X = table(7, 20, columns)
    X[17, 3] = -np.inf
    with pytest.raises(ValueError, match="infinite value in XB at row 17, column 3"):
        gt.cdist(X[:2], X, metric)


def test_a_result_too_large_says_its_size_and_the_way_out():
    with pytest.raises(MemoryError, match=r"400,000\.0 GB.*; use neighbors"):
        gt.pdist(np.zeros((10_000_000, 1)))


SQUARE = np.eye(3)


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda: gt.pdist(SQUARE, "pierson"), ValueError, "unknown metric 'pierson'.*pearson"),
        (lambda: gt.pdist(SQUARE, len), TypeError, "metric must be a name"),
        (lambda: gt.pdist(SQUARE, radius=1), TypeError, "no option 'radius'"),
        (lambda: gt.pdist(SQUARE, "minkowski", p=0), ValueError, "p must be above 0"),
        (lambda: gt.pdist(SQUARE, min_overlap=0), ValueError, "min_overlap"),
        (lambda: gt.pdist(SQUARE, threads=0), ValueError, "threads must be at least 1"),
        (lambda: gt.pdist([1, 2, 3]), ValueError, "2 dimensions"),
        (lambda: gt.pdist([[1, 2], [3]]), ValueError, "only 'dtw' takes ragged"),
        (lambda: gt.pdist([["a"], ["b"]]), TypeError, "not text"),
        (lambda: gt.pdist(SQUARE * 1j), TypeError, "complex"),
        (lambda: gt.pdist(SQUARE[:, :0]), ValueError, "no points"),
        (lambda: gt.cdist(SQUARE, SQUARE[:, :2]), ValueError, "3 points in one input and 2"),
        (lambda: gt.pdist(SQUARE, "sts", times=[0, 2, 1]), ValueError, "increasing"),
        (lambda: gt.pdist(SQUARE, "sts", times=[0, 1]), ValueError, "2 values for 3 columns"),
        (lambda: gt.pdist(SQUARE, out=np.empty(4)), ValueError, r"shape \(3,\)"),
        (lambda: gt.pdist(SQUARE, out=np.empty(3, int)), TypeError, "float64 or float32"),
        (lambda: gt.cdist(SQUARE, SQUARE, out=np.empty((3, 3), order="F")), ValueError, "C order"),
        (lambda: gt.pdist(SQUARE, out=SQUARE[0]), ValueError, "out overlaps X"),
        (lambda: gt.neighbors(SQUARE, 3), ValueError, "only 2 rows"),
    ],
)
def test_bad_arguments_are_named(call, error, text):
    with pytest.raises(error, match=text):
        call()
