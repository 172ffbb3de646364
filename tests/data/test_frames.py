"""Labelled inputs are matched by their labels, and not by position."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import genetempo as gt


@pytest.fixture
def frame():
    values = np.random.default_rng(0).normal(size=(20, 6))
    values[::2] += [5, -5, 5, 0, 0, 0]
    return pd.DataFrame(values, [f"g{n}" for n in range(20)], [0, 5, 10, 20, 60, 120])


def test_scores_join_labels_and_references(frame):
    labels = pd.Series(np.arange(20) % 2, frame.index).sort_values()
    D = pd.DataFrame(gt.cdist(frame, frame), frame.index, frame.index)
    shuffled, options = D.loc[labels.index, labels.index], {"metrics": ["euclidean"], "noise": ()}
    assert gt.isa(D, labels) == gt.ibsa(D, shuffled) == 1
    assert gt.rank_metrics(frame, labels=labels.rename(str.upper), **options)["score"].item() == 1
    assert gt.rank_metrics(frame, reference=shuffled, **options)["score"].item() == 1
    with pytest.raises(ValueError, match="nothing in labels is for g3"):
        gt.isa(D, labels.rename({"g3": "other"}))


def test_an_array_goes_by_position_whatever_the_labels_index(frame):
    labels = pd.Series(np.arange(20) % 2, np.random.default_rng(0).permutation(20))
    ranking = gt.rank_metrics(frame.to_numpy(), labels=labels, metrics=["euclidean"], noise=())
    assert ranking["score"].item() == 1


def test_columns_and_genes_may_come_in_another_order(frame):
    assert_allclose(np.diag(gt.cdist(frame, frame.iloc[:, ::-1])), 0, atol=1e-7)
    course = gt.TimeCourse.from_frame(frame, unit="min")
    for a, b in [(frame, frame[::-1]), (course, frame[::-1]), (frame[::-1], course)]:
        assert gt.dtw(a, b) == gt.align(a, b).distance == 0


def test_times_come_from_columns_and_units_are_converted(frame):
    course = gt.TimeCourse.from_frame(frame, unit="min")
    assert_allclose(gt.pdist(frame, "sts"), gt.pdist(course, "sts"))
    assert_allclose(gt.cdist(course, course.in_unit("h"), "sts"), gt.cdist(course, course, "sts"))
    with pytest.raises(ValueError, match="different times"):
        gt.cdist(course, gt.TimeCourse.from_frame(frame, unit="h"))


def test_consensus_joins_row_numbers_and_letter_case(frame):
    named = gt.consensus([gt.cluster(frame, 2, "euclidean")] * 2, 2)
    numbered = named.reset_index(drop=True)
    for first, other in [(named, named.rename(str.upper)), (numbered, numbered)]:
        other = other.sample(frac=1, random_state=0)
        assert gt.consensus([first, other, other], 2).to_dict() == first.to_dict()


def test_sample_labels_and_periods_go_by_name(frame, small, tmp_path):
    frame.T.to_csv(tmp_path / "samples.csv", index=False)
    labels = {name: name.upper() for name in frame.index[::-1]}
    assert gt.read_samples(tmp_path / "samples.csv", labels)[1].to_dict() == labels
    periods = pd.Series([90, 80, 70, 60], [course.name for course in small.courses])
    fusion = gt.fuse(small.courses, periods=periods[::-1])
    assert fusion.experiments["period"].tolist() == periods.tolist()


def test_dask_and_the_transformer_take_times_from_columns_too(frame):
    square = gt.cdist(frame, frame, "sts")
    assert_allclose(gt.dask.cdist(frame, metric="sts").compute(), square)
    graph = gt.NeighborsTransformer(19, metric="sts").fit_transform(frame)
    assert_allclose(graph.toarray(), square)


@pytest.mark.parametrize(
    "nearest",
    [
        lambda X, queries: gt.neighbors(X, 1, queries=queries).indices,
        lambda X, queries: gt.dask.neighbors(X, 1, queries=queries)[0].compute(),
        lambda X, queries: gt.dask.cdist(queries, X).compute().argmin(axis=1),
        lambda X, queries: gt.NeighborsTransformer(1).fit(X).transform(queries).indices[::2],
    ],
)
def test_every_interface_matches_columns_by_name(frame, nearest):
    named = frame.set_axis(list("abcdef"), axis=1)
    assert nearest(named, named.iloc[:, ::-1]).ravel().tolist() == list(range(20))
    with pytest.raises(ValueError, match="share only some columns"):
        nearest(named, named.set_axis(list("bcdefg"), axis=1))
    with pytest.raises(ValueError, match="different times"):
        nearest(*(gt.TimeCourse.from_frame(frame, unit=unit) for unit in ("min", "h")))
