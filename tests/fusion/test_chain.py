from math import comb

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score

import genetempo as gt
from genetempo.fusion.chain import merge_chain
from reference import chain as reference

CORE_HISTONES = {"YBR009C", "YNL030W", "YNL031C", "YDR224C", "YDR225W", "YBL002W", "YBL003C"}


@pytest.mark.parametrize("count", [2, 3, 6])
def test_equals_the_direct_reference(count, simd_levels):
    courses = gt.simulate.cell_cycle(count, 30, 30, n_times=(7, 12), missing=0, rng=count).courses
    values, times, spread = reference.merge([c.values for c in courses], [c.times for c in courses])
    for _ in simd_levels():
        fusion = gt.fuse(courses, top=1.0, method="chain", flip=[])
        assert_allclose(fusion.course.values, values, atol=1e-9)
        assert_allclose(fusion.course.times, times, atol=1e-9)
        assert_allclose(fusion.spread.values, spread, atol=1e-6)
    assert [len(distances) for distances in fusion.distances] == list(range(count, 1, -1))


def test_the_papers_end_time_and_binomial_weights():
    ends = [300, 315, 255, 255, 270, 285, 285, 285, 285]
    # Each matrix lies a little further along one direction, which fixes the order.
    base, direction = np.random.default_rng(0).normal(size=(2, 50, 10))
    matrices = [base + 0.02 * step * direction for step in range(9)]
    merge = merge_chain(matrices, [np.linspace(0, end, 10) for end in ends])
    assert merge.order in (list(range(9)), list(range(8, -1, -1)))
    assert merge.times[-1] == pytest.approx(272.05, abs=0.005)
    assert_allclose(merge.shares, [comb(8, k) / 256 for k in range(9)])


def test_yeast_agrees_with_the_prototype(yeast, data):
    fusion = gt.fuse(yeast, flip=["pramila_inverted"], method="chain", imputation="linear")
    selection = fusion.selection
    assert len(selection) == 5508
    assert 290 <= selection["selected"].sum() <= 360
    periodic = (data / "cell_cycle/known_periodic/B1.txt").read_text().split()
    assert roc_auc_score(selection.index.isin(periodic), -selection["consensus"]) >= 0.90
    assert set(fusion.similar("YBR010W", 7).index) == CORE_HISTONES
    order = ["elu", "pramila_inverted", "pramila", "alpha", "cdc28", "cdc15"]
    assert fusion.order in (order, order[::-1])
    assert_allclose(fusion.course.times[[0, -1]], [0.31, 139.69], atol=0.01)
    means = [d.to_numpy().sum() / (d.size - len(d)) for d in fusion.distances]
    assert_allclose(means, [12.1, 9.3, 7.5, 5.6, 4.2], rtol=0.03)
    assert_allclose(fusion.convergence.iloc[0], [77, 230, 780], rtol=0.05)
