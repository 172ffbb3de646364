import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import squareform
from sklearn.metrics import roc_auc_score, roc_curve

import genetempo as gt
from strategies import seeds

SHAPES = {
    "smooth": lambda x: x,
    "tied": np.round,
    "two values": np.sign,
    "skewed": lambda x: np.exp(30 * x),
    "crowded": lambda x: np.where(x > 2, x, 1 + 1e-13 * x),
}


def distances(seed, count, shape):
    return SHAPES[shape](np.random.default_rng(seed).normal(size=count * (count - 1) // 2))


@given(
    seed=seeds,
    count=st.sampled_from([4, 30, 500]),
    shape=st.sampled_from(list(SHAPES)),
    gaps=st.booleans(),
)
def test_isa_equals_scikit_learn(seed, count, shape, gaps):
    D, labels = distances(seed, count, shape), np.arange(count) % 2
    D[5::7] *= np.nan if gaps else 1
    same, known = squareform(labels[:, None] == labels, checks=False), ~np.isnan(D)
    curve = gt.isa(D, labels, curve=True, threads=3)
    assert curve.area == gt.isa(squareform(D, checks=False), labels, threads=1)
    assert curve.area == pytest.approx(roc_auc_score(same[known], -D[known]), abs=1e-12)
    expected = roc_curve(same[known], -D[known], drop_intermediate=False)
    assert_allclose(
        [curve.false_positive_rate, curve.true_positive_rate, -curve.thresholds], expected
    )


def test_self_pairs_count_as_in_the_whole_square():
    D, labels = np.abs(distances(0, 20, "smooth")), np.arange(20) % 3
    expected = roc_auc_score((labels[:, None] == labels).ravel(), -squareform(D).ravel())
    assert gt.isa(D, labels, self_pairs=True) == pytest.approx(expected)


@given(seed=seeds, count=st.sampled_from([12, 400]), shape=st.sampled_from(list(SHAPES)))
def test_ibsa_equals_a_loop_over_thresholds(seed, count, shape):
    D = distances(seed, count, shape)
    B = np.round(distances(seed + 1, count, "smooth") + np.sign(D), 3 if count < 100 else 0)
    D[::11] = B[3::13] = np.nan
    known = ~np.isnan(D + B)
    thresholds = np.unique(B[known])[:-1]
    areas = [roc_auc_score(B[known] <= threshold, -D[known]) for threshold in thresholds]
    found = gt.ibsa(D, B, per_threshold=True, threads=3)
    assert_allclose([found.thresholds, found.areas], [thresholds, areas], atol=1e-12)
    assert found.area == gt.ibsa(D, B, threads=1) == pytest.approx(np.mean(areas))


@pytest.mark.parametrize(
    ("labels", "text"),
    [
        ("aaaa", r"one class only \(a\)"),
        ("aab", r"3 labels \(a, a, b, ...\) for 4 objects"),
        ("abcd", "no two objects share a class"),
        (["a", "a", None, "b"], "object 2 has no label"),
    ],
)
def test_bad_labels_are_named(labels, text):
    with pytest.raises(ValueError, match=text):
        gt.isa(np.ones(6), labels)
