"""The best that we can write by hand in NumPy and numba."""

import numba
import numpy as np

LANES = 64
kernel = numba.njit(parallel=True, fastmath={"contract", "reassoc", "nnan", "nsz", "arcp"})


@numba.njit
def _offset(row, count):
    """Where a row's pairs start in a condensed matrix."""
    return row * (2 * count - row - 1) // 2


@numba.njit
def _balanced(task, count):
    """Long and short rows in turn, so that numba's equal shares are equal work."""
    return task // 2 if task % 2 == 0 else count - 1 - task // 2


@kernel
def dtw_pdist(X, radius):
    """Squared cost, with the pairs in the inner loop so that it vectorises."""
    count, n = X.shape
    out, padded = np.empty(count * (count - 1) // 2), np.zeros((n, count + LANES))
    padded[:, :count] = X.T
    for task in numba.prange(count):
        row = _balanced(task, count)
        above, here, others = (
            np.empty((n + 1, LANES)),
            np.empty((n + 1, LANES)),
            np.empty((n, LANES)),
        )
        for first in range(row + 1, count, LANES):
            others[:] = padded[:, first : first + LANES]
            above[:], here[:], above[0] = 1e300, 1e300, 0
            for i in range(n):
                here[max(0, i - radius)] = 1e300
                for j in range(max(0, i - radius), min(n, i + radius + 1)):
                    x, b, diagonal, up, left, cell = (
                        X[row, i],
                        others[j],
                        above[j],
                        above[j + 1],
                        here[j],
                        here[j + 1],
                    )
                    for lane in range(LANES):
                        cell[lane] = (x - b[lane]) ** 2 + min(
                            min(diagonal[lane], up[lane]), left[lane]
                        )
                above, here = here, above
            at, width = _offset(row, count) + first - row - 1, min(LANES, count - first)
            out[at : at + width] = above[n, :width]
    return out


@numba.njit(fastmath=True)
def _best_path(costs):
    n, m = costs.shape
    total = np.full((n + 1, m + 1), 1e300)
    total[0, 0] = 0
    for i in range(n):
        for j in range(m):
            total[i + 1, j + 1] = costs[i, j] + min(total[i, j], total[i, j + 1], total[i + 1, j])
    path, i, j = [(n - 1, m - 1)], n, m
    while i > 1 or j > 1:
        least = min(total[i - 1, j - 1], total[i - 1, j], total[i, j - 1])
        i, j = (
            (i - 1, j - 1)
            if total[i - 1, j - 1] == least
            else (i - 1, j)
            if total[i - 1, j] == least
            else (i, j - 1)
        )
        path.append((i - 1, j - 1))
    return np.array(path)[::-1]


def dtw_path(a, b):
    """Squared cost, from one matrix product."""
    return _best_path(
        np.einsum("gi,gi->i", a, a)[:, None] + np.einsum("gj,gj->j", b, b) - 2 * a.T @ b
    )


def _lock_step(term, root):
    term, root = numba.njit(term), numba.njit(root)

    @kernel
    def pdist(X):
        count, n = X.shape
        out, columns = np.empty(count * (count - 1) // 2), np.ascontiguousarray(X.T)
        for task in numba.prange(count):
            row = _balanced(task, count)
            sums = out[_offset(row, count) : _offset(row + 1, count)]
            if n > count:
                for other in range(len(sums)):
                    total, a, b = 0.0, X[row], X[row + 1 + other]
                    for k in range(n):
                        total = term(total, a[k] - b[k])
                    sums[other] = total
            else:
                sums[:] = 0
                for k in range(n):
                    x, others = X[row, k], columns[k, row + 1 :]
                    for other in range(len(sums)):
                        sums[other] = term(sums[other], x - others[other])
            for other in range(len(sums)):
                sums[other] = root(sums[other])
        return out

    return pdist


LOCK_STEP = {
    "euclidean": _lock_step(lambda total, gap: total + gap * gap, lambda total: np.sqrt(total)),
    "manhattan": _lock_step(lambda total, gap: total + abs(gap), lambda total: total),
    "chebyshev": _lock_step(lambda total, gap: max(total, abs(gap)), lambda total: total),
    "minkowski": _lock_step(
        lambda total, gap: total + abs(gap) * gap * gap, lambda total: np.cbrt(total)
    ),
}


def correlation(X, metric):
    """One minus a product of unit rows: the square matrix, since condensing would cost more."""
    if metric == "spearman":
        ranks = np.empty(X.shape)
        np.put_along_axis(ranks, X.argsort(axis=1), np.arange(X.shape[1]), axis=1)
        X = ranks
    elif metric == "kendall":
        i, j = np.triu_indices(X.shape[1], 1)
        X = np.sign(X[:, i] - X[:, j]).astype(np.float32)
    if metric in ("pearson", "spearman"):
        X = X - X.mean(axis=1, keepdims=True)
    if len(X) < X.shape[1]:
        products = X @ X.T
        return 1 - products / np.sqrt(np.outer(products.diagonal(), products.diagonal()))
    unit = X / np.linalg.norm(X, axis=1, keepdims=True)
    ones = np.ones((len(X), 1), X.dtype)
    return np.hstack([-unit, ones]) @ np.hstack([unit, ones]).T


def regulation_numpy(X, draws=1_000_000):
    rng, (genes, n) = np.random.default_rng(0), X.shape
    columns = np.ascontiguousarray((X - X.mean(axis=1, keepdims=True)).T)
    sums, squares = np.zeros(draws), np.zeros(draws)
    for column in columns:
        values = column.take(rng.integers(genes, size=draws, dtype=np.uint32))
        sums += values
        squares += np.square(values, out=values)
    null = np.sort((squares - sums**2 / n) / (n - 1))
    return (draws - null.searchsorted(X.var(axis=1)) + 1) / (draws + 1)


@kernel
def _null_variances(columns, draws):
    n, genes = columns.shape
    null = np.empty(draws)
    for draw in numba.prange(draws):
        state, total, squares = np.uint64(draw + 1) * np.uint64(0x9E3779B97F4A7C15), 0.0, 0.0
        for k in range(n):
            state = (state ^ (state >> np.uint64(29))) * np.uint64(6364136223846793005) + np.uint64(
                1
            )
            value = columns[k, ((state >> np.uint64(32)) * np.uint64(genes)) >> np.uint64(32)]
            total, squares = total + value, squares + value * value
        null[draw] = (squares - total * total / n) / (n - 1)
    return null


def regulation_numba(X, draws=1_000_000):
    null = _null_variances(np.ascontiguousarray((X - X.mean(axis=1, keepdims=True)).T), draws)
    null.sort()
    return (draws - null.searchsorted(X.var(axis=1)) + 1) / (draws + 1)


def periodicity(X, times, period, shuffles=10_000):
    centred, phasors = X - X.mean(axis=1, keepdims=True), np.exp(2j * np.pi * times / period)
    shuffled = np.random.default_rng(0).permuted(np.tile(phasors, (shuffles, 1)), axis=1)
    scores, counts = np.abs(centred @ phasors) ** 2, np.zeros(len(X), int)
    for block in np.array_split(shuffled, shuffles // 16):
        parts = np.vstack([block.real, block.imag]) @ centred.T
        parts *= parts
        counts += (parts[: len(block)] + parts[len(block) :] >= scores).sum(axis=0)
    return (counts + 1) / (shuffles + 1)


@kernel
def em_step(X, starts, longest, start, transitions, means, variances):
    """The log-likelihood and the new means, transitions and variances."""
    (states, dimensions), tasks = means.shape, 16
    peaks, sums = (
        -0.5 * np.log(2 * np.pi * variances).sum(axis=1),
        np.zeros((tasks, 3, states, dimensions)),
    )
    flows, logs = np.zeros((tasks, states, states)), np.zeros(tasks)
    for task in numba.prange(tasks):
        emitted, alpha, scales = (
            np.empty((longest, states)),
            np.empty((longest, states)),
            np.empty(longest),
        )
        beta, ahead = np.empty(states), np.empty(states)
        for sequence in range(task, len(starts) - 1, tasks):
            points = X[starts[sequence] : starts[sequence + 1]]
            for t in range(len(points)):
                scales[t] = 0
                for j in range(states):
                    log, predicted = peaks[j], start[j] if t == 0 else 0.0
                    for d in range(dimensions):
                        log -= 0.5 * (points[t, d] - means[j, d]) ** 2 / variances[j, d]
                    for i in range(states if t else 0):
                        predicted += alpha[t - 1, i] * transitions[i, j]
                    emitted[t, j] = np.exp(log)
                    alpha[t, j] = predicted * emitted[t, j]
                    scales[t] += alpha[t, j]
                for j in range(states):
                    alpha[t, j] /= scales[t]
                logs[task] += np.log(scales[t])
            beta[:] = 1
            for t in range(len(points) - 1, -1, -1):
                for j in range(states):
                    weight, ahead[j] = alpha[t, j] * beta[j], emitted[t, j] * beta[j] / scales[t]
                    for d in range(dimensions):
                        sums[task, 0, j, d] += weight
                        sums[task, 1, j, d] += weight * points[t, d]
                        sums[task, 2, j, d] += weight * points[t, d] ** 2
                for i in range(states if t else 0):
                    beta[i] = 0
                    for j in range(states):
                        beta[i] += transitions[i, j] * ahead[j]
                        flows[task, i, j] += alpha[t - 1, i] * transitions[i, j] * ahead[j]
    count, first, second = sums.sum(axis=0)
    return logs.sum(), first / count, flows.sum(axis=0), second / count - (first / count) ** 2


def roc_area(distances, related):
    within, between = np.sort(distances[related]), np.sort(distances[~related])
    nearer = (
        between.searchsorted(within, "left").sum() + between.searchsorted(within, "right").sum()
    )
    return 1 - nearer / (2 * len(within) * len(between))


def two_groups(X, labels, shuffles=9999, batch=250):
    """Two groups of one size, where Welch's t rises with the difference of the sums."""
    rng, signs = np.random.default_rng(0), 2.0 * labels - 1
    observed, reached = np.abs(X @ signs)[:, None] - 1e-12, np.zeros(len(X))
    for start in range(0, shuffles, batch):
        shuffled = rng.permuted(np.tile(signs, (min(batch, shuffles - start), 1)), axis=1)
        sums = X @ shuffled.T
        reached += np.count_nonzero(np.abs(sums, out=sums) >= observed, axis=1)
    return (reached + 1) / (shuffles + 1)
