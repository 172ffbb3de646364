"""`genetempo distances` and `genetempo cluster`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click
import numpy as np

import genetempo as gt
from genetempo.cli.options import INPUT, METRIC, metric_options, reading, rows_option, running

if TYPE_CHECKING:
    from pathlib import Path

# As text, a larger matrix takes minutes to write and opens in no spreadsheet.
_MOST_AS_TEXT, _MOST_AS_ARRAY = 2000, 30_000
_AMPLE_OVERLAP = 20
_TOP = click.option(
    "--top", type=click.IntRange(2), help="Keep only this many of the most variable rows."
)


@click.command()
@click.argument("file", type=INPUT)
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
@_TOP
@reading
@running()
def distances(
    file: Path,
    metric: str,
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
    import pandas as pd

    from genetempo.cli.objects import read_one
    from genetempo.cli.results import deliver
    from genetempo.report.distances_page import distances_page
    from genetempo.results.progress import kernel_progress

    objects, _ = read_one(file, rows, top, **how_to_read)
    if metric != "dtw" and np.isnan(objects.values).any():
        # Among thousands of rows, some would be nearest by a chance match on a few points.
        points = objects.values.shape[1]
        options = {
            "min_overlap": min(points - points // 3 * (points > 3), _AMPLE_OVERLAP)
        } | options
    values, ids, arguments = objects.values, objects.ids, {"times": objects.times, **options}
    with kernel_progress("neighbours"):
        indices, apart = gt.neighbors(values, min(count, len(ids) - 1), metric, **arguments)
    row, rank = np.nonzero(indices >= 0)
    nearest = pd.DataFrame(
        {"rank": rank + 1, "neighbor": ids[indices[row, rank]], "distance": apart[row, rank]},
        ids[row],
    )
    results: dict[str, Any] = {"neighbors": nearest}
    with kernel_progress("distances"):
        if len(ids) <= _MOST_AS_TEXT:
            results["distances"] = pd.DataFrame(
                gt.cdist(values, values, metric, **arguments), ids, list(ids)
            )
        elif len(ids) <= _MOST_AS_ARRAY:
            condensed = np.empty(len(ids) * (len(ids) - 1) // 2, np.float32)
            results |= {
                "distances": gt.pdist(values, metric, out=condensed, **arguments),
                "rows": ids.to_frame(index=False),
            }
    deliver(distances_page(objects, metric, options, nearest), results)


@click.command()
@click.argument("file", type=INPUT)
@click.option(
    "-k",
    "--k",
    "--clusters",
    "count",
    type=click.IntRange(1),
    help="The number of clusters; by default chosen by silhouette.",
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
    type=click.Choice(["kmedoids", "average", "complete", "single", "weighted", "ward"]),
    default="kmedoids",
    show_default=True,
)
@click.option(
    "--labels", type=INPUT, help="The samples' known classes, to compare the clusters with."
)
@rows_option
@_TOP
@reading
@running()
def cluster(
    file: Path,
    count: int | None,
    metrics: tuple[str, ...],
    options: dict[str, Any],
    method: str,
    labels: Path | None,
    rows: str | None,
    top: int | None,
    out: Path,
    seed: int,
    threads: int | None,
    **how_to_read: Any,
) -> None:
    """Cluster genes or samples by any metric, or by a consensus of several.

    \b
        genetempo cluster fused/fused.tsv -k 5 --out clusters
    """
    import pandas as pd

    from genetempo.cli.objects import read_one
    from genetempo.cli.results import deliver
    from genetempo.report.cluster_page import cluster_page
    from genetempo.results.progress import counted

    objects, classes = read_one(file, rows, top, labels, **how_to_read)
    members = {}
    for metric in counted(dict.fromkeys(metrics), "metrics", show=True):
        members[metric] = gt.cluster(objects, count, metric, method, rng=seed, **options)
        count = members[metric].attrs["k"]
    found = members[metrics[0]]
    table = pd.DataFrame({"cluster": found.to_numpy()}, objects.ids)
    if len(members) > 1 and count:
        found = gt.consensus(members, count, rng=seed)
        table = table.assign(
            cluster=found.to_numpy(), **{name: own.to_numpy() for name, own in members.items()}
        )
    if classes is not None:
        table["class"] = classes.to_numpy()
    deliver(cluster_page(objects, found, members, method, options, classes), {"clusters": table})
