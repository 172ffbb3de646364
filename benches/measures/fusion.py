"""The selection, the merge and the peaks of a fusion."""

from dataclasses import replace
from itertools import combinations, product

import numpy as np

import genetempo as gt
import nulls
import real
from held_out import held_out_scores, leave_one_out, sample_of, top_genes
from measures import Measure, group, holds
from measures.genes import area


def selection_of(*courses):
    return gt.fuse(courses, top=5, flip=[], keep_all=True).selection


def is_stopped(courses):
    try:
        gt.fuse(courses, flip=[])
    except gt.NothingToFuseError:
        return True
    return False


@group
def fusion_nulls():
    for null in (
        nulls.noise,
        nulls.memory,
        nulls.counts,
        nulls.shuffler(real.course("circadian/hughes2009")),
    ):
        designs = zip(nulls.SHAPES, [2, 3, 4, 4, 2, 3, 3, 4, 2], strict=True)
        behaviours = [
            nulls.behaviour(selection_of, null, nulls.clock(*shape), count, runs=24)
            for shape, count in designs
        ]
        yield from holds(null.__name__, behaviours)
    rng = np.random.default_rng(0)
    stopped = [is_stopped([nulls.shuffled(c, rng) for c in real.yeast()]) for _ in range(20)]
    yield Measure("shuffled yeast: runs with nothing to fuse", np.mean(stopped), 0.9)
    for null in (nulls.noise, nulls.memory):
        pvalues = [
            gt.align(*null(rng, 500, nulls.clock(*shape), 2)).pvalue for shape in nulls.SHAPES * 20
        ]
        yield Measure(
            f"{null.__name__}: alignments with p < 0.05", np.mean(np.less(pvalues, 0.05)), most=0.07
        )


@group
def fusion_selection():
    known = real.genes("cell_cycle/known_periodic/B1")
    for periods, target in [(None, 0.95), ("auto", 0.965)]:
        fusion = gt.fuse(real.yeast(), periods=periods)
        yield Measure(
            f"yeast, periods={periods}, {len(fusion.ranked)} genes: ROC area for B1",
            area(fusion.selection["score"], known),
            target,
        )
    liver = gt.fuse(real.liver())
    scores, mei = (
        liver.selection["score"],
        [real.genes(f"circadian/known/{n}") for n in ("positives", "negatives")],
    )
    yield Measure(
        f"liver, {len(liver.ranked)} genes: ROC area for CGDB",
        area(scores, real.genes("circadian/known/cgdb_liver_validated")),
        0.815,
    )
    yield Measure("liver: ROC area for Mei's lists", area(scores, *mei), 0.916)
    yield Measure("liver: hour of Dbp's peak", liver.genes.loc["Dbp", "peak_time"] % 24, 9, 11)

    from scipy.stats import f_oneway

    wild = real.leong()["wt"]
    logs, labels = wild.logged(), wild.samples["replicate"]
    anova = f_oneway(*np.split(logs.measurements, 6, axis=1), axis=1).pvalue
    clear = np.array(wild.genes)[(anova < 0.01) & (np.ptp(logs.values, axis=1) > 1)]
    fusion = gt.fuse({label: wild.take_samples(labels == label) for label in labels.unique()})
    yield Measure(
        f"Leong: share selected of {len(clear)} clear genes",
        np.isin(clear, fusion.ranked).mean(),
        0.9,
    )


@group
def fusion_held_out():
    for panel in (real.yeast, real.liver, real.plasmodium, real.worm, real.gasch):
        courses = top_genes(panel())
        distinct = list({sample_of(course): course for course in courses}.values())
        few = [own for size in (2, 3) for own in combinations(distinct, size)]
        rest = ([c for c in distinct if c not in own] for own in few)
        subsets = np.mean(
            [held_out_scores(own, held, 2) for own, held in zip(few, rest, strict=True)], axis=0
        )
        for name, (default, chain, plain) in [
            ("all but one", leave_one_out(courses)),
            ("two or three", subsets),
        ]:
            yield Measure(
                f"{panel.__name__}, {name} ({default:.3f}): over the chain", default - chain, 0.01
            )
            yield Measure(f"{panel.__name__}, {name}: over the plain mean", default - plain, 0)


def covered_peaks(simulation):
    fusion = gt.fuse(simulation.courses, flip=[])
    clock, reference = simulation.clocks[fusion.reference], fusion.time_maps[fusion.reference]
    truth = replace(
        simulation.truth, times=np.polyval(np.polyfit(clock, reference, 1), simulation.truth.times)
    )
    truth = truth.take_samples(
        (truth.times >= fusion.course.times[0]) & (truth.times <= fusion.course.times[-1])
    )
    genes = fusion.genes[fusion.genes.index.isin(truth.genes)]
    peaks = truth.times[truth.select(genes.index).values.argmax(axis=1)]
    slack = np.diff(truth.times)[0]
    return (
        (genes["peak_time_low"] - slack <= peaks) & (peaks <= genes["peak_time_high"] + slack)
    ).mean()


@group
def fusion_peaks():
    for simulate in (gt.simulate.cell_cycle, gt.simulate.stress_response):
        for count, noise in [(2, 0.25), (4, 0.5), (6, 0.25), (9, 0.1)]:
            covered = [
                covered_peaks(simulate(count, 2000, 300, noise=noise, rng=seed))
                for seed in range(6)
            ]
            yield Measure(
                f"{simulate.__name__}, {count} experiments, noise {noise}: peaks covered",
                np.mean(covered),
                0.92,
                0.98,
            )


def share_not_in(regulated, courses):
    try:
        selected = set(gt.fuse(courses, flip=[]).ranked)
    except gt.NothingToFuseError:
        selected = set()
    return len(selected - set(regulated)) / max(len(selected), 1)


def false_share(times, count, seed, noise):
    """Among the selected genes, when one culture's samples are measured `count` times."""
    simulation = gt.simulate.cell_cycle(1, 3000, n_times=(times, times), missing=0, rng=seed)
    (course,) = simulation.courses
    own = np.median(course.values.std(axis=1))
    errors = np.random.default_rng(seed).normal(0, noise * own, (count, *course.values.shape))
    copies = [replace(course, values=course.values + error, name=None) for error in errors]
    return share_not_in(simulation.regulated, copies)


def sharing(rng, kind, genes, times, count):
    """Experiments that share noise in this way, and which of the genes respond."""
    clock, is_real = np.arange(times), np.arange(genes) < max(genes // 10, 2)
    angles = 2 * np.pi * clock / min(times, 12) + rng.uniform(0, 2 * np.pi, (genes, 1))
    signal = is_real[:, None] * rng.uniform(0.5, 2, (genes, 1)) * np.cos(angles)
    common, *own = rng.normal(0, 0.25, (count + 1, genes, times))
    if kind == "noisy genes":
        values = signal + own + 0.3 * rng.lognormal(0, 1.2, (genes, 1)) * common
    elif kind.endswith("baseline"):
        values = signal + np.where(clock == 0, common, own)
        values -= values[:, :, :1] * kind.startswith("ratios")
    else:
        values = signal + common + 0.4 * np.array(own)
    first, *rest = (gt.TimeCourse(part, clock, scale="log_ratio") for part in values)
    if kind == "every second time":
        rest = [course.take_samples(clock % 2 == 0) for course in rest]
    return [first, *rest], is_real


@group
def fusion_of_the_same_samples():
    shares = [
        np.mean(
            [false_share(*design, noise) for design in product((4, 6, 9, 16), (2, 3), range(16))]
        )
        for noise in (0.4, 0.9, 1.4, 2, 3)
    ]
    yield Measure("false share at FDR 0.05, by the measurements' own noise", shares, most=0.07)
    rng = np.random.default_rng(0)
    kinds = "noisy genes", "every second time", "baseline", "ratios to a baseline"
    for kind, genes in [*product(kinds, [2000]), ("all", 8), ("all", 20), ("all", 50)]:
        designs = product((6, 9, 16), (2, 3), range(8))
        made = (sharing(rng, kind, genes, times, count) for times, count, _ in designs)
        shares = [share_not_in(np.array(own[0].genes)[is_real], own) for own, is_real in made]
        yield Measure(f"{genes} genes, sharing {kind}: false share", np.mean(shares), most=0.07)
