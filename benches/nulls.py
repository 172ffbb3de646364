"""Data without signal, and how a test of single genes behaves on it."""

import itertools

import numpy as np

import genetempo as gt

SHAPES = list(itertools.product([6, 12, 24], [1, 2, 3]))


def clock(times, replicates):
    return np.arange(times).repeat(replicates) * 24 / min(times, 12)


def noise(rng, genes, times, courses=1, signal=0, memory=0):
    """Each gene has its own SD, the same in every course. `signal` is in SDs."""
    deviations, made = 0.3 * rng.lognormal(0, 0.4, (genes, 1)), []
    replicates = len(times) // len(set(times))
    for _ in range(courses):
        values = rng.normal(size=(genes, len(times)))
        for at in range(replicates, len(times)):
            values[:, at] = (
                memory * values[:, at - replicates] + (1 - memory**2) ** 0.5 * values[:, at]
            )
        made.append(gt.TimeCourse(deviations * values + signal, times, scale="log_ratio"))
    return made


def memory(rng, genes, times, courses=1, signal=0):
    return noise(rng, genes, times, courses, signal, memory=0.5)


def counts(rng, genes, times, courses=1, signal=0):
    levels = 10 ** rng.uniform(0, 4, (genes, 1)) * 2.0**signal
    sizes = 1 / (0.04 * rng.lognormal(0, 0.5, (genes, 1)))
    means = (levels * 2 ** rng.uniform(-1, 1, len(times)) for _ in range(courses))
    drawn = (rng.negative_binomial(sizes, sizes / (sizes + mean)) for mean in means)
    return [gt.TimeCourse(values, times, scale="counts") for values in drawn]


def shuffled(course, rng):
    """Each gene's samples in an order of their own."""
    logged = course.logged()
    return logged.with_measurements(rng.permuted(logged.measurements, axis=1))


def shuffler(source):
    """A null that deals each gene's real values out to the samples."""
    logged = source.logged()

    def real(rng, genes, times, courses=1, signal=0):
        rows = logged.measurements[rng.choice(len(logged.genes), genes, replace=False)]
        repeats = -(-courses * len(times) // rows.shape[1])
        pool = rng.permuted(np.tile(rows, repeats), axis=1)[:, : courses * len(times)]
        course = gt.TimeCourse(pool[:, : len(times)], times, scale=logged.scale)
        return [course.with_measurements(part + signal) for part in np.split(pool, courses, axis=1)]

    return real


def behaviour(test, null, times, courses=1, runs=20, genes=2000):
    """`test` takes the courses and gives a table with `pvalue` and `qvalue`, by gene number."""
    rng, small, quiet, false = np.random.default_rng(len(times)), [], [], []
    for _ in range(runs):
        table = test(*null(rng, genes, times, courses))
        small.append((table["pvalue"].dropna() < 0.05).mean())
        quiet.append(not (table["qvalue"] < 0.05).any())
        waves = np.cos(2 * np.pi * (times / 24 + rng.random((genes, 1))))
        signal = waves * (np.arange(genes) < genes // 10)[:, None]
        made = null(rng, genes, times, courses, signal * (test is not gt.differences))
        if test is gt.differences:
            logged = [course.logged() for course in made]
            made = [logged[0].with_measurements(logged[0].measurements + signal), logged[1]]
        table = test(*made)
        found = table.index[table["qvalue"] < 0.05].astype(int)
        false.append((found >= genes // 10).sum() / max(len(found), 1))
    return {"small": np.nanmean(small), "quiet": np.mean(quiet), "false": np.mean(false)}
