"""Whatever goes in, a result or a named error comes out: no panic, abort or stray exception."""

import contextlib
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse

import genetempo as gt
from reference.dtw import STEPS

EXTREMES = [0, 1, -1, 2, 0.5, np.nan, np.inf, -np.inf, 1e308, -1e308, 1e160, 5e-324, 1e-170]
numbers = st.sampled_from(EXTREMES) | st.floats(-5, 5)
counts = st.sampled_from([-1, 0, 1, 2, 3, 10, 2**62, 10**30, 1.5])
sides = st.sampled_from([0, 1, 2, 3, 4, 6, 9, 17])


@st.composite
def tables(draw, rows=sides, columns=sides):
    """Ordinary values with a few extreme ones, or extremes throughout, in any layout."""
    shape = draw(rows), draw(columns)
    values = np.random.default_rng(draw(st.integers(0, 99))).normal(size=shape) * draw(
        st.sampled_from([1, 1, 1, 0, 1e150, 1e-150])
    )
    if draw(st.integers(0, 4)) == 0:
        values = draw(arrays(float, shape, elements=numbers))
    for _ in range(draw(st.integers(0, 3)) if values.size else 0):
        values.flat[draw(st.integers(0, values.size - 1))] = draw(numbers)
    return draw(st.sampled_from([np.asarray, np.asfortranarray, np.flipud, np.abs]))(values)


warping = st.fixed_dictionaries(
    {},
    optional={
        "cost": st.sampled_from(["sqeuclidean", "chebyshev", "pearson", "cosine"]),
        "steps": st.sampled_from(list(STEPS)),
        "radius": counts,
        "itakura": numbers,
        "open_begin": st.sampled_from([True, "a", "both"]),
        "open_end": st.sampled_from([True, "a", "both"]),
        "penalty": numbers,
        "psi": counts,
        "max_dist": numbers,
        "derivative": st.booleans(),
    },
)
metrics = st.sampled_from(gt.metrics())
filled = tables(st.sampled_from([1, 2, 12, 30]), st.sampled_from([1, 3, 4, 9]))


def course(draw):
    values = draw(filled)
    return gt.TimeCourse(values, np.arange(values.shape[1]) ** draw(st.sampled_from([1, 1, 4])))


def courses(draw):
    return [course(draw) for _ in range(draw(st.integers(2, 4)))]


def chain(draw):
    emissions = draw(tables())
    states = max(emissions.shape[1], 1)
    return (
        emissions,
        np.eye(states)[0],
        draw(st.sampled_from([np.eye(states), np.full((states, states), 1 / states)])),
    )


def labelled(draw):
    X = draw(filled)
    return X, np.arange(len(X)) % 2


CALLS = {
    "pdist": lambda d: gt.pdist(d(tables()), d(metrics)),
    "singles": lambda d: gt.pdist(d(tables()).astype(np.float32), d(metrics), dtype=np.float32),
    "sparse": lambda d: gt.pdist(sparse.csr_array(d(tables())), d(metrics)),
    "weights": lambda d: gt.pdist(
        X := d(tables()), d(metrics), w=d(tables(st.just(1), st.just(X.shape[1])))[0]
    ),
    "network": lambda d: gt.neighbors_within(d(tables()), d(numbers), d(metrics)),
    "barycenter": lambda d: gt.barycenter(
        [d(tables(st.just(1)))[0] for _ in range(d(sides))], **d(warping)
    ),
    "dtw_matrix": lambda d: gt.dtw_matrix(
        d(tables(st.just(1))), d(tables(st.just(1))), **d(warping)
    ),
    "PoissonHMM": lambda d: gt.PoissonHMM(2).fit(np.abs(d(filled)).round()),
    "CategoricalHMM": lambda d: gt.CategoricalHMM(2).fit(np.abs(d(filled)[:, :1]).round()),
    "minkowski": lambda d: gt.pdist(d(tables()), "minkowski", p=d(numbers), min_overlap=d(counts)),
    "cdist": lambda d: gt.cdist(X := d(tables()), X, d(metrics), out=d(st.sampled_from([None, X]))),
    "neighbors": lambda d: gt.neighbors(d(tables()), d(counts), d(metrics)),
    "ragged": lambda d: gt.pdist(
        [d(tables(st.just(1)))[0] for _ in range(d(sides))], "dtw", **d(warping)
    ),
    "dtw": lambda d: gt.dtw(d(tables(rows := st.just(d(sides)))), d(tables(rows)), **d(warping)),
    "align": lambda d: gt.align(
        d(tables(rows := st.just(d(sides)))), d(tables(rows)), **d(warping)
    ),
    "align_all": lambda d: gt.align_all(
        [d(tables(st.just(3))) for _ in range(d(sides))], **d(warping)
    ),
    "cost_matrix": lambda d: gt.align(cost_matrix=d(tables()), **d(warping)),
    "regulation": lambda d: gt.regulation_test(d(tables()), n_resamples=d(sides)),
    "periodicity": lambda d: gt.periodicity_test(
        X := d(tables()), range(X.shape[1]), d(numbers), n_resamples=d(sides)
    ),
    "permutation": lambda d: gt.permutation_test(
        X := d(tables()),
        np.arange(X.shape[1]) % d(st.integers(1, 3)),
        d(st.sampled_from(["t", "paired", "f", "rank_sum", "correlation"])),
        n_resamples=d(sides),
    ),
    "permanova": lambda d: gt.permanova(
        X := d(tables(side := st.just(d(sides)), side)), np.arange(len(X)) % 2
    ),
    "mantel": lambda d: gt.mantel(
        d(tables(side := st.just(d(sides)), side)), d(tables(side, side))
    ),
    "changes": lambda d: gt.find_changes(*courses(d)[: d(st.integers(1, 2))]),
    "rhythms": lambda d: gt.rhythms(courses(d)[: d(st.integers(1, 2))], d(st.none() | numbers)),
    "aggregate": lambda d: gt.aggregate(
        np.abs(d(tables())).clip(max=1), powers=d(st.lists(numbers, max_size=3))
    ),
    "isa": lambda d: gt.isa(
        X := d(tables(side := st.just(d(sides)), side)), np.arange(len(X)) % 2, curve=True
    ),
    "ibsa": lambda d: gt.ibsa(
        d(tables(side := st.just(d(sides)), side)), d(tables(side, side)), per_threshold=True
    ),
    "forward_backward": lambda d: gt.forward_backward(*chain(d)),
    "viterbi": lambda d: gt.viterbi(*chain(d)),
    "GaussianHMM": lambda d: (
        gt.GaussianHMM(d(counts), random_state=0).fit(X := d(filled)).predict(X)
    ),
    "TimingHMM": lambda d: gt.TimingHMM(d(counts), n_iter=5).fit(X := d(filled)).score(X),
    "impute": lambda d: gt.impute(
        course(d), d(st.sampled_from(["regression", "knn", "dtw", "linear"]))
    ),
    "fuse": lambda d: gt.fuse(
        courses(d),
        top=1.0,
        flip=[],
        method=d(st.sampled_from(["template", "chain"])),
        min_experiments=d(st.sampled_from([None, 1])),
        periods=d(st.sampled_from([None, None, "auto", 3])),
    ).carry(),
    "paste": lambda d: gt.paste(course(d), course(d), min_overlap=2),
    "compare_timing": lambda d: gt.compare_timing(
        courses(d), threshold=0.1, period=d(st.sampled_from([None, None, 3]))
    ),
    "warp": lambda d: gt.align(course(d), course(d), **d(warping)).warp(),
    "rank_metrics": lambda d: gt.rank_metrics(
        (given := labelled(d))[0], labels=given[1], noise=0.3, repeats=1
    ),
    "cluster": lambda d: gt.cluster(
        d(filled),
        d(st.none() | counts),
        d(metrics),
        d(st.sampled_from(["kmeans", "fuzzy", "kmedoids", "average"])),
    ),
    "consensus": lambda d: gt.consensus(pd.DataFrame(np.round(d(tables()))), d(counts)),
    "transformer": lambda d: gt.NeighborsTransformer(d(counts), metric=d(metrics)).fit_transform(
        d(tables())
    ),
}


@contextlib.contextmanager
def named_errors_only():
    """An error must be one that the library raised on purpose, and not one from deep inside another."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            yield
        except (ValueError, TypeError, MemoryError) as error:
            last = pytest.ExceptionInfo.from_exception(error).traceback[-1]
            statement = str(last.statement)
            # An estimator has to raise scikit-learn's own messages.
            if last.path.match("sklearn/utils/validation.py"):
                return
            if "genetempo" not in last.path.parts or not (
                "raise" in statement or "core_" in statement
            ):
                raise


@pytest.mark.parametrize("name", CALLS)
@settings(max_examples=settings().max_examples // 2)
@given(data=st.data())
def test_no_array_crashes_a_function(name, data):
    with named_errors_only():
        assert CALLS[name](data.draw) is not None


SAMPLES = {
    "wide.csv": 'gene,name,0,15min,t30\ng1,"a, b",0.5,-1,2\ng2,,NA,3,4\n',
    "long.tsv": "gene\tstrain\ttime (h)\tvalue\ng\twt\t0\t1,5\ng\twt\t2\t-3\nh\twt\t0\t2\n",
    "rows.csv": "sample;time;class;g;h\ns1;0;a;1;2\ns2;5;b;3;-4\n",
    "geo.txt": '!Sample_title\t"0 min"\t"5 min"\n!series_matrix_table_begin\nID_REF\tA\tB\ng\t1\t-2\n!series_matrix_table_end\n',
    "go.obo": (
        "[Term]\nid: GO:1\nname: a\nnamespace: n\n\n[Term]\nid: GO:2\nnamespace: n\nis_a: GO:1\n"
    ),
    "genes.gaf": "DB\tS1\tA\t\tGO:2\tr\tIDA\t\tP\t\tY1|Y2\tgene\n",
}
PIECES = [*'\n\t,;"#- 0', "", "time", "gene", "1e999", "\r", "é", "\0", "_r1", "1,000", "!"]


@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=2 * settings().max_examples)
@given(
    edits=st.lists(
        st.tuples(st.integers(0, 110), st.integers(0, 12), st.sampled_from(PIECES)), max_size=5
    )
)
def test_no_damage_to_a_file_crashes_its_reader(name, tmp_path, edits):
    text = SAMPLES[name]
    for start, length, piece in edits:
        text = text[:start] + piece + text[start + length :]
    (tmp_path / name).write_bytes(text.encode())
    readers = {"go.obo": [gt.read_obo], "genes.gaf": [gt.read_gaf]}.get(
        name, [gt.read_experiments, gt.read_samples]
    )
    for reader in readers:
        with named_errors_only():
            assert reader(tmp_path / name)


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    result = gt.find_clusters(gt.simulate.cell_cycle(1, 40).courses[0], 2)
    result.save(folder := tmp_path_factory.mktemp("stored"))
    (folder / "result.pkl").write_bytes(pickle.dumps(result))
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("name", ["run.json", "result.json", "arrays.npz", "result.pkl"])
@settings(max_examples=2 * settings().max_examples)
@given(
    place=st.floats(0, 1), length=st.integers(0, 40), piece=st.sampled_from([*PIECES, "null", "[]"])
)
def test_no_damage_to_a_stored_result_crashes_load(name, stored, tmp_path, place, length, piece):
    for own, content in stored.items():
        start = int(place * len(content))
        damaged = content[:start] + piece.encode() + content[start + length :]
        (tmp_path / own).write_bytes(damaged if own == name else content)
    with named_errors_only():
        assert gt.load(tmp_path / name if name.endswith(".pkl") else tmp_path) is not None
