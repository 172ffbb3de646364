import numpy as np
import pytest

import genetempo as gt

TIMES = np.repeat(np.arange(6) * 10.0, 3)
DEPTHS = np.repeat([1, 1.5, 2, 0.7, 1, 2.5], 3)


def codes(course):
    return {note.code for note in gt.changes(course).attrs["notes"]}


def test_few_genes_of_unequal_depth_are_refused():
    rng = np.random.default_rng(0)
    course = gt.TimeCourse(rng.poisson(rng.uniform(100, 1000, (200, 1)) * DEPTHS), TIMES)
    assert gt.changes(course.take(range(40)))["qvalue"].min() > 0.05
    with pytest.raises(ValueError, match="sequencing depth"):
        gt.changes(gt.TimeCourse(course.measurements[:40], TIMES))


def test_arrays_that_are_not_normalised_get_a_warning():
    rng = np.random.default_rng(0)
    logs = rng.uniform(6, 12, (2000, 1)) + rng.normal(0, 0.2, (2000, 18))
    assert "shared_shift" in codes(gt.TimeCourse(logs + np.log2(DEPTHS), TIMES))
    assert "shared_shift" not in codes(gt.TimeCourse(logs, TIMES))
