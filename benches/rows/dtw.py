"""DTW. Every rival is made to compute the same sum of squared differences."""

from importlib.util import find_spec

import numpy as np

import genetempo as gt
from harness import CORES, Contest, Rival, normal, row, upper


def peers(X, radius, target):
    import aeon.distances
    import wildboar.distance
    from dtaidistance import dtw

    n = X.shape[1]
    # Each spells a radius in its own way, and two of them exclude its edge.
    share, window = (1.0, None) if radius is None else ((radius + 0.5) / n, radius + 1)
    width = {"r": 1.0 if radius is None else (radius + 1.5) / n}
    rivals = [
        Rival(
            "wildboar",
            lambda: wildboar.distance.pairwise_distance(
                X, metric="dtw", metric_params=width, n_jobs=CORES
            ),
            lambda d: upper(d) ** 2,
            target,
        ),
        Rival(
            "aeon",
            lambda: aeon.distances.dtw_pairwise_distance(X, window=radius and share, n_jobs=CORES),
            upper,
            target,
        ),
        Rival(
            "dtaidistance",
            lambda: dtw.distance_matrix_fast(X, window=window, compact=True),
            np.square,
            target,
        ),
    ]
    if find_spec("tsdistances") and radius is None:
        import tsdistances

        rivals.append(
            Rival("tsdistances", lambda: tsdistances.dtw_distance(X, par=CORES > 1), upper, target)
        )
    return rivals


@row(
    "dtw/all-pairs",
    **{
        "2000x20": (2000, 20, None, 20),
        "2000x8": (2000, 8, None, 12),
        "300x500": (300, 500, None, 15),
        "300x500-radius-50": (300, 500, 50, 15),
    },
)
def all_pairs(count, length, radius, target):
    import recipes

    X = normal(count, length)
    recipe = Rival("recipe: numba", lambda: recipes.dtw_pdist(X, radius or length))
    return Contest(
        lambda: gt.pdist(X, "dtw", cost="sqeuclidean", radius=radius),
        [*peers(X, radius, target), recipe],
        X.nbytes,
    )


@row("dtw/path", **{"218-genes": (218,), "5000-genes": (5000,)})
def path_of_experiments(genes):
    import dtw
    from dtaidistance import dtw_cc

    import recipes

    a, b = normal(genes, 20), normal(genes, 22)
    x, y = np.ascontiguousarray(a.T), np.ascontiguousarray(b.T)
    rivals = [
        Rival("dtaidistance", lambda: dtw_cc.warping_path_ndim(x, y, genes), target=3),
        Rival(
            "dtw-python",
            lambda: dtw.dtw(x, y, "sqeuclidean", "symmetric1"),
            lambda found: np.c_[found.index1, found.index2],
            3,
        ),
        Rival("recipe: BLAS and numba", lambda: recipes.dtw_path(a, b)),
    ]
    return Contest(
        lambda: gt.align(a, b, cost="sqeuclidean"),
        rivals,
        a.nbytes + b.nbytes,
        lambda found: found.path,
    )


@row("dtw/path/5000-points")
def long_path():
    from dtaidistance import dtw
    from wildboar.distance.dtw import dtw_mapping

    a, b = normal(2, 5000)
    rivals = [
        Rival(
            "wildboar",
            lambda: dtw_mapping(a, b, return_index=True),
            lambda found: np.transpose(found[1]),
            4,
        ),
        Rival("dtaidistance", lambda: dtw.warping_path_fast(a, b), target=4),
    ]
    return Contest(
        lambda: gt.align(a, b, cost="sqeuclidean"), rivals, 2 * a.nbytes, lambda found: found.path
    )


@row("dtw/one-distance")
def one_distance():
    from dtaidistance import dtw

    a, b = normal(2, 20)
    rival = Rival("dtaidistance", lambda: dtw.distance_fast(a, b), np.square, 3)
    return Contest(lambda: gt.dtw(a, b, cost="sqeuclidean"), [rival])
