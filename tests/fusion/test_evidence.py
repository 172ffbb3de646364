from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.metrics import roc_auc_score

import genetempo as gt
from genetempo.stats.calibration import calibrate
from strategies import table


def test_calibration_is_exact_for_two_far_into_the_tail():
    consensus = np.geomspace(1e-9, 0.9, 30)
    exact = consensus**2 * (1 - 2 * np.log(consensus))
    assert_allclose(calibrate(consensus, np.full(30, 2)), exact, rtol=0.3)


@pytest.mark.parametrize("count", [1, 3, 6, 30])
def test_calibrated_values_are_uniform(count):
    P = np.random.default_rng(0).random((200_000 if count == 6 else 20_000, count))
    pvalues = calibrate(gt.aggregate(P), np.full(len(P), count))
    for level in (0.001, 0.01, 0.05, 0.5):
        assert np.mean(pvalues < level) == pytest.approx(level, abs=4 * (level / len(P)) ** 0.5)


@pytest.mark.parametrize("periods", [None, 6])
def test_a_fusion_of_noise_has_uniform_pvalues(periods):
    courses = [gt.TimeCourse(table(n, 3000, 14, gaps=0.02), range(14)) for n in range(4)]
    selection = gt.fuse(courses, top=20, periods=periods, selection="variance").selection
    assert stats.kstest(selection["pvalue"], "uniform").pvalue > 0.01
    assert_allclose(selection["qvalue"], stats.false_discovery_control(selection["pvalue"]))
    with pytest.raises(ValueError, match="nothing to fuse"):
        gt.fuse(courses, fdr=0.05, periods=periods)


def test_the_false_discovery_rate_holds():
    shares = []
    for seed in range(12):
        simulation = gt.simulate.cell_cycle(4, 3000, 100, noise=0.6, rng=seed)
        genes = gt.fuse(simulation.courses, fdr=0.1, flip=[]).ranked
        shares.append(np.mean(~np.isin(genes, simulation.regulated)))
        assert len(genes) > 20
    assert np.mean(shares) <= 0.115


@pytest.mark.parametrize("periods", ["auto", {"alpha": 61, "cdc15": 116, "cdc28": 90, "elu": 390}])
def test_periodicity_finds_the_known_genes(yeast, data, periods):
    fusion = gt.fuse(yeast, flip=["pramila_inverted"], periods=periods)
    known = (data / "cell_cycle/known_periodic/B1.txt").read_text().split()
    assert roc_auc_score(fusion.selection.index.isin(known), -fusion.selection["consensus"]) >= 0.95
    assert_allclose(fusion.experiments["period"], [61, 116, 90, 390, 62, 62], rtol=0.08)


def test_periods_are_estimated(small):
    paces = [np.diff(clock)[0] / 15 for clock in small.clocks.values()]
    assert_allclose(
        [gt.estimate_period(course) for course in small.courses], np.divide(140, paces), rtol=0.05
    )


def test_own_pvalues_are_matched_by_id(small):
    own = pd.DataFrame(
        {"x": [0.01, np.nan, 0.9], "y": [0.04, 0.001, 0.9]}, ["g003", "G002", "G001"]
    )
    fusion = gt.fuse(small.courses, pvalues=own)
    assert set(fusion.ranked) == {"G002", "G003"}
    assert_allclose(fusion.selection["consensus"][:4], [0.9, 0.001, 0.02, np.nan])
    assert fusion.selection["qvalue"].count() == 3


def as_counts(course, rng):
    levels = np.random.default_rng(0).lognormal(4, 2.5, (len(course.genes), 1))
    depths = rng.uniform(0.3, 3, len(course.times))
    return gt.TimeCourse(
        rng.poisson(levels * depths * 2**course.values), course.times, course.genes
    )


def test_counts_and_intensities_give_the_same_genes():
    simulation = gt.simulate.cell_cycle(4, 2000, missing=0)
    logs = gt.fuse(simulation.courses)
    for level in (1, 800):
        linear = gt.fuse(
            [replace(c, values=level * 2**c.values, scale="auto") for c in simulation.courses]
        )
        assert_allclose(linear.course.values, logs.course.values, atol=1e-6)
    counted = gt.fuse(
        [as_counts(c, np.random.default_rng(n)) for n, c in enumerate(simulation.courses)]
    )
    assert np.isin(counted.ranked, simulation.regulated).mean() > 0.9
    assert len(counted.ranked) > len(logs.ranked) / 2
    assert "counts normalised for depth" in counted.notes[0]


@pytest.mark.parametrize("dispersion", [1e-9, 0.02])
def test_low_counts_do_not_pose_as_regulated(dispersion):
    rng = np.random.default_rng(0)
    levels = rng.lognormal(4, 2.5, (4000, 1))
    means = (
        levels
        * rng.gamma(1 / dispersion, dispersion, (3, 4000, 8))
        * rng.uniform(0.3, 3, (3, 1, 8))
    )
    courses = [gt.TimeCourse(rng.poisson(own), range(8)) for own in means]
    selection = gt.fuse(courses, top=10, flip=[]).selection
    assert (selection["consensus"] < 0.05).mean() < 0.03
    assert (selection["qvalue"] < 0.05).sum() <= 2
