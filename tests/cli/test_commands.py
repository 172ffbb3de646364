import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import genetempo as gt
from genetempo.cli import main


def tsv(folder, name):
    return pd.read_csv(folder / f"{name}.tsv", sep="\t", index_col=0)


@pytest.fixture
def samples(tumours, tmp_path):
    X, classes = tumours
    X.assign(label=classes).to_csv(tmp_path / "tumours.csv")
    return tmp_path / "tumours.csv"


@pytest.mark.parametrize("command", sorted(main.commands.keys() - {"inspect", "rerun"}))
def test_help_has_an_example_and_the_shared_options(run, command):
    text = run(command, "--help").output
    assert all(
        word in text for word in (f"    genetempo {command} ", "--out", "--seed", "--threads")
    )


@pytest.mark.parametrize("options", [[], ["--joint"], ["--period", 140]])
def test_timing(run, tmp_path, options):
    courses = gt.simulate.delayed_response(n_genes=300)
    for course in courses:
        course.to_frame().to_csv(tmp_path / f"{course.name}.csv")
    said = run(
        "timing", *sorted(tmp_path.glob("*.csv")), "--unit", "min", "--out", tmp_path, *options
    ).output
    assert "min earlier under early (95%" in said
    assert tsv(tmp_path, "pairs").loc["early", "earlier"] == "early"
    assert tsv(tmp_path, "order")["rank"].to_dict() == {"early": 1, "late": 2}


def test_timing_on_a_gene_ontology_term(run, data, go2012_files, tmp_path):
    files = [data / f"stress/gasch2000/{name}.tsv.gz" for name in ("dtt", "heat", "diamide")]
    go = [
        "--term",
        "response to stress",
        "--ontology",
        go2012_files[0],
        "--annotations",
        go2012_files[1],
    ]
    assert "Of the 3 pairs" in run("timing", *files, *go, "--out", tmp_path).output
    assert tsv(tmp_path, "pairs")["genes"].max() < 400


def test_distances_between_genes(run, files, tmp_path):
    run(
        "distances",
        files[0],
        "--metric",
        "dtw",
        "--option",
        "radius=1",
        "--top",
        40,
        "-k",
        2,
        "--out",
        tmp_path,
    )
    matrix, nearest = tsv(tmp_path, "distances"), tsv(tmp_path, "neighbors")
    course = gt.read(files[0]).select(matrix.index)
    assert_allclose(matrix, gt.cdist(course, course, "dtw", radius=1))
    assert_allclose(nearest["distance"], np.sort(matrix, axis=1)[:, 1:3].ravel())
    assert (
        "no option 'p'"
        in run("distances", files[0], "--option", "p=3", "--out", tmp_path, status=1).stderr
    )


def test_a_large_matrix_is_written_as_an_array(run, tmp_path):
    course = gt.simulate.cell_cycle(1, 2001, missing=0).courses[0]
    course.to_frame().to_csv(tmp_path / "large.csv")
    run("distances", tmp_path / "large.csv", "--out", tmp_path)
    assert_allclose(np.load(tmp_path / "distances.npy"), gt.pdist(course, "pearson"), atol=1e-6)
    assert "distances.tsv" not in json.loads((tmp_path / "run.json").read_text())["outputs"]


def test_evaluate_against_classes(run, samples, tumours, tmp_path):
    assert (
        "separates the classes best"
        in run("evaluate", samples, "--noise", "10%", "--out", tmp_path).output
    )
    expected = gt.rank_metrics(tumours[0], labels=tumours[1], noise=0.1)
    assert_allclose(tsv(tmp_path, "scores").loc[expected.index, expected.columns], expected)
    tumours[0].iloc[:, :20].assign(label=tumours[1]).to_csv(tmp_path / "half.csv")
    assert (
        "Friedman"
        in run("evaluate", samples, tmp_path / "half.csv", "--noise", 0, "--out", tmp_path).output
    )


def test_evaluate_against_the_gene_ontology(run, cell_cycle_files, go2012_files, tmp_path):
    go = ["--ontology", go2012_files[0], "--annotations", go2012_files[1]]
    assert (
        "holds no classes"
        in run("evaluate", cell_cycle_files[0], "--out", tmp_path, status=1).stderr
    )
    assert (
        "Of 17 metrics"
        in run(
            "evaluate", cell_cycle_files[0], *go, "--top", 200, "--noise", 0, "--out", tmp_path
        ).output
    )


@pytest.mark.parametrize("metrics", [[], ["--metric", "spearman", "--metric", "kendall"]])
def test_cluster_samples(run, samples, tmp_path, metrics):
    assert "known classes is 1.00" in run("cluster", samples, *metrics, "--out", tmp_path).output
    assert tsv(tmp_path, "clusters")["cluster"].value_counts().tolist() == [10, 10, 10]


def test_cluster_fused_genes(run, files, tmp_path):
    run(
        "fuse",
        *files,
        "--period",
        "auto",
        "--period",
        "exp1=130",
        "--fdr",
        0.01,
        "--all-genes",
        "--out",
        tmp_path,
    )
    assert tsv(tmp_path, "experiments").loc["exp1", "period"] == 130
    assert len(tsv(tmp_path, "all_genes")) == 600
    assert (
        "into 4 clusters"
        in run("cluster", tmp_path / "fused.tsv", "-k", 4, "--out", tmp_path / "next").output
    )


def test_another_commands_report_is_not_replaced(run, files, tmp_path):
    run("distances", files[0], "--top", 20, "--out", tmp_path / "out")
    report = (tmp_path / "out/report.html").read_bytes()
    refused = run("cluster", files[0], "--top", 20, "--out", tmp_path / "out", status=1)
    assert "another command" in refused.output
    assert (tmp_path / "out/report.html").read_bytes() == report


def test_neighbours_need_most_of_the_points(run, tmp_path):
    rows = ["gene,0,1,2,3,4,5", "a,-1,2,3,1,5,0", "b,-1,2,3,,,", "c,-1,2,4,1,4,0"]
    (tmp_path / "gaps.csv").write_text("\n".join(rows))
    found = run("distances", tmp_path / "gaps.csv", "--out", tmp_path / "out")
    assert "are a and c" in found.output


def test_samples_of_read_counts_are_logged(run, data, tmp_path):
    counts = data / "stress/leong2014/counts.tsv.gz"
    run("cluster", counts, "--rows", "samples", "--out", tmp_path)
    clusters = pd.read_csv(tmp_path / "clusters.tsv", sep="\t", index_col=0)["cluster"]
    assert (clusters.groupby(lambda name: name[:-3]).nunique() == 1).all()


def test_fusing_noise_says_so(run, tmp_path):
    paths = [tmp_path / "a.csv", tmp_path / "b.csv"]
    for path, values in zip(paths, np.random.default_rng(0).normal(size=(2, 900, 9)), strict=True):
        gt.TimeCourse(values, 10 * np.arange(9)).to_frame().to_csv(path)
    command = "fuse", *paths, "--no-flip", "-o", tmp_path / "o"
    assert "nothing to fuse" in run(*command, status=1).stderr
    assert "no better than" in run(*command, "--top", 10).output
