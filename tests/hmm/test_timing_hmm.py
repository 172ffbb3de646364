import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import genetempo as gt


@pytest.mark.parametrize("simulate", [gt.simulate.sd1, gt.simulate.sd2])
@pytest.mark.parametrize("columns", [[0, 1], [1, 0]])
def test_the_papers_order_is_recovered(simulate, columns):
    sets = (simulate(rng=seed) for seed in range(100))
    models = (gt.TimingHMM().fit(X[:, columns], lengths) for X, lengths in sets)
    assert sum(model.contrasts_[*columns] > 1 for model in models) >= 95


def test_the_diagram_and_the_frozen_control_states():
    X, lengths = gt.simulate.sd2()
    model = gt.TimingHMM(response="pulse").fit(X, lengths)
    allowed = [[1, 1, 0, 0, 0], [0, 0, 1, 1, 0], [0, 0, 1, 1, 0], [0, 0, 0, 0, 1], [0, 0, 0, 0, 1]]
    assert_array_equal(model.transmat_ > 0, allowed)
    assert_array_equal(model.means_[::2], 0)
    assert_allclose(model.covars_[::2], [X.var() * np.eye(2)] * 3)
    assert (np.diag(model.feature_means_) > 2.5).all()
    assert set(model.predict(X, lengths)[lengths.cumsum() - 1]) <= {3, 4}


def test_bic_tells_a_pulse_from_a_lasting_response():
    assert gt.TimingHMM().fit(*gt.simulate.sd1()).response_ == "pulse"
    assert gt.TimingHMM().fit(*gt.simulate.sd2()).response_ == "sustained"


@pytest.mark.parametrize("order", [[2, 0, 1], [3, 0, 4, 1, 2]])
@pytest.mark.parametrize("sign", [1, -1])
def test_any_number_of_conditions(order, sign):
    values = np.random.default_rng(0).normal(0, 0.4, (60, 12, len(order)))
    values[:, 1 + 2 * np.arange(len(order)), order] += 3 * sign
    model = gt.TimingHMM(len(order)).fit(values.reshape(-1, len(order)), [12] * 60)
    assert model.order_.tolist() == order


def test_the_cyclic_diagram_goes_round():
    rng = np.random.default_rng(0)
    turns = (np.arange(12) + rng.integers(4, size=(80, 1))).ravel() % 4
    X = 3 * np.c_[turns == 0, turns == 2] + rng.normal(0, 0.3, (960, 2))
    cyclic, once = (gt.TimingHMM(response=kind).fit(X, [12] * 80) for kind in ("cyclic", "auto"))
    assert cyclic.score(X, [12] * 80) > once.score(X, [12] * 80) + 100
    assert sorted(cyclic.feature_means_.argmax(axis=1)) == [0, 1]


def test_simulated_sequences_as_courses():
    sequences = gt.simulate.sd1()
    first, _ = sequences.to_courses()
    assert first.values[~np.isnan(first.values)].tolist() == sequences.X[:, 0].tolist()
