"""How well a fusion predicts an experiment that it has not seen."""

from dataclasses import replace

import numpy as np

import genetempo as gt


def read_yeast(folder):
    """The six cell-cycle courses, with the dye swap corrected."""
    courses = [gt.read(path, unit="min") for path in sorted(folder.glob("*/*.tsv.gz"))]
    return [replace(c, values=-c.values) if c.name == "pramila_inverted" else c for c in courses]


def zscore(values):
    return (values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, keepdims=True)


def score(fused, held, guides):
    """Aligns on the `guides` among the genes, and gives the mean correlation of the others."""
    fused, held = zscore(fused), zscore(held)
    meets = np.zeros((fused.shape[1], held.shape[1]))
    meets[*gt.align(fused[guides], held[guides]).path.T] = 1
    return (zscore(fused[~guides] @ (meets / meets.sum(axis=0))) * held[~guides]).mean()


def held_out_scores(courses, splits=0, method="template", imputation="regression"):
    """Experiments x splits. The first split is even against odd genes; the rest are random."""
    genes = sorted(gt.fuse(courses, imputation=imputation).course.genes)
    even, rng = np.arange(len(genes)) % 2 == 0, np.random.default_rng(0)
    guides, scores = [even, *(rng.permutation(even) for _ in range(splits))], []
    for course in courses:
        # The two Pramila courses are one sample, so they leave together.
        sample = course.name.removesuffix("_inverted")
        others = [other for other in courses if other.name.removesuffix("_inverted") != sample]
        fused = gt.fuse(others, genes=genes, method=method, imputation=imputation, flip=[]).course
        held = gt.impute(course, "linear").select(genes)
        scores.append([score(fused.select(genes).values, held.values, split) for split in guides])
    return np.array(scores)
