"""Clustering with a given k. Where optima differ, `make accuracy` compares the clusters."""

import numpy as np
from sklearn.metrics import adjusted_rand_score

import genetempo as gt
from harness import CORES, Contest, Rival, normal, row
from measures.clusters import planted


def shapes(genes):
    course, truth = planted(np.random.default_rng(0), 6, genes, 18)
    return course.standardized().values, lambda labels: adjusted_rand_score(truth, labels)


@row("clusters/barycentre-step")
def barycentre_step():
    from dtaidistance import dtw_barycenter

    X = normal(500, 18)
    rival = Rival(
        "dtaidistance",
        lambda: dtw_barycenter.dba_loop(X, X[0].copy(), 1, None, use_c=True),
        target=3,
    )
    return Contest(
        lambda: gt.barycenter(X, init=X[0], n_iter=1, cost="sqeuclidean"), [rival], X.nbytes
    )


@row("clusters/dtw-k-means")
def dtw_k_means():
    """Warping leaves many optima, so only times are compared."""
    from aeon.clustering import TimeSeriesKMeans as Aeons
    from tslearn.clustering import TimeSeriesKMeans

    X = shapes(5000)[0]
    theirs = TimeSeriesKMeans(6, 30, metric="dtw", n_jobs=CORES, random_state=0)
    aeons = Aeons(6, distance="dtw", n_init=1, max_iter=30, random_state=0)
    rivals = [
        Rival("aeon", lambda: aeons.fit_predict(X), None, 30),
        Rival("tslearn", lambda: theirs.fit_predict(X[..., None]), None, 30),
    ]
    return Contest(lambda: gt.cluster(X, 6, "dtw", "kmeans", cost="sqeuclidean"), rivals, X.nbytes)


@row("clusters/fuzzy")
def fuzzy():
    import skfuzzy

    X = shapes(6000)[0]
    rival = Rival(
        "scikit-fuzzy",
        lambda: skfuzzy.cmeans(X.T, 6, 1.3, 1e-5, 300, seed=0)[1].argmax(axis=0),
        None,
        5,
    )
    return Contest(lambda: gt.cluster(X, 6, "euclidean", "fuzzy", fuzzifier=1.3), [rival], X.nbytes)


@row("clusters/k-medoids")
def medoids():
    import kmedoids

    X, quality = shapes(6000)
    rival = Rival(
        "kmedoids on our matrix",
        lambda: kmedoids.fasterpam(gt.cdist(X, X, dtype=np.float32), 6, random_state=0).labels,
        quality,
        tolerance=0.02,
    )
    return Contest(lambda: gt.cluster(X, 6, "euclidean", "kmedoids"), [rival], answer=quality)
