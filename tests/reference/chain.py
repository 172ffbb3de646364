"""The chain merge, as the paper describes it."""

import numpy as np

from reference.dtw import align_costs


def zscore(matrix):
    return (matrix - matrix.mean(axis=1, keepdims=True)) / matrix.std(axis=1, keepdims=True)


def align(a, b):
    costs = np.linalg.norm(zscore(a)[:, :, None] - zscore(b)[:, None, :], axis=0)
    return align_costs(costs, normalize=True)


def order(distances):
    count = len(distances)
    pairs = [(a, b) for a in range(count) for b in range(a + 1, count)]
    chain = list(min(pairs, key=lambda pair: distances[pair]))
    while rest := [index for index in range(count) if index not in chain]:
        left = min(rest, key=lambda index: distances[chain[0], index])
        right = min(rest, key=lambda index: distances[chain[-1], index])
        goes_left = distances[chain[0], left] <= distances[chain[-1], right]
        chain = [left, *chain] if goes_left else [*chain, right]
    return chain


def merge(matrices, times):
    """The fused values, their times and their spread."""
    parts = [(zscore(m), zscore(m) ** 2, t) for m, t in zip(matrices, times, strict=True)]
    while len(parts) > 1:
        chain = order(np.array([[align(a[0], b[0])[0] for b in parts] for a in parts]))
        merged = []
        for a, b in ((parts[chain[k]], parts[chain[k + 1]]) for k in range(len(chain) - 1)):
            i, j = align(a[0], b[0])[1].T
            merged.append([(x[..., i] + y[..., j]) / 2 for x, y in zip(a, b, strict=True)])
        parts = merged
    values, squares, clock = parts[0]
    return values, clock, np.sqrt(np.maximum(squares - values**2, 0))
