from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import genetempo as gt


@pytest.mark.parametrize("simulate", [gt.simulate.stress_response, gt.simulate.cell_cycle])
def test_two_parts_paste_back_into_the_whole(simulate):
    whole = simulate(1, 300, 100, n_times=(12, 12), noise=0, missing=0).courses[0]
    noise = np.random.default_rng(0).normal(0, 0.1, (2, 300, 8))
    first = replace(whole, values=whole.values[:, :8] + noise[0], times=whole.times[:8])
    second = replace(
        whole, values=whole.values[:, 4:] + noise[1] + 3, times=whole.times[:8], name="later"
    )
    pasted = gt.paste(first, second.in_unit("h"))
    assert_allclose(pasted.times, whole.times)
    assert np.std(pasted.values - whole.values) < 0.12
    assert pasted.notes[-1] == "pasted later on: its times up to 45 overlap those from 60"


def test_too_short_is_named(small):
    with pytest.raises(ValueError, match="each course needs from 30"):
        gt.paste(*small.courses[:2], min_overlap=30)
