from dataclasses import replace

import numpy as np
import pytest

import genetempo as gt
import nulls
from measures import fusion as measures


@pytest.mark.parametrize("null", [nulls.noise, nulls.memory, nulls.counts])
@pytest.mark.parametrize(("shape", "count"), [((6, 3), 3), ((12, 1), 4), ((24, 1), 2)])
def test_selection_holds_under_the_nulls(null, shape, count):
    found = nulls.behaviour(measures.selection_of, null, nulls.clock(*shape), count, runs=3)
    assert 0.03 < found["small"] < 0.065
    assert found["quiet"] > 0.6
    assert found["false"] < 0.1


def test_genes_shuffled_in_time_are_nothing_to_fuse(small):
    shuffled = [
        nulls.shuffled(course, np.random.default_rng(n)) for n, course in enumerate(small.courses)
    ]
    with pytest.raises(gt.NothingToFuseError):
        gt.fuse(shuffled, flip=[])
    assert gt.align(*shuffled[:2]).pvalue > 0.05 > 0.01 > gt.align(*small.courses[:2]).pvalue


def test_the_default_rule_is_the_false_discovery_rate(small):
    fusion = gt.fuse(small.courses)
    assert fusion.selection["selected"].equals(fusion.selection["qvalue"] < 0.05)
    assert list(fusion.genes.index) == fusion.ranked
    assert fusion.genes["score"].is_monotonic_decreasing


@pytest.mark.parametrize("dependent", [None, [["0", "again"]]])
def test_the_same_samples_count_once(dependent):
    rng = np.random.default_rng(0)
    courses = dict(enumerate(nulls.noise(rng, 2000, nulls.clock(12, 1), 3)))
    courses["again"] = replace(
        courses[0], values=courses[0].values + rng.normal(0, 0.3, (2000, 12))
    )
    fusion = gt.fuse(courses, top=5, dependent=dependent, flip=[])
    assert [n.numbers["experiments"] for n in fusion.notes if n.code == "dependent"] == [
        ["0", "again"]
    ]
    assert (fusion.selection["pvalue"] < 0.05).mean() < 0.065
    assert (
        gt.fuse(courses, top=5, dependent=[], flip=[], keep_all=True).selection["pvalue"] < 0.05
    ).mean() > 0.1


@pytest.mark.parametrize(
    "warp", [lambda t: t, lambda t: 20 + t, lambda t: 0.7 * t, lambda t: t * (0.8 + t / 600)]
)
def test_a_known_warp_is_recovered_on_the_references_clock(warp):
    rng, times = np.random.default_rng(0), np.arange(0.0, 150, 10)
    centres, signs = rng.uniform(0, 170, (400, 1)), rng.choice([-2, 2], (400, 1))

    def watch(moments, clock):
        values = signs * np.exp(-(((moments - centres) / 25) ** 2))
        return gt.TimeCourse(values + rng.normal(0, 0.2, values.shape), clock)

    whole = np.arange(0.0, 180, 10)
    fusion = gt.fuse(
        {"a": watch(warp(times), times), "b": watch(whole, whole + 500)}, reference="b", flip=[]
    )
    np.testing.assert_allclose(fusion.time_maps["b"], whole + 500)
    np.testing.assert_allclose(fusion.time_maps["a"], warp(times) + 500, atol=6)


def test_profiles_come_in_log2_with_their_errors():
    simulation = gt.simulate.stress_response(6, 1000, 200)
    fusion = gt.fuse(simulation.courses)
    genes = [gene for gene in fusion.ranked if gene in simulation.regulated]
    ratios = fusion.genes.loc[genes, "amplitude"] / np.ptp(
        simulation.truth.select(genes).values, axis=1
    )
    assert ratios.median() == pytest.approx(1, abs=0.15)
    assert 0.05 < np.median(fusion.standard_error.values) < 0.15
    assert fusion.genes.loc[genes, "support"].median() == 6
    assert 0.88 < measures.covered_peaks(simulation) <= 1


def test_a_fusion_folds_into_one_cycle(small):
    fusion = gt.fuse(small.courses, periods="auto")
    period, folded = fusion.experiments["period"][fusion.reference], fusion.fold()
    assert folded.times[0] == 0 < folded.times[-1] < period
    peaks = folded.times[folded.select(fusion.ranked).values.argmax(axis=1)]
    assert np.cos(2 * np.pi * (peaks - fusion.genes["peak_time"]) / period).mean() > 0.95


@pytest.mark.parametrize(("times", "count"), [(4, 2), (6, 2), (6, 3), (9, 2), (16, 3)])
def test_measurements_of_the_same_samples_count_once(times, count):
    course = gt.simulate.cell_cycle(1, 2000, n_times=(times, times), missing=0).courses[0]
    noise = np.random.default_rng(0).normal(0, 0.4 * course.values.std(), (count, 2000, times))
    copies = [gt.TimeCourse(course.values + own, course.times) for own in noise]
    with pytest.raises(ValueError, match="independent"):
        gt.fuse(copies)


def test_a_little_shared_noise_is_discounted():
    simulation = gt.simulate.cell_cycle(1, 6000, n_times=(9, 9), missing=0)
    (course,) = simulation.courses
    size = 1.7 * np.median(course.values.std(axis=1))
    noise = np.random.default_rng(0).normal(0, size, (3, 6000, 9))
    copies = [gt.TimeCourse(course.values + own, course.times, course.genes) for own in noise]
    careful, trusting = gt.fuse(copies), gt.fuse(copies, dependent=[])
    assert "partly_dependent" in {note.code for note in careful.notes}
    false = [1 - np.isin(own.ranked, simulation.regulated).mean() for own in (careful, trusting)]
    assert false[0] < 0.12 < 0.3 < false[1]


@pytest.mark.parametrize("times", [6, 12])
def test_a_lost_array_or_a_small_third_experiment_hides_no_shared_noise(times):
    course = gt.simulate.cell_cycle(1, 2000, n_times=(times, times), missing=0).courses[0]
    noise = np.random.default_rng(0).normal(0, 0.3 * course.values.std(), (3, 2000, times))
    a, b, c = (gt.TimeCourse(course.values + own, course.times) for own in noise)
    for courses in ([a, b.take_samples(np.arange(times) != 2)], [a, b, c.take(range(60))]):
        with pytest.raises(ValueError, match="independent"):
            gt.fuse(courses, min_experiments=2)


def test_discounting_shared_noise_spares_genes_that_an_experiment_lacks():
    simulation = gt.simulate.cell_cycle(1, 3000, 900, n_times=(12, 12), missing=0)
    (course,) = simulation.courses
    size = 2 * np.quantile(course.values.std(axis=1), 0.3)
    noise = np.random.default_rng(0).normal(0, size, (3, 3000, 12))
    a, b, c = (gt.TimeCourse(course.values + own, course.times, course.genes) for own in noise)
    parts = [a, b.take(range(2000)), c.take(range(1000, 3000))]
    careful, trusting = (gt.fuse(parts, min_experiments=2, dependent=d) for d in (None, []))
    assert "partly_dependent" in {note.code for note in careful.notes}
    found = [np.isin(simulation.regulated, own.ranked).mean() for own in (careful, trusting)]
    assert found[0] > 0.7 * found[1]


def test_copies_of_a_small_panel_count_once():
    rng = np.random.default_rng(0)
    samples = rng.normal(size=(60, 6))
    copies = [gt.TimeCourse(samples + rng.normal(0, 0.3, (60, 6)), range(6)) for _ in range(3)]
    with pytest.raises(ValueError, match="independent"):
        gt.fuse(copies)


@pytest.mark.parametrize(
    ("kind", "genes"), [("noisy genes", 2000), ("every second time", 2000), ("all", 8), ("all", 20)]
)
@pytest.mark.parametrize("times", [6, 12])
def test_other_ways_to_share_samples_are_asked_about(kind, genes, times):
    courses, _ = measures.sharing(np.random.default_rng(0), kind, genes, times, 2)
    with pytest.raises(gt.NothingToFuseError, match="independent"):
        gt.fuse(courses, flip=[])


@pytest.mark.parametrize("kind", ["baseline", "ratios to a baseline", "normalised baseline"])
def test_a_baseline_that_several_experiments_list_is_no_agreement(kind):
    courses, is_real = measures.sharing(np.random.default_rng(0), kind, 3000, 6, 3)
    if kind == "normalised baseline":
        courses = [
            replace(c, values=c.values + 8 + at, scale="log") for at, c in enumerate(courses)
        ]
    fusion = gt.fuse(courses, flip=[])
    selected = fusion.selection["selected"][list(courses[0].genes)]
    assert selected[is_real].mean() > 0.7
    assert selected[~is_real].sum() < 0.1 * selected.sum()
    assert [n.numbers["times"] for n in fusion.notes if n.code == "repeated_samples"] == [[0]] * 2
    assert all(len(own) == 6 for own in fusion.time_maps.values())


def test_real_replicates_are_not_taken_for_copies(data):
    mice = gt.read_experiments(data / "circadian/yang2016.tsv.gz", replicates="separate")
    assert "dependent" not in {note.code for note in gt.fuse(list(mice.values())[:3]).notes}
    clock = [
        "Arntl",
        "Per1",
        "Per2",
        "Per3",
        "Cry1",
        "Cry2",
        "Nr1d1",
        "Dbp",
        "Npas2",
        "Tef",
        "Rorc",
    ]
    assert len(gt.fuse([course.select(clock) for course in mice.values()]).ranked) == len(clock)


def test_a_dye_swap_of_few_times_counts_once(data):
    pair = [gt.read(path) for path in sorted(data.glob("cell_cycle/pramila*/pramila*.gz"))]
    pair = [course.take_samples(np.arange(25) % 3 == 0) for course in pair]
    with pytest.raises(gt.NothingToFuseError, match="count once"):
        gt.fuse(pair, flip=["pramila_inverted"])


@pytest.mark.parametrize("scale", ["log_ratio", "linear"])
def test_ratios_to_baselines_of_their_own_keep_them(scale, data):
    path = data / "stress/leong2014/counts.tsv.gz"
    cultures = list(gt.read_experiments(path, unit="min", replicates="separate").values())[:2]
    ratios = [own.values - own.values[:, :1] for own in (c.logged() for c in cultures)]
    values = np.exp2(ratios) if scale == "linear" else ratios
    fusion = gt.fuse([gt.TimeCourse(own, cultures[0].times, scale=scale) for own in values])
    assert "repeated_samples" not in {note.code for note in fusion.notes}


def test_stresses_that_start_at_one_time_share_no_baseline(data):
    stresses = [gt.read(data / f"stress/gasch2000/{name}.tsv.gz") for name in ("h2o2", "menadione")]
    assert "repeated_samples" not in {note.code for note in gt.fuse(stresses, top=100).notes}
