"""`genetempo timing`."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

import genetempo as gt
from genetempo.cli.options import INPUT, gene_ontology, reading, running

if TYPE_CHECKING:
    from pathlib import Path

    import pandas as pd


def _tables(result: gt.Timing) -> dict[str, pd.DataFrame]:
    import pandas as pd

    tiers = {name: rank for rank, tier in enumerate(result.order, 1) for name in tier}
    order = result.delays[list(tiers)].to_frame().assign(rank=list(tiers.values()))
    genes = pd.concat(result.genes, names=["a", "b"]).reset_index(["a", "b"])
    tables = {"pairs": result.pairs, "order": order, "genes": genes}
    if result.features:
        means = {
            pair: table.set_axis(["mean_a", "mean_b"], axis=1)
            for pair, table in result.features.items()
        }
        tables["features"] = pd.concat(means, names=["a", "b"]).reset_index()
    return tables | ({} if result.joint is None else {"joint": result.joint})


@click.command()
@click.argument("files", nargs=-1, required=True, type=INPUT)
@click.option("--genes", type=INPUT, help="Look only among the genes listed in this file.")
@click.option(
    "--term", help="Look only among the genes under this Gene Ontology term, by id or name."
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
@reading
@running()
def timing(
    files: tuple[Path, ...],
    genes: Path | None,
    term: str | None,
    ontology: Path | None,
    annotations: Path | None,
    period: float | None,
    threshold: float,
    joint: bool,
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
    if len({term is None, ontology is None, annotations is None}) > 1:
        raise click.UsageError("--term, --ontology and --annotations go together")
    from genetempo.cli.results import deliver
    from genetempo.io.collection import read_all, read_genes

    courses, notes = read_all(files, **how_to_read), []
    wanted = read_genes(genes) if genes else None
    if term and ontology and annotations:
        among = wanted or dict.fromkeys(gene for course in courses for gene in course.genes)
        if not (wanted := gt.genes_under(term, ontology, annotations, among=among)):
            raise ValueError(f"none of the genes is annotated under {term!r}")
        notes.append(f"used the {len(wanted)} genes under {term!r}")
    result = gt.compare_timing(
        courses,
        genes=wanted,
        period=period,
        threshold=threshold,
        joint=joint,
        rng=seed,
        progress=True,
    )
    from genetempo.report.timing_page import timing_page

    deliver(timing_page(replace(result, notes=notes + result.notes)), _tables(result))
