"""`genetempo cluster`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, get_args

import click

import genetempo as gt
from genetempo._typing import ClusterMethod, Metric
from genetempo.cli.options import (
    DATA,
    INPUT,
    METRIC,
    enrichment,
    metric_options,
    reading,
    rows_option,
    running,
    scale_of,
    top_option,
)

if TYPE_CHECKING:
    from pathlib import Path


@click.command()
@click.argument("file", nargs=-1, required=True, type=DATA)
@click.option(
    "-k",
    "--k",
    "--clusters",
    "count",
    type=click.IntRange(1),
    help="The number of clusters; by default chosen.",
)
@click.option(
    "--metric",
    "metrics",
    type=METRIC,
    multiple=True,
    default=["pearson"],
    show_default=True,
    help="Repeat it for a consensus of several.",
)
@metric_options
@click.option(
    "--method",
    type=click.Choice(get_args(ClusterMethod)),
    help="By default kmeans for a time course, and otherwise kmedoids.",
)
@click.option("--fuzzifier", type=float, help="For fuzzy clusters, above 1; by default estimated.")
@click.option(
    "--genes", type=INPUT, help="Cluster the genes in this file; by default those that change."
)
@click.option("--all-genes", is_flag=True, help="Cluster all genes, changing or not.")
@enrichment
@click.option(
    "--labels", type=INPUT, help="The samples' known classes, to compare the clusters with."
)
@rows_option
@top_option
@reading
@scale_of
@running()
def cluster(
    file: tuple[Path, ...],
    count: int | None,
    metrics: tuple[Metric, ...],
    options: dict[str, Any],
    method: ClusterMethod | None,
    fuzzifier: float | None,
    genes: Path | None,
    all_genes: bool,
    labels: Path | None,
    rows: str | None,
    top: int | None,
    out: Path,
    seed: int,
    threads: int | None,
    **how_to_read: Any,
) -> None:
    """Cluster genes or samples by any metric, or by a consensus of several.

    Several time courses are clustered jointly.

    \b
        genetempo cluster fused/fused.tsv -k 5 --out clusters
    """
    from genetempo.cli.results import annotated, deliver
    from genetempo.io.collection import read_all, read_rows
    from genetempo.io.lists import read_genes

    X: Any
    if len(file) > 1:
        X, classes = read_all(file, **how_to_read), None
    else:
        (X, classes), *others = read_rows(file[0], rows, labels, **how_to_read).values()
        X = [X, *(course for course, _ in others)] if others else X
    clustering = gt.find_clusters(
        X,
        count,
        metrics,
        method,
        genes=read_genes(genes) if genes else "all" if all_genes else "changing",
        fuzzifier=fuzzifier,
        labels=classes,
        top=top,
        scale=how_to_read["scale"],
        rng=seed,
        progress=True,
        **options,
    )
    deliver(annotated(clustering))
