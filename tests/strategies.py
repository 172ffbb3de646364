"""Seeded random inputs with the features that break kernels."""

import numpy as np
from hypothesis import strategies as st

seeds = st.integers(0, 2**32)
gap_shares = st.sampled_from([0, 0, 0.02, 0.3])


def table(seed, rows, columns, ties=False, gaps=0):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(rows, columns))
    if ties:
        values = np.round(values)
        values[rng.random(rows) < 0.1] = 0.7
    values[rng.random(values.shape) < gaps] = np.nan
    return values
