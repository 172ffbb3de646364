"""A course, its DataFrame and its file give one answer, in Python and by command."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import genetempo as gt

REFERENCE = np.random.default_rng(0).random(300 * 299 // 2).round(1)
RANKING = {"metrics": ["pearson", "sts"], "noise": 0.1, "repeats": 1}
ANALYSES = {
    "cluster": lambda a, b: gt.cluster(a, 4),
    "find_clusters": lambda a, b: gt.find_clusters(a, 3, "euclidean", top=80).labels,
    "find_distances": lambda a, b: gt.find_distances(a, "sts").matrix,
    "rank_metrics": lambda a, b: gt.rank_metrics(a, reference=REFERENCE, **RANKING),
    "evaluate_metrics": lambda a, b: gt.evaluate_metrics(
        {"a": a}, labels={"a": np.arange(300) < 60}, **RANKING
    ).rankings["a"],
    "fuse": lambda a, b: gt.fuse({"wt": a, "mut": b}, top=40, flip=[]).to_frame(),
    "compare_timing": lambda a, b: gt.compare_timing({"wt": a, "mut": b}).pairs["lag"],
    "impute": lambda a, b: gt.impute(a).values,
    "paste": lambda a, b: gt.paste(a, b).values,
    "align": lambda a, b: gt.align(a, b).to_frame(),
}


def single(course):
    return gt.TimeCourse(course.measurements[:, ::3], course.times, course.genes, unit="min")


def linear(course):
    return gt.TimeCourse(course.measurements * 0.737, course.samples["time"], course.genes)


@pytest.mark.parametrize("kind", [single, linear, gt.TimeCourse.logged, replace])
@pytest.mark.parametrize("name", ANALYSES)
def test_a_course_its_frame_and_its_file_agree(name, kind, replicated, tmp_path):
    courses = [kind(course) for course in replicated]
    paths = [tmp_path / "wt.csv", tmp_path / "mut.csv"]
    for course, path in zip(courses, paths, strict=True):
        frame = course.to_frame(replicates=True)
        labels = [f"{t:g}min_r{r}" for t, r in course.samples[["time", "replicate"]].to_numpy()]
        frame.set_axis(labels, axis=1).to_csv(path)
    forms = [
        [course.to_frame() for course in courses],
        [course.to_frame(replicates=True) for course in courses],
        [pd.read_csv(path, index_col=0) for path in paths],
        [gt.read(path) for path in paths],
    ]
    expected = ANALYSES[name](*courses)
    # These use the replicates, which a frame of the means lacks.
    for form in forms[name in ("fuse", "compare_timing") and kind is not single :]:
        assert_allclose(ANALYSES[name](*form), expected, rtol=1e-6, atol=1e-7)


def test_the_commands_agree_with_the_functions(run, replicated, tmp_path):
    course = single(replicated[0])
    course.to_frame().to_csv(path := tmp_path / "wt.csv")
    run("cluster", path, "-k", 4, "-o", tmp_path / "genes")
    assert_array_equal(gt.load(tmp_path / "genes").labels, gt.find_clusters(course, 4).labels)
    run("distances", path, "--rows", "samples", "-o", tmp_path / "samples")
    table, _ = gt.read_samples(path)
    assert_allclose(gt.load(tmp_path / "samples").matrix, gt.find_distances(table).matrix)


def test_a_frame_that_was_transformed_is_judged_anew(replicated):
    logs = np.log2(replicated[0].to_frame() + 1)
    assert gt.TimeCourse.from_frame(logs).scale == "log"


def test_an_array_is_logged_only_on_request(replicated):
    course = single(replicated[0])
    raw = gt.find_distances(course.values, "euclidean").matrix
    assert_allclose(raw, gt.cdist(course, course))
    assert_array_equal(
        gt.cluster(course.values, 4, times=course.times, scale="counts"), gt.cluster(course, 4)
    )


def test_neighbours_share_most_of_their_points(data):
    course = gt.read(data / "cell_cycle/spellman1998/cdc15.tsv.gz")
    observed = ~np.isnan(course.values)
    found = gt.neighbors(course, 1, "pearson").indices[:, 0]
    assert (observed & observed[found])[found >= 0].sum(axis=1).min() >= 16
    assert (found >= 0).mean() > 0.85


def test_every_way_to_neighbours_has_the_safe_overlap():
    X = np.array([[-1, 2, 3, 1, 5, 0], [-1, 2, 3, *[np.nan] * 3], [-1, 2, 4, 1, 4, 0]])
    assert gt.neighbors(X, 1, "pearson").indices[0] == 2
    assert gt.neighbors(X.tolist(), 1, "pearson").indices[0] == 2
    assert gt.dask.neighbors(X, 1, "pearson")[0].compute()[0] == 2
    assert gt.NeighborsTransformer(1, metric="pearson").fit_transform(X)[0].indices[1] == 2
    assert gt.neighbors(X, 1, "pearson", min_overlap=3).indices[0] == 1


def test_a_doubtful_note_is_a_warning_too(small):
    inverted = replace(small.courses[0], values=-small.courses[0].values)
    with pytest.warns(gt.GenetempoWarning, match="opposite sign") as caught:
        fusion = gt.fuse([inverted, *small.courses[1:]], flip=[])
    assert caught[0].message.note in fusion.notes
    assert (caught[0].message.note.code, caught[0].filename) == ("inverted", __file__)


def test_sorting_or_choosing_a_frames_rows_keeps_its_scale(replicated):
    for course in (replicated[0], linear(replicated[0])):
        frame = course.to_frame().iloc[::-3]
        expected = course.select(frame.index).logged().values
        assert_allclose(gt.TimeCourse.from_frame(frame).logged().values, expected)


def test_a_gene_without_signal_has_means_of_zero(replicated):
    values = replicated[0].measurements * 0.0137
    values[0] = 0
    course = gt.TimeCourse(values, replicated[0].samples["time"], scale="linear")
    assert_array_equal(course.values[0], 0)


def test_kernels_take_times_from_text_headings(replicated):
    frame = replicated[0].to_frame().rename(columns="{:g}min".format)
    assert_allclose(gt.pdist(frame, "sts"), gt.pdist(replicated[0], "sts"))
    with pytest.raises(ValueError, match="different times"):
        gt.cdist(replicated[0].to_frame(), replicated[0].to_frame().rename(columns=np.sqrt))
