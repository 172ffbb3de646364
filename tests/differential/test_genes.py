from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import genetempo as gt
import nulls
from measures import genes as measures


@pytest.mark.parametrize("null", [nulls.noise, nulls.counts])
@pytest.mark.parametrize("shape", [(6, 1), (6, 3), (24, 1)])
@pytest.mark.parametrize("name", measures.TESTS)
def test_pvalues_hold_under_the_nulls(name, shape, null):
    test, courses = measures.TESTS[name]
    found = nulls.behaviour(test, null, nulls.clock(*shape), courses, runs=5, genes=1500)
    assert 0.03 < found["small"] < 0.065
    assert found["quiet"] >= 0.6
    assert found["false"] < 0.09


def test_outliers_in_shuffled_genes_select_nothing():
    rng, times, found = np.random.default_rng(0), nulls.clock(6, 2), []
    for _ in range(20):
        values = rng.normal(0, 0.2, (2000, 12)) + 3 * (rng.random((2000, 12)) < 0.03)
        found.append((gt.changes(gt.TimeCourse(values, times))["qvalue"] < 0.05).any())
    assert sum(found) <= 3


def test_with_few_genes_the_test_is_an_anova():
    values = np.random.default_rng(0).normal(size=(4, 12))
    table = gt.changes(gt.TimeCourse(values, np.arange(12) // 3)).sort_index()
    np.testing.assert_allclose(
        table["pvalue"], stats.f_oneway(*np.split(values, 4, axis=1), axis=1).pvalue
    )


def test_the_order_of_genes_changes_nothing(replicated):
    turned = replicated[0].take(range(299, -1, -1))
    pd.testing.assert_frame_equal(gt.changes(turned), gt.changes(replicated[0]))


def test_changes_finds_the_responding_genes_and_their_size(replicated):
    table = gt.changes(replicated[0])
    responding = table.index.str[1:].astype(int) < 60
    assert (table["qvalue"][responding] < 0.05).mean() > 0.9
    assert (table["qvalue"][~responding] < 0.05).mean() < 0.05
    assert 2 < table["amplitude"][responding].median() < 3.2


def test_a_level_is_no_difference_and_a_response_in_one_condition_is_one():
    rng, grids = np.random.default_rng(0), [np.linspace(0, 60, 10), np.linspace(2, 90, 17)]
    values = [rng.normal(0, 0.2, (300, len(times))) + np.tanh(times / 30) for times in grids]
    values[0][0] += 5
    values[1][1] -= 3 * np.tanh(grids[1] / 30)
    table = gt.differences(*map(gt.TimeCourse, values, grids, strict=True))
    assert list(table.index[table["qvalue"] < 0.05]) == ["1"]
    assert table["peak_time"].iloc[0] > 45


def test_untestable_genes_are_counted_and_left_out_of_the_fdr(replicated):
    values = replicated[0].measurements.copy()
    values[0], values[1, 2:] = 0, np.nan
    values[1, :2] = 50, 80
    table = gt.changes(replicated[0].with_measurements(values))
    assert set(table.index[-2:]) == {"g0", "g1"}
    assert table.tail(2).isna().all(axis=None)
    assert (
        sum(note.numbers["count"] for note in table.attrs["notes"] if note.code == "left_out") == 2
    )
    np.testing.assert_allclose(
        table["qvalue"][:-2], stats.false_discovery_control(table["pvalue"][:-2])
    )


@pytest.mark.parametrize("test", [gt.changes, lambda course: gt.rhythms(course, 24)])
def test_too_few_samples_is_an_error_that_says_how_many(test):
    with pytest.raises(ValueError, match="needs at least 4 samples"):
        test(gt.TimeCourse(np.random.default_rng(0).normal(size=(50, 3)), [0, 8, 16]))


def cycling(rng, peaks, amplitudes=1, drift=0):
    times = np.sort(rng.uniform(0, 72, 30)).round(1).repeat(2)
    values = amplitudes * np.cos(2 * np.pi * (times - peaks[:, None]) / 24) + drift * times / 72
    values += rng.normal(0, 0.25, values.shape)
    return gt.TimeCourse(
        np.where(rng.random(values.shape) < 0.05, np.nan, values), times, scale="log"
    )


def test_rhythms_are_found_with_gaps_uneven_times_and_drift():
    rng = np.random.default_rng(0)
    peaks = rng.uniform(0, 24, 600)
    course = cycling(rng, peaks, drift=rng.normal(0, 6, (600, 1)))
    assert gt.estimate_period(course) == pytest.approx(24, rel=0.04)
    table = gt.rhythms(course, 24).loc[list(course.genes)]
    assert table["amplitude"].mean() == pytest.approx(1, abs=0.03)
    low, high = table["peak_time_low"], table["peak_time_high"]
    assert 0.92 < ((peaks - low) % 24 <= high - low).mean() < 0.98


def test_two_conditions_tell_lost_gained_and_shifted_apart():
    rng, kinds = (
        np.random.default_rng(1),
        np.repeat(["lost", "gained", "shifted", "weaker", "kept", "arrhythmic"], 50),
    )
    peaks, column = rng.uniform(0, 24, 300), kinds[:, None]
    a = cycling(rng, peaks, ~np.isin(column, ["gained", "arrhythmic"]))
    b = cycling(
        rng,
        peaks + 5 * (kinds == "shifted"),
        ~np.isin(column, ["lost", "arrhythmic"]) - 0.5 * (column == "weaker"),
    )
    table = gt.rhythms([a, b], 24).loc[list(a.genes)]
    assert (table["change"] == kinds).mean() > 0.93
    assert table["shift"][kinds == "shifted"].mean() == pytest.approx(5, abs=0.2)


def test_a_course_without_a_cycle_has_no_period():
    rng = np.random.default_rng(0)
    for course in [
        *gt.simulate.stress_response(2, 1000).courses,
        *nulls.memory(rng, 1000, nulls.clock(24, 1)),
    ]:
        with pytest.raises(ValueError, match="shows no cycle"):
            gt.rhythms(course)


def test_a_period_in_another_unit_is_refused(small):
    with pytest.raises(ValueError, match="unit of the times"):
        gt.rhythms(replace(small.courses[0], times=small.courses[0].times / 60), 140)


@pytest.mark.parametrize("measure", [measures.rhythms, measures.periods])
def test_real_data_meets_its_targets(measure, data):
    assert [str(found) for found in measure() if not found.is_met] == []


@pytest.mark.parametrize(
    ("command", "table"), [(["changes"], "changes"), (["rhythms", "--period", 140], "rhythms")]
)
@pytest.mark.parametrize("count", [1, 2])
def test_the_commands_write_a_result_that_loads(run, files, tmp_path, command, table, count):
    files[1].write_text((-gt.read(files[1]).to_frame()).to_csv(sep="\t"))
    run(*command, *files[:count], "--out", tmp_path / "out")
    result = gt.load(tmp_path / "out")
    name = "differences" if (table, count) == ("changes", 2) else table
    written = pd.read_csv(tmp_path / "out" / f"{name}.tsv", sep="\t", index_col=0)
    assert list(written.index[written["selected"]]) == result.selected != []
    assert (tmp_path / "out" / "heat_map.svg").read_text().startswith("<?xml")


def test_a_time_that_one_condition_lacks_costs_little(replicated):
    wild, mutant = replicated
    table = gt.differences(wild, mutant.take_samples(mutant.samples["time"] != 90))
    assert (table["qvalue"] < 0.05).sum() > 0.9 * (
        gt.differences(wild, mutant)["qvalue"] < 0.05
    ).sum()


def test_a_constant_fold_in_low_counts_is_no_difference():
    rng, times = np.random.default_rng(0), nulls.clock(6, 3)
    means = rng.uniform(3, 20, (2000, 1)) * np.where(
        np.arange(2000)[:, None] < 400, 2 ** (times / 4), 20
    )
    folds = np.where(np.arange(2000) < 400, rng.choice([8, 0.25], 2000), 1)[:, None]
    table = gt.differences(
        *(gt.TimeCourse(rng.poisson(own), times) for own in (means, means * folds))
    )
    assert (table["qvalue"] < 0.05).sum() <= 4


def test_the_amplitude_is_not_extrapolated_into_gaps():
    values = np.random.default_rng(0).normal(size=(100, 18))
    values[0, 7:] = np.nan
    assert gt.changes(gt.TimeCourse(values, range(18))).loc["0", "amplitude"] < 5


def test_a_cascade_of_switches_has_no_period():
    rng, times = np.random.default_rng(0), np.arange(0, 48, 2)
    values = np.tanh((times - rng.uniform(0, 46, (2000, 1))) / 4) + rng.normal(0, 0.1, (2000, 24))
    with pytest.raises(ValueError, match="shows no cycle"):
        gt.estimate_period(gt.TimeCourse(values, times))
