from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.impute import KNNImputer

import genetempo as gt
from genetempo.preprocess.interpolation import interpolate
from strategies import table

METHODS = ["regression", "knn", "dtw", "linear"]


def masked(course, share=0.05):
    hidden = np.random.default_rng(0).random(course.shape) < share
    return replace(course, values=np.where(hidden, np.nan, course.values)), hidden


def error(estimate, truth, hidden):
    return np.sqrt(np.nanmean((estimate - truth)[hidden] ** 2))


def test_regression_is_the_gaussian_conditional_mean():
    X = np.where(np.isnan(table(0, 60, 6, gaps=0.2)), np.nan, table(1, 60, 6).cumsum(axis=1))
    filled, lean, steps = interpolate(X, np.arange(6.0)), 6 / 66, np.arange(6)
    for _ in range(4):
        mean = (1 - lean) * filled.mean(axis=0) + lean * filled.mean()
        covariance = (1 - lean) * (filled - mean).T @ (filled - mean) / 60
        covariance += lean * filled.var(axis=1).mean() * 0.8 ** np.abs(steps[:, None] - steps)
        for row, seen in zip(filled, ~np.isnan(X), strict=True):
            weights = np.linalg.solve(covariance[np.ix_(seen, seen)], (row - mean)[seen])
            row[:] = mean + covariance[:, seen] @ weights
    assert_allclose(gt.impute(gt.TimeCourse(X, steps)).values, filled)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_beats_the_genes_mean_and_keeps_what_was_seen(method):
    course = gt.simulate.cell_cycle(1, 400, 400, missing=0).courses[0]
    gappy, hidden = masked(course)
    filled = gt.impute(gappy, method, threads=3).values
    assert_array_equal(filled[~hidden], course.values[~hidden])
    assert_array_equal(filled, gt.impute(gappy, method, threads=1).values)
    assert error(filled, course.values, hidden) < 0.8 * error(
        course.values.mean(axis=1, keepdims=True), course.values, hidden
    )


@pytest.mark.parametrize("method", METHODS)
def test_empty_genes_stay_and_empty_times_are_bridged(method):
    nan = np.nan
    course = gt.TimeCourse([[-1, nan, 3, 4], [nan] * 4, [2, nan, nan, nan]], range(4))
    filled = gt.impute(course, method).values
    assert filled[0].tolist() == [-1, 1, 3, 4]
    assert np.isnan(filled[1]).all()
    assert np.isfinite(filled[2]).all()
    assert np.isfinite(gt.impute(gt.TimeCourse([[-1, nan, 2]], range(3)), method).values).all()


def test_linear_values_are_estimated_as_logs(small):
    course = small.courses[0]
    linear = gt.impute(replace(course, values=2**course.values, scale="linear"))
    assert_allclose(np.log2(linear.values), gt.impute(course).values, atol=1e-9)


@pytest.mark.parametrize(
    "path",
    ["cell_cycle/spellman1998/alpha", "cell_cycle/pramila2006/pramila", "stress/gasch2000/heat"],
)
@pytest.mark.parametrize("centre_again", [False, True])
def test_the_default_beats_scikit_learn(data, path, centre_again):
    course = gt.read(data / f"{path}.tsv.gz")
    course = course.take(np.flatnonzero(np.isnan(course.values).mean(axis=1) < 0.3)[:2000])
    gappy, hidden = masked(course)
    level = np.nanmean(gappy.values, axis=1, keepdims=True) * centre_again
    gappy, truth = replace(gappy, values=gappy.values - level), course.values - level
    assert error(gt.impute(gappy).values, truth, hidden) < error(
        KNNImputer().fit_transform(gappy.values), truth, hidden
    )
