import pickle

import numpy as np
import pytest
from hmmlearn import hmm as hmmlearn
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import genetempo as gt
from reference import hmm as reference
from strategies import seeds, table

ATTRIBUTES = ("startprob_", "transmat_", "means_", "covars_")
FORWARD = [[0.5, 0.5, 0], [0, 0.5, 0.5], [0, 0, 1]]


def preset(start, transitions, means, variances, **options):
    model = gt.GaussianHMM(len(start), init_params="", **options)
    model.startprob_, model.transmat_, model.means_, model.covars_ = (
        start,
        transitions,
        means,
        variances,
    )
    return model


@pytest.mark.parametrize("lengths", [None, [7, 3, 1, 9] * 30])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"n_iter": 1, "params": "tm"},
        {
            "startprob_prior": 2.0,
            "transmat_prior": 1.5,
            "means_prior": 1,
            "means_weight": 3,
            "covars_prior": 0.5,
            "covars_weight": 4,
        },
    ],
)
def test_a_user_of_hmmlearn_gets_the_same(options, lengths):
    X = table(0, 600, 2) + 4 * (np.arange(600) // 5 % 3)[:, None]
    ours, theirs = (
        kind(3, random_state=1, **options).fit(X, lengths)
        for kind in (gt.GaussianHMM, hmmlearn.GaussianHMM)
    )
    for name in ATTRIBUTES:
        assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=1e-7, atol=1e-10)
    assert_allclose(ours.monitor_.history, theirs.monitor_.history)
    for method in ("score", "aic", "bic", "predict", "predict_proba"):
        assert_allclose(
            getattr(ours, method)(X, lengths), getattr(theirs, method)(X, lengths), atol=1e-8
        )
    assert ours.decode(X, lengths, "map")[0] == pytest.approx(theirs.decode(X, lengths, "map")[0])
    assert_allclose(
        ours.get_stationary_distribution(), theirs.get_stationary_distribution(), atol=1e-8
    )
    assert set(theirs.get_params().items()) <= set(ours.get_params().items())


@given(
    seed=seeds,
    count=st.sampled_from([1, 3, 13]),
    gaps=st.sampled_from([0, 0.2]),
    closed=st.booleans(),
)
def test_an_em_step_equals_enumeration(simd_levels, seed, count, gaps, closed):
    rng = np.random.default_rng(seed)
    lengths, ends = rng.integers(5, 7, count), [2] if closed else None
    X = table(seed, lengths.sum(), 2)
    X[3:][rng.random((len(X) - 3, 2)) < gaps] = np.nan
    start = [
        rng.dirichlet([1, 1, 1]),
        np.array(FORWARD),
        rng.normal(size=(3, 2)),
        rng.uniform(0.5, 2, (3, 2)),
    ]
    log_likelihood, *expected = reference.em_step(X, lengths, *start, ends)
    for _ in simd_levels():
        model = preset(*start, n_iter=1, covars_prior=0, min_covar=1e-30, end_states=ends).fit(
            X, lengths
        )
        assert model.monitor_.history == [pytest.approx(log_likelihood)]
        found = [
            model.startprob_,
            model.transmat_,
            model.means_,
            model.covars_.diagonal(axis1=1, axis2=2),
        ]
        for ours, theirs in zip(found, expected, strict=True):
            assert_allclose(ours, theirs, rtol=1e-8, atol=1e-11)


def test_an_unvisited_state_keeps_its_parameters_and_zeros_stay():
    model = preset([1, 0, 0], FORWARD, [[0], [1], [7]], [[1], [1], [3]], transmat_prior=1.0)
    model.fit(table(0, 200, 1), [2] * 100)
    assert (model.means_[2, 0], model.covars_[2, 0, 0]) == (7, 3)
    assert_array_equal(model.transmat_[1:], FORWARD[1:])
    assert_array_equal(model.transmat_ == 0, np.equal(FORWARD, 0))


def test_frozen_states_keep_their_gaussians():
    model = preset([0.5, 0.5], np.full((2, 2), 0.5), [[0], [1]], [[2], [2]], frozen_states=[0]).fit(
        table(0, 99, 1)
    )
    assert (model.means_[0, 0], model.covars_[0, 0, 0]) == (0, 2)
    assert model.means_[1, 0] != 1


def test_the_iteration_cap_is_not_convergence():
    X = table(0, 300, 1)
    capped, finished = (
        gt.GaussianHMM(2, n_iter=n, random_state=0).fit(X).monitor_ for n in (2, 1000)
    )
    assert (capped.converged, capped.iter, finished.converged) == (False, 2, True)
    assert "n_iter=2" in capped.reason
    assert (np.diff(finished.history) > -1e-6).all()


def test_zeros_outliers_and_gaps():
    X = np.r_[np.zeros((500, 2)), table(0, 500, 2) + 3]
    model = gt.GaussianHMM(2, random_state=0).fit(X)
    assert model.covars_.diagonal(axis1=1, axis2=2).min() == pytest.approx(0.01 / 500)
    assert np.isfinite(model.score([[0, 0], [53, 3], [0, 0]]))
    first = preset(model.startprob_, model.transmat_, model.means_[:, :1], model.covars_[:, :1, 0])
    assert model.score(X * [1, np.nan]) == pytest.approx(first.score(X[:, :1]))
    tiny = gt.GaussianHMM(2, random_state=0, covars_prior=0).fit(X[500:] * 1e-4)
    assert tiny.covars_.max() < 1e-6


def test_samples_follow_the_model():
    model = preset([1, 0], [[0.9, 0.1], [0.3, 0.7]], [[0], [5]], [[1], [4]])
    X, states = model.sample(20_000, random_state=0)
    assert states.mean() == pytest.approx(0.25, abs=0.02)
    assert_allclose([X[states == 1].mean(), X[states == 1].var()], [5, 4], rtol=0.05)
    assert model.sample(1, currstate=1)[1] == [1]


@pytest.mark.parametrize(
    "model", [gt.GaussianHMM(2, random_state=0), gt.TimingHMM(response="pulse")]
)
def test_cloning_and_pickling(model):
    data = gt.simulate.sd1()
    fitted = clone(model).fit(*data)
    assert clone(fitted).get_params() == model.get_params()
    assert pickle.loads(pickle.dumps(fitted)).score(*data) == fitted.score(*data)


@pytest.mark.parametrize(
    ("call", "text"),
    [
        (lambda X: gt.GaussianHMM(2, "banded").fit(X), "covariance_type"),
        (lambda X: gt.GaussianHMM(2).score(X), "not fitted"),
        (lambda X: gt.GaussianHMM(2).fit(X).score(X[:, :1]), r"means must have shape \(2, 1\)"),
        (
            lambda X: gt.GaussianHMM(2).fit(X * [1, np.inf]),
            "infinite value in X at row 0, column 1",
        ),
        (lambda X: gt.GaussianHMM(2).fit(X * [1, np.nan]), "column 1 of X has no values"),
        (
            lambda X: preset([1, 0, 0], FORWARD, X[:3], np.ones((3, 2)), end_states=[2]).fit(
                X, [2, 8]
            ),
            "sequence 0, of length 2, is impossible",
        ),
    ],
)
def test_bad_input_is_named(call, text):
    with pytest.raises(ValueError, match=text):
        call(table(0, 10, 2))


def test_tables_are_matched_by_column_name():
    import anndata
    import pandas as pd

    frame = pd.DataFrame(np.random.default_rng(0).normal([0, 9], 1, (60, 2)), columns=["a", "b"])
    frame.index = frame.index.astype(str)
    model = pickle.loads(
        pickle.dumps(gt.GaussianHMM(2, random_state=0).fit(anndata.AnnData(frame)))
    )
    assert model.score(frame[["b", "a"]]) == model.score(frame.to_numpy())
    with pytest.raises(ValueError, match="was fitted to"):
        model.predict(frame.rename(columns={"a": "c"}))
