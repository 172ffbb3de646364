"""What a backend is asked for: single precision, neighbours, one query, sparse rows, networks."""

import numpy as np
from scipy import sparse
from scipy.spatial import distance

import genetempo as gt
from harness import CORES, Contest, Rival, normal, row, upper


def singles(*shape):
    return normal(*shape).astype(np.float32)


@row("float32/1000x2000", pearson=("pearson",), euclidean=("euclidean",))
def single_precision(metric):
    import faiss

    X = singles(1000, 2000)
    rival = (
        Rival(
            "NumPy corrcoef",
            lambda: np.corrcoef(X, dtype=np.float32),
            lambda r: 1 - upper(r),
            1,
            1e-4,
        )
        if metric == "pearson"
        else Rival(
            "faiss",
            lambda: faiss.pairwise_distances(X, X),
            lambda squares: np.sqrt(upper(squares)),
            tolerance=1e-4,
        )
    )
    return Contest(lambda: gt.pdist(X, metric, dtype=np.float32), [rival], X.nbytes)


def searched(queries, X, dtype, rival):
    return Contest(
        lambda: gt.neighbors(X, 10, queries=queries, dtype=dtype),
        [rival],
        X.nbytes + queries.nbytes,
        lambda found: found.distances,
    )


@row("neighbors/2000-in-10000x500")
def long_queries():
    from sklearn.neighbors import NearestNeighbors

    queries, X = normal(2000, 500), normal(10_000, 500)
    search = NearestNeighbors(n_neighbors=10, n_jobs=CORES)
    rival = Rival("scikit-learn", lambda: search.fit(X).kneighbors(queries)[0], target=1.5)
    return searched(queries, X, np.float64, rival)


@row("neighbors/float32/2000-in-10000x500")
def single_precision_queries():
    import faiss

    queries, X = singles(2000, 500), singles(10_000, 500)
    rival = Rival("faiss", lambda: faiss.knn(queries, X, 10)[0], np.sqrt, tolerance=1e-4)
    return searched(queries, X, np.float32, rival)


@row("neighbors/float32/20000x50")
def single_precision_graph():
    import faiss

    X = singles(20_000, 50)
    rival = Rival("faiss", lambda: faiss.knn(X, X, 11)[0][:, 1:], np.sqrt, 3, 1e-4)
    return Contest(
        lambda: gt.neighbors(X, 10, dtype=np.float32),
        [rival],
        X.nbytes,
        lambda found: found.distances,
    )


@row(
    "one-query",
    **{
        "100000x128": (100_000, 128, np.float64, 2),
        "100000x128-float32": (100_000, 128, np.float32, 2),
        "20000x7": (20_000, 7, np.float64, 1),
    },
)
def one_query(count, length, dtype, target):
    import simsimd

    query, X = normal(1, length).astype(dtype), normal(count, length).astype(dtype)
    rivals = [
        Rival("SciPy", lambda: distance.cdist(query, X), target=target, tolerance=1e-5),
        Rival(
            "simsimd",
            lambda: simsimd.cdist(query, X, "euclidean", threads=CORES),
            np.asarray,
            tolerance=1e-5,
        ),
    ]
    return Contest(lambda: gt.cdist(query, X, dtype=dtype), rivals, X.nbytes)


@row("neighbors/sparse-cosine")
def sparse_rows():
    from sklearn.neighbors import NearestNeighbors

    X = sparse.random(3000, 20_000, 0.02, "csr", random_state=np.random.default_rng(0))
    search = NearestNeighbors(n_neighbors=10, metric="cosine", n_jobs=CORES)
    rival = Rival("scikit-learn", lambda: search.fit(X).kneighbors()[0], target=2)
    return Contest(
        lambda: gt.neighbors(X, 10, "cosine"),
        [rival],
        X.data.nbytes + X.indices.nbytes,
        lambda found: found.distances,
    )


@row("network", float64=(np.float64,), float32=(np.float32,))
def network(dtype):
    X = (normal(500, 100).repeat(40, axis=0) + 0.5 * normal(20_000, 100)).astype(dtype)

    def recipe():
        unit = X - X.mean(axis=1, keepdims=True)
        unit /= np.linalg.norm(unit, axis=1, keepdims=True)
        found = []
        for at in range(0, len(X), 250):
            strip = unit[at : at + 250] @ unit[at:].T
            rows, columns = np.divmod(np.flatnonzero(np.abs(strip, out=strip) >= 0.8), len(X) - at)
            found.append((rows < columns).sum())
        return 2 * sum(found)

    return Contest(
        lambda: gt.neighbors_within(X, 0.2, "abs_pearson", dtype=dtype),
        [Rival("recipe: BLAS", recipe, target=2.5, tolerance=1e-4)],
        X.nbytes,
        lambda found: found.nnz,
    )
