"""How the kernels speed up with threads: the best of three runs at each count."""

import argparse
import os
import timeit

import numpy as np

import genetempo as gt
from genetempo import _core
from harness import normal


def jobs():
    short, series, long = normal(20_000, 18), normal(1000, 200), normal(200, 20_000)
    genes, rows, groups = normal(40_000, 100), normal(20_000, 24), np.arange(24) % 2
    out, points = np.zeros(len(short) * (len(short) - 1) // 2), normal(2_000_000, 2)
    model = gt.GaussianHMM(4, n_iter=1, random_state=0).fit(points[:1000])
    model.set_params(init_params="", n_iter=5, tol=-np.inf)
    courses = gt.simulate.cell_cycle(9, 20_000).courses
    return {
        "All-pairs DTW, 1000 x 200": lambda: gt.pdist(series, "dtw"),
        "Pearson, 20,000 x 18, into `out`": lambda: gt.pdist(short, "pearson", out=out),
        "Kendall, the same": lambda: gt.pdist(short, "kendall", out=out),
        "Pearson, 200 x 20,000": lambda: gt.pdist(long, "pearson"),
        "Neighbours, 40,000 x 100": lambda: gt.neighbors(genes, 10, "pearson"),
        "Two groups, 20,000 x 24, 9999 shuffles": lambda: gt.permutation_test(rows, groups),
        "Five HMM steps, 100,000 sequences": lambda: model.fit(points, [20] * 100_000),
        "`fuse`, 9 x 20,000 genes": lambda: gt.fuse(courses),
    }


def best_time(job, threads):
    with gt.settings(threads=threads):
        return min(timeit.repeat(job, number=1, repeat=3))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[2, os.cpu_count()])
    counts = parser.parse_args().counts
    print(f"{_core.simd_levels()[0]}: one thread's time, then the speed-up with {counts}")
    for name, job in jobs().items():
        alone = best_time(job, 1)
        gains = "".join(f"{alone / best_time(job, count):7.1f}x" for count in counts)
        print(f"{name:44}{alone * 1e3:7.0f} ms{gains}", flush=True)


if __name__ == "__main__":
    main()
