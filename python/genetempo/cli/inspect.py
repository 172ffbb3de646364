"""`genetempo inspect`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

import genetempo as gt
from genetempo.cli.flags import with_flags
from genetempo.cli.options import DATA, reading


@click.command()
@click.argument("files", nargs=-1, required=True, type=DATA)
@click.option(
    "--write-sheet",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the samples as a sample sheet, to edit and to give as --samples.",
)
@reading
def inspect(
    files: tuple[Path, ...], write_sheet: Path | None, only: tuple[str, ...], **how_to_read: Any
) -> None:
    """Show how files are understood: experiments, times, replicates, scale and what is ignored.

    \b
        genetempo inspect counts.tsv --write-sheet samples.tsv
    """
    import pandas as pd

    from genetempo.results.tsv import write_tsv

    if write_sheet and write_sheet.exists():
        raise ValueError(f"{write_sheet} exists; choose another name for the sheet")
    readings = [gt.inspect(path, **how_to_read) for path in files]
    if len(files) > 1 and all(len(own.samples) == 1 for own in readings):
        readings = [gt.inspect(files, **how_to_read)]
    context = click.get_current_context()
    for own in readings:
        click.echo(with_flags(repr(own), context.command))
    if write_sheet:
        write_tsv(pd.concat(own.samples for own in readings), write_sheet)
        click.echo(f"Wrote {write_sheet}. Check each sample's time, and give it as --samples.")
    elif any(own.problem for own in readings):
        context.exit(1)
