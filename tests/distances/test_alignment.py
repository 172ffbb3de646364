import numpy as np
import pytest
from numpy.testing import assert_allclose

import genetempo as gt

PEAKS = np.linspace(10, 110, 30)[:, None]


def pulses(times, delay=0):
    return np.exp(-(((times - delay - PEAKS) / 12) ** 2))


@pytest.fixture
def pair():
    minutes, hours = np.arange(0, 121, 5.0), np.arange(0, 31) / 12
    genes = [f"g{number}" for number in range(30)]
    early = gt.TimeCourse(pulses(minutes), minutes, genes, "early", "min")
    late = gt.TimeCourse(pulses(60 * hours, 20), hours, genes, "late", "hours")
    return early, late.take(range(29, 2, -1))


def test_courses_are_joined_by_id_and_answered_in_time(pair):
    alignment = gt.align(*pair)
    assert (alignment.unit, len(alignment.genes)) == ("min", 27)
    assert alignment.lag == pytest.approx(20)
    assert gt.align(*pair[::-1]).lag == pytest.approx(-1 / 3)
    assert alignment.distance == gt.dtw(*pair) == pytest.approx(alignment.costs.sum())
    assert list(alignment.to_frame()) == ["time_a", "time_b", "lag", "cost"]
    assert "lag 20 min" in repr(alignment)


def test_warp_carries_any_gene_onto_the_other_clock(pair):
    early, late = pair
    alignment = gt.align(early, late, open_begin=True, open_end=True)
    carried = alignment.warp()
    assert_allclose(carried.values, early.select(carried.genes).values, atol=1e-9)
    assert_allclose(
        alignment.warp(gt.TimeCourse(late.times, late.times, unit="h")).values[0] * 60,
        early.times + 20,
    )
    unshared = alignment.warp(onto="b").profile("g0")
    assert np.isnan(unshared[[0, 3, -1]]).all()
    assert_allclose(unshared[4:29], early.profile("g0"))
    with pytest.raises(ValueError, match="other one's times"):
        alignment.warp(early)


def test_a_list_of_courses_is_never_compared_by_position(pair):
    with pytest.raises(ValueError, match="common_genes"):
        gt.pdist(pair, "dtw")
    assert gt.pdist(gt.common_genes(pair), "dtw") == gt.dtw(*pair)


def test_dtw_averages_a_frames_replicates_as_its_course_does():
    import pandas as pd

    labels = [f"{time}h_r{number}" for time in (0, 1, 2) for number in (1, 2)]
    counts = np.random.default_rng(0).poisson(200, (2, 80, 6)) * [1, 3, 1, 2, 1, 4]
    frames = [pd.DataFrame(own, [f"g{row}" for row in range(80)], labels) for own in counts]
    assert gt.dtw(*frames) == gt.dtw(*map(gt.TimeCourse.from_frame, frames))


def test_dtw_converts_arrays_that_the_core_cannot_read():
    a, b = np.arange(6.0), np.array([0.0, 2, 2, 5])
    unaligned = np.frombuffer(b"\0" + a.tobytes(), offset=1)
    for own in (a.astype(int), a.astype(">f8"), a.repeat(2)[::2], a[::-1].copy()[::-1], unaligned):
        assert gt.dtw(own, b) == gt.dtw(a, b)
