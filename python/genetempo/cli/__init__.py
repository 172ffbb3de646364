"""The `genetempo` command. Commands import what they need when they run, so help is quick."""

from __future__ import annotations

import gc
import warnings

import click

from genetempo._core import __version__
from genetempo.cli.cluster import cluster
from genetempo.cli.distances import distances
from genetempo.cli.evaluate import evaluate
from genetempo.cli.flags import with_flags
from genetempo.cli.fuse import demo, fuse
from genetempo.cli.genes import changes, rhythms
from genetempo.cli.inspect import inspect
from genetempo.cli.rerun import rerun
from genetempo.cli.timing import timing
from genetempo.exceptions import GenetempoWarning

_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        """Turns bad input into a message and exit status 1."""
        try:
            # A command prints its notes, the doubtful ones among them.
            with warnings.catch_warnings(action="ignore", category=GenetempoWarning):
                return super().invoke(ctx)
        except (ValueError, TypeError, OSError, MemoryError) as error:
            command = self.commands.get(ctx.invoked_subcommand or "", self)
            raise click.ClickException(
                with_flags(str(error), command) or "out of memory"
            ) from error


@click.group(
    cls=_Commands,
    commands=[inspect, changes, rhythms, fuse, timing, distances, evaluate, cluster, rerun, demo],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="genetempo")
def main() -> None:
    """Find, fuse, time and cluster the genes that change in expression time courses.

    Each command writes tables, report.html and run.json into a folder. To see one at work:

    \b
        genetempo demo --out demo
    """


def program() -> None:
    """`main` in a process of its own."""
    # Collecting cycles during the imports and at the exit takes a fifth of a short command's time.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        main(prog_name="genetempo")
    finally:
        gc.freeze()
