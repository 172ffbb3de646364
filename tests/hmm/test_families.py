import pickle

import numpy as np
import pytest
from hmmlearn import hmm
from numpy.testing import assert_allclose, assert_array_equal

import genetempo as gt

RNG = np.random.default_rng(0)
STATES = RNG.integers(3, size=120).repeat(5)
POINTS = RNG.normal(0, 3, (3, 3))[STATES] + RNG.normal(size=(600, 3)) @ RNG.normal(size=(3, 3))
CASES = [
    *(
        ("GaussianHMM", POINTS, {"covariance_type": kind, **priors}, ["means_", "covars_"])
        for kind in ("diag", "spherical", "full", "tied")
        for priors in ({}, {"means_prior": 1, "means_weight": 2, "covars_weight": 5})
    ),
    ("PoissonHMM", RNG.poisson(np.array([[1, 9], [6, 2], [30, 300]])[STATES]), {}, ["lambdas_"]),
    (
        "PoissonHMM",
        RNG.poisson(1 + 4 * STATES)[:, None],
        {"lambdas_prior": 2, "lambdas_weight": 3},
        ["lambdas_"],
    ),
    ("CategoricalHMM", (STATES + RNG.integers(2, size=600))[:, None], {}, ["emissionprob_"]),
    (
        "CategoricalHMM",
        (6 * STATES + RNG.integers(9, size=600))[:, None],
        {"emissionprob_prior": 2},
        ["emissionprob_"],
    ),
]


@pytest.mark.parametrize(("name", "X", "options", "fitted"), CASES)
@pytest.mark.parametrize("lengths", [None, [20] * 30])
def test_a_random_state_gives_hmmlearns_fit(name, X, options, fitted, lengths, simd_levels):
    theirs = getattr(hmm, name)(3, random_state=3, n_iter=5, tol=-np.inf, **options).fit(X, lengths)
    for _ in simd_levels():
        ours = getattr(gt, name)(3, random_state=3, n_iter=5, tol=-np.inf, **options).fit(
            X, lengths
        )
        for attribute in ["startprob_", "transmat_", *fitted]:
            expected = getattr(theirs, attribute)
            if options.get("covariance_type") == "spherical" and attribute == "covars_":
                expected = theirs._covars_[..., None] * np.eye(3)
            assert_allclose(getattr(ours, attribute), expected, rtol=1e-6, atol=1e-8)
        assert ours.bic(X, lengths) == pytest.approx(theirs.bic(X, lengths))
        assert_array_equal(ours.predict(X, lengths), theirs.predict(X, lengths))
    copy = pickle.loads(pickle.dumps(ours))
    assert np.isfinite(copy.score(np.r_[copy.sample(50)[0], np.full((1, X.shape[1]), np.nan)]))


def test_narrow_states_keep_their_own_widths():
    states = np.arange(40_000) // 100 % 2
    X = RNG.normal(3 * states, 0.01 + 0.01 * states)[:, None]
    model = gt.GaussianHMM(2, random_state=0).fit(X)
    assert_allclose(np.sort(model.covars_.ravel()) ** 0.5, [0.01, 0.02], rtol=0.03)


def test_sampling_checks_the_model():
    model = gt.GaussianHMM(2, random_state=0).fit(POINTS)
    model.transmat_ = np.full((2, 2), 0.9)
    with pytest.raises(ValueError, match=r"must sum to 1, not 1\.8"):
        model.sample(5)


@pytest.mark.parametrize(
    ("model", "X", "text"),
    [
        (gt.PoissonHMM(2), [[0.5], [2]], "counts"),
        (gt.CategoricalHMM(2, n_features=2), [[0], [2]], "from 0 to 1"),
        (gt.GaussianHMM(1, "full"), [[0, 1], [np.nan, 2], [3, 1]], "wholly missing"),
    ],
)
def test_values_that_a_family_cannot_emit_are_refused(model, X, text):
    with pytest.raises(ValueError, match=text):
        model.fit(X)
