"""Changes, differences, rhythms and periods."""

import numpy as np
from sklearn.metrics import roc_auc_score

import genetempo as gt
import nulls
import real
from measures import Measure, group, holds
from r_peers import Voom

TESTS = {
    "changes": (gt.changes, 1),
    "differences": (gt.differences, 2),
    "rhythms": (lambda course: gt.rhythms(course, 24), 1),
}


def area(scores, positives, negatives=None):
    scores = scores if negatives is None else scores[scores.index.isin(positives + negatives)]
    return roc_auc_score(scores.index.isin(positives), scores.fillna(scores.min()))


@group
def gene_nulls():
    for name, (test, courses) in TESTS.items():
        for null in (
            nulls.noise,
            nulls.counts,
            nulls.shuffler(real.course("circadian/hughes2009")),
        ):
            behaviours = [
                nulls.behaviour(test, null, nulls.clock(*shape), courses) for shape in nulls.SHAPES
            ]
            yield from holds(f"{name}, {null.__name__}", behaviours)
    rng, sources = (
        np.random.default_rng(0),
        [*real.yeast()[1:], *real.liver()[3:], real.worm()[0], real.leong()["wt"]],
    )
    tables = [[gt.changes(nulls.shuffled(course, rng)) for _ in range(10)] for course in sources]
    small = [np.mean([(t["pvalue"].dropna() < 0.05).mean() for t in own]) for own in tables]
    yield Measure("changes, 11 shuffled courses: p < 0.05", small, 0.03, 0.06)
    quiet = np.mean([[not (t["qvalue"] < 0.05).any() for t in own] for own in tables])
    yield Measure("changes, 11 shuffled courses: runs that select nothing", quiet, 0.9)


@group
def permutation_nulls():
    rng = np.random.default_rng(0)
    for statistic in ("t", "paired", "f", "rank_sum", "correlation"):
        labels = np.arange(24) % {"f": 3, "correlation": 12}.get(statistic, 2)
        runs = [
            gt.permutation_test(
                null(rng, 500, np.arange(24))[0].logged(), labels, statistic, n_resamples=999
            )
            for null in (nulls.noise, nulls.counts) * 100
        ]
        yield Measure(
            f"{statistic}: p < 0.05", np.mean([run.pvalue < 0.05 for run in runs]), 0.03, 0.06
        )
        yield Measure(
            f"{statistic}: any adjusted p < 0.05",
            np.mean([run.adjusted.min() < 0.05 for run in runs]),
            most=0.07,
        )


@group
def leong_changes():
    wild, mutant = real.leong().values()
    yield Measure(
        "rank of atf21 among the differences",
        gt.differences(wild, mutant).index.get_loc("SPBC2F12.09c") + 1,
        most=10,
    )
    theirs = Voom(wild).qvalues()
    found = gt.changes(wild)["qvalue"][theirs.index[theirs < 0.05]] < 0.05
    yield Measure(f"share found of limma-voom's {len(found)} changing genes", found.mean(), 0.9)


@group
def rhythms():
    lists = real.genes("circadian/known/positives"), real.genes("circadian/known/negatives")
    hughes, _, _, *sparse, _ = real.liver()
    for course, target in [
        (hughes.take_samples(range(0, 48, 2)), 0.89),
        *((c, 0.87) for c in sparse),
    ]:
        table = gt.rhythms(course, 24)
        yield Measure(
            f"{course.name}: ROC area of score for Mei's lists",
            area(table["score"], *lists),
            target,
        )
        yield Measure(f"{course.name}: the same of the p-value", area(-table["pvalue"], *lists))
    rng, covered = np.random.default_rng(0), []
    for shape in nulls.SHAPES:
        times, peaks = nulls.clock(*shape), rng.uniform(0, 24, (2000, 1))
        (course,) = nulls.noise(rng, 2000, times, signal=np.cos(2 * np.pi * (times - peaks) / 24))
        table = gt.rhythms(course, 24).loc[list(course.genes)]
        covered.append(
            (
                (peaks[:, 0] - table["peak_time_low"]) % 24
                <= table["peak_time_high"] - table["peak_time_low"]
            ).mean()
        )
    yield Measure("peak intervals that cover, by design", covered, 0.92, 0.98)
    weger = real.experiments("circadian/weger2021_subset")
    table = gt.rhythms([weger["bmal1wt"], weger["bmal1ko"]], 24)
    rhythmic = table[table["qvalue_a"] < 0.05]
    yield Measure(
        "Weger: share of rhythms not found without Bmal1",
        (rhythmic["qvalue_b"] >= 0.05).mean(),
        0.5,
    )
    yield Measure(
        "Weger: share called lost by the test of the difference",
        (rhythmic["change"] == "lost").mean(),
    )


def period(course):
    try:
        return gt.estimate_period(course)
    except ValueError:
        return np.nan


@group
def periods():
    known = {
        "yeast": (real.yeast(), [62, 62, 61, 116, 90, 390]),
        "liver": (real.liver()[:3], 24),
        "Plasmodium": (real.plasmodium(), [39, 36, 45, 54]),
    }
    for name, (courses, truth) in known.items():
        yield Measure(
            f"{name}: period over the published one",
            np.divide([*map(period, courses)], truth),
            0.9,
            1.1,
        )
    yield Measure("worm, Hendriks: period in hours", period(real.worm()[2]), 7, 9)
    acyclic = [*real.gasch(), *real.leong().values(), *gt.simulate.stress_response(10).courses]
    yield Measure(
        "periods found in 18 stress responses", np.isfinite([*map(period, acyclic)]).sum(), most=0
    )
    rng = np.random.default_rng(0)
    noises = [
        null(rng, 1500, nulls.clock(*shape))[0]
        for null in (nulls.noise, nulls.memory, nulls.counts)
        for shape in nulls.SHAPES * 3
    ]
    yield Measure(
        "share of null courses given a period",
        np.isfinite([*map(period, noises)]).mean(),
        most=0.07,
    )
