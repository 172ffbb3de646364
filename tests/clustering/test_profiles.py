import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import hypergeom
from sklearn.metrics import adjusted_rand_score

import genetempo as gt
from genetempo.kernels.clustering import MeansSettings, k_means, k_medoids
from measures import clusters as measures
from strategies import table


@pytest.mark.parametrize(
    ("method", "metric"),
    [
        (None, "pearson"),
        ("kmeans", "euclidean"),
        ("kmeans", "dtw"),
        ("fuzzy", "pearson"),
        ("kmedoids", "bicor"),
    ],
)
def test_planted_shapes_are_found_through_gaps(method, metric):
    rng = np.random.default_rng(0)
    course, truth = measures.planted(rng, 4, 300, noise=0.25)
    course = replace(
        course, values=np.where(rng.random(course.shape) < 0.05, np.nan, course.values)
    )
    labels = gt.cluster(
        course,
        4 if method == "kmedoids" else None,
        metric,
        method,
        **({"radius": 1} if metric == "dtw" else {}),
    )
    assert adjusted_rand_score(truth, labels) > 0.9
    assert labels.attrs["peak_times"] == sorted(labels.attrs["peak_times"])


def test_one_shape_is_no_clusters():
    with pytest.warns(gt.GenetempoWarning, match="no clusters"):
        assert not gt.cluster(measures.planted(np.random.default_rng(0), 1)[0]).any()


@pytest.mark.parametrize("fuzzifier", [None, 1.3])
def test_a_fit_is_a_fixed_point_of_its_definition(fuzzifier, simd_levels):
    X = table(0, 203, 5, gaps=0.05) + 4 * np.eye(5)[np.arange(203) % 3]
    for _ in simd_levels():
        centres, found = k_means(X, MeansSettings(3, 0, fuzzifier=fuzzifier))
        squares = gt.cdist(X, centres, "sqeuclidean")
        shares = squares ** (-1 / 0.3) / (squares ** (-1 / 0.3)).sum(axis=1, keepdims=True)
        assert_allclose(found, shares if fuzzifier else squares)
        weights = shares**1.3 if fuzzifier else np.eye(3)[squares.argmin(axis=1)]
        assert_allclose(
            centres, weights.T @ np.nan_to_num(X) / (weights.T @ np.isfinite(X)), atol=0.01
        )


@pytest.mark.parametrize("k", [2, 5])
def test_no_swap_of_a_medoid_lowers_the_loss(k, simd_levels):
    square = gt.cdist(X := table(k, 43, 3), X, dtype=np.float32)
    for _ in simd_levels():
        labels = k_medoids(square, k, 0)
        medoids = [
            min(np.flatnonzero(labels == n), key=lambda row: square[row, labels == n].sum())
            for n in range(k)
        ]
        swaps = [
            [*medoids[:at], other, *medoids[at + 1 :]] for at in range(k) for other in range(43)
        ]
        assert (
            square[medoids].min(axis=0).sum()
            <= min(square[own].min(axis=0).sum() for own in swaps) + 1e-4
        )


def test_the_genes_that_change_are_clustered_jointly(replicated, tmp_path):
    result = gt.find_clusters(replicated, 2, method="fuzzy")
    is_clustered = (result.labels >= 0).to_numpy()
    assert is_clustered[:60].mean() > 0.95 > 0.05 > is_clustered[60:].mean()
    assert_allclose(result.memberships[is_clustered].sum(axis=1), 1)
    assert (result.memberships[is_clustered].idxmax(axis=1) == result.labels[is_clustered]).all()
    result.save(tmp_path)
    gt.write_report(gt.load(tmp_path), tmp_path / "again.html")
    assert (
        gt.find_clusters(replicated[0], 2, genes=["g1", "g200", "g7", "x"]).labels >= 0
    ).sum() == 3


def test_enrichment_is_the_hypergeometric_test(named_files):
    genes = [f"G{n:03}" for n in range(1, 61)]
    found = gt.enrich(
        genes[::3][:12] + genes[1:3], "go.obo", "sgd.gaf", background=[*genes, "unknown"]
    )
    assert found["pvalue"].to_dict() == pytest.approx(
        {"GO:0": 1}
        | {f"GO:{n}": hypergeom.sf(count - 1, 60, 20, 14) for n, count in [(1, 12), (2, 1), (3, 1)]}
    )


def test_alike_sets_name_one_representative():
    sets = {
        "exact": range(20),
        "wider": range(26),
        "other": range(100, 120),
        "idle": range(150, 190),
    }
    labels = pd.Series(np.where(np.isin(np.arange(200), [*range(20), *range(100, 120)]), 0, 1))
    found = gt.enrich(labels, sets).query("cluster == 0")
    assert found["representative"].to_dict() == {
        "exact": "exact",
        "other": "other",
        "wider": "exact",
        "idle": "idle",
    }


@pytest.mark.parametrize(
    "command", [["cluster", "-k", 3], ["changes"], ["rhythms", "--period", 140]]
)
def test_a_command_shows_terms_and_can_be_run_again(command, named_files, run, tmp_path):
    run(*command, "alpha.tsv", "--ontology", "go.obo", "--annotations", "sgd.gaf", "-o", "first")
    assert "What the genes do" in (tmp_path / "first/report.html").read_text(encoding="utf-8")
    run("rerun", "first/run.json", "-o", "second")
    for path in (tmp_path / "first").glob("*.tsv"):
        assert path.read_bytes() == (tmp_path / "second" / path.name).read_bytes()
    (tmp_path / "alpha.tsv").write_text((tmp_path / "alpha.tsv").read_text() + "\n")
    assert "alpha.tsv has changed" in run("rerun", "first", status=1).stderr
    assert "alpha.tsv has changed" in run("rerun", "first", "-o", "third").stderr


def test_a_fusion_is_run_again_with_every_option(run, files, tmp_path):
    run(
        "fuse",
        *files,
        "--top",
        "5%",
        "--period",
        "exp1=150",
        "--period",
        140,
        "--no-flip",
        "--dependent",
        "",
        "-o",
        tmp_path / "a",
    )
    run("rerun", tmp_path / "a", "-o", tmp_path / "b")
    first, second = (
        json.loads((tmp_path / own / "run.json").read_text())["arguments"] for own in "ab"
    )
    assert first | {"out": ""} == second | {"out": ""}


def test_real_data_meets_its_targets(data):
    assert [str(found) for found in measures.cluster_real() if not found.is_met] == []


@pytest.mark.parametrize("metric", ["euclidean", "dtw"])
def test_the_level_of_a_gene_makes_no_cluster(metric):
    course, truth = measures.planted(rng := np.random.default_rng(0), 2, 200, noise=0.2)
    levels = gt.TimeCourse(course.values + rng.uniform(4, 14, (200, 1)), course.times, scale="log")
    assert adjusted_rand_score(truth, gt.cluster(levels, 2, metric)) > 0.9


def test_genes_without_reads_are_no_background(replicated):
    course = replicated[0]
    counts = course.measurements * (np.arange(len(course.genes)) < 250)[:, None]
    result = gt.find_clusters(gt.TimeCourse(counts, course.samples["time"], course.genes), 2)
    assert set(gt.annotate(result, {"some": course.genes[::2]}).enrichment["background"]) == {250}
