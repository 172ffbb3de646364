import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy.stats import friedmanchisquare

import genetempo as gt

PUBLISHED = {
    "PE": "pearson",
    "JK": "jackknife",
    "KE_tau_a": "kendall_a",
    "KE_tau_b": "kendall",
    "SP": "spearman",
    "RM": "rank_magnitude",
    "EUC": "euclidean",
}


def test_isa_on_the_affymetrix_sets(data):
    expected = pd.read_csv(data / "expected/isa_per_dataset.tsv", sep="\t").query(
        "platform == 'Affymetrix' and pairs == 'i<j'"
    )
    with_self = []
    for row in expected.to_dict("records"):
        X, labels = gt.read_samples(data / f"cancer/{row['dataset']}.txt.gz")
        distances = {code: gt.pdist(X, metric) for code, metric in PUBLISHED.items()}
        assert_allclose(
            [gt.isa(D, labels) for D in distances.values()],
            [row[code] for code in distances],
            atol=1e-4,
        )
        with_self.append(
            {code: gt.isa(D, labels, self_pairs=True) for code, D in distances.items()}
        )
    means = pd.DataFrame(with_self).rename(columns={"KE_tau_a": "KE"}).mean()
    published = pd.read_csv(
        data / "expected/isa_published_means.tsv", sep="\t", index_col="measure"
    )["mean_auc"]
    assert (len(with_self), len(published)) == (21, 6)
    assert_allclose(means[published.index], published, atol=0.0005)


def test_metrics_are_ranked_against_labels(tumours):
    X, labels = tumours
    ranking = gt.rank_metrics(X, labels=labels[::-1], noise=[0, 0.3], repeats=2)
    assert list(ranking) == ["score", "score_0.3", "sd_0.3"]
    assert len(ranking) == 12
    assert ranking["score"].is_monotonic_decreasing
    assert ranking.loc["pearson", "score"] == gt.isa(gt.pdist(X, "pearson"), labels) > 0.95
    assert ranking.loc["euclidean", "score"] < 0.7 > ranking.loc["pearson", "score_0.3"] - 0.1
    alone = gt.rank_metrics(
        X.to_numpy(), labels=list(labels), noise=0.3, repeats=2, metrics=["cosine"], threads=1
    )
    assert_frame_equal(alone, ranking.loc[["cosine"]])


def test_time_courses_get_their_metrics_and_a_reference_is_matched_by_id(small):
    course = small.courses[0].select(small.regulated)
    genes = list(course.genes[:4:-1])
    reference = gt.GoDistances(
        [gene.lower() for gene in genes], gt.pdist(small.truth.select(genes), "pearson"), []
    )
    ranking = gt.rank_metrics(course, reference=reference, noise=())
    assert len(ranking) == 17
    assert ranking.loc["dtw", "score"] == pytest.approx(
        gt.ibsa(gt.pdist(course.select(genes), "dtw"), reference.distances)
    )
    assert ranking.attrs["notes"] == ["left out 5 genes without an annotation"]
    assert_frame_equal(gt.rank_metrics(course.to_frame(), reference=reference, noise=()), ranking)


def test_flat_rows_are_left_out_for_every_metric(tumours):
    X, labels = tumours
    ranking = gt.rank_metrics(X.mul([0] + [1] * 29, axis=0), labels=labels, noise=())
    assert_frame_equal(ranking, gt.rank_metrics(X[1:], labels=labels[1:], noise=()))
    assert ranking.attrs["notes"] == ["left out 1 samples: flat, with no correlation"]


def test_data_sets_are_compared_by_rank(tumours):
    X, labels = tumours
    rankings = [gt.rank_metrics(X.iloc[:, start::4], labels=labels, noise=()) for start in range(4)]
    comparison = pickle.loads(pickle.dumps(gt.compare_metrics(rankings)))
    assert comparison.table["mean_rank"].mean() == pytest.approx(6.5)
    assert comparison.pvalue == pytest.approx(
        friedmanchisquare(*comparison.scores.to_numpy()).pvalue
    )
    assert comparison.table.index[-1] in (
        "euclidean",
        "manhattan",
        "chebyshev",
        "minkowski",
        "cosine",
    )


def test_bad_input_is_named(tumours):
    X, labels = tumours
    with pytest.raises(ValueError, match="dtw is for time courses"):
        gt.rank_metrics(X, labels=labels, metrics=["dtw"])
    with pytest.raises(ValueError, match="noise must be shares"):
        gt.rank_metrics(X, labels=labels, noise=[5])
    with pytest.raises(ValueError, match=r"the reference \(a, b\) has none of the genes \(s0"):
        gt.rank_metrics(X, reference=gt.GoDistances(["a", "b"], np.ones(1), []))
    with pytest.raises(TypeError, match="either labels or reference"):
        gt.rank_metrics(X)
