import pickle
from dataclasses import replace

import pytest
from numpy.testing import assert_allclose

import genetempo as gt


def negated(course):
    return replace(course, values=-course.values)


def part(course, start, stop, name):
    return replace(
        course, values=course.values[:, start:stop], times=course.times[start:stop], name=name
    )


def culprits(courses, **options):
    with pytest.raises(
        gt.InvertedSignError, match=r"flip=\[.+\] to negate, or flip=\[\]"
    ) as caught:
        gt.fuse(courses, **options)
    return pickle.loads(pickle.dumps(caught.value)).names


@pytest.mark.parametrize("inverted", [{"exp2"}, {"exp1", "exp6"}])
@pytest.mark.parametrize("selection", [{}, {"top": 1.0}, {"top": 1}])
def test_the_culprits_are_named_whatever_is_selected(inverted, selection):
    courses = gt.simulate.cell_cycle(6, 1000).courses
    given = [negated(course) if course.name in inverted else course for course in courses]
    assert set(culprits(given, **selection)) == inverted
    restored, original = gt.fuse(given, flip=inverted, **selection), gt.fuse(courses, **selection)
    assert_allclose(restored.course.values, original.course.values, atol=1e-12)
    assert set(restored.experiments.query("flipped").index) == inverted


def test_of_two_both_are_named_and_an_empty_flip_keeps_them(small):
    pair = [small.courses[0], negated(small.courses[1])]
    assert culprits(pair) == ["exp1", "exp2"]
    assert any("opposite signs" in note for note in gt.fuse(pair, flip=[], top=50).notes)


@pytest.mark.parametrize("noise", [0.02, 0.25])
@pytest.mark.parametrize("length", [10, 14])
def test_half_a_cycle_apart_is_not_inverted(noise, length):
    course = gt.simulate.cell_cycle(1, 1000, n_times=(20, 20), noise=noise).courses[0]
    parts = [part(course, 0, length, "early"), part(course, 5, 5 + length, "late")]
    assert not gt.fuse(parts, selection="variance").experiments["flipped"].any()


def test_the_yeast_dye_swap(yeast):
    alpha, *_, pramila, inverted = yeast
    assert culprits(yeast) == ["pramila_inverted"]
    assert culprits([negated(alpha), *yeast[1:-1], negated(inverted)]) == ["alpha"]
    for length in (13, 19):
        halves = [part(pramila, 0, length, "a"), part(negated(inverted), 6, 6 + length, "b")]
        assert gt.fuse(halves).order == ["a", "b"]


def test_different_stresses_are_not_inverted(data):
    names = ["diamide", "dtt", "h2o2", "heat", "menadione", "sorbitol"]
    fusion = gt.fuse([gt.read(data / f"stress/gasch2000/{name}.tsv.gz") for name in names])
    assert not any("opposite" in note for note in fusion.notes)
