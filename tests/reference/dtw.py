"""DTW over a full matrix, a cell at a time."""

from fractions import Fraction

import numpy as np

from reference import metrics

# Each step: where it comes from, then the cells it pays for, as (rows back, columns back, weight).
DIAGONAL, DOUBLE_DIAGONAL = ((1, 1), [(0, 0, 1)]), ((1, 1), [(0, 0, 2)])
DOWN, ACROSS = ((1, 0), [(0, 0, 1)]), ((0, 1), [(0, 0, 1)])
SYMMETRIC_P1 = [DOUBLE_DIAGONAL, ((2, 1), [(1, 0, 2), (0, 0, 1)]), ((1, 2), [(0, 1, 2), (0, 0, 1)])]
ASYMMETRIC_P1 = [DIAGONAL, ((2, 1), [(1, 0, 1), (0, 0, 1)]), ((1, 2), [(0, 1, 0.5), (0, 0, 0.5)])]
STEPS = {
    "symmetric1": [DIAGONAL, DOWN, ACROSS],
    "symmetric2": [DOUBLE_DIAGONAL, DOWN, ACROSS],
    "asymmetric": [DIAGONAL, DOWN, ((1, 2), [(0, 0, 1)])],
    "asymmetricP0": [DIAGONAL, DOWN, ((0, 1), [(0, 0, 0)])],
    "symmetricP1": SYMMETRIC_P1,
    "asymmetricP1": ASYMMETRIC_P1,
    "symmetricP05": [
        *SYMMETRIC_P1,
        ((3, 1), [(2, 0, 2), (1, 0, 1), (0, 0, 1)]),
        ((1, 3), [(0, 2, 2), (0, 1, 1), (0, 0, 1)]),
    ],
    "asymmetricP05": [
        *ASYMMETRIC_P1,
        ((3, 1), [(2, 0, 1), (1, 0, 1), (0, 0, 1)]),
        ((1, 3), [(0, 2, 1 / 3), (0, 1, 1 / 3), (0, 0, 1 / 3)]),
    ],
    "symmetricP2": [
        DOUBLE_DIAGONAL,
        ((3, 2), [(2, 1, 2), (1, 0, 2), (0, 0, 1)]),
        ((2, 3), [(1, 2, 2), (0, 1, 2), (0, 0, 1)]),
    ],
    "asymmetricP2": [
        DIAGONAL,
        ((3, 2), [(2, 1, 1), (1, 0, 1), (0, 0, 1)]),
        ((2, 3), [(1, 2, 2 / 3), (0, 1, 2 / 3), (0, 0, 2 / 3)]),
    ],
}


def slopes(gene):
    result, x = gene.copy(), gene[~np.isnan(gene)]
    if len(x) < 3:
        result[~np.isnan(gene)] = x[-1] - x[0] if len(x) else 0
    else:
        inner = ((x[1:-1] - x[:-2]) + (x[2:] - x[:-2]) / 2) / 2
        result[~np.isnan(gene)] = np.pad(inner, 1, mode="edge")
    return result


def window(n, m, radius, itakura):
    i, j = np.indices((n, m))
    if radius is not None:
        return (i - j <= radius + max(n - m, 0)) & (j - i <= radius + max(m - n, 0))
    allowed = np.ones((n, m), bool)
    if itakura is not None and min(n, m) > 1:
        top, bottom = Fraction(itakura).as_integer_ratio()
        for x, y in [(i * m, j * n), ((n - 1 - i) * m, (m - 1 - j) * n)]:
            allowed &= (y * bottom <= x * top) & (x * bottom <= y * top)
        allowed |= 2 * abs(i * (m - 1) - j * (n - 1)) <= max(n, m) - 1
    return allowed


def edge(n, m, side):
    """The cells where a path may start; flip it for those where one may end."""
    cells = np.zeros((n, m), bool)
    cells[0, 0] = True
    cells[0, :] |= side in (True, "b", "both")
    cells[:, 0] |= side in ("a", "both")
    return cells


def align_costs(
    d,
    steps="symmetric1",
    radius=None,
    itakura=None,
    open_begin=False,
    open_end=False,
    penalty=0,
    normalize=False,
):
    n, m = d.shape
    d = np.where(np.isnan(d), np.inf, d)
    starts = edge(n, m, open_begin)
    g, came_by = np.full((n, m), np.inf), {}
    for i, j in np.argwhere(window(n, m, radius, itakura) & (d < np.inf)).tolist():
        if starts[i, j]:
            g[i, j] = d[i, j]
            continue
        for (down, across), cells in STEPS[steps]:
            if i >= down and j >= across:
                total = g[i - down, j - across] + penalty * abs(down - across)
                total += sum(w * d[i - r, j - c] for r, c, w in cells if w)
                if total < g[i, j]:
                    g[i, j], came_by[i, j] = total, ((down, across), cells)
    ends = np.where(edge(n, m, open_end)[::-1, ::-1], g, np.inf)
    i, j = np.unravel_index(ends.argmin(), ends.shape)
    path = []
    while (i, j) in came_by:
        (down, across), cells = came_by[i, j]
        path += [(i - r, j - c) for r, c, _ in reversed(cells)]
        i, j = i - down, j - across
    length = (n if steps.startswith("asymmetric") else n + m) if normalize else 1
    return ends.min() / length, np.array([*path, (i, j)][::-1])


def align(a, b, cost="euclidean", derivative=False, **options):
    """The distance, and the path in the given positions."""
    a, b = np.atleast_2d(a).astype(float), np.atleast_2d(b).astype(float)
    kept_a, kept_b = (np.flatnonzero(~np.isnan(x).all(axis=0)) for x in (a, b))
    if not (len(kept_a) and len(kept_b)):
        return np.nan, None
    a, b = a[:, kept_a], b[:, kept_b]
    if derivative:
        a, b = np.array([slopes(gene) for gene in a]), np.array([slopes(gene) for gene in b])
    if len(a) == 1 and cost != "cosine":
        d = np.abs(a.T - b) ** (2 if cost == "sqeuclidean" else 1)
    else:
        d = np.array([[metrics.distance(x, y, cost) for y in b.T] for x in a.T])
    total, path = align_costs(d, **options)
    return total, np.column_stack([kept_a[path[:, 0]], kept_b[path[:, 1]]])
