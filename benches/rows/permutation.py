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
