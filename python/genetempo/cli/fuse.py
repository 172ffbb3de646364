"""`genetempo fuse` and `genetempo demo`."""

from __future__ import annotations

import shlex
from typing import TYPE_CHECKING, Any, get_args

import click

import genetempo as gt
from genetempo._typing import FusionMethod, Imputation, Selection
from genetempo.cli.options import (
    DATA,
    INPUT,
    CountOrFraction,
    enrichment,
    gene_ids,
    reading,
    running,
    scale_of,
    settings_by_name,
)

if TYPE_CHECKING:
    from pathlib import Path


@click.command()
@click.argument("files", nargs=-1, required=True, type=DATA)
@click.option(
    "--fdr", type=float, help="Select genes at this false discovery rate; by default 0.05."
)
@click.option("--alpha", type=float, help="Select genes whose p-value is below this instead.")
@click.option(
    "--top", type=CountOrFraction(), help="Select this many genes instead: 200, 0.05 or 5%."
)
@click.option("--genes", type=INPUT, help="Select the genes listed in this file instead.")
@click.option(
    "--method",
    type=click.Choice(get_args(FusionMethod)),
    default="template",
    show_default=True,
    help="How to merge; chain is the published method.",
)
@click.option(
    "--selection",
    type=click.Choice(get_args(Selection)),
    help="Test the genes' agreement, the default; or their variance, as the chain does.",
)
@click.option("--reference", metavar="NAME", help="The experiment whose clock the fusion has.")
@click.option(
    "--dependent",
    metavar="NAME,NAME",
    multiple=True,
    help="Experiments of the same samples, which count once; '' for none. By default recognised.",
)
@click.option("--keep-all", is_flag=True, help="Keep an experiment that agrees with no other.")
@click.option(
    "--period",
    "periods",
    metavar="[NAME=]PERIOD",
    multiple=True,
    callback=settings_by_name,
    help=(
        "Select by periodicity too: auto, one period for all, or one experiment's. Repeat for more."
    ),
)
@click.option(
    "--pvalues",
    type=INPUT,
    help="Your own p-values, a row per gene, in place of the regulation test's.",
)
@click.option(
    "--min-experiments",
    type=click.IntRange(1),
    help="Keep genes that at least this many experiments have; by default all.",
)
@click.option(
    "--imputation",
    type=click.Choice(get_args(Imputation)),
    default="regression",
    show_default=True,
)
@click.option(
    "--all-genes", is_flag=True, help="Also write every gene's fused profile, selected or not."
)
@click.option(
    "--flip",
    metavar="NAME",
    multiple=True,
    help="Negate this experiment, as for a dye swap. Repeat for more.",
)
@click.option(
    "--no-flip", is_flag=True, help="Keep every sign as given, even if one looks inverted."
)
@gene_ids
@enrichment
@reading
@scale_of
@running()
def fuse(
    files: tuple[Path, ...],
    alpha: float | None,
    top: float | None,
    genes: Path | None,
    fdr: float | None,
    method: FusionMethod,
    selection: Selection | None,
    reference: str | None,
    dependent: tuple[str, ...],
    keep_all: bool,
    periods: dict[str, Any],
    pvalues: Path | None,
    min_experiments: int | None,
    imputation: Imputation,
    all_genes: bool,
    flip: tuple[str, ...],
    no_flip: bool,
    ids: Path | None,
    min_shared: float,
    out: Path,
    seed: int,
    threads: int | None,
    **how_to_read: Any,
) -> None:
    """Fuse experiments into one profile per gene that they agree on.

    Each file holds a row per gene and a column per time, and is named after its experiment.

    \b
        genetempo fuse alpha.tsv cdc15.csv elu.xlsx --unit min --out fused
    """
    if flip and no_flip:
        raise click.UsageError("give --flip or --no-flip, not both")
    from genetempo.cli.results import annotated, deliver
    from genetempo.io.collection import read_all
    from genetempo.io.lists import read_genes

    courses = read_all(files, **how_to_read)
    # A period without a name is that of every experiment that has none of its own.
    usual = {str(course.name): periods.get("", "auto") for course in courses}
    named = {name: period for name, period in periods.items() if name}
    try:
        fusion = gt.fuse(
            courses,
            alpha=alpha,
            top=top,
            genes=read_genes(genes) if genes else None,
            fdr=fdr,
            method=method,
            selection=selection,
            reference=reference,
            dependent=[names.split(",") for names in dependent if names] if dependent else None,
            keep_all=keep_all,
            periods=usual | named if periods else None,
            pvalues=gt.read_pvalues(pvalues) if pvalues else None,
            min_experiments=min_experiments,
            imputation=imputation,
            flip=flip if flip or no_flip else None,
            ids=ids,
            min_shared=min_shared,
            rng=seed,
            progress=True,
        )
    except gt.InvertedSignError as error:
        remedy = " ".join(f"--flip {shlex.quote(name)}" for name in error.remedy)
        message = f"{error.finding}. Add {remedy} to negate, or --no-flip to keep all as given"
        raise click.ClickException(message) from error
    deliver(annotated(fusion), {"all_genes": fusion.carry().to_frame()} if all_genes else {})


@click.command()
@running(default_out="demo")
def demo(out: Path, seed: int, threads: int | None) -> None:
    """Fuse nine simulated cell-cycle experiments, and compare with their known truth.

    \b
        genetempo demo --out demo
    """
    from genetempo.cli.results import deliver

    simulation = gt.simulate.cell_cycle(rng=seed)
    fusion = gt.fuse(simulation.courses, rng=seed)
    found = len(set(fusion.ranked) & set(simulation.regulated))
    remark = (
        f"The data are simulated: {found} of the {len(simulation.regulated)} truly periodic "
        "genes are among those selected."
    )
    deliver(fusion, {"truth": simulation.truth.to_frame()}, remark)
