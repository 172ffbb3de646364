"""`genetempo distances`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

import genetempo as gt
from genetempo._typing import Metric
from genetempo.cli.options import (
    DATA,
    METRIC,
    metric_options,
    reading,
    rows_option,
    running,
    top_option,
)

if TYPE_CHECKING:
    from pathlib import Path


@click.command()
@click.argument("file", type=DATA)
@click.option("--metric", type=METRIC, default="pearson", show_default=True)
@metric_options
@click.option(
    "-k",
    "--neighbors",
    "count",
    type=click.IntRange(1),
    default=10,
    show_default=True,
    help="Nearest neighbours to list per row.",
)
@rows_option
@top_option
@reading
@running()
def distances(
    file: Path,
    metric: Metric,
    options: dict[str, Any],
    count: int,
    rows: str | None,
    top: int | None,
    out: Path,
    seed: int,
    threads: int | None,
    **how_to_read: Any,
) -> None:
    """Compute the distances between genes or samples.

    It writes neighbors.tsv, and the matrix: as distances.tsv for up to 2000 rows, and as
    distances.npy (condensed, float32) for up to 30,000.

    \b
        genetempo distances alpha.tsv --metric dtw --option radius=2 --out distances
    """
    from genetempo.cli.results import deliver
    from genetempo.io.collection import read_one

    X, classes = read_one(file, rows, **how_to_read)
    scale = how_to_read["scale"]
    deliver(
        gt.find_distances(
            X, metric, k=count, labels=classes, top=top, scale=scale, progress=True, **options
        )
    )
