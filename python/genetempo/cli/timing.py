"""`genetempo timing`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

import genetempo as gt
from genetempo.cli.options import DATA, INPUT, gene_ids, gene_ontology, reading, running

if TYPE_CHECKING:
    from pathlib import Path


@click.command()
@click.argument("files", nargs=-1, required=True, type=DATA)
@click.option("--genes", type=INPUT, help="Look only among the genes listed in this file.")
@click.option(
    "--term",
    multiple=True,
    help="Look only among the genes under this Gene Ontology term, by id or name. Repeat for more.",
)
@gene_ontology
@click.option("--period", type=float, help="For cyclic data: compare phases at this period.")
@click.option(
    "--threshold",
    type=float,
    default=1.0,
    show_default=True,
    help="The log ratio at which a gene counts as responding.",
)
@click.option("--joint", is_flag=True, help="Also fit one model over all conditions.")
@gene_ids
@reading
@running()
def timing(
    files: tuple[Path, ...],
    genes: Path | None,
    term: tuple[str, ...],
    ontology: Path | None,
    annotations: Path | None,
    period: float | None,
    threshold: float,
    joint: bool,
    ids: Path | None,
    min_shared: float,
    out: Path,
    seed: int,
    threads: int | None,
    **how_to_read: Any,
) -> None:
    """Tell under which condition genes respond first.

    Each file holds one condition's time course, or several conditions side by side.

    \b
        genetempo timing heat.tsv dtt.tsv --unit min --out timing
    """
    if len({not term, ontology is None, annotations is None}) > 1:
        raise click.UsageError("--term, --ontology and --annotations go together")
    from genetempo.cli.results import deliver
    from genetempo.io.collection import read_all
    from genetempo.io.lists import read_genes

    result = gt.compare_timing(
        read_all(files, **how_to_read),
        genes=read_genes(genes) if genes else None,
        term=term or None,
        ontology=ontology,
        annotations=annotations,
        period=period,
        threshold=threshold,
        joint=joint,
        ids=ids,
        min_shared=min_shared,
        rng=seed,
        progress=True,
    )
    deliver(result)
