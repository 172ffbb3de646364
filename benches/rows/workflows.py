"""Whole jobs: fusion, imputation, reading a table and starting up."""

import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

import genetempo as gt
import real
from harness import Contest, Rival, data_file, normal, row


def fusion_script(frames):
    """The published method in NumPy, pandas and dtaidistance. Returns the number of genes fused."""
    from dtaidistance import dtw_cc

    import recipes

    frames = [frame[frame.isna().mean(axis=1) <= 0.5] for frame in frames]
    genes = frames[0].index.intersection(frames[1].index)
    for frame in frames[2:]:
        genes = genes.intersection(frame.index)
    matrices, clocks = (
        [frame.loc[genes].to_numpy(copy=True) for frame in frames],
        [f.columns.to_numpy() for f in frames],
    )
    for matrix, clock in zip(matrices, clocks, strict=True):
        for profile in (matrix[gene] for gene in np.flatnonzero(np.isnan(matrix).any(axis=1))):
            seen = ~np.isnan(profile)
            profile[:] = np.interp(clock, clock[seen], profile[seen])
    means = np.array([recipes.regulation_numpy(matrix) for matrix in matrices])
    while np.ptp(means, axis=0).max() > 1e-10:
        means = np.array(
            [means.mean(axis=0), np.exp(np.log(means).mean(axis=0)), 1 / (1 / means).mean(axis=0)]
        )

    def scores(matrix):
        return np.ascontiguousarray((matrix - matrix.mean(axis=0)) / matrix.std(axis=0))

    parts = [scores(matrix[means[0] < 0.05].T) for matrix in matrices]
    while len(parts) > 1:
        scored, width = [scores(part) for part in parts], parts[0].shape[1]
        apart = np.array(
            [
                [
                    dtw_cc.distance_ndim(a, b) / (len(a) + len(b)) if a is not b else np.inf
                    for b in scored
                ]
                for a in scored
            ]
        )
        order = list(np.unravel_index(apart.argmin(), apart.shape))
        while len(order) < len(parts):
            apart[:, order] = np.inf
            end, nearest = divmod(apart[[order[0], order[-1]]].argmin(), len(parts))
            order.insert(end * len(order), nearest)
        links = [
            (a, b, *np.transpose(dtw_cc.warping_path_ndim(scored[a], scored[b], width)))
            for a, b in pairwise(order)
        ]
        parts = [(parts[a][i] + parts[b][j]) / 2 for a, b, i, j in links]
        clocks = [(clocks[a][i] + clocks[b][j]) / 2 for a, b, i, j in links]
    return parts[0].shape[1]


@row(
    "fusion",
    chain=({"method": "chain", "imputation": "linear"},),
    variance=({"selection": "variance"},),
)
def fusion(options):
    courses = real.yeast()
    frames = [course.to_frame() for course in courses]
    script = Rival(
        "NumPy and dtaidistance", lambda: fusion_script(frames), target=8, tolerance=0.05
    )
    return Contest(
        lambda: gt.fuse(courses, **options), [script], answer=lambda result: len(result.ranked)
    )


@row("fusion/default")
def default_fusion():
    """It also measures agreement between the experiments, which no rival does."""
    courses = real.yeast()
    return Contest(lambda: gt.fuse(courses), [])


@row("impute")
def imputation():
    from sklearn.impute import KNNImputer

    course = gt.read(data_file("cell_cycle/spellman1998/cdc15.tsv.gz"))
    course = course.take(np.flatnonzero(np.isnan(course.values).mean(axis=1) < 0.5))
    return Contest(
        lambda: gt.impute(course),
        [
            Rival(
                "scikit-learn KNNImputer",
                lambda: KNNImputer().fit_transform(course.values),
                None,
                5,
            )
        ],
    )


@row("read")
def reading():
    folder = tempfile.TemporaryDirectory()
    genes = [f"ENSG{number:011}" for number in range(60_000)]
    pd.DataFrame(normal(60_000, 200, gaps=0.01).round(4), genes, 5 * np.arange(200)).to_csv(
        Path(folder.name, "large.csv")
    )
    plain = Rival(
        "pandas.read_csv",
        lambda: pd.read_csv(Path(folder.name, "large.csv"), index_col=0),
        target=1,
    )
    return Contest(lambda: gt.read(Path(folder.name, "large.csv")).values, [plain])


@row("import")
def importing():
    def load(module):
        return subprocess.run([sys.executable, "-c", f"import {module}"], check=True).returncode

    return Contest(lambda: load("genetempo"), [Rival("dtaidistance", lambda: load("dtaidistance"))])
