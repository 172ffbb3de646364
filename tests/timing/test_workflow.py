import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import genetempo as gt
from genetempo.timing.ordering import order_conditions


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
    assert forward["lag"] == -backward["lag"] == pytest.approx(20, rel=0.2)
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


def test_the_interval_and_pvalue_equal_resampling(delayed):
    noise = gt.simulate.delayed_response(1, 41, 41)
    result = gt.compare_timing(noise)
    pair, lags, rng = (
        result.pairs.iloc[0],
        result.genes["early", "late"]["lag"],
        np.random.default_rng(0),
    )
    medians = np.median(rng.choice(lags, (20_000, len(lags))), axis=1)
    assert np.quantile(medians, [0.025, 0.975]) == pytest.approx(
        [pair["lag_low"], pair["lag_high"]], abs=0.2
    )
    swapped = np.abs(rng.choice([-1, 1], (20_000, len(lags))).sum(axis=1))
    assert np.mean(swapped >= abs(np.sign(lags).sum())) == pytest.approx(pair["pvalue"], abs=0.01)


def test_grids_units_gaps_and_scales_may_differ(delayed):
    late = gt.simulate.delayed_response(20, n_genes=400, times=[0, 15, 30, 45, 60, 90, 150])[1]
    values = np.where(np.random.default_rng(0).random(late.shape) < 0.05, np.nan, late.values)
    intensities = gt.TimeCourse(500 * 2**values, late.times / 60, name="late", unit="h")
    result = gt.compare_timing([delayed[0], intensities])
    assert (result.order, result.unit) == ([["early"], ["late"]], "min")
    assert result.pairs["lag"][0] == pytest.approx(20, rel=0.2)
    assert result.notes[:3] == [
        "late: took log2 of linear values",
        "late: made log ratios by subtracting time 0",
        "early and late: compared from 0 to 120 only",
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
            only_pair([heat, replace(heat, times=factor * heat.times, name="slow")])["earlier"]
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
    assert result.pairs["lag"][0] == pytest.approx(0, abs=1e-6)
    assert "whole and cut: compared as ratios to time 30, the first that all cover" in result.notes
