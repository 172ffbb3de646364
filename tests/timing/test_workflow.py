import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import genetempo as gt
import real
from genetempo.timing.ordering import order_conditions
from measures import timing as measures


@pytest.fixture(scope="module")
def delayed():
    return gt.simulate.delayed_response(20, n_genes=400)


@pytest.fixture(scope="module")
def gasch(data):
    names = ["heat", "sorbitol", "diamide", "dtt"]
    return {name: gt.read(data / f"stress/gasch2000/{name}.tsv.gz") for name in names}


def only_pair(courses, **options):
    return gt.compare_timing(courses, **options).pairs.iloc[0]


def test_a_lag_is_found_in_either_order(delayed):
    result = gt.compare_timing(delayed)
    forward, backward = result.pairs.iloc[0], only_pair(delayed[::-1])
    assert forward["earlier"] == backward["earlier"] == "early"
    assert -backward["lag"] == pytest.approx(forward["lag"], rel=0.01)
    assert forward["lag"] == pytest.approx(20, rel=0.05)
    assert forward["lag_low"] < forward["lag"] < forward["lag_high"]
    assert forward["contrast"] > 1 > -1 > backward["contrast"]
    genes = result.genes["early", "late"]
    assert set(genes["direction"]) == {"induced", "repressed"}
    assert genes["supports"].sum() == forward["supporting"] > 280
    assert repr(pickle.loads(pickle.dumps(result))) == "Timing(early < late)"


def test_false_verdicts_are_rare():
    pairs = [
        only_pair(gt.simulate.delayed_response(0, n_genes=300, rng=seed)) for seed in range(40)
    ]
    assert sum(pair["earlier"] is not None for pair in pairs) <= 2


@pytest.mark.parametrize("cultures", [1, 3])
def test_intervals_cover_under_the_null(cultures):
    pairs, genes = measures.runs(40, cultures=cultures, times=12 + cultures)
    assert set(pairs["basis"]) == {"arrays" if cultures == 1 else "replicates"}
    assert min(measures.covers(pairs, "lag", 0), measures.covers(pairs, "pace", 1)) >= 0.85
    assert np.mean([(table["pvalue"] < 0.05).mean() for table in genes]) < 0.11


@pytest.mark.parametrize(
    ("design", "verdicts"), [({"lag": 20}, ["a", None]), ({"pace": 1.5}, ["a", "a"])]
)
def test_earlier_is_told_from_faster(design, verdicts):
    pair = only_pair(measures.conditions(np.random.default_rng(1), **design))
    assert [pair["earlier"], pair["faster"]] == verdicts
    assert pair["pace"] == pytest.approx(design.get("pace", 1), rel=0.1)


@pytest.mark.parametrize("column", [0, 4])
def test_one_wild_cell_changes_nothing(delayed, column):
    values = delayed[0].values.copy()
    values[3, column] = -999
    clean, found = only_pair(delayed), only_pair([replace(delayed[0], values=values), delayed[1]])
    assert found["earlier"] == "early"
    assert found[["lag", "contrast"]].tolist() == pytest.approx(
        clean[["lag", "contrast"]].tolist(), rel=0.05
    )


def test_a_set_that_leads_is_found_and_a_small_one_is_reported():
    early, same = gt.simulate.delayed_response(0, n_genes=400)
    late = gt.simulate.delayed_response(8, n_genes=400)[1]
    mixed = replace(same, values=np.r_[late.values[:50], same.values[50:]])
    sets = {"moved": range(50), "rest": range(50, 300), "tiny": [1, 2]}
    table = gt.compare_timing([early, mixed], sets=sets).sets["early", "late"]
    assert table["lag"][["moved", "rest"]].tolist() == pytest.approx([8, 0], abs=1.5)
    assert table.loc["moved", "qvalue"] < 0.05
    assert table.loc["tiny", "genes"] == 2
    assert np.isnan(table.loc["tiny", "lag"])


def test_a_pair_with_too_few_genes_does_not_end_the_run(delayed, tmp_path):
    result = gt.compare_timing(
        [*delayed, replace(delayed[0], values=delayed[0].values / 20, name="flat")]
    )
    assert result.pairs["earlier"].tolist() == ["early", None, None]
    assert result.pairs["lag"].isna().tolist() == [False, True, True]
    assert [note.code for note in result.notes].count("too_few_genes") == 2
    gt.write_report(result, tmp_path / "report.html")


def test_the_command_takes_replicates_as_files(run, tmp_path):
    arguments = []
    for name, courses in measures.conditions(np.random.default_rng(0), lag=20).items():
        paths = [tmp_path / f"{name}{n}.csv" for n in range(3)]
        for course, path in zip(courses, paths, strict=True):
            course.to_frame().to_csv(path)
        arguments += ["--condition", f"{name}={','.join(map(str, paths))}"]
    assert (
        "earlier under a"
        in run("timing", *arguments, "--feature-states", 3, "-o", tmp_path / "out").output
    )
    result = gt.load(tmp_path / "out")
    assert (result.pairs["basis"][0], len(result.features["a", "b"])) == ("replicates", 3)


def test_real_data_meets_its_targets(data):
    assert [str(found) for found in measures.timing_real() if not found.is_met] == []
    assert only_pair(real.leong())["response"] == "pulse"


def test_grids_units_gaps_and_scales_may_differ(delayed):
    late = gt.simulate.delayed_response(20, n_genes=400, times=[0, 15, 30, 45, 60, 90, 150])[1]
    values = np.where(np.random.default_rng(0).random(late.shape) < 0.05, np.nan, late.values)
    intensities = gt.TimeCourse(500 * 2**values, late.times / 60, name="late", unit="h")
    result = gt.compare_timing([delayed[0], intensities])
    assert (result.order, result.unit) == ([["early"], ["late"]], "min")
    assert result.pairs["lag"][0] == pytest.approx(20, rel=0.2)
    assert result.notes[:2] == [
        "late: took log2 of linear values",
        "late: made log ratios by subtracting time 0",
    ]


def test_stresses_come_before_dtt(gasch):
    result = gt.compare_timing(gasch, joint=True)
    assert result.pairs.query("b == 'dtt'")["earlier"].tolist() == ["heat", "sorbitol", "diamide"]
    assert result.order[-1] == ["dtt"]
    assert result.joint.idxmax()["dtt"] == "F4"


def test_an_amplified_copy_ties_and_a_slowed_one_is_later(gasch):
    heat = gasch["heat"]
    assert (
        only_pair([heat, replace(heat, values=2.5 * heat.values, name="loud")])["earlier"] is None
    )
    for factor in (1.25, 2):
        assert (
            only_pair([heat, replace(heat, times=factor * heat.times, name="slow")])["faster"]
            == "heat"
        )


def test_replicates_tie(data):
    courses = gt.read_experiments(data / "stress/leong2014/counts.tsv.gz", replicates="separate")
    for strain in ("wt", "mut"):
        assert (
            len(
                gt.compare_timing(
                    [c for name, c in courses.items() if name.startswith(strain)]
                ).order
            )
            == 1
        )


@pytest.mark.parametrize(("shift", "lag", "earlier"), [(12, 12, "a"), (50, -10, "b"), (1, 1, None)])
def test_cycles_get_a_circular_lag(shift, lag, earlier):
    rng = np.random.default_rng(0)
    peaks = rng.uniform(0, 60, (80, 1))

    def course(times, delay):
        return gt.TimeCourse(
            np.cos((times - peaks - delay) * np.pi / 30) + rng.normal(0, 0.2, (80, len(times))),
            times,
        )

    pair = only_pair(
        {"a": course(np.arange(0, 100, 5), 0), "b": course(np.arange(3, 140, 7), shift)}, period=60
    )
    assert (pair["earlier"], pair["lag"]) == (earlier, pytest.approx(lag, abs=0.5))


def test_the_ordering_shows_ties_and_contradictions():
    def order(*rows):
        return order_conditions([*"abcd"], pd.DataFrame(rows, columns=["a", "b", "earlier", "lag"]))

    last = [(name, "d", name, 30) for name in "abc"]
    tiers, _, wrong = order(("a", "b", None, 1), ("a", "c", "c", -9), ("b", "c", "c", -9), *last)
    assert (tiers, wrong) == ([["c"], ["a", "b"], ["d"]], [])
    tiers, _, _ = order(("a", "b", None, 5), ("a", "c", "a", 10), ("b", "c", None, 5), *last)
    assert tiers == [["a", "b", "c"], ["d"]]
    tiers, _, wrong = order(("a", "b", "a", 5), ("a", "c", "c", -5), ("b", "c", "b", 5), *last)
    assert (tiers, len(wrong)) == ([["a", "b", "c"], ["d"]], 3)


def test_bad_input_is_named(delayed):
    early, late = delayed
    with pytest.raises(ValueError, match="do not overlap: early covers 0 to 120, late covers 200"):
        gt.compare_timing([early, replace(late, times=late.times + 200)])
    with pytest.raises(ValueError, match="too few responding genes: 2 of 3"):
        gt.compare_timing(delayed, genes=["0", "1", "399"])
    with pytest.raises(ValueError, match="too few responding genes: none of the given ones"):
        gt.compare_timing(delayed, genes=["x"])


def test_a_later_start_is_not_a_lag(delayed):
    levels = delayed[0].to_frame() + 8
    result = gt.compare_timing({"whole": levels, "cut": levels.iloc[:, 3:]})
    assert result.pairs["lag"][0] == pytest.approx(0, abs=0.5)
    assert "whole and cut: compared as ratios to time 30, the first that all cover" in result.notes


def test_a_missing_time_is_no_difference(replicated):
    whole = replicated[0]
    pair = only_pair({"a": whole, "b": whole.take_samples(whole.samples["time"] != 30)})
    assert [pair["earlier"], pair["faster"]] == [None, None]


@pytest.mark.parametrize(("period", "shift", "pace"), [(20, 0, 20 / 24), (24, 8, np.nan)])
def test_a_single_cycle_gives_its_own_pace_or_none(period, shift, pace):
    rng, times = np.random.default_rng(0), np.arange(0, 24, 2)
    phases = rng.random((300, 1))
    a, b = (
        np.cos(2 * np.pi * (own - phases)) + rng.normal(0, 0.1, (300, 12))
        for own in (times / 24, (times - shift) / period)
    )
    pair = only_pair(
        [gt.TimeCourse(a, times), gt.TimeCourse(b, times + 48 * bool(shift))], period=24
    )
    assert pair["pace"] == pytest.approx(pace, rel=0.03, nan_ok=True)


def test_a_table_of_only_rhythmic_genes_shows_no_false_lags():
    rng, times = np.random.default_rng(0), np.arange(0, 24, 3)
    waves = 3 * np.cos(2 * np.pi * (times - rng.uniform(0, 24, (1000, 1))) / 24)
    cultures = [gt.TimeCourse(rng.normal(waves, 0.2), times, scale="log_ratio") for _ in range(6)]
    timing = gt.compare_timing({"a": cultures[:3], "b": cultures[3:]}, period=24)
    assert (timing.genes["a", "b"]["pvalue"] < 0.05).mean() < 0.1
