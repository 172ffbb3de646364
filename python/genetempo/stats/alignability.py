"""Whether two courses align better than chance."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from genetempo._typing import Floats
from genetempo.data.summaries import column_means, unit_rows

_GENE_BLOCKS = 64
# Fewer times have too few orders for a small p-value, and only the genes' test is made.
_FEWEST_TIMES_TO_SHUFFLE = 6
_MOST_POINTS = 24
_LINE_ENDS = np.linspace(-1, 2, 25)


@lru_cache(maxsize=32)
def _lines(rows: int, columns: int) -> Floats:
    """Cells x straight paths across a matrix, each weighted to length 1. Ends are open."""
    starts, ends = (own.ravel() for own in np.meshgrid(_LINE_ENDS, _LINE_ENDS))
    places = (columns - 1) * (starts + (ends - starts) * np.linspace(0, 1, rows)[:, None])
    inside = (places > -0.5) & (places < columns - 0.5)
    kept = (ends - starts >= 0.25) & (3 * inside.sum(axis=0) >= rows)
    hats = (
        np.maximum(1 - np.abs(places[:, None] - np.arange(columns)[:, None]), 0) * inside[:, None]
    )
    return unit_rows(hats.reshape(rows * columns, -1).T[kept]).T


def _columns(scores: Floats) -> Floats:
    times = scores.shape[1]
    if times > _MOST_POINTS:
        scores = column_means(scores, np.arange(times) * _MOST_POINTS // times)
    return unit_rows(scores.T).T


def alignment_pvalue(a: Floats, b: Floats, shuffles: int = 999) -> float:
    """For z-scores of the same genes, without NaN.

    The statistic is the similarity of the arrays along the best straight path, which is found anew
    for each shuffle. The p-value is the larger of two. One shuffles the order of the arrays, since
    genes move together. The other flips the signs of blocks of genes, which keeps any drift in
    time.
    """
    a, b = sorted([_columns(a), _columns(b)], key=lambda own: -own.shape[1])
    if b.shape[1] < 2:
        return 1
    random, count = np.random.default_rng(0), min(_GENE_BLOCKS, len(a))
    blocks = np.array([a[start::count].T @ b[start::count] for start in range(count)])
    whole = blocks.sum(axis=0)
    lines = _lines(*whole.shape)
    nulls = [random.choice([-1.0, 1.0], (shuffles, count)) @ (blocks.reshape(count, -1) @ lines)]
    if len(whole) >= _FEWEST_TIMES_TO_SHUFFLE:
        orders = random.permuted(np.tile(np.arange(len(whole)), (shuffles, 1)), axis=1)
        nulls.append(whole[orders].reshape(shuffles, -1) @ lines)
    observed = (whole.ravel() @ lines).max() - 1e-12
    return float((max((null.max(axis=1) >= observed).sum() for null in nulls) + 1) / (shuffles + 1))
