from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose

import genetempo as gt
from genetempo.cli import main


@pytest.fixture
def counts():
    return np.random.default_rng(0).poisson(200, (300, 6)).astype(float)


def test_levels_with_negative_values_are_not_ratios():
    early, late = gt.simulate.delayed_response(20, n_genes=600)
    levels = np.random.default_rng(0).normal(3, 3, (600, 1))
    log_cpm = gt.TimeCourse(late.values + levels, late.times, late.genes, unit=late.unit)
    less_background = gt.TimeCourse(2 ** (late.values + levels + 3) - 2, late.times)
    assert (log_cpm.scale, less_background.scale) == ("log", "linear")
    assert np.isfinite(less_background.logged().values).all()
    assert gt.compare_timing([early, log_cpm]).pairs["lag"][0] == pytest.approx(20, rel=0.2)


def test_real_log_ratios_stay_so(data):
    paths = [*data.glob("cell_cycle/*/*.tsv.gz"), *data.glob("stress/gasch2000/*.tsv.gz")]
    for course in (gt.read(path) for path in paths if "annotation" not in path.name):
        induced = course.to_frame().dropna().mean(axis=1).nlargest(500).index
        assert course.scale == replace(course.select(induced), scale="auto").scale == "log_ratio"


def test_one_zero_or_some_fractions_change_no_scale(counts):
    ratios = 2 ** np.random.default_rng(0).normal(0, 0.5, counts.shape)
    ratios[0, 0], counts[1, 0], counts[::3] = 0, 0, counts[::3] + 0.37
    assert [gt.TimeCourse(v, range(6)).scale for v in (ratios, counts)] == ["linear", "counts"]


def test_missing_counts_are_not_low_depth(counts):
    counts[:, 3], counts[::2, 1], counts[1::2, 2] = np.nan, np.nan, np.nan
    filled = gt.impute(gt.TimeCourse(counts, range(6))).logged().values
    assert_allclose(np.median(filled, axis=0), np.log2(208), atol=0.03)


def test_a_few_genes_keep_their_response(counts):
    counts[:60, 3:] *= 8
    course = gt.TimeCourse(counts * [1, 2, 1, 3, 1, 1], range(6))
    assert_allclose(course.take(range(60)).logged().values, course.logged().values[:60])
    assert_allclose(gt.TimeCourse([[8, 24, 56]], range(3)).logged().values, [[4, 5, 6]])


SCALES = {
    "log_ratio": "cell_cycle/*/*.gz stress/gasch2000/[dhms]* formats/*.soft",
    "log": "circadian/[hzc]*.gz worm*/*.gz influenza/*",
    "linear": "circadian/menet* plasmodium/*.gz",
    "counts": "stress/leong*/* circadian/[qwy]* neural*/barry*",
}


@pytest.mark.parametrize("scale", SCALES)
def test_real_files_and_their_subsets_have_their_scale(scale, data):
    rng = np.random.default_rng(0)
    for path in (path for pattern in SCALES[scale].split() for path in data.glob(pattern)):
        for course in gt.read_experiments(path).values():
            values = course.measurements
            rows = [rng.choice(len(values), size) for size in (30, 100, 100, 1000)]
            parts = [values, values[:, :3], values[:200], *(values[own] for own in rows)]
            found = {gt.TimeCourse(part, range(part.shape[1])).scale for part in parts}
            assert found | {course.scale} == {scale}, path.name


def test_one_odd_cell_leaves_counts_as_they_are():
    counts = np.random.default_rng(0).poisson(3, (30, 6)).astype(float)
    for odd in (10.5, 0.1, -999):
        counts[4, 2] = odd
        assert gt.TimeCourse(counts, range(6)).scale == "counts"


def test_small_linear_values_are_not_logs():
    rng = np.random.default_rng(0)
    values = rng.lognormal(-1, 1, (500, 1)) * rng.lognormal(0, 0.3, (500, 6))
    assert gt.TimeCourse(values.round(1), range(6)).scale == "linear"


def test_a_table_of_the_weakly_expressed_genes_is_still_linear(data):
    values = gt.read(data / "plasmodium/smith2020_3D7.tsv.gz").values
    assert gt.TimeCourse(values[values.max(axis=1) < 40], range(values.shape[1])).scale == "linear"


def scale_of(values):
    return gt.TimeCourse(values, range(values.shape[1])).scale


@pytest.mark.parametrize("name", ["circadian/menet2012", "plasmodium/smith2020_FVO"])
def test_small_values_get_their_scale_or_a_question(name, data):
    values = np.hstack(
        [c.measurements for c in gt.read_experiments(data / f"{name}.tsv.gz").values()]
    )
    rng = np.random.default_rng(0)
    low = [values[values.max(axis=1) < most] for most in (10, 20)]
    for truth, tables in {"linear": low, "log": [np.log1p(values), np.log2(values + 1)]}.items():
        found = [scale_of(rng.permutation(t)[:n]) for t in tables for n in [100, 300] * 5]
        assert set(found) <= {truth, "unknown"}
    assert found.count("unknown") < len(found) / 4


def test_a_file_whose_scale_is_in_doubt_reads_and_is_analysed_once_it_is_stated(tmp_path):
    rng = np.random.default_rng(0)
    values = rng.exponential(1, (8, 1)) * rng.lognormal(0, 0.5, (8, 12))
    gt.TimeCourse(values, range(12), list("abcdefgh"), scale="linear").to_frame().to_csv(
        path := tmp_path / "qpcr.csv"
    )
    course = gt.read(path)
    assert (course.scale, gt.dtw(course, course)) == ("unknown", 0)
    assert_allclose(course.values, values)
    course.save(tmp_path / "saved")
    for own in (course.take(range(4)), course.to_frame(), gt.load(tmp_path / "saved")):
        with pytest.raises(ValueError, match='could be logs or not; say which with scale="log"'):
            gt.changes(own)
        assert len(gt.changes(own, scale="linear")) >= 4


@pytest.mark.parametrize("genes", [1, 4, 200])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_tables_of_qpcr_are_linear(genes, sign):
    rng = np.random.default_rng(0)
    folds = 2 ** (sign * rng.uniform(1, 4, (genes, 1)) * np.array([0, 0.3, 0.8, 1, 0.6, 0.2]))
    assert scale_of(folds) == ("linear" if genes > 1 else "unknown")
    assert scale_of(folds / 500) == ("linear" if genes > 4 else "unknown")


def test_made_up_numbers_raise_no_question():
    rng = np.random.default_rng(0)
    tables = [rng.random((genes, 6)) * top for genes in (12, 50, 200) for top in (1, 10) * 20]
    assert sum(scale_of(table) == "unknown" for table in tables) <= 6


def test_counts_per_10_000_are_not_logged_twice(data):
    values = gt.read(data / "circadian/yang2016.tsv.gz").measurements
    assert scale_of(np.log1p(1e4 * values / values.sum(axis=0))) != "linear"


def test_a_command_takes_the_scale_of_one_experiment(tmp_path):
    early, late = (course.take(range(8)) for course in gt.simulate.delayed_response(20))
    early.to_frame().to_csv(tmp_path / "a.csv")
    np.exp2(late.to_frame() / 2 + 1).to_csv(tmp_path / "b.csv")
    arguments = ["changes", *(str(tmp_path / name) for name in ("a.csv", "b.csv", "out"))]
    arguments.insert(-1, "--out")
    assert "--scale-of b=linear" in CliRunner().invoke(main, arguments).output
    assert CliRunner().invoke(main, [*arguments, "--scale-of", "b=linear"]).exit_code == 0
    timing = ["timing", *(f"--condition={n}={tmp_path / n}.csv" for n in "ab"), "--out=unused"]
    assert "--scale-of b=linear" in CliRunner().invoke(main, timing).output
    assert "named 'c'" in CliRunner().invoke(main, [*timing, "--scale-of=c=log"]).output
    assert [own.scale for own in gt.load(tmp_path / "out").courses] == ["log_ratio", "linear"]


@pytest.mark.parametrize("genes", [3, 6, 12, 50])
def test_a_few_steady_genes_on_a_linear_scale_are_not_taken_for_logs(genes, data):
    values = gt.read(data / "circadian/menet2012.tsv.gz").measurements
    values = values[(values.max(axis=1) < 20) & (values.min(axis=1) > 2)]
    rng = np.random.default_rng(0)
    assert "log" not in {scale_of(rng.choice(values, genes, replace=False)) for _ in range(100)}


def test_genes_brought_to_one_mean_or_peak_are_asked_about():
    values = np.random.default_rng(0).lognormal(0, 0.2, (100, 12))
    for size in (values.mean(axis=1), values.max(axis=1)):
        assert scale_of(10 * values / size[:, None]) == "unknown"


def test_weak_intensities_are_not_taken_for_logs(data):
    logs = gt.read_experiments(data / "circadian/cho2012_wt_reverbko.tsv.gz")["wt"].measurements
    values = 1e6 * np.exp2(logs) / np.exp2(logs).sum(axis=0)
    for most in (20, 40):
        assert scale_of(values[values.max(axis=1) < most]) != "log"
