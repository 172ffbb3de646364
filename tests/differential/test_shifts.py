from functools import partial

import numpy as np
import pytest
from click.testing import CliRunner

import genetempo as gt
from genetempo.cli import main

TIMES = np.repeat(np.arange(6) * 10.0, 3)
DEPTHS = np.repeat([1, 1.5, 2, 0.7, 1, 2.5], 3)


def test_few_genes_of_unequal_depth_are_refused():
    rng = np.random.default_rng(0)
    course = gt.TimeCourse(rng.poisson(rng.uniform(100, 1000, (200, 1)) * DEPTHS), TIMES)
    assert gt.changes(course.take(range(40)))["qvalue"].min() > 0.05
    with pytest.raises(ValueError, match="sequencing depth"):
        gt.changes(gt.TimeCourse(course.measurements[:40], TIMES))
    with pytest.raises(ValueError, match="too few genes to tell sequencing depth"):
        gt.changes(gt.TimeCourse(course.measurements[:4], TIMES))


@pytest.mark.parametrize(("genes", "size"), [(2000, 1), (2000, 0.4), (100, 1)])
@pytest.mark.parametrize("test", [gt.changes, partial(gt.rhythms, period=30)])
def test_arrays_that_are_not_normalised_are_asked_about(test, genes, size):
    rng = np.random.default_rng(0)
    logs = rng.uniform(6, 12, (genes, 1)) + rng.normal(0, 0.2, (genes, 18))
    course = gt.TimeCourse(logs + size * np.log2(DEPTHS), TIMES)
    with pytest.raises(ValueError, match="normalize=True"):
        test(course)
    assert (test(course, normalize=True)["qvalue"] < 0.05).mean() < 0.02
    assert (test(course, normalize=False)["qvalue"] < 0.05).mean() > 0.2


def test_a_response_in_many_genes_is_no_shift():
    rng = np.random.default_rng(0)
    logs = rng.uniform(6, 12, (2000, 1)) + rng.normal(0, 0.2, (2000, 18))
    logs[:1100] += np.log2(DEPTHS)
    assert (gt.changes(gt.TimeCourse(logs, TIMES))["qvalue"] < 0.05).sum() >= 1100


def test_the_command_names_its_flags(tmp_path):
    rng = np.random.default_rng(0)
    logs = rng.uniform(6, 12, (100, 1)) + rng.normal(0, 0.1, (100, 12)) + np.linspace(0, 2, 12)
    gt.TimeCourse(logs, range(12)).to_frame().to_csv(path := tmp_path / "arrays.csv")
    arguments = ["changes", str(path), "--out", str(tmp_path / "out")]
    assert "--no-normalize keeps it" in CliRunner().invoke(main, arguments).output
    assert CliRunner().invoke(main, [*arguments, "--no-normalize"]).exit_code == 0
    assert CliRunner().invoke(main, ["rerun", str(tmp_path / "out")]).exit_code == 0


def test_ratios_that_are_not_normalised_are_asked_about():
    ratios = np.random.default_rng(0).normal(0, 0.25, (300, 18)) + np.log2(DEPTHS)
    with pytest.raises(ValueError, match="normalize=True"):
        gt.changes(gt.TimeCourse(ratios, TIMES, scale="log_ratio"))
