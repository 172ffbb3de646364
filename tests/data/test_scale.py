from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import genetempo as gt


@pytest.fixture
def counts():
    return np.random.default_rng(0).poisson(200, (300, 6)).astype(float)


def test_levels_with_negative_values_are_not_ratios():
    early, late = gt.simulate.delayed_response(20, n_genes=600)
    levels = np.random.default_rng(0).normal(3, 3, (600, 1))
    log_cpm = gt.TimeCourse(late.values + levels, late.times, late.genes, unit=late.unit)
    less_background = gt.TimeCourse(2 ** (late.values + levels + 3) - 2, late.times)
    assert (log_cpm.scale, less_background.scale) == ("log", "linear")
    assert np.isfinite(less_background.logged().values).all()
    assert gt.compare_timing([early, log_cpm]).pairs["lag"][0] == pytest.approx(20, rel=0.2)


def test_real_log_ratios_stay_so(data):
    paths = [*data.glob("cell_cycle/*/*.tsv.gz"), *data.glob("stress/gasch2000/*.tsv.gz")]
    for course in (gt.read(path) for path in paths if "annotation" not in path.name):
        induced = course.to_frame().dropna().mean(axis=1).nlargest(500).index
        assert course.scale == replace(course.select(induced), scale="auto").scale == "log_ratio"


def test_one_zero_or_some_fractions_change_no_scale(counts):
    ratios = 2 ** np.random.default_rng(0).normal(0, 0.5, counts.shape)
    ratios[0, 0], counts[1, 0], counts[::3] = 0, 0, counts[::3] + 0.37
    assert [gt.TimeCourse(v, range(6)).scale for v in (ratios, counts)] == ["linear", "counts"]


def test_missing_counts_are_not_low_depth(counts):
    counts[:, 3], counts[::2, 1], counts[1::2, 2] = np.nan, np.nan, np.nan
    filled = gt.impute(gt.TimeCourse(counts, range(6))).logged().values
    assert_allclose(np.median(filled, axis=0), np.log2(208), atol=0.03)


def test_a_few_genes_keep_their_response(counts):
    counts[:60, 3:] *= 8
    course = gt.TimeCourse(counts * [1, 2, 1, 3, 1, 1], range(6))
    assert_allclose(course.take(range(60)).logged().values, course.logged().values[:60])
    assert_allclose(gt.TimeCourse([[8, 24, 56]], range(3)).logged().values, [[4, 5, 6]])
