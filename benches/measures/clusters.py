"""The number of clusters, their quality, and their terms."""

import numpy as np
from sklearn.metrics import adjusted_rand_score

import genetempo as gt
import real
from harness import data_file
from measures import Measure, group


def planted(rng, shapes, genes=900, times=16, noise=0.5):
    """Each shape is a pulse up or down at a time of its own. Genes vary in amplitude."""
    clock = np.linspace(0, 1, times)
    middles = (np.arange(shapes) // 2 + rng.uniform(0.3, 0.7, shapes)) / -(-shapes // 2)
    profiles = (
        np.exp(-(((clock - middles[:, None]) / 0.15) ** 2)) * (-1) ** np.arange(shapes)[:, None]
    )
    truth = rng.choice(shapes, genes, p=rng.dirichlet(np.full(shapes, 8)))
    values = profiles[truth] * rng.uniform(1.5, 3, (genes, 1)) + rng.normal(
        0, noise, (genes, times)
    )
    return gt.TimeCourse(values, clock, scale="log_ratio"), truth


@group
def cluster_counts():
    rng = np.random.default_rng(0)
    for times, noise in [(8, 0.3), (16, 0.3), (16, 0.6), (24, 0.8)]:
        errors = [
            gt.cluster(planted(rng, k, times=times, noise=noise)[0]).attrs["k"] - k
            for k in [*range(3, 11)] * 3
        ]
        yield Measure(
            f"{times} times, noise {noise}: k within one of the truth",
            np.mean(np.abs(errors) <= 1),
            0.8,
        )
    designs = [
        (genes, times, noise)
        for genes in (100, 900)
        for times in (6, 12, 24)
        for noise in (0.3, 1, 30)
    ]
    found = [gt.cluster(planted(rng, 1, *design)[0]).attrs["k"] for design in designs * 2]
    yield Measure(
        "one shape or pure noise: reported as no clusters", np.mean(np.equal(found, 1)), 0.9
    )


@group
def cluster_quality():
    import skfuzzy
    from tslearn.clustering import TimeSeriesKMeans

    rng, scores = np.random.default_rng(0), []
    for k in [*range(3, 11)] * 2:
        course, truth = planted(rng, k, noise=0.7)
        rows = course.standardized().values
        fuzzy = gt.cluster(course, k, method="fuzzy")
        found = [
            gt.cluster(course, k),
            TimeSeriesKMeans(k, random_state=0).fit_predict(rows[..., None]),
            fuzzy,
            skfuzzy.cmeans(rows.T, k, fuzzy.attrs["fuzzifier"], 1e-5, 300, seed=0)[1].argmax(
                axis=0
            ),
        ]
        scores.append([adjusted_rand_score(truth, labels) for labels in found])
    means, theirs, ours, peers = np.mean(scores, axis=0)
    yield Measure(f"k-means: adjusted Rand index ({means:.3f}) over tslearn's", means - theirs, 0)
    yield Measure(
        f"fuzzy: adjusted Rand index ({ours:.3f}) over scikit-fuzzy's", ours - peers, -1e-3
    )


@group
def cluster_real():
    counts = [len(gt.find_clusters(course).sizes) for course in real.plasmodium()]
    yield Measure("Plasmodium: clusters by default", counts, 4)
    go = (
        gt.read_obo(next(data_file("go/2012").glob("*.obo.gz"))),
        gt.read_gaf(next(data_file("go/2012").glob("*.gaf.gz"))),
    )
    fusion = gt.fuse(real.yeast())
    labels = gt.cluster(fusion.course)
    for name, background in [("fused", None), ("tested", fusion.selection.index)]:
        terms = gt.enrich(labels, *go, background=background)
        yield Measure(
            f"fused yeast, {labels.attrs['k']} clusters: q of DNA replication among {name} genes",
            terms.loc[["GO:0006260"], "qvalue"].min(),
            most=1e-6,
        )
    rng, genes = np.random.default_rng(0), fusion.selection.index
    quiet = [
        gt.enrich(rng.choice(genes, 200, replace=False), *go, background=genes)["qvalue"].min()
        >= 0.05
        for _ in range(20)
    ]
    yield Measure("random lists that give nothing", np.mean(quiet), 0.9)
