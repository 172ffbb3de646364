import pickle
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import genetempo as gt
from genetempo.preprocess.interpolation import interpolate
from strategies import table


@pytest.fixture(scope="module")
def fusion(small):
    return gt.fuse(small.courses)


def test_finds_the_regulated_genes_and_beats_every_experiment(small, fusion):
    assert np.isin(fusion.ranked, small.regulated).mean() > 0.9
    assert len(fusion.ranked) > 0.6 * len(small.regulated)
    errors = [small.error(course.select(fusion.ranked)) for course in small.courses]
    assert small.error(fusion.course) < min(errors)


def test_the_result_hangs_together(fusion):
    assert fusion.course.genes == tuple(fusion.selection.query("selected").index)
    assert fusion.spread.shape == fusion.course.shape == fusion.to_frame().shape
    assert fusion.experiments["weight"].sum() == pytest.approx(1)
    assert fusion.experiments["agreement"].between(0.5, 1).all()
    assert sorted(fusion.order) == list(fusion.distances[0].index)
    copy = pickle.loads(pickle.dumps(fusion))
    assert repr(copy) == repr(fusion)
    assert_array_equal(copy.course.values, fusion.course.values)


def test_similar_lists_the_others_nearest_first(fusion):
    gene, scores = fusion.ranked[0], fusion.course.standardized()
    similar = fusion.similar(gene.lower(), 1000)
    assert len(similar) == len(fusion.ranked) - 1
    assert similar.is_monotonic_increasing
    expected = [
        gt.dtw(scores.profile(gene), scores.profile(g), normalize=True) for g in similar.index
    ]
    assert_allclose(similar, expected)
    assert len(fusion.similar(fusion.selection["consensus"].idxmax(), 3)) == 3
    with pytest.raises(ValueError, match="no experiment has usable values of gene 'x'"):
        fusion.similar("x")


def test_a_stranger_is_left_out_and_named(small):
    stranger = replace(small.courses[0], values=table(0, *small.courses[0].shape), name="noise")
    fusion = gt.fuse([*small.courses, stranger])
    assert [note.numbers["experiment"] for note in fusion.notes if note.code == "stranger"] == [
        "noise"
    ]
    assert fusion.ranked == gt.fuse(small.courses).ranked
    kept = gt.fuse([*small.courses, stranger], keep_all=True)
    assert kept.experiments["agreement"].idxmin() == "noise"


@pytest.mark.parametrize(("top", "count"), [(1, 1), (25, 25), (0.1, 60), (1.0, 600), (9999, 600)])
def test_top_is_a_count_or_a_fraction(small, top, count):
    selection = gt.fuse(small.courses, top=top).selection
    assert selection["selected"].sum() == count
    assert selection.query("selected")["score"].min() == selection["score"].nlargest(count).min()


def test_given_genes_are_used_and_unknown_ones_reported(small):
    fusion = gt.fuse(small.courses, genes=["g002", "G001", "nonesuch"])
    assert fusion.course.genes == ("G001", "G002")
    assert any("nonesuch" in note for note in fusion.notes)


def test_order_threads_units_and_containers_do_not_matter(small, fusion):
    first, second, *rest = small.courses
    shuffled = replace(
        second, values=second.values[::-1], genes=[g.lower() for g in second.genes][::-1]
    )
    given = {c.name: c for c in [first, *rest[::-1], shuffled.in_unit("h")]}
    other = gt.fuse({**given, "exp1": first.to_frame()}, threads=1)
    assert other.course.genes == fusion.course.genes
    assert other.course.unit == "min"
    assert_allclose(other.course.values, fusion.course.values, atol=1e-9)
    assert_allclose(other.course.times, fusion.course.times, atol=1e-9)


def test_unusable_genes_are_dropped_and_counted(small):
    values = small.courses[1].values.copy()
    values[0], values[1, 1:], values[2], values[:, 5] = np.nan, np.nan, 0.1, np.nan
    damaged = replace(small.courses[1], values=values).take(range(599))
    fusion = gt.fuse([small.courses[0], damaged])
    assert fusion.dropped["reason"].to_dict() == {
        "G001": "more than half missing",
        "G002": "more than half missing",
        "G003": "flat",
        "G600": "not measured",
    }
    assert set(fusion.dropped["experiment"]) == {"exp2"}
    assert len(fusion.selection) == 596
    assert "exp2: dropped the empty times 75" in fusion.notes


def test_interpolation_follows_uneven_times():
    values, times = table(0, 50, 7, gaps=0.4), np.array([0, 1, 5, 6, 20, 21, 100.0])
    for row, filled in zip(values, interpolate(values, times), strict=True):
        known = ~np.isnan(row)
        assert_allclose(filled, np.interp(times, times[known], row[known]) if known.any() else row)


@pytest.mark.parametrize(
    ("change", "options", "text"),
    [
        (lambda c: c[:1], {}, "at least two experiments"),
        (lambda c: c[0], {}, "at least two experiments"),
        (lambda c: [c[0], c[0]], {}, "2 experiments are named 'exp1'"),
        (lambda c: [c[0].take([0]), c[1].take([1])], {}, "no genes in common: exp1 has G001"),
        (lambda c: [c[0], replace(c[1], values=c[1].values * 0)], {}, "600 flat in exp2"),
        (lambda c: [c[0], replace(c[1], unit="cycles")], {}, "cannot convert times in 'cycles'"),
        (list, {"alpha": 1e-12}, "no gene selected: the smallest pvalue"),
        (list, {"genes": ["x"]}, "no gene selected: none of the given genes"),
        (list, {"top": 2.5}, "top must be"),
        (list, {"top": 3, "genes": ["G001"]}, "only one of"),
        (list, {"flip": ["exp9"]}, "cannot flip 'exp9'"),
        (list, {"method": "magic"}, "unknown method"),
        (list, {"scale": "counts"}, "negative"),
    ],
)
def test_bad_input_is_named(small, change, options, text):
    with pytest.raises(ValueError, match=text):
        gt.fuse(change(small.courses), **options)
