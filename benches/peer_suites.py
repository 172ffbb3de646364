"""Runs SciPy's and hmmlearn's own tests with genetempo in their place, and counts what passes.

A test counts if it reaches genetempo. A metric that we lack goes to SciPy.
"""

import os
import sys
import tempfile
from collections import Counter
from contextlib import chdir
from functools import wraps

import pytest
from hmmlearn import hmm
from scipy.spatial import distance

import genetempo as gt

SUITES = [
    "scipy.spatial.tests.test_distance",
    *(f"hmmlearn.tests.test_{name}_hmm" for name in ("gaussian", "poisson", "categorical")),
]
SHARED = {
    "braycurtis", "canberra", "chebyshev", "cityblock", "correlation", "cosine", "euclidean",
    "jensenshannon", "minkowski", "sqeuclidean",
}  # fmt: skip


class Shims:
    def __init__(self):
        self.is_reached, self.counts, self.failures = False, Counter(), Counter()

    def function(self, name, tables):
        theirs = getattr(distance, name)

        @wraps(theirs)
        def shim(*arguments, **options):
            metric = arguments[tables] if len(arguments) > tables else options.get("metric")
            if metric is not None and metric not in SHARED:
                return theirs(*arguments, **options)
            self.is_reached = True
            return getattr(gt, name)(*arguments, **options)

        setattr(distance, name, shim)

    def pytest_configure(self):
        self.function("pdist", 1)
        self.function("cdist", 2)
        for name in ("GaussianHMM", "PoissonHMM", "CategoricalHMM"):
            setattr(hmm, name, getattr(gt, name))

    def pytest_runtest_setup(self, item):
        self.is_reached = "hmmlearn" in item.module.__name__

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item, call):
        report = yield
        if call.when == "call" and self.is_reached and not report.skipped:
            suite = item.module.__name__
            self.counts[suite, report.passed] += 1
            if report.failed:
                reason = " ".join(call.excinfo.exconly().split())[:110]
                self.failures[f"{item.originalname}: {reason}"] += 1
        return report


if __name__ == "__main__":
    shims = Shims()
    options = ["-c", os.devnull, "-p", "no:cacheprovider", "-p", "no:terminal", "--pyargs"]
    # Run from the checkout, pytest would load our own conftest.py too.
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        pytest.main([*options, *(sys.argv[1:] or SUITES)], [shims])
    if not shims.counts:
        sys.exit("no test reached genetempo")
    for failure, count in shims.failures.items():
        print(f"{count:4} {failure}")
    for suite in SUITES:
        passed, failed = shims.counts[suite, True], shims.counts[suite, False]
        print(f"{suite}: {passed} of {passed + failed} pass")
