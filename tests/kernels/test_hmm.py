import numpy as np
import pytest
from hmmlearn import _hmmc
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax

import genetempo as gt
from reference import hmm as reference
from strategies import seeds


def random_chain(rng, states, kind):
    allowed = {
        "dense": 1,
        "sparse": rng.random((states, states)) < 0.4,
        "forward": np.eye(states, k=1),
    }[kind]
    transitions = rng.dirichlet(np.ones(states), states) * (np.eye(states) + allowed > 0)
    start = np.eye(states)[0] if kind == "forward" else rng.dirichlet(np.ones(states))
    return start, transitions / transitions.sum(axis=1, keepdims=True)


kinds = st.sampled_from(["dense", "sparse", "forward"])
# At the larger spreads, scaled probabilities underflow and logarithms must take over.
spreads = st.sampled_from([1, 60, 2000])


@given(
    seed=seeds,
    states=st.integers(1, 4),
    count=st.sampled_from([1, 2, 8, 11]),
    kind=kinds,
    spread=spreads,
    closed=st.booleans(),
)
def test_equals_enumeration(simd_levels, seed, states, count, kind, spread, closed):
    rng = np.random.default_rng(seed)
    chain, lengths = random_chain(rng, states, kind), rng.integers(1, 6, count)
    emissions, ends = spread * rng.normal(size=(lengths.sum(), states)), [0] if closed else None
    emissions[rng.random(len(emissions)) < 0.1] = np.nan
    pieces = np.split(np.nan_to_num(emissions), lengths.cumsum()[:-1])
    logs, posteriors, _ = zip(
        *(reference.expect(piece, *chain, ends) for piece in pieces), strict=True
    )
    scored = [reference.paths_and_logs(piece, *chain, ends) for piece in pieces]
    for _ in simd_levels():
        found = gt.forward_backward(emissions, *chain, lengths, end_states=ends)
        assert found.log_likelihood == pytest.approx(sum(logs), rel=1e-12, abs=1e-11)
        assert_allclose(found.posteriors, np.vstack(posteriors), atol=1e-10)
        best = gt.viterbi(emissions, *chain, lengths, end_states=ends)
        assert best.log_probability == pytest.approx(sum(own.max() for _, own in scored))
        for path, (paths, own) in zip(
            np.split(best.states, lengths.cumsum()[:-1]), scored, strict=True
        ):
            assert own[(paths == path).all(axis=1)] == pytest.approx(own.max())


@given(
    seed=seeds,
    states=st.sampled_from([2, 7, 8, 9, 17]),
    lengths=st.sampled_from([[300], [64, 65, 63, 129] * 3, [17_000, 5, 5, 5]]),
    kind=kinds,
    spread=spreads,
)
def test_long_sequences_equal_hmmlearn(simd_levels, seed, states, lengths, kind, spread):
    rng = np.random.default_rng(seed)
    chain, emissions = (
        random_chain(rng, states, kind),
        spread * rng.normal(size=(sum(lengths), states)),
    )
    pieces = np.split(emissions, np.cumsum(lengths)[:-1])
    forwards = [_hmmc.forward_log(*chain, piece) for piece in pieces]
    both = [
        forward + _hmmc.backward_log(*chain, piece)
        for (_, forward), piece in zip(forwards, pieces, strict=True)
    ]
    for _ in simd_levels():
        found = gt.forward_backward(emissions, *chain, lengths)
        assert found.log_likelihood == pytest.approx(sum(log for log, _ in forwards), rel=1e-11)
        assert_allclose(found.posteriors, softmax(np.vstack(both), axis=1), atol=1e-6)
    paths = [_hmmc.viterbi(*chain, piece)[1] for piece in pieces]
    assert_array_equal(gt.viterbi(emissions, *chain, lengths).states, np.concatenate(paths))


def test_an_impossible_sequence_spoils_no_other():
    emissions, chain = np.zeros((9, 2)), ([1, 0], np.eye(2))
    emissions[4, 0] = -np.inf
    found, best = (
        method(emissions, *chain, [3, 3, 3]) for method in (gt.forward_backward, gt.viterbi)
    )
    assert found.log_likelihood == best.log_probability == -np.inf
    assert_array_equal(found.posteriors[:, 0], [1] * 3 + [np.nan] * 3 + [1] * 3)
    assert best.states.tolist() == [0] * 3 + [-1] * 3 + [0] * 3


@pytest.mark.parametrize(
    ("change", "text"),
    [
        ({"lengths": [2, 1]}, "lengths sum to 3, but there are 4"),
        ({"lengths": [4, 0]}, "at least 1"),
        ({"startprob": [0.5, 0.6]}, "startprob must sum to 1"),
        ({"transmat": [[2, -1], [0, 1]]}, "must hold probabilities"),
        ({"transmat": np.eye(3)}, r"transmat must have shape \(2, 2\)"),
        ({"log_emissions": np.zeros((4, 3))}, "3 columns for 2 states"),
        ({"log_emissions": np.full((4, 2), np.inf)}, r"\+inf"),
        ({"end_states": [2]}, "end_states must be state numbers under 2"),
    ],
)
def test_bad_arguments_are_named(change, text):
    arguments = {"log_emissions": np.zeros((4, 2)), "startprob": [1, 0], "transmat": np.eye(2)}
    with pytest.raises(ValueError, match=text):
        gt.forward_backward(**arguments | change)
