import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import genetempo as gt

RNG = np.random.default_rng(0)


def test_times_are_sorted_and_repeats_averaged_and_counted():
    values = [[5, -1, 3, 7], [0, 0, 0, 0], [1, np.nan, 1, 1]]
    course = gt.TimeCourse(values, [100, 1, 5, 100], ["b", "a", "b"], unit="Days")
    assert (course.genes, course.unit, course.times.tolist()) == (("b", "a"), "d", [1, 5, 100])
    assert course.profile("B").tolist() == [-1, 2, 3.5]
    assert len(course.notes) == 2


def test_it_is_immutable_even_after_pickling():
    values = np.ones((2, 3))
    course = pickle.loads(pickle.dumps(gt.TimeCourse(values, [0, 1, 2])))
    values[0] = 9
    assert_array_equal(course.values, 1)
    with pytest.raises(ValueError, match="read-only"):
        course.values[0] = 0
    with pytest.raises(AttributeError):
        course.name = "other"


def test_frames_and_anndata_round_trip(small):
    course = small.courses[0]
    frame, data = course.to_frame(), course.to_anndata()
    for copy in (gt.TimeCourse.from_frame(frame, "exp1"), gt.TimeCourse.from_anndata(data)):
        assert repr(copy) == repr(course)
        assert copy.genes == course.genes
        assert_array_equal(copy.values, course.values)


def test_frame_labels_become_times():
    course = gt.TimeCourse.from_frame(pd.DataFrame([[-1, 2, 3]], ["g"], ["1h", "0", "30 min"]))
    assert (course.times.tolist(), course.unit) == ([0, 30, 60], "min")


@pytest.mark.parametrize(
    ("values", "scale"),
    [
        (RNG.normal(size=(500, 6)), "log_ratio"),
        (RNG.poisson(20, (500, 6)), "counts"),
        (2 ** RNG.normal(8, 2, (500, 6)), "linear"),
        (2 ** RNG.normal(0, 0.4, (500, 6)), "linear"),
        (RNG.normal(8, 1.5, (500, 6)), "log"),
        (4 + RNG.gamma(2, 1.2, (500, 6)), "log"),
        (np.log2(1 + RNG.poisson(RNG.lognormal(0, 3, (500, 6)))), "log"),
    ],
)
def test_the_scale_is_recognised(values, scale):
    assert gt.TimeCourse(values, range(6)).scale == scale


def test_counts_are_normalised_and_logged_before_replicates_are_averaged():
    counts = np.outer([1000, 4000, 16_000] * 20, [1, 4, 2, 8])
    logged = gt.TimeCourse(counts, [0, 0, 5, 5]).logged()
    assert_allclose(np.diff(logged.values, axis=1), 0, atol=1e-12)
    assert_allclose(np.diff(logged.values[:3], axis=0), 2, atol=0.01)
    assert_allclose(gt.TimeCourse([[1.5, 96]], [0, 0]).values, 12)


def test_ids_that_differ_only_in_case_stay_apart_where_one_course_has_both():
    fly = gt.TimeCourse(np.arange(3)[:, None], [0], ["dl", "Dl", "eve"])
    other = gt.TimeCourse(np.arange(2)[:, None], [0], ["EVE", "Dl"])
    for first, second in (gt.common_genes([fly, other]), gt.common_genes([other, fly])[::-1]):
        assert sorted(zip(first.values[:, 0], second.values[:, 0], strict=True)) == [(1, 1), (2, 0)]


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        (([[1, 2]], [0, 1, 2]), "values are genes x times"),
        (([[1, np.inf]], [0, 5], ["g"], "heat"), "heat: gene g is infinite at time 5"),
        (([[1, 2]], [0, np.nan]), "times must be finite"),
        ((np.empty((0, 2)), [0, 1]), "at least one gene"),
    ],
)
def test_bad_input_is_named(arguments, text):
    with pytest.raises(ValueError, match=text):
        gt.TimeCourse(*arguments)
