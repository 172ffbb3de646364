"""Shapes and options that nothing was tuned for. No row may lose to a peer."""

from dataclasses import replace
from itertools import product

import numpy as np
from scipy.spatial import distance

import genetempo as gt
from harness import CORES, Contest, Rival, normal, row, upper
from rows import distances, dtw

SHAPES = [*product([10, 1000], [3, 7, 33, 129]), (20_000, 7)]
IN_SCIPY = ["pearson", "spearman", "cosine", "euclidean", "manhattan", "chebyshev", "minkowski"]
IN_SCIPY += ["canberra", "braycurtis", "jensenshannon"]


def rows_for(metric, *shape):
    return np.abs(normal(*shape)) if metric == "jensenshannon" else normal(*shape)


def rivals_for(X, metric):
    if metric == "dtw":
        return dtw.peers(X, None, 1)[:3] if len(X) <= 1000 else []
    if metric in IN_SCIPY:
        return distances.scipy_rivals(X, metric, 1)[:1]
    if metric in distances.PAIRWISEDIST and len(X) <= 1000:
        rival = distances.pairwisedist_rival(X, metric, 1)
        # Its jackknife leaves out the correlation over all points, which short rows can show.
        return [
            replace(rival, convert=None) if metric == "jackknife" and X.shape[1] < 18 else rival
        ]
    return [distances.pandas_rival(X, metric, 1)] if metric == "kendall" and len(X) <= 1000 else []


@row("sweep/pdist", **{f"{m}/{n}x{k}": (m, n, k) for m in gt.metrics() for n, k in SHAPES})
def every_metric(metric, count, length):
    X, options = (
        rows_for(metric, count, length),
        {"cost": "sqeuclidean"} if metric == "dtw" else distances.options(metric),
    )
    return Contest(lambda: gt.pdist(X, metric, **options), rivals_for(X, metric), X.nbytes)


@row(
    "sweep/cdist",
    **{
        f"{m}/{n}-by-20000x{k}": (m, n, k)
        for m in gt.metrics()
        for n, k in [(1, 7), (1, 129), (10, 33), (1000, 3)]
    },
)
def two_sets(metric, count, length):
    A, B, options = (
        rows_for(metric, count, length),
        rows_for(metric, 20_000, length),
        distances.options(metric),
    )
    name, prepare = distances.in_scipy(metric)
    rival = Rival("SciPy", lambda: distance.cdist(prepare(A), prepare(B), name, **options))
    rivals = [rival] if metric in IN_SCIPY else []
    return Contest(lambda: gt.cdist(A, B, metric, **options), rivals, A.nbytes + B.nbytes)


@row(
    "sweep/neighbors",
    **{
        f"{m}/{n}x{k}": (m, n, k)
        for m in ["euclidean", "manhattan", "cosine"]
        for n, k in [(1000, 7), (20_000, 3), (20_000, 7), (20_000, 33), (20_000, 129)]
    },
)
def nearest(metric, count, length):
    from sklearn.neighbors import NearestNeighbors

    X = normal(count, length)
    rival = Rival(
        "scikit-learn",
        lambda: NearestNeighbors(n_neighbors=10, metric=metric, n_jobs=CORES).fit(X).kneighbors(),
        lambda found: found[0],
        tolerance=1e-6,
    )
    return Contest(
        lambda: gt.neighbors(X, 10, metric), [rival], X.nbytes, lambda found: found.distances
    )


@row("sweep/neighbors", **{f"{m}/3000x12": (m,) for m in gt.metrics()})
def nearest_by_every_metric(metric):
    X = rows_for(metric, 3000, 12)

    def from_the_matrix():
        square = gt.cdist(X, X, metric)
        np.fill_diagonal(square, np.inf)
        return np.sort(np.take_along_axis(square, square.argpartition(10)[:, :10], axis=1))

    rival = Rival("recipe: our cdist, partitioned", from_the_matrix)
    return Contest(
        lambda: gt.neighbors(X, 10, metric), [rival], X.nbytes, lambda found: found.distances
    )


@row("sweep/neighbors", levels=(1e3, 0), drift=(0, 30))
def alike_rows(level, drift):
    """Real profiles share a level or a few large components, which a screen must see past."""
    from sklearn.neighbors import NearestNeighbors

    X = level + normal(8000, 61) + drift * normal(8000, 2) @ normal(2, 61)
    search = NearestNeighbors(n_neighbors=10, n_jobs=CORES)
    rival = Rival("scikit-learn", lambda: search.fit(X).kneighbors()[0], tolerance=1e-5)
    return Contest(lambda: gt.neighbors(X, 10), [rival], X.nbytes, lambda found: found.distances)


@row("sweep/dtw-neighbors", narrow=(3000, 256, 12), wide=(1500, 256, 25))
def under_a_window(count, length, radius):
    X = normal(count, length).cumsum(axis=1)
    X = (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, keepdims=True)
    matrix = Rival("our pdist", lambda: gt.pdist(X, "dtw", radius=radius), None)
    return Contest(lambda: gt.neighbors(X, 10, "dtw", radius=radius), [matrix], X.nbytes)


@row("sweep/network", loose=(0.8,), tight=(0.3,))
def networks(radius):
    X = normal(5000, 37)
    rival = Rival(
        "recipe: NumPy",
        lambda: np.nonzero(np.corrcoef(X) >= 1 - radius),
        lambda found: len(found[0]) - len(X),
    )
    return Contest(
        lambda: gt.neighbors_within(X, radius, "pearson"), [rival], answer=lambda found: found.nnz
    )


@row(
    "sweep/untidy",
    **{
        f"{m}/{kind}": (m, kind)
        for m in ["pearson", "spearman", "kendall"]
        for kind in ["ties", "gaps"]
    },
)
def ties_and_gaps(metric, kind):
    X = normal(1000, 33).round() if kind == "ties" else normal(1000, 33, gaps=0.1)
    return distances.contest(X, metric, [distances.pandas_rival(X, metric, 1)])


@row(
    "sweep/dtw",
    ragged=({}, {}),
    band=({"radius": 3}, {"window": 4}),
    penalty=({"penalty": 0.25}, {"penalty": 0.5}),
)
def ragged(ours, theirs):
    from dtaidistance import dtw

    series = [normal(600, 60)[index, : 10 + index * 7 % 50].copy() for index in range(600)]
    rival = Rival(
        "dtaidistance", lambda: dtw.distance_matrix_fast(series, compact=True, **theirs), np.square
    )
    return Contest(lambda: gt.pdist(series, "dtw", cost="sqeuclidean", **ours), [rival])


@row("sweep/dtw", **{"3-genes": (3,), "30-genes": (30,)})
def several_genes(genes):
    from aeon.distances import dtw_pairwise_distance

    X = normal(300, genes, 20)
    rival = Rival("aeon", lambda: dtw_pairwise_distance(X, n_jobs=CORES), upper)
    return Contest(lambda: gt.pdist(X, "dtw", cost="sqeuclidean"), [rival], X.nbytes)


@row(
    "sweep/dtw",
    itakura=({"itakura": 2}, {"itakura_max_slope": 0.2}),
    derivative=({"derivative": True}, {"method": "ddtw"}),
)
def aeons_options(ours, theirs):
    from aeon.distances import pairwise_distance

    # Its window and its slopes at the ends differ a little from ours, so only times are compared.
    X = normal(600, 33)
    rival = Rival(
        "aeon", lambda: pairwise_distance(X, n_jobs=CORES, **{"method": "dtw"} | theirs), None
    )
    return Contest(lambda: gt.pdist(X, "dtw", cost="sqeuclidean", **ours), [rival], X.nbytes)


@row(
    "sweep/dtw",
    **{
        steps: ({"steps": steps},)
        for steps in ["symmetric2", "asymmetric", "symmetricP05", "asymmetricP1", "symmetricP2"]
    },
    subsequence=({"steps": "asymmetric", "open_begin": True, "open_end": True},),
)
def dtw_pythons_options(options):
    import dtw

    (a, b), theirs = (
        normal(2, 3, 400),
        {"step_pattern" if k == "steps" else k: v for k, v in options.items()},
    )
    rival = Rival("dtw-python", lambda: dtw.dtw(a.T, b.T, **theirs).distance)
    return Contest(lambda: gt.align(a, b, **options).distance, [rival])
