"""`genetempo evaluate`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, get_args

import click

import genetempo as gt
from genetempo._typing import Metric, Namespace, TermMeasure
from genetempo.cli.options import DATA, INPUT, METRIC, gene_ontology, reading, running

if TYPE_CHECKING:
    from pathlib import Path


def _shares(
    context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]
) -> list[float]:
    parts = [part.strip() for text in texts for part in text.split(",")]
    try:
        return [
            float(part.removesuffix("%")) / (100 if part.endswith("%") else 1) for part in parts
        ]
    except ValueError:
        raise click.BadParameter("give shares such as 0.05,0.1 or 5%") from None


@click.command()
@click.argument("files", nargs=-1, required=True, type=DATA)
@click.option("--labels", type=INPUT, help="The samples' classes, if the table does not hold them.")
@gene_ontology
@click.option(
    "--namespace",
    type=click.Choice(get_args(Namespace), case_sensitive=False),
    default="BP",
    show_default=True,
)
@click.option(
    "--measure",
    type=click.Choice(get_args(TermMeasure)),
    default="resnik",
    show_default=True,
    help="The similarity of two terms.",
)
@click.option(
    "--exclude-evidence",
    metavar="CODE",
    multiple=True,
    help="Drop annotations with this evidence, such as IEA.",
)
@click.option(
    "--top",
    type=click.IntRange(3),
    default=1000,
    show_default=True,
    help="With the Gene Ontology, use this many of the most variable genes.",
)
@click.option(
    "--metric",
    "metrics",
    type=METRIC,
    multiple=True,
    help="Score only this metric. Repeat for more.",
)
@click.option(
    "--noise",
    multiple=True,
    default=["0.05,0.1,0.2"],
    show_default=True,
    callback=_shares,
    help="Shares of the cells to overwrite; 0 for none.",
)
@click.option(
    "--repeats", type=click.IntRange(1), default=3, show_default=True, help="Per noise level."
)
@reading
@running()
def evaluate(
    files: tuple[Path, ...],
    labels: Path | None,
    ontology: Path | None,
    annotations: Path | None,
    namespace: Namespace,
    measure: TermMeasure,
    exclude_evidence: tuple[str, ...],
    top: int,
    metrics: tuple[Metric, ...],
    noise: list[float],
    repeats: int,
    out: Path,
    seed: int,
    threads: int | None,
    **how_to_read: Any,
) -> None:
    """Find which distance suits the data.

    Samples are judged against their classes, and genes against the Gene Ontology. Several data
    sets also give mean ranks and a Friedman test.

    \b
        genetempo evaluate tumours.gct --labels tumours.cls --out ranking
        genetempo evaluate alpha.tsv --ontology go.obo --annotations sgd.gaf --out ranking
    """
    if (ontology is None) != (annotations is None) or (ontology and labels):
        raise click.UsageError("give --labels, or both --ontology and --annotations")
    from genetempo.cli.results import deliver
    from genetempo.io.collection import read_rows

    data, classes = {}, {}
    for path in files:
        found = read_rows(path, "genes" if ontology else "samples", labels, **how_to_read)
        for own_name, (X, known) in found.items():
            name = f"{path}: {own_name}" if own_name in data else own_name
            data[name], classes[name] = X, known
    evaluation = gt.evaluate_metrics(
        data,
        labels=None if ontology else classes,
        ontology=ontology,
        annotations=annotations and gt.read_gaf(annotations, exclude=exclude_evidence),
        namespace=namespace,
        measure=measure,
        top=top,
        noise=noise,
        repeats=repeats,
        metrics=metrics or None,
        scale=how_to_read["scale"],
        rng=seed,
        progress=True,
    )
    deliver(evaluation)
