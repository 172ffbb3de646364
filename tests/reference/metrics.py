"""Each metric for one pair, straight from its definition."""

from itertools import combinations

import numpy as np
from scipy.stats import rankdata


def is_flat(a):
    return a.min() == a.max()


def pearson(a, b):
    if is_flat(a) or is_flat(b):
        return np.nan
    return cosine(a - a.mean(), b - b.mean())


def cosine(a, b):
    return a @ b / np.sqrt((a @ a) * (b @ b)) if a.any() and b.any() else np.nan


def spearman(a, b):
    return pearson(rankdata(a), rankdata(b))


def bicor(a, b):
    def weighted(x):
        off = x - np.median(x)
        spread = 9 * np.median(np.abs(off))
        if spread == 0:
            return x - x.mean()
        return off * np.clip(1 - (off / spread) ** 2, 0, None) ** 2

    return np.nan if is_flat(a) or is_flat(b) else cosine(weighted(a), weighted(b))


def differences(a):
    i, j = np.triu_indices(len(a), 1)
    return a[j] - a[i]


def concordance(a, b, kind):
    if is_flat(a) or is_flat(b):
        return np.nan
    u, v = np.sign(differences(a)), np.sign(differences(b))
    size = {"a": len(u), "b": np.sqrt((u @ u) * (v @ v)), "gamma": np.abs(u * v).sum()}[kind]
    return u @ v / size


def weighted_goodman_kruskal(a, b):
    if is_flat(a) or is_flat(b):
        return np.nan
    u, v = differences(a) / np.ptp(a), differences(b) / np.ptp(b)
    both_zero, neither = (u == 0) & (v == 0), (u != 0) & (v != 0)
    u, v = u[neither], v[neither]
    weights = np.sign(u * v) * np.minimum(abs(u), abs(v)) / np.maximum(abs(u), abs(v))
    return (weights.sum() + both_zero.sum()) / (neither.sum() + both_zero.sum())


def rank_magnitude(a, b):
    if is_flat(a) or is_flat(b):
        return np.nan

    def one_way(a, b):
        positions = np.arange(1, len(b) + 1)
        high, low = positions @ np.sort(b), positions[::-1] @ np.sort(b)
        return (2 * rankdata(a) @ b - high - low) / (high - low)

    return (one_way(a, b) + one_way(b, a)) / 2


def jackknife(a, b):
    if is_flat(a) or is_flat(b):
        return np.nan
    left_out = [pearson(np.delete(a, k), np.delete(b, k)) for k in range(len(a))]
    return np.nanmin([pearson(a, b), *left_out])


def trend(a, b, correlation):
    slopes = np.mean(np.sign(np.diff(a)) == np.sign(np.diff(b)))
    extremes = (int(a.argmin() == b.argmin()) + int(a.argmax() == b.argmax())) / 2
    return (correlation(a, b) + 1) / 4 + slopes / 4 + extremes / 4


def window_similarities(a, b):
    """The best Spearman between any two windows, for each length that LSS uses."""
    n = len(a)
    return [
        np.fmax.reduce(
            [
                spearman(a[i : i + k], b[j : j + k])
                for i in range(n - k + 1)
                for j in range(n - k + 1)
            ]
        )
        for k in range(max(3, n - 2), n + 1)
    ]


SIMILARITIES = {
    "pearson": pearson,
    "spearman": spearman,
    "bicor": bicor,
    "abs_pearson": lambda a, b: abs(pearson(a, b)),
    "abs_spearman": lambda a, b: abs(spearman(a, b)),
    "abs_bicor": lambda a, b: abs(bicor(a, b)),
    "kendall": lambda a, b: concordance(a, b, "b"),
    "kendall_a": lambda a, b: concordance(a, b, "a"),
    "goodman_kruskal": lambda a, b: concordance(a, b, "gamma"),
    "weighted_goodman_kruskal": weighted_goodman_kruskal,
    "rank_magnitude": rank_magnitude,
    "jackknife": jackknife,
    "yr1": lambda a, b: trend(a, b, pearson),
    "ys1": lambda a, b: trend(a, b, spearman),
}
POWERS = {"euclidean": 2, "manhattan": 1, "chebyshev": np.inf}


def distance(a, b, metric, times=None, p=2, min_overlap=1):
    n, shared = len(a), ~np.isnan(a) & ~np.isnan(b)
    times = (np.arange(n) if times is None else times)[shared]
    a, b = a[shared], b[shared]
    if len(a) < max(min_overlap, 3 if metric in SIMILARITIES else 2 if metric == "sts" else 1):
        return np.nan
    if metric in SIMILARITIES:
        return 1 - SIMILARITIES[metric](a, b)
    if metric == "cosine":
        return 1 - cosine(a, b)
    if metric == "sts":
        return np.sqrt((n - 1) * np.mean(((np.diff(a) - np.diff(b)) / np.diff(times)) ** 2))
    if metric == "sqeuclidean":
        return n * np.mean((a - b) ** 2)
    if metric == "canberra":
        size = np.abs(a) + np.abs(b)
        return n * np.mean(np.abs(a - b) / np.where(size > 0, size, 1))
    if metric == "braycurtis":
        return (
            np.abs(a - b).sum() / np.abs(a + b).sum()
            if (a + b).any()
            else np.inf
            if a.any()
            else np.nan
        )
    p = POWERS.get(metric, p)
    return np.abs(a - b).max() if p == np.inf else (n * np.mean(np.abs(a - b) ** p)) ** (1 / p)


def pdist(X, metric, **options):
    return np.array([distance(a, b, metric, **options) for a, b in combinations(X, 2)])
