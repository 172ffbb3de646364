import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.metrics import adjusted_rand_score, silhouette_score

import genetempo as gt


@pytest.mark.parametrize("method", ["kmedoids", "average", "complete", "ward"])
def test_the_classes_and_their_number_are_found(tumours, method):
    X, classes = tumours
    labels = gt.cluster(X, method=method)
    assert labels.index.equals(X.index)
    assert (labels.attrs["k"], adjusted_rand_score(classes, labels)) == (3, 1)
    assert labels.attrs["silhouette"] == pytest.approx(
        silhouette_score(X, labels, metric="correlation"), rel=1e-5
    )


def test_linkage_equals_scipys(tumours):
    expected = fcluster(linkage(tumours[0], "complete"), 5, "maxclust")
    assert adjusted_rand_score(expected, gt.cluster(tumours[0], 5, "euclidean", "complete")) == 1


def test_tied_heights_still_give_k_clusters():
    assert gt.cluster(np.eye(6), 4, "euclidean", "single").nunique() == 4


def test_rows_without_a_distance_are_left_out(tumours):
    X = tumours[0].to_numpy().copy()
    X[0], X[1, 5:] = 2, np.nan
    assert np.flatnonzero(gt.cluster(X, 3) == -1).tolist() == [0, 1]
    assert np.flatnonzero(gt.cluster(X, 3, "dtw", radius=1) == -1).tolist() == [1]


def test_consensus_beats_its_noisy_members():
    rng, truth = np.random.default_rng(0), np.arange(300) % 4
    members = [
        np.where(rng.random(300) < 0.3, rng.integers(4, size=300), rng.permutation(4)[truth])
        for _ in range(9)
    ]
    assert max(adjusted_rand_score(truth, member) for member in members) < 0.65
    assert adjusted_rand_score(truth, gt.consensus(members, 4)) > 0.95


def test_consensus_matches_ids_and_lets_members_abstain(tumours):
    classes = tumours[1]
    members = [classes.mask(classes.index == "s0"), classes[:0:-1].str.lower()]
    found = gt.consensus(members, 3)
    assert found["s0"] == -1
    assert adjusted_rand_score(classes[1:], found[1:]) == 1
    with pytest.raises(ValueError, match=r"differ in length: \[2, 3\]"):
        gt.consensus([[0, 1], [0, 1, 1]], 2)


def test_the_number_of_clusters_is_chosen_on_a_sample_of_many_rows():
    rng, classes = np.random.default_rng(0), np.arange(2100) % 3
    X = 9 * np.eye(3)[classes] + rng.normal(size=(2100, 3))
    labels = gt.cluster(X, metric="euclidean", method="average")
    assert (labels.attrs["k"], labels.groupby(classes).nunique().tolist()) == (3, [1, 1, 1])
    assert labels.attrs["notes"] == ["chose the number of clusters on 2000 random rows"]
    assert labels.attrs["silhouette"] == pytest.approx(silhouette_score(X, labels), rel=1e-5)
