"""`genetempo fuse` and `genetempo demo`."""

from __future__ import annotations

import shlex
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

import genetempo as gt
from genetempo.cli.options import INPUT, CountOrFraction, reading, running

if TYPE_CHECKING:
    from pathlib import Path

    import pandas as pd


def _tables(fusion: gt.Fusion) -> dict[str, pd.DataFrame]:
    return {
        "fused": fusion.to_frame(),
        "spread": fusion.spread.to_frame(),
        "selection": fusion.selection,
        "experiments": fusion.experiments.loc[fusion.order],
        "distances": fusion.distances[0],
        "dropped": fusion.dropped,
    }


@click.command()
@click.argument("files", nargs=-1, required=True, type=INPUT)
@click.option(
    "--alpha",
    type=float,
    default=0.05,
    show_default=True,
    help="Select genes whose consensus p-value is below this.",
)
@click.option(
    "--top", type=CountOrFraction(), help="Select this many genes instead: 200, 0.05 or 5%."
)
@click.option("--genes", type=INPUT, help="Select the genes listed in this file instead.")
@click.option(
    "--method",
    type=click.Choice(["chain"]),
    default="chain",
    show_default=True,
    help="How to merge.",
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
@reading
@running()
def fuse(
    files: tuple[Path, ...],
    alpha: float,
    top: float | None,
    genes: Path | None,
    method: str,
    flip: tuple[str, ...],
    no_flip: bool,
    out: Path,
    seed: int,
    threads: int | None,
    **how_to_read: Any,
) -> None:
    """Fuse experiments into one profile per regulated gene.

    Each file holds a row per gene and a column per time, and is named after its experiment.

    \b
        genetempo fuse alpha.tsv cdc15.csv elu.xlsx --unit min --out fused
    """
    if flip and no_flip:
        raise click.UsageError("give --flip or --no-flip, not both")
    from genetempo.cli.results import deliver
    from genetempo.io.collection import read_all, read_genes

    try:
        fusion = gt.fuse(
            read_all(files, **how_to_read),
            alpha=alpha,
            top=top,
            genes=read_genes(genes) if genes else None,
            method=method,
            flip=flip if flip or no_flip else None,
            rng=seed,
            threads=threads,
        )
    except gt.InvertedSignError as error:
        remedy = " ".join(f"--flip {shlex.quote(name)}" for name in error.remedy)
        message = f"{error.finding}. Add {remedy} to negate, or --no-flip to keep all as given"
        raise click.ClickException(message) from error
    from genetempo.report.fusion_page import fusion_page

    deliver(fusion_page(fusion), _tables(fusion))


@click.command()
@running(default_out="demo")
def demo(out: Path, seed: int, threads: int | None) -> None:
    """Fuse nine simulated cell-cycle experiments, and compare with their known truth.

    \b
        genetempo demo --out demo
    """
    from genetempo.cli.results import deliver
    from genetempo.report.fusion_page import fusion_page

    simulation = gt.simulate.cell_cycle(rng=seed)
    fusion = gt.fuse(simulation.courses, rng=seed, threads=threads)
    page, found = fusion_page(fusion), len(set(fusion.ranked) & set(simulation.regulated))
    truth = (
        f" The data are simulated: {found} of the {len(simulation.regulated)} truly periodic "
        "genes are among those selected."
    )
    deliver(
        replace(page, finding=page.finding + truth),
        {**_tables(fusion), "truth": simulation.truth.to_frame()},
    )
