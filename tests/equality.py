"""Compares results of any type, part by part."""

import dataclasses

import numpy as np
import pandas as pd
from numpy.testing import assert_array_equal

import genetempo as gt


def assert_same(a, b):
    assert type(a) is type(b) or isinstance(a, np.generic)
    if isinstance(a, pd.DataFrame):
        pd.testing.assert_frame_equal(a, b, check_exact=True)
        assert_same(a.attrs, b.attrs)
    elif isinstance(a, pd.Series):
        pd.testing.assert_series_equal(a, b, check_exact=True)
        assert_same(a.attrs, b.attrs)
    elif isinstance(a, pd.Index):
        pd.testing.assert_index_equal(a, b)
    elif isinstance(a, gt.Note):
        assert (str(a), vars(a)) == (str(b), vars(b))
    elif dataclasses.is_dataclass(a):
        names = [field.name for field in dataclasses.fields(a) if not field.name.startswith("_")]
        for name in names + ["measurements", "samples"] * isinstance(a, gt.TimeCourse):
            assert_same(getattr(a, name), getattr(b, name))
        if isinstance(a, gt.Fusion):
            assert_same(a.carry(), b.carry())
    elif isinstance(a, dict):
        assert list(a) == list(b)
        assert_same(list(a.values()), list(b.values()))
    elif isinstance(a, list | tuple):
        for x, y in zip(a, b, strict=True):
            assert_same(x, y)
    else:
        assert_array_equal(a, b)
