"""The permutation tests. Rivals draw other random numbers, so p-values agree only so far."""

import numpy as np

import genetempo as gt
from harness import Contest, Rival, normal, row


@row("test/regulation")
def regulation():
    import recipes

    X = normal(5000, 20)
    rivals = [
        Rival("recipe: NumPy", lambda: recipes.regulation_numpy(X), target=6, tolerance=0.004),
        Rival("recipe: numba", lambda: recipes.regulation_numba(X), tolerance=0.004),
    ]
    return Contest(lambda: gt.regulation_test(X), rivals, X.nbytes, lambda test: test.pvalue)


@row("test/periodicity")
def periodicity():
    from scipy.stats import permutation_test

    import recipes

    X, times = normal(5000, 20), 7.0 * np.arange(20)
    centred, phasors = X - X.mean(axis=1, keepdims=True), np.exp(2j * np.pi * times / 61)
    waves = np.c_[phasors.real, phasors.imag]

    def with_scipy():
        def score(x, axis):
            return np.square(np.moveaxis(x, axis, -1) @ waves).sum(axis=-1)

        settings = {"n_resamples": 10_000, "batch": 20, "alternative": "greater", "axis": 1}
        return permutation_test(
            [centred], score, permutation_type="pairings", vectorized=True, **settings
        )

    rivals = [
        Rival("SciPy", with_scipy, lambda test: test.pvalue, 60, 0.04),
        Rival("recipe: BLAS", lambda: recipes.periodicity(X, times, 61), tolerance=0.04),
    ]
    return Contest(
        lambda: gt.periodicity_test(X, times, 61), rivals, X.nbytes, lambda test: test.pvalue
    )


@row("test/two_groups")
def two_groups():
    from scipy import stats

    import recipes

    X, labels = normal(20_000, 24), np.arange(24) % 2

    def with_scipy():
        def welch(a, b, axis):
            spread = a.var(axis, ddof=1) / a.shape[axis] + b.var(axis, ddof=1) / b.shape[axis]
            return np.abs(a.mean(axis) - b.mean(axis)) / np.sqrt(spread)

        settings = {"batch": 10, "alternative": "greater", "axis": 1, "vectorized": True}
        return stats.permutation_test([X[:, labels == 0], X[:, labels == 1]], welch, **settings)

    rivals = [
        Rival("SciPy", with_scipy, lambda test: test.pvalue, 100, 0.04),
        Rival("recipe: BLAS", lambda: recipes.two_groups(X, labels), target=2, tolerance=0.04),
    ]
    return Contest(
        lambda: gt.permutation_test(X, labels), rivals, X.nbytes, lambda test: test.pvalue
    )


@row("test/permanova")
def permanova():
    from skbio.stats import distance

    D, labels = gt.pdist(normal(1000, 10)), np.arange(1000) % 4
    square = distance.DistanceMatrix(D)
    rival = Rival(
        "scikit-bio",
        lambda: distance.permanova(square, labels),
        lambda test: test["test statistic"],
        3,
    )
    return Contest(lambda: gt.permanova(D, labels), [rival], D.nbytes, lambda test: test.statistic)


@row("test/mantel")
def mantel():
    from skbio.stats import distance

    both = gt.pdist(normal(1000, 10)), gt.pdist(normal(1000, 11))
    squares = [distance.DistanceMatrix(D) for D in both]
    rival = Rival("scikit-bio", lambda: distance.mantel(*squares), lambda test: test[0], 2)
    return Contest(
        lambda: gt.mantel(*both), [rival], 2 * both[0].nbytes, lambda test: test.statistic
    )
