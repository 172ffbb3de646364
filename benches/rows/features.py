"""Each analysis through Python, at its usual size and at ten times that, on simulated data."""

import numpy as np

import genetempo as gt
from harness import Contest, Rival, normal, row


def replicated(genes):
    rng, times = np.random.default_rng(genes), np.arange(0, 48, 4).repeat(3)
    waves = np.cos(2 * np.pi * (times / 24 - rng.random((genes, 1)))) * (
        rng.random((genes, 1)) < 0.2
    )
    means = 10 ** rng.uniform(0, 4, (genes, 1)) * 2**waves
    reads = [rng.negative_binomial(25, 25 / (25 + means)) for _ in range(2)]
    return lambda which=0: gt.TimeCourse(reads[which], times, name="ab"[which], scale="counts")


def on_counts(analysis):
    def build(genes):
        course = replicated(genes)
        return lambda: analysis(course)

    return build


def on(make, analysis):
    def build(size):
        data = make(size)
        return lambda: analysis(data)

    return build


def cycles(genes):
    return gt.simulate.cell_cycle(5, genes, genes // 10).courses


def delays(genes):
    return gt.simulate.delayed_response(15, genes // 8, genes)


def symbols(count):
    return np.random.default_rng(0).integers(9, size=(count, 1))


FEATURES = {
    "changes": (5000, on_counts(lambda course: gt.changes(course()))),
    "differences": (5000, on_counts(lambda course: gt.differences(course(), course(1)))),
    "rhythms": (5000, on_counts(lambda course: gt.rhythms(course(), 24))),
    "estimate_period": (5000, on_counts(lambda course: gt.estimate_period(course()))),
    "find_clusters": (5000, on_counts(lambda course: gt.find_clusters(course()))),
    "fuse": (5000, on(cycles, gt.fuse)),
    "compare_timing": (5000, on(delays, gt.compare_timing)),
    "permutation_test": (
        5000,
        on(lambda n: normal(n, 19), lambda X: gt.permutation_test(X, np.arange(19) % 2)),
    ),
    "barycenter": (1000, on(lambda n: normal(n, 31), gt.barycenter)),
    "neighbors-queries": (
        5000,
        on(lambda n: normal(n, 73), lambda X: gt.neighbors(X, 7, "bicor", queries=X[:300])),
    ),
    "CategoricalHMM": (
        20_000,
        on(symbols, lambda X: gt.CategoricalHMM(3, random_state=0, n_iter=3, tol=0).fit(X)),
    ),
}


@row("sweep/features", **FEATURES)
def tenfold(size, build):
    """Ten times the input may take fifteen times as long."""
    usual = Rival("a tenth of the input", build(size), None, 1 / 15)
    return Contest(build(10 * size), [usual])
