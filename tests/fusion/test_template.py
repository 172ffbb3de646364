import pickle
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import genetempo as gt
import real
from held_out import leave_one_out, top_genes


def window(course, part):
    return replace(
        course, values=course.values[:, part], times=course.times[part] - course.times[part][0]
    )


@pytest.mark.parametrize("simulate", [gt.simulate.cell_cycle, gt.simulate.stress_response])
@pytest.mark.parametrize(("count", "noise"), [(2, 0.25), (6, 0.5), (9, 0.1)])
def test_nearer_the_truth_than_the_chain(simulate, count, noise):
    simulation = simulate(count, 1500, noise=noise, rng=count)
    errors = [
        simulation.error(gt.fuse(simulation.courses, method=m).course)
        for m in ("template", "chain")
    ]
    assert errors[0] < max(errors[1], 0.1)


def test_predicts_a_held_out_experiment_better_than_the_chain(data):
    default, chain, plain = leave_one_out(top_genes(real.gasch()))
    assert default > max(chain + 0.01, plain)


def test_the_axis_is_regular_unless_the_sampling_is_far_from_it(small):
    assert np.ptp(np.diff(gt.fuse(small.courses).course.times)) < 1e-6
    hours = np.array([0, 1, 2, 4, 8, 24, 48, 168])
    bumps = 3 * np.exp(-((np.arange(8) - np.linspace(0, 7, 40)[:, None]) ** 2))
    noise = np.random.default_rng(0).normal(0, 0.1, (3, 40, 8))
    fused = gt.fuse([gt.TimeCourse(bumps + own, hours) for own in noise], top=1.0).course
    assert_allclose(fused.times[::2], hours)
    assert np.abs(fused.values[:, ::2].argmax(axis=1) - bumps.argmax(axis=1)).mean() < 0.2


@pytest.mark.parametrize(
    "shape", [lambda t: np.sin(t / 9), lambda t: np.exp(-(((t - 130) / 14) ** 2))]
)
def test_a_shape_that_one_gene_has_is_kept(shape):
    simulation = gt.simulate.cell_cycle(6, 1000, 200, missing=0)
    courses = []
    for course in simulation.courses:
        clock = simulation.clocks[course.name]
        extra = [2 * shape(clock) + course.values[0] / 2, clock]
        courses.append(
            replace(
                course, values=np.r_[course.values, extra], genes=[*course.genes, "odd", "clock"]
            )
        )
    fusion = gt.fuse(courses, genes=[*simulation.regulated, "odd"])
    clock = simulation.clocks[fusion.reference]
    moments = np.polyval(np.polyfit(15 * np.arange(len(clock)), clock, 1), fusion.course.times)
    best = max(
        np.corrcoef(fusion.course.profile("odd"), shape(moments + lead))[0, 1]
        for lead in range(-40, 41, 2)
    )
    assert best > 0.9


def test_experiments_that_cover_different_phases_make_a_longer_course():
    simulation = gt.simulate.stress_response(4, 1000, 150, n_times=(13, 13))
    parts = [slice(0, 8), slice(4, 13)] * 2
    courses = [window(course, part) for course, part in zip(simulation.courses, parts, strict=True)]
    fusion, chained = (gt.fuse(courses, flip=[], method=method) for method in ("template", "chain"))
    assert np.ptp(fusion.course.times) > np.ptp(courses[1].times)
    assert np.isnan(fusion.aligned["exp2"].values[:, 0]).all()
    assert simulation.error(fusion.course) < 0.75 * simulation.error(chained.course)


@pytest.mark.parametrize("method", ["template", "chain"])
def test_any_gene_can_be_carried_and_partly_measured_ones_kept(small, method):
    gene = gt.fuse(small.courses).ranked[0]
    lacking = [course.select(sorted(set(course.genes) - {gene})) for course in small.courses[:2]]
    courses = [*lacking, *small.courses[2:]]
    strict = pickle.loads(pickle.dumps(gt.fuse(courses, method=method)))
    assert gene in strict.dropped.index
    assert_allclose(strict.carry(strict.course.genes).values, strict.course.values, atol=1e-12)
    assert len(strict.carry().genes) == 600
    lenient = gt.fuse(courses, method=method, min_experiments=2)
    assert np.isnan(lenient.selection.loc[gene, "p_exp1"])
    assert np.isfinite(lenient.course.values + lenient.spread.values).all()
    whole = gt.fuse(small.courses, method=method).course.profile(gene)
    for profile in (lenient.course.profile(gene), strict.carry([gene]).values[0]):
        assert gt.dtw(profile, whole, normalize=True) < 0.15


def test_identical_and_tiny_experiments_fuse():
    course = gt.TimeCourse([[0, 1, -3], [2, 0, 1]], [0, 1, 2])
    fusion = gt.fuse([course, course], top=1.0)
    assert_allclose(
        np.diff(fusion.course.values[:, ::2]), np.diff(course.standardized().values), atol=0.05
    )
    assert gt.fuse([course, course], top=1).course.shape == (1, 5)


def pulses(*windows, seed=0):
    """Courses of one process, each over its own hours."""
    rng = np.random.default_rng(seed)
    peaks, heights = rng.uniform([-5, 1], [55, 3], (600, 1, 2)).T.mT
    courses = []
    for name, (start, end) in zip("abc", windows, strict=False):
        times = np.arange(start, end + 1, 2)
        values = heights * np.exp(-(((times - peaks) / 6) ** 2) / 2)
        courses.append(gt.TimeCourse(rng.normal(values, 0.15), times, name=name, scale="log"))
    return courses


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("windows", [[(0, 30), (10, 40), (20, 50)], [(0, 50), (0, 24), (26, 50)]])
def test_courses_over_parts_of_a_process_keep_their_places(windows, seed):
    for placed in gt.fuse(pulses(*windows, seed=seed)).time_maps.values():
        assert_allclose(placed, placed.index, atol=2)


def test_a_profile_ends_where_its_gene_was_last_measured():
    whole, *early = pulses((0, 50), (0, 24), (0, 24))
    fusion = gt.fuse([whole.take(np.arange(300)), *early], min_experiments=2, reference="a")
    lacking = [gene for gene in fusion.ranked if gene not in whole.genes[:300]]
    for course in (fusion.course, fusion.log2, fusion.standard_error, fusion.carry(lacking)):
        values = course.select(lacking).values
        assert np.isnan(values[:, course.times > 27]).all()
        assert np.isfinite(values[:, course.times < 23]).all()
    assert fusion.genes.loc[lacking, "peak_time"].max() < 27


def test_a_course_that_runs_on_past_the_reference(data):
    _, kim, hendriks, _ = real.worm()
    placed = gt.fuse([kim, hendriks], reference=kim.name).time_maps[hendriks.name]
    assert_allclose(placed, placed.index, atol=3)


def test_a_cycle_that_starts_earlier_is_placed_where_the_others_are(data):
    fusion = gt.fuse(real.liver()[:5])
    assert fusion.time_maps["menet2012"].min() >= fusion.course.times[0]


def test_a_response_many_times_slower_is_stretched_over_the_others(data):
    placed = gt.fuse(real.gasch(), reference="heat").time_maps["dtt"]
    assert placed.iloc[0] < 5
    assert 10 < placed.iloc[-1] < 40


def test_errors_do_not_vanish_where_one_experiment_is_alone():
    fusion = gt.fuse(pulses((0, 50), (0, 24)), reference="a")
    errors, times = np.median(fusion.standard_error.values, axis=0), fusion.course.times
    assert errors[times > 30].mean() > errors[times < 20].mean()


def test_a_late_and_faster_course_is_placed_at_its_pace(data):
    placed = gt.fuse(real.worm()[:3], reference="kim2013_20C").time_maps["hendriks2014_25C"]
    assert_allclose(placed, 1.45 * placed.index, atol=3)
