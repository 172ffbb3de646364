"""Time and memory as the input grows.

Every job runs in a process of its own. Name some of them to run only those.
"""

import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

import genetempo as gt
from harness import normal, peak_memory

# Each takes a size and a folder, builds its input and returns the call to measure.
WORKFLOWS = {
    "fuse, genes": (4000, lambda n, _: partial(gt.fuse, gt.simulate.cell_cycle(9, n).courses)),
    "fuse, experiments": (
        10,
        lambda n, _: partial(gt.fuse, gt.simulate.cell_cycle(n, 20_000, n_times=(25, 25)).courses),
    ),
    "timing, genes": (
        6000,
        lambda n, _: partial(gt.compare_timing, gt.simulate.delayed_response(20, n // 7, n)),
    ),
    "rank_metrics, genes": (
        1000,
        lambda n, _: partial(gt.rank_metrics, normal(40, n), labels=np.arange(40) % 3, repeats=1),
    ),
    "cluster, genes": (
        6000,
        lambda n, _: partial(gt.cluster, gt.simulate.cell_cycle(1, n).courses[0]),
    ),
    "neighbors, profiles": (10_000, lambda n, _: partial(gt.neighbors, normal(n, 18), 10)),
    "memmap, profiles": (7000, lambda n, folder: partial(on_disk, normal(n, 18), folder)),
}


def on_disk(X, folder):
    """Fills a mapped matrix, and checks its last rows, whose indices may be past 2^31."""
    out = np.memmap(Path(folder, "matrix"), np.float32, "w+", shape=len(X) * (len(X) - 1) // 2)
    gt.pdist(X, "pearson", out=out)
    last = gt.pdist(X[-500:], "pearson")
    np.testing.assert_allclose(out[-len(last) :], last, atol=1e-6)


def measure(name, size, folder):
    call = WORKFLOWS[name][1](size, folder)
    start = time.perf_counter()
    _, peak = peak_memory(call)
    return f"{size:>8} {time.perf_counter() - start:7.2f} s {(peak or np.nan) / 1e6:6.0f} MB"


if __name__ == "__main__":
    wanted = tuple(sys.argv[1:] or [""])
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, max_tasks_per_child=1) as pool,
    ):
        for name, (usual, _) in WORKFLOWS.items():
            if name.startswith(wanted):
                found = (pool.submit(measure, name, n, folder) for n in (usual, 10 * usual))
                print(f"{name:22}", *(future.result() for future in found), flush=True)
