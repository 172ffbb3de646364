import hashlib
import json

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import genetempo as gt


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_files_hold_what_the_library_gives(run, files, tmp_path):
    out = tmp_path / "new" / "out"
    run("fuse", *files, "--out", out, "--top", "5%", "--seed", 3, "--unit", "min")
    expected = gt.fuse([gt.read(path) for path in files], top=30, rng=3)
    fused = gt.read(out / "fused.tsv")
    assert fused.genes == expected.course.genes
    assert_allclose(fused.values, expected.course.values)
    assert_allclose(fused.times, expected.course.times)
    selection = pd.read_csv(out / "selection.tsv", sep="\t", index_col=0)
    assert selection["selected"].tolist() == expected.selection["selected"].tolist()
    record = json.loads((out / "run.json").read_text())
    assert (record["seed"], record["version"]) == (3, gt.__version__)
    assert record["inputs"][0]["sha256"] == hashlib.sha256(files[0].read_bytes()).hexdigest()


def test_the_demo(run, tmp_path):
    assert "9 experiments" in run("demo", "--out", tmp_path).output
    assert "Fused profiles" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_an_inverted_file_names_the_remedy(run, files, tmp_path):
    (-gt.read(files[2]).to_frame()).to_csv(files[2])
    out = tmp_path / "out"
    assert "--flip exp3" in run("fuse", *files, "--out", out, status=1).stderr
    assert not out.exists()
    assert "exp3: negated" in run("fuse", *files, "--out", out, "--flip", "exp3").output
    assert "kept as given" in run("fuse", *files, "--out", out, "--no-flip").output


def test_a_failure_leaves_earlier_results_intact(run, files, tmp_path, monkeypatch):
    out = tmp_path / "out"
    run("fuse", *files, "--out", out)
    before = contents(out)
    assert "at least two" in run("fuse", files[0], "--out", out, status=1).stderr
    assert "given twice" in run("fuse", files[0], files[0], "--out", out, status=1).stderr
    assert (
        "no gene selected" in run("fuse", *files, "--out", out, "--alpha", 1e-12, status=1).stderr
    )
    inputs = [out / "fused.tsv", out / "spread.tsv"]
    assert (
        "overwrite an input"
        in run(
            "fuse", *inputs, "--scale", "log_ratio", "--out", out, "--top", 5, "--no-flip", status=1
        ).stderr
    )

    def disk_full(*_, **__):
        raise OSError("No space left on device")

    monkeypatch.setattr("pathlib.Path.write_text", disk_full)
    assert "No space" in run("fuse", *files[:2], "--out", out, status=1).stderr
    assert contents(out) == before


def test_files_of_one_name_are_told_apart_by_folder(run, files, tmp_path):
    paths = []
    for folder, path in zip(["wt", "mut"], files, strict=False):
        (tmp_path / folder).mkdir()
        paths.append(path.rename(tmp_path / folder / "data.tsv"))
    (tmp_path / "genes.txt").write_text("Gene\nG001\n\ng002\n")
    run("fuse", *paths, "--genes", tmp_path / "genes.txt", "--out", tmp_path)
    assert set(pd.read_csv(tmp_path / "experiments.tsv", sep="\t")["experiment"]) == {
        "wt_data",
        "mut_data",
    }
    assert gt.read(tmp_path / "fused.tsv").genes == ("G001", "G002")


@pytest.mark.parametrize("name", ["=SUM(A1)", "@x", "</script><b>$\\frac$"])
def test_names_stay_text(name, run, small, files, tmp_path):
    gene = small.regulated[0]
    for path in files:
        path.write_text(path.read_text().replace(gene, name))
    files[0] = files[0].rename(tmp_path / "+<i>$_$.tsv")
    (tmp_path / "genes.txt").write_text(name)
    out = tmp_path / "out"
    run("fuse", *files, "--genes", tmp_path / "genes.txt", "--out", out)
    for table in out.glob("*.tsv"):
        cells = table.read_text().replace("\n", "\t").split("\t")
        assert not any(cell.startswith(("=", "@", "+")) for cell in cells)
    assert gt.read(out / "fused.tsv").genes == (name,)
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "<b>" not in page
    assert "<i>" not in page
