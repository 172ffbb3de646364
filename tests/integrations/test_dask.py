import os
import signal
import time

import dask
import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal

import genetempo as gt
from strategies import table

X = table(0, 230, 9, ties=True, gaps=0.03)


@pytest.fixture(scope="module")
def client():
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with (
        LocalCluster(processes=True, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.mark.parametrize(("metric", "options"), [("pearson", {}), ("dtw", {"radius": 2})])
def test_blocks_give_the_same_as_one_call(client, metric, options):
    lazy = gt.dask.cdist(
        da.from_array(X, (70, 4)), metric=metric, chunks=100, dtype=np.float32, **options
    )
    assert lazy.numblocks == (3, 3)
    assert_array_equal(
        lazy.compute(scheduler=client), gt.cdist(X, X, metric, **options).astype(np.float32)
    )
    for queries in (None, X[:31] + 1):
        lazy = gt.dask.neighbors(X, 12, metric, queries=queries, chunks=45, **options)
        assert_array_equal(
            dask.compute(*lazy, scheduler=client),
            gt.neighbors(X, 12, metric, queries=queries, **options),
        )


def test_a_worker_killed_midway_changes_nothing(client):
    long = table(1, 600, 100)
    futures = client.compute(list(gt.dask.neighbors(long, 5, "dtw", chunks=75)))
    victim = next(iter(client.run(os.getpid).values()))
    while not any(client.has_what().values()):
        time.sleep(0.01)
    os.kill(victim, signal.SIGKILL)
    assert not futures[0].done()
    assert_array_equal(client.gather(futures), gt.neighbors(long, 5, "dtw"))


def test_a_bad_option_fails_before_any_work():
    with pytest.raises(TypeError, match="no option 'radius'"):
        gt.dask.cdist(X, radius=2)
