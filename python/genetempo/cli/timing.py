"""`genetempo timing`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

import genetempo as gt
from genetempo.cli.options import DATA, INPUT, gene_ids, gene_ontology, reading, running, scale_of


def _files_by_name(
    context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]
) -> dict[str, list[Path]]:
    conditions: dict[str, list[Path]] = {}
    for text in texts:
        name, _, paths = text.partition("=")
        if not (name and paths):
            raise click.BadParameter(f"{text!r} is not NAME=FILE,FILE")
        conditions.setdefault(name, []).extend(
            Path(str(DATA.convert(path, parameter, context))) for path in paths.split(",")
        )
    return conditions


@click.command()
@click.argument("files", nargs=-1, type=DATA)
@click.option(
    "--condition",
    "conditions",
    metavar="NAME=FILE,FILE",
    multiple=True,
    callback=_files_by_name,
    help="A condition and the files of its replicates. Repeat for more.",
)
@click.option("--genes", type=INPUT, help="Look only among the genes listed in this file.")
@click.option(
    "--term",
    multiple=True,
    help="Look only among the genes under this Gene Ontology term, by id or name. Repeat for more.",
)
@gene_ontology
@click.option(
    "--sets",
    type=INPUT,
    help="Give lags by gene set: a GMT file, or a table of genes and clusters.",
)
@click.option(
    "--period", type=float, help="For cyclic data: compare the genes that have this period."
)
@click.option(
    "--threshold",
    type=float,
    default=1.0,
    show_default=True,
    help="The log ratio at which a gene counts as responding.",
)
@click.option(
    "--feature-states",
    type=click.IntRange(2),
    default=2,
    show_default=True,
    help="Their number in the hidden Markov model.",
)
@click.option("--joint", is_flag=True, help="Also fit one model over all conditions.")
@gene_ids
@reading
@scale_of
@running()
def timing(
    files: tuple[Path, ...],
    conditions: dict[str, list[Path]],
    genes: Path | None,
    term: tuple[str, ...],
    ontology: Path | None,
    annotations: Path | None,
    sets: Path | None,
    period: float | None,
    threshold: float,
    feature_states: int,
    joint: bool,
    ids: Path | None,
    min_shared: float,
    out: Path,
    seed: int,
    threads: int | None,
    **how_to_read: Any,
) -> None:
    """Tell under which condition genes respond earlier, and under which faster.

    Each file holds one condition's time course, or several conditions side by side.

    \b
        genetempo timing heat.tsv dtt.tsv --unit min --out timing
        genetempo timing --condition wt=a.tsv,b.tsv --condition mutant=c.tsv,d.tsv --out timing
    """
    if (ontology is None) != (annotations is None) or (term and not ontology):
        raise click.UsageError("--term, --ontology and --annotations go together")
    from genetempo.cli.results import deliver
    from genetempo.io.collection import read_conditions
    from genetempo.io.lists import read_genes, read_sets

    courses = read_conditions(files, conditions, **how_to_read)
    result = gt.compare_timing(
        courses,
        genes=read_genes(genes) if genes else None,
        term=term or None,
        ontology=ontology,
        annotations=annotations,
        sets=read_sets(sets) if sets else None,
        feature_states=feature_states,
        period=period,
        threshold=threshold,
        joint=joint,
        ids=ids,
        min_shared=min_shared,
        rng=seed,
        progress=True,
    )
    deliver(result)
