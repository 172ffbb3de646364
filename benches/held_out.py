"""How well a fusion predicts an experiment that it has not seen."""

from dataclasses import replace

import numpy as np

import genetempo as gt
from genetempo.data.summaries import zscore


def score(fused, held, guides):
    """Matches each held-out sample to a fused column on the `guides`, and scores the other
    genes."""
    fused, held = np.nan_to_num(zscore(fused)), np.nan_to_num(zscore(held))
    for _ in range(3):
        columns = np.nan_to_num(gt.cdist(held[guides].T, fused[guides].T, "pearson"), nan=2).argmin(
            axis=1
        )
        fused = fused - fused[:, columns].mean(axis=1, keepdims=True)
    return np.nan_to_num(zscore(fused[~guides][:, columns]) * held[~guides]).mean()


def sample_of(course):
    """The two Pramila courses are of one sample."""
    return course.name.removesuffix("_inverted")


def top_genes(courses, count=1000):
    """The courses on the genes that the paper's test ranks first, logged and complete."""
    genes = sorted(gt.fuse(courses, method="chain", top=count, flip=[]).ranked)
    cut = [gt.impute(course.logged()).select(genes) for course in courses]
    return [replace(course, genes=genes) for course in cut]


def held_out_scores(fused_from, held, splits=4):
    """The mean scores on the `held` courses of the default, the chain and the plain aligned
    mean."""
    default, chain = (
        gt.fuse(fused_from, top=1.0, method=m, flip=[]) for m in ("template", "chain")
    )
    aligned = np.array([course.values for course in default.aligned.values()])
    plain = np.nanmean(aligned[..., np.isfinite(aligned).any(axis=(0, 1))], axis=0)
    rng, genes = np.random.default_rng(0), default.course.genes
    guides = [rng.permutation(len(genes)) % 2 == 0 for _ in range(splits)]
    return [
        np.mean(
            [score(values, course.select(genes).values, own) for course in held for own in guides]
        )
        for values in (default.course.values, chain.course.select(genes).values, plain)
    ]


def leave_one_out(courses):
    rest = ([other for other in courses if sample_of(other) != sample_of(c)] for c in courses)
    return np.mean(
        [held_out_scores(others, [c]) for others, c in zip(rest, courses, strict=True)], axis=0
    )
