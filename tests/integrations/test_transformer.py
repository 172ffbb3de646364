import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.cluster import DBSCAN
from sklearn.neighbors import KNeighborsClassifier, KNeighborsTransformer
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import genetempo as gt
from strategies import table


@pytest.mark.parametrize("mode", ["distance", "connectivity"])
def test_the_graph_equals_scikit_learns(mode):
    X, queries = table(0, 50, 6), table(1, 9, 6)
    ours = pickle.loads(pickle.dumps(clone(gt.NeighborsTransformer(4, mode=mode)).fit(X)))
    theirs = KNeighborsTransformer(n_neighbors=4, mode=mode).fit(X)
    for rows in (X, queries):
        found, expected = ours.transform(rows), theirs.transform(rows)
        assert_array_equal(found.indices, expected.indices)
        assert_allclose(found.data, expected.data)


def test_pipelines_take_any_metric(tumours):
    X, classes = tumours
    graph = gt.NeighborsTransformer(8, metric="kendall")
    classifier = make_pipeline(graph, KNeighborsClassifier(3, metric="precomputed"))
    assert classifier.fit(X[:20], classes[:20]).score(X[20:], classes[20:]) == 1
    assert (
        len(set(make_pipeline(graph, DBSCAN(0.7, metric="precomputed")).fit_predict(X)) - {-1}) == 3
    )


@parametrize_with_checks([gt.NeighborsTransformer(2)])
def test_it_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)


def test_dtw_takes_ragged_series_of_several_genes():
    series = [np.random.default_rng(n).normal(size=(2, 5 + n)) for n in range(6)]
    transformer = gt.NeighborsTransformer(5, metric="dtw").fit(series)
    np.testing.assert_array_equal(
        transformer.transform(series).toarray(), gt.cdist(series, series, "dtw")
    )
    assert transformer.get_feature_names_out()[-1] == "neighborstransformer5"
