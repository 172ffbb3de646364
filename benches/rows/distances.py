"""Distance matrices: many short rows, a few long ones, and rows with gaps."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
from scipy.spatial import distance
from scipy.stats import kendalltau, rankdata

import genetempo as gt
from harness import CORES, Contest, Rival, normal, row, upper

SCIPY_NAMES = {"pearson": "correlation", "spearman": "correlation", "manhattan": "cityblock"}
PAIRWISEDIST = {"jackknife": 2, "yr1": 1, "ys1": 1}


def options(metric):
    return {"p": 3} if metric == "minkowski" else {}


def in_scipy(metric):
    """SciPy's name for the metric, and what the rows need first."""
    prepare = partial(rankdata, axis=1) if metric == "spearman" else lambda rows: rows
    return SCIPY_NAMES.get(metric, metric), prepare


def scipy_rivals(X, metric, target):
    (name, prepare), pool = in_scipy(metric), ThreadPoolExecutor(CORES)

    def in_threads():
        rows, step = prepare(X), max(len(X) // 24, 1)
        strips = range(0, len(X), step)
        return list(
            pool.map(
                lambda at: distance.cdist(rows[at : at + step], rows[at:], name, **options(metric)),
                strips,
            )
        )

    # The correlations' targets are set against pdist; threads are an extra rival for them.
    correlates = name in ("correlation", "cosine")

    def joined(strips):
        return np.concatenate([strip[~np.tri(*strip.shape, dtype=bool)] for strip in strips])

    return [
        Rival(
            "SciPy pdist",
            lambda: distance.pdist(prepare(X), name, **options(metric)),
            target=target,
        ),
        Rival("SciPy cdist in threads", in_threads, joined, 2 if correlates else target),
    ]


def pandas_rival(X, metric, target):
    frame = pd.DataFrame(X.T)
    return Rival(
        "pandas", lambda: frame.corr(metric, min_periods=3), lambda r: 1 - upper(r), target
    )


def pairwisedist_rival(X, metric, target):
    import pairwisedist

    run = getattr(pairwisedist, f"{metric}_distance")
    return Rival("pairwisedist", lambda: run(X), lambda d: PAIRWISEDIST[metric] * upper(d), target)


def recipe(X, metric):
    import recipes

    if metric in recipes.LOCK_STEP:
        return Rival("recipe: numba", lambda: recipes.LOCK_STEP[metric](X))
    return Rival("recipe: BLAS", lambda: recipes.correlation(X, metric), upper, tolerance=1e-5)


def contest(X, metric, rivals):
    return Contest(lambda: gt.pdist(X, metric, **options(metric)), rivals, X.nbytes)


def variants(**targets):
    return {metric: (metric, target) for metric, target in targets.items()}


@row(
    "short",
    **variants(
        pearson=5,
        spearman=5,
        cosine=5,
        euclidean=3,
        manhattan=3,
        chebyshev=3,
        minkowski=40,
        kendall=200,
    ),
)
def short_rows(metric, target):
    X = normal(6000, 18)
    peers = (
        [pandas_rival(X, metric, target)]
        if metric == "kendall"
        else scipy_rivals(X, metric, target)
    )
    return contest(X, metric, [*peers, recipe(X, metric)])


@row(
    "short",
    **variants(
        goodman_kruskal=8,
        rank_magnitude=8,
        jackknife=8,
        sts=8,
        yr1=8,
        ys1=8,
        weighted_goodman_kruskal=60,
        lss=60,
    ),
)
def short_rows_without_a_fast_peer(metric, most):
    X = normal(6000, 18)
    peers = [pairwisedist_rival(X, metric, 20)] if metric in PAIRWISEDIST else []
    return contest(
        X, metric, [*peers, Rival("our Pearson", lambda: gt.pdist(X, "pearson"), None, 1 / most)]
    )


@row("wide", **variants(pearson=1, cosine=1, euclidean=1, manhattan=2, spearman=4, kendall=8))
def long_rows(metric, target):
    from sklearn.metrics import pairwise

    X = normal(200, 20_000)
    if metric == "kendall":
        pairs = list(zip(*np.triu_indices(len(X), 1), strict=True))

        def in_threads():
            with ThreadPoolExecutor(CORES) as pool:
                return list(
                    pool.map(lambda pair: 1 - kendalltau(X[pair[0]], X[pair[1]]).statistic, pairs)
                )

        return contest(
            X,
            metric,
            [Rival("SciPy in threads", in_threads, target=target), pandas_rival(X, metric, target)],
        )
    on_blas = {
        "pearson": Rival("NumPy corrcoef", lambda: np.corrcoef(X), lambda r: 1 - upper(r)),
        "cosine": Rival("scikit-learn", lambda: pairwise.cosine_distances(X), upper),
        "euclidean": Rival("scikit-learn", lambda: pairwise.euclidean_distances(X), upper),
    }
    peers = [on_blas[metric]] if metric in on_blas else scipy_rivals(X, metric, target)
    return contest(X, metric, [*peers, recipe(X, metric)])


@row("wide", lss=("lss",), jackknife=("jackknife",), rank_magnitude=("rank_magnitude",))
def long_rows_with_many_features(metric):
    """These come nearest to the bound on memory."""
    return contest(normal(200, 20_000), metric, [])


@row(
    "gaps",
    pearson=("pearson", 6000, 18),
    spearman=("spearman", 3000, 18),
    kendall=("kendall", 6000, 18),
    euclidean=("euclidean", 6000, 18),
    **{"wide-pearson": ("pearson", 200, 20_000), "wide-spearman": ("spearman", 60, 20_000)},
)
def rows_with_gaps(metric, count, length):
    from sklearn.metrics.pairwise import nan_euclidean_distances

    X = normal(count, length, gaps=0.05)
    if metric == "euclidean":
        return contest(
            X, metric, [Rival("scikit-learn", lambda: nan_euclidean_distances(X), upper, 2)]
        )
    return contest(X, metric, [pandas_rival(X, metric, 2)])


@row("gaps/one-row-in-100")
def a_few_rows_with_gaps():
    complete = normal(6000, 18)
    X = complete.copy()
    X[::100, 3] = np.nan
    return contest(
        X,
        "pearson",
        [Rival("our Pearson without gaps", lambda: gt.pdist(complete, "pearson"), None, 0.75)],
    )
