import pickle
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

import genetempo as gt


def test_samples_follow_their_columns():
    course = gt.TimeCourse([[1, 2, 3, -4]], [5, 0, 5, 0], replicates="bbaa", samples="wxyz")
    assert course.measurements.tolist() == [[2, -4, 1, 3]]
    assert course.values.tolist() == [[-1, 2]]
    expected = {"sample": [*"xzwy"], "time": [0, 0, 5, 5], "replicate": [*"baba"]}
    assert course.samples.to_dict("list") == expected
    with pytest.raises(ValueError, match="replicates has 1 labels for 2 columns"):
        gt.TimeCourse([[1, 2]], [0, 0], replicates=["a"])


KEEPING = {
    "replace": lambda c: replace(c, name="other"),
    "select": lambda c: c.select(c.genes[::-1]).select(c.genes),
    "unit": lambda c: c.in_unit("s").in_unit("min"),
    "rename": lambda c: c.rename({"g0": "first"}),
    "common": lambda c: gt.common_genes([c, c.take(range(299, -1, -1))])[0],
    "pickle": lambda c: pickle.loads(pickle.dumps(c)),
    "frame": lambda c: gt.TimeCourse.from_frame(c.to_frame(replicates=True)),
    "anndata": lambda c: gt.TimeCourse.from_anndata(c.to_anndata()),
    "impute": gt.impute,
}


@pytest.mark.parametrize("name", KEEPING)
def test_every_measurement_is_kept(name, replicated):
    course, kept = replicated[0], KEEPING[name](replicated[0])
    assert_array_equal(kept.measurements, course.measurements)
    assert_allclose(kept.values, course.values)
    assert_frame_equal(kept.samples, course.samples)


def test_reading_keeps_the_samples(replicated, tmp_path):
    course = replicated[0]
    names = [f"wt_{t:g}min_rep{r}" for t, r in course.samples[["time", "replicate"]].to_numpy()]
    course.to_frame(replicates=True).set_axis(names, axis=1).to_csv(tmp_path / "wt.csv")
    read = gt.read(tmp_path / "wt.csv")
    assert_array_equal(read.measurements, course.measurements)
    assert_frame_equal(read.samples, course.samples.assign(sample=names))


@pytest.mark.parametrize("scale", ["counts", "linear"])
def test_each_sample_is_logged_and_a_selection_changes_none(scale, replicated):
    course = replace(replicated[0], scale=scale)
    logged = course.logged()
    assert_allclose(logged.measurements.reshape(300, 6, 3).mean(axis=2), logged.values)
    assert_allclose(course.take([5, 2]).logged().measurements, logged.measurements[[5, 2]])
    assert_allclose(course.take([5, 2]).values, course.values[[5, 2]])
    assert_allclose(course.take_samples([0, 4]).logged().values, logged.measurements[:, [0, 4]])


def test_standardising_scales_the_replicates_with_their_means(replicated):
    for course in (replicated[0].take(range(60)), replicated[0].take(range(60)).logged()):
        scores, values = course.standardized(), course.values
        assert_allclose(scores.values.T, (values.T - values.mean(1)) / values.std(1), atol=1e-9)
        assert scores.measurements.shape == (60, 18)


def test_new_values_take_the_place_of_the_measurements(replicated):
    course = replace(replicated[0], values=np.ones((300, 6)))
    assert_array_equal(course.measurements, np.ones((300, 6)))


def test_cells_are_binned_along_their_pseudotime():
    rng = np.random.default_rng(0)
    pseudotime, counts = rng.random(100), rng.poisson(2, (4, 100))
    by_bin = counts[:, pseudotime.argsort()].reshape(4, 5, 20)
    summed = gt.TimeCourse(counts, pseudotime).binned(5)
    assert_array_equal(summed.values, by_bin.sum(axis=2))
    assert_allclose(summed.times, np.sort(pseudotime).reshape(5, 20).mean(axis=1))
    averaged = gt.TimeCourse(counts, pseudotime, scale="log").binned(5)
    assert_allclose(averaged.values, by_bin.mean(axis=2))
    donors = gt.TimeCourse(counts, pseudotime, replicates=np.arange(100) % 2).binned(5)
    assert (donors.measurements.shape, donors.measurements.sum()) == ((4, 10), counts.sum())


def test_a_crowded_time_leaves_no_bin_empty():
    course = gt.TimeCourse(np.ones((1, 53)), [0] * 50 + [1, 2, 3])
    assert course.binned(3).values.tolist() == [[50, 1, 2]]
    with pytest.raises(ValueError, match="only 4 distinct times"):
        course.binned(5)
